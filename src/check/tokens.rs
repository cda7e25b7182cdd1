//! Token-by-token comparison, as text or as numbers within a tolerance.

use std::io;
use std::ops::ControlFlow::{self, Break, Continue};

use super::fast_path::{FastPath, IgnoredWhitespace};
use super::grammar::{TokenGrammar, parse_real};
use super::mismatch::{Difference, MismatchView, build_malformed_answer_error};
use super::numbers::{DecimalParser, NumericTolerance};
use super::stream::{BufferedStream, count_common_prefix};
use super::whitespace::{is_c_whitespace, is_testlib_whitespace};
use crate::problem::{Spacing, TokenOptions};

/// Tokens of at least this length are read in chunks.
pub const LONG_TOKEN_BYTES: usize = 128;

/// The settings of a token-by-token comparison.
pub struct TokenComparer {
    /// For each byte value, whether it separates tokens.
    separators: [bool; 256],
    /// If true, ASCII letter case is ignored.
    pub ignore_case: bool,
    /// Which separators must match between the output and the answer.
    pub spacing: Spacing,
    /// If set, numeric tokens are compared by value within this tolerance.
    pub tolerance: Option<NumericTolerance>,
    /// If set, the comparison stops at a token of the answer that violates this grammar.
    pub grammar: Option<TokenGrammar>,
}

/// The result of comparing one token: `Break` ends the comparison, with the difference if any.
type ComparisonStep = anyhow::Result<ControlFlow<Option<Difference>>>;

/// Ends the comparison with a difference that has the default message.
fn stop_at_difference(view: MismatchView) -> ComparisonStep {
    Ok(Break(Some(view.into())))
}

impl From<TokenOptions> for TokenComparer {
    fn from(options: TokenOptions) -> Self {
        Self {
            separators: std::array::from_fn(|byte| is_c_whitespace(byte as u8)),
            ignore_case: options.ignore_case,
            spacing: options.spacing,
            tolerance: NumericTolerance::from_icpc_bounds(
                options.absolute_tolerance,
                options.relative_tolerance,
            ),
            grammar: None,
        }
    }
}

impl TokenComparer {
    /// Creates a comparer with testlib's separators and no tolerance. Case is ignored only if
    /// `grammar` is [`TokenGrammar::YesNo`].
    pub fn new_testlib(grammar: Option<TokenGrammar>) -> Self {
        Self {
            separators: std::array::from_fn(|byte| is_testlib_whitespace(byte as u8)),
            ignore_case: grammar == Some(TokenGrammar::YesNo),
            spacing: Spacing::None,
            tolerance: None,
            grammar,
        }
    }

    /// Returns the first difference, or `None` if `output` is accepted. Leaves the streams at the
    /// start of the differing tokens, or inside or after them if they are long. Can fail on a long
    /// token of the answer that violates `grammar`.
    pub fn compare_streams(
        &self,
        output: &mut BufferedStream,
        answer: &mut BufferedStream,
    ) -> anyhow::Result<Option<Difference>> {
        let mut fast_path = match self.spacing {
            Spacing::All => FastPath::new(
                |byte| self.is_separator(byte),
                IgnoredWhitespace::None,
                self.ignore_case,
            ),
            _ => FastPath::new(
                |byte| self.is_ignored(byte),
                IgnoredWhitespace::Runs,
                self.ignore_case,
            ),
        };
        let is_valid = |text: &[u8]| {
            (self.grammar).is_none_or(|grammar| grammar.measure_valid_prefix(text) == text.len())
        };
        loop {
            fast_path.skip_equal_prefix(output, answer, is_valid)?;
            if let Break(difference) = self.compare_next_item(output, answer)? {
                return Ok(difference);
            }
        }
    }

    #[inline]
    fn is_separator(&self, byte: u8) -> bool {
        self.separators[usize::from(byte)]
    }

    /// Returns true if `byte` is a separator that `spacing` does not require to match.
    #[inline]
    fn is_ignored(&self, byte: u8) -> bool {
        match self.spacing {
            Spacing::None => self.is_separator(byte),
            Spacing::Lines => self.is_separator(byte) && byte != b'\n',
            Spacing::All => false,
        }
    }

    /// Returns the token at the position of `stream`, truncated to [`LONG_TOKEN_BYTES`].
    #[inline]
    pub fn peek_token<'a>(&self, stream: &'a mut BufferedStream) -> io::Result<&'a [u8]> {
        let text = stream.fill_buffer(LONG_TOKEN_BYTES)?;
        Ok(self.take_until_separator(&text[..text.len().min(LONG_TOKEN_BYTES)]))
    }

    /// Returns the prefix of `text` before its first separator.
    #[inline]
    fn take_until_separator<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        const LOW_BITS: u64 = u64::MAX / 0xff;
        let mut start = 0;
        // Scan eight bytes at a time for the first space or control character.
        while let Some(word) = text[start..].first_chunk() {
            let word = u64::from_le_bytes(*word);
            let control_mask = word.wrapping_sub(LOW_BITS * 0x21) & !word & (LOW_BITS * 0x80);
            if control_mask != 0 {
                start += control_mask.trailing_zeros() as usize / 8;
                break;
            }
            start += 8;
        }
        let separator_index = text[start..]
            .iter()
            .position(|&byte| self.is_separator(byte));
        &text[..separator_index.map_or(text.len(), |separator_index| start + separator_index)]
    }

    /// Compares and consumes the next token or significant separator of both streams.
    #[inline]
    fn compare_next_item(
        &self,
        output: &mut BufferedStream,
        answer: &mut BufferedStream,
    ) -> ComparisonStep {
        let (is_ignored, is_separator) =
            (|byte| self.is_ignored(byte), |byte| self.is_separator(byte));
        match (
            output.skip_while(is_ignored)?,
            answer.skip_while(is_ignored)?,
        ) {
            (Some(output_byte), Some(answer_byte))
                if !is_separator(output_byte) && !is_separator(answer_byte) =>
            {
                self.compare_token_pair(output, answer)
            }
            (None, None) => Ok(Break(None)),
            (output_byte, answer_byte) if output_byte == answer_byte => {
                output.advance(1);
                answer.advance(1);
                Ok(Continue(()))
            }
            _ if self.spacing == Spacing::All => stop_at_difference(MismatchView::Bytes),
            (Some(_), Some(_)) => stop_at_difference(MismatchView::Tokens),
            _ => {
                let extra_byte = output
                    .skip_while(is_separator)?
                    .or(answer.skip_while(is_separator)?);
                Ok(Break(extra_byte.map(|_| MismatchView::Tokens.into())))
            }
        }
    }

    /// Compares the tokens at which both streams are positioned, and consumes them if they match.
    #[inline]
    fn compare_token_pair(
        &self,
        output: &mut BufferedStream,
        answer: &mut BufferedStream,
    ) -> ComparisonStep {
        let (actual, expected) = (self.peek_token(output)?, self.peek_token(answer)?);
        let lengths = (actual.len(), expected.len());
        if lengths.0.max(lengths.1) == LONG_TOKEN_BYTES {
            return self.compare_long_token_pair(output, answer);
        }
        if let Some(tolerance) = &self.tolerance
            && let Some(expected_value) = parse_real(expected)
                .filter(|&expected_value| tolerance.is_comparable(expected_value))
        {
            let parse_decimals = || [actual, expected].map(DecimalParser::from_token);
            if let Some(note) = describe_number_mismatch(
                tolerance,
                parse_real(actual),
                expected_value,
                parse_decimals,
            ) {
                return Ok(Break(Some(Difference::with_note(
                    MismatchView::Tokens,
                    note,
                ))));
            }
        } else if !self.is_same_text(actual, expected)
            || self
                .grammar
                .is_some_and(|grammar| !grammar.accepts_token(expected))
        {
            return stop_at_difference(MismatchView::Tokens);
        }
        output.advance(lengths.0);
        answer.advance(lengths.1);
        Ok(Continue(()))
    }

    #[inline]
    fn is_same_text(&self, left: &[u8], right: &[u8]) -> bool {
        left == right || (self.ignore_case && left.eq_ignore_ascii_case(right))
    }

    /// Compares two tokens, of which at least one has [`LONG_TOKEN_BYTES`] or more bytes. The
    /// streams cannot be rewound, so one pass both compares the text and parses the numbers.
    #[cold]
    fn compare_long_token_pair(
        &self,
        output: &mut BufferedStream,
        answer: &mut BufferedStream,
    ) -> ComparisonStep {
        // No valid integer, YES or NO is this long.
        if self.grammar.is_some() && self.tolerance.is_none() {
            return stop_at_difference(MismatchView::Tokens);
        }
        let mut prefix_parser = DecimalParser::default();
        let is_same = loop {
            let (actual, expected) = (output.fill_buffer(1)?, answer.fill_buffer(1)?);
            let max_length = actual.len().min(expected.len()).min(16 * LONG_TOKEN_BYTES);
            let (actual, expected) = (
                self.take_until_separator(&actual[..max_length]),
                self.take_until_separator(&expected[..max_length]),
            );
            let common_length = match self.ignore_case {
                _ if self.is_same_text(actual, expected) => actual.len(),
                true => (actual.iter().zip(expected))
                    .take_while(|(left, right)| left.eq_ignore_ascii_case(right))
                    .count(),
                false => count_common_prefix(actual, expected),
            };
            if self.tolerance.is_some() {
                prefix_parser.push_bytes(&expected[..common_length]);
            }
            output.advance(common_length);
            answer.advance(common_length);
            if common_length < max_length || max_length == 0 {
                break self.peek_token(output)?.is_empty() && self.peek_token(answer)?.is_empty();
            }
        };
        if let Some(tolerance) = &self.tolerance {
            let expected = self.read_number_suffix(answer, prefix_parser)?;
            if let Some(expected_value) = expected
                .to_f64()
                .filter(|&expected_value| tolerance.is_comparable(expected_value))
            {
                let actual = self.read_number_suffix(output, prefix_parser)?;
                let note =
                    describe_number_mismatch(tolerance, actual.to_f64(), expected_value, || {
                        [actual, expected]
                    });
                let difference =
                    note.map(|note| Difference::with_note(MismatchView::LongTokens, note));
                return Ok(difference.map_or(Continue(()), |difference| Break(Some(difference))));
            } else if let Some(grammar) = self.grammar {
                return Err(build_malformed_answer_error(answer, grammar));
            }
        }
        match is_same {
            true => Ok(Continue(())),
            false => stop_at_difference(MismatchView::LongTokens),
        }
    }

    /// Feeds `parser` from `stream` until the token ends or can no longer be a number.
    pub fn read_number_suffix(
        &self,
        stream: &mut BufferedStream,
        mut parser: DecimalParser,
    ) -> io::Result<DecimalParser> {
        loop {
            let chunk = self.peek_token(stream)?;
            parser.push_bytes(chunk);
            if chunk.is_empty() || parser.is_invalid() {
                return Ok(parser);
            }
            let length = chunk.len();
            stream.advance(length);
        }
    }
}

/// Returns the reason why `actual` is not within `tolerance` of `expected`, or `None` if it is.
/// `actual` is `None` if the output's token is not a number.
#[inline]
fn describe_number_mismatch(
    tolerance: &NumericTolerance,
    actual: Option<f64>,
    expected: f64,
    parse_decimals: impl Fn() -> [DecimalParser; 2],
) -> Option<String> {
    match actual.filter(|&actual| tolerance.is_comparable(actual)) {
        Some(actual) if tolerance.accepts_value(actual, expected, parse_decimals) => None,
        Some(actual) => Some(tolerance.describe_error(actual, expected)),
        None => Some("not a finite decimal number".into()),
    }
}
