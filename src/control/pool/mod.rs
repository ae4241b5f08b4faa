//! Pools: caps that bind everyone.

mod loan;
pub mod subagent;
mod wait;

pub use wait::{Denial, acquire};

use super::send;
use crate::model::{Blind, JobId, Moment, ProcessId, Reading};
use crate::process::SurveyedJob;
use crate::store::{Grip, Holder, Job, Pool, Slot, Terms, Ticket};
use crate::sys::signals::Signal;
use crate::sys::table::{ProcessTable, State, Unread};

/// Tells a waiter to look again.
pub(super) const NUDGE: Signal = Signal::IO;

/// A slot that is taken.
pub struct Taken {
    /// Unknown only for the moment in which it is being taken.
    pub holder: Option<Holder>,
    /// A process whose end may free it.
    keeper: Option<ProcessId>,
}

/// A slot that the caller holds, and gives back when this is dropped.
pub struct Seat {
    pool: Pool,
    grip: Option<Grip>,
}

impl Drop for Seat {
    fn drop(&mut self) {
        _ = self.grip.take().map(|grip| grip.set(None));
        nudge_next(&self.pool, None);
    }
}

/// Whether a holder that has no lock is still there, and if so, a process to wait for.
fn keeper_of(pool: &Pool, holder: &Holder) -> Option<Option<ProcessId>> {
    let job = pool.dir.job(&holder.job)?;
    match &holder.subagent {
        Some(subagent) => {
            match ProcessTable::get()
                .map(|table| (table.realm() == subagent.agent.realm, table.recheck(subagent.agent)))
            {
                Ok((true, Err(Unread::Gone))) => None,
                Ok((true, Ok(agent))) => agent.is_alive().then_some(Some(agent.id)),
                _ => (!job.is_lost()).then_some(None),
            }
        }
        None => {
            let census = SurveyedJob::new(job).census;
            (!census.is_vacant()).then(|| census.members.first().map(|member| member.stat.id))
        }
    }
}

fn occupant(pool: &Pool, slot: &Slot) -> Reading<Option<Taken>> {
    let sighting = slot.look()?;
    let keeper = match &sighting.holder {
        holder if sighting.locked => Some(holder.as_ref().map(|holder| holder.job.supervisor)),
        Some(holder) => keeper_of(pool, holder),
        None if sighting.is_blank && !unseated(pool)?.is_empty() => return Err(slot.damage("it has been emptied")),
        None => None,
    };
    Ok(keeper.map(|keeper| Taken { holder: sighting.holder, keeper }))
}

/// The slots that are taken, loans aside.
pub fn taken(pool: &Pool) -> Reading<Vec<Taken>> {
    pool.slots()?.iter().filter_map(|slot| occupant(pool, slot).transpose()).collect()
}

/// Its own slots, and those that `jobs` could lend.
fn slots_and_loans(pool: &Pool, jobs: &[Job]) -> Reading<Vec<Slot>> {
    Ok(pool.slots()?.into_iter().chain(jobs.iter().map(|job| pool.loan(&job.id))).collect())
}

/// The lost jobs that are running on a slot whose file no longer names them.
fn unseated(pool: &Pool) -> Reading<Vec<Holder>> {
    let jobs = pool.dir.jobs()?;
    let named: Vec<Holder> = slots_and_loans(pool, &jobs)?.iter().filter_map(|slot| slot.look().ok()?.holder).collect();
    let has_slot = |job: &&Job| job.is_lost() && job.record.as_ref().is_ok_and(|it| it.slots.contains(&pool.name));
    let holders = jobs.iter().filter(has_slot).map(|job| Holder { job: job.id.clone(), subagent: None });
    Ok(holders.filter(|holder| !named.contains(holder) && keeper_of(pool, holder).is_some()).collect())
}

/// Gives each slot whose file is damaged back to a lost job that had one, or else frees it.
pub fn repair(pool: &Pool) -> Reading<()> {
    let is_damaged = |slot: &&Slot| !slot.look().is_ok_and(|it| it.locked || !it.is_blank);
    for slot in slots_and_loans(pool, &pool.dir.jobs()?)?.iter().filter(is_damaged) {
        if let Some(grip) = slot.grip()? {
            grip.set(unseated(pool)?.first())?;
        }
    }
    Ok(())
}

fn seize(pool: &Pool, slot: &Slot, holder: &Holder) -> Reading<Option<Grip>> {
    // Looking first keeps a taken slot from being locked in passing, which would look like a new holder.
    if occupant(pool, slot)?.is_some() {
        return Ok(None);
    }
    let Some(grip) = slot.grip()? else { return Ok(None) };
    if grip.holder()?.is_some_and(|last| keeper_of(pool, &last).is_some()) {
        return Ok(None);
    }
    grip.set(Some(holder)).map(|()| Some(grip))
}

/// Takes a slot of the pool's own, if one is free.
fn take_free(pool: &Pool, terms: Terms, holder: &Holder) -> Reading<Option<Grip>> {
    let size = terms.size.most().map_or(u64::MAX, |size| size.0);
    // After a shrink, slots beyond the size may still be held, and they count.
    let is_shrunk = pool.slots()?.len() as u64 > size;
    let is_full = |own: u64| Ok::<_, Blind>(is_shrunk && taken(pool)?.len() as u64 >= size + own);
    if is_full(0)? {
        return Ok(None);
    }
    for slot in (0..size).map(|number| pool.slot(number)) {
        if let Some(grip) = seize(pool, &slot, holder)? {
            return if is_full(1)? { grip.set(None).map(|()| None) } else { Ok(Some(grip)) };
        }
    }
    Ok(None)
}

/// The nearest of `around` that holds a slot in the pool.
fn lender<'a>(pool: &Pool, around: &'a [Job]) -> Option<&'a JobId> {
    around
        .iter()
        .rev()
        .find(|job| job.record.as_ref().is_ok_and(|record| record.slots.contains(&pool.name)))
        .map(|job| &job.id)
}

/// The job behind a ticket, if it is alive and waiting. A dead one's ticket is cleared away.
pub fn waiter(pool: &Pool, ticket: &Ticket) -> Option<Job> {
    let job = pool.dir.job(&ticket.job).filter(|job| !job.is_lost());
    if job.is_none() && pool.dir.permit_action().is_ok() {
        pool.dequeue(ticket);
    }
    job
}

/// The same, unless it is frozen or stopped: then it cannot take a slot, and must not keep others from one.
fn ready_waiter(pool: &Pool, ticket: &Ticket) -> Option<Job> {
    let is_stopped =
        |id| ProcessTable::get().is_ok_and(|table| table.recheck(id).is_ok_and(|stat| stat.state == State::Stopped));
    waiter(pool, ticket).filter(|job| {
        !is_stopped(job.id.supervisor) && job.ancestors().iter().all(|outer| outer.history.freeze.is_none())
    })
}

/// Wakes the first waiter, or the first after `after`; and with lending, all who may be after a loan.
pub fn nudge_next(pool: &Pool, after: Option<Moment>) {
    let queue = pool.queue().unwrap_or_default();
    let mut waiters = queue
        .iter()
        .filter(|ticket| after.is_none_or(|after| ticket.at >= after))
        .filter_map(|ticket| ready_waiter(pool, ticket));
    let first = waiters.next();
    let lends = first.is_some() && after.is_none() && pool.terms().is_ok_and(|terms| terms.lend);
    for job in first.into_iter().chain(waiters.take_while(|_| lends).filter(|job| !job.parents().is_empty())) {
        _ = send(job.id.supervisor, NUDGE);
    }
}

/// Wakes every waiter, since the terms have changed.
pub fn nudge_all(pool: &Pool) {
    pool.queue().iter().flatten().for_each(|ticket| _ = send(ticket.job.supervisor, NUDGE));
}
