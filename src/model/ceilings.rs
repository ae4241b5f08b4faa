//! What a job may use.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::{Allowance, Bytes, Count, Dollars, Limit, Span};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ceilings {
    pub wall_seconds: Limit<Span>,
    pub cpu_seconds: Limit<Span>,
    pub processes: Limit<Count>,
    pub memory_bytes: Limit<Bytes>,
    pub tokens: Limit<Count>,
    pub cost_usd: Limit<Dollars>,
    pub helpers: Allowance<Count>,
}

impl Ceilings {
    pub fn is_cumulative(&self) -> bool {
        self.limits_spend() || self.wall_seconds.is_set() || self.cpu_seconds.is_set() || self.helpers.most().is_some()
    }

    pub fn limits_spend(&self) -> bool {
        self.tokens.is_set() || self.cost_usd.is_set()
    }
}

/// Something a ceiling can be put on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Resource {
    Time,
    Cpu,
    Processes,
    Memory,
    Tokens,
    Cost,
    Helpers,
    Pool,
    Silence,
}

impl Resource {
    /// Whether it is used up for good, as opposed to a level that a fresh start brings down.
    pub fn is_cumulative(self) -> bool {
        matches!(self, Self::Time | Self::Cpu | Self::Tokens | Self::Cost | Self::Helpers)
    }

    pub fn flag(self) -> &'static str {
        match self {
            Self::Time => "--max-time",
            Self::Cpu => "--max-cpu",
            Self::Processes => "--max-procs",
            Self::Memory => "--max-mem",
            Self::Tokens => "--max-tokens",
            Self::Cost => "--max-cost",
            Self::Helpers => "--max-helpers",
            Self::Pool => "--pool",
            Self::Silence => "--beat",
        }
    }
}

impl Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Time => "time",
            Self::Cpu => "CPU",
            Self::Processes => "processes",
            Self::Memory => "memory",
            Self::Tokens => "tokens",
            Self::Cost => "cost",
            Self::Helpers => "helpers",
            Self::Pool => "pool",
            Self::Silence => "silence",
        })
    }
}
