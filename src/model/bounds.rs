//! A total that may have gaps in it.

use std::fmt::{self, Display};
use std::iter::Sum;
use std::ops::Add;

use serde::{Deserialize, Serialize};

use super::{Answer, Limit, Quantity};

/// What is known of a total: it is at least `low`, and at most `high` if there is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bounds<T> {
    pub low: T,
    pub high: Option<T>,
}

impl<T: Quantity> Bounds<T> {
    pub const UNKNOWN: Self = Self { low: T::ZERO, high: None };

    pub fn exactly(value: T) -> Self {
        Self { low: value, high: Some(value) }
    }

    pub fn at_most(high: T) -> Self {
        Self { low: T::ZERO, high: Some(high) }
    }

    /// `counted` exactly if nothing was missed, and otherwise at least that.
    pub fn counted(counted: T, complete: bool) -> Self {
        Self { low: counted, high: complete.then_some(counted) }
    }

    pub fn exact(self) -> Option<T> {
        self.high.filter(|&high| high == self.low)
    }

    /// Only the lower bound can prove an overrun, and only the upper bound can rule one out.
    pub fn within(self, limit: Limit<T>) -> Answer {
        self.up_to(limit.get())
    }

    pub fn up_to(self, most: Option<T>) -> Answer {
        match most {
            None => Answer::Yes,
            Some(limit) if self.low > limit => Answer::No,
            Some(limit) if self.high.is_some_and(|high| high <= limit) => Answer::Yes,
            Some(_) => Answer::Unknown,
        }
    }
}

impl<T: Quantity> Add for Bounds<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { low: self.low + other.low, high: self.high.zip(other.high).map(|(a, b)| a + b) }
    }
}

impl<T: Quantity> Sum for Bounds<T> {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::exactly(T::ZERO), Add::add)
    }
}

impl<T: Quantity> Display for Bounds<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.low, self.high) {
            (low, Some(high)) if low == high => write!(f, "{low}"),
            (low, Some(high)) if low == T::ZERO => write!(f, "at most {high}"),
            (low, Some(high)) => write!(f, "{low} to {high}"),
            (low, None) if low == T::ZERO => f.write_str("unknown"),
            (low, None) => write!(f, "at least {low}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Count;

    #[test]
    fn a_gap_can_prove_over_but_not_under() {
        let limit: Limit<Count> = "10".parse().unwrap();
        let known = |n| Bounds::exactly(Count(n));
        assert_eq!(known(10).within(limit), Answer::Yes);
        assert_eq!((known(11) + Bounds::UNKNOWN).within(limit), Answer::No);
        assert_eq!((known(3) + Bounds::UNKNOWN).within(limit), Answer::Unknown);
        assert_eq!((known(3) + Bounds::at_most(Count(7))).within(limit), Answer::Yes);
        assert_eq!((known(3) + Bounds::at_most(Count(8))).within(limit), Answer::Unknown);
        assert_eq!(Bounds::<Count>::UNKNOWN.within(Limit::UNLIMITED), Answer::Yes);
    }
}
