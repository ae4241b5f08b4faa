//! One file a command: its arguments, its help, and a `run` that returns a `Report`.

pub mod beat;
pub mod budget;
pub mod completions;
mod context;
pub mod doctor;
pub mod drill;
pub mod ensure;
pub mod gate;
pub mod hook;
pub mod log;
pub mod mem;
pub mod note;
pub mod pause;
pub mod pool;
pub mod ps;
pub mod recycle;
pub mod reset;
pub mod resume;
pub mod run;
mod shared;
pub mod spend;
pub mod stalled;
pub mod status;
pub mod stop;
pub mod units;
pub mod wait;

pub use context::Context;

use crate::model::{Blind, Report, Usage, Verdict};

/// The report for a command that could not get as far as an answer.
pub fn failure<B: Default>(error: anyhow::Error) -> Report<B> {
    if error.is::<Usage>() {
        return Report::bare(Verdict::Usage, error);
    }
    let cause = error.downcast_ref::<Blind>().cloned().unwrap_or_else(|| Blind::new(&error, error.root_cause()));
    // The outermost context says what could not be told, if any was given.
    let summary = if error.chain().len() > 1 { error.to_string() } else { cause.what.clone() };
    Report::bare(Verdict::Unknown, summary).blind([cause])
}
