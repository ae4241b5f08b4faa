//! The process table where there is no `/proc`.
//!
//! sysinfo lists the processes, and gives their commands, directories, environments, CPU time and
//! resident size. It reads what it was denied as empty or zero, which is turned back into "denied"
//! here. Its start times are whole seconds, and it cannot tell "gone" from "denied", so who a
//! process is, and whether it is, are asked of the kernel.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind::Always};

use super::{CommandLine, Family, Shares, Source, Stat, State, Traits, Unread};
use crate::model::{Blind, Bytes, Moment, Pid, ProcessId, Reading, Realm, Span, Uid};
use crate::sys::platform::Platform;
use crate::sys::role::Role;
use crate::sys::{clock, kernel, machine};

/// How long a listing answers for the processes in it. Asking after one process lists them all again.
const FRESH: Span = Span::secs(1);

/// What the kernel says of a process at this moment.
pub(in crate::sys) struct Vitals {
    pub ticks: u64,
    pub parent: Option<Pid>,
    pub group: Option<Pid>,
    pub session: Option<Pid>,
    pub owner: Uid,
    pub state: State,
    pub children_cpu: Option<Span>,
    pub role: Option<Role>,
    /// A hash of something that changes with most `exec`s.
    pub name: u64,
    pub traits: Traits,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Detail {
    Usage,
    Command,
    Directory,
    Environment,
}

impl Detail {
    fn wanted(self, kind: ProcessRefreshKind) -> ProcessRefreshKind {
        match self {
            Self::Usage => kind.with_cpu().with_memory(),
            Self::Command => kind.with_cmd(Always).with_exe(Always),
            Self::Directory => kind.with_cwd(Always),
            Self::Environment => kind.with_environ(Always),
        }
    }
}

struct Listing {
    taken: Moment,
    system: System,
}

impl Listing {
    /// In order, so that two walks of a tree that is still come out the same.
    fn pids(&self) -> Vec<Pid> {
        let mut pids: Vec<Pid> = self.system.processes().keys().copied().filter_map(ours).collect();
        pids.sort_unstable();
        pids
    }
}

pub(super) struct Portable {
    realm: Realm,
    /// What a listing is asked for besides pids.
    listed: &'static [Detail],
    listing: Mutex<Option<Arc<Listing>>>,
}

/// Each read starts afresh, since sysinfo keeps an old value where it cannot read a new one.
fn read(which: ProcessesToUpdate, details: &[Detail]) -> Result<System, sysinfo::Error> {
    let kind = details.iter().fold(ProcessRefreshKind::nothing().without_tasks(), |kind, it| it.wanted(kind));
    let mut system = System::new()?;
    system.refresh_processes_specifics(which, true, kind);
    Ok(system)
}

fn theirs(pid: Pid) -> sysinfo::Pid {
    sysinfo::Pid::from_u32(pid.raw().cast_unsigned())
}

fn ours(pid: sysinfo::Pid) -> Option<Pid> {
    Pid::new(pid.as_u32().cast_signed())
}

fn text(word: impl AsRef<OsStr>) -> String {
    word.as_ref().to_string_lossy().into_owned()
}

impl Portable {
    pub(super) fn new() -> Reading<Self> {
        let realm = kernel::realm().map_err(|unread| unread.of("which boot this is"))?;
        // Where there is no `exec`, a command cannot go out of date.
        let listed: &[_] =
            if Platform::get() == Platform::Windows { &[Detail::Usage, Detail::Command] } else { &[Detail::Usage] };
        Ok(Self { realm, listed, listing: Mutex::default() })
    }

    fn list(&self) -> Reading<Arc<Listing>> {
        let system =
            read(ProcessesToUpdate::All, self.listed).map_err(|error| Blind::new("the process table", error))?;
        if system.process(theirs(crate::sys::own_pid())).is_none() {
            return Err(Blind::new("the process table", "it could not be read: not even fleet is in it"));
        }
        let listing = Arc::new(Listing { taken: clock::now(), system });
        *self.listing.lock().expect("nothing panics under this lock") = Some(listing.clone());
        Ok(listing)
    }

    fn recent(&self, detail: Detail) -> Option<Arc<Listing>> {
        let listing = self.listing.lock().expect("nothing panics under this lock").clone();
        listing.filter(|it| self.listed.contains(&detail) && clock::now() - it.taken < FRESH)
    }

    /// One detail of a process. `pick` gives nothing for what sysinfo has left blank.
    fn look<T>(&self, pid: Pid, detail: Detail, pick: impl Fn(&Process) -> Option<T>) -> Result<T, Unread> {
        let found = match self.recent(detail).as_ref().and_then(|it| it.system.process(theirs(pid))) {
            Some(process) => pick(process),
            None => {
                let system = read(ProcessesToUpdate::Some(&[theirs(pid)]), &[detail]);
                system.ok().and_then(|system| pick(system.process(theirs(pid))?))
            }
        };
        found.ok_or_else(|| living(pid).err().unwrap_or(Unread::Denied))
    }
}

/// Both figures come from one call, and no living process has nothing resident.
fn usage_of(process: &Process) -> Option<(Span, Bytes)> {
    (process.memory() > 0)
        .then(|| (Span(Duration::from_millis(process.accumulated_cpu_time())), Bytes(process.memory())))
}

/// A process that has a program and memory.
fn living(pid: Pid) -> Result<Vitals, Unread> {
    let vitals = kernel::vitals(pid)?;
    let has_ended = vitals.state == State::Zombie || vitals.traits.is_exiting;
    if has_ended || vitals.traits.is_kernel_thread { Err(Unread::Gone) } else { Ok(vitals) }
}

/// Whether the caller may see little of the processes that `owner` runs.
pub(in crate::sys) fn is_closed(owner: Uid) -> bool {
    ![owner, Uid::ROOT].contains(&machine::own_uid())
}

impl Source for Portable {
    fn realm(&self) -> Realm {
        self.realm
    }

    fn is_own(&self) -> bool {
        true
    }

    fn pids(&self) -> Reading<Vec<Pid>> {
        Ok(self.list()?.pids())
    }

    fn shows_everyone(&self) -> Reading<()> {
        kernel::shows_everyone()
    }

    fn stat(&self, pid: Pid) -> Result<Stat, Unread> {
        let stat = self.brief_stat(pid)?;
        let usage = stat.cpu.zip(stat.rss).or_else(|| self.look(pid, Detail::Usage, usage_of).ok());
        Ok(Stat { cpu: usage.map(|(cpu, _)| cpu), rss: usage.map(|(_, rss)| rss), ..stat })
    }

    fn brief_stat(&self, pid: Pid) -> Result<Stat, Unread> {
        let Vitals { ticks, parent, group, session, state, children_cpu, role, name, traits, .. } =
            kernel::vitals(pid)?;
        let usage = self.recent(Detail::Usage).and_then(|it| usage_of(it.system.process(theirs(pid))?));
        Ok(Stat {
            id: ProcessId { realm: self.realm, ticks, pid },
            parent,
            group,
            session,
            has_terminal_focus: false,
            state,
            cpu: usage.map(|(cpu, _)| cpu),
            children_cpu,
            rss: usage.map(|(_, rss)| rss),
            role,
            name,
            voice: pid,
            #[cfg(target_os = "linux")]
            threads: 1,
            // Nothing says that it does not.
            traits: Traits { discards_children: true, ..traits },
        })
    }

    fn owner(&self, pid: Pid) -> Result<Uid, Unread> {
        Ok(kernel::vitals(pid)?.owner)
    }

    fn command_line(&self, pid: Pid) -> Result<CommandLine, Unread> {
        if let Err(Unread::Gone) = living(pid) {
            return Err(Unread::Gone);
        }
        let command = self.look(pid, Detail::Command, |process| {
            let first = process.cmd().first().map(AsRef::as_ref);
            let mut names = [process.exe().map(AsRef::as_ref), first, Some(process.name())].into_iter().flatten();
            let exe = Some(text(names.find(|name: &&OsStr| !name.is_empty())?));
            Some(CommandLine { argv: process.cmd().iter().map(text).collect(), exe })
        })?;
        Ok(CommandLine { argv: kernel::exact_arguments(pid, command.argv), ..command })
    }

    fn hides_arguments_of(&self, pid: Pid) -> bool {
        Platform::get() == Platform::Windows || self.owner(pid).is_ok_and(is_closed)
    }

    fn environment(&self, pid: Pid) -> Result<Vec<u8>, Unread> {
        self.look(pid, Detail::Environment, |process| {
            let entries = process.environ().iter().flat_map(|entry| [entry.as_encoded_bytes(), &[0]]);
            Some(entries.flatten().copied().collect::<Vec<u8>>()).filter(|all| !all.is_empty())
        })
    }

    fn cwd(&self, pid: Pid) -> Result<PathBuf, Unread> {
        let cwd =
            self.look(pid, Detail::Directory, |it| it.cwd().filter(|cwd| cwd.is_absolute()).map(PathBuf::from))?;
        // Windows keeps it as it was typed.
        Ok(cwd.canonicalize().unwrap_or(cwd))
    }

    fn files_being_written(&self, pid: Pid) -> Result<Vec<PathBuf>, Unread> {
        kernel::files_being_written(pid)
    }

    fn shares(&self, pid: Pid) -> Result<Shares, Unread> {
        Ok(Shares { own: self.memory_bound(pid)?, pss: None, swap: None })
    }

    /// The resident size would not do: it leaves out what is compressed or paged out, as a leak soon is.
    fn memory_bound(&self, pid: Pid) -> Result<Bytes, Unread> {
        living(pid).and_then(|_| kernel::footprint(pid))
    }

    fn family(&self) -> Reading<Family<'_>> {
        let listing = self.list()?;
        let processes = listing.system.processes();
        Family::scan(listing.pids(), |pid| match kernel::vitals(pid) {
            Err(Unread::Denied) => Ok(processes.get(&theirs(pid)).and_then(Process::parent).and_then(ours)),
            vitals => Ok(vitals?.parent),
        })
    }

    fn busy_time(&self) -> Reading<Span> {
        Err(Unread::Unsupported.of("the machine's CPU use"))
    }
}
