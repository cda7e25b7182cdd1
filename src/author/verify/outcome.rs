//! Decides whether a verification, a check or a solution passes. This includes the `--strict` rule.

use indexmap::IndexMap;

use super::findings::*;
use super::solution_run::SolutionRun;

/// The checks whose findings are attributed to a solution instead of to the check.
const SOLUTION_CHECKS: [&VerifyCheck; 2] = [UNEXPECTED_VERDICT, UNEXPECTED_SCORE];

/// The outcome of a set of findings. The greatest of several outcomes is the most severe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum VerifyOutcome {
    /// There are no findings, or only warnings that do not count as failures.
    Passed,
    /// A finding counts as a failure.
    Failed,
    /// An error prevented some checks from running.
    Incomplete,
}

impl VerifyOutcome {
    /// Returns the most severe outcome of `findings`. A warning fails only if `is_strict`.
    pub fn from_findings<'a>(
        findings: impl IntoIterator<Item = &'a VerifyFinding>,
        is_strict: bool,
    ) -> Self {
        let outcomes = findings.into_iter().map(|finding| match finding.severity {
            _ if finding.check.is_blocking() => Self::Incomplete,
            Severity::Warning if !is_strict => Self::Passed,
            Severity::Warning | Severity::Error => Self::Failed,
        });
        outcomes.max().unwrap_or(Self::Passed)
    }
}

/// The findings that are attributed to one check or one solution, and their outcome.
pub struct SubjectOutcome<'a> {
    /// The name of the check or the solution.
    pub name: &'a str,
    /// The findings, in their original order.
    pub findings: Vec<&'a VerifyFinding>,
    /// The outcome; `None` if there are no findings only because the subject was not checked.
    pub outcome: Option<VerifyOutcome>,
}

impl<'a> SubjectOutcome<'a> {
    /// Computes the outcome of `findings`, which is `None` if there are none and `was_checked` is
    /// false.
    fn new(
        name: &'a str,
        findings: Vec<&'a VerifyFinding>,
        was_checked: bool,
        is_strict: bool,
    ) -> Self {
        let outcome = VerifyOutcome::from_findings(findings.iter().copied(), is_strict);
        Self {
            name,
            outcome: (was_checked || !findings.is_empty()).then_some(outcome),
            findings,
        }
    }

    /// Returns the outcome of each check that is not about a solution's expectations, given all
    /// `findings` of one problem. If the problem is broken, no other check counts as run.
    pub fn list_for_checks(findings: &'a [VerifyFinding], is_strict: bool) -> Vec<Self> {
        let is_broken = findings
            .iter()
            .any(|finding| finding.check == BROKEN_PROBLEM);
        let checks = CHECKS
            .iter()
            .filter(|check| !SOLUTION_CHECKS.contains(check));
        let outcomes = checks.map(|&check| {
            let findings = findings.iter().filter(|finding| finding.check == check);
            Self::new(check.name, findings.collect(), !is_broken, is_strict)
        });
        outcomes.collect()
    }

    /// Returns the outcome of each solution in `solution_runs`, over all its runs. A solution that
    /// misses its expectations for another reason, such as a judge error, counts as not checked.
    pub fn list_for_solutions(
        findings: &'a [VerifyFinding],
        solution_runs: &'a [SolutionRun],
        is_strict: bool,
    ) -> Vec<Self> {
        let mut solutions = IndexMap::new();
        for run in solution_runs {
            *solutions
                .entry((&run.solution_name, &run.path))
                .or_insert(true) &= run.meets_expectations;
        }
        let outcomes = solutions
            .into_iter()
            .map(|((name, path), meets_expectations)| {
                let findings = (findings.iter()).filter(|finding| {
                    SOLUTION_CHECKS.contains(&finding.check) && finding.file == *path
                });
                Self::new(name, findings.collect(), meets_expectations, is_strict)
            });
        outcomes.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::VerifyOutcome::{Failed, Incomplete, Passed};
    use super::*;
    use crate::author::test_fixtures::create_problem;
    use crate::author::verify::test_fixtures::{create_solution_run, create_verdict_rule};
    use crate::problem::Verdict;

    /// Returns the outcome of `findings` without and with `--strict`.
    fn compute_outcomes(findings: &[VerifyFinding]) -> [VerifyOutcome; 2] {
        [false, true].map(|is_strict| VerifyOutcome::from_findings(findings, is_strict))
    }

    fn create_findings(checks: &[&'static VerifyCheck]) -> Vec<VerifyFinding> {
        Vec::from_iter(checks.iter().map(|check| check.create_finding("a", "")))
    }

    #[test]
    fn most_severe_finding_decides_and_warnings_fail_only_if_strict() {
        for (checks, expected_outcomes) in [
            (&[][..], [Passed, Passed]),
            (&[TIME_MARGIN], [Passed, Failed]),
            (&[TIME_MARGIN, STALE_FILE], [Failed, Failed]),
            (&[CANNOT_JUDGE, STALE_FILE], [Incomplete, Incomplete]),
            (&[BROKEN_PROBLEM], [Incomplete, Incomplete]),
        ] {
            let outcomes = compute_outcomes(&create_findings(checks));
            assert_eq!(outcomes, expected_outcomes, "{checks:?}");
        }
    }

    #[test]
    fn severity_of_a_finding_overrides_that_of_its_check() {
        let finding = DUPLICATE_TEST
            .create_finding("a", "")
            .with_error_severity_if(false);
        assert_eq!(compute_outcomes(&[finding]), [Passed, Failed]);
    }

    #[test]
    fn check_without_findings_passes_unless_the_problem_is_broken() {
        let find_outcome = |checks, name: &str| {
            let findings = create_findings(checks);
            let subjects = SubjectOutcome::list_for_checks(&findings, false);
            let subject = subjects.iter().find(|subject| subject.name == name);
            subject.unwrap().outcome
        };
        assert_eq!(find_outcome(&[STALE_FILE], "stale-file"), Some(Failed));
        assert_eq!(find_outcome(&[STALE_FILE], "missing-file"), Some(Passed));
        assert_eq!(
            find_outcome(&[BROKEN_PROBLEM], "broken-problem"),
            Some(Incomplete)
        );
        assert_eq!(find_outcome(&[BROKEN_PROBLEM], "missing-file"), None);
    }

    #[test]
    fn solution_outcome_covers_all_its_runs_and_only_its_expectations() {
        let runs = [("a", false), ("b", true), ("c", false), ("c", true)];
        let runs = runs.map(|(name, meets_expectations)| {
            let rule = create_verdict_rule(Verdict::Ac);
            let mut run = create_solution_run(&create_problem(&[]), rule, &[]);
            (run.solution_name, run.path) = (name.into(), name.into());
            run.meets_expectations = meets_expectations;
            run
        });
        let findings = [
            UNEXPECTED_VERDICT.create_finding("a", ""),
            TIME_MARGIN.create_finding("b", ""),
            CANNOT_JUDGE.create_finding("c", ""),
        ];
        let subjects = SubjectOutcome::list_for_solutions(&findings, &runs, true);
        assert_eq!(
            Vec::from_iter(
                subjects
                    .iter()
                    .map(|subject| (subject.name, subject.outcome))
            ),
            [("a", Some(Failed)), ("b", Some(Passed)), ("c", None)]
        );
    }
}
