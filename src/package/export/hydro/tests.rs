//! Tests of the mapping from a problem to Hydro's `config.yaml`.

use super::*;
use crate::package::export::test_fixtures::{create_problem, list_test_indices};

/// Returns the `config.yaml` entry of the subtask at `index`.
fn format_subtask(problem: &Problem, index: usize) -> Result<Value> {
    let (test_indices, mut writer) = (list_test_indices(problem), PackageWriter::default());
    let subtasks = subtasks::flatten_groups(Hydro, problem, &test_indices, &mut writer)?;
    add_subtask(problem, &subtasks, index, &mut writer)
}

#[test]
fn subtask_lists_its_cases_and_dependencies() {
    let mut problem = create_problem(&[
        (Aggregate::Sum, &[40.0]),
        (Aggregate::AllOrNothing, &[30.0, 30.0]),
    ]);
    problem.groups[1].requires = vec![0];
    let cases = json!([{ "input": "g1_1.in", "output": "g1_1.out", "score": 40 }]);
    assert_eq!(
        format_subtask(&problem, 0).unwrap(),
        json!({ "id": 1, "type": "sum", "score": 40, "cases": cases })
    );
    let cases = json!([
        { "input": "g2_1.in", "output": "g2_1.out" },
        { "input": "g2_2.in", "output": "g2_2.out" },
    ]);
    assert_eq!(
        format_subtask(&problem, 1).unwrap(),
        json!({ "id": 2, "type": "min", "score": 60, "if": [1], "cases": cases })
    );
}

#[test]
fn zero_point_subtask_needs_a_total_of_100() {
    let create_with_total =
        |total| create_problem(&[(Aggregate::Min, &[0.0]), (Aggregate::Sum, &[total])]);
    assert_eq!(
        format_subtask(&create_with_total(100.0), 0).unwrap()["type"],
        "sum"
    );
    let error = format_subtask(&create_with_total(99.0), 0).unwrap_err();
    assert!(error.to_string().contains("under 100"), "{error}");
}

#[test]
fn fractional_scores_are_rounded_up() {
    assert_eq!(format_score(100.0 / 3.0), json!(33.333_333_333_4));
    assert_eq!(format_score(20.0 + 1e-12), json!(20));
}

#[test]
fn input_and_output_file_names_must_share_a_stem() {
    let build_config = |output_file: &str| {
        let io = IoSettings {
            input_file: Some("a.in".into()),
            output_file: Some(output_file.into()),
            ..IoSettings::default()
        };
        let mut config = json!({});
        set_file_io(&io, &mut config).ok().map(|()| config)
    };
    assert_eq!(build_config("a.out"), Some(json!({ "filename": "a" })));
    assert_eq!(build_config("b.out"), None);
}
