//! `fleet resume`: let paused jobs go on.

use serde::Serialize;

use super::Context;
use super::shared::{JobRow, method_notes};
use crate::check::admission::Fate;
use crate::control::settle::{self, Standing};
use crate::control::{self, agents};
use crate::model::{Blind, Gaps, JobName, Report, Usage, Verdict, words};
use crate::output::{self, Table};

const HELP: &str = "\
Examples:
  fleet resume                  Lift the fleet's pause
  fleet resume --job night      Lift the pause of one name

Exit status:
  0  resumed: the switch is clear and the jobs were seen to thaw
  1  not resumed
  2  the command line is wrong
  3  could not tell";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// Lift the pause of this one name
    #[arg(long, value_name = "NAME")]
    pub job: Option<JobName>,
    /// Resume even from inside a job
    #[arg(long)]
    force: bool,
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
            "nothing was resumed: write `fleet resume --job {name}` for one job, or `fleet resume` for all"
        )));
    }
    let permitted = cx.dir_to_act_on().and_then(|dir| match cx.parent() {
        Ok(Some(job)) if !args.force => {
            Err(Blind::new(format_args!("job {}", job.name()), "a job may not lift a pause")
                .fix("resume from outside it, or pass --force"))
        }
        _ => Ok(dir),
    });
    let dir = match permitted {
        Ok(dir) => dir,
        Err(cause) => return Ok(Report::bare(Verdict::NotResumed, "nothing was changed").because(cause)),
    };
    control::stand_clear(cx.enclosing().ok().flatten());

    let (only, switch) = (args.job.as_ref(), dir.switch(args.job.as_ref()));
    let cleared = switch.clear();
    let (mut causes, mut gaps) = (Vec::new(), Vec::new());
    let is_set = gaps.keep(switch.read()).map(|pause| pause.is_some());
    if is_set == Some(true) {
        let cause =
            cleared.clone().err().unwrap_or_else(|| Blind::new(switch.path().display(), "it was set again at once"));
        causes.push(cause.fix(format!("run `fleet resume` from where {} can be written", dir.path().display())));
    } else if only.is_some() && gaps.keep(dir.switch(None).read()).flatten().is_some() {
        causes.push(Blind::new("the whole fleet", "it is paused too").fix("fleet resume"));
    }
    let jobs = gaps.keep(settle::settle(dir, only)).unwrap_or_default();
    gaps.extend(only.filter(|_| cleared == Ok(false)).and_then(|name| super::shared::mistyped(name, dir)));
    let agents = if only.is_none() && is_set == Some(false) {
        gaps.keep(agents::thaw_all(dir)).unwrap_or_default()
    } else {
        Vec::new()
    };
    let agents_thawed = agents.into_iter().filter_map(|thawed| causes.keep(thawed)).count();
    for job in &jobs {
        match (job.standing, job.fate) {
            (Standing::Unknown, _) => gaps.extend(job.obstacles.iter().cloned()),
            (Standing::Frozen, Fate::Freeze) if only == Some(&job.name) && causes.is_empty() => {
                causes.push(Blind::new(format_args!("job {}", job.name), "a job around it is paused"));
            }
            (Standing::Frozen, Fate::Run | Fate::Finish | Fate::Exempt) => {
                let stuck = Blind::new(format_args!("job {}", job.name), "it is still frozen");
                causes.push(job.obstacles.first().cloned().unwrap_or(stuck));
            }
            _ => {}
        }
    }

    let frozen = jobs.iter().filter(|job| job.standing == Standing::Frozen).count();
    let running = words::count(jobs.len() - frozen, "job") + " running";
    let (verdict, mut summary) = match (causes.is_empty(), gaps.is_empty()) {
        (false, _) if frozen > 0 => (Verdict::NotResumed, words::count(frozen, "job") + " still frozen"),
        (false, _) => (Verdict::NotResumed, "still paused".to_owned()),
        (true, false) => (Verdict::Unknown, "whether everything has resumed".to_owned()),
        (true, true) if cleared == Ok(false) && agents_thawed == 0 => {
            (Verdict::Resumed, format!("{running}; there was no such pause"))
        }
        (true, true) => (Verdict::Resumed, running),
    };
    summary.extend((agents_thawed > 0).then(|| format!(", {} thawed", words::count(agents_thawed, "agent"))));
    let still_paused = gaps.keep(dir.paused_names()).unwrap_or_default();
    summary.extend(
        (verdict == Verdict::Resumed && !still_paused.is_empty())
            .then(|| format!("; {} still paused", words::list(&still_paused))),
    );

    let path = switch.path().display().to_string();
    let report = causes.into_iter().fold(Report::bare(verdict, summary), Report::because);
    let report =
        report
            .notes(
                still_paused
                    .iter()
                    .take(5)
                    .map(|name| format!("{name} has a pause of its own: fleet resume --job {}", name.quoted())),
            )
            .notes(jobs.iter().filter(|job| job.held > 0).map(|job| {
                format!("{}: {} left stopped, as fleet found it", job.name, words::count(job.held, "process"))
            }))
            .notes(method_notes(jobs.iter().map(|job| (&job.name, job.ownership))))
            .note(format!("switch: {path}"));
    Ok(Report { body: Body { path: Some(path), jobs: JobRow::all(&jobs), still_paused }, ..report }.blind(gaps))
}
