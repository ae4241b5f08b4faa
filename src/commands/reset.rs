//! `fleet reset`: clear a lost job, or a name's damaged state.

use serde::Serialize;

use super::Context;
use crate::control::lost;
use crate::model::{Blind, JobName, Reading, Report, Verdict, words};
use crate::output;
use crate::process::SurveyedJob;
use crate::store::{Ending, Event, StateDir};
use crate::sys::procfs::Procfs;

const HELP: &str = "\
Examples:
  fleet reset night      After `fleet stalled` has reported the job lost

Exit status:
  0  cleared, or there was nothing to clear
  1  it could not be cleared
  2  the command line is wrong
  3  could not tell, or there is no such job";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// The job's name
    pub name: JobName,
}

#[derive(Default, Serialize)]
pub struct Body {
    cleared: Vec<String>,
}

impl output::Body for Body {}

pub fn run(Args { name }: Args, cx: &Context) -> anyhow::Result<Report<Body>> {
    let (mut cleared, mut notes) = (Vec::new(), Vec::new());
    Ok(match cx.dir_to_act_on().and_then(|dir| clear(dir, &name, cx, &mut cleared, &mut notes)) {
        Err(cause) => Report::new(Verdict::Failed, format!("{name} was not reset"), Body { cleared }).because(cause),
        Ok(false) => Report::bare(Verdict::Unknown, format!("what to reset for {name}"))
            .blind([Blind::new(&name, "there is no job of that name")]),
        Ok(true) if cleared.is_empty() => Report::bare(Verdict::Ok, format!("{name} had nothing to clear")),
        Ok(true) => Report::new(Verdict::Ok, format!("{name}: cleared {}", words::list(&cleared)), Body { cleared })
            .notes(notes),
    })
}

/// Says whether the name is known.
fn clear(
    dir: &StateDir,
    name: &JobName,
    cx: &Context,
    cleared: &mut Vec<String>,
    notes: &mut Vec<String>,
) -> Reading<bool> {
    let (jobs, last) = (dir.jobs_where(|other| other == name)?, dir.last_run(name));
    if last.is_err() {
        dir.forget_run(name)?;
        cleared.push("the damaged record of its last run".to_owned());
    }
    for mut surveyed in jobs.iter().cloned().map(SurveyedJob::new) {
        let (job, left) = (&mut surveyed.job, surveyed.census.members.len());
        let is_damaged = job.record.is_err() || job.history_gap.is_some();
        let is_supervised =
            job.supervised == Ok(true) || Procfs::get()?.recheck(job.id.supervisor).is_ok_and(|it| it.is_alive());
        if is_damaged && (is_supervised || left > 0) {
            let cause = Blind::new(format_args!("job {name}"), "its files are damaged, and it is still running");
            return Err(cause.fix(format!("fleet stop --job {}, then reset it", name.quoted())));
        } else if is_supervised {
            continue;
        } else if left > 0 {
            job.note(Event::Acknowledged)?;
            notes.push(format!(
                "{} of it still running; to end that: fleet stop --job {}",
                words::count(left, "process"),
                name.quoted()
            ));
        } else {
            lost::retire(dir, &surveyed, Ending::Loss, &cx.journal())?;
        }
        cleared.push("a lost run".to_owned());
    }
    Ok(!jobs.is_empty() || !matches!(last, Ok(None)))
}
