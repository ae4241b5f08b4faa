//! The morning report: each run, and then whatever else happened.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use serde::Serialize;

use crate::commands::shared::{RunRow, RunState, cell, yes_or_no};
use crate::model::{Answer, Blind, Dollars, JobName, words};
use crate::output::{Column, Table};
use crate::store::{Ending, Entry};

#[derive(Default, Serialize)]
pub struct Summary {
    runs: Vec<Run>,
    events: Vec<Event>,
    /// What the runs cost together, each helper counted once.
    cost_usd: Option<Dollars>,
}

#[derive(Serialize)]
struct Run {
    #[serde(flatten)]
    totals: RunRow,
    ok: Answer,
    ended: Option<Timestamp>,
    outcome: String,
}

#[derive(Serialize)]
struct Event {
    #[serde(flatten)]
    first: Entry,
    /// A watchdog repeats a refusal every minute, and that is one event.
    times: usize,
    last: Timestamp,
}

impl Run {
    fn ended(entry: &Entry) -> Option<Self> {
        let run = entry.run.as_ref()?;
        let (totals, mut outcome) = (RunRow::of_ended(run, run.ceilings), run.outcome());
        // It may have passed a ceiling and ended by itself, or been left to run.
        let is_over = totals.within() == Answer::No;
        outcome.extend((is_over && !matches!(run.ending, Ending::Limit(_))).then_some(", OVER"));
        Some(Self { totals, ok: entry.ok.max((!is_over).into()), ended: Some(run.ended), outcome })
    }
}

impl Summary {
    pub fn of(entries: &[Entry], under_way: Vec<(RunRow, Answer)>) -> Self {
        let mut runs: Vec<Run> = entries.iter().filter_map(Run::ended).collect();
        let living =
            |(totals, ok): (RunRow, _)| Run { outcome: totals.state.word().to_owned(), totals, ok, ended: None };
        runs.extend(under_way.into_iter().map(living));
        runs.sort_by_key(|run| std::cmp::Reverse(run.ok));

        let is_told_by_a_run =
            |it: &&Entry| it.run.is_some() || it.ok == Answer::Yes && matches!(&*it.action, "run" | "spend");
        let (mut events, mut refused) = (Vec::<Event>::new(), HashMap::new());
        for entry in entries.iter().filter(|it| !is_told_by_a_run(it)) {
            let key = (&entry.action, &entry.job, entry.detail.replace(|c: char| c.is_ascii_digit(), ""));
            let is_repeatable = entry.ok != Answer::Yes && entry.action != "stalled";
            let place = if is_repeatable { *refused.entry(key).or_insert(events.len()) } else { events.len() };
            match events.get_mut(place) {
                Some(event) => (event.times, event.last) = (event.times + 1, entry.time),
                None => events.push(Event { first: entry.clone(), times: 1, last: entry.time }),
            }
        }
        let summary = Self { runs, events, cost_usd: None };
        Self { cost_usd: summary.outermost().filter_map(|run| run.cost_usd).reduce(|sum, cost| sum + cost), ..summary }
    }

    /// The runs whose totals are in no other's that is shown.
    fn outermost(&self) -> impl Iterator<Item = &RunRow> {
        let names: HashSet<&str> = self.runs.iter().map(|run| &*run.totals.name).collect();
        let is_inside = move |run: &RunRow| run.parent.as_ref().is_some_and(|parent| names.contains(parent.as_str()));
        self.runs.iter().map(|run| &run.totals).filter(move |run| !is_inside(run))
    }

    /// Why the totals of the runs that have ended are only lower bounds.
    pub fn gaps_of_ended(&self) -> Vec<Blind> {
        let of_run = |Run { totals: RunRow { name, spend, .. }, .. }: &Run| -> Vec<Blind> {
            let named = |gap: &Blind| Blind { what: format!("{name}: {}", gap.what), ..gap.clone() };
            spend.gaps.iter().chain(&spend.unpriced).map(named).collect()
        };
        self.runs.iter().filter(|run| run.ended.is_some()).flat_map(of_run).collect()
    }

    pub fn headline(&self) -> String {
        let runs = |wanted: fn(&Run) -> bool| self.runs.iter().filter(|run| wanted(run)).count();
        let mut parts = vec![words::count(self.runs.len(), "run")];
        let shares = [
            (runs(|it| it.ok == Answer::No), "FAILED"),
            (runs(|it| it.ended.is_none() && it.totals.state != RunState::Lost), "under way"),
        ];
        parts.extend(shares.iter().filter(|(n, _)| *n > 0).map(|(n, what)| format!("{n} {what}")));
        let is_bound =
            self.outermost().any(|run| run.spend.cost_bounds().high.is_none() && !run.spend.parts.is_empty());
        parts.extend(self.cost_usd.map(|cost| format!("{}{cost}", if is_bound { "at least " } else { "" })));
        let decisions = self.events.iter().filter(|event| event.first.decision.is_some()).count();
        let others = [(decisions, "decision"), (self.events.len() - decisions, "event")];
        parts.extend(others.iter().filter(|(n, _)| *n > 0).map(|(n, noun)| words::count(*n, noun)));
        parts.join(", ")
    }

    pub fn tables(&self) -> Vec<Table> {
        let runs = [
            Column::text("RUN"),
            Column::text("OUTCOME"),
            Column::number("TIME"),
            Column::number("COST"),
            Column::number("CPU").minor(),
            Column::text("ENDED").minor(),
        ];
        let run = |Run { totals, outcome, ended, .. }: &Run| {
            let (time, cpu) = (cell(totals.wall_seconds), cell(totals.cpu_seconds));
            let name = totals.parent.iter().fold(totals.name.clone(), |name, parent| format!("{parent}/{name}"));
            [name, outcome.clone(), time, totals.cost_cell(), cpu, ended.map_or("-".into(), clock_time)]
        };
        let events = [
            Column::text("WHEN"),
            Column::text("ACTION"),
            Column::text("JOB").minor(),
            Column::text("OK").minor(),
            Column::text("DETAIL"),
        ];
        let event = |Event { first, times, last }: &Event| {
            let mut detail = first.detail.clone();
            detail.extend((*times > 1).then(|| format!(" ({times} times, until {})", clock_time(*last))));
            let job = first.job.as_ref().map_or("-", JobName::as_str).to_owned();
            [clock_time(first.time), first.action.clone(), job, yes_or_no(first.ok).to_owned(), detail]
        };
        vec![Table::new(runs, self.runs.iter().map(run)), Table::new(events, self.events.iter().map(event))]
    }
}

fn clock_time(time: Timestamp) -> String {
    time.strftime("%m-%dT%H:%MZ").to_string()
}
