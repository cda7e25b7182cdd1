//! In-memory problems and results for unit tests.

use std::time::Duration;

use crate::base::units::Time;
use crate::judge::{ResourceUsage, TestResult};
use crate::problem::{Group, Problem, Recipe, Test, Verdict};

/// Returns a problem at `/p` with a time limit of 1 s. Each of `groups` is a name and a number of
/// tests, which are called `NAME/1`, `NAME/2` and so on.
pub fn create_problem(groups: &[(&str, usize)]) -> Problem {
    let mut problem = Problem {
        name: "p".into(),
        root: "/p".into(),
        ..Problem::default()
    };
    problem.rules.limits.time = Time(Duration::from_secs(1));
    for (group, &(name, test_count)) in groups.iter().enumerate() {
        problem.groups.push(Group {
            name: name.into(),
            ..Group::default()
        });
        problem.tests.extend((1..=test_count).map(|number| Test {
            name: format!("{name}/{number}"),
            group,
            input: format!("/p/tests/{name}/{number}.in").into(),
            answer: format!("/p/tests/{name}/{number}.ans").into(),
            ..Test::default()
        }));
    }
    problem
}

/// Splits `line` at spaces into a generator name and its arguments.
pub fn parse_recipe(line: &str) -> Recipe {
    let mut tokens = line.split(' ').map(String::from);
    Recipe {
        generator: tokens.next().unwrap(),
        arguments: tokens.collect(),
        ..Recipe::default()
    }
}

/// Returns the result of a run that took `cpu_ms` of a 1 s limit. It scores 10 if it is accepted.
pub fn create_test_result(verdict: Verdict, cpu_ms: u64) -> TestResult {
    TestResult {
        name: String::new(),
        group: String::new(),
        verdict,
        score: if verdict == Verdict::Ac { 10.0 } else { 0.0 },
        usage: Some(ResourceUsage {
            cpu_time: Duration::from_millis(cpu_ms),
            wall_time: Duration::from_millis(cpu_ms),
            memory_bytes: 1 << 20,
        }),
        time_limit: Duration::from_secs(1),
        message: String::new(),
        is_near_limit: false,
        was_stopped: false,
        failure_details: None,
        transcript: Vec::new(),
    }
}
