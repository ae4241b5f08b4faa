//! The vocabulary every other layer shares. Nothing here touches the system.

mod blind;
mod bounds;
mod identity;
mod job;
mod limit;
mod quantity;
mod report;
mod time;
mod verdict;
pub mod words;

pub use blind::{Blind, Gaps, Reading, Usage};
pub use bounds::Bounds;
pub use identity::{Pid, ProcessId, Realm, Uid};
pub use job::{Ceilings, JobId, JobName, Leftovers, Method, OnLimit, OnPause, Resource};
pub use limit::{Allowance, Limit, Positive};
pub use quantity::{Bytes, Count, Quantity, Span};
pub use report::Report;
pub use time::{Moment, Timeline};
pub use verdict::{Answer, Verdict};
