//! Hydro's parsing of a testlib program's result, in which the message overrides the exit status.

use bstr::ByteSlice;

use super::scoring::{ScoreResult, TestScoring, assign_score, parse_score};
use super::testlib::parse_testlib_result;
use crate::problem::{PointsUnit, Verdict};

/// The codes that `status(N)` accepts. Hydro's compile error and format error count as WA.
const STATUS_CODES: &[(f64, Verdict)] = &[
    (1.0, Verdict::Ac),
    (2.0, Verdict::Wa),
    (3.0, Verdict::Tle),
    (4.0, Verdict::Mle),
    (5.0, Verdict::Ole),
    (6.0, Verdict::Re),
    (7.0, Verdict::Wa),
    (31.0, Verdict::Wa),
];

/// Only the end of standard error is kept, so a longer message may have lost its first words.
const MAX_INTACT_MESSAGE_BYTES: usize = 8 << 10;

/// A verdict, a score, and the text in which Hydro then looks for directives.
type PrefixResult<'a> = (Verdict, f64, &'a [u8]);

/// `score(N)` or `status(N)` in a message, which overrides the test's points or its verdict.
enum HydroDirective {
    Score(f64),
    Status(f64),
}

/// Returns the verdict and score for a program's `exit_status` and its trimmed standard error.
pub fn parse_result(exit_status: i32, message: &[u8], scoring: TestScoring) -> ScoreResult {
    let prefix_result = parse_prefix(message, scoring)?;
    if prefix_result.is_none() && message.len() > MAX_INTACT_MESSAGE_BYTES {
        return parse_testlib_result(exit_status, message, PointsUnit::Share, scoring);
    }
    let (mut verdict, mut score, remainder) = prefix_result.unwrap_or((Verdict::Wa, 0.0, message));
    let directives = parse_directives(remainder);
    if prefix_result.is_none() && directives.is_empty() && exit_status != 0 {
        // Hydro gives WA here, but a failure of the checker must not count against a contestant.
        parse_testlib_result(exit_status, message, PointsUnit::Share, scoring)?;
    }
    for directive in directives {
        match directive {
            HydroDirective::Score(points) => score = points,
            HydroDirective::Status(code) => {
                let entry = STATUS_CODES.iter().find(|entry| entry.0 == code);
                verdict = entry.map_or(verdict, |entry| entry.1);
            }
        }
    }
    assign_score(verdict, score, scoring)
}

/// Parses the result that starts `message`, such as `ok` or `wrong answer`. Returns `None` if it is
/// not one of testlib's, and fails if its score is not a number. A score above 1 is a percentage.
fn parse_prefix(message: &[u8], scoring: TestScoring) -> Result<Option<PrefixResult<'_>>, String> {
    let strip_prefix = |prefix: &str| message.strip_prefix(prefix.as_bytes());
    let parse_fraction =
        |text| parse_score(text).map(|value| if value > 1.0 { value / 100.0 } else { value });
    if message.fields().next() == Some(b"ok") {
        return Ok(Some((Verdict::Ac, scoring.points, message)));
    }
    if let Some(remainder) = strip_prefix("wrong answer").or(strip_prefix("wrong output format")) {
        return Ok(Some((Verdict::Wa, 0.0, remainder)));
    }
    if let Some(text) = strip_prefix("partially correct (") {
        let (amount, remainder) = text.split_once_str(")").unwrap_or((text, b""));
        let score = scoring.points * parse_fraction(amount)?;
        return Ok(Some((Verdict::Wa, score, remainder)));
    }
    let Some(text) = strip_prefix("points ") else {
        return Ok(None);
    };
    let fraction = parse_fraction(text)?;
    let (_, remainder) = text.split_once_str(" ").unwrap_or_default();
    Ok(Some(match fraction == 1.0 {
        true => (Verdict::Ac, scoring.points, remainder),
        false => (Verdict::Wa, scoring.points * fraction, message),
    }))
}

/// Returns the first run of directives that starts a line of `text`.
fn parse_directives(text: &[u8]) -> Vec<HydroDirective> {
    let line_starts = std::iter::once(0).chain(text.find_iter("\n"));
    let first = (line_starts.into_iter()).find_map(|start| parse_directive(&text[start..]));
    let sequence = std::iter::successors(first, |(_, remainder)| parse_directive(remainder));
    sequence.map(|(directive, _)| directive).collect()
}

/// Returns the directive that starts `text`, and the first non-blank line of the text after it.
fn parse_directive(text: &[u8]) -> Option<(HydroDirective, &[u8])> {
    let (name, text) = text.trim_ascii_start().split_once_str("(")?;
    let (digits, remainder) = text.split_once_str(")")?;
    let value = (parse_score(digits).ok()).filter(|_| digits.iter().all(u8::is_ascii_digit))?;
    let directive = match name {
        b"score" => HydroDirective::Score(value),
        b"status" => HydroDirective::Status(value),
        _ => return None,
    };
    let line = remainder.trim_ascii_start().lines().next();
    Some((directive, line.unwrap_or_default()))
}
