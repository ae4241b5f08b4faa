//! `fleet gate`: may work start?

use std::path::Path;

use anyhow::Context as _;
use serde::Serialize;

use super::Context;
use super::shared::describe_pause;
use crate::model::{Allowance, Blind, JobName, Moment, Reading, Report, Span, Verdict};
use crate::output;
use crate::store::{Origin, Pause, StateDir};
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
    #[arg(long, value_name = "DURATION", default_value = "none")]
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
}

pub fn run(args: Args, cx: &Context) -> anyhow::Result<Report<Body>> {
    let look = || -> Reading<(&StateDir, Option<Pause>)> {
        let dir = cx.dir()?;
        let pause = args.job.as_ref().map_or_else(|| dir.switch(None).read(), |name| dir.pause_of(name))?;
        // A mistyped or unmounted directory has no switch in it either.
        if pause.is_none() && dir.origin() == Origin::Explicit && !dir.path().parent().is_none_or(Path::is_dir) {
            return Err(Blind::new(dir.path().display(), "the directory above it does not exist")
                .fix("check --dir or FLEET_DIR"));
        }
        Ok((dir, pause))
    };
    let mut seen = look();
    if matches!(seen, Ok((_, Some(_)))) && args.wait != Allowance::None {
        clock::poll_until(args.wait.most().map_or(Moment::NEVER, |wait| clock::now() + wait), || {
            seen = look();
            !matches!(seen, Ok((_, Some(_))))
        });
    }
    let (dir, pause) = seen.context("whether work may start")?;

    let is_own = pause.is_some() && args.job.is_some() && dir.switch(None).read() == Ok(None);
    let path = dir.switch(args.job.as_ref().filter(|_| is_own)).path().display().to_string();
    let report = match &pause {
        Some(pause) => Report::bare(Verdict::Closed, describe_pause(pause)),
        None => Report::bare(Verdict::Open, "work may start"),
    };
    Ok(Report { body: Body { path: Some(path.clone()), pause }, ..report }.note(format!("switch: {path}")))
}

/// systemd skips a unit quietly on any code from 1 to 254, and fails it only on 255.
pub fn exit_code(systemd: bool, code: u8) -> u8 {
    if systemd && code > 1 { 255 } else { code }
}
