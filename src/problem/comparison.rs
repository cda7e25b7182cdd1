//! The built-in methods of comparing an output with its answer.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize};

use crate::base::{text, units};

/// A built-in comparison. Stored hashes depend on the order of the variants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Comparison {
    /// The NOIP rule: compares lines, ignoring trailing whitespace on each line and blank lines at
    /// the end.
    #[default]
    Lines,
    /// Hydro's default. Like `Lines`, but it also ignores trailing tabs, and a line at the end is
    /// ignored only if it is empty.
    HydroLines,
    /// Compares lines, ignoring only CRLF line endings and a missing final newline.
    StrictLines,
    /// Compares every byte.
    Exact,
    /// Compares whitespace-separated tokens.
    Tokens(TokenOptions),
    /// Gives the same verdicts as one of testlib's standard checkers.
    Stock(StockChecker),
    /// Lemon's line-by-line mode.
    LemonLines,
    /// Lemon's mode that ignores extra spaces.
    LemonTokens,
}

/// The options of a token comparison. If either tolerance is set, the answer's numeric tokens are
/// compared as numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TokenOptions {
    /// If true, letter case is ignored.
    pub ignore_case: bool,
    /// The whitespace that must match.
    pub spacing: Spacing,
    /// The maximum absolute error of a number.
    pub absolute_tolerance: Option<f64>,
    /// The maximum error of a number, relative to the expected value.
    pub relative_tolerance: Option<f64>,
}

/// The whitespace between tokens that must match.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Spacing {
    /// All whitespace is equivalent.
    #[default]
    None,
    /// Line breaks must match, except those at the end.
    Lines,
    /// All whitespace must match.
    All,
}

/// One of testlib's standard checkers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StockChecker {
    /// Compares sequences of tokens.
    Wcmp,
    /// Compares sequences of 64-bit integers.
    Ncmp,
    /// Compares sequences of 64-bit integers, ignoring their order.
    Uncmp,
    /// Compares lines as sequences of tokens.
    Lcmp,
    /// Compares lines exactly.
    Fcmp,
    /// Compares sequences of real numbers with a tolerance of 1e-4.
    Rcmp4,
    /// Compares sequences of real numbers with a tolerance of 1e-6.
    Rcmp6,
    /// Compares sequences of real numbers with a tolerance of 1e-9.
    Rcmp9,
    /// Compares one `YES` or `NO`, ignoring letter case.
    Yesno,
    /// Compares sequences of `YES` and `NO`, ignoring letter case.
    Nyesno,
}

/// The maximum error of a number. It is finite and not negative.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance(pub f64);

/// The name of each comparison in settings and flags.
const NAMES: &[(&str, Comparison)] = &[
    ("lines", Comparison::Lines),
    ("hydro-lines", Comparison::HydroLines),
    ("strict-lines", Comparison::StrictLines),
    ("lemon-lines", Comparison::LemonLines),
    ("lemon-tokens", Comparison::LemonTokens),
    ("exact", Comparison::Exact),
    ("tokens", create_token_comparison(false, Spacing::None)),
    (
        "tokens-ignore-case",
        create_token_comparison(true, Spacing::None),
    ),
    (
        "line-tokens",
        create_token_comparison(false, Spacing::Lines),
    ),
    (
        "line-tokens-ignore-case",
        create_token_comparison(true, Spacing::Lines),
    ),
    (
        "spaced-tokens",
        create_token_comparison(false, Spacing::All),
    ),
    (
        "spaced-tokens-ignore-case",
        create_token_comparison(true, Spacing::All),
    ),
    ("wcmp", Comparison::Stock(StockChecker::Wcmp)),
    ("ncmp", Comparison::Stock(StockChecker::Ncmp)),
    ("uncmp", Comparison::Stock(StockChecker::Uncmp)),
    ("lcmp", Comparison::Stock(StockChecker::Lcmp)),
    ("fcmp", Comparison::Stock(StockChecker::Fcmp)),
    ("rcmp4", Comparison::Stock(StockChecker::Rcmp4)),
    ("rcmp6", Comparison::Stock(StockChecker::Rcmp6)),
    ("rcmp9", Comparison::Stock(StockChecker::Rcmp9)),
    ("yesno", Comparison::Stock(StockChecker::Yesno)),
    ("nyesno", Comparison::Stock(StockChecker::Nyesno)),
];

/// Returns a token comparison without tolerances.
const fn create_token_comparison(ignore_case: bool, spacing: Spacing) -> Comparison {
    Comparison::Tokens(TokenOptions {
        ignore_case,
        spacing,
        absolute_tolerance: None,
        relative_tolerance: None,
    })
}

impl Comparison {
    /// Returns a token comparison with these tolerances, or `self` if both are `None`. A token
    /// comparison retains its case and spacing options; any other comparison is replaced.
    pub fn with_tolerances(self, absolute: Option<f64>, relative: Option<f64>) -> Self {
        let options = match self {
            _ if absolute.is_none() && relative.is_none() => return self,
            Self::Tokens(options) => options,
            _ => TokenOptions::default(),
        };
        Self::Tokens(TokenOptions {
            absolute_tolerance: absolute,
            relative_tolerance: relative,
            ..options
        })
    }

    fn from_name(name: &str) -> Option<Self> {
        let row = NAMES.iter().find(|(candidate, _)| *candidate == name);
        row.map(|&(_, comparison)| comparison)
    }
}

impl StockChecker {
    /// Returns the checker for a `name` such as `wcmp`, `wcmp.cpp` or `std::wcmp.cpp`.
    pub fn from_name(name: &str) -> Option<Self> {
        match Comparison::from_name(name.trim_start_matches("std::").trim_end_matches(".cpp"))? {
            Comparison::Stock(stock) => Some(stock),
            _ => None,
        }
    }
}

impl FromStr for Comparison {
    type Err = String;

    /// Parses a name, optionally followed by `absolute=E` and `relative=E`.
    fn from_str(text: &str) -> Result<Self, String> {
        let mut tokens = text.split_whitespace();
        let name = tokens.next().unwrap_or_default();
        let comparison =
            Self::from_name(name).or_else(|| StockChecker::from_name(name).map(Self::Stock));
        let comparison = comparison.ok_or_else(|| {
            let help =
                text::suggest_alternative(name, NAMES.iter().map(|(candidate, _)| *candidate));
            format!(
                "no comparison is called `{}`; {help}",
                text::escape_nonprintable(name)
            )
        })?;
        let (mut absolute, mut relative) = (None, None);
        for token in tokens {
            match token.split_once('=') {
                Some(("absolute", tolerance)) => absolute = Some(tolerance.parse::<Tolerance>()?.0),
                Some(("relative", tolerance)) => relative = Some(tolerance.parse::<Tolerance>()?.0),
                _ => {
                    return Err(format!(
                        "only `absolute=E` and `relative=E` may follow `{name}`"
                    ));
                }
            }
        }
        Ok(comparison.with_tolerances(absolute, relative))
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (base_comparison, tolerances) = match *self {
            Self::Tokens(options) => (
                create_token_comparison(options.ignore_case, options.spacing),
                [options.absolute_tolerance, options.relative_tolerance],
            ),
            other => (other, [None; 2]),
        };
        let row = NAMES
            .iter()
            .find(|(_, candidate)| *candidate == base_comparison);
        f.write_str(row.ok_or(fmt::Error)?.0)?;
        for (kind, tolerance) in ["absolute", "relative"].into_iter().zip(tolerances) {
            if let Some(tolerance) = tolerance {
                write!(f, " {kind}={}", Tolerance(tolerance))?;
            }
        }
        Ok(())
    }
}

impl FromStr for Tolerance {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().parse() {
            Ok(tolerance @ 0.0..=f64::MAX) => Ok(Self(tolerance)),
            Ok(_) => Err("a tolerance must be finite, and not negative".into()),
            Err(_) => Err("expected a tolerance such as 1e-6 or 0.001".into()),
        }
    }
}

impl fmt::Display for Tolerance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            0.0 | 0.001..1e6 => write!(f, "{}", self.0),
            tolerance => write!(f, "{tolerance:e}"),
        }
    }
}

impl<'de> Deserialize<'de> for Tolerance {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        units::deserialize_from_str(deserializer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn display_and_parse_round_trip() {
        for &(name, comparison) in NAMES {
            assert_eq!(comparison.to_string(), name);
            for (absolute, relative) in [(None, None), (Some(1e-6), None), (Some(0.0), Some(0.5))] {
                let with_tolerances = comparison.with_tolerances(absolute, relative);
                assert_eq!(with_tolerances.to_string().parse(), Ok(with_tolerances));
            }
        }
    }
}
