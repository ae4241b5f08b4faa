//! Since when items have been due, for a queue that does not say.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::Wants;
use super::queue::{Due, Queue};
use crate::check::calendar::Calendar;
use crate::model::{Blind, Reading};
use crate::store::{self, Note, StateDir};

/// How long an item that has left a piped queue is remembered.
const MISSED: SignedDuration = SignedDuration::from_hours(8 * 24);

/// Items go by a hash of their id, which may hold a credential.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct FirstSeen {
    due: BTreeMap<String, Timestamp>,
    /// Nothing tells one piped queue from another, so an item that is not in this one may still be in its own.
    #[serde(default)]
    missed: BTreeMap<String, Missed>,
    /// When a piped queue was last read.
    #[serde(default)]
    read: Option<Timestamp>,
}

/// An earlier time for which an item was seen due.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Missed {
    pub since: Timestamp,
    pub until: Timestamp,
}

impl Note for FirstSeen {
    const KIND: &str = "due";
}

impl FirstSeen {
    fn after(&self, queue: &Queue, is_piped: bool, now: Timestamp) -> Self {
        let items: BTreeMap<String, &Due> = queue.items.iter().map(|(id, due)| (store::key_for(id), due)).collect();
        let mut next = Self { read: is_piped.then_some(now), missed: self.missed.clone(), ..Self::default() };
        for (id, &since) in &self.due {
            match (items.get(id), self.read) {
                (Some(Due::No), _) => {}
                // What could not be read this time may well still be due.
                (found, _) if found.is_some() || !queue.unread.0.is_empty() => _ = next.due.insert(id.clone(), since),
                (_, Some(until)) => next.missed.entry(id.clone()).or_insert(Missed { since, until }).until = until,
                (_, None) => {}
            }
        }
        next.missed.retain(|id, it| now.duration_since(it.until) < MISSED && !matches!(items.get(id), Some(Due::No)));
        for (id, _) in items.iter().filter(|(_, due)| matches!(due, Due::Since(_))) {
            next.due.entry(id.clone()).or_insert(now);
        }
        next
    }
}

/// What says which queue this is. A piped one has only the rest of the watch to go by.
fn key(wants: &Wants, is_piped: bool) -> String {
    let (path, due) =
        (std::path::absolute(&wants.path).ok(), Vec::from_iter(wants.due.iter().map(ToString::to_string)));
    store::key_for(&if is_piped {
        wants.identity()
    } else {
        format!("{path:?} {} {:?} {due:?}", wants.id, wants.items)
    })
}

/// Dates each due item from when it was first seen due, and forgets those that no longer are.
pub(super) fn recall(wants: &Wants, queue: &mut Queue, calendar: &Calendar, dir: &Reading<StateDir>) {
    let is_piped = wants.path.as_os_str() == "-" || wants.path.metadata().is_ok_and(|file| !file.is_file());
    let (key, first_releases_key) = (key(wants, is_piped), store::key_for(&wants.identity()));
    let get = |key| dir.as_ref().map_err(Clone::clone)?.notes::<FirstSeen>().get(key);
    let before =
        get(&key).transpose().or_else(|| get(&first_releases_key).transpose()).unwrap_or(Ok(FirstSeen::default()));
    let saved = before.as_ref().map_err(Clone::clone).and_then(|before| {
        let next = before.after(queue, is_piped, calendar.now);
        if next == *before { Ok(()) } else { dir.clone()?.notes().set(&key, &next) }
    });
    let before = before.unwrap_or_default();
    for (id, due) in queue.items.iter_mut().filter(|(_, due)| matches!(due, Due::Since(_))) {
        let hash = store::key_for(id);
        queue.missed.extend(before.missed.get(&hash).map(|&missed| (id.clone(), missed)));
        *due = match (before.due.get(&hash), &saved) {
            (Some(&since), _) if calendar.is_future(since) => Due::Unknown(Blind::new(
                "when it was first seen due",
                format!("{since} is in the future; has the clock gone back?"),
            )),
            (Some(&since), _) => Due::Since(since),
            (None, Ok(())) => Due::Since(calendar.now),
            (None, Err(cause)) => Due::Unknown(Blind {
                why: format!("{}, so how long it is due cannot be remembered", cause.why),
                fix: cause.fix.clone().or(Some("give --since, or a --dir that can be written".to_owned())),
                ..cause.clone()
            }),
        };
    }
}
