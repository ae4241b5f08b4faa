//! `fleet ps`: is it running?

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use serde::Serialize;

use super::Context;
use super::shared::{RunState, SelectorArgs, cell, method_notes};
use crate::model::{Blind, Bytes, JobName, Method, Pid, Report, Span, Verdict, words};
use crate::output::{self, Column, Gauge, Metric, Raw, Table};
use crate::process::{Hit, Kind, Process, Purpose, Reason, Selection, Selector, SurveyedJob, describe};
use crate::sys::table::State;
use crate::sys::{clock, machine};

const HELP: &str = "\
Examples:
  fleet ps life_watch.py              However Python was asked to run it
  fleet ps night --tree               Everything that the job `night` has started
  fleet ps worker.py --arg --queue=a  One worker among several
  fleet ps backup.sh --others -q      In backup.sh: is another copy running?
  fleet ps --agents --json            Every coding agent, for jq

Exit status:
  0  running
  1  absent, and nothing was hidden from view
  2  the command line is wrong
  3  could not tell";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    #[command(flatten)]
    selector: SelectorArgs,
    /// Indent children under their parents
    #[arg(long)]
    tree: bool,
    /// Print only pids, one a line
    #[arg(long = "pids", id = "only_pids", conflicts_with_all = ["tree", "why"])]
    only_pids: bool,
    /// Say why each process matched, and which near misses did not
    #[arg(long)]
    why: bool,
}

#[derive(Default, Serialize)]
pub struct Body {
    processes: Vec<Row>,
    jobs: Vec<JobRow>,
    #[serde(skip_serializing_if = "Option::is_none")]
    near_misses: Option<Vec<Miss>>,
    #[serde(skip)]
    only_pids: bool,
}

#[derive(Serialize)]
struct Row {
    pid: Pid,
    ppid: i32,
    user: String,
    state: State,
    program: Option<String>,
    kind: Kind,
    argv: Vec<String>,
    flattened: bool,
    agent: Option<&'static str>,
    job: Option<JobName>,
    started: Timestamp,
    cpu_seconds: Option<Span>,
    rss_bytes: Option<Bytes>,
    #[serde(skip_serializing_if = "Option::is_none")]
    why: Option<String>,
    #[serde(skip)]
    age: Span,
    #[serde(skip)]
    depth: usize,
}

#[derive(Serialize)]
struct JobRow {
    name: JobName,
    state: RunState,
    ownership: Method,
    supervisor_pid: Option<Pid>,
}

#[derive(Serialize)]
struct Miss {
    pid: Pid,
    program: Option<String>,
    why: String,
}

pub fn run(args: Args, cx: &Context) -> anyhow::Result<Report<Body>> {
    let selector = Selector::from(args.selector);
    let mut selection = Selection::new(&selector, cx.maybe_dir(), Purpose::Question);
    let mut gaps = std::mem::take(&mut selection.gaps);
    gaps.extend(
        selection.jobs.iter().flat_map(|job| job.census.gaps.iter().cloned().chain(job.job.supervised.clone().err())),
    );
    let is_complete = gaps.is_empty();

    let unmatched = if selector.chooses() { selection.unmatched(&selector) } else { Vec::new() };
    let miss =
        |(process, why): (Process, String)| Miss { pid: process.stat.id.pid, program: process.program.name, why };
    let near_misses = args.why.then(|| selection.near_misses(&selector).into_iter().map(miss).collect());
    let agents =
        selector.is_only_agents().then(|| selection.units(&[]).iter().filter(|unit| unit.job.is_none()).count());
    let mut processes = rows(&mut selection, args.why, cx, &mut gaps);
    if args.tree {
        processes = as_tree(processes);
    }

    let running: Vec<_> = selection.jobs.iter().filter(|job| job.is_running() && !job.job.is_waiting()).collect();
    let job_row = |surveyed: &&SurveyedJob| JobRow {
        name: surveyed.job.name().clone(),
        state: RunState::of(&surveyed.job),
        ownership: surveyed.census.method,
        supervisor_pid: (!surveyed.job.is_lost() && surveyed.ownership.is_in_reach())
            .then_some(surveyed.job.id.supervisor.pid),
    };
    let jobs: Vec<JobRow> = running.iter().map(job_row).collect();
    let mut counts = vec![words::count(processes.len(), "process")];
    counts.extend(agents.map(|agents| words::count(agents, "agent")));
    let what = if selector.chooses() || selector.narrows() { selector.to_string() } else { "anything".to_owned() };
    let (verdict, summary) = match (processes.is_empty() && jobs.is_empty(), is_complete && gaps.is_empty()) {
        (false, _) if processes.is_empty() => (Verdict::Running, format!("{what}, by its lock")),
        (false, _) => (Verdict::Running, counts.join(", ")),
        (true, true) => (Verdict::Absent, format!("no process matches {what}")),
        (true, false) => (Verdict::Unknown, format!("whether {what} is running")),
    };

    let mut notes = Vec::new();
    if !jobs.is_empty() {
        notes.push(words::list(
            jobs.iter().map(|job| format!("job {}: {}, owned by {}", job.name, job.state.word(), job.ownership)),
        ));
    }
    let waiting = words::list(selection.jobs.iter().filter(|it| it.job.is_waiting()).map(|it| it.job.name()));
    notes.extend((!waiting.is_empty()).then(|| format!("waiting for a slot: {waiting}")));
    notes.extend(method_notes(selection.jobs.iter().map(|job| (job.job.name(), job.census.method))));
    notes.extend(selection.ended.iter().map(|run| format!("job {} ended {}", run.name, super::shared::ago(run.ended))));
    if verdict == Verdict::Running && is_complete && !unmatched.is_empty() {
        notes.push(format!("absent: {}", words::list(unmatched)));
    }
    Ok(Report::new(verdict, summary, Body { processes, jobs, near_misses, only_pids: args.only_pids })
        .notes(notes)
        .blind(gaps))
}

fn rows(selection: &mut Selection, why: bool, cx: &Context, gaps: &mut Vec<Blind>) -> Vec<Row> {
    let memberships = selection.attribute(cx.maybe_dir(), gaps);
    let mut hits = std::mem::take(&mut selection.hits);
    let mut listed = HashSet::new();
    for job in &selection.jobs {
        let members = describe(job.census.pids().filter(|&pid| listed.insert(pid)), gaps);
        hits.extend(
            members.into_iter().map(|process| Hit { process, reasons: vec![Reason::Job(job.job.name().clone())] }),
        );
    }
    hits.sort_by_key(|hit| hit.process.stat.id.pid);

    let row = |Hit { process: Process { stat, owner, program }, reasons }| {
        let membership = memberships.get(&stat.id.pid).filter(|(_, member)| member.id == stat.id);
        let age = stat.age();
        Row {
            pid: stat.id.pid,
            ppid: stat.parent.map_or(0, Pid::raw),
            user: machine::user_name(owner),
            state: membership.map_or(stat.state, |(_, member)| member.state),
            agent: program.agent(),
            program: program.name,
            kind: program.kind,
            argv: cx.shown(program.command.argv),
            flattened: program.flattened,
            job: membership.map(|(name, _)| name.clone()),
            started: clock::ago(age),
            cpu_seconds: stat.cpu,
            rss_bytes: stat.rss,
            why: why.then(|| words::list(reasons)),
            age,
            depth: 0,
        }
    };
    hits.into_iter().map(row).collect()
}

/// Puts each row after its parent, one level deeper.
fn as_tree(rows: Vec<Row>) -> Vec<Row> {
    let listed: HashSet<i32> = rows.iter().map(|row| row.pid.raw()).collect();
    let (mut children, mut pending) = (HashMap::<i32, Vec<Row>>::new(), Vec::new());
    for row in rows.into_iter().rev() {
        if listed.contains(&row.ppid) { children.entry(row.ppid).or_default().push(row) } else { pending.push(row) }
    }
    let mut ordered = Vec::new();
    while let Some(row) = pending.pop() {
        pending.extend(
            children.remove(&row.pid.raw()).into_iter().flatten().map(|child| Row { depth: row.depth + 1, ..child }),
        );
        ordered.push(row);
    }
    // Reused pids can make a loop, which has no root to be reached from.
    ordered.extend(children.into_values().flatten());
    ordered
}

impl output::Body for Body {
    fn metrics(&self) -> Vec<Metric> {
        const SEEN: Gauge = Gauge::new("processes_seen", "How many matching processes could be seen.");
        vec![SEEN.is(self.processes.len() as f64)]
    }

    fn tables(&self) -> Vec<Table> {
        let explained = self.near_misses.is_some();
        let mut columns = vec![
            Column::number("PID"),
            Column::text("JOB").minor(),
            Column::text("STATE").minor(),
            Column::text("USER").minor(),
            Column::number("AGE").minor(),
            Column::number("CPU").minor(),
            Column::number("RSS").minor(),
            Column::text("PROGRAM"),
        ];
        columns.extend(explained.then_some(Column::text("WHY")));
        columns.push(Column::text("COMMAND").clipped());
        let cells = |row: &Row| {
            let mut cells = vec![
                row.pid.to_string(),
                row.job.as_ref().map_or("-", JobName::as_str).to_owned(),
                row.state.word().to_owned(),
                row.user.clone(),
                Span::secs(row.age.0.as_secs()).to_string(),
                cell(row.cpu_seconds),
                cell(row.rss_bytes),
                "  ".repeat(row.depth.min(20)) + row.program.as_deref().unwrap_or("?"),
            ];
            cells.extend(row.why.clone());
            cells.push(row.argv.join(" "));
            cells
        };
        let miss = |miss: &Miss| [miss.pid.to_string(), cell(miss.program.as_ref()), miss.why.clone()];
        let misses = [Column::number("PID"), Column::text("NEAR MISS"), Column::text("WHY NOT")];
        vec![
            Table::new(columns, self.processes.iter().map(cells)),
            Table::new(misses, self.near_misses.iter().flatten().map(miss)),
        ]
    }

    fn raw(&self) -> Option<Raw> {
        let pids = || self.processes.iter().map(|row| format!("{}\n", row.pid)).collect::<String>();
        self.only_pids.then(|| Box::new(std::io::Cursor::new(pids())) as Raw)
    }
}
