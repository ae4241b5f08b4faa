//! Records that are one to a line.
//!
//! Most lines of a log cannot matter, and are never parsed. A JSON line is passed over only if it
//! holds no needle, no escape that could hide one, and no sign of having been cut short.

use memchr::memmem::{self, Finder};
use regex::{CaptureLocations, Regex};

use super::{Fold, Place, Reader, Record, Shape, Tally, Value, json};
use crate::ingest::Source;
use crate::ingest::chunks::Chunk;
use crate::ingest::outline::Outline;
use crate::model::Reading;

/// How any character of a needle would start if it were escaped.
const ESCAPE: &str = "\\u00";

pub(super) struct Scanner<'a> {
    reader: &'a Reader<'a>,
    source: &'a Source,
    finders: Vec<Finder<'a>>,
    pattern: Option<Pattern>,
    outline: Outline,
}

/// A thread's own copy of the pattern, with the group for each wanted field.
struct Pattern {
    regex: Regex,
    groups: Vec<Option<usize>>,
    found: CaptureLocations,
}

struct Line<'a> {
    bytes: &'a [u8],
    place: Place<'a>,
    /// Whether it holds a needle, or there are none.
    may_matter: bool,
    /// Whether it has as many opening braces as closing ones.
    is_balanced: bool,
    unfinished: bool,
}

impl Line<'_> {
    fn looks_whole(&self) -> bool {
        self.is_balanced && matches!(self.bytes, [b'{', .., b'}'])
    }
}

impl<'a> Scanner<'a> {
    pub(super) fn new(reader: &'a Reader, source: &'a Source) -> Self {
        let escape = (!reader.needles.is_empty() && matches!(reader.shape, Shape::Json(_))).then_some(ESCAPE);
        let finders = reader.needles.iter().copied().chain(escape).map(Finder::new).collect();
        let pattern = match reader.shape {
            Shape::Json(_) => None,
            Shape::Text(regex) => {
                let groups = reader
                    .fields
                    .iter()
                    .map(|field| regex.capture_names().position(|name| name == Some(field.as_str())));
                Some(Pattern { regex: regex.clone(), groups: groups.collect(), found: regex.capture_locations() })
            }
        };
        Self { reader, source, finders, pattern, outline: Outline::default() }
    }

    pub(super) fn scan(&mut self, chunk: &Chunk, fold: &mut impl Fold) -> Reading<Tally> {
        let bytes = chunk.bytes();
        let next_needle = |finder: &Finder, from: usize| finder.find(&bytes[from..]).map_or(usize::MAX, |at| from + at);
        self.outline.trace(bytes, (chunk.lines.end - chunk.lines.start) as usize);
        let may_be_there = |finder: &Finder| self.outline.has_unicode_escape || finder.needle() != ESCAPE.as_bytes();
        let first_needle = |finder| if may_be_there(finder) { next_needle(finder, 0) } else { usize::MAX };
        let mut needles: Vec<usize> = self.finders.iter().map(first_needle).collect();
        let nearest_of = |needles: &[usize]| needles.iter().copied().min().unwrap_or(0);
        let (mut tally, mut start, mut nearest) = (Tally::default(), 0, nearest_of(&needles));
        let mut wants_all = fold.wants_all();

        for ((at, is_balanced), number) in self.outline.lines().zip(chunk.lines.clone()) {
            let (text, may_matter) = (bytes[std::mem::replace(&mut start, at + 1)..at].trim_ascii_end(), nearest < at);
            let (place, unfinished) =
                (Place { source: self.source, number, unit: "line" }, chunk.unfinished && start == bytes.len());
            let line = Line { bytes: text, place, may_matter, is_balanced, unfinished };
            if may_matter {
                for (needle, finder) in needles.iter_mut().zip(&self.finders).filter(|(needle, _)| **needle < at) {
                    *needle = next_needle(finder, at);
                }
                nearest = nearest_of(&needles);
            } else if !wants_all && self.pattern.is_none() && line.looks_whole() && !json::is_too_deep(text) {
                tally.records += 1;
                continue;
            }
            // Files joined with `cat` keep their byte-order marks.
            let line = Line { bytes: text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text), ..line };
            if line.bytes.is_empty() {
                continue;
            }
            let is_record = match &mut self.pattern {
                Some(pattern) if may_matter || wants_all => pattern.read(&line, self.reader, fold),
                Some(pattern) => pattern.regex.is_match(&String::from_utf8_lossy(line.bytes)),
                None => {
                    let line = Line { bytes: line.bytes.trim_ascii_start(), ..line };
                    json::check_depth(line.bytes, place)?;
                    read_json(&line, self.reader, fold)
                }
            };
            wants_all = wants_all && fold.wants_all();
            *(if is_record { &mut tally.records } else { &mut tally.skipped }) += 1;
        }
        Ok(tally)
    }
}

impl Pattern {
    fn read(&mut self, line: &Line, reader: &Reader, fold: &mut impl Fold) -> bool {
        let text = &*String::from_utf8_lossy(line.bytes);
        if self.regex.captures_read(&mut self.found, text).is_none() {
            return false;
        }
        let value = |group: &Option<usize>| match group.and_then(|group| self.found.get(group)) {
            Some((start, end)) => Value::Text(text[start..end].into()),
            None => Value::Missing,
        };
        let values = self.groups.iter().map(value).collect();
        fold.take(&Record { fields: &reader.fields, values, text, key: None, damaged: false, place: line.place });
        true
    }
}

/// Says whether the line counts as a record.
fn read_json(line: &Line, reader: &Reader, fold: &mut impl Fold) -> bool {
    let text = &*str::from_utf8(line.bytes).map_or_else(|_| String::from_utf8_lossy(line.bytes), Into::into);
    let record = |text, (values, whole): (_, bool)| Record {
        fields: &reader.fields,
        values,
        text,
        key: None,
        damaged: !whole,
        place: line.place,
    };
    let first = record(text, json::pick(text, &reader.fields));
    if !first.damaged {
        fold.take(&first);
        return true;
    }
    // This one would have been passed over, and the answer must be the same either way.
    if !line.may_matter && line.looks_whole() {
        return true;
    }
    // After a crash, the next record is written straight onto the one that was cut short.
    let starts = memmem::find_iter(line.bytes, b"{\"").filter(|&start| start > 0).take(16);
    let glued = starts
        .filter_map(|start| text.get(start..))
        .map(|rest| record(rest, json::pick(rest, &reader.fields)))
        .find(|it| !it.damaged);
    let is_prose = !(text.starts_with('{')
        || text.ends_with('}')
        || text.contains('\0')
        || line.may_matter && !reader.needles.is_empty());
    let is_nested = |inner: &Record| text[..text.len() - inner.text.len()].trim_end().ends_with([':', '[', ',']);
    let is_being_written = line.unfinished && !line.looks_whole() && glued.as_ref().is_none_or(is_nested);
    if !is_prose && !is_being_written {
        glued.iter().chain([&first]).for_each(|record| fold.take(record));
    }
    false
}
