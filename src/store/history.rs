//! What has been done to a running job. Anyone may append to its event file, and the order of the
//! lines settles every race: of two who freeze it at once, the first one's account stands.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Job, file};
use crate::ingest::usage::Session;
use crate::model::{Allowance, Blind, Means, Moment, Pid, ProcessId, Rating, Reading, Span};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event {
    /// The first line, so that an emptied file does not read as an uneventful one.
    Registered,
    /// Someone is about to freeze it, having seen this many thaws. `held` are the members that
    /// something other than fleet had stopped.
    Freezing {
        at: Moment,
        held: Vec<ProcessId>,
        thaws: u64,
    },
    /// The supervisor has seen the freeze complete, which a caller in another namespace cannot.
    Frozen,
    Thawed {
        at: Moment,
    },
    /// Whoever noted a freeze or a thaw at the moment `ticket` has sent their last signal.
    Left {
        ticket: u64,
    },
    /// It was stopped from its terminal, and has been continued.
    Suspended {
        from: Moment,
        to: Moment,
    },
    Stop(StopRequest),
    Recycle(RecycleRequest),
    /// The supervisor has taken up the request made at that moment.
    Recycling {
        request: Moment,
    },
    /// The replacement's pid, or why there is none.
    Recycled {
        request: Moment,
        outcome: Result<Pid, Blind>,
    },
    /// A helper is about to start somewhere below it.
    Helper {
        ticket: u64,
        kind: Helper,
    },
    /// It did not.
    Withdrawn {
        ticket: u64,
    },
    Session(Tie),
    /// A member has called `fleet spend`, so there is a file of that.
    Declared,
    /// A copy of a `--through` program was seen without a slot.
    Bypass {
        process: ProcessId,
    },
    /// The job is lost, and someone has taken note of that.
    Acknowledged,
    /// The supervisor found the file shorter than it had been, so events before this one are missing.
    Cut,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StopRequest {
    pub at: Moment,
    pub by: String,
    pub grace: Allowance<Span>,
    pub driver: Driver,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Helper {
    Job,
    SubAgent,
}

/// That an agent's session belongs to the job.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tie {
    pub session: Session,
    pub means: Means,
    /// Its log, if the agent said where that is.
    pub log: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RecycleRequest {
    pub at: Moment,
    pub by: String,
    pub grace: Allowance<Span>,
    pub rating: Rating,
    /// Only the checks are made, and passing them is answered with the present pid.
    #[serde(default)]
    pub dry_run: bool,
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
    pub confirmed: bool,
}

#[derive(Clone, Debug, Default)]
pub struct History {
    pub(super) registered: bool,
    pub freeze: Option<Freeze>,
    /// The members that the latest freeze found stopped already.
    pub held: Vec<ProcessId>,
    /// The tickets of those who have not left.
    pub at_work: Vec<u64>,
    pub thaws: u64,
    past_pauses: Vec<Range<Moment>>,
    pub stop: Option<StopRequest>,
    pub recycle: Option<RecycleRequest>,
    /// Each request that has been heard, with its outcome once it has one.
    pub recycles: Vec<(Moment, Option<Result<Pid, Blind>>)>,
    pub helpers: Vec<(u64, Helper)>,
    pub has_had_helpers: bool,
    pub sessions: Vec<Tie>,
    pub has_declared: bool,
    pub bypasses: Vec<ProcessId>,
    pub acknowledged: bool,
}

/// An empty file, which a full disk still has room for. It says that fleet may have stopped members
/// of the job with no event to show for it.
const STOPS: &str = "stops";

impl Job {
    pub fn flag_stops(&self) -> Reading<()> {
        let path = self.path().join(STOPS);
        file::options().write(true).create(true).open(&path).map(drop).map_err(|error| Blind::io("write", &path, error))
    }

    /// A flag that cannot be looked for may be there.
    pub fn has_flagged_stops(&self) -> bool {
        !matches!(self.path().join(STOPS).try_exists(), Ok(false))
    }

    pub fn unflag_stops(&self) {
        _ = file::unlink(&self.path().join(STOPS));
    }
}

impl History {
    pub(super) fn apply(&mut self, event: Event) {
        match event {
            Event::Registered => self.registered = true,
            Event::Freezing { at, held, thaws } => {
                // After a thaw that its writer did not see, what it found stopped proves nothing.
                if self.freeze.is_none() && thaws == self.thaws {
                    self.held = held;
                } else if thaws == self.thaws {
                    // One that has been continued meanwhile is about to be stopped by fleet.
                    self.held.retain(|id| held.contains(id));
                }
                self.freeze.get_or_insert(Freeze { since: at, confirmed: false });
                self.at_work.push(at.0);
            }
            Event::Frozen => self.freeze.iter_mut().for_each(|freeze| freeze.confirmed = true),
            Event::Thawed { at } => {
                self.past_pauses.extend(self.freeze.take().map(|freeze| freeze.since..at));
                self.thaws += 1;
                self.at_work.push(at.0);
            }
            Event::Left { ticket } => self.at_work.retain(|&other| other != ticket),
            Event::Suspended { from, to } => self.past_pauses.push(from..to),
            Event::Stop(request) => self.stop = Some(request),
            Event::Helper { ticket, kind } => {
                self.helpers.push((ticket, kind));
                self.has_had_helpers = true;
            }
            Event::Withdrawn { ticket } => {
                _ = self.helpers.iter().rposition(|&(it, _)| it == ticket).map(|at| self.helpers.remove(at))
            }
            Event::Recycle(request) => self.recycle = Some(request),
            Event::Recycling { request } => self.recycles.push((request, None)),
            Event::Recycled { request, outcome } => self.recycles.push((request, Some(outcome))),
            Event::Session(tie) => self.sessions.push(tie),
            Event::Declared => self.has_declared = true,
            Event::Bypass { process } => self.bypasses.push(process),
            Event::Acknowledged => self.acknowledged = true,
            Event::Cut => {}
        }
    }

    /// Events that would bring an empty history to where this one stands.
    pub(super) fn retold(&self) -> Vec<Event> {
        let mut events = vec![Event::Registered];
        events.extend(self.past_pauses.iter().map(|pause| Event::Suspended { from: pause.start, to: pause.end }));
        if let Some(Freeze { since, .. }) = self.freeze {
            events.extend([
                Event::Freezing { at: since, held: self.held.clone(), thaws: 0 },
                Event::Left { ticket: since.0 },
            ]);
        }
        events.extend(self.stop.clone().map(Event::Stop));
        events.extend(self.helpers.iter().map(|&(ticket, kind)| Event::Helper { ticket, kind }));
        events.extend(self.sessions.iter().cloned().map(Event::Session));
        events.extend(self.bypasses.iter().map(|&process| Event::Bypass { process }));
        events
    }

    pub(super) fn pauses(&self) -> impl Iterator<Item = Range<Moment>> {
        self.past_pauses.iter().cloned().chain(self.freeze.iter().map(|freeze| freeze.since..Moment::NEVER))
    }
}
