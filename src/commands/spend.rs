//! `fleet spend`: declare usage that no agent's log shows.

use anyhow::Context as _;

use super::Context;
use super::beat::Body;
use crate::model::{Blind, Count, Dollars, JobName, Quantity, Report, Verdict, words};
use crate::store::Declaration;

const HELP: &str = "\
Examples:
  fleet spend --tokens 12k --cost 0.04           After calling a model's API directly
  fleet spend --cost '$1.20' --helper transcribe

Exit status:
  0  charged to this job and every job around it; nothing is printed
  1  the caller is not inside a job, or it could not be recorded
  2  the command line is wrong
  3  could not tell which job the caller is in";

#[derive(clap::Args)]
#[command(after_help = HELP)]
#[command(group = clap::ArgGroup::new("amount").required(true).multiple(true))]
pub struct Args {
    /// How many tokens were used
    #[arg(long, value_name = "COUNT", value_parser = Count::parse, group = "amount")]
    tokens: Option<Count>,
    /// What it cost, in US dollars
    #[arg(long, value_name = "DOLLARS", value_parser = Dollars::parse, group = "amount")]
    cost: Option<Dollars>,
    /// Who spent it, for `fleet budget` [default: the job's name]
    #[arg(long, value_name = "NAME")]
    helper: Option<JobName>,
    /// On which model
    #[arg(long, value_name = "NAME")]
    model: Option<JobName>,
}

pub fn run(args: Args, cx: &Context) -> anyhow::Result<Report<Body>> {
    let failed = |cause| Ok(Report::bare(Verdict::Failed, "nothing was charged").because(cause));
    let Some((dir, ids)) = cx.own_lineage().context("which job to charge")? else {
        return failed(
            Blind::new("this command", "it is not inside a job").fix("start it with `fleet run -- COMMAND`"),
        );
    };
    let helper = args.helper.as_ref().or(ids.last().map(|id| &id.name)).map(ToString::to_string).unwrap_or_default();
    let declaration = Declaration {
        helper,
        model: args.model.map(|model| model.to_string()),
        tokens: args.tokens,
        cost_usd: args.cost,
    };
    // Outermost first: if it is cut short, the ceiling that binds the most has been charged.
    if let Err(cause) = ids.iter().try_for_each(|id| dir.declare(id, &declaration)) {
        return Ok(Report::bare(Verdict::Failed, "the charge was not recorded in full").because(cause));
    }
    let amounts = [args.tokens.map(|tokens| format!("{tokens} tokens")), args.cost.map(|cost| cost.to_string())];
    let summary = format!("{} by {}", words::list(amounts.into_iter().flatten()), declaration.helper);
    Ok(Report::new(Verdict::Ok, summary, Body { jobs: ids.into_iter().map(|id| id.name).collect() }))
}
