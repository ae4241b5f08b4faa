//! What has been done to a running job. Anyone may append to its event file, and the order of the
//! lines settles every race: of two who freeze it at once, the first one's account stands.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::model::{Allowance, Moment, ProcessId, Span};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event {
    /// The first line, so that an emptied file does not read as an uneventful one.
    Registered,
    /// A freeze is about to begin. `held` are members that someone else had stopped already.
    Freezing {
        at: Moment,
        held: Vec<ProcessId>,
    },
    /// The supervisor has seen the freeze complete, which a caller in another namespace cannot.
    Frozen,
    Thawed {
        at: Moment,
    },
    /// It was stopped from its terminal, and has been continued.
    Suspended {
        from: Moment,
        to: Moment,
    },
    Stop(StopRequest),
    /// A nested job has started somewhere below it.
    Helper,
    /// The job is lost, and someone has taken note of that.
    Acknowledged,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StopRequest {
    pub at: Moment,
    pub by: String,
    pub grace: Allowance<Span>,
    pub driver: Driver,
}

/// Who sends the signals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Driver {
    /// Whoever asked. The supervisor takes over only if they do not finish.
    Caller,
    Supervisor,
}

#[derive(Clone, Debug)]
pub struct Freeze {
    pub since: Moment,
    pub held: Vec<ProcessId>,
    pub confirmed: bool,
}

#[derive(Clone, Debug, Default)]
pub struct History {
    pub(super) registered: bool,
    pub freeze: Option<Freeze>,
    past_pauses: Vec<Range<Moment>>,
    pub stop: Option<StopRequest>,
    pub helpers: u64,
    pub acknowledged: bool,
}

impl History {
    pub(super) fn apply(&mut self, event: Event) {
        match event {
            Event::Registered => self.registered = true,
            Event::Freezing { at, held } => _ = self.freeze.get_or_insert(Freeze { since: at, held, confirmed: false }),
            Event::Frozen => self.freeze.iter_mut().for_each(|freeze| freeze.confirmed = true),
            Event::Thawed { at } => self.past_pauses.extend(self.freeze.take().map(|freeze| freeze.since..at)),
            Event::Suspended { from, to } => self.past_pauses.push(from..to),
            Event::Stop(request) => self.stop = Some(request),
            Event::Helper => self.helpers += 1,
            Event::Acknowledged => self.acknowledged = true,
        }
    }

    pub(super) fn pauses(&self) -> impl Iterator<Item = Range<Moment>> {
        self.past_pauses.iter().cloned().chain(self.freeze.iter().map(|freeze| freeze.since..Moment::NEVER))
    }
}
