//! Running fleet under strace, which can fail, kill or stop it at any one of its system calls.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::fs::File;
use std::process::{Child, ExitStatus};
use std::time::{Duration, Instant};

use crate::support::*;

const CALLS: &str = "open openat read pread64 write pwrite64 lseek stat statx newfstatat access getdents64 readlink \
    readlinkat fcntl fsync utimensat rename renameat renameat2 unlink unlinkat mkdir mkdirat rmdir setxattr pipe2 \
    clone clone3 pidfd_open pidfd_send_signal";

/// The nth call of one kind. Each thread and each fork counts for itself.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site(&'static str, usize);

impl Site {
    pub fn is(self, call: &str) -> bool {
        self.0 == call
    }
}

#[derive(Clone, Copy)]
pub enum Fault {
    /// That call fails with this error, and so do this many more of its kind.
    Fail(Site, &'static str, usize),
    Kill(Site),
    Stop(Site),
}

/// As strace's `inject=` takes it.
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Fail(Site(call, nth), error, more) => write!(f, "{call}:error={error}:when={nth}..{}", nth + more),
            Self::Kill(Site(call, nth)) => write!(f, "{call}:signal=KILL:when={nth}"),
            Self::Stop(Site(call, nth)) => write!(f, "{call}:signal=STOP:when={nth}"),
        }
    }
}

/// A fleet that is being traced, with its forks. The programs that it starts are not.
pub struct Caller<'a> {
    w: &'a World,
    child: Child,
}

pub struct Answer {
    /// Absent if it was killed.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Answer {
    pub fn is_yes(&self) -> bool {
        self.code == Some(0)
    }
}

impl<'a> Caller<'a> {
    /// `line` is what follows `strace`. Standard input is the file `input`, if there is one.
    pub fn start(w: &'a World, line: &str, fault: Option<Fault>) -> Self {
        let calls = CALLS.split(' ').map(|call| format!("?{call}")).collect::<Vec<_>>().join(",");
        let options = match fault {
            None => format!("-e trace={calls}"),
            Some(fault @ (Fault::Fail(site, ..) | Fault::Kill(site) | Fault::Stop(site))) => {
                format!("-e trace={} -e inject={fault}", site.0)
            }
        };
        let [_, stdout, stderr] = ["trace", "stdout", "stderr"].map(|name| File::create(w.home.join(name)).unwrap());
        let mut command = w.command(&format!("strace -Dfy -b execve -o trace {options} {line}"));
        if let Ok(input) = File::open(w.home.join("input")) {
            command.stdin(input);
        }
        Self { w, child: command.stdout(stdout).stderr(stderr).spawn().unwrap() }
    }

    pub fn pid(&self) -> u64 {
        self.child.id().into()
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    /// Waits for `condition`, and says whether it came about before the caller ended.
    #[track_caller]
    pub fn lives_until(&mut self, what: &str, mut condition: impl FnMut() -> bool) -> bool {
        soon(what, || self.has_ended() || condition());
        !self.has_ended()
    }

    pub fn ends_within(&mut self, patience: Duration) -> bool {
        let began = Instant::now();
        !self.lives_until("its time is up", || began.elapsed() > patience)
    }

    /// Says whether a `Fault::Stop` caught it.
    pub fn is_caught(&mut self) -> bool {
        let w = self.w;
        self.lives_until("it is stopped", || w.read("trace").contains("stopped by SIGSTOP"))
    }

    /// Ends the tracing, and continues whatever that stopped.
    pub fn release(&self) {
        let tracers = pids_running("strace -Dfy");
        tracers.iter().filter(|&&pid| pid != self.pid()).for_each(|&pid| nudge(pid, Signal::KILL));
        soon("strace has ended", || pids_running("strace -Dfy").is_empty());
        let trace = self.w.read("trace");
        let stopped = trace.lines().filter(|line| line.contains("--- SIGSTOP"));
        let stopped = stopped.filter_map(|line| line.split(' ').next()?.parse().ok());
        stopped.for_each(|pid| nudge(pid, Signal::CONT));
    }

    pub fn status(&mut self) -> ExitStatus {
        self.child.wait().unwrap()
    }

    pub fn answer(&mut self) -> Answer {
        self.lives_until("it ends", || false);
        self.release();
        let code = self.status().code();
        Answer { code, stdout: self.w.read("stdout"), stderr: self.w.read("stderr") }
    }
}

impl Drop for Caller<'_> {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// The calls in the latest trace, less the loader's and those that only a debug build makes.
pub fn sites(w: &World) -> BTreeSet<Site> {
    let (trace, mut counts) = (w.read("trace"), HashMap::new());
    let site = |line| {
        let (thread, rest) = str::split_once(line, ' ')?;
        let call = CALLS.split(' ').find(|call| Some(*call) == rest.trim_start().split('(').next())?;
        let nth = *counts.entry((thread, call)).and_modify(|count| *count += 1).or_insert(1);
        Some((Site(call, nth), line))
    };
    let (loaders, own): (Vec<_>, Vec<_>) = trace.lines().filter_map(site).partition(|(_, line)| line.contains(".so"));
    let is_idle = |line: &str| line.contains("/maps") || line.contains("F_GETFD");
    let is_wanted = |&(site, line): &(Site, &str)| !is_idle(line) && loaders.iter().all(|(other, _)| *other != site);
    own.into_iter().filter(is_wanted).map(|(site, _)| site).collect()
}

/// Where the latest fault struck, if it did.
pub fn blow(w: &World) -> Option<String> {
    let trace = w.read("trace");
    let lines: Vec<&str> = trace.lines().collect();
    let is_blow = |line: &&str| ["(INJECTED)", "killed by SIGKILL", "--- SIGSTOP"].iter().any(|it| line.contains(it));
    let at = lines.iter().position(is_blow)?;
    Some(lines[at.saturating_sub(usize::from(!lines[at].contains("(INJECTED)")))].to_owned())
}
