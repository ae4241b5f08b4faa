//! `fleet log`: what every action did.

mod summary;

use std::fs::File;
use std::sync::Arc;

use anyhow::Context as _;
use serde::Serialize;

use self::summary::Summary;
use super::shared::{CeilingArgs, RunState, spelled_right, yes_or_no};
use super::{Context, budget};
use crate::model::{Answer, Blind, Gaps, JobName, Positive, Report, Span, Verdict, words};
use crate::output::{self, Column, Gauge, Metric, Raw, Table};
use crate::process::{Purpose, Selection, Selector};
use crate::store::{Cursor, Entry};
use crate::sys::clock;

const HELP: &str = "\
Examples:
  fleet log --summary              The morning report
  fleet log --since 12h --follow   Last night, and then each entry as it comes
  fleet log --job night --failed   What went wrong with one job
  fleet log --output night         What a detached job printed

Exit status:
  0  the journal was read in full
  2  the command line is wrong
  3  some of it could not be read; the rest is shown";

pub const LOOKS: Span = Span::millis(250);
/// How far back a summary goes.
const NIGHT: Span = Span::secs(86_400);
/// How many old entries a follower is shown.
const TAIL: usize = 10;

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// Only entries from this long ago on
    #[arg(long, value_name = "DURATION")]
    since: Option<Positive<Span>>,
    /// Only entries about this job
    #[arg(long, value_name = "NAME")]
    job: Option<JobName>,
    /// The same as --job
    #[arg(conflicts_with_all = ["job", "output"])]
    name: Option<JobName>,
    /// Only what failed, was refused, or could not be told
    #[arg(long)]
    failed: bool,
    /// Each run, how it ended and what it used; then each pause, recycle, stall and decision [default: --since 24h]
    #[arg(long)]
    summary: bool,
    /// Go on printing entries as they are written
    #[arg(long, conflicts_with = "summary")]
    pub follow: bool,
    /// Print this detached job's output instead of the journal
    #[arg(long, value_name = "NAME", conflicts_with_all = ["since", "job", "failed", "summary", "follow"])]
    output: Option<JobName>,
}

#[derive(Default, Serialize)]
pub struct Body {
    entries: Vec<Entry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<String>,
    #[serde(skip)]
    file: Option<Arc<File>>,
    #[serde(flatten)]
    summary: Option<Summary>,
    /// Whether it is one batch of many, to be shown as bare lines.
    #[serde(skip)]
    is_batch: bool,
}

impl Args {
    fn job(&self) -> Option<&JobName> {
        self.job.as_ref().or(self.name.as_ref())
    }

    fn wants(&self, entry: &Entry) -> bool {
        self.job().is_none_or(|job| entry.job.as_ref() == Some(job)) && !(self.failed && entry.ok == Answer::Yes)
    }
}

pub struct Follower {
    args: Args,
    cursor: Option<Cursor>,
    gaps: Vec<Blind>,
}

impl Follower {
    pub fn new(args: Args) -> Self {
        Self { args, cursor: None, gaps: Vec::new() }
    }

    /// What has been written since the last call, if anything has.
    pub fn news(&mut self, cx: &Context) -> Option<Report<Body>> {
        let (is_first, since) = (self.cursor.is_none(), self.args.since.map(|since| clock::ago(since.get())));
        let read =
            cx.dir().and_then(|dir| dir.entries(self.cursor.get_or_insert_default(), since, |it| self.args.wants(it)));
        let (mut entries, mut gaps) = read.unwrap_or_else(|cause| (Vec::new(), vec![cause]));
        if is_first && since.is_none() {
            entries.drain(..entries.len().saturating_sub(TAIL));
        }
        gaps.retain(|gap| !self.gaps.contains(gap));
        self.gaps.extend(gaps.iter().cloned());
        let is_news = !entries.is_empty() || !gaps.is_empty();
        let listed = words::count(entries.len(), "entry");
        is_news.then(|| report(listed, Body { entries, is_batch: true, ..Body::default() }, gaps))
    }
}

pub fn run(args: Args, cx: &Context) -> anyhow::Result<Report<Body>> {
    if let Some(name) = &args.output {
        return job_output(name, cx).with_context(|| format!("what {name} printed"));
    }
    let window = args.since.map(Positive::get).or(args.summary.then_some(NIGHT));
    let read = |dir: &'_ crate::store::StateDir| {
        dir.entries(&mut Cursor::default(), window.map(clock::ago), |it| args.wants(it))
    };
    let (dir, (entries, mut gaps)) =
        cx.dir().and_then(|dir| Ok((dir, read(dir)?))).context("what the journal holds")?;
    gaps.extend(args.job().filter(|_| entries.is_empty()).and_then(|name| spelled_right(name, dir).err()));
    if let Some(window) = window.filter(|_| args.summary) {
        // A lost job of which nothing is left is selected only by its name.
        let jobs = gaps.keep(dir.job_ids()).into_iter().flatten().map(|id| id.name).collect();
        let mut selection = Selection::new(
            &Selector { all_jobs: true, jobs, ..Selector::default() },
            cx.maybe_dir(),
            Purpose::Question,
        );
        selection.ended.clear();
        selection.jobs.retain(|it| args.job().is_none_or(|name| name == it.job.name()));
        let spent = budget::of(&selection, CeilingArgs::default(), Vec::new(), cx);
        let judged =
            spent.body.runs.into_iter().map(|row| (row.ok.max((row.run.state != RunState::Lost).into()), row.run));
        let under_way = judged.filter(|&(ok, _)| !(args.failed && ok == Answer::Yes));
        let summary = Summary::of(&entries, under_way.map(|(ok, run)| (run, ok)).collect());
        gaps.extend(selection.gaps);
        let (listed, ended) = (format!("{}, in {window}", summary.headline()), summary.gaps_of_ended());
        // Each run has an `ok` of its own, so what its totals lack is listed and changes no verdict.
        let report = report(listed, Body { entries, summary: Some(summary), ..Body::default() }, gaps);
        return Ok(report.blind(spent.blind).blind(ended));
    }
    let mut listed = words::count(entries.len(), "entry");
    listed.extend(entries.is_empty().then(|| format!(" in {}", dir.path().display())));
    Ok(report(listed, Body { entries, ..Body::default() }, gaps))
}

fn report(listed: String, body: Body, gaps: Vec<Blind>) -> Report<Body> {
    match gaps.is_empty() {
        true => Report::new(Verdict::Listed, listed, body),
        false => Report::new(Verdict::Unknown, format!("what else happened, besides {listed}"), body).blind(gaps),
    }
}

fn cells(entry: &Entry) -> [String; 6] {
    let job = entry.job.as_ref().map_or("-", JobName::as_str);
    [&entry.time.to_string(), &entry.action, job, yes_or_no(entry.ok), &entry.by, &entry.detail].map(str::to_owned)
}

fn job_output(name: &JobName, cx: &Context) -> anyhow::Result<Report<Body>> {
    let dir = cx.dir()?;
    let running = dir.jobs_where(|other| other == name)?.into_iter().rev().find_map(|job| job.record.ok()?.output);
    let path = match running {
        Some(path) => path.into(),
        None => dir.last_run(name)?.and_then(|run| run.output).map_or_else(|| dir.output_path(name), Into::into),
    };
    let file =
        dir.read_output(name, &path).map_err(|cause| cause.fix("only a job run with --detach has its output kept"))?;
    let path = path.display().to_string();
    Ok(Report::new(
        Verdict::Listed,
        format!("its output is in {path}"),
        Body { output: Some(path), file: Some(file.into()), ..Body::default() },
    ))
}

impl output::Body for Body {
    fn tables(&self) -> Vec<Table> {
        if let Some(summary) = &self.summary {
            return summary.tables();
        }
        let columns = [
            Column::text("TIME"),
            Column::text("ACTION"),
            Column::text("JOB").minor(),
            Column::text("OK").minor(),
            Column::text("BY").minor(),
            Column::text("DETAIL"),
        ];
        vec![Table::new(columns, self.entries.iter().map(cells))]
    }

    fn is_news(&self) -> Option<bool> {
        self.entries.iter().any(|entry| entry.ok != Answer::Yes).then_some(true)
    }

    fn raw(&self) -> Option<Raw> {
        if self.is_batch {
            let lines: String =
                self.entries.iter().map(|entry| format!("{}\n", output::escape(&cells(entry).join("  ")))).collect();
            return Some(Box::new(std::io::Cursor::new(lines)));
        }
        Some(Box::new(self.file.clone()?))
    }

    fn metrics(&self) -> Vec<Metric> {
        const FAILURES: Gauge =
            Gauge::new("journal_failures", "Entries that failed, were refused or could not be told.");
        vec![FAILURES.is(self.entries.iter().filter(|entry| entry.ok != Answer::Yes).count() as f64)]
    }
}
