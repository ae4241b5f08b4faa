//! One job's directory: its record, its events and its heartbeat.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Event, History, Phase, Record, StateDir, file};
use crate::model::{Blind, JobId, JobName, Moment, Reading, Timeline};
use crate::sys::platform::Platform;
use crate::sys::role::Role;
use crate::sys::{files, lock};

const RECORD: &str = "job.json";
/// Also the file that the supervisor holds locked.
const EVENTS: &str = "events.jsonl";
pub(super) const LOCK: &str = ".lock";
const BEAT: &str = "beat.json";

/// A job that is running or lost.
#[derive(Clone, Debug)]
pub struct Job {
    pub id: JobId,
    path: PathBuf,
    /// Whether its supervisor holds the lock. If not, the job is lost.
    pub supervised: Reading<bool>,
    pub record: Reading<Record>,
    pub history: History,
    /// Why `history` may be missing something.
    pub history_gap: Option<Blind>,
    events_read: u64,
}

#[derive(Serialize, Deserialize)]
struct Beat {
    at: Moment,
}

pub(super) fn repair(name: &JobName) -> String {
    format!("fleet stop --job={}; {}", name.quoted(), name.reset_command())
}

/// Whether a gap is in a job's own files. Once it has been stored, only its fix says so.
pub(super) fn is_own_trouble(gap: &Blind, name: &JobName) -> bool {
    gap.fix == Some(repair(name))
}

/// The file that is locked in place of the events, where the job's directory could not be moved with one open in it.
fn lock_beside(path: &Path, id: &JobId) -> Option<PathBuf> {
    (!Platform::get().moves_busy_directories()).then(|| path.with_file_name(format!(".{}{LOCK}", id.supervisor)))
}

fn is_locked(path: &Path) -> Reading<bool> {
    let is_held = file::options().read(true).open(path).and_then(|file| lock::is_held(&file));
    Ok(file::present(is_held).map_err(|error| Blind::io("test the lock on", path, error))? == Some(true))
}

impl Job {
    /// The job, unless it has ended.
    pub(super) fn load(path: PathBuf, id: JobId) -> Option<Self> {
        let repair = |blind: Blind| blind.fix(repair(&id.name));
        let events_path = path.join(EVENTS);

        let events = file::options().read(true).open(&events_path);
        let held =
            |file: &File| lock::is_held(file).map_err(|error| Blind::io("test the lock on", &events_path, error));
        let events = events.map_err(|error| Blind::io("read", &events_path, error));
        let supervised = match lock_beside(&path, &id) {
            None => events.as_ref().map_err(Clone::clone).and_then(held),
            Some(lock) => is_locked(&lock),
        };
        let supervised = supervised.map_err(repair);
        let record = Self::record_in(&path).map_err(repair);

        // A supervisor moves the directory away before it lets go of the lock, so it is only
        // looking for the directory last that tells a job that has just ended from a lost one.
        if (supervised != Ok(true) || record.is_err()) && matches!(path.try_exists(), Ok(false)) {
            return None;
        }
        let history_gap = events.as_ref().err().cloned().map(repair);
        let mut job = Self { id, path, supervised, record, history: History::default(), history_gap, events_read: 0 };
        // One that was killed while it waited for a slot never was a job.
        if job.is_lost() && job.is_waiting() {
            _ = job.remove();
            return None;
        }
        if let Ok(events) = events {
            job.read_events(&events);
        }
        Some(job)
    }

    pub(super) fn record_in(path: &Path) -> Reading<Record> {
        let path = path.join(RECORD);
        file::read(&path)?.ok_or_else(|| Blind::new(path.display(), "it is missing"))
    }

    /// What to do about damage to its files.
    pub fn repair(&self) -> String {
        repair(self.name())
    }

    /// Those of `gaps` that are in its own files.
    pub fn own_trouble<'a>(&self, gaps: &'a [Blind]) -> impl Iterator<Item = &'a Blind> {
        gaps.iter().filter(|gap| is_own_trouble(gap, self.name()))
    }

    pub fn is_waiting(&self) -> bool {
        self.record.as_ref().is_ok_and(|record| record.phase == Phase::Waiting)
    }

    pub fn name(&self) -> &JobName {
        &self.id.name
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_lost(&self) -> bool {
        self.supervised == Ok(false)
    }

    /// Whether the caller could record a freeze, without which nobody would know to undo it.
    pub fn takes_notes(&self) -> bool {
        use std::io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
        let opened = file::options().append(true).open(self.path.join(EVENTS));
        !opened.is_err_and(|error| matches!(error.kind(), ReadOnlyFilesystem | PermissionDenied))
    }

    pub fn is_starting(&self) -> bool {
        !self.is_lost() && self.record.as_ref().is_ok_and(|record| record.phase == Phase::Starting)
    }

    pub fn parents(&self) -> &[JobId] {
        self.record.as_ref().map_or(&[], |record| &record.parents)
    }

    /// The name of the job that it is nested in.
    pub fn parent_name(&self) -> Option<JobName> {
        self.parents().last().map(|id| id.name.clone())
    }

    /// The job as it is now, unless it has ended.
    pub fn reload(&self) -> Option<Self> {
        Self::load(self.path.clone(), self.id.clone())
    }

    /// The jobs that it is nested in, outermost first.
    pub fn ancestors(&self) -> Vec<Self> {
        let load = |id: &JobId| Self::load(self.path.with_file_name(id.to_string()), id.clone());
        self.parents().iter().filter_map(load).collect()
    }

    /// When it was paused, by a freeze of its own or of a job around it.
    pub fn timeline(&self) -> Reading<Timeline> {
        let mut pauses = Vec::new();
        for job in self.ancestors().iter().chain([self]) {
            if let Some(gap) = &job.history_gap {
                return Err(gap.clone());
            }
            pauses.extend(job.history.pauses());
        }
        Ok(Timeline::new(pauses))
    }

    /// Records an event for everyone. If that fails it still holds for this copy of the job.
    pub fn note(&mut self, event: Event) -> Reading<()> {
        let written = file::append(&self.path.join(EVENTS), false, &event).map(drop);
        if written.is_err() || !self.catch_up() {
            self.history.apply(event);
        }
        written
    }

    /// Takes in the events that others have appended, and says whether it could.
    pub fn catch_up(&mut self) -> bool {
        file::options().read(true).open(self.path.join(EVENTS)).map(|events| self.read_events(&events)).is_ok()
    }

    fn read_events(&mut self, events: &File) {
        let path = self.path.join(EVENTS);
        let (bytes, mut damage) = match file::read_on(events, self.events_read) {
            Ok(Some(bytes)) => (bytes, None),
            Ok(None) => (Vec::new(), Some(Blind::new(path.display(), file::CUT))),
            Err(error) => (Vec::new(), Some(Blind::io("read", &path, error))),
        };
        for line in file::lines(&bytes) {
            self.events_read += line.len() as u64;
            match file::decode(line) {
                Ok(Event::Cut) => damage = Some(Blind::new(path.display(), file::CUT)),
                Ok(event) => self.history.apply(event),
                Err(_) if line == b"\n" => {}
                Err(why) => damage = Some(Blind::new(path.display(), why)),
            }
        }
        if !self.history.registered || file::ends_cut(&path, &bytes) {
            damage = damage.or(Some(Blind::new(path.display(), file::DAMAGED)));
        }
        // A read that failed is made good by the next, and damage never is.
        let lasting = self.history_gap.take().filter(|gap| !gap.may_pass);
        self.history_gap = lasting.or(damage.map(|damage| damage.fix(self.repair())));
    }

    pub fn last_beat(&self) -> Reading<Option<Moment>> {
        let repair = |damage: Blind| damage.fix(format!("fleet beat --job {}", self.name().quoted()));
        let beat = file::read(&self.path.join(BEAT)).map_err(repair)?;
        Ok(beat.map(|Beat { at }| at))
    }

    pub(super) fn beat_in(path: &Path, at: Moment) -> Reading<()> {
        file::replace(&path.join(BEAT), &Beat { at })
    }

    pub fn beat(&self, at: Moment) -> Reading<()> {
        Self::beat_in(&self.path, at)
    }

    /// Takes the job off the list in one step, then clears away its files.
    pub fn remove(&self) -> Reading<()> {
        let hidden = self.path.with_file_name(format!(".{}", self.id.supervisor));
        file::present(file::move_directory(&self.path, &hidden))
            .map_err(|error| Blind::io("remove", &self.path, error))?;
        _ = fs::remove_dir_all(hidden);
        _ = lock_beside(&self.path, &self.id).map(fs::remove_file);
        Ok(())
    }
}

/// A supervisor's hold on its job. The job is lost if this is dropped before the job is removed.
pub struct Registration {
    pub job: Job,
    pub record: Record,
    /// The events, or the lock beside them.
    held: File,
}

impl Registration {
    /// Lists a job, with the caller as its supervisor. It appears complete and locked, or not at all.
    pub fn new(dir: &StateDir, id: JobId, record: Record) -> Reading<Self> {
        Self::with_history(dir, id, record, &History::default()).inspect(|_| Role::Supervisor.assume())
    }

    /// Takes the job off the list. A supervisor whose job is not listed would be taken for another directory's.
    pub fn close(&self) -> Reading<()> {
        Role::resign();
        self.job.remove()
    }

    fn with_history(dir: &StateDir, id: JobId, record: Record, past: &History) -> Reading<Self> {
        let jobs = dir.prepare("jobs")?;
        let (hidden, path) = (jobs.join(format!(".{}", id.supervisor)), jobs.join(id.to_string()));
        let register = || {
            files::private_directory().create(&hidden)?;
            let mut events = file::options().read(true).append(true).create_new(true).open(hidden.join(EVENTS))?;
            events.write_all(&past.retold().iter().flat_map(file::encode).collect::<Vec<u8>>())?;
            let held = match lock_beside(&path, &id) {
                None => events,
                Some(lock) => {
                    drop(events);
                    _ = fs::remove_file(&lock);
                    file::options().write(true).create_new(true).open(lock)?
                }
            };
            if !lock::try_take(&held)? {
                return Err(io::ErrorKind::ResourceBusy.into());
            }
            file::create(&hidden.join(RECORD), &record)?;
            file::move_directory(&hidden, &path).map(|()| held)
        };
        let held = register().map_err(|error| {
            _ = fs::remove_dir_all(&hidden);
            Blind::io("write in", &jobs, error)
        })?;
        let history = History::default();
        let job = Job {
            id,
            path,
            supervised: Ok(true),
            record: Ok(record.clone()),
            history,
            history_gap: None,
            events_read: 0,
        };
        let mut registration = Self { job, record, held };
        registration.refresh(dir);
        Ok(registration)
    }

    /// Takes in the events that others have appended, and lists the job again if its files were deleted.
    pub fn refresh(&mut self, dir: &StateDir) {
        let is_beside = !Platform::get().moves_busy_directories();
        let found = if is_beside { self.job.path.join(EVENTS).metadata() } else { self.held.metadata() };
        let is_deleted = found
            .as_ref()
            .map_or_else(|error| error.kind() == io::ErrorKind::NotFound, |it| files::links(it) == Some(0));
        match found {
            _ if is_deleted && dir.path().parent().is_some_and(Path::exists) => {
                _ = fs::remove_dir_all(&self.job.path);
                if let Ok(again) = Self::with_history(dir, self.job.id.clone(), self.record.clone(), &self.job.history)
                {
                    *self = again;
                }
            }
            Ok(file) if file.len() == self.job.events_read && self.job.history_gap.iter().all(|gap| !gap.may_pass) => {}
            // What is left may look whole, so those who did not see it before have to be told.
            Ok(file) if file.len() < self.job.events_read => {
                self.job.events_read = file.len();
                _ = self.job.note(Event::Cut);
            }
            _ if is_beside => _ = self.job.catch_up(),
            _ => self.job.read_events(&self.held),
        }
    }

    /// Shows the job as waiting for a slot.
    pub fn await_slot(&mut self) -> Reading<()> {
        (self.record.phase, self.record.cgroup) = (Phase::Waiting, None);
        self.publish()
    }

    /// Whether `record` differs from what was last published.
    pub fn has_news(&self) -> bool {
        self.job.record.as_ref() != Ok(&self.record)
    }

    pub fn publish(&mut self) -> Reading<()> {
        if self.has_news() {
            let (path, is_fresh) = (self.job.path.join(RECORD), self.job.is_starting());
            let rename =
                |new: &Path| if is_fresh { files::rename_over_fresh(new, &path) } else { fs::rename(new, &path) };
            file::publish(&path, &self.record, rename).map_err(|error| Blind::io("write", &path, error))?;
            self.job.record = Ok(self.record.clone());
        }
        Ok(())
    }
}
