//! The caller's terminal, if it has one.
//!
//! Groups and sessions are asked of libc: rustix assumes that their leaders have pids, and in a
//! private PID namespace they may not.
#![allow(unsafe_code)]

use std::fs::File;
use std::os::fd::{AsFd, AsRawFd};

use rustix::event::{PollFd, PollFlags};

use crate::model::{Blind, Reading, Span};
use crate::sys::terminal::Standing;

pub fn standing() -> Standing {
    let Ok(terminal) = File::open("/dev/tty") else { return Standing::NoTerminal };
    // SAFETY: both calls only return a number.
    let in_front = unsafe { libc::tcgetpgrp(terminal.as_raw_fd()) == libc::getpgrp() };
    if in_front { Standing::Foreground } else { Standing::Background }
}

/// A session's leader is the only process that the kernel tells of a hang-up.
pub fn leads_session() -> bool {
    // SAFETY: the call only returns a number.
    unsafe { libc::getsid(0) == crate::sys::own_pid().raw() }
}

/// The width of `stream`, if it is a terminal that knows its size.
pub fn columns(stream: impl AsFd) -> Option<u16> {
    rustix::termios::tcgetwinsize(stream).ok().map(|size| size.ws_col).filter(|&columns| columns > 0)
}

/// Whether a terminal reads escape sequences as colours and the like.
pub fn obeys_escapes(_: impl AsFd) -> bool {
    true
}

/// Whether a short write to `stream` would go through, given a moment for its reader to catch up.
pub fn has_room(stream: impl AsFd) -> bool {
    is_ready_within(stream, PollFlags::OUT, Span::millis(200))
}

/// When any terminal was last typed at, which the kernel keeps as its access time.
pub fn last_input() -> Reading<Option<jiff::Timestamp>> {
    let mut last = None;
    for (directory, prefix) in [("/dev/pts", ""), ("/dev", "tty")] {
        let is_numbered = |name: &str| name.strip_prefix(prefix).is_some_and(|rest| rest.parse::<u32>().is_ok());
        let unlisted = |error| Blind::io("list", directory.as_ref(), error);
        for entry in std::fs::read_dir(directory).map_err(unlisted)? {
            let entry = entry.map_err(unlisted)?;
            match entry.file_name().to_str().is_some_and(is_numbered).then(|| entry.metadata()?.accessed()) {
                Some(Ok(accessed)) => last = last.max(accessed.try_into().ok()),
                // One that has just been closed is no longer being typed at.
                Some(Err(error)) if error.kind() != std::io::ErrorKind::NotFound => {
                    return Err(Blind::io("look at", &entry.path(), error));
                }
                _ => {}
            }
        }
    }
    Ok(last)
}

fn is_ready_within(stream: impl AsFd, wanted: PollFlags, patience: Span) -> bool {
    let (mut watched, timeout) = ([PollFd::new(&stream, wanted)], patience.0.try_into().ok());
    let is_ready = rustix::event::poll(&mut watched, timeout.as_ref()).is_ok_and(|ready| ready > 0);
    // macOS cannot poll a terminal or `/dev/null`, and says so at once.
    if wanted.is_empty() && watched[0].revents().contains(PollFlags::NVAL) && cfg!(target_os = "macos") {
        std::thread::sleep(patience.0);
        return false;
    }
    is_ready
}

/// Waits until there is something to read, or the writer has gone.
pub fn awaits_reading(stream: impl AsFd, patience: Span) -> bool {
    is_ready_within(stream, PollFlags::IN, patience)
}

/// Waits out `patience`, unless the reader goes away.
pub fn is_abandoned_within(stream: impl AsFd, patience: Span) -> bool {
    is_ready_within(stream, PollFlags::empty(), patience)
}
