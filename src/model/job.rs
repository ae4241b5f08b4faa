//! What a job is called, and the choices it was started with.

use std::fmt::{self, Display};
use std::str::FromStr;

use clap::ValueEnum;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str};
use serde::{Deserialize, Serialize};

use super::{Allowance, Bytes, Count, Dollars, Limit, ProcessId, Span, Usage};

/// Any text that fits in a file name once encoded. `../x` is a name like any other.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct JobName(String);

impl JobName {
    const LONGEST: usize = 180;

    /// The longest start of `text` that is a valid name.
    pub fn shortened(text: &str) -> Result<Self, Usage> {
        let mut name = Self(text.chars().take(Self::LONGEST).collect());
        while name.file_name().len() > Self::LONGEST {
            name.0.pop();
        }
        name.0.try_into()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The name as one path component, never hidden and never `..`.
    pub fn file_name(&self) -> String {
        const RESERVED: &AsciiSet = &CONTROLS.add(b'/').add(b'\\').add(b'%').add(b'@').add(b':');
        let encoded = percent_encoding::utf8_percent_encode(&self.0, RESERVED).to_string();
        match encoded.strip_prefix('.') {
            Some(rest) => format!("%2E{rest}"),
            None => encoded,
        }
    }

    pub fn from_file_name(encoded: &str) -> Result<Self, Usage> {
        percent_decode_str(encoded).decode_utf8_lossy().parse()
    }

    /// The name as it must be typed at a shell.
    pub fn quoted(&self) -> String {
        super::words::quoted(&self.0)
    }

    /// The command that clears what is on record for the name.
    pub fn reset_command(&self) -> String {
        format!("fleet reset {}{}", if self.0.starts_with('-') { "-- " } else { "" }, self.quoted())
    }
}

impl TryFrom<String> for JobName {
    type Error = Usage;

    fn try_from(text: String) -> Result<Self, Usage> {
        let name = Self(text);
        if name.0.trim().is_empty() {
            Err(Usage::new("a name cannot be empty"))
        } else if name.file_name().len() > Self::LONGEST {
            Err(Usage::new("this is too long for a name"))
        } else {
            Ok(name)
        }
    }
}

impl FromStr for JobName {
    type Err = Usage;

    fn from_str(text: &str) -> Result<Self, Usage> {
        text.to_owned().try_into()
    }
}

impl Display for JobName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A pool is named by the same rules as a job.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PoolName(JobName);

impl PoolName {
    pub fn from_file_name(encoded: &str) -> Result<Self, Usage> {
        JobName::from_file_name(encoded).map(Self)
    }

    pub fn file_name(&self) -> String {
        self.0.file_name()
    }

    pub fn quoted(&self) -> String {
        self.0.quoted()
    }
}

impl FromStr for PoolName {
    type Err = Usage;

    fn from_str(text: &str) -> Result<Self, Usage> {
        text.parse().map(Self)
    }
}

impl Display for PoolName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// One run of a job. It is also the name of the run's directory, so that a job whose files are
/// damaged can still be found, paused and stopped.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct JobId {
    pub supervisor: ProcessId,
    pub name: JobName,
}

impl Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}@{}", self.name.file_name(), self.supervisor)
    }
}

impl FromStr for JobId {
    type Err = Usage;

    fn from_str(text: &str) -> Result<Self, Usage> {
        let (name, supervisor) =
            text.split_once('@').ok_or_else(|| Usage::new(format!("{text:?} does not identify a job")))?;
        Ok(Self { name: JobName::from_file_name(name)?, supervisor: supervisor.parse()? })
    }
}

impl From<JobId> for String {
    fn from(id: JobId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for JobId {
    type Error = Usage;

    fn try_from(text: String) -> Result<Self, Usage> {
        text.parse()
    }
}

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum OnSilence {
    /// Leave it to `fleet stalled`
    Report,
    /// Stop the job, and exit 124
    Stop,
    /// Replace its processes with fresh ones
    Recycle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Leftovers {
    /// Wait until they end
    Wait,
    /// Stop them
    Stop,
    /// Stop them, and exit 1
    Fail,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_is_one_visible_path_component_and_comes_back_whole() {
        for text in ["../x", ".", "..", "a@b", "50%2F", "é\n\"x\"", "a\\b"] {
            let name: JobName = text.parse().unwrap();
            let file = name.file_name();
            assert!(!file.contains(['/', '@', '\n']) && !file.starts_with('.'), "{file}");
            assert_eq!(JobName::from_file_name(&file), Ok(name));
        }
    }

    #[test]
    fn a_long_default_name_is_cut_rather_than_refused() {
        let long = "é".repeat(500);
        assert!(long.parse::<JobName>().is_err());
        assert_eq!(JobName::shortened(&long).unwrap().as_str(), "é".repeat(30));
    }
}
