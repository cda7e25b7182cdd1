//! Exporting a problem's solutions to `submissions/`, each in the directory of its expected
//! verdict.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::json;

use super::names::sanitize_file_name;
use super::sources::ProgramSources;
use crate::base::files;
use crate::package::export::package_writer::PackageWriter;
use crate::problem::Verdict::{self, *};
use crate::problem::{ExpectationRule, ExpectationScope, Problem, Solution};

/// The directories that problemtools supports, each with the verdicts that it stands for.
const VERDICT_DIRECTORIES: &[(&str, &[Verdict])] = &[
    ("accepted", &[Ac, Pc]),
    ("wrong_answer", &[Wa]),
    ("time_limit_exceeded", &[Tle]),
    ("run_time_error", &[Re, Mle]),
];

/// Adds the solutions and `submissions.yaml`. A solution is omitted with a note if no directory
/// matches its expectations, or if its source contains one of the problem's I/O file names.
/// Expected scores are exported if `is_scoring`.
pub fn add_submissions(
    problem: &Problem,
    is_scoring: bool,
    writer: &mut PackageWriter,
) -> Result<()> {
    let io_files = [&problem.rules.io.input_file, &problem.rules.io.output_file];
    let io_files: Vec<_> = io_files.into_iter().flatten().map(String::as_str).collect();
    let mut requirements = BTreeMap::new();
    let mut has_accepted = false;
    for solution in &problem.authoring.solutions {
        let (name, source_spec) = (&solution.name, &solution.source_spec);
        let Some(directory) = find_verdict_directory(solution) else {
            writer.add_note(format!(
                "left out {name}: no directory in submissions/ matches its expected verdict"
            ));
            continue;
        };
        let sources = ProgramSources::collect_files(source_spec)?;
        if sources.contains_any(&io_files) {
            writer.add_note(format!(
                "left out {name}: it names {}",
                io_files.join(" or ")
            ));
            continue;
        }
        let relative_name = name.trim_prefix(&format!("{directory}/"));
        let path = format!("{directory}/{}", sanitize_file_name(relative_name));
        let is_one_file = sources.files.len() == 1
            && sources
                .files
                .contains_key(&files::get_file_name(&source_spec.path));
        for (file, bytes) in sources.files {
            match is_one_file {
                true => writer.add_file(format!("submissions/{path}"), bytes)?,
                false => writer.add_file(format!("submissions/{path}/{file}"), bytes)?,
            }
        }
        has_accepted |= directory == "accepted";
        // An expectation constrains only the first failure, so later tests may have any verdict.
        if directory != "accepted" {
            requirements.insert(
                directory.to_owned(),
                json!({ "permitted": ["AC", "WA", "TLE", "RTE"] }),
            );
        }
        let score = iter_overall_rules(solution).find_map(|rule| match rule {
            ExpectationRule::Score(range) if is_scoring => {
                Some(("score", json!([range.start(), range.end()])))
            }
            _ => None,
        });
        let entry = source_spec
            .entry_point
            .as_ref()
            .map(|entry| ("entrypoint", json!(entry)));
        for (key, value) in score.into_iter().chain(entry) {
            requirements.entry(path.clone()).or_insert(json!({}))[key] = value;
        }
    }
    if !has_accepted {
        writer.add_note("the export has no accepted solution: add one to submissions/accepted/");
    }
    match requirements.is_empty() {
        true => Ok(()),
        false => writer.add_yaml("submissions/submissions.yaml", &requirements),
    }
}

/// Returns the rules of the expectations that apply to all default tests together.
fn iter_overall_rules(solution: &Solution) -> impl Iterator<Item = &ExpectationRule> {
    let overall_expectations = (solution.expectations.iter())
        .filter(|expectation| expectation.scope == ExpectationScope::DefaultTests);
    overall_expectations.map(|expectation| &expectation.rule)
}

/// Returns the directory in `submissions/` that matches the solution's expected verdict, if any.
fn find_verdict_directory(solution: &Solution) -> Option<&'static str> {
    let find_directory = |verdicts: Vec<Verdict>| {
        let covers_verdicts = |directory_verdicts: &[Verdict]| {
            !verdicts.is_empty()
                && verdicts
                    .iter()
                    .all(|verdict| directory_verdicts.contains(verdict))
        };
        VERDICT_DIRECTORIES
            .iter()
            .find(|(_, directory_verdicts)| covers_verdicts(directory_verdicts))
            .map(|&(name, _)| name)
    };
    iter_overall_rules(solution).find_map(|rule| match rule {
        ExpectationRule::Verdict(verdicts) if verdicts.is_only(Pc) => None,
        ExpectationRule::Verdict(verdicts) => find_directory(verdicts.0.clone()),
        ExpectationRule::Permitted(verdicts) if verdicts.are_all_ac_or_pc() => Some("accepted"),
        ExpectationRule::Required(verdicts) if !verdicts.contains(Ac) => find_directory(
            verdicts
                .0
                .iter()
                .copied()
                .filter(|&verdict| verdict != Ole)
                .collect(),
        ),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::problem::{Expectation, SourceSpec, Verdicts};

    #[test]
    fn directory_must_cover_all_expected_verdicts() {
        for (rule, expected) in [
            (
                ExpectationRule::Verdict(Verdicts(vec![Ac])),
                Some("accepted"),
            ),
            (
                ExpectationRule::Verdict(Verdicts(vec![Mle, Re])),
                Some("run_time_error"),
            ),
            (ExpectationRule::Verdict(Verdicts(vec![Wa, Tle])), None),
            (ExpectationRule::Verdict(Verdicts(vec![Pc])), None),
            (
                ExpectationRule::Permitted(Verdicts(vec![Ac, Pc])),
                Some("accepted"),
            ),
            (
                ExpectationRule::Required(Verdicts(vec![Wa, Ole])),
                Some("wrong_answer"),
            ),
            (ExpectationRule::Score(100.0..=100.0), None),
        ] {
            let scope = ExpectationScope::DefaultTests;
            let solution = Solution {
                name: String::new(),
                source_spec: SourceSpec::default(),
                expectations: vec![Expectation { scope, rule }],
                bounds_time_limit: true,
                lower_bound_scopes: None,
            };
            assert_eq!(find_verdict_directory(&solution), expected, "{solution:?}");
        }
    }
}
