//! Decisions: given what was read, is it allowed, over, or stalled? Nothing here acts.

pub mod admission;
pub mod budget;
pub mod calendar;
pub mod deadlock;
pub mod finding;
pub mod fuse;
pub mod idle;
pub mod liveness;
pub mod memory;
pub mod overdue;
pub mod stall;
pub mod watch;
