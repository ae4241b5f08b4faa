//! A job's freeze, with the record that lets anyone undo it.
//!
//! Any number of callers and the supervisor may freeze and thaw a job at once, with no lock. Each
//! notes that it is at work before its first signal, and that it has left after its last. A process
//! found stopped is taken to be someone else's doing only while nobody is at work, so fleet never
//! mistakes its own stops for ones to leave alone.

use super::freeze::{self, Freezing, Progress};
use crate::model::{Blind, Moment, ProcessId, Reading};
use crate::process::Ownership;
use crate::store::{Event, Job};
use crate::sys::clock;

pub struct Hold {
    /// Tells this spell of work from any other.
    ticket: u64,
    freezing: Freezing,
    /// If not, nobody else knows which members it found stopped.
    pub is_noted: bool,
}

impl Hold {
    /// Starts a freeze, or joins the one under way. A note that cannot be written never prevents it.
    pub fn begin(job: &mut Job, owned: &mut Ownership) -> Self {
        let (at, held) = (clock::now(), stopped_by_others(job, owned));
        let is_noted = job.note(Event::Freezing { at, held, thaws: job.history.thaws }).is_ok();
        Self { ticket: at.0, freezing: Freezing::default(), is_noted }
    }

    /// Succeeds if anyone could tell that its stops are fleet's, by its note or else by a flag.
    pub fn make_known(&self, job: &Job) -> Reading<()> {
        if self.is_noted { Ok(()) } else { job.flag_stops() }
    }

    pub fn step(&mut self, owned: &mut Ownership) -> Progress {
        self.freezing.step(owned)
    }

    /// Stops work, and says whether the freeze stands. If a thaw overtook it, what is left of it is undone.
    pub fn leave(self, job: &mut Job, owned: &mut Ownership) -> bool {
        job.catch_up();
        let stands = job.history.freeze.is_some();
        // One that was found stopped may have been continued since, by a nested job's thaw, and stopped by this.
        let held: Vec<ProcessId> =
            job.history.held.iter().copied().filter(|id| !self.freezing.has_stopped(id)).collect();
        if !stands {
            freeze::thaw(owned, &held);
        } else if held != job.history.held {
            _ = job.note(Event::Freezing { at: Moment(self.ticket), held, thaws: job.history.thaws });
        }
        _ = job.note(Event::Left { ticket: self.ticket });
        stands
    }
}

/// The members that are stopped, and not by fleet. In any doubt a member is left out, to be continued.
fn stopped_by_others(job: &Job, owned: &mut Ownership) -> Vec<ProcessId> {
    // The freeze of a job around it stops its members too.
    let around = job.ancestors();
    let known = around.iter().chain([job]).find(|job| may_have_stops(job)).map(|job| &job.history.held);
    if known.is_some_and(Vec::is_empty) {
        return Vec::new();
    }
    let mut stopped = freeze::stopped(&owned.census());
    stopped.retain(|id| known.is_none_or(|known| known.contains(id)));
    let stand = |job: &Job| (job.history.thaws, may_have_stops(job));
    if !stopped.is_empty() && !job.ancestors().iter().map(stand).eq(around.iter().map(stand)) {
        stopped.clear();
    }
    stopped
}

/// Whether fleet may have stopped members of the job, and not continued them. A stop that was cut
/// short may have, unless a supervisor is there to finish it.
pub fn may_have_stops(job: &Job) -> bool {
    let history = &job.history;
    let is_noted = history.freeze.is_some() || !history.at_work.is_empty() || job.is_lost() && history.stop.is_some();
    is_noted || job.history_gap.is_some() || job.has_flagged_stops()
}

pub struct Release {
    /// What was refused. If anything was, the job stays noted as frozen.
    pub obstacles: Vec<Blind>,
    /// When it was thawed, if that could not be noted.
    pub unnoted: Option<Moment>,
}

/// Thaws a job.
pub fn release(job: &mut Job, owned: &mut Ownership) -> Release {
    // Without a freeze on record, those found stopped by an earlier one prove nothing.
    let is_stale = job.history.freeze.is_none() && job.has_flagged_stops();
    let held: Vec<ProcessId> = if is_stale { Vec::new() } else { job.history.held.clone() };
    let (obstacles, at) = (freeze::thaw(owned, &held), clock::now());
    if !obstacles.is_empty() {
        return Release { obstacles, unnoted: None };
    }
    let unnoted = job.note(Event::Thawed { at }).err().map(|_| at);
    job.unflag_stops();
    // Once more, for whoever stopped something and left before that note was there to see.
    freeze::thaw(owned, &held);
    _ = job.note(Event::Left { ticket: at.0 });
    Release { obstacles, unnoted }
}
