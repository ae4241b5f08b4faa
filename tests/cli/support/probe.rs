//! Ways to look at processes that owe nothing to fleet.

use std::fs;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal};
use serde_json::Value;

/// Polls until `condition` holds. The deadline is only there to turn a hang into a failure.
#[track_caller]
pub fn until(what: &str, condition: impl FnMut() -> bool) {
    poll(what, Duration::from_millis(20), condition);
}

/// The same, for what is cheap to ask and is asked thousands of times.
#[track_caller]
pub fn soon(what: &str, condition: impl FnMut() -> bool) {
    poll(what, Duration::from_millis(1), condition);
}

#[track_caller]
fn poll(what: &str, first_gap: Duration, mut condition: impl FnMut() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < Duration::from_secs(40), "gave up waiting until {what}");
        std::thread::sleep((began.elapsed() / 8).clamp(first_gap, Duration::from_millis(20)));
    }
}

/// The kernel's one-letter state.
pub fn state(pid: u64) -> Option<char> {
    String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/stat")).ok()?).rsplit_once(") ")?.1.chars().next()
}

pub fn is_alive(pid: u64) -> bool {
    state(pid).is_some_and(|state| state != 'Z')
}

pub fn all_pids() -> Vec<u64> {
    let entries = fs::read_dir("/proc").unwrap().filter_map(|entry| entry.unwrap().file_name().to_str()?.parse().ok());
    entries.filter(|&pid| is_alive(pid)).collect()
}

/// The processes whose command line starts with `words`.
pub fn pids_running(words: &str) -> Vec<u64> {
    let line =
        |pid| String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default()).replace('\0', " ");
    all_pids().into_iter().filter(|&pid| line(pid).starts_with(words)).collect()
}

pub fn signal(pid: u64, name: &str) {
    let signals = [
        ("KILL", Signal::KILL),
        ("TERM", Signal::TERM),
        ("STOP", Signal::STOP),
        ("CONT", Signal::CONT),
        ("USR1", Signal::USR1),
    ];
    let (_, signal) = signals.into_iter().find(|(known, _)| *known == name).unwrap();
    rustix::process::kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}

/// Signals a process that may have ended.
pub fn nudge(pid: u64, signal: Signal) {
    _ = rustix::process::kill_process(Pid::from_raw(pid as i32).unwrap(), signal);
}

/// One key of every object in an array.
#[track_caller]
pub fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[track_caller]
pub fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("{value} is not a whole number"))
}
