//! Whether a registered job may start: the switch, the ceilings above it, and a slot in each of its pools.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Voice;
use crate::check::admission;
use crate::control::helpers::{self, Enlistment};
use crate::control::pool::{self, Denial, Seat};
use crate::control::timer;
use crate::model::{Blind, OnPause};
use crate::store::{Helper, Job, Pause, Phase, Registration, StateDir};
use crate::sys::clock;
use crate::sys::signals::Inbox;

/// Why a job was not started.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Refusal {
    Paused(Box<Pause>),
    /// Not now, for this reason.
    Denied(Blind),
    /// It was stopped while it waited, or sent this signal.
    Cancelled(Option<i32>),
    NotFound(Blind),
    CannotRun(Blind),
    /// Something that was asked for cannot be done.
    Failed(Blind),
    /// Fleet could not tell whether the job may start.
    Fault(Blind),
}

impl Refusal {
    pub fn cause(self) -> Blind {
        match self {
            Self::Paused(_) => Blind::new("the fleet", "it is paused"),
            Self::Cancelled(_) => Blind::new("its start", "it was cancelled while it waited"),
            Self::Denied(cause)
            | Self::NotFound(cause)
            | Self::CannotRun(cause)
            | Self::Failed(cause)
            | Self::Fault(cause) => cause,
        }
    }
}

impl From<Blind> for Refusal {
    fn from(blind: Blind) -> Self {
        Self::Fault(blind)
    }
}

impl From<Denial> for Refusal {
    fn from(denial: Denial) -> Self {
        match denial {
            Denial::NoSlot(cause) => Self::Denied(cause),
            Denial::Cancelled(signal) => Self::Cancelled(signal.map(|signal| signal.as_raw())),
            Denial::Fault(cause) => Self::Fault(cause),
        }
    }
}

pub(super) struct Admitted {
    pub(super) seats: Vec<Seat>,
    pub(super) enlistment: Enlistment,
}

pub(super) fn admit(
    dir: &StateDir,
    registration: &mut Registration,
    around: &mut [Job],
    inbox: &Inbox,
    voice: &Voice,
) -> Result<Admitted, Refusal> {
    for pool in registration.record.pools.iter().map(|name| dir.pool(name)) {
        if pool.declared()?.is_none() {
            pool.terms().map_err(Refusal::Failed)?;
        }
    }
    match check(dir, &registration.job, around, voice) {
        Err(Refusal::Paused(pause)) if pause.is_a_drill() || dir.is_drilling() == Ok(true) => {
            registration.await_slot()?;
            dir.await_drill();
        }
        // A drill may have ended since the switch was read.
        Err(Refusal::Paused(_)) => check(dir, &registration.job, around, voice)?,
        checked => checked?,
    }
    let enlistment = Enlistment::new(around, Helper::Job)?.map_err(Refusal::Denied)?;
    match take_seats(dir, registration, around, inbox, voice) {
        Ok(seats) => Ok(Admitted { seats, enlistment }),
        Err(refusal) => {
            enlistment.withdraw(around);
            Err(refusal)
        }
    }
}

fn take_seats(
    dir: &StateDir,
    registration: &mut Registration,
    around: &mut [Job],
    inbox: &Inbox,
    voice: &Voice,
) -> Result<Vec<Seat>, Refusal> {
    let (pools, patience, cgroup) =
        (registration.record.slots.clone(), registration.record.patience, registration.record.cgroup.clone());
    loop {
        let acquire = |name| pool::acquire(&dir.pool(name), patience, registration, around, inbox, voice.remark);
        let seats = pools.iter().map(acquire).collect::<Result<_, _>>()?;
        if registration.record.phase != Phase::Waiting {
            return Ok(seats);
        }
        // Its time starts now, and whatever was true before the wait has to be asked again.
        let record = &mut registration.record;
        let queued = std::mem::replace(&mut record.began, clock::now());
        (record.phase, record.started, record.started_exactly) = (Phase::Starting, clock::wall(), Timestamp::now());
        record.cgroup.clone_from(&cgroup);
        registration.publish()?;
        registration.refresh(dir);
        around.iter_mut().for_each(|outer| _ = outer.catch_up());
        match check(dir, &registration.job, around, voice) {
            _ if registration.job.history.stop.is_some() => return Err(Refusal::Cancelled(None)),
            Err(Refusal::Paused(_)) if !pools.is_empty() => registration.record.began = queued,
            checked => return checked.map(|()| seats),
        }
        registration.await_slot()?;
    }
}

fn check(dir: &StateDir, job: &Job, around: &mut [Job], voice: &Voice) -> Result<(), Refusal> {
    if let Some(outer) = around.iter().find(|outer| outer.history.stop.is_some()) {
        return Err(Refusal::Denied(Blind::new(format_args!("job {}", outer.name()), "it is being stopped")));
    }
    if let Some(overrun) = helpers::overrun(dir, around)? {
        return Err(Refusal::Denied(overrun));
    }
    let on_pause = job.record.clone()?.on_pause;
    let pause = match dir.pause_of(job.name()) {
        Err(_) if on_pause == OnPause::Ignore => None,
        pause => pause?,
    };
    let Some(pause) = pause else {
        timer::expire(&dir.switch(None), None, &voice.journal);
        return Ok(());
    };
    let parent = around.last().map(|parent| admission::fate_of(parent, dir)).transpose()?;
    if admission::may_start(admission::fate(on_pause, Some(pause.mode)), parent) {
        Ok(())
    } else {
        Err(Refusal::Paused(pause.into()))
    }
}
