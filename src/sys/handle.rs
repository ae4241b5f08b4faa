//! The only way fleet reaches a process: by a handle that is checked to be the one that was meant.

use super::signals::Signal;
use super::table::{ProcessTable, Stat, Unread};
use super::{clock, os};
use crate::model::{ProcessId, Span};

/// How often a process is looked for where its end cannot be waited on.
const GLANCE: Span = Span::millis(500);

pub struct Handle {
    id: ProcessId,
    /// With this it is that process whatever becomes of its pid. Without, it is checked before each use.
    #[cfg(target_os = "linux")]
    pub(super) pidfd: Option<std::os::fd::OwnedFd>,
}

impl Handle {
    pub fn open(table: &ProcessTable, id: ProcessId) -> Result<Self, Unread> {
        if !table.is_own() {
            return Err(Unread::Elsewhere);
        }
        let handle = Self {
            id,
            #[cfg(target_os = "linux")]
            pidfd: Self::has_pidfd().then(|| open_pidfd(id)).transpose()?,
        };
        // Checked after opening: if the pid names the same process now, it did then.
        table.recheck(id).map(|_| handle)
    }

    #[cfg(target_os = "linux")]
    fn has_pidfd() -> bool {
        super::platform::Platform::get() == super::platform::Platform::Linux
    }

    pub fn send(&self, signal: Signal) -> Result<(), Unread> {
        #[cfg(target_os = "linux")]
        if let Some(pidfd) = &self.pidfd {
            return Ok(rustix::process::pidfd_send_signal(pidfd, signal)?);
        }
        self.recheck().and_then(|_| os::signals::send(self.id.pid, signal))
    }

    /// Sleeps until the process has ended or `timeout` has passed.
    pub fn await_end(&self, timeout: Span) -> Result<(), Unread> {
        #[cfg(target_os = "linux")]
        if let Some(pidfd) = &self.pidfd {
            use rustix::event::{PollFd, PollFlags, poll};
            return match poll(&mut [PollFd::new(pidfd, PollFlags::IN)], timeout.0.try_into().ok().as_ref()) {
                Ok(_) | Err(rustix::io::Errno::INTR) => Ok(()),
                Err(error) => Err(error.into()),
            };
        }
        clock::poll_until(clock::now() + timeout, || self.has_ended());
        Ok(())
    }

    fn recheck(&self) -> Result<Stat, Unread> {
        ProcessTable::get().map_err(|_| Unread::Garbled)?.recheck(self.id)
    }

    fn has_ended(&self) -> bool {
        self.recheck().map_or_else(|unread| unread == Unread::Gone, |stat| !stat.is_alive())
    }

    /// How much of `timeout` may be slept without missing the end of one of `processes` for long.
    pub(super) fn glance(processes: &[Self], timeout: Span) -> Span {
        if processes.is_empty() { timeout } else { timeout.min(GLANCE) }
    }
}

#[cfg(target_os = "linux")]
fn open_pidfd(id: ProcessId) -> Result<std::os::fd::OwnedFd, Unread> {
    match rustix::process::pidfd_open(super::to_kernel(id.pid), rustix::process::PidfdFlags::empty()) {
        // The pid now belongs to a thread, or its process is being collected.
        Err(rustix::io::Errno::INVAL) => Err(Unread::Gone),
        opened => Ok(opened?),
    }
}
