//! Is a unit over its memory limit, and has it been for long enough?

use serde::{Deserialize, Serialize};

use crate::model::{Answer, Blind, Bounds, Bytes, Gaps, Limit, Moment, Positive, ProcessId, Reading, Span};
use crate::process::{Footprint, Precision, Unit};
use crate::store::{Note, StateDir};
use crate::sys::clock;
use crate::sys::table::{ProcessTable, Unread};

/// When a unit was first seen over a limit, if it has not been seen under it since.
#[derive(Serialize, Deserialize)]
struct Over {
    since: Moment,
}

impl Note for Over {
    const KIND: &str = "over";
}

pub struct Question<'a> {
    /// If absent, each job's own `--max-mem`.
    pub limit: Option<Limit<Bytes>>,
    pub sustained: Option<Positive<Span>>,
    /// Whether the figures will be shown even when all is well.
    pub exact: bool,
    pub dir: &'a Reading<StateDir>,
}

pub struct Weighed {
    pub unit: Unit,
    pub footprint: Footprint,
    pub limit: Limit<Bytes>,
    pub within: Answer,
    /// How long it has been seen over, where that matters.
    pub over_for: Option<Bounds<Span>>,
    pub gaps: Vec<Blind>,
}

impl Question<'_> {
    pub fn weigh(&self, units: Vec<Unit>) -> Vec<Weighed> {
        let precision =
            |unit| self.limit_of(unit).ok().filter(|_| !self.exact).map_or(Precision::Exact, Precision::Against);
        let subjects: Vec<_> = units.iter().map(|unit| (&unit.census, precision(unit))).collect();
        let footprints = Footprint::measure_all(&subjects);
        units.into_iter().zip(footprints).map(|(unit, footprint)| self.judge(unit, footprint)).collect()
    }

    fn limit_of(&self, unit: &Unit) -> Reading<Limit<Bytes>> {
        match (self.limit, &unit.job) {
            (None, Some(job)) => job.record.as_ref().map(|record| record.ceilings.memory_bytes).map_err(Clone::clone),
            (limit, _) => Ok(limit.unwrap_or_default()),
        }
    }

    fn judge(&self, unit: Unit, footprint: Footprint) -> Weighed {
        let mut gaps = Vec::new();
        let limit = gaps.keep(self.limit_of(&unit));
        gaps.extend(footprint.gaps.iter().cloned());

        let mut within = limit.map_or(Answer::Unknown, |limit| footprint.total.within(limit));
        let limit = limit.unwrap_or_default();
        let key = limit.get().map(|Bytes(limit)| format!("{}@{limit}", unit.anchor));
        let mut over_for = None;
        match (within, key, self.sustained) {
            (Answer::Yes, Some(key), _) => {
                let forgotten = self.dir.clone().and_then(|dir| dir.notes::<Over>().remove(&key));
                gaps.extend(forgotten.err().filter(|_| self.sustained.is_some()));
            }
            (Answer::No, Some(key), Some(window)) => {
                over_for = gaps.keep(self.first_seen_over(&key)).map(|since| match &unit.job {
                    Some(job) => job.active_since(since, &mut gaps),
                    None => Bounds::exactly(clock::now() - since),
                });
                within = over_for.map_or(Answer::Unknown, |time| time.within(window.into()));
            }
            _ => {}
        }
        Weighed { unit, footprint, limit, within, over_for, gaps }
    }

    fn first_seen_over(&self, key: &str) -> Reading<Moment> {
        let notes = self.dir.as_ref().map_err(Clone::clone)?.notes::<Over>();
        if let Some(Over { since }) = notes.get(key)? {
            return Ok(since);
        }
        let table = ProcessTable::get()?;
        let has_ended = |id: ProcessId| {
            id.realm.boot != table.realm().boot
                || id.realm == table.realm() && table.recheck(id).err() == Some(Unread::Gone)
        };
        let anchor = |key: &str| key.split('@').next()?.parse().ok();
        let lost: Vec<ProcessId> =
            self.dir.iter().flat_map(StateDir::job_ids).flatten().map(|id| id.supervisor).collect();
        for stale in
            notes.keys()?.iter().filter(|key| anchor(key).is_some_and(|id| has_ended(id) && !lost.contains(&id)))
        {
            notes.remove(stale)?;
        }
        let since = clock::now();
        notes.set(key, &Over { since }).map(|()| since)
    }
}
