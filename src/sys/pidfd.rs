//! The only way fleet reaches a process: a descriptor for it, opened and then checked.

use std::os::fd::OwnedFd;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;
use rustix::process::PidfdFlags;

use super::procfs::{Procfs, Unread};
use super::signals::Signal;
use crate::model::{ProcessId, Span};

/// A process known to be the one that was meant, whatever becomes of its pid.
pub struct Pidfd(pub(super) OwnedFd);

impl Pidfd {
    pub fn open(procfs: &Procfs, id: ProcessId) -> Result<Self, Unread> {
        if !procfs.is_own() {
            return Err(Unread::Elsewhere);
        }
        let fd = match rustix::process::pidfd_open(super::to_kernel(id.pid), PidfdFlags::empty()) {
            // The pid now belongs to a thread, or its process is being collected.
            Err(Errno::INVAL) => return Err(Unread::Gone),
            opened => opened?,
        };
        // Checked after opening: if the pid names the same process now, it did then.
        procfs.recheck(id)?;
        Ok(Self(fd))
    }

    pub fn send(&self, signal: Signal) -> Result<(), Unread> {
        Ok(rustix::process::pidfd_send_signal(&self.0, signal)?)
    }

    /// Sleeps until the process has ended or `timeout` has passed.
    pub fn await_end(&self, timeout: Span) -> Result<(), Unread> {
        let timeout = Timespec::try_from(timeout.0).ok();
        match rustix::event::poll(&mut [PollFd::new(&self.0, PollFlags::IN)], timeout.as_ref()) {
            Ok(_) | Err(Errno::INTR) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }
}
