//! Signals, so that the layers above can name them. None is ever sent or received.

use crate::model::{Pid, Span};
use crate::sys::handle::Handle;
use crate::sys::signals::Sender;
use crate::sys::table::Unread;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signal(i32);

impl Signal {
    pub const HUP: Self = Self(1);
    pub const INT: Self = Self(2);
    pub const QUIT: Self = Self(3);
    pub const KILL: Self = Self(9);
    pub const USR1: Self = Self(10);
    pub const USR2: Self = Self(12);
    pub const TERM: Self = Self(15);
    pub const CHILD: Self = Self(17);
    pub const CONT: Self = Self(18);
    pub const STOP: Self = Self(19);
    pub const TSTP: Self = Self(20);
    pub const TTIN: Self = Self(21);
    pub const TTOU: Self = Self(22);
    pub const IO: Self = Self(29);

    pub const fn as_raw(self) -> i32 {
        self.0
    }
}

pub const SPARE: Signal = Signal(30);

pub struct Inbox;

impl Inbox {
    pub fn open(_: &[Signal], _: &[Signal]) -> Self {
        Self
    }

    pub fn close(self) -> bool {
        false
    }

    pub fn next_or_end(&self, processes: &[Handle], timeout: Span) -> Option<(Signal, Sender)> {
        self.next(Handle::glance(processes, timeout))
    }

    /// Returns early if the caller's child ends.
    pub fn next(&self, timeout: Span) -> Option<(Signal, Sender)> {
        super::children::await_end(timeout);
        None
    }
}

pub fn suffer(_: Signal) {}

pub(in crate::sys) fn send(_: Pid, _: Signal) -> Result<(), Unread> {
    Err(Unread::NoSignals)
}

pub fn block_all() {}
