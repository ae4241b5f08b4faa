//! A signal when a directory changes.
//!
//! This is dnotify rather than inotify, which allows a user only 128 listeners, editors included,
//! and takes milliseconds to close.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::PathBuf;

const MODIFY: libc::c_uint = 0x2;
const CREATE: libc::c_uint = 0x4;
const KEEP_WATCHING: libc::c_uint = 0x8000_0000;

/// Sends the caller SIGIO, which must be blocked first. On a kernel without dnotify it stays silent.
#[derive(Default)]
pub struct Doorbell(BTreeMap<PathBuf, File>);

impl Doorbell {
    /// Watches exactly these directories, or for one that does not exist yet, the nearest above it.
    pub fn watch(&mut self, directories: impl Iterator<Item = PathBuf>) {
        let mut before = std::mem::take(&mut self.0);
        for wanted in directories {
            // Each is watched before looking inside it, so that what is created next cannot be missed.
            let mut nearest = wanted.ancestors().find(|path| path.is_dir());
            while let Some(path) = nearest.take() {
                let events = KEEP_WATCHING | CREATE | if path == wanted { MODIFY } else { 0 };
                let open = || {
                    let directory = File::open(path).ok()?;
                    // SAFETY: the descriptor is open, and the argument is a number.
                    (unsafe { libc::fcntl(directory.as_raw_fd(), libc::F_NOTIFY, events) } == 0).then_some(directory)
                };
                self.0.extend(before.remove_entry(path).or_else(|| Some((path.to_owned(), open()?))));
                nearest = wanted.ancestors().take_while(|&below| below != path).find(|below| below.is_dir());
            }
        }
    }
}
