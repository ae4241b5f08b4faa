//! Replacing one unit. Everything that could prevent that is checked before anything is stopped.

use std::rc::Rc;

use crate::check::fuse;
use crate::commands::Context;
use crate::commands::run::{self, Start, Started};
use crate::commands::shared::{Aim, FuseArgs, describe_pause};
use crate::control::recycle::{self, Outcome};
use crate::control::stop::Graces;
use crate::control::supervisor::{Refusal, Replica};
use crate::control::{lost, stop};
use crate::model::{Allowance, Answer, Blind, JobName, OnPause, Pid, Rating, Reading, Span, words};
use crate::process::{Accountant, Blueprint, Unit, describe};
use crate::store::{Ending, Job, Phase, StateDir};
use crate::sys::clock;
use crate::sys::signals::{Inbox, Signal};

/// What became of one unit.
pub enum Fate {
    Replaced(Pid),
    Replaceable,
    Paused(String),
    /// Nothing was done to it.
    Refused(Blind),
    /// It was stopped, and this is wrong with what followed.
    Failed(&'static str, Blind),
    Unknown(Blind),
}

pub struct Terms<'a> {
    dir: &'a StateDir,
    graces: Graces,
    fuse: FuseArgs,
    dry_run: bool,
    is_interrupted: bool,
    pub notes: Vec<String>,
}

impl<'a> Terms<'a> {
    pub fn new(dir: &'a StateDir, graces: Graces, fuse: FuseArgs, dry_run: bool) -> Self {
        Self { dir, graces, fuse, dry_run, is_interrupted: false, notes: Vec::new() }
    }

    pub fn recycle(&mut self, unit: Unit, aim: &Aim, cx: &Context) -> Reading<Fate> {
        let name = JobName::shortened(&unit.name).map_err(|why| Blind::new(&unit.name, why))?;
        if self.is_interrupted {
            return Ok(Fate::Refused(Blind::new(&name, "fleet was interrupted before its turn").fix("run this again")));
        }
        if let Some(pause) =
            self.dir.pause_for_start(Some(&name))?.filter(|_| !unit.job.as_ref().is_some_and(ignores_pauses))
        {
            return Ok(Fate::Paused(describe_pause(&pause)));
        }
        let rating = self.fuse.rating_for(unit.job.as_ref());
        if let Some(barred) = fuse::ask(self.dir, &name, rating)? {
            return Ok(Fate::Refused(barred.explain(&name)));
        }
        match &unit.job {
            Some(job) if job.supervised.clone()? => self.recycle_job(job.clone(), self.graces.of(&unit), rating, cx),
            None if aim.within.contains_key(&unit.anchor.pid) => {
                let job = &aim.within[&unit.anchor.pid];
                let cause = Blind::new(
                    &name,
                    format!("it is part of job {job}, and a replacement would be outside that job's limits"),
                );
                Ok(Fate::Refused(cause.fix(format!(
                    "fleet recycle --job {}, or fleet stop {} --if-over SIZE",
                    job.quoted(),
                    name.quoted()
                ))))
            }
            _ => self.recycle_tree(unit, name, rating, cx),
        }
    }

    /// The supervisor has the command as it was given, and makes the remaining checks itself.
    fn recycle_job(&self, job: Job, grace: Allowance<Span>, rating: Rating, cx: &Context) -> Reading<Fate> {
        let id = job.id.clone();
        Ok(match recycle::ask(job, cx.journal().author(), grace, rating, self.dry_run)? {
            Outcome::Done(_) if self.dry_run => Fate::Replaceable,
            Outcome::PutOff => put_off(&id.name),
            Outcome::Done(pid) => Started::outlasts_a_moment(self.dir, &id.name, id.supervisor.pid)
                .map_or_else(|cause| Fate::Failed("is NOT running", cause), |()| Fate::Replaced(pid)),
            Outcome::Refused(cause) if self.dir.has_job(&id) => Fate::Refused(cause),
            Outcome::Refused(cause) | Outcome::Down(cause) => Fate::Failed("is NOT running", cause),
        })
    }

    fn recycle_tree(&mut self, unit: Unit, name: JobName, rating: Rating, cx: &Context) -> Reading<Fate> {
        unit.census.gaps.iter().cloned().try_for_each(Err)?;
        let (original, mut start) = match prepare(&unit, &name, cx) {
            Ok(prepared) => prepared,
            Err(cause) => return Ok(Fate::Refused(cause)),
        };
        let extra = match unit.root().map(Blueprint::extra_files).transpose() {
            Ok(extra) => extra.unwrap_or_default(),
            Err(cause) => return Ok(Fate::Refused(cause)),
        };
        if !extra.is_empty() {
            let files =
                words::list(extra.iter().map(|it| format!("{} (descriptor {})", it.target.display(), it.number)));
            self.notes.push(format!("{name}'s replacement does not inherit {files}"));
        }
        if self.dry_run {
            return Ok(Fate::Replaceable);
        }
        // Held until the replacement is listed, so that `ensure` does not fill the gap.
        let lock = self.dir.lock_name(&name, run::LOCK)?;
        if unit.ownership.clone().census().pids().next() != unit.census.pids().next() {
            return Ok(Fate::Refused(
                Blind::new(&name, "it has ended, or been recycled, meanwhile").fix("run this again"),
            ));
        }
        if let Some(barred) = fuse::charge(self.dir, &name, rating, &lock)? {
            return Ok(Fate::Refused(barred.explain(&name)));
        }

        start.lock = Some(lock);
        // These now wait until the replacement has been started.
        start.deferred = Some(Inbox::open(&[], &[Signal::INT, Signal::TERM, Signal::HUP, Signal::QUIT, Signal::TSTP]));
        let fate = self.replace(unit, &original, &mut start, cx);
        self.is_interrupted = start.deferred.take().is_some_and(Inbox::close);
        fate
    }

    fn replace(&self, unit: Unit, original: &Blueprint, start: &mut Start, cx: &Context) -> Reading<Fate> {
        let (journal, was_job) = (cx.journal(), unit.job.clone());
        let intent = format!("stopping pid {} to start it again", words::list(unit.root()));
        journal.record("recycle", Answer::Yes, Some(&start.plan.name), intent);
        for outcome in stop::stop(vec![unit], &self.graces, Some(self.dir), &journal) {
            if let Some(cause) = outcome.obstacles.into_iter().chain(outcome.gaps).next() {
                return Ok(Fate::Failed("was stopped only in part, and NOT started again", cause));
            }
        }
        _ = was_job.map(|job| lost::retire_if_vacant(self.dir, job, Ending::Loss, &journal));
        let started = match start.detached(cx) {
            Ok(started) => started,
            Err(Refusal::Paused(_)) => return Ok(put_off(&start.plan.name)),
            Err(refusal) => return Ok(Fate::Failed("was stopped, and is NOT running", refusal.cause())),
        };
        // A program may take a moment to put back what it changes about itself.
        let mut differences = Ok(Vec::new());
        clock::poll_until(clock::now() + Span::secs(2), || {
            differences = Blueprint::read(started.pid).map(|copy| original.differences(&copy));
            differences.as_ref().is_ok_and(Vec::is_empty)
        });
        Ok(match (started.lasts(self.dir), differences) {
            (Err(cause), _) => Fate::Failed("was stopped, and is NOT running", cause),
            (_, differences) => match differences?.as_slice() {
                [] => Fate::Replaced(started.pid),
                differing => Fate::Failed(
                    "is running again, but NOT as it was",
                    Blind::new(
                        format_args!("pid {}", started.pid),
                        format!("it differs in {}", words::list(differing)),
                    ),
                ),
            },
        })
    }
}

fn put_off(name: &JobName) -> Fate {
    let cause = Blind::new(name, "a pause began while it was stopping, and its replacement starts when that ends");
    Fate::Failed(
        "was stopped, and is NOT running yet",
        cause.fix(format!("fleet resume, or fleet resume --job {}", name.quoted())),
    )
}

fn ignores_pauses(job: &Job) -> bool {
    job.record.as_ref().is_ok_and(|record| record.on_pause == OnPause::Ignore)
}

/// Everything that the replacement needs, gathered while the original is still running.
fn prepare(unit: &Unit, name: &JobName, cx: &Context) -> Reading<(Blueprint, Start)> {
    let root =
        describe(unit.root(), &mut Vec::new()).pop().ok_or_else(|| Blind::new(name, "nothing of it is running"))?;
    if let Some((_, around)) = cx.own_job()? {
        let why = format!("its replacement would be part of job {}, which called this, and end with it", around.name());
        return Err(Blind::new(name, why).fix("recycle it from outside any job; once it is a job, any caller can"));
    }
    let blueprint = Blueprint::of(&root)?;
    let mut start = Start::of(&run::Args::bare(name.clone(), blueprint.arguments.clone()), cx)
        .map_err(|mistake| Blind::new("the config", mistake))?;
    if let Some(job) = &unit.job {
        let record = job.record.clone()?;
        let spend = Accountant::open(cx.dir()?, job)?.update(&mut job.clone(), Some(&unit.census));
        let has_accounts = record.ceilings.is_cumulative() || !spend.parts.is_empty();
        let is_bound = !record.pools.is_empty() || !job.ancestors().is_empty();
        if record.phase != Phase::Running || is_bound || has_accounts {
            let why = "it is lost, and only its supervisor could have carried over its command, its place in a pool or a job, and what it has spent";
            return Err(Blind::new(format_args!("job {name}"), why)
                .fix(format!("fleet stop --job {}, and run it again", name.quoted())));
        }
        (start.plan.ceilings, start.plan.beat, start.plan.on_pause) =
            (record.ceilings, record.beat, Some(record.on_pause));
        (start.plan.on_limit, start.plan.conduct) = (record.on_limit, record.conduct.unwrap_or(start.plan.conduct));
    }
    start.plan.directory = Some(blueprint.directory.clone());
    start.plan.output =
        Some(&blueprint.streams[1]).filter(|path| path.is_file()).map(|path| path.display().to_string());
    let (streams, outputs) = (blueprint.open_streams()?, blueprint.open_outputs()?);
    start.plan.replica = Some(Rc::new(Replica { streams, outputs, blueprint: blueprint.clone() }));
    Ok((blueprint, start))
}
