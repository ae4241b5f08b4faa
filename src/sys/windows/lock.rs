//! Locks. Those of Windows keep others from reading, so they are put on a byte far past any content.

use std::fs::File;
use std::io;
use std::os::windows::io::AsRawHandle;

use windows_sys::Win32::Foundation::ERROR_LOCK_VIOLATION;
use windows_sys::Win32::Storage::FileSystem::{
    LOCK_FILE_FLAGS, LOCKFILE_EXCLUSIVE_LOCK, LOCKFILE_FAIL_IMMEDIATELY, LockFileEx, UnlockFile,
};
use windows_sys::Win32::System::IO::OVERLAPPED;

use super::check;

/// The upper half of that byte's offset.
const FAR: u32 = 1 << 30;

fn request(file: &File, kind: LOCK_FILE_FLAGS) -> io::Result<bool> {
    let mut place = OVERLAPPED::default();
    place.Anonymous.Anonymous.OffsetHigh = FAR;
    // SAFETY: the handle is open and not overlapped, so the call is done with `place` when it returns.
    match check(unsafe { LockFileEx(file.as_raw_handle(), kind | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &mut place) }) {
        Ok(()) => Ok(true),
        Err(error) if error.raw_os_error() == Some(ERROR_LOCK_VIOLATION.cast_signed()) => Ok(false),
        Err(error) => Err(error),
    }
}

pub fn try_take(file: &File) -> io::Result<bool> {
    request(file, LOCKFILE_EXCLUSIVE_LOCK)
}

/// The only test is to take it, shared, for an instant. A taker turned away by that tries again later.
pub fn is_held(file: &File) -> io::Result<bool> {
    let is_free = request(file, 0)?;
    if is_free {
        // SAFETY: the handle is open.
        check(unsafe { UnlockFile(file.as_raw_handle(), 0, FAR, 1, 0) })?;
    }
    Ok(!is_free)
}

pub fn mark(_: &File, _: u64) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// None can have been made.
pub fn find_mark(_: &File, _: u64) -> io::Result<Option<u64>> {
    Ok(None)
}
