//! Being a parent: adopting orphans and collecting the dead.

use std::io;
use std::time::Duration;

use rustix::io::Errno;
use rustix::process::{WaitId, WaitIdOptions, WaitOptions};

use super::signals::Signal;
use crate::model::{Pid, Span};

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Exited(u8),
    Killed(i32),
}

impl Status {
    /// The number a shell would show.
    pub fn code(self) -> u8 {
        match self {
            Self::Exited(code) => code,
            Self::Killed(signal) => 128 + signal as u8,
        }
    }

    /// Whether it died of `signal`, or exited as a program does that has caught it.
    pub fn is_due_to(self, signal: Signal) -> bool {
        self.code() == Self::Killed(signal.as_raw()).code()
    }
}

pub enum Change {
    Ended(Pid, Status),
    Stopped(Pid, Signal),
    /// There are children, and none has news.
    Quiet,
    /// No child is left, which for a subreaper proves that no descendant is.
    Childless,
}

/// Makes orphaned descendants the caller's children rather than init's.
pub fn adopt_orphans() -> io::Result<()> {
    Ok(rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?)
}

pub fn next_change() -> io::Result<Change> {
    let options = WaitOptions::NOHANG | WaitOptions::UNTRACED;
    let (pid, status) = match rustix::process::wait(options) {
        Ok(Some((pid, status))) => (super::from_kernel(pid), status),
        Ok(None) => return Ok(Change::Quiet),
        Err(Errno::CHILD) => return Ok(Change::Childless),
        Err(error) => return Err(error.into()),
    };
    Ok(match (status.exit_status(), status.terminating_signal(), status.stopping_signal()) {
        (Some(code), ..) => Change::Ended(pid, Status::Exited(code as u8)),
        (_, Some(signal), _) => Change::Ended(pid, Status::Killed(signal)),
        (.., signal) => Change::Stopped(pid, signal.and_then(Signal::from_named_raw).unwrap_or(Signal::STOP)),
    })
}

pub fn have_any() -> bool {
    let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    !matches!(rustix::process::waitid(WaitId::All, peek), Err(Errno::CHILD))
}

/// The CPU time of every child collected so far, finer than the clock ticks in `/proc`.
#[allow(unsafe_code)]
pub fn collected_cpu() -> Span {
    // SAFETY: `rusage` is plain numbers, for which zero is valid, and `getrusage` only fills it in.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let span = |time: libc::timeval| Span(Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000));
    span(usage.ru_utime) + span(usage.ru_stime)
}
