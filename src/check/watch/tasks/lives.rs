//! When each task began and ended, gathered from a log in any order.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::Tasks;
use super::life::{Edge, Life, Order};
use crate::check::calendar::Calendar;
use crate::check::watch::sight::{self, Doubt, Doubts, Samples};
use crate::ingest::records::{Condition, Field, Fold, Position, Reader, Record, Survey, Tally};
use crate::model::{Answer, Blind, Masking, words};

/// How many tasks are held before the finished ones are forgotten.
const HELD: usize = if cfg!(test) { 2 } else { 8000 };
/// Values that suggest the log does record ends, under another word than the one given.
const END_WORDS: [&str; 10] = ["done", "end", "finish", "complete", "succe", "fail", "exit", "stop", "close", "ok"];

/// The records that mark one edge.
#[derive(Default)]
pub struct Marks {
    pub count: u64,
    /// Those that only may.
    pub doubts: Doubts,
}

pub struct Lives<'a> {
    tasks: &'a Tasks,
    calendar: &'a Calendar,
    masking: Masking,
    /// In the second pass, the only tasks that matter.
    only: Option<&'a HashSet<String>>,
    pub by_id: HashMap<String, Life>,
    room: usize,
    pub has_forgotten: bool,
    pub order: Order,
    /// The record before, in this part.
    previous: Option<(Timestamp, Position)>,
    pub begins: Marks,
    pub ends: Marks,
    /// Records that are both, as a finished task's row in a table is.
    pub whole: u64,
    any_spare_end: bool,
    any_used: bool,
    barren: Samples,
    seen: Vec<Field>,
}

impl<'a> Lives<'a> {
    pub fn new(tasks: &'a Tasks, calendar: &'a Calendar, masking: Masking, only: Option<&'a HashSet<String>>) -> Self {
        let (by_id, begins, ends, barren, seen) = Default::default();
        Self {
            tasks,
            calendar,
            masking,
            only,
            by_id,
            room: HELD,
            has_forgotten: false,
            order: Order::Forward,
            previous: None,
            begins,
            ends,
            whole: 0,
            any_spare_end: false,
            any_used: false,
            barren,
            seen,
        }
    }

    /// Signs that the flags describe some other log than this one.
    pub fn blindness(&self, reader: &Reader, tally: Tally, start: Timestamp) -> Vec<Blind> {
        let tasks = self.tasks;
        if tally.records == 0 {
            return sight::no_records(reader, tally, tasks.allow_empty).into_iter().collect();
        }
        let survey = LazyCell::new(|| Survey::of(reader, tasks.all_conditions(), self.masking));
        let lacks_field =
            |conditions: &[Condition]| conditions.iter().any(|condition| !self.seen.contains(&condition.field));
        let (begins, ends) = (self.begins.count, self.ends.count);
        let is_misspelt = |end: &Condition| {
            let looks_like_an_end = |value: &&str| END_WORDS.iter().any(|word| value.to_lowercase().starts_with(word));
            let others = survey.values(end.field.as_str());
            end.wanted().is_some_and(|it| !others.contains(&it)) && others.iter().any(looks_like_an_end)
        };
        let is_unfounded =
            |end: &&Condition| !self.seen.contains(&end.field) && (!tasks.allow_empty || end.holds_of_absence());
        let is_implied = |end| tasks.begin.iter().any(|begin| begin.implies(end));
        if lacks_field(&tasks.conditions) {
            vec![survey.unmatched("--where", &tasks.conditions)]
        } else if lacks_field(&tasks.begin) || begins == 0 && !tasks.allow_empty {
            let is_filtered_out = tasks
                .conditions
                .iter()
                .any(|it| it.wanted().is_some_and(|value| !survey.values(it.field.as_str()).contains(&value)));
            vec![if is_filtered_out {
                survey.unmatched("--where", &tasks.conditions)
            } else {
                survey.unmatched("--begin", &tasks.begin)
            }]
        } else if begins > 0 && !self.any_used {
            let needed = [("--time", &tasks.time), ("--id", &tasks.id.field)];
            let missing = sight::missing_fields(needed, &self.seen, &survey);
            let barren = || {
                Blind::new(
                    format_args!("--id {}", tasks.id),
                    format!("it finds no id in any beginning, such as {}", self.barren),
                )
            };
            if !missing.is_empty() {
                missing
            } else if self.barren.is_empty() {
                self.begins.doubts.causes()
            } else {
                vec![barren()]
            }
        } else if let Some(end) = tasks.end.iter().find(is_unfounded) {
            let gap = survey.unmatched("--end", std::slice::from_ref(end));
            let excuse =
                if end.holds_of_absence() { "" } else { ", or pass --allow-empty if no task has ended so yet" };
            vec![Blind { fix: gap.fix.map(|fix| fix + excuse), ..gap }]
        } else if begins > 0 && self.whole == begins && (self.any_spare_end || tasks.end.iter().any(is_implied)) {
            let why = "it is true of every beginning, so each task would end as it began";
            vec![
                Blind::new(format_args!("--end {}", words::list(&tasks.end)), why)
                    .fix("name the values that end a task"),
            ]
        } else if ends == 0
            && !tasks.allow_empty
            && self.by_id.values().any(|life| life.open_since(self.order) < Some(start))
            && tasks.end.iter().all(is_misspelt)
        {
            vec![survey.unmatched("--end", &tasks.end)]
        } else {
            Vec::new()
        }
    }

    /// Takes in a record that is, or may be, one edge of a task.
    fn mark(&mut self, edge: Edge, is_one: Answer, record: &Record) {
        let (id, marks) = (&self.tasks.id, if edge == Edge::Begin { &mut self.begins } else { &mut self.ends });
        let (time, ids) = (sight::time_of(record, &self.tasks.time, self.calendar, self.masking), id.ids(record));
        marks.count += u64::from(is_one == Answer::Yes && !record.damaged);
        let cause = match &time {
            _ if record.damaged => sight::damaged(record),
            _ if is_one == Answer::Unknown => sight::incomparable(record),
            Err(cause) => cause.clone(),
            Ok(_) if ids.is_empty() => {
                record.text(&id.field).inspect(|text| self.barren.add(&id.field, text, self.masking));
                Blind::new(record.place, "it has no id")
            }
            &Ok(time) => {
                self.any_used |= edge == Edge::Begin;
                let position = record.place.position();
                if self
                    .previous
                    .replace((time, position))
                    .is_some_and(|it| it.0 > time && position.follows(it.1).is_some())
                {
                    self.order = Order::Any;
                }
                let (life, only) = (Life::at(edge, time, position), self.only);
                let wanted = ids.iter().filter(|&&id| only.is_none_or(|only| only.contains(id)));
                return wanted.for_each(|&id| self.add(id.to_owned(), life));
            }
        };
        marks.doubts.push(Doubt { time: time.ok(), ids: ids.iter().map(|&id| id.to_owned()).collect(), cause });
    }

    fn add(&mut self, id: String, more: Life) {
        let life = self.by_id.entry(id).or_default();
        *life = life.join(more);
        self.any_spare_end |= life.has_spare_ends();
    }
}

impl Fold for Lives<'_> {
    fn fresh(&self) -> Self {
        Self { seen: self.seen.clone(), ..Self::new(self.tasks, self.calendar, self.masking, self.only) }
    }

    fn wants_all(&self) -> bool {
        self.only.is_none() && !self.tasks.all_conditions().all(|it| self.seen.contains(&it.field))
    }

    fn take(&mut self, record: &Record) {
        let tasks = self.tasks;
        record.note_fields(&mut self.seen);
        let is_wanted = Condition::all_hold(&tasks.conditions, record);
        let any_end = tasks.end.iter().map(|end| end.is_stated_by(record)).min().unwrap_or(Answer::No);
        let begins = Condition::all_hold(&tasks.begin, record);
        self.whole += u64::from(Answer::all([is_wanted, begins, any_end]) == Answer::Yes && !record.damaged);
        for (edge, is_one) in [(Edge::Begin, begins.max(is_wanted)), (Edge::End, any_end.max(is_wanted))] {
            if is_one != Answer::No {
                self.mark(edge, is_one, record);
            }
        }
    }

    fn merge(&mut self, mut part: Self) {
        self.order = self.order.max(part.order);
        if self.has_forgotten {
            part.by_id.retain(|id, life| {
                !life.has_begun() || life.open_since(self.order).is_some() || self.by_id.contains_key(id)
            });
        }
        part.by_id.into_iter().for_each(|(id, life)| self.add(id, life));
        if self.only.is_none() && self.by_id.len() > self.room {
            self.by_id.retain(|_, life| life.open_since(self.order).is_some());
            (self.room, self.has_forgotten) = (HELD.max(2 * self.by_id.len()), true);
        }
        for (own, more) in [(&mut self.begins, part.begins), (&mut self.ends, part.ends)] {
            own.doubts.merge(more.doubts);
            own.count += more.count;
        }
        self.whole += part.whole;
        self.any_spare_end |= part.any_spare_end;
        self.any_used |= part.any_used;
        self.barren.merge(part.barren);
        sight::merge_fields(&mut self.seen, part.seen);
    }
}
