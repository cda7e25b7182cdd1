//! Checker and interactor protocols: the arguments that each takes, and how its exit status, output
//! and files map to a verdict.

mod hydro;
mod scoring;
mod testlib;

use bstr::ByteSlice;

use crate::base::text;
use crate::problem::{PointsUnit, Protocol, ScoreFiles, Verdict};
use crate::sandbox::Exit;
pub use scoring::TestScoring;
use scoring::{ScoreResult, assign_score, parse_score, scale_score};
use testlib::parse_testlib_result;

// SYZOJ's protocol requires these three file names; the other protocols accept any.

/// The name of the test's input in the checker's working directory.
pub const INPUT_FILE: &str = "input";
/// The name of the submission's output in the checker's working directory.
pub const OUTPUT_FILE: &str = "user_out";
/// The name of the test's answer in the checker's working directory.
pub const ANSWER_FILE: &str = "answer";

/// The directory in which an ICPC output validator writes its messages and scores.
pub const FEEDBACK_DIRECTORY: &str = "feedback/";
/// The file in which an ICPC output validator writes the input of the next pass.
pub const NEXT_PASS_FILE: &str = "feedback/nextpass.in";

/// The files in which an ICPC output validator writes a test's points, or a fraction of them.
const ICPC_SCORE_FILE: &str = "feedback/score.txt";
const ICPC_MULTIPLIER_FILE: &str = "feedback/score_multiplier.txt";

/// The files in which a Lemon checker writes its score and its message.
const LEMON_SCORE_FILE: &str = "score";
const LEMON_MESSAGE_FILE: &str = "message";

/// Everything that a finished checker or interactor produced.
pub struct CheckerOutput<'a> {
    /// How the process ended.
    pub exit: Exit,
    /// Its captured standard output.
    pub stdout: &'a [u8],
    /// Its captured standard error.
    pub stderr: &'a [u8],
    /// Returns the start of the named file in its working directory, or `None` if there is none.
    pub read_file: &'a dyn Fn(&str) -> Option<Vec<u8>>,
}

/// A checker's or an interactor's decision on one test.
#[derive(Clone, Debug)]
pub struct CheckerVerdict {
    /// The verdict of the test.
    pub verdict: Verdict,
    /// The points that the submission earns on the test.
    pub score: f64,
    /// The program's explanation, trimmed but not escaped.
    pub message: Vec<u8>,
}

/// Returns the maximum score that is passed to a Lemon checker: `points` if that is a positive
/// integer, and otherwise 100, because Lemon's scores are integers.
fn get_lemon_max_score(points: f64) -> f64 {
    if points >= 1.0 && points.fract() == 0.0 {
        points
    } else {
        100.0
    }
}

/// Returns the command-line arguments of a checker that uses `protocol`, without the program name.
pub fn build_arguments(protocol: Protocol, scoring: TestScoring) -> Vec<String> {
    let max_score = get_lemon_max_score(scoring.points).to_string();
    let arguments: &[&str] = match protocol {
        Protocol::Testlib(_) | Protocol::Oj => &[INPUT_FILE, OUTPUT_FILE, ANSWER_FILE],
        Protocol::Icpc => &[INPUT_FILE, ANSWER_FILE, FEEDBACK_DIRECTORY],
        Protocol::Cms | Protocol::Hustoj => &[INPUT_FILE, ANSWER_FILE, OUTPUT_FILE],
        Protocol::Lemon => &[
            INPUT_FILE,
            OUTPUT_FILE,
            ANSWER_FILE,
            &max_score,
            LEMON_SCORE_FILE,
            LEMON_MESSAGE_FILE,
        ],
        Protocol::Qduoj => &[INPUT_FILE, OUTPUT_FILE],
        Protocol::Syzoj => &[],
    };
    arguments.iter().map(|&argument| argument.into()).collect()
}

/// Returns the name under which a checker finds the submission's source, if it gets the source.
pub fn get_source_file_name(protocol: Protocol) -> Option<&'static str> {
    match protocol {
        Protocol::Syzoj => Some("code"),
        // This unit identifies a Hydro checker.
        Protocol::Testlib(PointsUnit::ShareOrPercent) => Some("user_code"),
        _ => None,
    }
}

/// Returns true if an interactor's `exit` means that it accepted the solution, fully or in part, so
/// that the solution is allowed to finish.
pub fn is_accepting_exit(protocol: Protocol, exit: Exit) -> bool {
    match protocol {
        Protocol::Icpc => exit == Exit::Status(42),
        // testlib reports partial scores with status 7, or with a status of 9 or more.
        _ => matches!(exit, Exit::Status(0 | 7 | 9..)),
    }
}

/// Converts `checker_output` to a verdict and score according to `protocol`.
///
/// Fails if the program crashed or violated the protocol. The error is a verb phrase, such as "gave
/// no score", to which the caller prepends the program's name.
pub fn parse_verdict(
    protocol: Protocol,
    checker_output: &CheckerOutput,
    scoring: TestScoring,
) -> Result<CheckerVerdict, String> {
    let message = match protocol {
        Protocol::Icpc => {
            let names = ["feedback/judgemessage.txt", "feedback/teammessage.txt"].into_iter();
            let mut texts = names
                .filter_map(checker_output.read_file)
                .filter(|text| !text.is_empty());
            texts.next().unwrap_or(checker_output.stderr.into())
        }
        Protocol::Lemon => {
            (checker_output.read_file)(LEMON_MESSAGE_FILE).unwrap_or(checker_output.stderr.into())
        }
        Protocol::Cms => checker_output.stderr.replace("translate:", ""),
        Protocol::Oj | Protocol::Hustoj | Protocol::Qduoj => {
            [checker_output.stdout, checker_output.stderr].concat()
        }
        Protocol::Testlib(_) | Protocol::Syzoj => checker_output.stderr.into(),
    };
    let message = message.trim().to_vec();
    let (verdict, score) = match (protocol, checker_output.exit) {
        (Protocol::Testlib(PointsUnit::ShareOrPercent), Exit::Status(status)) => {
            hydro::parse_result(status, &message, scoring)
        }
        (Protocol::Testlib(unit), Exit::Status(status)) => {
            parse_testlib_result(status, &message, unit, scoring)
        }
        (Protocol::Icpc, Exit::Status(status @ (42 | 43))) => {
            parse_icpc_result(status == 42, checker_output, scoring)
        }
        (Protocol::Icpc, exit) => Err(format!("failed ({exit}, not 42 or 43)")),
        (Protocol::Oj | Protocol::Hustoj | Protocol::Qduoj, Exit::Status(status)) => {
            scale_score(if status == 0 { 1.0 } else { 0.0 }, 1.0, scoring)
        }
        (Protocol::Cms, Exit::Status(0)) => parse_score(checker_output.stdout)
            .and_then(|raw_score| scale_score(raw_score, 1.0, scoring)),
        (Protocol::Syzoj, Exit::Status(0)) => parse_score(checker_output.stdout)
            .and_then(|raw_score| scale_score(raw_score, 100.0, scoring)),
        (Protocol::Lemon, Exit::Status(0)) => {
            let (max_score, score_text) = (
                get_lemon_max_score(scoring.points),
                (checker_output.read_file)(LEMON_SCORE_FILE),
            );
            let score =
                score_text.map_or(Err("wrote no score file".into()), |text| parse_score(&text));
            score.and_then(|score| scale_score(score.min(max_score), max_score, scoring))
        }
        (_, exit) => Err(format!("failed ({exit})")),
    }
    .map_err(|reason| match message.lines().next_back() {
        Some(last_line) => format!(
            "{reason}: {}",
            text::truncate_end(&text::escape_nonprintable(last_line), 200)
        ),
        None => reason,
    })?;
    Ok(CheckerVerdict {
        verdict,
        score,
        message,
    })
}

/// Returns the verdict and score of an ICPC output validator, reading its score files as
/// `scoring.score_files` specifies. `is_accepted` is true if it exited with status 42.
fn parse_icpc_result(
    is_accepted: bool,
    checker_output: &CheckerOutput,
    scoring: TestScoring,
) -> ScoreResult {
    use ScoreFiles::*;
    let read_score = |name| {
        (checker_output.read_file)(name)
            .map(|text| parse_score(&text))
            .transpose()
    };
    let binary_result = scale_score(if is_accepted { 1.0 } else { 0.0 }, 1.0, scoring);
    if scoring.score_files == Ignored || (scoring.score_files == OnRejection && is_accepted) {
        return binary_result;
    }
    let score = read_score(ICPC_SCORE_FILE)?;
    match (scoring.score_files, score) {
        (Overriding | OnRejection, None) => return binary_result,
        (Overriding, Some(score)) => return binary_result.map(|(verdict, _)| (verdict, score)),
        (OnRejection, Some(score)) => return assign_score(Verdict::Wa, score, scoring),
        _ => {}
    }
    match (
        scoring.score_files,
        score,
        read_score(ICPC_MULTIPLIER_FILE)?,
    ) {
        (Unbounded | Absolute, None, _) if is_accepted => Err("wrote no score.txt".into()),
        (Relative, _, None) if is_accepted => Err("wrote no score_multiplier.txt".into()),
        (_, None, None) => binary_result,
        (_, Some(_), Some(_)) => Err("wrote both score.txt and score_multiplier.txt".into()),
        _ if !is_accepted => Err("gave a score to an output that it rejected".into()),
        (Forbidden, ..) => {
            Err("gave a score to a test that is pass-fail or has no `score_mode`".into())
        }
        (Unbounded, Some(score), _) => Ok((Verdict::Ac, score)),
        (_, Some(score), _) => scale_score(score, scoring.points, scoring).map(convert_wa_to_pc),
        (_, _, Some(multiplier)) => scale_score(multiplier, 1.0, scoring).map(convert_wa_to_pc),
    }
}

/// Replaces WA by PC, because an output that is accepted with 0 points is not a wrong answer.
fn convert_wa_to_pc((verdict, score): (Verdict, f64)) -> (Verdict, f64) {
    (
        if verdict == Verdict::Wa {
            Verdict::Pc
        } else {
            verdict
        },
        score,
    )
}
