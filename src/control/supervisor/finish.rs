//! Recording how a job ended, and what it used.

use super::{Course, Supervisor, output};
use crate::control::pool::Seat;
use crate::model::{Answer, Blind, Bounds, Quantity, Reading, Resource, Span};
use crate::store::{Ending, Entry, Registration, Run, Stamp, Totals};
use crate::sys::children::{self, Status};
use crate::sys::clock;
use crate::sys::signals::{Inbox, Signal};

/// How long a job that was ended stays listed for the sake of its output's reader.
const LAST_WORDS: Span = Span::secs(1);

pub struct Finished {
    pub run: Run,
    pub summary: String,
    /// A signal from the terminal that fleet should now die of, as the command did.
    pub interrupt: Option<Signal>,
    listing: Registration,
    /// Output that its reader has yet to take, and the signals to give back before waiting for that.
    unread: Option<(output::Watch, Inbox)>,
}

impl Finished {
    /// Takes the job off the list. Whoever waits for it goes on from here, so this comes last.
    pub fn close(self) -> Reading<()> {
        let closed = self.listing.close();
        let lost = self.unread.and_then(|(output, inbox)| {
            inbox.close();
            output.drain()
        });
        lost.map_or(closed, |why| Err(Blind::new(&self.run.name, why)))
    }
}

impl Supervisor<'_> {
    pub(super) fn finish(mut self) -> Finished {
        drop(std::mem::take::<Vec<Seat>>(&mut self.seats));
        let is_output_whole = self.drain_output();
        self.registration.refresh(self.dir);
        if let Course::Terminating(_, enclosed) = std::mem::replace(&mut self.course, Course::Outlasted) {
            enclosed.close(self.dir, &self.voice.journal);
        }
        // What ended the job may have been signalled to the supervisor in the same instant.
        while let Some((signal, sender)) = self.inbox.next(Span::ZERO) {
            self.hear_late(signal, sender);
        }
        self.close_accounts();
        if !matches!(self.ending, Some((Ending::Limit(Resource::Tokens | Resource::Cost | Resource::Helpers), _))) {
            self.check_accounts(true);
        }

        let status = self.status.unwrap_or(Status::Exited(125));
        let requested =
            self.registration.job.history.stop.as_ref().map(|it| (Ending::Stop, format!("stopped by {}", it.by)));
        let (ending, why) =
            self.ending.take().or(requested).unwrap_or_else(|| (Ending::Itself, format!("exited {}", status.code())));
        let code = match ending {
            Ending::Itself if !is_output_whole => 125,
            Ending::Itself | Ending::Loss => self.relay.cut_short_by().unwrap_or(status).code(),
            Ending::Stop => 143,
            Ending::Limit(_) => 124,
            Ending::Leftovers => 1,
            Ending::Unreplaced => 125,
        };
        let (record, totals) = (&self.registration.record, self.totals());
        let mut summary = format!("{why}; it ran {} and used {} of CPU", totals.wall, totals.cpu);
        summary
            .extend(Some(totals.spend.spenders()).filter(|who| !who.is_empty()).map(|who| format!("; spent by {who}")));
        let run = Run {
            name: self.plan.name.clone(),
            parent: self.registration.job.parent_name(),
            started: record.started,
            ended: clock::wall(),
            ended_exactly: Stamp::now().ok(),
            ending,
            exit_code: Some(code),
            ownership: self.method(),
            output: record.output.clone(),
            totals,
            ceilings: record.ceilings,
        };

        self.owned.cgroup().inspect(|cgroup| cgroup.remove());
        let (journal, ok) = (&self.voice.journal, !run.has_failed());
        journal.write(&Entry {
            run: Some(run.clone()),
            ..journal.entry("end", ok.into(), Some(&run.name), summary.clone())
        });
        let is_spent = matches!(ending, Ending::Limit(resource) if resource.is_cumulative());
        // `fleet stop` holds the name itself, unless it could only send a signal.
        let is_held = is_spent || ending == Ending::Stop && self.registration.job.history.stop.is_none();
        let held = if is_held { self.dir.hold(&run.name, why) } else { Ok(()) };
        if let Err(blind) = held.and(self.dir.save_run(&run)) {
            (self.voice.problem)(&blind.to_string());
        }
        let (interrupt, unread) = (self.relay.interrupt(status), self.output.map(|output| (output, self.inbox)));
        Finished { run, summary, interrupt, listing: self.registration, unread }
    }

    /// Waits until what the job wrote has been passed on, as the job itself would have had to, and says whether it was.
    fn drain_output(&mut self) -> bool {
        let (Some(output), began) = (self.output.take(), clock::now()) else { return true };
        while !output.is_drained() {
            self.registration.refresh(self.dir);
            let is_cut_short = self.registration.job.history.stop.is_some()
                || self.ending.as_ref().is_some_and(|(ending, _)| *ending != Ending::Itself)
                || self.relay.cut_short_by().is_some();
            let waited = clock::now() - began;
            if is_cut_short && waited > LAST_WORDS {
                self.output = Some(output);
                return true;
            }
            self.inbox.next(clock::poll_gap(waited)).into_iter().for_each(|(signal, by)| self.hear_late(signal, by));
        }
        output.drain().map(|why| self.report("run", Answer::No, why)).is_none()
    }

    fn totals(&self) -> Totals {
        let (job, record, spend) = (&self.registration.job, &self.registration.record, self.accounts.spend.clone());
        let collected = children::collected_cpu() - record.cpu_before;
        let cpu = match self.owned.cgroup().map(|cgroup| cgroup.cpu()) {
            Some(Ok(Some(metered))) => Bounds::exactly(metered.max(collected)),
            _ => Bounds::counted(collected.max(self.meter.cpu.low), self.meter.cpu.high.is_some()),
        };
        Totals {
            wall: job.active_since(record.began, &mut Vec::new()),
            cpu,
            processes: Bounds::exactly(self.meter.most_processes),
            helpers: job.helpers(&spend),
            spend,
            bypasses: job.history.bypasses.len() as u64,
        }
    }
}
