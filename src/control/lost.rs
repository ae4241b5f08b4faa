//! Closing the books on jobs whose supervisors died.

use crate::model::{Answer, JobName, Reading};
use crate::process::{Accountant, SurveyedJob};
use crate::store::{Ending, Entry, Event, Job, Journal, Record, Run, StateDir};
use crate::sys::clock;
use crate::sys::table::{ProcessTable, Unread};

/// Records what is known of a lost job's run, and takes it off the list.
pub fn retire(dir: &StateDir, surveyed: &SurveyedJob, ending: Ending, journal: &Journal) -> Reading<()> {
    let SurveyedJob { job, ownership, census } = surveyed;
    let spend = Accountant::open(dir, job).map(|mut accountant| accountant.update(&mut job.clone(), Some(census)));
    // What is damaged is lost already. What merely could not be read would be lost by going on.
    let (spend, last) = (spend.unwrap_or_default(), dir.last_run(job.name()));
    let troubles = job.own_trouble(&spend.gaps).chain(job.record.as_ref().err()).chain(&job.history_gap);
    if let Some(unread) = troubles.chain(last.as_ref().err()).find(|gap| gap.may_pass) {
        return Err(unread.clone().fix("try again once that is put right"));
    }
    let run = job.record.as_ref().ok().map(|record| Run {
        name: job.name().clone(),
        parent: job.parent_name(),
        started: record.started,
        ended: clock::wall(),
        ended_exactly: None,
        ending,
        exit_code: None,
        ownership: census.method,
        output: record.output.clone(),
        totals: job.totals(census, spend, &mut Vec::new()),
        ceilings: record.ceilings,
    });

    // The job is taken off the list last, so that whoever is killed on the way leaves the rest to the next.
    // Its supervisor may have died after recording the true end, which then stands.
    let stands = |last: Run, record: &Record| {
        let overlaps = last.ended_exactly.is_some_and(|ended| ended.wall >= record.started_exactly);
        last.started > record.started || last.started == record.started && overlaps
    };
    let last = last.ok().flatten().zip(job.record.as_ref().ok());
    if let Some(run) = run.as_ref().filter(|_| !last.is_some_and(|(last, record)| stands(last, record))) {
        dir.save_run(run)?;
    }
    let detail = if ending == Ending::Loss { "lost: its supervisor died without recording an end" } else { "stopped" };
    journal.write(&Entry { run, ..journal.entry("end", Answer::No, Some(job.name()), detail.to_owned()) });
    ownership.cgroup().inspect(|cgroup| cgroup.remove());
    job.remove()
}

/// Says whether nothing was left of the job.
pub fn retire_if_vacant(dir: &StateDir, job: Job, ending: Ending, journal: &Journal) -> Reading<bool> {
    let surveyed = SurveyedJob::new(job);
    if surveyed.census.is_vacant() {
        retire(dir, &surveyed, ending, journal)?;
    }
    Ok(surveyed.census.is_vacant())
}

/// Clears the losses of a name that is running again. What they left running stays listed.
pub(super) fn supersede(dir: &StateDir, name: &JobName, journal: &Journal) -> Reading<()> {
    let table = ProcessTable::get()?;
    let is_dead = |id| table.recheck(id).map_or_else(|unread| unread == Unread::Gone, |stat| !stat.is_alive());
    let candidates = dir.job_ids()?.into_iter().filter(|id| id.name == *name && is_dead(id.supervisor));
    for mut job in candidates.filter_map(|id| dir.job(&id)).filter(Job::is_lost) {
        if !retire_if_vacant(dir, job.clone(), Ending::Loss, journal)? && !job.history.acknowledged {
            job.note(Event::Acknowledged)?;
        }
    }
    dir.sweep(|id| id.realm.boot != table.realm().boot || id.realm == table.realm() && is_dead(id));
    Ok(())
}
