//! One run's totals, as `budget` and `run --report` show them.

use serde::Serialize;

use crate::check::budget::{self, Comparison};
use crate::model::{
    Answer, Ceilings, Count, Dollars, JobName, Method, Part, Quantity, Resource, Span, Spend, Tokens, words,
};
use crate::output::{Gauge, Metric};
use crate::store::{Ending, Job, Phase, Run, Totals};

/// Over less time than this, a rate says nothing about an hour.
const SHORTEST_BURN: Span = Span::secs(10);

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RunState {
    Waiting,
    Running,
    Paused,
    Lingering,
    Stopping,
    Lost,
    Ended,
}

impl RunState {
    pub fn of(job: &Job) -> Self {
        match job.record.as_ref().map(|record| record.phase) {
            _ if job.is_lost() => Self::Lost,
            _ if job.is_waiting() => Self::Waiting,
            _ if job.history.stop.is_some() => Self::Stopping,
            _ if job.ancestors().iter().chain([job]).any(|it| it.history.freeze.is_some()) => Self::Paused,
            Ok(Phase::Lingering { .. }) => Self::Lingering,
            _ => Self::Running,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Running => "running",
            Self::Paused => "paused",
            Self::Lingering => "lingering",
            Self::Stopping => "stopping",
            Self::Lost => "lost",
            Self::Ended => "ended",
        }
    }
}

/// Time, CPU and processes are `null` if only a bound is known, and that is under `at_least`. Tokens
/// and cost are always at least what they say, and `lower_bound` is set if more is known to be missing.
#[derive(Serialize)]
pub struct RunRow {
    pub name: String,
    /// The job that it is nested in, whose totals include its own.
    pub parent: Option<JobName>,
    pub state: RunState,
    pub ownership: Option<Method>,
    pub wall_seconds: Option<Span>,
    pub cpu_seconds: Option<Span>,
    processes: Option<Count>,
    helpers: Option<Count>,
    tokens: Option<Tokens>,
    pub cost_usd: Option<Dollars>,
    lower_bound: bool,
    pub tokens_per_hour: Option<Count>,
    pub cost_usd_per_hour: Option<Dollars>,
    spenders: Vec<Part>,
    unfinished_responses: u64,
    /// Copies of a `--through` program that got round its pool.
    bypasses: u64,
    at_least: AtLeast,
    ceilings: Ceilings,
    /// The ceilings that it is proven to be over.
    over: Vec<Resource>,
    #[serde(skip)]
    pub comparisons: [Comparison; 6],
    #[serde(skip)]
    pub spend: Spend,
}

#[derive(Serialize)]
struct AtLeast {
    wall_seconds: Span,
    cpu_seconds: Span,
    processes: Count,
}

impl RunRow {
    pub fn new(name: String, state: RunState, ownership: Option<Method>, totals: &Totals, ceilings: Ceilings) -> Self {
        let (comparisons, spend) = (budget::compare(totals, &ceilings), totals.spend.clone());
        let hourly = |amount: f64| {
            totals.wall.exact().filter(|wall| *wall >= SHORTEST_BURN).map(|wall| amount * 3600.0 / wall.amount())
        };
        let over = comparisons.iter().filter(|it| it.within == Answer::No).map(|it| it.resource);
        Self {
            name,
            parent: None,
            state,
            ownership,
            wall_seconds: totals.wall.exact(),
            cpu_seconds: totals.cpu.exact(),
            processes: totals.processes.exact(),
            helpers: totals.helpers.exact(),
            tokens: spend.tokens(),
            cost_usd: spend.cost(),
            lower_bound: !spend.gaps.is_empty() || !spend.unpriced.is_empty(),
            tokens_per_hour: spend
                .tokens()
                .and_then(|tokens| hourly(tokens.total as f64))
                .map(|rate| Count(rate as u64)),
            cost_usd_per_hour: spend.cost().and_then(|cost| hourly(cost.amount())).map(Dollars::from),
            spenders: spend.parts.clone(),
            unfinished_responses: spend.unfinished,
            bypasses: totals.bypasses,
            at_least: AtLeast {
                wall_seconds: totals.wall.low,
                cpu_seconds: totals.cpu.low,
                processes: totals.processes.low,
            },
            ceilings,
            over: over.chain((totals.bypasses > 0).then_some(Resource::Pool)).collect(),
            comparisons,
            spend,
        }
    }

    pub fn of_ended(run: &Run, ceilings: Ceilings) -> Self {
        let mut row = Self::new(run.name.to_string(), RunState::Ended, Some(run.ownership), &run.totals, ceilings);
        row.parent.clone_from(&run.parent);
        // These are not totals, so only the ending remembers that they were over.
        row.over
            .extend([Resource::Memory, Resource::Silence].into_iter().filter(|&it| run.ending == Ending::Limit(it)));
        row
    }

    pub fn is_under_way(&self) -> bool {
        self.state != RunState::Ended
    }

    pub fn within(&self) -> Answer {
        Answer::all(self.comparisons.iter().map(|it| it.within)).max(self.over.is_empty().into())
    }

    /// A line for each ceiling that it is over.
    pub fn overruns(&self) -> Vec<String> {
        self.excesses().iter().map(|excess| format!("{}: {excess}", self.name)).collect()
    }

    /// The same, without its name.
    pub fn excesses(&self) -> Vec<String> {
        let describe = |&resource: &Resource| match self.comparisons.iter().find(|it| it.resource == resource) {
            Some(comparison) => comparison.overrun(),
            None if resource == Resource::Pool => {
                format!("{} got round its pool", words::count(self.bypasses as usize, "copy"))
            }
            None => format!("stopped at {}", resource.flag()),
        };
        self.over.iter().map(describe).collect()
    }

    /// Its cost for a table, where it has spent anything.
    pub fn cost_cell(&self) -> String {
        self.cost_usd
            .map_or(if self.lower_bound { "?" } else { "-" }.to_owned(), |_| self.spend.cost_bounds().to_string())
    }

    pub fn metrics(&self) -> [Metric; 6] {
        const CPU: Gauge = Gauge::new("run_cpu_seconds", "The CPU time of a run's processes, living or ended.");
        const PROCESSES: Gauge = Gauge::new("run_processes", "How many processes a run has.");
        const TOKENS: Gauge = Gauge::new("run_tokens", "The least that a run's agents have used.");
        const WITHIN: Gauge = Gauge::new("run_within_ceilings", "Whether a run is within its ceilings.");
        let figures = [
            Gauge::WALL.is(self.wall_seconds.map(Quantity::amount)),
            CPU.is(self.cpu_seconds.map(Quantity::amount)),
            PROCESSES.is(self.processes.map(Quantity::amount)),
            TOKENS.is(self.tokens.map(|tokens| tokens.total as f64)),
            Gauge::COST.is(self.cost_usd.map(Quantity::amount)),
            WITHIN.says(self.within()),
        ];
        figures.map(|metric| metric.of("name", &self.name))
    }
}
