//! The agents that are running and are not members.

use jiff::Timestamp;

use super::attribution::{birth, open_logs, session_in};
use super::subject::Subject;
use crate::ingest::usage::{Agent, Session};
use crate::model::ProcessId;
use crate::process::scan::Scan;
use crate::process::{Process, Program};
use crate::sys::table::ProcessTable;

pub(super) struct Outsider {
    pub(super) agent: Agent,
    pub(super) id: ProcessId,
    pub(super) born: Timestamp,
    pub(super) cwd: Option<String>,
    pub(super) sessions: Vec<Session>,
}

/// All of them, unless some process could not be read.
pub(super) fn outsiders(subject: &Subject) -> Option<Vec<Outsider>> {
    let table = ProcessTable::get().ok()?;
    let scan = Scan::all(table, |_, program: &Program| Agent::named(program.agent()?))
        .ok()
        .filter(|scan| scan.gaps.is_empty())?;
    // Claude Code is never a wrapper, so one that starts another has a session of its own too.
    let is_wrapper = |(process, agent): &(Process, Agent)| {
        let is_wrapped = |(child, kind): &(Process, Agent)| {
            kind == agent
                && child.stat.parent == Some(process.stat.id.pid)
                && !child.stat.is_fork()
                && table.cwd(child.stat.voice).ok() == table.cwd(process.stat.voice).ok()
        };
        *agent != Agent::Claude && scan.found.iter().any(is_wrapped)
    };
    let describe = |(Process { stat, program, .. }, agent): &(Process, Agent)| {
        let open = open_logs(table, *agent, stat.voice).into_iter().map(|(session, _)| session);
        Outsider {
            agent: *agent,
            id: stat.id,
            born: birth(stat),
            cwd: table.cwd(stat.voice).ok().map(|cwd| cwd.to_string_lossy().into_owned()),
            sessions: open.chain(session_in(*agent, &program.command.argv)).collect(),
        }
    };
    let is_outsider = |found: &&(Process, Agent)| !is_wrapper(found) && !subject.has_member(table, &found.0.stat);
    Some(scan.found.iter().filter(is_outsider).map(describe).collect())
}
