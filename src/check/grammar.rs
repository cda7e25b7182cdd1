//! The token syntax of testlib's standard checkers: state machines, and parsers for single tokens.

use std::sync::LazyLock;

use super::whitespace::is_testlib_whitespace;

/// The number of digits in `i64::MAX`. A shorter token cannot overflow.
const MAX_INTEGER_DIGITS: usize = 19;

/// The width of one state's field in a row of a [`TransitionTable`].
const STATE_BITS: usize = 6;

/// The syntax that a testlib checker requires of each token.
#[derive(Clone, Copy, PartialEq)]
pub enum TokenGrammar {
    /// A signed 64-bit integer in canonical form: no `+`, no leading zeros and no `-0`.
    Integer,
    /// A real number in decimal or exponent notation.
    Real,
    /// `YES` or `NO`, in any letter case.
    YesNo,
}

/// The state of a [`TokenGrammar`]'s state machine after a prefix of a token.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum TokenState {
    /// No byte has been read.
    #[default]
    Start,
    /// No valid token has this prefix.
    Invalid,
    /// After the leading sign.
    Sign,
    /// After a digit of the integer part.
    IntegerPart,
    /// After a decimal point that no digit precedes.
    LeadingPoint,
    /// After a decimal point and at least one digit, in either order.
    Fraction,
    /// After `e` or `E`.
    ExponentMarker,
    /// After the sign of the exponent.
    ExponentSign,
    /// After a digit of the exponent.
    Exponent,
    /// After the `y` of `yes`.
    AfterY,
    /// After the `ye` of `yes`.
    AfterYe,
    /// After the `n` of `no`.
    AfterN,
    /// After a valid token that no byte can extend.
    Complete,
}

use TokenState::*;

/// One row for each byte value. In a row, the field of each state holds the bit offset of the next
/// state's field, so a transition is a single shift.
type TransitionTable = [u64; 256];

impl TokenState {
    /// Returns true if a token may end in this state.
    pub fn is_accepting(self) -> bool {
        matches!(self, IntegerPart | Fraction | Exponent | Complete)
    }
}

impl TokenGrammar {
    /// Returns a noun phrase for a valid token, for use after "expected" in a message.
    pub fn describe_token(self) -> &'static str {
        match self {
            Self::Integer => "a 64-bit integer",
            Self::Real => "a number",
            Self::YesNo => "YES or NO",
        }
    }

    /// Returns the state that follows `state` when the token continues with `byte`.
    #[inline]
    pub fn get_next_state(self, state: TokenState, byte: u8) -> TokenState {
        match (self, state, byte) {
            (Self::Integer, Start, b'-') => Sign,
            (Self::Integer, Start, b'0') => Complete,
            (Self::Integer, Start | Sign, b'1'..=b'9') => IntegerPart,
            (Self::Integer, IntegerPart, b'0'..=b'9') => IntegerPart,
            (Self::Real, Start, b'+' | b'-') => Sign,
            (Self::Real, Start | Sign | IntegerPart, b'0'..=b'9') => IntegerPart,
            (Self::Real, Start | Sign, b'.') => LeadingPoint,
            (Self::Real, IntegerPart, b'.') => Fraction,
            (Self::Real, LeadingPoint | Fraction, b'0'..=b'9') => Fraction,
            (Self::Real, IntegerPart | Fraction, b'e' | b'E') => ExponentMarker,
            (Self::Real, ExponentMarker, b'+' | b'-') => ExponentSign,
            (Self::Real, ExponentMarker | ExponentSign | Exponent, b'0'..=b'9') => Exponent,
            (Self::YesNo, Start, b'y' | b'Y') => AfterY,
            (Self::YesNo, AfterY, b'e' | b'E') => AfterYe,
            (Self::YesNo, Start, b'n' | b'N') => AfterN,
            (Self::YesNo, AfterYe, b's' | b'S') | (Self::YesNo, AfterN, b'o' | b'O') => Complete,
            _ => Invalid,
        }
    }

    /// Returns true if `token` is valid in this grammar.
    pub fn accepts_token(self, token: &[u8]) -> bool {
        match self {
            Self::Integer => parse_integer(token).is_some(),
            Self::Real => parse_real(token).is_some(),
            Self::YesNo => token.eq_ignore_ascii_case(b"yes") || token.eq_ignore_ascii_case(b"no"),
        }
    }

    /// Returns the length of a prefix of `text` that consists of valid tokens, the last of which
    /// may be incomplete. The prefix ends before any integer that is long enough to overflow.
    pub fn measure_valid_prefix(self, text: &[u8]) -> usize {
        static TABLES: [LazyLock<TransitionTable>; 3] = [
            LazyLock::new(|| {
                TokenGrammar::Integer.build_transition_table(&[Sign, IntegerPart, Complete])
            }),
            LazyLock::new(|| {
                TokenGrammar::Real.build_transition_table(&[
                    Sign,
                    IntegerPart,
                    LeadingPoint,
                    Fraction,
                    ExponentMarker,
                    ExponentSign,
                    Exponent,
                ])
            }),
            LazyLock::new(|| {
                TokenGrammar::YesNo.build_transition_table(&[AfterY, AfterYe, AfterN, Complete])
            }),
        ];
        let table = &*TABLES[self as usize];
        // The low `STATE_BITS` bits of `state` are the state's bit offset in a row; `Invalid` is 0.
        let mut state = STATE_BITS as u64;
        let invalid_index = text.iter().position(|&byte| {
            state = table[usize::from(byte)].wrapping_shr(state as u32);
            state.is_multiple_of(1 << STATE_BITS)
        });
        let valid_prefix = &text[..invalid_index.unwrap_or(text.len())];
        match self {
            Self::Integer => measure_short_integer_prefix(valid_prefix),
            _ => valid_prefix.len(),
        }
    }

    /// Builds the table for whitespace-separated tokens. `inner_states` lists the grammar's states
    /// other than `Start` and `Invalid`.
    fn build_transition_table(self, inner_states: &[TokenState]) -> TransitionTable {
        let states = [&[Invalid, Start], inner_states].concat();
        let get_bit_offset = |state| {
            states
                .iter()
                .position(|&candidate| candidate == state)
                .unwrap_or(0)
                * STATE_BITS
        };
        std::array::from_fn(|byte| {
            let get_successor = |state: TokenState| match is_testlib_whitespace(byte as u8) {
                true if state == Start || state.is_accepting() => Start,
                _ => self.get_next_state(state, byte as u8),
            };
            let transitions = states.iter().map(|&state| {
                (get_bit_offset(get_successor(state)) as u64) << get_bit_offset(state)
            });
            transitions.sum()
        })
    }
}

/// Returns the length of `text` up to its first token of [`MAX_INTEGER_DIGITS`] or more bytes.
fn measure_short_integer_prefix(text: &[u8]) -> usize {
    let mut start = 0;
    while let Some(window) = text.get(start..start + MAX_INTEGER_DIGITS) {
        match window.iter().rposition(|&byte| byte <= b' ') {
            Some(separator_index) => start += separator_index + 1,
            None => return start,
        }
    }
    text.len()
}

/// Parses `token` as a [`TokenGrammar::Integer`]. Returns `None` if it is not one.
#[inline]
pub fn parse_integer(token: &[u8]) -> Option<i64> {
    let digits = token.trim_prefix(b"-");
    if !matches!(digits, [b'1'..=b'9', ..]) || digits.len() > MAX_INTEGER_DIGITS {
        return (token == b"0").then_some(0);
    }
    let magnitude = digits.iter().try_fold(0, |magnitude: u64, byte| {
        byte.is_ascii_digit()
            .then(|| magnitude * 10 + u64::from(byte - b'0'))
    })?;
    match digits.len() < token.len() {
        true => 0_i64.checked_sub_unsigned(magnitude),
        false => magnitude.try_into().ok(),
    }
}

/// Parses `token` in decimal or exponent notation. A value that overflows is infinite, but the
/// tokens `inf` and `nan` give `None`.
#[inline]
pub fn parse_real(token: &[u8]) -> Option<f64> {
    let ends_with_letter = token.last()?.is_ascii_alphabetic();
    fast_float2::parse(token).ok().filter(|_| !ends_with_letter)
}
