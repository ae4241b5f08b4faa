//! Keeping a job's accounts: tokens, dollars, helpers, and copies that get round its pool.

use std::path::PathBuf;

use super::Supervisor;
use crate::check::budget;
use crate::model::{Answer, Moment, Resource, Span, Spend};
use crate::process::{self, Accountant, Census, Program};
use crate::store::Event;
use crate::sys::clock;
use crate::sys::notify::Doorbell;

/// How long an agent is given to write its first line, before a ceiling is said to be unmeasured.
const FIRST_LINE: Span = Span::secs(30);
const SAVES: Span = Span::secs(2);
/// A watched directory may be one in which files are made all the time, and each ring costs a census.
const MOST_RINGS: u32 = 20;

pub(super) struct Accounts {
    accountant: Option<Accountant>,
    doorbell: Doorbell,
    pub(super) spend: Spend,
    /// How often it has rung since the accounts were last kept.
    rings: u32,
    saved: Moment,
    /// Since when tokens have not been known exactly.
    unsure_since: Option<Moment>,
}

impl Accounts {
    /// Starts listening for agents. This comes before the job does, so that none is missed.
    pub(super) fn new(accountant: Option<Accountant>) -> Self {
        let mut doorbell = Doorbell::default();
        doorbell.watch(accountant.iter().flat_map(bells));
        Self { accountant, doorbell, rings: 0, spend: Spend::default(), saved: Moment(0), unsure_since: None }
    }

    pub(super) fn is_busy(&self) -> bool {
        self.accountant.as_ref().is_some_and(Accountant::is_busy)
    }
}

/// Where pid files are written, and logs begun. A log that is yet to be rings only when it is created.
fn bells(accountant: &Accountant) -> impl Iterator<Item = PathBuf> {
    let nurseries = if accountant.is_busy() { accountant.nurseries() } else { Vec::new() };
    nurseries.into_iter().map(|directory| directory.join("next.jsonl")).chain(accountant.doorsteps())
}

impl Supervisor<'_> {
    /// Something has changed where agents announce themselves.
    pub(super) fn answer_doorbell(&mut self) {
        let Accounts { accountant: Some(accountant), doorbell, rings, .. } = &mut self.accounts else { return };
        *rings += 1;
        let mut glimpse = |accountant: &mut Accountant| {
            accountant.glimpse(&mut self.registration.job, || (*rings <= MOST_RINGS).then(|| self.owned.census()))
        };
        glimpse(accountant);
        doorbell.watch(bells(accountant));
        // What was made in a new directory before it was watched rang no bell.
        glimpse(accountant);
    }

    /// The last look, once the job has ended.
    pub(super) fn close_accounts(&mut self) {
        let command = Program::of_command(self.plan.command.iter().map(|word| word.to_string_lossy().into_owned()));
        if let Some(accountant) = &mut self.accounts.accountant {
            accountant.note_command(&self.registration.job, &command);
        }
        self.keep_accounts(Some(&Census::blank(self.method())));
    }

    pub(super) fn keep_accounts(&mut self, census: Option<&Census>) {
        let (accounts, job) = (&mut self.accounts, &mut self.registration.job);
        let Some(accountant) = &mut accounts.accountant else { return };
        (accounts.spend, accounts.rings) = (accountant.update(job, census), 0);
        if accountant.is_busy() {
            accounts.doorbell.watch(bells(accountant));
        }
        if accountant.has_news() || clock::now() - accounts.saved > SAVES {
            accounts.saved = clock::now();
            _ = accountant.save(job);
        }
        let known = |id| self.registration.job.history.bypasses.contains(id);
        let bypasses = census.map(|census| process::bypasses(&self.registration.job, census)).unwrap_or_default();
        for copy in bypasses.iter().filter(|copy| !known(&copy.stat.id)).cloned().collect::<Vec<_>>() {
            _ = self.registration.job.note(Event::Bypass { process: copy.stat.id });
            let what = format!(
                "OVER: {} (pid {}) did not come through PATH, and holds no slot",
                copy.program.label(),
                copy.stat.id.pid
            );
            self.report("limit", Answer::No, what);
        }
    }

    /// `is_final` once the job has ended, when there is no first line left to wait for.
    pub(super) fn check_accounts(&mut self, is_final: bool) {
        let (spend, ceilings, now) = (self.accounts.spend.clone(), self.plan.ceilings, clock::now());
        let is_unsure = spend.token_bounds().high.is_none() && spend.cost_bounds().high.is_none();
        self.accounts.unsure_since = is_unsure.then(|| self.accounts.unsure_since.unwrap_or(now));
        let is_early = !is_final && self.accounts.unsure_since.is_some_and(|since| now - since < FIRST_LINE);
        for comparison in budget::compare_spend(&spend, &ceilings) {
            let gaps = budget::spend_gaps(&spend, comparison.resource);
            let is_certain_gap = comparison.resource == Resource::Cost && !spend.unpriced.is_empty();
            if comparison.within != Answer::Unknown || !is_early || is_certain_gap {
                self.judge(comparison, gaps);
            }
        }
        let job = &self.registration.job;
        self.judge(budget::compare_helpers(job.helpers(&spend), &ceilings), job.history_gap.iter().cloned().collect());
    }
}
