//! Parsing of arbitrarily long real numbers, and comparison of numbers within a tolerance.

use super::grammar::{TokenGrammar, TokenState, parse_real};
use crate::problem::Tolerance;

/// The amount that testlib adds to every tolerance.
const TESTLIB_EPSILON: f64 = 1e-15;

/// testlib treats any larger magnitude as infinite.
const TESTLIB_MAX_FINITE: f64 = 1e300;

/// [`DecimalParser`] appends digits while its mantissa is below this, so it retains 36 digits.
const MANTISSA_LIMIT: i128 = 10_i128.pow(35);

/// An incremental parser for a real number of any length, in constant memory.
#[derive(Clone, Copy, Default)]
pub struct DecimalParser {
    state: TokenState,
    is_negative: bool,
    mantissa: i128,
    /// The power of ten of the last digit of `mantissa`, excluding the written exponent.
    scale: i64,
    /// The magnitude of the written exponent, saturated at 2^50.
    exponent: i64,
    is_exponent_negative: bool,
    /// True if a non-zero digit did not fit in `mantissa`.
    is_truncated: bool,
}

impl DecimalParser {
    /// Returns a parser that has consumed all of `token`.
    pub fn from_token(token: &[u8]) -> Self {
        let mut parser = Self::default();
        parser.push_bytes(token);
        parser
    }

    /// Consumes `bytes` as the next part of the token.
    pub fn push_bytes(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.state = TokenGrammar::Real.get_next_state(self.state, byte);
            let digit = byte.wrapping_sub(b'0');
            match self.state {
                TokenState::Invalid => return,
                TokenState::Sign => self.is_negative = byte == b'-',
                TokenState::ExponentSign => self.is_exponent_negative = byte == b'-',
                TokenState::Exponent => {
                    self.exponent = (self.exponent * 10 + i64::from(digit)).min(1 << 50)
                }
                TokenState::IntegerPart | TokenState::Fraction if byte != b'.' => {
                    let fits = self.mantissa < MANTISSA_LIMIT;
                    match fits {
                        true => self.mantissa = self.mantissa * 10 + i128::from(digit),
                        false => self.is_truncated |= digit != 0,
                    }
                    self.scale +=
                        i64::from(self.state == TokenState::IntegerPart) - i64::from(fits);
                }
                _ => {}
            }
        }
    }

    /// Returns true if no number starts with the consumed bytes.
    pub fn is_invalid(&self) -> bool {
        self.state == TokenState::Invalid
    }

    /// Returns the power of ten by which `mantissa` is multiplied.
    fn get_total_exponent(&self) -> i64 {
        self.scale + self.exponent * if self.is_exponent_negative { -1 } else { 1 }
    }

    /// Returns the value as [`parse_real`] would, or `None` if the consumed bytes are not a number.
    pub fn to_f64(self) -> Option<f64> {
        let sign = if self.is_negative { "-" } else { "" };
        // `sticky_digit` stands for the truncated digits, so that they affect the rounding.
        let (mantissa, sticky_digit, exponent) = (
            self.mantissa,
            u8::from(self.is_truncated),
            self.get_total_exponent(),
        );
        parse_real(format!("{sign}{mantissa}.{sticky_digit}e{exponent}").as_bytes())
            .filter(|_| self.state.is_accepting())
    }

    /// Returns the exact value, or `None` if digits were truncated. The consumed bytes must be a
    /// number.
    fn to_exact(self) -> Option<ExactDecimal> {
        let mantissa = if self.is_negative {
            -self.mantissa
        } else {
            self.mantissa
        };
        (!self.is_truncated).then_some(ExactDecimal(mantissa, self.get_total_exponent()))
    }
}

/// A mantissa and its power of ten. Arithmetic returns `None` if it would overflow 128 bits.
#[derive(Clone, Copy)]
struct ExactDecimal(i128, i64);

impl ExactDecimal {
    fn checked_sub(self, other: Self) -> Option<Self> {
        let exponent = self.1.min(other.1);
        // Forty multiplications overflow any mantissa but 0, so more are never needed.
        let align_mantissa = |Self(mantissa, operand_exponent)| {
            (exponent..operand_exponent)
                .take(40)
                .try_fold(mantissa, |scaled, _| scaled.checked_mul(10))
        };
        Some(Self(
            align_mantissa(self)?.checked_sub(align_mantissa(other)?)?,
            exponent,
        ))
    }

    fn checked_mul(self, other: Self) -> Option<Self> {
        Some(Self(self.0.checked_mul(other.0)?, self.1 + other.1))
    }

    fn checked_abs(self) -> Option<Self> {
        Some(Self(self.0.checked_abs()?, self.1))
    }
}

/// A maximum error as an `f64`, and as the exact decimal that the user wrote.
#[derive(Clone, Copy)]
pub struct ErrorBound(f64, Option<ExactDecimal>);

/// The rule that decides whether two numbers are close enough to be equal.
#[derive(Clone, Copy)]
pub enum NumericTolerance {
    /// The ICPC rule: a number is accepted within either bound. Tokens of the answer that are not
    /// finite numbers are compared as text.
    Icpc {
        /// The maximum absolute error, if any.
        absolute: Option<ErrorBound>,
        /// The maximum error relative to the expected value, if any.
        relative: Option<ErrorBound>,
    },
    /// testlib's rule: the value bounds the absolute or the relative error.
    Testlib(f64),
}

impl NumericTolerance {
    /// Returns the ICPC rule with these bounds, or `None` if both are `None`.
    pub fn from_icpc_bounds(absolute: Option<f64>, relative: Option<f64>) -> Option<Self> {
        let build_bound = |tolerance: f64| {
            ErrorBound(
                tolerance,
                DecimalParser::from_token(format!("{tolerance:e}").as_bytes()).to_exact(),
            )
        };
        absolute.or(relative).map(|_| Self::Icpc {
            absolute: absolute.map(build_bound),
            relative: relative.map(build_bound),
        })
    }

    /// Returns true if a token with this `value` is compared as a number.
    #[inline]
    pub fn is_comparable(&self, value: f64) -> bool {
        value.is_finite() || matches!(self, Self::Testlib(_))
    }

    /// Returns true if `actual` is within the tolerance of `expected`.
    ///
    /// `parse_decimals` returns the same two numbers, `actual` first. The ICPC rule uses them to
    /// repeat a failed check in exact arithmetic, since binary rounding can exceed the bound.
    #[inline]
    pub fn accepts_value(
        &self,
        actual: f64,
        expected: f64,
        parse_decimals: impl Fn() -> [DecimalParser; 2],
    ) -> bool {
        match self {
            Self::Testlib(tolerance) => {
                accepts_testlib_value(actual, expected, tolerance + TESTLIB_EPSILON)
            }
            Self::Icpc { absolute, relative } => {
                let error = (actual - expected).abs();
                absolute.is_some_and(|bound| error <= bound.0)
                    || relative.is_some_and(|bound| error <= bound.0 * expected.abs())
                    || accepts_exact_value(parse_decimals(), absolute, relative) == Some(true)
            }
        }
    }

    /// Formats the error of `actual` and the tolerance that it exceeds, for a message.
    pub fn describe_error(&self, actual: f64, expected: f64) -> String {
        let (absolute, relative) = match *self {
            Self::Testlib(tolerance) => (Some(tolerance), Some(tolerance)),
            Self::Icpc { absolute, relative } => {
                (absolute.map(|bound| bound.0), relative.map(|bound| bound.0))
            }
        };
        let error = (actual - expected).abs();
        // If there are two bounds, report the more permissive one.
        let (kind, error, bound) = match relative {
            Some(bound)
                if absolute
                    .is_none_or(|absolute_bound| absolute_bound < bound * expected.abs()) =>
            {
                ("relative", error / expected.abs(), bound)
            }
            _ => ("absolute", error, absolute.unwrap_or_default()),
        };
        // Use the lowest precision at which the rounded error still exceeds the bound.
        let mut roundings =
            (2..17).filter_map(|precision| format!("{error:.precision$e}").parse().ok());
        let error = roundings.find(|&rounded| rounded > bound).unwrap_or(error);
        format!(
            "{kind} error {}, tolerance {}",
            Tolerance(error),
            Tolerance(bound)
        )
    }
}

/// Checks the ICPC bounds in exact decimal arithmetic. Returns `None` if the numbers or their
/// difference cannot be represented exactly.
fn accepts_exact_value(
    [actual, expected]: [DecimalParser; 2],
    absolute: &Option<ErrorBound>,
    relative: &Option<ErrorBound>,
) -> Option<bool> {
    let expected = expected.to_exact()?;
    let error = actual.to_exact()?.checked_sub(expected)?.checked_abs()?;
    let is_within = |bound: Option<ExactDecimal>| {
        bound
            .and_then(|bound| bound.checked_sub(error))
            .is_some_and(|margin| margin.0 >= 0)
    };
    Some(
        is_within(absolute.and_then(|bound| bound.1))
            || is_within(relative.and_then(|bound| bound.1?.checked_mul(expected)?.checked_abs())),
    )
}

/// Implements testlib's `doubleCompare`: accepts an absolute or a relative error of at most
/// `tolerance`. An infinite value matches only an infinite value of the same sign.
#[inline]
fn accepts_testlib_value(actual: f64, expected: f64, tolerance: f64) -> bool {
    let get_infinity_sign =
        |value: f64| i8::from(value > TESTLIB_MAX_FINITE) - i8::from(value < -TESTLIB_MAX_FINITE);
    if get_infinity_sign(actual) != 0 || get_infinity_sign(expected) != 0 {
        return get_infinity_sign(actual) == get_infinity_sign(expected);
    }
    let (first_limit, second_limit) = (expected * (1.0 - tolerance), expected * (1.0 + tolerance));
    (actual - expected).abs() <= tolerance
        || (first_limit.min(second_limit)..=first_limit.max(second_limit)).contains(&actual)
}
