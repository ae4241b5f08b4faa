//! `fleet beat`: say that a job is making progress.

use anyhow::Context as _;
use serde::Serialize;

use super::Context;
use crate::model::{Blind, JobId, JobName, Report, Verdict, words};
use crate::output::{self, Raw};
use crate::sys::clock;

const HELP: &str = "\
Examples:
  fleet run --beat 10m -- sh -c 'while ./step.sh; do fleet beat; done'
  fleet beat --job night      From outside, such as a container that the job drives

Exit status:
  0  recorded; nothing is printed
  1  there is no such job, or the heartbeat could not be written
  2  the command line is wrong
  3  could not tell which job is meant";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// Beat for the running jobs of this name [default: the jobs around the caller]
    #[arg(long, value_name = "NAME")]
    job: Option<JobName>,
}

/// The jobs that heard it. `spend` answers with this too.
#[derive(Default, Serialize)]
pub struct Body {
    pub(super) jobs: Vec<JobName>,
}

impl output::Body for Body {
    /// Standard output is the job's own.
    fn raw(&self) -> Option<Raw> {
        Some(Box::new(std::io::empty()))
    }
}

pub fn run(args: Args, cx: &Context) -> anyhow::Result<Report<Body>> {
    let found = match &args.job {
        Some(name) => cx.dir().and_then(|dir| {
            Ok(Some((dir.clone(), dir.job_ids()?.into_iter().filter(|id| id.name == *name).collect())))
        }),
        None => cx.own_lineage(),
    };
    let found: Option<(_, Vec<JobId>)> = found.context("which job the heartbeat is for")?;
    let beaten =
        match (found.filter(|(_, ids)| !ids.is_empty()), &args.job) {
            (Some((dir, ids)), _) => {
                let living = ids.into_iter().filter(|id| dir.has_job(id));
                living.map(|id| dir.beat(&id, clock::now()).map(|()| id.name)).collect()
            }
            (None, Some(name)) => Err(Blind::new(format_args!("job {name}"), "it is not running")),
            (None, None) => Err(Blind::new("this command", "it is not inside a job")
                .fix("start it with `fleet run --beat 10m -- COMMAND`")),
        };
    Ok(match beaten {
        Ok(jobs) => Report::new(Verdict::Ok, format!("heartbeat for {}", words::list(&jobs)), Body { jobs }),
        Err(cause) => Report::bare(Verdict::Failed, "no heartbeat was recorded").because(cause),
    })
}
