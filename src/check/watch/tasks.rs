//! `stalled tasks`: a task began more than a window ago, and has not ended.
//!
//! To keep memory flat, tasks that look finished are forgotten along the way. That can only make a
//! finished task look unfinished, so any that do are checked by a second pass that forgets nothing.

use std::cell::LazyCell;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use regex::Regex;

use super::sight::{self, Doubt, Doubts, Samples};
use crate::check::calendar::Calendar;
use crate::check::finding::{Evidence, Finding, Kind, Outcome};
use crate::ingest::Source;
use crate::ingest::records::{Condition, Field, Fold, IdRule, Reader, Record, Survey, Tally, needle_in};
use crate::model::{Answer, Blind, Masking, Positive, Span, words};
use crate::sys::clock;

/// How many tasks are held before the finished ones are forgotten.
const HELD: usize = if cfg!(test) { 2 } else { 8000 };
/// Values that suggest the log does record ends, under another word than the one given.
const END_WORDS: [&str; 10] = ["done", "end", "finish", "complete", "succe", "fail", "exit", "stop", "close", "ok"];

#[derive(clap::Args, Clone)]
pub struct Tasks {
    /// The log, with its rotated and gzipped parts; `-` is standard input
    #[arg(value_name = "PATH", required_unless_present = "log")]
    pub path: Vec<PathBuf>,
    /// More parts of the log
    #[arg(long, value_name = "PATH", num_args = 1..)]
    pub log: Vec<PathBuf>,
    /// A task's id: FIELD or FIELD~REGEX
    #[arg(long, value_name = "FIELD", default_value = "id")]
    id: IdRule,
    /// The field that holds a record's time
    #[arg(long, value_name = "FIELD")]
    time: Field,
    /// What makes a record a task's beginning; all must hold
    #[arg(long, value_name = "CONDITION", required = true)]
    begin: Vec<Condition>,
    /// What makes a record a task's end; any one will do
    #[arg(long, value_name = "CONDITION", required = true)]
    end: Vec<Condition>,
    /// Look only at records for which all of these hold
    #[arg(long = "where", value_name = "CONDITION")]
    conditions: Vec<Condition>,
    /// Where the records are, if they are nested in a JSON document
    #[arg(long, value_name = "FIELD")]
    items: Option<Field>,
    /// For plain text: a pattern whose named groups are the fields
    #[arg(long, value_name = "REGEX", value_parser = sight::pattern, conflicts_with = "items")]
    pattern: Option<Regex>,
    /// How long a task may take
    #[arg(long, value_name = "DURATION")]
    pub window: Positive<Span>,
    /// Accept a log in which no task has begun yet
    #[arg(long)]
    allow_empty: bool,
}

/// A task's latest beginning and latest end.
#[derive(Clone, Copy, Default)]
struct Life {
    begun: Option<Timestamp>,
    ended: Option<Timestamp>,
}

impl Life {
    fn open_since(self) -> Option<Timestamp> {
        self.begun.filter(|_| self.begun > self.ended)
    }
}

struct Ledger<'a> {
    tasks: &'a Tasks,
    calendar: &'a Calendar,
    masking: Masking,
    /// In the second pass, the only tasks that matter.
    only: Option<&'a HashSet<String>>,
    lives: HashMap<String, Life>,
    room: usize,
    has_forgotten: bool,
    /// Records that may be a beginning, and records that may be an end.
    doubts: [Doubts; 2],
    /// How many records are one and the other.
    counts: [u64; 2],
    any_used: bool,
    barren: Samples,
    seen: Vec<Field>,
}

impl Tasks {
    pub fn identity(&self) -> String {
        let path = self.path.iter().chain(&self.log).next().and_then(|path| std::path::absolute(path).ok());
        let conditions: Vec<String> = self.all_conditions().map(ToString::to_string).collect();
        format!("tasks {path:?} {} {conditions:?}", self.id)
    }

    fn all_conditions(&self) -> impl Iterator<Item = &Condition> {
        self.conditions.iter().chain(&self.begin).chain(&self.end)
    }

    pub fn check(&self, calendar: &Calendar, masking: Masking) -> Outcome {
        self.try_check(calendar, masking).unwrap_or_else(Outcome::blind)
    }

    fn try_check(&self, calendar: &Calendar, masking: Masking) -> Result<Outcome, Vec<Blind>> {
        if let Some(end) = self.end.iter().find(|end| self.begin.iter().any(|begin| begin.implies(end))) {
            let why = "it is true of every beginning, so each task would end as it began";
            return Err(vec![Blind::new(format_args!("--end {end}"), why).fix("name the values that end a task")]);
        }
        let sources: Vec<Source> = self.path.iter().chain(&self.log).flat_map(|path| Source::expand(path)).collect();
        let fields = self.all_conditions().map(|condition| &condition.field).chain([&self.time, &self.id.field]);
        let mut reader = Reader::new(&sources, sight::shape(self.pattern.as_ref(), self.items.as_ref()), fields);
        let needles = self.end.iter().map(|end| Condition::needle([end])).chain([Condition::needle(&self.begin)]);
        reader.needles = needles
            .collect::<Option<_>>()
            .or_else(|| Some(vec![Condition::needle(&self.conditions)?]))
            .unwrap_or_default();

        let start = calendar.start_of(self.window.get());
        let (first, tally) = reader.fold(Ledger::new(self, calendar, masking, None)).map_err(|blind| vec![blind])?;
        let mut gaps = first.blindness(&reader, tally, start);
        if !gaps.is_empty() {
            return Err(gaps);
        }
        let suspects = first
            .lives
            .iter()
            .filter(|(_, life)| life.open_since().is_some_and(|since| since < start))
            .map(|(id, _)| id);
        let suspects: HashSet<String> =
            suspects.chain(first.doubts[0].0.iter().flat_map(|doubt| &doubt.ids)).cloned().collect();
        let mut lives = first.lives;
        if first.has_forgotten && !suspects.is_empty() {
            let by_id = suspects.iter().map(|id| needle_in(id).filter(|_| suspects.len() <= 16));
            let needles = by_id.collect::<Option<_>>().unwrap_or(reader.needles);
            let reader = Reader { needles, ..reader };
            lives.extend(
                reader
                    .fold(Ledger::new(self, calendar, masking, Some(&suspects)))
                    .map_err(|blind| vec![blind])?
                    .0
                    .lives,
            );
        }

        let [unsure_begins, unsure_ends] = &first.doubts;
        let has_ended = |doubt: &Doubt, id: &String| {
            lives.get(id).is_some_and(|life| life.ended.is_some() && life.ended >= doubt.time)
        };
        let matters = |doubt: &&Doubt| {
            doubt.time.is_none_or(|time| time < start)
                && (doubt.ids.is_empty() || !doubt.ids.iter().all(|id| has_ended(doubt, id)))
        };
        gaps.extend(
            unsure_begins.0.iter().filter(matters).take(3).map(|doubt| doubt.may_have_been("a task's beginning")),
        );

        let evidence = Evidence { records: tally.records, matched: first.counts.iter().sum(), skipped: tally.skipped };
        let harmless = first.doubts.iter().flat_map(Doubts::causes).collect();
        let mut outcome = Outcome { gaps, harmless, evidence, ..Outcome::default() };
        let mut open: Vec<(&String, Timestamp)> =
            lives.iter().filter_map(|(id, life)| Some((id, life.open_since()?))).collect();
        open.sort_unstable_by_key(|&(id, since)| (since, id));
        outcome.scope = format!("{} begun, {} under way", words::count(first.counts[0] as usize, "task"), open.len());
        for (id, since) in open {
            let detail = format!("began {}, and has not ended", calendar.ago(since));
            let could_end_it = |doubt: &&Doubt| doubt.may_be_about(id) && doubt.time.is_none_or(|time| time >= since);
            match unsure_ends.0.iter().find(could_end_it) {
                _ if since >= start => outcome.moving(id, format!("began {}, inside the window", calendar.ago(since))),
                Some(doubt) => outcome.unsure(id, doubt.may_have_been("its end")),
                None => {
                    let (for_seconds, since) = (Some(calendar.counted_since(since)), Some(clock::whole_seconds(since)));
                    outcome.found(Finding { kind: Kind::Unfinished, id: id.clone(), since, for_seconds, detail });
                }
            }
        }
        outcome.notes.extend(
            (first.counts[1] == 0 && !outcome.findings.is_empty())
                .then(|| "no record in the log matches --end".to_owned()),
        );
        Ok(outcome)
    }
}

impl<'a> Ledger<'a> {
    fn new(tasks: &'a Tasks, calendar: &'a Calendar, masking: Masking, only: Option<&'a HashSet<String>>) -> Self {
        let (lives, doubts, barren, seen) = Default::default();
        Self {
            tasks,
            calendar,
            masking,
            only,
            lives,
            room: HELD,
            has_forgotten: false,
            doubts,
            counts: [0; 2],
            any_used: false,
            barren,
            seen,
        }
    }

    /// Signs that the flags describe some other log than this one.
    fn blindness(&self, reader: &Reader, tally: Tally, start: Timestamp) -> Vec<Blind> {
        let tasks = self.tasks;
        if tally.records == 0 {
            return sight::no_records(reader, tally, tasks.allow_empty).into_iter().collect();
        }
        let survey = LazyCell::new(|| Survey::of(reader, tasks.all_conditions(), self.masking));
        let lacks_field =
            |conditions: &[Condition]| conditions.iter().any(|condition| !self.seen.contains(&condition.field));
        let [begins, ends] = self.counts;
        let is_misspelt = |end: &Condition| {
            let looks_like_an_end = |value: &&str| END_WORDS.iter().any(|word| value.to_lowercase().starts_with(word));
            let others = survey.values(end.field.as_str());
            end.wanted().is_some_and(|it| !others.contains(&it)) && others.iter().any(looks_like_an_end)
        };
        let is_unfounded =
            |end: &&Condition| !self.seen.contains(&end.field) && (!tasks.allow_empty || end.holds_of_absence());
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
                self.doubts[0].causes()
            } else {
                vec![barren()]
            }
        } else if let Some(end) = tasks.end.iter().find(is_unfounded) {
            let gap = survey.unmatched("--end", std::slice::from_ref(end));
            let excuse =
                if end.holds_of_absence() { "" } else { ", or pass --allow-empty if no task has ended so yet" };
            vec![Blind { fix: gap.fix.map(|fix| fix + excuse), ..gap }]
        } else if ends == 0
            && !tasks.allow_empty
            && self.lives.values().any(|life| life.open_since() < Some(start))
            && tasks.end.iter().all(is_misspelt)
        {
            vec![survey.unmatched("--end", &tasks.end)]
        } else {
            Vec::new()
        }
    }

    fn add(&mut self, id: String, more: Life) {
        let life = self.lives.entry(id).or_default();
        *life = Life { begun: life.begun.max(more.begun), ended: life.ended.max(more.ended) };
    }
}

impl Fold for Ledger<'_> {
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
        let roles = [Condition::all_hold(&tasks.begin, record), any_end].map(|role| role.max(is_wanted));
        if roles == [Answer::No; 2] {
            return;
        }
        let (time, ids) = (sight::time_of(record, &tasks.time, self.calendar, self.masking), tasks.id.ids(record));
        for (index, role) in roles.into_iter().enumerate().filter(|&(_, role)| role != Answer::No) {
            self.counts[index] += u64::from(role == Answer::Yes && !record.damaged);
            let cause = match &time {
                _ if record.damaged => sight::damaged(record),
                _ if role == Answer::Unknown => sight::incomparable(record),
                Err(cause) => cause.clone(),
                Ok(_) if ids.is_empty() => {
                    record
                        .text(&tasks.id.field)
                        .into_iter()
                        .for_each(|text| self.barren.add(&tasks.id.field, text, self.masking));
                    Blind::new(record.place, "it has no id")
                }
                Ok(time) => {
                    self.any_used |= index == 0;
                    let life = if index == 0 {
                        Life { begun: Some(*time), ended: None }
                    } else {
                        Life { begun: None, ended: Some(*time) }
                    };
                    let only = self.only;
                    ids.iter()
                        .filter(|&&id| only.is_none_or(|only| only.contains(id)))
                        .for_each(|&id| self.add(id.to_owned(), life));
                    continue;
                }
            };
            self.doubts[index].push(Doubt {
                time: time.clone().ok(),
                ids: ids.iter().map(|&id| id.to_owned()).collect(),
                cause,
            });
        }
    }

    fn merge(&mut self, mut part: Self) {
        if self.has_forgotten {
            part.lives
                .retain(|id, life| life.begun.is_none() || life.open_since().is_some() || self.lives.contains_key(id));
        }
        part.lives.into_iter().for_each(|(id, life)| self.add(id, life));
        if self.only.is_none() && self.lives.len() > self.room {
            self.lives.retain(|_, life| life.open_since().is_some());
            (self.room, self.has_forgotten) = (HELD.max(2 * self.lives.len()), true);
        }
        for (index, doubts) in part.doubts.into_iter().enumerate() {
            self.doubts[index].merge(doubts);
            self.counts[index] += part.counts[index];
        }
        self.any_used |= part.any_used;
        self.barren.merge(part.barren);
        sight::merge_fields(&mut self.seen, part.seen);
    }
}
