//! The agents that have been seen among a job's members, living or ended.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::ingest::usage::{Agent, Session};
use crate::model::{ProcessId, Span};

/// The most that an agent is taken to have outlived the last look that found it.
const UNWATCHED: Span = Span::secs(3);

/// One agent. A wrapper and the child that it launches are one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sighting {
    pub agent: Agent,
    pub ids: Vec<ProcessId>,
    pub cwds: Vec<String>,
    /// Every session that it has had, since a pid file can go stale.
    pub sessions: Vec<Session>,
    pub born: Timestamp,
    pub seen: Timestamp,
    pub gone: Option<Timestamp>,
}

impl Sighting {
    fn is(&self, other: &Self) -> bool {
        self.agent == other.agent && self.ids.iter().any(|id| other.ids.contains(id))
    }

    /// Says whether `other` knew more than when it was seen.
    fn absorb(&mut self, other: Self) -> bool {
        if other.seen > self.seen {
            (self.seen, self.gone) = (other.seen, other.gone);
        }
        self.born = self.born.min(other.born);
        unite(&mut self.ids, other.ids) | unite(&mut self.cwds, other.cwds) | unite(&mut self.sessions, other.sessions)
    }
}

fn unite<T: PartialEq>(known: &mut Vec<T>, more: Vec<T>) -> bool {
    let before = known.len();
    for item in more {
        if !known.contains(&item) {
            known.push(item);
        }
    }
    known.len() > before
}

#[derive(Default, Serialize, Deserialize)]
pub struct Sightings(Vec<Sighting>);

impl Sightings {
    pub fn iter(&self) -> impl Iterator<Item = &Sighting> {
        self.0.iter()
    }

    pub fn living(&self) -> impl Iterator<Item = &Sighting> {
        self.iter().filter(|it| it.gone.is_none())
    }

    /// Says whether that is news.
    pub fn note(&mut self, sighting: Sighting) -> bool {
        let mut same: Vec<Sighting> = self.0.extract_if(.., |known| known.is(&sighting)).collect();
        let Some(mut known) = same.pop() else {
            self.0.push(sighting);
            return true;
        };
        let is_news = same.into_iter().chain([sighting]).fold(false, |is_news, other| known.absorb(other) | is_news);
        self.0.push(known);
        is_news
    }

    pub(super) fn absorb(&mut self, other: Self) {
        other.0.into_iter().for_each(|sighting| _ = self.note(sighting));
    }

    pub fn tie(&mut self, process: ProcessId, session: Session) {
        if let Some(sighting) = self.0.iter_mut().find(|it| it.agent == session.agent && it.ids.contains(&process)) {
            unite(&mut sighting.sessions, vec![session]);
        }
    }

    /// Takes those that a look begun at `look` did not find to have ended. One that is still a
    /// member may only be in the middle of an `exec`.
    pub fn close_unseen(&mut self, look: Timestamp, is_member: impl Fn(&ProcessId) -> bool) {
        let is_missing = |it: &&mut Sighting| it.gone.is_none() && it.seen < look && !it.ids.iter().any(&is_member);
        for sighting in self.0.iter_mut().filter(is_missing) {
            sighting.gone = Some(sighting.seen.checked_add(UNWATCHED.0).map_or(look, |latest| latest.min(look)));
        }
    }
}
