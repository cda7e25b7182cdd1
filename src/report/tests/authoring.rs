//! Snapshots of the reports of `stress` and `regen`.

use std::path::Path;
use std::time::Duration;

use super::fixtures::*;
use super::snapshot::*;
use crate::author::stress::{Counterexample, SearchResult, ShrinkResult};
use crate::author::test_fixtures::parse_recipe;
use crate::author::{FileChange, FileChangeKind, RegenPlan};
use crate::judge::{TestResult, Verdict};
use crate::report::{regen_changes, stress};

const INPUT: &str = "1 2\n3 4\n5 6\n";

fn create_counterexample(result: TestResult) -> Counterexample {
    Counterexample {
        input: INPUT.into(),
        answer: "3\n7\n11\n".into(),
        result,
        group: 0,
    }
}

#[test]
fn stress_search_results_match_their_snapshot() {
    let recipe = parse_recipe(&format!("gen 10 {HOSTILE_NAME}"));
    let failure = (
        recipe,
        create_counterexample(create_wrong_answer("stress/1")),
    );
    let outcomes = [(None, false), (None, true), (Some(failure), false)];
    let lines = outcomes.map(|(failure, is_exhausted)| {
        let search_result = SearchResult {
            failure,
            run_count: 120,
            elapsed: Duration::from_millis(1500),
            is_exhausted,
            solver_failures: None,
        };
        stress::render_search_result(&search_result, 42)
    });
    assert_snapshot("stress_search", &remove_styles(&lines.concat()));
}

#[test]
fn stress_counterexamples_match_their_snapshot() {
    let crash = create_named_result("stress/1", Verdict::Re, 1, HOSTILE_MESSAGE);
    let cases = [
        (create_wrong_answer("stress/1"), 50, true),
        (crash, 1, false),
    ];
    let reports = cases.map(|(result, repeat_count, is_finished)| {
        let shrink_result = ShrinkResult {
            counterexample: create_counterexample(result),
            original_input: INPUT.repeat(repeat_count).into(),
            run_count: 37,
            elapsed: Duration::from_millis(250),
            is_finished,
        };
        let save_path = Path::new(HOSTILE_NAME);
        stress::render_counterexample(&create_problem(), &shrink_result, save_path, 100)
    });
    assert_snapshot(
        "stress_counterexamples",
        &remove_styles(&reports.join("\n")),
    );
}

#[test]
fn regen_changes_match_their_snapshots() {
    let (problem, mut plan) = (create_problem(), RegenPlan::default());
    plan.test_count = 2;
    let assert_plan_snapshot = |name, plan: &RegenPlan, is_applied| {
        let report = regen_changes::render_changes(&problem, plan, is_applied, 100);
        assert_snapshot(name, &remove_styles(&report));
    };
    assert_plan_snapshot("regen_unchanged", &plan, false);
    let mismatch = create_mismatch("3\n7\n", &format!("3\n{HOSTILE_MESSAGE}\n"));
    let changes = [
        ("1.in", FileChangeKind::Add),
        ("1.ans", FileChangeKind::Update(Some(mismatch))),
        ("2.in", FileChangeKind::Update(None)),
        (HOSTILE_NAME, FileChangeKind::Remove),
    ];
    plan.changes = Vec::from(changes.map(|(name, kind)| FileChange {
        path: problem.root.join("tests/small").join(name),
        kind,
    }));
    assert_plan_snapshot("regen_check", &plan, false);
    assert_plan_snapshot("regen_applied", &plan, true);
}
