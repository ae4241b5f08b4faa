//! `fleet stalled`: is all work moving?

use anyhow::Context as _;
use serde::Serialize;

use super::Context;
use super::shared::cell;
use crate::check::stall::{self, Finding};
use crate::model::{Answer, Blind, Positive, Report, Span, Verdict, words};
use crate::output::{self, Column, Table};
use crate::store::Job;
use crate::sys::clock;

const HELP: &str = "\
Examples:
  fleet run --detach --beat 10m -- ./agent.sh    A job that must call `fleet beat`
  fleet stalled                                  Is any job silent, lost or lingering?
  fleet stalled -q --allow-empty                 For cron: prints only findings

Exit status:
  0  clear
  1  stalled
  2  the command line is wrong
  3  could not tell, or there is nothing to watch";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// How long a job's leftovers may be idle before it counts as lingering
    #[arg(long, value_name = "DURATION", default_value = "1m")]
    linger: Positive<Span>,
    /// Accept having nothing to watch, which is otherwise "could not tell"
    #[arg(long)]
    allow_empty: bool,
}

#[derive(Default, Serialize)]
pub struct Body {
    findings: Vec<Finding>,
    evidence: Evidence,
}

#[derive(Default, Serialize)]
struct Evidence {
    jobs: usize,
    jobs_with_heartbeat: usize,
}

pub fn run(args: Args, cx: &Context) -> anyhow::Result<Report<Body>> {
    let (dir, jobs) = cx.dir().and_then(|dir| Ok((dir, dir.jobs()?))).context("whether work is moving")?;
    let records = || jobs.iter().filter_map(|job| job.record.as_ref().ok());
    let evidence =
        Evidence { jobs: jobs.len(), jobs_with_heartbeat: records().filter(|record| record.beat.is_set()).count() };

    let mut gaps = Vec::new();
    if jobs.is_empty() && !args.allow_empty {
        let fix = "start one with `fleet run --beat 10m`, or pass --allow-empty";
        gaps.push(Blind::new(dir.path().display(), "no job is running there").fix(fix));
    }
    let findings: Vec<Finding> =
        jobs.iter().flat_map(|job| stall::findings(job.clone(), args.linger, &mut gaps)).collect();

    let answer = Answer::from(findings.is_empty()).unless_any(&gaps);
    let summary = match answer {
        Answer::No => words::list(findings.iter().map(|finding| format!("{} is {}", finding.id, finding.kind.word()))),
        _ if jobs.is_empty() => "there is nothing to watch".to_owned(),
        Answer::Unknown => "whether all work is moving".to_owned(),
        Answer::Yes => {
            format!("{}, {} with a heartbeat", words::count(jobs.len(), "job"), evidence.jobs_with_heartbeat)
        }
    };
    let paused: Vec<&Job> = jobs.iter().filter(|job| job.history.freeze.is_some()).collect();
    let mut notes = Vec::new();
    notes.extend(
        (!paused.is_empty())
            .then(|| format!("paused, which does not count: {}", words::list(paused.iter().map(|job| job.name())))),
    );
    let slept =
        records().map(|record| clock::slept() - record.slept_before).max().filter(|&slept| slept > Span::secs(1));
    notes.extend(slept.map(|slept| format!("the machine was suspended for {slept}, which does not count")));
    Ok(Report::new(answer.verdict(Verdict::Clear, Verdict::Stalled), summary, Body { findings, evidence })
        .notes(notes)
        .blind(gaps))
}

impl output::Body for Body {
    fn tables(&self) -> Vec<Table> {
        let columns =
            [Column::text("WHAT"), Column::text("FINDING").minor(), Column::number("FOR"), Column::text("DETAIL")];
        let cells = |it: &Finding| [it.id.clone(), it.kind.word().to_owned(), cell(it.for_seconds), it.detail.clone()];
        vec![Table::new(columns, self.findings.iter().map(cells))]
    }
}
