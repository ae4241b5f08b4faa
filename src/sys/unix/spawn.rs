//! Starting a job's first process, inside its cgroup from its first instruction.
//!
//! `std::process` can only move a child into a cgroup after the fork, and the kernel makes every
//! such move wait some milliseconds for all CPUs. `clone3` places it there at no cost.
#![allow(unsafe_code)]

use std::ffi::{CString, OsString};
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::ptr;

use crate::model::Pid;
use crate::sys::spawn::{Failure, Launch};

/// # Safety
///
/// As for any fork.
unsafe fn fork_into(cgroup: Option<&File>) -> libc::pid_t {
    /// The kernel's `struct clone_args`.
    #[cfg(target_os = "linux")]
    #[repr(C, align(8))]
    #[derive(Default)]
    struct CloneArgs {
        flags: u64,
        pidfd_and_tids: [u64; 3],
        exit_signal: u64,
        stack_tls_and_set_tid: [u64; 5],
        cgroup: u64,
    }
    match cgroup {
        #[cfg(target_os = "linux")]
        Some(cgroup) => {
            const CLONE_INTO_CGROUP: u64 = 1 << 33;
            let (exit_signal, cgroup) = (libc::SIGCHLD as u64, cgroup.as_raw_fd() as u64);
            let args = CloneArgs { flags: CLONE_INTO_CGROUP, exit_signal, cgroup, ..Default::default() };
            // SAFETY: the arguments are as long as is said, and ask for what a fork does.
            unsafe { libc::syscall(libc::SYS_clone3, &args, size_of::<CloneArgs>()) as libc::pid_t }
        }
        // SAFETY: left to the caller.
        _ => unsafe { libc::fork() },
    }
}

/// Where `execvp` finds the environment.
fn environment() -> *mut *const *const libc::c_char {
    cfg_select! {
        target_os = "linux" => {
            unsafe extern "C" {
                static mut environ: *const *const libc::c_char;
            }
            &raw mut environ
        }
        _ => {
            // SAFETY: the call only returns an address.
            unsafe { libc::_NSGetEnviron().cast() }
        }
    }
}

fn pointers(strings: &[CString]) -> Vec<*const libc::c_char> {
    strings.iter().map(|string| string.as_ptr()).chain([ptr::null()]).collect()
}

impl Launch<'_> {
    /// Returns once the command is running, or is known not to be.
    pub fn spawn(&self, cgroup: Option<&File>) -> Result<Pid, Failure> {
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
        // What the child still needs must lie above every number that it gives to an output.
        let highest = self.outputs.iter().map(|&(number, _)| number).max();
        let above = |fd: BorrowedFd| {
            rustix::io::fcntl_dupfd_cloexec(fd, highest.unwrap_or(0) + 1).map_err(|errno| Failure::Fork(errno.into()))
        };
        let outputs = self.outputs.iter().map(|(number, file)| Ok((*number, above(file.as_fd())?)));
        let outputs: Vec<_> = outputs.collect::<Result<_, _>>()?;
        let error_writer = highest.map(|_| above(error_writer.as_fd())).transpose()?.unwrap_or(error_writer.into());

        // SAFETY: the child has a copy of this memory, as after any fork. It makes only
        // async-signal-safe calls, on values prepared above, and never returns.
        let pid = unsafe {
            let pid = fork_into(cgroup);
            if pid == 0 {
                for (stream, target) in self.streams.iter().zip(0..) {
                    if let Some(stream) = stream {
                        libc::dup2(stream.as_raw_fd(), target);
                    }
                }
                outputs.iter().for_each(|(number, file)| _ = libc::dup2(file.as_raw_fd(), *number));
                // Rust's runtime ignores SIGPIPE, and that would be inherited.
                libc::signal(libc::SIGPIPE, libc::SIG_DFL);
                libc::sigprocmask(libc::SIG_SETMASK, &self.inbox.inherited, ptr::null_mut());
                *environment() = envp.as_ptr();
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
