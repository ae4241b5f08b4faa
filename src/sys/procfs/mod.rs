//! Linux's process table. Every read goes through one descriptor for `/proc`.

mod command;
mod family;
mod memory;
mod mounts;
mod origin;
pub(super) mod stand_in;
mod stat;

use std::ffi::{CStr, OsStr};
use std::fmt;
use std::fs::File;
use std::io::{Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rustix::fs::{AtFlags, Mode, OFlags, RawDir};
use rustix::io::Errno;

use super::table::{CommandLine, Family, Origins, Shares, Source, Stat, Unread};
use crate::model::{Blind, Bytes, Pid, Reading, Realm, Span, Uid, words};

#[derive(Debug)]
pub(super) struct Reader {
    root: OwnedFd,
    path: PathBuf,
    realm: Realm,
    /// The caller's pid, if this is the caller's own process table.
    caller: Option<Pid>,
    mounts: OnceLock<Reading<mounts::Mounts>>,
}

impl Reader {
    /// `/proc`, or the directory that `FLEET_PROC` names, which can be read but never acted on.
    pub(super) fn new() -> Reading<Self> {
        match made_up() {
            Some(path) => Self::open(path, None),
            None => Self::open("/proc".into(), Some(super::own_pid())),
        }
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

impl Source for Reader {
    fn realm(&self) -> Realm {
        self.realm
    }

    fn is_own(&self) -> bool {
        self.caller.is_some()
    }

    fn pids(&self) -> Reading<Vec<Pid>> {
        match self.numbered(format_args!(".")) {
            Ok(pids) if pids.is_empty() => Err(Blind::new(self.path.display(), "it lists no process at all")),
            listed => listed.map_err(|unread| unread.of(self.path.display())),
        }
    }

    fn busy_time(&self) -> Reading<Span> {
        let busy = |text: &[u8]| {
            let line = text.split(|&byte| byte == b'\n').next()?.strip_prefix(b"cpu ")?.trim_ascii();
            let ticks: Vec<u64> = line.split(|&byte| byte == b' ').map(number).collect::<Option<_>>()?;
            let [user, nice, system, _idle, _waiting, interrupts, soft, ..] = ticks[..] else { return None };
            Some(super::clock::ticks(user + nice + system + interrupts + soft))
        };
        self.record(format_args!("stat"), busy).map_err(|unread| unread.of("the machine's CPU use"))
    }

    fn last_pid(&self) -> Option<Pid> {
        self.record(format_args!("loadavg"), |text| str::from_utf8(text).ok()?.rsplit(' ').next()?.parse().ok()).ok()
    }

    fn owner(&self, pid: Pid) -> Result<Uid, Unread> {
        let stat = with_path(format_args!("{pid}"), |path| rustix::fs::statat(&self.root, path, AtFlags::empty()))?;
        Ok(Uid(stat.st_uid))
    }

    fn cwd(&self, pid: Pid) -> Result<PathBuf, Unread> {
        self.link(format_args!("{pid}/cwd"))
    }

    fn environment(&self, pid: Pid) -> Result<Vec<u8>, Unread> {
        self.record(format_args!("{pid}/environ"), |bytes| Some(bytes.to_vec()))
    }

    fn files_being_written(&self, pid: Pid) -> Result<Vec<PathBuf>, Unread> {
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

    fn shows_everyone(&self) -> Reading<()> {
        self.check_visibility()
    }

    fn stat(&self, pid: Pid) -> Result<Stat, Unread> {
        self.read_stat(pid)
    }

    fn command_line(&self, pid: Pid) -> Result<CommandLine, Unread> {
        self.read_command_line(pid)
    }

    fn shares(&self, pid: Pid) -> Result<Shares, Unread> {
        self.read_shares(pid)
    }

    fn memory_bound(&self, pid: Pid) -> Result<Bytes, Unread> {
        self.read_memory_bound(pid)
    }

    fn family(&self) -> Reading<Family<'_>> {
        self.read_family()
    }

    fn is_about_to_stop(&self, stat: &Stat) -> bool {
        self.has_stop_pending(stat)
    }

    fn cgroup_name(&self, pid: Pid) -> Option<String> {
        let line =
            |text: &[u8]| Some(str::from_utf8(text).ok()?.lines().find_map(|l| l.strip_prefix("0::"))?.to_owned());
        self.record(format_args!("{pid}/cgroup"), line).ok()
    }

    fn cgroup_of(&self, pid: Pid) -> Option<PathBuf> {
        self.cgroup_directory(pid)
    }

    fn origins(&self) -> Result<&dyn Origins, Unread> {
        Ok(self)
    }
}

pub(super) fn made_up() -> Option<PathBuf> {
    std::env::var_os("FLEET_PROC").filter(|path| !path.is_empty()).map(PathBuf::from)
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
