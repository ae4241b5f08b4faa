//! Following the switch.

use super::{Course, Supervisor};
use crate::check::admission::{self, Fate};
use crate::control::hold::{self, Hold};
use crate::control::{freeze, timer};
use crate::model::{Answer, Moment, Reading, Span};
use crate::store::{Event, Job, Pause};
use crate::sys::clock;

/// How long whoever began a freeze is left to it, since every supervisor joining in would slow them.
const HEAD_START: Span = Span::millis(200);

#[derive(Default)]
pub(super) struct Pausing {
    hold: Option<Hold>,
    /// The fleet's pause, while the job is frozen under it.
    pause: Option<Pause>,
    /// A thaw that could not be noted. Until it is, others take the job for frozen and its silence for excused.
    unnoted_thaw: Option<Moment>,
    /// Whether the job is being ended in spite of a pause, which then must not freeze it again.
    pub(super) overridden: bool,
}

impl Supervisor<'_> {
    pub(super) fn is_frozen(&self) -> bool {
        self.pausing.hold.is_some() || self.registration.job.history.freeze.is_some()
    }

    pub(super) fn fate(&self) -> Reading<Fate> {
        admission::fate_under(&self.registration.job, &self.switches)
    }

    /// Lets an ending that begins now run its course under any pause that is in force now.
    pub(super) fn override_pause(&mut self) {
        self.pausing.overridden = self.fate() == Ok(Fate::Freeze);
    }

    /// Freezes or thaws the job as the switch asks, and says when to come back if that is soon.
    pub(super) fn follow_switch(&mut self) -> Moment {
        // A switch that cannot be read changes nothing, in either direction.
        let wants_freeze = match self.fate() {
            Ok(fate) => fate == Fate::Freeze,
            Err(blind) => {
                self.cannot_tell("the switch is not being followed", blind);
                return Moment::NEVER;
            }
        };
        self.pausing.overridden &= wants_freeze && !matches!(self.course, Course::Outlasted);
        if !wants_freeze && !self.is_frozen() {
            self.pausing.pause = None;
            self.pausing.unnoted_thaw.take_if(|&mut at| {
                let job = &mut self.registration.job;
                job.note(Event::Thawed { at }).and(job.note(Event::Left { ticket: at.0 })).is_ok()
            });
            return Moment::NEVER;
        }
        if self.pausing.overridden || self.is_covered() {
            return Moment::NEVER;
        }
        if wants_freeze { self.freeze() } else { self.thaw() }
    }

    /// Whether a job around this one is frozen or about to be, which takes this one in.
    pub(super) fn is_covered(&self) -> bool {
        let will_freeze = |outer: &Job| !outer.is_lost() && admission::fate_of(outer, self.dir) == Ok(Fate::Freeze);
        self.registration.job.ancestors().iter().any(|outer| outer.history.freeze.is_some() || will_freeze(outer))
    }

    fn freeze(&mut self) -> Moment {
        let (job, pausing) = (&mut self.registration.job, &mut self.pausing);
        pausing.pause = pausing.pause.take().or_else(|| self.switches.fleet.read().ok().flatten());
        match &job.history.freeze {
            // Anyone may continue a stopped process, so a frozen job is looked at again and again.
            Some(freeze) if freeze.confirmed && pausing.hold.is_none() && freeze::is_at_rest(&self.owned.census()) => {
                return Moment::NEVER;
            }
            Some(freeze) if pausing.hold.is_none() && clock::now() < freeze.since + HEAD_START => {
                return freeze.since + HEAD_START;
            }
            None if pausing.hold.is_none() => {
                self.voice.journal.record("freeze", Answer::Yes, Some(&self.plan.name), "the switch is set".to_owned());
            }
            _ => {}
        }
        let hold = pausing.hold.get_or_insert_with(|| Hold::begin(job, &mut self.owned));
        _ = hold.make_known(job);
        let progress = hold.step(&mut self.owned);
        if let Some(hold) = pausing.hold.take_if(|_| progress.complete) {
            if hold.leave(job, &mut self.owned) {
                _ = job.note(Event::Frozen);
            }
            // The switch may have changed meanwhile.
            return clock::now();
        }
        let since = job.history.freeze.as_ref().map_or_else(clock::now, |freeze| freeze.since);
        match progress.obstacles.into_iter().next() {
            Some(obstacle) => self.cannot_tell("NOT PAUSED", obstacle),
            None => return clock::now() + clock::poll_gap(clock::now() - since),
        }
        Moment::NEVER
    }

    fn thaw(&mut self) -> Moment {
        let (job, name, journal) = (&mut self.registration.job, &self.plan.name, &self.voice.journal);
        if self.pausing.hold.take().is_some_and(|hold| !hold.leave(job, &mut self.owned)) {
            return clock::now();
        }
        self.pausing.pause.take().inspect(|pause| self.switches.fleet.remember(pause));
        let hold::Release { obstacles, unnoted } = hold::release(job, &mut self.owned);
        self.pausing.unnoted_thaw = unnoted;
        timer::expire(&self.switches.fleet, None, journal);
        timer::expire(&self.switches.own, Some(name), journal);
        if let Some(obstacle) = obstacles.into_iter().next() {
            self.cannot_tell("NOT RESUMED", obstacle);
            return Moment::NEVER;
        }
        journal.record("thaw", Answer::Yes, Some(name), "the switch is clear".to_owned());
        clock::now()
    }
}
