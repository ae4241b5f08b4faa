//! One run's totals, as `budget` and `run --report` show them.

use serde::Serialize;

use crate::check::budget::{self, Comparison};
use crate::model::{Answer, Ceilings, Count, Method, Resource, Span};
use crate::store::{Ending, Job, Phase, Run, Totals};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RunState {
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
            _ if job.history.stop.is_some() => Self::Stopping,
            _ if job.ancestors().iter().chain([job]).any(|it| it.history.freeze.is_some()) => Self::Paused,
            Ok(Phase::Lingering { .. }) => Self::Lingering,
            _ => Self::Running,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Paused => "paused",
            Self::Lingering => "lingering",
            Self::Stopping => "stopping",
            Self::Lost => "lost",
            Self::Ended => "ended",
        }
    }
}

/// A figure that is only a bound is `null`, and what is known of it is under `at_least`.
#[derive(Serialize)]
pub struct RunRow {
    pub name: String,
    pub state: RunState,
    pub ownership: Method,
    wall_seconds: Option<Span>,
    cpu_seconds: Option<Span>,
    processes: Option<Count>,
    helpers: Option<Count>,
    tokens: Option<()>,
    cost_usd: Option<()>,
    at_least: AtLeast,
    ceilings: Ceilings,
    /// The ceilings that it is proven to be over.
    pub over: Vec<Resource>,
    #[serde(skip)]
    pub comparisons: [Comparison; 3],
}

#[derive(Serialize)]
struct AtLeast {
    wall_seconds: Span,
    cpu_seconds: Span,
    processes: Count,
}

impl RunRow {
    pub fn new(name: String, state: RunState, ownership: Method, totals: &Totals, ceilings: Ceilings) -> Self {
        let comparisons = budget::compare(totals, &ceilings);
        Self {
            name,
            state,
            ownership,
            wall_seconds: totals.wall.exact(),
            cpu_seconds: totals.cpu.exact(),
            processes: totals.processes.exact(),
            helpers: totals.helpers.exact(),
            tokens: None,
            cost_usd: None,
            at_least: AtLeast {
                wall_seconds: totals.wall.low,
                cpu_seconds: totals.cpu.low,
                processes: totals.processes.low,
            },
            ceilings,
            over: comparisons.iter().filter(|it| it.within == Answer::No).map(|it| it.resource).collect(),
            comparisons,
        }
    }

    pub fn of_ended(run: &Run, ceilings: Ceilings) -> Self {
        let mut row = Self::new(run.name.to_string(), RunState::Ended, run.ownership, &run.totals, ceilings);
        // Memory is not a total, so only the ending remembers that it was over.
        row.over.extend((run.ending == Ending::Limit(Resource::Memory)).then_some(Resource::Memory));
        row
    }

    pub fn within(&self) -> Answer {
        Answer::all(self.comparisons.iter().map(|it| it.within)).max(self.over.is_empty().into())
    }
}
