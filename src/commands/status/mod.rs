//! `fleet status`: every check, on one phone-sized screen, worst news first.

mod schedule;
mod survey;

use anyhow::Context as _;
use jiff::Timestamp;
use serde::{Serialize, Serializer};

use self::schedule::Pulse;
use self::survey::Survey;
use super::Context;
use super::shared::{RunRow, RunState, cell};
use crate::check::finding;
use crate::model::{
    Answer, Bounds, Bytes, Dollars, Gaps, JobName, Limit, Positive, Quantity, Report, Span, Verdict, words,
};
use crate::output::{self, Column, Gauge, Metric, Table};
use crate::store::{DrillResult, Pause};

const HELP: &str = "\
Examples:
  fleet status                         The whole fleet at a glance
  fleet status --changes --every 5m    For cron: one mail when the findings change
  fleet status --watch                 On a terminal
  fleet status --format prometheus

Exit status:
  0  healthy, which a paused or empty fleet is
  1  unhealthy
  2  the command line is wrong
  3  could not tell";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// Print only if the findings differ from those of the last such call. It counts as a scheduled check
    #[arg(long)]
    pub changes: bool,
    /// Say that this check is scheduled this often, so that its silence is a finding; `unlimited` retires it
    #[arg(long, value_name = "DURATION")]
    every: Option<Limit<Span>>,
    /// Show it again and again, this often
    #[arg(long, value_name = "DURATION", num_args = 0..=1, default_missing_value = "2s", conflicts_with = "every")]
    pub watch: Option<Positive<Span>>,
}

#[derive(Serialize)]
pub struct Body {
    findings: Vec<Concern>,
    paused: Answer,
    pause: Option<Pause>,
    jobs: Vec<JobRow>,
    watches: usize,
    last_drill: Option<DrillResult>,
    last_passed_drill: Option<Timestamp>,
    last_check: Option<Timestamp>,
    changed: Option<bool>,
}

impl Default for Body {
    fn default() -> Self {
        let (findings, pause, jobs, watches, last_drill, last_passed_drill, last_check, changed) = Default::default();
        Self {
            findings,
            paused: Answer::Unknown,
            pause,
            jobs,
            watches,
            last_drill,
            last_passed_drill,
            last_check,
            changed,
        }
    }
}

/// The worst comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    NotPaused,
    NotResumed,
    Drill,
    Over,
    Memory,
    Down,
    Fuse,
    NotReady,
    Stalled(finding::Kind),
    Failed,
    Unchecked,
    LongPause,
}

impl Kind {
    fn word(self) -> &'static str {
        match self {
            Self::NotPaused => "not-paused",
            Self::NotResumed => "not-resumed",
            Self::Drill => "drill",
            Self::Over => "over",
            Self::Memory => "memory",
            Self::Down => "down",
            Self::NotReady => "not-ready",
            Self::Fuse => "fuse",
            Self::Stalled(kind) => kind.word(),
            Self::Failed => "failed",
            Self::Unchecked => "unchecked",
            Self::LongPause => "long-pause",
        }
    }
}

impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.word())
    }
}

#[derive(Serialize)]
struct Concern {
    kind: Kind,
    id: String,
    detail: String,
    fix: Option<String>,
}

#[derive(Serialize)]
struct JobRow {
    name: JobName,
    state: RunState,
    wall_seconds: Option<Span>,
    memory_bytes: Option<Bytes>,
    cost_usd: Option<Dollars>,
    #[serde(skip)]
    cost: String,
}

impl JobRow {
    fn new(name: JobName, state: RunState, memory: Bounds<Bytes>, run: Option<&RunRow>) -> Self {
        let (wall_seconds, cost_usd) = (run.and_then(|it| it.wall_seconds), run.and_then(|it| it.cost_usd));
        let cost = run.map_or("-".to_owned(), RunRow::cost_cell);
        Self { name, state, wall_seconds, memory_bytes: memory.exact(), cost_usd, cost }
    }
}

pub fn run(args: &Args, cx: &Context) -> anyhow::Result<Report<Body>> {
    let dir = cx.dir().and_then(|dir| dir.is_plausible().map(|()| dir)).context("how the fleet is")?;
    let is_scheduled = args.changes && args.watch.is_none() || args.every.is_some();
    let Survey { mut body, mut gaps, harmless, notes, .. } = Survey::of(dir, is_scheduled, cx);
    if is_scheduled {
        gaps.keep(Pulse::record(dir, args.every));
    }
    if args.changes {
        let findings = body.findings.iter().map(|it| format!("{} {}", it.kind.word(), it.id));
        let changed = schedule::have_changed(dir, findings.chain(gaps.iter().map(|gap| gap.what.clone())));
        body.changed = Some(gaps.keep(changed).unwrap_or(true));
    }

    let answer = Answer::from(body.findings.is_empty()).unless_any(&gaps);
    let summary = match answer {
        Answer::No => format!("{}; {}", words::count(body.findings.len(), "finding"), body.headline()),
        Answer::Unknown => "whether all is well".to_owned(),
        Answer::Yes => body.headline(),
    };
    let lines = |it: &Concern| {
        [format!("{}: {}", it.id, it.detail)].into_iter().chain(it.fix.as_ref().map(|fix| format!("fix: {fix}")))
    };
    let notes: Vec<String> = body.findings.iter().flat_map(lines).chain(notes).collect();
    let report = Report::new(answer.verdict(Verdict::Healthy, Verdict::Unhealthy), summary, body);
    Ok(report.notes(notes).blind(gaps).blind(harmless))
}

impl Body {
    fn headline(&self) -> String {
        let mut parts =
            vec![if self.jobs.is_empty() { "no job".to_owned() } else { words::count(self.jobs.len(), "job") }];
        parts.extend((self.watches > 0).then(|| format!("{} watched", self.watches)));
        parts.extend(self.pause.as_ref().map(|_| "PAUSED".to_owned()));
        parts.join(", ")
    }
}

impl output::Body for Body {
    const GAPS_LEAD: bool = true;

    fn tables(&self) -> Vec<Table> {
        let columns = [
            Column::text("JOB"),
            Column::text("STATE"),
            Column::number("TIME").minor(),
            Column::number("MEMORY").minor(),
            Column::number("COST"),
        ];
        let cells = |it: &JobRow| {
            let time = it.wall_seconds.map(|time| Span::secs(time.0.as_secs()));
            [it.name.to_string(), it.state.word().to_owned(), cell(time), cell(it.memory_bytes), it.cost.clone()]
        };
        vec![Table::new(columns, self.jobs.iter().map(cells))]
    }

    fn is_news(&self) -> Option<bool> {
        self.changed
    }

    fn metrics(&self) -> Vec<Metric> {
        const FINDING: Gauge = Gauge::new("finding", "1 for each thing that is wrong.");
        const FINDINGS: Gauge = Gauge::new("findings", "How many things are wrong.");
        const JOBS: Gauge = Gauge::new("jobs", "How many jobs there are.");
        const DRILL: Gauge = Gauge::new("drill_passed_timestamp_seconds", "When a drill last passed.");
        let mut metrics = vec![Gauge::PAUSED.says(self.paused)];
        if self.paused != Answer::Unknown {
            metrics.extend([FINDINGS.is(self.findings.len() as f64), JOBS.is(self.jobs.len() as f64)]);
        }
        metrics.extend(self.last_passed_drill.map(|time| DRILL.is(time.as_second() as f64)));
        metrics.extend(self.findings.iter().map(|it| FINDING.is(1.0).of("kind", it.kind.word()).of("id", &it.id)));
        for job in &self.jobs {
            let figures = [
                Gauge::WALL.is(job.wall_seconds.map(Quantity::amount)),
                Gauge::MEMORY.is(job.memory_bytes.map(Quantity::amount)),
                Gauge::COST.is(job.cost_usd.map(Quantity::amount)),
            ];
            metrics.extend(figures.map(|metric| metric.of("name", &job.name)));
        }
        metrics
    }
}
