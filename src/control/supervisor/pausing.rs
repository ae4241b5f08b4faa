//! Following the switch.

use super::Supervisor;
use crate::check::admission::{self, Fate};
use crate::control::hold::Hold;
use crate::control::timer;
use crate::model::{Answer, Moment};
use crate::store::{Event, Job};
use crate::sys::clock;

impl Supervisor<'_> {
    /// Freezes or thaws the job as the switch asks, and says when to come back if that is soon.
    pub(super) fn follow_switch(&mut self) -> Moment {
        let job = &self.registration.job;
        // A switch that cannot be read changes nothing, in either direction.
        let wants_freeze = match admission::fate_of(job, self.dir) {
            Ok(fate) => fate == Fate::Freeze,
            Err(blind) => {
                self.cannot_tell("the switch is not being followed", blind);
                return Moment::NEVER;
            }
        };
        let is_frozen = self.hold.is_some() || job.history.freeze.is_some();
        if !wants_freeze && !is_frozen || self.is_covered() {
            return Moment::NEVER;
        }
        if wants_freeze { self.freeze() } else { self.thaw() }
    }

    /// Whether a job around this one is frozen or about to be, which takes this one in.
    pub(super) fn is_covered(&self) -> bool {
        let will_freeze = |outer: &Job| !outer.is_lost() && admission::fate_of(outer, self.dir) == Ok(Fate::Freeze);
        self.registration.job.ancestors().iter().any(|outer| outer.history.freeze.is_some() || will_freeze(outer))
    }

    /// Goes on checking a frozen job, since anyone may continue a stopped process.
    fn freeze(&mut self) -> Moment {
        self.pause = self.pause.take().or_else(|| self.dir.switch(None).read().ok().flatten());
        let job = &mut self.registration.job;
        if job.history.freeze.is_none() {
            self.hold = None;
            self.voice.journal.record("freeze", Answer::Yes, Some(&self.plan.name), "the switch is set".to_owned());
        }
        let progress = self.hold.get_or_insert_with(|| Hold::begin(job, &mut self.owned)).step(&mut self.owned);
        let Some(freeze) = job.history.freeze.as_ref().filter(|freeze| !freeze.confirmed) else { return Moment::NEVER };
        let waited = clock::now() - freeze.since;
        if progress.complete {
            _ = job.note(Event::Frozen);
        } else if let Some(obstacle) = progress.obstacles.into_iter().next() {
            self.cannot_tell("NOT PAUSED", obstacle);
        } else {
            return clock::now() + clock::poll_gap(waited);
        }
        Moment::NEVER
    }

    fn thaw(&mut self) -> Moment {
        let (job, name, journal) = (&mut self.registration.job, &self.plan.name, &self.voice.journal);
        let unprompted = job.history.freeze.is_some();
        self.pause.take().filter(|_| unprompted).inspect(|pause| self.dir.switch(None).remember(pause));
        let obstacles = self.hold.take().unwrap_or_else(|| Hold::noted(job)).release(job, &mut self.owned);
        timer::expire(&self.dir.switch(None), None, journal);
        timer::expire(&self.dir.switch(Some(name)), Some(name), journal);
        match obstacles.into_iter().next() {
            Some(obstacle) => self.cannot_tell("NOT RESUMED", obstacle),
            None if unprompted => journal.record("thaw", Answer::Yes, Some(name), "the switch is clear".to_owned()),
            None => {}
        }
        Moment::NEVER
    }
}
