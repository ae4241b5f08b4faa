//! Ending everything in a job or a tree: TERM, thaw, then KILL.
//!
//! Each signal goes out while the tree is frozen. A snapshot of a running tree is out of date
//! before it can be used, and what it misses survives.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::freeze::{self, Freezing};
use super::send;
use crate::model::{Allowance, Blind, Method, Moment, Pid, ProcessId, Reading, Span};
use crate::process::{Census, Member, Ownership};
use crate::sys::cgroup::Cgroup;
use crate::sys::clock;
use crate::sys::role::Role;
use crate::sys::signals::Signal;
use crate::sys::table::{ProcessTable, Stat, State};

/// How long a signal is put off for the sake of a member that will not freeze.
const GATHERING: Span = Span::millis(250);
/// How long nested supervisors are spared, to record the end of their jobs.
const SUPERVISORS: Span = Span::secs(1);
/// How long a killed process may take to go. Giving back a lot of memory takes seconds.
const DYING: Span = Span::secs(10);

enum Stage {
    Gathering(Freezing, Signal),
    Grace,
    Killing,
}

enum Checked {
    UpTo(Pid),
    /// Every pid at the last look, where the newest is not known.
    Listed(Vec<Pid>),
}

impl Checked {
    fn so_far() -> Reading<Self> {
        let table = ProcessTable::get()?;
        table.last_pid().map_or_else(|| table.pids().map(Self::Listed), |newest| Ok(Self::UpTo(newest)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Working,
    /// Nothing was found. Another step is harmless, and deals with anything that was missed.
    Vacant,
    /// What is left cannot be ended, or cannot be seen.
    Stuck,
}

pub struct Termination {
    owned: Ownership,
    /// The cgroups of nested jobs, which may have been frozen on their own account.
    nested: Vec<Cgroup>,
    grace: Allowance<Span>,
    /// Whether it is part of a paused job, whose supervisor will keep stopping it during the grace.
    was_paused: bool,
    /// Set if the cgroup is to be used again: some kernels kill whatever is next started in a killed one.
    pub keeps_cgroup: bool,
    stage: Stage,
    stage_began: Moment,
    /// The process groups that members were in, and how far pids have been checked for orphans.
    groups: HashSet<Option<Pid>>,
    checked: Reading<Checked>,
    newborn: Vec<Pid>,
    /// The highest pid given out so far, and the members' pids that have come round again since.
    highest: Option<Pid>,
    reissued: HashSet<Pid>,
    /// Every process found, and those of them that it took a KILL to end.
    pub found: HashSet<ProcessId>,
    pub killed: HashSet<ProcessId>,
    /// Orphans that may or may not have come from the tree.
    pub suspects: Vec<Stat>,
    /// Why the last look for such orphans failed.
    pub unwatched: Option<Blind>,
    pub refused: BTreeMap<ProcessId, Blind>,
    pub census: Option<Census>,
}

impl Termination {
    pub fn new(mut owned: Ownership, nested: Vec<Cgroup>, grace: Allowance<Span>) -> Self {
        let was_paused = grace != Allowance::None && let_out(&mut owned, &nested);
        let first = if grace == Allowance::None { Signal::KILL } else { Signal::TERM };
        Self {
            owned,
            nested,
            grace,
            was_paused,
            keeps_cgroup: false,
            stage: Stage::Gathering(Freezing::default(), first),
            stage_began: clock::now(),
            groups: HashSet::new(),
            checked: Checked::so_far(),
            newborn: Vec::new(),
            highest: None,
            reissued: HashSet::new(),
            found: HashSet::new(),
            killed: HashSet::new(),
            suspects: Vec::new(),
            unwatched: None,
            refused: BTreeMap::new(),
            census: None,
        }
    }

    /// How long to wait before the next step.
    pub fn gap(&self) -> Span {
        clock::poll_gap(clock::now() - self.stage_began)
    }

    pub fn step(&mut self) -> Status {
        let waited = clock::now() - self.stage_began;
        let mut status = Status::Working;
        let census = match &mut self.stage {
            Stage::Gathering(freezing, signal) => {
                let (signal, progress) = (*signal, freezing.step(&mut self.owned));
                if progress.complete || waited > GATHERING {
                    self.strike(&progress.census, signal, true);
                    self.enter(if signal == Signal::KILL { Stage::Killing } else { Stage::Grace });
                }
                progress.census
            }
            Stage::Grace => {
                let census = self.survey();
                freeze::stopped(&census)
                    .into_iter()
                    .filter(|_| self.was_paused)
                    .for_each(|id| _ = send(id, Signal::CONT));
                if self.is_empty(&census) {
                    status = Status::Vacant;
                } else if self.grace.is_spent_by(waited) || self.is_beyond_reach(&census) {
                    self.enter(Stage::Gathering(Freezing::default(), Signal::KILL));
                }
                census
            }
            Stage::Killing => {
                let census = self.survey();
                if self.is_empty(&census) {
                    status = Status::Vacant;
                } else {
                    self.strike(&census, Signal::KILL, waited < SUPERVISORS);
                    if waited > DYING || waited > GATHERING && self.is_beyond_reach(&census) {
                        status = Status::Stuck;
                    }
                }
                census
            }
        };
        self.found.extend(census.members.iter().map(|member| member.stat.id));
        self.groups.extend(census.members.iter().map(|member| member.stat.group));
        self.census = Some(census);
        status
    }

    fn enter(&mut self, stage: Stage) {
        (self.stage, self.stage_began) = (stage, clock::now());
    }

    fn is_empty(&self, census: &Census) -> bool {
        census.is_vacant()
            && self.owned.cgroup().is_none_or(|cgroup| census.includes_caller || cgroup.is_populated() == Ok(false))
    }

    /// Whether every member that is left refused the last signal, so that waiting is no use.
    fn is_beyond_reach(&self, census: &Census) -> bool {
        !self.refused.is_empty() && census.members.iter().all(|member| self.refused.contains_key(&member.stat.id))
    }

    /// Signals the members, then lets them run so that they can act on it.
    fn strike(&mut self, census: &Census, signal: Signal, spare_supervisors: bool) {
        let is_spared = |member: &Member| spare_supervisors && member.stat.role == Some(Role::Supervisor);
        let at_once = signal == Signal::KILL
            && !self.keeps_cgroup
            && !census.includes_caller
            && !census.members.iter().any(is_spared);
        let killed_as_one = at_once && self.owned.cgroup().is_some_and(|cgroup| cgroup.kill().is_ok());

        self.refused.clear();
        for member in census.members.iter().filter(|member| !is_spared(member)) {
            if !(killed_as_one && member.in_cgroup) {
                self.refused.extend(send(member.stat.id, signal).err().map(|why| (member.stat.id, why)));
            }
            self.killed.extend((signal == Signal::KILL).then_some(member.stat.id));
        }
        for member in
            census.members.iter().rev().filter(|member| !member.in_cgroup || member.stat.state == State::Stopped)
        {
            _ = send(member.stat.id, Signal::CONT);
        }
        for cgroup in self.nested.iter().chain(self.owned.cgroup()) {
            _ = cgroup.thaw();
        }
    }

    /// A census, after taking in any orphan that has slipped out of a tree with no subreaper over it.
    fn survey(&mut self) -> Census {
        let census = self.owned.census();
        let (Method::Ancestry | Method::Marker | Method::Tracking, Ok(table)) = (census.method, ProcessTable::get())
        else {
            return census;
        };
        let is_orphan = |stat: &Stat| {
            stat.parent
                .is_none_or(|parent| parent == Pid::INIT || !table.stat(parent).is_ok_and(|it| it.group == stat.group))
        };
        // Each pid is looked at twice, since it is given out a moment before its process can be seen.
        let born = match &mut self.checked {
            Ok(Checked::UpTo(cursor)) => {
                self.highest = self.highest.max(Some(*cursor));
                table.born_since(cursor)
            }
            Ok(Checked::Listed(listed)) => table.listed_since(listed),
            Err(blind) => Err(blind.clone()),
        };
        self.unwatched = born.as_ref().err().cloned();
        let mut born = born.unwrap_or_default();
        let had = self.found.iter().map(|member| member.pid);
        self.reissued.extend(had.filter(|&pid| Some(pid) <= self.highest && born.contains(&pid)));
        born.extend(std::mem::replace(&mut self.newborn, born.clone()));
        let mut members: HashMap<Pid, ProcessId> =
            census.members.iter().map(|it| (it.stat.id.pid, it.stat.id)).collect();
        let mut adopted = false;
        for stat in born.into_iter().rev().filter_map(|pid| table.stat(pid).ok()).filter(Stat::is_alive) {
            let is_child =
                stat.parent.and_then(|parent| members.get(&parent)).is_some_and(|&it| table.recheck(it).is_ok());
            if members.contains_key(&stat.id.pid)
                || !(is_child || self.groups.contains(&stat.group) && is_orphan(&stat))
            {
                continue;
            }
            // A group that a member founded is the tree's own. Any other may hold bystanders too.
            let is_founder =
                |member: &ProcessId| Some(member.pid) == stat.group && !self.reissued.contains(&member.pid);
            if is_child || self.found.iter().any(is_founder) {
                self.owned.adopt(stat.id);
                adopted = members.insert(stat.id.pid, stat.id).is_none();
            } else if self.suspects.iter().all(|known| known.id != stat.id) {
                self.suspects.push(stat);
            }
        }
        if adopted { self.owned.census() } else { census }
    }
}

/// Takes the members out of any frozen cgroup that holds more than them, where they could not act
/// on a TERM. They leave it stopped. Says whether they were paused, by that means or by signals.
fn let_out(owned: &mut Ownership, nested: &[Cgroup]) -> bool {
    let (census, Ok(table)) = (owned.census(), ProcessTable::get()) else { return false };
    let is_ours = |cgroup: &Cgroup| nested.iter().chain(owned.cgroup()).any(|own| own.contains(cgroup));
    let mut was_paused = freeze::is_at_rest(&census);
    for stat in census.members.iter().map(|member| member.stat).filter(|stat| stat.state != State::Running) {
        if let Some(outer) = Cgroup::frozen_around(table, stat.id.pid).filter(|outer| !is_ours(outer)) {
            was_paused |= send(stat.id, Signal::STOP).and_then(|()| outer.let_out(stat.id.pid)).is_ok();
        }
    }
    was_paused
}
