//! Open-file-description locks. The kernel drops one when its holder dies, however it dies, and
//! anyone who may read the file can test it without getting in a taker's way.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

fn request(file: &File, command: libc::c_int) -> io::Result<libc::flock> {
    request_part(file, command, libc::F_WRLCK, 0, 0)
}

/// A length of zero reaches to the end, however far that is.
fn request_part(
    file: &File,
    command: libc::c_int,
    kind: impl Into<libc::c_int>,
    start: u64,
    length: u8,
) -> io::Result<libc::flock> {
    // SAFETY: `flock` is plain numbers, for which zero is valid.
    let mut lock: libc::flock = unsafe { std::mem::zeroed() };
    (lock.l_type, lock.l_start, lock.l_len) = (kind.into() as _, start as _, length.into());
    // SAFETY: the descriptor is open, and `lock` outlives the call.
    match unsafe { libc::fcntl(file.as_raw_fd(), command, &mut lock) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(lock),
    }
}

fn is_found(lock: &libc::flock) -> bool {
    i64::from(lock.l_type) != i64::from(libc::F_UNLCK)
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
    Ok(is_found(&request(file, libc::F_OFD_GETLK)?))
}

/// Puts a shared lock on one byte until `file` is closed. It works on what is open only for reading.
pub fn mark(file: &File, at: u64) -> io::Result<()> {
    request_part(file, libc::F_OFD_SETLK, libc::F_RDLCK, at, 1).map(drop)
}

/// A byte from `first` on that is marked through another opening of the file.
pub fn find_mark(file: &File, first: u64) -> io::Result<Option<u64>> {
    let found = request_part(file, libc::F_OFD_GETLK, libc::F_WRLCK, first, 0)?;
    // Neighbouring marks come back as one stretch, of which the last byte is wanted.
    Ok(is_found(&found).then(|| ((found.l_start + found.l_len - 1) as u64).max(first)))
}
