//! The caller's terminal, if it has one.
//!
//! Groups and sessions are asked of libc: rustix assumes that their leaders have pids, and in a
//! private PID namespace they may not.
#![allow(unsafe_code)]

use std::fs::File;
use std::os::fd::{AsFd, AsRawFd};

/// Where the caller stands in a shell's job control.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Foreground,
    Background,
    NoTerminal,
}

pub fn standing() -> Standing {
    let Ok(terminal) = File::open("/dev/tty") else { return Standing::NoTerminal };
    // SAFETY: both calls only return a number.
    let in_front = unsafe { libc::tcgetpgrp(terminal.as_raw_fd()) == libc::getpgrp() };
    if in_front { Standing::Foreground } else { Standing::Background }
}

/// A session's leader is the only process that the kernel tells of a hang-up.
pub fn leads_session() -> bool {
    // SAFETY: the call only returns a number.
    unsafe { libc::getsid(0) == super::own_pid().raw() }
}

/// The width of `stream`, if it is a terminal that knows its size.
pub fn columns(stream: impl AsFd) -> Option<u16> {
    rustix::termios::tcgetwinsize(stream).ok().map(|size| size.ws_col).filter(|&columns| columns > 0)
}

/// Whether a short write to `stream` would go through, given a moment for its reader to catch up.
pub fn has_room(stream: impl AsFd) -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    poll(&mut [PollFd::new(&stream, PollFlags::OUT)], Some(&Timespec { tv_sec: 0, tv_nsec: 200_000_000 })) != Ok(0)
}
