//! Becoming a job's supervisor, or leaving one behind. `run`, `ensure` and `recycle` all start jobs here.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{BufReader, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Args, Body, ConfiguredJob};
use crate::check::overdue::FailedStart;
use crate::commands::Context;
use crate::commands::shared::{RunRow, method_notes};
use crate::control::supervisor::{self, Finished, Plan, Refusal, Voice};
use crate::ingest::usage::Prices;
use crate::model::{Blind, JobName, Method, Moment, Pid, Report, Span, Usage, Verdict, words};
use crate::output::{self, Format, Style};
use crate::process::SurveyedJob;
use crate::store::{Ending, Job, NameLock, Pause, StateDir};
use crate::sys::detach::{self, Side};
use crate::sys::platform::Platform;
use crate::sys::{self, clock, signals};

/// How long something that has been started must last to count as running.
const MOMENT: Span = Span::millis(500);

pub struct Start {
    pub plan: Plan,
    /// If set, it is let go once the job is listed.
    pub lock: Option<NameLock>,
    /// Signals that the caller is putting off, and that a detached job must not find blocked.
    pub deferred: Option<signals::Inbox>,
    output: Option<PathBuf>,
    report_path: Option<PathBuf>,
    report: Option<File>,
}

/// What a detached supervisor tells the caller before the caller returns.
#[derive(Serialize, Deserialize)]
pub struct Started {
    pub name: JobName,
    pub pid: Pid,
    supervisor_pid: Pid,
    ownership: Method,
    pub output: Option<String>,
}

impl Display for Started {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} (pid {}), owned by {}", self.name, self.pid, self.ownership)
    }
}

impl Started {
    pub fn notes(&self) -> Vec<String> {
        let output = self.output.iter().map(|path| format!("output: {path}"));
        output.chain(method_notes([(&self.name, self.ownership)])).collect()
    }

    /// Succeeds if the job is still running a moment later.
    pub fn lasts(&self, dir: &StateDir) -> Result<(), Blind> {
        Self::outlasts_a_moment(dir, &self.name, self.supervisor_pid)
    }

    pub fn outlasts_a_moment(dir: &StateDir, name: &JobName, supervisor: Pid) -> Result<(), Blind> {
        let id = dir.job_ids()?.into_iter().rfind(|id| id.name == *name && id.supervisor.pid == supervisor);
        let is_listed = || id.as_ref().is_some_and(|id| dir.has_job(id));
        clock::poll_until(clock::now() + MOMENT, || !is_listed());
        if id.and_then(|id| dir.job(&id)).is_some_and(|job| !SurveyedJob::new(job).census.is_vacant()) {
            return Ok(());
        }
        let code =
            dir.last_run(name).ok().flatten().and_then(|run| run.exit_code).map(|code| format!(" with code {code}"));
        Err(Blind::new(name, format!("it ended at once{}", code.unwrap_or_default()))
            .fix(format!("fleet log --output {}", name.quoted())))
    }
}

impl Start {
    pub fn of(args: &Args, cx: &Context) -> Result<Self, Usage> {
        let settings = cx.settings()?;
        let [config, prices] =
            [&cx.config()?.path, &settings.prices].map(|path| path.as_ref().map(|path| path.display().to_string()));
        let plan = Plan { config, prices, ..args.plan()? };
        if plan.ceilings.cost_usd.is_set() {
            Prices::load(settings.prices.as_deref())?;
        }
        Ok(Self {
            plan,
            lock: None,
            deferred: None,
            output: args.output.clone(),
            report_path: args.report.clone(),
            report: None,
        })
    }

    /// Opens the file named by `--report` first, so that a bad path costs no night's work.
    pub fn open_report(&mut self) -> Result<(), Refusal> {
        let open =
            |path: &PathBuf| File::create(path).map_err(|error| Refusal::Failed(Blind::io("write", path, error)));
        self.report = self.report_path.as_ref().map(open).transpose()?;
        Ok(())
    }

    pub(super) fn write_report(&self, report: &Report<Body>) {
        if let Some(Err(error)) = self.report.as_ref().map(|mut file| file.write_all(&output::json("run", report))) {
            output::complain(&format!("cannot write the report: {}", words::cause(&error)));
        }
    }

    /// Runs the job to its end, and returns its exit code.
    pub(super) fn in_foreground(&mut self, cx: &Context) -> Result<u8, Refusal> {
        let refusal = |cause: Blind| Refusal::Failed(cause.fix("pass --detach"));
        Platform::get().require_signals("a job in the foreground").map_err(refusal)?;
        self.supervise(&mut None, cx.style, cx)
    }

    /// Leaves a supervisor behind, and returns as soon as it says how the start went.
    pub fn detached(&mut self, cx: &Context) -> Result<Started, Refusal> {
        let cannot_detach = |error| Blind::new("cannot detach", words::cause(&error));
        let opened = cx.dir_to_act_on()?.open_output(&self.plan.name, self.output.as_deref());
        let (log, path) = opened.inspect_err(|_| note_failure(&self.plan.name, cx)).map_err(Refusal::Failed)?;
        self.plan.output.get_or_insert(path.display().to_string());
        // Found now, while the chain of ancestors is still whole.
        cx.enclosing()?;
        match detach::split(self.plan.name.as_str()).map_err(cannot_detach)? {
            Side::Detached(caller) => {
                _ = self.deferred.take().map(signals::Inbox::close);
                // Its standard error is its log, which is for people.
                let (mut caller, style) = (Some(caller), Style { format: Format::Text, ..cx.style });
                let released = detach::release_streams(Some(&log)).map_err(|error| cannot_detach(error).into());
                let outcome = released.and_then(|()| self.supervise(&mut caller, style, cx));
                std::process::exit(outcome.map_err(|refusal| tell(&mut caller, &Err(refusal))).unwrap_or(125).into())
            }
            Side::Caller(supervisor) => {
                // A caller that waits for a slot must not keep others from seeing that it does.
                self.lock = self.lock.take().filter(|_| self.plan.pool.is_none() || !detach::is_by_fork());
                let silent =
                    |_| Blind::new("the supervisor", "it ended without a word").fix(format!("see {}", path.display()));
                let hear = || serde_json::from_reader::<_, Result<Started, Refusal>>(BufReader::new(supervisor));
                if self.plan.replica.is_none() {
                    return hear().map_err(silent)?;
                }
                // A replica's supervisor sits out a pause, and says nothing until that is over.
                let heard = std::thread::Builder::new().spawn(hear);
                let heard = heard.map_err(|error| Blind::new("cannot hear the supervisor", words::cause(&error)))?;
                let (dir, mut pause) = (cx.dir()?, None);
                clock::poll_until(Moment::NEVER, || {
                    pause = self.pause_being_sat_out(dir);
                    pause.is_some() || heard.is_finished()
                });
                match pause {
                    Some(pause) => Err(Refusal::Paused(pause.into())),
                    None => heard.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map_err(silent)?,
                }
            }
        }
    }

    /// Becomes the supervisor that [`Self::detached`] has started this process to be. Whoever did has
    /// made every check, and holds the name's lock.
    pub fn take_over(&mut self, cx: &Context) -> ! {
        _ = self.open_report().and_then(|()| self.detached(cx));
        std::process::exit(125)
    }

    fn pause_being_sat_out(&self, dir: &StateDir) -> Option<Pause> {
        let pause = dir.pause_of(&self.plan.name).ok()??;
        dir.jobs_where(|name| *name == self.plan.name).ok()?.iter().any(Job::is_waiting).then_some(pause)
    }

    fn supervise(&mut self, caller: &mut Option<File>, style: Style, cx: &Context) -> Result<u8, Refusal> {
        let remark = if style.quiet { |_: &str| {} } else { output::complain };
        let (dir, voice) = (cx.dir_to_act_on()?, Voice { journal: cx.journal(), problem: output::complain, remark });
        let (name, output) = (self.plan.name.clone(), self.plan.output.clone());
        let supervisor = supervisor::start(self.plan.clone(), dir, cx.parent()?, self.lock.take(), &voice)
            .inspect_err(|refusal| {
                if !matches!(refusal, Refusal::Paused(_)) {
                    note_failure(&self.plan.name, cx);
                }
            })?;
        tell(
            caller,
            &Ok(Started {
                name,
                pid: supervisor.leader(),
                supervisor_pid: sys::own_pid(),
                ownership: supervisor.method(),
                output,
            }),
        );

        let finished = supervisor.supervise();
        let (report, code, interrupt) = (ended(&finished), finished.run.exit_code.unwrap_or(125), finished.interrupt);
        let is_remarkable = finished.run.ending != Ending::Itself || style.format == Format::Json;
        self.write_report(&report);
        if let Err(blind) = finished.close() {
            output::complain(&blind.to_string());
        }
        if is_remarkable {
            output::emit_aside("run", &report, style);
        }
        interrupt.into_iter().for_each(signals::suffer);
        Ok(code)
    }
}

/// Notes that a configured job was tried, since a start that fails leaves no run to show it.
pub(super) fn note_failure(name: &JobName, cx: &Context) {
    let (Ok(config), Ok(dir)) = (cx.config(), cx.dir_to_act_on()) else { return };
    if config.jobs.iter().flat_map(ConfiguredJob::read).any(|job| job.name() == name) {
        _ = dir.notes().set(&name.file_name(), &FailedStart { at: clock::wall() });
    }
}

fn tell(caller: &mut Option<File>, outcome: &Result<Started, Refusal>) {
    if let (Some(mut caller), Ok(message)) = (caller.take(), serde_json::to_vec(outcome)) {
        _ = caller.write_all(&message);
    }
}

fn ended(Finished { run, summary, .. }: &Finished) -> Report<Body> {
    let verdict = match (run.ending, run.exit_code) {
        (Ending::Limit(_), _) => Verdict::Over,
        (Ending::Stop, _) => Verdict::Interrupted,
        (_, Some(0)) => Verdict::Ended,
        _ => Verdict::Failed,
    };
    let body = Body { exit_code: run.exit_code, totals: Some(RunRow::of_ended(run, run.ceilings)), ..Body::default() };
    Report::new(verdict, format!("{}: {summary}", run.name), body)
}
