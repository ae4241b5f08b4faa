//! What the mount table says: whether `/proc` hides processes, and where cgroups are.

use std::path::{Path, PathBuf};

use super::Reader;
use crate::model::{Blind, Pid, Reading};
use crate::sys::table::{Source, Unread};

#[derive(Debug, Default)]
pub(super) struct Mounts {
    /// The `hidepid` option of `/proc`, if it hides anything.
    hidepid: Option<String>,
    /// Each cgroup v2 mount: which cgroup it shows, and where.
    cgroups: Vec<(PathBuf, PathBuf)>,
}

impl Mounts {
    fn parse(mountinfo: &str) -> Self {
        const ESCAPES: [(&str, &str); 4] = [(r"\040", " "), (r"\011", "\t"), (r"\012", "\n"), (r"\134", "\\")];
        let unescape =
            |path: &str| PathBuf::from(ESCAPES.iter().fold(path.to_owned(), |path, (from, to)| path.replace(from, to)));
        let mut mounts = Self::default();
        for (mount, filesystem) in mountinfo.lines().filter_map(|line| line.split_once(" - ")) {
            let mut fields = mount.split(' ').skip(3);
            match (fields.next(), fields.next(), filesystem.split(' ').next()) {
                (Some(root), Some(point), Some("cgroup2")) => mounts.cgroups.push((unescape(root), unescape(point))),
                // A later mount covers an earlier one.
                (_, Some("/proc"), Some("proc")) => {
                    let hides = |option: &&str| option.strip_prefix("hidepid=").is_some_and(|v| v != "0" && v != "off");
                    mounts.hidepid = filesystem.split([' ', ',']).find(hides).map(str::to_owned);
                }
                _ => {}
            }
        }
        mounts
    }
}

impl Reader {
    fn mounts(&self) -> &Reading<Mounts> {
        self.mounts.get_or_init(|| match self.listing(format_args!("self/mountinfo")) {
            Ok(bytes) => Ok(Mounts::parse(&String::from_utf8_lossy(&bytes))),
            Err(unread) => Err(unread.of(self.path.join("self/mountinfo").display())),
        })
    }

    pub(super) fn check_visibility(&self) -> Reading<()> {
        let hidden = |why: String| {
            Blind::new("other users' processes", why).fix("ask about your own only, with --user \"$(id -u)\"")
        };
        if let Some(option) = &self.mounts().as_ref().map_err(Clone::clone)?.hidepid {
            return Err(hidden(format!("/proc is mounted with {option}")));
        }
        match self.stat(Pid::INIT) {
            Ok(_) => Ok(()),
            Err(Unread::Gone | Unread::Denied) => Err(hidden("/proc hides pid 1".to_owned())),
            Err(unread) => Err(unread.of("pid 1")),
        }
    }

    pub(super) fn cgroup_directory(&self, pid: Pid) -> Option<PathBuf> {
        let name = self.cgroup_name(pid).filter(|name| self.is_own() && !name.starts_with("/.."))?;
        let mut mounts = self.mounts().as_ref().ok()?.cgroups.iter().rev();
        mounts.find_map(|(root, point)| Some(point.join(Path::new(&name).strip_prefix(root).ok()?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mount_point_may_hold_any_white_space() {
        let mounts = Mounts::parse(r"30 1 0:9 / /a\040b\011c\012d\134040 rw - cgroup2 none rw");
        assert_eq!(mounts.cgroups, [("/".into(), "/a b\tc\nd\\040".into())]);
    }

    #[test]
    fn only_the_topmost_mount_of_proc_counts() {
        let open = "22 1 0:5 / /proc rw - proc proc rw\n";
        let hiding = "23 22 0:6 / /proc rw shared:1 - proc proc rw,gid=4,hidepid=invisible\n";
        assert_eq!(Mounts::parse(&format!("{open}{hiding}")).hidepid.as_deref(), Some("hidepid=invisible"));
        assert_eq!(Mounts::parse(&format!("{hiding}{open}")).hidepid, None);
    }
}
