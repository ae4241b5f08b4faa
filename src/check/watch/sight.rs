//! What every watch needs in order to trust what it read.

use std::collections::BTreeSet;

use jiff::Timestamp;
use regex::Regex;

use crate::check::calendar::Calendar;
use crate::ingest::records::{Field, Reader, Record, Shape, Survey, Tally};
use crate::ingest::time;
use crate::model::{Blind, Masking, Usage, words};

const MOST_DOUBTS: usize = 1000;
const SAMPLES: usize = 3;

/// A record that may be one that matters, and cannot be relied on.
#[derive(Clone)]
pub struct Doubt {
    pub time: Option<Timestamp>,
    /// What it is about, or nothing if it could be about anything.
    pub ids: Vec<String>,
    pub cause: Blind,
}

impl Doubt {
    pub fn may_have_been(&self, what: &str) -> Blind {
        Blind { why: format!("{}, and may have been {what}", self.cause.why), ..self.cause.clone() }
    }

    pub fn may_be_about(&self, id: &str) -> bool {
        self.ids.is_empty() || self.ids.iter().any(|own| own == id)
    }
}

#[derive(Default)]
pub struct Doubts(pub Vec<Doubt>);

impl Doubts {
    /// Past a point, one doubt about everything stands for the rest.
    pub fn push(&mut self, doubt: Doubt) {
        match self.0.len() {
            ..MOST_DOUBTS => self.0.push(doubt),
            MOST_DOUBTS => self.0.push(Doubt { time: None, ids: Vec::new(), ..doubt }),
            _ => {}
        }
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|doubt| self.push(doubt));
    }

    /// The first few, to be listed when they changed nothing.
    pub fn causes(&self) -> Vec<Blind> {
        self.0.iter().take(SAMPLES).map(|doubt| doubt.cause.clone()).collect()
    }
}

/// A few values, the same whatever order they came in.
#[derive(Default)]
pub struct Samples(BTreeSet<String>);

impl Samples {
    pub fn add(&mut self, field: &Field, value: &str, masking: Masking) {
        self.keep(&masking.excerpt(field.as_str(), value));
    }

    fn keep(&mut self, value: &str) {
        if self.0.len() < SAMPLES || self.0.last().is_some_and(|last| value < last.as_str()) {
            self.0.insert(value.to_owned());
            _ = (self.0.len() > SAMPLES).then(|| self.0.pop_last());
        }
    }

    pub fn merge(&mut self, other: Self) {
        other.0.iter().for_each(|value| self.keep(value));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl std::fmt::Display for Samples {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&words::list(self.0.iter().map(|value| format!("{value:?}"))))
    }
}

/// A record's time, or why it cannot be used.
pub fn time_of(record: &Record, field: &Field, calendar: &Calendar, masking: Masking) -> Result<Timestamp, Blind> {
    let unusable = |why: String| Blind::new(record.place, why);
    let text = record.text(field).ok_or_else(|| unusable(format!("it has no {field}")))?;
    match time::parse(text) {
        Some(time) if calendar.is_future(time) => Err(unusable(format!("its {field}, {time}, is in the future"))
            .fix("check the clock, and TZ for times with no offset")),
        Some(time) => Ok(time),
        None if time::lacks_zone(text) => {
            Err(unusable(format!("its {field} is a local time, and TZ names no known zone"))
                .fix("correct TZ, or install tzdata"))
        }
        None => Err(unusable(format!("its {field}, {:?}, is not a time", masking.excerpt(field.as_str(), text)))
            .fix("times are RFC 3339, `2027-01-02 03:04:05`, or seconds, milliseconds or microseconds since 1970")),
    }
}

pub fn damaged(record: &Record) -> Blind {
    Blind::new(record.place, "it is damaged")
}

pub fn incomparable(record: &Record) -> Blind {
    Blind::new(record.place, "a value in it cannot be compared as its condition asks, or differs from it only in case")
}

/// Why input with no record in it cannot be trusted. With `allow_empty`, only if it has other lines.
pub fn no_records(reader: &Reader, tally: Tally, allow_empty: bool) -> Option<Blind> {
    let lines = words::count(tally.skipped as usize, "line");
    match (tally, reader.shape) {
        (Tally { records: 1.., .. }, _) => None,
        (Tally { skipped: 0, .. }, _) if allow_empty => None,
        (Tally { skipped: 0, .. }, _) => {
            Some(Blind::new(reader.name(), "it is empty").fix("pass --allow-empty if that is to be expected"))
        }
        (_, Shape::Text(_)) => Some(Blind::new(reader.name(), format!("the pattern fits none of its {lines}"))),
        (_, Shape::Json(_)) => Some(
            Blind::new(reader.name(), format!("none of its {lines} is a JSON record"))
                .fix("plain text needs a pattern with named groups"),
        ),
    }
}

/// A gap for each of the flags' fields that no record has.
pub fn missing_fields<'a>(
    flags: impl IntoIterator<Item = (&'a str, &'a Field)>,
    seen: &[Field],
    survey: &impl std::ops::Deref<Target = Survey>,
) -> Vec<Blind> {
    flags
        .into_iter()
        .filter(|(_, field)| !seen.contains(field))
        .map(|(flag, field)| survey.missing(flag, field))
        .collect()
}

pub fn pattern(text: &str) -> Result<Regex, Usage> {
    let pattern = Regex::new(text).map_err(Usage::new)?;
    match pattern.capture_names().flatten().next() {
        Some(_) => Ok(pattern),
        None => Err(Usage::new(r"its named groups are the fields, and it has none; write them as (?<time>\S+)")),
    }
}

pub fn shape<'a>(pattern: Option<&'a Regex>, nested: Option<&'a Field>) -> Shape<'a> {
    pattern.map_or(Shape::Json(nested), Shape::Text)
}

pub fn merge_fields(seen: &mut Vec<Field>, more: Vec<Field>) {
    seen.extend(more);
    seen.sort_unstable();
    seen.dedup();
}
