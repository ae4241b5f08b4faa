//! The `fleet` command. This library is its implementation, not a stable interface.
//!
//! The modules are layers, each importing only from those after it: `cli`, `commands`, `output`,
//! `control`, `check`, `process`, `store`, `ingest`, `sys`, `model`. `docs/architecture.md` has the tour.

mod check;
mod cli;
mod commands;
mod control;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod ingest;
mod model;
mod output;
mod process;
mod store;
mod sys;

pub use cli::{definition, main};
