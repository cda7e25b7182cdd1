//! The text of a stream around a mismatch, and its formatting for a one-line message.

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::whitespace::{is_c_whitespace, is_noip_trailing_whitespace};
use crate::base::text;

/// A message quotes lines up to this length in full. For longer lines it quotes only the token that
/// differs.
pub(super) const MAX_SHORT_LINE_BYTES: usize = 24;

/// The bytes of an output or an answer around the position of a mismatch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Excerpt {
    /// The bytes before and after the position.
    pub text: Vec<u8>,
    /// The position, as an index into `text`. It equals `text.len()` if the stream ended there.
    pub offset: usize,
    /// The number of the line that contains the position, starting at 1.
    pub line_number: u64,
}

impl Excerpt {
    /// Returns the parts of the current line before and after `offset`, without the LF.
    pub fn split_current_line(&self) -> (&[u8], &[u8]) {
        split_at_offset(&self.text, self.offset, |&byte| byte == b'\n')
    }

    /// Returns at most the last `max_bytes` bytes of `text`, without splitting a UTF-8 character.
    pub fn take_suffix(text: &[u8], max_bytes: usize) -> &[u8] {
        let Some(start) = text.len().checked_sub(max_bytes).filter(|&start| start > 0) else {
            return text;
        };
        let continuation_bytes = text[start..]
            .iter()
            .take(3)
            .take_while(|&&byte| byte & 0xc0 == 0x80);
        &text[start + continuation_bytes.count()..]
    }

    /// Formats the token at `offset`, or returns `None` if there is none before the end of the
    /// line. A token that ends at `offset` counts only if `is_inside` is true.
    pub(super) fn format_token(&self, is_inside: bool) -> Option<String> {
        let (before, after) =
            split_at_offset(&self.text, self.offset, |&byte| is_c_whitespace(byte));
        match self.text.get(self.offset) {
            _ if !after.is_empty() || (is_inside && !before.is_empty()) => {
                Some(format_truncated(before, after))
            }
            None | Some(b'\n') => None,
            // VT and FF are whitespace in C, but tokens in testlib.
            Some(&byte) => Some(text::escape_nonprintable([byte])),
        }
    }

    /// Returns [`Self::format_token`], or a description of what is there instead of a token.
    pub(super) fn describe_token(&self, is_inside: bool) -> String {
        self.format_token(is_inside)
            .unwrap_or_else(|| self.describe_missing_text(QuoteExtent::NextToken))
    }

    /// Returns the current line in quotes, including its line ending, or a description of the end
    /// of the stream if the line is empty there.
    pub(super) fn describe_bytes(&self) -> String {
        let (before, after) = self.split_current_line();
        let end = self.text.len().min(self.offset + after.len() + 1);
        match &self.text[self.offset..end] {
            [] if self.text.is_empty() => "no output".into(),
            [] if before.is_empty() => "the end of the output".into(),
            after => format!("\"{}\"", format_truncated(before, after)),
        }
    }

    /// Returns the length in bytes of the current line, as far as `text` contains it.
    pub(super) fn get_line_length(&self) -> usize {
        let (before, after) = self.split_current_line();
        before.len() + after.len()
    }

    /// Returns the index at which the two streams diverged, which is before any whitespace that the
    /// comparer skipped as possibly trailing.
    fn find_divergence_offset(&self) -> usize {
        let before = self.text[..self.offset].iter().rev();
        self.offset
            - before
                .take_while(|&&byte| is_noip_trailing_whitespace(byte))
                .count()
    }

    /// Returns true if the byte at which the streams diverged belongs to a token.
    pub(super) fn diverges_inside_token(&self) -> bool {
        let next = self.text.get(self.find_divergence_offset());
        next.is_some_and(|byte| !byte.is_ascii_whitespace())
    }

    /// Formats the line or token that `extent` selects, escaped and truncated for a message.
    pub(super) fn describe_extent(&self, extent: QuoteExtent) -> String {
        let (before, after) = match extent {
            QuoteExtent::Line => self.split_current_line(),
            QuoteExtent::CurrentToken => split_at_offset(
                &self.text,
                self.find_divergence_offset(),
                u8::is_ascii_whitespace,
            ),
            QuoteExtent::NextToken => {
                split_at_offset(&self.text[self.offset..], 0, u8::is_ascii_whitespace)
            }
        };
        let prefix = Self::take_suffix(before, MAX_SHORT_LINE_BYTES);
        let quote = [prefix, after].concat();
        let quote = quote.trim_end_with(|character| {
            u8::try_from(character).is_ok_and(is_noip_trailing_whitespace)
        });
        let display_text =
            text::truncate_end(&text::escape_nonprintable(quote), 2 * MAX_SHORT_LINE_BYTES);
        match quote {
            [] => self.describe_missing_text(extent),
            _ if prefix.len() < before.len() => format!("…{display_text}"),
            _ if quote.contains(&b' ') => format!("\"{display_text}\""),
            _ => display_text,
        }
    }

    /// Describes the whitespace or the end of the stream at `offset`, where there is no text to
    /// quote.
    pub(super) fn describe_missing_text(&self, extent: QuoteExtent) -> String {
        match self.text.get(self.offset) {
            None if self.text.trim().is_empty() && self.text.len() < MAX_SHORT_LINE_BYTES => {
                "no output"
            }
            None => "the end of the output",
            Some(b'\n') if extent == QuoteExtent::Line => "an empty line",
            Some(b'\n') => "the end of the line",
            Some(b'\t') => "a tab",
            Some(_) => "white space",
        }
        .into()
    }
}

/// The part of each excerpt that a message quotes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum QuoteExtent {
    /// The whole line.
    Line,
    /// The token inside which the streams diverge.
    CurrentToken,
    /// The token after the last one that is equal in both streams.
    NextToken,
}

/// Joins `before` and `after`, escapes them, and truncates both ends to fit a message.
fn format_truncated(before: &[u8], after: &[u8]) -> String {
    let prefix = Excerpt::take_suffix(before, MAX_SHORT_LINE_BYTES);
    let display_text = text::truncate_end(
        &text::escape_nonprintable([prefix, after].concat()),
        2 * MAX_SHORT_LINE_BYTES,
    );
    format!(
        "{}{display_text}",
        if prefix.len() < before.len() {
            "…"
        } else {
            ""
        }
    )
}

/// Returns the bytes of `text` before and after `offset`, up to the nearest byte on each side that
/// satisfies `is_boundary`.
fn split_at_offset(
    text: &[u8],
    offset: usize,
    is_boundary: impl Fn(&u8) -> bool,
) -> (&[u8], &[u8]) {
    let (before, after) = text.split_at(offset);
    let before = before.rsplit(&is_boundary).next().unwrap_or_default();
    (before, after.split(&is_boundary).next().unwrap_or_default())
}
