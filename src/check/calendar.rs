//! How much time has counted since a time of day. Pauses do not count, and nor do the suspends and
//! forward clock steps that one check can see to have happened since the last.

use std::ops::Range;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{Blind, Gaps, JobName, Moment, Quantity, Reading, Span, Timeline};
use crate::store::{Note, StateDir};
use crate::sys::clock;
use crate::sys::table::ProcessTable;

/// How far ahead of this machine's clock another's may be.
const SKEW: Span = Span::secs(60);
/// The clocks drift apart by less than this between checks.
const DRIFT: Span = Span::secs(5);
const MOST_JUMPS: usize = 200;

/// Both clocks at one check.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Clocks {
    boot: u64,
    wall: Timestamp,
    monotonic: Moment,
}

#[derive(Serialize, Deserialize)]
struct LastCheck {
    #[serde(flatten)]
    clocks: Clocks,
    jumps: Vec<Range<Timestamp>>,
}

impl Note for LastCheck {
    const KIND: &str = "clock";
}

impl Clocks {
    /// The time of day that went by since `earlier` with nothing running. When it did is not known,
    /// so it is put last, where it excuses the most.
    fn jump_since(self, earlier: Self) -> Option<Range<Timestamp>> {
        let jumped = (moment(self.wall) - moment(earlier.wall)) - (self.monotonic - earlier.monotonic);
        (self.boot == earlier.boot && jumped > DRIFT)
            .then(|| Some(self.wall.checked_sub(jumped.0).ok()?..self.wall))
            .flatten()
    }
}

fn moment(time: Timestamp) -> Moment {
    Moment(time.as_nanosecond().clamp(0, u64::MAX.into()) as u64)
}

#[derive(Clone)]
pub struct Calendar {
    pub now: Timestamp,
    pauses: Vec<Range<Timestamp>>,
    jumps: Vec<Range<Timestamp>>,
}

impl Calendar {
    pub fn at(now: Timestamp) -> Self {
        Self { now, pauses: Vec::new(), jumps: Vec::new() }
    }

    /// The calendar of the whole fleet. What cannot be read of it is added to `gaps`.
    pub fn read(dir: &Reading<StateDir>, gaps: &mut Vec<Blind>) -> Self {
        let mut calendar = Self::at(Timestamp::now());
        let Some(dir) = gaps.keep(dir.as_ref().map_err(Clone::clone)) else { return calendar };
        calendar.pauses = gaps.keep(dir.switch(None).past()).unwrap_or_default();
        if let Ok(table) = ProcessTable::get() {
            let clocks = Clocks { boot: table.realm().boot, wall: calendar.now, monotonic: clock::now() };
            let notes = dir.notes::<LastCheck>();
            // Losing this note can only make more time count, which is the safe direction.
            if let Ok(Some(last)) = notes.get("last") {
                calendar.jumps = last.jumps;
                calendar.jumps.extend(clocks.jump_since(last.clocks));
                calendar.jumps.drain(..calendar.jumps.len().saturating_sub(MOST_JUMPS));
            }
            _ = notes.set("last", &LastCheck { clocks, jumps: calendar.jumps.clone() });
        }
        calendar
    }

    /// The calendar of one name, which has its own pauses too.
    pub fn of_job(&self, dir: &StateDir, name: &JobName) -> Reading<Self> {
        Ok(Self { pauses: [self.pauses.clone(), dir.switch(Some(name)).past()?].concat(), ..self.clone() })
    }

    pub fn counted_since(&self, time: Timestamp) -> Span {
        Self::timeline(self.pauses.iter().chain(&self.jumps)).active(moment(time)..moment(self.now))
    }

    fn timeline<'a>(stretches: impl Iterator<Item = &'a Range<Timestamp>>) -> Timeline {
        Timeline::new(stretches.map(|stretch| moment(stretch.start)..moment(stretch.end)).collect())
    }

    /// The latest time since which all of `window` has counted.
    pub fn start_of(&self, window: Span) -> Timestamp {
        let start = Self::timeline(self.pauses.iter().chain(&self.jumps)).back(moment(self.now), window);
        Timestamp::from_nanosecond(start.0.into()).unwrap_or(Timestamp::UNIX_EPOCH)
    }

    pub fn is_future(&self, time: Timestamp) -> bool {
        moment(time) - moment(self.now) > SKEW
    }

    /// As in `5m ago`, by the plain clock.
    pub fn ago(&self, time: Timestamp) -> String {
        format!("{} ago", Span::secs((moment(self.now) - moment(time)).0.as_secs()))
    }

    /// What did not count in the last `window`, in words.
    pub fn excuses(&self, window: Span) -> Vec<String> {
        let during = moment(self.start_of(window))..moment(self.now);
        let lost = |stretches: &[Range<Timestamp>]| {
            (during.end - during.start) - Self::timeline(stretches.iter()).active(during.clone())
        };
        let causes = [
            (lost(&self.pauses), "the fleet was paused"),
            (lost(&self.jumps), "the machine was suspended, or its clock jumped,"),
        ];
        causes
            .iter()
            .filter(|(time, _)| *time > Span::ZERO)
            .map(|(time, cause)| format!("{cause} for {time}, which does not count"))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: i64 = 3600;

    fn clocks(boot: u64, wall: i64, monotonic: i64) -> Clocks {
        Clocks {
            boot,
            wall: Timestamp::from_second(1_800_000_000 + wall).unwrap(),
            monotonic: Moment(monotonic as u64 * 1_000_000_000),
        }
    }

    #[test]
    fn a_night_asleep_counts_as_the_second_spent_awake() {
        let (before, after) = (clocks(1, 0, 100), clocks(1, 8 * HOUR + 1, 101));
        let calendar = Calendar { jumps: after.jump_since(before).into_iter().collect(), ..Calendar::at(after.wall) };
        assert_eq!(calendar.counted_since(before.wall), Span::secs(1));
        assert_eq!(calendar.start_of(Span::secs(61)), clocks(1, -60, 0).wall);
        assert_eq!(
            calendar.excuses(Span::secs(61)),
            ["the machine was suspended, or its clock jumped, for 8h, which does not count"]
        );
    }

    #[test]
    fn nothing_else_is_excused() {
        let before = clocks(1, 0, 100);
        for after in [clocks(1, 8 * HOUR, 8 * HOUR + 99), clocks(1, -HOUR, 101), clocks(2, 8 * HOUR, 5)] {
            assert_eq!(after.jump_since(before), None, "{after:?}");
        }
        assert!(Calendar::at(clocks(1, -HOUR, 101).wall).is_future(before.wall));
    }
}
