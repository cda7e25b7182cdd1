//! Unit tests of the conversion of ICPC scoring settings.

use super::*;
use crate::package::yaml;
use crate::problem::{Group, Test};

fn parse_config(source: &str) -> GroupConfig {
    GroupConfig {
        settings_path: "group.yaml".into(),
        settings: yaml::parse_text(source, "group.yaml".as_ref()).unwrap(),
    }
}

/// Returns a 2025-09 problem with its scoring applied. `secret` has the default maximum of 100 and
/// one subgroup, which has two tests and these `settings`.
fn apply_subgroup_settings(settings: &str) -> Result<Problem> {
    let metadata = yaml::parse_text(
        "{problem_format_version: 2025-09, type: scoring}",
        "problem.yaml".as_ref(),
    )?;
    let make_group = |name: &str, parent| Group {
        name: name.into(),
        parent,
        ..Group::default()
    };
    let mut problem = Problem {
        groups: vec![make_group("secret", None), make_group("secret/a", Some(0))],
        tests: vec![
            Test {
                group: 1,
                ..Test::default()
            };
            2
        ],
        ..Problem::default()
    };
    let package = IcpcPackage::new(&metadata, &problem)?;
    let configs = [parse_config(""), parse_config(settings)];
    apply_scoring(&package, &metadata, &configs[0], &configs, &mut problem)?;
    Ok(problem)
}

#[test]
fn legacy_keys_select_the_verdict_rule_aggregate_and_stop_at_failure() {
    for (source, expected) in [
        ("", (VerdictRule::First, Aggregate::Sum, true)),
        (
            "on_reject: continue",
            (VerdictRule::Worst, Aggregate::Sum, false),
        ),
        (
            "{on_reject: continue, grader_flags: first_error avg}",
            (VerdictRule::First, Aggregate::Average, false),
        ),
        (
            "grader_flags: max always_accept min",
            (VerdictRule::AlwaysAccept, Aggregate::Min, true),
        ),
    ] {
        let scoring =
            build_legacy_scoring(&parse_config(source), &ProblemGrading::default()).unwrap();
        assert_eq!(
            (scoring.verdict, scoring.aggregate, scoring.stops_at_failure),
            expected,
            "{source}"
        );
    }
}

#[test]
fn aggregation_determines_the_points_of_each_test() {
    for (settings, aggregate, points) in [
        ("max_score: 30", Aggregate::AllOrNothing, 15.0),
        (
            "{max_score: 30, score_aggregation: sum}",
            Aggregate::Sum,
            15.0,
        ),
        (
            "{max_score: 30, score_aggregation: min}",
            Aggregate::Min,
            30.0,
        ),
    ] {
        let problem = apply_subgroup_settings(settings).unwrap();
        assert_eq!(
            (problem.groups[1].scoring.aggregate, problem.tests[0].points),
            (aggregate, points),
            "{settings}"
        );
    }
}

#[test]
fn inconsistent_aggregation_settings_are_rejected() {
    for (settings, expected) in [
        ("", "needs a maximum score"),
        ("max_score: 101", "at most 100"),
        (
            "{max_score: 30, require_pass: secret/b}",
            "not an earlier group",
        ),
        ("{max_score: 30, on_reject: break}", "no meaning here"),
    ] {
        let error = apply_subgroup_settings(settings).unwrap_err();
        assert!(format!("{error:#}").contains(expected), "{error:#}");
    }
}
