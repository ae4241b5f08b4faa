//! Whether the fuse allows one more start: a sliding window over every start, however it ended.

use crate::model::{Blind, JobName, Quantity, Rating, Reading, Span, words};
use crate::store::{Fuse, NameLock, Stamp, StateDir};
use crate::sys::clock;

/// Enough for any window in use, and a bound on the file.
const MOST_STARTS: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bar {
    /// Too many starts in the window.
    Blown,
    CoolingDown,
}

/// That a start is not allowed, and for how much longer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Barred {
    pub bar: Bar,
    pub rating: Rating,
    /// Absent if only `fleet reset` will do.
    pub wait: Option<Span>,
}

impl Barred {
    pub fn explain(self, name: &JobName) -> Blind {
        let next = match self.wait.map(|wait| Span::secs(wait.0.as_secs() + 1)) {
            Some(wait) => format!("the next is allowed in {wait}, at {}", clock::wall() + wait.0),
            None => "no other is allowed".to_owned(),
        };
        let starts = words::count(self.rating.rate.starts.get().map_or(0, |starts| starts.0 as usize), "start");
        match self.bar {
            Bar::Blown => {
                Blind::new("its fuse is blown", format!("{starts} in {}; {next}", self.rating.rate.window.get()))
                    .fix(format!("find out why it keeps ending, then: fleet reset {}", name.quoted()))
            }
            Bar::CoolingDown => Blind::new("it is cooling down after its last start", next),
        }
    }
}

pub fn bar(fuse: &Fuse, rating: Rating, now: Stamp) -> Option<Barred> {
    let mut ages: Vec<Span> = fuse.starts.iter().map(|start| start.age(now)).collect();
    ages.sort_unstable();
    let left = |age: Span, of: Span| Some(of - age).filter(|&left| left > Span::ZERO);
    let oldest_counted = rating.rate.starts.get().and_then(|starts| ages.get(starts.0.saturating_sub(1) as usize));
    let blown = oldest_counted.and_then(|&age| left(age, rating.rate.window.get()));
    let cooling = match (ages.first(), rating.cooldown.most()) {
        (Some(_), None) => return Some(Barred { bar: Bar::CoolingDown, rating, wait: None }),
        (latest, gap) => latest.zip(gap).and_then(|(&age, gap)| left(age, gap)),
    };
    let bar = if blown.is_some() { Bar::Blown } else { Bar::CoolingDown };
    blown.max(cooling).map(|wait| Barred { bar, rating, wait: Some(wait) })
}

/// Asks the fuse without using it up.
pub fn ask(dir: &StateDir, name: &JobName, rating: Rating) -> Reading<Option<Barred>> {
    Ok(bar(&dir.fuse(name)?, rating, Stamp::now()?))
}

/// Records a start, if one is allowed. This comes before the start, so that no start goes uncounted.
pub fn charge(dir: &StateDir, name: &JobName, rating: Rating, lock: &NameLock) -> Reading<Option<Barred>> {
    let (mut fuse, now) = (dir.fuse(name)?, Stamp::now()?);
    if let Some(barred) = bar(&fuse, rating, now) {
        return Ok(Some(barred));
    }
    // Another caller may have a longer window, so old starts are dropped by number and not by age.
    let kept = rating.rate.starts.get().map_or(0, |starts| starts.0 as usize).max(MOST_STARTS);
    fuse.starts.drain(..(fuse.starts.len() + 1).saturating_sub(kept));
    fuse.starts.push(now);
    fuse.rating = Some(rating);
    dir.save_fuse(name, &fuse, lock).map(|()| None)
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    fn stamp(boot: u64, uptime: u64, wall: i64) -> Stamp {
        Stamp { boot, uptime: Span::secs(uptime), wall: Timestamp::from_second(1_800_000_000 + wall).unwrap() }
    }

    /// Against three starts an hour and a cooldown of a minute, after starts at 0, 2000 and 2100 seconds.
    fn barred(now: Stamp) -> Option<(Bar, u64)> {
        let fuse = Fuse { starts: [0, 2000, 2100].map(|at| stamp(1, at, at as i64)).into(), rating: None };
        let rating = Rating { rate: "3/1h".parse().unwrap(), cooldown: "1m".parse().unwrap() };
        bar(&fuse, rating, now).map(|barred| (barred.bar, barred.wait.unwrap().0.as_secs()))
    }

    #[test]
    fn a_long_healthy_run_earns_nothing_and_the_window_slides() {
        assert_eq!(barred(stamp(1, 2200, 2200)), Some((Bar::Blown, 1400)));
        assert_eq!(barred(stamp(1, 3600, 3600)), None);
    }

    #[test]
    fn a_clock_step_changes_nothing() {
        for wall in [-86_400, 86_400] {
            assert_eq!(barred(stamp(1, 2200, wall)), Some((Bar::Blown, 1400)));
        }
    }

    #[test]
    fn a_reboot_changes_nothing_and_a_clock_set_back_across_one_delays_by_at_most_a_window() {
        assert_eq!(barred(stamp(2, 30, 2200)), Some((Bar::Blown, 1400)));
        assert_eq!(barred(stamp(2, 30, -86_400)), Some((Bar::Blown, 3570)));
        assert_eq!(barred(stamp(2, 3600, -86_400)), None);
    }
}
