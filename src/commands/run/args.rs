//! The flags of `fleet run`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::commands::shared::{CeilingArgs, FuseArgs};
use crate::control::supervisor::{self, Plan};
use crate::model::{
    Allowance, Bytes, Ceilings, Conduct, JobName, Leftovers, Limit, OnLimit, OnPause, OnSilence, PoolName, Span, Usage,
};
use crate::process::{Kind, Program};
use crate::sys::platform::Platform;

const HELP: &str = "\
Examples:
  fleet run -- python3 train.py                   As without fleet, but it can be paused
  fleet run --detach --name night --max-time 8h --max-mem 6G -- ./night.sh
  fleet run night                                 The [job.night] in the config
  fleet run --beat 10m -- ./agent.sh              Silent for ten minutes counts as stalled
  fleet run --leftovers fail --report usage.json -- npm test

Exit status:
  The command's own, or 128 plus the signal that ended it; with --detach, 0 once it has started.
  1    --leftovers fail found some
  2    the command line or the config is wrong
  75   not started: paused, no slot, already running, cooling down, or over a ceiling of a job around it
  124  a limit ended it
  125  fleet failed, or could not tell whether it may start
  126  the command cannot be run
  127  the command was not found
  143  `fleet stop` ended it";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// The job's name; several jobs may share one [default: the program]
    #[arg(long)]
    pub name: Option<JobName>,
    /// Run it in this directory
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<PathBuf>,
    /// Set a variable for it
    #[arg(long, value_name = "KEY=VALUE", value_parser = variable)]
    env: Vec<(OsString, OsString)>,
    /// Return once the command has started, and log its output to a file
    #[arg(long)]
    pub detach: bool,
    /// Refuse to start if a job of this name is running
    #[arg(long)]
    pub single: bool,
    /// When detached: append its output here [default: output/NAME.log in the state directory]
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Write the job's final totals here, as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// What to do about processes that outlive the command
    #[arg(long, value_name = "WHAT", default_value = "wait")]
    leftovers: Leftovers,
    /// What a pause does to this job [default: freeze]
    #[arg(long, value_name = "WHAT")]
    pub on_pause: Option<OnPause>,
    /// Expect `fleet beat` at least this often; `fleet stalled` reports silence
    #[arg(long, value_name = "DURATION")]
    beat: Option<Limit<Span>>,
    /// Count any output as a heartbeat
    #[arg(long, requires = "beat")]
    beat_on_output: bool,
    /// What to do when a heartbeat is overdue
    #[arg(long, value_name = "WHAT", default_value = "report", requires = "beat")]
    on_silence: OnSilence,
    #[command(flatten)]
    pub fuse: FuseArgs,
    /// Take a slot in this pool first. Every job inside it then does too
    #[arg(long, value_name = "NAME", help_heading = "Pools")]
    pool: Option<PoolName>,
    /// How long to wait for a slot; or `none`, `unlimited` [default: as its parent, else unlimited]
    #[arg(long, value_name = "DURATION", help_heading = "Pools")]
    wait: Option<Allowance<Span>>,
    /// Take no slot, and make every PROGRAM that a descendant starts from PATH take one
    #[arg(long, value_name = "PROGRAM", requires = "pool", value_parser = program, help_heading = "Pools")]
    through: Vec<String>,
    // How such a program's stand-in on PATH calls fleet.
    #[arg(long, hide = true)]
    shim: bool,
    #[command(flatten)]
    ceilings: CeilingArgs,
    /// The most memory that all its processes together may hold, such as 4G
    #[arg(long, value_name = "SIZE", help_heading = "Limits")]
    max_mem: Option<Limit<Bytes>>,
    /// How long it may stay over --max-mem; `none` acts at once
    #[arg(long, value_name = "DURATION", default_value = "10s", requires = "max_mem", help_heading = "Limits")]
    mem_for: Allowance<Span>,
    /// What to do when a limit is passed
    #[arg(long, value_name = "WHAT", default_value = "stop", help_heading = "Limits")]
    on_limit: OnLimit,
    /// When fleet ends the job: how long after TERM to send KILL; `none` sends KILL at once
    #[arg(long, value_name = "DURATION", default_value = "10s", help_heading = "Limits")]
    grace: Allowance<Span>,
    /// The command and its arguments, or the NAME of a [job.NAME] in the config
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    pub command: Vec<OsString>,
}

impl Args {
    /// A command with every flag at its default.
    pub fn bare(name: JobName, command: Vec<OsString>) -> Self {
        let defaults =
            <Self as clap::Args>::augment_args(clap::Command::new("run")).get_matches_from(["run", "command"]);
        Self {
            name: Some(name),
            command,
            ..clap::FromArgMatches::from_arg_matches(&defaults).expect("the defaults are valid")
        }
    }

    pub fn plan(&self) -> Result<Plan, Usage> {
        if self.command[0].is_empty() {
            return Err(Usage::new("the command is empty; is a variable unset?"));
        }
        if let Some(missing) = self.cwd.as_ref().filter(|cwd| !cwd.is_dir()) {
            return Err(Usage::new(format!("there is no directory {} to run it in", missing.display())));
        }
        let mut words: Vec<String> = self.command.iter().map(|word| word.to_string_lossy().into_owned()).collect();
        // A whole command line given as one word would otherwise put its arguments on record.
        if !Path::new(&self.command[0]).exists() {
            words[0] = words[0].split(|c: char| c.is_whitespace() || c == '=').next().unwrap_or_default().to_owned();
        }
        let program = Program::of_command(words);
        let (is_inline, program) = (program.kind == Kind::Inline, program.label().to_owned());
        let mut plan = Plan {
            name: self.name.clone().map_or_else(|| JobName::shortened(&program), Ok)?,
            program,
            is_inline,
            replica: None,
            lifts_hold: true,
            conduct: Conduct {
                mem_for: self.mem_for,
                beat_on_output: self.beat_on_output,
                on_silence: self.on_silence,
                leftovers: self.leftovers,
                grace: self.grace,
                rating: self.fuse.rating(Allowance::None),
            },
            command: self.command.clone(),
            prices: None,
            pool: self.pool.clone(),
            through: self.through.clone(),
            patience: self.wait,
            directory: self.cwd.clone(),
            environment: self.env.clone(),
            config: None,
            ceilings: self
                .ceilings
                .over(Ceilings { memory_bytes: self.max_mem.unwrap_or_default(), ..Ceilings::default() }),
            on_limit: self.on_limit,
            beat: self.beat.unwrap_or_default(),
            on_pause: self.on_pause,
            output: None,
        };
        refuse_the_impossible(&plan)?;
        if self.shim {
            let real = supervisor::real_program(&plan, &self.command[0]);
            plan.command[0] = real.unwrap_or_else(|| Path::new("/nonexistent").join(&self.command[0])).into();
        }
        Ok(plan)
    }
}

/// A limit that could never be enforced must not look as if it were.
fn refuse_the_impossible(plan: &Plan) -> Result<(), Usage> {
    let is_limited = plan.ceilings != Ceilings::default();
    let demands = [
        (is_limited && plan.on_limit != OnLimit::Report, "ending a job at a limit", "pass --on-limit report"),
        (plan.conduct.on_silence != OnSilence::Report, "ending a silent job", "pass --on-silence report"),
        (plan.conduct.leftovers != Leftovers::Wait, "ending what a job leaves", "pass --leftovers wait"),
        (!plan.through.is_empty(), "--through", "start each helper with --detach --pool"),
    ];
    let mut made = demands.into_iter().filter(|(is_made, ..)| *is_made);
    Ok(made.try_for_each(|(_, what, fix)| Platform::get().require_signals(what).map_err(|cause| cause.fix(fix)))?)
}

fn variable(text: &str) -> Result<(OsString, OsString), Usage> {
    let pair = text.split_once('=').filter(|(key, _)| !key.is_empty());
    pair.map(|(key, value)| (key.into(), value.into())).ok_or_else(|| Usage::new("write it as KEY=VALUE"))
}

fn program(text: &str) -> Result<String, Usage> {
    match text {
        "" | "." | ".." | "fleet" => Err(Usage::new("name a program to put through the pool")),
        _ if text.contains('/') => Err(Usage::new("give the name that is looked up in PATH, not a path")),
        _ => Ok(text.to_owned()),
    }
}
