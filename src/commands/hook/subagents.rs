//! Putting sub-agents through `--max-helpers` and the job's pools.

use super::pairing::{self, News, Outcome};
use super::protocol::{Event, Input};
use crate::control::helpers::Enlistment;
use crate::control::pool::subagent;
use crate::model::{Blind, ProcessId, Reading};
use crate::process::{Kind, describe};
use crate::store::{Helper, Job, Pool, Stage, StateDir, SubAgent};
use crate::sys::clock;
use crate::sys::role::Role;
use crate::sys::table::ProcessTable;

const MOST_TRIES: usize = 50;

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
    let launched = input.launched();
    let returned = |call, outcome| News::Returned { call, launched: launched.as_deref(), outcome };
    let all_news = match input.event {
        Event::SubagentStart => Vec::from_iter(input.subagent().map(News::Started)),
        Event::SubagentStop => Vec::from_iter(input.subagent().map(News::Stopped)),
        Event::PostToolUse if input.went_to_background() => vec![returned(input.call(), Outcome::Background)],
        Event::PostToolUse => vec![returned(input.call(), Outcome::Finished)],
        Event::PostToolUseFailure => vec![returned(input.call(), Outcome::Failed)],
        // A call that was refused by someone else has no further event of its own.
        Event::PostToolBatch => input.batch().map(|call| returned(call, Outcome::Failed)).collect(),
        // A sub-agent in the background does not always announce its stop.
        Event::Stop if input.has_nothing_under_way() => vec![News::AllEnded],
        Event::Stop => vec![News::TurnEnded],
        Event::SessionEnd => vec![News::AllEnded],
        _ => Vec::new(),
    };
    for pool in &pools {
        all_news.iter().try_for_each(|&news| follow(pool, lineage, input, news))?;
    }
    Ok(None)
}

fn admit(pools: &[Pool], lineage: &mut [Job], input: &Input) -> Reading<Option<Refusal>> {
    let enlistment = match Enlistment::new(lineage, Helper::SubAgent)? {
        Ok(enlistment) => enlistment,
        Err(cause) => return Ok(Some(Refusal { cause, may_wait: false })),
    };
    let subagent = newcomer(lineage, input);
    for (index, pool) in pools.iter().enumerate() {
        if !subagent::take(pool, lineage, &subagent)? {
            let refused = News::Returned { call: input.call(), launched: None, outcome: Outcome::Failed };
            pools[..index].iter().try_for_each(|pool| follow(pool, lineage, input, refused))?;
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
    let agent = calling_agent(&lineage[lineage.len() - 1]);
    SubAgent { agent, session, call, id: None, since: clock::now(), stage: Stage::Called }
}

fn follow(pool: &Pool, lineage: &[Job], input: &Input, news: News) -> Reading<()> {
    // Hooks run at once, so a slot may have changed since it was read.
    for _ in 0..MOST_TRIES {
        let (slots, held): (Vec<_>, Vec<_>) =
            subagent::held(pool, lineage, input.session().unwrap_or_default())?.into_iter().unzip();
        let changes = pairing::changes(&held, news);
        if let News::Started(id) = news
            && changes.is_empty()
            && held.iter().all(|it| it.id.as_deref() != Some(id))
        {
            // It has no slot and cannot be refused, so the most that can be done is to count it.
            let unasked = SubAgent { id: Some(id.to_owned()), stage: Stage::Detached, ..newcomer(lineage, input) };
            return subagent::take(pool, lineage, &unasked).map(drop);
        }
        let mut made = changes.into_iter().map(|(at, next)| subagent::change(pool, &slots[at], &held[at], next));
        if made.find(|made| *made != Ok(true)).transpose()?.is_none() {
            return Ok(());
        }
    }
    Err(Blind::new(format_args!("pool {}", pool.name), "its slots keep changing"))
}

/// The process whose death ends its sub-agents: the nearest agent above the hook, or else the
/// nearest process that is not just a shell running it.
fn calling_agent(job: &Job) -> ProcessId {
    let lineage = ProcessTable::get().and_then(ProcessTable::lineage).unwrap_or_default();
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
