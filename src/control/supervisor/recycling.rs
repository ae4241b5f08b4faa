//! Replacing a job's processes with fresh ones. It stays the same job, so it keeps its limits, its
//! slots and what it has spent; and it starts only once the kernel says that no old process is left.

use super::{Course, Supervisor, admit, launch, startable};
use crate::check::admission::Fate;
use crate::check::fuse::{self, Bar};
use crate::control::hold;
use crate::model::{Allowance, Answer, Blind, Moment, Rating, Reading, Span};
use crate::store::{Ending, Event, Phase, RecycleRequest};
use crate::sys::clock;
use crate::sys::table::ProcessTable;

/// A supervisor has limits to enforce, so it does not wait long for anyone.
const LOCK: Span = Span::secs(2);
/// A request older than this has been given up on by whoever made it.
pub const UNHEARD: Span = Span::secs(5);

pub(super) struct Replacing {
    why: String,
    request: Option<Moment>,
}

/// Why a job is not being recycled.
pub(super) enum Obstacle {
    /// It can be tried again shortly.
    Passing(Blind),
    Lasting(Blind),
}

impl Supervisor<'_> {
    /// Takes up a request from `fleet recycle`.
    pub(super) fn heed_recycle(&mut self) {
        let Some(request) = self.registration.job.history.recycle.take() else { return };
        let RecycleRequest { at, by, grace, rating, dry_run } = request;
        let begun = match self.course {
            _ if clock::now() - at > UNHEARD => return,
            Course::Running if dry_run => self.check_replaceable(),
            Course::Running => self.recycle(format!("asked for by {by}"), Some(at), grace, rating),
            _ => Err(Obstacle::Passing(Blind::new(&self.plan.name, "it is being ended already"))),
        };
        let outcome = match begun {
            Ok(()) if dry_run => Event::Recycled { request: at, outcome: Ok(self.leader_pid) },
            Ok(()) => Event::Recycling { request: at },
            Err(Obstacle::Passing(cause) | Obstacle::Lasting(cause)) => {
                Event::Recycled { request: at, outcome: Err(cause) }
            }
        };
        _ = self.registration.job.note(outcome);
    }

    /// Checks everything that could prevent a replacement, and only then begins to end the job.
    pub(super) fn recycle(
        &mut self,
        why: String,
        request: Option<Moment>,
        grace: Allowance<Span>,
        rating: Rating,
    ) -> Result<(), Obstacle> {
        self.check_replaceable()?;
        let name = &self.plan.name;
        let lock = self.dir.lock_name(name, LOCK).map_err(Obstacle::Passing)?;
        match fuse::charge(self.dir, name, rating, &lock).map_err(Obstacle::Lasting)? {
            Some(barred) if barred.bar == Bar::CoolingDown => return Err(Obstacle::Passing(barred.explain(name))),
            Some(barred) => return Err(Obstacle::Lasting(barred.explain(name))),
            None => {}
        }
        if request.is_some() {
            let intent = format!("stopping pid {} to start it again, {why}", self.leader_pid);
            self.voice.journal.record("recycle", Answer::Yes, Some(name), intent);
        }
        self.replacing = Some(Replacing { why, request });
        self.terminate(grace);
        Ok(())
    }

    fn check_replaceable(&self) -> Result<(), Obstacle> {
        if !self.may_start().map_err(Obstacle::Passing)? {
            return Err(Obstacle::Passing(Blind::new(&self.plan.name, "it is paused, so no replacement could start")));
        }
        startable::check(&self.plan).map_err(Obstacle::Lasting)
    }

    fn may_start(&self) -> Reading<bool> {
        Ok(matches!(self.fate()?, Fate::Run | Fate::Exempt))
    }

    /// Starts the replacement, if one is wanted, now that nothing is left. Says whether it has.
    pub(super) fn replace(&mut self) -> bool {
        let Some(Replacing { why, request }) = self.replacing.take() else { return false };
        if let Course::Terminating(_, enclosed) = std::mem::replace(&mut self.course, Course::Running) {
            enclosed.close(self.dir, &self.voice.journal);
        }
        self.registration.job.unflag_stops();
        let waited = self.sit_out_pause();
        if waited.is_err() {
            self.registration.record.phase = Phase::Running;
        }
        let spawned = waited.and_then(|()| {
            launch::spawn(&self.plan, self.dir, &mut self.registration, &self.inbox).map_err(admit::Refusal::cause)
        });
        let outcome = spawned.map(|(pid, output)| {
            let output = output.map(|output| output.succeed(self.output.take()));
            (self.leader_pid, self.output, self.status) = (pid, output, None);
            self.leader = ProcessTable::get().ok().and_then(|table| table.stat(pid).ok()).map(|stat| stat.id);
            (self.leftovers_due, self.relay, self.registration.record.phase) =
                (Moment::NEVER, Default::default(), Phase::Running);
            self.meter.start_afresh();
            _ = self.registration.publish();
            _ = self.plan.beat.is_set().then(|| self.registration.job.beat(clock::now()));
            pid
        });
        match &outcome {
            Ok(pid) if request.is_some() => self.voice.journal.record(
                "run",
                Answer::Yes,
                Some(&self.plan.name),
                format!("started again as pid {pid}, {why}"),
            ),
            Ok(pid) => self.report("recycle", Answer::Yes, format!("RECYCLED: {why}; now pid {pid}")),
            Err(_)
                if self.relay.has_been_told()
                    || self.ending.is_some()
                    || self.registration.job.history.stop.is_some() => {}
            Err(cause) => {
                self.ending =
                    Some((Ending::Unreplaced, format!("stopped to be recycled, and not started again: {cause}")))
            }
        }
        let is_replaced = outcome.is_ok();
        _ = request.map(|request| self.registration.job.note(Event::Recycled { request, outcome }));
        is_replaced
    }

    /// A pause that came after the old processes were told to go delays the new ones. A stop cancels them.
    fn sit_out_pause(&mut self) -> Reading<()> {
        loop {
            self.registration.refresh(self.dir);
            while let Some((signal, sender)) = self.inbox.next(Span::secs(0)) {
                self.hear_late(signal, sender);
            }
            if self.ending.is_some() || self.registration.job.history.stop.is_some() || self.relay.has_been_told() {
                return Err(Blind::new(&self.plan.name, "it was stopped meanwhile"));
            }
            let is_waiting = self.registration.record.phase == Phase::Waiting;
            if is_waiting && !self.may_start()? {
                std::thread::sleep(super::TICK.0);
                continue;
            }
            // As at the first start, the job is listed as starting before the switch is looked at.
            self.registration.record.phase = Phase::Starting;
            _ = self.registration.publish();
            if self.may_start()? {
                _ = self.is_frozen().then(|| hold::release(&mut self.registration.job, &mut self.owned));
                return Ok(());
            }
            let detail = "stopped, and its replacement is waiting for the pause to end".to_owned();
            self.voice.journal.record("recycle", Answer::No, Some(&self.plan.name), detail);
            self.registration.record.phase = Phase::Waiting;
            _ = self.registration.publish();
        }
    }
}
