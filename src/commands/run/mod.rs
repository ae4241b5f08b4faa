//! `fleet run`: run a command as a job. Standard output and the exit code are the command's.

mod args;
mod configured;
mod start;

use serde::Serialize;

pub use args::Args;
pub use configured::{ConfiguredJob, KeepArgs};
pub use start::{Start, Started};

use super::Context;
use super::shared::{RunRow, describe_pause, unreachable_fuse};
use crate::control::supervisor::Refusal;
use crate::model::{Allowance, Answer, Blind, JobName, Report, Span, Usage, Verdict, words};
use crate::output::{self, Format};
use crate::process::SurveyedJob;
use crate::store::{NameLock, Stamp};
use crate::sys::detach;

/// Others hold a name's lock only while they start it.
pub const LOCK: Span = Span::secs(20);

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

fn resolve(args: Args, given: &clap::ArgMatches, cx: &Context) -> Result<(Args, Start), Usage> {
    let args = match ConfiguredJob::named_by(&args, given, cx)? {
        // What its table names may have gone since it was written, with nobody there to hear of it.
        Some(job) => {
            let start = Start::of(&job.run, cx).inspect_err(|why| {
                start::note_failure(job.name(), cx);
                cx.journal().record("run", Answer::No, Some(job.name()), format!("it was not started: {why}"));
            })?;
            return Ok((job.run, start));
        }
        None if args.output.is_some() && !args.detach => {
            return Err(Usage::new("--output is for --detach; otherwise redirect it with >"));
        }
        None => args,
    };
    let start = Start::of(&args, cx)?;
    Ok((args, start))
}

pub fn run(args: Args, given: &clap::ArgMatches, cx: &Context) -> u8 {
    let is_errand = detach::errand().is_some();
    let (args, mut start) = match resolve(args, given, cx) {
        Ok(resolved) => resolved,
        Err(usage) => return say(&Report::bare(Verdict::Usage, usage), 2, cx),
    };
    if is_errand {
        start.take_over(cx);
    }
    let name = start.plan.name.clone();
    unreachable_fuse(start.plan.conduct.rating)
        .filter(|_| start.plan.may_recycle())
        .inspect(|warning| output::complain(warning));
    let admitted = start
        .open_report()
        .inspect_err(|_| start::note_failure(&name, cx))
        .and_then(|()| exclude_others(&args, &name, cx))
        .map(|lock| start.lock = lock);
    let is_pooled = args.detach && (start.plan.pool.is_some() || cx.enclosing().is_ok_and(|job| job.is_some()));
    let _notice = is_pooled.then(|| cx.if_slow(format!("{name} is waiting to start; see `fleet pool`")));
    let outcome = admitted.and_then(|()| match args.detach {
        true => start.detached(cx).map(|started| {
            let (summary, note) = (started.to_string(), started.notes());
            say(
                &Report::new(
                    Verdict::Started,
                    summary,
                    Body { started: Some(started), news: Some(true), ..Body::default() },
                )
                .notes(note),
                0,
                cx,
            )
        }),
        false => start.in_foreground(cx),
    });
    outcome.unwrap_or_else(|refusal| {
        let (mut report, code) = refused::<Body>(&name, &refusal);
        (report.body.exit_code, report.body.news) = (Some(code), Some(!matches!(refusal, Refusal::Paused(_))));
        cx.journal_report("run", Some(&name), &report);
        start.write_report(&report);
        say(&report, code, cx)
    })
}

/// Applies `--single` and `--cooldown`, under a lock that lasts until the job is listed.
fn exclude_others(args: &Args, name: &JobName, cx: &Context) -> Result<Option<NameLock>, Refusal> {
    let cooldown = args.fuse.cooldown.filter(|&gap| gap != Allowance::None);
    if !args.single && cooldown.is_none() {
        return Ok(None);
    }
    let dir = cx.dir_to_act_on()?;
    let lock = dir.lock_name(name, LOCK)?;
    for other in dir.jobs_where(|other| args.single && other == name)?.into_iter().map(SurveyedJob::new) {
        if other.is_running() {
            return Err(Refusal::Denied(Blind::new(
                name,
                format!("it is already running, as {}", words::count(other.census.members.len(), "process")),
            )));
        }
        other.census.gaps.into_iter().chain(other.job.supervised.err()).try_for_each(Err)?;
    }
    if let Some((gap, ended)) = cooldown.zip(dir.last_run(name)?.and_then(|run| run.ended_exactly)) {
        let age = ended.age(Stamp::now()?);
        if !gap.is_spent_by(age) {
            let left = gap.most().map(|gap| format!("; it may run again in {}", gap - age)).unwrap_or_default();
            return Err(Refusal::Denied(Blind::new("cooling down", format!("its last run ended {age} ago{left}"))));
        }
    }
    Ok(Some(lock))
}

/// Prints a report of a command that is not using standard output, which JSON may therefore have.
fn say(report: &Report<Body>, code: u8, cx: &Context) -> u8 {
    match cx.style.format {
        Format::Json => _ = output::emit("run", report, cx.style),
        Format::Text | Format::Prometheus | Format::Nagios => output::emit_aside("run", report, cx.style),
    }
    code
}

/// The report of a start that did not happen, and the code that `run` exits with.
pub fn refused<B: Default>(name: &JobName, refusal: &Refusal) -> (Report<B>, u8) {
    let not_started = |verdict| Report::bare(verdict, format!("{name} was not started"));
    match refusal {
        Refusal::Paused(pause) => (not_started(Verdict::Refused).note(describe_pause(pause)), 75),
        Refusal::Denied(cause) => (not_started(Verdict::Refused).because(cause.clone()), 75),
        Refusal::Cancelled(signal) => (
            not_started(Verdict::Interrupted).because(refusal.clone().cause()),
            signal.map_or(143, |it| 128 + it as u8),
        ),
        Refusal::Fault(cause) => (not_started(Verdict::Unknown).blind([cause.clone()]), 125),
        Refusal::Failed(cause) => (not_started(Verdict::Failed).because(cause.clone()), 125),
        Refusal::CannotRun(cause) => (not_started(Verdict::Failed).because(cause.clone()), 126),
        Refusal::NotFound(cause) => (not_started(Verdict::Failed).because(cause.clone()), 127),
    }
}
