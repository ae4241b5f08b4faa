//! Records in a JSON document: an array, an object keyed by id, or records printed over several
//! lines. It is read as a stream, one record at a time.

use std::cell::Cell;
use std::fmt;
use std::io::{self, BufRead, BufReader, Read};

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::{Field, Fold, Place, Reader, Record, Tally, json, too_long};
use crate::ingest::Source;
use crate::ingest::chunks::LONGEST_LINE;
use crate::ingest::source::Stream;
use crate::model::{Blind, Reading, words};

/// An object with more members than this, none of them a wanted field, is an object of records.
const MOST_FIELDS: usize = 1000;

/// Whether input that starts with `head` is a document, rather than one record a line.
pub(super) fn is_one(head: &[u8]) -> bool {
    let mut lines = head.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end).filter(|line| !line.is_empty());
    let is_whole = |line: &[u8]| matches!(line, [b'{', .., b'}']);
    match (head.trim_ascii_start(), lines.next(), lines.next()) {
        ([b'[', rest @ ..], ..) => matches!(rest.trim_ascii_start(), [] | [b'{' | b'[' | b']', ..]),
        ([b'{', ..], Some(first), Some(second)) => !is_whole(first.trim_ascii_start()) && !is_whole(second),
        (start, ..) => start.starts_with(b"{") || start.trim_ascii_end() == b"null",
    }
}

/// Fails once one record has taken too many bytes.
struct Rationed<'a> {
    stream: Stream<'a>,
    taken: &'a Cell<usize>,
}

impl Read for Rationed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.taken.get() > LONGEST_LINE {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.stream.read(buffer).inspect(|length| self.taken.set(self.taken.get() + length))
    }
}

struct Walk<'a, F> {
    reader: &'a Reader<'a>,
    source: &'a Source,
    fold: &'a mut F,
    taken: &'a Cell<usize>,
    tally: Tally,
    refusal: Option<Blind>,
    /// Whether the path to the records was found, and the keys met on the way.
    arrived: bool,
    keys: Vec<String>,
}

/// A position in the document: `path` is what remains of the way to the records.
struct At<'w, 'a, F> {
    walk: &'w mut Walk<'a, F>,
    path: Option<&'a str>,
}

pub(super) fn fold(
    reader: &Reader,
    source: &Source,
    stream: Stream,
    nested: Option<&Field>,
    fold: &mut impl Fold,
) -> Reading<Tally> {
    let taken = Cell::new(0);
    let mut input = BufReader::with_capacity(64 << 10, Rationed { stream, taken: &taken });
    let mut walk = Walk {
        reader,
        source,
        fold,
        taken: &taken,
        tally: Tally::default(),
        refusal: None,
        arrived: false,
        keys: Vec::new(),
    };
    while let Some(first) = skip_space(&mut input).map_err(|error| source.unreadable(error))? {
        let before = walk.tally.records;
        let at = At { walk: &mut walk, path: nested.map(Field::as_str) };
        let Err(error) = at.deserialize(&mut serde_json::Deserializer::from_reader(&mut input)) else { continue };
        return match walk.refusal.take() {
            Some(refusal) => Err(refusal),
            None if error.io_error_kind() == Some(io::ErrorKind::FileTooLarge) => Err(too_long(walk.place())),
            None if error.is_io() => Err(source.unreadable(error.into())),
            // The last of a series of records is still being written.
            None if error.is_eof() && first == b'{' && before > 0 && before == walk.tally.records => Ok(walk.tally),
            None if error.is_eof() => {
                Err(Blind::new(source, "it ends in the middle").fix("if it is being rewritten, try again"))
            }
            None if error.is_data() => {
                Err(Blind::new(source, "it has a single value where the records should be").fix("check --items"))
            }
            None => Err(Blind::new(source, format!("it is not JSON: {error}"))
                .fix("plain text needs a pattern with named groups")),
        };
    }
    match nested {
        Some(path) if !walk.arrived => Err(Blind::new(
            format_args!("--items {path}"),
            format!("{source} has no records there; it has: {}", words::list(walk.keys)),
        )),
        _ => Ok(walk.tally),
    }
}

/// The next byte that is not white space, left unread.
fn skip_space(input: &mut impl BufRead) -> io::Result<Option<u8>> {
    loop {
        match input.fill_buf()?.first().copied() {
            Some(byte) if byte.is_ascii_whitespace() => input.consume(1),
            next => return Ok(next),
        }
    }
}

impl<'a, F: Fold> Walk<'a, F> {
    fn place(&self) -> Place<'a> {
        Place { source: self.source, number: self.tally.records + self.tally.skipped + 1, unit: "record" }
    }

    fn emit<E: de::Error>(&mut self, key: Option<&str>, text: &str) -> Result<(), E> {
        self.taken.set(0);
        let place = self.place();
        if let Err(refusal) = json::check_depth(text.as_bytes(), place) {
            self.refusal = Some(refusal);
            return Err(E::custom("refused"));
        }
        let (values, is_object) = json::pick(text, &self.reader.fields);
        if is_object {
            self.fold.take(&Record { fields: &self.reader.fields, values, text, key, damaged: false, place });
        }
        *(if is_object { &mut self.tally.records } else { &mut self.tally.skipped }) += 1;
        Ok(())
    }

    /// Reads an object that is either one record or many. A wanted field among its keys settles which.
    fn object<'de, M: MapAccess<'de>>(&mut self, mut entries: M) -> Result<(), M::Error> {
        let (mut held, mut is_keyed, mut has_field) = (Vec::<(String, Box<RawValue>)>::new(), false, false);
        while let Some((key, value)) = entries.next_entry::<String, Box<RawValue>>()? {
            let is_nested = value.get().starts_with('{');
            let names = |field: &Field| match field.as_str().strip_prefix(&key) {
                Some(rest) => rest.starts_with('.') || rest.is_empty() && !is_nested,
                None => false,
            };
            has_field |= self.reader.fields.iter().any(names);
            held.push((key, value));
            is_keyed |= !has_field && held.len() > MOST_FIELDS;
            if is_keyed {
                held.drain(..).try_for_each(|(key, value)| self.emit(Some(&key), value.get()))?;
            }
        }
        let nested = held.iter().filter(|(_, value)| value.get().starts_with('{')).count();
        if is_keyed || !has_field && 2 * nested >= held.len() {
            return held.iter().try_for_each(|(key, value)| self.emit(Some(key), value.get()));
        }
        let whole: std::collections::BTreeMap<_, _> = held.into_iter().collect();
        self.emit(None, &serde_json::to_string(&whole).map_err(de::Error::custom)?)
    }
}

impl<'de, F: Fold> DeserializeSeed<'de> for At<'_, '_, F> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de, F: Fold> Visitor<'de> for At<'_, '_, F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an array or an object of records")
    }

    /// Go writes an empty list so.
    fn visit_unit<E>(self) -> Result<(), E> {
        self.walk.arrived |= self.path.is_none();
        Ok(())
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut elements: S) -> Result<(), S::Error> {
        if self.path.is_some() {
            // The records are inside each element.
            while elements.next_element_seed(At { walk: self.walk, path: self.path })?.is_some() {}
            return Ok(());
        }
        self.walk.arrived = true;
        while let Some(element) = elements.next_element::<Box<RawValue>>()? {
            self.walk.emit(None, element.get())?;
        }
        Ok(())
    }

    fn visit_map<M: MapAccess<'de>>(self, mut entries: M) -> Result<(), M::Error> {
        let Some(path) = self.path else {
            self.walk.arrived = true;
            return self.walk.object(entries);
        };
        while let Some(key) = entries.next_key::<String>()? {
            match path.strip_prefix(&key).filter(|rest| rest.is_empty() || rest.starts_with('.')) {
                Some(rest) => entries.next_value_seed(At { walk: self.walk, path: rest.strip_prefix('.') })?,
                None => _ = entries.next_value::<IgnoredAny>()?,
            }
            if self.walk.keys.len() < 20 && !self.walk.keys.contains(&key) {
                self.walk.keys.push(key);
            }
        }
        Ok(())
    }
}
