//! What the tests stand on.

mod fake_proc;
mod isolation;
mod probe;
mod world;

pub use fake_proc::FakeProc;
pub use isolation::{as_root, cgroup_of, everywhere, isolated, measured, skip};
pub use predicates::prelude::PredicateBooleanExt;
pub use predicates::str::{contains, is_empty, starts_with};
pub use probe::{all_pids, column, is_alive, nudge, number, pids_running, signal, soon, state, until};
pub use rustix::process::Signal;
pub use serde_json::{Value, json};
pub use world::World;

pub const MIB: u64 = 1 << 20;
