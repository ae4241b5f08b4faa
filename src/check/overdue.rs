//! A job that should run every so often, and has not even tried.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::calendar::Calendar;
use super::finding::{Finding, Kind, Outcome};
use crate::model::{Blind, JobName, Reading, Span};
use crate::store::{Job, Note, StateDir};
use crate::sys::clock;

/// A start that was tried and failed, and so left no run behind.
#[derive(Serialize, Deserialize)]
pub struct FailedStart {
    pub at: Timestamp,
}

impl Note for FailedStart {
    const KIND: &str = "failed-start";
}

/// When a job that has never been tried was first known to be expected.
#[derive(Serialize, Deserialize)]
struct Expected {
    since: Timestamp,
}

impl Note for Expected {
    const KIND: &str = "expected";
}

pub struct Schedule<'a> {
    pub name: &'a JobName,
    pub every: Span,
    pub late: Span,
    /// When the config that asks for it was last changed.
    pub configured: Timestamp,
}

impl Schedule<'_> {
    pub fn check(&self, dir: &StateDir, jobs: &[Job], calendar: &Calendar, outcome: &mut Outcome) {
        let id = self.name.as_str();
        let standing = calendar.of_job(dir, self.name).and_then(|calendar| {
            let (since, what) = match self.last_attempt(dir, jobs)? {
                Some(attempt) => (attempt, format!("last tried {}", calendar.ago(attempt))),
                None => (self.expected_since(dir, calendar.now)?, "never tried".to_owned()),
            };
            if calendar.is_future(since) {
                return Err(Blind::new(
                    "its last start",
                    format!("{since} is in the future; has the clock gone back?"),
                ));
            }
            Ok((since, calendar.counted_since(since), format!("{what}; it should run every {}", self.every)))
        });
        match standing {
            Err(cause) => outcome.unsure(id, cause),
            // Starts are recorded to the second.
            Ok((_, counted, why)) if counted <= self.every + self.late + Span::secs(1) => outcome.moving(id, why),
            Ok((since, counted, detail)) => {
                outcome.found(Finding {
                    kind: Kind::Overdue,
                    id: id.to_owned(),
                    since: Some(since),
                    for_seconds: Some(counted),
                    detail,
                });
            }
        }
    }

    fn last_attempt(&self, dir: &StateDir, jobs: &[Job]) -> Reading<Option<Timestamp>> {
        let mut latest = dir.last_run(self.name)?.map(|run| run.started);
        for job in jobs.iter().filter(|job| job.name() == self.name) {
            latest = latest.max(Some(job.record.as_ref().map_err(Clone::clone)?.started));
        }
        Ok(latest.max(dir.notes::<FailedStart>().get(&self.name.file_name())?.map(|failed| failed.at)))
    }

    /// Noted, so that editing the config does not start the wait again.
    fn expected_since(&self, dir: &StateDir, now: Timestamp) -> Reading<Timestamp> {
        let (notes, key) = (dir.notes::<Expected>(), self.name.file_name());
        if let Some(Expected { since }) = notes.get(&key)? {
            return Ok(since);
        }
        let since = clock::whole_seconds(self.configured.min(now));
        notes.set(&key, &Expected { since }).map(|()| since)
    }
}
