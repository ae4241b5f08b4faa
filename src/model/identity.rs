//! What makes a process that process and no other.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Usage;

/// A process number. Never zero or negative, which `kill` would read as "many".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "i32")]
pub struct Pid(i32);

impl Pid {
    pub const INIT: Self = Self(1);

    pub fn new(raw: i32) -> Option<Self> {
        (raw > 0).then_some(Self(raw))
    }

    pub fn raw(self) -> i32 {
        self.0
    }
}

impl TryFrom<i32> for Pid {
    type Error = Usage;

    fn try_from(raw: i32) -> Result<Self, Usage> {
        Self::new(raw).ok_or_else(|| Usage::new("a pid is one whole number above zero"))
    }
}

impl FromStr for Pid {
    type Err = Usage;

    fn from_str(text: &str) -> Result<Self, Usage> {
        text.trim().parse().unwrap_or(0).try_into()
    }
}

impl Display for Pid {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Uid(pub u32);

impl Uid {
    pub const ROOT: Self = Self(0);
}

/// One PID namespace during one boot: the place in which a pid means something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Realm {
    /// The first half of the kernel's boot id.
    pub boot: u64,
    pub namespace: u64,
}

/// One process, for all time. Start ticks, unlike a computed start time, survive clock steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct ProcessId {
    pub realm: Realm,
    pub ticks: u64,
    pub pid: Pid,
}

impl Display for ProcessId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Realm { boot, namespace } = self.realm;
        write!(f, "{boot:016x}-{namespace}-{}-{}", self.pid, self.ticks)
    }
}

impl FromStr for ProcessId {
    type Err = Usage;

    fn from_str(text: &str) -> Result<Self, Usage> {
        let parse = || {
            let [boot, namespace, pid, ticks] = text.split('-').collect::<Vec<_>>()[..] else { return None };
            let realm = Realm { boot: u64::from_str_radix(boot, 16).ok()?, namespace: namespace.parse().ok()? };
            Some(Self { realm, pid: pid.parse().ok()?, ticks: ticks.parse().ok()? })
        };
        parse().ok_or_else(|| Usage::new(format!("{text:?} does not identify a process")))
    }
}

impl From<ProcessId> for String {
    fn from(id: ProcessId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for ProcessId {
    type Error = Usage;

    fn try_from(text: String) -> Result<Self, Usage> {
        text.parse()
    }
}
