//! The process table, whatever it is read from. Every failure keeps its reason: "gone" and "denied"
//! are different answers.

mod family;
mod origin;
mod portable;
mod stat;
mod unread;

use std::path::PathBuf;
use std::sync::LazyLock;

pub use family::Family;
pub use origin::{Descriptor, DescriptorUse, Origins, Wait};
pub(super) use portable::Vitals;
#[cfg(target_os = "linux")]
pub(super) use portable::is_closed;
pub(super) use stat::Traits;
pub use stat::{Stat, State};
pub use unread::Unread;

use super::platform::Platform;
use crate::model::{Blind, Bytes, Pid, ProcessId, Reading, Realm, Span, Uid};

/// How long a read that needs a process's memory-map lock may hang before it is given up.
pub const PATIENCE: Span = Span::secs(1);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommandLine {
    pub argv: Vec<String>,
    /// The executable's path, which the caller may not be allowed to read.
    pub exe: Option<String>,
}

/// A process's memory.
#[derive(Clone, Copy, Debug)]
pub struct Shares {
    /// What ending the process gives back.
    pub own: Bytes,
    /// Proportional shares, where they are kept: a page that N processes map counts as 1/N to each.
    pub pss: Option<Bytes>,
    pub swap: Option<Bytes>,
}

/// What a way of reading processes must answer. The methods with a body are for what only some can.
pub trait Source: Send + Sync {
    fn realm(&self) -> Realm;

    /// Whether its pids are the caller's own system's, and so can be acted on.
    fn is_own(&self) -> bool;

    /// Every process, in order. An empty table is a broken one: whoever is reading it exists.
    fn pids(&self) -> Reading<Vec<Pid>>;

    /// Succeeds if other users' processes are shown, so that not seeing one means there is none.
    fn shows_everyone(&self) -> Reading<()>;

    fn stat(&self, pid: Pid) -> Result<Stat, Unread>;

    /// The same, but it may leave out CPU time and resident size where they take long to read.
    fn brief_stat(&self, pid: Pid) -> Result<Stat, Unread> {
        self.stat(pid)
    }

    fn owner(&self, pid: Pid) -> Result<Uid, Unread>;

    /// It has no arguments for a kernel thread, a zombie, or a process in mid-`exec`. This read and
    /// that of the environment can hang, so callers put a deadline on them.
    fn command_line(&self, pid: Pid) -> Result<CommandLine, Unread>;

    /// `NAME=value` entries, each ended by a zero.
    fn environment(&self, pid: Pid) -> Result<Vec<u8>, Unread>;

    fn cwd(&self, pid: Pid) -> Result<PathBuf, Unread>;

    /// The paths of the files that a process has open for writing.
    fn files_being_written(&self, pid: Pid) -> Result<Vec<PathBuf>, Unread>;

    /// It may walk the page tables, which takes some milliseconds a gigabyte and stalls the process.
    fn shares(&self, pid: Pid) -> Result<Shares, Unread>;

    /// An upper bound on [`Shares::own`] that can be read at once.
    fn memory_bound(&self, pid: Pid) -> Result<Bytes, Unread>;

    fn family(&self) -> Reading<Family<'_>>;

    /// The CPU time that the whole machine has used since it booted.
    fn busy_time(&self) -> Reading<Span>;

    /// Whether a command line with no arguments is all that the caller will ever see of this process.
    fn hides_arguments_of(&self, _: Pid) -> bool {
        false
    }

    /// The pid most recently given out.
    fn last_pid(&self) -> Option<Pid> {
        None
    }

    /// Whether a process can run none of its own code again before it acts on a SIGSTOP.
    fn is_about_to_stop(&self, _: &Stat) -> bool {
        false
    }

    /// A process's place in the cgroup v2 hierarchy.
    fn cgroup_name(&self, _: Pid) -> Option<String> {
        None
    }

    /// The directory of that cgroup, if it is mounted here.
    fn cgroup_of(&self, _: Pid) -> Option<PathBuf> {
        None
    }

    fn origins(&self) -> Result<&dyn Origins, Unread> {
        Err(Unread::Unsupported)
    }
}

pub type ProcessTable = dyn Source;

impl ProcessTable {
    pub fn get() -> Reading<&'static Self> {
        static TABLE: LazyLock<Reading<Box<ProcessTable>>> = LazyLock::new(|| match Platform::chosen().clone()? {
            #[cfg(target_os = "linux")]
            platform if platform == Platform::Linux || super::procfs::made_up().is_some() => {
                Ok(Box::new(super::procfs::Reader::new()?))
            }
            _ => Ok(Box::new(portable::Portable::new()?)),
        });
        TABLE.as_deref().map_err(Clone::clone)
    }

    /// The caller's pid, if this is its own table. It is asked afresh because fleet forks.
    pub fn caller(&self) -> Option<Pid> {
        self.is_own().then(super::own_pid)
    }

    /// The process `id` as it is now. One that merely has its pid is `Gone`.
    pub fn recheck(&self, id: ProcessId) -> Result<Stat, Unread> {
        if id.realm != self.realm() {
            return Err(Unread::Gone);
        }
        self.brief_stat(id.pid).and_then(|stat| if stat.id == id { Ok(stat) } else { Err(Unread::Gone) })
    }

    /// The pids that were not in `listed`, newest first as far as their numbers tell, which brings
    /// `listed` up to date. It does for [`Self::born_since`] where the last pid given out is not known.
    pub fn listed_since(&self, listed: &mut Vec<Pid>) -> Reading<Vec<Pid>> {
        let before = std::mem::replace(listed, self.pids()?);
        let is_new = |pid: &Pid| Some(*pid) != self.caller() && before.binary_search(pid).is_err();
        Ok(listed.iter().rev().copied().filter(is_new).collect())
    }

    /// The pids given out since `cursor`, newest first, which moves the cursor on.
    pub fn born_since(&self, cursor: &mut Pid) -> Reading<Vec<Pid>> {
        let last = self.last_pid().ok_or_else(|| Blind::new("what started just now", "the last pid cannot be read"))?;
        let previous = std::mem::replace(cursor, last);
        let first = if last >= previous { previous.raw() + 1 } else { 1 };
        Ok((first..=last.raw()).rev().filter_map(Pid::new).filter(|&pid| Some(pid) != self.caller()).collect())
    }
}
