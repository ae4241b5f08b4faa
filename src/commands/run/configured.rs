//! `[job.NAME]`: the flags of `fleet run` and `fleet ensure`, and the keys that only make sense in a config.

use clap::ArgMatches;

use super::Args;
use crate::commands::Context;
use crate::commands::shared::user;
use crate::model::{Allowance, JobName, Positive, Reading, Span, Uid, Usage};
use crate::process::{Copies, Invocation};
use crate::store::{Job, Section};

#[derive(clap::Args)]
pub struct KeepArgs {
    /// Count any process of this program as it [default: the command's program, with its arguments]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub program: Option<String>,
    /// Count only this user's, which under hidepid is all that can be known
    #[arg(long, value_parser = user)]
    user: Option<Uid>,
    /// A shell command that succeeds if it is ready. Failing is reported, and is never a reason to restart
    #[arg(long, value_name = "COMMAND")]
    pub ready: Option<String>,
    /// How long that may take
    #[arg(long, value_name = "DURATION", default_value = "10s")]
    pub ready_timeout: Positive<Span>,
}

impl KeepArgs {
    pub fn copies(&self, run: &Args, cx: &Context) -> Copies {
        let command = Invocation::new(&run.command, run.cwd.as_deref());
        // Different commands may get the same name by default.
        let fingerprint = run.name.is_none().then(|| command.fingerprint());
        let mut copies = match &self.program {
            Some(program) => Copies::named(program.clone(), self.user),
            None => Copies::of(command, self.user),
        };
        (copies.fingerprint, copies.twins) = (fingerprint, twins(run, cx));
        copies
    }
}

/// The running jobs that have another table in the config, and perhaps the same program.
fn twins(run: &Args, cx: &Context) -> Reading<Vec<Job>> {
    let is_configured =
        |name: &JobName| cx.config().is_ok_and(|it| it.jobs.iter().any(|table| table.name == name.as_str()));
    let Some(Ok(own)) = run.name.as_ref().filter(|name| is_configured(name)).map(|_| run.plan()) else {
        return Ok(Vec::new());
    };
    let mut jobs = cx.dir()?.jobs_where(|name| *name != own.name && is_configured(name))?;
    jobs.retain(|job| job.record.as_ref().map_or(true, |record| record.program == own.program));
    Ok(jobs)
}

#[derive(clap::Args)]
#[group(skip)]
pub struct ConfiguredJob {
    #[command(flatten)]
    pub run: Args,
    #[command(flatten)]
    pub keep: KeepArgs,
    #[arg(long)]
    pub keep_alive: bool,
    #[arg(long)]
    every: Option<Positive<Span>>,
    #[arg(long, requires = "every")]
    late: Option<Allowance<Span>>,
}

impl ConfiguredJob {
    pub fn read(section: &Section) -> Result<Self, Usage> {
        Self::read_under(section, &ArgMatches::default())
    }

    /// With the flags that were `given` in place of its own.
    pub fn read_under(section: &Section, given: &ArgMatches) -> Result<Self, Usage> {
        let mut job: Self = section.parse_under(given)?;
        let own = || section.name.parse().map_err(|why| section.error("", why));
        job.run.name = Some(job.run.name.clone().map_or_else(own, Ok)?);
        Ok(job)
    }

    /// The job that a command line's one word names, if it does. After `--`, a word is always a command.
    pub fn named_by(args: &Args, given: &ArgMatches, cx: &Context) -> Result<Option<Self>, Usage> {
        let (config, is_name) = (cx.config()?, args.command.len() == 1 && std::env::args_os().all(|word| word != "--"));
        let Some(section) = config.jobs.iter().find(|section| is_name && *section.name == args.command[0]) else {
            return Ok(None);
        };
        config.permit_action()?;
        Self::read_under(section, given).map(Some)
    }

    pub fn name(&self) -> &JobName {
        self.run.name.as_ref().expect("a configured job is named when it is read")
    }

    /// How often it should run, and how late it may be.
    pub fn schedule(&self) -> Option<(Span, Span)> {
        let every = self.every?.get();
        Some((every, self.late.map_or(Some(Span(every.0 / 10)), Allowance::most)?))
    }
}
