//! Running a user's shell command for its exit code, with a deadline that it keeps by itself.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};

use super::clock;
use crate::model::Span;

/// The kernel's alarm wakes this shell, which then ends its own process group. The caller sends no
/// signal, and a probe that hangs leaves nothing behind.
const KEEPER: &str = r#"trap 'kill -s KILL 0' ALRM; /bin/sh -c "$1" & wait $!"#;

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
    let mut said = File::from(rustix::fs::memfd_create("said", rustix::fs::MemfdFlags::CLOEXEC)?);
    let (outcome, mut bytes) = (run(script, deadline, said.try_clone()?.into())?, Vec::new());
    said.seek(SeekFrom::Start(said.metadata()?.len().saturating_sub(4096)))?;
    said.take(4096).read_to_end(&mut bytes)?;
    Ok((outcome, String::from_utf8_lossy(&bytes).trim_end().lines().last().unwrap_or_default().to_owned()))
}

/// Its standard error goes to `said`.
pub fn run(script: &str, deadline: Span, said: Stdio) -> io::Result<Outcome> {
    let seconds = deadline.0.as_secs_f64().ceil().clamp(1.0, u32::MAX.into()) as u32;
    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", KEEPER, "fleet", script])
        .process_group(0)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(said);
    // SAFETY: `alarm` is async-signal-safe, and survives `exec`.
    unsafe {
        command.pre_exec(move || {
            libc::alarm(seconds);
            Ok(())
        })
    };
    let (mut child, mut status) = (command.spawn()?, Ok(None));
    clock::poll_until(clock::now() + Span::secs(seconds.into()) + Span::secs(1), || {
        status = child.try_wait();
        !matches!(status, Ok(None))
    });
    Ok(match status? {
        Some(status) if status.signal().is_none() => Outcome::Exited(status.code().unwrap_or(1)),
        _ => Outcome::Late,
    })
}
