//! Signals. On Linux they are blocked and then taken in turn, so there is no handler.
#![allow(unsafe_code)]

use std::{mem, ptr};

pub use rustix::process::Signal;

use super::catch::{self, Former};
use crate::model::{Pid, Span};
use crate::sys::handle::Handle;
use crate::sys::platform::Platform;
use crate::sys::signals::Sender;
use crate::sys::table::Unread;

pub const SPARE: Signal = cfg_select! {
    target_os = "linux" => { Signal::POWER }
    _ => { Signal::EMT }
};

/// The signals that the caller has chosen to take one at a time.
pub struct Inbox {
    #[cfg(target_os = "linux")]
    blocked: libc::sigset_t,
    caught: Vec<Former>,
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

/// Keeps every signal from the calling thread.
pub fn block_all() {
    // SAFETY: the set is initialised by `sigfillset` before its use.
    unsafe {
        let mut all = mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_BLOCK, &all, ptr::null_mut());
    }
}

fn are_caught() -> bool {
    Platform::get() != Platform::Linux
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
        // A write from the background that raised a caught SIGTTOU would be tried again for ever.
        let (caught, blocked): (Vec<Signal>, Vec<Signal>) =
            always.iter().chain(heeded).partition(|&&signal| are_caught() && signal != Signal::TTOU);
        let (blocked, mut inherited) = (set_of(blocked), set_of([]));
        // SAFETY: both sets are initialised, and no handler is installed. An ignored SIGCHLD
        // survives `exec` and would make the kernel discard children's exit codes.
        unsafe {
            libc::signal(libc::SIGCHLD, libc::SIG_DFL);
            libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut inherited);
        }
        Self {
            #[cfg(target_os = "linux")]
            blocked,
            caught: caught.into_iter().filter_map(catch::catch).collect(),
            inherited,
        }
    }

    /// Puts the mask back as it was. What has come meanwhile is discarded, and the answer is whether any had.
    pub fn close(self) -> bool {
        let any_came = std::iter::from_fn(|| self.next(Span::secs(0))).count() > 0;
        self.caught.into_iter().for_each(Former::restore);
        // SAFETY: the set is initialised.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.inherited, ptr::null_mut()) };
        any_came
    }

    /// The next signal, if one comes within `timeout`.
    pub fn next(&self, timeout: Span) -> Option<(Signal, Sender)> {
        #[cfg(target_os = "linux")]
        if !are_caught() {
            return self.take(timeout);
        }
        catch::next(timeout)
    }

    /// The same, but giving up soon after one of `processes` has ended.
    pub fn next_or_end(&self, processes: &[Handle], timeout: Span) -> Option<(Signal, Sender)> {
        #[cfg(target_os = "linux")]
        if !are_caught() {
            return self.take_or_end(processes, timeout);
        }
        catch::next(Handle::glance(processes, timeout))
    }
}

#[cfg(target_os = "linux")]
impl Inbox {
    fn take_or_end(&self, processes: &[Handle], timeout: Span) -> Option<(Signal, Sender)> {
        use std::os::fd::{FromRawFd, OwnedFd};

        use rustix::event::{PollFd, PollFlags};
        // SAFETY: the set is initialised, and a descriptor that is returned is new.
        let pending = unsafe {
            let fd = libc::signalfd(-1, &self.blocked, libc::SFD_CLOEXEC);
            (fd >= 0).then(|| OwnedFd::from_raw_fd(fd))
        };
        let all = pending.iter().chain(processes.iter().flat_map(|process| &process.pidfd));
        let mut watched: Vec<PollFd> = all.map(|fd| PollFd::new(fd, PollFlags::IN)).collect();
        _ = rustix::event::poll(&mut watched, timeout.0.try_into().ok().as_ref());
        self.next(Span::secs(0))
    }

    fn take(&self, timeout: Span) -> Option<(Signal, Sender)> {
        // SAFETY: both structures are plain numbers, and every pointer outlives the call.
        let (number, info) = unsafe {
            let (mut info, mut time): (libc::siginfo_t, libc::timespec) = mem::zeroed();
            (time.tv_sec, time.tv_nsec) = (timeout.0.as_secs() as _, timeout.0.subsec_nanos() as _);
            (libc::sigtimedwait(&self.blocked, &mut info, &time), info)
        };
        let sender = if info.si_code == libc::SI_KERNEL { Sender::Kernel } else { Sender::Process };
        Signal::from_named_raw(number).map(|signal| (signal, sender))
    }
}

/// Lets `signal` do to the caller what it does to any process. A stop returns once continued.
pub fn suffer(signal: Signal) {
    let (set, mut before) = (set_of([signal]), set_of([]));
    let former = are_caught().then(|| catch::let_through(signal));
    // SAFETY: both sets are initialised, and the mask is put back.
    unsafe {
        libc::raise(signal.as_raw());
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, &mut before);
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
    }
    former.into_iter().for_each(Former::restore);
}

/// By pid alone, so the caller must just have checked whose that is.
pub(in crate::sys) fn send(pid: Pid, signal: Signal) -> Result<(), Unread> {
    if !Platform::get().has_signals() {
        return Err(Unread::NoSignals);
    }
    Ok(rustix::process::kill_process(super::to_kernel(pid), signal)?)
}
