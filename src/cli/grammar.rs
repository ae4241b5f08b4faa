//! The command line's definition, and its overview in `fleet --help`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgMatches, Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::commands::{
    beat, budget, completions, doctor, drill, ensure, gate, hook, log, mem, note, pause, pool, ps, recycle, reset,
    resume, run, spend, stalled, status, stop, units, wait,
};
use crate::output::{Color, Format};
use crate::sys::terminal;

/// The headings of the overview, each with the first command under it.
const GROUPS: [(&str, &str); 5] = [
    ("Commands", "pause"),
    ("Jobs", "run"),
    ("The whole fleet", "status"),
    ("From a script or a job", "gate"),
    ("Setting up", "doctor"),
];

const WIDTH: usize = 100;

const HELP: &str = "\
Examples:
  fleet run --detach --name night --max-time 8h -- ./night.sh
  fleet status                   Is all well?
  fleet ps night                 Is it running?
  fleet mem night --limit 2G     Is it, with all its helpers, within 2 GiB?
  fleet pause --reason lunch     Freeze every job
  fleet resume
  fleet stop night               End it, all of it

Exit status:
  0  yes
  1  no
  2  the command line or the config is wrong
  3  could not tell";

#[derive(Parser)]
#[command(name = "fleet", version, after_help = HELP, max_term_width = WIDTH)]
#[command(about = "Run, see, measure, pause and stop overnight jobs. Every answer is yes, no, or could not tell.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Global options", next_display_order = 900)]
pub struct Global {
    /// Print one JSON object; short for --format json
    #[arg(long, global = true)]
    pub json: bool,
    /// How to print the answer
    #[arg(long, global = true, default_value = "text")]
    pub format: Format,
    /// Print only problems and starts, as cron wants
    #[arg(short, long, global = true)]
    pub quiet: bool,
    /// When to colour the verdict
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub color: Color,
    /// Show values that look like credentials, which are otherwise masked
    #[arg(long, global = true)]
    pub reveal: bool,
    /// The state directory [default: FLEET_DIR, else the enclosing job's, else ~/.local/state/fleet]
    #[arg(long, global = true, value_name = "DIR")]
    pub dir: Option<PathBuf>,
    /// The config [default: FLEET_CONFIG, else the enclosing job's, else ~/.config/fleet/fleet.toml]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Freeze every job, and let nothing start
    Pause(pause::Args),
    /// Let paused jobs go on
    Resume(resume::Args),
    /// Is it running?
    Ps(ps::Args),
    /// Is all work moving?
    Stalled(stalled::Args),
    /// Is each job or application within its memory limit?
    Mem(mem::Args),
    /// Is each run, helpers included, within its ceilings?
    Budget(budget::Args),
    /// Run a command as a job that owns everything it starts
    Run(run::Args),
    /// End it, all of it
    #[command(alias = "kill")]
    Stop(stop::Args),
    /// Block until it has ended
    Wait(wait::Args),
    /// Start it if it is certainly not running; never kills
    Ensure(ensure::Args),
    /// Replace it with an identical fresh one
    Recycle(recycle::Args),
    /// Clear a name's restart fuse, its hold after a stop, or its loss
    Reset(reset::Args),
    /// Cap how many jobs run at once, and show who holds and who waits
    Pool(pool::Args),
    /// Is all well? Every check, on one screen
    Status(status::Args),
    /// Show what every action did
    Log(log::Args),
    /// Press the stop button for real, and put everything back
    Drill(drill::Args),
    /// May work start?
    Gate(gate::Args),
    /// Say, from inside a job, that it is making progress
    Beat(beat::Args),
    /// Declare, from inside a job, tokens or dollars that no agent's log shows
    Spend(spend::Args),
    /// Record a decision in the journal
    Note(note::Args),
    /// Can fleet see and act from here?
    Doctor(doctor::Args),
    /// Put Claude Code and its sub-agents under the job they run in
    Hook(hook::Args),
    /// Write systemd units for the stop button and the scheduled checks
    Units(units::Args),
    /// Print the completions for a shell
    Completions(completions::Args),
}

/// The whole command-line definition, from which the manual and the completions are made.
pub fn definition() -> clap::Command {
    let fleet = Cli::command();
    let commands: Vec<clap::Command> = fleet.get_subcommands().cloned().collect();
    let groups = commands.chunk_by(|_, next| GROUPS.iter().all(|(_, first)| *first != next.get_name()));
    let style = *fleet.get_styles().get_header();
    // Clap has one heading for all commands, so each group is laid out as a command of its own.
    let section = |((heading, _), group): (&(&str, &str), &[clap::Command])| {
        let list = clap::Command::new("").subcommands(group).disable_help_subcommand(true).max_term_width(WIDTH);
        format!("{style}{heading}:{style:#}\n{}\n", list.help_template("{subcommands}").render_help().ansi())
    };
    let overview: String = GROUPS.iter().zip(groups).map(section).collect();
    let options = format!("{style}Options:{style:#}\n{{options}}");
    fleet.help_template(format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{overview}{options}{{after-help}}"
    ))
}

/// Parses with only the commands that are named, since preparing all of them is a tenth of a quick
/// command's time. Help and errors come from the whole definition.
pub fn parse() -> Result<(Cli, ArgMatches), clap::Error> {
    let words: Vec<OsString> = std::env::args_os().collect();
    let all = Command::augment_subcommands(clap::Command::new("fleet"));
    let named = all.get_subcommands().filter(|command| words.iter().any(|word| word == command.get_name()));
    let narrow = Global::augment_args(clap::Command::new("fleet")).subcommands(named.cloned());
    let matches = match narrow.subcommand_required(true).try_get_matches_from(&words) {
        Ok(matches) => matches,
        Err(_) => fitted(definition()).try_get_matches_from(&words)?,
    };
    Ok((Cli::from_arg_matches(&matches)?, matches))
}

/// On a terminal too narrow for an example and its description, puts the description under it.
fn fitted(mut fleet: clap::Command) -> clap::Command {
    fn stack(command: clap::Command) -> clap::Command {
        let example = |line: &str| match line.trim_start().split_once("  ") {
            Some((typed, about)) if typed.contains("fleet") => format!("  {typed}\n      {}\n", about.trim_start()),
            _ => format!("{line}\n"),
        };
        let help: String =
            command.get_after_help().map(ToString::to_string).unwrap_or_default().lines().map(example).collect();
        command.after_help(help).mut_subcommands(stack)
    }
    if terminal::columns(std::io::stdout()).is_none_or(|columns| usize::from(columns) >= WIDTH) {
        return fleet;
    }
    fleet.build();
    stack(fleet)
}
