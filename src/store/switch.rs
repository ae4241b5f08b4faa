//! The stop button: a file whose existence means "paused", whoever made it and whatever is in it.

use std::fs;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Note, StateDir, file, key_for};
use crate::model::{Blind, JobName, Reading};

/// Ordered by strength.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// Nothing new starts; running jobs and their helpers finish.
    Drain,
    Freeze,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pause {
    pub since: Timestamp,
    /// Unknown for a file that another program made.
    pub by: Option<String>,
    pub reason: Option<String>,
    pub mode: Mode,
    pub until: Option<Timestamp>,
    /// When a freeze gives way to a drain that outlasts it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub frozen_until: Option<Timestamp>,
}

impl Pause {
    /// The two as one pause, at least as strong and as long as each.
    pub fn merge(self, later: Self) -> Self {
        let (until, frozen_until) = (self.end().max(later.end()), self.thaw().max(later.thaw()));
        let (by, reason) = if later.reason.is_some() { (later.by, later.reason) } else { (self.by, self.reason) };
        let (mode, frozen_until) = (self.mode.max(later.mode), frozen_until.filter(|&thaw| thaw < until));
        Self {
            since: self.since,
            by,
            reason,
            mode,
            until: Some(until).filter(|&until| until < Timestamp::MAX),
            frozen_until,
        }
    }

    /// Whether it is at least as strong and as long as `other`.
    pub fn covers(&self, other: &Self) -> bool {
        self.end() >= other.end() && self.thaw() >= other.thaw()
    }

    fn end(&self) -> Timestamp {
        self.until.unwrap_or(Timestamp::MAX)
    }

    /// When its freeze ends, if it is one.
    fn thaw(&self) -> Option<Timestamp> {
        (self.mode == Mode::Freeze).then(|| self.frozen_until.unwrap_or(self.end()))
    }

    /// When it next changes by itself.
    pub fn next_change(&self) -> Option<Timestamp> {
        self.frozen_until.or(self.until)
    }

    fn brought_up_to_date(self) -> Self {
        match self.frozen_until {
            Some(thaw) if thaw <= Timestamp::now() => Self { mode: Mode::Drain, frozen_until: None, ..self },
            _ => self,
        }
    }

    fn has_expired(&self) -> bool {
        self.until.is_some_and(|until| until <= Timestamp::now())
    }
}

#[derive(Serialize, Deserialize)]
struct Past {
    from: Timestamp,
    to: Timestamp,
}

impl Note for Past {
    const KIND: &str = "pauses";
}

#[derive(Clone, Debug)]
pub struct Switch {
    dir: StateDir,
    path: PathBuf,
}

impl StateDir {
    /// The switch for one name, or for the whole fleet.
    pub fn switch(&self, name: Option<&JobName>) -> Switch {
        let path = match name {
            Some(name) => self.path().join("paused").join(name.file_name()),
            None => self.path().join("pause"),
        };
        Switch { dir: self.clone(), path }
    }

    /// The pause that a job of this name is under, from either switch.
    pub fn pause_of(&self, name: &JobName) -> Reading<Option<Pause>> {
        match (self.switch(None).read(), self.switch(Some(name)).read()) {
            (Ok(Some(all)), Ok(Some(own))) => Ok(Some(all.merge(own))),
            (Ok(Some(pause)), _) | (_, Ok(Some(pause))) => Ok(Some(pause)),
            (all, own) => all.and(own),
        }
    }

    /// The names that have a switch of their own set.
    pub fn paused_names(&self) -> Reading<Vec<JobName>> {
        let files = file::names(&self.path().join("paused"))?;
        let names = files.iter().filter_map(|name| JobName::from_file_name(name).ok());
        Ok(names.filter(|name| self.switch(Some(name)).read() != Ok(None)).collect())
    }
}

impl Switch {
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The pause in force. Not being allowed to look is never "none".
    pub fn read(&self) -> Reading<Option<Pause>> {
        Ok(Self::written(&self.path)?.filter(|pause| !pause.has_expired()))
    }

    fn written(path: &Path) -> Reading<Option<Pause>> {
        let found = file::present(fs::symlink_metadata(path)).map_err(|error| Blind::io("look for", path, error))?;
        let Some(found) = found else { return Ok(None) };
        let touched =
            found.modified().ok().and_then(|time| Timestamp::try_from(time).ok()).unwrap_or_else(Timestamp::now);
        let ours = (found.is_file() && found.len() < 1 << 20).then(|| file::read(path).ok()).flatten();
        let ours = ours.map(|pause: Option<Pause>| pause.map(Pause::brought_up_to_date));
        Ok(match ours {
            Some(None) => None,
            // Touching a pause that has run out pauses again.
            Some(Some(pause)) if pause.until.is_none_or(|until| touched <= until || !pause.has_expired()) => {
                Some(pause)
            }
            _ => {
                let since = crate::sys::clock::whole_seconds(touched);
                Some(Pause { since, by: None, reason: None, mode: Mode::Freeze, until: None, frozen_until: None })
            }
        })
    }

    /// Adds `wanted` to whatever pause there is. The caller reads the result back.
    pub fn set(&self, wanted: &Pause) -> Reading<()> {
        // Reading again after each write catches another caller's write landing on top of it.
        for _ in 0..5 {
            let before = Self::written(&self.path)?;
            let current = before.clone().filter(|pause| !pause.has_expired());
            let merged = current.clone().map_or_else(|| wanted.clone(), |pause| pause.merge(wanted.clone()));
            if current.as_ref() == Some(&merged) {
                break;
            }
            self.dir.prepare(self.path.parent().expect("a switch is in a directory"))?;
            let written = file::publish(&self.path, &merged, |scratch| match before {
                Some(_) => fs::rename(scratch, &self.path),
                None => file::rename_new(scratch, &self.path),
            });
            match written {
                Ok(()) => {}
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                Err(error) => {
                    // A full disk may still have room for an empty file, and that is a pause too.
                    _ = file::options().write(true).create_new(true).open(&self.path);
                    return Err(Blind::io("write", &self.path, error));
                }
            }
        }
        Ok(())
    }

    fn note_prefix(&self) -> String {
        key_for(&self.path.strip_prefix(self.dir.path()).unwrap_or(&self.path).to_string_lossy())
    }

    /// Notes that `pause` has lasted until now. Whoever sees one does, since `rm` leaves no trace.
    pub fn remember(&self, pause: &Pause) {
        let now = Timestamp::now();
        let past = Past { from: pause.since, to: pause.until.map_or(now, |until| until.min(now)) };
        _ = self.dir.notes().set(&format!("{}-{}", self.note_prefix(), pause.since.as_second()), &past);
    }

    /// The stretches for which it is known to have been set.
    pub fn past(&self) -> Reading<Vec<Range<Timestamp>>> {
        let current = Self::written(&self.path)?;
        current.iter().for_each(|pause| self.remember(pause));
        let (notes, prefix) = (self.dir.notes::<Past>(), self.note_prefix());
        let mut past: Vec<_> = current.iter().map(|pause| pause.since..pause.until.unwrap_or(Timestamp::MAX)).collect();
        for key in notes.keys()?.iter().filter(|key| key.starts_with(&prefix)) {
            past.extend(notes.get(key)?.map(|Past { from, to }| from..to));
        }
        Ok(past)
    }

    /// Removes the file, and says whether there was one.
    pub fn clear(&self) -> Reading<bool> {
        self.dir.permit_action()?;
        Self::written(&self.path).iter().flatten().for_each(|pause| self.remember(pause));
        file::remove(&self.path)
    }

    /// Removes a pause that has run out, for programs that only look for the file. Says whether it did.
    pub fn clear_if_expired(&self) -> bool {
        let expired = |path: &Path| matches!(Self::written(path), Ok(Some(pause)) if pause.has_expired());
        let aside = file::scratch(&self.path);
        if !expired(&self.path) || fs::rename(&self.path, &aside).is_err() {
            return false;
        }
        Self::written(&aside).iter().flatten().for_each(|pause| self.remember(pause));
        // What was moved may be a new pause, made since the first look.
        let cleared = expired(&aside);
        _ = if cleared { fs::remove_file(&aside) } else { fs::rename(&aside, &self.path) };
        cleared
    }
}
