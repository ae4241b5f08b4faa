//! The morning report: each run, and then whatever else happened.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::Serialize;

use crate::commands::shared::{RunRow, cell, yes_or_no};
use crate::model::{Answer, Blind, JobName, words};
use crate::output::{Column, Table};
use crate::store::Entry;

#[derive(Default, Serialize)]
pub struct Summary {
    runs: Vec<Run>,
    events: Vec<Event>,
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
        let outcome = run.outcome();
        Some(Self { totals: RunRow::of_ended(run, run.ceilings), ok: entry.ok, ended: Some(run.ended), outcome })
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
        Self { runs, events }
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
        let shares = [(runs(|it| it.ok == Answer::No), "failed"), (runs(|it| it.ended.is_none()), "under way")];
        parts.extend(shares.iter().filter(|(n, _)| *n > 0).map(|(n, what)| format!("{n} {what}")));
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
            [totals.name.clone(), outcome.clone(), time, totals.cost_cell(), cpu, ended.map_or("-".into(), clock_time)]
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
