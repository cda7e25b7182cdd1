//! Built-in equivalents of testlib's standard checkers. Their PE result (malformed output) is a
//! mismatch, and their FAIL result (malformed answer) is an error.

use std::hash::{BuildHasher, RandomState};

use anyhow::Result;

use super::grammar::{self, TokenGrammar};
use super::lines;
use super::mismatch::{Difference, Mismatch, MismatchView, build_malformed_answer_error};
use super::numbers::{DecimalParser, NumericTolerance};
use super::stream::BufferedStream;
use super::tokens::{LONG_TOKEN_BYTES, TokenComparer};
use super::whitespace::is_testlib_whitespace;
use crate::base::text;
use crate::problem::{Spacing, StockChecker, TokenOptions};

/// Compares `output` with `answer` as `checker` does. Fails if `answer` is malformed.
pub fn compare_testlib(
    checker: StockChecker,
    output: &mut BufferedStream,
    answer: &mut BufferedStream,
) -> Result<Option<Mismatch>> {
    let build_real_comparer = |tolerance| {
        let mut comparer = TokenComparer::new_testlib(Some(TokenGrammar::Real));
        comparer.tolerance = Some(NumericTolerance::Testlib(tolerance));
        comparer
    };
    let comparer = match checker {
        StockChecker::Fcmp => {
            let difference = lines::compare_fcmp(output, answer)?;
            return Ok(Mismatch::from_difference(difference, output, answer)?);
        }
        StockChecker::Yesno => {
            let difference = compare_yes_no(output, answer)?;
            return Ok(Mismatch::from_difference(difference, output, answer)?);
        }
        StockChecker::Wcmp => TokenComparer::new_testlib(None),
        StockChecker::Lcmp => TokenComparer::from(TokenOptions {
            spacing: Spacing::Lines,
            ..TokenOptions::default()
        }),
        StockChecker::Ncmp | StockChecker::Uncmp => {
            TokenComparer::new_testlib(Some(TokenGrammar::Integer))
        }
        StockChecker::Nyesno => TokenComparer::new_testlib(Some(TokenGrammar::YesNo)),
        StockChecker::Rcmp4 => build_real_comparer(1e-4),
        StockChecker::Rcmp6 => build_real_comparer(1e-6),
        StockChecker::Rcmp9 => build_real_comparer(1e-9),
    };
    let Some(mismatch) =
        Mismatch::from_difference(comparer.compare_streams(output, answer)?, output, answer)?
    else {
        return Ok(None);
    };
    if checker == StockChecker::Uncmp {
        return compare_multisets(&comparer, mismatch, output, answer);
    }
    if let Some(grammar) = comparer.grammar {
        validate_remaining_answer(&comparer, grammar, answer)?;
    }
    Ok(Some(mismatch))
}

/// Fails if the rest of `answer` has a token that violates `grammar`. A malformed answer is the
/// problem's fault, even if the output differs at an earlier token.
fn validate_remaining_answer(
    comparer: &TokenComparer,
    grammar: TokenGrammar,
    answer: &mut BufferedStream,
) -> Result<()> {
    while answer.skip_while(is_testlib_whitespace)?.is_some() {
        let text = answer.fill_buffer(1)?;
        let valid_prefix = &text[..grammar.measure_valid_prefix(text)];
        let valid_length = match valid_prefix
            .iter()
            .rposition(|&byte| is_testlib_whitespace(byte))
        {
            Some(separator_index) => Some(separator_index),
            None => match comparer.peek_token(answer)? {
                token if token.len() == LONG_TOKEN_BYTES && grammar == TokenGrammar::Real => {
                    comparer
                        .read_number_suffix(answer, DecimalParser::default())?
                        .to_f64()
                        .map(|_| 0)
                }
                token => grammar.accepts_token(token).then_some(token.len()),
            },
        };
        let length = valid_length.ok_or_else(|| build_malformed_answer_error(answer, grammar))?;
        answer.advance(length);
    }
    Ok(())
}

/// Implements `yesno`: the output must be one token, equal to the first token of the answer apart
/// from case. The rest of the answer is ignored. Fails if that token is not YES or NO.
fn compare_yes_no(
    output: &mut BufferedStream,
    answer: &mut BufferedStream,
) -> Result<Option<Difference>> {
    let comparer = TokenComparer::new_testlib(None);
    output.skip_while(is_testlib_whitespace)?;
    answer.skip_while(is_testlib_whitespace)?;
    let expected = comparer.peek_token(answer)?;
    if !TokenGrammar::YesNo.accepts_token(expected) {
        return Err(build_malformed_answer_error(answer, TokenGrammar::YesNo));
    }
    if !comparer.peek_token(output)?.eq_ignore_ascii_case(expected) {
        return Ok(Some(MismatchView::Tokens.into()));
    }
    output.advance(expected.len());
    let extra_byte = output.skip_while(is_testlib_whitespace)?;
    Ok(extra_byte.map(|_| {
        Difference::with_message(MismatchView::Tokens, "expected one word, found more".into())
    }))
}

/// Implements `uncmp`: compares the remaining integers of both streams as multisets. `mismatch` is
/// the first position at which the sequences differ. Returns it with a new description, or `None`
/// if the multisets are equal. Fails if `answer` is malformed.
fn compare_multisets(
    comparer: &TokenComparer,
    mut mismatch: Mismatch,
    output: &mut BufferedStream,
    answer: &mut BufferedStream,
) -> Result<Option<Mismatch>> {
    let random_state = RandomState::new();
    let key = [0, 1].map(|index| random_state.hash_one(index) % HASH_MODULUS);
    let actual = hash_multiset(comparer, key, output)?;
    let expected = hash_multiset(comparer, key, answer)?
        .ok_or_else(|| build_malformed_answer_error(answer, TokenGrammar::Integer))?;
    let Some(actual) = actual else {
        let excerpt = output.read_excerpt()?;
        let message = format!(
            "expected {}, found {}",
            TokenGrammar::Integer.describe_token(),
            excerpt.format_token(false).unwrap_or_default()
        );
        (mismatch.actual, mismatch.difference) = (
            excerpt,
            Difference::with_message(MismatchView::Tokens, message),
        );
        return Ok(Some(mismatch));
    };
    let count_difference = text::format_count(actual.0.abs_diff(expected.0), "number");
    let note = match actual.0.cmp(&expected.0) {
        _ if actual == expected => return Ok(None),
        std::cmp::Ordering::Less => format!("{count_difference} too few"),
        std::cmp::Ordering::Greater => format!("{count_difference} too many"),
        std::cmp::Ordering::Equal => "the numbers differ in any order".into(),
    };
    mismatch.difference = Difference::with_note(MismatchView::Tokens, note);
    Ok(Some(mismatch))
}

/// The Mersenne prime 2^61 - 1.
const HASH_MODULUS: u64 = (1 << 61) - 1;

/// Consumes the remaining integers of `stream`. Returns their count and their hash: the product of
/// `x + y·high + low`, where `high` and `low` are an integer's 32-bit halves. Returns `None` at a
/// token that is not an integer.
///
/// Different multisets of n integers give different polynomials of degree n, which collide at a
/// random `[x, y]` with a probability of at most about n / 2^61.
fn hash_multiset(
    comparer: &TokenComparer,
    [x, y]: [u64; 2],
    stream: &mut BufferedStream,
) -> Result<Option<(usize, u64)>> {
    // The result is congruent to `a * b`, and below 2^62 if both factors are below 2^63.
    let multiply = |a: u64, b: u64| {
        let reduce = |value: u128| (value >> 61) + (value & u128::from(HASH_MODULUS));
        reduce(reduce(u128::from(a) * u128::from(b))) as u64
    };
    let (mut integer_count, mut product) = (0, 1);
    while stream.skip_while(is_testlib_whitespace)?.is_some() {
        let token = comparer.peek_token(stream)?;
        let (Some(integer), length) = (grammar::parse_integer(token), token.len()) else {
            return Ok(None);
        };
        let (high, low) = (integer as u64 >> 32, u64::from(integer as u32));
        product = multiply(product, x + multiply(y, high) + low);
        integer_count += 1;
        stream.advance(length);
    }
    Ok(Some((integer_count, product % HASH_MODULUS)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::diagnostic::{Diagnostic, FaultKind};

    #[test]
    fn malformed_answer_is_a_problem_fault_even_after_a_mismatch() {
        let (mut output, mut answer) = (&b"2\n3\n"[..], &b"1\nx\n"[..]);
        let result = compare_testlib(
            StockChecker::Ncmp,
            &mut BufferedStream::new(&mut output),
            &mut BufferedStream::new(&mut answer),
        );
        let diagnostic = Diagnostic::from(&result.unwrap_err());
        assert_eq!(
            diagnostic.message,
            "line 2 of the answer: expected a 64-bit integer, found x"
        );
        assert_eq!(diagnostic.fault, Some(FaultKind::Problem));
        assert!(diagnostic.help.is_some());
    }
}
