//! Whether a process's parent is waiting for it to end, and would then act: start it again, let go
//! of a lock, or go on to a next step.

use std::path::Path;

use super::{Kind, Process, describe};
use crate::ingest::text_of;
use crate::ingest::usage::open_regular;
use crate::model::{Pid, Reading};
use crate::sys::table::{Descriptor, ProcessTable, Stat, State, Wait};

/// The words with which a shell asks after a command in its background. `-0` is `kill`'s.
const SHELL_POLLS: [&str; 6] = ["wait", "jobs", "-0", "pgrep", "pidof", "ps"];
const EVENT_LOOPS: [&str; 3] = ["anon_inode:[handle]", "anon_inode:[eventpoll]", "anon_inode:[signalfd]"];

/// The parent of `child`, if it is waiting for it or cannot be seen not to be.
pub(super) fn waiter(child: &Stat) -> Reading<Option<Process>> {
    let (table, mut gaps) = (ProcessTable::get()?, Vec::new());
    let Some(parent) = describe(child.parent, &mut gaps).pop() else {
        return gaps.pop().map_or(Ok(None), Err);
    };
    let pid = parent.stat.id.pid;
    let has_adopted_it = pid == Pid::INIT && (parent.stat.session != child.session || !parent.program.is_shell());
    // Any other script may wait for the caller and for this child at once.
    let awaits_the_caller = (parent.program.is_shell() || parent.program.kind == Kind::Binary)
        && table.lineage()?.iter().any(|ancestor| ancestor.id == parent.stat.id);
    if has_adopted_it || parent.stat.role.is_some() {
        return Ok(None);
    } else if awaits_the_caller {
        let polls_afterwards = parent.program.kind == Kind::Script && may_poll(&parent, child)?;
        return Ok(polls_afterwards.then_some(parent));
    }
    // A shell waits for the command that it started last, and the others are in its background.
    let is_latest = || -> Reading<bool> {
        Ok(living_children(&parent)?
            .iter()
            .all(|other| (other.id.ticks, other.id.pid) <= (child.id.ticks, child.id.pid)))
    };
    let is_waiting = match super::blueprint::origins()?.wait_of(pid) {
        _ if may_poll(&parent, child)? => true,
        Wait::Other => false,
        Wait::Hidden if parent.stat.state == State::Running => false,
        Wait::Child | Wait::Signal if !parent.program.is_shell() => true,
        // Only the `wait` command makes dash wait for a signal.
        Wait::Signal if parent.program.exe_name() == Some("dash") => true,
        Wait::Child | Wait::Signal | Wait::Hidden => is_latest()?,
    };
    Ok(is_waiting.then_some(parent))
}

fn living_children(parent: &Process) -> Reading<Vec<Stat>> {
    let (table, pid) = (ProcessTable::get()?, parent.stat.id.pid);
    let children = table.family()?.children(&parent.stat);
    let children = children.map_err(|unread| unread.of(format_args!("the children of pid {pid}")))?;
    Ok(children.into_iter().filter_map(|pid| table.stat(pid).ok()).filter(Stat::is_alive).collect())
}

/// Whether a parent may learn of its child's end without sleeping on it, which the kernel does not show.
fn may_poll(parent: &Process, child: &Stat) -> Reading<bool> {
    if parent.program.is_shell() {
        let Some(text) = shell_text(parent) else { return Ok(true) };
        let mut words = text.split(|c: char| c.is_whitespace() || ";&|()`'\"".contains(c));
        return Ok(words.any(|word| SHELL_POLLS.contains(&word) || word.starts_with("/proc/$")));
    }
    if parent.program.kind != Kind::Binary {
        return Ok(true);
    }
    // A desktop runs an event loop too, but not for the sake of one child.
    let is_a_loop = |it: &Descriptor| EVENT_LOOPS.iter().any(|kind| it.target == Path::new(kind));
    let descriptors = super::blueprint::origins()?.descriptors(parent.stat.voice);
    let has_loop = descriptors.map_or(true, |open| open.iter().any(is_a_loop));
    Ok(has_loop && living_children(parent)?.iter().all(|other| other.id == child.id))
}

/// The commands that a shell was given, as arguments or in a script, if they can be read.
fn shell_text(shell: &Process) -> Option<String> {
    let text = match shell.program.script() {
        Some(script) => {
            // A shell keeps its script open, and may have left the directory that it was named from.
            let mut open = super::blueprint::origins().ok()?.descriptors(shell.stat.voice).into_iter().flatten();
            let path = match open.rfind(|it| it.target.file_name() == Path::new(script).file_name()) {
                Some(descriptor) => descriptor.target,
                None => ProcessTable::get().ok()?.cwd(shell.stat.voice).ok()?.join(script),
            };
            text_of(open_regular(&path).ok()?, 1 << 20).ok()?
        }
        None => shell.program.command.argv.join(" "),
    };
    Some(text.lines().filter(|line| !line.trim_start().starts_with('#')).collect::<Vec<_>>().join("\n"))
}
