//! Files. Who may use one is up to the access list that it inherits, which is neither set nor read.

use std::fs::{DirBuilder, File, Metadata, OpenOptions};
use std::io::{self, PipeWriter};
use std::os::windows::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::os::windows::io::OwnedHandle;
use std::path::Path;

use windows_sys::Win32::Storage::FileSystem::{FILE_FLAG_OPEN_REPARSE_POINT, MoveFileExW};

pub use std::os::windows::io::AsHandle as Stream;

use super::{check, wide};
use crate::model::Uid;
use crate::sys::files::{Opening, Privacy};

pub const NOWHERE: &str = "NUL";

pub fn options(_: Privacy, opening: Opening) -> OpenOptions {
    let mut options = File::options();
    if opening == Opening::NoLinkNoWait {
        options.custom_flags(FILE_FLAG_OPEN_REPARSE_POINT);
    }
    options
}

pub fn private_directory() -> DirBuilder {
    DirBuilder::new()
}

pub fn guarded_directory() -> DirBuilder {
    DirBuilder::new()
}

/// The file's index cannot be had without opening it, so its time of creation stands in.
pub fn identity(file: &Metadata) -> u64 {
    file.creation_time()
}

pub fn links(_: &Metadata) -> Option<u64> {
    None
}

pub fn owner(_: &Metadata) -> Option<Uid> {
    None
}

pub fn is_open_to_all(_: &Metadata) -> bool {
    false
}

pub fn is_executable(path: &Path) -> bool {
    path.is_file()
}

pub fn is_pipe(_: &Path) -> bool {
    false
}

pub fn is_same(_: &File, _: &File) -> io::Result<bool> {
    Ok(false)
}

pub fn reopen_to_append(_: &File) -> Option<File> {
    None
}

pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    let mut file = file;
    // The read moves the cursor.
    let cursor = io::Seek::stream_position(&mut file)?;
    let length = file.seek_read(buffer, offset)?;
    io::Seek::seek(&mut file, io::SeekFrom::Start(cursor)).map(|_| length)
}

pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<usize> {
    file.seek_write(bytes, offset)
}

pub fn rename_new(from: &Path, to: &Path) -> io::Result<()> {
    // SAFETY: both strings end with a zero, and outlive the call.
    check(unsafe { MoveFileExW(wide(from).as_ptr(), wide(to).as_ptr(), 0) })
}

pub fn rename_over_fresh(from: &Path, to: &Path) -> io::Result<()> {
    std::fs::rename(from, to)
}

/// A directory cannot be flushed. NTFS logs its changes by itself.
pub fn sync_directory(_: &Path) -> io::Result<()> {
    Ok(())
}

pub fn duplicate(stream: impl Stream) -> io::Result<File> {
    Ok(stream.as_handle().try_clone_to_owned()?.into())
}

pub fn from_pipe(pipe: PipeWriter) -> File {
    OwnedHandle::from(pipe).into()
}
