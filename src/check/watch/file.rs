//! `stalled file`: a file that should keep changing.

use std::path::PathBuf;

use jiff::Timestamp;

use crate::check::calendar::Calendar;
use crate::check::finding::{Finding, Kind, Outcome};
use crate::ingest::Source;
use crate::model::{Blind, Positive, Reading, Span};
use crate::sys::clock;

#[derive(clap::Args, Clone)]
pub struct File {
    /// The file; with a quoted wildcard, the newest that matches
    #[arg(value_name = "PATH")]
    pub path: PathBuf,
    /// How long it may go without changing
    #[arg(long, value_name = "DURATION")]
    pub window: Positive<Span>,
}

impl File {
    pub fn check(&self, calendar: &Calendar) -> Outcome {
        let id = self.path.display().to_string();
        let changed = match self.last_change() {
            Ok(changed) => changed,
            Err(blind) => return Outcome::blind([blind]),
        };
        let (counted, why) = (calendar.counted_since(changed), format!("it last changed {}", calendar.ago(changed)));
        let mut outcome = Outcome { scope: format!("{id} changed {}", calendar.ago(changed)), ..Outcome::default() };
        if calendar.is_future(changed) {
            outcome
                .unsure(&id, Blind::new("its last change", format!("{changed} is in the future; is a clock wrong?")));
        } else if counted > self.window.get() {
            let since = Some(clock::whole_seconds(changed));
            outcome.found(Finding { kind: Kind::Stale, id, since, for_seconds: Some(counted), detail: why });
        } else {
            outcome.moving(&id, why);
        }
        outcome
    }

    fn last_change(&self) -> Reading<Timestamp> {
        Source::expand(&self.path).iter().try_fold(Timestamp::MIN, |latest, source| {
            Ok(latest.max(source.modified()?.try_into().unwrap_or(Timestamp::MAX)))
        })
    }
}
