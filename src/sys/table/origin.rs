//! The circumstances of a process, exactly enough to start another in the same ones.

use std::ffi::OsString;
use std::path::PathBuf;

use super::{Source, Unread};
use crate::model::Pid;
use crate::sys::conditions::Conditions;

/// One open descriptor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Descriptor {
    pub number: i32,
    /// A path, or the kernel's name for what has none, such as `pipe:[123]`.
    pub target: PathBuf,
}

impl Descriptor {
    /// The inode of a `pipe` or a `socket`.
    pub fn inode_of(&self, kind: &str) -> Option<u64> {
        self.target.to_str()?.strip_prefix(kind)?.strip_prefix(":[")?.strip_suffix(']')?.parse().ok()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct DescriptorUse {
    /// How far into its file it is.
    pub position: u64,
    /// Whether it stays open across an `exec`, and so may have been inherited.
    pub outlives_exec: bool,
    /// Whether it is open for writing alone, and holds no lock.
    pub is_output: bool,
}

/// What a process is asleep for. Of several threads' waits, the first in this order stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux says"))]
pub enum Wait {
    Child,
    /// Any signal, which is how some programs wait for a child.
    Signal,
    Other,
    /// It is awake or stopped, or the kernel does not say.
    Hidden,
}

pub trait Origins: Source {
    fn exact_arguments(&self, pid: Pid) -> Result<Vec<OsString>, Unread>;

    fn exact_environment(&self, pid: Pid) -> Result<Vec<OsString>, Unread>;

    /// The executable's path, where an upgrade may since have put a newer one.
    fn executable(&self, pid: Pid) -> Result<PathBuf, Unread>;

    fn conditions(&self, pid: Pid) -> Result<Conditions, Unread>;

    fn descriptors(&self, pid: Pid) -> Result<Vec<Descriptor>, Unread>;

    fn wait_of(&self, pid: Pid) -> Wait;

    fn usage_of(&self, pid: Pid, number: i32) -> Result<DescriptorUse, Unread>;

    /// Whether anything has open for writing the pipe that a process reads at `number`.
    fn has_writer(&self, pid: Pid, number: i32) -> bool;

    /// Everything that a child of the caller could not be given: who it is, where, and under what restraint.
    fn confinement(&self, pid: Pid) -> Result<Vec<(&'static str, Vec<u8>)>, Unread>;
}
