//! Making signals and the terminal behave as they would without fleet.
//!
//! The command shares the supervisor's process group, so the terminal reaches both. What is sent
//! to the supervisor alone is passed on, and when the command stops, the supervisor stops with it.

use super::{Course, Supervisor};
use crate::control::{send, stop};
use crate::model::{Moment, Span};
use crate::store::{Ending, Event};
use crate::sys::children::Status;
use crate::sys::signals::{self, Inbox, Sender, Signal};
use crate::sys::table::{ProcessTable, State};
use crate::sys::terminal::{self, Standing};
use crate::sys::{self, clock};

const ENDING: [Signal; 3] = [Signal::INT, Signal::QUIT, Signal::TERM];
const STOPPING: [Signal; 3] = [Signal::TSTP, Signal::TTIN, Signal::TTOU];
const OTHERS: [Signal; 3] = [Signal::HUP, Signal::USR1, Signal::USR2];
const STOPPED: &str = "stopped by fleet stop";
/// A SIGSTOP shorter than this is a tool's doing, not the user's.
const BRIEF_STOP: Span = Span::millis(400);

pub(super) fn inbox() -> Inbox {
    Inbox::open(&[Signal::CHILD, Signal::IO, stop::REQUEST], [ENDING, STOPPING, OTHERS].as_flattened())
}

#[derive(Default)]
pub(super) struct Relay {
    leader_stop: Option<(Signal, Moment)>,
    /// The last signal that asked the job to end.
    told: Option<(Signal, Sender)>,
    /// Whether that came when only leftovers remained.
    cut_short: bool,
}

impl Relay {
    pub(super) fn leader_stopped(&mut self, signal: Signal) {
        self.leader_stop = Some((signal, clock::now()));
    }

    /// Whether the command ended because it was told to, so that its leftovers should go too.
    pub(super) fn was_told_to_end(&self, status: Status) -> bool {
        self.told.is_some_and(|(signal, _)| signal == Signal::TERM || status.is_due_to(signal))
    }

    pub(super) fn has_been_told(&self) -> bool {
        self.cut_short
    }

    pub(super) fn cut_short_by(&self) -> Option<Status> {
        self.told.filter(|_| self.cut_short).map(|(signal, _)| Status::Killed(signal.as_raw()))
    }

    /// A shell abandons a loop at Ctrl-C only if the command died of it, so fleet has to as well.
    pub(super) fn interrupt(&self, status: Status) -> Option<Signal> {
        let died_of_it = self.cut_short_by().unwrap_or(status) == Status::Killed(Signal::INT.as_raw());
        (self.told == Some((Signal::INT, Sender::Kernel)) && died_of_it).then_some(Signal::INT)
    }
}

impl Supervisor<'_> {
    pub(super) fn receive(&mut self, signal: Signal, sender: Sender) {
        if signal == Signal::CHILD {
            return;
        }
        if signal == Signal::IO {
            return self.answer_doorbell();
        }
        if self.replacing.is_some() {
            return self.hear_late(signal, sender);
        }
        if signal == stop::REQUEST {
            return self.end(Ending::Stop, STOPPED.to_owned());
        }
        if ENDING.contains(&signal) && matches!(self.course, Course::Running) {
            self.relay.told = Some((signal, sender));
            // With the command gone or frozen, nobody is there to act on it.
            if self.leader.is_none() || self.is_frozen() {
                self.relay.cut_short = true;
                return self.end(Ending::Itself, format!("ended by signal {}", signal.as_raw()));
            }
        }
        match self.leader {
            Some(leader) if sender == Sender::Process || !self.leader_heard(signal) => _ = send(leader, signal),
            None if STOPPING.contains(&signal) => self.suspend(signal),
            _ => {}
        }
    }

    /// Takes note of a signal that there is no command to pass on to.
    pub(super) fn hear_late(&mut self, signal: Signal, sender: Sender) {
        if signal == stop::REQUEST {
            self.ending.get_or_insert((Ending::Stop, STOPPED.to_owned()));
        } else if ENDING.contains(&signal) && !self.relay.cut_short {
            self.relay.told = Some((signal, sender));
            self.relay.cut_short = !matches!(self.course, Course::Outlasted);
        }
    }

    /// Whether a signal from the terminal has reached the command as well.
    fn leader_heard(&self, signal: Signal) -> bool {
        let group = |pid| ProcessTable::get().ok()?.stat(pid).ok().map(|stat| stat.group);
        group(self.leader_pid) == group(sys::own_pid()) && !(signal == Signal::HUP && terminal::leads_session())
    }

    /// Stops along with a command that has stopped, so that its shell takes the terminal back.
    pub(super) fn mirror_stop(&mut self) -> Moment {
        let (Some((signal, since)), Some(leader)) = (self.relay.leader_stop, self.leader) else { return Moment::NEVER };
        if signal == Signal::STOP && clock::now() < since + BRIEF_STOP {
            return since + BRIEF_STOP;
        }
        self.relay.leader_stop = None;
        let is_job_control = match terminal::standing() {
            Standing::Foreground => true,
            Standing::Background => signal != Signal::STOP,
            Standing::NoTerminal => false,
        };
        let is_stopped =
            || ProcessTable::get().is_ok_and(|it| it.recheck(leader).is_ok_and(|stat| stat.state == State::Stopped));
        if is_job_control && is_stopped() && !self.is_covered() {
            // Unlike SIGSTOP, the kernel withholds this where no shell is there to continue it.
            self.suspend(if signal == Signal::STOP { Signal::TSTP } else { signal });
        }
        Moment::NEVER
    }

    fn suspend(&mut self, signal: Signal) {
        let from = clock::now();
        signals::suffer(signal);
        let to = clock::now();
        if to - from > Span::millis(5) {
            _ = self.registration.job.note(Event::Suspended { from, to });
            _ = self.leader.filter(|_| self.registration.job.history.freeze.is_none()).map(|it| send(it, Signal::CONT));
        }
    }
}
