//! The only code that signals: supervising, freezing and ending processes.

pub mod agents;
mod freeze;
pub mod helpers;
mod hold;
pub mod lost;
pub mod pool;
pub mod recycle;
pub mod settle;
pub mod stop;
pub mod supervisor;
mod terminate;
pub mod timer;

use crate::model::{ProcessId, Reading};
use crate::store::Enclosing;
use crate::sys::cgroup::Cgroup;
use crate::sys::handle::Handle;
use crate::sys::role::Role;
use crate::sys::signals::Signal;
use crate::sys::table::ProcessTable;

/// Signals exactly that process. One that has ended needs no signal.
fn send(process: ProcessId, signal: Signal) -> Reading<()> {
    let sent = Handle::open(ProcessTable::get()?, process).and_then(|handle| handle.send(signal));
    sent.err().and_then(|unread| unread.gap(process.pid)).map_or(Ok(()), Err)
}

/// Puts the caller out of reach of the freeze or kill it is about to order, so that it can report
/// the result even for the job it is in. It stays that job's descendant.
pub fn stand_clear(inside: Option<&Enclosing>) {
    Role::Controller.assume();
    if let (Some(_), Ok(table)) = (inside, ProcessTable::get()) {
        // The outermost that it may leave. In any that it may not, it is frozen along with the job.
        _ = Cgroup::around_caller(table).iter().rev().any(|cgroup| cgroup.step_out().is_ok());
    }
}
