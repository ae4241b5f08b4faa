//! Ending a pause that has run out or been removed, where no supervisor would.

use std::io;

use jiff::Timestamp;

use super::{agents, settle};
use crate::model::{Answer, JobName, Span};
use crate::store::{Journal, Mode, Pause, StateDir, Switch};
use crate::sys::detach::{self, Side};

const LOOKS: Span = Span::millis(700);

/// Removes `switch` if its time is up, and journals that.
pub fn expire(switch: &Switch, name: Option<&JobName>, journal: &Journal) {
    if switch.clear_if_expired() {
        journal.record("resume", Answer::Yes, name, "the pause ran out".to_owned());
    }
}

/// What a process that [`leave`] has started afresh goes on to do.
pub fn see_out(dir: &StateDir, name: Option<&JobName>, journal: &Journal) -> ! {
    // A pause that is over already may still have frozen something.
    let pause = dir.switch(name).read().ok().flatten().unwrap_or_else(|| Pause::plain(Timestamp::UNIX_EPOCH));
    _ = leave(dir, name, &pause, journal);
    std::process::exit(1)
}

/// Leaves a process behind to see `pause` out. Supervisors do that for their own jobs, but nobody
/// would for lost jobs, frozen agents, or programs that only look for the file.
pub fn leave(dir: &StateDir, name: Option<&JobName>, pause: &Pause, journal: &Journal) -> io::Result<()> {
    if let Side::Caller(mut detached) = detach::split("pause")? {
        return io::copy(&mut detached, &mut io::sink()).map(drop);
    }
    // Holding on to the caller's output would hang whoever reads it.
    let (switch, mut last) = (dir.switch(name), detach::release_streams(None).ok().map(|()| pause.clone()));
    while let Some(pause) = last {
        let left = pause
            .next_change()
            .map(|change| Span(Timestamp::now().duration_until(change).try_into().unwrap_or_default()));
        std::thread::sleep(left.unwrap_or(LOOKS).min(LOOKS).0);
        expire(&switch, name, journal);
        let Ok(now) = switch.read() else { break };
        if now.as_ref().map(|now| now.mode) != Some(pause.mode) && pause.mode == Mode::Freeze {
            _ = settle::settle(dir, name);
            _ = name.is_none().then(|| agents::thaw_all(dir));
        }
        // A pause made since this one was lifted has its own watcher, if it needs one.
        last = now.filter(|now| now.since == pause.since);
    }
    std::process::exit(0)
}
