//! Converts the ICPC format's two scoring models to [`Scoring`] rules. One is the *legacy grader*,
//! the program that combines a group's results as `grader_flags` specify. The other is the score
//! aggregation of 2025-09.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::package::{GroupConfig, IcpcPackage, make_unsupported_feature_error};
use super::schema::{
    DataSettings, GraderKind, IcpcMetadata, OnReject, ProblemGrading, ScoreAggregation, ScoreMode,
};
use crate::base::diagnostic::diagnostic;
use crate::base::text;
use crate::problem::{Aggregate, DEFAULT_POINTS, Problem, ScoreFiles, Scoring, VerdictRule};

/// The model by which a package scores its groups.
#[derive(Clone, Copy, PartialEq)]
pub enum ScoringModel {
    /// The default grader of legacy packages, and of newer packages that use its keys.
    LegacyGrader,
    /// The `max_score` and `score_aggregation` keys of 2025-09 and its drafts.
    Aggregation,
}

/// The scoring values that all tests of a group share.
#[derive(Clone, Copy)]
struct TestPoints {
    /// The points of an accepted test.
    points: f64,
    /// The points of a rejected test.
    reject_points: f64,
    score_files: ScoreFiles,
}

const NO_POINTS: TestPoints = TestPoints {
    points: 0.0,
    reject_points: 0.0,
    score_files: ScoreFiles::Forbidden,
};

/// Sets the scoring of `problem`, its groups and its tests, and returns the model that the package
/// uses. `group_configs` is indexed like `problem.groups`.
pub fn apply_scoring(
    package: &IcpcPackage,
    metadata: &IcpcMetadata,
    root_config: &GroupConfig,
    group_configs: &[GroupConfig],
    problem: &mut Problem,
) -> Result<ScoringModel> {
    let iter_configs = || group_configs.iter().chain([root_config]);
    let scoring_model = match package.is_legacy
        || iter_configs().any(|config| has_legacy_grader_keys(&config.settings))
    {
        true => ScoringModel::LegacyGrader,
        false => ScoringModel::Aggregation,
    };
    let is_aggregated = scoring_model == ScoringModel::Aggregation && package.is_scoring;
    if let Some(invalid_config) =
        iter_configs().find(|config| !is_aggregated && has_aggregation_keys(&config.settings))
    {
        let error = diagnostic!(
            "{}: `max_score`, `score_aggregation`, `score_mode` and `require_pass` have no \
             meaning here",
            invalid_config.settings_path.display()
        );
        let help = "they need `type: scoring` and version 2025-09, and none of the legacy \
                    grader's keys";
        bail!(error.with_help(help));
    }
    let points_by_group = match scoring_model {
        ScoringModel::LegacyGrader => apply_legacy_grading(
            package,
            &metadata.get_grading(),
            root_config,
            group_configs,
            problem,
        )?,
        ScoringModel::Aggregation if package.is_scoring => {
            apply_aggregation(package, group_configs, problem)?
        }
        ScoringModel::Aggregation => vec![NO_POINTS; group_configs.len()],
    };
    for test in &mut problem.tests {
        let (test_points, options) = (
            points_by_group[test.group],
            Arc::make_mut(&mut test.options),
        );
        test.points = test_points.points;
        options.reject_points = test_points.reject_points;
        options.score_files = test_points.score_files;
    }
    if !package.is_scoring {
        problem.rules.scoring.aggregate = Aggregate::AllOrNothing;
        problem.rules.scoring.points = Some(DEFAULT_POINTS);
    }
    Ok(scoring_model)
}

fn has_legacy_grader_keys(settings: &DataSettings) -> bool {
    settings.on_reject.is_some()
        || settings.grading.is_some()
        || settings.grader_flags.is_some()
        || settings.accept_score.or(settings.reject_score).is_some()
        || settings.range.is_some()
}

fn has_aggregation_keys(settings: &DataSettings) -> bool {
    settings.max_score.is_some()
        || settings.score_aggregation.is_some()
        || settings.score_mode.is_some()
        || settings.require_pass.is_some()
        || settings.scoring.is_some()
}

/// Sets the scoring of `problem` and its groups from the legacy keys. Returns each group's test
/// points.
fn apply_legacy_grading(
    package: &IcpcPackage,
    overrides: &ProblemGrading,
    root_config: &GroupConfig,
    group_configs: &[GroupConfig],
    problem: &mut Problem,
) -> Result<Vec<TestPoints>> {
    let get_max_score = |config: &GroupConfig| overrides.range.or(config.settings.range)?.0;
    problem.rules.scoring = Scoring {
        points: get_max_score(root_config),
        zeroes_if_rejected: true,
        ..build_legacy_scoring(root_config, overrides)?
    };
    let mut root_flags = root_config
        .settings
        .grader_flags
        .iter()
        .flat_map(|flags| &flags.0);
    let ignores_sample = root_flags.any(|flag| flag == "ignore_sample");
    let mut points_by_group = Vec::new();
    for (group, config) in problem.groups.iter_mut().zip(group_configs) {
        group.scoring = Scoring {
            // Without custom scores, the tests' points determine the maximum more accurately than a
            // range, which may be inherited.
            points: get_max_score(config)
                .filter(|_| package.is_legacy && package.has_custom_scores),
            is_ignored: ignores_sample && group.name == "sample",
            ..build_legacy_scoring(config, overrides)?
        };
        let mut test_points = NO_POINTS;
        if package.is_scoring {
            let settings = &config.settings;
            test_points.points =
                (overrides.accept_score.or(settings.accept_score)).map_or(1.0, |score| score.0);
            test_points.reject_points =
                (overrides.reject_score.or(settings.reject_score)).map_or(0.0, |score| score.0);
        }
        if package.has_custom_scores {
            test_points.score_files = ScoreFiles::Overriding;
        }
        points_by_group.push(test_points);
    }
    Ok(points_by_group)
}

/// Converts the `on_reject` and `grader_flags` of one group. The last of conflicting flags applies.
/// Fails on a custom grader or an unknown flag.
fn build_legacy_scoring(config: &GroupConfig, overrides: &ProblemGrading) -> Result<Scoring> {
    let settings = &config.settings;
    if settings.grading == Some(GraderKind::Custom) {
        return Err(make_unsupported_feature_error(
            &config.settings_path,
            "custom graders",
        ));
    }
    let mut scoring = Scoring {
        verdict: VerdictRule::Worst,
        stops_at_failure: overrides.on_reject.or(settings.on_reject) != Some(OnReject::Continue),
        ..Scoring::default()
    };
    for flag in settings.grader_flags.iter().flat_map(|flags| &flags.0) {
        match flag.as_str() {
            "worst_error" | "no_errors" => scoring.verdict = VerdictRule::Worst,
            "first_error" => scoring.verdict = VerdictRule::First,
            "always_accept" => scoring.verdict = VerdictRule::AlwaysAccept,
            "sum" => scoring.aggregate = Aggregate::Sum,
            "avg" => scoring.aggregate = Aggregate::Average,
            "min" => scoring.aggregate = Aggregate::Min,
            "max" => scoring.aggregate = Aggregate::Max,
            "accept_if_any_accepted" => scoring.accepts_any = true,
            "ignore_sample" => {}
            _ => {
                let known_flags = "worst_error first_error always_accept sum avg min max \
                    accept_if_any_accepted ignore_sample";
                let help = text::suggest_alternative(flag, known_flags.split(' '));
                let display_path = config.settings_path.display();
                bail!(
                    diagnostic!("{display_path}: the default grader has no flag `{flag}`")
                        .with_help(help)
                );
            }
        }
    }
    if scoring.stops_at_failure && scoring.verdict == VerdictRule::Worst {
        scoring.verdict = VerdictRule::First;
    }
    Ok(scoring)
}

/// Sets the scoring of each group from the 2025-09 keys. Returns each group's test points. Fails if
/// the subgroups of `secret` sum to more than its maximum score.
fn apply_aggregation(
    package: &IcpcPackage,
    group_configs: &[GroupConfig],
    problem: &mut Problem,
) -> Result<Vec<TestPoints>> {
    let mut test_counts = vec![0; group_configs.len()];
    for test in &problem.tests {
        test_counts[test.group] += 1;
    }
    let results = group_configs
        .iter()
        .enumerate()
        .map(|(group_index, config)| {
            apply_group_aggregation(
                package,
                group_index,
                &config.settings,
                &test_counts,
                problem,
            )
            .with_context(|| config.settings_path.display().to_string())
        });
    let points_by_group = results.collect::<Result<_>>()?;
    if let Some(secret_index) = problem
        .groups
        .iter()
        .position(|group| group.name == "secret")
    {
        let subgroups = problem
            .groups
            .iter()
            .filter(|group| group.parent == Some(secret_index));
        let total: f64 = subgroups.filter_map(|group| group.scoring.points).sum();
        let scoring = problem.groups[secret_index].scoring;
        let max_score = scoring.points.unwrap_or(f64::INFINITY);
        ensure!(
            scoring.aggregate != Aggregate::Sum || total <= max_score + 1e-6,
            diagnostic!(
                "{}: the groups are worth {total}, but `secret` at most {max_score}",
                group_configs[secret_index].settings_path.display()
            )
            .with_help(format!(
                "set `max_score: {total}` in data/secret/test_group.yaml"
            ))
        );
    }
    Ok(points_by_group)
}

/// Sets the scoring and the requirements of the group at `group_index`, and returns its test
/// points. `test_counts` has the number of tests directly in each group.
fn apply_group_aggregation(
    package: &IcpcPackage,
    group_index: usize,
    settings: &DataSettings,
    test_counts: &[usize],
    problem: &mut Problem,
) -> Result<TestPoints> {
    let top_level_index = problem
        .iter_ancestors(group_index)
        .last()
        .unwrap_or(group_index);
    if problem.groups[top_level_index].name == "sample" {
        return Ok(TestPoints {
            score_files: ScoreFiles::Ignored,
            ..NO_POINTS
        });
    }
    let parent = problem.groups[group_index].parent;
    let (default_max_score, default_aggregation) = match parent {
        None => (Some(DEFAULT_POINTS), ScoreAggregation::Sum),
        Some(_) => (None, ScoreAggregation::PassFail),
    };
    let draft_scoring = settings.scoring.clone().unwrap_or_default();
    let max_score = (settings.max_score.or(draft_scoring.score))
        .map_or(default_max_score, |max_score| max_score.0);
    let aggregation =
        (settings.score_aggregation.or(draft_scoring.aggregation)).unwrap_or(default_aggregation);
    ensure!(
        parent.is_none_or(|parent| test_counts[parent] == 0),
        diagnostic!("the parent of this group also contains ungrouped tests")
            .with_help("put every secret test in a group")
    );
    let has_bounded_parent =
        parent.is_some_and(|parent_index| problem.groups[parent_index].scoring.points.is_some());
    ensure!(
        max_score.is_some() || !(has_bounded_parent || aggregation == ScoreAggregation::PassFail),
        diagnostic!("this group needs a maximum score")
            .with_help("add one, such as `max_score: 20`")
    );
    let required_names = settings.require_pass.clone().or(draft_scoring.require_pass);
    for name in required_names.unwrap_or_default().0 {
        let iter_earlier_names = || {
            problem.groups[..group_index]
                .iter()
                .map(|group| group.name.as_str())
        };
        match iter_earlier_names().position(|group_name| group_name == name) {
            Some(required_index) if Some(required_index) != parent => {
                problem.groups[group_index].requires.push(required_index);
            }
            None if name == "sample" => {}
            _ => bail!(
                diagnostic!("`require_pass` names `{name}`, which is not an earlier group")
                    .with_help(text::suggest_alternative(
                        &name,
                        iter_earlier_names().filter(|group_name| *group_name != "secret")
                    ))
            ),
        }
    }
    let scoring = &mut problem.groups[group_index].scoring;
    let (total_points, test_count) = (
        max_score.unwrap_or(0.0),
        test_counts[group_index].max(1) as f64,
    );
    ensure!(
        settings.score_mode.is_none()
            || (aggregation != ScoreAggregation::PassFail && test_counts[group_index] > 0),
        diagnostic!("`score_mode` has no meaning here").with_help(
            "set it in the group that holds the tests, with `score_aggregation: sum` or `min`"
        )
    );
    let score_files = match (settings.score_mode, max_score) {
        (None | Some(ScoreMode::Absolute), None) => ScoreFiles::Unbounded,
        (Some(_), None) => bail!(
            diagnostic!("an unbounded group needs `score_mode: absolute`")
                .with_help("use that, or set `max_score`")
        ),
        (None, Some(_)) if !package.is_2025_09 => ScoreFiles::Bounded,
        (None | Some(ScoreMode::None), Some(_)) => ScoreFiles::Forbidden,
        (Some(ScoreMode::Absolute), Some(_)) => ScoreFiles::Absolute,
        (Some(ScoreMode::Relative), Some(_)) => ScoreFiles::Relative,
    };
    let (aggregate, points, score_files) = match aggregation {
        ScoreAggregation::PassFail => (
            Aggregate::AllOrNothing,
            total_points / test_count,
            ScoreFiles::Forbidden,
        ),
        ScoreAggregation::Sum => (Aggregate::Sum, total_points / test_count, score_files),
        ScoreAggregation::Min => (Aggregate::Min, total_points, score_files),
    };
    (scoring.aggregate, scoring.points) = (aggregate, max_score);
    Ok(TestPoints {
        points,
        score_files,
        ..NO_POINTS
    })
}

#[cfg(test)]
mod tests;
