//! The problem, results and untrusted text that the snapshot tests share.

use crate::author::test_fixtures;
use crate::base::text;
use crate::base::units::Size;
use crate::check::{self, Mismatch};
use crate::judge::{FailureDetails, GroupResult, SubmissionResult, TestResult, Verdict};
use crate::problem::{Comparison, Problem};

/// A name with a spreadsheet formula, markup and a terminal escape sequence.
pub const HOSTILE_NAME: &str = "=<i>a|b\x1b[2J";

/// A message with both kinds of workflow command, markup and a control character.
pub const HOSTILE_MESSAGE: &str = "::error::<b>*x*</b> & \"5%\" ##[y]\x07";

/// Returns the problem `sum` in the relative directory `sum`. It has two tests worth 10 points each
/// in the group `small`, and limits of 1 s and 256 MiB.
pub fn create_problem() -> Problem {
    let mut problem = test_fixtures::create_problem(&[("small", 2)]);
    (problem.name, problem.root) = ("sum".into(), "sum".into());
    problem.rules.limits.memory = Size(256 << 20);
    for test in &mut problem.tests {
        test.points = 10.0;
    }
    problem
}

/// Returns the result of the test `name`, which has the form `GROUP/TEST`. It scores 10 for AC and
/// 5 for PC. `message` is escaped, as the judge escapes it.
pub fn create_named_result(name: &str, verdict: Verdict, cpu_ms: u64, message: &str) -> TestResult {
    let mut test = test_fixtures::create_test_result(verdict, cpu_ms);
    test.name = name.into();
    test.group = name.split_once('/').unwrap().0.into();
    test.message = text::escape_nonprintable(message);
    match verdict {
        Verdict::Pc => test.score = 5.0,
        Verdict::Skip => test.usage = None,
        _ => {}
    }
    test
}

/// Returns the first difference between the lines of `answer` and `output`.
pub fn create_mismatch(answer: &str, output: &str) -> Mismatch {
    let (mut answer, mut output) = (answer.as_bytes(), output.as_bytes());
    let mismatch = check::compare_output(Comparison::Lines, &mut output, &mut answer);
    mismatch.unwrap().unwrap()
}

/// Returns a WA on the test `name`, with its input, a diff and untrusted text on stderr.
pub fn create_wrong_answer(name: &str) -> TestResult {
    let mismatch = create_mismatch("3\n7\n11\n", "3\n-7\n11\n");
    let mut test = create_named_result(name, Verdict::Wa, 2, &mismatch.format_message());
    let input = b"1 2\n3 4\n5 6\n";
    test.failure_details = Some(Box::new(FailureDetails {
        input: input.into(),
        input_size: input.len() as u64,
        mismatch: Some(mismatch),
        output: Vec::new(),
        stderr: HOSTILE_MESSAGE.into(),
    }));
    test
}

/// Returns the result of the submission at `path`. It and each group have the sum of their tests'
/// scores, and the verdict of their first test that is not accepted.
pub fn create_submission(path: &str, tests: Vec<TestResult>) -> SubmissionResult {
    let summarize_tests = |tests: &[TestResult]| {
        let mut verdicts = tests.iter().map(|test| test.verdict);
        GroupResult {
            name: tests[0].group.clone(),
            verdict: (verdicts.find(|&verdict| verdict != Verdict::Ac)).unwrap_or(Verdict::Ac),
            score: tests.iter().map(|test| test.score).sum(),
            max_score: 10.0 * tests.len() as f64,
        }
    };
    let total = summarize_tests(&tests);
    let groups = tests.chunk_by(|a, b| a.group == b.group);
    SubmissionResult {
        path: path.into(),
        language: "C++17".into(),
        verdict: total.verdict,
        score: total.score,
        max_score: total.max_score,
        message: String::new(),
        groups: groups.map(summarize_tests).collect(),
        tests,
    }
}

/// Returns a compiler's output that quotes untrusted text, escaped as the compiler's caller does.
pub fn create_compiler_output() -> String {
    text::escape_lines(format!("a.cpp:1:1: error: expected `;`\n{HOSTILE_MESSAGE}"))
}
