//! The vocabulary every other layer shares. Nothing here touches the system.

mod blind;
mod bounds;
mod ceilings;
mod identity;
mod job;
mod limit;
pub mod mask;
mod name;
mod quantity;
mod rate;
mod report;
mod spend;
mod time;
mod verdict;
pub mod words;

pub use blind::{Blind, Gaps, Reading, Usage};
pub use bounds::Bounds;
pub use ceilings::{Ceilings, Resource};
pub use identity::{Pid, ProcessId, Realm, Uid};
pub use job::{Conduct, Leftovers, Method, OnLimit, OnPause, OnSilence};
pub use limit::{Allowance, Limit, Positive};
pub use mask::Masking;
pub use name::{JobId, JobName, PoolName};
pub use quantity::{Bytes, Count, Quantity, Span};
pub use rate::{Rate, Rating};
pub use report::Report;
pub use spend::{Dollars, Means, Part, Spend, Tokens};
pub use time::{Moment, Timeline};
pub use verdict::{Answer, Verdict};

/// FNV-1a, which unlike the standard library's hashes is the same in every release.
pub fn hash(parts: impl IntoIterator<Item: AsRef<[u8]>>) -> u64 {
    let mix = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    parts.into_iter().fold(0xcbf2_9ce4_8422_2325, |hash, part| part.as_ref().iter().chain(&[0xff]).fold(hash, mix))
}
