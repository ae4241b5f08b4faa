//! `fleet recycle`: replace it with an identical fresh one.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use serde::Serialize;

use super::Context;
use super::run::{self, Start, Started};
use super::shared::{Aim, AimArgs, FuseArgs, ProcessRow, cell, describe_pause, unreachable_fuse};
use crate::check::fuse;
use crate::control::recycle::{self, Outcome};
use crate::control::supervisor::{Refusal, Replica};
use crate::control::{lost, stop};
use crate::model::{Allowance, Answer, Blind, JobName, Pid, Rating, Reading, Report, Span, Verdict, words};
use crate::output::{self, Column, Table};
use crate::process::{Blueprint, Purpose, Unit, describe};
use crate::store::{Ending, Job, StateDir};
use crate::sys::clock;
use crate::sys::platform::Platform;
use crate::sys::signals::{Inbox, Signal};

const HELP: &str = "\
Examples:
  fleet recycle night                                 Same command, limits, slot and spend
  fleet recycle -q chromium --if-over 2G --for 5m     For cron: a browser that fleet never started
  fleet recycle worker.py --dry-run                   Could it be replaced?

Exit status:
  0  recycled, or there was no need
  1  failed or refused; the first line says whether it is still running
  2  the command line is wrong
  3  could not tell, or the selector matches nothing";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    #[command(flatten)]
    pub aim: AimArgs,
    #[command(flatten)]
    fuse: FuseArgs,
}

#[derive(Default, Serialize)]
pub struct Body {
    units: Vec<Row>,
    /// In a dry run or an ambiguity, those that would be stopped.
    processes: Vec<ProcessRow>,
    #[serde(skip)]
    news: Option<bool>,
}

#[derive(Serialize)]
struct Row {
    name: String,
    ok: Answer,
    old_pid: Option<Pid>,
    new_pid: Option<Pid>,
    detail: String,
}

/// What became of one unit.
enum Fate {
    Replaced(Pid),
    Replaceable,
    Paused(String),
    /// Nothing was done to it.
    Refused(Blind),
    /// It was stopped, and this is wrong with what followed.
    Failed(&'static str, Blind),
    Unknown(Blind),
}

struct Terms<'a> {
    dir: &'a StateDir,
    grace: Allowance<Span>,
    rating: Rating,
    dry_run: bool,
    is_interrupted: Cell<bool>,
    notes: RefCell<Vec<String>>,
}

pub fn run(Args { aim, fuse }: Args, cx: &Context) -> anyhow::Result<Report<Body>> {
    if let Err(cause) = Platform::get().require_signals("fleet recycle") {
        let fix = "find it with `fleet ps --pids`, and end it with taskkill";
        return Ok(Report::bare(Verdict::Refused, "nothing was recycled").because(cause.fix(fix)));
    }
    let (grace, dry_run, rating) = (aim.grace, aim.dry_run, fuse.rating(Allowance::None));
    let mut aim = aim.aim("recycle", Purpose::Replacement, cx)?;
    if let Some(summary) = aim.unneeded {
        return Ok(Report::bare(Verdict::Unneeded, summary).notes(aim.notes));
    }
    let processes = if dry_run || aim.ambiguity.is_some() { aim.listing(cx) } else { Vec::new() };
    let mut body = Body { processes, ..Body::default() };
    let dir = match aim.ambiguity.take().map_or_else(|| cx.dir_to_act_on(), Err) {
        Ok(dir) => dir,
        Err(cause) => return Ok(Report::new(Verdict::Failed, "nothing was stopped", body).because(cause)),
    };

    let terms = Terms { dir, grace, rating, dry_run, is_interrupted: Cell::new(false), notes: RefCell::default() };
    let not_running = aim
        .ended
        .iter()
        .map(|name| Blind::new(format_args!("job {name}"), "it is not running, so there is nothing to copy"));
    let (mut causes, mut only_paused): (Vec<Blind>, _) =
        (std::mem::take(&mut aim.protected).into_iter().chain(not_running).collect(), true);
    only_paused &= causes.is_empty();
    for unit in
        std::mem::take(&mut aim.units).into_iter().filter(|unit| !unit.job.as_ref().is_some_and(Job::is_waiting))
    {
        let (name, old_pid) = (unit.name.clone(), unit.root());
        let fate = terms.recycle(unit, &aim, cx).unwrap_or_else(Fate::Unknown);
        only_paused &= matches!(fate, Fate::Paused(_));
        let (ok, new_pid, detail) = match fate {
            Fate::Replaced(pid) => (Answer::Yes, Some(pid), format!("is now pid {pid}")),
            Fate::Replaceable => (Answer::Yes, None, "could be recycled".to_owned()),
            Fate::Paused(pause) => {
                causes.push(Blind::new("no replacement could start", pause));
                (Answer::No, None, "was left running".to_owned())
            }
            Fate::Refused(cause) => {
                let otherwise = || {
                    format!(
                        "let what started it start it again, after: fleet stop {} --if-over SIZE",
                        words::quoted(&name)
                    )
                };
                causes.push(Blind { fix: cause.fix.clone().or_else(|| Some(otherwise())), ..cause });
                (Answer::No, None, "was left running".to_owned())
            }
            Fate::Failed(effect, cause) => {
                causes.push(cause);
                (Answer::No, None, effect.to_owned())
            }
            Fate::Unknown(gap) => {
                aim.gaps.push(gap);
                (Answer::Unknown, None, "may not have been recycled".to_owned())
            }
        };
        body.units.push(Row { name, ok, old_pid, new_pid, detail });
    }

    body.units.sort_by_key(|row| std::cmp::Reverse(row.ok));
    let verdict = match (Answer::from(causes.is_empty()).unless_any(&aim.gaps), body.units.is_empty()) {
        (Answer::Yes, true) => Verdict::Unneeded,
        (answer, _) => answer.verdict(if dry_run { Verdict::DryRun } else { Verdict::Recycled }, Verdict::Failed),
    };
    let summary = if body.units.is_empty() {
        "nothing was recycled".to_owned()
    } else {
        words::list(body.units.iter().map(|row| format!("{} {}", row.name, row.detail)))
    };
    body.news = (!body.units.is_empty() && aim.gaps.is_empty()).then_some(!only_paused);
    let report = causes.into_iter().fold(Report::new(verdict, summary, body), Report::because);
    Ok(report.notes(aim.notes).notes(terms.notes.take()).notes(unreachable_fuse(rating)).blind(aim.gaps))
}

impl Terms<'_> {
    fn recycle(&self, unit: Unit, aim: &Aim, cx: &Context) -> Reading<Fate> {
        let name = JobName::shortened(&unit.name).map_err(|why| Blind::new(&unit.name, why))?;
        if self.is_interrupted.get() {
            return Ok(Fate::Refused(Blind::new(&name, "fleet was interrupted before its turn").fix("run this again")));
        }
        if let Some(pause) =
            self.dir.pause_for_start(Some(&name))?.filter(|_| !unit.job.as_ref().is_some_and(ignores_pauses))
        {
            return Ok(Fate::Paused(describe_pause(&pause)));
        }
        if let Some(barred) = fuse::ask(self.dir, &name, self.rating)? {
            return Ok(Fate::Refused(barred.explain(&name)));
        }
        match &unit.job {
            Some(job) if job.supervised.clone()? => self.recycle_job(job.clone(), cx),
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
            _ => self.recycle_tree(unit, name, cx),
        }
    }

    /// The supervisor has the command as it was given, and makes the remaining checks itself.
    fn recycle_job(&self, job: Job, cx: &Context) -> Reading<Fate> {
        let id = job.id.clone();
        Ok(match recycle::ask(job, cx.journal().author(), self.grace, self.rating, self.dry_run)? {
            Outcome::Done(_) if self.dry_run => Fate::Replaceable,
            Outcome::PutOff => put_off(&id.name),
            Outcome::Done(pid) => Started::outlasts_a_moment(self.dir, &id.name, id.supervisor.pid)
                .map_or_else(|cause| Fate::Failed("is NOT running", cause), |()| Fate::Replaced(pid)),
            Outcome::NotDone(cause) if self.dir.has_job(&id) && !cause.what.starts_with("cannot run") => {
                Fate::Refused(cause)
            }
            Outcome::NotDone(cause) => Fate::Failed("is NOT running", cause),
        })
    }

    fn recycle_tree(&self, unit: Unit, name: JobName, cx: &Context) -> Reading<Fate> {
        unit.census.gaps.iter().cloned().try_for_each(Err)?;
        let (original, mut start) = match prepare(&unit, &name, cx) {
            Ok(prepared) => prepared,
            Err(cause) => return Ok(Fate::Refused(cause)),
        };
        let extra = unit.root().map(Blueprint::extra_files).unwrap_or_default();
        if !extra.is_empty() {
            let files =
                words::list(extra.iter().map(|it| format!("{} (descriptor {})", it.target.display(), it.number)));
            self.notes.borrow_mut().push(format!("{name}'s replacement does not inherit {files}"));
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
        if let Some(barred) = fuse::charge(self.dir, &name, self.rating, &lock)? {
            return Ok(Fate::Refused(barred.explain(&name)));
        }

        start.lock = Some(lock);
        // These now wait until the replacement has been started.
        start.deferred = Some(Inbox::open(&[], &[Signal::INT, Signal::TERM, Signal::HUP, Signal::QUIT, Signal::TSTP]));
        let fate = self.replace(unit, &original, &mut start, cx);
        self.is_interrupted.set(start.deferred.take().is_some_and(Inbox::close));
        fate
    }

    fn replace(&self, unit: Unit, original: &Blueprint, start: &mut Start, cx: &Context) -> Reading<Fate> {
        let (journal, was_job) = (cx.journal(), unit.job.clone());
        let intent = format!("stopping pid {} to start it again", words::list(unit.root()));
        journal.record("recycle", Answer::Yes, Some(&start.plan.name), intent);
        for outcome in stop::stop(vec![unit], self.grace, Some(self.dir), &journal) {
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
    job.record.as_ref().is_ok_and(|record| record.on_pause == crate::model::OnPause::Ignore)
}

/// Everything that the replacement needs, gathered while the original is still running.
fn prepare(unit: &Unit, name: &JobName, cx: &Context) -> Reading<(Blueprint, Start)> {
    let root =
        describe(unit.root(), &mut Vec::new()).pop().ok_or_else(|| Blind::new(name, "nothing of it is running"))?;
    let blueprint = Blueprint::of(&root)?;
    let mut start = Start::of(&run::Args::bare(name.clone(), blueprint.arguments.clone()), cx)
        .map_err(|mistake| Blind::new("the config", mistake))?;
    if let Some(job) = &unit.job {
        let record = job.record.clone()?;
        if record.phase != crate::store::Phase::Running || !record.pools.is_empty() || record.ceilings.is_cumulative() {
            let why = "it is lost, and only its supervisor could have carried over its command, its slot and what it has spent";
            return Err(Blind::new(format_args!("job {name}"), why)
                .fix(format!("fleet stop --job {}, and run it again", name.quoted())));
        }
        (start.plan.ceilings, start.plan.beat, start.plan.on_pause) =
            (record.ceilings, record.beat, Some(record.on_pause));
    }
    start.plan.directory = Some(blueprint.directory.clone());
    start.plan.output =
        Some(&blueprint.streams[1]).filter(|path| path.is_file()).map(|path| path.display().to_string());
    start.plan.replica = Some(Rc::new(Replica { streams: blueprint.open_streams()?, blueprint: blueprint.clone() }));
    Ok((blueprint, start))
}

impl output::Body for Body {
    fn tables(&self) -> Vec<Table> {
        let columns = [Column::text("UNIT"), Column::number("WAS"), Column::text("RESULT")];
        let rows = self
            .units
            .iter()
            .filter(|_| self.units.len() > 1)
            .map(|it| [it.name.clone(), cell(it.old_pid), it.detail.clone()]);
        vec![Table::new(columns, rows), ProcessRow::table(&self.processes)]
    }

    fn is_news(&self) -> Option<bool> {
        self.news
    }
}
