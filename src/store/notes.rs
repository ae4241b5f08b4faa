//! What one invocation leaves for the next, such as when a unit was first seen over its limit.

use std::marker::PhantomData;
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{StateDir, file};
use crate::model::{Blind, Reading, words};

pub trait Note: Serialize + DeserializeOwned {
    /// The directory under `notes/` that holds this kind.
    const KIND: &str;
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
        file::replace(&self.dir.prepare(self.directory())?.join(key), note)
    }

    /// Says whether there was such a note.
    pub fn remove(&self, key: &str) -> Reading<bool> {
        let path = self.directory().join(key);
        if !matches!(path.try_exists(), Ok(false)) {
            self.dir.permit_action()?;
        }
        file::remove(&path)
    }
}
