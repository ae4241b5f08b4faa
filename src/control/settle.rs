//! Brings jobs into line with the switches, and reports where each then stands. `pause` and
//! `resume` differ only in what they do to the switch first.

use serde::Serialize;

use super::freeze;
use super::hold::{self, Hold};
use crate::check::admission::{self, Fate};
use crate::model::{Blind, JobId, JobName, Method, Reading, Span, words};
use crate::process::{Census, SurveyedJob};
use crate::store::{Job, StateDir};
use crate::sys::table::State;
use crate::sys::{clock, parallel};

/// Long enough for a supervisor in another namespace to look at the switch twice.
const PATIENCE: Span = Span::secs(3);
/// How long a job that is about to start is given to see the switch and turn back.
const START: Span = Span::millis(500);

/// How long a supervisor is given to make a freeze that the caller cannot record.
const DEFERENCE: Span = Span::millis(1500);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    Frozen,
    Running,
    Finishing,
    Exempt,
    Unknown,
}

pub struct Settled {
    pub name: JobName,
    /// What the switches ask of it, or of a job around it that freezes.
    pub fate: Fate,
    pub standing: Standing,
    pub processes: Option<u64>,
    pub ownership: Method,
    pub lost: bool,
    /// How many of its processes something other than fleet has stopped.
    pub held: usize,
    /// Why it does not stand where it should, or why that cannot be told.
    pub obstacles: Vec<Blind>,
}

struct Task {
    surveyed: SurveyedJob,
    fate: Fate,
    /// The job around it whose freeze takes it in.
    cover: Option<JobId>,
    hold: Option<Hold>,
    /// Whether the freeze is being left to the supervisor, which remembers it even if it cannot write.
    defers: bool,
    standing: Standing,
    obstacles: Vec<Blind>,
    state: TaskState,
}

#[derive(PartialEq, Eq)]
enum TaskState {
    Open,
    Done,
    /// The job ended, or never started.
    Gone,
}

/// Settles the jobs called `only` and those nested with them, or else all jobs.
pub fn settle(dir: &StateDir, only: Option<&JobName>) -> Reading<Vec<Settled>> {
    let mut jobs = dir.jobs()?;
    jobs.retain(|job| !job.is_waiting());
    if let Some(name) = only {
        let around: Vec<JobId> = jobs.iter().filter(|job| job.name() == name).flat_map(Job::parents).cloned().collect();
        let is_frozen = |job: &Job| admission::fate_of(job, dir) != Ok(Fate::Run);
        jobs.retain(|job| {
            job.name() == name
                || job.parents().iter().any(|id| id.name == *name)
                || around.contains(&job.id) && is_frozen(job)
        });
    }
    let mut tasks: Vec<Task> = Vec::new();
    for surveyed in SurveyedJob::all(jobs) {
        let job = &surveyed.job;
        let cover =
            tasks.iter().find(|outer| outer.fate == Fate::Freeze && job.parents().contains(&outer.surveyed.job.id));
        let cover = cover.map(|outer| outer.surveyed.job.id.clone());
        let fate = if cover.is_some() { Fate::Freeze } else { admission::fate_of(job, dir)? };
        let state = if cover.is_some() { TaskState::Done } else { TaskState::Open };
        let standing = Standing::Unknown;
        tasks.push(Task { surveyed, fate, cover, hold: None, defers: false, standing, obstacles: Vec::new(), state });
    }

    let began = clock::now();
    clock::poll_until(began + PATIENCE, || {
        let waited = clock::now() - began;
        let open = tasks.iter_mut().filter(|task| task.state == TaskState::Open).collect();
        parallel::map(open, 4, |task: &mut Task| task.step(waited, dir));
        tasks.iter().all(|task| task.state != TaskState::Open)
    });
    for Task { surveyed, hold, .. } in &mut tasks {
        _ = hold.take().map(|hold| hold.leave(&mut surveyed.job, &mut surveyed.ownership));
    }

    let standing_of = |task: &Task| {
        let cover = tasks.iter().find(|outer| task.cover.as_ref() == Some(&outer.surveyed.job.id));
        cover.unwrap_or(task).standing
    };
    let is_present = |task: &&Task| {
        task.state != TaskState::Gone && (task.surveyed.is_running() || !task.surveyed.census.is_vacant())
    };
    let report = |task: &Task| {
        // The job around it has counted these, and afresh if it has just thawed them.
        let is_nested = task.surveyed.job.parents().iter().any(|id| tasks.iter().any(|it| it.surveyed.job.id == *id));
        let settled = task.report(standing_of(task));
        if is_nested { Settled { held: 0, ..settled } } else { settled }
    };
    Ok(tasks.iter().filter(is_present).map(report).collect())
}

impl Task {
    fn step(&mut self, waited: Span, dir: &StateDir) {
        let in_reach = self.surveyed.ownership.is_in_reach()
            && self.surveyed.job.takes_notes()
            && (!self.defers || waited > DEFERENCE);
        if self.surveyed.job.is_starting() || !in_reach {
            let Some(job) = self.surveyed.job.reload().filter(|job| !job.is_waiting()) else {
                return self.state = TaskState::Gone;
            };
            self.surveyed = SurveyedJob::new(job);
        }
        let starting = self.fate == Fate::Freeze && self.surveyed.job.is_starting();
        if self.hold.is_none() {
            self.fate = admission::fate_of(&self.surveyed.job, dir).unwrap_or(self.fate);
        }
        if !in_reach {
            self.watch();
        } else if self.fate != Fate::Freeze {
            self.thaw();
        } else if !starting || waited > START {
            self.freeze();
        }
        if starting && self.surveyed.census.members.is_empty() {
            (self.state, self.standing) = (TaskState::Open, Standing::Unknown);
            self.obstacles = vec![self.about("its supervisor is stuck while starting it")];
        }
        if self.state == TaskState::Done {
            let SurveyedJob { job, ownership, .. } = &mut self.surveyed;
            let was_overtaken = self.hold.take().is_some_and(|hold| !hold.leave(job, ownership));
            // Another caller may have moved the switch meanwhile, and the job must end up as that asks.
            let fate = admission::fate_of(job, dir).unwrap_or(self.fate);
            if was_overtaken || fate != self.fate {
                (self.fate, self.state, self.standing) = (fate, TaskState::Open, Standing::Unknown);
                self.obstacles = vec![self.about("the switch keeps changing")];
            }
        }
    }

    fn freeze(&mut self) {
        let SurveyedJob { job, ownership, census } = &mut self.surveyed;
        let hold = self.hold.get_or_insert_with(|| Hold::begin(job, ownership));
        if !hold.is_noted && job.supervised == Ok(true) && !std::mem::replace(&mut self.defers, true) {
            return self.hold = None;
        }
        // Nothing is stopped by signal that nobody would know to continue.
        if let (Err(cause), true, None) = (hold.make_known(job), job.is_lost(), ownership.cgroup()) {
            (self.standing, self.obstacles, self.hold) = (Standing::Running, vec![cause], None);
            return;
        }
        let progress = hold.step(ownership);
        (*census, self.obstacles) = (progress.census, progress.obstacles);
        self.standing = match (progress.complete, &progress.moving[..]) {
            (true, _) => Standing::Frozen,
            (false, []) => Standing::Unknown,
            (false, _) => Standing::Running,
        };
        self.obstacles.extend(census.gaps.iter().cloned());
        if progress.complete {
            self.state = TaskState::Done;
        } else if self.obstacles.is_empty() {
            let pids = words::list(progress.moving.iter().map(|member| format!("pid {}", member.stat.id.pid)));
            self.obstacles
                .push(self.about(&format!("{} did not come to rest", if pids.is_empty() { "it" } else { &pids })));
        }
    }

    fn thaw(&mut self) {
        let SurveyedJob { job, ownership, census } = &mut self.surveyed;
        let is_current = job.catch_up();
        if !is_current || hold::may_have_stops(job) || has_frozen_cgroup(census) || self.standing == Standing::Frozen {
            self.obstacles = hold::release(job, ownership).obstacles;
            *census = ownership.census();
            if freeze::unthawed(census, &job.history.held) > 0 {
                return self.standing = Standing::Frozen;
            }
        }
        self.obstacles.clone_from(&census.gaps);
        self.standing = if self.obstacles.is_empty() { self.unfrozen() } else { Standing::Unknown };
        self.state = TaskState::Done;
    }

    /// Waits for a job that cannot be reached from here to be dealt with by its supervisor.
    fn watch(&mut self) {
        let SurveyedJob { job, census, ownership } = &self.surveyed;
        let supervised = job.supervised == Ok(true);
        let is_in_view = ownership.is_in_reach() && census.gaps.is_empty() && !census.members.is_empty();
        self.standing = match &job.history.freeze {
            _ if is_in_view && freeze::is_at_rest(census) && self.fate == Fate::Freeze => Standing::Frozen,
            Some(_) if is_in_view && freeze::is_at_rest(census) && !supervised => Standing::Frozen,
            None if is_in_view && !supervised => self.unfrozen(),
            _ if job.history_gap.is_some() || !supervised => Standing::Unknown,
            Some(freeze) if freeze.confirmed => Standing::Frozen,
            Some(_) => Standing::Unknown,
            None => self.unfrozen(),
        };
        let as_asked =
            self.standing != Standing::Unknown && (self.standing == Standing::Frozen) == (self.fate == Fate::Freeze);
        self.obstacles = match (as_asked || !supervised && census.is_vacant(), supervised) {
            (true, _) => Vec::new(),
            (false, true) => vec![self.about("it cannot be reached from here, and its supervisor has not responded")],
            (false, false) => {
                let reset = format!("if it has ended: fleet reset {}", job.name().quoted());
                vec![self.about("it is lost, and cannot be reached from here").fix(reset)]
            }
        };
        if as_asked || !supervised {
            self.state = TaskState::Done;
        }
    }

    fn unfrozen(&self) -> Standing {
        match self.fate {
            Fate::Finish => Standing::Finishing,
            Fate::Exempt => Standing::Exempt,
            Fate::Run | Fate::Freeze => Standing::Running,
        }
    }

    fn about(&self, why: &str) -> Blind {
        Blind::new(format_args!("job {}", self.surveyed.job.name()), why)
    }

    fn report(&self, standing: Standing) -> Settled {
        let SurveyedJob { job, census, .. } = &self.surveyed;
        Settled {
            name: job.name().clone(),
            fate: self.fate,
            standing,
            processes: census.count().exact().map(|count| count.0),
            ownership: census.method,
            lost: job.is_lost(),
            held: if standing == Standing::Frozen { 0 } else { freeze::stopped(census).len() },
            obstacles: self.obstacles.clone(),
        }
    }
}

fn has_frozen_cgroup(census: &Census) -> bool {
    census.members.iter().any(|member| member.stat.state == State::Frozen)
}
