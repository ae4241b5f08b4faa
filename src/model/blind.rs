//! Reasons for not knowing, and the one kind of error that is the caller's to correct.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

/// A value, or the reason there is none.
pub type Reading<T> = Result<T, Blind>;

/// Something fleet could not see or do: what, why, and how to put it right.
#[derive(Clone, Debug, Eq, Serialize, Deserialize)]
pub struct Blind {
    pub what: String,
    pub why: String,
    pub fix: Option<String>,
    /// Whether the system refused or failed, which says nothing against the file: another try may read it.
    #[serde(skip)]
    pub may_pass: bool,
}

/// Two that say the same are the same, even if one of them has been stored.
impl PartialEq for Blind {
    fn eq(&self, other: &Self) -> bool {
        (&self.what, &self.why, &self.fix) == (&other.what, &other.why, &other.fix)
    }
}

impl Blind {
    pub fn new(what: impl Display, why: impl Display) -> Self {
        Self { what: what.to_string(), why: why.to_string(), fix: None, may_pass: false }
    }

    /// A failed file operation, as in `cannot write PATH: read-only file system`.
    pub fn io(verb: &str, path: &Path, error: impl Into<io::Error>) -> Self {
        let error = error.into();
        let may_pass = error.raw_os_error().is_some()
            && !matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::IsADirectory);
        Self { may_pass, ..Self::new(format!("cannot {verb} {}", path.display()), super::words::cause(&error)) }
    }

    pub fn fix(mut self, fix: impl Display) -> Self {
        self.fix = Some(fix.to_string());
        self
    }
}

impl Display for Blind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.what, self.why)
    }
}

impl std::error::Error for Blind {}

/// Turns a reading into an option without losing the reason it failed.
pub trait Gaps {
    fn keep<T>(&mut self, reading: Reading<T>) -> Option<T>;
}

impl Gaps for Vec<Blind> {
    fn keep<T>(&mut self, reading: Reading<T>) -> Option<T> {
        reading.map_err(|blind| self.push(blind)).ok()
    }
}

/// The command line is wrong.
#[derive(Debug, PartialEq, Eq)]
pub struct Usage(pub String);

impl Usage {
    pub fn new(message: impl Display) -> Self {
        Self(message.to_string())
    }
}

impl Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

/// A config that cannot be used is the caller's to correct.
impl From<Blind> for Usage {
    fn from(cause: Blind) -> Self {
        Self(cause.fix.as_ref().map_or_else(|| cause.to_string(), |fix| format!("{cause}; fix: {fix}")))
    }
}
