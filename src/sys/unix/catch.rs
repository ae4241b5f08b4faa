//! Taking signals one at a time without `sigtimedwait`: a handler writes each to a pipe.
//!
//! Blocking them would not do, since macOS throws away a blocked SIGCHLD or SIGIO.
#![allow(unsafe_code)]

use std::io::{self, PipeReader, Read};
use std::os::fd::IntoRawFd;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::{mem, ptr};

use rustix::fs::OFlags;

use super::signals::Signal;
use super::terminal;
use crate::model::Span;
use crate::sys::signals::Sender;
use crate::sys::terminal::Standing;

static WRITER: AtomicI32 = AtomicI32::new(-1);
/// Never closed, so that a handler cannot write to another file that has its number.
static READER: LazyLock<io::Result<PipeReader>> = LazyLock::new(|| {
    let (reader, writer) = io::pipe()?;
    rustix::fs::fcntl_setfl(&writer, OFlags::NONBLOCK)?;
    WRITER.store(writer.into_raw_fd(), Relaxed);
    Ok(reader)
});

extern "C" fn note(number: libc::c_int) {
    // SAFETY: `write` is async-signal-safe. It leaves `errno` alone unless thousands of signals are unread.
    unsafe { libc::write(WRITER.load(Relaxed), [number as u8].as_ptr().cast(), 1) };
}

/// What a signal did before it was given another action.
pub struct Former(Signal, libc::sigaction);

impl Former {
    fn replace(signal: Signal, handler: libc::sighandler_t) -> Self {
        // SAFETY: zero is valid for both actions, and the only handler ever given is `note`.
        unsafe {
            let (mut action, mut former): (libc::sigaction, libc::sigaction) = mem::zeroed();
            (action.sa_sigaction, action.sa_flags) = (handler, libc::SA_RESTART);
            libc::sigaction(signal.as_raw(), &action, &mut former);
            Self(signal, former)
        }
    }

    pub fn restore(self) {
        // SAFETY: the action is one that the kernel gave out.
        unsafe { libc::sigaction(self.0.as_raw(), &self.1, ptr::null_mut()) };
    }
}

/// With no pipe to be had, the signal is left as it is.
pub fn catch(signal: Signal) -> Option<Former> {
    READER.is_ok().then(|| Former::replace(signal, note as *const () as libc::sighandler_t))
}

pub fn let_through(signal: Signal) -> Former {
    Former::replace(signal, libc::SIG_DFL)
}

pub fn next(timeout: Span) -> Option<(Signal, Sender)> {
    let Ok(mut reader) = READER.as_ref() else {
        std::thread::sleep(timeout.0);
        return None;
    };
    // The signal that is awaited may be what cuts the wait short.
    let mut number = [0];
    let has_come = terminal::awaits_reading(reader, timeout) || terminal::awaits_reading(reader, Span::secs(0));
    has_come.then(|| reader.read_exact(&mut number))?.ok()?;
    Signal::from_named_raw(number[0].into()).map(|signal| (signal, sender_of(signal)))
}

/// macOS does not say which signals come from the terminal, so any that could have is taken to.
fn sender_of(signal: Signal) -> Sender {
    let from = |standing| if terminal::standing() == standing { Sender::Kernel } else { Sender::Process };
    match signal {
        Signal::INT | Signal::QUIT | Signal::TSTP => from(Standing::Foreground),
        Signal::TTIN => from(Standing::Background),
        _ => Sender::Process,
    }
}
