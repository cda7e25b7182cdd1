//! The two text comparisons of the Lemon judge. Both compare chunks of a line or a token, and end a
//! line at LF, CR or CRLF.
//!
//! Each returns `None` if the output is accepted. Otherwise it leaves both streams at the
//! difference.

use std::io;

use super::lines::classify_difference;
use super::mismatch::{Difference, MismatchView};
use super::stream::{BufferedStream, count_common_prefix};
use super::whitespace::is_c_whitespace;

/// Lemon does not compare the separator that follows a chunk of this length.
const MAX_CHUNK_BYTES: usize = 32;

/// The bytes before the next separator, up to [`MAX_CHUNK_BYTES`] of them.
struct LemonChunk<'a> {
    bytes: &'a [u8],
    /// True if the end of the stream terminated the chunk.
    is_at_end: bool,
}

/// Compares lines exactly. The output must have every line ending of the answer, apart from a
/// leading one, and may have more at its start and end.
pub fn compare_lines(
    output: &mut BufferedStream,
    answer: &mut BufferedStream,
) -> io::Result<Option<Difference>> {
    loop {
        skip_line_ending(output)?;
        skip_line_ending(answer)?;
        // A chunk ends before each line ending, so equal lines need no chunking.
        let common = peek_common_prefix(output, answer)?;
        let last_line_ending = common.iter().rposition(|&byte| is_line_ending(byte));
        if let Some(index) = last_line_ending {
            let length = index - usize::from(common[..=index].ends_with(b"\r\n"));
            advance_both(output, answer, length);
            continue;
        }
        let length = common.len().saturating_sub(1) / MAX_CHUNK_BYTES * MAX_CHUNK_BYTES;
        advance_both(output, answer, length);

        let actual = peek_chunk(output, is_line_ending)?;
        let expected = peek_chunk(answer, is_line_ending)?;
        let length = count_common_prefix(actual.bytes, expected.bytes);
        let is_equal = actual.bytes == expected.bytes && (!actual.is_at_end || expected.is_at_end);
        let is_finished = actual.is_at_end;
        advance_both(output, answer, length);
        if !is_equal {
            // The line view assumes equal line numbers, which a CR or a leading LF changes.
            return match output.get_line_number() == answer.get_line_number() {
                true => classify_difference(output, answer),
                false => Ok(Some(MismatchView::Bytes.into())),
            };
        } else if is_finished {
            return Ok(None);
        }
    }
}

/// Compares tokens, and the number of the line that each is on.
pub fn compare_tokens(
    output: &mut BufferedStream,
    answer: &mut BufferedStream,
) -> io::Result<Option<Difference>> {
    loop {
        // Equal bytes up to the end of a token are equal tokens on equal lines.
        let common = peek_common_prefix(output, answer)?;
        let is_token_end =
            |&[last, next]: &[u8; 2]| !is_c_whitespace(last) && is_c_whitespace(next);
        let length = match common.array_windows().rposition(is_token_end) {
            Some(index) => index + 1,
            None if common.first().is_some_and(|&byte| is_c_whitespace(byte)) => 0,
            None => common.len() / MAX_CHUNK_BYTES * MAX_CHUNK_BYTES,
        };
        advance_both(output, answer, length);

        let is_same_line = skip_whitespace(output)? == skip_whitespace(answer)?;
        let actual = peek_chunk(output, is_c_whitespace)?;
        let expected = peek_chunk(answer, is_c_whitespace)?;
        let length = actual.bytes.len();
        if actual.bytes != expected.bytes {
            return Ok(Some(MismatchView::Tokens.into()));
        } else if actual.is_at_end && expected.is_at_end {
            return Ok(None);
        } else if !is_same_line {
            let message = format!(
                "the line breaks differ; the answer has this token on line {}",
                answer.get_line_number()
            );
            return Ok(Some(Difference::with_message(
                MismatchView::Tokens,
                message,
            )));
        }
        advance_both(output, answer, length);
    }
}

fn is_line_ending(byte: u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

fn advance_both(output: &mut BufferedStream, answer: &mut BufferedStream, length: usize) {
    output.advance(length);
    answer.advance(length);
}

/// Returns the longest common prefix of the buffered bytes of both streams, without consuming it.
fn peek_common_prefix<'a>(
    output: &'a mut BufferedStream,
    answer: &mut BufferedStream,
) -> io::Result<&'a [u8]> {
    let (actual, expected) = (output.fill_buffer(1)?, answer.fill_buffer(1)?);
    Ok(&actual[..count_common_prefix(actual, expected)])
}

/// Returns the next chunk of `stream` without consuming it.
fn peek_chunk<'a>(
    stream: &'a mut BufferedStream,
    is_separator: impl Fn(u8) -> bool,
) -> io::Result<LemonChunk<'a>> {
    let buffered = stream.fill_buffer(MAX_CHUNK_BYTES)?;
    let bytes = buffered.iter().take(MAX_CHUNK_BYTES);
    let length = bytes.take_while(|&&byte| !is_separator(byte)).count();
    Ok(LemonChunk {
        bytes: &buffered[..length],
        is_at_end: length == buffered.len() && length < MAX_CHUNK_BYTES,
    })
}

/// Consumes one LF, CR or CRLF. Returns false if none came next.
fn skip_line_ending(stream: &mut BufferedStream) -> io::Result<bool> {
    let length = match stream.fill_buffer(2)? {
        [b'\r', b'\n', ..] => 2,
        [b'\r' | b'\n', ..] => 1,
        _ => 0,
    };
    stream.advance(length);
    Ok(length > 0)
}

/// Consumes whitespace, and returns the number of line endings in it.
fn skip_whitespace(stream: &mut BufferedStream) -> io::Result<u64> {
    let mut line_count = 0;
    loop {
        stream.skip_while(|byte| is_c_whitespace(byte) && !is_line_ending(byte))?;
        if !skip_line_ending(stream)? {
            return Ok(line_count);
        }
        line_count += 1;
    }
}
