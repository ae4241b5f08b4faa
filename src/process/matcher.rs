//! The selector that `ps`, `mem`, `budget`, `stop` and `wait` share, applied to one process.

use std::fmt::{self, Display};
use std::path::PathBuf;

use regex::Regex;

use super::naming::{Part, hidden, is_named};
use super::spelling::{file_name, is_same, without_extension};
use super::{Process, Program};
use crate::model::{JobName, Pid, Reading, Uid};
use crate::sys::machine;
use crate::sys::table::{ProcessTable, Unread};

#[derive(Clone, Debug, Default)]
pub struct Selector {
    pub names: Vec<String>,
    pub jobs: Vec<JobName>,
    pub all_jobs: bool,
    pub agents: bool,
    pub pids: Vec<Pid>,
    pub pattern: Option<Regex>,
    pub arguments: Vec<String>,
    pub user: Option<Uid>,
    /// Already resolved, as the kernel's own record of a working directory is.
    pub cwd: Option<PathBuf>,
    pub others: bool,
}

/// Why a process was selected.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    /// There was no selector.
    Any,
    Job(JobName),
    Named {
        name: String,
        part: Part,
    },
    Agent(&'static str),
    Pid,
    Pattern,
}

impl Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Any => f.write_str("every process is listed"),
            Self::Job(name) => write!(f, "in job {name}"),
            Self::Named { name, part: Part::Program } => write!(f, "its program is {name}"),
            Self::Named { name, part: Part::Executable } => write!(f, "its executable is {name}"),
            Self::Named { name, part: Part::Title } => write!(f, "its title starts with {name}"),
            Self::Named { name, part: Part::Path } => write!(f, "its program is at {name}"),
            Self::Agent(name) => write!(f, "it is the agent {name}"),
            Self::Pid => f.write_str("its pid was given"),
            Self::Pattern => f.write_str("its command line matches"),
        }
    }
}

impl Selector {
    /// Whether it chooses anything, as opposed to only narrowing.
    pub fn chooses(&self) -> bool {
        self.all_jobs || !self.jobs.is_empty() || !self.pids.is_empty() || self.searches()
    }

    /// Whether every command line has to be read.
    pub(super) fn searches(&self) -> bool {
        !self.names.is_empty() || self.agents || self.pattern.is_some()
    }

    pub fn is_only_agents(&self) -> bool {
        let Self { names, jobs, all_jobs, agents, pids, pattern, others, .. } = self;
        *agents
            && names.is_empty()
            && jobs.is_empty()
            && pids.is_empty()
            && pattern.is_none()
            && !(*all_jobs || *others || self.narrows())
    }

    pub fn narrows(&self) -> bool {
        !self.arguments.is_empty() || self.user.is_some() || self.cwd.is_some()
    }

    /// Each way in which the process is chosen, or why that cannot be told.
    pub(super) fn reasons(&self, table: &ProcessTable, pid: Pid, program: &Program) -> Vec<Reading<Reason>> {
        let is_ruled_out = || self.user == Some(machine::own_uid()) && table.owner(pid).ok() != self.user;
        if program.hides_arguments() && is_ruled_out() {
            return Vec::new();
        }
        let unmatchable = self.pattern.as_ref().filter(|_| program.hides_arguments()).map(|_| Err(hidden("--match")));
        let named = self.names.iter().filter_map(|name| {
            let part = is_named(table, pid, program, name).transpose()?;
            Some(part.map(|part| Reason::Named { name: name.clone(), part }))
        });
        let unnamed = [
            program.agent().filter(|_| self.agents).map(Reason::Agent),
            self.pattern.as_ref().filter(|pattern| matches_pattern(program, pattern)).map(|_| Reason::Pattern),
            (!self.chooses()).then_some(Reason::Any),
        ];
        named.chain(unnamed.into_iter().flatten().map(Ok)).chain(unmatchable).collect()
    }

    /// Which of `--arg`, `--user` and `--cwd` rules a chosen process out, if any does.
    pub(super) fn excludes(&self, table: &ProcessTable, process: &Process) -> Reading<Option<String>> {
        let pid = process.stat.id.pid;
        if self.user.is_some_and(|user| user != process.owner) {
            return Ok(Some("it is another user's".to_owned()));
        }
        if process.program.hides_arguments() && !self.arguments.is_empty() {
            return Err(hidden(format_args!("pid {pid}")));
        }
        if !self.arguments.iter().all(|wanted| process.program.has_argument(wanted)) {
            return Ok(Some("it lacks the argument given with --arg".to_owned()));
        }
        match self.cwd.as_ref().map(|wanted| table.cwd(process.stat.voice).map(|cwd| (cwd == *wanted, cwd))) {
            None | Some(Ok((true, _))) => Ok(None),
            Some(Ok((false, cwd))) => Ok(Some(format!("it works in {}", cwd.display()))),
            Some(Err(Unread::Gone)) => Ok(Some("it has ended".to_owned())),
            Some(Err(unread)) => Err(unread.of(format_args!("the working directory of pid {pid}"))),
        }
    }

    /// Why someone might have expected the process to be chosen.
    pub(super) fn near_miss(&self, program: &Program) -> Option<String> {
        self.names.iter().find_map(|name| {
            let (wanted, label) = (file_name(name), program.label());
            if is_same(wanted, label) {
                Some(format!("it is another {label}, not the one at {name}"))
            } else if resembles(wanted, label) || resembles(wanted, without_extension(label)) {
                Some(format!("its program is {label}"))
            } else {
                let mentioned = program.command.argv.iter().any(|argument| argument.contains(wanted));
                (mentioned && without_extension(label) != "fleet").then(|| format!("{wanted} is only in its arguments"))
            }
        })
    }
}

/// Whether `typed` could be a slip for `real`.
pub fn resembles(typed: &str, real: &str) -> bool {
    let (typed, real) = (typed.to_lowercase(), real.to_lowercase());
    typed.len() > 2 && real.contains(&typed) || strsim::damerau_levenshtein(&typed, &real) <= (typed.len() / 4).min(3)
}

/// Whether the whole command line matches, unless it is fleet's or is asking this same question.
fn matches_pattern(program: &Program, pattern: &Regex) -> bool {
    let line = program.command.argv.join(" ");
    let asks_the_same = |rest: &str| rest.trim_start_matches([' ', '=', '\'', '"']).starts_with(pattern.as_str());
    let is_query = || {
        without_extension(program.label()) == "fleet"
            || line.contains("fleet") && line.split("--match").skip(1).any(asks_the_same)
    };
    pattern.is_match(&line) && !is_query()
}

impl Display for Selector {
    /// Arguments and patterns are left out, since this goes into the journal.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut words = self.names.clone();
        words.extend(self.jobs.iter().map(|name| format!("--job {name}")));
        words.extend(self.all_jobs.then(|| "--jobs".to_owned()));
        words.extend(self.agents.then(|| "--agents".to_owned()));
        words.extend(self.pids.iter().map(|pid| format!("--pid {pid}")));
        words.extend(self.pattern.iter().map(|_| "--match ...".to_owned()));
        words.extend(self.arguments.iter().map(|_| "--arg ...".to_owned()));
        words.extend(self.user.map(|user| format!("--user {}", machine::user_name(user))));
        words.extend(self.cwd.iter().map(|cwd| format!("--cwd {}", cwd.display())));
        words.extend(self.others.then(|| "--others".to_owned()));
        f.write_str(&words.join(" "))
    }
}
