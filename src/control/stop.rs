//! Stopping units on request, and waiting for proof that they are gone.

use std::collections::HashMap;

use super::agents;
use super::terminate::{Status, Termination};
use super::{lost, send};
use crate::model::{Allowance, Blind, JobId, JobName, Moment, Pid, ProcessId, Quantity, Span};
use crate::process::{Census, Ownership, Unit};
use crate::store::{Driver, Ending, Event, Job, Journal, StateDir, StopRequest};
use crate::sys::cgroup::Cgroup;
use crate::sys::clock;
use crate::sys::role::Role;
use crate::sys::signals::{self, Signal};
use crate::sys::table::{ProcessTable, Stat};

/// Asks a supervisor to stop its job, when the request cannot be written down.
pub(super) const REQUEST: Signal = signals::SPARE;
/// How long a supervisor is given to record the end of an empty job.
const RECORDING: Span = Span::secs(2);
/// How long past the grace period a job in another namespace is waited for.
const REMOTE: Span = Span::secs(13);

/// How long each unit has between TERM and KILL.
#[derive(Default)]
pub struct Graces(HashMap<ProcessId, Allowance<Span>>);

impl Graces {
    const USUAL: Span = Span::secs(10);

    /// What was `asked` for, or else the longest of the usual and those of the jobs that a unit is, holds or is in.
    pub fn new(
        units: &[Unit],
        asked: Option<Allowance<Span>>,
        within: &HashMap<Pid, JobName>,
        dir: Option<&StateDir>,
    ) -> Self {
        let longest = |unit: &Unit| {
            let around = within.get(&unit.anchor.pid).filter(|_| unit.job.is_none());
            let supervisors = unit.census.members.iter().filter(|it| it.stat.role == Some(Role::Supervisor));
            let inner: Vec<ProcessId> = supervisors.map(|it| it.stat.id).collect();
            let is_involved = |id: &JobId| around == Some(&id.name) || inner.contains(&id.supervisor);
            let others = dir.filter(|_| around.is_some() || !inner.is_empty()).map(|dir| dir.jobs_with_id(is_involved));
            let jobs = others.iter().flatten().flatten().chain(&unit.job);
            let mut graces = jobs.filter_map(|job| Some(job.record.as_ref().ok()?.conduct?.grace));
            graces
                .try_fold(Self::USUAL, |longest, it| Some(longest.max(it.most()?)))
                .map_or(Allowance::Unlimited, Allowance::of)
        };
        Self(units.iter().map(|unit| (unit.anchor, asked.unwrap_or_else(|| longest(unit)))).collect())
    }

    pub fn of(&self, unit: &Unit) -> Allowance<Span> {
        self.0.get(&unit.anchor).copied().unwrap_or(Allowance::of(Self::USUAL))
    }
}

pub struct Outcome {
    pub unit: Unit,
    pub found: usize,
    pub killed: usize,
    pub survivors: Vec<Stat>,
    /// Why there are survivors.
    pub obstacles: Vec<Blind>,
    /// Why there may be survivors that are not listed.
    pub gaps: Vec<Blind>,
}

/// Tells a job's supervisor that what is about to happen is a stop, and wakes it to hear that.
fn announce(job: &mut Job, request: &StopRequest) -> Option<Blind> {
    let unwritten = job.note(Event::Stop(request.clone())).err();
    _ = unwritten.is_some().then(|| (job.flag_stops(), send(job.id.supervisor, REQUEST)));
    _ = send(job.id.supervisor, Signal::CONT);
    _ = job.is_waiting().then(|| send(job.id.supervisor, super::pool::NUDGE));
    unwritten
}

/// The jobs that go down with a job or a tree, since they are inside it. One that cannot be listed is ended all the
/// same, as members, and only does not hear that this was a stop.
pub(super) struct Enclosed(Vec<Job>);

impl Enclosed {
    pub(super) fn announce(
        dir: Option<&StateDir>,
        outer: Option<&Job>,
        census: &Census,
        request: &StopRequest,
    ) -> Self {
        let is_member = |id: &JobId| census.members.iter().any(|member| member.stat.id == id.supervisor);
        // One whose supervisor is gone is known only by its record, which only then is worth reading.
        let outer = outer.filter(|outer| outer.history.has_had_helpers || outer.history_gap.is_some());
        let inside = |dir: &StateDir| {
            let is_nested = |id: &JobId| {
                outer.is_some_and(|outer| *id != outer.id && dir.lineage(id).is_ok_and(|ids| ids.contains(&outer.id)))
            };
            dir.jobs_with_id(|id| is_member(id) || is_nested(id)).ok()
        };
        let mut jobs = dir.and_then(inside).unwrap_or_default();
        for job in &mut jobs {
            announce(job, request);
        }
        Self(jobs)
    }

    pub(super) fn cgroups(&self) -> Vec<Cgroup> {
        self.0.iter().filter_map(|job| Ownership::of_job(job).cgroup().cloned()).collect()
    }

    /// Records the end of those whose supervisors were killed before they could.
    pub(super) fn close(&self, dir: &StateDir, journal: &Journal) {
        for job in self.0.iter().rev().filter(|job| !job.is_lost()).filter_map(Job::reload).filter(Job::is_lost) {
            _ = lost::retire_if_vacant(dir, job, Ending::Stop, journal);
        }
    }
}

struct Task {
    unit: Unit,
    enclosed: Enclosed,
    /// Absent for a job that only its own supervisor can reach.
    termination: Option<Termination>,
    gaps: Vec<Blind>,
    vacant_since: Option<Moment>,
    done: bool,
}

/// Stops all the units at once.
pub fn stop(units: Vec<Unit>, graces: &Graces, dir: Option<&StateDir>, journal: &Journal) -> Vec<Outcome> {
    let began = clock::now();
    let trees = units.iter().filter(|unit| unit.job.is_none());
    let is_noted = |tree: &&Unit| dir.is_some_and(|dir| agents::take_precaution(dir, tree));
    let noted: Vec<_> = trees.filter(is_noted).map(|tree| tree.anchor).collect();
    let start = |mut unit: Unit| {
        let (in_reach, grace) = (unit.ownership.is_in_reach(), graces.of(&unit));
        let driver = if in_reach { Driver::Caller } else { Driver::Supervisor };
        let request = StopRequest { at: began, by: journal.author().to_owned(), grace, driver };
        let unheard = unit.job.as_mut().and_then(|job| announce(job, &request));
        let enclosed = Enclosed::announce(dir.filter(|_| in_reach), unit.job.as_ref(), &unit.census, &request);
        let termination = in_reach.then(|| Termination::new(unit.ownership.clone(), enclosed.cgroups(), grace));
        let gaps = unheard.filter(|_| !in_reach).into_iter().collect();
        Task { unit, enclosed, termination, gaps, vacant_since: None, done: false }
    };
    let mut tasks: Vec<Task> = units.into_iter().map(start).collect();

    loop {
        let waited = clock::now() - began;
        for task in tasks.iter_mut().filter(|task| !task.done) {
            task.done = task.step(graces.of(&task.unit).is_spent_by(waited - REMOTE) && waited > REMOTE);
        }
        let gap = |task: &Task| task.termination.as_ref().map_or(clock::poll_gap(waited), Termination::gap);
        let Some(gap) = tasks.iter().filter(|task| !task.done).map(gap).min() else { break };
        std::thread::sleep(gap.0);
    }

    for (task, dir) in tasks.iter().filter_map(|task| Some((task, dir?))) {
        task.enclosed.close(dir, journal);
        // A loss that nobody has taken note of stays on show, even though nothing is left of it.
        if let Some(job) = task.unit.job.as_ref().filter(|job| job.is_lost() && job.history.acknowledged) {
            _ = lost::retire_if_vacant(dir, job.clone(), Ending::Stop, journal);
        }
    }
    let outcomes: Vec<Outcome> = tasks.into_iter().map(Task::outcome).collect();
    let is_gone = |it: &&Outcome| noted.contains(&it.unit.anchor) && it.survivors.is_empty() && it.gaps.is_empty();
    outcomes.iter().filter(is_gone).for_each(|it| _ = dir.map(|dir| agents::forget(dir, &it.unit)));
    outcomes
}

impl Task {
    /// Says whether there is nothing more to do.
    fn step(&mut self, overdue: bool) -> bool {
        let Some(termination) = &mut self.termination else { return self.watch(overdue) };
        match termination.step() {
            Status::Working => self.vacant_since = None,
            Status::Stuck => return true,
            Status::Vacant => {
                let now = clock::now();
                let confirmed = self.vacant_since.is_some();
                let vacant_for = now - *self.vacant_since.get_or_insert(now);
                // A supervisor ends only once the kernel says that it has no child, which is proof.
                // Failing that, two looks in a row have to do.
                return match self.unit.job.as_ref().filter(|job| !job.is_lost()).map(Job::reload) {
                    Some(None) => true,
                    Some(Some(job)) if !job.is_lost() && self.can_end(&job) => vacant_for > RECORDING,
                    _ => confirmed && vacant_for > Span::ZERO,
                };
            }
        }
        false
    }

    /// A supervisor cannot end while the caller is in its job, nor while it is frozen itself.
    fn can_end(&self, job: &Job) -> bool {
        !self.unit.census.includes_caller && job.ancestors().iter().all(|outer| outer.history.freeze.is_none())
    }

    fn watch(&mut self, overdue: bool) -> bool {
        let Some(job) = self.unit.job.as_ref().and_then(Job::reload) else {
            self.gaps.clear();
            return true;
        };
        let unreachable =
            |why| Blind::new(format_args!("job {}", job.name()), why).fix("stop it from the namespace that it runs in");
        if job.is_lost() {
            self.gaps.extend(
                (!self.unit.census.is_vacant()).then(|| unreachable("it is lost, and cannot be reached from here")),
            );
        } else if overdue {
            self.gaps.push(unreachable("it cannot be reached from here, and its supervisor has not ended it"));
        }
        job.is_lost() || !self.gaps.is_empty()
    }

    fn outcome(self) -> Outcome {
        let Self { unit, termination, mut gaps, .. } = self;
        let Some(Termination { found, killed, suspects, unwatched, refused, census, .. }) = termination else {
            return Outcome {
                found: unit.census.members.len(),
                unit,
                killed: 0,
                survivors: Vec::new(),
                obstacles: Vec::new(),
                gaps,
            };
        };
        let census = census.expect("every termination takes a step");
        gaps.extend(census.gaps.into_iter().chain(unwatched));
        let is_alive =
            |stat: &&Stat| ProcessTable::get().is_ok_and(|it| it.recheck(stat.id).is_ok_and(|now| now.is_alive()));
        gaps.extend(suspects.iter().filter(is_alive).map(|stat| {
            Blind::new(format_args!("pid {}", stat.id.pid), "it was orphaned in the same process group during the stop")
                .fix(format!("if it is part of {}: fleet stop --pid {}", unit.name, stat.id.pid))
        }));
        let survivors: Vec<Stat> = census.members.iter().map(|member| member.stat).collect();
        let why = |stat: &Stat| match refused.get(&stat.id) {
            Some(refusal) => refusal.clone(),
            None => Blind::new(
                format_args!("pid {}", stat.id.pid),
                format!("it is still {} after SIGKILL", stat.state.word()),
            ),
        };
        Outcome {
            found: found.len(),
            killed: killed.len(),
            obstacles: survivors.iter().map(why).collect(),
            survivors,
            gaps,
            unit,
        }
    }
}
