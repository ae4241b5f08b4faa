//! Campaigns against the real binary. Each has a quick part, and a long one that `--ignored` runs.
//! An answer may be true, a failure or "could not tell", and never falsely reassuring.

mod calls;
pub mod scene;
mod soak;
