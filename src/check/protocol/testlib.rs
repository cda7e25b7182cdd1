//! Parsing of a testlib checker's or interactor's exit status and message.

use bstr::ByteSlice;

use super::scoring::{ScoreResult, TestScoring, parse_score, scale_score};
use crate::problem::PointsUnit;

/// Text that Python, Java and Node.js print for an uncaught exception. They then exit with status
/// 1, which testlib uses for WA.
const CRASH_MARKERS: &[&str] = &[
    "Traceback (most recent call last)",
    "Exception in thread \"",
    "\nNode.js v",
];

/// Returns the verdict and score for a testlib program's exit `status` and standard error
/// `message`. `unit` is the unit of a `points` result.
///
/// The statuses of partial scores overlap with the other statuses, so `message` is checked first.
pub fn parse_testlib_result(
    status: i32,
    message: &[u8],
    unit: PointsUnit,
    scoring: TestScoring,
) -> ScoreResult {
    let find_text_after_prefix = |prefix: &str| {
        message
            .lines()
            .find_map(|line| line.strip_prefix(prefix.as_bytes()))
    };
    if let Some(remainder) = find_text_after_prefix("partially correct (") {
        let percent = parse_score(remainder.split_str(")").next().unwrap_or_default())?;
        return scale_score(percent, 100.0, scoring);
    }
    let has_crashed = CRASH_MARKERS
        .iter()
        .any(|marker| message.contains_str(marker));
    let is_rejection = find_text_after_prefix("wrong answer").is_some();
    // testlib's statuses: 1 is WA, 2 is PE, 4 is extra output, 7 is points, 8 is an early EOF.
    match (status, find_text_after_prefix("points ")) {
        (0, _) => scale_score(1.0, 1.0, scoring),
        (7, Some(points)) => {
            let points = parse_score(points)?;
            match unit {
                PointsUnit::Points => scale_score(points, scoring.points, scoring),
                PointsUnit::Percent => scale_score(points, 100.0, scoring),
                _ => scale_score(points, 1.0, scoring),
            }
        }
        (1 | 2 | 4 | 8, _) if !has_crashed => scale_score(0.0, 1.0, scoring),
        (5, _) if is_rejection => scale_score(0.0, 1.0, scoring),
        _ => Err(format!("failed (exit status {status})")),
    }
}
