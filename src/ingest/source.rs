//! A file or a stream as UTF-8 bytes, however it was compressed or saved.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use tempfile::SpooledTempFile;

use super::stretches::Stretches;
use crate::model::{Blind, Bytes, Reading};
use crate::sys::files;

const GZIP: &[u8] = b"\x1f\x8b";

pub type Stream<'a> = Box<dyn Read + Send + 'a>;

/// Something to read, more than once if need be: what comes from a pipe is kept as it goes by.
pub struct Source {
    path: PathBuf,
    /// Set if `path` is no match, but a directory in which a wildcard could not look.
    unlisted: Option<Blind>,
    kept: Mutex<Option<io::Result<SpooledTempFile>>>,
}

impl Source {
    /// One source for `-` or a plain path, and one for each match of a wildcard.
    pub fn expand(path: &Path) -> Vec<Self> {
        let pattern = path.to_str().filter(|text| text.contains(['*', '?']) && !path.exists());
        let source = |path, unlisted| Self { path, unlisted, kept: Mutex::new(None) };
        let mut sources: Vec<Self> = (pattern.and_then(|pattern| glob::glob(pattern).ok()).into_iter().flatten())
            .map(|found| match found {
                Ok(path) => source(path, None),
                Err(failure) => {
                    let directory = failure.path().to_owned();
                    source(directory.clone(), Some(Blind::io("list", &directory, failure)))
                }
            })
            .collect();
        if sources.is_empty() {
            sources.push(source(path.to_owned(), None));
        }
        sources
    }

    pub fn modified(&self) -> Reading<SystemTime> {
        let modified = || self.path.metadata()?.modified();
        self.unlisted.clone().map_or_else(|| modified().map_err(|error| Blind::io("look at", &self.path, error)), Err)
    }

    fn is_stdin(&self) -> bool {
        self.path == Path::new("-")
    }

    pub(super) fn open(&self) -> Reading<Stream<'_>> {
        let open = || {
            let mut raw = BufReader::new(self.raw()?);
            let bytes: Stream =
                if raw.fill_buf()?.starts_with(GZIP) { Box::new(MultiGzDecoder::new(raw)) } else { Box::new(raw) };
            Ok(Box::new(decode(bytes)) as Stream)
        };
        open().map_err(|error| self.unreadable(error))
    }

    /// The file to read in parts, if `head` is how it starts on disk, and so there is nothing to unpack or decode.
    pub(super) fn stretches(&self, head: &[u8]) -> Option<Stretches> {
        let file = (!self.is_stdin() && self.path.is_file()).then(|| File::open(&self.path))?.ok()?;
        let (length, mut start) = (file.metadata().ok()?.len(), vec![0; head.len()]);
        files::read_exact_at(&file, &mut start, 0).ok()?;
        (start == head && length >= head.len() as u64).then(|| Stretches::new(file, length))
    }

    pub(super) fn unreadable(&self, error: io::Error) -> Blind {
        Blind::io("read", Path::new(&self.to_string()), error)
    }

    fn raw(&self) -> io::Result<Stream<'_>> {
        let mut kept = self.kept.lock().expect("nothing panics under this lock");
        match &mut *kept {
            Some(Ok(copy)) => return copy.rewind().map(|()| Box::new(Kept { source: self, live: None }) as Stream),
            Some(Err(error)) => return Err(io::Error::other(format!("no room to keep it for a second look: {error}"))),
            None => {}
        }
        let live: Stream = match self.is_stdin() {
            true => Box::new(io::stdin()),
            false => match File::open(&self.path)? {
                file if file.metadata()?.is_file() => return Ok(Box::new(file)),
                pipe => Box::new(pipe),
            },
        };
        *kept = Some(Ok(SpooledTempFile::new(2 << 20)));
        Ok(Box::new(Kept { source: self, live: Some(live) }))
    }
}

impl Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.is_stdin() { f.write_str("standard input") } else { self.path.display().fmt(f) }
    }
}

/// Reads a pipe and keeps a copy, or reads that copy.
struct Kept<'a> {
    source: &'a Source,
    live: Option<Stream<'a>>,
}

impl Read for Kept<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut kept = self.source.kept.lock().expect("nothing panics under this lock");
        match (&mut self.live, &mut *kept) {
            (Some(live), Some(Ok(copy))) => {
                let length = live.read(buffer)?;
                if let Err(error) = copy.write_all(&buffer[..length]) {
                    *kept = Some(Err(error));
                }
                Ok(length)
            }
            (Some(live), _) => live.read(buffer),
            (None, Some(Ok(copy))) => copy.read(buffer),
            (None, _) => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }
}

fn decode(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// The whole of a file that should be small, as text.
pub fn text_of(file: impl Read, largest: u64) -> io::Result<String> {
    let mut file = file.take(largest + 1);
    let text = io::read_to_string(decode(&mut file));
    if file.limit() == 0 { Err(io::Error::other(format!("it is too large, at over {}", Bytes(largest)))) } else { text }
}
