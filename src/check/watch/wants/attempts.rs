//! The latest attempt for each item. Memory grows with the queue, never with the log.

use std::borrow::Cow;
use std::cell::LazyCell;

use foldhash::HashMap;
use jiff::Timestamp;

use super::{Queue, Wants};
use crate::check::calendar::Calendar;
use crate::check::finding::Evidence;
use crate::check::watch::sight::{self, Doubt, Doubts, Samples};
use crate::ingest::Source;
use crate::ingest::records::{Condition, Field, Fold, IdRule, Reader, Record, Survey, Tally};
use crate::model::{Answer, Blind, words};

pub(super) struct Attempts<'a> {
    wants: &'a Wants,
    queue: &'a Queue<'a>,
    calendar: &'a Calendar,
    /// Borrowed, since a copy of a pattern would have to warm up again for each part of the log.
    rule: Cow<'a, IdRule>,
    /// Where the window starts.
    pub(super) start: Timestamp,
    latest: HashMap<&'a str, Timestamp>,
    /// The time of the earliest record, or of any from before the window.
    pub(super) earliest: Option<Timestamp>,
    pub(super) doubts: Doubts,
    pub(super) evidence: Evidence,
    /// Attempts inside the window with no id.
    pub(super) nameless: u64,
    seen: Vec<Field>,
    any_dated: bool,
    /// Why the time of some attempt could not be read.
    undated: Option<Blind>,
    any_known: bool,
    /// Until an id names an item: the ids that do not, and the texts that hold none.
    strangers: Samples,
    barren: Samples,
}

impl<'a> Attempts<'a> {
    fn new(wants: &'a Wants, queue: &'a Queue, calendar: &'a Calendar, start: Timestamp) -> Self {
        Self {
            wants,
            queue,
            calendar,
            rule: wants.log_id.as_ref().map_or_else(|| Cow::Owned(wants.id.plain()), Cow::Borrowed),
            start,
            latest: HashMap::default(),
            earliest: None,
            doubts: Doubts::default(),
            evidence: Evidence::default(),
            nameless: 0,
            seen: Vec::new(),
            any_dated: false,
            undated: None,
            any_known: false,
            strangers: Samples::default(),
            barren: Samples::default(),
        }
    }

    pub(super) fn read(wants: &'a Wants, queue: &'a Queue, calendar: &'a Calendar) -> Result<Self, Vec<Blind>> {
        let sources: Vec<Source> = wants.log.iter().flat_map(|path| Source::expand(path)).collect();
        let empty = Self::new(wants, queue, calendar, calendar.start_of(wants.window.get()));
        let fields = wants.conditions.iter().map(|condition| &condition.field).chain([&wants.time, &empty.rule.field]);
        let mut reader = Reader::new(&sources, sight::shape(wants.pattern.as_ref(), None), fields);
        reader.needles.extend(Condition::needle(&wants.conditions));
        let (mut attempts, tally) = reader.fold(empty).map_err(|blind| vec![blind])?;
        (attempts.evidence.records, attempts.evidence.skipped) = (tally.records, tally.skipped);
        let gaps = attempts.blindness(&reader, tally);
        if gaps.is_empty() { Ok(attempts) } else { Err(gaps) }
    }

    /// Signs that the flags describe some other log than this one.
    fn blindness(&self, reader: &Reader, tally: Tally) -> Vec<Blind> {
        let (wants, rule) = (self.wants, &self.rule);
        if tally.records == 0 {
            return sight::no_records(reader, tally, wants.allow_empty).into_iter().collect();
        }
        let survey = LazyCell::new(|| Survey::of(reader, &wants.conditions, self.queue.masking));
        let has_fields = wants.conditions.iter().all(|condition| self.seen.contains(&condition.field));
        let unmatched = self.evidence.matched == 0;
        let mut gaps = sight::missing_fields([("--time", &wants.time)], &self.seen, &survey);
        if !has_fields || unmatched && !wants.allow_empty && !wants.conditions.is_empty() {
            gaps.insert(0, survey.unmatched("--where", &wants.conditions));
        }
        if !gaps.is_empty() {
            return gaps;
        }
        let flag = format!("--log-id {rule}");
        if unmatched {
            let undated = || {
                Blind::new(
                    format_args!("--time {}", wants.time),
                    format!("no time can be read in {}", survey.examples(&wants.time)),
                )
            };
            self.earliest.is_none().then(undated).into_iter().collect()
        } else if !self.any_dated {
            self.undated.iter().cloned().collect()
        } else if self.any_known || !self.strangers.is_empty() && (wants.allow_empty || self.queue.items.is_empty()) {
            Vec::new()
        } else if !self.strangers.is_empty() {
            let shown = |id: &String| format!("{:?}", self.queue.masking.excerpt(wants.id.field.as_str(), id));
            let items = words::list(self.queue.items.keys().map(shown));
            let gap = Blind::new(
                flag,
                format!("its ids, such as {}, name none of the items, which are {items}", self.strangers),
            );
            vec![gap.fix("correct it, or pass --allow-empty if none of these items has ever been tried")]
        } else if self.barren.is_empty() {
            vec![survey.missing("--log-id", &rule.field)]
        } else {
            vec![Blind::new(flag, format!("it finds no id in any attempt, such as {}", self.barren))]
        }
    }

    pub(super) fn latest(&self, id: &str) -> Option<Timestamp> {
        self.latest.get(id).copied()
    }

    fn attempted(&mut self, id: &'a str, time: Timestamp) {
        self.latest.entry(id).and_modify(|latest| *latest = time.max(*latest)).or_insert(time);
    }
}

impl Fold for Attempts<'_> {
    fn fresh(&self) -> Self {
        Self {
            earliest: self.earliest,
            seen: self.seen.clone(),
            any_known: self.any_known,
            ..Self::new(self.wants, self.queue, self.calendar, self.start)
        }
    }

    /// Other records matter only until they have shown that the log reaches back far enough, and
    /// that the fields exist.
    fn wants_all(&self) -> bool {
        self.earliest.is_none_or(|earliest| earliest > self.start)
            || !self.wants.conditions.iter().all(|it| self.seen.contains(&it.field))
    }

    fn take(&mut self, record: &Record) {
        let is_attempt = Condition::all_hold(&self.wants.conditions, record);
        if is_attempt == Answer::No && !self.wants_all() {
            return;
        }
        record.note_fields(&mut self.seen);
        let time = sight::time_of(record, &self.wants.time, self.calendar, self.queue.masking);
        self.earliest = self.earliest.into_iter().chain(time.as_ref().ok().copied()).min();
        if is_attempt == Answer::No {
            return;
        }

        let ids = self.rule.ids(record);
        let queue = self.queue;
        let known: Vec<&str> =
            ids.iter().filter_map(|&id| queue.items.get_key_value(id)).map(|(id, _)| id.as_str()).collect();
        let is_sure = is_attempt == Answer::Yes && !record.damaged;
        if is_sure {
            self.evidence.matched += 1;
            self.any_dated |= time.is_ok();
            self.undated = self.undated.take().or_else(|| time.clone().err());
            self.any_known |= !known.is_empty();
            self.nameless += u64::from(ids.is_empty() && time.as_ref().is_ok_and(|&time| time >= self.start));
            if !self.any_known {
                ids.iter().for_each(|id| self.strangers.add(&self.rule.field, id, queue.masking));
                record
                    .text(&self.rule.field)
                    .into_iter()
                    .for_each(|text| self.barren.add(&self.rule.field, text, queue.masking));
            }
        }
        let cause = match time {
            Ok(time) if is_sure => return known.into_iter().for_each(|id| self.attempted(id, time)),
            Ok(time) if time < self.start => return,
            _ if record.damaged => sight::damaged(record),
            Ok(_) => sight::incomparable(record),
            Err(cause) => cause,
        };
        // A whole record that is about no item of ours is no attempt on one.
        if record.damaged || !known.is_empty() {
            self.doubts.push(Doubt { time: None, ids: known.into_iter().map(str::to_owned).collect(), cause });
        }
    }

    fn merge(&mut self, part: Self) {
        part.latest.into_iter().for_each(|(id, time)| self.attempted(id, time));
        self.earliest = self.earliest.into_iter().chain(part.earliest).min();
        self.doubts.merge(part.doubts);
        self.evidence.matched += part.evidence.matched;
        self.nameless += part.nameless;
        sight::merge_fields(&mut self.seen, part.seen);
        self.any_dated |= part.any_dated;
        self.undated = self.undated.take().or(part.undated);
        self.any_known |= part.any_known;
        self.strangers.merge(part.strangers);
        self.barren.merge(part.barren);
    }
}
