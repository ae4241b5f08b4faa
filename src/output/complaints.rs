//! Fleet's own lines on standard error, which are no command's answer.

use std::io::{self, Write};
use std::sync::Mutex;

use super::text;
use crate::sys::terminal;

static POSTPONED: Mutex<Option<Vec<String>>> = Mutex::new(None);

fn postponed<T>(change: impl FnOnce(&mut Option<Vec<String>>) -> T) -> T {
    change(&mut POSTPONED.lock().expect("nothing panics under this lock"))
}

/// Prints a line, or drops it if that would block: a supervisor must go on enforcing limits when
/// nobody is reading.
pub fn complain(line: &str) {
    let is_postponed = postponed(|lines| lines.as_mut().map(|lines| lines.push(line.to_owned())).is_some());
    if !is_postponed && terminal::has_room(io::stderr()) {
        _ = io::stderr().write_all(format!("fleet: {}\n", text::escape(line)).as_bytes());
    }
}

/// Holds back complaints until `work` is done, so that they cannot bury the verdict that it prints.
pub fn verdict_first<T>(work: impl FnOnce() -> T) -> T {
    let earlier = postponed(|lines| lines.replace(Vec::new()));
    let result = work();
    postponed(|lines| std::mem::replace(lines, earlier)).iter().flatten().for_each(|line| complain(line));
    result
}
