//! The caller's terminal, if it has one.

pub use super::os::terminal::*;

/// Where the caller stands in a shell's job control.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(windows, expect(dead_code, reason = "it has no job control"))]
pub enum Standing {
    Foreground,
    Background,
    NoTerminal,
}
