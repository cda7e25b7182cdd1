//! Reads an ICPC package's solutions, with the expectations that their directories and
//! `submissions.yaml` define.

use std::path::Path;

use anyhow::{Context, Result};
use globset::{GlobBuilder, GlobMatcher};
use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::package::IcpcPackage;
use super::scoring::ScoringModel;
use super::{domjudge, main_file};
use crate::base::diagnostic::diagnostic;
use crate::package::directory_listing::find_entry;
use crate::package::{solutions, yaml};
use crate::problem::Verdict::*;
use crate::problem::{Expectation, ExpectationRule, ExpectationScope, Problem, Solution, Verdicts};

/// The directories of 2025-09, each with the verdicts that are permitted on every test and those of
/// which one is required on some test. An empty list is no constraint.
const DIRECTORY_REQUIREMENTS: &[(&str, &[IcpcVerdict], &[IcpcVerdict])] = {
    use IcpcVerdict::*;
    &[
        ("accepted", &[Ac], &[]),
        ("rejected", &[], &[Wa, Tle, Rte]),
        ("wrong_answer", &[Ac, Wa], &[Wa]),
        ("time_limit_exceeded", &[Ac, Tle], &[Tle]),
        ("run_time_error", &[Ac, Rte], &[Rte]),
        ("brute_force", &[Ac, Tle, Rte], &[Tle, Rte]),
    ]
};

/// The verdict directories that the legacy format defines. In them, a DOMjudge expectation tag (see
/// [`domjudge::read_expected_verdicts`]) is ignored.
const STANDARD_LEGACY_DIRECTORIES: [&str; 4] = [
    "accepted",
    "wrong_answer",
    "time_limit_exceeded",
    "run_time_error",
];

/// A verdict as `submissions.yaml` names it.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum IcpcVerdict {
    Ac,
    Wa,
    Tle,
    Rte,
}

/// The map under a submission pattern in `submissions.yaml`, or under a test pattern nested in it.
#[derive(Clone, Default, Deserialize)]
#[serde(expecting = "a map of requirements, such as `permitted: [AC]`")]
struct SubmissionRequirements {
    language: Option<String>,
    main_file: Option<String>,
    /// The earlier spelling of `main_file`, which may also name a class.
    entrypoint: Option<String>,
    permitted: Option<Vec<IcpcVerdict>>,
    required: Option<Vec<IcpcVerdict>>,
    score: Option<ExpectedScore>,
    #[serde(alias = "message")]
    judge_message: Option<String>,
    use_for_time_limit: Option<TimeLimitUse>,
    #[serde(rename = "authors")]
    _authors: Option<IgnoredAny>,
    #[serde(rename = "model_solution")]
    _model_solution: Option<IgnoredAny>,
    /// All other keys, which are glob patterns for test or group names.
    #[serde(flatten)]
    by_test_pattern: IndexMap<String, SubmissionRequirements>,
}

/// The value of `score`: one number, or an inclusive range.
#[derive(Clone, Copy, Deserialize)]
#[serde(untagged, expecting = "expected a score, or a list of two")]
enum ExpectedScore {
    Exactly(f64),
    Between(f64, f64),
}

/// The value of `use_for_time_limit`.
#[derive(Clone, Copy, Deserialize)]
#[serde(untagged, expecting = "expected false, `lower` or `upper`")]
enum TimeLimitUse {
    Enabled(bool),
    Bound(TimeLimitBound),
}

/// The bound on the time limit that a solution's running time provides.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum TimeLimitBound {
    Lower,
    Upper,
}

/// Adds the programs under `submissions/` to `problem.authoring.solutions`. Those without
/// expectations are recorded in `problem.load_diagnostics.unchecked_files` instead.
pub fn read_submissions(
    package: &IcpcPackage,
    scoring_model: ScoringModel,
    problem: &mut Problem,
) -> Result<()> {
    let Some(directory) = package.find_entry("submissions") else {
        return Ok(());
    };
    let file = find_entry(&directory, "submissions.yaml");
    let requirements_by_pattern = file.as_deref().map(yaml::read_file).transpose()?;
    let requirements_by_pattern: IndexMap<String, Option<SubmissionRequirements>> =
        requirements_by_pattern.unwrap_or_default();
    let file = file.unwrap_or_default();
    let mut solutions = solutions::find_solutions(&package.root, &directory);
    for solution in &mut solutions {
        let directory_name = solutions::get_directory_name(solution);
        solution.bounds_time_limit = matches!(&*directory_name, "accepted" | "time_limit_exceeded");
        let lower_bound_scope =
            (directory_name == "accepted").then_some(ExpectationScope::DefaultTests);
        solution.lower_bound_scopes = Some(Vec::from_iter(lower_bound_scope));
        // Before 2025-09, constants were substituted in submissions, and an entry for a directory
        // replaced its default rules.
        let mut directory_overrides = SubmissionRequirements::default();
        if !package.is_2025_09 {
            solution.source_spec.constants = package.constants.clone();
            directory_overrides = requirements_by_pattern
                .get(&directory_name)
                .cloned()
                .flatten()
                .unwrap_or_default();
        }
        let is_redefined =
            directory_overrides.permitted.is_some() || directory_overrides.required.is_some();
        if scoring_model == ScoringModel::LegacyGrader && !is_redefined {
            add_legacy_expectations(solution, &directory_name, package, problem);
        }
        let default_requirements = DIRECTORY_REQUIREMENTS
            .iter()
            .find(|(name, ..)| *name == directory_name);
        if let Some((_, permitted, required)) =
            default_requirements.filter(|_| solution.expectations.is_empty())
        {
            let default_requirements = SubmissionRequirements {
                permitted: directory_overrides
                    .permitted
                    .is_none()
                    .then(|| permitted.to_vec()),
                required: directory_overrides
                    .required
                    .is_none()
                    .then(|| required.to_vec()),
                ..SubmissionRequirements::default()
            };
            default_requirements.apply_to(solution, &ExpectationScope::DefaultTests);
        }
    }
    for (pattern, requirements) in &requirements_by_pattern {
        let requirements = requirements.clone().unwrap_or_default();
        let unmatched_patterns =
            apply_to_matching_solutions(pattern, &requirements, &mut solutions, problem);
        let unmatched_patterns = unmatched_patterns.with_context(|| file.display().to_string())?;
        let describe_unmatched = |pattern| (file.clone(), format!("`{pattern}` matches nothing"));
        problem
            .load_diagnostics
            .unchecked_files
            .extend(unmatched_patterns.into_iter().map(describe_unmatched));
    }
    for mut solution in solutions {
        if package.is_2025_09 && solution.source_spec.entry_point.is_none() {
            solution.source_spec.entry_point = main_file::find_default_main_file(
                &solution.source_spec.path,
                &problem.rules.overlays,
            );
        }
        if solution.expectations.is_empty() {
            let tagged_verdicts = domjudge::read_expected_verdicts(&solution.source_spec.path);
            add_expectations(
                &mut solution,
                &ExpectationScope::DefaultTests,
                tagged_verdicts.map(ExpectationRule::Verdict),
            );
        }
        match solution.expectations.is_empty() {
            true => (problem.load_diagnostics.unchecked_files).push((
                solution.source_spec.path,
                "nothing is expected of it".into(),
            )),
            false => problem.authoring.solutions.push(solution),
        }
    }
    Ok(())
}

fn add_expectations(
    solution: &mut Solution,
    scope: &ExpectationScope,
    rules: impl IntoIterator<Item = ExpectationRule>,
) {
    let expectations = rules.into_iter().map(|rule| Expectation {
        scope: scope.clone(),
        rule,
    });
    solution.expectations.extend(expectations);
}

/// Adds the expectations of a legacy directory, whose name is the overall verdict of the
/// submission. In a scoring problem, `partially_accepted` expects AC with less than the maximum
/// score, if there is one.
fn add_legacy_expectations(
    solution: &mut Solution,
    directory_name: &str,
    package: &IcpcPackage,
    problem: &Problem,
) {
    let read_tag = || domjudge::read_expected_verdicts(&solution.source_spec.path);
    let tagged_verdicts = (!STANDARD_LEGACY_DIRECTORIES.contains(&directory_name))
        .then(read_tag)
        .flatten();
    let verdicts = match directory_name {
        "partially_accepted" if package.is_scoring => Some(Verdicts(vec![Ac])),
        _ => tagged_verdicts.or(domjudge::parse_verdict_name(directory_name).map(Verdicts::from)),
    };
    let max_score = (problem.rules.scoring.points).filter(|_| package.is_scoring);
    let exclusive_max_score = max_score.filter(|_| directory_name == "partially_accepted");
    let score = exclusive_max_score
        .map(|max_score| ExpectationRule::Score(f64::min(0.0, max_score - 1.0)..=max_score - 0.01));
    add_expectations(
        solution,
        &ExpectationScope::DefaultTests,
        verdicts.map(ExpectationRule::Verdict),
    );
    add_expectations(solution, &ExpectationScope::DefaultTests, score);
}

/// Applies `requirements` to the `solutions` that match `pattern`. Returns the submission and test
/// patterns that match nothing.
fn apply_to_matching_solutions(
    pattern: &str,
    requirements: &SubmissionRequirements,
    solutions: &mut [Solution],
    problem: &Problem,
) -> Result<Vec<String>> {
    let mut unmatched_patterns = Vec::new();
    let mut scoped_requirements = vec![(ExpectationScope::DefaultTests, requirements)];
    for (pattern, test_requirements) in &requirements.by_test_pattern {
        let scopes = resolve_scopes(pattern, test_requirements, problem)?;
        unmatched_patterns.extend(scopes.is_empty().then(|| pattern.clone()));
        scoped_requirements.extend(scopes.into_iter().map(|scope| (scope, test_requirements)));
    }
    let glob = compile_glob(pattern)?;
    let matching_solutions = solutions
        .iter_mut()
        .filter(|solution| matches_path_or_ancestor(&glob, &solution.name));
    let mut matching_solutions = matching_solutions.peekable();
    unmatched_patterns.extend(
        matching_solutions
            .peek()
            .is_none()
            .then(|| pattern.to_owned()),
    );
    for solution in matching_solutions {
        if let Some(name) = &requirements.main_file {
            main_file::require_main_file(name, solution)?;
        }
        for (scope, requirements) in &scoped_requirements {
            requirements.apply_to(solution, scope);
        }
    }
    Ok(unmatched_patterns)
}

/// Returns the scopes that the test `pattern` matches; the list is empty if it matches nothing.
fn resolve_scopes(
    pattern: &str,
    requirements: &SubmissionRequirements,
    problem: &Problem,
) -> Result<Vec<ExpectationScope>> {
    let glob = compile_glob(pattern)?;
    let groups = 0..problem.groups.len();
    let groups = groups.filter(|&group| glob.is_match(&problem.groups[group].name));
    let groups: Vec<_> = groups.map(ExpectationScope::Group).collect();
    // An expected score applies to each matching group separately.
    if requirements.score.is_some() && !groups.is_empty() {
        return Ok(groups);
    }
    let test_indices = (0..problem.tests.len())
        .filter(|&test| matches_path_or_ancestor(&glob, &problem.tests[test].name));
    let test_indices: Vec<_> = test_indices.collect();
    Ok(Vec::from_iter((!test_indices.is_empty()).then(|| {
        ExpectationScope::Tests(test_indices, pattern.into())
    })))
}

fn compile_glob(pattern: &str) -> Result<GlobMatcher> {
    let mut builder = GlobBuilder::new(pattern.trim_end_matches('/'));
    let glob = builder
        .literal_separator(true)
        .empty_alternates(true)
        .build();
    let make_error =
        |_| diagnostic!("bad pattern `{pattern}`").with_help("a pattern may have `*` and `{a,b}`");
    Ok(glob.map_err(make_error)?.compile_matcher())
}

/// Returns true if `glob` matches the path `name` or one of its parent directories.
fn matches_path_or_ancestor(glob: &GlobMatcher, name: &str) -> bool {
    let mut paths = Path::new(name).ancestors();
    paths.any(|path| !path.is_empty() && glob.is_match(path))
}

impl SubmissionRequirements {
    /// Sets the language, entry point and time limit use of `solution`, and adds these requirements
    /// as expectations on `scope`.
    fn apply_to(&self, solution: &mut Solution, scope: &ExpectationScope) {
        let source_spec = &mut solution.source_spec;
        source_spec.language = self.language.clone().or(source_spec.language.take());
        let entry = self.main_file.clone().or(self.entrypoint.clone());
        source_spec.entry_point = entry.or(source_spec.entry_point.take());
        let score = self.score.map(|score| match score {
            ExpectedScore::Exactly(score) => score..=score,
            ExpectedScore::Between(min, max) => min..=max,
        });
        let time_limit_rule = match self.use_for_time_limit {
            Some(TimeLimitUse::Bound(TimeLimitBound::Lower)) => {
                solution.bounds_time_limit = true;
                (solution.lower_bound_scopes.get_or_insert_default()).push(scope.clone());
                convert_verdicts(Some(&[IcpcVerdict::Ac, IcpcVerdict::Wa, IcpcVerdict::Rte]))
                    .map(ExpectationRule::Permitted)
            }
            Some(TimeLimitUse::Bound(TimeLimitBound::Upper)) => {
                solution.bounds_time_limit = true;
                convert_verdicts(Some(&[IcpcVerdict::Tle])).map(ExpectationRule::Required)
            }
            Some(TimeLimitUse::Enabled(false)) => {
                solution.bounds_time_limit = false;
                None
            }
            Some(TimeLimitUse::Enabled(true)) | None => None,
        };
        let rules = [
            convert_verdicts(self.permitted.as_deref()).map(ExpectationRule::Permitted),
            convert_verdicts(self.required.as_deref()).map(ExpectationRule::Required),
            score.map(ExpectationRule::Score),
            (self.judge_message.clone().filter(|text| !text.is_empty()))
                .map(ExpectationRule::Message),
            time_limit_rule,
        ];
        add_expectations(solution, scope, rules.into_iter().flatten());
    }
}

/// Returns the grader's verdicts that `icpc_verdicts` cover, or `None` if it is absent or empty.
fn convert_verdicts(icpc_verdicts: Option<&[IcpcVerdict]>) -> Option<Verdicts> {
    let converted = icpc_verdicts?
        .iter()
        .flat_map(|icpc_verdict| match icpc_verdict {
            IcpcVerdict::Ac => &[Ac, Pc][..],
            IcpcVerdict::Wa => &[Wa, Ole],
            IcpcVerdict::Tle => &[Tle],
            IcpcVerdict::Rte => &[Re, Mle],
        });
    Some(Verdicts(converted.copied().collect())).filter(|verdicts| !verdicts.0.is_empty())
}
