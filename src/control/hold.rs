//! A job's freeze, with the record that lets anyone undo it.
//!
//! The supervisor and `fleet pause` may both freeze a job, even at once. Each notes the freeze
//! before its first signal, so the first note always lists only what someone else had stopped.

use super::freeze::{self, Freezing, Progress};
use crate::model::{Blind, ProcessId};
use crate::process::Ownership;
use crate::store::{Event, Job};
use crate::sys::clock;

pub struct Hold {
    held: Vec<ProcessId>,
    freezing: Freezing,
}

impl Hold {
    /// Starts a freeze, or joins the one under way. A note that cannot be written never prevents it.
    pub fn begin(job: &mut Job, owned: &mut Ownership) -> Self {
        if job.history.freeze.is_none() {
            // With its events damaged, the stops may be those of a freeze that has been forgotten.
            let held = if job.history_gap.is_some() { Vec::new() } else { freeze::stopped(&owned.census()) };
            _ = job.note(Event::Freezing { at: clock::now(), held });
        }
        Self::noted(job)
    }

    /// The freeze that the job's events describe, or else one that spares nobody.
    pub fn noted(job: &Job) -> Self {
        let held = job.history.freeze.as_ref().map(|freeze| freeze.held.clone()).unwrap_or_default();
        Self { held, freezing: Freezing::default() }
    }

    pub fn held(&self) -> &[ProcessId] {
        &self.held
    }

    pub fn step(&mut self, owned: &mut Ownership) -> Progress {
        self.freezing.step(owned)
    }

    /// Thaws the job, and returns what was refused. If anything was, the job stays noted as frozen.
    pub fn release(&self, job: &mut Job, owned: &mut Ownership) -> Vec<Blind> {
        let obstacles = freeze::thaw(owned, &self.held);
        if obstacles.is_empty() && job.history.freeze.is_some() {
            _ = job.note(Event::Thawed { at: clock::now() });
        }
        obstacles
    }
}
