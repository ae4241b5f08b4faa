//! A pool's files: its size, one file a slot, and one name a waiter.
//!
//! A slot is taken by locking its file and writing the holder in it. The lock makes taking
//! exclusive and dies with its holder. The name keeps the slot taken when there is no process to hold
//! a lock: for a lost job that is still running, and for a sub-agent.

use std::fs::File;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Job, StateDir, file};
use crate::model::{Allowance, Blind, Count, JobId, Moment, PoolName, ProcessId, Reading};
use crate::sys::files::{self, Opening, Privacy};
use crate::sys::lock;

/// Room for any holder: names and ids are limited in length.
const SLOT_LENGTH: usize = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub size: Allowance<Count>,
    /// Whether a holder lends its slot to one child at a time.
    pub lend: bool,
}

#[derive(Clone, Debug)]
pub struct Pool {
    pub name: PoolName,
    pub dir: StateDir,
    path: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Holder {
    pub job: JobId,
    pub subagent: Option<SubAgent>,
}

/// A sub-agent is no process, so its slot lasts as long as its agent does unless given back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SubAgent {
    pub agent: ProcessId,
    pub session: String,
    /// The tool call that asked for it, and its own id once it has started.
    pub call: String,
    pub id: Option<String>,
    pub since: Moment,
    #[serde(default)]
    pub stage: Stage,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    /// The call has not returned.
    #[default]
    Called,
    /// The sub-agent has stopped, and the call has not returned.
    Ended,
    /// The sub-agent goes on without a call.
    Detached,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slot {
    path: PathBuf,
    pool: PoolName,
}

/// What a slot's file says.
pub struct Sighting {
    pub locked: bool,
    pub holder: Option<Holder>,
    /// Whether the file is there and says nothing: it has only just been made, or has been emptied.
    pub is_blank: bool,
}

/// A locked slot.
pub struct Grip {
    pub slot: Slot,
    file: File,
}

/// A place in the queue. They sort in order of arrival.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket {
    pub at: Moment,
    pub job: JobId,
}

impl StateDir {
    pub fn pool(&self, name: &PoolName) -> Pool {
        Pool { name: name.clone(), dir: self.clone(), path: self.path().join("pools").join(name.file_name()) }
    }

    pub fn pools(&self) -> Reading<Vec<Pool>> {
        let names = file::names(&self.path().join("pools"))?;
        Ok(names.iter().filter_map(|name| PoolName::from_file_name(name).ok()).map(|name| self.pool(&name)).collect())
    }
}

fn repair(pool: &PoolName) -> String {
    format!("fleet pool set {} SIZE", pool.quoted())
}

impl Pool {
    /// Its terms, if it has been declared.
    pub fn declared(&self) -> Reading<Option<Terms>> {
        file::read(&self.path.join("pool.json")).map_err(|blind| blind.fix(repair(&self.name)))
    }

    pub fn terms(&self) -> Reading<Terms> {
        self.declared()?.ok_or_else(|| {
            Blind::new(format_args!("pool {}", self.name), "it has not been declared").fix(repair(&self.name))
        })
    }

    pub fn declare(&self, terms: Terms) -> Reading<()> {
        self.dir.prepare(self.path.join("slots"))?;
        self.dir.prepare(self.path.join("queue"))?;
        file::replace(&self.path.join("pool.json"), &terms)
    }

    pub fn slot(&self, number: u64) -> Slot {
        self.slot_at(self.path.join("slots").join(number.to_string()))
    }

    fn slot_at(&self, path: PathBuf) -> Slot {
        Slot { path, pool: self.name.clone() }
    }

    /// Every slot that has ever been used. None is ever removed, which would admit a second holder.
    pub fn slots(&self) -> Reading<Vec<Slot>> {
        let slots = self.path.join("slots");
        self.dir.has_own(&slots)?;
        Ok(file::names(&slots)?.iter().map(|name| self.slot_at(slots.join(name))).collect())
    }

    /// The slot that `lender` can lend.
    pub fn loan(&self, lender: &JobId) -> Slot {
        self.slot_at(self.dir.job_path(lender).join(format!("loan-{}", self.name.file_name())))
    }

    fn ticket_path(&self, Ticket { at, job }: &Ticket) -> PathBuf {
        self.path.join("queue").join(format!("{:016x}{job}", at.0))
    }

    pub fn enqueue(&self, ticket: &Ticket) -> Reading<()> {
        let path = self.ticket_path(ticket);
        self.dir.prepare(self.path.join("queue"))?;
        file::options().write(true).create(true).open(&path).map(drop).map_err(|error| Blind::io("write", &path, error))
    }

    pub fn dequeue(&self, ticket: &Ticket) {
        _ = self.dir.remove(&self.ticket_path(ticket));
    }

    /// The tickets in order. Their jobs may have died since.
    pub fn queue(&self) -> Reading<Vec<Ticket>> {
        let parse = |name: &String| {
            let (at, job) = name.split_at_checked(16)?;
            Some(Ticket { at: Moment(u64::from_str_radix(at, 16).ok()?), job: job.parse().ok()? })
        };
        Ok(file::names(&self.path.join("queue"))?.iter().filter_map(parse).collect())
    }
}

impl Job {
    /// The directory that goes first in the PATH of a job run with `--through`.
    pub fn shim_directory(&self) -> PathBuf {
        self.path().join("shims")
    }

    pub fn write_shim(&self, program: &str, script: &str) -> Reading<()> {
        use std::io::Write;
        let path = self.shim_directory().join(program);
        let write = || {
            file::make_directory(&self.shim_directory())?;
            files::options(Privacy::OwnerRuns, Opening::NoLinkNoWait)
                .write(true)
                .create(true)
                .open(&path)?
                .write_all(script.as_bytes())
        };
        write().map_err(|error| Blind::io("write", &path, error))
    }
}

pub fn is_shim_directory(path: &Path) -> bool {
    path.ends_with("shims")
        && path.parent().and_then(Path::file_name).is_some_and(|job| job.to_string_lossy().parse::<JobId>().is_ok())
}

impl Slot {
    pub fn damage(&self, why: &str) -> Blind {
        Blind::new(self.path.display(), why).fix(repair(&self.pool))
    }

    /// Nothing, if the file is empty.
    fn occupancy_in(&self, file: &File) -> Reading<Option<Occupancy>> {
        let mut bytes = [0; SLOT_LENGTH];
        let length = files::read_at(file, &mut bytes, 0).map_err(|error| Blind::io("read", &self.path, error))?;
        (length > 0).then(|| file::decode(&bytes[..length])).transpose().map_err(|why| self.damage(why))
    }

    pub fn look(&self) -> Reading<Sighting> {
        let unreadable = |error| Blind::io("read", &self.path, error);
        let Some(file) = file::present(file::options().read(true).open(&self.path)).map_err(unreadable)? else {
            return Ok(Sighting { locked: false, holder: None, is_blank: false });
        };
        let (said, locked) = (self.occupancy_in(&file), lock::is_held(&file).map_err(unreadable)?);
        // Whoever has the lock may be in the middle of writing.
        let said = if locked { said.unwrap_or(None) } else { said.or_else(|_| self.occupancy_in(&file))? };
        Ok(Sighting { locked, is_blank: said.is_none(), holder: said.and_then(|it| it.holder) })
    }

    /// Locks it, unless someone else has.
    pub fn grip(&self) -> Reading<Option<Grip>> {
        let grip = || {
            let file = file::options().read(true).write(true).create(true).open(&self.path)?;
            Ok::<_, std::io::Error>(lock::try_take(&file)?.then(|| Grip { slot: self.clone(), file }))
        };
        grip().map_err(|error| Blind::io("lock", &self.path, error))
    }
}

impl Grip {
    pub fn holder(&self) -> Reading<Option<Holder>> {
        Ok(self.slot.occupancy_in(&self.file)?.and_then(|it| it.holder))
    }

    /// One write of one fixed length, so that no death leaves half of it.
    pub fn set(&self, holder: Option<&Holder>) -> Reading<()> {
        let mut line = file::encode(&Occupancy { holder: holder.cloned() });
        line.resize(SLOT_LENGTH, b' ');
        files::write_all_at(&self.file, &line, 0).map_err(|error| Blind::io("write", &self.slot.path, error))
    }
}

#[derive(Serialize, Deserialize)]
struct Occupancy {
    holder: Option<Holder>,
}
