//! `fleet stalled`: is all work moving?

mod everything;
mod report;
mod watch;

pub use everything::check_all;
pub use report::{Body, outcome};

pub use self::watch::Watch;
use super::Context;
use crate::check::calendar::Calendar;
use crate::check::finding::Outcome;
use crate::model::{Positive, Report, Span, Usage};

const HELP: &str = "\
Examples:
  fleet stalled                        Every job, and every watch in the config
  fleet stalled -q --allow-empty       For cron: prints only trouble
  fleet stalled --watch desires --why  One watch, with the evidence for each item
  fleet stalled file out.csv --window 10m

Exit status:
  0  clear
  1  stalled
  2  the command line or the config is wrong
  3  could not tell, or there is nothing to watch";

pub const LINGER: &str = "1m";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    #[command(subcommand)]
    one: Option<Watch>,
    /// Check only this watch from the config
    #[arg(long = "watch", value_name = "NAME")]
    only: Vec<String>,
    /// How long a job's leftovers may be idle before it counts as lingering
    #[arg(long, value_name = "DURATION", default_value = LINGER)]
    linger: Positive<Span>,
    /// Accept having nothing to watch, which is otherwise "could not tell"
    #[arg(long)]
    allow_empty: bool,
    /// Show how each item stands, and the evidence for that
    #[arg(long, global = true)]
    why: bool,
}

/// One check's outcome, with the name of the watch if it came from the config.
pub struct Checked {
    pub watch: Option<String>,
    pub outcome: Outcome,
}

pub fn run(args: Args, cx: &Context) -> anyhow::Result<Report<Body>> {
    let _notice = cx.if_slow("still reading");
    let checks = match args.one {
        Some(mut watch) => {
            anyhow::ensure!(args.only.is_empty(), Usage::new("give --watch, or wants, tasks or file, but not both"));
            watch.allow_empty(args.allow_empty);
            watch.validate()?;
            let mut gaps = Vec::new();
            let calendar = Calendar::read(cx.maybe_dir(), &mut gaps);
            vec![watch.check(None, &calendar, &gaps, cx)]
        }
        None => {
            let (checks, mistakes) = check_all(&args.only, args.linger, args.allow_empty, cx);
            // A mistake in the config is the answer only if it would hide no finding.
            if let (Some(mistake), true) =
                (mistakes.into_iter().next(), checks.iter().all(|it| it.outcome.findings.is_empty()))
            {
                return Err(mistake.into());
            }
            checks
        }
    };
    Ok(report::of(checks, args.why, cx))
}
