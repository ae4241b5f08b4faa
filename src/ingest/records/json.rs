//! Picks the wanted fields out of one JSON record, without building the rest of it.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{Field, Place, Value};
use crate::model::{Blind, Reading};

const DEEPEST: usize = 512;

/// A JSON string, copied only if it has escapes in it.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

struct Picker<'p, 'a> {
    fields: &'p [Field],
    /// The part of each field's path that leads to the object being read.
    prefix: Option<&'p str>,
    values: &'p mut [Value<'a>],
    /// The last value read, if nothing shows that it was not cut short.
    unconfirmed: Option<usize>,
}

/// The values of `fields`, and whether `text` is one whole object. If not, they are the values
/// that come before the damage.
pub fn pick<'a>(text: &'a str, fields: &[Field]) -> (Vec<Value<'a>>, bool) {
    let mut values = vec![Value::Missing; fields.len()];
    let mut picker = Picker { fields, prefix: None, values: &mut values, unconfirmed: None };
    let mut parser = serde_json::Deserializer::from_str(text);
    let whole = parser.deserialize_map(&mut picker).and_then(|()| parser.end()).is_ok();
    if let (false, Some(slot)) = (whole, picker.unconfirmed) {
        values[slot] = Value::Missing;
    }
    (values, whole)
}

impl<'a> Visitor<'a> for &mut Picker<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut entries: M) -> Result<(), M::Error> {
        while let Some(Text(key)) = entries.next_key()? {
            self.unconfirmed = None;
            if self.fields.iter().any(|field| self.rest_of(field, &key).is_some()) {
                self.found(&key, entries.next_value::<&RawValue>()?.get());
            } else {
                entries.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}

impl<'a> Picker<'_, 'a> {
    /// What is left of a field's path after `key`, if it goes through there. A key may hold dots.
    fn rest_of<'f>(&self, field: &'f Field, key: &str) -> Option<&'f str> {
        self.prefix
            .map_or(Some(field.as_str()), |prefix| field.as_str().strip_prefix(prefix))?
            .strip_prefix(key)
            .filter(|rest| rest.is_empty() || rest.starts_with('.'))
    }

    fn found(&mut self, key: &str, raw: &'a str) {
        let mut goes_deeper = false;
        for (slot, field) in self.fields.iter().enumerate() {
            match self.rest_of(field, key) {
                Some("") => {
                    self.values[slot] = value(raw);
                    // A string cut short is closed by the first quote of a record written after it.
                    self.unconfirmed = (!raw.ends_with('"') || raw.ends_with("{\"")).then_some(slot);
                }
                rest => goes_deeper |= rest.is_some(),
            }
        }
        if goes_deeper {
            let prefix = format!("{}{key}.", self.prefix.unwrap_or_default());
            let mut inner =
                Picker { fields: self.fields, prefix: Some(&prefix), values: self.values, unconfirmed: None };
            if raw.starts_with('{') {
                _ = serde_json::Deserializer::from_str(raw).deserialize_map(&mut inner);
            } else if let Ok(elements) = serde_json::from_str::<Vec<&RawValue>>(raw) {
                elements.iter().enumerate().for_each(|(index, element)| inner.found(&index.to_string(), element.get()));
            }
        }
    }
}

fn value(raw: &str) -> Value<'_> {
    match raw.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        None if raw == "null" => Value::Null,
        // Tools that know only floats write the id 7 as 7.0.
        None => Value::Text(raw.strip_suffix(".0").unwrap_or(raw).into()),
        Some(inner) if !inner.contains('\\') => Value::Text(inner.into()),
        // As bytes, half of a surrogate pair is let through; a cut emoji leaves one.
        Some(inner) => Value::Text(
            serde_json::Deserializer::from_str(raw).deserialize_bytes(Lossy).map_or(inner.into(), Cow::Owned),
        ),
    }
}

struct Lossy;

impl Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}

/// Refuses nesting that no program writes on purpose.
pub fn check_depth(text: &[u8], place: Place) -> Reading<()> {
    if is_too_deep(text) { Err(Blind::new(place, format!("it is nested more than {DEEPEST} deep"))) } else { Ok(()) }
}

#[inline]
pub fn is_too_deep(text: &[u8]) -> bool {
    text.len() > DEEPEST && memchr::memchr2_iter(b'[', b'{', text).nth(DEEPEST).is_some() && depth(text) > DEEPEST
}

fn depth(text: &[u8]) -> usize {
    let (mut depth, mut deepest, mut in_string, mut bytes) = (0usize, 0, false, text.iter());
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'\\', true) => _ = bytes.next(),
            (b'"', _) => in_string = !in_string,
            (b'[' | b'{', false) => (depth, deepest) = (depth + 1, deepest.max(depth + 1)),
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    deepest
}
