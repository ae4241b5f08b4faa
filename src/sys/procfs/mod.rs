//! The process table. Every read goes through one descriptor for `/proc`, and every failure keeps
//! its reason: "gone" and "denied" are different answers.

mod command;
mod family;
mod memory;
mod mounts;
mod origin;
mod stat;

use std::ffi::{CStr, OsStr};
use std::fmt;
use std::fs::File;
use std::io::{self, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use rustix::fs::{AtFlags, Mode, OFlags, RawDir};
use rustix::io::Errno;

pub use command::CommandLine;
pub use memory::Shares;
pub use origin::{Descriptor, Wait};
pub use stat::{Stat, State};

use crate::model::{Blind, Pid, Reading, Realm, Span, Uid, words};

/// How long a read that needs a process's memory-map lock may hang before it is given up.
pub const PATIENCE: Span = Span::secs(1);

/// Why something about a process could not be read or done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unread {
    Gone,
    Denied,
    Late,
    Garbled,
    /// The process is in a table given by `FLEET_PROC`, where its pid is not ours to use.
    Elsewhere,
    Failed(Errno),
}

impl From<Errno> for Unread {
    fn from(errno: Errno) -> Self {
        match errno {
            Errno::NOENT | Errno::SRCH => Self::Gone,
            Errno::ACCESS | Errno::PERM => Self::Denied,
            _ => Self::Failed(errno),
        }
    }
}

impl From<io::Error> for Unread {
    fn from(error: io::Error) -> Self {
        Errno::from_io_error(&error).map_or(Self::Garbled, Self::from)
    }
}

impl Unread {
    pub fn of(self, what: impl fmt::Display) -> Blind {
        match self {
            Self::Gone => Blind::new(what, "not found"),
            Self::Denied => Blind::new(what, "permission denied").fix("run as its owner, or as root"),
            Self::Late => {
                Blind::new(what, "reading it did not finish in time").fix("it may be stuck on I/O; try again")
            }
            Self::Garbled => Blind::new(what, "its entry in /proc makes no sense"),
            Self::Elsewhere => Blind::new(what, "it is not in this machine's /proc").fix("unset FLEET_PROC"),
            Self::Failed(errno) => Blind::new(what, words::cause(&errno.into())),
        }
    }

    /// A gap in what is known of `pid`, unless the process has simply ended.
    pub fn gap(self, pid: Pid) -> Option<Blind> {
        (self != Self::Gone).then(|| self.of(format_args!("pid {pid}")))
    }
}

#[derive(Debug)]
pub struct Procfs {
    root: OwnedFd,
    path: PathBuf,
    realm: Realm,
    /// The caller's pid, if this is the caller's own process table.
    caller: Option<Pid>,
    mounts: OnceLock<Reading<mounts::Mounts>>,
}

impl Procfs {
    /// `/proc`, or the directory that `FLEET_PROC` names, which can be read but never acted on.
    pub fn get() -> Reading<&'static Self> {
        static TABLE: LazyLock<Reading<Procfs>> = LazyLock::new(|| match std::env::var_os("FLEET_PROC") {
            Some(path) if !path.is_empty() => Procfs::open(path.into(), None),
            _ => Procfs::open("/proc".into(), Some(super::own_pid())),
        });
        TABLE.as_ref().map_err(Clone::clone)
    }

    fn open(path: PathBuf, caller: Option<Pid>) -> Reading<Self> {
        let unusable =
            |why: &str| Blind::new(path.display(), why).fix("mount this namespace's own: mount -t proc proc /proc");
        let root = rustix::fs::open(&path, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())
            .map_err(|errno| unusable(&words::cause(&errno.into())))?;
        let realm = Realm { boot: 0, namespace: 0 };
        let mut procfs = Self { root, path: path.clone(), realm, caller, mounts: OnceLock::new() };

        if let Some(caller) = caller {
            if !rustix::fs::fstatfs(&procfs.root).is_ok_and(|fs| fs.f_type == rustix::fs::PROC_SUPER_MAGIC) {
                return Err(unusable("the process table is not mounted there"));
            }
            if procfs.link(format_args!("self")) != Ok(caller.to_string().into()) {
                return Err(unusable("it belongs to another PID namespace"));
            }
        }
        let boot = procfs.record(format_args!("sys/kernel/random/boot_id"), |text| {
            let digits: String =
                text.iter().map(|&byte| byte as char).filter(char::is_ascii_hexdigit).take(16).collect();
            u64::from_str_radix(&digits, 16).ok()
        });
        let namespace = procfs.link(format_args!("self/ns/pid")).and_then(|link| {
            link.to_string_lossy().trim_matches(|c: char| !c.is_ascii_digit()).parse().map_err(|_| Unread::Garbled)
        });
        procfs.realm = Realm {
            boot: boot.map_err(|unread| unread.of(format_args!("the boot id in {}", path.display())))?,
            namespace: namespace
                .map_err(|unread| unread.of(format_args!("the PID namespace in {}", path.display())))?,
        };
        Ok(procfs)
    }

    pub fn realm(&self) -> Realm {
        self.realm
    }

    pub fn is_own(&self) -> bool {
        self.caller.is_some()
    }

    /// The caller's pid, asked afresh because fleet forks.
    pub fn caller(&self) -> Option<Pid> {
        self.caller.map(|_| super::own_pid())
    }

    /// Every process. An empty table is a broken one: whoever is reading it exists.
    pub fn pids(&self) -> Reading<Vec<Pid>> {
        match self.numbered(format_args!(".")) {
            Ok(pids) if pids.is_empty() => Err(Blind::new(self.path.display(), "it lists no process at all")),
            listed => listed.map_err(|unread| unread.of(self.path.display())),
        }
    }

    /// The CPU time that the whole machine has used since it booted.
    pub fn busy_time(&self) -> Reading<crate::model::Span> {
        let busy = |text: &[u8]| {
            let line = text.split(|&byte| byte == b'\n').next()?.strip_prefix(b"cpu ")?.trim_ascii();
            let ticks: Vec<u64> = line.split(|&byte| byte == b' ').map(number).collect::<Option<_>>()?;
            let [user, nice, system, _idle, _waiting, interrupts, soft, ..] = ticks[..] else { return None };
            Some(super::clock::ticks(user + nice + system + interrupts + soft))
        };
        self.record(format_args!("stat"), busy).map_err(|unread| unread.of("the machine's CPU use"))
    }

    /// The pid most recently given out.
    pub fn last_pid(&self) -> Option<Pid> {
        self.record(format_args!("loadavg"), |text| str::from_utf8(text).ok()?.rsplit(' ').next()?.parse().ok()).ok()
    }

    /// The pids given out since `cursor`, newest first, which moves the cursor on.
    pub fn born_since(&self, cursor: &mut Pid) -> Vec<Pid> {
        let Some(last) = self.last_pid() else { return Vec::new() };
        let previous = std::mem::replace(cursor, last);
        let first = if last >= previous { previous.raw() + 1 } else { 1 };
        (first..=last.raw()).rev().filter_map(Pid::new).filter(|&pid| Some(pid) != self.caller()).collect()
    }

    pub fn owner(&self, pid: Pid) -> Result<Uid, Unread> {
        let stat = with_path(format_args!("{pid}"), |path| rustix::fs::statat(&self.root, path, AtFlags::empty()))?;
        Ok(Uid(stat.st_uid))
    }

    pub fn cwd(&self, pid: Pid) -> Result<PathBuf, Unread> {
        self.link(format_args!("{pid}/cwd"))
    }

    pub fn environment(&self, pid: Pid) -> Result<Vec<u8>, Unread> {
        self.record(format_args!("{pid}/environ"), |bytes| Some(bytes.to_vec()))
    }

    /// The paths of the files that a process has open for writing.
    pub fn files_being_written(&self, pid: Pid) -> Result<Vec<PathBuf>, Unread> {
        let is_writable = |fd: &Pid| {
            let link = with_path(format_args!("{pid}/fd/{fd}"), |path| {
                rustix::fs::statat(&self.root, path, AtFlags::SYMLINK_NOFOLLOW)
            });
            link.is_ok_and(|link| link.st_mode & 0o200 != 0)
        };
        let descriptors = self.numbered(format_args!("{pid}/fd"))?;
        Ok(descriptors
            .into_iter()
            .filter(is_writable)
            .filter_map(|fd| self.link(format_args!("{pid}/fd/{fd}")).ok())
            .collect())
    }

    fn file(&self, path: fmt::Arguments) -> Result<OwnedFd, Unread> {
        with_path(path, |path| rustix::fs::openat(&self.root, path, OFlags::CLOEXEC, Mode::empty()))
    }

    /// Parses a file that the kernel produces in one piece, so that a short read is its end.
    fn record<T>(&self, path: fmt::Arguments, parse: impl FnOnce(&[u8]) -> Option<T>) -> Result<T, Unread> {
        let file = self.file(path)?;
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let (start, room) = rustix::io::read(&file, &mut buffer)?;
        if !room.is_empty() {
            return parse(start).ok_or(Unread::Garbled);
        }
        let mut whole = start.to_vec();
        File::from(file).read_to_end(&mut whole)?;
        parse(&whole).ok_or(Unread::Garbled)
    }

    /// Reads a file that the kernel produces an item at a time, where a short read means nothing.
    fn listing(&self, path: fmt::Arguments) -> Result<Vec<u8>, Unread> {
        let mut whole = Vec::with_capacity(4096);
        File::from(self.file(path)?).take(u64::MAX).read_to_end(&mut whole)?;
        Ok(whole)
    }

    fn link(&self, path: fmt::Arguments) -> Result<PathBuf, Unread> {
        let mut buffer = [MaybeUninit::uninit(); 4096];
        with_path(path, |path| Ok(path_from(rustix::fs::readlinkat_raw(&self.root, path, &mut buffer)?.0)))
    }

    /// The entries of a directory that are numbers above zero.
    fn numbered(&self, path: fmt::Arguments) -> Result<Vec<Pid>, Unread> {
        let mut buffer = [MaybeUninit::uninit(); 32 << 10];
        let mut entries = RawDir::new(self.file(path)?, &mut buffer);
        let mut numbers = Vec::new();
        while let Some(entry) = entries.next() {
            numbers.extend(number(entry?.file_name().to_bytes()).and_then(Pid::new));
        }
        numbers.sort_unstable();
        Ok(numbers)
    }
}

/// Formats a short path on the stack.
fn with_path<T>(path: fmt::Arguments, call: impl FnOnce(&CStr) -> Result<T, Errno>) -> Result<T, Unread> {
    let mut buffer = [0; 64];
    (&mut buffer[..63]).write_fmt(path).expect("paths in /proc are short");
    Ok(call(CStr::from_bytes_until_nul(&buffer).expect("the last byte is never written"))?)
}

fn number<T: std::str::FromStr>(digits: &[u8]) -> Option<T> {
    str::from_utf8(digits).ok()?.parse().ok()
}

pub(super) fn path_from(bytes: &[u8]) -> PathBuf {
    Path::new(OsStr::from_bytes(bytes)).to_owned()
}
