//! Computing the range of time limits that separates accepted solutions from those that must time
//! out, with a margin on both sides.

use std::path::PathBuf;
use std::time::Duration;

use super::findings::{TIME_MARGIN, VerifyFinding};
use super::solution_run::SolutionRun;
use crate::base::units::Time;
use crate::judge::TestResult;
use crate::problem::{ExpectationScope, Problem, TimeMargins, Verdict};

/// The slowest test of one solution, among the tests that one of its expectations covers.
#[derive(Clone)]
pub struct SlowestTest {
    /// The name of the solution.
    pub solution_name: String,
    /// The path of the solution's source.
    pub path: PathBuf,
    /// The name of the test.
    pub test_name: String,
    /// The CPU time, scaled to the problem's time limit if the test ran under a different one.
    pub cpu_time: Duration,
    /// True if the run was killed, so that `cpu_time` is only a lower bound.
    pub was_stopped: bool,
}

/// The measurements that bound a problem's time limit from below and from above.
pub struct TimeLimitAnalysis {
    /// The problem's current time limit.
    pub time_limit: Duration,
    /// The factors by which the solutions must differ from the time limit.
    pub margins: TimeMargins,
    /// The slowest test among the solutions that must not time out. It sets the lower bound.
    pub slowest_accepted: Option<SlowestTest>,
    /// The shortest of the slowest tests of the solutions that must time out. It sets the upper
    /// bound.
    pub fastest_too_slow: Option<SlowestTest>,
}

/// Returns the sets of tests on which the times of `solution_run` bound the time limit. `verdict`
/// selects the bound: AC for the lower one, and TLE for the upper one.
fn list_bounding_scopes(solution_run: &SolutionRun, verdict: Verdict) -> Vec<&ExpectationScope> {
    if let (Verdict::Ac, Some(scopes)) = (verdict, &solution_run.lower_bound_scopes) {
        return scopes
            .iter()
            .filter(|_| solution_run.bounds_time_limit)
            .collect();
    }
    let expectations = solution_run
        .expectations
        .iter()
        .filter(|expectation| match verdict {
            Verdict::Ac => expectation.rule.forbids_timeouts(),
            _ => expectation.rule.requires_verdict(verdict),
        });
    let expectations = expectations.filter(|_| solution_run.bounds_time_limit);
    expectations.map(|expectation| &expectation.scope).collect()
}

impl TimeLimitAnalysis {
    /// Analyses `solution_runs`. Returns `None` if none of them bounds the time limit.
    pub fn from_runs(problem: &Problem, solution_runs: &[SolutionRun]) -> Option<Self> {
        let time_limit = problem.rules.limits.time.0;
        let iter_slowest_tests = |verdict| {
            let scopes = solution_runs.iter().flat_map(move |solution_run| {
                list_bounding_scopes(solution_run, verdict)
                    .into_iter()
                    .map(move |scope| (solution_run, scope))
            });
            scopes.filter_map(move |(solution_run, scope)| {
                // A test or a language may have a different time limit, so times are scaled to the
                // problem's.
                let scale_cpu_time = |test: &TestResult| {
                    test.get_usage_or_zero()
                        .cpu_time
                        .mul_f64(time_limit.div_duration_f64(test.time_limit))
                };
                let results = solution_run.iter_results_in_scope(problem, scope);
                let mut results = results.filter(|test| test.usage.is_some());
                let slowest = results.clone().max_by_key(|test| scale_cpu_time(test))?;
                // A run that was killed before it reached the margin was blocked or starved of CPU
                // time. It might time out under any limit, so it gives no upper bound.
                if verdict == Verdict::Tle
                    && scale_cpu_time(slowest)
                        < time_limit.mul_f64(problem.authoring.margins.too_slow)
                    && results.any(|test| test.was_stopped)
                {
                    return None;
                }
                Some(SlowestTest {
                    solution_name: solution_run.solution_name.clone(),
                    path: solution_run.path.clone(),
                    test_name: slowest.name.clone(),
                    cpu_time: scale_cpu_time(slowest),
                    was_stopped: slowest.was_stopped,
                })
            })
        };
        let analysis = Self {
            time_limit,
            margins: problem.authoring.margins,
            slowest_accepted: iter_slowest_tests(Verdict::Ac)
                .max_by_key(|slowest_test| slowest_test.cpu_time),
            fastest_too_slow: iter_slowest_tests(Verdict::Tle)
                .min_by_key(|slowest_test| slowest_test.cpu_time),
        };
        (analysis.slowest_accepted.is_some() || analysis.fastest_too_slow.is_some())
            .then_some(analysis)
    }

    /// Returns the lowest time limit that leaves the margin for the accepted solutions.
    pub fn get_min_time_limit(&self) -> Option<Duration> {
        Some(
            self.slowest_accepted
                .as_ref()?
                .cpu_time
                .mul_f64(self.margins.accepted),
        )
    }

    /// Returns the highest time limit that the slow solutions exceed by the margin.
    pub fn get_max_time_limit(&self) -> Option<Duration> {
        Some(
            self.fastest_too_slow
                .as_ref()?
                .cpu_time
                .div_f64(self.margins.too_slow),
        )
    }

    /// Returns a finding for each of `slowest_accepted` and `fastest_too_slow` that violates its
    /// margin. One on the wrong side of the limit is not reported, since it has an unexpected
    /// verdict already.
    pub(super) fn check_margins(&self) -> Vec<VerifyFinding> {
        let time_limit = Time(self.time_limit);
        let TimeMargins { accepted, too_slow } = self.margins;
        let create_finding = |slowest_test: &SlowestTest, rule: String| {
            let time = Time::from_measurement(slowest_test.cpu_time);
            TIME_MARGIN.create_finding(
                &slowest_test.path,
                format!(
                    "its slowest test, {}, takes {time}: {rule}",
                    slowest_test.test_name
                ),
            )
        };
        let accepted_violations = (self.slowest_accepted.iter()).filter(|slowest_test| {
            slowest_test.cpu_time <= time_limit.0 && self.get_min_time_limit() > Some(time_limit.0)
        });
        let too_slow_violations = (self.fastest_too_slow.iter()).filter(|slowest_test| {
            slowest_test.cpu_time > time_limit.0 && self.get_max_time_limit() < Some(time_limit.0)
        });
        let accepted_violations = accepted_violations.map(|slowest_test| {
            create_finding(slowest_test, format!("more than {time_limit} ÷ {accepted}"))
        });
        accepted_violations
            .chain(too_slow_violations.map(|slowest_test| {
                create_finding(slowest_test, format!("less than {time_limit} × {too_slow}"))
            }))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::author::test_fixtures::create_problem;
    use crate::author::verify::test_fixtures::{create_solution_run, create_verdict_rule};
    use crate::problem::Verdict::{Ac, Tle, Wa};

    /// Returns a run that is expected to get `verdict`, and gets it on a test that takes `cpu_ms`.
    fn create_run(verdict: Verdict, cpu_ms: u64) -> SolutionRun {
        let outcomes = [(Ac, 1), (verdict, cpu_ms)];
        create_solution_run(
            &create_problem(&[("g", 2)]),
            create_verdict_rule(verdict),
            &outcomes,
        )
    }

    /// Analyses `runs` with a time limit of 1 s and the default margins, which are 2 and 1.5.
    fn analyse_runs(runs: &[SolutionRun]) -> Option<TimeLimitAnalysis> {
        TimeLimitAnalysis::from_runs(&create_problem(&[("g", 2)]), runs)
    }

    #[test]
    fn range_lies_between_the_slowest_accepted_and_the_fastest_timeout() {
        let runs = [(Ac, 125), (Ac, 250), (Wa, 900), (Tle, 3000), (Tle, 6000)];
        let analysis =
            analyse_runs(&runs.map(|(verdict, cpu_ms)| create_run(verdict, cpu_ms))).unwrap();
        assert_eq!(
            analysis.get_min_time_limit(),
            Some(Duration::from_millis(500))
        );
        assert_eq!(analysis.get_max_time_limit(), Some(Duration::from_secs(2)));
        assert_eq!(analysis.slowest_accepted.unwrap().test_name, "g/2");
    }

    #[test]
    fn only_runs_inside_a_margin_are_reported() {
        for (verdict, cpu_ms, finding_count) in [
            (Ac, 500, 0),
            (Ac, 501, 1),
            (Ac, 1001, 0),
            (Tle, 1000, 0),
            (Tle, 1499, 1),
            (Tle, 1500, 0),
        ] {
            let findings = analyse_runs(&[create_run(verdict, cpu_ms)])
                .unwrap()
                .check_margins();
            assert_eq!(findings.len(), finding_count, "{verdict} in {cpu_ms} ms");
        }
    }

    #[test]
    fn times_are_scaled_to_the_time_limit_of_the_problem() {
        let mut run = create_run(Ac, 1000);
        run.result.tests[1].time_limit = Duration::from_secs(4);
        let slowest_test = analyse_runs(&[run]).unwrap().slowest_accepted.unwrap();
        assert_eq!(slowest_test.cpu_time, Duration::from_millis(250));
    }

    #[test]
    fn run_that_is_killed_below_the_margin_or_opted_out_gives_no_bound() {
        let (mut blocked_run, mut excluded_run) = (create_run(Tle, 5), create_run(Ac, 900));
        blocked_run.result.tests[1].was_stopped = true;
        excluded_run.bounds_time_limit = false;
        assert!(analyse_runs(&[blocked_run, excluded_run]).is_none());
    }
}
