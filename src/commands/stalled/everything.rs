//! Bare `fleet stalled`: every job and every watch, none of which can hide another.

use std::cell::LazyCell;

use super::{Checked, Watch};
use crate::check::calendar::Calendar;
use crate::check::finding::Outcome;
use crate::check::overdue::Schedule;
use crate::check::stall;
use crate::commands::Context;
use crate::commands::run::ConfiguredJob;
use crate::model::{Blind, Gaps, Positive, Span, Usage, words};
use crate::store::{Config, StateDir};

/// The checks, and the mistakes in the config. Each mistake is a gap in one of the checks too.
pub fn check_all(
    only: &[String],
    linger: Positive<Span>,
    allow_empty: bool,
    cx: &Context,
) -> (Vec<Checked>, Vec<Usage>) {
    let (mut checks, mut mistakes) = (Vec::new(), Vec::new());
    let config = cx.config().map_err(|cause| mistakes.push(cause.into())).cloned().unwrap_or_default();
    let calendar = LazyCell::new(|| {
        let mut unsure = Vec::new();
        (Calendar::read(cx.maybe_dir(), &mut unsure), unsure)
    });
    let known = || words::list(config.watches.iter().map(|section| &section.name));
    let unknown = only.iter().filter(|&name| config.watches.iter().all(|section| section.name != *name));
    mistakes.extend(unknown.map(|name| Usage::new(format!("the config has no [watch.{name}]; it has: {}", known()))));

    if only.is_empty() {
        let mut jobs = Checked { watch: None, outcome: jobs(&config, linger, &|| &calendar.0, &mut mistakes, cx) };
        if jobs.outcome.scope.is_empty()
            && jobs.outcome.gaps.is_empty()
            && config.watches.is_empty()
            && mistakes.is_empty()
        {
            jobs.outcome.scope = "there is nothing to watch".to_owned();
            jobs.journal("jobs", cx);
            let fix = "start one with `fleet run --beat 10m`, add a [watch.NAME], or pass --allow-empty";
            let nothing = |dir: &StateDir| {
                Blind::new(dir.path().display(), "no job is running there, and no watch is configured").fix(fix)
            };
            jobs.outcome.gaps.extend(cx.dir().ok().filter(|_| !allow_empty).map(nothing));
        } else {
            jobs.outcome.gaps.extend(mistakes.iter().map(|mistake| Blind::new("the config", mistake)));
            jobs.journal("jobs", cx);
        }
        checks.push(jobs);
    }
    for section in config.watches.iter().filter(|section| only.is_empty() || only.contains(&section.name)) {
        checks.push(match Watch::from_config(section) {
            Ok(watch) => watch.check(Some(&section.name), &calendar.0, &calendar.1, cx),
            Err(mistake) => {
                let outcome = Outcome::blind([Blind::new("the config", &mistake)]);
                mistakes.push(mistake);
                Checked { watch: Some(section.name.clone()), outcome }
            }
        });
    }
    (checks, mistakes)
}

fn jobs<'a>(
    config: &Config,
    linger: Positive<Span>,
    calendar: &dyn Fn() -> &'a Calendar,
    mistakes: &mut Vec<Usage>,
    cx: &Context,
) -> Outcome {
    let mut gaps = Vec::new();
    let Some((dir, jobs)) = gaps.keep(cx.dir().and_then(|dir| Ok((dir, dir.jobs()?)))) else {
        return Outcome::blind(gaps);
    };
    let mut outcome = stall::check(&jobs, linger);
    let mut scheduled = 0;
    for job in config
        .jobs
        .iter()
        .filter_map(|section| ConfiguredJob::read(section).map_err(|mistake| mistakes.push(mistake)).ok())
    {
        if let Some((every, late)) = job.schedule() {
            Schedule { name: job.name(), every, late, configured: config.modified }.check(
                dir,
                &jobs,
                calendar(),
                &mut outcome,
            );
            scheduled += 1;
        }
    }
    if scheduled > 0 {
        outcome.scope +=
            &format!("{}{} on a schedule", if jobs.is_empty() { "" } else { ", " }, words::count(scheduled, "job"));
    }
    outcome
}
