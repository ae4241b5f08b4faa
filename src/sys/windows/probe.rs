//! A user's command, run by `cmd.exe` in a job object that can be ended whole.

use std::io;
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::process::{Command, Stdio};
use std::ptr;

use windows_sys::Win32::System::JobObjects::{AssignProcessToJobObject, CreateJobObjectW, TerminateJobObject};

use super::owned;
use crate::model::Span;
use crate::sys::probe::{Outcome, wait_within};

pub fn run(script: &str, deadline: Span, said: Stdio) -> io::Result<Outcome> {
    // SAFETY: the call takes no pointer but null, and returns null or a new handle.
    let job = unsafe { owned(CreateJobObjectW(ptr::null(), ptr::null())) }?;
    let mut command = Command::new("cmd.exe");
    // With `/s`, the outer quotes are taken off and the rest is left as it was written.
    command.raw_arg(format!("/d /s /c \"{script}\"")).stdin(Stdio::null()).stdout(Stdio::null()).stderr(said);
    let mut child = command.spawn()?;
    // SAFETY: both handles are open. The call fails for a child that has ended already.
    unsafe { AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle()) };
    if let Some(status) = wait_within(&mut child, deadline.max(Span::secs(1)))? {
        return Ok(Outcome::Exited(status.code().unwrap_or(1)));
    }
    // SAFETY: the handle is open, and the job holds only the probe.
    unsafe { TerminateJobObject(job.as_raw_handle(), 1) };
    Ok(Outcome::Late)
}
