//! How the last run of each name ended, and what it used.

use std::collections::BTreeSet;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{StateDir, file};
use crate::model::{Bounds, Ceilings, Count, JobName, Method, Reading, Resource, Span, Spend};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub name: JobName,
    /// The job that it was nested in, whose totals include its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<JobName>,
    pub started: Timestamp,
    pub ended: Timestamp,
    pub ended_exactly: Option<super::Stamp>,
    pub ending: Ending,
    /// What `fleet run` exited with, if it lived to.
    pub exit_code: Option<u8>,
    pub ownership: Method,
    pub output: Option<String>,
    pub totals: Totals,
    pub ceilings: Ceilings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "by", content = "of", rename_all = "kebab-case")]
pub enum Ending {
    Itself,
    Stop,
    Limit(Resource),
    /// `--leftovers fail` found some.
    Leftovers,
    /// It was stopped to be recycled, and could not be started again.
    Unreplaced,
    /// Its supervisor died, so nobody saw how it ended.
    Loss,
}

/// What a run has used, helpers included, living or ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Totals {
    pub wall: Bounds<Span>,
    pub cpu: Bounds<Span>,
    /// Alive now, or for a run that has ended, the most seen at once.
    pub processes: Bounds<Count>,
    pub helpers: Bounds<Count>,
    pub spend: Spend,
    /// Copies of a `--through` program that were seen without a slot.
    pub bypasses: u64,
}

impl Run {
    /// Whether its totals were made from files that had been damaged.
    pub fn rests_on_damage(&self) -> bool {
        self.totals.spend.gaps.iter().any(|gap| super::job::is_own_trouble(gap, &self.name))
    }

    pub fn has_failed(&self) -> bool {
        self.exit_code != Some(0) && self.ending != Ending::Stop
    }

    /// How it ended, in a word or two.
    pub fn outcome(&self) -> String {
        match (self.ending, self.exit_code) {
            (Ending::Itself, Some(code)) => format!("exited {code}"),
            (Ending::Stop, _) => "stopped".to_owned(),
            (Ending::Limit(resource), _) => format!("hit {}", resource.flag()),
            (Ending::Leftovers, _) => "left processes".to_owned(),
            (Ending::Unreplaced, _) => "was not replaced".to_owned(),
            (Ending::Itself | Ending::Loss, _) => "was lost".to_owned(),
        }
    }
}

impl Totals {
    pub fn unknown() -> Self {
        let (wall, cpu, processes, helpers) = (Bounds::UNKNOWN, Bounds::UNKNOWN, Bounds::UNKNOWN, Bounds::UNKNOWN);
        Self { wall, cpu, processes, helpers, spend: Spend::default(), bypasses: 0 }
    }
}

impl StateDir {
    fn run_path(&self, name: &JobName) -> PathBuf {
        self.path().join("runs").join(name.file_name())
    }

    pub fn last_run(&self, name: &JobName) -> Reading<Option<Run>> {
        file::read(&self.run_path(name)).map_err(|blind| blind.fix(name.reset_command()))
    }

    pub fn save_run(&self, run: &Run) -> Reading<()> {
        self.prepare("runs")?;
        // If it cannot be written, an earlier run must not pass for the last.
        file::replace(&self.run_path(&run.name), run).inspect_err(|_| _ = self.forget_run(&run.name))
    }

    pub fn forget_run(&self, name: &JobName) -> Reading<bool> {
        self.remove(&self.run_path(name))
    }

    /// The last runs that ended within `window`.
    pub fn runs_since(&self, window: Span) -> Reading<Vec<Reading<Run>>> {
        let is_old = |name: &JobName| {
            let written = self.run_path(name).symlink_metadata().and_then(|file| file.modified());
            written.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > window.0))
        };
        let recent = self.run_names()?.into_iter().filter(|name| !is_old(name));
        Ok(recent.filter_map(|name| self.last_run(&name).transpose()).collect())
    }

    /// The names that are running or have run, in order.
    pub fn known_names(&self) -> Reading<Vec<JobName>> {
        let names: BTreeSet<JobName> = self.job_ids()?.into_iter().map(|id| id.name).chain(self.run_names()?).collect();
        Ok(names.into_iter().collect())
    }

    /// The names that have run before.
    fn run_names(&self) -> Reading<Vec<JobName>> {
        Ok(file::names(&self.path().join("runs"))?
            .iter()
            .filter_map(|name| JobName::from_file_name(name).ok())
            .collect())
    }
}
