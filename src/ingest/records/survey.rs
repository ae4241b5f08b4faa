//! What a log really holds, for telling someone why their question does not fit it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::{Condition, Field, Fold, Reader, Record, Shape};
use crate::model::{Blind, Masking, words};

const MOST_FIELDS: usize = 200;
const MOST_VALUES: usize = 24;
const LONGEST_VALUE: usize = 60;

/// Each field with some of its values and how often they occur.
pub struct Survey {
    source: String,
    /// Values like these are kept however rare they are.
    sought: Vec<String>,
    is_json: bool,
    masking: Masking,
    fields: BTreeMap<String, BTreeMap<String, Sighting>>,
}

struct Sighting {
    times: u64,
    /// The value as it may be shown.
    shown: String,
}

/// From 0 to 1, and above 0.8 for a likely slip.
fn likeness(typed: &str, real: &str) -> f64 {
    let (typed, real) = (typed.to_lowercase(), real.to_lowercase());
    let (shorter, longer) = (typed.len().min(real.len()), typed.len().max(real.len()));
    let contained = shorter > 2 && (typed.contains(&real) || real.contains(&typed));
    if contained {
        0.8 + 0.2 * shorter as f64 / longer as f64
    } else {
        strsim::normalized_damerau_levenshtein(&typed, &real).sqrt() * 0.95
    }
}

impl Survey {
    /// Reads everything again. This is slow, and only done once something has gone wrong.
    pub fn of<'a>(reader: &Reader, sought: impl IntoIterator<Item = &'a Condition>, masking: Masking) -> Self {
        let sought = sought.into_iter().filter_map(Condition::wanted).map(str::to_owned).collect();
        let (fields, is_json) = match reader.shape {
            Shape::Text(pattern) => {
                (pattern.capture_names().flatten().filter_map(|name| name.parse().ok()).collect(), false)
            }
            Shape::Json(_) => (reader.fields.clone(), true),
        };
        let empty = Self { source: reader.name(), sought, is_json, masking, fields: BTreeMap::new() };
        Reader { fields, needles: Vec::new(), ..*reader }.fold(empty.fresh()).map_or(empty, |(survey, _)| survey)
    }

    fn note(&mut self, field: &str, value: &str) {
        let masking = self.masking;
        self.count(field, value, 1, || masking.excerpt(field, value));
    }

    fn count(&mut self, field: &str, value: &str, times: u64, shown: impl FnOnce() -> String) {
        if !self.fields.contains_key(field) && self.fields.len() < MOST_FIELDS {
            self.fields.insert(field.to_owned(), BTreeMap::new());
        }
        let Some(values) = self.fields.get_mut(field) else { return };
        let value = &value[..value.floor_char_boundary(LONGEST_VALUE)];
        let is_sought = || {
            self.sought
                .iter()
                .any(|sought| value.len() > 2 && (sought.contains(value) || value.eq_ignore_ascii_case(sought)))
        };
        if let Some(sighting) = values.get_mut(value) {
            sighting.times += times;
        } else if values.len() < MOST_VALUES || values.len() < 2 * MOST_VALUES && is_sought() {
            values.insert(value.to_owned(), Sighting { times, shown: shown() });
        }
    }

    fn flatten(&mut self, path: &str, json: &Json) {
        match json {
            Json::Object(members) => {
                for (key, member) in members {
                    if path.is_empty() {
                        self.flatten(key, member)
                    } else {
                        self.flatten(&format!("{path}.{key}"), member)
                    }
                }
            }
            Json::String(text) => self.note(path, text),
            other => self.note(path, &other.to_string()),
        }
    }

    /// A field's values, the most common first. They are not masked.
    pub fn values(&self, field: &str) -> Vec<&str> {
        let mut values: Vec<(&String, &Sighting)> = self.fields.get(field).into_iter().flatten().collect();
        values.sort_by_key(|&(_, sighting)| Reverse(sighting.times));
        values.into_iter().map(|(value, _)| value.as_str()).collect()
    }

    /// One of a field's values, as it may be shown.
    fn shown(&self, field: &str, value: &str) -> &str {
        &self.fields[field][value].shown
    }

    /// A few of a field's values, for a message.
    pub fn examples(&self, field: &Field) -> String {
        words::list(self.values(field.as_str()).into_iter().map(|value| self.shown(field.as_str(), value)))
    }

    /// As in `event=start|done`.
    fn sample(&self, field: &str, first: Option<&str>) -> String {
        let others = self.values(field).into_iter().filter(|&value| Some(value) != first);
        let mut values: Vec<&str> = first.into_iter().chain(others).map(|value| self.shown(field, value)).collect();
        values.dedup();
        let is_open_ended = values.len() >= MOST_VALUES || values.iter().any(|value| value.len() > 18);
        let shown = if is_open_ended { 1 } else { 6 };
        format!(
            "{field}={}{}",
            values[..shown.min(values.len())].join("|"),
            if values.len() > shown { "|..." } else { "" }
        )
    }

    /// The fields, those most like `field` or holding something most like `value` first.
    fn nearest(&self, field: &Field, value: Option<&str>) -> Vec<(&str, Option<&str>, f64)> {
        let score = |name: &String| {
            let likest = value.and_then(|wanted| {
                let scored = self.values(name).into_iter().map(|real| (real, likeness(wanted, real)));
                scored.filter(|&(_, score)| score > 0.8).max_by(|a, b| a.1.total_cmp(&b.1))
            });
            (
                likest.map(|(real, _)| real),
                likest.map_or(0.0, |(_, score)| 2.0 * score) + likeness(field.as_str(), name),
            )
        };
        let mut fields: Vec<_> = self
            .fields
            .keys()
            .map(|name| (name.as_str(), score(name)))
            .map(|(name, (value, score))| (name, value, score))
            .collect();
        fields.sort_by(|a, b| b.2.total_cmp(&a.2));
        fields
    }

    fn listing(&self, nearest: &[(&str, Option<&str>, f64)]) -> String {
        let mut shown: Vec<String> = nearest.iter().take(8).map(|&(name, value, _)| self.sample(name, value)).collect();
        shown.extend((nearest.len() > 8).then(|| format!("and {} more", nearest.len() - 8)));
        shown.join(", ")
    }

    /// Explains that no record has the field given to `flag`.
    pub fn missing(&self, flag: &str, field: &Field) -> Blind {
        let nearest = self.nearest(field, None);
        let why = format!("no record in {} has that field; there are: {}", self.source, self.listing(&nearest));
        let gap = Blind::new(format_args!("{flag} {field}"), why);
        match (
            nearest.first(),
            self.fields.iter().find(|(_, values)| values.keys().all(|value| value.starts_with("[{"))),
        ) {
            (_, Some((list, _))) if self.fields.len() < 5 => {
                gap.fix(format!("if the records are nested, try --items {}", words::quoted(list)))
            }
            (Some(&(name, _, score)), _) if score > 0.8 => gap.fix(format!("try {flag} {}", words::quoted(name))),
            _ => gap,
        }
    }

    /// Whether the field has the value that `condition` asks for, but for its case or quotes round it.
    pub fn has_respelt(&self, condition: &Condition) -> bool {
        let values = self.values(condition.field.as_str());
        condition
            .wanted()
            .is_some_and(|wanted| values.iter().any(|it| it.eq_ignore_ascii_case(wanted.trim_matches('\''))))
    }

    /// Says what the field holds instead of what `condition` asks for, the nearest value first.
    pub fn instead_of(&self, condition: &Condition) -> String {
        let field = condition.field.as_str();
        let closeness = |value: &str| condition.wanted().map_or(0.0, |wanted| likeness(wanted, value));
        let nearest = self.values(field).into_iter().max_by(|a, b| closeness(a).total_cmp(&closeness(b)));
        self.sample(field, nearest)
    }

    /// Explains that no record meets `conditions`, which were given to `flag`.
    pub fn unmatched(&self, flag: &str, conditions: &[Condition]) -> Blind {
        let is_absent = |it: &&Condition| !self.fields.contains_key(it.field.as_str());
        let is_unseen =
            |it: &&Condition| it.wanted().is_some_and(|wanted| !self.values(it.field.as_str()).contains(&wanted));
        let culprit =
            conditions.iter().find(is_absent).or_else(|| conditions.iter().find(is_unseen)).unwrap_or(&conditions[0]);
        let nearest = self.nearest(&culprit.field, culprit.wanted());
        let problem =
            if is_absent(&culprit) { format!("has the field {}", culprit.field) } else { "matches".to_owned() };
        let why = format!("no record in {} {problem}; there are: {}", self.source, self.listing(&nearest));
        let gap = Blind::new(format_args!("{flag} {culprit}"), why);
        match nearest.first() {
            Some(&(name, Some(value), _)) if (name, Some(value)) != (culprit.field.as_str(), culprit.wanted()) => {
                gap.fix(format!("try {flag} {}", plainly(name, self.shown(name, value))))
            }
            _ if is_absent(&culprit) => gap.fix("name one of those fields"),
            _ => gap.fix("correct it, or pass --allow-empty if there truly has been no such record yet"),
        }
    }
}

/// A condition as it would be typed, in quotes only if it needs them.
fn plainly(field: &str, value: &str) -> String {
    let needs_none = |text: &str| words::quoted(text) == text;
    let condition = format!("{field}={value}");
    if needs_none(field) && needs_none(value) { condition } else { words::quoted(&condition) }
}

impl Fold for Survey {
    fn fresh(&self) -> Self {
        Self {
            source: self.source.clone(),
            sought: self.sought.clone(),
            is_json: self.is_json,
            masking: self.masking,
            fields: BTreeMap::new(),
        }
    }

    fn take(&mut self, record: &Record) {
        if !self.is_json {
            record
                .fields
                .iter()
                .filter_map(|field| Some((field, record.text(field)?)))
                .for_each(|(field, text)| self.note(field.as_str(), text));
        } else if let Ok(json) = serde_json::from_str(record.text) {
            self.flatten("", &json);
        }
    }

    fn merge(&mut self, part: Self) {
        for (field, values) in &part.fields {
            values.iter().for_each(|(value, it)| self.count(field, value, it.times, || it.shown.clone()));
        }
    }
}
