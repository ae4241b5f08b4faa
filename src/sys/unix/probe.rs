//! A user's command, run by `sh` with a deadline that it keeps by itself.
#![allow(unsafe_code)]

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};

use crate::model::Span;
use crate::sys::probe::{Outcome, wait_within};

/// The kernel's alarm wakes this shell, which then ends its own process group. The caller sends no
/// signal, and a probe that hangs leaves nothing behind.
const KEEPER: &str = r#"trap 'kill -s KILL 0' ALRM; /bin/sh -c "$1" & wait $!"#;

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
    Ok(match wait_within(&mut command.spawn()?, Span::secs(seconds.into()) + Span::secs(1))? {
        Some(status) if status.signal().is_none() => Outcome::Exited(status.code().unwrap_or(1)),
        _ => Outcome::Late,
    })
}
