//! Where each line of a chunk ends, and whether its braces pair off, found 64 bytes at a time.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

const BLOCK: usize = 64;

#[derive(Clone, Copy, Default)]
struct End {
    at: u32,
    /// Opening braces less closing ones, from the start of the chunk.
    depth: u32,
}

/// One chunk's at a time.
#[derive(Default)]
pub struct Outline {
    /// There is one more than there are lines.
    ends: Vec<End>,
    /// Whether `\u` is anywhere in it.
    pub has_unicode_escape: bool,
}

impl Outline {
    /// `lines` is how many newlines `bytes` has.
    pub fn trace(&mut self, bytes: &[u8], lines: usize) {
        self.ends.resize(lines + 1, End::default());
        self.has_unicode_escape = dispatch!(Level::new(), simd => trace(simd, bytes, &mut self.ends));
    }

    /// The place of each newline, and whether the line before it has as many `{` as `}`.
    pub fn lines(&self) -> impl Iterator<Item = (usize, bool)> {
        let (ends, mut depth) = (self.ends.split_last().map_or(&[][..], |(_, ends)| ends), 0);
        ends.iter().map(move |end| (end.at as usize, std::mem::replace(&mut depth, end.depth) == end.depth))
    }
}

pub fn count_lines(bytes: &[u8]) -> usize {
    dispatch!(Level::new(), simd => count(simd, bytes))
}

#[inline(always)]
fn count<S: Simd>(simd: S, bytes: &[u8]) -> usize {
    let (blocks, last) = blocks(bytes);
    let mut lines = places(simd, &last, b'\n').count_ones() as usize;
    for block in blocks {
        lines += places(simd, block, b'\n').count_ones() as usize;
    }
    lines
}

/// Says whether it met `\u`.
#[inline(always)]
fn trace<S: Simd>(simd: S, bytes: &[u8], ends: &mut [End]) -> bool {
    let (blocks, last) = blocks(bytes);
    let (mut found, mut start, mut depth, mut backslashes, mut escapes) = (0, 0, 0u32, 0u64, 0);
    for run in [blocks, &[last]] {
        for block in run {
            let before = std::mem::replace(&mut backslashes, places(simd, block, b'\\'));
            escapes |= (backslashes << 1 | before >> (BLOCK - 1)) & places(simd, block, b'u');

            let (opening, closing) = (places(simd, block, b'{'), places(simd, block, b'}'));
            let rise = |part: u64| (opening & part).count_ones().wrapping_sub((closing & part).count_ones());
            let mut newlines = places(simd, block, b'\n');
            // An end is written even if there is none, which costs less than a branch that cannot be predicted.
            loop {
                let so_far = depth.wrapping_add(rise(newlines ^ newlines.wrapping_sub(1)));
                ends[found] = End { at: start + newlines.trailing_zeros(), depth: so_far };
                found += usize::from(newlines != 0);
                newlines &= newlines.wrapping_sub(1);
                if newlines == 0 {
                    break;
                }
            }
            (start, depth) = (start + BLOCK as u32, depth.wrapping_add(rise(u64::MAX)));
        }
    }
    escapes != 0
}

/// The whole blocks, and the rest filled up with zeros.
fn blocks(bytes: &[u8]) -> (&[[u8; BLOCK]], [u8; BLOCK]) {
    let ((whole, rest), mut last) = (bytes.as_chunks(), [0; BLOCK]);
    last[..rest.len()].copy_from_slice(rest);
    (whole, last)
}

/// A bit for each place in `block` that holds `byte`.
#[inline(always)]
fn places<S: Simd>(simd: S, block: &[u8; BLOCK], byte: u8) -> u64 {
    u8x64::from_slice(simd, block).simd_eq(u8x64::splat(simd, byte)).to_bitmask()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_count_of_each_line() {
        let (mut dice, mut outline) = (fastrand::Rng::with_seed(1), Outline::default());
        for length in (0..300).chain([100_000]) {
            let alphabet = [&b"{}\n"[..], b"{}x\xfb\0{}\nxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx", b"\n", b"{"][length % 4];
            let bytes: Vec<u8> = (0..length).map(|_| alphabet[dice.usize(..alphabet.len())]).chain(*b"\n").collect();
            let count = |line: &[u8], brace| line.iter().filter(|&&byte| byte == brace).count();
            let balances = bytes.split(|&byte| byte == b'\n').map(|line| count(line, b'{') == count(line, b'}'));
            let expected: Vec<_> = memchr::memchr_iter(b'\n', &bytes).zip(balances).collect();
            outline.trace(&bytes, count_lines(&bytes));
            assert_eq!(Vec::from_iter(outline.lines()), expected);
        }
    }

    #[test]
    fn an_escape_is_seen_wherever_it_falls() {
        let mut outline = Outline::default();
        for (before, (text, is_one)) in (0..200).flat_map(|at| [(at, (r"\u", true)), (at, (r"u\ u", false))]) {
            outline.trace(format!("{}{text}\n", " ".repeat(before)).as_bytes(), 1);
            assert_eq!(outline.has_unicode_escape, is_one, "{text} at {before}");
        }
    }
}
