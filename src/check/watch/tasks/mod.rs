//! `stalled tasks`: a task began more than a window ago, and has not ended.
//!
//! To keep memory flat, tasks that look finished are forgotten along the way. That can only make a
//! finished task look unfinished, so any that do are checked by a second pass that forgets nothing.

mod life;
mod lives;

use std::path::PathBuf;

use foldhash::HashSet;
use jiff::Timestamp;
use regex::Regex;

use self::lives::Lives;
use super::sight::{self, Doubt};
use crate::check::calendar::Calendar;
use crate::check::finding::{Evidence, Finding, Kind, Outcome};
use crate::ingest::Source;
use crate::ingest::records::{Condition, Field, IdRule, Reader, needle_in};
use crate::model::{Answer, Blind, Masking, Positive, Span, words};
use crate::sys::clock;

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
    pub allow_empty: bool,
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
        let sources: Vec<Source> = self.path.iter().chain(&self.log).flat_map(|path| Source::expand(path)).collect();
        let fields = self.all_conditions().map(|condition| &condition.field).chain([&self.time, &self.id.field]);
        let mut reader = Reader::new(&sources, sight::shape(self.pattern.as_ref(), self.items.as_ref()), fields);
        let needles = self.end.iter().map(|end| Condition::needle([end])).chain([Condition::needle(&self.begin)]);
        reader.needles = needles
            .collect::<Option<_>>()
            .or_else(|| Some(vec![Condition::needle(&self.conditions)?]))
            .unwrap_or_default();

        let start = calendar.start_of(self.window.get());
        let (first, tally) = reader.fold(Lives::new(self, calendar, masking, None)).map_err(|blind| vec![blind])?;
        let mut gaps = first.blindness(&reader, tally, start);
        if !gaps.is_empty() {
            return Err(gaps);
        }
        let order = first.order;
        let suspects = first
            .by_id
            .iter()
            .filter(|(_, life)| life.open_since(order).is_some_and(|since| since < start))
            .map(|(id, _)| id);
        let suspects: HashSet<String> =
            suspects.chain(first.begins.doubts.0.iter().flat_map(|doubt| &doubt.ids)).cloned().collect();
        let mut lives = first.by_id;
        if first.has_forgotten && !suspects.is_empty() {
            let by_id = suspects.iter().map(|id| needle_in(id).filter(|_| suspects.len() <= 16));
            let needles = by_id.collect::<Option<_>>().unwrap_or(reader.needles);
            let reader = Reader { needles, ..reader };
            lives.extend(
                reader.fold(Lives::new(self, calendar, masking, Some(&suspects))).map_err(|blind| vec![blind])?.0.by_id,
            );
        }

        let (unsure_begins, unsure_ends) = (&first.begins.doubts, &first.ends.doubts);
        let has_ended = |doubt: &Doubt, id: &String| {
            lives.get(id).is_some_and(|life| life.ended().is_some() && life.ended() >= doubt.time)
        };
        let matters = |doubt: &&Doubt| {
            doubt.time.is_none_or(|time| time < start)
                && (doubt.ids.is_empty() || !doubt.ids.iter().all(|id| has_ended(doubt, id)))
        };
        gaps.extend(
            unsure_begins.0.iter().filter(matters).take(3).map(|doubt| doubt.may_have_been("a task's beginning")),
        );

        let matched = first.begins.count + first.ends.count - first.whole;
        let evidence = Evidence { records: tally.records, matched, skipped: tally.skipped };
        let harmless = [unsure_begins.causes(), unsure_ends.causes()].concat();
        let mut outcome = Outcome { gaps, harmless, evidence, ..Outcome::default() };
        let mut open: Vec<(&String, Timestamp)> =
            lives.iter().filter_map(|(id, life)| Some((id, life.open_since(order)?))).collect();
        open.sort_unstable_by_key(|&(id, since)| (since, id));
        outcome.scope =
            format!("{} begun, {} under way", words::count(first.begins.count as usize, "task"), open.len());
        for (id, since) in open {
            let detail = format!("began {}, and has not ended", calendar.ago(since));
            let could_end_it = |doubt: &&Doubt| doubt.may_be_about(id) && doubt.time.is_none_or(|time| time >= since);
            match unsure_ends.0.iter().find(could_end_it) {
                _ if since >= start => outcome.moving(id, format!("began {}, inside the window", calendar.ago(since))),
                Some(doubt) => outcome.unsure(id, doubt.may_have_been("its end")),
                None if lives[id].is_open(order) == Answer::Unknown => {
                    let why = format!("it both began and ended at {since}, and the log does not show which came first");
                    let gap = Blind::new(format_args!("task {}", masking.excerpt("", id)), why);
                    outcome
                        .unsure(id, gap.fix("give the log in the order in which it was written, or with finer times"));
                }
                None => {
                    let (for_seconds, since) = (Some(calendar.counted_since(since)), Some(clock::whole_seconds(since)));
                    outcome.found(Finding { kind: Kind::Unfinished, id: id.clone(), since, for_seconds, detail });
                }
            }
        }
        outcome.notes.extend(
            (first.ends.count == 0 && !outcome.findings.is_empty())
                .then(|| "no record in the log matches --end".to_owned()),
        );
        outcome.notes.extend(
            (first.whole > 0 && first.whole == first.begins.count)
                .then(|| "each record that begins a task also matches --end".to_owned()),
        );
        Ok(outcome)
    }
}
