//! Which processes exist, what each is running, and which belong together. Nothing here signals.

mod accountant;
mod agents;
mod blueprint;
mod bypass;
mod copies;
mod entry;
mod grammar;
mod interpreters;
mod invocation;
mod matcher;
mod memory;
mod misses;
mod naming;
mod ownership;
mod program;
mod scan;
mod selection;
mod spelling;
mod surveyed;
mod totals;
mod tracking;
mod units;
mod waiter;

pub use accountant::Accountant;
pub use blueprint::Blueprint;
pub use bypass::bypasses;
pub use copies::Copies;
pub use invocation::Invocation;
pub use matcher::{Reason, Selector, resembles};
pub use memory::{Footprint, Precision, Share};
pub use ownership::{Census, Member, Ownership};
pub use program::{Kind, Program};
pub use scan::{Process, describe, supervisors};
pub use selection::{Hit, Purpose, Selection};
pub use surveyed::SurveyedJob;
pub use units::{Unit, applications, gather_orphans};
