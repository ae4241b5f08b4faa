//! What every action did. There is one file a day, so nothing is ever rotated under a writer.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Run, StateDir, file};
use crate::model::{Answer, Blind, JobName, Reading, words};
use crate::sys::{clock, parallel, syslog};

/// Days with any entry, not calendar days: a clock that jumps ahead must not empty the journal.
const DAYS_KEPT: usize = 90;
/// How many names keep their last run and their output.
const NAMES_KEPT: usize = 1000;
/// Of each kind. Most notes are removed when they stop applying; this is for those of dropped watches.
const NOTES_KEPT: usize = 20_000;
/// With this many damaged lines, it is the day's file that is damaged.
const MOST_DAMAGED: usize = 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub time: Timestamp,
    pub action: String,
    pub ok: Answer,
    pub by: String,
    pub job: Option<JobName>,
    pub detail: String,
    /// For the entry that ends a run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<Run>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decision: Option<Decision>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Decision {
    pub chose: String,
    pub why: Option<String>,
    pub rejected: Vec<String>,
}

/// How far each day's file has been read.
#[derive(Default)]
pub struct Cursor(BTreeMap<String, Place>);

#[derive(Default)]
struct Place {
    offset: u64,
    lines: usize,
}

pub struct Journal {
    dir: Reading<StateDir>,
    by: String,
    /// Puts a line on standard error.
    complain: fn(&str),
}

impl Journal {
    pub fn new(dir: Reading<StateDir>, by: String, complain: fn(&str)) -> Self {
        Self { dir, by, complain }
    }

    /// Who the entries are by.
    pub fn author(&self) -> &str {
        &self.by
    }

    pub fn entry(&self, action: &str, ok: Answer, job: Option<&JobName>, detail: String) -> Entry {
        Entry {
            time: clock::wall(),
            action: action.to_owned(),
            ok,
            by: self.by.clone(),
            job: job.cloned(),
            detail,
            run: None,
            decision: None,
        }
    }

    pub fn record(&self, action: &str, ok: Answer, job: Option<&JobName>, detail: String) {
        self.write(&self.entry(action, ok, job, detail));
    }

    /// Never fails: an entry that cannot be written goes to standard error and the system log.
    pub fn write(&self, entry: &Entry) {
        _ = self.try_write(entry);
    }

    /// The same, and says whether it reached the journal.
    pub fn try_write(&self, entry: &Entry) -> Reading<()> {
        self.dir.as_ref().map_err(Clone::clone).and_then(|dir| dir.append_entry(entry)).inspect_err(|blind| {
            let job = entry.job.as_ref().map(|name| format!(" {name}")).unwrap_or_default();
            let line = format!("not journalled ({blind}): {}{job} by {}: {}", entry.action, entry.by, entry.detail);
            (self.complain)(&line);
            _ = syslog::warn(&line);
        })
    }
}

fn day_file(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d.jsonl").to_string()
}

impl StateDir {
    fn journal_path(&self) -> PathBuf {
        self.path().join("journal")
    }

    fn append_entry(&self, entry: &Entry) -> Reading<()> {
        let journal = self.prepare("journal")?;
        let first_today = file::append(&journal.join(day_file(entry.time)), true, entry)?;
        if first_today {
            let notes = file::names(&self.path().join("notes")).unwrap_or_default();
            notes.iter().for_each(|kind| self.prune(Path::new("notes").join(kind), NOTES_KEPT));
            let kinds = [
                ("journal", DAYS_KEPT),
                ("runs", NAMES_KEPT),
                ("output", 2 * NAMES_KEPT),
                ("holds", NOTES_KEPT),
                ("fuses", NOTES_KEPT),
            ];
            kinds.into_iter().for_each(|(kind, kept)| self.prune(kind, kept));
        }
        Ok(())
    }

    /// The entries past `cursor` and from `since` on that `wanted` accepts, oldest first, and what
    /// could not be read.
    pub fn entries(
        &self,
        cursor: &mut Cursor,
        since: Option<Timestamp>,
        wanted: impl Fn(&Entry) -> bool + Sync,
    ) -> Reading<(Vec<Entry>, Vec<Blind>)> {
        let first = since.filter(|since| since.as_second() > 0).map(day_file).unwrap_or_default();
        for name in file::names(&self.journal_path())? {
            if name >= first && name.ends_with(".jsonl") {
                cursor.0.entry(name).or_default();
            }
        }
        let wanted = |entry: &Entry| since.is_none_or(|since| entry.time >= since) && wanted(entry);
        let read = |(name, place): (&String, &mut Place)| place.read_on(&self.journal_path().join(name), wanted);
        let (entries, gaps): (Vec<_>, Vec<_>) =
            parallel::map(cursor.0.iter_mut().collect(), 2, read).into_iter().unzip();
        Ok((entries.into_iter().flatten().collect(), gaps.concat()))
    }
}

impl Place {
    fn read_on(&mut self, path: &Path, wanted: impl Fn(&Entry) -> bool) -> (Vec<Entry>, Vec<Blind>) {
        let bytes = match file::read_from(path, self.offset) {
            Ok(Some(bytes)) => bytes,
            unread => return (Vec::new(), Vec::from_iter(unread.err())),
        };
        let (mut entries, mut damaged) = (Vec::new(), Vec::new());
        for line in file::lines(&bytes) {
            *self = Self { offset: self.offset + line.len() as u64, lines: self.lines + 1 };
            match file::decode::<Entry>(line) {
                Ok(entry) if wanted(&entry) => entries.push(entry),
                Err(why) if damaged.len() < MOST_DAMAGED && !line.trim_ascii().is_empty() => {
                    damaged.push((self.lines, why))
                }
                _ => {}
            }
        }
        damaged.extend(file::ends_cut(path, &bytes).then_some((self.lines + 1, file::CUT)));
        let quoted = || words::quoted(&path.to_string_lossy());
        // In another locale, a dot matches no byte that is not part of a character.
        let blank_out = |(line, why)| {
            let repair = format!("LC_ALL=C sed -i '{line}s/.*/ /' {}", quoted());
            Blind::new(format!("line {line} of {}", path.display()), why).fix(repair)
        };
        let discard = |why| vec![Blind::new(path.display(), why).fix(format!("mv {0} {0}.damaged", quoted()))];
        let gaps = match damaged.len() {
            0 if self.offset == 0 && bytes.is_empty() && file::is_at_rest(path) => discard(file::CUT),
            MOST_DAMAGED.. => discard(file::DAMAGED),
            _ => damaged.into_iter().map(blank_out).collect(),
        };
        (entries, gaps)
    }
}
