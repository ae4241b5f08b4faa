//! What a switch says: who paused, why, how strongly and for how long.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Ordered by strength.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// Nothing new starts; running jobs and their helpers finish.
    Drain,
    Freeze,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pause {
    pub since: Timestamp,
    /// Unknown for a file that another program made.
    pub by: Option<String>,
    pub reason: Option<String>,
    pub mode: Mode,
    pub until: Option<Timestamp>,
    /// When a freeze gives way to a drain that outlasts it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub frozen_until: Option<Timestamp>,
    /// From when `resume --if-idle` may lift it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until_idle_from: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drill: Option<Drilled>,
}

/// What a pause has to do with a drill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Drilled {
    /// It is the drill's own.
    Own,
    /// Someone paused on top of what may be the drill's, so the drill must leave it.
    Overtaken,
}

impl Pause {
    /// A freeze with no end and no explanation, as `touch` makes.
    pub fn plain(since: Timestamp) -> Self {
        let (by, reason, until, frozen_until, until_idle_from, drill) = Default::default();
        Self { since, by, reason, mode: Mode::Freeze, until, frozen_until, until_idle_from, drill }
    }

    pub fn is_a_drill(&self) -> bool {
        self.drill == Some(Drilled::Own)
    }

    /// The two as one pause, at least as strong and as long as each.
    pub fn merge(self, later: Self) -> Self {
        let (firm, drill) = (self.firm_until().max(later.firm_until()), later.drill.or(self.drill));
        let (until, frozen_until) = (self.end().max(later.end()), self.thaw().max(later.thaw()));
        let (by, reason) = if later.reason.is_some() { (later.by, later.reason) } else { (self.by, self.reason) };
        let (mode, frozen_until) = (self.mode.max(later.mode), frozen_until.filter(|&thaw| thaw < until));
        Self {
            since: self.since,
            by,
            reason,
            mode,
            until: Some(until).filter(|&until| until < Timestamp::MAX),
            frozen_until,
            until_idle_from: Some(firm).filter(|&firm| firm < until),
            drill,
        }
    }

    /// Whether it is at least as strong and as long as `other`.
    pub fn covers(&self, other: &Self) -> bool {
        self.end() >= other.end() && self.thaw() >= other.thaw() && self.firm_until() >= other.firm_until()
    }

    fn end(&self) -> Timestamp {
        self.until.unwrap_or(Timestamp::MAX)
    }

    /// Until when idleness does not lift it.
    fn firm_until(&self) -> Timestamp {
        self.until_idle_from.unwrap_or(self.end())
    }

    /// When its freeze ends, if it is one.
    fn thaw(&self) -> Option<Timestamp> {
        (self.mode == Mode::Freeze).then(|| self.frozen_until.unwrap_or(self.end()))
    }

    /// When it next changes by itself.
    pub fn next_change(&self) -> Option<Timestamp> {
        self.frozen_until.or(self.until)
    }

    pub(super) fn brought_up_to_date(self) -> Self {
        match self.frozen_until {
            Some(thaw) if thaw <= Timestamp::now() => Self { mode: Mode::Drain, frozen_until: None, ..self },
            _ => self,
        }
    }

    pub(super) fn has_expired(&self) -> bool {
        self.until.is_some_and(|until| until <= Timestamp::now())
    }
}
