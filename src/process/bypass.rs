//! Copies of a `--through` program that were started some other way than by its shim.

use std::collections::HashMap;
use std::path::Path;

use super::{Census, Process, describe};
use crate::model::Pid;
use crate::store::{self, Job};
use crate::sys::role::Role;

/// The members that run such a program and have no slot of their own.
pub fn bypasses(job: &Job, census: &Census) -> Vec<Process> {
    let Some(programs) = job.record.as_ref().ok().map(|record| &record.through).filter(|it| !it.is_empty()) else {
        return Vec::new();
    };
    let members: HashMap<Pid, Process> =
        describe(census.pids(), &mut Vec::new()).into_iter().map(|it| (it.stat.id.pid, it)).collect();
    let parent = |process: &Process| members.get(&process.stat.parent?);
    let is_one = |Process { program, .. }: &Process| {
        let is_shim =
            program.path.as_deref().and_then(|path| Path::new(path).parent()).is_some_and(store::is_shim_directory);
        !is_shim && programs.iter().any(|name| program.is_called(name))
    };
    // Its own fork, and the child that a launcher hands its arguments to, are the same copy.
    let continues = |child: &Process, parent: &Process| {
        let (own, theirs) = (&child.program.command, &parent.program.command);
        child.stat.is_fork()
            || own.exe != theirs.exe
            || own.argv.len() > theirs.argv.len() && own.argv.last() == theirs.argv.last()
    };
    let is_copy = |process: &Process| {
        is_one(process)
            && !process.stat.is_fork()
            && !parent(process).is_some_and(|it| is_one(it) && continues(process, it))
    };
    let has_slot = |process: &Process| {
        let mut above = std::iter::successors(parent(process), |&it| parent(it)).take(members.len());
        // A parent that has ended since the census leaves no telling.
        let is_untraceable =
            above.clone().last().unwrap_or(process).stat.parent != Some(job.id.supervisor.pid) && !job.is_lost();
        above.find(|it| it.stat.role == Some(Role::Supervisor) || is_copy(it)).map_or(is_untraceable, |it| !is_copy(it))
    };
    members.values().filter(|process| is_copy(process) && !has_slot(process)).cloned().collect()
}
