//! `fleet gate`: may work start?

use anyhow::Context as _;
use serde::Serialize;

use super::Context;
use super::shared::describe_pause;
use crate::model::{Allowance, JobName, Moment, Reading, Report, Span, Verdict};
use crate::output::{self, Gauge, Metric};
use crate::store::{Pause, StateDir};
use crate::sys::clock;

const HELP: &str = "\
Examples:
  fleet gate -q && ./next-task.sh       Start only if the fleet is not paused
  fleet gate --wait 1h && ./task.sh     Sit out a pause of up to an hour
  ExecCondition=fleet gate --systemd    In a systemd unit

Exit status:
  0  open
  1  closed
  2  the command line is wrong
  3  could not tell (255 with --systemd)";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// Also heed a pause of this one name
    #[arg(long, value_name = "NAME")]
    job: Option<JobName>,
    /// Block for up to this long until it is open; or `none`, `unlimited`
    #[arg(long, alias = "timeout", value_name = "DURATION", default_value = "none")]
    wait: Allowance<Span>,
    /// Exit 255 for "could not tell", which ExecCondition= treats as a failure and not a skip
    #[arg(long)]
    pub systemd: bool,
}

#[derive(Default, Serialize)]
pub struct Body {
    path: Option<String>,
    pause: Option<Pause>,
}

impl output::Body for Body {
    fn is_news(&self) -> Option<bool> {
        self.pause.as_ref().map(|_| false)
    }

    fn metrics(&self) -> Vec<Metric> {
        vec![Gauge::PAUSED.says(self.path.as_ref().map(|_| self.pause.is_some()).into())]
    }
}

pub fn run(args: Args, cx: &Context) -> anyhow::Result<Report<Body>> {
    let look = || -> Reading<(&StateDir, Option<Pause>)> {
        let dir = cx.dir()?;
        let pause = dir.pause_for_start(args.job.as_ref())?;
        if pause.is_none() {
            dir.is_plausible()?;
        }
        Ok((dir, pause))
    };
    let mut seen = look();
    if matches!(seen, Ok((_, Some(_)))) && args.wait != Allowance::None {
        let _notice = cx.if_slow("paused; waiting for `fleet resume`");
        clock::poll_until(args.wait.most().map_or(Moment::NEVER, |wait| clock::now() + wait), || {
            seen = look();
            !matches!(seen, Ok((_, Some(_))))
        });
    }
    let (dir, pause) = seen.context("whether work may start")?;

    let is_own = pause.is_some() && args.job.is_some() && dir.switch(None).read() == Ok(None);
    let switch = dir.switch(args.job.as_ref().filter(|_| is_own));
    let path =
        switch.paths().find(|path| path.symlink_metadata().is_ok()).unwrap_or(switch.path()).display().to_string();
    let report = match &pause {
        Some(pause) => Report::bare(Verdict::Closed, describe_pause(pause)),
        None => Report::bare(Verdict::Open, "work may start"),
    };
    Ok(Report { body: Body { path: Some(path.clone()), pause }, ..report }.note(format!("switch: {path}")))
}

/// systemd skips a unit quietly on any code from 1 to 254, and fails it only on 255.
pub fn systemd_code(code: u8) -> u8 {
    if code > 1 { 255 } else { code }
}
