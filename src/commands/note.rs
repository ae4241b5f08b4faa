//! `fleet note`: record a decision, so that an unattended job can decide and go on.

use clap::builder::NonEmptyStringValueParser;

use super::Context;
use crate::model::{Answer, JobName, Report, Verdict};
use crate::output::mask;
use crate::store::{Decision, Entry};

const HELP: &str = "\
Examples:
  fleet note 'kept the old schema' --why 'the migration drops rows' --rejected 'migrate now'

Exit status:
  0  it is in the journal
  1  it could not be written
  2  the command line is wrong";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// What was decided
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    decision: String,
    /// Why
    #[arg(long)]
    why: Option<String>,
    /// Something that was considered and not done; may be repeated
    #[arg(long, value_name = "OPTION")]
    rejected: Vec<String>,
    /// The job that it is about [default: the one that the caller is inside]
    #[arg(long, value_name = "NAME")]
    job: Option<JobName>,
}

pub fn run(args: Args, cx: &Context) -> anyhow::Result<Report<()>> {
    let masked = |text: &String| mask::text(text).into_owned();
    let decision = Decision {
        chose: masked(&args.decision),
        why: args.why.as_ref().map(masked),
        rejected: args.rejected.iter().map(masked).collect(),
    };
    let mut detail = decision.chose.clone();
    detail.extend(decision.why.iter().map(|why| format!("; why: {why}")));
    detail.extend(decision.rejected.iter().map(|option| format!("; rejected: {option}")));

    let (journal, job) = (cx.journal(), args.job.or_else(|| Some(cx.enclosing().ok()??.id.name.clone())));
    let entry = Entry { decision: Some(decision), ..journal.entry("note", Answer::Yes, job.as_ref(), detail) };
    Ok(match journal.try_write(&entry) {
        Ok(()) => Report::bare(Verdict::Ok, "noted; `fleet log --summary` will show it"),
        Err(cause) => Report::bare(Verdict::Failed, "the decision is not in the journal").because(cause),
    })
}
