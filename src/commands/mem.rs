//! `fleet mem`: is each unit within its memory limit?

use std::collections::HashMap;

use serde::Serialize;

use super::Context;
use super::shared::{EmptyArgs, SelectorArgs, cell, method_notes};
use crate::check::memory::{Question, Weighed};
use crate::model::{
    Answer, Blind, Bounds, Bytes, Gaps, Limit, Method, Pid, Positive, Quantity, Report, Span, Usage, Verdict, words,
};
use crate::output::{self, Column, Gauge, Metric, Table};
use crate::process::{self, Program, Purpose, Selection, Selector, SurveyedJob, Unit, describe};
use crate::sys::machine;

const HELP: &str = "\
Examples:
  fleet mem                                Every job and application, largest first
  fleet mem chromium --limit 2G            Each browser, with all its helpers
  fleet mem --jobs -q                      For cron: silent unless a job is over its --max-mem
  fleet mem night --limit 4G --for 5m      Over only once seen over for five minutes

Exit status:
  0  under: every unit is within its limit, or has none
  1  over
  2  the command line is wrong
  3  could not tell, or the selector matches nothing";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    #[command(flatten)]
    selector: SelectorArgs,
    #[command(flatten)]
    empty: EmptyArgs,
    /// The limit for each unit, such as 2G; or `unlimited` [default: a job's --max-mem]
    #[arg(long, alias = "max-mem", value_name = "SIZE")]
    limit: Option<Limit<Bytes>>,
    /// Count a unit as over only once it has been seen over for this long, across invocations
    #[arg(long = "for", value_name = "DURATION")]
    sustained: Option<Positive<Span>>,
}

#[derive(Default, Serialize)]
pub struct Body {
    units: Vec<Row>,
    machine: Option<Machine>,
}

#[derive(Serialize)]
struct Machine {
    total_bytes: Bytes,
    available_bytes: Bytes,
}

#[derive(Serialize)]
struct Row {
    name: String,
    root_pid: Option<Pid>,
    ownership: Method,
    bytes: Option<Bytes>,
    min_bytes: Bytes,
    max_bytes: Option<Bytes>,
    pss_bytes: Option<Bytes>,
    rss_bytes: Option<Bytes>,
    swap_bytes: Option<Bytes>,
    limit_bytes: Limit<Bytes>,
    over_for_seconds: Option<Span>,
    ok: Answer,
    members: Vec<Member>,
}

#[derive(Serialize)]
struct Member {
    pid: Pid,
    program: Option<String>,
    role: Option<String>,
    bytes: Option<Bytes>,
}

pub fn run(args: Args, cx: &Context) -> anyhow::Result<Report<Body>> {
    let (units, mut gaps) = units(&args.selector.into(), args.empty, cx);
    let question = Question {
        limit: args.limit,
        sustained: args.sustained,
        exact: cx.style.shows_good_news(),
        dir: cx.maybe_dir(),
    };
    let mut weighed = question.weigh(units);
    weighed.sort_by_key(|it| std::cmp::Reverse((it.within, it.footprint.total.high.unwrap_or(it.footprint.total.low))));
    if args.sustained.is_some()
        && !weighed.is_empty()
        && weighed.iter().all(|it| !it.limit.is_set() && it.within == Answer::Yes)
    {
        anyhow::bail!(Usage::new("--for needs a limit: give --limit, or select a job that has --max-mem"));
    }

    let answer = Answer::all(weighed.iter().map(|it| it.within)).unless_any(&gaps);
    gaps.extend(weighed.iter().flat_map(|it| it.gaps.iter().cloned()));
    let summary = summary(&weighed, answer);
    if answer == Answer::Yes && !cx.style.shows_good_news() {
        return Ok(Report::bare(Verdict::Under, summary));
    }

    let pids = weighed.iter().flat_map(|it| it.unit.census.pids());
    let programs: HashMap<Pid, Program> =
        describe(pids, &mut gaps).into_iter().map(|it| (it.stat.id.pid, it.program)).collect();
    let units: Vec<Row> = weighed.iter().map(|it| Row::new(it, &programs)).collect();
    let machine =
        machine::memory().map(|memory| Machine { total_bytes: memory.total, available_bytes: memory.available });

    let mut notes: Vec<String> = units.iter().filter_map(Row::trouble).collect();
    notes.extend(method_notes(units.iter().map(|unit| (&unit.name, unit.ownership))));
    notes.extend(machine.iter().map(|it| format!("machine: {} available of {}", it.available_bytes, it.total_bytes)));
    Ok(Report::new(answer.verdict(Verdict::Under, Verdict::Over), summary, Body { units, machine })
        .notes(notes)
        .blind(gaps))
}

/// The selected units, and why there may be others.
fn units(selector: &Selector, empty: EmptyArgs, cx: &Context) -> (Vec<Unit>, Vec<Blind>) {
    let mut selection = Selection::new(selector, cx.maybe_dir(), Purpose::Question);
    let mut gaps = if selector.chooses() || selector.narrows() {
        empty.gaps(&selection, selector, cx)
    } else {
        selection.gaps.clone()
    };
    let mut supervisors = Vec::new();
    if !selector.chooses() {
        let jobs = gaps.keep(cx.dir().and_then(|dir| dir.jobs())).unwrap_or_default();
        supervisors = jobs.iter().map(|job| job.id.supervisor).collect();
        process::applications(&mut selection, SurveyedJob::all(jobs), selector.narrows());
    }
    let mut units = selection.units(&supervisors);
    units.retain(|unit| !unit.census.is_vacant());
    (units, gaps)
}

fn summary(weighed: &[Weighed], answer: Answer) -> String {
    let units = words::count(weighed.len(), "unit");
    let limited: Vec<&Weighed> = weighed.iter().filter(|it| it.limit.is_set()).collect();
    let limit = |units: &[&Weighed]| match units {
        [first, rest @ ..] if rest.iter().all(|it| it.limit == first.limit) => first.limit.to_string(),
        _ => "their limits".to_owned(),
    };
    let over: Vec<&Weighed> = weighed.iter().filter(|it| it.within == Answer::No).collect();
    let total = || {
        weighed
            .iter()
            .filter(|it| it.unit.job.as_ref().is_none_or(|job| job.parents().is_empty() || weighed.len() == 1))
    };
    match answer {
        Answer::No => format!("{} of {units} over {}", over.len(), limit(&over)),
        Answer::Unknown if weighed.is_empty() => "how much memory it uses".to_owned(),
        Answer::Unknown => "whether every unit is within its limit".to_owned(),
        Answer::Yes if weighed.is_empty() => "nothing is running".to_owned(),
        Answer::Yes if limited.is_empty() => {
            format!("no limit set; {units}, {}", total().map(|it| it.footprint.total).sum::<Bounds<Bytes>>())
        }
        Answer::Yes if limited.len() < weighed.len() => {
            format!("{} of {units} within {}; the rest have no limit", limited.len(), limit(&limited))
        }
        Answer::Yes if weighed.iter().any(|it| it.over_for.is_some()) => {
            format!("{units}, none over {} for long enough", limit(&limited))
        }
        Answer::Yes => format!("{units} within {}", limit(&limited)),
    }
}

impl Row {
    fn new(
        Weighed { unit, footprint, limit, within, over_for, .. }: &Weighed,
        programs: &HashMap<Pid, Program>,
    ) -> Self {
        let member = |share: &process::Share| {
            let program = programs.get(&share.stat.id.pid);
            let (program, role) = (program.map(|it| it.label().to_owned()), program.and_then(Program::role));
            Member { pid: share.stat.id.pid, program, role, bytes: share.bytes.exact() }
        };
        Self {
            name: unit.name.clone(),
            root_pid: unit.root(),
            ownership: unit.census.method,
            bytes: footprint.total.exact(),
            min_bytes: footprint.total.low,
            max_bytes: footprint.total.high,
            pss_bytes: footprint.total_of(|shares| shares.pss),
            rss_bytes: footprint.rss(),
            swap_bytes: footprint.total_of(|shares| shares.swap),
            limit_bytes: *limit,
            over_for_seconds: over_for.and_then(Bounds::exact),
            ok: *within,
            members: footprint.shares.iter().map(member).collect(),
        }
    }

    fn total(&self) -> Bounds<Bytes> {
        Bounds { low: self.min_bytes, high: self.max_bytes }
    }

    fn biggest(&self) -> Option<String> {
        let Member { pid, program, role, bytes } = self.members.first()?;
        let role = role.as_ref().map(|role| format!(" {role}")).unwrap_or_default();
        let bytes = bytes.map(|bytes| format!(", {bytes}")).unwrap_or_default();
        Some(format!("{}{role} (pid {pid}{bytes})", cell(program.as_ref())))
    }

    fn trouble(&self) -> Option<String> {
        let so_far = self.over_for_seconds.map(|time| format!(", seen over for {time}")).unwrap_or_default();
        let line = || format!("{}: {}{so_far}; biggest is {}", self.name, self.total(), cell(self.biggest()));
        (self.ok == Answer::No || self.over_for_seconds.is_some()).then(line)
    }
}

impl output::Body for Body {
    const GAPS_LEAD: bool = true;

    fn metrics(&self) -> Vec<Metric> {
        const LEAST: Gauge = Gauge::new("memory_min_bytes", "The least that a job or application holds.");
        const LIMIT: Gauge = Gauge::new("memory_limit_bytes", "The limit that it is held to.");
        const WITHIN: Gauge = Gauge::new("memory_within_limit", "Whether it is within that limit.");
        let figures = |unit: &Row| {
            let mut figures = vec![
                Gauge::MEMORY.is(unit.bytes.map(Bytes::amount)),
                LEAST.is(unit.min_bytes.amount()),
                WITHIN.says(unit.ok),
            ];
            figures.extend(unit.limit_bytes.get().map(|limit| LIMIT.is(limit.amount())));
            figures.into_iter().map(|metric| metric.of("name", &unit.name)).collect::<Vec<_>>()
        };
        self.units.iter().flat_map(figures).collect()
    }

    fn tables(&self) -> Vec<Table> {
        let columns = [
            Column::text("UNIT"),
            Column::number("MEMORY"),
            Column::number("LIMIT").minor(),
            Column::number("PROCS").minor(),
            Column::number("PSS").minor(),
            Column::number("RSS").minor(),
            Column::text("OWNED BY").minor(),
            Column::text("BIGGEST"),
        ];
        let cells = |row: &Row| {
            [
                row.name.clone(),
                row.total().to_string(),
                row.limit_bytes.get().map_or("-".to_owned(), |limit| limit.to_string()),
                row.members.len().to_string(),
                cell(row.pss_bytes),
                cell(row.rss_bytes),
                row.ownership.to_string(),
                cell(row.biggest()),
            ]
        };
        vec![Table::new(columns, self.units.iter().map(cells))]
    }
}
