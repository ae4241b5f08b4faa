//! Where detached jobs' output goes.

use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use super::StateDir;
use crate::model::{Blind, JobName, Reading};

/// A default output file larger than this is set aside when its job next starts.
const LARGEST: u64 = 10 << 20;

impl StateDir {
    pub fn output_path(&self, name: &JobName) -> PathBuf {
        self.path().join("output").join(format!("{}.log", name.file_name()))
    }

    /// Opens `chosen`, or else the name's default output file, for appending.
    pub fn open_output(&self, name: &JobName, chosen: Option<&Path>) -> Reading<(File, PathBuf)> {
        let mut options = File::options();
        options.append(true).create(true).mode(0o600);
        let path = match chosen {
            Some(path) => std::path::absolute(path).map_err(|error| Blind::io("resolve", path, error))?,
            None => {
                self.prepare("output")?;
                options.custom_flags(libc::O_NOFOLLOW);
                let path = self.output_path(name);
                if fs::metadata(&path).is_ok_and(|file| file.len() > LARGEST) {
                    _ = fs::rename(&path, path.with_extension("log.old"));
                }
                path
            }
        };
        Ok((options.open(&path).map_err(|error| Blind::io("write", &path, error))?, path))
    }
}
