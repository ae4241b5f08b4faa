//! `fleet log`: what every action did.

use std::fs::File;

use anyhow::Context as _;
use serde::Serialize;

use super::Context;
use crate::model::{Answer, Blind, JobName, Positive, Report, Span, Verdict, words};
use crate::output::{self, Column, Raw, Table};
use crate::store::Entry;
use crate::sys::clock;

const HELP: &str = "\
Examples:
  fleet log --since 12h            Last night
  fleet log --job night --failed   What went wrong with one job
  fleet log --output night         What a detached job printed

Exit status:
  0  the journal was read in full
  2  the command line is wrong
  3  some of it could not be read; the rest is shown";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// Only entries from this long ago on
    #[arg(long, value_name = "DURATION")]
    since: Option<Positive<Span>>,
    /// Only entries about this job
    #[arg(long, value_name = "NAME")]
    job: Option<JobName>,
    /// Only what failed, was refused, or could not be told
    #[arg(long)]
    failed: bool,
    /// Print this detached job's output instead of the journal
    #[arg(long, value_name = "NAME", conflicts_with_all = ["since", "job", "failed"])]
    output: Option<JobName>,
}

#[derive(Default, Serialize)]
pub struct Body {
    entries: Vec<Entry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<String>,
    #[serde(skip)]
    file: Option<File>,
}

pub fn run(args: Args, cx: &Context) -> anyhow::Result<Report<Body>> {
    if let Some(name) = &args.output {
        return job_output(name, cx).with_context(|| format!("what {name} printed"));
    }
    let since = args.since.map(|since| clock::ago(since.get()));
    let wanted =
        |entry: &Entry| (args.job.is_none() || entry.job == args.job) && !(args.failed && entry.ok == Answer::Yes);
    let (dir, (entries, gaps)) =
        cx.dir().and_then(|dir| Ok((dir, dir.entries(since, wanted)?))).context("what the journal holds")?;

    let count = words::count(entries.len(), "entry");
    let (verdict, summary) = match (&gaps[..], &entries[..]) {
        ([], []) => (Verdict::Listed, format!("{count} in {}", dir.path().display())),
        ([], _) => (Verdict::Listed, count),
        _ => (Verdict::Unknown, format!("what else happened, besides {count}")),
    };
    Ok(Report::new(verdict, summary, Body { entries, ..Body::default() }).blind(gaps))
}

fn job_output(name: &JobName, cx: &Context) -> anyhow::Result<Report<Body>> {
    let dir = cx.dir()?;
    let running = dir.jobs_where(|other| other == name)?.into_iter().rev().find_map(|job| job.record.ok()?.output);
    let path = match running {
        Some(path) => path.into(),
        None => dir.last_run(name)?.and_then(|run| run.output).map_or_else(|| dir.output_path(name), Into::into),
    };
    let file = File::open(&path)
        .map_err(|error| Blind::io("read", &path, error).fix("only a job run with --detach has its output kept"))?;
    let path = path.display().to_string();
    Ok(Report::new(
        Verdict::Listed,
        format!("its output is in {path}"),
        Body { output: Some(path), file: Some(file), ..Body::default() },
    ))
}

impl output::Body for Body {
    fn tables(&self) -> Vec<Table> {
        let columns = [
            Column::text("TIME"),
            Column::text("ACTION"),
            Column::text("JOB").minor(),
            Column::text("OK").minor(),
            Column::text("BY").minor(),
            Column::text("DETAIL"),
        ];
        let cells = |entry: &Entry| {
            let ok = super::shared::yes_or_no(entry.ok);
            let job = entry.job.as_ref().map_or("-", JobName::as_str);
            [&entry.time.to_string(), &entry.action, job, ok, &entry.by, &entry.detail].map(str::to_owned)
        };
        vec![Table::new(columns, self.entries.iter().map(cells))]
    }

    fn is_news(&self) -> Option<bool> {
        self.entries.iter().any(|entry| entry.ok != Answer::Yes).then_some(true)
    }

    fn raw(&self) -> Option<Raw> {
        Some(Box::new(self.file.as_ref()?.try_clone().ok()?))
    }
}
