//! Finding a job's orphans where nothing adopts them.
//!
//! An orphan is the job's if it is in the session that a detached supervisor leads, or if its
//! environment carries the job's marker. One that has shed both is known only if a census saw it
//! while its parent lived.

use std::collections::HashMap;

use crate::model::{Blind, Pid, ProcessId, Reading};
use crate::store::MARKER;
use crate::sys::bounded;
use crate::sys::table::{PATIENCE, ProcessTable, Unread};

/// How often the table is read in a row while processes keep ending before they can be judged.
const MOST_PASSES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mark {
    Absent,
    /// Its environment could not be read. That may pass, as it does in the middle of an `exec`.
    Hidden,
}

#[derive(Clone, Debug)]
pub(super) struct Tracker {
    supervisor: ProcessId,
    /// Whether the supervisor made a session for the job, in which there is nothing else.
    has_session: bool,
    /// What was made of the processes that were not found to be the job's.
    others: HashMap<ProcessId, Mark>,
}

/// Whether a process's environment names the job of `supervisor`.
pub(super) fn is_marked(table: &ProcessTable, pid: Pid, supervisor: ProcessId) -> Result<bool, Unread> {
    let (marker, ending) = (super::spelling::variable(&table.environment(pid)?, MARKER), format!("@{supervisor}"));
    Ok(marker.is_some_and(|ids| ids.split('/').any(|id| id.ends_with(&ending))))
}

impl Tracker {
    pub(super) fn new(supervisor: ProcessId, has_session: bool) -> Self {
        Self { supervisor, has_session, others: HashMap::new() }
    }

    /// The job's processes among `pids`, oldest first. The supervisor must be alive, or its session may be another's.
    pub(super) fn find(
        &mut self,
        table: &'static ProcessTable,
        pids: Vec<Pid>,
        gaps: &mut Vec<Blind>,
    ) -> Reading<Vec<ProcessId>> {
        let (mut found, mut is_settled) = self.pass(table, pids, gaps)?;
        // One that forks and exits leaves a child that the same listing does not have.
        for _ in 1..MOST_PASSES {
            if is_settled || !found.is_empty() {
                break;
            }
            (found, is_settled) = self.pass(table, table.pids()?, gaps)?;
        }
        if found.is_empty() && !is_settled {
            gaps.push(Blind::new("its orphans", "processes keep ending before they can be looked at"));
        }
        found.sort_unstable();
        Ok(found)
    }

    /// Also says whether every newcomer could be judged.
    fn pass(
        &mut self,
        table: &'static ProcessTable,
        pids: Vec<Pid>,
        gaps: &mut Vec<Blind>,
    ) -> Reading<(Vec<ProcessId>, bool)> {
        let (supervisor, before) = (self.supervisor, std::mem::take(&mut self.others));
        let (mut found, mut unread, mut is_settled) = (Vec::new(), Vec::new(), true);
        for pid in pids {
            match table.stat(pid) {
                Ok(stat) if stat.id.ticks < supervisor.ticks || stat.id == supervisor => {}
                Ok(stat) if self.has_session && stat.session == Some(supervisor.pid) && stat.is_alive() => {
                    found.push(stat.id)
                }
                Ok(stat) if before.get(&stat.id) == Some(&Mark::Absent) => {
                    _ = self.others.insert(stat.id, Mark::Absent)
                }
                Ok(stat) => unread.push(stat.id),
                Err(Unread::Gone) => is_settled = false,
                Err(Unread::Denied) => {}
                Err(unread) => gaps.extend(unread.gap(pid)),
            }
        }
        let marks = bounded::map(unread.clone(), 1, PATIENCE, move |id| is_marked(table, id.pid, supervisor))?;
        for (id, mark) in unread.into_iter().zip(marks) {
            match mark.unwrap_or(Err(Unread::Late)) {
                Ok(true) => found.push(id),
                Ok(false) => _ = self.others.insert(id, Mark::Absent),
                Err(Unread::Denied | Unread::Gone) => {
                    is_settled &= before.contains_key(&id);
                    self.others.insert(id, Mark::Hidden);
                }
                Err(unread) => gaps.extend(unread.gap(id.pid)),
            }
        }
        Ok((found, is_settled))
    }
}
