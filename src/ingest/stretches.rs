//! A plain file cut into runs of whole lines, which threads can read as well as search at the same time.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::{Condvar, Mutex};

use super::chunks::{CHUNK, Chunk, Failure, LONGEST_LINE};
use super::outline::count_lines;
use crate::sys::files;
use crate::sys::parallel::POISON;

pub struct Stretches {
    file: File,
    /// What no thread has claimed, of the file as it was at first.
    unclaimed: Mutex<Range<u64>>,
    /// How far lines have been counted, and the number of the next.
    counted: Mutex<(u64, u64)>,
    has_counted: Condvar,
}

impl Stretches {
    pub fn new(file: File, length: u64) -> Self {
        Self { file, unclaimed: Mutex::new(0..length), counted: Mutex::new((0, 1)), has_counted: Condvar::new() }
    }

    /// Refills `chunk`, and says whether there was anything left.
    pub fn fill(&self, chunk: &mut Chunk) -> Result<bool, Failure> {
        let Some((stretch, last_line)) = self.claim().map_err(Failure::Io)? else { return Ok(false) };
        let read = chunk.read_at(&self.file, stretch.clone());
        // Later stretches wait for this, whatever has gone wrong.
        chunk.lines = self.number(&stretch, count_lines(chunk.bytes()));
        read.map_err(Failure::Io)?;
        if last_line > LONGEST_LINE { Err(Failure::LongLine(chunk.lines.end - 1)) } else { Ok(true) }
    }

    /// The next stretch, and at least how long its last line is.
    fn claim(&self) -> io::Result<Option<(Range<u64>, usize)>> {
        let mut unclaimed = self.unclaimed.lock().expect(POISON);
        let Range { start, end: length } = std::mem::take(&mut *unclaimed);
        let (mut end, mut beyond, mut window) = (length.min(start + CHUNK as u64), 0, [0; 2048]);
        while end < length && beyond <= LONGEST_LINE {
            let read = files::read_at(&self.file, &mut window, end)?;
            let newline = memchr::memchr(b'\n', &window[..read]);
            let taken = newline.map_or(read, |at| at + 1);
            (end, beyond) = (length.min(end + taken as u64), beyond + taken);
            if newline.is_some() || read == 0 {
                *unclaimed = end..length;
                break;
            }
        }
        Ok((start < end).then_some((start..end, beyond)))
    }

    fn number(&self, stretch: &Range<u64>, lines: usize) -> Range<u64> {
        let is_early = |&mut (offset, _): &mut (u64, u64)| offset != stretch.start;
        let mut counted = self.has_counted.wait_while(self.counted.lock().expect(POISON), is_early).expect(POISON);
        let numbers = counted.1..counted.1 + lines as u64;
        *counted = (stretch.end, numbers.end);
        self.has_counted.notify_all();
        numbers
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;
    use crate::sys::parallel;

    #[test]
    fn threads_get_each_line_once_with_its_number() {
        let mut dice = fastrand::Rng::with_seed(1);
        for (longest, last) in [(1, ""), (300, "torn"), (3 * CHUNK, ""), (CHUNK, "torn")] {
            let (mut text, mut file) = (String::new(), tempfile::tempfile().unwrap());
            while text.len() < 3 * CHUNK.min(longest * CHUNK / 2) + 4 * longest {
                text += &format!("{}\n", "x".repeat(dice.usize(..longest)));
            }
            text += last;
            // What is added after the start is left for another time.
            writeln!(file, "{text}more").unwrap();
            let stretches = Stretches::new(file, text.len() as u64);
            let mut pieces = parallel::each(3, || {
                let mut chunk = Chunk::default();
                let next = || {
                    let is_filled = stretches.fill(&mut chunk).ok().unwrap();
                    is_filled.then(|| (chunk.lines.start, chunk.bytes().to_vec(), chunk.unfinished))
                };
                std::iter::from_fn(next).collect::<Vec<_>>()
            })
            .concat();
            pieces.sort();
            let mut whole = Vec::new();
            for (index, (number, bytes, unfinished)) in pieces.iter().enumerate() {
                assert_eq!(*number as usize, 1 + count_lines(&whole));
                assert_eq!(*unfinished, index + 1 == pieces.len() && !last.is_empty());
                whole.extend(bytes);
            }
            assert!(whole == format!("{}\n", text.strip_suffix('\n').unwrap_or(&text)).as_bytes());
        }
    }
}
