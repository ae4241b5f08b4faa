//! Whose spending is being counted.

use crate::ingest::usage::Session;
use crate::model::Means;
use crate::process::{Census, Ownership};
use crate::store::{Job, StateDir, Tie};
use crate::sys::table::{ProcessTable, Stat};

pub(super) enum Subject<'a> {
    Job(&'a StateDir, &'a mut Job),
    /// Processes that are in no job, seen for the first time.
    Tree(&'a Census),
}

impl Subject<'_> {
    /// Whether a process is a member, without taking a census.
    pub(super) fn has_member(&self, table: &ProcessTable, stat: &Stat) -> bool {
        let is_in = |census: &Census| census.pids().any(|pid| pid == stat.id.pid);
        match self {
            Self::Job(_, job) => {
                table.ancestors(stat).map_while(Result::ok).any(|ancestor| ancestor.id == job.id.supervisor)
                    || job.is_lost() && is_in(&Ownership::of_job(job).census())
            }
            Self::Tree(census) => is_in(census),
        }
    }

    /// Whether anyone is watching its members come and go.
    pub(super) fn is_watched(&self) -> bool {
        matches!(self, Self::Job(_, job) if !job.is_lost())
    }

    /// Lets other jobs, and later readers of this one, know that a session is its own.
    pub(super) fn publish(&mut self, session: Session, means: Means) {
        if let Self::Job(dir, job) = self {
            _ = dir.claim(job, Tie { session, means, log: None });
        }
    }

    pub(super) fn is_claimed_elsewhere(&self, session: &Session) -> bool {
        match self {
            Self::Job(dir, job) => dir.is_claimed_elsewhere(job, session),
            // A job that has since ended may have been part of the tree.
            Self::Tree(..) => false,
        }
    }
}
