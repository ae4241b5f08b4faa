//! Starting a job: register, check the switch, and only then spawn.
//!
//! `pause` sets the switch and then lists the jobs. Whichever of the two comes second therefore
//! sees the other, and no job starts unnoticed after a pause has reported.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::Path;

use jiff::Timestamp;

use super::accounts::Accounts;
use super::admit::{self, Admitted, Refusal};
use super::{Course, Plan, Supervisor, Voice, meter, output, relay, shim};
use crate::control::lost;
use crate::ingest::usage::Homes;
use crate::model::{Answer, Blind, Bounds, JobId, Moment, OnPause, Pid, PoolName, ProcessId, Quantity, Span, words};
use crate::process::{Accountant, Invocation, Ownership};
use crate::store::{Job, MARKER, NameLock, Phase, Record, Registration, StateDir};
use crate::sys::cgroup::Cgroup;
use crate::sys::signals::Inbox;
use crate::sys::spawn::{Failure, Launch};
use crate::sys::table::{ProcessTable, Stat, Unread};
use crate::sys::{self, children, clock};

/// Makes the caller the supervisor of a new job, nested in `parent` if there is one.
pub fn start<'a>(
    plan: Plan,
    dir: &'a StateDir,
    parent: Option<Job>,
    lock: Option<NameLock>,
    voice: &'a Voice,
) -> Result<Supervisor<'a>, Refusal> {
    shim::check(&plan).map_err(Refusal::Failed)?;
    let table = ProcessTable::get()?;
    let me = if table.is_own() { table.stat(sys::own_pid()) } else { Err(Unread::Elsewhere) };
    let me = me.map_err(|unread| unread.of("fleet's own process"))?;
    let mut around: Vec<Job> = parent.iter().flat_map(Job::ancestors).chain(parent.clone()).collect();

    let inbox = relay::inbox();
    children::adopt_orphans().map_err(|error| Blind::new("cannot become a subreaper", words::cause(&error)))?;
    let record = describe(&plan, &around, table, &me)?;
    let mut registration = Registration::new(dir, JobId { name: plan.name.clone(), supervisor: me.id }, record)?;

    drop(lock);
    let mut admitted = admit::admit(dir, &mut registration, &mut around, &inbox, voice);
    // What a replica replaces is gone already, so a pause can only put it off.
    while plan.replica.is_some() && matches!(admitted, Err(Refusal::Paused(_))) {
        let cgroup = registration.record.cgroup.clone();
        _ = registration.await_slot();
        std::thread::sleep(super::TICK.0);
        registration.record.cgroup = cgroup;
        registration.refresh(dir);
        admitted = match registration.job.history.stop {
            Some(_) => Err(Refusal::Cancelled(None)),
            None => admit::admit(dir, &mut registration, &mut around, &inbox, voice),
        };
    }
    let launched = admitted.and_then(|Admitted { seats, enlistment }| {
        let accounts = Accounts::new(Accountant::open(dir, &registration.job).ok());
        let spawned = spawn(&plan, dir, &mut registration, &inbox).inspect_err(|_| enlistment.withdraw(&mut around))?;
        Ok((spawned, seats, accounts))
    });
    let ((leader_pid, output), seats, accounts) = launched.inspect_err(|_| _ = registration.close())?;
    registration.record.phase = Phase::Running;
    let leader = table.stat(leader_pid).ok().map(|stat| stat.id);
    registration.record.seen.extend(leader.filter(|_| registration.record.cgroup.is_none()));
    let published = registration.publish();

    let mut job = registration.job.clone();
    job.record = Ok(registration.record.clone());
    let owned = Ownership::of_job(&job);
    let meter = meter::Meter::new(&plan);
    let (course, leftovers_due, relay) = (Course::Running, Moment::NEVER, relay::Relay::default());
    let supervisor = Supervisor {
        switches: dir.switches(&plan.name),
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
        replacing: None,
        pausing: Default::default(),
        seats,
        accounts,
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
    let lifted = if supervisor.plan.lifts_hold { dir.lift_hold(name).map(drop) } else { Ok(()) };
    for blind in [published, lifted, lost::supersede(dir, name, journal)].into_iter().filter_map(Result::err) {
        (voice.problem)(&format!("{name}: {blind}"));
    }
    Ok(supervisor)
}

fn describe(plan: &Plan, around: &[Job], table: &ProcessTable, me: &Stat) -> Result<Record, Blind> {
    let parent_finishes =
        around.last().is_some_and(|job| job.record.as_ref().is_ok_and(|it| it.on_pause == OnPause::Finish));
    let wants_cgroup = match std::env::var("FLEET_CGROUP").as_deref().map(str::trim) {
        Ok("off") => false,
        Ok("" | "auto" | "on") | Err(_) => true,
        Ok(other) => return Err(Blind::new("FLEET_CGROUP", format!("{other:?} is neither `off` nor `auto`"))),
    };
    let cgroup = wants_cgroup.then(|| Cgroup::place(table, me.id)?.into_os_string().into_string().ok()).flatten();
    let parent = around.last().map(|parent| parent.record.clone()).transpose()?;
    let mut pools = parent.iter().flat_map(|parent| parent.pools.clone()).collect::<Vec<_>>();
    pools.extend(plan.pool.clone().filter(|pool| !pools.contains(pool)));
    let is_own_slot = |pool: &PoolName| plan.through.is_empty() || plan.pool.as_ref() != Some(pool);
    let cwd = plan.directory.as_deref().unwrap_or(Path::new(".")).canonicalize();
    Ok(Record {
        started_exactly: Timestamp::now(),
        cwd: cwd.ok().and_then(|cwd| cwd.into_os_string().into_string().ok()),
        agent_homes: Homes::under(|name| plan.variable(name)?.into_string().ok()),
        prices: plan.prices.clone(),
        slots: pools.iter().filter(|pool| is_own_slot(pool)).cloned().collect(),
        pools,
        through: plan.through.clone(),
        patience: plan.patience.or(parent.map(|parent| parent.patience)).unwrap_or_default(),
        on_limit: plan.on_limit,
        conduct: Some(plan.conduct),
        program: plan.program.clone(),
        fingerprint: Some(Invocation::new(&plan.command, plan.directory.as_deref()).fingerprint()),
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
        strangers: strangers(table, me)?,
        cpu_before: children::collected_cpu(),
        seen: Vec::new(),
        cpu: Bounds::exactly(Span::ZERO),
        unmeasured: Vec::new(),
    })
}

/// Children that the caller had before it became fleet.
fn strangers(table: &ProcessTable, me: &Stat) -> Result<Vec<ProcessId>, Blind> {
    if !children::have_any() {
        return Ok(Vec::new());
    }
    let pids = table.family()?.children(me).map_err(|unread| unread.of("fleet's own children"))?;
    Ok(pids.into_iter().filter_map(|pid| table.stat(pid).ok()).map(|stat| stat.id).collect())
}

pub(super) fn spawn(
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
    if !plan.through.is_empty() {
        own.retain(|(key, _)| key != "PATH");
        own.push(("PATH".into(), shim::install(plan, dir, job).map_err(Refusal::Failed)?));
    }
    let replica = plan.replica.as_deref();
    let inherited =
        replica.map_or_else(|| std::env::vars_os().collect(), |replica| replica.blueprint.environment.clone());
    let inherited = inherited.into_iter().filter(|(key, _)| own.iter().all(|(ours, _)| ours != key));
    let environment: Vec<_> = inherited.chain(own.clone()).collect();

    let cannot_watch = |error| Blind::new("cannot watch the job's output", words::cause(&error));
    let [input, out, err] = replica.map_or([None; 3], |replica| replica.streams.each_ref().map(Some));
    let tap = plan.conduct.beat_on_output.then(|| output::Tap::new([out, err])).transpose().map_err(cannot_watch)?;
    let [tapped_out, tapped_err] = tap.as_ref().map_or([None, None], output::Tap::streams);
    let streams = [input, tapped_out.or(out), tapped_err.or(err)];
    let shortcut = shim::shortcut(plan, dir, record);
    let launch = Launch {
        command: &plan.command,
        directory: plan.directory.as_deref(),
        executable: replica.map(|replica| &*replica.blueprint.executable).or(shortcut.as_deref()),
        conditions: replica.map(|replica| &replica.blueprint.conditions),
        environment: &environment,
        streams,
        outputs: replica.map_or(&[], |replica| &replica.outputs),
        inbox,
    };

    let cgroup = record
        .cgroup
        .as_deref()
        .and_then(|path| Cgroup::create(path).or_else(|| Cgroup::open(Path::new(path), job.id.supervisor)));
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
