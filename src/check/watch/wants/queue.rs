//! The items, and which of them are due.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use jiff::Timestamp;

use super::Wants;
use super::memory::Missed;
use crate::check::calendar::Calendar;
use crate::check::watch::sight::{self, Doubt, Doubts};
use crate::ingest::Source;
use crate::ingest::records::{Condition, Field, Fold, Reader, Record, Survey};
use crate::model::{Answer, Blind, Masking};

pub(super) enum Due {
    No,
    Since(Timestamp),
    Unknown(Blind),
}

pub(super) struct Queue<'a> {
    wants: &'a Wants,
    calendar: &'a Calendar,
    pub(super) masking: Masking,
    pub(super) items: BTreeMap<String, Due>,
    pub(super) missed: BTreeMap<String, Missed>,
    /// Records that may be due items, but are damaged or have no id.
    pub(super) unread: Doubts,
    /// What the queue holds, for each `--due` that asks for a value that no item has.
    pub(super) notes: Vec<String>,
    /// The `--due` conditions that no record has met.
    unmet: Vec<&'a Condition>,
    seen: Vec<Field>,
}

impl<'a> Queue<'a> {
    fn new(wants: &'a Wants, calendar: &'a Calendar, masking: Masking) -> Self {
        let (items, missed, unread, notes, seen) = Default::default();
        Self { wants, calendar, masking, items, missed, unread, notes, unmet: wants.due.iter().collect(), seen }
    }

    pub(super) fn read(wants: &'a Wants, calendar: &'a Calendar, masking: Masking) -> Result<Self, Vec<Blind>> {
        let sources = Source::expand(&wants.path);
        let conditions = || wants.due.iter().map(|condition| &condition.field);
        let shape = sight::shape(wants.items_pattern.as_ref(), wants.items.as_ref());
        let reader = Reader::new(&sources, shape, conditions().chain([&wants.id.field]).chain(&wants.since));
        let (mut queue, tally) = reader.fold(Self::new(wants, calendar, masking)).map_err(|blind| vec![blind])?;
        if tally.records == 0 {
            return sight::no_records(&reader, tally, wants.allow_empty).map_or(Ok(queue), |blind| Err(vec![blind]));
        }

        let survey = LazyCell::new(|| Survey::of(&reader, &wants.due, masking));
        let mut needed: Vec<(&str, &Field)> = conditions().map(|field| ("--due", field)).collect();
        needed.extend(queue.items.is_empty().then_some(("--id", &wants.id.field)));
        // Many queues have this field only while an item is due.
        let any_due = queue.items.values().any(|due| !matches!(due, Due::No));
        needed.extend(wants.since.iter().filter(|_| any_due).map(|field| ("--since", field)));
        let mut gaps = sight::missing_fields(needed, &queue.seen, &survey);
        if gaps.is_empty() && queue.items.is_empty() {
            gaps.push(Blind::new(
                format_args!("--id {}", wants.id),
                format!("it finds no id in {}", survey.examples(&wants.id.field)),
            ));
        }
        for &due in queue.unmet.iter().filter(|due| due.wanted().is_some() && queue.seen.contains(&due.field)) {
            if survey.has_respelt(due) {
                gaps.push(survey.unmatched("--due", std::slice::from_ref(due)));
            } else {
                queue.notes.push(format!("no item matches --due {due}; there are: {}", survey.instead_of(due)));
            }
        }
        if gaps.is_empty() { Ok(queue) } else { Err(gaps) }
    }

    /// Of two records for one item, the one that has been due for longer stands.
    fn add(&mut self, id: String, due: Due) {
        let urgency = |due: &Due| match due {
            Due::No => (0, None),
            Due::Unknown(_) => (1, None),
            Due::Since(since) => (2, Some(std::cmp::Reverse(*since))),
        };
        if self.items.get(&id).is_none_or(|earlier| urgency(&due) > urgency(earlier)) {
            self.items.insert(id, due);
        }
    }
}

impl Fold for Queue<'_> {
    fn fresh(&self) -> Self {
        Self::new(self.wants, self.calendar, self.masking)
    }

    fn take(&mut self, record: &Record) {
        record.note_fields(&mut self.seen);
        self.unmet.retain(|due| due.holds(record) == Answer::No);
        let (is_due, ids) = (Condition::all_hold(&self.wants.due, record), self.wants.id.ids(record));
        if ids.is_empty() && is_due != Answer::No {
            let cause = if record.damaged {
                sight::damaged(record)
            } else {
                Blind::new(record.place, "it may be due, and has no id")
            };
            self.unread.push(Doubt { time: None, ids: Vec::new(), cause });
        }
        for id in ids {
            let due = match (is_due, &self.wants.since) {
                (Answer::No, _) => Due::No,
                _ if record.damaged => Due::Unknown(sight::damaged(record)),
                (Answer::Unknown, _) => Due::Unknown(sight::incomparable(record)),
                (Answer::Yes, Some(field)) => {
                    sight::time_of(record, field, self.calendar, self.masking).map_or_else(Due::Unknown, Due::Since)
                }
                (Answer::Yes, None) => Due::Since(self.calendar.now),
            };
            self.add(id.to_owned(), due);
        }
    }

    fn merge(&mut self, part: Self) {
        part.items.into_iter().for_each(|(id, due)| self.add(id, due));
        self.unread.merge(part.unread);
        self.unmet.retain(|&due| part.unmet.iter().any(|&other| std::ptr::eq(due, other)));
        sight::merge_fields(&mut self.seen, part.seen);
    }
}
