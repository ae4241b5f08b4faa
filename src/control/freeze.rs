//! Bringing processes to rest and letting them go: by the cgroup freezer for those in a cgroup,
//! and by SIGSTOP, repeated until nothing new appears, for the rest.

use std::collections::HashSet;

use super::send;
use crate::model::{Blind, Gaps, ProcessId};
use crate::process::{Census, Member, Ownership};
use crate::sys::role::Role;
use crate::sys::signals::Signal;
use crate::sys::table::{ProcessTable, State};

/// A freeze in progress. It advances in steps, so that one slow job holds up no other.
#[derive(Default)]
pub struct Freezing {
    signalled: HashSet<ProcessId>,
    /// The members at the previous step, if all were at rest then.
    at_rest: Option<Vec<ProcessId>>,
}

pub struct Progress {
    pub census: Census,
    /// Members that may still be running.
    pub moving: Vec<Member>,
    /// Signals and writes that were refused.
    pub obstacles: Vec<Blind>,
    pub complete: bool,
}

impl Freezing {
    pub fn has_stopped(&self, process: &ProcessId) -> bool {
        self.signalled.contains(process)
    }

    pub fn step(&mut self, owned: &mut Ownership) -> Progress {
        let mut obstacles = Vec::new();
        // Only once the cgroup is still is its list of members complete, and a process that is not
        // on the list surely outside it.
        let cgroup_still = owned.cgroup().is_none_or(|cgroup| {
            let is_still = || cgroup.is_frozen().is_ok_and(|frozen| frozen != Some(false));
            is_still() || obstacles.keep(cgroup.freeze()).is_some() && is_still()
        });
        let census = owned.census();
        let is_moving = |Member { stat, in_cgroup }: &&Member| {
            let stopping =
                || self.signalled.contains(&stat.id) && ProcessTable::get().is_ok_and(|it| it.is_about_to_stop(stat));
            let may_be_let_go = stat.is_with_tracer() && !in_cgroup && !self.signalled.contains(&stat.id);
            (may_be_let_go || !matches!(stat.state, State::Stopped | State::Frozen))
                && stat.role != Some(Role::Controller)
                && !stopping()
        };
        let moving: Vec<Member> = census.members.iter().filter(is_moving).copied().collect();
        // A SIGSTOP for one that is frozen with its cgroup would take effect only after the thaw.
        let is_unlisted =
            owned.cgroup().is_some() && !census.gaps.is_empty() && census.members.iter().all(|it| !it.in_cgroup);
        // Parents first, so that no shell among them sees its child stop.
        for member in moving.iter().filter(|member| cgroup_still && !is_unlisted && !member.in_cgroup) {
            self.signalled.extend(obstacles.keep(send(member.stat.id, Signal::STOP)).map(|()| member.stat.id));
        }

        // A walk can miss a process while others come and go, but not twice in a tree that is still.
        let outside =
            census.members.iter().filter(|member| !member.in_cgroup && member.stat.role != Some(Role::Controller));
        let outside: Vec<ProcessId> = outside.map(|member| member.stat.id).collect();
        let still = cgroup_still && moving.is_empty() && census.gaps.is_empty();
        let complete =
            still && (owned.cgroup().is_some() && outside.is_empty() || self.at_rest.as_ref() == Some(&outside));
        self.at_rest = still.then_some(outside);
        Progress { census, moving, obstacles, complete }
    }
}

/// The members that are stopped. Asked before a freeze, these are the ones that a thaw leaves alone.
pub fn stopped(census: &Census) -> Vec<ProcessId> {
    census.members.iter().filter(|member| is_stopped_by_signal(member)).map(|member| member.stat.id).collect()
}

fn is_stopped_by_signal(Member { stat, .. }: &Member) -> bool {
    stat.state == State::Stopped && !stat.is_with_tracer()
}

/// Lets every member run again but `held`, and returns what was refused or could not be seen.
pub fn thaw(owned: &mut Ownership, held: &[ProcessId]) -> Vec<Blind> {
    let census = owned.census();
    // A member that was missed may be stopped still.
    let mut obstacles = census.gaps.clone();
    // One that is in the cgroup may have been stopped by signal as well.
    let needs_signal = |it: &&Member| (!it.in_cgroup || it.stat.state == State::Stopped) && !held.contains(&it.stat.id);
    // Children first, for the same reason that they were stopped last.
    for member in census.members.iter().rev().filter(needs_signal) {
        let continued = send(member.stat.id, Signal::CONT);
        obstacles.extend(continued.err().filter(|_| member.stat.state == State::Stopped));
    }
    obstacles.extend(owned.cgroup().and_then(|cgroup| cgroup.thaw().err()));
    obstacles
}

/// The members that a thaw should have let go and that are still at rest.
pub fn unthawed(census: &Census, held: &[ProcessId]) -> usize {
    let is_held =
        |it: &&Member| it.stat.state == State::Frozen || is_stopped_by_signal(it) && !held.contains(&it.stat.id);
    census.members.iter().filter(is_held).count()
}

pub fn is_at_rest(census: &Census) -> bool {
    let rests = |Member { stat, .. }: &Member| {
        matches!(stat.state, State::Stopped | State::Frozen) || stat.role == Some(Role::Controller)
    };
    census.members.iter().all(rests)
}
