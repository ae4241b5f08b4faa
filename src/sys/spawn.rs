//! Starting a job's first process, inside its cgroup from its first instruction.
//!
//! `std::process` can only move a child into a cgroup after the fork, and the kernel makes every
//! such move wait some milliseconds for all CPUs. `clone3` places it there at no cost.
#![allow(unsafe_code)]

use std::ffi::{CString, OsString};
use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::ptr;

use super::signals::Inbox;
use crate::model::Pid;

pub struct Launch<'a> {
    pub command: &'a [OsString],
    pub directory: Option<&'a std::path::Path>,
    pub environment: &'a [(OsString, OsString)],
    /// What to run, if it is not the command's first word.
    pub executable: Option<&'a std::path::Path>,
    pub conditions: Option<&'a super::conditions::Conditions>,
    /// Replacements for the three standard streams.
    pub streams: [Option<BorrowedFd<'a>>; 3],
    pub inbox: &'a Inbox,
}

pub enum Failure {
    /// No process was made, or it could not be put in the cgroup.
    Fork(io::Error),
    /// The command could not be run.
    Exec(io::Error),
}

/// The kernel's `struct clone_args`.
#[repr(C, align(8))]
#[derive(Default)]
struct CloneArgs {
    flags: u64,
    pidfd_and_tids: [u64; 3],
    exit_signal: u64,
    stack_tls_and_set_tid: [u64; 5],
    cgroup: u64,
}

const CLONE_INTO_CGROUP: u64 = 1 << 33;

unsafe extern "C" {
    static mut environ: *const *const libc::c_char;
}

fn pointers(strings: &[CString]) -> Vec<*const libc::c_char> {
    strings.iter().map(|string| string.as_ptr()).chain([ptr::null()]).collect()
}

impl Launch<'_> {
    /// Returns once the command is running, or is known not to be.
    pub fn spawn(&self, cgroup: Option<&OwnedFd>) -> Result<Pid, Failure> {
        let c_strings = |all: Vec<Vec<u8>>| -> Result<Vec<CString>, Failure> {
            all.into_iter().map(|bytes| CString::new(bytes).map_err(|nul| Failure::Exec(nul.into()))).collect()
        };
        let pair = |(key, value): &(OsString, OsString)| [key.as_bytes(), b"=", value.as_bytes()].concat();
        let arguments = c_strings(self.command.iter().map(|word| word.as_bytes().to_vec()).collect())?;
        let variables = c_strings(self.environment.iter().map(pair).collect())?;
        let path = |path: Option<&std::path::Path>| {
            c_strings(path.iter().map(|it| it.as_os_str().as_bytes().to_vec()).collect())
        };
        let (directory, executable) = (path(self.directory)?, path(self.executable)?);
        let (argv, envp) = (pointers(&arguments), pointers(&variables));
        let (mut errors, error_writer) = io::pipe().map_err(Failure::Fork)?;

        // SAFETY: the child has a copy of this memory, as after any fork. It makes only
        // async-signal-safe calls, on values prepared above, and never returns.
        let pid = unsafe {
            let pid = match cgroup {
                None => libc::fork(),
                Some(cgroup) => {
                    let (exit_signal, cgroup) = (libc::SIGCHLD as u64, cgroup.as_raw_fd() as u64);
                    let args = CloneArgs { flags: CLONE_INTO_CGROUP, exit_signal, cgroup, ..Default::default() };
                    libc::syscall(libc::SYS_clone3, &args, size_of::<CloneArgs>()) as libc::pid_t
                }
            };
            if pid == 0 {
                for (stream, target) in self.streams.iter().zip(0..) {
                    if let Some(stream) = stream {
                        libc::dup2(stream.as_raw_fd(), target);
                    }
                }
                // Rust's runtime ignores SIGPIPE, and that would be inherited.
                libc::signal(libc::SIGPIPE, libc::SIG_DFL);
                libc::sigprocmask(libc::SIG_SETMASK, &self.inbox.inherited, ptr::null_mut());
                environ = envp.as_ptr();
                if directory.iter().all(|path| libc::chdir(path.as_ptr()) == 0)
                    && self.conditions.is_none_or(|it| it.adopt())
                {
                    libc::execvp(executable.first().map_or(argv[0], |it| it.as_ptr()), argv.as_ptr());
                }
                let errno = io::Error::last_os_error().raw_os_error().unwrap_or(libc::ENOEXEC);
                _ = rustix::io::write(error_writer.as_fd(), &errno.to_ne_bytes());
                libc::_exit(127);
            }
            pid
        };
        let pid = Pid::new(pid).ok_or_else(|| Failure::Fork(io::Error::last_os_error()))?;

        drop(error_writer);
        let mut errno = [0; 4];
        if errors.read_exact(&mut errno).is_err() {
            return Ok(pid);
        }
        _ = rustix::process::waitpid(Some(super::to_kernel(pid)), rustix::process::WaitOptions::empty());
        Err(Failure::Exec(io::Error::from_raw_os_error(i32::from_ne_bytes(errno))))
    }
}
