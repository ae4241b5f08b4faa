//! Collecting the dead.

use std::io;
use std::time::Duration;

use rustix::io::Errno;
use rustix::process::{WaitId, WaitIdOptions, WaitOptions};

use super::signals::Signal;
use crate::model::Span;
use crate::sys::children::{Change, Status};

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
