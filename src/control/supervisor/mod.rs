//! The process that stays beside a job until its last process ends.
//!
//! It sleeps until a signal or its next duty. Each duty is quick, so none keeps another waiting.

mod accounts;
mod admit;
mod finish;
mod launch;
mod meter;
mod output;
mod pausing;
mod recycling;
mod relay;
mod shim;
mod startable;
mod stillness;

use std::ffi::OsString;

pub use admit::Refusal;
pub use finish::Finished;
pub use launch::start;
pub use recycling::UNHEARD;
pub use shim::real_program;

use super::stop::Enclosed;
use super::terminate::{Status as Progress, Termination};
use crate::model::{
    Allowance, Answer, Ceilings, Conduct, JobName, Leftovers, Limit, Method, Moment, OnLimit, OnPause, OnSilence, Pid,
    PoolName, ProcessId, Quantity, Span, words,
};
use crate::process::{Blueprint, Ownership, describe};
use crate::store::{Driver, Ending, Journal, Phase, Registration, StateDir, StopRequest, Switches};
use crate::sys::children::{self, Change, Status};
use crate::sys::clock;
use crate::sys::signals::{Inbox, Signal};

/// How often the switch is looked at. `touch` has to take effect within a second.
const TICK: Span = Span::millis(900);
/// How long processes that outlive the first are given to follow it before they count as leftovers.
const STRAGGLING: Span = Span::millis(200);
/// How often orphans that are being stopped are looked for, where their end sends no signal.
const ORPHANS: Span = Span::millis(100);
/// How long past its grace period another caller's stop is left to finish.
const TAKEOVER: Span = Span::secs(2);

/// What a process that fleet did not start had, for its replacement to have.
pub struct Replica {
    pub blueprint: Blueprint,
    pub streams: [std::fs::File; 3],
    pub outputs: Vec<(i32, std::fs::File)>,
}

/// What to run, and on what terms.
#[derive(Clone)]
pub struct Plan {
    pub name: JobName,
    pub program: String,
    /// Whether `program` is only an interpreter's name.
    pub is_inline: bool,
    pub replica: Option<std::rc::Rc<Replica>>,
    /// Whether starting it undoes an earlier `fleet stop` of its name.
    pub lifts_hold: bool,
    pub command: Vec<OsString>,
    pub directory: Option<std::path::PathBuf>,
    /// Variables to set, over those inherited.
    pub environment: Vec<(OsString, OsString)>,
    pub config: Option<String>,
    pub prices: Option<String>,
    pub pool: Option<PoolName>,
    pub through: Vec<String>,
    /// How long to wait for a slot. If absent, as long as its parent would.
    pub patience: Option<Allowance<Span>>,
    pub ceilings: Ceilings,
    pub on_limit: OnLimit,
    pub conduct: Conduct,
    pub beat: Limit<Span>,
    /// If absent, a finishing parent's helper finishes too, and any other job freezes.
    pub on_pause: Option<OnPause>,
    pub output: Option<String>,
}

impl Plan {
    pub fn may_recycle(&self) -> bool {
        self.on_limit == OnLimit::Recycle || self.conduct.on_silence == OnSilence::Recycle
    }

    /// A variable as the job will have it.
    fn variable(&self, name: &str) -> Option<OsString> {
        self.environment
            .iter()
            .rfind(|(key, _)| key == name)
            .map(|(_, value)| value.clone())
            .or_else(|| std::env::var_os(name))
    }
}

/// Where the supervisor's words go.
pub struct Voice {
    pub journal: Journal,
    pub problem: fn(&str),
    pub remark: fn(&str),
}

enum Course {
    Running,
    /// Someone else is stopping the job, and has until this moment to finish.
    Yielding(Moment),
    Terminating(Box<Termination>, Enclosed),
    /// Some of it could not be ended. All that can be done is to wait, and to try again.
    Outlasted,
}

pub struct Supervisor<'a> {
    plan: Plan,
    dir: &'a StateDir,
    voice: &'a Voice,
    registration: Registration,
    owned: Ownership,
    inbox: Inbox,
    leader: Option<ProcessId>,
    leader_pid: Pid,
    status: Option<Status>,
    course: Course,
    /// Why it is being ended, in short and in words.
    ending: Option<(Ending, String)>,
    unjournalled_stop: Option<StopRequest>,
    replacing: Option<recycling::Replacing>,
    leftovers_due: Moment,
    switches: Switches,
    pausing: pausing::Pausing,
    seats: Vec<super::pool::Seat>,
    accounts: accounts::Accounts,
    meter: meter::Meter,
    relay: relay::Relay,
    output: Option<output::Watch>,
}

impl Supervisor<'_> {
    pub fn leader(&self) -> Pid {
        self.leader_pid
    }

    pub fn method(&self) -> Method {
        self.owned.method()
    }

    pub fn supervise(mut self) -> Finished {
        while !self.collect() || self.replace() {
            self.registration.refresh(self.dir);
            let nap = self.advance();
            if let Some((signal, sender)) = self.inbox.next(nap) {
                self.meter.stillness.disturb();
                self.receive(signal, sender);
            }
        }
        self.finish()
    }

    /// Collects the dead, and says whether the job has ended.
    fn collect(&mut self) -> bool {
        let mut any_ended = false;
        loop {
            match children::next_change() {
                // With no subreaper, orphans are nobody's children.
                Ok(Change::Childless) if self.method() == Method::Tracking => {
                    let census = self.owned.census();
                    self.meter.cpu = census.cpu;
                    return census.is_vacant() && self.owned.census().is_vacant();
                }
                Ok(Change::Childless) => return true,
                Ok(Change::Ended(pid, status)) => {
                    any_ended = true;
                    if pid == self.leader_pid && self.status.is_none() {
                        (self.status, self.leader) = (Some(status), None);
                        self.leftovers_due = clock::now() + STRAGGLING;
                    }
                }
                Ok(Change::Stopped(pid, signal)) if pid == self.leader_pid => self.relay.leader_stopped(signal),
                Ok(Change::Stopped(..)) => {}
                Ok(Change::Quiet) | Err(_) => break,
            }
        }
        // With children that are not the job's, the kernel's "no child left" never comes.
        let has_strangers = !self.registration.record.strangers.is_empty();
        any_ended && has_strangers && self.status.is_some() && (0..2).all(|_| self.owned.census().is_vacant())
    }

    /// Does whatever is due, and says how long it is until something else is.
    fn advance(&mut self) -> Span {
        let now = clock::now();
        if let (Course::Running, Some(request)) = (&self.course, self.registration.job.history.stop.clone()) {
            self.heed(request);
        }
        self.heed_recycle();
        let mut due = now + TICK;
        match &mut self.course {
            Course::Yielding(until) if now >= *until => self.terminate(Allowance::None),
            Course::Terminating(termination, _) => match termination.step() {
                Progress::Stuck => self.give_up(),
                Progress::Working | Progress::Vacant => due = now + termination.gap(),
            },
            // What kept it from being ended may have passed.
            Course::Outlasted => {
                self.owned.census().members.iter().for_each(|it| _ = super::send(it.stat.id, Signal::KILL))
            }
            Course::Running | Course::Yielding(_) => {}
        }
        if let (Course::Yielding(_), Method::Tracking) = (&self.course, self.method()) {
            due = now + ORPHANS;
        }
        let was_terminating = matches!(self.course, Course::Terminating(..));
        due = due.min(self.follow_switch());
        if let Some(output) = &mut self.output {
            output.check(&self.registration.job);
        }
        match self.course {
            _ if self.is_frozen() && !self.pausing.overridden => {}
            Course::Running => due = due.min(self.mirror_stop()).min(self.tend_leftovers()).min(self.measure()),
            Course::Yielding(until) => due = due.min(until).min(self.note_slow_stop()).min(self.measure()),
            Course::Terminating(..) | Course::Outlasted => {}
        }
        if matches!(self.course, Course::Terminating(..)) && !was_terminating { Span::ZERO } else { due - clock::now() }
    }

    /// Journals a stop that is taking a while, whose caller may never come to do so.
    fn note_slow_stop(&mut self) -> Moment {
        let is_slow = |request: &mut StopRequest| clock::now() - request.at > Span::secs(1);
        if let Some(request) = self.unjournalled_stop.take_if(is_slow) {
            let grace = request.grace.most().map_or("unlimited".to_owned(), |grace| grace.to_string());
            let detail = format!("asked to stop by {}, and still running; its grace is {grace}", request.by);
            self.voice.journal.record("stop", Answer::Yes, Some(&self.plan.name), detail);
        }
        Moment::NEVER
    }

    fn heed(&mut self, request: StopRequest) {
        self.ending = Some((Ending::Stop, format!("stopped by {}", request.by)));
        self.override_pause();
        self.unjournalled_stop = Some(request.clone());
        match request.driver {
            Driver::Supervisor => self.terminate(request.grace),
            Driver::Caller => {
                self.course =
                    Course::Yielding(request.grace.most().map_or(Moment::NEVER, |grace| request.at + grace + TAKEOVER));
            }
        }
    }

    /// Ends the job for a reason of the supervisor's own, unless it is doing so already. Another
    /// caller's long grace does not outlast a limit, and that caller has sent the one TERM.
    fn end(&mut self, ending: Ending, why: String) {
        let grace = self.plan.conduct.grace;
        match &mut self.course {
            Course::Running => {
                self.ending.get_or_insert((ending, why));
                self.terminate(grace);
            }
            Course::Yielding(until) => *until = grace.most().map_or(*until, |grace| (clock::now() + grace).min(*until)),
            Course::Terminating(..) | Course::Outlasted => {}
        }
    }

    fn terminate(&mut self, grace: Allowance<Span>) {
        self.override_pause();
        let job = &self.registration.job;
        let request =
            StopRequest { at: clock::now(), by: format!("job {}", job.name()), grace, driver: Driver::Caller };
        let enclosed = Enclosed::announce(Some(self.dir), Some(job), &self.owned.census(), &request);
        // Should this process die between stopping the members and continuing them, `resume` has to know.
        _ = job.flag_stops();
        let mut termination = Termination::new(self.owned.clone(), enclosed.cgroups(), grace);
        termination.keeps_cgroup = self.replacing.is_some();
        self.course = Course::Terminating(Box::new(termination), enclosed);
    }

    fn give_up(&mut self) {
        let Course::Terminating(termination, _) = std::mem::replace(&mut self.course, Course::Outlasted) else {
            return;
        };
        let left: Vec<Pid> = termination.census.iter().flat_map(|census| census.pids()).collect();
        let why = termination.refused.values().next().map(|refusal| format!(" ({})", refusal.why)).unwrap_or_default();
        self.report(
            "stop",
            Answer::No,
            format!("SURVIVED: could not end pid {}{why}; waiting for that", words::list(left)),
        );
    }

    fn tend_leftovers(&mut self) -> Moment {
        let now = clock::now();
        let Some(status) = self.status else { return Moment::NEVER };
        if self.registration.record.phase == Phase::Running {
            self.registration.record.phase = Phase::Lingering { since: now, active: now };
            self.meter.look_soon();
        }
        if now < self.leftovers_due {
            return self.leftovers_due;
        }
        self.leftovers_due = Moment::NEVER;
        let left: Vec<Pid> = self.owned.census().pids().collect();
        let known = describe(left.iter().copied(), &mut Vec::new());
        let names = words::list(left.iter().map(|&pid| match known.iter().find(|it| it.stat.id.pid == pid) {
            Some(process) => format!("{} (pid {pid})", process.program.label()),
            None => format!("pid {pid}"),
        }));
        let what = format!(
            "{} exited {} and left {}: {names}",
            self.plan.program,
            status.code(),
            words::count(left.len(), "process")
        );
        match self.plan.conduct.leftovers {
            // There is still a child, so they were missed.
            _ if left.is_empty() => self.leftovers_due = now + TICK,
            Leftovers::Wait if !self.relay.was_told_to_end(status) => {
                (self.voice.remark)(&format!("{}: {what}; waiting for them", self.plan.name));
            }
            Leftovers::Wait | Leftovers::Stop => {
                (self.voice.remark)(&format!("{}: {what}; stopping them", self.plan.name));
                self.end(Ending::Itself, format!("{what}, which were stopped"));
            }
            Leftovers::Fail => self.end(Ending::Leftovers, what),
        }
        Moment::NEVER
    }

    /// Says something that is wrong, on standard error and in the journal.
    fn report(&self, action: &str, ok: Answer, what: String) {
        self.voice.journal.record(action, ok, Some(&self.plan.name), what.clone());
        (self.voice.problem)(&format!("{}: {what}", self.plan.name));
    }
}
