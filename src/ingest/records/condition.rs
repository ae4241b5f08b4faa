//! Fields, conditions on them, and the rule that finds ids in them.

use std::cmp::Ordering;
use std::fmt::{self, Display};
use std::str::FromStr;

use jiff::Timestamp;
use regex::Regex;

use super::{Record, Value};
use crate::ingest::time;
use crate::model::{Answer, Usage};

/// A dotted path into a record, such as `task.id` or `tags.0`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Field(String);

impl Field {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Field {
    type Err = Usage;

    fn from_str(text: &str) -> Result<Self, Usage> {
        // jq's leading dot is a habit worth forgiving.
        match text.trim().trim_start_matches('.') {
            "" => Err(Usage::new("a field's name cannot be empty")),
            path => Ok(Self(path.to_owned())),
        }
    }
}

impl Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Clone, Debug)]
pub struct Condition {
    pub field: Field,
    test: Test,
    spelled: String,
}

#[derive(Clone, Debug)]
enum Test {
    Is(Literal),
    IsNot(Literal),
    /// The value must compare with the threshold in one of these two ways.
    Compares([Ordering; 2], Threshold),
    Matches(Regex),
}

#[derive(Clone, Copy, Debug)]
enum Threshold {
    Number(f64),
    Time(Timestamp),
}

fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

#[derive(Clone, Debug)]
struct Literal {
    text: String,
    /// Absent for a long integer too: that is an id, which floats would confuse with its neighbours.
    number: Option<f64>,
}

impl Literal {
    fn new(text: &str) -> Self {
        let text = text.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(text);
        Self { text: text.to_owned(), number: number(text).filter(|number| number.abs() < 1e15) }
    }

    fn is(&self, value: &str) -> bool {
        value == self.text || self.number.is_some() && number(value) == self.number
    }
}

/// Spellings that would otherwise be read as `=` or `!=` and an odd value, with what each is taken to mean.
const SLIPS: [(&str, &str); 5] = [("=>", ">="), ("=<", "<="), ("=!", "!="), ("===", "="), ("!==", "!=")];

impl FromStr for Condition {
    type Err = Usage;

    fn from_str(text: &str) -> Result<Self, Usage> {
        use Ordering::{Equal, Greater, Less};
        let malformed =
            || Usage::new("a condition is FIELD, then one of = != < <= > >= ~, then a value; quote it for the shell");
        let (field, rest) = text.split_at(text.find(['=', '!', '<', '>', '~']).ok_or_else(malformed)?);
        if let Some((slip, meant)) = SLIPS.into_iter().find(|(slip, _)| rest.starts_with(slip)) {
            let value = &rest[slip.len()..];
            return Err(Usage::new(format!(
                "`{slip}` is not an operator; write '{field}{meant}{value}', or put the value in double quotes"
            )));
        }
        let operator = ["==", "=~", "!=", "<=", ">=", "=", "<", ">", "~"]
            .into_iter()
            .find(|it| rest.starts_with(it))
            .ok_or_else(malformed)?;
        let (exact, operand) = (&rest[operator.len()..], rest[operator.len()..].trim());
        let compares = |ways| {
            let time = || if operand == "now" { Some(Timestamp::now()) } else { time::parse(operand) };
            let threshold = number(operand).map(Threshold::Number).or_else(|| time().map(Threshold::Time));
            threshold
                .map(|it| Test::Compares(ways, it))
                .ok_or_else(|| Usage::new(format!("`{operator}` needs a number, a time or `now`")))
        };
        let test = match operator {
            "=" | "==" => Test::Is(Literal::new(operand)),
            "!=" => Test::IsNot(Literal::new(operand)),
            "<" => compares([Less, Less])?,
            "<=" => compares([Less, Equal])?,
            ">" => compares([Greater, Greater])?,
            ">=" => compares([Greater, Equal])?,
            _ => Test::Matches(Regex::new(if field.ends_with(' ') { operand } else { exact }).map_err(Usage::new)?),
        };
        Ok(Self { field: field.parse()?, test, spelled: text.to_owned() })
    }
}

impl Condition {
    /// Unknown if the value cannot be compared, or may be in the lost part of a damaged record.
    pub fn holds(&self, record: &Record) -> Answer {
        match record.value(&self.field) {
            Value::Missing if record.damaged => Answer::Unknown,
            value => self.holds_of(value),
        }
    }

    /// The same, except that `!=` needs a value to differ: a record that is silent does not meet it.
    pub fn is_stated_by(&self, record: &Record) -> Answer {
        match (self.holds(record), &self.test) {
            (Answer::Yes, Test::IsNot(_)) => record.text(&self.field).is_some().into(),
            (answer, _) => answer,
        }
    }

    pub fn holds_of_absence(&self) -> bool {
        self.holds_of(&Value::Missing) == Answer::Yes
    }

    /// Whether the value that this asks for meets `other` too.
    pub fn implies(&self, other: &Self) -> bool {
        let value = self.wanted().filter(|_| matches!(self.test, Test::Is(_)) || Self::needle([self]).is_some());
        let value = value.map(|it| it.trim_matches(['^', '$'])).filter(|&it| it != "null");
        self.field == other.field && value.is_some_and(|it| other.holds_of(&Value::Text(it.into())) == Answer::Yes)
    }

    fn holds_of(&self, value: &Value) -> Answer {
        match (value, &self.test) {
            (Value::Missing | Value::Null, Test::Is(wanted)) => wanted.is("null").into(),
            (Value::Missing | Value::Null, Test::IsNot(unwanted)) => (!unwanted.is("null")).into(),
            (Value::Missing | Value::Null, _) => Answer::No,
            (Value::Text(value), Test::Is(wanted)) => wanted.is(value).into(),
            (Value::Text(value), Test::IsNot(unwanted)) if unwanted.is(value) => Answer::No,
            // A slip of case would make it true of everything.
            (Value::Text(value), Test::IsNot(unwanted)) if value.eq_ignore_ascii_case(&unwanted.text) => {
                Answer::Unknown
            }
            (Value::Text(_), Test::IsNot(_)) => Answer::Yes,
            (Value::Text(value), Test::Matches(pattern)) => pattern.is_match(value).into(),
            (Value::Text(value), Test::Compares(ways, threshold)) => {
                let ordering = match threshold {
                    Threshold::Number(threshold) => number(value).and_then(|value| value.partial_cmp(threshold)),
                    Threshold::Time(threshold) => time::parse(value).map(|value| value.cmp(threshold)),
                };
                ordering.map(|ordering| ways.contains(&ordering)).into()
            }
        }
    }

    pub fn all_hold(conditions: &[Self], record: &Record) -> Answer {
        Answer::all(conditions.iter().map(|condition| condition.holds(record)))
    }

    /// The value that it asks for, if it asks for one.
    pub fn wanted(&self) -> Option<&str> {
        match &self.test {
            Test::Is(wanted) => Some(&wanted.text),
            Test::Matches(pattern) => Some(pattern.as_str()),
            Test::IsNot(_) | Test::Compares(..) => None,
        }
    }

    /// Text that is in the line of any record for which all of `conditions` hold.
    pub fn needle<'a>(conditions: impl IntoIterator<Item = &'a Self>) -> Option<&'a str> {
        let literals = conditions.into_iter().filter_map(|condition| match &condition.test {
            // A number has many spellings, and a null may be an absence.
            Test::Is(Literal { text, number: None }) if text != "null" => Some(text.as_str()),
            Test::Matches(pattern) => Some(pattern.as_str().trim_start_matches('^').trim_end_matches('$'))
                .filter(|it| it.chars().all(is_plain)),
            _ => None,
        });
        literals.filter_map(needle_in).max_by_key(|run| run.len())
    }
}

fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | ' ')
}

/// The longest part of `value` that JSON has only one ordinary way to write.
pub fn needle_in(value: &str) -> Option<&str> {
    value.split(|c| !is_plain(c)).map(str::trim).filter(|run| !run.is_empty()).max_by_key(|run| run.len())
}

impl Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.spelled)
    }
}

/// `FIELD`, or `FIELD~REGEX` for every match of the first group.
#[derive(Clone, Debug)]
pub struct IdRule {
    pub field: Field,
    pattern: Option<Regex>,
}

impl FromStr for IdRule {
    type Err = Usage;

    fn from_str(text: &str) -> Result<Self, Usage> {
        let (field, pattern) = text.split_once('~').map_or((text, None), |(field, pattern)| (field, Some(pattern)));
        let pattern = pattern.map(Regex::new).transpose().map_err(Usage::new)?;
        if pattern.as_ref().is_some_and(|pattern| pattern.captures_len() < 2) {
            return Err(Usage::new(r"put brackets round the id, as in 'reasoning~desire (\S+)'"));
        }
        Ok(Self { field: field.parse()?, pattern })
    }
}

impl IdRule {
    /// In an object of records, one that lacks the field goes by its key.
    pub fn ids<'r>(&self, record: &'r Record) -> Vec<&'r str> {
        let Some(text) = record.text(&self.field).or(record.key) else { return Vec::new() };
        let mut ids = match &self.pattern {
            Some(pattern) => {
                pattern.captures_iter(text).filter_map(|groups| Some(groups.get(1)?.as_str().trim())).collect()
            }
            None => vec![text.trim()],
        };
        ids.retain(|id| !id.is_empty());
        ids
    }

    /// The same field with no pattern.
    pub fn plain(&self) -> Self {
        Self { field: self.field.clone(), pattern: None }
    }
}

impl Display for IdRule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.field.fmt(f)?;
        self.pattern.iter().try_for_each(|pattern| write!(f, "~{pattern}"))
    }
}
