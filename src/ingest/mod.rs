//! Other programs' files: users' queues and logs, and agents' logs. They are only ever read.

mod chunks;
mod outline;
pub mod records;
mod source;
mod stretches;
pub mod time;
pub mod usage;

pub use source::{Source, text_of};
