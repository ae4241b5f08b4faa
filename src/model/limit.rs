//! Settings that cannot hold zero, because zero reads as both "none" and "no limit".

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Quantity, Usage};

/// A quantity above zero, such as a window of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Positive<T>(T);

impl<T: Quantity> Positive<T> {
    pub fn get(self) -> T {
        self.0
    }

    fn parse(text: &str, instead_of_zero: &str) -> Result<Self, Usage> {
        let value = if text.parse() == Ok(0.0) { T::ZERO } else { T::parse(text)? };
        if value == T::ZERO {
            return Err(Usage::new(format!("zero is never a limit: {instead_of_zero}")));
        }
        Ok(Self(value))
    }
}

impl<T: Quantity> FromStr for Positive<T> {
    type Err = Usage;

    fn from_str(text: &str) -> Result<Self, Usage> {
        Self::parse(text.trim(), &format!("give a value such as {}", T::EXAMPLE))
    }
}

/// A ceiling: a quantity above zero, or `unlimited`. It is `null` in JSON when unlimited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limit<T>(Option<Positive<T>>);

impl<T: Quantity> Limit<T> {
    pub const UNLIMITED: Self = Self(None);

    pub fn get(self) -> Option<T> {
        self.0.map(Positive::get)
    }

    pub fn is_set(self) -> bool {
        self.0.is_some()
    }
}

impl<T> From<Positive<T>> for Limit<T> {
    fn from(value: Positive<T>) -> Self {
        Self(Some(value))
    }
}

impl<T: Quantity> Default for Limit<T> {
    fn default() -> Self {
        Self::UNLIMITED
    }
}

impl<T: Quantity> FromStr for Limit<T> {
    type Err = Usage;

    fn from_str(text: &str) -> Result<Self, Usage> {
        const ADVICE: &str = "write `unlimited` for no limit";
        match text.trim() {
            "unlimited" => Ok(Self::UNLIMITED),
            "none" => Err(Usage::new(format!("`none` could mean no limit or nothing at all: {ADVICE}"))),
            text => Ok(Self(Some(Positive::parse(text, ADVICE)?))),
        }
    }
}

impl<T: Quantity> Display for Limit<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.get() {
            Some(value) => value.fmt(f),
            None => f.write_str("unlimited"),
        }
    }
}

/// A limit for which "not at all" makes sense too, such as a grace period.
/// In JSON it is what is allowed, or `null`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Allowance<T> {
    None,
    UpTo(Positive<T>),
    #[default]
    Unlimited,
}

impl<T: Quantity + Serialize> Serialize for Allowance<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.most().serialize(serializer)
    }
}

impl<'de, T: Quantity + Deserialize<'de>> Deserialize<'de> for Allowance<T> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Option::deserialize(deserializer)?.map_or(Self::Unlimited, Self::of))
    }
}

impl<T: Quantity> Display for Allowance<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::None => f.write_str("none"),
            Self::UpTo(most) => most.0.fmt(f),
            Self::Unlimited => f.write_str("unlimited"),
        }
    }
}

impl<T: Quantity> Allowance<T> {
    pub fn of(most: T) -> Self {
        if most == T::ZERO { Self::None } else { Self::UpTo(Positive(most)) }
    }

    /// What is allowed, or nothing if there is no end to it.
    pub fn most(self) -> Option<T> {
        match self {
            Self::None => Some(T::ZERO),
            Self::UpTo(value) => Some(value.get()),
            Self::Unlimited => None,
        }
    }

    pub fn is_spent_by(self, used: T) -> bool {
        self.most().is_some_and(|most| used >= most)
    }
}

impl<T: Quantity> FromStr for Allowance<T> {
    type Err = Usage;

    fn from_str(text: &str) -> Result<Self, Usage> {
        match text.trim() {
            "none" => Ok(Self::None),
            "unlimited" => Ok(Self::Unlimited),
            text => Positive::parse(text, "write `none` for not at all, or `unlimited` for no limit").map(Self::UpTo),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Bytes, Count, Span};

    #[test]
    fn every_spelling_of_zero_names_the_word_to_use() {
        for zero in ["0", "0s", "0.0h", "0h 0m", "00"] {
            assert!(zero.parse::<Limit<Span>>().unwrap_err().0.contains("`unlimited`"), "{zero}");
            assert!(zero.parse::<Allowance<Span>>().unwrap_err().0.contains("`none`"), "{zero}");
            assert!(zero.parse::<Positive<Span>>().is_err(), "{zero}");
        }
        for zero in ["0", "0G", "0.0001B"] {
            assert!(zero.parse::<Limit<Bytes>>().unwrap_err().0.contains("`unlimited`"), "{zero}");
        }
        assert!("0k".parse::<Limit<Count>>().unwrap_err().0.contains("`unlimited`"));
    }

    #[test]
    fn none_is_for_allowances_only() {
        assert!("none".parse::<Limit<Span>>().unwrap_err().0.contains("`unlimited`"));
        assert_eq!("none".parse::<Allowance<Span>>().unwrap().most(), Some(Span::ZERO));
        assert_eq!("unlimited".parse::<Allowance<Span>>().unwrap().most(), None);
    }
}
