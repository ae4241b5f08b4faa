//! Whether a process's parent is waiting for it to end, and would then act: start it again, let go
//! of a lock, or go on to a next step.

use super::{Process, describe};
use crate::model::{Pid, Reading};
use crate::sys::procfs::{Procfs, Stat, State, Wait};

/// The parent of `child`, if it is waiting for it or cannot be seen not to be.
pub(super) fn waiter(child: &Stat) -> Reading<Option<Process>> {
    let (procfs, mut gaps) = (Procfs::get()?, Vec::new());
    let Some(parent) = describe(child.parent, &mut gaps).pop() else {
        return gaps.pop().map_or(Ok(None), Err);
    };
    let pid = parent.stat.id.pid;
    let has_adopted_it = pid == Pid::INIT && (parent.stat.session != child.session || !parent.program.is_shell());
    let awaits_the_caller = procfs.lineage()?.iter().any(|ancestor| ancestor.id == parent.stat.id);
    if has_adopted_it || awaits_the_caller || parent.stat.role.is_some() {
        return Ok(None);
    }
    // A shell waits for the command that it started last, and the others are in its background.
    let is_latest = || -> Reading<bool> {
        let siblings = procfs.family()?.children(&parent.stat);
        let siblings = siblings.map_err(|unread| unread.of(format_args!("the children of pid {pid}")))?;
        let mut living = siblings.into_iter().filter_map(|pid| procfs.stat(pid).ok()).filter(Stat::is_alive);
        Ok(living.all(|other| (other.id.ticks, other.id.pid) <= (child.id.ticks, child.id.pid)))
    };
    let is_waiting = match super::blueprint::origins()?.wait_of(pid) {
        Wait::Other => false,
        Wait::Hidden if parent.stat.state == State::Running => false,
        Wait::Child | Wait::Signal if !parent.program.is_shell() => true,
        // Only the `wait` command makes dash wait for a signal.
        Wait::Signal if parent.program.exe_name() == Some("dash") => true,
        Wait::Child | Wait::Signal | Wait::Hidden => is_latest()?,
    };
    Ok(is_waiting.then_some(parent))
}
