//! `stalled wants`: something has been due for the whole window, and nothing has even tried.

mod attempts;
mod memory;
mod queue;

use std::path::PathBuf;

use regex::Regex;

use self::attempts::Attempts;
use self::memory::Missed;
use self::queue::{Due, Queue};
use super::sight;
use crate::check::calendar::Calendar;
use crate::check::finding::{Finding, Kind, Outcome};
use crate::ingest::records::{Condition, Field, IdRule};
use crate::model::{Blind, Masking, Positive, Reading, Span, words};
use crate::store::StateDir;
use crate::sys::clock;

#[derive(clap::Args, Clone)]
pub struct Wants {
    /// The queue: the items that may be due; `-` is standard input
    #[arg(value_name = "PATH")]
    pub path: PathBuf,
    /// An item's id: FIELD or FIELD~REGEX; in an object of records, its key will do
    #[arg(long, value_name = "FIELD", default_value = "id", help_heading = "The queue")]
    id: IdRule,
    /// What makes an item due, such as 'hunger>=70'; all must hold [default: every item is due]
    #[arg(long, value_name = "CONDITION", help_heading = "The queue")]
    due: Vec<Condition>,
    /// The field that says when it became due [default: when fleet first saw it due]
    #[arg(long, value_name = "FIELD", help_heading = "The queue")]
    since: Option<Field>,
    /// Where the items are, if they are nested in a JSON document
    #[arg(long, value_name = "FIELD", help_heading = "The queue")]
    items: Option<Field>,
    /// For a queue in plain text: a pattern whose named groups are the fields
    #[arg(long, value_name = "REGEX", value_parser = sight::pattern, conflicts_with = "items", help_heading = "The queue")]
    items_pattern: Option<Regex>,
    /// The log of attempts, with its rotated and gzipped parts
    #[arg(long, value_name = "PATH", required = true, num_args = 1.., help_heading = "The log")]
    pub log: Vec<PathBuf>,
    /// The field that holds a record's time
    #[arg(long, value_name = "FIELD", help_heading = "The log")]
    time: Field,
    /// What makes a record an attempt, whatever came of it; all must hold [default: every record is]
    #[arg(long = "where", value_name = "CONDITION", help_heading = "The log")]
    conditions: Vec<Condition>,
    /// Which item an attempt is for: FIELD or FIELD~REGEX [default: the field of --id]
    #[arg(long, value_name = "FIELD", help_heading = "The log")]
    log_id: Option<IdRule>,
    /// For a log in plain text: a pattern whose named groups are the fields
    #[arg(long, value_name = "REGEX", value_parser = sight::pattern, help_heading = "The log")]
    pattern: Option<Regex>,
    /// How long an item may be due with no attempt
    #[arg(long, value_name = "DURATION")]
    pub window: Positive<Span>,
    /// Accept an empty queue, and a log with no attempt in it yet
    #[arg(long)]
    pub allow_empty: bool,
}

impl Wants {
    /// What tells this watch from any other. The window is no part of it.
    pub fn identity(&self) -> String {
        let paths: Vec<_> =
            [&self.path].into_iter().chain(self.log.first()).map(|path| std::path::absolute(path).ok()).collect();
        let conditions: Vec<String> = self.due.iter().chain(&self.conditions).map(ToString::to_string).collect();
        format!("wants {paths:?} {} {:?} {conditions:?}", self.id, self.items)
    }

    pub fn check(&self, calendar: &Calendar, dir: &Reading<StateDir>, masking: Masking) -> Outcome {
        let mut queue = match Queue::read(self, calendar, masking) {
            Ok(queue) => queue,
            Err(gaps) => return Outcome::blind(gaps),
        };
        if self.since.is_none() {
            memory::recall(self, &mut queue, calendar, dir);
        }
        let attempts = match Attempts::read(self, &queue, calendar) {
            Ok(attempts) => attempts,
            Err(gaps) => return Outcome::blind(gaps),
        };

        let due = queue.items.values().filter(|due| !matches!(due, Due::No)).count();
        let mut outcome = Outcome {
            scope: format!("{}, {due} due", words::count(queue.items.len(), "item")),
            evidence: attempts.evidence,
            gaps: queue.unread.causes(),
            notes: queue.notes.clone(),
            harmless: attempts.doubts.causes(),
            ..Outcome::default()
        };
        for (id, due) in &queue.items {
            self.judge(id, due, queue.missed.get(id), &attempts, calendar, &mut outcome);
        }
        let nameless = words::count(attempts.nameless as usize, "attempt");
        outcome.notes.extend(
            (attempts.nameless > 0 && !outcome.findings.is_empty())
                .then(|| format!("{nameless} in the window named no item")),
        );
        outcome
    }

    fn judge(
        &self,
        id: &str,
        due: &Due,
        missed: Option<&Missed>,
        attempts: &Attempts,
        calendar: &Calendar,
        outcome: &mut Outcome,
    ) {
        let (start, last) = (attempts.start, attempts.latest(id));
        let tried =
            last.map_or("no attempt in the log".to_owned(), |last| format!("last attempt {}", calendar.ago(last)));
        let may_have_stayed = |it: &Missed| it.since <= start && last < it.until.checked_sub(self.window.get().0).ok();
        let since = match due {
            Due::No => return outcome.moving(id, "not due".to_owned()),
            _ if last.is_some_and(|last| last >= start) => return outcome.moving(id, tried),
            Due::Unknown(cause) => return outcome.unsure(id, cause.clone()),
            Due::Since(since) if *since > start && missed.is_some_and(may_have_stayed) => {
                let why = "it left a piped queue untried and came back, or else two piped queues are being confused";
                return outcome
                    .unsure(id, Blind::new("how long it is due", why).fix("give --since, or the queue as a file"));
            }
            Due::Since(since) if *since > start => {
                return outcome.moving(
                    id,
                    format!("due for only {} of {}; {tried}", calendar.counted_since(*since), self.window.get()),
                );
            }
            Due::Since(since) => *since,
        };
        if let Some(doubt) = attempts.doubts.0.iter().find(|doubt| doubt.may_be_about(id)) {
            return outcome.unsure(id, doubt.may_have_been("the attempt"));
        }
        if let Some(first) = attempts.earliest.filter(|&first| first > start) {
            let why =
                format!("it begins {}, inside the window, so an earlier attempt would not show", calendar.ago(first));
            return outcome.unsure(id, Blind::new("the log", why).fix("add its rotated part with another --log"));
        }
        let detail = format!("due for {}; {tried}", calendar.counted_since(since));
        // It has been both due and untried since the later of the two.
        let since = since.max(last.unwrap_or(since));
        let (since, for_seconds) = (Some(clock::whole_seconds(since)), Some(calendar.counted_since(since)));
        outcome.found(Finding { kind: Kind::Unattempted, id: id.to_owned(), since, for_seconds, detail });
    }
}
