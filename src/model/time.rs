//! Time as jobs experience it: no clock steps, no suspend, no pauses.

use std::ops::{Add, Range, Sub};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Quantity, Span};

/// Nanoseconds on the monotonic clock, which stands still while the machine sleeps. Moments compare
/// across processes, but only within one boot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Moment(pub u64);

impl Moment {
    pub const NEVER: Self = Self(u64::MAX);
}

impl Sub for Moment {
    type Output = Span;

    fn sub(self, earlier: Self) -> Span {
        Span(Duration::from_nanos(self.0.saturating_sub(earlier.0)))
    }
}

impl Add<Span> for Moment {
    type Output = Self;

    fn add(self, span: Span) -> Self {
        Self(u64::try_from(span.0.as_nanos()).map_or(u64::MAX, |nanos| self.0.saturating_add(nanos)))
    }
}

/// The stretches during which something was not allowed to run. They may overlap.
#[derive(Debug)]
pub struct Timeline(Vec<Range<Moment>>);

impl Timeline {
    pub fn new(mut pauses: Vec<Range<Moment>>) -> Self {
        pauses.sort_by_key(|pause| pause.start);
        Self(pauses)
    }

    /// How much of `during` was not paused.
    pub fn active(&self, during: Range<Moment>) -> Span {
        let (mut active, mut cursor) = (Span::ZERO, during.start);
        for pause in &self.0 {
            active = active + (pause.start.min(during.end) - cursor);
            cursor = cursor.max(pause.start).max(pause.end);
        }
        active + (during.end - cursor)
    }

    /// The latest moment from which `span` of the time until `end` was not paused.
    pub fn back(&self, end: Moment, span: Span) -> Moment {
        let (mut early, mut late) = (0, end.0);
        while early < late {
            let middle = early + (late - early).div_ceil(2);
            if self.active(Moment(middle)..end) >= span { early = middle } else { late = middle - 1 }
        }
        Moment(early)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn active_time_is_every_instant_that_no_pause_covers(
            pauses in prop::collection::vec((0..60u64, 0..60u64), 0..6), from in 0..60u64, to in 0..60u64,
        ) {
            let expected = (from..to).filter(|at| !pauses.iter().any(|&(a, b)| (a..b).contains(at))).count();
            let timeline = Timeline::new(pauses.iter().map(|&(a, b)| Moment(a)..Moment(b)).collect());
            prop_assert_eq!(timeline.active(Moment(from)..Moment(to)).0.as_nanos(), expected as u128);
        }
    }
}
