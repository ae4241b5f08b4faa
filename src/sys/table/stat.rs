//! A process's identity, parent, state and CPU time.

use serde::Serialize;

use crate::model::{Bytes, Pid, ProcessId, Span};
use crate::sys::role::Role;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(windows, expect(dead_code, reason = "only threads have states there"))]
pub enum State {
    Running,
    Sleeping,
    /// In a wait that signals do not interrupt, usually for a disk.
    Blocked,
    Stopped,
    /// In a frozen cgroup. The kernel shows such a process as sleeping.
    Frozen,
    Zombie,
}

impl State {
    pub fn word(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Sleeping => "sleeping",
            Self::Blocked => "blocked",
            Self::Stopped => "stopped",
            Self::Frozen => "frozen",
            Self::Zombie => "zombie",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Stat {
    pub id: ProcessId,
    /// Absent for init, and for a parent outside this PID namespace.
    pub parent: Option<Pid>,
    pub group: Option<Pid>,
    pub session: Option<Pid>,
    /// Whether it is in the foreground of a terminal.
    pub has_terminal_focus: bool,
    pub state: State,
    pub cpu: Option<Span>,
    /// The CPU time of the ended children that it has collected, and of theirs.
    pub children_cpu: Option<Span>,
    pub rss: Option<Bytes>,
    pub role: Option<Role>,
    /// A hash of the kernel's short name, which changes with most `exec`s.
    pub name: u64,
    /// A thread whose `/proc` entry describes the process. It is the main thread unless that has exited.
    pub voice: Pid,
    /// How many threads may have children of their own.
    #[cfg(target_os = "linux")]
    pub(in crate::sys) threads: u32,
    pub(in crate::sys) traits: Traits,
}

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::sys) struct Traits {
    pub is_kernel_thread: bool,
    pub is_exiting: bool,
    pub is_fork: bool,
    pub discards_children: bool,
    pub is_with_tracer: bool,
}

impl Stat {
    pub fn is_alive(&self) -> bool {
        self.state != State::Zombie
    }

    pub fn is_kernel_thread(&self) -> bool {
        self.traits.is_kernel_thread
    }

    pub fn is_exiting(&self) -> bool {
        self.traits.is_exiting
    }

    /// Whether it is a copy of its parent that has run no program of its own, as a subshell is.
    pub fn is_fork(&self) -> bool {
        self.traits.is_fork
    }

    /// Whether the kernel throws away its children's CPU time, because it ignores SIGCHLD.
    pub fn discards_children(&self) -> bool {
        self.traits.discards_children
    }

    /// Whether it is stopped for a tracer, which may let it go on at any moment.
    pub fn is_with_tracer(&self) -> bool {
        self.traits.is_with_tracer
    }

    pub fn age(&self) -> Span {
        cfg_select! {
            target_os = "linux" => { crate::sys::clock::uptime() - crate::sys::clock::ticks(self.id.ticks) }
            // The others note the time of day, in microseconds.
            _ => {
                let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
                Span(now.saturating_sub(std::time::Duration::from_micros(self.id.ticks)))
            }
        }
    }
}
