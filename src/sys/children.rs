//! Being a parent: adopting orphans and collecting the dead.

use std::io;

pub use super::os::children::{collected_cpu, have_any, next_change};
use super::signals::Signal;
use crate::model::Pid;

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
    #[cfg_attr(windows, expect(dead_code, reason = "nothing is stopped there"))]
    Stopped(Pid, Signal),
    /// There are children, and none has news.
    Quiet,
    /// No child is left, which for a subreaper proves that no descendant is.
    Childless,
}

/// Makes orphaned descendants the caller's children rather than init's, where that can be done.
pub fn adopt_orphans() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    if super::platform::Platform::get().has_subreaper() {
        rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    }
    Ok(())
}
