//! `fleet budget --logs`: every agent's logs, as one run.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::commands::Context;
use crate::commands::shared::{CeilingArgs, RunRow, RunState};
use crate::ingest::usage::{self, Charge, Homes, Ledger, Prices};
use crate::model::{Blind, Bounds, Ceilings, Count, Gaps, Means, Part, Positive, Reading, Span, Usage, words};
use crate::store::{self, Note, Notes, StateDir, Totals};
use crate::sys::{clock, parallel};

/// How long spending is remembered after its log has been deleted.
const REMEMBERED: Span = Span::secs(90 * 86_400);

const PARTS: usize = 16;

/// How far each log in one set of places has been read, and what was in it.
#[derive(Default, Serialize, Deserialize)]
struct Read {
    ledger: Ledger,
}

impl Note for Read {
    const KIND: &str = "logs";
    const KEPT: usize = 20 * PARTS;
}

/// A ledger, kept in parts so that they load at once and a little news rewrites little. Without a
/// part its logs are read again, but what was counted from deleted ones is lost.
struct Saved<'a> {
    notes: Notes<'a, Read>,
    key: String,
}

impl<'a> Saved<'a> {
    fn of(dir: &'a StateDir, places: &[PathBuf]) -> Self {
        Self { notes: dir.notes(), key: store::key_for(&format!("{places:?}")) }
    }

    fn key_of(&self, part: usize) -> String {
        format!("{}-{part}", self.key)
    }

    /// What can be read of it, and why the rest cannot.
    fn load(&self) -> (Ledger, Vec<Blind>) {
        let mut damage = Vec::new();
        // One that was saved whole is all news, and so is saved again in parts.
        let mut ledger = damage.keep(self.notes.get(&self.key)).flatten().unwrap_or_default().ledger.all_changed();
        for part in parallel::map((0..PARTS).collect(), 1, |part| self.notes.get(&self.key_of(part))) {
            ledger.absorb(damage.keep(part).flatten().unwrap_or_default().ledger);
        }
        (ledger, damage)
    }

    fn save(&self, ledger: &Ledger) -> Reading<()> {
        for (part, mut ledger) in ledger.changed_parts(PARTS) {
            ledger.forget_before(clock::ago(REMEMBERED));
            self.notes.set(&self.key_of(part), &Read { ledger })?;
        }
        self.notes.remove(&self.key).map(drop)
    }
}

/// Adds to `gaps` if there is no log at all.
pub(super) fn total(
    given: Vec<PathBuf>,
    since: Option<Positive<Span>>,
    ceilings: CeilingArgs,
    gaps: &mut Vec<Blind>,
    cx: &Context,
) -> anyhow::Result<RunRow> {
    let own_prices = cx.settings().map_err(Usage::from)?.prices.as_deref();
    let real = |place: &PathBuf| place.canonicalize().map_err(|error| Blind::io("read", place, error));
    let usual = || Homes::under(|name| std::env::var(name).ok()).log_directories();
    let places = if given.is_empty() { usual() } else { given.iter().map(real).collect::<Result<_, _>>()? };
    let start =
        since.map_or(Timestamp::MIN, |since| Timestamp::now().checked_sub(since.get().0).unwrap_or(Timestamp::MIN));

    let saved = cx.dir().ok().map(|dir| Saved::of(dir, &places));
    let ((mut ledger, damage), (prices, (logs, unseen))) = parallel::both(
        || saved.as_ref().map(Saved::load).unwrap_or_default(),
        || (Prices::load(own_prices), usage::all_logs(&places, start)),
    );
    let prices = prices.map_err(Usage::from)?;
    ledger.forget_strays();
    logs.iter().for_each(|(agent, path)| ledger.add(*agent, path));
    let mut has_news = ledger.catch_up(start);
    // An old thread's log is needed to recognise what a new one copied from it.
    while let parents @ [_, ..] = &ledger.parents_among(|| usage::all_logs(&places, Timestamp::MIN).0)[..] {
        parents.iter().for_each(|(agent, path)| ledger.add(*agent, path));
        has_news |= ledger.catch_up(Timestamp::MIN);
    }
    let total = || ledger.total(&prices, |_| Some(Charge { means: Means::Logs, during: start..Timestamp::MAX }));
    let mut spend = match saved.filter(|_| has_news && damage.is_empty()) {
        Some(saved) => parallel::both(total, || saved.save(&ledger)).0,
        None => total(),
    };
    spend.gaps.extend(unseen.into_iter().chain(damage));

    if spend.parts.is_empty() {
        match usage::all_logs(&places, Timestamp::MIN).0.is_empty() {
            true => gaps
                .push(Blind::new(words::list(places.iter().map(|place| place.display())), "no agent's log is there")),
            false => spend.parts.push(Part::nothing("no agent".to_owned(), Means::Logs)),
        }
    }
    let wall = since.map_or(Bounds::UNKNOWN, |since| Bounds::exactly(since.get()));
    let totals = Totals { wall, helpers: Bounds::exactly(Count(spend.subagents)), spend, ..Totals::unknown() };
    Ok(RunRow::new("logs".to_owned(), RunState::Ended, None, &totals, ceilings.over(Ceilings::default())))
}
