//! Admitting a helper, nested job or sub-agent, under the ceilings of every job above it.

use crate::check::budget::{self, Comparison};
use crate::model::{Answer, Blind, Count, OnLimit, Reading, Resource, Spend};
use crate::process::{Accountant, Ownership};
use crate::store::{Event, Helper, Job, StateDir};
use crate::sys::clock;

/// A helper's place in the count of each job above it.
#[must_use]
pub struct Enlistment {
    ticket: u64,
}

impl Enlistment {
    /// Counts a helper in, unless that would be one too many for some job. The order of the lines in
    /// each job's events settles who was in time.
    pub fn new(above: &mut [Job], kind: Helper) -> Reading<Result<Self, Blind>> {
        let enlistment = Self { ticket: clock::now().0 ^ (crate::sys::own_pid().raw() as u64) << 40 };
        let mut refusal = Ok(None);
        for job in above.iter_mut() {
            let most = job.record.as_ref().map(|record| record.ceilings.helpers.most());
            let (most, noted) =
                (most.map_err(Clone::clone), job.note(Event::Helper { ticket: enlistment.ticket, kind }));
            let rank =
                job.history.helpers.iter().position(|&(ticket, _)| ticket == enlistment.ticket).unwrap_or(usize::MAX)
                    as u64;
            refusal = match most {
                Ok(None) => continue,
                Ok(Some(most)) => noted.and(job.history_gap.clone().map_or(Ok(()), Err)).map(|()| {
                    (Count(rank) >= most).then(|| {
                        Blind::new(
                            format_args!("job {}", job.name()),
                            format!("it has had its --max-helpers of {most}"),
                        )
                    })
                }),
                Err(damage) => Err(damage),
            };
            if !matches!(refusal, Ok(None)) {
                break;
            }
        }
        match refusal.transpose() {
            None => Ok(Ok(enlistment)),
            Some(refusal) => {
                enlistment.withdraw(above);
                refusal.map(Err)
            }
        }
    }

    /// For a helper that did not start after all.
    pub fn withdraw(self, above: &mut [Job]) {
        let is_counted = |job: &&mut Job| job.history.helpers.iter().any(|&(ticket, _)| ticket == self.ticket);
        above.iter_mut().filter(is_counted).for_each(|job| _ = job.note(Event::Withdrawn { ticket: self.ticket }));
    }
}

/// The first ceiling that one of `jobs` is proven to be over and is meant to be stopped at.
pub fn overrun(dir: &StateDir, jobs: &mut [Job]) -> Reading<Option<Blind>> {
    for job in jobs {
        let record = job.record.clone()?;
        let ceilings = record.ceilings;
        if record.on_limit == OnLimit::Report
            || !(ceilings.limits_spend() || ceilings.wall_seconds.is_set() || ceilings.cpu_seconds.is_set())
        {
            continue;
        }
        let mut comparisons = vec![Comparison::new(
            Resource::Time,
            job.active_since(record.began, &mut Vec::new()),
            ceilings.wall_seconds,
        )];
        if ceilings.limits_spend() || ceilings.cpu_seconds.is_set() {
            let census = Ownership::of_job(job).census();
            let spend = if ceilings.limits_spend() {
                Accountant::open(dir, job)?.update(job, Some(&census))
            } else {
                Spend::default()
            };
            comparisons.push(Comparison::new(Resource::Cpu, census.cpu, ceilings.cpu_seconds));
            comparisons.extend(budget::compare_spend(&spend, &ceilings));
            // A budget whose own record is damaged may be spent.
            if let Some(damage) = job.own_trouble(&spend.gaps).next() {
                return Err(damage.clone());
            }
        }
        if let Some(over) = comparisons.iter().find(|comparison| comparison.within == Answer::No) {
            return Ok(Some(Blind::new(format_args!("job {}", job.name()), over.overrun())));
        }
    }
    Ok(None)
}
