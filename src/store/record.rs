//! What a supervisor publishes about its job. It holds the program's name, never its arguments.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::ingest::usage::Homes;
use crate::model::{
    Allowance, Blind, Bounds, Ceilings, Conduct, JobId, Limit, Moment, OnLimit, OnPause, PoolName, ProcessId, Span,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub program: String,
    /// A hash of its command, which tells apart jobs that share a name.
    #[serde(default)]
    pub fingerprint: Option<u64>,
    pub started: Timestamp,
    pub started_exactly: Timestamp,
    pub began: Moment,
    /// How long the machine had been suspended, in all, when it began.
    pub slept_before: Span,
    /// The jobs that it is nested in, outermost first.
    pub parents: Vec<JobId>,
    pub cgroup: Option<String>,
    pub output: Option<String>,
    pub config: Option<String>,
    /// Where it works, where its agents would keep their logs, and the user's own prices.
    pub cwd: Option<String>,
    pub agent_homes: Homes,
    pub prices: Option<String>,
    /// The pools that bind it and all inside it, and those in which it holds a slot itself.
    pub pools: Vec<PoolName>,
    pub slots: Vec<PoolName>,
    pub through: Vec<String>,
    /// How long it and its helpers wait for a slot.
    pub patience: Allowance<Span>,
    pub ceilings: Ceilings,
    pub on_limit: OnLimit,
    #[serde(default)]
    pub conduct: Option<Conduct>,
    pub beat: Limit<Span>,
    pub on_pause: OnPause,
    pub phase: Phase,
    /// Children that the supervisor had before the job, such as the `tee` in `> >(tee log)`.
    pub strangers: Vec<ProcessId>,
    /// The CPU time of children that it had collected before the job.
    pub cpu_before: Span,
    /// Members and CPU time when last looked at. Without a cgroup, a lost job is known by these.
    pub seen: Vec<ProcessId>,
    pub cpu: Bounds<Span>,
    /// Why a limit is not being enforced.
    pub unmeasured: Vec<Blind>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "is", rename_all = "kebab-case")]
pub enum Phase {
    /// In a pool's queue, or a replacement that a pause is putting off.
    Waiting,
    /// Registered, and about to check the switch and start.
    Starting,
    Running,
    /// The first process has ended and others have not. They last used the CPU at `active`.
    Lingering {
        since: Moment,
        active: Moment,
    },
}
