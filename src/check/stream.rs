//! A buffered reader with lookahead that retains the context needed to report a mismatch.

use std::io::{self, Read};

use super::excerpt::Excerpt;
use crate::base::encoding::{MAX_BOM_BYTES, get_utf8_bom_length};

/// The buffer starts small because most outputs are, and zeroing a full-size buffer for each would
/// cost 1% of a run.
const INITIAL_BUFFER_BYTES: usize = 1 << 10;
const MAX_BUFFER_BYTES: usize = 96 << 10;

/// The number of bytes on each side of the position that an [`Excerpt`] contains.
const CONTEXT_BYTES: usize = 2 << 10;

/// A reader with a bounded buffer, a current position and a line count.
pub struct BufferedStream<'a> {
    reader: &'a mut dyn Read,
    buffer: Vec<u8>,
    /// The index in `buffer` of the next unconsumed byte.
    position: usize,
    /// The number of valid bytes in `buffer`.
    end: usize,
    is_at_eof: bool,
    /// The number of LFs in the bytes that were discarded from `buffer`.
    discarded_newline_count: u64,
    /// The value of [`Self::get_last_nonempty_line`] at the end of the discarded bytes.
    last_discarded_nonempty_line: u64,
}

impl<'a> BufferedStream<'a> {
    /// Creates a stream at the start of `reader`.
    pub fn new(reader: &'a mut dyn Read) -> Self {
        Self {
            reader,
            buffer: vec![0; INITIAL_BUFFER_BYTES],
            position: 0,
            end: 0,
            is_at_eof: false,
            discarded_newline_count: 0,
            last_discarded_nonempty_line: 0,
        }
    }

    /// Removes a leading UTF-8 byte-order mark, if any, so that excerpts omit it too. The position
    /// must be 0.
    pub fn skip_byte_order_mark(&mut self) -> io::Result<()> {
        let bom_length = get_utf8_bom_length(self.fill_buffer(MAX_BOM_BYTES)?);
        if bom_length > 0 {
            self.buffer.copy_within(bom_length..self.end, 0);
            self.end -= bom_length;
        }
        Ok(())
    }

    /// Reads until `min_bytes` bytes after the position are buffered or the stream ends, and
    /// returns all buffered bytes after the position.
    #[inline]
    pub fn fill_buffer(&mut self, min_bytes: usize) -> io::Result<&[u8]> {
        while self.end - self.position < min_bytes && !self.is_at_eof {
            self.read_more()?;
        }
        Ok(&self.buffer[self.position..self.end])
    }

    /// Discards all but [`CONTEXT_BYTES`] of the consumed bytes, and reads once from `reader`.
    #[cold]
    fn read_more(&mut self) -> io::Result<()> {
        if self.end == self.buffer.len() {
            self.buffer.resize(MAX_BUFFER_BYTES, 0);
        }
        let discarded_length = self.position.saturating_sub(CONTEXT_BYTES);
        self.discarded_newline_count += count_newlines(&self.buffer[..discarded_length]);
        let nonempty_line = find_last_nonempty_line(
            &self.buffer[..discarded_length],
            self.discarded_newline_count + 1,
        );
        self.last_discarded_nonempty_line =
            nonempty_line.unwrap_or(self.last_discarded_nonempty_line);
        self.buffer.copy_within(discarded_length..self.end, 0);
        self.position -= discarded_length;
        self.end -= discarded_length;
        let read_length = self.reader.read(&mut self.buffer[self.end..])?;
        self.end += read_length;
        self.is_at_eof = read_length == 0;
        Ok(())
    }

    /// Consumes `byte_count` bytes, which must already be buffered.
    #[inline]
    pub fn advance(&mut self, byte_count: usize) {
        self.position += byte_count;
    }

    /// Moves the position back by one byte. [`Self::get_previous_byte`] must be `Some`.
    pub fn step_back(&mut self) {
        self.position -= 1;
    }

    /// Returns the next byte without consuming it, or `None` at the end of the stream.
    #[inline]
    pub fn peek_byte(&mut self) -> io::Result<Option<u8>> {
        Ok(self.fill_buffer(1)?.first().copied())
    }

    /// Returns the last consumed byte, or `None` at the start of the stream.
    pub fn get_previous_byte(&self) -> Option<u8> {
        self.buffer[..self.position].last().copied()
    }

    /// Returns true at the start of the stream and directly after an LF.
    pub fn is_at_line_start(&self) -> bool {
        self.get_previous_byte().is_none_or(|byte| byte == b'\n')
    }

    /// Returns the number of the line that contains the position, starting at 1.
    pub fn get_line_number(&self) -> u64 {
        self.discarded_newline_count + count_newlines(&self.buffer[..self.position]) + 1
    }

    /// Returns the number of the last line with a consumed byte other than CR or LF, or 0 if there
    /// is none.
    pub fn get_last_nonempty_line(&self) -> u64 {
        find_last_nonempty_line(&self.buffer[..self.position], self.get_line_number())
            .unwrap_or(self.last_discarded_nonempty_line)
    }

    /// Consumes bytes while `should_skip` is true. Returns the next byte, or `None` at the end.
    #[inline]
    pub fn skip_while(&mut self, should_skip: impl Fn(u8) -> bool) -> io::Result<Option<u8>> {
        loop {
            let text = self.fill_buffer(1)?;
            let byte_count = text.iter().take_while(|&&byte| should_skip(byte)).count();
            let next_byte = text.get(byte_count).copied();
            self.advance(byte_count);
            if next_byte.is_some() || byte_count == 0 {
                return Ok(next_byte);
            }
        }
    }

    /// Advances this stream and `other` while their bytes are equal, and returns the byte count.
    #[inline]
    pub fn skip_common_prefix(&mut self, other: &mut BufferedStream) -> io::Result<usize> {
        let mut total_length = 0;
        loop {
            let (left, right) = (self.fill_buffer(1)?, other.fill_buffer(1)?);
            let max_length = left.len().min(right.len());
            let common_length = count_common_prefix(left, right);
            total_length += common_length;
            self.advance(common_length);
            other.advance(common_length);
            if common_length < max_length || max_length == 0 {
                return Ok(total_length);
            }
        }
    }

    /// Returns the text around the position, without consuming it.
    pub fn read_excerpt(&mut self) -> io::Result<Excerpt> {
        self.fill_buffer(CONTEXT_BYTES)?;
        let start = self.position.saturating_sub(CONTEXT_BYTES);
        let end = self.end.min(self.position + CONTEXT_BYTES);
        Ok(Excerpt {
            text: self.buffer[start..end].to_vec(),
            offset: self.position - start,
            line_number: self.get_line_number(),
        })
    }
}

fn count_newlines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}

/// Returns the number of the last line of `text` that has a byte other than CR or LF. `last_line`
/// is the number of the line on which `text` ends.
fn find_last_nonempty_line(text: &[u8], last_line: u64) -> Option<u64> {
    let last_text_index = text
        .iter()
        .rposition(|byte| !matches!(byte, b'\r' | b'\n'))?;
    Some(last_line - count_newlines(&text[last_text_index..]))
}

/// Returns the length of the longest common prefix of `left` and `right`.
#[inline]
pub fn count_common_prefix<T: PartialEq>(left: &[T], right: &[T]) -> usize {
    fn count_equal_chunk_items<T: PartialEq, const N: usize>(left: &[T], right: &[T]) -> usize {
        let pairs = left.as_chunks::<N>().0.iter().zip(right.as_chunks::<N>().0);
        pairs
            .take_while(|(left_chunk, right_chunk)| left_chunk == right_chunk)
            .count()
            * N
    }
    let mut common_length = count_equal_chunk_items::<T, 32>(left, right);
    common_length +=
        count_equal_chunk_items::<T, 8>(&left[common_length..], &right[common_length..]);
    common_length + count_equal_chunk_items::<T, 1>(&left[common_length..], &right[common_length..])
}
