//! Slots for sub-agents, which are not processes and so are taken and given back by a hook.

use super::{lender, nudge_next, ready_waiter, seize, take_free};
use crate::model::{Reading, Span};
use crate::store::{Holder, Job, Pool, Slot, SubAgent};
use crate::sys::clock;

/// Takes a slot if one is free and nobody is waiting for it. `lineage` ends with the agent's own job.
pub fn take(pool: &Pool, lineage: &[Job], subagent: &SubAgent) -> Reading<bool> {
    let Some(job) = lineage.last() else { return Ok(false) };
    let (terms, holder) = (pool.terms()?, Holder { job: job.id.clone(), subagent: Some(subagent.clone()) });
    if held(pool, lineage, &subagent.session)?
        .iter()
        .any(|(_, other)| other.call == subagent.call && !other.call.is_empty())
    {
        return Ok(true);
    }
    if let Some(lender) = lender(pool, lineage).filter(|_| terms.lend)
        && seize(pool, &pool.loan(lender), &holder)?.is_some()
    {
        return Ok(true);
    }
    let is_awaited = pool.queue()?.iter().any(|ticket| ready_waiter(pool, ticket).is_some());
    Ok(!is_awaited && take_free(pool, terms, &holder)?.is_some())
}

/// The slots that a session's sub-agents hold, oldest first.
pub fn held(pool: &Pool, lineage: &[Job], session: &str) -> Reading<Vec<(Slot, SubAgent)>> {
    let mut held = Vec::new();
    for slot in pool.slots()?.into_iter().chain(lender(pool, lineage).map(|lender| pool.loan(lender))) {
        let holder = slot.look()?.holder.filter(|holder| {
            lineage.last().is_some_and(|job| job.id == holder.job) && super::keeper_of(pool, holder).is_some()
        });
        held.extend(
            holder
                .and_then(|holder| holder.subagent)
                .filter(|subagent| subagent.session == session)
                .map(|subagent| (slot, subagent)),
        );
    }
    held.sort_by_key(|(_, subagent)| subagent.since);
    Ok(held)
}

/// Replaces the sub-agent in a slot, or frees the slot, provided that it still is `expected`.
pub fn change(pool: &Pool, slot: &Slot, expected: &SubAgent, next: Option<SubAgent>) -> Reading<bool> {
    let mut grip = Ok(None);
    clock::poll_until(clock::now() + Span::secs(2), || {
        grip = slot.grip();
        !matches!(grip, Ok(None))
            || slot.look().is_ok_and(|it| it.holder.is_some_and(|holder| holder.subagent.as_ref() != Some(expected)))
    });
    let Some(grip) = grip? else { return Ok(false) };
    let Some(holder) = grip.holder()?.filter(|holder| holder.subagent.as_ref() == Some(expected)) else {
        return Ok(false);
    };
    grip.set(next.map(|subagent| Holder { subagent: Some(subagent), ..holder }).as_ref())?;
    drop(grip);
    nudge_next(pool, None);
    Ok(true)
}
