//! Waiting for a slot, first come first served.
//!
//! Only the first in line watches the holders. Each of the rest watches the one ahead of it, so a
//! freed slot wakes one process, however many wait.

use super::loan::may_borrow;
use super::{NUDGE, Seat, lender, nudge_next, occupant, ready_waiter, seize, take_free, taken, waiter};
use crate::check::admission;
use crate::check::deadlock::{self, Party};
use crate::control::{send, stop};
use crate::model::{Allowance, Blind, Count, JobId, PoolName, ProcessId, Quantity, Reading, Span};
use crate::store::{Grip, Holder, Job, Pool, Registration, Ticket};
use crate::sys::clock;
use crate::sys::handle::Handle;
use crate::sys::signals::{self, Inbox, Signal};
use crate::sys::table::{ProcessTable, Unread};

/// For what no event announces: the switch, and holders in other PID namespaces.
const TICK: Span = Span::millis(700);

pub enum Denial {
    /// There is no slot to be had, for this reason.
    NoSlot(Blind),
    /// It was stopped, or signalled, while it waited.
    Cancelled(Option<Signal>),
    Fault(Blind),
}

impl From<Blind> for Denial {
    fn from(blind: Blind) -> Self {
        Self::Fault(blind)
    }
}

/// A place in the queue, given up when dropped.
struct Place<'a> {
    pool: &'a Pool,
    ticket: Ticket,
    queued: bool,
}

impl Place<'_> {
    fn leave(&mut self) {
        if std::mem::take(&mut self.queued) {
            self.pool.dequeue(&self.ticket);
            nudge_next(self.pool, Some(self.ticket.at));
        }
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.leave();
    }
}

enum Turn {
    Got(Grip),
    /// Not before one of these processes ends, or a nudge.
    Wait {
        on: Vec<ProcessId>,
        is_first: bool,
    },
}

/// Takes a slot for a registered job, waiting for up to `patience` less any pause.
pub fn acquire(
    pool: &Pool,
    patience: Allowance<Span>,
    registration: &mut Registration,
    around: &[Job],
    inbox: &Inbox,
    say: fn(&str),
) -> Result<Seat, Denial> {
    let (id, no_slot) =
        (registration.job.id.clone(), |why: String| Blind::new(format_args!("pool {}", pool.name), why));
    let mut place = Place { pool, ticket: Ticket { at: registration.record.began, job: id.clone() }, queued: false };
    let (mut waited, mut has_spoken, mut is_nudged) = (Span::ZERO, false, true);
    loop {
        registration.refresh(&pool.dir);
        if registration.job.history.stop.is_some() {
            return Err(Denial::Cancelled(None));
        }
        let parent = around.last().map(|parent| admission::fate_of(parent, &pool.dir)).transpose()?;
        let is_paused = !admission::may_start(admission::fate_of(&registration.job, &pool.dir)?, parent);
        let mut watched = Vec::new();
        if is_paused {
            registration.await_slot()?;
            place.leave();
        } else {
            let terms = pool.terms()?;
            if terms.size == Allowance::None {
                return Err(Denial::NoSlot(no_slot("its size is none".to_owned())));
            }
            let is_first = match turn(pool, &place.ticket, &registration.job, around)? {
                Turn::Got(grip) => return Ok(Seat { pool: pool.clone(), grip: Some(grip) }),
                Turn::Wait { on, is_first } => {
                    watched = on;
                    is_first
                }
            };
            if patience.is_spent_by(waited) {
                let after = if patience == Allowance::None { String::new() } else { format!(" after {waited}") };
                return Err(Denial::NoSlot(
                    no_slot(format!("no slot is free{after}")).fix("`fleet pool` shows who holds them"),
                ));
            }
            if !place.queued {
                // Whatever changed before the ticket could be seen was announced to nobody, so look again.
                registration.await_slot()?;
                pool.enqueue(&place.ticket)?;
                place.queued = true;
                continue;
            }
            if (is_first || is_nudged && !around.is_empty()) && is_deadlocked(pool, &id)? {
                let why = "deadlock: every holder is waiting for a helper that needs a slot".to_owned();
                let fix = format!(
                    "do this work in the parent, enlarge the pool, or `fleet pool set {} {} --lend`",
                    pool.name.quoted(),
                    terms.size
                );
                return Err(Denial::NoSlot(no_slot(why).fix(fix)));
            }
        }
        if !has_spoken && waited > Span::secs(1) {
            has_spoken = true;
            say(&format!("{}: waiting for a slot in pool {} ({} taken)", id.name, pool.name, taken(pool)?.len()));
        }

        let left = patience.most().filter(|_| !is_paused).map_or(TICK, |most| most - waited);
        let (before, signal) = (clock::now(), rest(&watched, inbox, left.min(TICK)));
        // A longer sleep than was asked for was a freeze.
        waited = waited + if is_paused { Span::ZERO } else { (clock::now() - before).min(TICK) };
        is_nudged = signal == Some(NUDGE);
        match signal {
            Some(stop::REQUEST) => return Err(Denial::Cancelled(None)),
            Some(signal @ (Signal::INT | Signal::TERM | Signal::QUIT | Signal::HUP)) => {
                return Err(Denial::Cancelled(Some(signal)));
            }
            Some(Signal::TSTP) => signals::suffer(Signal::TSTP),
            _ => {}
        }
    }
}

fn turn(pool: &Pool, ticket: &Ticket, job: &Job, around: &[Job]) -> Reading<Turn> {
    let (terms, holder, queue) = (pool.terms()?, Holder { job: ticket.job.clone(), subagent: None }, pool.queue()?);
    let mut earlier = queue.iter().rev().filter(|other| *other < ticket).filter_map(|other| ready_waiter(pool, other));
    let mut on = Vec::new();
    if let Some(lender) = lender(pool, around).filter(|_| may_borrow(terms, job)) {
        let is_sibling = |job: Job| may_borrow(terms, &job) && super::lender(pool, &job.ancestors()) == Some(lender);
        if let Some(grip) =
            (!earlier.clone().any(is_sibling)).then(|| seize(pool, &pool.loan(lender), &holder)).transpose()?.flatten()
        {
            return Ok(Turn::Got(grip));
        }
        on.extend(occupant(pool, &pool.loan(lender))?.and_then(|taken| taken.keeper));
    }
    if let Some(ahead) = earlier.next().filter(|_| terms.size != Allowance::Unlimited) {
        on.push(ahead.id.supervisor);
        return Ok(Turn::Wait { on, is_first: false });
    }
    // Listed first: a holder that dies after this is then seen to be gone.
    on.extend(if queue.contains(ticket) { taken(pool)? } else { Vec::new() }.iter().filter_map(|taken| taken.keeper));
    Ok(take_free(pool, terms, &holder)?.map_or(Turn::Wait { on, is_first: true }, Turn::Got))
}

/// Sleeps until a signal, the end of one of `watched`, or `timeout`.
fn rest(watched: &[ProcessId], inbox: &Inbox, timeout: Span) -> Option<Signal> {
    let (mut handles, mut timeout) = (Vec::new(), timeout);
    let table = ProcessTable::get().ok()?;
    for &id in watched.iter().filter(|id| id.realm == table.realm()).take(256) {
        match Handle::open(table, id) {
            Ok(handle) => handles.push(handle),
            Err(Unread::Gone) => timeout = timeout.min(Span::millis(2)),
            Err(_) => {}
        }
    }
    inbox.next_or_end(&handles, timeout).map(|(signal, _)| signal)
}

/// Says whether `me` has to be refused for work to go on, and wakes any others that have to be.
fn is_deadlocked(own: &Pool, me: &JobId) -> Reading<bool> {
    let party = |pool: &PoolName, job: &Job| Party {
        pool: pool.clone(),
        lineage: job.parents().iter().chain([&job.id]).cloned().collect(),
    };
    let (mut full, mut holders, mut waiters) = (Vec::new(), Vec::new(), Vec::new());
    for pool in own.dir.pools()? {
        let (Some(terms), taken) = (pool.declared()?, taken(&pool)?) else { continue };
        let jobs: Vec<Job> = taken.iter().filter_map(|taken| own.dir.job(&taken.holder.as_ref()?.job)).collect();
        // Only a holder that has had a helper, or is waiting itself, can be part of one.
        let may_be_blocked = jobs.iter().all(|job| job.history.has_had_helpers || job.is_waiting());
        if !terms.lend && terms.size.is_spent_by(Count::of(&jobs)) && jobs.len() == taken.len() && may_be_blocked {
            holders.extend(jobs.iter().map(|job| party(&pool.name, job)));
            waiters.extend(
                pool.queue()?
                    .iter()
                    .filter_map(|ticket| waiter(&pool, ticket))
                    .filter(|job| job.is_waiting() && !may_borrow(terms, job))
                    .map(|job| party(&pool.name, &job)),
            );
            full.push(pool.name);
        }
    }
    // One that has just been given a slot may still have its ticket.
    waiters.retain(|waiter| {
        !holders.iter().any(|holder| (&holder.pool, &holder.lineage) == (&waiter.pool, &waiter.lineage))
    });
    let victims: Vec<&JobId> =
        deadlock::victims(&full, &holders, &waiters).iter().filter_map(|victim| victim.lineage.last()).collect();
    victims.iter().filter(|&&victim| victim != me).take(1).for_each(|victim| _ = send(victim.supervisor, NUDGE));
    Ok(victims.contains(&me))
}
