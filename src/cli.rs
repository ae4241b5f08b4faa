//! Parses the command line, runs one command, and turns its report into output and an exit code.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgMatches, Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};

use crate::commands::{
    self, Context, beat, budget, doctor, drill, ensure, gate, hook, log, mem, note, pause, pool, ps, recycle, reset,
    resume, run, spend, stalled, status, stop, units, wait,
};
use crate::model::{JobName, Report, Span, Verdict};
use crate::output::{self, Body, Color, Format, Style};
use crate::sys::terminal;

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
#[command(name = "fleet", version, after_help = HELP, max_term_width = 100)]
#[command(about = "Run, see, measure, pause and stop overnight jobs. Every answer is yes, no, or could not tell.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
struct Global {
    /// Print one JSON object; short for --format json
    #[arg(long, global = true)]
    json: bool,
    /// How to print the answer
    #[arg(long, global = true, default_value = "text")]
    format: Format,
    /// Print only problems and starts, as cron wants
    #[arg(short, long, global = true)]
    quiet: bool,
    /// When to colour the verdict
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: Color,
    /// Show values that look like credentials, which are otherwise masked
    #[arg(long, global = true)]
    reveal: bool,
    /// The state directory [default: FLEET_DIR, else the enclosing job's, else ~/.local/state/fleet]
    #[arg(long, global = true, value_name = "DIR")]
    dir: Option<PathBuf>,
    /// The config [default: FLEET_CONFIG, else the enclosing job's, else ~/.config/fleet/fleet.toml]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Is all well? Every check, on one screen
    Status(status::Args),
    /// Is it running?
    Ps(ps::Args),
    /// Is each job or application within its memory limit?
    Mem(mem::Args),
    /// Freeze every job, and let nothing start
    Pause(pause::Args),
    /// Let paused jobs go on
    Resume(resume::Args),
    /// Is each run, helpers included, within its ceilings?
    Budget(budget::Args),
    /// Is all work moving?
    Stalled(stalled::Args),
    /// Run a command as a job that owns everything it starts
    Run(run::Args),
    /// End it, all of it
    Stop(stop::Args),
    /// Replace it with an identical fresh one
    Recycle(recycle::Args),
    /// Start it if it is certainly not running; never kills
    Ensure(ensure::Args),
    /// Block until it has ended
    Wait(wait::Args),
    /// May work start?
    Gate(gate::Args),
    /// Say, from inside a job, that it is making progress
    Beat(beat::Args),
    /// Declare, from inside a job, tokens or dollars that no agent's log shows
    Spend(spend::Args),
    /// Cap how many jobs run at once, and show who holds and who waits
    Pool(pool::Args),
    /// Put Claude Code and its sub-agents under the job they run in
    Hook(hook::Args),
    /// Press the stop button for real, and put everything back
    Drill(drill::Args),
    /// Can fleet see and act from here?
    Doctor(doctor::Args),
    /// Write systemd units for the stop button and the scheduled checks
    Units(units::Args),
    /// Record a decision in the journal
    Note(note::Args),
    /// Show what every action did
    Log(log::Args),
    /// Clear a name's restart fuse, its hold after a stop, or its loss
    Reset(reset::Args),
}

/// The whole command-line definition, from which the manual and the completions are made.
pub fn definition() -> clap::Command {
    Cli::command()
}

/// Parses with only the commands that are named, since preparing all of them is a tenth of a quick
/// command's time. Help and errors come from the whole definition.
fn parse() -> Result<(Cli, ArgMatches), clap::Error> {
    let words: Vec<OsString> = std::env::args_os().collect();
    let all = Command::augment_subcommands(clap::Command::new("fleet"));
    let named = all.get_subcommands().filter(|command| words.iter().any(|word| word == command.get_name()));
    let narrow = Global::augment_args(clap::Command::new("fleet")).subcommands(named.cloned());
    let matches = match narrow.subcommand_required(true).try_get_matches_from(&words) {
        Ok(matches) => matches,
        Err(_) => definition().try_get_matches_from(&words)?,
    };
    Ok((Cli::from_arg_matches(&matches)?, matches))
}

pub fn main() -> ExitCode {
    let (Cli { command, global }, matches) = match parse() {
        Ok(parsed) => parsed,
        Err(error) => return ExitCode::from(reject(&error)),
    };
    let format = if global.json { Format::Json } else { global.format };
    let quiet = global.quiet || matches!(&command, Command::Status(args) if args.changes);
    let style = Style { format, quiet, color: global.color, reveal: global.reveal };
    let cx = &Context::new(global.dir, global.config, style);
    let given = matches.subcommand().map_or(&matches, |(_, given)| given);
    ExitCode::from(match command {
        Command::Ps(args) => diagnose("ps", cx, ps::run(args, cx)),
        Command::Mem(args) => diagnose("mem", cx, mem::run(args, cx)),
        Command::Budget(args) => diagnose("budget", cx, budget::run(args, cx)),
        Command::Stalled(args) => diagnose("stalled", cx, stalled::run(args, cx)),
        Command::Wait(args) => answer("wait", cx, wait::run(args, cx)),
        Command::Log(args) if args.follow => {
            let mut follower = log::Follower::new(args);
            keep_asking("log", log::LOOKS, cx, |cx| follower.news(cx).map(Ok))
        }
        Command::Log(args) => diagnose("log", cx, log::run(args, cx)),
        Command::Beat(args) => answer("beat", cx, beat::run(args, cx)),
        Command::Pause(args) => act("pause", args.job.clone(), cx, pause::run(args, cx)),
        Command::Resume(args) => act("resume", args.job.clone(), cx, resume::run(args, cx)),
        Command::Stop(args) => act("stop", args.aim.subject(), cx, stop::run(args, cx)),
        Command::Recycle(args) => act("recycle", args.aim.subject(), cx, recycle::run(args, cx)),
        Command::Ensure(args) => answer("ensure", cx, ensure::run(args, given, cx)),
        Command::Reset(args) => act("reset", Some(args.name.clone()), cx, reset::run(args, cx)),
        Command::Spend(args) => {
            act("spend", cx.enclosing().ok().flatten().map(|job| job.id.name.clone()), cx, spend::run(args, cx))
        }
        Command::Pool(pool::Args { change: None }) => diagnose("pool", cx, pool::list(cx)),
        Command::Pool(pool::Args { change: Some(pool::Change::Set(args)) }) => {
            act("pool", None, cx, pool::set(args, cx))
        }
        Command::Hook(args) => {
            hook::run(args, cx);
            0
        }
        Command::Gate(args) if args.systemd => gate::systemd_code(answer("gate", cx, gate::run(args, cx))),
        Command::Gate(args) => diagnose("gate", cx, gate::run(args, cx)),
        Command::Status(args) => match args.watch {
            Some(gap) => keep_asking("status", gap.get(), cx, |cx| {
                let status = status::run(&args, cx);
                output::clear_screen(cx.style);
                Some(status)
            }),
            None => diagnose("status", cx, status::run(&args, cx)),
        },
        Command::Doctor(args) => diagnose("doctor", cx, doctor::run(args, cx)),
        Command::Drill(args) => act("drill", None, cx, drill::run(args, cx)),
        Command::Units(args) => act("units", None, cx, units::run(args, cx)),
        Command::Note(args) => answer("note", cx, note::run(args, cx)),
        Command::Run(args) => run::run(args, given, cx),
    })
}

fn answer<B: Body>(command: &str, cx: &Context, result: anyhow::Result<Report<B>>) -> u8 {
    let report = result.unwrap_or_else(commands::failure);
    output::emit(command, &report, cx.style);
    cx.style.format.exit_code(report.verdict)
}

/// A collector publishes only what exits 0, so metrics carry their answer inside them.
fn diagnose<B: Body>(command: &str, cx: &Context, result: anyhow::Result<Report<B>>) -> u8 {
    match answer(command, cx, result) {
        1 | 3 if cx.style.format == Format::Prometheus => 0,
        code => code,
    }
}

/// Prints each answer that there is, for as long as anyone is reading.
fn keep_asking<B: Body>(
    command: &str,
    gap: Span,
    cx: &Context,
    mut ask: impl FnMut(&Context) -> Option<anyhow::Result<Report<B>>>,
) -> u8 {
    let mut code = 0;
    loop {
        if let Some(report) = ask(&cx.afresh()).map(|result| result.unwrap_or_else(commands::failure)) {
            code = cx.style.format.exit_code(report.verdict);
            if !output::emit(command, &report, cx.style) || report.verdict == Verdict::Usage {
                return code;
            }
        }
        if terminal::is_abandoned_within(std::io::stdout(), gap) {
            return code;
        }
    }
}

/// Every action is journalled here, whatever came of it.
fn act<B: Body>(command: &str, job: Option<JobName>, cx: &Context, result: anyhow::Result<Report<B>>) -> u8 {
    let report = result.unwrap_or_else(commands::failure);
    if !report.body.is_routine() {
        cx.journal_report(command, job.as_ref(), &report);
    }
    answer(command, cx, Ok(report))
}

/// Prints help, or why the command line was refused: in the chosen format too, if that much of it can be made out.
fn reject(error: &clap::Error) -> u8 {
    _ = error.print();
    if !error.use_stderr() {
        return 0;
    }
    let words: Vec<OsString> = std::env::args_os().skip(1).take_while(|word| word != "--").collect();
    let has = |wanted: &[&str]| words.windows(wanted.len()).any(|window| window == wanted);
    let command = words.iter().filter_map(|word| word.to_str()).find(|word| Command::has_subcommand(word));
    let text = error.render().to_string();
    let message = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
    if command == Some("hook") {
        hook::reject(&message);
        return 0;
    }
    let is_chosen = |name: &str| has(&[&format!("--format={name}")]) || has(&["--format", name]);
    let chosen =
        Format::value_variants().iter().find(|it| it.to_possible_value().is_some_and(|it| is_chosen(it.get_name())));
    let format = if has(&["--json"]) { Format::Json } else { chosen.copied().unwrap_or_default() };
    if format != Format::Text {
        let report = Report::<()>::bare(Verdict::Usage, message);
        output::emit(command.unwrap_or("fleet"), &report, Style { format, ..Style::default() });
    }
    format.exit_code(Verdict::Usage)
}
