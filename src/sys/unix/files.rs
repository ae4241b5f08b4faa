//! Files: their modes, owners and inodes.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::io::{self, PipeWriter};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{DirBuilderExt, FileExt, FileTypeExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

use rustix::fs::{CWD, OFlags, RenameFlags};
use rustix::io::Errno;

pub use std::os::fd::AsFd as Stream;

use crate::model::Uid;
use crate::sys::files::{Opening, Privacy};

pub const NOWHERE: &str = "/dev/null";

pub fn options(privacy: Privacy, opening: Opening) -> OpenOptions {
    let flags = match opening {
        Opening::Plain => 0,
        Opening::NoWait => libc::O_NONBLOCK,
        Opening::NoLinkNoWait => libc::O_NOFOLLOW | libc::O_NONBLOCK,
    };
    let mut options = File::options();
    let mode = match privacy {
        Privacy::Owner => 0o600,
        Privacy::OwnerRuns => 0o700,
        Privacy::OthersRead => 0o644,
    };
    options.mode(mode).custom_flags(flags | libc::O_NOCTTY);
    options
}

pub fn private_directory() -> DirBuilder {
    let mut builder = DirBuilder::new();
    builder.mode(0o700);
    builder
}

/// For one that others may look in, and never write, whatever the umask.
pub fn guarded_directory() -> DirBuilder {
    let mut builder = DirBuilder::new();
    builder.mode(0o755);
    builder
}

/// Differs between a file and one that has replaced it.
pub fn identity(file: &Metadata) -> u64 {
    file.ino()
}

/// How many names it has.
pub fn links(file: &Metadata) -> Option<u64> {
    Some(file.nlink())
}

pub fn owner(file: &Metadata) -> Option<Uid> {
    Some(Uid(file.uid()))
}

/// Whether anyone may write to it.
pub fn is_open_to_all(file: &Metadata) -> bool {
    file.mode() & 0o002 != 0
}

pub fn is_executable(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok()
}

pub fn is_pipe(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.file_type().is_fifo())
}

pub fn is_same(one: &File, other: &File) -> io::Result<bool> {
    let (one, other) = (one.metadata()?, other.metadata()?);
    Ok((one.dev(), one.ino()) == (other.dev(), other.ino()))
}

/// A file that is being appended to, opened again so that it has a position of its own. Only Linux can.
pub fn reopen_to_append(file: &File) -> Option<File> {
    let appends = file.metadata().ok()?.is_file() && rustix::fs::fcntl_getfl(file).ok()?.contains(OFlags::APPEND);
    let again = appends.then(|| File::options().append(true).open(format!("/proc/self/fd/{}", file.as_raw_fd())))?;
    again.ok().filter(|again| is_same(file, again).unwrap_or(false))
}

pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.read_at(buffer, offset)
}

pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<usize> {
    file.write_at(bytes, offset)
}

/// Renames unless `to` exists. File systems that cannot do that in one step can link.
pub fn rename_new(from: &Path, to: &Path) -> io::Result<()> {
    match rustix::fs::renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
        Err(Errno::INVAL | Errno::NOTSUP) => fs::hard_link(from, to).and_then(|()| fs::remove_file(from)),
        renamed => Ok(renamed?),
    }
}

/// Renames over a file that is not on the disk yet. A plain rename would have ext4 begin writing the new one at once.
pub fn rename_over_fresh(from: &Path, to: &Path) -> io::Result<()> {
    match rustix::fs::renameat_with(CWD, from, CWD, to, RenameFlags::EXCHANGE) {
        Ok(()) => Ok(_ = fs::remove_file(from)),
        Err(_) => fs::rename(from, to),
    }
}

/// Returns once the names in it are on the disk itself.
pub fn sync_directory(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

pub fn duplicate(stream: impl Stream) -> io::Result<File> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
}

pub fn from_pipe(pipe: PipeWriter) -> File {
    OwnedFd::from(pipe).into()
}
