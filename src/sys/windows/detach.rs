//! Coming free of the caller's console and streams.

use std::fs::File;
use std::io;
use std::os::windows::io::{AsRawHandle, IntoRawHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};

use windows_sys::Win32::Foundation::{CloseHandle, HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Console::{
    GetStdHandle, STD_ERROR_HANDLE, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, SetStdHandle,
};
use windows_sys::Win32::System::Threading::{CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW};

use super::{check, files};

pub fn fork() -> io::Result<bool> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Gives it a console with no window, and takes it out of any job object that lets it go, such as
/// the one that ends with an ssh session.
pub fn spawn_apart(mut command: Command) -> io::Result<Child> {
    // A child inherits every handle that can be, and a pipe kept open would hang whoever reads it.
    for stream in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: the call only clears a flag, and fails for a stream that is missing.
        unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
    }
    let apart = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP;
    command.creation_flags(apart | CREATE_BREAKAWAY_FROM_JOB).spawn().or_else(|_| command.creation_flags(apart).spawn())
}

/// It was started apart.
pub fn leave_session() -> io::Result<()> {
    Ok(())
}

pub fn in_own_group(command: &mut Command) -> &mut Command {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP)
}

pub fn release_streams(output: Option<&File>) -> io::Result<()> {
    let nowhere = File::options().read(true).write(true).open(files::NOWHERE)?;
    let output = output.unwrap_or(&nowhere);
    for (stream, file) in [(STD_INPUT_HANDLE, &nowhere), (STD_OUTPUT_HANDLE, output), (STD_ERROR_HANDLE, output)] {
        // SAFETY: `std` looks a standard stream up at each use and keeps none, so nothing owns the old one.
        unsafe {
            let old = GetStdHandle(stream);
            check(SetStdHandle(stream, file.try_clone()?.into_raw_handle()))?;
            CloseHandle(old);
        }
    }
    Ok(())
}
