//! cgroup v2 directories. Only files that exist without any controller are used. Other systems
//! have no place for one, so none is ever made or opened there.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::files;
use super::table::ProcessTable;
use crate::model::{Blind, Pid, ProcessId, Reading, Span};

const PREFIX: &str = "fleet-";

#[derive(Clone, Debug)]
pub struct Cgroup {
    path: PathBuf,
}

/// The processes in a cgroup and those below it.
#[derive(Default)]
pub struct Occupants {
    pub pids: Vec<Pid>,
    /// Those in a PID namespace that cannot be seen from here. The kernel lists them as 0.
    pub unseen: usize,
}

impl Cgroup {
    /// Makes a cgroup at a path from [`Self::place`], where that is allowed.
    pub fn create(path: &str) -> Option<Self> {
        let path = PathBuf::from(path);
        super::files::guarded_directory().create(&path).ok()?;
        let cgroup = Self { path };
        // The freezer came with Linux 5.2; without it a cgroup adds too little to be worth having.
        if cgroup.path.join("cgroup.freeze").exists() {
            return Some(cgroup);
        }
        cgroup.remove();
        None
    }

    /// Whether a supervisor in `caller`'s place could make one.
    pub fn is_possible(table: &ProcessTable, caller: ProcessId) -> bool {
        let made = Self::place(table, caller).and_then(|path| Self::create(path.to_str()?));
        made.inspect(Self::remove).is_some()
    }

    /// Where the cgroup of a living supervisor's job is, if it has one.
    pub fn place(table: &ProcessTable, supervisor: ProcessId) -> Option<PathBuf> {
        Some(table.cgroup_of(supervisor.pid)?.join(format!("{PREFIX}{supervisor}")))
    }

    /// The cgroup at `path`, provided that it is the one made for `supervisor`: a damaged record
    /// must not aim a freeze or a kill at any other.
    pub fn open(path: &Path, supervisor: ProcessId) -> Option<Self> {
        (path.ends_with(format!("{PREFIX}{supervisor}"))
            && !matches!(path.join("cgroup.events").try_exists(), Ok(false)))
        .then(|| Self { path: path.to_owned() })
    }

    /// The cgroup made for `supervisor`, if `member` is in it.
    pub fn through(table: &ProcessTable, member: Pid, supervisor: ProcessId) -> Option<Self> {
        Self::around(table, member).iter().find_map(|cgroup| Self::open(&cgroup.path, supervisor))
    }

    /// The job cgroups that the caller is in, innermost first.
    pub fn around_caller(table: &ProcessTable) -> Vec<Self> {
        Self::around(table, super::own_pid())
    }

    fn around(table: &ProcessTable, pid: Pid) -> Vec<Self> {
        let in_job = table.cgroup_name(pid).is_some_and(|name| name.contains(PREFIX));
        let Some(own) = in_job.then(|| table.cgroup_of(pid)).flatten() else { return Vec::new() };
        own.ancestors().filter(|path| is_a_jobs(path)).map(|path| Self { path: path.to_owned() }).collect()
    }

    pub fn handle(&self) -> io::Result<File> {
        File::open(&self.path)
    }

    pub fn set_label(&self, job: &Path) -> io::Result<()> {
        label::set(&self.path, job)
    }

    pub fn label(&self) -> Option<PathBuf> {
        label::get(&self.path)
    }

    /// Moves the caller to the cgroup above this one, out of reach of its freeze and its kill.
    pub fn step_out(&self) -> Reading<()> {
        write(&self.path.with_file_name("cgroup.procs"), "0")
    }

    /// The outermost job cgroup around a process that is frozen, if any is.
    pub fn frozen_around(table: &ProcessTable, pid: Pid) -> Option<Self> {
        Self::around(table, pid).into_iter().rfind(|cgroup| cgroup.is_frozen() == Ok(Some(true)))
    }

    /// Moves a frozen process to the cgroup above this one. It cannot exit first, so its pid is its own.
    pub fn let_out(&self, pid: Pid) -> Reading<()> {
        write(&self.path.with_file_name("cgroup.procs"), &pid.to_string())
    }

    pub fn contains(&self, other: &Self) -> bool {
        other.path.starts_with(&self.path)
    }

    pub fn occupants(&self) -> Reading<Occupants> {
        let mut occupants = Occupants::default();
        for directory in self.subtree()? {
            for line in read(&directory.join("cgroup.procs"))?.unwrap_or_default().lines() {
                match line.parse() {
                    Ok(pid) => occupants.pids.push(pid),
                    Err(_) => occupants.unseen += 1,
                }
            }
        }
        Ok(occupants)
    }

    /// The kernel's own word on whether anything is left, which no race can falsify.
    pub fn is_populated(&self) -> Reading<bool> {
        Ok(self.value("cgroup.events", "populated")? == Some(1))
    }

    /// Whether everything in it has come to rest, or nothing if it has been removed.
    pub fn is_frozen(&self) -> Reading<Option<bool>> {
        Ok(self.value("cgroup.events", "frozen")?.map(|frozen| frozen == 1))
    }

    /// All the CPU time ever used in it, or nothing if it has been removed.
    pub fn cpu(&self) -> Reading<Option<Span>> {
        Ok(self.value("cpu.stat", "usage_usec")?.map(|micros| Span(Duration::from_micros(micros))))
    }

    pub fn freeze(&self) -> Reading<()> {
        write(&self.path.join("cgroup.freeze"), "1")
    }

    pub fn thaw(&self) -> Reading<()> {
        write(&self.path.join("cgroup.freeze"), "0")
    }

    pub fn kill(&self) -> Reading<()> {
        write(&self.path.join("cgroup.kill"), "1")
    }

    /// Removes it with whatever empty cgroups were left below it. The kernel refuses one in use.
    pub fn remove(&self) {
        if fs::remove_dir(&self.path).is_err() {
            for directory in self.subtree().iter().flatten().rev() {
                _ = fs::remove_dir(directory);
            }
        }
    }

    /// This directory and all below it, parents first.
    fn subtree(&self) -> Reading<Vec<PathBuf>> {
        let mut directories = vec![self.path.clone()];
        let mut next = 0;
        while let Some(directory) = directories.get(next).cloned() {
            next += 1;
            let below = || -> io::Result<Vec<PathBuf>> {
                let mut below = Vec::new();
                // Two links mean no subdirectory, which saves listing some thirty files.
                if files::links(&directory.metadata()?) != Some(2) {
                    for entry in fs::read_dir(&directory)? {
                        let entry = entry?;
                        below.extend(entry.file_type()?.is_dir().then(|| entry.path()));
                    }
                }
                Ok(below)
            };
            match below() {
                Ok(below) => directories.extend(below),
                Err(error) if was_removed(&error) => {}
                Err(error) => return Err(Blind::io("list", &directory, error)),
            }
        }
        Ok(directories)
    }

    fn value(&self, file: &str, key: &str) -> Reading<Option<u64>> {
        let path = self.path.join(file);
        let Some(text) = read(&path)? else { return Ok(None) };
        let value = text.lines().find_map(|line| line.strip_prefix(key)?.trim().parse().ok());
        value.map(Some).ok_or_else(|| Blind::new(path.display(), format!("has no `{key}`")))
    }
}

fn is_a_jobs(path: &Path) -> bool {
    let supervisor = || path.file_name()?.to_str()?.strip_prefix(PREFIX)?.parse::<ProcessId>().ok();
    supervisor().is_some()
}

fn was_removed(error: &io::Error) -> bool {
    error.kind() == ErrorKind::NotFound || error.raw_os_error() == Some(libc::ENODEV)
}

/// A file's text, or nothing if its cgroup has been removed, which only an empty one can be.
fn read(path: &Path) -> Reading<Option<String>> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(text)),
        Err(error) if was_removed(&error) => Ok(None),
        // A threaded cgroup has no list of processes. They are on that of the cgroup above it.
        Err(error) if error.kind() == ErrorKind::Unsupported && path.ends_with("cgroup.procs") => Ok(None),
        Err(error) => Err(Blind::io("read", path, error)),
    }
}

fn write(path: &Path, value: &str) -> Reading<()> {
    let written = File::options().write(true).open(path).and_then(|mut file| file.write(value.as_bytes()));
    written.map(drop).map_err(|error| Blind::io("write", path, error))
}

/// The path of the job's directory, for members that have lost both environment and supervisor.
#[cfg(target_os = "linux")]
mod label {
    use super::{Path, PathBuf, io};

    const NAME: &str = "user.fleet.job";

    pub fn set(cgroup: &Path, job: &Path) -> io::Result<()> {
        Ok(rustix::fs::setxattr(cgroup, NAME, job.as_os_str().as_encoded_bytes(), rustix::fs::XattrFlags::empty())?)
    }

    pub fn get(cgroup: &Path) -> Option<PathBuf> {
        let mut buffer = [0; 4096];
        let length = rustix::fs::getxattr(cgroup, NAME, &mut buffer).ok()?;
        Some(crate::sys::procfs::path_from(&buffer[..length]))
    }
}

#[cfg(not(target_os = "linux"))]
mod label {
    use super::{Path, PathBuf, io};

    pub fn set(_: &Path, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn get(_: &Path) -> Option<PathBuf> {
        None
    }
}
