//! Changing a switch on the strength of what it said a moment ago, with no lock.
//!
//! A caller may be frozen between reading the file and replacing or removing it, and would then undo
//! any pause made meanwhile. So it makes a directory before it reads, and moves files only through
//! that. Whoever pauses removes all such directories, after which those moves fail.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{file, key_for};
use crate::sys::files;

pub(super) struct Stage(PathBuf);

/// A `pause-file` lies among the user's own files, so this has to be unmistakable.
fn prefix(switch: &Path) -> String {
    format!(".fleet-{}", key_for(&switch.file_name().unwrap_or_default().to_string_lossy()))
}

impl Stage {
    pub(super) fn beside(switch: &Path) -> io::Result<Self> {
        let unique = file::scratch(switch);
        let path = switch.with_file_name(prefix(switch) + &unique.file_name().unwrap_or_default().to_string_lossy());
        files::private_directory().create(&path).map(|()| Self(path))
    }

    /// Where the switch's next file is written, or its last one is moved.
    pub(super) fn place(&self) -> PathBuf {
        self.0.join("switch")
    }

    /// Cancels every change that others have begun, and clears away those of callers that died.
    pub(super) fn revoke_all(switch: &Path) {
        let (names, prefix) = (switch.parent().map(file::all_names), prefix(switch));
        for name in names.iter().flatten().flatten().filter(|name| name.starts_with(&prefix)) {
            drop(Self(switch.with_file_name(name)));
        }
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        // Its owner can put one file in it, and may do so just as it has been found empty.
        _ = fs::remove_dir_all(&self.0).or_else(|_| fs::remove_dir_all(&self.0));
    }
}
