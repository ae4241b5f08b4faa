//! The stop button: a file whose existence means "paused", whoever made it and whatever is in it.

use std::fs;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::stage::Stage;
use super::{Drilled, Note, Pause, StateDir, file, key_for};
use crate::model::{Blind, JobName, Reading};
use crate::sys::clock;
use crate::sys::files;

/// How often a write is tried while other callers keep getting in first.
const ROUNDS: usize = 20;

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
    /// The config's `pause-file`, which counts as much.
    second: Reading<Option<PathBuf>>,
}

/// The two that bind a name.
pub struct Switches {
    pub fleet: Switch,
    pub own: Switch,
}

impl Switches {
    pub fn read(&self) -> Reading<Option<Pause>> {
        either(self.fleet.read(), self.own.read())
    }
}

/// Why a switch could not be moved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unwritten {
    /// Read-only, or permission denied: someone else might be allowed to.
    Refused(Blind),
    Failed(Blind),
}

impl Unwritten {
    fn of(verb: &str, path: &Path, error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::ReadOnlyFilesystem | ErrorKind::PermissionDenied => Self::Refused(Blind::io(verb, path, error)),
            _ => Self::Failed(Blind::io(verb, path, error)),
        }
    }

    pub fn cause(self) -> Blind {
        let (Self::Refused(cause) | Self::Failed(cause)) = self;
        cause
    }
}

/// Changes whenever one of a switch's files is replaced or touched.
#[derive(Debug, PartialEq, Eq)]
pub struct Imprint(Vec<Option<(u64, i64)>>);

/// The pause from two places. One that is set stands, even if the other cannot be read.
fn either(first: Reading<Option<Pause>>, second: Reading<Option<Pause>>) -> Reading<Option<Pause>> {
    match (first, second) {
        (Ok(Some(first)), Ok(Some(second))) => Ok(Some(first.merge(second))),
        (Ok(Some(pause)), _) | (_, Ok(Some(pause))) => Ok(Some(pause)),
        (first, second) => first.and(second),
    }
}

impl StateDir {
    /// The switch for one name, or for the whole fleet.
    pub fn switch(&self, name: Option<&JobName>) -> Switch {
        let (path, second) = match name {
            Some(name) => (self.path().join("paused").join(name.file_name()), Ok(None)),
            None => (self.path().join("pause"), self.pause_file()),
        };
        Switch { dir: self.clone(), second: second.map(|second| second.filter(|it| *it != path)), path }
    }

    pub fn switches(&self, name: &JobName) -> Switches {
        Switches { fleet: self.switch(None), own: self.switch(Some(name)) }
    }

    /// The pause that a job of this name is under.
    pub fn pause_of(&self, name: &JobName) -> Reading<Option<Pause>> {
        self.switches(name).read()
    }

    /// The pause that keeps work from starting. A drill's is waited out.
    pub fn pause_for_start(&self, name: Option<&JobName>) -> Reading<Option<Pause>> {
        let read = || name.map_or_else(|| self.switch(None).read(), |name| self.pause_of(name));
        if read()?.is_none() {
            return Ok(None);
        }
        self.await_drill();
        read()
    }

    /// The names that have a switch of their own set.
    pub fn paused_names(&self) -> Reading<Vec<JobName>> {
        let files = file::names(&self.path().join("paused"))?;
        let names = files.iter().filter_map(|name| JobName::from_file_name(name).ok());
        Ok(names.filter(|name| self.switch(Some(name)).read() != Ok(None)).collect())
    }
}

fn written(path: &Path) -> Reading<Option<Pause>> {
    let found = file::present(fs::symlink_metadata(path)).map_err(|error| Blind::io("look for", path, error))?;
    let Some(found) = found else { return Ok(None) };
    let touched = found.modified().ok().and_then(|time| Timestamp::try_from(time).ok()).unwrap_or_else(Timestamp::now);
    let ours = (found.is_file() && found.len() < 1 << 20).then(|| file::read(path).ok()).flatten();
    let ours = ours.map(|pause: Option<Pause>| pause.map(Pause::brought_up_to_date));
    let plain = Pause::plain(clock::whole_seconds(touched));
    Ok(match ours {
        Some(None) => None,
        // Fleet dates its file as the pause is dated, so a later time is a `touch`: a plain pause on top.
        Some(Some(pause)) if touched <= pause.since => Some(pause),
        Some(Some(pause)) if !pause.has_expired() && !pause.is_a_drill() => Some(pause.merge(plain)),
        _ => Some(plain),
    })
}

fn in_force(path: &Path) -> Reading<Option<Pause>> {
    Ok(written(path)?.filter(|pause| !pause.has_expired()))
}

impl Switch {
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its files, as far as they are known.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        [&self.path].into_iter().chain(self.second.iter().flatten()).map(PathBuf::as_path)
    }

    /// The pause in force. Not being allowed to look is never "none".
    pub fn read(&self) -> Reading<Option<Pause>> {
        let second = self.second.as_ref().map_err(Clone::clone).and_then(|it| it.as_deref().map_or(Ok(None), in_force));
        either(in_force(&self.path), second)
    }

    /// Those of its files that hold nothing as strong as `wanted`.
    pub fn short_of(&self, wanted: &Pause) -> Vec<&Path> {
        self.paths().filter(|path| !in_force(path).is_ok_and(|it| it.is_some_and(|it| it.covers(wanted)))).collect()
    }

    /// Whether a pause that fleet wrote has been touched since, so that two have asked for it.
    pub fn is_layered(&self) -> bool {
        let is_touched = |path: &Path| {
            let (pause, file) = (file::read::<Pause>(path).ok()??, path.symlink_metadata().ok()?);
            Some(!pause.has_expired() && Timestamp::try_from(file.modified().ok()?).ok()? > pause.since)
        };
        self.paths().any(|path| is_touched(path) == Some(true))
    }

    pub fn imprint(&self) -> Imprint {
        let of = |path| fs::symlink_metadata(path).ok().map(|it| (files::identity(&it), files::modified_nanos(&it)));
        Imprint(self.paths().map(of).collect())
    }

    fn is_in_place(&self) -> Reading<()> {
        self.path.parent().map_or(Ok(()), |directory| self.dir.has_own(directory).map(drop))
    }

    /// Does something to every one of its files, whatever came of the others.
    fn each(&self, change: impl Fn(&Path) -> Result<(), Unwritten>) -> Result<(), Unwritten> {
        self.dir.permit_action().and(self.is_in_place()).map_err(Unwritten::Failed)?;
        self.paths().map(change).collect::<Vec<_>>().into_iter().collect()
    }

    fn make_room(&self, path: &Path) -> Result<(), Unwritten> {
        let directory = path.parent().filter(|_| path == self.path);
        directory.map_or(Ok(()), |it| file::make_directory(it).map_err(|error| Unwritten::of("create", it, error)))
    }

    /// Finds out whether it could be set from here, by writing a hidden file beside it.
    pub fn try_out(&self) -> Result<(), Unwritten> {
        self.each(|path| {
            self.make_room(path)?;
            file::publish(path, &Pause::plain(clock::wall()), |scratch| fs::remove_file(scratch))
                .map_err(|error| Unwritten::of("write", path, error))
        })
    }

    /// Adds `wanted` to whatever pause there is. The caller reads the result back.
    pub fn set(&self, wanted: &Pause) -> Result<(), Unwritten> {
        self.each(|path| self.set_at(path, wanted))
    }

    fn set_at(&self, path: &Path, wanted: &Pause) -> Result<(), Unwritten> {
        // Reading again after each write catches another caller's write landing on top of it.
        for round in 0..ROUNDS {
            Stage::revoke_all(path);
            let before = written(path).map_err(Unwritten::Failed)?;
            let Some(merged) = self.merge(before.clone(), wanted, round == 0) else { break };
            self.make_room(path)?;
            match Self::exchange(path, before, &merged) {
                Ok(()) => {}
                // Another caller got in first.
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                Err(error) if error.kind() == ErrorKind::NotFound && round + 1 < ROUNDS => {}
                Err(error) => {
                    // A full disk may still have room for an empty file, and that is a pause too.
                    _ = file::options().write(true).create_new(true).open(path);
                    return Err(Unwritten::of("write", path, error));
                }
            }
        }
        Ok(())
    }

    /// What a file that says `before` has to say instead, if anything.
    fn merge(&self, before: Option<Pause>, wanted: &Pause, is_first_try: bool) -> Option<Pause> {
        let current = before.filter(|pause| !pause.has_expired());
        let merged = match current.clone() {
            Some(_) if wanted.is_a_drill() => return None,
            Some(real) if !is_first_try && !real.is_a_drill() && real.covers(wanted) => return None,
            Some(real) if !real.is_a_drill() => {
                let drill = (self.dir.is_drilling() != Ok(false)).then_some(Drilled::Overtaken);
                real.merge(Pause { drill, ..wanted.clone() })
            }
            _ => wanted.clone(),
        };
        Some(merged).filter(|merged| current.as_ref() != Some(merged))
    }

    /// Puts `next` at `path`, provided that the file there still says `before`.
    fn exchange(path: &Path, before: Option<Pause>, next: &Pause) -> io::Result<()> {
        let stage = Stage::beside(path)?;
        let staged = stage.place();
        file::create(&staged, next)?;
        let dated = UNIX_EPOCH + next.since.as_duration().unsigned_abs();
        file::options().write(true).open(&staged)?.set_modified(dated)?;
        match before {
            None => file::rename_new(&staged, path),
            Some(_) if written(path) == Ok(before) => fs::rename(&staged, path),
            Some(_) => Err(ErrorKind::AlreadyExists.into()),
        }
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
        let current: Vec<Pause> = self.paths().filter_map(|path| written(path).transpose()).collect::<Reading<_>>()?;
        current.iter().for_each(|pause| self.remember(pause));
        let (notes, prefix) = (self.dir.notes::<Past>(), self.note_prefix());
        let mut past: Vec<_> = current.iter().map(|pause| pause.since..pause.until.unwrap_or(Timestamp::MAX)).collect();
        for key in notes.keys()?.iter().filter(|key| key.starts_with(&prefix)) {
            past.extend(notes.get(key)?.map(|Past { from, to }| from..to));
        }
        Ok(past)
    }

    /// Removes its files. The caller reads the result back.
    pub fn clear(&self) -> Result<(), Unwritten> {
        self.each(|path| {
            written(path).iter().flatten().for_each(|pause| self.remember(pause));
            file::unlink(path).map(drop).map_err(|error| Unwritten::of("remove", path, error))
        })
    }

    /// Removes a pause that has run out, for programs that only look for the file. Says whether it did.
    pub fn clear_if_expired(&self) -> bool {
        self.clear_if(Pause::has_expired)
    }

    /// Removes a pause of one kind, and never another that is made meanwhile. Says whether it did.
    pub fn clear_if(&self, is_meant: fn(&Pause) -> bool) -> bool {
        let holds_it = |path: &Path| matches!(written(path), Ok(Some(pause)) if is_meant(&pause));
        let clear = |path: &&Path| {
            let Some(stage) = holds_it(path).then(|| Stage::beside(path).ok()).flatten() else { return false };
            let aside = stage.place();
            if !holds_it(path) || fs::rename(path, &aside).is_err() {
                return false;
            }
            written(&aside).iter().flatten().for_each(|pause| self.remember(pause));
            // A `touch` revokes nothing, so what was moved may be a new pause after all.
            holds_it(&aside) || file::rename_new(&aside, path).is_err()
        };
        self.is_in_place().is_ok() && self.paths().filter(clear).count() > 0
    }
}
