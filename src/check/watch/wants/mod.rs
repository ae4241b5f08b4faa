//! `stalled wants`: something has been due for the whole window, and nothing has even tried.

mod attempts;
mod queue;

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use regex::Regex;
use serde::{Deserialize, Serialize};

use self::attempts::Attempts;
use self::queue::{Due, Queue};
use super::sight;
use crate::check::calendar::Calendar;
use crate::check::finding::{Finding, Kind, Outcome};
use crate::ingest::records::{Condition, Field, IdRule};
use crate::model::{Blind, Masking, Positive, Reading, Span, words};
use crate::store::{self, Note, StateDir};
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
    allow_empty: bool,
}

/// When each item that is due was first seen to be, by a hash of its id, which may hold a credential.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct FirstSeen {
    due: BTreeMap<String, Timestamp>,
}

impl Note for FirstSeen {
    const KIND: &str = "due";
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
            self.recall(&mut queue, calendar, dir);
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
            self.judge(id, due, &attempts, calendar, &mut outcome);
        }
        let nameless = words::count(attempts.nameless as usize, "attempt");
        outcome.notes.extend(
            (attempts.nameless > 0 && !outcome.findings.is_empty())
                .then(|| format!("{nameless} in the window named no item")),
        );
        outcome
    }

    fn judge(&self, id: &str, due: &Due, attempts: &Attempts, calendar: &Calendar, outcome: &mut Outcome) {
        let (start, last) = (attempts.start, attempts.latest(id));
        let tried =
            last.map_or("no attempt in the log".to_owned(), |last| format!("last attempt {}", calendar.ago(last)));
        let since = match due {
            Due::No => return outcome.moving(id, "not due".to_owned()),
            _ if last.is_some_and(|last| last >= start) => return outcome.moving(id, tried),
            Due::Unknown(cause) => return outcome.unsure(id, cause.clone()),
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

    /// Dates each due item from when it was first seen due, and forgets those that no longer are.
    fn recall(&self, queue: &mut Queue, calendar: &Calendar, dir: &Reading<StateDir>) {
        let key = store::key_for(&self.identity());
        let before = dir.clone().and_then(|dir| dir.notes::<FirstSeen>().get(&key)).map(Option::unwrap_or_default);
        let remembered = |id: &str| before.as_ref().ok()?.due.get(&store::key_for(id)).copied();

        let mut now = FirstSeen::default();
        // What could not be read this time may well still be due.
        let items: BTreeMap<String, &Due> = queue.items.iter().map(|(id, due)| (store::key_for(id), due)).collect();
        let may_be_due = |id: &String| items.get(id).map_or(!queue.unread.0.is_empty(), |due| !matches!(due, Due::No));
        now.due.extend(before.iter().flat_map(|before| before.due.clone()).filter(|(id, _)| may_be_due(id)));
        for (id, _) in items.iter().filter(|(_, due)| matches!(due, Due::Since(_))) {
            now.due.entry(id.clone()).or_insert(calendar.now);
        }
        let saved = match &before {
            Ok(before) if *before == now => Ok(()),
            Ok(_) => dir.clone().and_then(|dir| dir.notes().set(&key, &now)),
            Err(blind) => Err(blind.clone()),
        };
        for (id, due) in queue.items.iter_mut().filter(|(_, due)| matches!(due, Due::Since(_))) {
            *due = match (remembered(id), &saved) {
                (Some(since), _) if calendar.is_future(since) => Due::Unknown(Blind::new(
                    "when it was first seen due",
                    format!("{since} is in the future; has the clock gone back?"),
                )),
                (Some(since), _) => Due::Since(since),
                (None, Ok(())) => Due::Since(calendar.now),
                (None, Err(cause)) => Due::Unknown(Blind {
                    why: format!("{}, so how long it is due cannot be remembered", cause.why),
                    fix: cause.fix.clone().or(Some("give --since, or a --dir that can be written".to_owned())),
                    ..cause.clone()
                }),
            };
        }
    }
}
