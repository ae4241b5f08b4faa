//! Signals that the caller receives. They are blocked and then taken in turn, so there is no handler.
#![allow(unsafe_code)]

use std::os::fd::{FromRawFd, OwnedFd};
use std::{mem, ptr};

use rustix::event::{PollFd, PollFlags};
pub use rustix::process::Signal;

use super::pidfd::Pidfd;
use crate::model::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sender {
    /// The terminal, which signals the whole foreground process group.
    Kernel,
    Process,
}

/// The signals that the caller has chosen to take one at a time.
pub struct Inbox {
    wanted: libc::sigset_t,
    /// The mask that the caller was started with, for its children.
    pub(super) inherited: libc::sigset_t,
}

fn set_of(signals: impl IntoIterator<Item = Signal>) -> libc::sigset_t {
    // SAFETY: the set is initialised by `sigemptyset` before any other use.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigemptyset(&mut set);
        for signal in signals {
            libc::sigaddset(&mut set, signal.as_raw());
        }
        set
    }
}

fn is_ignored(signal: Signal) -> bool {
    // SAFETY: with no new action, `sigaction` only fills in the old one.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal.as_raw(), ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

impl Inbox {
    /// Takes over `always`, and those of `unless_ignored` that `nohup` and its kind have left alone.
    pub fn open(always: &[Signal], unless_ignored: &[Signal]) -> Self {
        let heeded = unless_ignored.iter().filter(|&&signal| !is_ignored(signal));
        let (wanted, mut inherited) = (set_of(always.iter().chain(heeded).copied()), set_of([]));
        // SAFETY: both sets are initialised, and no handler is installed. An ignored SIGCHLD
        // survives `exec` and would make the kernel discard children's exit codes.
        unsafe {
            libc::signal(libc::SIGCHLD, libc::SIG_DFL);
            libc::pthread_sigmask(libc::SIG_BLOCK, &wanted, &mut inherited);
        }
        Self { wanted, inherited }
    }

    /// Puts the mask back as it was. What has come meanwhile is discarded, and the answer is whether any had.
    pub fn close(self) -> bool {
        let any_came = std::iter::from_fn(|| self.next(Span::secs(0))).count() > 0;
        // SAFETY: the set is initialised.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.inherited, ptr::null_mut()) };
        any_came
    }

    /// The same, but giving up as soon as one of `processes` has ended.
    pub fn next_or_end(&self, processes: &[Pidfd], timeout: Span) -> Option<(Signal, Sender)> {
        // SAFETY: the set is initialised, and a descriptor that is returned is new.
        let pending = unsafe {
            let fd = libc::signalfd(-1, &self.wanted, libc::SFD_CLOEXEC);
            (fd >= 0).then(|| OwnedFd::from_raw_fd(fd))
        };
        let all = pending.iter().chain(processes.iter().map(|process| &process.0));
        let mut watched: Vec<PollFd> = all.map(|fd| PollFd::new(fd, PollFlags::IN)).collect();
        _ = rustix::event::poll(&mut watched, timeout.0.try_into().ok().as_ref());
        self.next(Span::secs(0))
    }

    /// The next signal, if one comes within `timeout`.
    pub fn next(&self, timeout: Span) -> Option<(Signal, Sender)> {
        // SAFETY: both structures are plain numbers, and every pointer outlives the call.
        let (number, info) = unsafe {
            let (mut info, mut time): (libc::siginfo_t, libc::timespec) = mem::zeroed();
            (time.tv_sec, time.tv_nsec) = (timeout.0.as_secs() as _, timeout.0.subsec_nanos() as _);
            (libc::sigtimedwait(&self.wanted, &mut info, &time), info)
        };
        let sender = if info.si_code == libc::SI_KERNEL { Sender::Kernel } else { Sender::Process };
        Signal::from_named_raw(number).map(|signal| (signal, sender))
    }
}

/// Lets `signal` do to the caller what it does to any process. A stop returns once continued.
pub fn suffer(signal: Signal) {
    let (set, mut before) = (set_of([signal]), set_of([]));
    // SAFETY: both sets are initialised, and the mask is put back.
    unsafe {
        libc::raise(signal.as_raw());
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, &mut before);
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
    }
}
