//! The operating system. All `unsafe` code and every `cfg` for a system live here.
//!
//! `unix` and `windows` offer the same modules, and the one that applies is `os`. Where there is no
//! `/proc`, `table` reads processes through sysinfo and a few calls to the `kernel`.

pub mod alarm;
pub mod bounded;
pub mod cgroup;
pub mod children;
pub mod clock;
pub mod conditions;
pub mod detach;
pub mod files;
pub mod handle;
pub mod machine;
pub mod notify;
pub mod parallel;
pub mod platform;
pub mod probe;
pub mod role;
pub mod signals;
pub mod spawn;
pub mod table;
pub mod terminal;

cfg_select! {
    target_os = "linux" => {
        use procfs::stand_in as kernel;
        use unix as os;
        use unix::to_kernel;
    }
    target_os = "macos" => {
        use macos as kernel;
        use unix as os;
    }
    windows => {
        use windows as os;
        use windows::kernel;
    }
}

#[cfg(target_os = "macos")]
mod macos;
#[cfg(target_os = "linux")]
mod procfs;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
pub mod resident;
/// Only Linux's memory is tuned.
#[cfg(not(target_os = "linux"))]
pub mod resident {
    pub fn shed_code() {}
    pub fn expect_threads() {}
}

use std::ffi::{OsStr, OsString};

pub use files::{is_executable, is_pipe};
pub use os::{lock, syslog};

use crate::model::Pid;

pub fn own_pid() -> Pid {
    Pid::new(std::process::id().cast_signed()).expect("the kernel's pids are positive")
}

/// Where this program is, for commands that are to run it later.
pub fn own_path() -> String {
    std::env::current_exe()
        .map_or_else(|_| "fleet".to_owned(), |path| path.to_string_lossy().trim_end_matches(" (deleted)").to_owned())
}

/// The two sides of `NAME=value`, byte for byte.
#[allow(unsafe_code)]
pub fn split_variable(entry: &OsStr) -> Option<(OsString, OsString)> {
    let bytes = entry.as_encoded_bytes();
    // SAFETY: the bytes of a string may be parted on either side of an ASCII character.
    let part = |bytes| unsafe { OsStr::from_encoded_bytes_unchecked(bytes) }.to_owned();
    memchr::memchr(b'=', bytes).map(|at| (part(&bytes[..at]), part(&bytes[at + 1..])))
}
