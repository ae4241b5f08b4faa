//! Leaving the caller behind.
//!
//! Linux forks. Windows cannot, and macOS's own libraries may not be used after a fork, so there
//! fleet runs its command line a second time, with an errand that leads straight to the same place.

use std::io::{self, PipeReader, PipeWriter};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

pub use super::os::detach::release_streams;
use super::platform::Platform;
use super::{files, os};

const ERRAND: &str = "FLEET_ERRAND";

pub enum Side {
    /// The original process, which reads what the detached one has to say before it goes.
    Caller(PipeReader),
    Detached(std::fs::File),
}

/// Whether the detached side is a copy of the caller, and so holds the caller's locks too.
pub fn is_by_fork() -> bool {
    Platform::get() == Platform::Linux
}

/// What this process was started for, if it is the detached side of another. A command that may
/// detach asks this first, and if so does nothing else before it calls [`split`].
#[allow(unsafe_code)]
pub fn errand() -> Option<&'static str> {
    static GIVEN: LazyLock<Option<String>> = LazyLock::new(|| {
        let errand = std::env::var(ERRAND).ok().filter(|_| !is_by_fork())?;
        // SAFETY: it is first asked for before any thread is started.
        unsafe { std::env::remove_var(ERRAND) };
        Some(errand)
    });
    GIVEN.as_deref()
}

/// Goes on as two processes, of which one is in a session of its own. No other thread may be at work.
pub fn split(for_errand: &str) -> io::Result<Side> {
    if errand().is_some() {
        return os::detach::leave_session().and_then(|()| files::duplicate(io::stdin())).map(Side::Detached);
    }
    let (reader, writer): (PipeReader, PipeWriter) = io::pipe()?;
    if is_by_fork() {
        if os::detach::fork()? {
            return os::detach::leave_session().map(|()| Side::Detached(files::from_pipe(writer)));
        }
    } else {
        // The way back to the caller takes the place of its input.
        let mut command = Command::new(std::env::current_exe()?);
        command.args(std::env::args_os().skip(1)).env(ERRAND, for_errand);
        command.stdin(writer).stdout(Stdio::null()).stderr(Stdio::null());
        os::detach::spawn_apart(command)?;
    }
    Ok(Side::Caller(reader))
}

/// Keeps what is typed at the caller's terminal from reaching a command.
pub use os::detach::in_own_group;
