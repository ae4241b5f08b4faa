//! `fleet stop`: end it, all of it.

use serde::Serialize;

use super::Context;
use super::shared::{Aim, AimArgs, ProcessRow, awaiting_the_end};
use crate::control::{self, stop};
use crate::model::{Blind, JobName, Method, Pid, Report, Verdict, words};
use crate::output::{self, Column, Table};
use crate::process::Purpose;
use crate::sys::platform::Platform;

const HELP: &str = "\
Examples:
  fleet stop night                       The job, and everything it started
  fleet stop worker.py --all --dry-run   List what that would end
  fleet stop chromium --if-over 4G       Only if it has grown past 4 GiB
  fleet stop --jobs --grace 1m           The whole fleet, patiently

Exit status:
  0  stopped: nothing of it is left
  1  something survived, or the stop was refused
  2  the command line is wrong
  3  could not tell, or the selector matches nothing";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    #[command(flatten)]
    pub aim: AimArgs,
}

#[derive(Default, Serialize)]
pub struct Body {
    units: Vec<UnitRow>,
    /// Those that survived; or in a dry run or a refusal, those that would be stopped.
    processes: Vec<ProcessRow>,
}

#[derive(Serialize)]
struct UnitRow {
    name: String,
    ownership: Method,
    processes: usize,
    /// How many of them it took a KILL to end.
    killed: usize,
    survivors: Vec<Pid>,
}

pub fn run(Args { aim }: Args, cx: &Context) -> anyhow::Result<Report<Body>> {
    if let Err(cause) = Platform::get().require_signals("fleet stop") {
        let fix = "find it with `fleet ps --pids`, and end it with taskkill";
        return Ok(Report::bare(Verdict::Refused, "nothing was stopped").because(cause.fix(fix)));
    }
    let dry_run = aim.dry_run;
    let mut aim = aim.aim("stop", Purpose::Action, cx)?;
    if let Some(summary) = aim.unneeded {
        return Ok(Report::bare(Verdict::Unneeded, summary).notes(aim.notes));
    }
    let refusal = cx.dir().ok().and_then(|dir| dir.permit_action().err()).or(aim.ambiguity.take());
    if dry_run || refusal.is_some() {
        let body = Body { units: Vec::new(), processes: aim.listing(cx) };
        let count = words::count(body.processes.len(), "process");
        let report = match (dry_run, aim.gaps.is_empty()) {
            (false, _) => Report::new(Verdict::Survived, "nothing was stopped", body),
            (true, true) => Report::new(Verdict::DryRun, format!("would stop {count}"), body),
            (true, false) => Report::new(Verdict::Unknown, format!("what it would stop, besides {count}"), body),
        };
        return Ok(refusal
            .into_iter()
            .chain(aim.protected)
            .fold(report, Report::because)
            .notes(aim.notes)
            .blind(aim.gaps));
    }

    control::stand_clear(cx.enclosing().ok().flatten());
    let journal = cx.journal();
    hold(&mut aim, journal.author(), cx);
    let _notice = cx.if_slow(awaiting_the_end(&aim));
    let outcomes = stop::stop(aim.units, &aim.graces, cx.dir().ok(), &journal);
    let mut report = report(outcomes, aim.protected, aim.gaps, cx).notes(aim.notes);
    if !aim.namesakes.is_empty() {
        report.summary +=
            &format!("; {} of that name outside the job NOT stopped", words::count(aim.namesakes.len(), "process"));
        report.notes.push(format!("left alone: pid {}; select those with --pid", words::list(aim.namesakes)));
    }
    Ok(report)
}

/// Keeps `ensure` from undoing the stop. This comes first, so that it cannot get in between.
fn hold(aim: &mut Aim, by: &str, cx: &Context) {
    let (mut jobs, mut programs) = (std::mem::take(&mut aim.ended), Vec::new());
    for unit in &aim.units {
        let around = aim.within.get(&unit.anchor.pid).filter(|_| unit.job.is_none());
        let is_its_command = |name: &&JobName| {
            let parent = unit.census.members.first().and_then(|root| root.stat.parent);
            cx.dir()
                .and_then(|dir| dir.job_ids())
                .iter()
                .flatten()
                .any(|id| id.name == **name && Some(id.supervisor.pid) == parent)
        };
        jobs.extend(around.filter(is_its_command).cloned());
        if unit.job.is_some() { &mut jobs } else { &mut programs }.extend(JobName::shortened(&unit.name));
    }
    let why = || format!("{by} stopped it");
    let held = (jobs.iter().try_for_each(|name| cx.dir()?.hold(name, why())))
        .and_then(|()| programs.iter().try_for_each(|name| cx.dir()?.hold_program(name, why())));
    aim.notes.extend(held.err().map(|cause| format!("`fleet ensure` may start it again: {cause}")));
}

fn report(outcomes: Vec<stop::Outcome>, mut causes: Vec<Blind>, mut gaps: Vec<Blind>, cx: &Context) -> Report<Body> {
    let mut body = Body::default();
    for stop::Outcome { unit, found, killed, survivors, obstacles, gaps: unseen } in outcomes {
        let survivors: Vec<Pid> = survivors.iter().map(|stat| stat.id.pid).collect();
        body.processes.extend(ProcessRow::all(&unit.name, survivors.iter().copied(), cx, &mut Vec::new()));
        body.units.push(UnitRow {
            name: unit.name,
            ownership: unit.census.method,
            processes: found,
            killed,
            survivors,
        });
        causes.extend(obstacles);
        gaps.extend(unseen);
    }
    let total = |figure: fn(&UnitRow) -> usize| body.units.iter().map(figure).sum::<usize>();
    let (found, left) = (total(|unit| unit.processes), total(|unit| unit.survivors.len()));
    let names = words::list(body.units.iter().map(|unit| &unit.name));
    let (verdict, summary) = match (causes.is_empty(), gaps.is_empty()) {
        (false, _) if left > 0 => {
            (Verdict::Survived, format!("{left} of {} still running", words::count(found, "process")))
        }
        (false, _) if body.units.is_empty() => (Verdict::Survived, "nothing was stopped".to_owned()),
        (false, _) => {
            (Verdict::Survived, format!("{} stopped, but not all that matches", words::count(found, "process")))
        }
        (true, false) if body.units.is_empty() => (Verdict::Unknown, "what to stop; nothing was stopped".to_owned()),
        (true, false) => (Verdict::Unknown, format!("whether anything is left, after stopping {names}")),
        (true, true) if body.units.is_empty() => (Verdict::Stopped, "nothing was left to stop".to_owned()),
        (true, true) if found == 0 => (Verdict::Stopped, format!("{names}, none left")),
        (true, true) => (Verdict::Stopped, format!("{names}, {}, none left", words::count(found, "process"))),
    };
    causes.into_iter().take(8).fold(Report::new(verdict, summary, body), Report::because).blind(gaps)
}

impl output::Body for Body {
    fn tables(&self) -> Vec<Table> {
        let units = [
            Column::text("UNIT"),
            Column::number("PROCS"),
            Column::number("KILLED"),
            Column::number("LEFT"),
            Column::text("OWNED BY").minor(),
        ];
        let unit = |it: &UnitRow| {
            [
                it.name.clone(),
                it.processes.to_string(),
                it.killed.to_string(),
                it.survivors.len().to_string(),
                it.ownership.to_string(),
            ]
        };
        vec![Table::new(units, self.units.iter().map(unit)), ProcessRow::table(&self.processes)]
    }
}
