//! Open-file-description locks. The kernel drops one when its holder dies, however it dies, and
//! anyone who may read the file can test it without getting in a taker's way.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

fn request(file: &File, command: libc::c_int) -> io::Result<libc::flock> {
    // SAFETY: `flock` is plain numbers, for which zero is valid and means "the whole file".
    let mut lock: libc::flock = unsafe { std::mem::zeroed() };
    lock.l_type = libc::F_WRLCK as _;
    // SAFETY: the descriptor is open, and `lock` outlives the call.
    match unsafe { libc::fcntl(file.as_raw_fd(), command, &mut lock) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(lock),
    }
}

/// Takes the lock until `file` is closed, or says that another has it. It never waits.
pub fn try_take(file: &File) -> io::Result<bool> {
    match request(file, libc::F_OFD_SETLK) {
        Ok(_) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(false),
        Err(error) => Err(error),
    }
}

/// Whether anyone holds the lock through another opening of the file.
pub fn is_held(file: &File) -> io::Result<bool> {
    Ok(request(file, libc::F_OFD_GETLK)?.l_type != libc::F_UNLCK as libc::c_short)
}
