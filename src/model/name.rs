//! What jobs and pools are called.

use std::fmt::{self, Display};
use std::str::FromStr;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str};
use serde::{Deserialize, Serialize};

use super::{ProcessId, Usage};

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
