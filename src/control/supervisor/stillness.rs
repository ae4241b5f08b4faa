//! Knowing without a census that a job's members are as they were: none can fork without running.

use crate::model::{Pid, Quantity, Span};
use crate::process::Census;
use crate::sys::clock;

#[derive(Default)]
pub(super) struct Stillness {
    members: Vec<Pid>,
    /// Their CPU time from before a census that found exactly them.
    cpu: Option<Span>,
}

impl Stillness {
    /// Takes a census, unless no member has run since the last.
    pub(super) fn unless_still(&mut self, take: impl FnOnce() -> Census) -> Option<Census> {
        let cpu = self.members.iter().try_fold(Span::ZERO, |sum, &pid| Some(sum + clock::cpu_of(pid)?));
        if cpu.is_some() && cpu == self.cpu {
            return None;
        }
        let census = take();
        let before = std::mem::replace(&mut self.members, census.pids().collect());
        self.cpu = cpu.filter(|_| before == self.members && census.gaps.is_empty());
        Some(census)
    }

    /// Has the next census taken regardless.
    pub(super) fn disturb(&mut self) {
        self.cpu = None;
    }
}
