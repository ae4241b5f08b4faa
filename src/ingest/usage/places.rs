//! Where agents keep their logs, and finding the new ones without reading every directory each time.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, Metadata};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::Agent;
use crate::model::Blind;

/// File times come from a coarser clock than fleet's, and on some file systems are whole seconds.
pub(super) const COARSENESS: Duration = Duration::from_secs(2);

/// Each agent's home directories.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Homes(BTreeSet<(Agent, String)>);

impl Homes {
    /// The homes that agents would use under an environment.
    pub fn under(variable: impl Fn(&str) -> Option<String>) -> Self {
        let variable = |name| variable(name).filter(|value| !value.is_empty());
        let home = variable("HOME").or_else(|| Some(std::env::home_dir()?.to_str()?.to_owned()));
        let in_home = |name: &str| home.as_ref().map(|home| format!("{home}/{name}"));
        let homes = [
            (Agent::Claude, variable("CLAUDE_CONFIG_DIR").or_else(|| in_home(".claude"))),
            (Agent::Codex, variable("CODEX_HOME").or_else(|| in_home(".codex"))),
            (
                Agent::Gemini,
                variable("GEMINI_CLI_HOME").map(|home| format!("{home}/.gemini")).or_else(|| in_home(".gemini")),
            ),
        ];
        Self(
            homes
                .into_iter()
                .filter_map(|(agent, home)| Some((agent, std::path::absolute(home?).ok()?.to_str()?.to_owned())))
                .collect(),
        )
    }

    pub fn of(&self, agent: Agent) -> impl Iterator<Item = &Path> {
        self.0.iter().filter(move |(whose, _)| *whose == agent).map(|(_, home)| Path::new(home))
    }

    pub fn extend(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    /// The directories that hold all their logs.
    pub fn log_directories(&self) -> Vec<PathBuf> {
        let inside = |agent| match agent {
            Agent::Claude => &["projects"][..],
            Agent::Codex => &["sessions", "archived_sessions"],
            Agent::Gemini => &["tmp"],
        };
        self.0
            .iter()
            .flat_map(|(agent, home)| inside(*agent).iter().map(move |name| Path::new(home).join(name)))
            .collect()
    }
}

impl Agent {
    /// Whose log a file is by its name, if it is one.
    pub fn of_log(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        let in_chats = path.ancestors().skip(1).take(2).any(|above| above.ends_with("chats"));
        // A rotated log has a number or a date at its end, and may be compressed.
        let plain = name.trim_end_matches(".gz").trim_end_matches(".zst");
        let plain = plain.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
        let name = if plain.ends_with(".jsonl") { plain } else { name };
        match name.rsplit_once('.')?.1 {
            "jsonl" if name.starts_with("rollout-") => Some(Self::Codex),
            "jsonl" | "json" if in_chats => Some(Self::Gemini),
            "jsonl" if name != "journal.jsonl" && name != "history.jsonl" => Some(Self::Claude),
            _ => None,
        }
    }

    /// Whose log opens with this line, if that shows.
    pub(super) fn of_opening(line: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Marks {
            r#type: Option<IgnoredAny>,
            payload: Option<IgnoredAny>,
            project_hash: Option<IgnoredAny>,
            session_id: Option<IgnoredAny>,
            leaf_uuid: Option<IgnoredAny>,
            snapshot: Option<IgnoredAny>,
        }
        let marks: Marks = serde_json::from_slice(line).ok()?;
        match marks {
            Marks { project_hash: Some(_), .. } => Some(Self::Gemini),
            Marks { r#type: None, .. } => None,
            _ if marks.session_id.or(marks.leaf_uuid).or(marks.snapshot).is_some() => Some(Self::Claude),
            _ => marks.payload.map(|_| Self::Codex),
        }
    }
}

pub(super) fn is_written_since(file: &Metadata, since: Timestamp) -> bool {
    file.modified().ok().and_then(|time| Timestamp::try_from(time + COARSENESS).ok()).is_none_or(|time| time >= since)
}

/// Directories as they were last listed.
#[derive(Default)]
pub struct Shelf {
    listings: HashMap<PathBuf, Listing>,
    pub gaps: Vec<Blind>,
}

#[derive(Default)]
struct Listing {
    /// The directory's time, once it is old enough that any change would alter it.
    settled: Option<SystemTime>,
    files: BTreeSet<PathBuf>,
    directories: Vec<PathBuf>,
}

impl Shelf {
    fn look(&mut self, directory: &Path, new: &mut Vec<PathBuf>) -> Vec<PathBuf> {
        let listing = self.listings.entry(directory.to_owned()).or_default();
        let mut list = || {
            let modified = fs::metadata(directory)?.modified()?;
            if listing.settled != Some(modified) {
                listing.directories.clear();
                for entry in fs::read_dir(directory)? {
                    let (entry, path) = entry.and_then(|entry| Ok((entry.file_type()?, entry.path())))?;
                    if entry.is_dir() || entry.is_symlink() && path.is_dir() {
                        listing.directories.push(path);
                    } else if listing.files.insert(path.clone()) {
                        new.push(path);
                    }
                }
                listing.settled = Some(modified).filter(|time| time.elapsed().is_ok_and(|age| age > COARSENESS));
            }
            Ok::<_, std::io::Error>(listing.directories.clone())
        };
        list().unwrap_or_else(|error| {
            let is_absent = matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory);
            self.gaps.extend((!is_absent).then(|| Blind::io("list", directory, error)));
            Vec::new()
        })
    }

    /// The directories directly inside one.
    pub fn directories(&mut self, directory: &Path) -> Vec<PathBuf> {
        self.look(directory, &mut Vec::new())
    }

    /// The files in `directory`, and as far as `depth` below it, that have not been returned before.
    pub fn new_files(&mut self, directory: &Path, depth: usize) -> Vec<PathBuf> {
        let mut new = Vec::new();
        let below = self.look(directory, &mut new);
        for inner in below.iter().filter(|inner| depth > 0 && !inner.ends_with("tool-results")) {
            new.extend(self.new_files(inner, depth - 1));
        }
        new
    }

    /// The same, for logs written since a time.
    pub fn new_logs(&mut self, directory: &Path, depth: usize, since: Timestamp) -> Vec<(Agent, PathBuf)> {
        let is_recent =
            |path: &Path| since == Timestamp::MIN || !path.metadata().is_ok_and(|file| !is_written_since(&file, since));
        let mut files = self.new_files(directory, depth);
        // Codex expands a compressed log to resume it, and may leave the older form beside it.
        files.retain(|path| path.extension().is_none_or(|it| it != "zst") || !path.with_extension("").exists());
        files
            .into_iter()
            .filter_map(|path| Some((Agent::of_log(&path)?, path)))
            .filter(|(_, path)| is_recent(path))
            .collect()
    }
}

/// The logs at or below `places` that were written since a time, and why there may be others.
pub fn all_logs(places: &[PathBuf], since: Timestamp) -> (Vec<(Agent, PathBuf)>, Vec<Blind>) {
    let mut shelf = Shelf::default();
    let mut logs: Vec<_> = places
        .iter()
        .filter(|place| place.exists() && !place.is_dir())
        .map(|file| (Agent::of_log(file).unwrap_or(Agent::Claude), file.clone()))
        .collect();
    logs.extend(places.iter().flat_map(|place| shelf.new_logs(place, 32, since)));
    (logs, shelf.gaps)
}
