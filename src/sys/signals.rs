//! Signals that the caller receives, taken one at a time.

/// `SPARE` is one that nothing else sends.
pub use super::os::signals::{Inbox, SPARE, Signal, suffer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sender {
    /// The terminal, which signals the whole foreground process group.
    Kernel,
    Process,
}
