//! Who may run on the slot of a job around it, one at a time.

use crate::process::describe;
use crate::store::{Job, Terms};
use crate::sys::table::ProcessTable;

pub(super) fn may_borrow(terms: Terms, job: &Job) -> bool {
    terms.lend || is_what_the_slot_is_for(job) == Some(true)
}

/// Whether the job is a `--through` program, and its parent has taken a slot without being such a
/// program or running one above it, as in `fleet run -- sh -c claude`.
fn is_what_the_slot_is_for(job: &Job) -> Option<bool> {
    let around = job.ancestors();
    let capped: Vec<&String> = around.iter().flat_map(|outer| &outer.record).flat_map(|it| &it.through).collect();
    let parent = around.last().filter(|_| capped.iter().any(|name| job.name().as_str() == *name))?;
    parent.record.as_ref().ok().filter(|record| !record.slots.is_empty() && !capped.contains(&&record.program))?;

    let (table, mut gaps) = (ProcessTable::get().ok()?, Vec::new());
    let above: Vec<_> = table.ancestors(&table.recheck(job.id.supervisor).ok()?).map_while(Result::ok).collect();
    let between = &above[..above.iter().position(|it| it.id == parent.id.supervisor)?];
    let between = describe(between.iter().map(|it| it.id.pid), &mut gaps);
    Some(gaps.is_empty() && !between.iter().any(|it| capped.iter().any(|name| it.program.is_called(name))))
}
