//! Leaving the caller behind.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsFd, AsRawFd, RawFd};

pub enum Side {
    /// The original process, which reads what the detached one has to say before it goes.
    Caller(PipeReader),
    Detached(PipeWriter),
}

/// Forks into a new session. No other thread may be at work, since the child goes on to allocate.
pub fn fork() -> io::Result<Side> {
    let (reader, writer) = io::pipe()?;
    // SAFETY: any other thread is finished or stuck in a system call, so none holds a lock.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        0 => {
            rustix::process::setsid()?;
            Ok(Side::Detached(writer))
        }
        _ => Ok(Side::Caller(reader)),
    }
}

/// Lets go of everything inherited from the caller: a pipe kept open would hang whoever reads it,
/// and a lock kept open would never be released. Output goes to `output`, or nowhere.
pub fn release_streams(output: Option<&File>) -> io::Result<()> {
    let nowhere = File::options().read(true).write(true).open("/dev/null")?;
    let output = output.unwrap_or(&nowhere).as_fd();
    rustix::stdio::dup2_stdin(&nowhere)?;
    rustix::stdio::dup2_stdout(output)?;
    rustix::stdio::dup2_stderr(output)?;

    let open: Vec<_> = std::fs::read_dir("/proc/self/fd")?.collect::<io::Result<_>>()?;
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
