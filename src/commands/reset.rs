//! `fleet reset`: clear a name's fuse, its hold, a lost run and any damaged state.

use serde::Serialize;

use super::Context;
use crate::control::lost;
use crate::model::{Blind, JobName, Reading, Report, Verdict, words};
use crate::output;
use crate::process::SurveyedJob;
use crate::store::{Ending, Event, StateDir};
use crate::sys::table::ProcessTable;

const HELP: &str = "\
Examples:
  fleet reset night      Let `fleet ensure` start it again, or clear its loss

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
    /// Reset a fuse or a hold even from inside a job
    #[arg(long)]
    force: bool,
}

#[derive(Default, Serialize)]
pub struct Body {
    cleared: Vec<String>,
}

impl output::Body for Body {}

pub fn run(Args { name, force }: Args, cx: &Context) -> anyhow::Result<Report<Body>> {
    let (mut cleared, mut notes) = (Vec::new(), Vec::new());
    Ok(match cx.dir_to_act_on().and_then(|dir| clear(dir, &name, force, cx, &mut cleared, &mut notes)) {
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
    force: bool,
    cx: &Context,
    cleared: &mut Vec<String>,
    notes: &mut Vec<String>,
) -> Reading<bool> {
    let (jobs, last) = (dir.jobs_where(|other| other == name)?, dir.last_run(name));
    let is_barred = dir.held(name).map_or(true, |held| held.is_some())
        || dir.fuse(name).map_or(true, |fuse| !fuse.starts.is_empty());
    if let (Some(job), true, false) = (cx.parent()?, is_barred, force) {
        return Err(Blind::new(format_args!("job {}", job.name()), "a job may not reset a fuse or a hold")
            .fix("do it from outside, or pass --force"));
    }
    cleared.extend(dir.clear_fuse(name)?.then(|| "its fuse".to_owned()));
    cleared.extend(dir.lift_hold(name)?.then(|| "its hold".to_owned()));
    for mut surveyed in jobs.iter().cloned().map(SurveyedJob::new) {
        let (job, left) = (&mut surveyed.job, surveyed.census.members.len());
        let is_damaged = job.record.is_err() || job.history_gap.is_some();
        let is_supervised =
            job.supervised == Ok(true) || ProcessTable::get()?.recheck(job.id.supervisor).is_ok_and(|it| it.is_alive());
        if is_damaged && (is_supervised || left > 0) {
            let cause = Blind::new(format_args!("job {name}"), "its files are damaged, and it is still running");
            return Err(cause.fix(job.repair()));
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
    let is_damaged = match dir.last_run(name) {
        Err(unread) if unread.may_pass => return Err(unread.fix("try again once that is put right")),
        run => run.map_or(true, |run| run.is_some_and(|run| run.rests_on_damage())),
    };
    if is_damaged {
        dir.forget_run(name)?;
        cleared.push("the damaged record of its last run".to_owned());
    }
    let is_configured = cx.config().is_ok_and(|config| config.jobs.iter().any(|section| section.name == name.as_str()));
    Ok(is_barred || is_configured || !jobs.is_empty() || !matches!(last, Ok(None)))
}
