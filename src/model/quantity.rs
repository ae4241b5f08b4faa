//! Durations, sizes and counts: how people write them and how fleet shows them.

use std::fmt::{self, Display};
use std::ops::{Add, Sub};
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Usage;

pub trait Quantity: Copy + Ord + Add<Output = Self> + Display {
    const ZERO: Self;
    const EXAMPLE: &str;

    fn parse(text: &str) -> Result<Self, Usage>;

    /// In its base unit, for ratios.
    fn amount(self) -> f64;
}

/// A length of time. It is a number of seconds in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span(pub Duration);

impl Span {
    const LONGEST: Self = Self::secs(100 * 366 * 86_400);

    pub const fn secs(seconds: u64) -> Self {
        Self(Duration::from_secs(seconds))
    }

    pub const fn millis(milliseconds: u64) -> Self {
        Self(Duration::from_millis(milliseconds))
    }
}

impl Quantity for Span {
    const ZERO: Self = Self(Duration::ZERO);
    const EXAMPLE: &str = "90s, 6h or 1h 30m";

    fn amount(self) -> f64 {
        self.0.as_secs_f64()
    }

    fn parse(text: &str) -> Result<Self, Usage> {
        if text.split(|c: char| !c.is_alphabetic()).any(|unit| unit == "M") {
            return Err(Usage::new("`M` could mean minutes or months: write `m` for minutes, or days as `30d`"));
        }
        match humantime::parse_duration(text).map(Self) {
            Ok(span) if span <= Self::LONGEST => Ok(span),
            Ok(_) | Err(humantime::DurationError::NumberOverflow) => Err(Usage::new("this is over a hundred years")),
            Err(_) => Err(Usage::new(format!("a duration is a number with a unit, such as {}", Self::EXAMPLE))),
        }
    }
}

impl Add for Span {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Span {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Display for Span {
    /// The two largest units, which is as much as anyone reads.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let seconds = self.0.as_secs();
        let ((major, unit), (minor, subunit)) = match seconds {
            0..10 => return write!(f, "{}s", (self.0.as_millis() / 10) as f64 / 100.0),
            10..60 => return write!(f, "{seconds}s"),
            60..3600 => ((seconds / 60, 'm'), (seconds % 60, 's')),
            3600..86_400 => ((seconds / 3600, 'h'), (seconds % 3600 / 60, 'm')),
            _ => ((seconds / 86_400, 'd'), (seconds % 86_400 / 3600, 'h')),
        };
        match minor {
            0 => write!(f, "{major}{unit}"),
            _ => write!(f, "{major}{unit} {minor}{subunit}"),
        }
    }
}

impl Serialize for Span {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.0.as_micros() as f64 / 1e6)
    }
}

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Duration::try_from_secs_f64(f64::deserialize(deserializer)?).map(Self).map_err(serde::de::Error::custom)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Bytes(pub u64);

impl Quantity for Bytes {
    const ZERO: Self = Self(0);
    const EXAMPLE: &str = "500M, 2G or 1.5GiB";

    fn amount(self) -> f64 {
        self.0 as f64
    }

    fn parse(text: &str) -> Result<Self, Usage> {
        let scale = |unit: &str| {
            let (prefix, suffix) = unit.split_at_checked(1)?;
            match ("kmgt".find(prefix).map(|index| index as u32 + 1), suffix) {
                (Some(power), "" | "i" | "ib") => Some(1024u64.pow(power)),
                (Some(power), "b") => Some(1000u64.pow(power)),
                _ => (unit == "b").then_some(1),
            }
        };
        let wrong = || Usage::new(format!("a size is a number with a unit, such as {}", Self::EXAMPLE));
        scaled(text, scale).map(|bytes| Self(bytes as u64)).ok_or_else(wrong)
    }
}

impl Add for Bytes {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const UNITS: [&str; 5] = ["B", "KiB", "MiB", "GiB", "TiB"];
        let power = (self.0.max(1).ilog2() / 10).min(4);
        let (size, unit) = (self.0 as f64 / (1u64 << (10 * power)) as f64, UNITS[power as usize]);
        match power {
            0 | 1 => write!(f, "{size:.0} {unit}"),
            _ => write!(f, "{size:.1} {unit}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Count(pub u64);

impl Count {
    pub fn of<T>(items: &[T]) -> Self {
        Self(items.len() as u64)
    }
}

impl Quantity for Count {
    const ZERO: Self = Self(0);
    const EXAMPLE: &str = "40, 500k or 2M";

    fn amount(self) -> f64 {
        self.0 as f64
    }

    fn parse(text: &str) -> Result<Self, Usage> {
        let scale = |unit: &str| ["", "k", "m", "g"].iter().position(|&u| u == unit).map(|p| 1000u64.pow(p as u32));
        scaled(text, scale)
            .filter(|count| (count - count.round()).abs() < 1e-6)
            .map(|count| Self(count.round() as u64))
            .ok_or_else(|| Usage::new(format!("a count is a whole number, such as {}", Self::EXAMPLE)))
    }
}

impl Add for Count {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            ..100_000 => self.0.fmt(f),
            100_000..1_000_000 => write!(f, "{}k", self.0 / 1000),
            1_000_000..10_000_000 => write!(f, "{}M", (self.0 / 1000) as f64 / 1000.0),
            10_000_000..1_000_000_000 => write!(f, "{}M", (self.0 / 100_000) as f64 / 10.0),
            _ => write!(f, "{}G", (self.0 / 1_000_000) as f64 / 1000.0),
        }
    }
}

/// A decimal number times its unit, if the result fits in a `u64`.
fn scaled(text: &str, scale: impl Fn(&str) -> Option<u64>) -> Option<f64> {
    let digits = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    let (number, unit) = text.split_at(digits);
    let value = number.parse::<f64>().ok()? * scale(&unit.trim().to_ascii_lowercase())? as f64;
    (value < u64::MAX as f64).then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations() {
        for (text, seconds) in [("90s", 90), ("6h", 21_600), ("1h 30m", 5400), ("1.5h", 5400), ("2d", 172_800)] {
            assert_eq!(Span::parse(text), Ok(Span::secs(seconds)), "{text}");
        }
        for text in ["5", "", "-1s", "soon", "1h 30", "999999999999h", "1e3s"] {
            assert!(Span::parse(text).is_err(), "{text}");
        }
        assert!(Span::parse("1h5M").unwrap_err().0.contains("minutes or months"));
    }

    #[test]
    fn sizes() {
        let cases = [("2G", 2 << 30), ("2g", 2 << 30), ("1.5 GiB", 3 << 29), ("2GB", 2_000_000_000), ("3kb", 3000)];
        for (text, bytes) in cases {
            assert_eq!(Bytes::parse(text), Ok(Bytes(bytes)), "{text}");
        }
        for text in ["2048", "G", "-1G", "1,5G", "2X", "99999999999T", "2é"] {
            assert!(Bytes::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn counts() {
        for (text, count) in [("40", 40), ("500k", 500_000), ("2M", 2_000_000), ("1.1k", 1100)] {
            assert_eq!(Count::parse(text), Ok(Count(count)), "{text}");
        }
        assert!(Count::parse("1.5").is_err());
        for text in ["99999", "250k", "1M", "1.25M", "20.5M", "2G", "2.001G"] {
            assert_eq!(Count::parse(text).unwrap().to_string(), text);
        }
    }

    #[test]
    fn shown_briefly() {
        let spans = [Span::millis(250), Span::secs(42), Span::secs(600), Span::secs(7500), Span::secs(100_000)];
        assert_eq!(spans.map(|span| span.to_string()), ["0.25s", "42s", "10m", "2h 5m", "1d 3h"]);
        let sizes = [Bytes(0), Bytes(4096), Bytes(2 << 30)];
        assert_eq!(sizes.map(|size| size.to_string()), ["0 B", "4 KiB", "2.0 GiB"]);
    }
}
