//! `fleet resume`: let paused jobs go on.

use serde::Serialize;

use super::Context;
use super::shared::{Button, JobRow, describe_pause, method_notes};
use crate::check::admission::Fate;
use crate::check::idle;
use crate::control::settle::{self, Settled, Standing};
use crate::control::{self, agents};
use crate::model::{Blind, Gaps, JobName, Positive, Reading, Report, Span, Usage, Verdict, words};
use crate::output::{self, Table};
use crate::store::{Route, StateDir};

const HELP: &str = "\
Examples:
  fleet resume                     Lift the fleet's pause
  fleet resume --job night         Lift the pause of one name
  fleet resume -q --if-idle 10m    Every minute, from a timer: lift a pause made with --until-idle

Exit status:
  0  resumed: the switch is clear and the jobs were seen to thaw
  1  not resumed
  2  the command line is wrong
  3  could not tell";

#[derive(clap::Args, Clone)]
#[command(after_help = HELP)]
pub struct Args {
    /// Lift the pause of this one name
    #[arg(long, value_name = "NAME")]
    pub job: Option<JobName>,
    /// Resume even from inside a job
    #[arg(long)]
    force: bool,
    /// Lift only a pause made with --until-idle, after this long with no terminal input and little CPU use
    #[arg(long, value_name = "DURATION")]
    if_idle: Option<Positive<Span>>,
    /// A shell command that clears the switch, for when the write is refused [default: resume-fallback, else the unit]
    #[arg(long, value_name = "COMMAND")]
    fallback: Option<String>,
    // Taken only to refuse it well: a stray name must never resume the whole fleet.
    #[arg(hide = true)]
    stray: Option<String>,
}

#[derive(Default, Serialize)]
pub struct Body {
    path: Option<String>,
    jobs: Vec<JobRow>,
    /// Names that keep a pause of their own.
    still_paused: Vec<JobName>,
    route: Option<Route>,
    /// Whether `--if-idle` only looked.
    #[serde(skip)]
    is_routine: bool,
}

impl output::Body for Body {
    fn tables(&self) -> Vec<Table> {
        vec![JobRow::table(&self.jobs)]
    }

    fn is_routine(&self) -> bool {
        self.is_routine
    }
}

pub fn run(args: Args, cx: &Context) -> anyhow::Result<Report<Body>> {
    if let Some(name) = &args.stray {
        let name = words::quoted(name);
        anyhow::bail!(Usage::new(format!(
            "nothing was resumed: write `fleet resume --job {name}` for one job, or `fleet resume` for all"
        )));
    }
    let dir = match permitted(args.force, cx) {
        Ok(dir) => dir,
        Err(cause) => return Ok(Report::bare(Verdict::NotResumed, "nothing was changed").because(cause)),
    };
    let only = args.job.as_ref();
    if let Some(window) = args.if_idle {
        if only.is_none()
            && let Some(report) = each_idle_name(&args, dir, cx)?
        {
            return Ok(report);
        }
        if let Some(report) = wait_for_idleness(dir, only, window.get())? {
            return Ok(report);
        }
    }
    control::stand_clear(cx.enclosing().ok().flatten());

    let button = Button { dir, job: only, fallback: args.fallback.as_deref(), cx };
    let (switch, is_for_a_drill) = (button.switch(), only.is_none() && dir.is_drill_lifting() == Ok(true));
    let was_set = switch.paths().any(|path| path.symlink_metadata().is_ok());
    let press = button.resume();
    let (mut causes, mut gaps) = (Vec::new(), Vec::new());
    let is_set = gaps.keep(switch.read()).map(|pause| pause.is_some());
    if is_set == Some(true) {
        causes = press.failure(&switch);
    } else if only.is_some() && gaps.keep(dir.switch(None).read()).flatten().is_some() {
        causes.push(Blind::new("the whole fleet", "it is paused too").fix("fleet resume"));
    }
    let jobs = gaps.keep(settle::settle(dir, only)).unwrap_or_default();
    gaps.extend(only.filter(|_| !was_set).and_then(|name| super::shared::spelled_right(name, dir).err()));
    let agents = if only.is_none() && is_set == Some(false) {
        gaps.keep(agents::thaw_all(dir)).unwrap_or_default()
    } else {
        Vec::new()
    };
    let agents_thawed = agents.into_iter().filter_map(|thawed| causes.keep(thawed)).count();
    causes.extend(still_frozen(&jobs, only.filter(|_| causes.is_empty())));
    gaps.extend(jobs.iter().filter(|job| job.standing == Standing::Unknown).flat_map(|job| job.obstacles.clone()));

    let frozen = jobs.iter().filter(|job| job.standing == Standing::Frozen).count();
    let (running, did_nothing) =
        (words::count(jobs.len() - frozen, "job") + " running", !was_set && agents_thawed == 0);
    let (verdict, mut summary) = match (causes.is_empty(), gaps.is_empty()) {
        (false, _) if frozen > 0 => (Verdict::NotResumed, words::count(frozen, "job") + " still frozen"),
        (false, _) => (Verdict::NotResumed, "still paused".to_owned()),
        (true, false) => (Verdict::Unknown, "whether everything has resumed".to_owned()),
        (true, true) if did_nothing && frozen > 0 && only.is_none() => {
            (Verdict::NotResumed, words::count(frozen, "job") + " still frozen")
        }
        (true, true) if did_nothing => (Verdict::Resumed, format!("{running}; there was no such pause")),
        (true, true) => (Verdict::Resumed, running),
    };
    summary.extend((agents_thawed > 0).then(|| format!(", {} thawed", words::count(agents_thawed, "agent"))));
    let still_paused = gaps.keep(dir.paused_names()).unwrap_or_default();
    summary.extend(
        (verdict == Verdict::Resumed && !still_paused.is_empty())
            .then(|| format!("; {} still paused", words::list(&still_paused))),
    );

    if is_for_a_drill && is_set == Some(false) {
        _ = dir.witness_drill();
    }
    let path = switch.path().display().to_string();
    let report = (causes.into_iter().fold(Report::bare(verdict, summary), Report::because))
        .notes(remarks(&jobs, &still_paused))
        .notes(press.remark().filter(|_| is_set == Some(false)))
        .note(format!("switch: {path}"));
    let (jobs, route) = (JobRow::all(&jobs), Some(press.route()));
    Ok(Report { body: Body { path: Some(path), jobs, still_paused, route, is_routine: false }, ..report }.blind(gaps))
}

/// While the fleet itself is not paused, tries each name that has an `--until-idle` pause, and gives the worst answer.
fn each_idle_name(args: &Args, dir: &StateDir, cx: &Context) -> anyhow::Result<Option<Report<Body>>> {
    let mut reports = Vec::new();
    for name in if dir.switch(None).read()?.is_none() { dir.paused_names()? } else { Vec::new() } {
        if dir.switch(Some(&name)).read()?.is_some_and(|pause| pause.until_idle_from.is_some()) {
            let mut report = run(Args { job: Some(name.clone()), ..args.clone() }, cx)?;
            if !report.body.is_routine && report.verdict == Verdict::Resumed {
                cx.journal_report("resume", Some(&name), &report);
                report.body.is_routine = true;
            }
            reports.push(report);
        }
    }
    Ok(reports.into_iter().max_by_key(|report| (!report.body.is_routine, report.verdict.answer())))
}

fn permitted(force: bool, cx: &Context) -> Reading<&StateDir> {
    match (cx.dir_to_act_on()?, cx.parent()) {
        (_, Ok(Some(job))) if !force => {
            Err(Blind::new(format_args!("job {}", job.name()), "a job may not lift a pause")
                .fix("resume from outside it, or pass --force"))
        }
        (dir, _) => Ok(dir),
    }
}

/// Why jobs that should run do not. The one that was `asked` for should, whatever else is paused.
fn still_frozen(jobs: &[Settled], asked: Option<&JobName>) -> Vec<Blind> {
    let cause = |job: &Settled| {
        let about = |why| Blind::new(format_args!("job {}", job.name), why);
        match job.fate {
            Fate::Freeze => (asked == Some(&job.name)).then(|| about("a job around it is paused")),
            _ => Some(job.obstacles.first().cloned().unwrap_or_else(|| about("it is still frozen"))),
        }
    };
    jobs.iter().filter(|job| job.standing == Standing::Frozen).filter_map(cause).collect()
}

fn remarks(jobs: &[Settled], still_paused: &[JobName]) -> Vec<String> {
    let paused = |name: &JobName| format!("{name} has a pause of its own: fleet resume --job {}", name.quoted());
    let held =
        |job: &Settled| format!("{}: {} left stopped, as fleet found it", job.name, words::count(job.held, "process"));
    let methods = method_notes(jobs.iter().map(|job| (&job.name, job.ownership)));
    still_paused
        .iter()
        .take(5)
        .map(paused)
        .chain(jobs.iter().filter(|job| job.held > 0).map(held))
        .chain(methods)
        .collect()
}

/// The answer, unless the time has come to lift the pause.
fn wait_for_idleness(dir: &StateDir, only: Option<&JobName>, window: Span) -> Reading<Option<Report<Body>>> {
    let routine = |verdict, summary: &str| Report::new(verdict, summary, Body { is_routine: true, ..Body::default() });
    let switch = dir.switch(only);
    let Some(pause) = switch.read()? else { return Ok(Some(routine(Verdict::Resumed, "there was no such pause"))) };
    let why = match pause.until_idle_from {
        None => "the pause was not made with --until-idle".to_owned(),
        Some(from) => match idle::quiet_for(dir, from, window)? {
            quiet if quiet < window => format!("the machine has been idle for {quiet} of {window}"),
            _ if switch.read()?.as_ref() != Some(&pause) => "the pause has just been renewed".to_owned(),
            _ => return Ok(None),
        },
    };
    Ok(Some(routine(Verdict::NotResumed, &why).note(describe_pause(&pause))))
}
