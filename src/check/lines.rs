//! Line-by-line comparisons: the rules of NOIP, Hydro and testlib's `fcmp`, and exact bytes.
//!
//! Each function returns `None` if the output is accepted. Otherwise it leaves both streams at the
//! difference.

use std::io;

use super::fast_path::{FastPath, IgnoredWhitespace};
use super::mismatch::{Difference, MismatchView};
use super::stream::BufferedStream;
use super::whitespace::{is_noip_trailing_whitespace, is_testlib_whitespace};
use crate::base::text;

/// After two lines with different endings, the [`FastPath`] is tried only if fewer identical bytes
/// than this preceded the difference. Longer runs are faster to compare directly.
const FAST_PATH_LINE_BYTES: usize = 24;

/// Compares lines, ignoring trailing whitespace on each line and blank lines at the end.
pub fn compare_noip(
    output: &mut BufferedStream,
    answer: &mut BufferedStream,
) -> io::Result<Option<Difference>> {
    Ok(
        (!match_trimmed_lines(output, answer, is_noip_trailing_whitespace)?)
            .then(|| MismatchView::Lines.into()),
    )
}

/// Compares lines, ignoring trailing spaces, tabs and CRs. Empty lines at the end are ignored, but
/// a last line that contains only whitespace is counted.
pub fn compare_hydro(
    output: &mut BufferedStream,
    answer: &mut BufferedStream,
) -> io::Result<Option<Difference>> {
    if !match_trimmed_lines(output, answer, |byte| matches!(byte, b' ' | b'\t' | b'\r'))? {
        return classify_difference(output, answer);
    }
    let line_counts = [
        answer.get_last_nonempty_line(),
        output.get_last_nonempty_line(),
    ];
    Ok(compare_line_counts(
        line_counts,
        "; a last line of only whitespace counts",
    ))
}

/// Compares lines, ignoring only trailing CRs and a missing final LF.
pub fn compare_strict(
    output: &mut BufferedStream,
    answer: &mut BufferedStream,
) -> io::Result<Option<Difference>> {
    if !match_trimmed_lines(output, answer, |byte| byte == b'\r')? {
        return classify_difference(output, answer);
    }
    let count_lines =
        |stream: &BufferedStream| stream.get_line_number() - u64::from(stream.is_at_line_start());
    let line_counts = [count_lines(answer), count_lines(output)];
    Ok(compare_line_counts(
        line_counts,
        "; an empty last line counts",
    ))
}

/// Compares all bytes exactly.
pub fn compare_exact(
    output: &mut BufferedStream,
    answer: &mut BufferedStream,
) -> io::Result<Option<Difference>> {
    output.skip_common_prefix(answer)?;
    match (output.peek_byte()?, answer.peek_byte()?) {
        (None, None) => Ok(None),
        _ => classify_difference(output, answer),
    }
}

/// Accepts an output that starts with the answer's lines, ended by LF or CRLF, and has only
/// whitespace after them.
pub fn compare_fcmp(
    output: &mut BufferedStream,
    answer: &mut BufferedStream,
) -> io::Result<Option<Difference>> {
    let mut fast_path = FastPath::new(|byte| byte == b'\r', IgnoredWhitespace::OneTrailing, false);
    loop {
        let common_length = output.skip_common_prefix(answer)?;
        // A CR before an LF belongs to the line ending, so it must be read again.
        let next_bytes = [output.peek_byte()?, answer.peek_byte()?];
        if common_length > 0
            && answer.get_previous_byte() == Some(b'\r')
            && next_bytes.contains(&Some(b'\n'))
        {
            output.step_back();
            answer.step_back();
        }
        // testlib does not count the answer's last line if that is empty.
        let is_answer_finished =
            answer.is_at_line_start() && matches!(answer.fill_buffer(3)?, b"" | b"\n" | b"\r\n");
        match (peek_line_ending(output)?, peek_line_ending(answer)?) {
            _ if is_answer_finished => break,
            (Some(_), Some(0)) => break,
            (Some(output_length), Some(answer_length)) => {
                output.advance(output_length);
                answer.advance(answer_length);
            }
            _ => return classify_difference(output, answer),
        }
        if common_length < FAST_PATH_LINE_BYTES {
            fast_path.skip_equal_prefix(output, answer, |_| true)?;
        }
    }
    answer.skip_while(is_testlib_whitespace)?;
    Ok(output
        .skip_while(is_testlib_whitespace)?
        .map(|_| MismatchView::Lines.into()))
}

/// Returns the length of the line ending that comes next: 0 at the end of `stream`, and `None` if
/// other text comes next.
fn peek_line_ending(stream: &mut BufferedStream) -> io::Result<Option<usize>> {
    Ok(match stream.fill_buffer(2)? {
        [] => Some(0),
        [b'\n', ..] => Some(1),
        [b'\r', b'\n', ..] => Some(2),
        _ => None,
    })
}

/// Returns true if the lines are equal apart from trailing `is_ignored` bytes and blank lines at
/// the end. Leaves both streams at the difference, or at their ends if there is none.
fn match_trimmed_lines(
    output: &mut BufferedStream,
    answer: &mut BufferedStream,
    is_ignored: impl Fn(u8) -> bool + Copy,
) -> io::Result<bool> {
    let is_ignored_or_newline = |byte| is_ignored(byte) || byte == b'\n';
    let mut fast_path = FastPath::new(is_ignored, IgnoredWhitespace::Trailing, false);
    loop {
        // At the first differing byte, only ignored bytes may remain on both lines.
        let common_length = output.skip_common_prefix(answer)?;
        match (
            output.skip_while(is_ignored)?,
            answer.skip_while(is_ignored)?,
        ) {
            (Some(b'\n'), Some(b'\n')) => {
                output.advance(1);
                answer.advance(1);
            }
            (None, _) => return Ok(answer.skip_while(is_ignored_or_newline)?.is_none()),
            (_, None) => return Ok(output.skip_while(is_ignored_or_newline)?.is_none()),
            _ => return Ok(false),
        }
        if common_length < FAST_PATH_LINE_BYTES {
            fast_path.skip_equal_prefix(output, answer, |_| true)?;
        }
    }
}

/// Returns the difference at the current positions, which is never `None`. It uses
/// [`MismatchView::Bytes`] if either stream is at a space, a control character or its end, which
/// the line view would hide.
pub fn classify_difference(
    output: &mut BufferedStream,
    answer: &mut BufferedStream,
) -> io::Result<Option<Difference>> {
    let next_bytes = [output.peek_byte()?, answer.peek_byte()?];
    let is_visible = next_bytes.iter().all(|&byte| byte > Some(b' '));
    Ok(Some(
        if is_visible {
            MismatchView::Lines
        } else {
            MismatchView::Bytes
        }
        .into(),
    ))
}

/// Returns a difference if the line counts are unequal. `explanation` is appended to its message.
fn compare_line_counts([expected, actual]: [u64; 2], explanation: &str) -> Option<Difference> {
    (expected != actual).then(|| {
        let expected = text::format_count(expected as usize, "line");
        Difference::with_message(
            MismatchView::Bytes,
            format!("expected {expected}, found {actual}{explanation}"),
        )
    })
}
