//! Running a user's shell command for its exit code, with a deadline that leaves nothing behind.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::process::{Child, ExitStatus};

use super::clock;
pub use super::os::probe::run;
use crate::model::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Exited(i32),
    Late,
}

impl Outcome {
    /// As in `exited 1`.
    pub fn describe(outcome: &io::Result<Self>, deadline: Span) -> String {
        match outcome {
            Ok(Self::Exited(code)) => format!("exited {code}"),
            Ok(Self::Late) => format!("did not finish in {deadline}"),
            Err(error) => format!("could not be run: {}", crate::model::words::cause(error)),
        }
    }
}

/// The same as [`run`], with the last line that it wrote to standard error.
pub fn run_and_listen(script: &str, deadline: Span) -> io::Result<(Outcome, String)> {
    let mut said = nameless_file()?;
    let (outcome, mut bytes) = (run(script, deadline, said.try_clone()?.into())?, Vec::new());
    said.seek(SeekFrom::Start(said.metadata()?.len().saturating_sub(4096)))?;
    said.take(4096).read_to_end(&mut bytes)?;
    Ok((outcome, String::from_utf8_lossy(&bytes).trim_end().lines().last().unwrap_or_default().to_owned()))
}

/// Linux's needs no directory that can be written.
fn nameless_file() -> io::Result<File> {
    cfg_select! {
        target_os = "linux" => { Ok(rustix::fs::memfd_create("said", rustix::fs::MemfdFlags::CLOEXEC)?.into()) }
        _ => { tempfile::tempfile() }
    }
}

pub(super) fn wait_within(child: &mut Child, patience: Span) -> io::Result<Option<ExitStatus>> {
    let mut status = Ok(None);
    clock::poll_until(clock::now() + patience, || {
        status = child.try_wait();
        !matches!(status, Ok(None))
    });
    status
}
