//! Arguments and rows that several commands have in common.

mod aim;
mod button;
mod ceilings;
mod fuse;
mod runs;
mod selector;
mod switching;

pub use aim::{Aim, AimArgs, ProcessRow, awaiting_the_end};
pub use button::{Action, Button, IS_FALLBACK, Press};
pub use ceilings::CeilingArgs;
pub use fuse::{FuseArgs, unreachable_fuse};
pub use runs::{RunRow, RunState};
pub use selector::{EmptyArgs, SelectorArgs, user};
pub use switching::{JobRow, describe_pause, method_notes, no_twin, spelled_right};

use crate::model::{Answer, Span};

/// A table cell for a value that may be unknown.
pub fn cell(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "?".to_owned(), |value| value.to_string())
}

/// As in `5m 2s ago`.
pub fn ago(time: jiff::Timestamp) -> String {
    let seconds = jiff::Timestamp::now().duration_since(time).as_secs();
    format!("{} ago", Span::secs(seconds.max(0) as u64))
}

/// A table cell for an answer.
pub fn yes_or_no(answer: Answer) -> &'static str {
    match answer {
        Answer::Yes => "yes",
        Answer::No => "NO",
        Answer::Unknown => "?",
    }
}
