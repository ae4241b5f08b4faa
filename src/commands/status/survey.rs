//! Every check, each adding what it finds to one list.

use jiff::Timestamp;

use super::schedule::Pulse;
use super::{Body, Concern, JobRow, Kind};
use crate::check::admission::{self, Fate};
use crate::check::finding::Finding;
use crate::check::fuse::{self, Bar};
use crate::check::liveness::{self, Liveness, Unready};
use crate::check::memory::Question;
use crate::check::overdue::FailedStart;
use crate::commands::run::ConfiguredJob;
use crate::commands::shared::{CeilingArgs, RunState, ago, describe_pause, no_twin};
use crate::commands::{Context, budget, ensure, failure, pool, stalled};
use crate::control::agents;
use crate::model::{Answer, Blind, Gaps, JobName, Reading, Span, words};
use crate::process::{Purpose, Selection, Selector};
use crate::store::{Job, Origin, Pause, Stamp, StateDir};
use crate::sys::clock;

const FORGOTTEN: Span = Span::secs(86_400);
/// Well over the second that a supervisor has to follow the switch.
const FREEZING: Span = Span::secs(5);

pub struct Survey<'a> {
    dir: &'a StateDir,
    cx: &'a Context,
    pub body: Body,
    /// Why there may be findings that are not listed.
    pub gaps: Vec<Blind>,
    /// Gaps that could not have changed the answer.
    pub harmless: Vec<Blind>,
    pub notes: Vec<String>,
}

impl<'a> Survey<'a> {
    pub fn of(dir: &'a StateDir, is_scheduled: bool, cx: &'a Context) -> Self {
        let mut survey =
            Self { dir, cx, body: Body::default(), gaps: Vec::new(), harmless: Vec::new(), notes: Vec::new() };
        let checks = [
            Self::pauses,
            Self::jobs,
            Self::stalls,
            Self::configured,
            Self::unconfigured,
            Self::fuses,
            Self::pools,
            Self::drills,
        ];
        for check in checks {
            let checked = check(&mut survey);
            survey.gaps.keep(checked);
        }
        let checked = survey.checker(is_scheduled);
        survey.gaps.keep(checked);
        survey.body.findings.sort_by_key(|it| it.kind);
        survey
    }

    fn found(&mut self, kind: Kind, id: impl ToString, detail: impl ToString, fix: impl Into<Option<String>>) {
        self.body.findings.push(Concern { kind, id: id.to_string(), detail: detail.to_string(), fix: fix.into() });
    }

    fn pauses(&mut self) -> Reading<()> {
        let names = self.gaps.keep(self.dir.paused_names()).unwrap_or_default();
        for name in [None].into_iter().chain(names.iter().map(Some)) {
            let pause = self.dir.switch(name).read()?;
            if name.is_none() {
                (self.body.paused, self.body.pause) = (pause.is_some().into(), pause.clone());
            }
            let Some(pause) = pause else { continue };
            let (id, flag) =
                name.map_or(("fleet", String::new()), |it| (it.as_str(), format!(" --job {}", it.quoted())));
            if pause.until.is_none() && pause.since < clock::ago(FORGOTTEN) {
                self.found(Kind::LongPause, id, describe_pause(&pause), format!("fleet resume{flag}"));
            } else {
                self.notes.push(format!("{id}: {}", describe_pause(&pause)));
            }
        }
        if self.body.pause.is_none() {
            for root in agents::still_frozen(self.dir)? {
                self.found(
                    Kind::NotResumed,
                    format_args!("pid {}", root.pid),
                    "still frozen, with no pause",
                    "fleet resume".to_owned(),
                );
            }
        }
        Ok(())
    }

    fn jobs(&mut self) -> Reading<()> {
        let (dir, selector) = (self.dir, Selector { all_jobs: true, ..Selector::default() });
        let selection = Selection::new(&selector, self.cx.maybe_dir(), Purpose::Question);
        let spent = budget::of(&selection, CeilingArgs::default(), Vec::new(), self.cx);
        self.gaps.extend(selection.gaps.iter().cloned());
        let is_settled = spent.body.runs.iter().all(|row| row.ok != Answer::Unknown);
        if is_settled { &mut self.harmless } else { &mut self.gaps }.extend(spent.blind);
        let mut runs = spent.body.runs;

        let question = Question { limit: None, sustained: None, exact: true, dir: self.cx.maybe_dir() };
        for weighed in question.weigh(selection.units(&[])) {
            let Some(job) = &weighed.unit.job else { continue };
            let (name, state, total) = (job.name().clone(), RunState::of(job), weighed.footprint.total);
            let place = runs.iter().position(|row| row.job.as_ref() == Some(&job.id));
            let run = place.map(|place| runs.swap_remove(place).run);
            for overrun in run.iter().flat_map(|run| run.excesses()) {
                self.found(Kind::Over, &name, overrun, format!("fleet budget {}", name.quoted()));
            }
            if weighed.within == Answer::No {
                let detail = format!("holds {total}, over its {}", weighed.limit);
                self.found(Kind::Memory, &name, detail, format!("fleet recycle {}", name.quoted()));
            }
            if weighed.within == Answer::Unknown { &mut self.gaps } else { &mut self.harmless }.extend(weighed.gaps);
            if matches!(state, RunState::Running | RunState::Lingering) && self.should_be_frozen(job) {
                self.found(Kind::NotPaused, &name, "still running under a pause", "fleet pause".to_owned());
            }
            self.body.jobs.push(JobRow::new(name, state, total, run.as_ref()));
        }
        // An empty fleet is healthy only if this is the right one to look at.
        let is_doubtful = self.body.jobs.is_empty() && dir.origin() == Origin::Default;
        if is_doubtful { no_twin(dir) } else { Ok(()) }
    }

    fn should_be_frozen(&self, job: &Job) -> bool {
        let is_old = |pause: Pause| pause.since < clock::ago(FREEZING);
        admission::fate_of(job, self.dir) == Ok(Fate::Freeze)
            && self.dir.pause_of(job.name()).is_ok_and(|pause| pause.is_some_and(is_old))
            && job.reload().is_some_and(|job| matches!(RunState::of(&job), RunState::Running | RunState::Lingering))
    }

    fn stalls(&mut self) -> Reading<()> {
        let linger = stalled::LINGER.parse().expect("it is a duration");
        let (checks, _) = stalled::check_all(&[], linger, true, self.cx);
        self.body.watches = checks.iter().filter(|it| it.watch.is_some()).count();
        let (findings, gaps) = stalled::outcome(checks, self.cx);
        self.gaps.extend(gaps);
        for stall in findings {
            let Finding { kind, detail, .. } = &stall.it;
            self.found(
                Kind::Stalled(*kind),
                stall.label(&stall.it.id),
                format!("{}: {detail}", kind.word()),
                stall.fix(),
            );
        }
        Ok(())
    }

    /// A mistake in a section is reported by the check for stalls.
    fn configured(&mut self) -> Reading<()> {
        for job in self.cx.config()?.jobs.iter().filter_map(|section| ConfiguredJob::read(section).ok()) {
            let checked = if job.keep_alive { self.keep_alive(&job) } else { self.last_run(job.name()) };
            self.gaps.keep(checked);
        }
        Ok(())
    }

    /// Nothing says what is expected of these, so their troubles are said and are not findings.
    fn unconfigured(&mut self) -> Reading<()> {
        let is_configured =
            |name: &JobName| self.cx.config().is_ok_and(|it| it.jobs.iter().any(|job| job.name == name.as_str()));
        let is_running = |name: &JobName| self.body.jobs.iter().any(|job| job.name == *name);
        let runs = self.harmless.keep(self.dir.runs_since(FORGOTTEN)).unwrap_or_default();
        let mut runs: Vec<_> = runs.into_iter().filter_map(|run| self.harmless.keep(run)).collect();
        runs.retain(|run| run.has_failed() && !is_configured(&run.name) && !is_running(&run.name));
        let failed =
            words::list(runs.iter().map(|run| format!("{} ({}, {})", run.name, run.outcome(), ago(run.ended))));
        self.notes.extend((!failed.is_empty()).then(|| format!("last run FAILED: {failed}")));

        let probed = self.dir.notes::<Unready>().keys()?;
        let unready = probed.iter().filter_map(|key| JobName::from_file_name(key).ok());
        let unready = words::list(unready.filter(|name| is_running(name) && !is_configured(name)));
        self.notes.extend((!unready.is_empty()).then(|| format!("NOT READY when last probed: {unready}")));
        Ok(())
    }

    fn keep_alive(&mut self, job: &ConfiguredJob) -> Reading<()> {
        let name = job.name();
        match liveness::of(name, &job.keep.copies(&job.run, self.cx), self.cx.maybe_dir()) {
            Liveness::Alive { .. } => {
                if let Some(Unready { at }) =
                    self.dir.notes().get(&name.file_name())?.filter(|_| job.keep.ready.is_some())
                {
                    self.found(
                        Kind::NotReady,
                        name,
                        format!("not ready, {}", ago(at)),
                        format!("fleet ensure {}", name.quoted()),
                    );
                }
            }
            Liveness::Unknown(gaps) => self.gaps.extend(gaps),
            Liveness::Waiting => {
                self.found(Kind::Down, name, "down: waiting to start", format!("fleet log --job {}", name.quoted()))
            }
            Liveness::Dead | Liveness::Remains(_) => {
                match job.run.plan().map_or(Ok(None), |plan| ensure::hold_on(&plan, self.dir))? {
                    Some(held) => self.found(Kind::Down, name, format!("down: {held}"), held.fix.clone()),
                    None => self.found(Kind::Down, name, "down", format!("fleet ensure {}", name.quoted())),
                }
            }
        }
        Ok(())
    }

    fn last_run(&mut self, name: &JobName) -> Reading<()> {
        let (last, refused) = (self.dir.last_run(name)?, self.dir.notes::<FailedStart>().get(&name.file_name())?);
        let is_running = self.body.jobs.iter().any(|job| job.name == *name);
        let see = format!("fleet log --job {} --failed", name.quoted());
        match (last, refused) {
            (last, Some(start)) if !is_running && last.as_ref().is_none_or(|run| run.ended < start.at) => {
                self.found(Kind::Failed, name, format!("did not start, {}", ago(start.at)), see);
            }
            (Some(run), _) if run.has_failed() => {
                self.found(Kind::Failed, name, format!("last run {}, {}", run.outcome(), ago(run.ended)), see);
            }
            _ => {}
        }
        Ok(())
    }

    fn fuses(&mut self) -> Reading<()> {
        let now = Stamp::now()?;
        for name in self.dir.fused_names()? {
            let barred = self.gaps.keep(self.dir.fuse(&name)).and_then(|it| fuse::bar(&it, it.rating?, now));
            if let Some(cause) = barred.filter(|it| it.bar == Bar::Blown).map(|it| it.explain(&name)) {
                // Starting it would only be refused.
                let is_down = |it: &&mut Concern| it.kind == Kind::Down && it.id == name.as_str();
                self.body.findings.iter_mut().filter(is_down).for_each(|it| it.fix = None);
                self.found(Kind::Fuse, name, &cause, cause.fix.clone());
            }
        }
        Ok(())
    }

    fn pools(&mut self) -> Reading<()> {
        let pools = pool::list(self.cx).unwrap_or_else(failure);
        self.gaps.extend(pools.blind);
        let busy = pools.body.pools.iter().filter(|pool| pool.running + pool.waiting > 0);
        self.notes.extend(busy.map(|pool| format!("pool {}: {}", pool.name, pool.usage())));
        Ok(())
    }

    fn drills(&mut self) -> Reading<()> {
        let (last, passed) = (self.dir.last_drill()?, self.dir.last_passed_drill()?);
        if let Some(failed) = last.as_ref().filter(|it| it.ok == Answer::No) {
            let detail = format!("failed {}, for {}", ago(failed.time), failed.by);
            self.found(Kind::Drill, "drill", detail, "fleet drill".to_owned());
        }
        self.body.last_passed_drill = passed.as_ref().map(|it| it.time);
        self.notes.push(passed.map_or("drill: none has passed".to_owned(), |it| {
            format!("drill: passed {}, {}", ago(it.time), it.route.describe())
        }));
        self.body.last_drill = last;
        Ok(())
    }

    /// A scheduled check that is running has no need to say that it is late.
    fn checker(&mut self, is_scheduled: bool) -> Reading<()> {
        let pulse = if is_scheduled { Pulse::last(self.dir).ok().flatten() } else { Pulse::last(self.dir)? };
        let Some(pulse) = pulse else {
            self.notes.push("scheduled check: none yet".to_owned());
            return Ok(());
        };
        let age = Span::secs(pulse.at.age(Stamp::now()?).0.as_secs());
        self.body.last_check = Timestamp::now().checked_sub(age.0).ok().map(clock::whole_seconds);
        if !is_scheduled && pulse.patience().is_some_and(|patience| age > patience) {
            let fix = "restart its timer or cron line; to retire it: fleet status --every unlimited".to_owned();
            self.found(Kind::Unchecked, "scheduled check", format!("none for {age}"), fix);
        } else {
            self.notes.push(format!("scheduled check: {age} ago"));
        }
        Ok(())
    }
}
