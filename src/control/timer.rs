//! Lifting a pause that has run out.

use std::io;

use jiff::Timestamp;

use super::{agents, settle};
use crate::model::{Answer, JobName, Span};
use crate::store::{Journal, StateDir, Switch};
use crate::sys::detach::{self, Side};

/// Removes `switch` if its time is up, and journals that.
pub fn expire(switch: &Switch, name: Option<&JobName>, journal: &Journal) {
    if switch.clear_if_expired() {
        journal.record("resume", Answer::Yes, name, "the pause ran out".to_owned());
    }
}

/// Leaves a process behind to lift the pause at `until`. Supervisors would do that for their own
/// jobs, but there may be none: only lost jobs, frozen agents, or programs that look for the file.
pub fn leave(dir: &StateDir, name: Option<&JobName>, until: Timestamp, journal: &Journal) -> io::Result<()> {
    if let Side::Caller(mut detached) = detach::fork()? {
        return io::copy(&mut detached, &mut io::sink()).map(drop);
    }
    _ = detach::release_streams(None);
    let switch = dir.switch(name);
    while switch.read().is_ok_and(|pause| pause.is_some_and(|pause| pause.until == Some(until))) {
        let left = Timestamp::now().duration_until(until).try_into().unwrap_or_default();
        std::thread::sleep(Span(left).min(Span::secs(1)).0);
    }
    expire(&switch, name, journal);
    if switch.read() == Ok(None) {
        _ = settle::settle(dir, name);
        _ = name.is_none().then(|| agents::thaw_all(dir));
    }
    std::process::exit(0)
}
