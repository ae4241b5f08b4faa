//! Where detached jobs' output goes.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

use super::{StateDir, file};
use crate::model::{Blind, JobName, Reading};
use crate::sys::files::{self, Opening, Privacy};

/// A default output file larger than this is set aside when its job next starts.
const LARGEST: u64 = 10 << 20;

impl StateDir {
    pub fn output_path(&self, name: &JobName) -> PathBuf {
        self.path().join("output").join(format!("{}.log", name.file_name()))
    }

    /// Opens `chosen`, or else the name's default output file, for appending.
    pub fn open_output(&self, name: &JobName, chosen: Option<&Path>) -> Reading<(File, PathBuf)> {
        let path = match chosen {
            Some(path) => std::path::absolute(path).map_err(|error| Blind::io("resolve", path, error))?,
            None => {
                self.prepare("output")?;
                let path = self.output_path(name);
                if path.symlink_metadata().is_ok_and(|file| file.len() > LARGEST) {
                    _ = fs::rename(&path, path.with_extension("log.old"));
                }
                path
            }
        };
        let opened = self.open_log(name, &path, |options| options.append(true).create(true));
        Ok((opened.map_err(|error| Blind::io("write", &path, error))?, path))
    }

    pub fn read_output(&self, name: &JobName, path: &Path) -> Reading<File> {
        self.open_log(name, path, |options| options.read(true)).map_err(|error| Blind::io("read", path, error))
    }

    /// A file that the user chose may be anything. Fleet's own must be a regular one.
    fn open_log(&self, name: &JobName, path: &Path, how: fn(&mut OpenOptions) -> &mut OpenOptions) -> io::Result<File> {
        if path != self.output_path(name) {
            return how(&mut files::options(Privacy::Owner, Opening::Plain)).open(path);
        }
        let log = how(&mut file::options()).open(path)?;
        file::length_of(&log).map(|_| log)
    }
}
