//! Why something about a process could not be read or done.

use std::{fmt, io};

use crate::model::{Blind, Pid, words};
use crate::sys::platform::Platform;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unread {
    Gone,
    Denied,
    Late,
    Garbled,
    /// The process is in a table given by `FLEET_PROC`, where its pid is not ours to use.
    Elsewhere,
    /// This system has no way to.
    Unsupported,
    NoSignals,
    /// With this error number.
    Failed(i32),
}

impl From<io::Error> for Unread {
    fn from(error: io::Error) -> Self {
        match (error.kind(), error.raw_os_error()) {
            (io::ErrorKind::NotFound, Some(_)) => Self::Gone,
            #[cfg(unix)]
            (_, Some(libc::ESRCH)) => Self::Gone,
            (io::ErrorKind::PermissionDenied, _) => Self::Denied,
            (_, number) => number.map_or(Self::Garbled, Self::Failed),
        }
    }
}

#[cfg(unix)]
impl From<rustix::io::Errno> for Unread {
    fn from(errno: rustix::io::Errno) -> Self {
        io::Error::from(errno).into()
    }
}

impl Unread {
    pub fn of(self, what: impl fmt::Display) -> Blind {
        match self {
            Self::Gone => Blind::new(what, "not found"),
            Self::Denied => Blind::new(what, "permission denied").fix(match Platform::get() {
                Platform::Windows => "run as an administrator, or ask about your own only, with --user",
                Platform::Linux | Platform::MacOs => "run as its owner, or as root",
            }),
            Self::Late => {
                Blind::new(what, "reading it did not finish in time").fix("it may be stuck on I/O; try again")
            }
            Self::Garbled => Blind::new(what, "its entry in the process table makes no sense"),
            Self::Elsewhere => Blind::new(what, "it is not in this machine's /proc").fix("unset FLEET_PROC"),
            Self::Unsupported => Blind::new(what, "this system has no way to tell"),
            Self::NoSignals => Blind::new(what, "Windows has no signals, to freeze it or to ask it to end")
                .fix("have it ask `fleet gate` between its tasks, or end it with taskkill"),
            Self::Failed(number) => Blind::new(what, words::cause(&io::Error::from_raw_os_error(number))),
        }
    }

    /// A gap in what is known of `pid`, unless the process has simply ended.
    pub fn gap(self, pid: Pid) -> Option<Blind> {
        (self != Self::Gone).then(|| self.of(format_args!("pid {pid}")))
    }
}
