//! Parsing of the score that a checker reports, and its conversion to a verdict and points.

use bstr::ByteSlice;

use crate::base::text;
use crate::base::units::format_decimal;
use crate::problem::{ScoreFiles, Verdict};

/// The scoring settings of one test.
#[derive(Clone, Copy)]
pub struct TestScoring {
    /// The points for a fully correct output.
    pub points: f64,
    /// How the score files of an ICPC output validator are interpreted.
    pub score_files: ScoreFiles,
}

/// A verdict and its points, or a verb phrase that says how the checker violated its protocol.
pub type ScoreResult = Result<(Verdict, f64), String>;

/// Parses the first token of `text` as a finite, non-negative number.
pub fn parse_score(text: &[u8]) -> Result<f64, String> {
    let token = text.fields().next().ok_or("gave no score")?;
    let score = token
        .to_str()
        .ok()
        .and_then(|token| token.parse::<f64>().ok());
    let format_token = || text::truncate_end(&text::escape_nonprintable(token), 40);
    (score.filter(|score| score.is_finite() && *score >= 0.0)).ok_or_else(|| {
        format!(
            "gave the score `{}`, which is not a non-negative number",
            format_token()
        )
    })
}

/// Converts `score` out of `max_score` to a verdict and a proportion of `scoring.points`. Fails if
/// `score` exceeds `max_score`.
pub fn scale_score(score: f64, max_score: f64, scoring: TestScoring) -> ScoreResult {
    /// The rounding error that is tolerated in a score printed in decimal.
    const SCORE_EPSILON: f64 = 1e-9;
    if score > max_score + SCORE_EPSILON {
        let [score, max_score] = [score, max_score].map(|number| format_decimal(number, 6));
        return Err(format!(
            "gave a score of {score}, above the maximum of {max_score}"
        ));
    }
    Ok(match score {
        _ if score >= max_score - SCORE_EPSILON => (Verdict::Ac, scoring.points),
        0.0 => (Verdict::Wa, 0.0),
        _ => (Verdict::Pc, scoring.points * score / max_score),
    })
}

/// Pairs `verdict` with `score`, which is independent of it. A WA that earns points becomes PC.
/// Fails if `score` exceeds `scoring.points`.
pub fn assign_score(verdict: Verdict, score: f64, scoring: TestScoring) -> ScoreResult {
    scale_score(score, scoring.points, scoring)?;
    match verdict {
        Verdict::Wa if score > 0.0 => Ok((Verdict::Pc, score)),
        _ => Ok((verdict, score)),
    }
}
