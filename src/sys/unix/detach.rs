//! Coming free of the caller's session and streams.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

const OWN_DESCRIPTORS: &str = if cfg!(target_os = "linux") { "/proc/self/fd" } else { "/dev/fd" };

/// Says whether this is the child, which goes on to allocate.
pub fn fork() -> io::Result<bool> {
    let _unshared = io::stderr().lock();
    // SAFETY: any other thread is finished, or waiting in a system call or for standard error, so none holds a lock.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        pid => Ok(pid == 0),
    }
}

pub fn spawn_apart(mut command: Command) -> io::Result<Child> {
    command.spawn()
}

pub fn leave_session() -> io::Result<()> {
    Ok(rustix::process::setsid().map(drop)?)
}

pub fn in_own_group(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

/// Lets go of everything inherited from the caller: a pipe kept open would hang whoever reads it,
/// and a lock kept open would never be released. Output goes to `output`, or nowhere.
pub fn release_streams(output: Option<&File>) -> io::Result<()> {
    let nowhere = File::options().read(true).write(true).open(super::files::NOWHERE)?;
    let output = output.unwrap_or(&nowhere).as_fd();
    rustix::stdio::dup2_stdin(&nowhere)?;
    rustix::stdio::dup2_stdout(output)?;
    rustix::stdio::dup2_stderr(output)?;

    let open: Vec<_> = std::fs::read_dir(OWN_DESCRIPTORS)?.collect::<io::Result<_>>()?;
    let numbers = open.iter().filter_map(|entry| entry.file_name().to_str()?.parse::<RawFd>().ok());
    for fd in numbers.filter(|&fd| fd > io::stderr().as_raw_fd()) {
        // SAFETY: everything that fleet opens is close-on-exec, so a descriptor without that flag
        // was inherited and no value owns it.
        unsafe {
            if libc::fcntl(fd, libc::F_GETFD) == 0 {
                libc::close(fd);
            }
        }
    }
    Ok(())
}
