//! The two shapes of state file: one JSON value replaced whole, and JSON lines appended to.

use std::ffi::OsString;
use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::model::{Blind, Reading, Span};
use crate::sys::clock;
pub use crate::sys::files::rename_new;
use crate::sys::files::{self, Opening, Privacy};
use crate::sys::platform::Platform;

const FORMAT: u32 = 1;
pub const DAMAGED: &str = "it is damaged";
pub const CUT: &str = "it has been cut short";
/// An append is over within this, even on a machine that is overloaded.
const LONGEST_WRITE: Duration = Duration::from_secs(2);
/// Far more than fleet ever writes to one file.
const LARGEST: u64 = 512 << 20;
/// Leads the last key of each line: a checksum of all before it, in eight hex digits.
const SEAL: &[u8; 8] = br#","crc":""#;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    value: T,
}

/// One line of JSON, led by the format version and closed by a checksum.
pub fn encode(value: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(&Versioned { format: FORMAT, value }).expect("state has only string keys");
    line.pop();
    let checksum = format!("{:08x}\"}}\n", crc32fast::hash(&line));
    line.extend(SEAL.iter().chain(checksum.as_bytes()));
    line
}

/// Whether a line has a checksum that it does not match. The first release wrote none.
fn is_tampered(line: &[u8]) -> bool {
    let sealed = || {
        let (rest, digits) = line.trim_ascii_end().strip_suffix(b"\"}")?.split_last_chunk::<8>()?;
        Some((rest.strip_suffix(SEAL)?, str::from_utf8(digits).ok().and_then(|it| u32::from_str_radix(it, 16).ok())))
    };
    sealed().is_some_and(|(content, checksum)| checksum != Some(crc32fast::hash(content)))
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, &'static str> {
    if is_tampered(bytes) {
        return Err(DAMAGED);
    }
    // As fleet writes it, the version comes first, and the rest need not be read twice.
    if bytes.starts_with(br#"{"format":1,"#) {
        return serde_json::from_slice(bytes).map_err(|_| DAMAGED);
    }
    match serde_json::from_slice(bytes) {
        Ok(Versioned { format: FORMAT, value }) => Ok(value),
        _ => match serde_json::from_slice::<Versioned<()>>(bytes) {
            Ok(other) if other.format > FORMAT => Err("it was written by a newer fleet"),
            _ => Err(DAMAGED),
        },
    }
}

/// Options for any state file: private, and never through a link or held up by a pipe planted there.
pub fn options() -> OpenOptions {
    files::options(Privacy::Owner, Opening::NoLinkNoWait)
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
    let read = |file: File| Ok(read_on(&file, offset)?.unwrap_or_default());
    present(options().read(true).open(path).and_then(read)).map_err(|error| Blind::io("read", path, error))
}

/// What a file holds from `offset` on, or nothing if it no longer reaches that far.
pub fn read_on(file: &File, offset: u64) -> io::Result<Option<Vec<u8>>> {
    let Some(length) = length_of(file)?.checked_sub(offset) else { return Ok(None) };
    if length > LARGEST {
        return Err(io::Error::other("it is too large to be one of fleet's"));
    }
    let (mut reader, mut bytes) = (file, Vec::new());
    bytes.try_reserve_exact(length as usize)?;
    reader.seek(SeekFrom::Start(offset))?;
    reader.take(length).read_to_end(&mut bytes).map(|_| Some(bytes))
}

/// Fails for a pipe or a device, which would swallow what is written to it.
pub fn length_of(file: &File) -> io::Result<u64> {
    let found = file.metadata()?;
    if found.is_file() { Ok(found.len()) } else { Err(io::Error::other("it is not a regular file")) }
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
pub fn unlink(path: &Path) -> io::Result<bool> {
    match present(fs::remove_file(path)) {
        // A read-only mount refuses even to remove what is not there.
        Err(_) if matches!(present(fs::symlink_metadata(path)), Ok(None)) => Ok(false),
        removed => Ok(removed?.is_some()),
    }
}

/// Makes a private directory, and any above it.
pub fn make_directory(path: &Path) -> io::Result<()> {
    files::private_directory().recursive(true).create(path)
}

/// Appends one line in one write, after ending any line that a full disk cut short. Says whether
/// the file was empty before.
pub fn append(path: &Path, create: bool, value: &impl Serialize) -> Reading<bool> {
    let append = || {
        let mut file = options().read(true).append(true).create(create).open(path)?;
        let (length, mut last, mut line) = (length_of(&file)?, *b"\n", encode(value));
        if length > 0 {
            files::read_exact_at(&file, &mut last, length - 1)?;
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

/// Whether the last `bytes` of a file end in part of a line that nobody is still writing.
pub fn ends_cut(path: &Path, bytes: &[u8]) -> bool {
    match bytes[memchr::memrchr(b'\n', bytes).map_or(0, |end| end + 1)..].trim_ascii() {
        [] => false,
        [b'{', ..] => is_at_rest(path),
        _ => true,
    }
}

/// Whether any write to a file must be over by now.
pub fn is_at_rest(path: &Path) -> bool {
    let written = path.symlink_metadata().and_then(|file| file.modified());
    written.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > LONGEST_WRITE))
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

/// Where a file that is open inside a directory keeps it from being renamed, its reader is waited for.
pub fn move_directory(from: &Path, to: &Path) -> io::Result<()> {
    let mut moved = fs::rename(from, to);
    let is_busy = |moved: &io::Result<()>| moved.as_ref().is_err_and(|it| it.kind() == ErrorKind::PermissionDenied);
    if is_busy(&moved) && !Platform::get().moves_busy_directories() {
        clock::poll_until(clock::now() + Span::secs(5), || {
            moved = fs::rename(from, to);
            !is_busy(&moved)
        });
    }
    moved
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn no_flipped_bit_changes_what_a_line_says() {
        let said = |line: &[u8]| decode::<Value>(line).ok().map(|it| [it["cost_usd"].clone(), it["by"].clone()]);
        let whole = encode(&json!({"cost_usd": 19.5, "by": "x\",\"crc\":\"00000000\"}"}));
        assert_eq!(said(&whole).unwrap()[0], 19.5);
        for bit in 0..whole.len() * 8 {
            let mut line = whole.clone();
            line[bit / 8] ^= 1 << (bit % 8);
            assert!(said(&line).is_none() || said(&line) == said(&whole), "{}", String::from_utf8_lossy(&line));
        }
    }
}
