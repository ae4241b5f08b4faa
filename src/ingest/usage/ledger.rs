//! Many logs as one total, with each response counted once and never forgotten.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Agent, Charge, Log, Prices, total};
use crate::model::{Blind, Spend, hash};
use crate::sys::parallel;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ledger {
    logs: BTreeMap<String, Log>,
    #[serde(skip)]
    unread: Vec<Blind>,
    #[serde(skip)]
    changed: BTreeSet<String>,
}

impl Ledger {
    pub fn has(&self, path: &Path) -> bool {
        self.logs.contains_key(&*path.to_string_lossy())
    }

    pub fn add(&mut self, agent: Agent, path: &Path) {
        self.logs.entry(path.to_string_lossy().into_owned()).or_insert_with(|| Log::new(agent, path));
    }

    pub fn logs(&self) -> impl Iterator<Item = (&Path, &Log)> {
        self.logs.iter().map(|(path, log)| (Path::new(path), log))
    }

    pub fn all_changed(self) -> Self {
        Self { changed: self.logs.keys().cloned().collect(), ..self }
    }

    /// Divides it into `count` numbered parts, less those that have not changed since it was loaded.
    pub fn changed_parts(&self, count: usize) -> impl Iterator<Item = (usize, Self)> {
        let part_of = move |path: &String| hash([path]) as usize % count;
        let numbers: Vec<usize> = self.logs.keys().map(part_of).collect();
        self.changed.iter().map(part_of).collect::<BTreeSet<_>>().into_iter().map(move |part| {
            let own = self.logs.iter().zip(&numbers).filter(|&(_, &number)| number == part);
            (part, Self { logs: own.map(|((path, log), _)| (path.clone(), log.clone())).collect(), ..Self::default() })
        })
    }

    /// Drops the logs whose files are gone and whose every response is from before `time`.
    pub fn forget_before(&mut self, time: Timestamp) {
        let is_old = |log: &Log| log.responses.values().all(|response| response.at < Some(time.as_millisecond()));
        self.logs.retain(|path, log| !is_old(log) || Path::new(path).exists());
    }

    /// Drops the files that are gone, and in which nothing could be read.
    pub fn forget_strays(&mut self) {
        let is_stray = |log: &Log| log.responses.is_empty() && log.fault(Timestamp::MIN).is_some();
        self.logs.retain(|path, log| !is_stray(log) || Path::new(path).try_exists().unwrap_or(true));
    }

    /// Takes in what another reader counted, which it may have read from a file that is gone now.
    pub fn absorb(&mut self, other: Self) {
        for (path, log) in other.logs {
            self.logs.entry(path).and_modify(|own| own.absorb(&log)).or_insert(log);
        }
    }

    /// Reads what is new in every log written since `since`, and says whether anything was.
    pub fn catch_up(&mut self, since: Timestamp) -> bool {
        let (mut behind, mut bytes, mut unread) = (Vec::new(), 0, Vec::new());
        let files = parallel::map(self.logs.keys().collect(), 200, std::fs::metadata);
        for ((path, log), file) in self.logs.iter_mut().zip(files) {
            match file {
                Ok(file) if log.is_behind(&file) && super::places::is_written_since(&file, since) => {
                    bytes += file.len() as usize;
                    self.changed.insert(path.clone());
                    behind.push((file.len(), Path::new(path), log));
                }
                Err(error) if error.kind() != ErrorKind::NotFound => {
                    unread.push(Blind::io("read", Path::new(path), error))
                }
                _ => {}
            }
        }
        // The longest first, so that the threads finish together.
        behind.sort_unstable_by_key(|&(length, ..)| std::cmp::Reverse(length));
        let (any, per_megabyte) = (!behind.is_empty(), (behind.len() << 20) / bytes.max(1));
        let read = |(_, path, log): (_, &Path, &mut Log)| {
            let failure = log.catch_up(path).err().filter(|error| error.kind() != ErrorKind::NotFound);
            failure.map(|error| Blind::io("read", path, error))
        };
        unread.extend(parallel::map(behind, per_megabyte.max(1), read).into_iter().flatten());
        std::mem::replace(&mut self.unread, unread) != self.unread || any
    }

    /// The threads whose logs are needed to tell a replay from new work, and are not here.
    pub fn missing_parents(&self) -> BTreeSet<&str> {
        let threads: BTreeSet<&str> = self.logs.values().filter_map(|log| log.header.thread.as_deref()).collect();
        self.logs
            .values()
            .filter_map(|log| log.header.parent.as_deref())
            .filter(|parent| !threads.contains(parent))
            .collect()
    }

    /// The logs of those threads among `all`, which is asked for only if some are missing.
    pub fn parents_among(&self, all: impl FnOnce() -> Vec<(Agent, PathBuf)>) -> Vec<(Agent, PathBuf)> {
        let missing = self.missing_parents();
        let mut logs = if missing.is_empty() { Vec::new() } else { all() };
        logs.retain(|(_, path)| {
            !self.has(path) && missing.iter().any(|id| path.to_string_lossy().contains(&format!("-{id}")))
        });
        logs
    }

    /// Totals the logs that `charge` accepts.
    pub fn total(&self, prices: &Prices, charge: impl Fn(&Log) -> Option<Charge>) -> Spend {
        let mut spend = total::of(&self.logs, prices, charge);
        spend.gaps.splice(..0, self.unread.iter().cloned());
        spend
    }
}
