//! The selector that `ps`, `mem`, `budget`, `stop` and `wait` share, applied to one process.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use regex::Regex;

use super::interpreters::{INTERPRETERS, Spelling};
use super::spelling::{ends_with, file_at, file_name, is_path, is_same, without_extension};
use super::{Kind, Process, Program, entry};
use crate::model::{Blind, JobName, Pid, Reading, Uid};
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

/// The part of a process that a NAME matched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Program,
    Executable,
    Title,
    Path,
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

/// Why `what` cannot be judged.
pub(super) fn hidden(what: impl Display) -> Blind {
    Blind::new(what, "this system hides the arguments of other users' processes")
        .fix(format!("ask about your own only, with --user {}", machine::user_name(machine::own_uid())))
}

/// Whether what a process hides could make it `name`: as its interpreter's script, or by where its executable is.
fn may_hide(program: &Program, name: &str) -> bool {
    let is_anothers = || {
        INTERPRETERS.iter().any(|other| other.has_extension(name))
            || is_same(name, &format!("{}.exe", without_extension(name)))
    };
    let is_unplaced = program.command.exe.as_deref().is_some_and(|exe| !is_path(exe));
    program.interpreter.is_some_and(|own| own.has_extension(name) || !is_anothers())
        || is_unplaced && program.is_called(file_name(name))
}

fn is_named(table: &ProcessTable, pid: Pid, program: &Program, name: &str) -> Reading<Option<Part>> {
    let part = if is_path(name) {
        is_at(table, pid, program, &file_at(name))?.then_some(Part::Path)
    } else {
        part_called(program, name)
    };
    match program.interpreter {
        _ if part.is_none() && program.hides_arguments() && may_hide(program, name) => {
            Err(hidden(format_args!("pid {pid} ({})", program.label())))
        }
        Some(interpreter) if part.is_none() && program.kind == Kind::Retitled => {
            // Its script is no longer on show. If one of this name lies where it works, this may be it.
            let cwd = match table.cwd(pid) {
                Err(Unread::Gone) => return Ok(None),
                cwd => cwd.map_err(|unread| unread.of(format_args!("the working directory of pid {pid}")))?,
            };
            let name = file_name(name);
            let spellings = interpreter.extensions.iter().map(|extension| format!("{name}.{extension}"));
            match spellings.chain([name.to_owned()]).find(|file| cwd.join(file).is_file()) {
                Some(file) => Err(Blind::new(
                    format_args!("pid {pid}"),
                    format!(
                        "{} has overwritten its command line, and {file} lies in its working directory",
                        program.label()
                    ),
                )
                .fix("select it with --pid or --match, or start it with `fleet run --name`")),
                None => Ok(None),
            }
        }
        Some(interpreter) if part.is_none() && interpreter.extensions.contains(&"js") => {
            Ok(leads_to(table, pid, program, name)?.then_some(Part::Program))
        }
        _ => Ok(part),
    }
}

/// Whether a JavaScript program was started by a path that leaves out `name`, as `node .` and `node dist/main` do.
fn leads_to(table: &ProcessTable, pid: Pid, program: &Program, name: &str) -> Reading<bool> {
    let is_partial = |script: &&str| program.interpreter.is_some_and(|it| !it.has_extension(script));
    let Some(script) = program.script().filter(is_partial).map(file_at) else { return Ok(false) };
    let whole = match table.cwd(pid) {
        _ if script.is_absolute() => script.into_owned(),
        Ok(cwd) => cwd.join(script),
        Err(unread) if unread != Unread::Gone && program.interpreter.is_some_and(|it| it.has_extension(name)) => {
            return Err(unread.of(format_args!("the working directory of pid {pid}")));
        }
        Err(_) => return Ok(false),
    };
    let entry = entry::of(&whole);
    let is_namesake = is_file_called(file_name(&entry.to_string_lossy()), file_name(name));
    match (entry.canonicalize(), file_at(name).canonicalize()) {
        _ if !is_path(name) || !is_namesake => Ok(is_namesake),
        (Ok(real), Ok(wanted)) => Ok(real == wanted),
        _ if ends_with(&entry, &file_at(name.trim_start_matches("./"))) => Ok(true),
        (Ok(_), Err(_)) => Ok(false),
        (Err(_), _) => Err(Blind::new(format_args!("pid {pid}"), format!("{} is no longer there", entry.display()))
            .fix("ask by file name alone")),
    }
}

fn is_file_called(file: &str, name: &str) -> bool {
    is_same(file, name) || is_same(without_extension(file), name)
}

impl Program {
    /// Whether the NAME `name` would select it.
    pub fn is_called(&self, name: &str) -> bool {
        part_called(self, name).is_some()
    }
}

fn part_called(program: &Program, name: &str) -> Option<Part> {
    let is_file = |file: &str| is_file_called(file, name);
    let is_program = |own: &str| if program.kind == Kind::Module { own == name } else { is_file(own) };
    let in_family =
        |file: &str| Spelling::of(name).zip(Spelling::of(file)).is_some_and(|(name, file)| name.covers(file));
    let is_executable = |file: &str| is_file(file) || program.interpreter.is_some() && in_family(file);

    if program.name.as_deref().is_some_and(is_program) || program.agent() == Some(name) {
        Some(Part::Program)
    } else if program.kind == Kind::Retitled && is_file(&program.launcher) {
        Some(Part::Title)
    } else {
        (is_executable(&program.launcher) || program.exe_name().is_some_and(is_executable)).then_some(Part::Executable)
    }
}

/// Whether the process's script or executable is the file at `wanted`, however each side spells
/// it. A path that names no file from here stands for any that ends the same way.
fn is_at(table: &ProcessTable, pid: Pid, program: &Program, wanted: &Path) -> Reading<bool> {
    let real = wanted.canonicalize().ok();
    let same_name = |path: &Path| {
        let mut names = [Some(wanted), real.as_deref()].into_iter().flatten().filter_map(Path::file_name);
        names.any(|name| ends_with(path, name.as_ref()))
    };
    for spelled in [program.path.as_deref(), program.command.exe.as_deref()].into_iter().flatten() {
        let path = &*file_at(spelled);
        // A script may be reached through a link of any name. The kernel has resolved `exe` already.
        if !same_name(path) && program.script() != Some(spelled) {
            continue;
        }
        let whole = match table.cwd(pid) {
            _ if path.is_absolute() => path.to_owned(),
            // A bare command was found on PATH, and `exe` says where.
            _ if program.kind != Kind::Script && path.components().count() == 1 => continue,
            Ok(cwd) => cwd.join(path),
            Err(unread) if unread == Unread::Gone || !same_name(path) => continue,
            Err(unread) => return Err(unread.of(format_args!("the working directory of pid {pid}"))),
        };
        match (&real, whole.canonicalize()) {
            (Some(real), Ok(theirs)) if *real == theirs => return Ok(true),
            (None, _) if ends_with(&whole, wanted.strip_prefix(".").unwrap_or(wanted)) => return Ok(true),
            (Some(_), Err(_)) if path.is_relative() && program.kind == Kind::Script && same_name(path) => {
                let why = format!("it runs {} from a directory that it has since left", path.display());
                return Err(Blind::new(format_args!("pid {pid}"), why).fix("ask by file name alone"));
            }
            _ => {}
        }
    }
    Ok(false)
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
