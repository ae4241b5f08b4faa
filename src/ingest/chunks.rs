//! A stream cut into runs of whole lines, which threads can work through in any order.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;

use super::outline::count_lines;
use super::source::Stream;
use crate::sys::files;

/// Small enough to stay in the CPU's cache between being read and being searched.
pub const CHUNK: usize = 256 << 10;
pub const LONGEST_LINE: usize = 64 << 20;

#[derive(Default)]
pub struct Chunk {
    buffer: Vec<u8>,
    length: usize,
    /// The numbers of its lines, if they are being counted.
    pub lines: Range<u64>,
    /// Whether the last line had no newline of its own, and so may still be being written.
    pub unfinished: bool,
}

impl Chunk {
    /// Lends this thread's spare chunk, so that many small files share one buffer.
    pub fn with_spare<T>(work: impl FnOnce(&mut Self) -> T) -> T {
        thread_local!(static SPARE: std::cell::RefCell<Chunk> = Default::default());
        SPARE.with_borrow_mut(work)
    }

    /// Whole lines, the last of them ending in a newline too.
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.length]
    }

    pub(super) fn read_at(&mut self, file: &File, stretch: Range<u64>) -> io::Result<()> {
        let length = (stretch.end - stretch.start) as usize;
        self.length = 0;
        self.buffer.resize(length + 1, 0);
        self.buffer.shrink_to(2 * CHUNK);
        files::read_exact_at(file, &mut self.buffer[..length], stretch.start)?;
        (self.length, self.unfinished) = finish(&mut self.buffer, length);
        Ok(())
    }
}

pub enum Failure {
    Io(io::Error),
    LongLine(u64),
}

pub struct Chunks<'a> {
    stream: Option<Stream<'a>>,
    /// The start of a line that the last chunk had no room for.
    carried: Vec<u8>,
    next_line: u64,
    is_numbered: bool,
}

impl<'a> Chunks<'a> {
    pub fn new(stream: Stream<'a>) -> Self {
        Self { stream: Some(stream), carried: Vec::new(), next_line: 1, is_numbered: false }
    }

    /// Counts lines, for each chunk to know the numbers of its own.
    pub fn numbered(self) -> Self {
        Self { is_numbered: true, ..self }
    }

    /// Refills `chunk`, and says whether there was anything left. Nothing follows a failure.
    pub fn fill(&mut self, chunk: &mut Chunk) -> Result<bool, Failure> {
        let Some(mut stream) = self.stream.take() else { return Ok(false) };
        let (buffer, mut filled) = (&mut chunk.buffer, self.carried.len());
        buffer.resize(CHUNK.max(2 * filled), 0);
        buffer.shrink_to(2 * CHUNK);
        buffer[..filled].copy_from_slice(&self.carried);
        self.carried.clear();

        (chunk.length, chunk.unfinished) = loop {
            let start = filled;
            filled += read_fully(&mut stream, &mut buffer[start..]).map_err(Failure::Io)?;
            if filled < buffer.len() {
                break finish(buffer, filled);
            }
            if let Some(last) = memchr::memrchr(b'\n', &buffer[start..]) {
                self.carried.extend_from_slice(&buffer[start + last + 1..]);
                self.stream = Some(stream);
                break (start + last + 1, false);
            }
            if filled > LONGEST_LINE {
                return Err(Failure::LongLine(self.next_line));
            }
            buffer.resize((filled + filled.min(4 << 20)).min(LONGEST_LINE + 1), 0);
        };
        if self.is_numbered {
            chunk.lines = self.next_line..self.next_line + count_lines(chunk.bytes()) as u64;
            self.next_line = chunk.lines.end;
        }
        Ok(chunk.length > 0)
    }
}

/// Ends the last line if it has no end. Gives the new length, and whether that was needed.
fn finish(buffer: &mut [u8], filled: usize) -> (usize, bool) {
    let unfinished = filled > 0 && buffer[filled - 1] != b'\n';
    buffer[filled] = b'\n';
    (filled + usize::from(unfinished), unfinished)
}

/// Reads until `buffer` is full or the stream has ended.
fn read_fully(stream: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match stream.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(length) => filled += length,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}
