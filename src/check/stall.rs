//! The ways a job stalls: it goes silent, loses its supervisor, or leaves idle processes behind.

use super::finding::{Finding, Kind, Outcome};
use crate::model::{Answer, Blind, Gaps, Limit, Method, Moment, Positive, Span, words};
use crate::process::{SurveyedJob, describe};
use crate::store::{Job, Phase, Record};
use crate::sys::clock;

/// Whether CPU time `used` over `during` is work, rather than an idle program's timers.
pub fn is_busy(used: Span, during: Span) -> bool {
    used > Span::millis(10) && used.0 > during.0 / 100
}

pub fn check(jobs: &[Job], linger: Positive<Span>) -> Outcome {
    let mut outcome = Outcome::default();
    for job in jobs {
        let mut gaps = Vec::new();
        let found = findings(job.clone(), linger, &mut gaps);
        if found.is_empty() && gaps.is_empty() {
            let beat =
                job.last_beat().ok().flatten().map(|at| format!("its last heartbeat was {} ago", clock::now() - at));
            outcome.moving(
                job.name().as_str(),
                beat.unwrap_or_else(|| "it has sent no heartbeat, and none is overdue".to_owned()),
            );
        }
        found.into_iter().for_each(|finding| outcome.found(finding));
        gaps.into_iter().for_each(|gap| outcome.unsure(job.name().as_str(), gap));
    }

    let records = || jobs.iter().filter_map(|job| job.record.as_ref().ok());
    if !jobs.is_empty() {
        outcome.scope = match records().filter(|record| record.beat.is_set()).count() {
            0 => format!("{}, none run with --beat", words::count(jobs.len(), "job")),
            beating => format!("{}, {beating} watched for a heartbeat", words::count(jobs.len(), "job")),
        };
    }
    let unsupervised = words::list(jobs.iter().filter(|job| job.is_lost() && job.history.acknowledged).map(Job::name));
    outcome
        .notes
        .extend((!unsupervised.is_empty()).then(|| format!("lost earlier, and under no limits: {unsupervised}")));
    let paused = words::list(jobs.iter().filter(|job| job.history.freeze.is_some()).map(Job::name));
    outcome.notes.extend((!paused.is_empty()).then(|| format!("paused, which does not count: {paused}")));
    let slept =
        records().map(|record| clock::slept() - record.slept_before).max().filter(|&slept| slept > Span::secs(1));
    outcome.notes.extend(slept.map(|slept| format!("the machine was suspended for {slept}, which does not count")));
    outcome
}

fn findings(job: Job, linger: Positive<Span>, gaps: &mut Vec<Blind>) -> Vec<Finding> {
    let supervised = gaps.keep(job.supervised.clone());
    let record = gaps.keep(job.record.clone());
    if supervised == Some(false) && !job.history.acknowledged {
        return vec![lost(SurveyedJob::new(job))];
    }
    if supervised == Some(false) && SurveyedJob::new(job.clone()).census.is_vacant() {
        return Vec::new();
    }
    let Some(record) = record.filter(|_| !job.is_waiting()) else { return Vec::new() };
    let silent = silent(&job, &record, gaps);
    silent.into_iter().chain(lingering(job, &record, linger, gaps)).collect()
}

/// A finding if the job has been free to run for longer than `window` since `since`.
fn after(job: &Job, kind: Kind, since: Moment, window: Limit<Span>, gaps: &mut Vec<Blind>) -> Option<Finding> {
    let mut doubts = Vec::new();
    let active = job.active_since(since, &mut doubts);
    match active.within(window) {
        Answer::Yes => None,
        Answer::Unknown => {
            gaps.extend(doubts);
            None
        }
        Answer::No => Some(Finding {
            kind,
            id: job.name().to_string(),
            since: Some(clock::ago(clock::now() - since)),
            for_seconds: Some(active.low),
            detail: String::new(),
        }),
    }
}

fn silent(job: &Job, record: &Record, gaps: &mut Vec<Blind>) -> Option<Finding> {
    let window = record.beat.get()?;
    let last = gaps.keep(job.last_beat())?;
    let finding = after(job, Kind::Silent, last.unwrap_or(record.began), record.beat, gaps)?;
    let what = if last.is_some() { "its heartbeat has stopped" } else { "it has never sent a heartbeat" };
    Some(Finding { detail: format!("{what}; one is due every {window}"), ..finding })
}

fn lingering(job: Job, record: &Record, window: Positive<Span>, gaps: &mut Vec<Blind>) -> Option<Finding> {
    let Phase::Lingering { active, .. } = record.phase else { return None };
    let beat = gaps.keep(job.last_beat())?;
    let finding = after(&job, Kind::Lingering, active.max(beat.unwrap_or(active)), window.into(), gaps)?;
    let census = SurveyedJob::new(job).census;
    // The supervisor looks only every few seconds, and there may have been work since.
    if is_busy(census.cpu.low - record.cpu.low, clock::now() - active) {
        return None;
    }
    let left = describe(census.pids(), &mut Vec::new());
    let names = words::list(left.iter().map(|process| process.program.label()));
    let detail = format!("{} has ended, leaving {} idle: {names}", record.program, words::count(left.len(), "process"));
    Some(Finding { detail, ..finding })
}

fn lost(SurveyedJob { job, census, .. }: SurveyedJob) -> Finding {
    let name = job.name().quoted();
    let found_by =
        if census.method == Method::Marker { " (found by environment marker and members last seen)" } else { "" };
    let state = match census.members.len() {
        0 if census.gaps.is_empty() => format!("nothing is left{found_by}; clear with: fleet reset {name}"),
        0 => format!("what is left cannot be seen from here; clear with: fleet reset {name}"),
        n => format!("{} left with no limits{found_by}; end with: fleet stop --job {name}", words::count(n, "process")),
    };
    let detail = format!("its supervisor died without recording an end; {state}");
    Finding { kind: Kind::Lost, id: job.name().to_string(), since: None, for_seconds: None, detail }
}
