//! Checking a solution's results against its expectations.

use super::findings::*;
use super::solution_run::SolutionRun;
use crate::base::units::format_decimal;
use crate::judge::{SubmissionResult, TestResult};
use crate::problem::{Expectation, ExpectationRule, ExpectationScope, Problem, Verdict};

/// Scores are compared to two decimal places, as they are displayed.
const SCORE_TOLERANCE: f64 = 0.005;

/// Returns `expectation` as text, such as `some TLE on large`.
pub fn describe_expectation(problem: &Problem, expectation: &Expectation) -> String {
    let format_points = |points: &f64| format_decimal(*points, 2);
    let rule = match &expectation.rule {
        ExpectationRule::Verdict(verdicts) => verdicts.to_string(),
        ExpectationRule::Permitted(verdicts) if verdicts.is_only(Verdict::Ac) => {
            verdicts.to_string()
        }
        ExpectationRule::Permitted(verdicts) => format!("only {verdicts}"),
        ExpectationRule::Required(verdicts) => format!("some {verdicts}"),
        ExpectationRule::Message(text) => format!("the message \"{text}\""),
        ExpectationRule::Score(range) if range.start() == range.end() => {
            format!("{} points", format_points(range.end()))
        }
        ExpectationRule::Score(range) => format!(
            "{} to {} points",
            format_points(range.start()),
            format_points(range.end())
        ),
    };
    match &expectation.scope {
        ExpectationScope::DefaultTests => rule,
        ExpectationScope::Group(group) => format!("{rule} on {}", problem.groups[*group].name),
        ExpectationScope::Tests(_, name) => format!("{rule} on {name}"),
    }
}

fn describe_test_result(test: &TestResult) -> String {
    match test.message.as_str() {
        "" => format!("{} on {}", test.verdict, test.name),
        message => format!("{} on {}: {message}", test.verdict, test.name),
    }
}

/// Returns a finding for each expectation that `solution_run` violates. A judge error or an
/// unexpected compile error gives only one finding.
pub fn check_expectations(problem: &Problem, solution_run: &SolutionRun) -> Vec<VerifyFinding> {
    let SolutionRun { result, path, .. } = solution_run;
    if let Some(test) = result.tests.iter().find(|test| test.verdict == Verdict::Je) {
        return vec![CANNOT_JUDGE.create_finding(path, describe_test_result(test))];
    }
    let findings = solution_run.expectations.iter().filter_map(|expectation| {
        let actual = match (result.verdict, &expectation.rule) {
            (Verdict::Ce, ExpectationRule::Verdict(allowed)) if allowed.contains(Verdict::Ce) => {
                return None;
            }
            (Verdict::Ce, _) => {
                let messages: Vec<_> = result.message.lines().take(10).collect();
                format!("CE\n{}", messages.join("\n"))
            }
            _ => find_violation(problem, solution_run, expectation)?,
        };
        let check = match expectation.rule {
            ExpectationRule::Score(_) if result.verdict != Verdict::Ce => UNEXPECTED_SCORE,
            _ => UNEXPECTED_VERDICT,
        };
        Some(check.create_finding(
            path,
            format!(
                "expected {}, got {actual}",
                describe_expectation(problem, expectation)
            ),
        ))
    });
    findings
        .take(if result.verdict == Verdict::Ce {
            1
        } else {
            usize::MAX
        })
        .collect()
}

/// Returns a description of the actual result if it violates `expectation`.
fn find_violation(
    problem: &Problem,
    solution_run: &SolutionRun,
    expectation: &Expectation,
) -> Option<String> {
    let results = solution_run.iter_results_in_scope(problem, &expectation.scope);
    let mut results = results.filter(|test| test.verdict != Verdict::Skip);
    let (verdict, score) = compute_scope_outcome(
        problem,
        &solution_run.result,
        &expectation.scope,
        results.clone(),
    );
    let deciding_test = results
        .clone()
        .find(|test| verdict.is_failure() && test.verdict == verdict);
    let overall_description = deciding_test.map_or(verdict.to_string(), describe_test_result);
    match &expectation.rule {
        ExpectationRule::Verdict(allowed) => {
            (!allowed.contains(verdict)).then_some(overall_description)
        }
        ExpectationRule::Permitted(allowed) => results
            .find(|test| !allowed.contains(test.verdict))
            .map(describe_test_result),
        ExpectationRule::Required(required) => results
            .all(|test| !required.contains(test.verdict))
            .then_some(overall_description),
        ExpectationRule::Message(text) => results
            .all(|test| !test.message.contains(text))
            .then_some(overall_description),
        ExpectationRule::Score(range) => {
            let tolerated_range = range.start() - SCORE_TOLERANCE..=range.end() + SCORE_TOLERANCE;
            (!tolerated_range.contains(&score)).then(|| format_decimal(score, 2))
        }
    }
}

/// Returns the overall verdict and score of `scope`, whose test results are `results`.
fn compute_scope_outcome<'a>(
    problem: &Problem,
    result: &SubmissionResult,
    scope: &ExpectationScope,
    results: impl Iterator<Item = &'a TestResult> + Clone,
) -> (Verdict, f64) {
    let group = match scope {
        ExpectationScope::DefaultTests => return (result.verdict, result.score),
        ExpectationScope::Group(group) => result
            .groups
            .iter()
            .find(|group_result| group_result.name == problem.groups[*group].name),
        ExpectationScope::Tests(..) => None,
    };
    let failure = results
        .clone()
        .map(|test| test.verdict)
        .find(|verdict| verdict.is_failure());
    let ungrouped_outcome = (
        failure.unwrap_or(Verdict::Ac),
        results.map(|test| test.score).sum(),
    );
    group.map_or(ungrouped_outcome, |group| (group.verdict, group.score))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::author::test_fixtures::create_problem;
    use crate::author::verify::test_fixtures::{create_solution_run, create_verdict_rule};
    use crate::problem::ExpectationRule::{Message, Permitted, Required, Score};
    use crate::problem::Verdict::{Ac, Ce, Je, Skip, Tle, Wa};
    use crate::problem::Verdicts;

    /// Returns the findings, as `check: message`, for `verdicts` on two small and two large tests.
    fn list_findings(
        rule: ExpectationRule,
        scope: ExpectationScope,
        verdicts: [Verdict; 4],
    ) -> Vec<String> {
        let problem = create_problem(&[("small", 2), ("large", 2)]);
        let mut run = create_solution_run(&problem, rule, &verdicts.map(|verdict| (verdict, 1)));
        run.expectations[0].scope = scope;
        let findings = check_expectations(&problem, &run).into_iter();
        Vec::from_iter(
            findings.map(|finding| format!("{}: {}", finding.check.name, finding.message)),
        )
    }

    /// Each accepted test earns 10 points, and only the first is accepted.
    #[test]
    fn each_rule_is_checked_against_the_results() {
        for (rule, expected) in [
            (create_verdict_rule(Wa), None),
            (
                create_verdict_rule(Tle),
                Some("unexpected-verdict: expected TLE, got WA on small/2"),
            ),
            (Permitted(Verdicts(vec![Ac, Wa, Tle])), None),
            (
                Permitted(Verdicts(vec![Ac])),
                Some("unexpected-verdict: expected AC, got WA on small/2"),
            ),
            (Required(Verdicts(vec![Tle])), None),
            (
                Required(Verdicts(vec![Ce])),
                Some("unexpected-verdict: expected some CE, got WA on small/2"),
            ),
            (
                Message("x".into()),
                Some("unexpected-verdict: expected the message \"x\", got WA on small/2"),
            ),
            (Score(10.004..=10.004), None),
            (
                Score(10.01..=20.0),
                Some("unexpected-score: expected 10.01 to 20 points, got 10"),
            ),
        ] {
            let findings = list_findings(rule, ExpectationScope::DefaultTests, [Ac, Wa, Tle, Skip]);
            assert_eq!(findings, expected.as_slice());
        }
    }

    #[test]
    fn expectation_applies_only_to_its_scope() {
        for (scope, expected) in [
            (ExpectationScope::Group(0), None),
            (
                ExpectationScope::Group(1),
                Some("unexpected-verdict: expected AC on large, got TLE on large/2"),
            ),
            (ExpectationScope::Tests(vec![0, 2], "*/1".into()), None),
        ] {
            let findings = list_findings(create_verdict_rule(Ac), scope, [Ac, Ac, Ac, Tle]);
            assert_eq!(findings, expected.as_slice());
        }
    }

    #[test]
    fn judge_error_is_reported_as_cannot_judge_only() {
        let scope = ExpectationScope::DefaultTests;
        let findings = list_findings(create_verdict_rule(Ac), scope, [Wa, Je, Ac, Ac]);
        assert_eq!(findings, ["cannot-judge: JE on small/2"]);
    }

    #[test]
    fn compile_error_is_reported_once_unless_expected() {
        let problem = create_problem(&[]);
        let mut run = create_solution_run(&problem, create_verdict_rule(Ce), &[]);
        (run.result.verdict, run.result.message) = (Ce, "syntax error".into());
        assert!(check_expectations(&problem, &run).is_empty());
        run.expectations[0].rule = Score(5.0..=5.0);
        run.expectations.push(run.expectations[0].clone());
        let findings = check_expectations(&problem, &run);
        assert_eq!(findings.len(), 1);
        assert_eq!(findings[0].check, UNEXPECTED_VERDICT);
        assert_eq!(
            findings[0].message,
            "expected 5 points, got CE\nsyntax error"
        );
    }
}
