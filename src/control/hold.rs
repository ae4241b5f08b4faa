//! A job's freeze, with the record that lets anyone undo it.
//!
//! Any number of callers and the supervisor may freeze and thaw a job at once, with no lock. Each
//! notes that it is at work before its first signal, and that it has left after its last. A process
//! found stopped is taken to be someone else's doing only while nobody is at work, so fleet never
//! mistakes its own stops for ones to leave alone.

use super::freeze::{self, Freezing, Progress};
use crate::model::{Blind, ProcessId};
use crate::process::Ownership;
use crate::store::{Event, Job};
use crate::sys::clock;

pub struct Hold {
    /// Tells this spell of work from any other.
    ticket: u64,
    freezing: Freezing,
    /// If not, nobody else knows that its stops are fleet's, and so to undo them.
    pub is_noted: bool,
}

impl Hold {
    /// Starts a freeze, or joins the one under way. A note that cannot be written never prevents it.
    pub fn begin(job: &mut Job, owned: &mut Ownership) -> Self {
        let (at, history) = (clock::now(), &job.history);
        let held = match &history.freeze {
            None if history.at_work.is_empty() && job.history_gap.is_none() => freeze::stopped(&owned.census()),
            _ => history.held.clone(),
        };
        let is_noted = job.note(Event::Freezing { at, held, thaws: job.history.thaws }).is_ok();
        Self { ticket: at.0, freezing: Freezing::default(), is_noted }
    }

    pub fn step(&mut self, owned: &mut Ownership) -> Progress {
        self.freezing.step(owned)
    }

    /// Stops work, and says whether the freeze stands. If a thaw overtook it, what is left of it is undone.
    pub fn leave(self, job: &mut Job, owned: &mut Ownership) -> bool {
        job.catch_up();
        let stands = job.history.freeze.is_some();
        if !stands {
            freeze::thaw(owned, &job.history.held);
        }
        _ = job.note(Event::Left { ticket: self.ticket });
        stands
    }
}

/// Thaws a job, and returns what was refused. If anything was, the job stays noted as frozen.
pub fn release(job: &mut Job, owned: &mut Ownership) -> Vec<Blind> {
    let held: Vec<ProcessId> = job.history.held.clone();
    let obstacles = freeze::thaw(owned, &held);
    if obstacles.is_empty() {
        let at = clock::now();
        _ = job.note(Event::Thawed { at });
        // Once more, for whoever stopped something and left before that note was there to see.
        freeze::thaw(owned, &held);
        _ = job.note(Event::Left { ticket: at.0 });
    }
    obstacles
}
