//! `fleet ensure`: start it if it is certainly not running.
//!
//! A rescuer must not be able to kill. This module looks, and starts; it uses nothing that signals.

mod keep;

use serde::Serialize;

pub use self::keep::hold_on;
use self::keep::{Kept, as_a_watchdog, keep_alive};
use super::Context;
use super::run::{self, ConfiguredJob, KeepArgs, Start};
use crate::check::liveness::Unready;
use crate::model::{Answer, Blind, JobName, Pid, Report, Usage, Verdict, words};
use crate::output::{self, Column, Table};
use crate::store::StateDir;
use crate::sys::{clock, detach};

const HELP: &str = "\
Examples:
  fleet ensure -q -- python3 life_watch.py      For cron, every minute
  fleet ensure --name api --ready 'curl -fs localhost:8080/health' -- ./serve
  fleet ensure                                  Every keep-alive job in the config
  fleet ensure --dry-run                        What has drifted from it

Exit status:
  0  running, or started
  1  refused, failed or not ready; with --dry-run, absent
  2  the command line or the config is wrong
  3  could not tell, so nothing was started";

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = HELP)]
#[command(mut_arg("command", |arg| arg.required(false)))]
#[command(mut_arg("detach", |arg| arg.hide(true)), mut_arg("single", |arg| arg.hide(true)))]
pub struct Args {
    /// Say what is not running, and start nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    keep: KeepArgs,
    #[command(flatten)]
    run: run::Args,
}

#[derive(Default, Serialize)]
pub struct Body {
    jobs: Vec<Row>,
    #[serde(skip)]
    news: Option<bool>,
}

#[derive(Serialize)]
struct Row {
    name: JobName,
    ok: Answer,
    verdict: &'static str,
    pids: Vec<Pid>,
    detail: String,
}

pub fn run(args: Args, given: &clap::ArgMatches, cx: &Context) -> anyhow::Result<Report<Body>> {
    let (errand, mut wanted, mut mistakes) = (detach::errand(), Vec::new(), Vec::new());
    if !args.run.command.is_empty() {
        let named = ConfiguredJob::named_by(&args.run, given, cx)?;
        wanted.push(named.map_or((args.run, args.keep), |job| (job.run, job.keep)));
    } else {
        let config = cx.config().map_err(Usage::from)?;
        anyhow::ensure!(
            args.run.name.is_none() && args.keep.program.is_none(),
            Usage::new("give the command to start, after --")
        );
        if !args.dry_run {
            config.permit_action().map_err(Usage::from)?;
        }
        let jobs = config
            .jobs
            .iter()
            .filter_map(|section| ConfiguredJob::read_under(section, given).map_err(|it| mistakes.push(it)).ok());
        wanted.extend(jobs.filter(|job| job.keep_alive).map(|job| (job.run, job.keep)));
    }

    // A mistake in one job's section does not leave the others down.
    let mut reports = Vec::new();
    for (run, keep) in wanted {
        match Start::of(&run, cx) {
            Err(mistake) => mistakes.push(mistake),
            Ok(start) if errand.is_some_and(|name| name != start.plan.name.as_str()) => {}
            Ok(mut start) if errand.is_some() => as_a_watchdog(&mut start).take_over(cx),
            Ok(start) => {
                let name = start.plan.name.clone();
                let report = keep_alive(start, &run, &keep, args.dry_run, cx)
                    .unwrap_or_else(|cause| unknown(&name, vec![cause]));
                if !args.dry_run && report.verdict != Verdict::Running {
                    cx.journal_report("ensure", Some(&name), &report);
                }
                if !args.dry_run && keep.ready.is_some() {
                    note_readiness(&name, &report, cx);
                }
                reports.push((name, report));
            }
        }
    }
    let Some(mistake) = mistakes.into_iter().next() else { return Ok(gather(reports)) };
    let done: Vec<String> = reports.iter().map(|(_, it)| output::digest(it)).collect();
    Ok(Report::new(Verdict::Usage, mistake, gather(reports).body).notes(done))
}

/// `status` runs no command of the user's, so it goes by this.
fn note_readiness(name: &JobName, report: &Report<Kept>, cx: &Context) {
    let Ok(notes) = cx.dir().map(StateDir::notes::<Unready>) else { return };
    match report.verdict {
        Verdict::NotReady => _ = notes.set(&name.file_name(), &Unready { at: clock::wall() }),
        Verdict::Running | Verdict::Started => _ = notes.remove(&name.file_name()),
        _ => {}
    }
}

fn unknown(name: &JobName, gaps: Vec<Blind>) -> Report<Kept> {
    Report::bare(Verdict::Unknown, format!("whether {name} may be started, so it was not")).blind(gaps)
}

/// The worst of the jobs leads.
fn gather(mut reports: Vec<(JobName, Report<Kept>)>) -> Report<Body> {
    reports.sort_by_key(|(_, it)| {
        std::cmp::Reverse((it.verdict.answer(), !it.body.is_paused, it.verdict == Verdict::Started))
    });
    let Some((_, worst)) = reports.first() else {
        let nothing =
            Blind::new("the config", "no [job.NAME] has keep-alive = true").fix("add one, or give a command after --");
        return Report::bare(Verdict::Unknown, "what to keep alive").blind([nothing]);
    };
    let news = reports.iter().any(|(_, it)| it.verdict != Verdict::Running && !it.body.is_paused);
    let is_alike = |(_, it): &&(JobName, Report<Kept>)| it.verdict == worst.verdict;
    let summary = match &reports[..] {
        [_] => worst.summary.clone(),
        all if all.iter().all(|it| is_alike(&it)) => words::list(all.iter().map(|(name, _)| name)),
        all => {
            let worst: Vec<&JobName> = all.iter().filter(is_alike).map(|(name, _)| name).collect();
            format!("{} ({} of {})", words::list(&worst), worst.len(), words::count(all.len(), "job"))
        }
    };
    let mut report = Report::new(worst.verdict, summary, Body { jobs: Vec::new(), news: Some(news) });
    let is_alone = reports.len() == 1;
    for (name, it) in reports {
        report
            .notes
            .extend(it.notes.iter().map(|note| if is_alone { note.clone() } else { format!("{name}: {note}") }));
        report.fix = report.fix.or(it.fix);
        report.blind.extend(it.blind);
        report.body.jobs.push(Row {
            name,
            ok: it.verdict.answer(),
            verdict: it.verdict.word(),
            pids: it.body.pids,
            detail: it.summary,
        });
    }
    report.blind([])
}

impl output::Body for Body {
    fn tables(&self) -> Vec<Table> {
        let rows = self
            .jobs
            .iter()
            .filter(|_| self.jobs.len() > 1)
            .map(|it| [it.name.to_string(), it.verdict.to_owned(), it.detail.clone()]);
        vec![Table::new([Column::text("JOB"), Column::text("STATE"), Column::text("DETAIL").minor()], rows)]
    }

    fn is_news(&self) -> Option<bool> {
        self.news
    }
}
