//! The selector's flags.

use std::path::PathBuf;

use regex::Regex;

use crate::commands::Context;
use crate::model::{Blind, JobName, Pid, Uid, Usage, words};
use crate::process::{Selection, Selector};
use crate::sys::machine;

#[derive(clap::Args)]
pub struct SelectorArgs {
    /// A job's name, or a program: a script, module or executable, by name or by path
    #[arg(value_name = "NAME", value_parser = name)]
    pub names: Vec<String>,
    /// That job only
    #[arg(long = "job", value_name = "NAME", help_heading = "Selecting")]
    pub jobs: Vec<JobName>,
    /// All jobs
    #[arg(long = "jobs", help_heading = "Selecting")]
    all_jobs: bool,
    /// Coding agents: Claude Code, Codex, Gemini CLI, OpenCode and Aider
    #[arg(long, help_heading = "Selecting")]
    agents: bool,
    /// That process
    #[arg(long = "pid", value_name = "PID", help_heading = "Selecting", allow_negative_numbers = true)]
    pids: Vec<Pid>,
    /// Processes whose whole command line matches, less fleet's own ancestors and other queries
    #[arg(long = "match", value_name = "REGEX", value_parser = pattern, allow_hyphen_values = true, help_heading = "Selecting")]
    pattern: Option<Regex>,
    /// Only those with this as one whole argument
    #[arg(long = "arg", value_name = "ARGUMENT", allow_hyphen_values = true, help_heading = "Selecting")]
    arguments: Vec<String>,
    /// Only this user's
    #[arg(long, value_parser = user, help_heading = "Selecting")]
    user: Option<Uid>,
    /// Only those working in this directory
    #[arg(long, value_name = "DIR", value_parser = directory, help_heading = "Selecting")]
    cwd: Option<PathBuf>,
    /// Leave out fleet's own ancestors and their subshells: is another copy of me running?
    #[arg(long, help_heading = "Selecting")]
    others: bool,
}

impl From<SelectorArgs> for Selector {
    fn from(args: SelectorArgs) -> Self {
        let SelectorArgs { names, jobs, all_jobs, agents, pids, pattern, arguments, user, cwd, others } = args;
        Self { names, jobs, all_jobs, agents, pids, pattern, arguments, user, cwd, others }
    }
}

#[derive(clap::Args, Clone, Copy)]
pub struct EmptyArgs {
    /// Accept a selector that matches nothing, which is otherwise "could not tell"
    #[arg(long, help_heading = "Selecting")]
    allow_empty: bool,
}

impl EmptyArgs {
    pub fn allows(self) -> bool {
        self.allow_empty
    }

    /// Everything that keeps a selection from being complete, possible typos included.
    pub fn gaps(self, selection: &Selection, selector: &Selector, cx: &Context) -> Vec<Blind> {
        let mut gaps = selection.gaps.clone();
        if gaps.is_empty() && !self.allow_empty {
            gaps = selection.typos(selector, cx.maybe_dir());
        }
        gaps
    }
}

fn name(text: &str) -> Result<String, Usage> {
    if text.trim().is_empty() {
        Err(Usage::new("a NAME cannot be empty; is a variable unset?"))
    } else {
        Ok(text.to_owned())
    }
}

fn pattern(text: &str) -> Result<Regex, Usage> {
    if text.is_empty() {
        Err(Usage::new("an empty pattern matches everything; is a variable unset?"))
    } else {
        Regex::new(text).map_err(Usage::new)
    }
}

pub fn user(text: &str) -> Result<Uid, Usage> {
    machine::find_user(text).ok_or_else(|| Usage::new("there is no such user; a numeric id works too"))
}

fn directory(text: &str) -> Result<PathBuf, Usage> {
    std::fs::canonicalize(text).map_err(|error| Usage::new(words::cause(&error)))
}
