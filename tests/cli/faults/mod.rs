//! Campaigns against the real binary. Each has a quick part, and a long one that `--ignored` runs.
//! An answer may be true, a failure or "could not tell", and never falsely reassuring.

mod bystanders;
mod calls;
mod cases;
mod crashes;
mod frozen;
mod reuse;
pub mod scene;
mod scenes;
mod soak;
mod storm;
mod strace;
mod trial;
