//! Where `/proc` keeps the circumstances of a process.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use super::{Reader, memory};
use crate::model::Pid;
use crate::sys::conditions::Conditions;
use crate::sys::table::{Descriptor, DescriptorUse, Origins, Unread, Wait};

/// The strings in `cmdline` or `environ`, byte for byte.
fn strings(bytes: &[u8]) -> Option<Vec<OsString>> {
    Some(
        bytes
            .split_inclusive(|&byte| byte == 0)
            .map(|it| OsString::from_vec(it.strip_suffix(&[0]).unwrap_or(it).to_vec()))
            .collect(),
    )
}

impl Origins for Reader {
    fn exact_arguments(&self, pid: Pid) -> Result<Vec<OsString>, Unread> {
        self.record(format_args!("{pid}/cmdline"), strings)
    }

    fn exact_environment(&self, pid: Pid) -> Result<Vec<OsString>, Unread> {
        self.record(format_args!("{pid}/environ"), strings)
    }

    fn executable(&self, pid: Pid) -> Result<PathBuf, Unread> {
        let path = self.link(format_args!("{pid}/exe"))?.into_os_string().into_vec();
        Ok(super::path_from(path.strip_suffix(b" (deleted)").unwrap_or(&path)))
    }

    fn conditions(&self, pid: Pid) -> Result<Conditions, Unread> {
        let umask = self.record(format_args!("{pid}/status"), |text| {
            u32::from_str_radix(str::from_utf8(memory::field(text, "Umask:")?).ok()?, 8).ok()
        })?;
        Ok(Conditions::of(pid, umask)?)
    }

    fn descriptors(&self, pid: Pid) -> Result<Vec<Descriptor>, Unread> {
        let numbers = [0].into_iter().chain(self.numbered(format_args!("{pid}/fd"))?.into_iter().map(Pid::raw));
        let describe = |number| match self.link(format_args!("{pid}/fd/{number}")) {
            Err(Unread::Gone) => None,
            target => Some(target.map(|target| Descriptor { number, target })),
        };
        numbers.filter_map(describe).collect()
    }

    fn wait_of(&self, pid: Pid) -> Wait {
        let wait = |place: &[u8]| {
            Some(match str::from_utf8(place).ok()?.split('.').next()? {
                "do_wait" | "kernel_wait4" | "kernel_waitid" => Wait::Child,
                "" | "0" | "do_signal_stop" => Wait::Hidden,
                name if name.ends_with("sigsuspend") || name.ends_with("sigtimedwait") => Wait::Signal,
                _ => Wait::Other,
            })
        };
        let threads = self.numbered(format_args!("{pid}/task")).unwrap_or_default();
        let waits = threads.iter().filter_map(|it| self.record(format_args!("{pid}/task/{it}/wchan"), wait).ok());
        waits.min().unwrap_or(Wait::Hidden)
    }

    fn usage_of(&self, pid: Pid, number: i32) -> Result<DescriptorUse, Unread> {
        self.record(format_args!("{pid}/fdinfo/{number}"), |text| {
            let value = |key| Some(str::from_utf8(text).ok()?.lines().find_map(|it| it.strip_prefix(key))?.trim());
            let flags = i32::from_str_radix(value("flags:")?, 8).ok()?;
            Some(DescriptorUse {
                position: value("pos:")?.parse().ok()?,
                outlives_exec: flags & libc::O_CLOEXEC == 0,
                is_output: flags & libc::O_ACCMODE == libc::O_WRONLY && value("lock:").is_none(),
            })
        })
    }

    fn has_writer(&self, pid: Pid, number: i32) -> bool {
        use rustix::event::{PollFd, PollFlags, Timespec};
        use rustix::fs::{Mode, OFlags};
        let flags = OFlags::NONBLOCK | OFlags::CLOEXEC;
        let Ok(pipe) = super::with_path(format_args!("{pid}/fd/{number}"), |path| {
            rustix::fs::openat(&self.root, path, flags, Mode::empty())
        }) else {
            return true;
        };
        let mut watched = [PollFd::new(&pipe, PollFlags::IN)];
        rustix::event::poll(&mut watched, Some(&Timespec::default())).is_err()
            || !watched[0].revents().contains(PollFlags::HUP)
    }

    fn confinement(&self, pid: Pid) -> Result<Vec<(&'static str, Vec<u8>)>, Unread> {
        const STATUS: [(&str, &str); 7] = [
            ("user", "Uid:"),
            ("group", "Gid:"),
            ("set of groups", "Groups:"),
            ("set of capabilities", "CapEff:"),
            ("set of capabilities", "CapBnd:"),
            ("no-new-privileges setting", "NoNewPrivs:"),
            ("seccomp mode", "Seccomp:"),
        ];
        let fields = |text: &[u8]| {
            Some(STATUS.map(|(what, key)| (what, memory::field(text, key).unwrap_or_default().to_vec())).to_vec())
        };
        let mut all = self.record(format_args!("{pid}/status"), fields)?;
        for link in ["ns/mnt", "ns/net", "ns/pid", "ns/user", "ns/ipc", "ns/uts", "root"] {
            let what = if link == "root" { "root directory" } else { "namespace" };
            all.push((what, self.link(format_args!("{pid}/{link}"))?.into_os_string().into_vec()));
        }
        // Without a security module there is no label to read.
        all.push((
            "security label",
            self.record(format_args!("{pid}/attr/current"), |label| Some(label.to_vec())).unwrap_or_default(),
        ));
        Ok(all)
    }
}
