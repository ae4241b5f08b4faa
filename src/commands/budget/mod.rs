//! `fleet budget`: is each run, helpers included, within its ceilings?

mod logs;
mod tables;

use std::path::PathBuf;

use serde::Serialize;

use super::Context;
use super::shared::{CeilingArgs, EmptyArgs, RunRow, RunState, SelectorArgs, method_notes};
use crate::check::budget::spend_gaps;
use crate::model::{
    Answer, Blind, Bounds, Ceilings, Gaps, JobId, Positive, Report, Resource, Span, Spend, Usage, Verdict, words,
};
use crate::process::{self, Accountant, Purpose, Selection, Selector, Unit};
use crate::store::Totals;
use crate::sys::platform::Platform;

const HELP: &str = "\
Examples:
  fleet budget                          Every running job, against its own ceilings
  fleet budget night                    That job, or else its last run
  fleet budget make --max-procs 64      Any tree of processes, job or not
  fleet budget --logs --since 12h       What your agents spent, in a job or not
  fleet budget --json | jq '.runs[] | {name, cost_usd}'

Exit status:
  0  under: every run is within its ceilings, or has none
  1  over
  2  the command line is wrong
  3  could not tell, or there is nothing to measure";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    #[command(flatten)]
    selector: SelectorArgs,
    #[command(flatten)]
    empty: EmptyArgs,
    /// Total agents' logs with no job at all: those in these places, or else in their usual ones
    #[arg(long, value_name = "DIR", num_args = 0..)]
    logs: Option<Vec<PathBuf>>,
    /// With --logs: only what was spent from this long ago on
    #[arg(long, value_name = "DURATION", requires = "logs")]
    since: Option<Positive<Span>>,
    #[command(flatten)]
    ceilings: CeilingArgs,
}

#[derive(Default, Serialize)]
pub struct Body {
    pub runs: Vec<Row>,
}

#[derive(Serialize)]
pub struct Row {
    #[serde(flatten)]
    pub run: RunRow,
    pub ok: Answer,
    #[serde(skip)]
    pub job: Option<JobId>,
}

pub fn run(args: Args, cx: &Context) -> anyhow::Result<Report<Body>> {
    let mut selector = Selector::from(args.selector);
    if let Some(places) = args.logs {
        anyhow::ensure!(
            !selector.chooses() && !selector.narrows(),
            Usage::new("--logs totals logs, not jobs, so it takes no selector")
        );
        let (_notice, mut gaps) = (cx.if_slow("still reading the logs"), Vec::new());
        let run = logs::total(places, args.since, args.ceilings, &mut gaps, cx)?;
        let complete = Answer::Yes.unless_any(if args.empty.allows() { &[] } else { &gaps[..] });
        return Ok(report(vec![Row::new(run, &mut gaps)], complete, gaps));
    }
    selector.all_jobs |= !selector.chooses();
    let selection = Selection::new(&selector, cx.maybe_dir(), Purpose::Question);
    let gaps = args.empty.gaps(&selection, &selector, cx);
    Ok(of(&selection, args.ceilings, gaps, cx))
}

/// The report on a selection that `gaps` may have kept from being complete.
pub fn of(selection: &Selection, given: CeilingArgs, mut gaps: Vec<Blind>, cx: &Context) -> Report<Body> {
    let complete = Answer::Yes.unless_any(&gaps);
    let units = selection.units(&[]).into_iter().filter(|unit| !unit.job.as_ref().is_some_and(|job| job.is_waiting()));
    let mut runs: Vec<Row> = units.map(|unit| measure(unit, given, &mut gaps, cx)).collect();
    runs.extend(
        selection.ended.iter().map(|last| Row::new(RunRow::of_ended(last, given.over(last.ceilings)), &mut gaps)),
    );
    report(runs, complete, gaps)
}

fn report(mut runs: Vec<Row>, complete: Answer, gaps: Vec<Blind>) -> Report<Body> {
    runs.sort_by_key(|row| std::cmp::Reverse(row.ok));
    let answer = Answer::all(runs.iter().map(|row| row.ok)).max(complete);
    let all = match &runs[..] {
        [only] => only
            .run
            .spend
            .cost()
            .map_or_else(|| only.run.name.clone(), |_| format!("{}, {}", only.run.name, only.run.spend.cost_bounds())),
        _ => words::count(runs.len(), "run"),
    };
    let summary = match answer {
        Answer::No => format!(
            "{} of {} over a ceiling",
            runs.iter().filter(|row| row.ok == Answer::No).count(),
            words::count(runs.len(), "run")
        ),
        Answer::Unknown if runs.is_empty() => "there is no run to measure".to_owned(),
        Answer::Unknown => "whether every run is within its ceilings".to_owned(),
        Answer::Yes if runs.is_empty() => "nothing is running".to_owned(),
        Answer::Yes if runs.iter().flat_map(|row| &row.run.comparisons).all(|it| it.ceiling.is_none()) => {
            format!("{all}; no ceiling set")
        }
        Answer::Yes => format!("{all}; no ceiling passed"),
    };
    let mut notes: Vec<String> = runs.iter().flat_map(|row| row.run.overruns()).collect();
    notes.extend(runs.iter().filter(|row| row.run.spend.unfinished > 0).map(|Row { run, .. }| {
        format!("{}: {} logged no final count", run.name, words::count(run.spend.unfinished as usize, "response"))
    }));
    notes.extend(method_notes(runs.iter().filter_map(|row| Some((&row.run.name, row.run.ownership?)))));
    Report::new(answer.verdict(Verdict::Under, Verdict::Over), summary, Body { runs }).notes(notes).blind(gaps)
}

impl Row {
    /// Adds to `gaps` what keeps its spending from being exact, and any ceiling from being judged.
    fn new(run: RunRow, gaps: &mut Vec<Blind>) -> Self {
        let mut own: Vec<Blind> = run.spend.gaps.iter().chain(&run.spend.unpriced).cloned().collect();
        for unsure in run.comparisons.iter().filter(|it| it.within == Answer::Unknown) {
            match unsure.resource {
                Resource::Tokens | Resource::Cost => own.extend(spend_gaps(&run.spend, unsure.resource)),
                resource => own.push(Blind::new(resource, "it was not measured in full")),
            }
        }
        gaps.extend(own.into_iter().map(|gap| Blind { what: format!("{}: {}", run.name, gap.what), ..gap }));
        Self { ok: run.within(), run, job: None }
    }
}

fn measure(Unit { name, job, census, .. }: Unit, given: CeilingArgs, gaps: &mut Vec<Blind>, cx: &Context) -> Row {
    gaps.extend(census.gaps.iter().cloned());
    // Where no run's CPU time is ever whole, that is worth saying only of one with a ceiling on it.
    let own = job.as_ref().and_then(|job| job.record.as_ref().ok()).map(|record| record.ceilings);
    let is_notable = Platform::get() == Platform::Linux || given.over(own.unwrap_or_default()).cpu_seconds.is_set();
    gaps.extend(
        census.cpu_gap().filter(|_| is_notable).map(|gap| Blind { what: format!("{name}: {}", gap.what), ..gap }),
    );
    let Some(mut job) = job else {
        let wall = census.members.first().map_or(Bounds::UNKNOWN, |root| Bounds::exactly(root.stat.age()));
        let spend = match cx.settings() {
            Ok(settings) => Accountant::of_tree(&census, settings.prices.clone()),
            Err(cause) => Spend { gaps: vec![cause], ..Spend::default() },
        };
        let totals = Totals { wall, cpu: census.cpu, processes: census.count(), spend, ..Totals::unknown() };
        return Row::new(
            RunRow::new(name, RunState::Running, Some(census.method), &totals, given.over(Ceilings::default())),
            gaps,
        );
    };
    let spend = gaps.keep(cx.dir().and_then(|dir| Ok((dir, Accountant::open(dir, &job)?)))).map_or_else(
        Spend::default,
        |(dir, mut accountant)| {
            let spend = accountant.update(&mut job, Some(&census));
            _ = dir.permit_action().and_then(|()| accountant.save(&job));
            spend
        },
    );
    let mut totals = job.totals(&census, spend, gaps);
    totals.bypasses +=
        process::bypasses(&job, &census).iter().filter(|it| !job.history.bypasses.contains(&it.stat.id)).count() as u64;
    let own = job.record.as_ref().map(|record| record.ceilings);
    let mut row = Row::new(
        RunRow::new(name, RunState::of(&job), Some(census.method), &totals, given.over(own.unwrap_or_default())),
        gaps,
    );
    row.run.parent = job.parent_name();
    Row { ok: row.ok.max(own.map_or(Answer::Unknown, |_| Answer::Yes)), job: Some(job.id), ..row }
}
