//! Keeping one job alive: look, and start it only if it is certainly dead.

use std::process::Stdio;

use crate::check::admission;
use crate::check::fuse;
use crate::check::liveness::{self, Liveness};
use crate::commands::Context;
use crate::commands::run::{self, KeepArgs, Start};
use crate::commands::shared::{ago, unreachable_fuse};
use crate::control::supervisor::{Plan, Refusal};
use crate::model::{Allowance, Blind, JobName, OnPause, Pid, Rating, Reading, Report, Span, Verdict, words};
use crate::store::{Pause, StateDir};
use crate::sys::clock;
use crate::sys::probe::{self, Outcome};

const COOLDOWN: &str = "5m";

/// How one job came out.
#[derive(Default)]
pub struct Kept {
    pub pids: Vec<Pid>,
    pub is_paused: bool,
}

pub fn keep_alive(
    mut start: Start,
    run: &run::Args,
    keep: &KeepArgs,
    dry_run: bool,
    cx: &Context,
) -> Reading<Report<Kept>> {
    let name = start.plan.name.clone();
    let rating = run.fuse.rating(COOLDOWN.parse().unwrap_or(Allowance::None));
    let mut liveness = liveness::of(&name, &keep.copies(run, cx), cx.maybe_dir());
    if matches!(liveness, Liveness::Dead) && !dry_run {
        // Whoever had the lock before may have just started it.
        start.lock = Some(cx.dir_to_act_on()?.lock_name(&name, run::LOCK)?);
        liveness = liveness::of(&name, &keep.copies(run, cx), cx.maybe_dir());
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
            if is_paused || dry_run { running } else { probe(running, keep, false, cx) }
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
    let is_barred = |pause: &Pause| {
        !admission::may_start(admission::fate(run.on_pause.unwrap_or(OnPause::Freeze), Some(pause.mode)), None)
    };
    if let Some(pause) = dir.pause_for_start(Some(name))?.filter(is_barred) {
        return Ok(Some(Refusal::Paused(pause.into())));
    }
    Ok(hold_on(&start.plan, dir)?.map(Refusal::Denied))
}

/// Why a deliberate stop keeps the job from being started again, if one does.
pub fn hold_on(plan: &Plan, dir: &StateDir) -> Reading<Option<Blind>> {
    let program = JobName::shortened(&plan.program).ok().filter(|_| !plan.is_inline);
    Ok(dir.hold_on(&plan.name, program)?.map(|(name, held)| {
        let what = if name == plan.name { "it is held".to_owned() } else { format!("its program, {name}, is held") };
        Blind::new(what, format!("{}, {}", held.why, ago(held.since))).fix(name.reset_command())
    }))
}

/// Charges the fuse if the lock is held, and otherwise only asks it.
fn use_fuse(start: &Start, rating: Rating, cx: &Context) -> Reading<Option<Refusal>> {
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

pub fn as_a_watchdog(start: &mut Start) -> &mut Start {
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
    Ok(probe(
        Report::new(Verdict::Started, &started, Kept { pids: vec![started.pid], is_paused: false }),
        keep,
        true,
        cx,
    ))
}

/// Readiness is only ever reported. Something just started is given until the deadline to become ready.
fn probe(alive: Report<Kept>, keep: &KeepArgs, is_new: bool, cx: &Context) -> Report<Kept> {
    let Some(script) = &keep.ready else { return alive };
    let (patience, mut outcome) = (keep.ready_timeout.get(), Ok(Outcome::Late));
    let (deadline, _notice) = (clock::now() + patience, cx.if_slow(format!("waiting up to {patience} for --ready")));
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
