//! `fleet ensure`: start it if it is certainly not running.
//!
//! A rescuer must not be able to kill. This module looks, and starts; it uses nothing that signals.

use std::process::Stdio;

use serde::Serialize;

use super::Context;
use super::run::{self, ConfiguredJob, KeepArgs, Start};
use super::shared::unreachable_fuse;
use crate::check::admission;
use crate::check::fuse;
use crate::check::liveness::{self, Liveness, Unready};
use crate::control::supervisor::Refusal;
use crate::model::{Allowance, Answer, Blind, JobName, OnPause, Pid, Reading, Report, Span, Usage, Verdict, words};
use crate::output::{self, Column, Table};
use crate::store::StateDir;
use crate::sys::probe::{self, Outcome};
use crate::sys::{clock, detach};

const HELP: &str = "\
Examples:
  fleet ensure -q -- python3 life_watch.py      For cron, every minute
  fleet ensure --name api --ready 'curl -fs localhost:8080/health' -- ./serve
  fleet ensure                                  Every keep-alive job in the config
  fleet ensure --dry-run                        What has drifted from it

Exit status:
  0  running, or started
  1  refused, failed or not ready; with --dry-run, absent
  2  the command line or the config is wrong
  3  could not tell, so nothing was started";

const COOLDOWN: &str = "5m";

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = HELP)]
#[command(mut_arg("command", |arg| arg.required(false)))]
#[command(mut_arg("detach", |arg| arg.hide(true)), mut_arg("single", |arg| arg.hide(true)))]
pub struct Args {
    /// Say what is not running, and start nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    keep: KeepArgs,
    #[command(flatten)]
    run: run::Args,
}

#[derive(Default, Serialize)]
pub struct Body {
    jobs: Vec<Row>,
    #[serde(skip)]
    news: Option<bool>,
}

#[derive(Serialize)]
struct Row {
    name: JobName,
    ok: Answer,
    verdict: &'static str,
    pids: Vec<Pid>,
    detail: String,
}

/// How one job came out.
#[derive(Default)]
struct Kept {
    pids: Vec<Pid>,
    is_paused: bool,
}

pub fn run(args: Args, given: &clap::ArgMatches, cx: &Context) -> anyhow::Result<Report<Body>> {
    let (errand, mut wanted, mut mistakes) = (detach::errand(), Vec::new(), Vec::new());
    if !args.run.command.is_empty() {
        let named = ConfiguredJob::named_by(&args.run, given, cx)?;
        wanted.push(named.map_or((args.run, args.keep), |job| (job.run, job.keep)));
    } else {
        let config = cx.config().map_err(Usage::from)?;
        anyhow::ensure!(
            args.run.name.is_none() && args.keep.program.is_none(),
            Usage::new("give the command to start, after --")
        );
        if !args.dry_run {
            config.permit_action().map_err(Usage::from)?;
        }
        let jobs = config
            .jobs
            .iter()
            .filter_map(|section| ConfiguredJob::read_under(section, given).map_err(|it| mistakes.push(it)).ok());
        wanted.extend(jobs.filter(|job| job.keep_alive).map(|job| (job.run, job.keep)));
    }

    // A mistake in one job's section does not leave the others down.
    let mut reports = Vec::new();
    for (run, keep) in wanted {
        match Start::of(&run, cx) {
            Err(mistake) => mistakes.push(mistake),
            Ok(start) if errand.is_some_and(|name| name != start.plan.name.as_str()) => {}
            Ok(mut start) if errand.is_some() => as_a_watchdog(&mut start).take_over(cx),
            Ok(start) => {
                let name = start.plan.name.clone();
                let report = keep_alive(start, &run, &keep, args.dry_run, cx)
                    .unwrap_or_else(|cause| unknown(&name, vec![cause]));
                if !args.dry_run && report.verdict != Verdict::Running {
                    cx.journal_report("ensure", Some(&name), &report);
                }
                if !args.dry_run && keep.ready.is_some() {
                    note_readiness(&name, &report, cx);
                }
                reports.push((name, report));
            }
        }
    }
    mistakes.into_iter().next().map_or_else(|| Ok(gather(reports)), |mistake| Err(mistake.into()))
}

/// `status` runs no command of the user's, so it goes by this.
fn note_readiness(name: &JobName, report: &Report<Kept>, cx: &Context) {
    let Ok(notes) = cx.dir().map(StateDir::notes::<Unready>) else { return };
    match report.verdict {
        Verdict::NotReady => _ = notes.set(&name.file_name(), &Unready { at: clock::wall() }),
        Verdict::Running | Verdict::Started => _ = notes.remove(&name.file_name()),
        _ => {}
    }
}

fn unknown(name: &JobName, gaps: Vec<Blind>) -> Report<Kept> {
    Report::bare(Verdict::Unknown, format!("whether {name} may be started, so it was not")).blind(gaps)
}

fn keep_alive(
    mut start: Start,
    run: &run::Args,
    keep: &KeepArgs,
    dry_run: bool,
    cx: &Context,
) -> Reading<Report<Kept>> {
    let (name, copies) = (start.plan.name.clone(), keep.copies(run));
    let rating = run.fuse.rating(COOLDOWN.parse().unwrap_or(Allowance::None));
    let mut liveness = liveness::of(&name, &copies, cx.maybe_dir());
    if matches!(liveness, Liveness::Dead) && !dry_run {
        // Whoever had the lock before may have just started it.
        start.lock = Some(cx.dir_to_act_on()?.lock_name(&name, run::LOCK)?);
        liveness = liveness::of(&name, &copies, cx.maybe_dir());
    }
    let report = match liveness {
        Liveness::Unknown(gaps) => {
            Report::bare(Verdict::Unknown, format!("whether {name} is running, so it was not started")).blind(gaps)
        }
        Liveness::Remains(left) => {
            Report::bare(Verdict::NotReady, format!("{name}'s program is gone, and its job is not"))
                .note(format!("{} left, beside which no second copy is started", words::count(left, "process")))
                .fix(format!(
                    "fleet stop --job {0}, then fleet reset {0}; or name what it leaves with --program",
                    name.quoted()
                ))
        }
        Liveness::Waiting => {
            let is_paused = cx.dir()?.pause_of(&name)?.is_some();
            let awaited = if is_paused { "the pause to end" } else { "its turn" };
            let summary = format!("{name} is not running yet: its job is waiting for {awaited}");
            Report::new(Verdict::NotReady, summary, Kept { pids: Vec::new(), is_paused })
        }
        Liveness::Alive { pids, by_lock } => {
            start.lock = None;
            let ways = [
                by_lock.then(|| "by its lock".to_owned()),
                (!pids.is_empty()).then(|| format!("as pid {}", words::list(&pids))),
            ];
            let running = Report::new(
                Verdict::Running,
                format!("{name}, {}", ways.into_iter().flatten().collect::<Vec<_>>().join(" and ")),
                Kept { pids, is_paused: false },
            );
            // A frozen program cannot answer, and that is no fault of its own.
            let is_paused = cx.dir().and_then(|dir| dir.pause_of(&name)).is_ok_and(|pause| pause.is_some());
            if is_paused || dry_run { running } else { probe(running, keep, false) }
        }
        Liveness::Dead => match obstacle(&start, run, cx.dir()?)?
            .map(Ok)
            .or_else(|| use_fuse(&start, rating, cx).transpose())
            .transpose()?
        {
            Some(refusal) => refused(&name, &refusal),
            None if dry_run => Report::bare(Verdict::Absent, format!("{name} is not running, and would be started")),
            None => launch(start, keep, cx)?,
        },
    };
    Ok(report.notes(unreachable_fuse(rating)))
}

/// The pause, or the hold left by a deliberate stop.
fn obstacle(start: &Start, run: &run::Args, dir: &StateDir) -> Reading<Option<Refusal>> {
    let name = &start.plan.name;
    let is_barred = |pause: &crate::store::Pause| {
        !admission::may_start(admission::fate(run.on_pause.unwrap_or(OnPause::Freeze), Some(pause.mode)), None)
    };
    if let Some(pause) = dir.pause_for_start(Some(name))?.filter(is_barred) {
        return Ok(Some(Refusal::Paused(pause.into())));
    }
    // A copy started by hand was stopped under its program's name.
    for name in [name.clone()].into_iter().chain(JobName::shortened(&start.plan.program)) {
        if let Some(held) = dir.held(&name)?.filter(|_| name == start.plan.name || !start.plan.is_inline) {
            let cause = Blind::new("it is held", format!("{}, {}", held.why, super::shared::ago(held.since)));
            return Ok(Some(Refusal::Denied(cause.fix(format!("fleet reset {}", name.quoted())))));
        }
    }
    Ok(None)
}

/// Charges the fuse if the lock is held, and otherwise only asks it.
fn use_fuse(start: &Start, rating: crate::model::Rating, cx: &Context) -> Reading<Option<Refusal>> {
    let (dir, name) = (cx.dir()?, &start.plan.name);
    let barred = start
        .lock
        .as_ref()
        .map_or_else(|| fuse::ask(dir, name, rating), |lock| fuse::charge(dir, name, rating, lock))?;
    Ok(barred.map(|barred| Refusal::Denied(barred.explain(name))))
}

fn refused(name: &JobName, refusal: &Refusal) -> Report<Kept> {
    let (mut report, _) = run::refused::<Kept>(name, refusal);
    report.summary = format!("{name} is not running, and was not started");
    report.body.is_paused = matches!(refusal, Refusal::Paused(_));
    report
}

fn as_a_watchdog(start: &mut Start) -> &mut Start {
    // A watchdog that queues would be one more copy waiting at every tick.
    start.plan.patience.get_or_insert(Allowance::None);
    start.plan.lifts_hold = false;
    start
}

fn launch(mut start: Start, keep: &KeepArgs, cx: &Context) -> Reading<Report<Kept>> {
    let started = match as_a_watchdog(&mut start).open_report().and_then(|()| start.detached(cx)) {
        Ok(started) => started,
        Err(refusal) => return Ok(refused(&start.plan.name, &refusal)),
    };
    if let Err(cause) = started.lasts(cx.dir()?) {
        return Ok(
            Report::bare(Verdict::Failed, format!("{} was started, and is not running", started.name)).because(cause)
        );
    }
    drop(start);
    Ok(probe(Report::new(Verdict::Started, &started, Kept { pids: vec![started.pid], is_paused: false }), keep, true))
}

/// Readiness is only ever reported. Something just started is given until the deadline to become ready.
fn probe(alive: Report<Kept>, keep: &KeepArgs, is_new: bool) -> Report<Kept> {
    let Some(script) = &keep.ready else { return alive };
    let (patience, mut outcome) = (keep.ready_timeout.get(), Ok(Outcome::Late));
    let deadline = clock::now() + patience;
    loop {
        match probe::run(script, deadline - clock::now(), Stdio::null()) {
            Ok(Outcome::Exited(0)) => return alive,
            Ok(Outcome::Late) if matches!(outcome, Ok(Outcome::Exited(_))) => {}
            other => outcome = other,
        }
        if !is_new || deadline - clock::now() < Span::millis(250) {
            break;
        }
        std::thread::sleep(Span::millis(200).0);
    }
    let why = Outcome::describe(&outcome, patience);
    let summary = format!("{}, is running, and its --ready probe {why}", alive.summary);
    Report { verdict: Verdict::NotReady, summary, ..alive }
        .note("that is no reason to restart it; look at what it depends on")
}

/// The worst of the jobs leads.
fn gather(mut reports: Vec<(JobName, Report<Kept>)>) -> Report<Body> {
    reports.sort_by_key(|(_, it)| {
        std::cmp::Reverse((it.verdict.answer(), !it.body.is_paused, it.verdict == Verdict::Started))
    });
    let Some((_, worst)) = reports.first() else {
        let nothing =
            Blind::new("the config", "no [job.NAME] has keep-alive = true").fix("add one, or give a command after --");
        return Report::bare(Verdict::Unknown, "what to keep alive").blind([nothing]);
    };
    let news = reports.iter().any(|(_, it)| it.verdict != Verdict::Running && !it.body.is_paused);
    let is_alike = |(_, it): &&(JobName, Report<Kept>)| it.verdict == worst.verdict;
    let summary = match &reports[..] {
        [_] => worst.summary.clone(),
        all => format!(
            "{}, of {}",
            words::list(all.iter().filter(is_alike).map(|(name, _)| name)),
            words::count(all.len(), "job")
        ),
    };
    let mut report = Report::new(worst.verdict, summary, Body { jobs: Vec::new(), news: Some(news) });
    let is_alone = reports.len() == 1;
    for (name, it) in reports {
        report
            .notes
            .extend(it.notes.iter().map(|note| if is_alone { note.clone() } else { format!("{name}: {note}") }));
        report.fix = report.fix.or(it.fix);
        report.blind.extend(it.blind);
        report.body.jobs.push(Row {
            name,
            ok: it.verdict.answer(),
            verdict: it.verdict.word(),
            pids: it.body.pids,
            detail: it.summary,
        });
    }
    report.blind([])
}

impl output::Body for Body {
    fn tables(&self) -> Vec<Table> {
        let rows = self
            .jobs
            .iter()
            .filter(|_| self.jobs.len() > 1)
            .map(|it| [it.name.to_string(), it.verdict.to_owned(), it.detail.clone()]);
        vec![Table::new([Column::text("JOB"), Column::text("STATE"), Column::text("DETAIL").minor()], rows)]
    }

    fn is_news(&self) -> Option<bool> {
        self.news
    }
}
