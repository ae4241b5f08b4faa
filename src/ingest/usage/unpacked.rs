//! What a compressed log holds, through all its frames.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use flate2::read::MultiGzDecoder;
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use crate::ingest::source::Stream;

/// No log shrinks by this much, and a small file must not cost minutes.
const GREATEST_RATIO: u64 = 2000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Packing {
    Gzip,
    Zstandard,
}

impl Packing {
    pub(super) fn unpack(self, file: &File, length: u64) -> Stream<'_> {
        match self {
            // This format cannot reach that ratio.
            Self::Gzip => Box::new(MultiGzDecoder::new(file)),
            Self::Zstandard => Box::new(Frames {
                packed: BufReader::new(file),
                frame: FrameDecoder::new(),
                allowance: length.saturating_mul(GREATEST_RATIO),
            }),
        }
    }
}

struct Frames<'a> {
    packed: BufReader<&'a File>,
    frame: FrameDecoder,
    allowance: u64,
}

impl Read for Frames<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damaged = || io::Error::other("it is damaged");
        while self.frame.can_collect() == 0 {
            if !self.frame.is_finished() {
                self.frame
                    .decode_blocks(&mut self.packed, BlockDecodingStrategy::UptoBlocks(1))
                    .map_err(|_| damaged())?;
            } else if self
                .frame
                .get_checksum_from_data()
                .is_some_and(|sum| Some(sum) != self.frame.get_calculated_checksum())
            {
                return Err(damaged());
            } else if self.packed.fill_buf()?.is_empty() {
                return Ok(0);
            } else {
                self.frame.reset(&mut self.packed).map_err(|_| damaged())?;
            }
        }
        let length = self.frame.read(buffer)?;
        let too_large = || io::Error::other("it expands to more than any log would");
        self.allowance = self.allowance.checked_sub(length as u64).ok_or_else(too_large)?;
        Ok(length)
    }
}
