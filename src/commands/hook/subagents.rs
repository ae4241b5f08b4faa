//! Putting sub-agents through `--max-helpers` and the job's pools.
//!
//! A slot is taken for the tool call that asks for a sub-agent, and passes to the sub-agent when one
//! starts. The two have no id in common, but a session's slots are all alike, so any pairing will do.

use super::protocol::{Event, Input};
use crate::control::helpers::Enlistment;
use crate::control::pool::subagent;
use crate::model::{Blind, ProcessId, Reading};
use crate::process::{Kind, describe};
use crate::store::{Helper, Job, Pool, StateDir, SubAgent};
use crate::sys::clock;
use crate::sys::procfs::Procfs;
use crate::sys::role::Role;

/// Why a sub-agent may not start.
pub(super) struct Refusal {
    pub(super) cause: Blind,
    /// Whether the end of another of the session's sub-agents would make room.
    pub(super) may_wait: bool,
}

/// Follows one event, and gives the reason if it asks for a sub-agent that may not start.
pub(super) fn track(dir: &StateDir, lineage: &mut [Job], input: &Input) -> Reading<Option<Refusal>> {
    let is_tool_event = matches!(input.event, Event::PreToolUse | Event::PostToolUse | Event::PostToolUseFailure);
    let Some(job) = lineage.last().filter(|_| !is_tool_event || input.is_about_spawning()) else { return Ok(None) };
    let pools: Vec<Pool> = job.record.clone()?.pools.iter().map(|name| dir.pool(name)).collect();
    if input.event == Event::PreToolUse {
        return admit(&pools, lineage, input);
    }
    pools.iter().try_for_each(|pool| follow(pool, lineage, input, input.event)).map(|()| None)
}

fn admit(pools: &[Pool], lineage: &mut [Job], input: &Input) -> Reading<Option<Refusal>> {
    let enlistment = match Enlistment::new(lineage, Helper::SubAgent)? {
        Ok(enlistment) => enlistment,
        Err(cause) => return Ok(Some(Refusal { cause, may_wait: false })),
    };
    let subagent = newcomer(lineage, input);
    for (index, pool) in pools.iter().enumerate() {
        if !subagent::take(pool, lineage, &subagent)? {
            pools[..index].iter().try_for_each(|pool| follow(pool, lineage, input, Event::PostToolUse))?;
            enlistment.withdraw(lineage);
            let held = subagent::held(pool, lineage, &subagent.session)?;
            let may_wait = held.iter().any(|(_, other)| other.id.is_none() || other.id.as_deref() != input.subagent());
            let cause = Blind::new(format_args!("pool {}", pool.name), "no slot is free");
            return Ok(Some(Refusal { cause, may_wait }));
        }
    }
    Ok(None)
}

fn newcomer(lineage: &[Job], input: &Input) -> SubAgent {
    let (session, call) = (input.session().unwrap_or_default().to_owned(), input.call().to_owned());
    SubAgent { agent: calling_agent(&lineage[lineage.len() - 1]), session, call, id: None, since: clock::now() }
}

fn follow(pool: &Pool, lineage: &[Job], input: &Input, event: Event) -> Reading<()> {
    let held = subagent::held(pool, lineage, input.session().unwrap_or_default())?;
    // In a tool event, the input's own sub-agent is the one that made the call.
    let launched = input.launched();
    let id = if event == Event::PostToolUse { launched.as_deref() } else { input.subagent() };
    let unstarted = || held.iter().filter(|(_, it)| it.id.is_none());
    let own_call = || held.iter().filter(|(_, it)| it.call == input.call());
    let own_unstarted = || own_call().filter(|(_, it)| it.id.is_none());
    let own_start = || held.iter().filter(|(_, it)| it.id.is_some() && it.id.as_deref() == id);
    let is_new = id.is_some() && own_start().next().is_none();
    // Whether one slot is meant or all, the slots to try, and what they become.
    let (just_one, slots, next): (bool, Vec<_>, _) = match event {
        Event::SubagentStart if is_new => (true, unstarted().collect(), id),
        Event::SubagentStop => (true, own_start().collect(), None),
        Event::PostToolUse if !input.went_to_background() => (true, own_unstarted().collect(), None),
        // Its start may be announced only after its batch has ended.
        Event::PostToolUse if is_new => (true, own_unstarted().collect(), id),
        Event::PostToolUseFailure => (true, own_call().collect(), None),
        // A call that was refused by someone else has no further event of its own.
        Event::PostToolBatch => (false, unstarted().filter(|(_, it)| input.settles(&it.call)).collect(), None),
        Event::Stop => (false, unstarted().collect(), None),
        Event::SessionEnd => (false, held.iter().collect(), None),
        _ => return Ok(()),
    };
    for (slot, subagent) in slots {
        let next = next.map(|id| SubAgent { id: Some(id.to_owned()), ..subagent.clone() });
        if subagent::change(pool, slot, subagent, next)? && just_one {
            return Ok(());
        }
    }
    if event == Event::SubagentStart && is_new {
        // It has no slot and cannot be refused, so the most that can be done is to count it.
        subagent::take(pool, lineage, &SubAgent { id: id.map(str::to_owned), ..newcomer(lineage, input) })?;
    }
    Ok(())
}

/// The process whose death ends its sub-agents: the nearest agent above the hook, or else the
/// nearest process that is not just a shell running it.
fn calling_agent(job: &Job) -> ProcessId {
    let lineage = Procfs::get().and_then(Procfs::lineage).unwrap_or_default();
    let above = describe(
        lineage.iter().take_while(|it| it.role != Some(Role::Supervisor)).map(|it| it.id.pid),
        &mut Vec::new(),
    );
    let whole = || above.iter().filter(|it| !it.stat.is_fork());
    let agent = whole()
        .find(|it| it.program.agent().is_some())
        .or_else(|| whole().find(|it| it.program.kind != Kind::Inline))
        .or(above.last());
    agent.map_or(job.id.supervisor, |agent| agent.stat.id)
}
