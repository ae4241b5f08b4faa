//! `fleet run`: run a command as a job. Standard output and the exit code are the command's.

mod args;
mod configured;

use std::fs::File;
use std::io::{PipeWriter, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

pub use args::Args;
pub use configured::ConfiguredJob;

use super::Context;
use super::shared::{RunRow, describe_pause};
use crate::check::overdue::FailedStart;
use crate::control::supervisor::{self, Finished, Plan, Refusal, Voice};
use crate::ingest::usage::Prices;
use crate::model::{Blind, JobName, Method, Pid, Reading, Report, Usage, Verdict, words};
use crate::output::{self, Format, Style};
use crate::store::Ending;
use crate::sys::detach::{self, Side};
use crate::sys::{self, signals};

#[derive(Default, Serialize)]
pub struct Body {
    exit_code: Option<u8>,
    #[serde(flatten)]
    started: Option<Started>,
    #[serde(flatten)]
    totals: Option<RunRow>,
    #[serde(skip)]
    news: Option<bool>,
}

impl output::Body for Body {
    fn is_news(&self) -> Option<bool> {
        self.news
    }
}

/// What a detached supervisor tells the caller before the caller returns.
#[derive(Serialize, Deserialize)]
struct Started {
    name: JobName,
    pid: Pid,
    supervisor_pid: Pid,
    ownership: Method,
    output: Option<String>,
}

/// The file named by `--report`. It is opened first, so that a bad path costs no night's work.
struct ReportFile(Option<File>);

impl ReportFile {
    fn open(path: Option<&Path>) -> Reading<Self> {
        path.map(|path| File::create(path).map_err(|error| Blind::io("write", path, error))).transpose().map(Self)
    }

    fn write(&self, report: &Report<Body>) {
        if let Some(Err(error)) = self.0.as_ref().map(|mut file| file.write_all(&output::json("run", report))) {
            output::complain(&format!("cannot write the report: {}", words::cause(&error)));
        }
    }
}

/// The job that `args` name in the config, if they do, and otherwise `args` themselves.
fn resolve(args: Args, given: &clap::ArgMatches, cx: &Context) -> Result<(Args, Plan), Usage> {
    let config = cx.config()?;
    // After `--`, a word is always a command.
    let is_name = args.command.len() == 1 && std::env::args_os().all(|word| word != "--");
    let args = match config.jobs.iter().find(|section| is_name && *section.name == args.command[0]) {
        Some(section) => config
            .permit_action()
            .map_err(Usage::from)
            .and_then(|()| ConfiguredJob::read_under(section, given))?
            .into_args(),
        None => args,
    };
    let [config, prices] =
        [&config.path, &cx.settings()?.prices].map(|path| path.as_ref().map(|path| path.display().to_string()));
    let plan = Plan { config, prices, ..args.plan()? };
    if plan.ceilings.cost_usd.is_set() {
        Prices::load(cx.settings()?.prices.as_deref())?;
    }
    Ok((args, plan))
}

pub fn run(args: Args, given: &clap::ArgMatches, cx: &Context) -> u8 {
    let (args, plan) = match resolve(args, given, cx) {
        Ok(resolved) => resolved,
        Err(usage) => return say(&Report::bare(Verdict::Usage, usage), 2, cx),
    };
    let name = plan.name.clone();
    let (file, outcome) = match ReportFile::open(args.report.as_deref()) {
        Ok(file) => {
            let outcome = if args.detach {
                detached(plan, args.output.as_deref(), &file, cx)
            } else {
                supervise(plan, None, &file, cx)
            };
            (file, outcome)
        }
        Err(blind) => (ReportFile(None), Err(Refusal::Failed(blind))),
    };
    outcome.unwrap_or_else(|refusal| {
        if let (Refusal::NotFound(_) | Refusal::CannotRun(_), Ok(dir)) = (&refusal, cx.dir()) {
            _ = dir.notes().set(&name.file_name(), &FailedStart { at: sys::clock::wall() });
        }
        let (report, code) = refused(&name, refusal);
        cx.journal_report("run", Some(&name), &report);
        file.write(&report);
        say(&report, code, cx)
    })
}

/// Prints a report of a command that is not using standard output, which JSON may therefore have.
fn say(report: &Report<Body>, code: u8, cx: &Context) -> u8 {
    match cx.style.format {
        Format::Json => output::emit("run", report, cx.style),
        Format::Text => output::emit_aside("run", report, cx.style),
    }
    code
}

fn refused(name: &JobName, refusal: Refusal) -> (Report<Body>, u8) {
    let not_started = |verdict| Report::<Body>::bare(verdict, format!("{name} was not started"));
    let (mut report, code, news) = match refusal {
        Refusal::Paused(pause) => (not_started(Verdict::Refused).note(describe_pause(&pause)), 75, false),
        Refusal::Denied(cause) => (not_started(Verdict::Refused).because(cause), 75, true),
        Refusal::Cancelled(signal) => (
            not_started(Verdict::Interrupted).note("it was ended while it waited for a slot"),
            signal.map_or(143, |it| 128 + it as u8),
            true,
        ),
        Refusal::Fault(cause) => (not_started(Verdict::Unknown).blind([cause]), 125, true),
        Refusal::Failed(cause) => (not_started(Verdict::Failed).because(cause), 125, true),
        Refusal::CannotRun(cause) => (not_started(Verdict::Failed).because(cause), 126, true),
        Refusal::NotFound(cause) => (not_started(Verdict::Failed).because(cause), 127, true),
    };
    (report.body.exit_code, report.body.news) = (Some(code), Some(news));
    (report, code)
}

/// Forks a supervisor, and returns as soon as it says how the start went.
fn detached(mut plan: Plan, output: Option<&Path>, file: &ReportFile, cx: &Context) -> Result<u8, Refusal> {
    let cannot_detach = |error| Blind::new("cannot detach", words::cause(&error));
    let (log, path) = cx.dir_to_act_on()?.open_output(&plan.name, output).map_err(Refusal::Failed)?;
    plan.output = Some(path.display().to_string());
    // Found now, while the chain of ancestors is still whole.
    cx.enclosing()?;
    match detach::fork().map_err(cannot_detach)? {
        Side::Detached(caller) => {
            let outcome = detach::release_streams(Some(&log)).map_err(|error| cannot_detach(error).into());
            let mut caller = Some(caller);
            let code = outcome.and_then(|()| supervise(plan, Some(&mut caller), file, cx)).unwrap_or_else(|refusal| {
                tell(&mut caller, &Err(refusal));
                125
            });
            std::process::exit(code.into())
        }
        Side::Caller(supervisor) => {
            let silent =
                |_| Blind::new("the supervisor", "it ended without a word").fix(format!("see {}", path.display()));
            let started: Started =
                serde_json::from_reader::<_, Result<_, Refusal>>(std::io::BufReader::new(supervisor))
                    .map_err(silent)??;
            let summary = format!("{} (pid {}), owned by {}", started.name, started.pid, started.ownership);
            let report = Report::new(
                Verdict::Started,
                summary,
                Body { started: Some(started), news: Some(true), ..Body::default() },
            );
            Ok(say(&report.note(format!("output: {}", path.display())), 0, cx))
        }
    }
}

fn tell(caller: &mut Option<PipeWriter>, outcome: &Result<Started, Refusal>) {
    if let (Some(mut caller), Ok(message)) = (caller.take(), serde_json::to_vec(outcome)) {
        _ = caller.write_all(&message);
    }
}

fn supervise(
    plan: Plan,
    caller: Option<&mut Option<PipeWriter>>,
    file: &ReportFile,
    cx: &Context,
) -> Result<u8, Refusal> {
    let remark = if cx.style.quiet { |_: &str| {} } else { output::complain };
    let voice = Voice { journal: cx.journal(), problem: output::complain, remark };
    let (name, output) = (plan.name.clone(), plan.output.clone());
    let supervisor = supervisor::start(plan, cx.dir_to_act_on()?, cx.parent()?, &voice)?;
    // A detached job's standard error is its log, which is for people.
    let style = Style { format: if caller.is_some() { Format::Text } else { cx.style.format }, ..cx.style };
    if let Some(caller) = caller {
        tell(
            caller,
            &Ok(Started {
                name,
                pid: supervisor.leader(),
                supervisor_pid: sys::own_pid(),
                ownership: supervisor.method(),
                output,
            }),
        );
    }

    let finished = supervisor.supervise();
    let (report, code, interrupt) = (ended(&finished), finished.run.exit_code.unwrap_or(125), finished.interrupt);
    let is_remarkable = finished.run.ending != Ending::Itself || style.format == Format::Json;
    file.write(&report);
    if let Err(blind) = finished.close() {
        output::complain(&blind.to_string());
    }
    if is_remarkable {
        output::emit_aside("run", &report, style);
    }
    interrupt.into_iter().for_each(signals::suffer);
    Ok(code)
}

fn ended(Finished { run, summary, .. }: &Finished) -> Report<Body> {
    let verdict = match (run.ending, run.exit_code) {
        (Ending::Limit(_), _) => Verdict::Over,
        (Ending::Stop, _) => Verdict::Interrupted,
        (_, Some(0)) => Verdict::Ended,
        _ => Verdict::Failed,
    };
    let body = Body { exit_code: run.exit_code, totals: Some(RunRow::of_ended(run, run.ceilings)), ..Body::default() };
    Report::new(verdict, format!("{}: {summary}", run.name), body)
}
