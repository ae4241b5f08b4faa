//! Enforcing limits, and keeping the record of members that a lost job would be known by.

use super::recycling::Obstacle;
use super::stillness::Stillness;
use super::{Course, Plan, Supervisor};
use crate::check::budget::Comparison;
use crate::check::stall;
use crate::model::{Answer, Blind, Bounds, Count, Gaps, Moment, OnLimit, OnSilence, Quantity, Resource, Span, hash};
use crate::process::{Census, Footprint, Precision};
use crate::store::{Ending, Phase};
use crate::sys::{clock, resident};

/// How often CPU, memory and process limits are checked.
const CHECKS: Span = Span::millis(500);
/// Members are noted often while the job is young, and then at this interval.
const SNAPSHOTS: Span = Span::secs(2);
const SOONEST: Span = Span::millis(50);

pub(super) struct Meter {
    time_due: Moment,
    check_due: Moment,
    snapshot_due: Moment,
    last_snapshot: Moment,
    cpu_at_snapshot: Span,
    pub(super) stillness: Stillness,
    /// Whether it has let go of the code that the last census needed.
    has_shed: Option<bool>,
    /// A hash of who the members were when their programs were last read.
    roster: u64,
    over_memory_since: Option<Moment>,
    /// Overruns already reported under `--on-limit report`.
    reported: Vec<Resource>,
    /// What has been complained of, so that each thing is said once.
    complaints: Vec<String>,
    pub(super) cpu: Bounds<Span>,
    pub(super) most_processes: Count,
}

impl Meter {
    pub(super) fn new(plan: &Plan) -> Self {
        let (now, ceilings) = (clock::now(), plan.ceilings);
        let counts_helpers = ceilings.limits_spend() || ceilings.helpers.most().is_some() || !plan.through.is_empty();
        let is_metered = plan.conduct.on_silence != OnSilence::Report
            || counts_helpers
            || ceilings.cpu_seconds.is_set()
            || ceilings.processes.is_set()
            || ceilings.memory_bytes.is_set();
        Self {
            time_due: ceilings.wall_seconds.get().map_or(Moment::NEVER, |limit| now + limit),
            check_due: if is_metered { now + SOONEST } else { Moment::NEVER },
            snapshot_due: now + SOONEST,
            last_snapshot: now,
            cpu_at_snapshot: Span::ZERO,
            stillness: Stillness::default(),
            has_shed: None,
            roster: 0,
            over_memory_since: None,
            reported: Vec::new(),
            complaints: Vec::new(),
            cpu: Bounds::exactly(Span::ZERO),
            most_processes: Count(1),
        }
    }

    /// For a replacement, whose memory is its own.
    pub(super) fn start_afresh(&mut self) {
        (self.over_memory_since, self.has_shed) = (None, None);
        self.look_soon();
    }

    pub(super) fn look_soon(&mut self) {
        self.snapshot_due = self.snapshot_due.min(clock::now() + SOONEST);
    }
}

impl Supervisor<'_> {
    /// Takes whichever measurements are due, and says when the next one is.
    pub(super) fn measure(&mut self) -> Moment {
        let now = clock::now();
        if now >= self.meter.time_due {
            self.check_time();
        }
        // An agent with a home of its own rings no bell, and is found only by a look while it lives.
        if self.meter.check_due == Moment::NEVER && self.accounts.is_busy() {
            self.meter.check_due = now;
        }
        if now >= self.meter.check_due {
            self.check_usage();
            self.meter.check_due = clock::now() + CHECKS;
        }
        if now >= self.meter.snapshot_due {
            self.snapshot(now);
            self.meter.snapshot_due =
                now + Span((now - self.registration.record.began).0 / 2).clamp(SOONEST, SNAPSHOTS);
        }
        // An old job's snapshots can wait for the next look at the switch, which saves waking for them.
        let snapshot = Some(self.meter.snapshot_due).filter(|_| self.is_young(now));
        self.meter.time_due.min(self.meter.check_due).min(snapshot.unwrap_or(Moment::NEVER))
    }

    fn is_young(&self, now: Moment) -> bool {
        match self.registration.record.phase {
            Phase::Lingering { since, .. } => now - since < SNAPSHOTS,
            Phase::Waiting | Phase::Starting | Phase::Running => now - self.registration.record.began < SNAPSHOTS,
        }
    }

    fn census(&mut self) -> Census {
        let census = self.owned.census();
        self.meter.cpu = census.cpu;
        self.meter.most_processes = self.meter.most_processes.max(census.count().low);
        census
    }

    fn check_time(&mut self) {
        let (limit, mut gaps) = (self.plan.ceilings.wall_seconds, Vec::new());
        let wall = self.registration.job.active_since(self.registration.record.began, &mut gaps);
        let left = limit.get().map(|limit| limit - wall.low).filter(|&left| left > Span::ZERO);
        self.meter.time_due = clock::now() + left.map_or(CHECKS, |left| left.max(Span::millis(1)));
        self.judge(Comparison::new(Resource::Time, wall, limit), gaps);
    }

    fn check_usage(&mut self) {
        let (census, ceilings) = (self.census(), self.plan.ceilings);
        let cpu_gaps = census.gaps.iter().cloned().chain(census.cpu_gap()).collect();
        self.judge(Comparison::new(Resource::Cpu, census.cpu, ceilings.cpu_seconds), cpu_gaps);
        self.judge(Comparison::new(Resource::Processes, census.count(), ceilings.processes), census.gaps.clone());
        self.account_for(Some(&census));
        self.check_silence();
        if !ceilings.memory_bytes.is_set() {
            return;
        }
        let footprint = Footprint::measure(&census, Precision::Against(ceilings.memory_bytes));
        let mut memory = Comparison::new(Resource::Memory, footprint.total, ceilings.memory_bytes);
        match memory.within {
            Answer::Yes => self.meter.over_memory_since = None,
            Answer::Unknown => {}
            Answer::No => {
                let since = *self.meter.over_memory_since.get_or_insert_with(clock::now);
                if !self
                    .plan
                    .conduct
                    .mem_for
                    .is_spent_by(self.registration.job.active_since(since, &mut Vec::new()).low)
                {
                    memory.within = Answer::Yes;
                }
            }
        }
        self.judge(memory, footprint.gaps);
    }

    fn check_silence(&mut self) {
        // A job that has been asked to stop may well go quiet.
        if self.plan.conduct.on_silence != OnSilence::Report && matches!(self.course, Course::Running) {
            let (job, mut gaps) = (&self.registration.job, Vec::new());
            let since = gaps.keep(job.last_beat()).map(|beat| beat.unwrap_or(self.registration.record.began));
            let silence = since.map_or(Bounds::UNKNOWN, |since| job.active_since(since, &mut gaps));
            self.judge(Comparison::new(Resource::Silence, silence, self.plan.beat), gaps);
        }
    }

    /// Reads members' programs only if that may show something new.
    fn account_for(&mut self, census: Option<&Census>) {
        let roster = |census: &Census| {
            hash(census.members.iter().flat_map(|it| [it.stat.id.pid.raw() as u64, it.stat.name].map(u64::to_le_bytes)))
        };
        let has_changed =
            census.map(roster).is_some_and(|roster| std::mem::replace(&mut self.meter.roster, roster) != roster);
        self.keep_accounts(census.filter(|_| has_changed || self.accounts.is_busy()));
        self.check_accounts(false);
    }

    /// Acts on a proven overrun, and makes known a limit that cannot be measured.
    pub(super) fn judge(&mut self, comparison: Comparison, gaps: Vec<Blind>) {
        let (resource, flag) = (comparison.resource, comparison.resource.flag());
        let unmeasured = &mut self.registration.record.unmeasured;
        unmeasured.retain(|gap| gap.what != flag);
        // What can no longer be ended can still be reported.
        let on_limit = match (resource, self.plan.on_limit) {
            _ if matches!(self.course, Course::Outlasted) => OnLimit::Report,
            (Resource::Silence, _) if self.plan.conduct.on_silence == OnSilence::Recycle => OnLimit::Recycle,
            (Resource::Silence, _) => OnLimit::Stop,
            (_, OnLimit::Recycle) if resource.is_cumulative() => OnLimit::Stop,
            (_, chosen) => chosen,
        };
        match (comparison.within, on_limit) {
            (Answer::Yes, _) => self.meter.reported.retain(|&reported| reported != resource),
            (Answer::Unknown, _) => {
                let gap = gaps.into_iter().next().unwrap_or_else(|| Blind::new(resource, "it could not be read"));
                // The flag already names the resource.
                let why = if gap.what == resource.to_string() { gap.why.clone() } else { gap.to_string() };
                unmeasured.push(Blind { what: flag.to_owned(), why: why.clone(), ..gap });
                self.cannot_tell(&format!("{flag} cannot be measured"), why);
            }
            (Answer::No, OnLimit::Stop) => {
                self.end(Ending::Limit(resource), format!("{}, so it was stopped", comparison.overrun()))
            }
            (Answer::No, OnLimit::Recycle) if !matches!(self.course, Course::Running) => {}
            (Answer::No, OnLimit::Recycle) => {
                match self.recycle(comparison.overrun(), None, self.plan.conduct.grace, self.plan.conduct.rating) {
                    Ok(()) => {}
                    Err(Obstacle::Passing(cause)) => {
                        self.cannot_tell(&format!("OVER {flag}, and not recycled yet"), cause)
                    }
                    Err(Obstacle::Lasting(cause)) => self.end(
                        Ending::Limit(resource),
                        format!("{}, and it was stopped because {cause}", comparison.overrun()),
                    ),
                }
            }
            (Answer::No, OnLimit::Report) if self.meter.reported.contains(&resource) => {}
            (Answer::No, OnLimit::Report) => {
                self.meter.reported.push(resource);
                self.report("limit", Answer::No, format!("OVER: {}", comparison.overrun()));
            }
        }
    }

    pub(super) fn cannot_tell(&mut self, effect: &str, cause: impl std::fmt::Display) {
        if !self.meter.complaints.iter().any(|said| said == effect) {
            self.meter.complaints.push(effect.to_owned());
            self.report("supervise", Answer::Unknown, format!("{effect}: {cause}"));
        }
    }

    fn snapshot(&mut self, now: Moment) {
        let mut stillness = std::mem::take(&mut self.meter.stillness);
        if self.status.is_some() || self.accounts.is_busy() {
            stillness.disturb();
        }
        let census = stillness.unless_still(|| self.census());
        self.meter.stillness = stillness;
        let is_still = census.is_none();
        if self.meter.check_due == Moment::NEVER && census.is_some() {
            self.account_for(census.as_ref());
        }
        if let Some(census) = census {
            let during = now - std::mem::replace(&mut self.meter.last_snapshot, now);
            let used = census.cpu.low - std::mem::replace(&mut self.meter.cpu_at_snapshot, census.cpu.low);
            let record = &mut self.registration.record;
            record.seen =
                census.members.iter().filter(|member| !member.in_cgroup).map(|member| member.stat.id).collect();
            if let Phase::Lingering { active, .. } = &mut record.phase
                && stall::is_busy(used, during)
            {
                *active = now;
            }
            // CPU time rides along with other news, so that a busy job is not forever rewriting its record.
            if record.cpu.high.is_some() != census.cpu.high.is_some() || self.registration.has_news() {
                self.registration.record.cpu = census.cpu;
            }
        }
        if let Err(blind) = self.registration.publish() {
            self.cannot_tell("its record is out of date", blind);
        }
        // What starting needed goes at once. What a census needs goes only when none has been called for.
        if self.meter.has_shed.replace(is_still).is_none_or(|has_shed| is_still && !has_shed) {
            resident::shed_code();
        }
    }
}
