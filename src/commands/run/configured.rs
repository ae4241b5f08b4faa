//! `[job.NAME]`: the flags of `fleet run`, and the keys that only make sense in a config.

use clap::ArgMatches;

use super::Args;
use crate::model::{Allowance, JobName, Positive, Span, Usage};
use crate::store::Section;

#[derive(clap::Args)]
#[group(skip)]
struct Keys {
    #[command(flatten)]
    run: Args,
    #[arg(long)]
    every: Option<Positive<Span>>,
    #[arg(long, requires = "every")]
    late: Option<Allowance<Span>>,
}

pub struct ConfiguredJob {
    pub name: JobName,
    keys: Keys,
}

impl ConfiguredJob {
    pub fn read(section: &Section) -> Result<Self, Usage> {
        Self::read_under(section, &ArgMatches::default())
    }

    /// With the flags that were `given` in place of its own.
    pub(super) fn read_under(section: &Section, given: &ArgMatches) -> Result<Self, Usage> {
        let mut keys: Keys = section.parse_under(given)?;
        let own = || section.name.parse().map_err(|why| section.error("", why));
        let name = keys.run.name.clone().map_or_else(own, Ok)?;
        keys.run.name = Some(name.clone());
        Ok(Self { name, keys })
    }

    pub fn into_args(self) -> Args {
        self.keys.run
    }

    /// How often it should run, and how late it may be.
    pub fn schedule(&self) -> Option<(Span, Span)> {
        let every = self.keys.every?.get();
        Some((every, self.keys.late.map_or(Some(Span(every.0 / 10)), Allowance::most)?))
    }
}
