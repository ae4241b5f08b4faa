//! `fleet wait`: block until it has ended.

use serde::Serialize;

use super::Context;
use super::shared::{EmptyArgs, SelectorArgs};
use crate::model::{Blind, Limit, Moment, Pid, ProcessId, Report, Span, Usage, Verdict, words};
use crate::output;
use crate::process::{Purpose, Selection, Selector};
use crate::sys::clock;
use crate::sys::handle::Handle;
use crate::sys::table::{ProcessTable, Unread};

const HELP: &str = "\
Examples:
  fleet wait night && ./report.sh        After the job's last process has ended
  fleet wait train.py --timeout 6h       Any program, job or not
  fleet wait backup.sh --others --allow-empty

Exit status:
  0  gone
  1  timeout
  2  the command line is wrong
  3  could not tell, or the selector matches nothing to begin with";

/// How often the selector is applied afresh while the same processes go on running.
const RESCAN: Span = Span::secs(2);
/// How long a gap in an otherwise empty view is given to close.
const CLEARING: Span = Span::millis(300);

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    #[command(flatten)]
    selector: SelectorArgs,
    #[command(flatten)]
    empty: EmptyArgs,
    /// Give up after this long
    #[arg(long, value_name = "DURATION", default_value = "unlimited")]
    timeout: Limit<Span>,
}

#[derive(Default, Serialize)]
pub struct Body {
    waited_seconds: Option<Span>,
    /// The processes that were still running at the timeout.
    remaining: Vec<Pid>,
}

impl output::Body for Body {}

pub fn run(args: Args, cx: &Context) -> anyhow::Result<Report<Body>> {
    let mut selector = Selector::from(args.selector);
    anyhow::ensure!(
        selector.chooses(),
        Usage::new("say what to wait for: a NAME, --job, --jobs, --agents, --pid or --match")
    );
    let (what, began) = (selector.to_string(), clock::now());
    let deadline = args.timeout.get().map_or(Moment::NEVER, |timeout| began + timeout);
    let report = |verdict, summary: String, remaining, gaps: Vec<Blind>| {
        Ok(Report::new(verdict, summary, Body { waited_seconds: Some(clock::now() - began), remaining }).blind(gaps))
    };

    let mut selection = select(&selector, cx);
    if let Some(own) = selection.jobs.iter().find(|job| job.census.includes_caller) {
        let name = own.job.name();
        anyhow::bail!(Usage::new(format!(
            "this is part of job {name}, so the wait could never end; for any others, add --others --allow-empty"
        )));
    }
    let typos = args.empty.gaps(&selection, &selector, cx);
    if selection.gaps.is_empty() && !typos.is_empty() {
        return report(Verdict::Unknown, format!("whether {what} has ended"), Vec::new(), typos);
    }
    let until = args.timeout.get().map(|timeout| format!(", for up to {timeout}")).unwrap_or_default();
    let (_notice, mut last_seen) = (cx.if_slow(format!("waiting for {what} to end{until}")), began);
    loop {
        let members = selection.jobs.iter().flat_map(|job| &job.census.members).map(|member| member.stat.id);
        let running: Vec<ProcessId> = selection.hits.iter().map(|hit| hit.process.stat.id).chain(members).collect();
        let mut gaps = selection.gaps;
        gaps.extend(
            selection
                .jobs
                .iter()
                .flat_map(|job| job.census.gaps.iter().cloned().chain(job.job.supervised.clone().err())),
        );
        let now = clock::now();
        if !running.is_empty() || selection.jobs.iter().any(|job| job.is_running()) {
            last_seen = now;
        } else if gaps.is_empty() {
            return report(Verdict::Gone, format!("{what}, after {}", now - began), Vec::new(), gaps);
        } else if now >= deadline || last_seen == began || now - last_seen > CLEARING {
            return report(Verdict::Unknown, format!("whether {what} has ended"), Vec::new(), gaps);
        }
        if now >= deadline {
            let is_waiting = running.is_empty() && selection.jobs.iter().all(|it| it.job.is_waiting());
            let summary = match words::count(running.len(), "process") {
                _ if is_waiting => format!("{what} is still waiting to start after {}", now - began),
                count => format!("{what} is still running after {} ({count})", now - began),
            };
            return report(Verdict::Timeout, summary, running.iter().map(|id| id.pid).collect(), gaps);
        }
        rest(&running, deadline.min(now + RESCAN), clock::poll_gap(now - began).min(Span::millis(20)));
        // A pid that has ended may be given to a stranger.
        let is_alive =
            |id: &&ProcessId| ProcessTable::get().is_ok_and(|it| it.recheck(**id).err() != Some(Unread::Gone));
        let alive: Vec<Pid> = running.iter().filter(is_alive).map(|id| id.pid).collect();
        selector.pids.retain(|pid| alive.contains(pid));
        selection = select(&selector, cx);
    }
}

/// Waiting for the job that one is in could never end, so that is left out.
fn select(selector: &Selector, cx: &Context) -> Selection {
    let mut selection = if selector.chooses() {
        Selection::new(selector, cx.maybe_dir(), Purpose::Question)
    } else {
        Selection::default()
    };
    if selector.all_jobs {
        selection.jobs.retain(|job| !job.census.includes_caller);
    }
    selection
}

/// Sleeps until all of `running` have ended or `until`, and at least for `least` if that is not known.
fn rest(running: &[ProcessId], until: Moment, least: Span) {
    let await_end =
        |id| Handle::open(ProcessTable::get().map_err(|_| Unread::Elsewhere)?, id)?.await_end(until - clock::now());
    let watched = running.iter().all(|&id| matches!(await_end(id), Ok(()) | Err(Unread::Gone)));
    if running.is_empty() || !watched {
        std::thread::sleep(least.min(until - clock::now()).0);
    }
}
