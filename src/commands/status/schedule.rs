//! What scheduled checks leave behind: that they are being made, and what they last found.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::model::{Limit, Reading, Span};
use crate::store::{Note, Stamp, StateDir, key_for};

const KEY: &str = "last";
const GAPS_KEPT: usize = 8;

#[derive(Serialize, Deserialize)]
pub struct Pulse {
    pub at: Stamp,
    /// What `--every` promised.
    every: Option<Span>,
    is_retired: bool,
    /// Between the latest checks.
    gaps: Vec<Span>,
}

impl Note for Pulse {
    const KIND: &str = "checks";
}

impl Pulse {
    pub fn last(dir: &StateDir) -> Reading<Option<Self>> {
        dir.notes().get(KEY)
    }

    pub fn record(dir: &StateDir, every: Option<Limit<Span>>) -> Reading<()> {
        let (at, last) = (Stamp::now()?, Self::last(dir).ok().flatten());
        let mut gaps: Vec<Span> =
            last.iter().flat_map(|it| [it.at.age(at)].into_iter().chain(it.gaps.clone())).collect();
        gaps.truncate(GAPS_KEPT);
        let is_retired = every.is_some_and(|every| !every.is_set());
        let every = every.map_or(last.and_then(|last| last.every), Limit::get);
        dir.notes().set(KEY, &Self { at, every, is_retired, gaps })
    }

    /// The age at which the checker must be taken for dead.
    pub fn patience(&self) -> Option<Span> {
        let patience = match (self.every, self.gaps.iter().max()) {
            (Some(every), _) => every + every,
            (None, Some(longest)) if self.gaps.len() > 1 => Span(longest.0 * 3).max(Span::secs(600)),
            (None, _) => Span::secs(25 * 3600),
        };
        (!self.is_retired).then_some(patience)
    }
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Reported {
    keys: BTreeSet<String>,
}

impl Note for Reported {
    const KIND: &str = "reported";
}

/// Whether `findings` differ from those of the last such call.
pub fn have_changed(dir: &StateDir, findings: impl Iterator<Item = String>) -> Reading<bool> {
    let (notes, now) = (dir.notes::<Reported>(), Reported { keys: findings.map(|it| key_for(&it)).collect() });
    if notes.get(KEY).is_ok_and(|before| before.unwrap_or_default() == now) {
        return Ok(false);
    }
    notes.set(KEY, &now).map(|()| true)
}
