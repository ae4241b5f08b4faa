//! How a job is owned, and the choices it was started with.

use std::fmt::{self, Display};

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::{Allowance, Rating, Span};

/// How fleet knows which processes belong together, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    Cgroup,
    Subreaper,
    /// Where nothing adopts orphans: parentage, its session, its environment marker and the members last seen.
    Tracking,
    /// A lost job without a cgroup: its environment marker, and the members last seen.
    Marker,
    /// Processes outside any job: who is whose parent.
    Ancestry,
    /// A job in another PID namespace, of which only the lock can be seen.
    Lock,
}

impl Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Cgroup => "cgroup",
            Self::Subreaper => "subreaper",
            Self::Tracking => "tracking",
            Self::Marker => "marker",
            Self::Ancestry => "ancestry",
            Self::Lock => "lock",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OnPause {
    /// Freeze it
    Freeze,
    /// Let it and its helpers run to their end, but do not start it during a pause
    Finish,
    /// Start and run it whatever the switch says
    Ignore,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OnLimit {
    /// Stop the job, and exit 124
    Stop,
    /// For memory and process count, replace its processes with fresh ones; otherwise stop
    Recycle,
    /// Say so on stderr and in the journal, and let it run
    Report,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OnSilence {
    /// Leave it to `fleet stalled`
    Report,
    /// Stop the job, and exit 124
    Stop,
    /// Replace its processes with fresh ones
    Recycle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Leftovers {
    /// Wait until they end
    Wait,
    /// Stop them
    Stop,
    /// Stop them, and exit 1
    Fail,
}

/// When and how a supervisor steps in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conduct {
    pub mem_for: Allowance<Span>,
    pub beat_on_output: bool,
    pub on_silence: OnSilence,
    pub leftovers: Leftovers,
    pub grace: Allowance<Span>,
    pub rating: Rating,
}
