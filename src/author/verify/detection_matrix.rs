//! [`DetectionMatrix`]: which tests detect which wrong solutions. A test *detects* a solution
//! that fails it with any verdict but JE.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};

use super::solution_run::{SolutionRun, is_detection};
use crate::judge::Verdict;

/// A solution that fails at least one test.
pub struct DetectedSolution<'a> {
    /// The solution's name.
    pub name: &'a str,
    /// The names of the tests that the solution fails, excluding judge errors.
    pub detecting_tests: Vec<&'a str>,
    /// The solution's verdict on each test, by test name.
    pub verdicts: HashMap<&'a str, Verdict>,
}

impl<'a> DetectedSolution<'a> {
    /// Returns the name of the test that detects the solution, if no other test does.
    pub fn get_sole_detecting_test(&self) -> Option<&'a str> {
        match self.detecting_tests[..] {
            [test_name] => Some(test_name),
            _ => None,
        }
    }
}

/// The relation between a problem's tests and the solutions that they detect.
pub struct DetectionMatrix<'a> {
    /// The detected solutions, in order of first appearance.
    pub solutions: Vec<DetectedSolution<'a>>,
    /// Each test's name, with the indices in `solutions` of those that it detects, if any.
    pub tests: Vec<(&'a str, Vec<usize>)>,
}

impl<'a> DetectionMatrix<'a> {
    /// Builds the matrix, merging the runs of one solution on the default and the opt-in tests.
    pub fn from_solution_runs(solution_runs: &'a [SolutionRun]) -> Self {
        let mut test_names = IndexSet::new();
        let mut solutions_by_name = IndexMap::new();
        for solution_run in solution_runs {
            let solution = solutions_by_name
                .entry(&solution_run.solution_name)
                .or_insert_with(|| DetectedSolution {
                    name: &solution_run.solution_name,
                    detecting_tests: Vec::new(),
                    verdicts: HashMap::new(),
                });
            (solution.detecting_tests).extend(solution_run.iter_detecting_tests());
            for test in &solution_run.result.tests {
                test_names.insert(test.name.as_str());
                solution.verdicts.insert(&test.name, test.verdict);
            }
        }
        let mut solutions: Vec<_> = solutions_by_name.into_values().collect();
        solutions.retain(|solution| !solution.detecting_tests.is_empty());
        let tests = test_names.into_iter().map(|name| {
            let is_detected = |&index: &usize| {
                let verdict = solutions[index].verdicts.get(name);
                verdict.copied().is_some_and(is_detection)
            };
            (name, (0..solutions.len()).filter(is_detected).collect())
        });
        Self {
            tests: tests.collect(),
            solutions,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::author::test_fixtures::create_problem;
    use crate::author::verify::test_fixtures::{create_solution_run, create_verdict_rule};
    use crate::judge::Verdict::{Ac, Je, Pc, Skip, Tle, Wa};

    /// Returns a run of the solution `name` that has `verdicts` on the two tests of `group`.
    fn create_run(name: &str, group: &str, verdicts: [Verdict; 2]) -> SolutionRun {
        let (problem, outcomes) = (
            create_problem(&[(group, 2)]),
            verdicts.map(|verdict| (verdict, 1)),
        );
        let mut run = create_solution_run(&problem, create_verdict_rule(Wa), &outcomes);
        run.solution_name = name.into();
        run
    }

    fn list_sole_detecting_tests<'a>(
        matrix: &DetectionMatrix<'a>,
    ) -> Vec<(&'a str, Option<&'a str>)> {
        let solutions = matrix.solutions.iter();
        Vec::from_iter(
            solutions.map(|solution| (solution.name, solution.get_sole_detecting_test())),
        )
    }

    #[test]
    fn matrix_omits_solutions_that_fail_no_test() {
        let runs = [
            create_run("accepted", "g", [Ac, Ac]),
            create_run("wrong", "g", [Pc, Wa]),
            create_run("slow", "g", [Ac, Tle]),
        ];
        let matrix = DetectionMatrix::from_solution_runs(&runs);
        assert_eq!(
            list_sole_detecting_tests(&matrix),
            [("wrong", None), ("slow", Some("g/2"))]
        );
        assert_eq!(matrix.tests, [("g/1", vec![0]), ("g/2", vec![0, 1])]);
    }

    #[test]
    fn judge_errors_and_skipped_tests_detect_nothing() {
        let runs = [
            create_run("a", "g", [Je, Skip]),
            create_run("b", "g", [Je, Wa]),
        ];
        let matrix = DetectionMatrix::from_solution_runs(&runs);
        assert_eq!(list_sole_detecting_tests(&matrix), [("b", Some("g/2"))]);
        assert_eq!(matrix.tests, [("g/1", vec![]), ("g/2", vec![0])]);
    }

    #[test]
    fn runs_of_one_solution_are_merged() {
        let runs = [
            create_run("a", "g", [Wa, Ac]),
            create_run("a", "extra", [Ac, Tle]),
        ];
        let matrix = DetectionMatrix::from_solution_runs(&runs);
        assert_eq!(list_sole_detecting_tests(&matrix), [("a", None)]);
        assert_eq!(matrix.solutions[0].detecting_tests, ["g/1", "extra/2"]);
        assert_eq!(matrix.solutions[0].verdicts["extra/2"], Tle);
        assert_eq!(matrix.tests.len(), 4);
    }
}
