//! What limits restarts, kept where it outlives whoever does the restarting: the fuse, the hold
//! that a deliberate stop leaves, and the lock that lets one starter at a time decide.

use std::fs::{self, File};
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{StateDir, file};
use crate::model::{Blind, JobName, Rating, Reading, Span};
use crate::sys::table::ProcessTable;
use crate::sys::{clock, files, lock};

/// An instant by two clocks, so that its age survives both a clock step and a reboot.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub boot: u64,
    pub uptime: Span,
    pub wall: Timestamp,
}

impl Stamp {
    pub fn now() -> Reading<Self> {
        Ok(Self { boot: ProcessTable::get()?.realm().boot, uptime: clock::uptime(), wall: Timestamp::now() })
    }

    /// Within one boot the time of day is not consulted. Across boots it is, but whatever it says,
    /// this boot has lasted as long as it has.
    pub fn age(self, now: Self) -> Span {
        match self.boot == now.boot {
            true => now.uptime - self.uptime,
            false => Span(now.wall.duration_since(self.wall).try_into().unwrap_or_default()).max(now.uptime),
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Fuse {
    /// Oldest first.
    pub starts: Vec<Stamp>,
    /// What the latest start was held to.
    pub rating: Option<Rating>,
}

/// That a name was ended on purpose, and must stay so.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Held {
    pub since: Timestamp,
    pub why: String,
    /// If not, what was stopped may have been a copy of that program that was started by hand.
    #[serde(default)]
    is_a_jobs: bool,
}

/// The right to decide whether one name starts. It is let go when dropped, or when its holder dies.
pub struct NameLock(#[expect(dead_code, reason = "it is held, not read")] File);

impl StateDir {
    fn name_path(&self, kind: &str, name: &JobName) -> PathBuf {
        self.path().join(kind).join(name.file_name())
    }

    pub fn lock_name(&self, name: &JobName, patience: Span) -> Reading<NameLock> {
        let path = self.prepare("locks")?.join(name.file_name());
        let file =
            file::options().write(true).create(true).open(&path).map_err(|error| Blind::io("lock", &path, error))?;
        let mut taken = Ok(false);
        clock::poll_until(clock::now() + patience, || {
            taken = lock::try_take(&file);
            !matches!(taken, Ok(false))
        });
        match taken.map_err(|error| Blind::io("lock", &path, error))? {
            true => Ok(NameLock(file)),
            false => Err(Blind::new(name, format!("another fleet has been starting it for over {patience}"))
                .fix("if that one is frozen, resume it")),
        }
    }

    pub fn fuse(&self, name: &JobName) -> Reading<Fuse> {
        let fuse = file::read(&self.name_path("fuses", name)).map_err(|damage| damage.fix(name.reset_command()))?;
        Ok(fuse.unwrap_or_default())
    }

    /// Returns only once the fuse is on the disk itself: a crash loop may be what reboots the machine.
    pub fn save_fuse(&self, name: &JobName, fuse: &Fuse, _: &NameLock) -> Reading<()> {
        let (directory, path) = (self.prepare("fuses")?, self.name_path("fuses", name));
        let durably = |scratch: &std::path::Path| {
            file::options().write(true).open(scratch)?.sync_all()?;
            fs::rename(scratch, &path)?;
            files::sync_directory(&directory)
        };
        file::publish(&path, fuse, durably).map_err(|error| Blind::io("write", &path, error))
    }

    /// Says whether there was one.
    pub fn clear_fuse(&self, name: &JobName) -> Reading<bool> {
        self.remove(&self.name_path("fuses", name))
    }

    /// The names that have a fuse.
    pub fn fused_names(&self) -> Reading<Vec<JobName>> {
        Ok(file::names(&self.path().join("fuses"))?
            .iter()
            .filter_map(|name| JobName::from_file_name(name).ok())
            .collect())
    }

    pub fn held(&self, name: &JobName) -> Reading<Option<Held>> {
        file::read(&self.name_path("holds", name)).map_err(|damage| damage.fix(name.reset_command()))
    }

    /// The hold that keeps a job from being started again: on its own name, or on its program's.
    pub fn hold_on(&self, name: &JobName, program: Option<JobName>) -> Reading<Option<(JobName, Held)>> {
        match (self.held(name)?, program) {
            (Some(held), _) => Ok(Some((name.clone(), held))),
            (None, Some(program)) => {
                Ok(self.held(&program)?.filter(|held| !held.is_a_jobs).map(|held| (program, held)))
            }
            (None, None) => Ok(None),
        }
    }

    pub fn hold(&self, job: &JobName, why: String) -> Reading<()> {
        self.put_hold(job, &Held { since: clock::wall(), why, is_a_jobs: true })
    }

    pub fn hold_program(&self, program: &JobName, why: String) -> Reading<()> {
        self.put_hold(program, &Held { since: clock::wall(), why, is_a_jobs: false })
    }

    fn put_hold(&self, name: &JobName, held: &Held) -> Reading<()> {
        self.prepare("holds")?;
        file::replace(&self.name_path("holds", name), held)
    }

    /// Says whether there was one.
    pub fn lift_hold(&self, name: &JobName) -> Reading<bool> {
        self.remove(&self.name_path("holds", name))
    }
}
