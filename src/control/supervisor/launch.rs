//! Starting a job: register, check the switch, and only then spawn.
//!
//! `pause` sets the switch and then lists the jobs. Whichever of the two comes second therefore
//! sees the other, and no job starts unnoticed after a pause has reported.

use std::ffi::OsString;
use std::io::ErrorKind;

use serde::{Deserialize, Serialize};

use super::{Course, Plan, Supervisor, Voice, meter, output, relay};
use crate::check::admission;
use crate::control::{lost, timer};
use crate::model::{Answer, Blind, Bounds, JobId, JobName, Moment, OnPause, Pid, ProcessId, Quantity, Span, words};
use crate::process::Ownership;
use crate::store::{Event, Job, MARKER, Pause, Phase, Record, Registration, StateDir};
use crate::sys::cgroup::Cgroup;
use crate::sys::procfs::{Procfs, Stat, Unread};
use crate::sys::role::Role;
use crate::sys::signals::Inbox;
use crate::sys::spawn::{Failure, Launch};
use crate::sys::{self, children, clock};

/// Why a job was not started.
#[derive(Debug, Serialize, Deserialize)]
pub enum Refusal {
    Paused(Pause),
    /// A job around it is being stopped.
    Stopping(JobName),
    NotFound(Blind),
    CannotRun(Blind),
    /// Something that was asked for cannot be done.
    Failed(Blind),
    /// Fleet could not tell whether the job may start.
    Fault(Blind),
}

impl From<Blind> for Refusal {
    fn from(blind: Blind) -> Self {
        Self::Fault(blind)
    }
}

/// Makes the caller the supervisor of a new job, nested in `parent` if there is one.
pub fn start<'a>(
    plan: Plan,
    dir: &'a StateDir,
    parent: Option<Job>,
    voice: &'a Voice,
) -> Result<Supervisor<'a>, Refusal> {
    let procfs = Procfs::get()?;
    let me = if procfs.is_own() { procfs.stat(sys::own_pid()) } else { Err(Unread::Elsewhere) };
    let me = me.map_err(|unread| unread.of("fleet's own process"))?;
    let mut around: Vec<Job> = parent.iter().flat_map(Job::ancestors).chain(parent.clone()).collect();

    let inbox = relay::inbox();
    Role::Supervisor.assume();
    children::adopt_orphans().map_err(|error| Blind::new("cannot become a subreaper", words::cause(&error)))?;
    let record = describe(&plan, &around, procfs, &me)?;
    let mut registration = Registration::new(dir, JobId { name: plan.name.clone(), supervisor: me.id }, record)?;

    let launched =
        admit(dir, &registration.job, &around, voice).and_then(|()| spawn(&plan, dir, &mut registration, &inbox));
    let (leader_pid, output) = launched.inspect_err(|_| _ = registration.job.remove())?;
    registration.record.phase = Phase::Running;
    let leader = procfs.stat(leader_pid).ok().map(|stat| stat.id);
    registration.record.seen.extend(leader.filter(|_| registration.record.cgroup.is_none()));
    let published = registration.publish();

    let mut job = registration.job.clone();
    job.record = Ok(registration.record.clone());
    let owned = Ownership::of_job(&job);
    let meter = meter::Meter::new(&plan);
    let (course, leftovers_due, relay) = (Course::Running, Moment::NEVER, relay::Relay::default());
    let supervisor = Supervisor {
        plan,
        dir,
        voice,
        registration,
        owned,
        inbox,
        leader,
        leader_pid,
        status: None,
        course,
        ending: None,
        leftovers_due,
        unjournalled_stop: None,
        pausing: Default::default(),
        meter,
        relay,
        output,
    };
    let (name, journal) = (&supervisor.plan.name, &voice.journal);
    journal.record(
        "run",
        Answer::Yes,
        Some(name),
        format!("started {}, pid {leader_pid}, by {}", supervisor.plan.program, supervisor.method()),
    );
    let counted = around.iter_mut().try_for_each(|outer| outer.note(Event::Helper));
    for blind in [published, counted, lost::supersede(dir, name, journal)].into_iter().filter_map(Result::err) {
        (voice.problem)(&format!("{name}: {blind}"));
    }
    Ok(supervisor)
}

fn describe(plan: &Plan, around: &[Job], procfs: &Procfs, me: &Stat) -> Result<Record, Blind> {
    let parent_finishes =
        around.last().is_some_and(|job| job.record.as_ref().is_ok_and(|it| it.on_pause == OnPause::Finish));
    let wants_cgroup = match std::env::var("FLEET_CGROUP").as_deref().map(str::trim) {
        Ok("off") => false,
        Ok("" | "auto" | "on") | Err(_) => true,
        Ok(other) => return Err(Blind::new("FLEET_CGROUP", format!("{other:?} is neither `off` nor `auto`"))),
    };
    let cgroup = wants_cgroup.then(|| Cgroup::place(procfs, me.id)?.into_os_string().into_string().ok()).flatten();
    Ok(Record {
        program: plan.program.clone(),
        started: clock::wall(),
        began: clock::now(),
        slept_before: clock::slept(),
        parents: around.iter().map(|job| job.id.clone()).collect(),
        cgroup,
        output: plan.output.clone(),
        config: plan.config.clone(),
        ceilings: plan.ceilings,
        beat: plan.beat,
        on_pause: plan.on_pause.unwrap_or(if parent_finishes { OnPause::Finish } else { OnPause::Freeze }),
        phase: Phase::Starting,
        strangers: strangers(procfs, me)?,
        cpu_before: children::collected_cpu(),
        seen: Vec::new(),
        cpu: Bounds::exactly(Span::ZERO),
        unmeasured: Vec::new(),
    })
}

/// Children that the caller had before it became fleet.
fn strangers(procfs: &Procfs, me: &Stat) -> Result<Vec<ProcessId>, Blind> {
    if !children::have_any() {
        return Ok(Vec::new());
    }
    let pids = procfs.family()?.children(me).map_err(|unread| unread.of("fleet's own children"))?;
    Ok(pids.into_iter().filter_map(|pid| procfs.stat(pid).ok()).map(|stat| stat.id).collect())
}

fn admit(dir: &StateDir, job: &Job, around: &[Job], voice: &Voice) -> Result<(), Refusal> {
    if let Some(outer) = around.iter().find(|outer| outer.history.stop.is_some()) {
        return Err(Refusal::Stopping(outer.name().clone()));
    }
    let on_pause = job.record.clone()?.on_pause;
    let pause = match dir.pause_of(job.name()) {
        Err(_) if on_pause == OnPause::Ignore => None,
        pause => pause?,
    };
    let Some(pause) = pause else {
        timer::expire(&dir.switch(None), None, &voice.journal);
        return Ok(());
    };
    let parent = around.last().map(|parent| admission::fate_of(parent, dir)).transpose()?;
    if admission::may_start(admission::fate(on_pause, Some(pause.mode)), parent) {
        Ok(())
    } else {
        Err(Refusal::Paused(pause))
    }
}

fn spawn(
    plan: &Plan,
    dir: &StateDir,
    registration: &mut Registration,
    inbox: &Inbox,
) -> Result<(Pid, Option<output::Watch>), Refusal> {
    let Registration { job, record, .. } = registration;
    let ids: Vec<String> = record.parents.iter().chain([&job.id]).map(JobId::to_string).collect();
    let mut own: Vec<(OsString, OsString)> = plan.environment.clone();
    own.extend([("FLEET_DIR".into(), dir.path().into()), (MARKER.into(), ids.join("/").into())]);
    own.extend(plan.config.iter().map(|config| ("FLEET_CONFIG".into(), config.into())));
    let inherited = std::env::vars_os().filter(|(key, _)| own.iter().all(|(ours, _)| ours != key));
    let environment: Vec<_> = inherited.chain(own.clone()).collect();

    let cannot_watch = |error| Blind::new("cannot watch the job's output", words::cause(&error));
    let tap = plan.beat_on_output.then(output::Tap::new).transpose().map_err(cannot_watch)?;
    let streams = tap.as_ref().map_or([None, None], output::Tap::streams);
    let launch = Launch {
        command: &plan.command,
        directory: plan.directory.as_deref(),
        environment: &environment,
        streams,
        inbox,
    };

    let cgroup = record.cgroup.as_deref().and_then(Cgroup::create);
    _ = cgroup.as_ref().map(|cgroup| cgroup.set_label(job.path()));
    let within =
        cgroup.as_ref().map(|cgroup| cgroup.handle().map_err(Failure::Fork).and_then(|fd| launch.spawn(Some(&fd))));
    if !matches!(within, Some(Ok(_))) {
        cgroup.inspect(Cgroup::remove);
        record.cgroup = None;
    }
    // Being allowed to make a cgroup does not prove being allowed to start a process in it.
    let spawned = match within {
        None | Some(Err(Failure::Fork(_))) => launch.spawn(None),
        Some(spawned) => spawned,
    };
    let word = plan.command[0].to_string_lossy();
    let is_there = word.contains('/') && plan.directory.clone().unwrap_or_default().join(&plan.command[0]).exists();
    // What follows a space or `=` is an argument or a value, and must not reach the journal.
    let cannot_run = |why: String| match word.find(|c: char| c.is_whitespace() || c == '=').filter(|_| !is_there) {
        Some(end) => Blind::new(format_args!("cannot run {}...", &word[..end]), why)
            .fix("give the command and its arguments as separate words, and variables with --env"),
        None => Blind::new(format_args!("cannot run {word}"), why),
    };
    match spawned {
        Ok(pid) => Ok((pid, tap.map(output::Tap::watch))),
        Err(Failure::Fork(error)) => Err(Refusal::Fault(cannot_run(words::cause(&error)))),
        Err(Failure::Exec(error)) if error.kind() == ErrorKind::NotFound && is_there => Err(Refusal::CannotRun(
            cannot_run("the interpreter that it names does not exist".to_owned())
                .fix("check its first line, and for CRLF line ends"),
        )),
        Err(Failure::Exec(error)) if error.kind() == ErrorKind::NotFound => {
            Err(Refusal::NotFound(cannot_run(words::cause(&error))))
        }
        Err(Failure::Exec(error)) => Err(Refusal::CannotRun(cannot_run(words::cause(&error)))),
    }
}
