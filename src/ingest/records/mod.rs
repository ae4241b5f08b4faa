//! One streaming reader for every shape of queue and log, and one language for asking about records.

mod condition;
mod document;
mod json;
mod lines;
mod survey;

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::io::{Cursor, Read};
use std::sync::Mutex;

use regex::Regex;
use serde::Serialize;

pub use condition::{Condition, Field, IdRule, needle_in};
pub use survey::Survey;

use super::Source;
use super::chunks::{CHUNK, Chunk, Chunks, Failure, LONGEST_LINE};
use crate::model::{Blind, Reading, words};
use crate::sys::bounded;
use crate::sys::parallel::{self, POISON};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Value<'a> {
    #[default]
    Missing,
    Null,
    /// A string's content, or the JSON text of anything else, so that `7` and `"7"` are the same.
    Text(Cow<'a, str>),
}

/// Where a record is, for messages.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    source: &'a Source,
    /// Counted in lines, or in a document, in records.
    number: u64,
    unit: &'static str,
}

impl Place<'_> {
    pub fn position(&self) -> Position {
        Position { source: std::ptr::from_ref(self.source).addr(), number: self.number }
    }
}

/// Where a record is, for comparing with another's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    source: usize,
    number: u64,
}

impl Position {
    /// Whether it comes later, if the two are in one file.
    pub fn follows(self, other: Self) -> Option<bool> {
        (self.source == other.source).then_some(self.number > other.number)
    }
}

impl Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {} of {}", self.unit, self.number, self.source)
    }
}

/// The wanted fields of one record.
pub struct Record<'a> {
    fields: &'a [Field],
    values: Vec<Value<'a>>,
    text: &'a str,
    /// Its key, in an object of records.
    key: Option<&'a str>,
    /// If set, the record is cut short or garbled, and a missing field may have been there.
    pub damaged: bool,
    pub place: Place<'a>,
}

impl Record<'_> {
    pub fn value(&self, field: &Field) -> &Value<'_> {
        &self.values[self.fields.iter().position(|wanted| wanted == field).expect("every field asked for was wanted")]
    }

    pub fn text(&self, field: &Field) -> Option<&str> {
        match self.value(field) {
            Value::Text(text) => Some(text),
            Value::Missing | Value::Null => None,
        }
    }

    /// Adds to `seen` those of the wanted fields that this record has.
    pub fn note_fields(&self, seen: &mut Vec<Field>) {
        if seen.len() < self.fields.len() {
            let present = self.fields.iter().zip(&self.values).filter(|(_, value)| **value != Value::Missing);
            let new: Vec<Field> =
                present.filter(|(field, _)| !seen.contains(field)).map(|(field, _)| field.clone()).collect();
            seen.extend(new);
        }
    }
}

/// Gathers what matters from records. The result must not depend on their order, because parts of
/// a log are gathered separately and then merged.
pub trait Fold: Send + Sized {
    /// An empty fold for one more part.
    fn fresh(&self) -> Self;

    /// Whether it needs even the records that hold none of the reader's needles.
    fn wants_all(&self) -> bool {
        true
    }

    fn take(&mut self, record: &Record);

    fn merge(&mut self, part: Self);
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    pub records: u64,
    /// Lines that are no record: damaged ones, and text that is not JSON or does not fit the pattern.
    pub skipped: u64,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.records += other.records;
        self.skipped += other.skipped;
    }
}

#[derive(Clone, Copy)]
pub enum Shape<'a> {
    /// JSON in any layout, with the records nested at this path if there is one.
    Json(Option<&'a Field>),
    /// Lines of text, whose fields are the pattern's named groups.
    Text(&'a Regex),
}

pub struct Reader<'a> {
    pub sources: &'a [Source],
    pub shape: Shape<'a>,
    pub fields: Vec<Field>,
    /// Every record that matters holds one of these, unless there are none.
    pub needles: Vec<&'a str>,
}

impl<'a> Reader<'a> {
    pub fn new<'f>(sources: &'a [Source], shape: Shape<'a>, wanted: impl IntoIterator<Item = &'f Field>) -> Self {
        let mut fields: Vec<Field> = wanted.into_iter().cloned().collect();
        fields.sort_unstable();
        fields.dedup();
        Self { sources, shape, fields, needles: Vec::new() }
    }

    /// The sources, for messages.
    pub fn name(&self) -> String {
        words::list(self.sources)
    }

    pub fn fold<F: Fold>(&self, mut fold: F) -> Reading<(F, Tally)> {
        let mut tally = Tally::default();
        for source in self.sources {
            let (mut stream, mut head) = (source.open()?, Vec::new());
            stream.by_ref().take(CHUNK as u64).read_to_end(&mut head).map_err(|error| source.unreadable(error))?;
            let is_document = matches!(self.shape, Shape::Json(nested) if nested.is_some() || document::is_one(&head));
            let threads = if head.len() < CHUNK { 1 } else { bounded::threads_for(4, 1) };
            let stretches = (threads > 1 && !is_document).then(|| source.stretches(&head)).flatten();
            let stream = Box::new(Cursor::new(head).chain(stream));
            tally += match (self.shape, stretches) {
                (Shape::Json(nested), _) if is_document => document::fold(self, source, stream, nested, &mut fold)?,
                (_, Some(stretches)) => self.fold_lines(source, |chunk| stretches.fill(chunk), threads, &mut fold)?,
                (_, None) => {
                    let chunks = Mutex::new(Chunks::new(stream).numbered());
                    self.fold_lines(source, |chunk| chunks.lock().expect(POISON).fill(chunk), threads, &mut fold)?
                }
            };
        }
        Ok((fold, tally))
    }

    fn fold_lines<F: Fold>(
        &self,
        source: &Source,
        fill: impl Fn(&mut Chunk) -> Result<bool, Failure> + Sync,
        threads: usize,
        fold: &mut F,
    ) -> Reading<Tally> {
        let total = Mutex::new((fold, Tally::default()));
        let work = || -> Reading<()> {
            let (mut chunk, mut scanner) = (Chunk::default(), lines::Scanner::new(self, source));
            loop {
                match fill(&mut chunk) {
                    Ok(true) => {}
                    Ok(false) => return Ok(()),
                    Err(Failure::Io(error)) => return Err(source.unreadable(error)),
                    Err(Failure::LongLine(number)) => return Err(too_long(Place { source, number, unit: "line" })),
                }
                let mut part = total.lock().expect(POISON).0.fresh();
                let tally = scanner.scan(&chunk, &mut part)?;
                let mut total = total.lock().expect(POISON);
                total.0.merge(part);
                total.1 += tally;
            }
        };
        parallel::each(threads, work).into_iter().collect::<Reading<()>>()?;
        Ok(total.into_inner().expect(POISON).1)
    }
}

fn too_long(place: Place) -> Blind {
    Blind::new(place, format!("it is longer than {} MB", LONGEST_LINE >> 20))
}
