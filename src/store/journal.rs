//! What every action did. There is one file a day, so nothing is ever rotated under a writer.

use std::collections::HashMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Run, StateDir, file};
use crate::model::{Answer, Blind, JobName, Reading};
use crate::sys::{clock, syslog};

/// Days with any entry, not calendar days: a clock that jumps ahead must not empty the journal.
const DAYS_KEPT: usize = 90;
/// How many names keep their last run and their output.
const NAMES_KEPT: usize = 1000;
/// Of each kind. Most notes are removed when they stop applying; this is for those of dropped watches.
const NOTES_KEPT: usize = 20_000;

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

/// How many bytes and lines of each day's file have been read.
#[derive(Default)]
pub struct Cursor(HashMap<String, (u64, usize)>);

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
            file::prune(&journal, DAYS_KEPT);
            file::prune(&self.path().join("runs"), NAMES_KEPT);
            file::prune(&self.path().join("output"), 2 * NAMES_KEPT);
            file::prune(&self.path().join("holds"), NOTES_KEPT);
            file::prune(&self.path().join("fuses"), NOTES_KEPT);
            let notes = self.path().join("notes");
            file::names(&notes).iter().flatten().for_each(|kind| file::prune(&notes.join(kind), NOTES_KEPT));
        }
        Ok(())
    }

    /// The entries past `cursor` and from `since` on that `wanted` accepts, oldest first, and what
    /// could not be read.
    pub fn entries(
        &self,
        cursor: &mut Cursor,
        since: Option<Timestamp>,
        wanted: impl Fn(&Entry) -> bool,
    ) -> Reading<(Vec<Entry>, Vec<Blind>)> {
        let first = since.filter(|since| since.as_second() > 0).map(day_file).unwrap_or_default();
        let (mut entries, mut gaps) = (Vec::new(), Vec::new());
        for name in file::names(&self.journal_path())?.iter().filter(|name| **name >= first && name.ends_with(".jsonl"))
        {
            let path = self.journal_path().join(name);
            let (offset, number) = cursor.0.entry(name.clone()).or_default();
            let bytes =
                crate::model::Gaps::keep(&mut gaps, file::read_from(&path, *offset)).flatten().unwrap_or_default();
            for line in file::lines(&bytes) {
                (*offset, *number) = (*offset + line.len() as u64, *number + 1);
                match file::decode::<Entry>(line) {
                    Err(_) if line.trim_ascii().is_empty() => {}
                    Ok(entry) if since.is_none_or(|since| entry.time >= since) && wanted(&entry) => entries.push(entry),
                    Ok(_) => {}
                    Err(why) => {
                        let quoted = crate::model::words::quoted(&path.to_string_lossy());
                        let repair = format!("sed -i '{number}s/.*//' {quoted}");
                        gaps.push(Blind::new(format!("line {number} of {}", path.display()), why).fix(repair));
                    }
                }
            }
        }
        Ok((entries, gaps))
    }
}
