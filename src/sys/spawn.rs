//! Starting a job's first process.

use std::ffi::OsString;
use std::fs::File;
use std::io;

use super::signals::Inbox;

#[cfg_attr(windows, expect(dead_code, reason = "it has neither limits nor a signal mask to pass on"))]
pub struct Launch<'a> {
    pub command: &'a [OsString],
    pub directory: Option<&'a std::path::Path>,
    pub environment: &'a [(OsString, OsString)],
    /// What to run, if it is not the command's first word.
    pub executable: Option<&'a std::path::Path>,
    pub conditions: Option<&'a super::conditions::Conditions>,
    /// Replacements for the three standard streams.
    pub streams: [Option<&'a File>; 3],
    /// Further descriptors, by number, where there are such things.
    #[cfg_attr(windows, expect(dead_code))]
    pub outputs: &'a [(i32, File)],
    pub inbox: &'a Inbox,
}

pub enum Failure {
    /// No process was made, or it could not be put in the cgroup.
    Fork(io::Error),
    /// The command could not be run.
    Exec(io::Error),
}
