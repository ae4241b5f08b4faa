//! What `std::fs` leaves to each system.

use std::fs::{File, Metadata};
use std::io;
use std::time::UNIX_EPOCH;

pub use super::os::files::*;

/// Who may use a file that is created.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Privacy {
    Owner,
    /// Its owner, who may also run it.
    OwnerRuns,
    /// Its owner, and others may read it.
    OthersRead,
}

/// What opening a file must not do. It never gives the caller a terminal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opening {
    Plain,
    /// Wait for a pipe's other end.
    NoWait,
    /// That, or follow a link.
    NoLinkNoWait,
}

/// When it was last written, in nanoseconds since 1970.
pub fn modified_nanos(file: &Metadata) -> i64 {
    let nanos = |span: std::time::Duration| i64::try_from(span.as_nanos()).unwrap_or(i64::MAX);
    file.modified().map_or(0, |at| at.duration_since(UNIX_EPOCH).map_or_else(|early| -nanos(early.duration()), nanos))
}

pub fn read_exact_at(file: &File, mut buffer: &mut [u8], mut offset: u64) -> io::Result<()> {
    while !buffer.is_empty() {
        match read_at(file, buffer, offset)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            length => (buffer, offset) = (&mut buffer[length..], offset + length as u64),
        }
    }
    Ok(())
}

pub fn write_all_at(file: &File, mut bytes: &[u8], mut offset: u64) -> io::Result<()> {
    while !bytes.is_empty() {
        match write_at(file, bytes, offset)? {
            0 => return Err(io::ErrorKind::WriteZero.into()),
            length => (bytes, offset) = (&bytes[length..], offset + length as u64),
        }
    }
    Ok(())
}
