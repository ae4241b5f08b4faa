//! The one child that a supervisor has: its job's first process.

use std::io;
use std::os::windows::io::AsRawHandle;
use std::process::Child;
use std::sync::{Mutex, MutexGuard};

use windows_sys::Win32::Foundation::WAIT_FAILED;
use windows_sys::Win32::System::Threading::WaitForSingleObject;

use crate::model::{Pid, Span};
use crate::sys::children::{Change, Status};

pub(super) fn child() -> MutexGuard<'static, Option<(Pid, Child)>> {
    static CHILD: Mutex<Option<(Pid, Child)>> = Mutex::new(None);
    CHILD.lock().expect("nothing panics under this lock")
}

/// Sleeps for `timeout`, unless the child ends first.
pub(super) fn await_end(timeout: Span) {
    let millis = u32::try_from(timeout.0.as_micros().div_ceil(1000)).unwrap_or(u32::MAX - 1);
    // SAFETY: the handle is open for as long as the lock is held.
    let wait = |(_, child): &(Pid, Child)| unsafe { WaitForSingleObject(child.as_raw_handle(), millis) };
    if child().as_ref().is_none_or(|child| wait(child) == WAIT_FAILED) {
        std::thread::sleep(timeout.0);
    }
}

pub fn next_change() -> io::Result<Change> {
    let mut slot = child();
    let Some((pid, child)) = &mut *slot else { return Ok(Change::Childless) };
    let Some(status) = child.try_wait()? else { return Ok(Change::Quiet) };
    // A code has 32 bits here, and a failure must not be cut down to a success.
    let ended = Change::Ended(*pid, Status::Exited(status.code().and_then(|it| it.try_into().ok()).unwrap_or(u8::MAX)));
    *slot = None;
    Ok(ended)
}

pub fn have_any() -> bool {
    child().is_some()
}

/// Windows keeps no such count, and a job's CPU time is given as a lower bound.
pub fn collected_cpu() -> Span {
    Span::secs(0)
}
