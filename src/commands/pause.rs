//! `fleet pause`: the stop button.

use jiff::Timestamp;
use serde::Serialize;

use super::Context;
use super::shared::{Button, JobRow, Press, describe_pause, method_notes, no_twin};
use crate::check::admission::Fate;
use crate::control::settle::{self, Settled, Standing};
use crate::control::{self, agents, timer};
use crate::model::{Blind, Gaps, JobName, Limit, Pid, Report, Span, Usage, Verdict, words};
use crate::output::{self, Table, mask};
use crate::process::{Purpose, Selection, Selector};
use crate::store::{Mode, Origin, Pause, Route, StateDir};
use crate::sys::table::ProcessTable;
use crate::sys::{clock, detach, machine};

const HELP: &str = "\
Examples:
  fleet pause --reason 'disk is filling'   Freeze every job, and let nothing start
  fleet pause --drain                      Let running jobs finish; start no more
  fleet pause --job night --for 2h         One name, until it lifts itself
  fleet pause --agents                     Also your coding agents outside any job

Exit status:
  0  paused: the switch is set and every job was seen to freeze
  1  not paused
  2  the command line is wrong
  3  could not tell";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// Why, for whoever finds the fleet paused
    #[arg(long)]
    reason: Option<String>,
    /// Let running jobs and their helpers finish
    #[arg(long)]
    drain: bool,
    /// Lift the pause after this long
    #[arg(long = "for", value_name = "DURATION", default_value = "unlimited")]
    duration: Limit<Span>,
    /// Pause this one name only
    #[arg(long, value_name = "NAME")]
    pub job: Option<JobName>,
    /// Also freeze your own coding agents that run outside any job
    #[arg(long, conflicts_with_all = ["job", "drain"])]
    agents: bool,
    /// Let `fleet resume --if-idle` lift it
    #[arg(long)]
    until_idle: bool,
    /// A shell command that sets the switch, for when the write is refused [default: pause-fallback, else the unit]
    #[arg(long, value_name = "COMMAND")]
    fallback: Option<String>,
    // Taken only to refuse it well: a stray name must never pause the whole fleet.
    #[arg(hide = true)]
    stray: Option<String>,
}

#[derive(Default, Serialize)]
pub struct Body {
    path: Option<String>,
    pause: Option<Pause>,
    route: Option<Route>,
    jobs: Vec<JobRow>,
    /// The coding agents that run outside any job.
    agents: Vec<Agent>,
}

#[derive(Serialize)]
struct Agent {
    name: String,
    pid: Pid,
    frozen: bool,
}

impl output::Body for Body {
    fn tables(&self) -> Vec<Table> {
        vec![JobRow::table(&self.jobs)]
    }
}

pub fn run(args: Args, cx: &Context) -> anyhow::Result<Report<Body>> {
    if let Some(name) = &args.stray {
        let name = words::quoted(name);
        anyhow::bail!(Usage::new(format!(
            "nothing was paused: write `fleet pause --job {name}` for one job, or `fleet pause` for all"
        )));
    }
    let is_errand = detach::errand().is_some();
    control::stand_clear(cx.enclosing().ok().flatten());
    let dir = match cx.dir_to_act_on() {
        Ok(dir) => dir,
        Err(cause) => return Ok(Report::bare(Verdict::NotPaused, "nothing was frozen").because(cause)),
    };

    if is_errand {
        timer::see_out(dir, args.job.as_ref(), &cx.journal());
    }
    let button = Button { dir, job: args.job.as_ref(), fallback: args.fallback.as_deref(), cx };
    let (switch, journal) = (button.switch(), cx.journal());
    let wanted = args.wanted(journal.author());
    let (press, doubt) = press(&button, &wanted);
    let mut gaps: Vec<Blind> = dir.pause_file().err().filter(|_| args.job.is_none()).into_iter().collect();
    gaps.extend(doubt);
    let pause = gaps.keep(switch.read());
    let jobs = gaps.keep(settle::settle(dir, args.job.as_ref())).unwrap_or_default();
    let twin = (dir.origin() == Origin::Default).then(|| no_twin(dir).err()).flatten();
    gaps.extend(twin.clone().filter(|_| jobs.is_empty() && dir.job_ids().is_ok_and(|ids| ids.is_empty())));
    gaps.extend(
        args.job.as_ref().filter(|_| jobs.is_empty()).and_then(|name| super::shared::spelled_right(name, dir).err()),
    );
    let is_set = pause.as_ref().map(|pause| pause.as_ref().is_some_and(|pause| pause.covers(&wanted)));
    let pause = pause.flatten();

    let (mut causes, mut unseen) = (Vec::new(), Vec::new());
    let agents = match args.job {
        None => outsiders(dir, args.agents && is_set == Some(true), &mut causes, &mut unseen),
        Some(_) => Vec::new(),
    };
    if args.agents {
        gaps.append(&mut unseen);
    }
    let running: Vec<&Settled> = jobs.iter().filter(|job| job.standing == Standing::Running).collect();
    causes.extend(running.iter().flat_map(|job| job.obstacles.iter().cloned()));
    gaps.extend(
        jobs.iter().filter(|job| job.standing == Standing::Unknown).flat_map(|job| job.obstacles.iter().cloned()),
    );
    // Other programs may look only for the pause-file.
    let unset = switch.short_of(&wanted).into_iter().find(|path| *path != switch.path() && is_set == Some(true));
    let is_unmoved = is_set == Some(false) || unset.is_some();
    causes.splice(..0, is_unmoved.then(|| press.failure(&switch)).into_iter().flatten());

    let verdict = match (causes.is_empty() && running.is_empty(), gaps.is_empty()) {
        (false, _) => Verdict::NotPaused,
        (true, false) => Verdict::Unknown,
        (true, true) => Verdict::Paused,
    };
    let mut report = Report::bare(verdict, summary(verdict, &jobs, &agents, args.job.as_ref()));
    report = causes.into_iter().fold(report, Report::because);
    report.summary.extend(unset.map(|path| format!("; programs that look for {} are NOT paused", path.display())));
    report.notes.extend(press.remark().filter(|_| !is_unmoved));
    report.notes.extend(remarks(
        &jobs,
        &agents,
        pause.as_ref().filter(|pause| pause.until.is_some() || **pause != wanted),
    ));
    if let (Some(twin), Verdict::Paused, None) = (twin, verdict, &args.job) {
        report.summary += "; jobs under another directory NOT frozen";
        report = report.because(twin);
    }
    report.notes.extend(
        wanted
            .reason
            .iter()
            .filter(|_| pause.as_ref() == Some(&wanted) && wanted.until.is_none())
            .map(|it| format!("reason: {it}")),
    );
    report.notes.push(format!("switch: {}", switch.path().display()));
    let has_agents = agents.iter().any(|agent| agent.frozen);
    let needs_watching = match cx.enclosing() {
        Ok(None) => has_agents || wanted.until.is_some() || jobs.iter().any(|job| job.lost),
        // A watcher would keep the caller's job from ending, so it is left only for what no supervisor would undo.
        Ok(Some(_)) | Err(_) => {
            let is_unseen = switch.paths().count() > 1 && jobs.iter().all(|job| job.standing != Standing::Frozen);
            has_agents || wanted.until.is_some() && is_unseen
        }
    };
    if let Some(pause) = pause.as_ref().filter(|_| needs_watching && press.unwritten.is_none()) {
        _ = timer::leave(dir, args.job.as_ref(), pause, &journal);
    }
    report.body = Body {
        path: Some(switch.path().display().to_string()),
        pause,
        route: Some(press.route()),
        jobs: JobRow::all(&jobs),
        agents,
    };
    Ok(report.blind(gaps).blind(unseen))
}

impl Args {
    fn wanted(&self, by: &str) -> Pause {
        let since = clock::wall();
        Pause {
            by: Some(by.to_owned()),
            reason: self.reason.as_deref().map(|reason| mask::text(reason).chars().take(1000).collect()),
            mode: if self.drain { Mode::Drain } else { Mode::Freeze },
            until: self.duration.get().and_then(|span| Timestamp::now().checked_add(span.0).ok()),
            until_idle_from: self.until_idle.then_some(since),
            ..Pause::plain(since)
        }
    }
}

/// Sets the switch, and again after any drill that was lifting its own pause and so may take this
/// one with it. Also gives the reason, if it cannot be told whether there is such a drill.
fn press(button: &Button, wanted: &Pause) -> (Press, Option<Blind>) {
    let press = button.pause(wanted);
    if button.job.is_some() {
        return (press, None);
    }
    let is_lifting = button.dir.is_drill_lifting();
    if is_lifting == Ok(true) || press.unwritten.is_none() && button.switch().read() == Ok(None) {
        button.dir.await_drill();
        return (button.pause(wanted), is_lifting.err());
    }
    (press, is_lifting.err())
}

/// Finds the agents outside any job, and freezes the caller's own if asked to.
fn outsiders(dir: &StateDir, freeze: bool, causes: &mut Vec<Blind>, gaps: &mut Vec<Blind>) -> Vec<Agent> {
    let (selector, dir_reading) = (Selector { agents: true, ..Selector::default() }, Ok(dir.clone()));
    let mut selection = Selection::new(&selector, &dir_reading, Purpose::Question);
    let in_jobs = selection.attribute(&dir_reading, gaps);
    selection.hits.retain(|hit| !in_jobs.contains_key(&hit.process.stat.id.pid));
    gaps.append(&mut selection.gaps);

    let lineage = gaps.keep(ProcessTable::get().and_then(ProcessTable::lineage));
    let mut spared: Vec<_> = lineage.iter().flatten().map(|ancestor| ancestor.id).collect();
    spared.extend(dir.job_ids().into_iter().flatten().map(|id| id.supervisor));
    let name_of = |pid: Pid| selection.hits.iter().find(|hit| hit.process.stat.id.pid == pid).map(|hit| &hit.process);
    let mut agents = Vec::new();
    for unit in selection.units(&spared) {
        let (pid, root) = (unit.anchor.pid, name_of(unit.anchor.pid));
        let may_freeze = freeze && lineage.is_some() && root.is_some_and(|root| root.owner == machine::own_uid());
        let name = root.and_then(|root| root.program.agent()).unwrap_or(&unit.name).to_owned();
        agents.push(Agent { name, pid, frozen: may_freeze && causes.keep(agents::freeze(dir, unit)).is_some() });
    }
    // An agent that is calling fleet counts once, however many of its processes are fleet's ancestors.
    let caller = lineage.iter().flatten().rev().find_map(|ancestor| name_of(ancestor.id.pid));
    agents.extend(caller.map(|it| Agent {
        name: it.program.agent().unwrap_or_default().to_owned(),
        pid: it.stat.id.pid,
        frozen: false,
    }));
    agents
}

fn summary(verdict: Verdict, jobs: &[Settled], agents: &[Agent], only: Option<&JobName>) -> String {
    let standing = |standing| jobs.iter().filter(|job| job.standing == standing).count();
    let frozen_agents = agents.iter().filter(|agent| agent.frozen).count();
    let tallies = [
        (standing(Standing::Running), "job", "still running"),
        (standing(Standing::Unknown), "job", "not seen to freeze"),
        (standing(Standing::Frozen), "job", "frozen"),
        (standing(Standing::Finishing), "job", "left to finish"),
        (standing(Standing::Exempt), "job", "exempt"),
        (frozen_agents, "agent", "frozen"),
        (agents.len() - frozen_agents, "agent", "outside any job NOT frozen"),
    ];
    let mut parts: Vec<String> = tallies
        .iter()
        .filter(|(n, ..)| *n > 0)
        .map(|(n, noun, what)| format!("{} {what}", words::count(*n, noun)))
        .collect();
    if jobs.is_empty() {
        let lead = match (verdict, only) {
            (Verdict::Paused, Some(name)) => format!("{name} is not running, and will not start"),
            (Verdict::Paused, None) => "no job is running, and none will start".to_owned(),
            (Verdict::Unknown, _) => "whether everything is paused".to_owned(),
            _ if agents.is_empty() => "jobs can still start".to_owned(),
            _ => return parts.join(", "),
        };
        parts.insert(0, lead);
    } else if verdict == Verdict::Unknown && standing(Standing::Unknown) == 0 {
        return format!("whether everything is paused; {}", parts.join(", "));
    }
    parts.join(", ")
}

fn remarks(jobs: &[Settled], agents: &[Agent], pause: Option<&Pause>) -> Vec<String> {
    let mut notes = Vec::new();
    let going_on =
        words::list(jobs.iter().filter(|job| matches!(job.fate, Fate::Finish | Fate::Exempt)).map(|job| &job.name));
    notes.extend((!going_on.is_empty()).then(|| format!("still at work: {going_on}")));
    let free = words::list(
        agents.iter().filter(|agent| !agent.frozen).map(|agent| format!("{} (pid {})", agent.name, agent.pid)),
    );
    notes.extend(
        (!free.is_empty())
            .then(|| format!("not frozen: {free}; --agents freezes your own, except one that is calling fleet")),
    );
    notes.extend(method_notes(jobs.iter().map(|job| (&job.name, job.ownership))));
    notes.extend(pause.map(describe_pause));
    notes
}
