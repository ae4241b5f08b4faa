//! What coding agents have spent, read from their own logs.
//!
//! The formats are internal and change often, so unknown lines and fields are passed over, but a
//! response whose counts cannot be found is a gap. Decisions rest on parsed structure: a tool's
//! output can hold any text at all.

mod claude;
mod codex;
mod gemini;
mod ledger;
mod log;
mod places;
mod prices;
mod regular;
mod total;
mod unpacked;

use serde::{Deserialize, Serialize};

pub use ledger::Ledger;
pub use log::{Header, Log};
pub use places::{Homes, Shelf, all_logs};
pub use prices::Prices;
pub use regular::open_regular;
pub use total::Charge;

/// An agent whose logs can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
}

impl Agent {
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Claude, Self::Codex, Self::Gemini].into_iter().find(|agent| agent.name() == name)
    }
}

/// One conversation, with all its sub-agents.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Session {
    pub agent: Agent,
    pub id: String,
}

#[cfg(test)]
mod tests;
