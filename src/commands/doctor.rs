//! `fleet doctor`: can fleet see and act from here?

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Context;
use super::run::ConfiguredJob;
use super::shared::{Action, no_twin, yes_or_no};
use super::stalled::Watch;
use crate::model::{Answer, Blind, Reading, Report, Uid, Verdict, words};
use crate::output::{self, Column, Gauge, Metric, Table};
use crate::store::{StateDir, Unwritten};
use crate::sys::cgroup::Cgroup;
use crate::sys::handle::Handle;
use crate::sys::platform::Platform;
use crate::sys::table::ProcessTable;
use crate::sys::{self, machine};

const HELP: &str = "\
Examples:
  fleet doctor                 From a shell
  env -i fleet doctor          As cron would see it

Exit status:
  0  healthy
  1  unhealthy: each finding has its fix
  2  the command line is wrong
  3  could not tell";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {}

#[derive(Default, Serialize)]
pub struct Body {
    checks: Vec<Check>,
}

#[derive(Serialize)]
struct Check {
    check: &'static str,
    ok: Answer,
    detail: String,
    fix: Option<String>,
}

impl Check {
    fn new(check: &'static str, found: Reading<String>) -> Self {
        match found {
            Ok(detail) => Self { check, ok: Answer::Yes, detail, fix: None },
            Err(cause) => Self { check, ok: Answer::No, detail: cause.to_string(), fix: cause.fix },
        }
    }

    /// For a cause that came with no fix of its own.
    fn or_fix(self, fix: &str) -> Self {
        Self { fix: self.fix.or((self.ok != Answer::Yes).then(|| fix.to_owned())), ..self }
    }
}

pub fn run(_: Args, cx: &Context) -> anyhow::Result<Report<Body>> {
    let place = |dir: &StateDir| dir.path().display().to_string();
    let mut checks = vec![
        Check::new("state", cx.dir_to_act_on().map(place)).or_fix("choose another with --dir or FLEET_DIR"),
        Check::new("config", config(cx)).or_fix("correct the file"),
    ];
    if let Ok(dir) = cx.dir_to_act_on() {
        checks.push(Check::new("switch", switch(dir, cx)).or_fix("free some space, or mend that directory"));
        checks.push(Check::new("jobs", jobs(dir)).or_fix("give this user access to the state directory"));
        checks.push(Check::new("twins", twins(dir)).or_fix("see the `/proc` check"));
    }
    checks.push(Check::new("/proc", visibility()).or_fix("mount -t proc proc /proc"));
    if let Some(table) = ProcessTable::get().ok().filter(|table| table.is_own()) {
        checks.extend(kernel(table));
    }

    let failed = || checks.iter().filter(|it| it.ok != Answer::Yes);
    let (verdict, summary) = match failed().next() {
        None => (Verdict::Healthy, "fleet can see and act from here".to_owned()),
        Some(_) => (Verdict::Unhealthy, format!("trouble with {}", words::list(failed().map(|it| it.check)))),
    };
    let lines = |it: &Check| [it.detail.clone()].into_iter().chain(it.fix.as_ref().map(|fix| format!("fix: {fix}")));
    let notes: Vec<String> = failed().flat_map(lines).collect();
    Ok(Report::new(verdict, summary, Body { checks }).notes(notes))
}

fn config(cx: &Context) -> Reading<String> {
    let config = cx.config()?;
    let Some(path) = &config.path else { return Ok("none".to_owned()) };
    let jobs = config.jobs.iter().filter_map(|section| ConfiguredJob::read(section).err());
    let watches = config.watches.iter().filter_map(|section| Watch::from_config(section).err());
    jobs.chain(watches).next().map_or(Ok(path.display().to_string()), |mistake| Err(Blind::new("the config", mistake)))
}

fn switch(dir: &StateDir, cx: &Context) -> Reading<String> {
    let switch = dir.switch(None);
    let lacking = || [Action::Pause, Action::Resume].into_iter().find(|it| it.usual_fallback(dir, cx).is_none());
    match switch.try_out() {
        Ok(()) => Ok(format!("can write {}", words::list(switch.paths().map(Path::display)))),
        Err(Unwritten::Failed(cause)) => Err(cause),
        Err(Unwritten::Refused(cause)) => match lacking() {
            Some(action) => {
                Err(cause.fix(format!("install `fleet units`, or set {}-fallback in the config", action.word())))
            }
            None => Ok("only through the fallbacks; `fleet drill` proves those".to_owned()),
        },
    }
}

fn jobs(dir: &StateDir) -> Reading<String> {
    let jobs = dir.jobs()?;
    for job in &jobs {
        job.supervised.clone().and(job.record.clone()).and(job.history_gap.clone().map_or(Ok(()), Err))?;
    }
    dir.lists_only_jobs()?;
    dir.fused_names()?.iter().try_for_each(|name| dir.fuse(name).map(drop))?;
    let realm = ProcessTable::get().map(ProcessTable::realm).ok();
    let remote = jobs.iter().filter(|job| !job.is_lost() && Some(job.id.supervisor.realm) != realm).count();
    let mut detail = format!("{} on record", jobs.len());
    detail.extend(
        (remote > 0).then(|| format!("; {remote} in another PID namespace, reached through their supervisors")),
    );
    Ok(detail)
}

/// Fails if a caller with another environment would find, or has used, another switch.
fn twins(dir: &StateDir) -> Reading<String> {
    no_twin(dir)?;
    let sudoer = std::env::var("SUDO_USER").ok().and_then(|user| machine::home_of(&user));
    let mut places: Vec<PathBuf> =
        std::env::home_dir().into_iter().chain(sudoer).map(|it| it.join(StateDir::IN_HOME)).collect();
    places.extend(std::env::var_os("XDG_STATE_HOME").map(|home| Path::new(&home).join("fleet")));
    places.extend(std::env::var_os("FLEET_DIR").filter(|it| !it.is_empty()).map(PathBuf::from));
    let is_there = |path: PathBuf| match path.symlink_metadata() {
        Ok(_) => Ok(true),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(false),
        Err(error) => Err(Blind::io("look for", &path, error).fix("let this user look there, or remove it")),
    };
    let is_twin = |place: &Path| -> Reading<bool> {
        let is_used =
            is_there(place.join("pause"))? || is_there(place.join("jobs"))? || is_there(place.join("journal"))?;
        Ok(is_used && place.canonicalize().map_or(true, |place| Some(place) != dir.path().canonicalize().ok()))
    };
    let twin = places.iter().find_map(|place| is_twin(place).map(|is_twin| is_twin.then_some(place)).transpose());
    let Some(twin) = twin.transpose()? else { return Ok("no other state directory found".to_owned()) };
    let [ours, theirs] = [dir.path(), twin].map(|path| words::quoted(&path.to_string_lossy()));
    Err(Blind::new(twin.display(), "it is a second state directory, and a pause there does not reach this one")
        .fix(format!("if it is stale, remove it and link it here: ln -s {ours} {theirs}")))
}

fn visibility() -> Reading<String> {
    let table = ProcessTable::get()?;
    table.shows_everyone()?;
    let limit = if machine::own_uid() == Uid::ROOT {
        ""
    } else {
        if Platform::get() == Platform::Linux {
            "; other users' memory is only a bound"
        } else {
            "; other users' arguments and memory are hidden"
        }
    };
    let place = if Platform::get() == Platform::Linux { "in this PID namespace" } else { "through sysinfo" };
    Ok(format!("shows {} {place}{limit}", words::count(table.pids()?.len(), "process")))
}

fn kernel(table: &ProcessTable) -> [Check; 3] {
    if Platform::get() != Platform::Linux {
        return abilities(table);
    }
    let me = table.stat(sys::own_pid());
    let pidfd = me.and_then(|me| Handle::open(table, me.id)).map_err(|unread| unread.of("a pidfd"));
    let shares = table.shares(sys::own_pid()).map_err(|unread| unread.of("proportional memory"));
    let ownership = match me.is_ok_and(|me| Cgroup::is_possible(table, me.id)) {
        _ if std::env::var("FLEET_CGROUP").is_ok_and(|it| it.trim() == "off") => "subreaper, as FLEET_CGROUP asks",
        true => "cgroup v2, with its freezer",
        false => "subreaper and signals, since no cgroup is writable here",
    };
    let upgrade = "use Linux 5.3 or later, outside any filter of system calls";
    [
        Check::new("signals", pidfd.map(|_| "by pidfd".to_owned())).or_fix(upgrade),
        Check::new("memory", shares.map(|_| "by proportional share".to_owned())).or_fix(upgrade),
        Check::new("ownership", Ok(ownership.to_owned())),
    ]
}

/// The same checks, of a system that is not Linux. What it never can do is no fault.
fn abilities(table: &ProcessTable) -> [Check; 3] {
    let signals = match Platform::get().has_signals() {
        true => "by pid, just after checking when the process began",
        false => "none, so nothing can be frozen or stopped",
    };
    let memory = table.shares(sys::own_pid()).map_err(|unread| unread.of("fleet's own memory"));
    [
        Check::new("signals", Ok(signals.to_owned())),
        Check::new("memory", memory.map(|_| "by each process's private memory".to_owned())).or_fix("leave the sandbox"),
        Check::new("ownership", Ok("tracking, which may miss an orphan that hides its marker".to_owned())),
    ]
}

impl output::Body for Body {
    fn tables(&self) -> Vec<Table> {
        let cells = |it: &Check| {
            let detail = if it.ok == Answer::Yes { &it.detail } else { "see above" };
            [it.check, yes_or_no(it.ok), detail].map(str::to_owned)
        };
        vec![Table::new(
            [Column::text("CHECK"), Column::text("OK"), Column::text("DETAIL")],
            self.checks.iter().map(cells),
        )]
    }

    fn metrics(&self) -> Vec<Metric> {
        const PASSED: Gauge = Gauge::new("doctor_check_ok", "Whether one of doctor's checks passed.");
        self.checks.iter().map(|it| PASSED.says(it.ok).of("check", it.check)).collect()
    }
}
