//! The two shapes of state file: one JSON value replaced whole, and JSON lines appended to.

use std::ffi::OsString;
use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::model::{Blind, Reading};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    value: T,
}

/// One line of JSON, led by the format version.
pub fn encode(value: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(&Versioned { format: FORMAT, value }).expect("state has only string keys");
    line.push(b'\n');
    line
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, &'static str> {
    // As fleet writes it, the version comes first, and the rest need not be read twice.
    if bytes.starts_with(br#"{"format":1,"#) {
        return serde_json::from_slice(bytes).map_err(|_| "it is damaged");
    }
    match serde_json::from_slice(bytes) {
        Ok(Versioned { format: FORMAT, value }) => Ok(value),
        _ => match serde_json::from_slice::<Versioned<()>>(bytes) {
            Ok(other) if other.format > FORMAT => Err("it was written by a newer fleet"),
            _ => Err("it is damaged"),
        },
    }
}

/// Options for any state file: private, and never through a link or held up by a pipe planted there.
pub fn options() -> OpenOptions {
    let mut options = File::options();
    options.mode(0o600).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    options
}

/// Turns "not found" into `None`, leaving every other failure a failure.
pub fn present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

pub fn read_bytes(path: &Path) -> Reading<Option<Vec<u8>>> {
    read_from(path, 0)
}

pub fn read_from(path: &Path, offset: u64) -> Reading<Option<Vec<u8>>> {
    let read = |mut file: File| {
        let mut bytes = Vec::new();
        if offset > 0 {
            io::Seek::seek(&mut file, io::SeekFrom::Start(offset))?;
        }
        io::Read::read_to_end(&mut file, &mut bytes).map(|_| bytes)
    };
    present(options().read(true).open(path).and_then(read)).map_err(|error| Blind::io("read", path, error))
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Reading<Option<T>> {
    read_bytes(path)?.map(|bytes| decode(&bytes).map_err(|why| Blind::new(path.display(), why))).transpose()
}

/// The names in a directory, in order, less the hidden ones that are work in progress.
pub fn names(directory: &Path) -> Reading<Vec<String>> {
    let mut names = all_names(directory)?;
    names.retain(|name| !name.starts_with('.'));
    names.sort_unstable();
    Ok(names)
}

pub fn all_names(directory: &Path) -> Reading<Vec<String>> {
    let list = || fs::read_dir(directory)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect();
    Ok(present(list()).map_err(|error| Blind::io("list", directory, error))?.unwrap_or_default())
}

/// A hidden name beside `path` that no other writer, in any PID namespace, is using.
pub fn scratch(path: &Path) -> PathBuf {
    let name = OsString::from(format!(".{}-{}", crate::sys::own_pid(), crate::sys::clock::now().0));
    path.with_file_name(name)
}

pub fn create(path: &Path, value: &impl Serialize) -> io::Result<()> {
    options().write(true).create_new(true).open(path)?.write_all(&encode(value))
}

/// Writes `value` beside `path` and has `publish` move it there, so that no reader sees half of it.
pub fn publish(path: &Path, value: &impl Serialize, publish: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    let scratch = scratch(path);
    create(&scratch, value).and_then(|()| publish(&scratch)).inspect_err(|_| _ = fs::remove_file(&scratch))
}

pub fn replace(path: &Path, value: &impl Serialize) -> Reading<()> {
    publish(path, value, |scratch| fs::rename(scratch, path)).map_err(|error| Blind::io("write", path, error))
}

/// Removes a file, and says whether there was one.
pub fn remove(path: &Path) -> Reading<bool> {
    unlink(path).map_err(|error| Blind::io("remove", path, error))
}

pub fn unlink(path: &Path) -> io::Result<bool> {
    match present(fs::remove_file(path)) {
        // A read-only mount refuses even to remove what is not there.
        Err(_) if matches!(present(fs::symlink_metadata(path)), Ok(None)) => Ok(false),
        removed => Ok(removed?.is_some()),
    }
}

/// Makes a private directory, and any above it.
pub fn make_directory(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Appends one line in one write, after ending any line that a full disk cut short. Says whether
/// the file was empty before.
pub fn append(path: &Path, create: bool, value: &impl Serialize) -> Reading<bool> {
    let append = || {
        let mut file = options().read(true).append(true).create(create).open(path)?;
        let (length, mut last, mut line) = (file.metadata()?.len(), *b"\n", encode(value));
        if length > 0 {
            file.read_exact_at(&mut last, length - 1)?;
        }
        if last != *b"\n" {
            line.insert(0, b'\n');
        }
        file.write_all(&line).map(|()| length == 0)
    };
    append().map_err(|error| Blind::io("write", path, error))
}

/// The finished lines of `bytes`. An unfinished last one is still being written.
pub fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', bytes).map(move |end| &bytes[std::mem::replace(&mut start, end + 1)..=end])
}

/// Removes all but the `keep` most recently written files of a directory.
pub fn prune(directory: &Path, keep: usize) {
    let Ok(names) = names(directory) else { return };
    if names.len() > keep {
        let dated =
            |name: &String| Some((fs::symlink_metadata(directory.join(name)).ok()?.modified().ok()?, name.clone()));
        let mut files: Vec<_> = names.iter().filter_map(dated).collect();
        files.sort_unstable();
        for (_, name) in files.iter().rev().skip(keep) {
            _ = fs::remove_file(directory.join(name));
        }
    }
}

/// Renames unless `to` exists. File systems that cannot do that in one step can link.
pub fn rename_new(from: &Path, to: &Path) -> io::Result<()> {
    match rustix::fs::renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
        Err(rustix::io::Errno::INVAL) => fs::hard_link(from, to).and_then(|()| fs::remove_file(from)),
        renamed => Ok(renamed?),
    }
}
