//! `fleet stop`: end it, all of it.

use serde::Serialize;

use super::Context;
use super::shared::{EmptyArgs, SelectorArgs, cell, method_notes};
use crate::check::memory::Question;
use crate::control::{self, stop};
use crate::model::{
    Allowance, Answer, Blind, Bytes, JobName, Method, Pid, Positive, ProcessId, Report, Span, Usage, Verdict, words,
};
use crate::output::{self, Column, Table};
use crate::process::{self, Hit, Purpose, Reason, Selection, Selector, Unit, describe};
use crate::sys::machine;
use crate::sys::procfs::Procfs;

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
    selector: SelectorArgs,
    #[command(flatten)]
    empty: EmptyArgs,
    /// How long after TERM to send KILL; `none` sends KILL at once
    #[arg(long, value_name = "DURATION", default_value = "10s")]
    grace: Allowance<Span>,
    /// Stop every tree that matches, even if there are several outside jobs
    #[arg(long)]
    all: bool,
    /// Stop only the units whose memory is proven to be over this
    #[arg(long, value_name = "SIZE")]
    if_over: Option<Positive<Bytes>>,
    /// With --if-over: only once seen over for this long, across invocations
    #[arg(long = "for", value_name = "DURATION", requires = "if_over")]
    sustained: Option<Positive<Span>>,
    /// List every process that would be stopped, and stop nothing
    #[arg(long)]
    dry_run: bool,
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

#[derive(Serialize)]
struct ProcessRow {
    pid: Pid,
    unit: String,
    user: String,
    program: Option<String>,
    argv: Vec<String>,
}

impl Args {
    /// The one name that this stop is about, if it is about one.
    pub fn subject(&self) -> Option<JobName> {
        match (&self.selector.names[..], &self.selector.jobs[..]) {
            ([name], []) => name.parse().ok(),
            ([], [name]) => Some(name.clone()),
            _ => None,
        }
    }
}

/// What a stop is aimed at, once the rules for actions have been applied.
#[derive(Default)]
struct Aim {
    units: Vec<Unit>,
    /// Selected processes that fleet will not signal.
    protected: Vec<Blind>,
    gaps: Vec<Blind>,
    notes: Vec<String>,
    /// How many trees outside jobs were found by name or pattern.
    loose_trees: usize,
    namesakes: Vec<Pid>,
}

pub fn run(args: Args, cx: &Context) -> anyhow::Result<Report<Body>> {
    let selector = Selector::from(args.selector);
    anyhow::ensure!(
        selector.chooses(),
        Usage::new("say what to stop: a NAME, --job, --pid, --agents or --match, or --jobs for every job")
    );
    if let (Ok(dir), false) = (cx.dir(), args.dry_run)
        && let Err(cause) = dir.permit_action()
    {
        return Ok(Report::bare(Verdict::Survived, "nothing was stopped").because(cause));
    }
    let Aim { mut units, protected, mut gaps, mut notes, loose_trees, namesakes } = aim(&selector, args.empty, cx);
    if loose_trees > 1 && !args.all && !args.dry_run {
        let summary = format!("nothing was stopped: {selector} matches {loose_trees} separate trees");
        let body = listing(&units, cx, &mut gaps);
        return Ok(Report::new(Verdict::Survived, summary, body)
            .fix("narrow it with --pid, --arg or --cwd, or pass --all")
            .blind(gaps));
    }
    if let Some(limit) = args.if_over {
        let question =
            Question { limit: Some(limit.into()), sustained: args.sustained, exact: false, dir: cx.maybe_dir() };
        let weighed: Vec<_> = units.drain(..).map(|unit| question.weigh(unit)).collect();
        for it in weighed {
            match it.within {
                Answer::No => {
                    notes.push(format!("{}: {}, over {}", it.unit.name, it.footprint.total, limit.get()));
                    units.push(it.unit);
                }
                Answer::Unknown => gaps.extend(it.gaps),
                Answer::Yes => notes.push(format!("{}: {}, left running", it.unit.name, it.footprint.total)),
            }
        }
        if units.is_empty() && gaps.is_empty() && protected.is_empty() {
            return Ok(Report::bare(
                Verdict::Unneeded,
                format!("nothing has been over {} for long enough", limit.get()),
            )
            .notes(notes));
        }
    }
    notes.extend(method_notes(units.iter().map(|unit| (&unit.name, unit.census.method))));

    if args.dry_run {
        gaps.extend(units.iter().flat_map(|unit| unit.census.gaps.iter().cloned()));
        let body = listing(&units, cx, &mut gaps);
        notes.extend(
            (loose_trees > 1 && !args.all)
                .then(|| format!("{loose_trees} separate trees match, so a real stop needs --all")),
        );
        let verdict = if gaps.is_empty() { Verdict::DryRun } else { Verdict::Unknown };
        let summary = format!(
            "would stop {}{}",
            if gaps.is_empty() { "" } else { "at least " },
            words::count(body.processes.len(), "process")
        );
        return Ok(Report::new(verdict, summary, body).notes(notes).notes(protected).blind(gaps));
    }

    control::stand_clear(cx.enclosing().ok().flatten());
    let jobs = cx.dir().and_then(|dir| dir.jobs()).unwrap_or_default();
    let outcomes = stop::stop(units, &jobs, args.grace, cx.dir().ok(), &cx.journal());
    let mut report = report(outcomes, protected, gaps, cx).notes(notes);
    if !namesakes.is_empty() {
        report.summary +=
            &format!("; {} of that name outside the job NOT stopped", words::count(namesakes.len(), "process"));
        report.notes.push(format!("left alone: pid {}; select those with --pid", words::list(namesakes)));
    }
    Ok(report)
}

fn aim(selector: &Selector, empty: EmptyArgs, cx: &Context) -> Aim {
    let mut selection = Selection::new(selector, cx.maybe_dir(), Purpose::Action);
    let mut aim = Aim { gaps: empty.gaps(&selection, selector, cx), ..Aim::default() };
    let mut untouchable: Vec<ProcessId> = match Procfs::get().and_then(Procfs::lineage) {
        Ok(lineage) => lineage.iter().map(|ancestor| ancestor.id).collect(),
        Err(blind) => return Aim { gaps: vec![blind], ..aim },
    };

    let is_named_outright = |hit: &Hit| hit.reasons.iter().any(|reason| matches!(reason, Reason::Pid | Reason::Job(_)));
    let is_anothers =
        |hit: &mut Hit| selector.user.is_none() && hit.process.owner != machine::own_uid() && !is_named_outright(hit);
    let strangers: Vec<Hit> = selection.hits.extract_if(.., is_anothers).collect();
    if let Some(first) = strangers.first() {
        let pids = words::list(strangers.iter().map(|hit| format!("pid {}", hit.process.stat.id.pid)));
        let cause = Blind::new(pids, "another user's")
            .fix(format!("add --user {}, or use --pid", machine::user_name(first.process.owner)));
        match selection.hits.is_empty() && selection.jobs.is_empty() {
            true => aim.protected.push(cause),
            false => aim.notes.push(format!("left alone: {cause}")),
        }
    }
    for id in selection.hits.iter().map(|hit| hit.process.stat.id) {
        let what = format_args!("pid {}", id.pid);
        if id.pid == Pid::INIT {
            untouchable.push(id);
            aim.protected.push(Blind::new(what, "fleet never signals init"));
        } else if untouchable.contains(&id) {
            aim.protected
                .push(Blind::new(what, "it is what fleet was called from").fix("pass --others to leave it out"));
        }
    }

    let in_jobs = selection.attribute(cx.maybe_dir(), &mut Vec::new());
    let by_pid = |pid: Pid| selector.pids.contains(&pid);
    aim.units = selection.units(&untouchable);
    let trees = aim.units.iter().filter(|unit| unit.job.is_none());
    aim.loose_trees = trees.filter(|unit| !in_jobs.contains_key(&unit.anchor.pid) && !by_pid(unit.anchor.pid)).count();

    // A job that goes down with one around it needs no stop of its own.
    let selected: Vec<_> = selection.jobs.iter().map(|job| &job.job.id).collect();
    aim.units.retain(|unit| {
        unit.job.as_ref().is_none_or(|job| !job.parents().iter().any(|outer| selected.contains(&outer)))
    });
    aim.notes.extend(
        selection
            .ended
            .iter()
            .map(|run| format!("job {} had already ended, {}", run.name, super::shared::ago(run.ended))),
    );
    aim.namesakes = namesakes(&selection, selector, cx);
    aim.gaps.extend(process::gather_orphans(&mut aim.units, &untouchable));
    aim
}

/// The programs that share a selected job's name, and are not being stopped.
fn namesakes(selection: &Selection, selector: &Selector, cx: &Context) -> Vec<Pid> {
    let names: Vec<String> = selector.names.iter().filter(|name| selection.knows(name)).cloned().collect();
    if names.is_empty() {
        return Vec::new();
    }
    let others =
        Selection::new(&Selector { names, others: true, ..Selector::default() }, cx.maybe_dir(), Purpose::Question);
    let is_selected = |pid: &Pid| {
        selection.jobs.iter().any(|job| job.census.pids().any(|it| it == *pid)) || selector.pids.contains(pid)
    };
    others.hits.iter().map(|hit| hit.process.stat.id.pid).filter(|pid| !is_selected(pid)).collect()
}

fn process_rows(
    unit: &str,
    pids: impl IntoIterator<Item = Pid>,
    cx: &Context,
    gaps: &mut Vec<Blind>,
) -> Vec<ProcessRow> {
    let row = |it: crate::process::Process| ProcessRow {
        pid: it.stat.id.pid,
        unit: unit.to_owned(),
        user: machine::user_name(it.owner),
        program: it.program.name,
        argv: cx.shown(it.program.command.argv),
    };
    describe(pids, gaps).into_iter().map(row).collect()
}

fn listing(units: &[Unit], cx: &Context, gaps: &mut Vec<Blind>) -> Body {
    Body {
        units: Vec::new(),
        processes: units.iter().flat_map(|unit| process_rows(&unit.name, unit.census.pids(), cx, gaps)).collect(),
    }
}

fn report(outcomes: Vec<stop::Outcome>, mut causes: Vec<Blind>, mut gaps: Vec<Blind>, cx: &Context) -> Report<Body> {
    let mut body = Body::default();
    for stop::Outcome { unit, found, killed, survivors, obstacles, gaps: unseen } in outcomes {
        let survivors: Vec<Pid> = survivors.iter().map(|stat| stat.id.pid).collect();
        body.processes.extend(process_rows(&unit.name, survivors.iter().copied(), cx, &mut Vec::new()));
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
        let processes = [
            Column::number("PID"),
            Column::text("UNIT").minor(),
            Column::text("USER").minor(),
            Column::text("PROGRAM"),
            Column::text("COMMAND").clipped(),
        ];
        let process = |it: &ProcessRow| {
            [it.pid.to_string(), it.unit.clone(), it.user.clone(), cell(it.program.as_ref()), it.argv.join(" ")]
        };
        vec![Table::new(units, self.units.iter().map(unit)), Table::new(processes, self.processes.iter().map(process))]
    }
}
