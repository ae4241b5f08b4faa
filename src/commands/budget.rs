//! `fleet budget`: is each run, helpers included, within its ceilings?

use serde::Serialize;

use super::Context;
use super::shared::{CeilingArgs, EmptyArgs, RunRow, RunState, SelectorArgs, method_notes};
use crate::model::{Answer, Blind, Bounds, Ceilings, Count, Gaps, Report, Resource, Verdict, words};
use crate::output::{self, Column, Table};
use crate::process::{Purpose, Selection, Selector, Unit};
use crate::store::Totals;

const HELP: &str = "\
Examples:
  fleet budget                          Every running job, against its own ceilings
  fleet budget night                    That job, or else its last run
  fleet budget make --max-procs 64      Any tree of processes, job or not
  fleet budget --json | jq '.runs[] | {name, cpu_seconds}'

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
    #[command(flatten)]
    ceilings: CeilingArgs,
}

#[derive(Default, Serialize)]
pub struct Body {
    runs: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    run: RunRow,
    ok: Answer,
}

pub fn run(args: Args, cx: &Context) -> anyhow::Result<Report<Body>> {
    let mut selector = Selector::from(args.selector);
    selector.all_jobs |= !selector.chooses();
    let selection = Selection::new(&selector, cx.maybe_dir(), Purpose::Question);
    let mut gaps = args.empty.gaps(&selection, &selector, cx);
    let complete = Answer::Yes.unless_any(&gaps);

    let mut runs: Vec<Row> = selection.units(&[]).iter().map(|unit| measure(unit, args.ceilings, &mut gaps)).collect();
    for last in &selection.ended {
        let run = RunRow::of_ended(last, args.ceilings.over(last.ceilings));
        let unsure = run.comparisons.iter().filter(|it| it.within == Answer::Unknown);
        gaps.extend(unsure.map(|it| {
            Blind::new(format_args!("the {} of {}", it.resource, last.name), "its last run was not measured in full")
        }));
        runs.push(Row { ok: run.within(), run });
    }
    runs.sort_by_key(|row| std::cmp::Reverse(row.ok));

    let answer = Answer::all(runs.iter().map(|row| row.ok)).max(complete);
    let all = words::count(runs.len(), "run");
    let summary = match answer {
        Answer::No => format!("{} of {all} over a ceiling", runs.iter().filter(|row| row.ok == Answer::No).count()),
        Answer::Unknown if runs.is_empty() => "there is no run to measure".to_owned(),
        Answer::Unknown => "whether every run is within its ceilings".to_owned(),
        Answer::Yes if runs.is_empty() => "nothing is running".to_owned(),
        Answer::Yes if runs.iter().flat_map(|row| &row.run.comparisons).all(|it| it.ceiling.is_none()) => {
            format!("no ceiling set; {all}")
        }
        Answer::Yes => format!("{all}, none over a ceiling"),
    };
    let mut notes: Vec<String> = runs.iter().flat_map(|row| overruns(&row.run)).collect();
    notes.extend(method_notes(runs.iter().map(|row| (&row.run.name, row.run.ownership))));
    Ok(Report::new(answer.verdict(Verdict::Under, Verdict::Over), summary, Body { runs }).notes(notes).blind(gaps))
}

fn measure(unit: &Unit, given: CeilingArgs, gaps: &mut Vec<Blind>) -> Row {
    let census = &unit.census;
    gaps.extend(census.gaps.iter().cloned());
    gaps.extend(census.cpu_gap().map(|gap| Blind { what: format!("{}: {}", unit.name, gap.what), ..gap }));
    let (state, totals, own) = match &unit.job {
        Some(job) => {
            (RunState::of(job), job.totals(census, gaps), gaps.keep(job.record.clone()).map(|record| record.ceilings))
        }
        None => {
            let wall = census.members.first().map_or(Bounds::UNKNOWN, |root| Bounds::exactly(root.stat.age()));
            let totals = Totals { wall, cpu: census.cpu, processes: census.count(), helpers: Bounds::<Count>::UNKNOWN };
            (RunState::Running, totals, Some(Ceilings::default()))
        }
    };
    let run = RunRow::new(unit.name.clone(), state, census.method, &totals, given.over(own.unwrap_or_default()));
    Row { ok: run.within().max(own.map_or(Answer::Unknown, |_| Answer::Yes)), run }
}

fn overruns(run: &RunRow) -> Vec<String> {
    let describe = |&resource: &Resource| match run.comparisons.iter().find(|it| it.resource == resource) {
        Some(comparison) => format!("{}: {}", run.name, comparison.overrun()),
        None => format!("{}: stopped at {}", run.name, resource.flag()),
    };
    run.over.iter().map(describe).collect()
}

impl output::Body for Body {
    fn tables(&self) -> Vec<Table> {
        let columns = [
            Column::text("RUN"),
            Column::text("STATE").minor(),
            Column::number("TIME"),
            Column::number("CPU"),
            Column::number("PROCS"),
            Column::text("OWNED BY").minor(),
        ];
        let cells = |Row { run, .. }: &Row| {
            let [time, cpu, processes] = run.comparisons.each_ref().map(ToString::to_string);
            [run.name.clone(), run.state.word().to_owned(), time, cpu, processes, run.ownership.to_string()]
        };
        vec![Table::new(columns, self.runs.iter().map(cells))]
    }
}
