//! One pass over the process table: every command line, and the rest only for those wanted.

use std::sync::Arc;

use super::Program;
use crate::ingest::text_of;
use crate::ingest::usage::open_regular;
use crate::model::{Blind, Pid, Reading, Span, Uid};
use crate::sys::role::Role;
use crate::sys::table::{CommandLine, PATIENCE, ProcessTable, Stat, Unread};
use crate::sys::{bounded, clock};

const LONGEST_ARGUMENT_FILE: u64 = 4 << 20;

/// How many command lines make another thread worth its start.
const PER_THREAD: usize = 100;
const RELISTINGS: usize = 4;

#[derive(Clone)]
pub struct Process {
    pub stat: Stat,
    pub owner: Uid,
    pub program: Program,
}

/// Processes, each with what the judge said of it, and the processes that could not be read.
pub struct Scan<T> {
    pub found: Vec<(Process, T)>,
    pub gaps: Vec<Blind>,
}

/// Decides whether a process is wanted. It runs under the read's deadline, so it may touch files.
pub trait Judge<T>: Fn(Pid, &Program) -> Option<T> + Send + Sync + 'static {}

impl<T, F: Fn(Pid, &Program) -> Option<T> + Send + Sync + 'static> Judge<T> for F {}

type Examined<T> = Result<Option<Box<(Process, T)>>, Unread>;

impl<T: Send + 'static> Scan<T> {
    /// Judges every process but the caller.
    pub fn all(table: &'static ProcessTable, judge: impl Judge<T>) -> Reading<Self> {
        let (judge, last_before) = (Arc::new(judge), table.last_pid());
        let mut pids = table.pids()?;
        let caller = table.caller();
        pids.retain(|&pid| Some(pid) != caller);
        let mut scan = Self::of(table, pids.clone(), judge.clone())?;
        if last_before.is_none() && table.is_own() {
            scan.relist(table, pids, &judge)?;
        }
        if let (true, Some(since)) = (scan.found.is_empty(), last_before) {
            let caught = bounded::map(vec![since], 1, PATIENCE, move |&since| catch_up(table, since, &*judge))?;
            match caught.into_iter().flatten().next() {
                Some(Err(blind)) => scan.gaps.push(blind),
                Some(Ok(newcomers)) => newcomers.into_iter().for_each(|(pid, examined)| scan.take(pid, examined)),
                None => scan.gaps.push(Unread::Late.of("a process that started just now")),
            }
        }
        Ok(scan)
    }

    /// Catches up where the last pid given out is not known, by listing the table until nothing is new.
    fn relist(&mut self, table: &'static ProcessTable, mut pids: Vec<Pid>, judge: &Arc<impl Judge<T>>) -> Reading<()> {
        let mut rounds = 0..RELISTINGS;
        while self.found.is_empty() && rounds.next().is_some() {
            let born = table.listed_since(&mut pids)?;
            if born.is_empty() {
                break;
            }
            let Self { found, gaps } = Self::of(table, born, judge.clone())?;
            self.found = found;
            self.gaps.extend(gaps);
        }
        Ok(())
    }

    pub fn of(table: &'static ProcessTable, pids: Vec<Pid>, judge: Arc<impl Judge<T>>) -> Reading<Self> {
        let threads = bounded::threads_for(pids.len(), PER_THREAD);
        let results = bounded::map(pids.clone(), threads, PATIENCE, move |&pid| examine(table, pid, &*judge))?;
        let mut scan = Self { found: Vec::new(), gaps: Vec::new() };
        for (pid, examined) in pids.into_iter().zip(results) {
            scan.take(pid, examined.unwrap_or(Err(Unread::Late)));
        }
        Ok(scan)
    }

    fn take(&mut self, pid: Pid, examined: Examined<T>) {
        match examined {
            Ok(found) => self.found.extend(found.map(|found| *found)),
            Err(unread) => self.gaps.extend(unread.gap(pid)),
        }
    }
}

/// Judges the processes born after `since`. A program that forks and lets its parent exit can slip
/// through a pass over the table, but each of its lives takes a higher pid than the last.
fn catch_up<T>(table: &ProcessTable, mut since: Pid, judge: &impl Judge<T>) -> Reading<Vec<(Pid, Examined<T>)>> {
    let mut newcomers = Vec::new();
    for _ in 0..64 {
        let born = table.born_since(&mut since)?;
        newcomers.extend(born.iter().map(|&pid| (pid, examine(table, pid, judge))));
        if born.is_empty() || newcomers.iter().any(|(_, examined)| matches!(examined, Ok(Some(_)))) {
            break;
        }
    }
    Ok(newcomers)
}

/// Whether a process may have started after the machine had been up for `uptime`. If so, what has been
/// read under its pid since then may have been another's.
pub(super) fn is_born_since(stat: &Stat, uptime: Span) -> bool {
    /// Start times are rounded down, by less than this.
    const GRAIN: Span = Span::millis(20);
    stat.age() <= clock::uptime() - uptime + GRAIN
}

fn examine<T>(table: &ProcessTable, pid: Pid, judge: &impl Judge<T>) -> Examined<T> {
    let began = clock::uptime();
    match look(table, pid, judge)? {
        Some(first) if is_born_since(&first.0.stat, began) => match look(table, pid, judge) {
            // It has ended, so nothing can be done to it by mistake.
            Ok(Some(second)) if second.0.stat.id != first.0.stat.id => Ok(Some(first)),
            Err(Unread::Gone) => Ok(Some(first)),
            second => second,
        },
        found => Ok(found),
    }
}

fn look<T>(table: &ProcessTable, pid: Pid, judge: &impl Judge<T>) -> Examined<T> {
    let (voice, command) = match table.command_line(pid)? {
        command if command.argv.is_empty() && !table.hides_arguments_of(pid) => settle(table, pid)?,
        command => (pid, command),
    };
    let program = Program::parse(command, |file| {
        let file = open_regular(&table.cwd(voice).ok()?.join(file)).ok()?;
        shlex::split(&text_of(file, LONGEST_ARGUMENT_FILE).ok()?)
    });
    let Some(judgement) = judge(voice, &program) else { return Ok(None) };
    let process = Process { stat: table.stat(pid)?, owner: table.owner(pid)?, program };
    Ok(process.stat.is_alive().then(|| Box::new((process, judgement))))
}

/// Makes sense of an empty command line: a kernel thread or a corpse, which is `Gone`; a process
/// whose main thread has exited, for which another speaks; or one in the middle of an `exec`.
fn settle(table: &ProcessTable, pid: Pid) -> Result<(Pid, CommandLine), Unread> {
    let mut outcome = Err(Unread::Late);
    clock::poll_until(clock::now() + Span::millis(100), || {
        outcome = table.stat(pid).and_then(|stat| {
            if stat.is_kernel_thread() || stat.is_exiting() || !stat.is_alive() {
                return Err(Unread::Gone);
            }
            Ok((stat.voice, table.command_line(stat.voice)?))
        });
        !matches!(&outcome, Ok((_, command)) if command.argv.is_empty())
    });
    outcome.and_then(|(voice, command)| match command {
        CommandLine { exe: None, ref argv } if argv.is_empty() => Err(Unread::Late),
        command => Ok((voice, command)),
    })
}

/// What each of `pids` is running. Those that have ended are left out.
pub fn describe(pids: impl IntoIterator<Item = Pid>, gaps: &mut Vec<Blind>) -> Vec<Process> {
    let pids: Vec<Pid> = pids.into_iter().collect();
    if pids.is_empty() {
        return Vec::new();
    }
    match ProcessTable::get().and_then(|table| Scan::of(table, pids, Arc::new(|_, _: &Program| Some(())))) {
        Ok(scan) => {
            gaps.extend(scan.gaps);
            scan.found.into_iter().map(|(process, ())| process).collect()
        }
        Err(blind) => {
            gaps.push(blind);
            Vec::new()
        }
    }
}

/// Every supervisor that can be seen, whichever state directory it belongs to.
pub fn supervisors(table: &'static ProcessTable) -> Reading<Vec<Stat>> {
    let (pids, mut supervisors) = (table.pids()?, Vec::new());
    let stats =
        bounded::map(pids.clone(), bounded::threads_for(pids.len(), PER_THREAD), PATIENCE, |&pid| table.stat(pid))?;
    for (pid, stat) in pids.into_iter().zip(stats) {
        match stat.unwrap_or(Err(Unread::Late)) {
            Ok(stat) if stat.role == Some(Role::Supervisor) && stat.is_alive() => supervisors.push(stat),
            Ok(_) | Err(Unread::Gone | Unread::Denied) => {}
            Err(unread) => return Err(unread.of(format_args!("pid {pid}"))),
        }
    }
    Ok(supervisors)
}
