//! A signal when a directory changes.
//!
//! This is dnotify rather than inotify, which allows a user only 128 listeners, editors included,
//! and takes milliseconds to close.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use super::platform::Platform;

/// Sends the caller SIGIO, which must be blocked first. On a kernel without dnotify it stays silent.
#[derive(Default)]
pub struct Doorbell(BTreeMap<PathBuf, File>);

impl Doorbell {
    /// Watches exactly these directories, or for one that does not exist yet, the nearest above it.
    pub fn watch(&mut self, directories: impl Iterator<Item = PathBuf>) {
        if Platform::get() != Platform::Linux {
            return;
        }
        let mut before = std::mem::take(&mut self.0);
        for wanted in directories {
            // Each is watched before looking inside it, so that what is created next cannot be missed.
            let mut nearest = wanted.ancestors().find(|path| path.is_dir());
            while let Some(path) = nearest.take() {
                let open = || listen(path, path == wanted);
                self.0.extend(before.remove_entry(path).or_else(|| Some((path.to_owned(), open()?))));
                nearest = wanted.ancestors().take_while(|&below| below != path).find(|below| below.is_dir());
            }
        }
    }
}

/// Asks to hear of what is created in `directory`, and of what is written there too if `to_writes`.
#[cfg(target_os = "linux")]
fn listen(directory: &Path, to_writes: bool) -> Option<File> {
    use std::os::fd::AsRawFd;
    const MODIFY: libc::c_uint = 0x2;
    const CREATE: libc::c_uint = 0x4;
    const KEEP_WATCHING: libc::c_uint = 0x8000_0000;
    let (directory, events) =
        (File::open(directory).ok()?, KEEP_WATCHING | CREATE | if to_writes { MODIFY } else { 0 });
    // SAFETY: the descriptor is open, and the argument is a number.
    (unsafe { libc::fcntl(directory.as_raw_fd(), libc::F_NOTIFY, events) } == 0).then_some(directory)
}

#[cfg(not(target_os = "linux"))]
fn listen(_: &Path, _: bool) -> Option<File> {
    None
}
