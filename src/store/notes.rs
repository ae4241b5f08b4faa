//! What one invocation leaves for the next, such as when a unit was first seen over its limit.

use std::marker::PhantomData;
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{StateDir, file};
use crate::model::{Blind, Reading, hash, words};

pub trait Note: Serialize + DeserializeOwned {
    /// The directory under `notes/` that holds this kind.
    const KIND: &str;
    /// For a kind that is large: how many of the latest to keep.
    const KEPT: usize = usize::MAX;
}

/// The notes of one kind, one file each, so that callers with different keys never collide.
pub struct Notes<'a, T> {
    dir: &'a StateDir,
    kind: PhantomData<T>,
}

impl StateDir {
    pub fn notes<T: Note>(&self) -> Notes<'_, T> {
        Notes { dir: self, kind: PhantomData }
    }
}

impl<T: Note> Notes<'_, T> {
    fn directory(&self) -> PathBuf {
        self.dir.path().join("notes").join(T::KIND)
    }

    pub fn keys(&self) -> Reading<Vec<String>> {
        file::names(&self.directory())
    }

    pub fn get(&self, key: &str) -> Reading<Option<T>> {
        let path = self.directory().join(key);
        file::read(&path).map_err(|blind: Blind| blind.fix(format!("rm {}", words::quoted(&path.to_string_lossy()))))
    }

    pub fn set(&self, key: &str, note: &T) -> Reading<()> {
        file::replace(&self.dir.prepare(self.directory())?.join(key), note)?;
        if T::KEPT < usize::MAX {
            self.dir.prune(self.directory(), T::KEPT);
        }
        Ok(())
    }

    /// Sets a note unless there is one, and says whether it did. Of several callers, one does.
    pub fn add(&self, key: &str, note: &T) -> Reading<bool> {
        let path = self.dir.prepare(self.directory())?.join(key);
        match file::publish(&path, note, |scratch| file::rename_new(scratch, &path)) {
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => Ok(false),
            added => added.map(|()| true).map_err(|error| Blind::io("write", &path, error)),
        }
    }

    /// Says whether there was such a note.
    pub fn remove(&self, key: &str) -> Reading<bool> {
        let path = self.directory().join(key);
        if matches!(file::present(path.symlink_metadata()), Ok(None)) {
            return Ok(false);
        }
        self.dir.permit_action()?;
        self.dir.remove(&path)
    }
}

/// A short key for any text.
pub fn key_for(text: &str) -> String {
    format!("{:016x}", hash([text]))
}
