//! Parsing of a P3956 input into a board.

use std::ops::RangeInclusive;

use bstr::ByteSlice;

use super::board::{Chessboard, Colour, MAX_BOARD_SIZE};
use super::grid::Cell;
use crate::base::encoding::get_utf8_bom_length;
use crate::builtin::interface::ValidationError;

/// The length to which an error message truncates an unexpected token.
const MAX_QUOTE_BYTES: usize = 20;

/// How strictly the parser checks whitespace and number formats.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ParseMode {
    /// Requires single spaces, a line feed after every line, and numbers without leading zeros.
    Strict,
    /// Accepts any whitespace between numbers, leading zeros, and a UTF-8 byte-order mark.
    Lenient,
}

/// Parses `input`. Fails if it is malformed, lists a cell twice, or leaves the start uncoloured.
pub fn parse_board(input: &[u8], mode: ParseMode) -> Result<Chessboard, ValidationError> {
    let mut scanner = InputScanner::new(input, mode);
    let size = scanner.read_number("m", 1..=MAX_BOARD_SIZE)?;
    scanner.expect_space()?;
    let cell_count = scanner.read_number("n", 1..=size * size)?;
    scanner.expect_line_feed()?;

    let mut board = Chessboard::new_uncoloured(size);
    for _ in 0..cell_count {
        let x = scanner.read_number("x", 1..=size)?;
        scanner.expect_space()?;
        let y = scanner.read_number("y", 1..=size)?;
        scanner.expect_space()?;
        let colour = Colour::from_parity(scanner.read_number("c", 0..=1)?);
        if board[Cell::new(x - 1, y - 1)].replace(colour).is_some() {
            return Err(scanner.build_error(format!("cell ({x},{y}) is listed twice")));
        }
        scanner.expect_line_feed()?;
    }
    scanner.expect_end()?;

    if board[Cell::START].is_none() {
        return Err(build_board_error("cell (1,1) must be coloured".into()));
    }
    Ok(board)
}

/// Returns an error about the board as a whole. It is attributed to line 1, which declares the
/// board.
pub fn build_board_error(reason: String) -> ValidationError {
    ValidationError { line: 1, reason }
}

/// A cursor over the input that tracks the line number for error messages.
struct InputScanner<'a> {
    remaining: &'a [u8],
    line_number: usize,
    mode: ParseMode,
}

impl<'a> InputScanner<'a> {
    fn new(input: &'a [u8], mode: ParseMode) -> Self {
        let remaining = match mode {
            ParseMode::Strict => input,
            ParseMode::Lenient => &input[get_utf8_bom_length(input)..],
        };
        Self {
            remaining,
            line_number: 1,
            mode,
        }
    }

    /// Consumes a number that must be in `range`. `name` is its name in the statement.
    fn read_number(
        &mut self,
        name: &str,
        range: RangeInclusive<usize>,
    ) -> Result<usize, ValidationError> {
        self.skip_whitespace_if_lenient();
        let token = self.peek_token();
        let Some(value) = parse_digits(token).filter(|value| range.contains(value)) else {
            let (min, max) = range.into_inner();
            return Err(self.build_unexpected_text_error(&format!("{name} from {min} to {max}")));
        };
        if self.mode == ParseMode::Strict && matches!(token, [b'0', _, ..]) {
            return Err(self.build_unexpected_text_error(&format!("{name} without leading zeros")));
        }
        self.advance(token.len());
        Ok(value)
    }

    fn expect_space(&mut self) -> Result<(), ValidationError> {
        self.expect_separator(b' ', "a space")
    }

    fn expect_line_feed(&mut self) -> Result<(), ValidationError> {
        self.expect_separator(b'\n', "a line feed")
    }

    /// In strict mode, consumes `byte` or fails with an error that calls it `name`.
    fn expect_separator(&mut self, byte: u8, name: &str) -> Result<(), ValidationError> {
        if self.mode == ParseMode::Strict {
            if self.remaining.first() != Some(&byte) {
                return Err(self.build_unexpected_text_error(name));
            }
            self.advance(1);
        }
        Ok(())
    }

    /// Fails if any input remains, other than whitespace in lenient mode.
    fn expect_end(&mut self) -> Result<(), ValidationError> {
        self.skip_whitespace_if_lenient();
        match self.remaining {
            [] => Ok(()),
            _ => Err(self.build_unexpected_text_error("nothing after the n cells")),
        }
    }

    fn skip_whitespace_if_lenient(&mut self) {
        if self.mode == ParseMode::Lenient {
            self.advance(self.remaining.len() - self.remaining.trim_ascii_start().len());
        }
    }

    fn advance(&mut self, length: usize) {
        let (consumed, remaining) = self.remaining.split_at(length);
        self.line_number += consumed.iter().filter(|&&byte| byte == b'\n').count();
        self.remaining = remaining;
    }

    /// Returns the bytes before the next whitespace, without consuming them.
    fn peek_token(&self) -> &'a [u8] {
        let length = self.remaining.iter().position(u8::is_ascii_whitespace);
        &self.remaining[..length.unwrap_or(self.remaining.len())]
    }

    /// Returns the error "expected `expected`, found …" for the text at the cursor.
    fn build_unexpected_text_error(&self, expected: &str) -> ValidationError {
        self.build_error(format!(
            "expected {expected}, found {}",
            self.describe_next_text()
        ))
    }

    /// Names the whitespace or the end of input at the cursor, or quotes the token there.
    fn describe_next_text(&self) -> String {
        match self.remaining {
            [] => "the end of the input".into(),
            [b' ', ..] => "a space".into(),
            [b'\t', ..] => "a tab".into(),
            [b'\n', ..] => "a line feed".into(),
            [b'\r', ..] => "a carriage return".into(),
            [b'\x0C', ..] => "a form feed".into(),
            remaining if get_utf8_bom_length(remaining) > 0 => "a byte-order mark".into(),
            _ => match self.peek_token().split_at_checked(MAX_QUOTE_BYTES) {
                Some((prefix, [_, ..])) => format!("{:?}...", prefix.as_bstr()),
                _ => format!("{:?}", self.peek_token().as_bstr()),
            },
        }
    }

    fn build_error(&self, reason: String) -> ValidationError {
        ValidationError {
            line: self.line_number,
            reason,
        }
    }
}

/// Parses `token` as decimal digits. Returns `None` if it is empty, has another byte, or overflows.
fn parse_digits(token: &[u8]) -> Option<usize> {
    if token.is_empty() {
        return None;
    }
    token.iter().try_fold(0_usize, |value, &byte| {
        let digit = char::from(byte).to_digit(10)?;
        value.checked_mul(10)?.checked_add(digit as usize)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn get_error_message(input: &str, mode: ParseMode) -> String {
        parse_board(input.as_bytes(), mode).unwrap_err().to_string()
    }

    #[test]
    fn irregular_whitespace_bom_and_leading_zeros_fail_only_in_strict_mode() {
        let expected_board = parse_board(b"2 1\n1 1 0\n", ParseMode::Strict);
        assert_eq!(
            expected_board,
            Ok(Chessboard::from_cells(2, [(Cell::START, Colour::Red)]))
        );
        #[rustfmt::skip]
        let cases = [
            ("\u{FEFF}2 1\n1 1 0\n", "line 1: expected m from 1 to 1000, found a byte-order mark"),
            ("2  1\n1 1 0\n", "line 1: expected n from 1 to 4, found a space"),
            ("2\t1\n1 1 0\n", "line 1: expected a space, found a tab"),
            ("2 1\r\n1 1 0\r\n", "line 1: expected a line feed, found a carriage return"),
            ("2 1\n\n1 1 0\n", "line 2: expected x from 1 to 2, found a line feed"),
            ("2 1\n1 1 0 \n", "line 2: expected a line feed, found a space"),
            ("2 1\n1 1 00\n", "line 2: expected c without leading zeros, found \"00\""),
            ("2 1\n1 1 0", "line 2: expected a line feed, found the end of the input"),
            ("2 1\n1 1 0\n\n", "line 3: expected nothing after the n cells, found a line feed"),
        ];
        for (input, message) in cases {
            assert_eq!(get_error_message(input, ParseMode::Strict), message);
            assert_eq!(
                parse_board(input.as_bytes(), ParseMode::Lenient),
                expected_board,
                "{input:?}"
            );
        }
    }

    #[test]
    fn invalid_input_fails_in_both_modes() {
        #[rustfmt::skip]
        let cases = [
            ("", "line 1: expected m from 1 to 1000, found the end of the input"),
            ("0 1\n", "line 1: expected m from 1 to 1000, found \"0\""),
            ("1001 1\n", "line 1: expected m from 1 to 1000, found \"1001\""),
            ("2 5\n", "line 1: expected n from 1 to 4, found \"5\""),
            ("2 999999999999999999999\n", "line 1: expected n from 1 to 4, found \"99999999999999999999\"..."),
            ("2 1\n+1 1 0\n", "line 2: expected x from 1 to 2, found \"+1\""),
            ("2 1\n1 3 0\n", "line 2: expected y from 1 to 2, found \"3\""),
            ("2 1\n1 1 2\n", "line 2: expected c from 0 to 1, found \"2\""),
            ("2 1\n1 1 red\n", "line 2: expected c from 0 to 1, found \"red\""),
            ("2 2\n1 1 0\n", "line 3: expected x from 1 to 2, found the end of the input"),
            ("2 2\n1 1 0\n1 1 0\n", "line 3: cell (1,1) is listed twice"),
            ("2 1\n1 1 0\n2 2 0\n", "line 3: expected nothing after the n cells, found \"2\""),
            ("2 1\n2 2 0\n", "line 1: cell (1,1) must be coloured"),
        ];
        for (input, message) in cases {
            assert_eq!(get_error_message(input, ParseMode::Strict), message);
            assert_eq!(get_error_message(input, ParseMode::Lenient), message);
        }
    }
}
