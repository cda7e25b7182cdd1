//! A fast path that skips text which is certainly equivalent in the output and the answer.
//!
//! Comparing short tokens one by one costs a branch misprediction each. Instead, bit masks remove
//! the ignored whitespace from a block of each stream, and the normalized blocks are compared as
//! slices. The fast path never decides a verdict: it stops before the first difference, which the
//! calling comparer then examines.

use std::io;

use super::stream::{BufferedStream, count_common_prefix};

/// The number of bytes that are normalized at a time: one for each bit of a `u64` mask.
const WINDOW_BYTES: usize = 64;

/// The maximum number of windows in a [`NormalizedBlock`].
const WINDOWS_PER_BLOCK: usize = 128;

/// An attempt that skips fewer bytes than this is not worth its cost, and increases the backoff.
const MIN_SKIP_BYTES: usize = 1024;

/// The maximum backoff: the number of calls that return immediately after an unprofitable attempt.
const MAX_BACKOFF_CALLS: u32 = 4096;

/// The whitespace that a comparison ignores.
#[derive(Clone, Copy, PartialEq)]
pub enum IgnoredWhitespace {
    /// All whitespace is significant.
    None,
    /// Any run of whitespace equals any other. If LF is not in the whitespace set, runs next to an
    /// LF are ignored entirely.
    Runs,
    /// All whitespace at the end of a line is ignored.
    Trailing,
    /// One whitespace byte at the end of a line is ignored.
    OneTrailing,
}

/// The rules by which text is normalized before it is compared.
#[derive(Clone, Copy)]
struct Normalizer {
    /// The whitespace bytes, padded with repeats so that the fixed-size test can be vectorized.
    whitespace: [u8; 6],
    ignored: IgnoredWhitespace,
    ignore_case: bool,
}

/// The state of the fast path during one comparison.
pub struct FastPath {
    normalizer: Normalizer,
    /// The buffers for the output and the answer, in that order.
    blocks: [NormalizedBlock; 2],
    /// The number of calls that return immediately before the next attempt.
    remaining_backoff: u32,
    /// The backoff that the last attempt set. It doubles after each unprofitable attempt.
    previous_backoff: u32,
}

/// A normalized prefix of one stream's buffered text.
#[derive(Default)]
struct NormalizedBlock {
    /// The normalized text, followed by unused space.
    bytes: Vec<u8>,
    /// The number of valid bytes in `bytes`.
    length: usize,
    /// The number of source bytes that have been normalized.
    source_length: usize,
    /// The windows that have been normalized, in order.
    windows: Vec<WindowMapping>,
}

/// The position of one window in the source text and in the normalized block.
struct WindowMapping {
    source_offset: usize,
    block_offset: usize,
    /// Bit `i` is set if byte `i` of the window was copied to the block.
    retained_mask: u64,
}

impl FastPath {
    /// Creates a fast path. `is_whitespace` must accept one to six bytes, none greater than a
    /// space.
    pub fn new(
        is_whitespace: impl Fn(u8) -> bool + Copy,
        ignored: IgnoredWhitespace,
        ignore_case: bool,
    ) -> Self {
        let mut whitespace = (0..=b' ').filter(|&byte| is_whitespace(byte)).cycle();
        let normalizer = Normalizer {
            whitespace: std::array::from_fn(|_| whitespace.next().unwrap_or(b' ')),
            ignored,
            ignore_case,
        };
        Self {
            normalizer,
            blocks: Default::default(),
            remaining_backoff: 1,
            previous_backoff: 0,
        }
    }

    /// Advances both streams past zero or more equivalent tokens or lines. Both must be at a token
    /// or line boundary.
    ///
    /// `is_valid` receives the part of `answer` to be skipped, plus the next byte. If it returns
    /// false, nothing is skipped.
    #[inline]
    pub fn skip_equal_prefix(
        &mut self,
        output: &mut BufferedStream,
        answer: &mut BufferedStream,
        is_valid: impl Fn(&[u8]) -> bool,
    ) -> io::Result<()> {
        if self.remaining_backoff > 0 {
            self.remaining_backoff -= 1;
            return Ok(());
        }
        let texts = [output.fill_buffer(1)?, answer.fill_buffer(1)?];
        let prefix_lengths = self
            .match_identical_prefix(texts)
            .or_else(|| self.match_normalized_prefix(texts));
        let prefix_lengths =
            prefix_lengths.filter(|&[_, answer_length]| is_valid(&texts[1][..=answer_length]));
        let [output_length, answer_length] = prefix_lengths.unwrap_or_default();
        output.advance(output_length);
        answer.advance(answer_length);
        if output_length.max(answer_length) < MIN_SKIP_BYTES {
            self.remaining_backoff = (2 * self.previous_backoff + 1).min(MAX_BACKOFF_CALLS);
        }
        self.previous_backoff = self.remaining_backoff;
        Ok(())
    }

    /// Returns the lengths to skip in the output and the answer, if the texts are identical up to a
    /// separator at or after [`MIN_SKIP_BYTES`].
    fn match_identical_prefix(&self, [output, answer]: [&[u8]; 2]) -> Option<[usize; 2]> {
        let common = output[..count_common_prefix(output, answer)].get(MIN_SKIP_BYTES..)?;
        Some([MIN_SKIP_BYTES + self.normalizer.find_last_separator(common)?; 2])
    }

    /// Normalizes one block of each text, and returns the source lengths of their common prefix up
    /// to its last separator.
    fn match_normalized_prefix(&mut self, texts: [&[u8]; 2]) -> Option<[usize; 2]> {
        let blocks = &mut self.blocks;
        for block in blocks.iter_mut() {
            block
                .bytes
                .resize((WINDOWS_PER_BLOCK + 1) * WINDOW_BYTES, 0);
            block.windows.clear();
            (block.length, block.source_length) = (0, 0);
        }
        loop {
            let shorter_index = usize::from(blocks[1].length < blocks[0].length);
            if (0..8).any(|_| {
                blocks[shorter_index]
                    .append_window(texts[shorter_index], self.normalizer)
                    .is_none()
            }) {
                break;
            }
        }
        let [actual, expected] = blocks.each_ref().map(|block| &block.bytes[..block.length]);
        let separator_index = (self.normalizer)
            .find_last_separator(&actual[..count_common_prefix(actual, expected)])?;
        Some([
            blocks[0].to_source_offset(separator_index)?,
            blocks[1].to_source_offset(separator_index)?,
        ])
    }
}

impl Normalizer {
    #[inline]
    fn is_whitespace(self, byte: u8) -> bool {
        (self.whitespace.iter()).fold(false, |has_match, &candidate| {
            has_match | (byte == candidate)
        })
    }

    /// Returns the index of the last byte of `text` at which the calling comparer can resume.
    fn find_last_separator(self, text: &[u8]) -> Option<usize> {
        let is_token_mode = matches!(
            self.ignored,
            IgnoredWhitespace::None | IgnoredWhitespace::Runs
        );
        (text.iter())
            .rposition(|&byte| byte == b'\n' || (is_token_mode && self.is_whitespace(byte)))
    }

    /// Returns the mask of the ignored bytes of a window, which must not end in whitespace. Bit `i`
    /// of each mask stands for byte `i`, and `starts_line` is true if the window begins a line.
    #[inline]
    fn compute_ignored_mask(
        self,
        whitespace_mask: u64,
        newline_mask: u64,
        starts_line: bool,
    ) -> u64 {
        // Adding 1 at the lowest bit of a run of ones carries through the whole run.
        let select_runs = |starts: u64, ones: u64| ones & !ones.wrapping_add(starts & ones);
        match self.ignored {
            IgnoredWhitespace::None => 0,
            IgnoredWhitespace::Runs => {
                let leading_mask =
                    select_runs(newline_mask << 1 | u64::from(starts_line), whitespace_mask);
                leading_mask | whitespace_mask & (whitespace_mask | newline_mask) >> 1
            }
            IgnoredWhitespace::Trailing => select_runs(
                newline_mask.reverse_bits() << 1,
                whitespace_mask.reverse_bits(),
            )
            .reverse_bits(),
            IgnoredWhitespace::OneTrailing => whitespace_mask & newline_mask >> 1,
        }
    }
}

impl NormalizedBlock {
    /// Normalizes the next window of `text`, up to its last non-whitespace byte. Returns `None` if
    /// the block is full, less than a window remains, or the window is all whitespace.
    fn append_window(&mut self, text: &[u8], normalizer: Normalizer) -> Option<()> {
        let (consumed, remaining) = text.split_at(self.source_length);
        let window: &[u8; WINDOW_BYTES] = remaining
            .first_chunk()
            .filter(|_| self.windows.len() < WINDOWS_PER_BLOCK)?;
        let (mut whitespace_flags, mut newline_flags) = ([0; WINDOW_BYTES], [0; WINDOW_BYTES]);
        let mut normalized = [0; 2 * WINDOW_BYTES];
        let unifies_whitespace = normalizer.ignored == IgnoredWhitespace::Runs;
        for (index, &byte) in window.iter().enumerate() {
            let is_whitespace = normalizer.is_whitespace(byte);
            whitespace_flags[index] = u8::from(is_whitespace);
            newline_flags[index] = u8::from((byte == b'\n') & !is_whitespace);
            let folded_byte =
                byte | u8::from(normalizer.ignore_case & byte.is_ascii_uppercase()) << 5;
            normalized[index] = if is_whitespace & unifies_whitespace {
                b' '
            } else {
                folded_byte
            };
        }
        let whitespace_mask = pack_flags(&whitespace_flags);
        let trailing_whitespace_count = whitespace_mask.leading_ones();
        let starts_line = consumed.last().is_none_or(|&byte| byte == b'\n');
        let retained_mask = u64::MAX.checked_shr(trailing_whitespace_count)?
            & !normalizer.compute_ignored_mask(
                whitespace_mask,
                pack_flags(&newline_flags),
                starts_line,
            );
        self.windows.push(WindowMapping {
            source_offset: self.source_length,
            block_offset: self.length,
            retained_mask,
        });
        let (mut run_starts, mut run_ends) = (
            retained_mask & !(retained_mask << 1),
            retained_mask & !(retained_mask >> 1),
        );
        let (bytes, mut length) = (&mut self.bytes[..], self.length);
        while run_starts != 0 {
            let run_start = run_starts.trailing_zeros() as usize;
            // A fixed-size copy is faster than an exact one; the excess is overwritten or unused.
            bytes[length..][..WINDOW_BYTES]
                .copy_from_slice(&normalized[run_start..][..WINDOW_BYTES]);
            length += run_ends.trailing_zeros() as usize + 1 - run_start;
            (run_starts, run_ends) = (run_starts & (run_starts - 1), run_ends & (run_ends - 1));
        }
        self.length = length;
        self.source_length += WINDOW_BYTES - trailing_whitespace_count as usize;
        Some(())
    }

    /// Returns the offset in the source text of the byte at `block_offset`.
    fn to_source_offset(&self, block_offset: usize) -> Option<usize> {
        let window = self
            .windows
            .iter()
            .rfind(|window| window.block_offset <= block_offset)?;
        let mut retained_bits =
            (0..WINDOW_BYTES).filter(|bit| window.retained_mask >> bit & 1 == 1);
        Some(window.source_offset + retained_bits.nth(block_offset - window.block_offset)?)
    }
}

/// Packs `flags`, each 0 or 1, into one bit each. The multiplication gathers eight flags in the top
/// byte of the product.
#[inline]
fn pack_flags(flags: &[u8; WINDOW_BYTES]) -> u64 {
    let bytes = flags.as_chunks().0.iter().rev();
    bytes.fold(0, |mask, chunk| {
        mask << 8 | u64::from_le_bytes(*chunk).wrapping_mul(0x0102_0408_1020_4080) >> 56
    })
}
