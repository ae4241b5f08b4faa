//! Windows. It has no signals, no fork and no adoption of orphans.
#![allow(unsafe_code)]

pub mod children;
pub mod clock;
pub mod detach;
pub mod files;
pub mod kernel;
pub mod lock;
pub mod probe;
pub mod signals;
pub mod spawn;
pub mod syslog;
pub mod terminal;
pub mod users;

use std::ffi::OsStr;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{FromRawHandle, OwnedHandle};

use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::core::BOOL;

/// For the calls that return zero on failure.
fn check(outcome: BOOL) -> io::Result<()> {
    if outcome == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// # Safety
///
/// `handle` is what a call has just returned: null, or new.
unsafe fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    check((!handle.is_null()).into())?;
    // SAFETY: nothing else owns it.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}
