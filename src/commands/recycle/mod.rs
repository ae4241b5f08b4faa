//! `fleet recycle`: replace it with an identical fresh one.

mod unit;

use serde::Serialize;

use self::unit::{Fate, Terms};
use super::Context;
use super::shared::{AimArgs, FuseArgs, ProcessRow, awaiting_the_end, cell, unreachable_fuse};
use crate::model::{Allowance, Answer, Blind, Pid, Report, Verdict, words};
use crate::output::{self, Column, Table};
use crate::process::Purpose;
use crate::store::Job;
use crate::sys::platform::Platform;

const HELP: &str = "\
Examples:
  fleet recycle night                                 Same command, limits, slot and spend
  fleet recycle -q chromium --if-over 2G --for 5m     For cron: a browser that fleet never started
  fleet recycle worker.py --dry-run                   Could it be replaced?

Exit status:
  0  recycled, or there was no need
  1  failed or refused; the first line says whether it is still running
  2  the command line is wrong
  3  could not tell, or the selector matches nothing";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    #[command(flatten)]
    pub aim: AimArgs,
    #[command(flatten)]
    fuse: FuseArgs,
}

#[derive(Default, Serialize)]
pub struct Body {
    units: Vec<Row>,
    /// In a dry run or an ambiguity, those that would be stopped.
    processes: Vec<ProcessRow>,
    #[serde(skip)]
    news: Option<bool>,
}

#[derive(Serialize)]
struct Row {
    name: String,
    ok: Answer,
    old_pid: Option<Pid>,
    new_pid: Option<Pid>,
    detail: String,
}

pub fn run(Args { aim, fuse }: Args, cx: &Context) -> anyhow::Result<Report<Body>> {
    if let Err(cause) = Platform::get().require_signals("fleet recycle") {
        let fix = "find it with `fleet ps --pids`, and end it with taskkill";
        return Ok(Report::bare(Verdict::Refused, "nothing was recycled").because(cause.fix(fix)));
    }
    let (dry_run, rating) = (aim.dry_run, fuse.rating(Allowance::None));
    let mut aim = aim.aim("recycle", Purpose::Replacement, cx)?;
    if let Some(summary) = aim.unneeded {
        return Ok(Report::bare(Verdict::Unneeded, summary).notes(aim.notes));
    }
    let processes = if dry_run || aim.ambiguity.is_some() { aim.listing(cx) } else { Vec::new() };
    let mut body = Body { processes, ..Body::default() };
    let dir = match aim.ambiguity.take().map_or_else(|| cx.dir_to_act_on(), Err) {
        Ok(dir) => dir,
        Err(cause) => return Ok(Report::new(Verdict::Failed, "nothing was stopped", body).because(cause)),
    };

    let _notice = cx.if_slow(awaiting_the_end(&aim));
    let mut terms = Terms::new(dir, std::mem::take(&mut aim.graces), fuse, dry_run);
    let not_running = aim
        .ended
        .iter()
        .map(|name| Blind::new(format_args!("job {name}"), "it is not running, so there is nothing to copy"));
    let (mut causes, mut only_paused): (Vec<Blind>, _) =
        (std::mem::take(&mut aim.protected).into_iter().chain(not_running).collect(), true);
    only_paused &= causes.is_empty();
    for unit in
        std::mem::take(&mut aim.units).into_iter().filter(|unit| !unit.job.as_ref().is_some_and(Job::is_waiting))
    {
        let (name, old_pid) = (unit.name.clone(), unit.root());
        let fate = terms.recycle(unit, &aim, cx).unwrap_or_else(Fate::Unknown);
        only_paused &= matches!(fate, Fate::Paused(_));
        let (ok, new_pid, detail) = match fate {
            Fate::Replaced(pid) => (Answer::Yes, Some(pid), format!("is now pid {pid}")),
            Fate::Replaceable => (Answer::Yes, None, "could be recycled".to_owned()),
            Fate::Paused(pause) => {
                causes.push(Blind::new("no replacement could start", pause));
                (Answer::No, None, "was left running".to_owned())
            }
            Fate::Refused(cause) => {
                let otherwise = || {
                    format!(
                        "let what started it start it again, after: fleet stop {} --if-over SIZE",
                        words::quoted(&name)
                    )
                };
                causes.push(Blind { fix: cause.fix.clone().or_else(|| Some(otherwise())), ..cause });
                (Answer::No, None, "was left running".to_owned())
            }
            Fate::Failed(effect, cause) => {
                causes.push(cause);
                (Answer::No, None, effect.to_owned())
            }
            Fate::Unknown(gap) => {
                aim.gaps.push(gap);
                (Answer::Unknown, None, "may not have been recycled".to_owned())
            }
        };
        body.units.push(Row { name, ok, old_pid, new_pid, detail });
    }

    body.units.sort_by_key(|row| std::cmp::Reverse(row.ok));
    let verdict = match (Answer::from(causes.is_empty()).unless_any(&aim.gaps), body.units.is_empty()) {
        (Answer::Yes, true) => Verdict::Unneeded,
        (answer, _) => answer.verdict(if dry_run { Verdict::DryRun } else { Verdict::Recycled }, Verdict::Failed),
    };
    let summary = if body.units.is_empty() {
        "nothing was recycled".to_owned()
    } else {
        words::list(body.units.iter().map(|row| format!("{} {}", row.name, row.detail)))
    };
    body.news = (!body.units.is_empty() && aim.gaps.is_empty()).then_some(!only_paused);
    let report = causes.into_iter().fold(Report::new(verdict, summary, body), Report::because);
    Ok(report.notes(aim.notes).notes(terms.notes).notes(unreachable_fuse(rating)).blind(aim.gaps))
}

impl output::Body for Body {
    fn tables(&self) -> Vec<Table> {
        let columns = [Column::text("UNIT"), Column::number("WAS"), Column::text("RESULT")];
        let rows = self
            .units
            .iter()
            .filter(|_| self.units.len() > 1)
            .map(|it| [it.name.clone(), cell(it.old_pid), it.detail.clone()]);
        vec![Table::new(columns, rows), ProcessRow::table(&self.processes)]
    }

    fn is_news(&self) -> Option<bool> {
        self.news
    }
}
