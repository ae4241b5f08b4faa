//! `fleet budget --logs`: every agent's logs, as one run.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::commands::Context;
use crate::commands::shared::{CeilingArgs, RunRow, RunState};
use crate::ingest::usage::{self, Charge, Homes, Ledger, Prices};
use crate::model::{Blind, Bounds, Ceilings, Count, Means, Positive, Span, Usage, words};
use crate::store::{self, Note, Totals};
use crate::sys::clock;

/// How long spending is remembered after its log has been deleted.
const REMEMBERED: Span = Span::secs(90 * 86_400);

/// How far each log in one set of places has been read, and what was in it.
#[derive(Default, Serialize, Deserialize)]
struct Read {
    ledger: Ledger,
}

impl Note for Read {
    const KIND: &str = "logs";
    const KEPT: usize = 20;
}

/// Adds to `gaps` if there is no log at all.
pub(super) fn total(
    given: Vec<PathBuf>,
    since: Option<Positive<Span>>,
    ceilings: CeilingArgs,
    gaps: &mut Vec<Blind>,
    cx: &Context,
) -> anyhow::Result<RunRow> {
    let prices = Prices::load(cx.settings().map_err(Usage::from)?.prices.as_deref()).map_err(Usage::from)?;
    let real = |place: &PathBuf| place.canonicalize().map_err(|error| Blind::io("read", place, error));
    let usual = || Homes::under(|name| std::env::var(name).ok()).log_directories();
    let places = if given.is_empty() { usual() } else { given.iter().map(real).collect::<Result<_, _>>()? };
    let start =
        since.map_or(Timestamp::MIN, |since| Timestamp::now().checked_sub(since.get().0).unwrap_or(Timestamp::MIN));

    // The logs are the record. Without the note they are only read again.
    let (notes, key) = (cx.dir().ok().map(|dir| dir.notes::<Read>()), store::key_for(&format!("{places:?}")));
    let mut read = notes.as_ref().and_then(|notes| notes.get(&key).ok().flatten()).unwrap_or_default();
    let (logs, unseen) = usage::all_logs(&places, start);
    logs.iter().for_each(|(agent, path)| read.ledger.add(*agent, path));
    let mut has_news = read.ledger.catch_up(start);
    // An old thread's log is needed to recognise what a new one copied from it.
    while let parents @ [_, ..] = &read.ledger.parents_among(|| usage::all_logs(&places, Timestamp::MIN).0)[..] {
        parents.iter().for_each(|(agent, path)| read.ledger.add(*agent, path));
        has_news |= read.ledger.catch_up(Timestamp::MIN);
    }
    let mut spend = read.ledger.total(&prices, |_| Some(Charge { means: Means::Logs, during: start..Timestamp::MAX }));
    spend.gaps.extend(unseen);
    if let (true, Some(notes)) = (has_news, &notes) {
        read.ledger.forget_before(clock::ago(REMEMBERED));
        _ = notes.set(&key, &read);
    }

    if spend.parts.is_empty() {
        match usage::all_logs(&places, Timestamp::MIN).0.is_empty() {
            true => gaps
                .push(Blind::new(words::list(places.iter().map(|place| place.display())), "no agent's log is there")),
            false => spend.parts.push(crate::model::Part::nothing("no agent".to_owned(), Means::Logs)),
        }
    }
    let wall = since.map_or(Bounds::UNKNOWN, |since| Bounds::exactly(since.get()));
    let totals = Totals { wall, helpers: Bounds::exactly(Count(spend.subagents)), spend, ..Totals::unknown() };
    Ok(RunRow::new("logs".to_owned(), RunState::Ended, None, &totals, ceilings.over(Ceilings::default())))
}
