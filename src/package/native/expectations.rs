//! Reads a native problem's solutions, with the expectations that their directories and
//! `problem.toml` define.

use anyhow::Result;
use indexmap::IndexMap;
use toml::Spanned;

use super::schema::{ScoreSettings, SolutionSettings};
use crate::base::diagnostic::diagnostic;
use crate::base::settings::SettingsFile;
use crate::base::text;
use crate::package::solutions;
use crate::problem::Verdict::*;
use crate::problem::{
    Expectation, ExpectationRule, ExpectationScope, Problem, Solution, Verdict, Verdicts,
};

/// The default expected verdicts for each subdirectory of `solutions/`.
const VERDICTS_BY_DIRECTORY: &[(&str, &[Verdict])] = &[
    ("accepted", &[Ac]),
    ("wrong_answer", &[Wa]),
    ("time_limit_exceeded", &[Tle]),
    ("memory_limit_exceeded", &[Mle]),
    ("run_time_error", &[Re]),
    ("partially_accepted", Verdicts::FAILURES),
    ("rejected", Verdicts::FAILURES),
];

/// Returns the programs under `solutions/` with their expectations. `settings_by_name` is the
/// `[solutions]` table of `file`; it is an error if it names an unknown solution or group.
pub fn read_solutions(
    file: &SettingsFile,
    mut settings_by_name: IndexMap<Spanned<String>, SolutionSettings>,
    problem: &Problem,
) -> Result<Vec<Solution>> {
    let mut solutions = solutions::find_solutions(&problem.root, &problem.root.join("solutions"));
    let iter_names = || solutions.iter().map(|solution| solution.name.as_str());
    if let Some(unknown_name) = settings_by_name
        .keys()
        .find(|key| !iter_names().any(|name| name == key.get_ref()))
    {
        let help = text::suggest_alternative(unknown_name.get_ref(), iter_names());
        return Err(file.create_error(
            unknown_name.span(),
            diagnostic!("solutions/ has no such file").with_help(help),
        ));
    }
    for solution in &mut solutions {
        let settings = settings_by_name
            .swap_remove(solution.name.as_str())
            .unwrap_or_default();
        let directory_name = solutions::get_directory_name(solution);
        let directory_row = VERDICTS_BY_DIRECTORY
            .iter()
            .find(|(name, _)| *name == directory_name);
        let verdict = settings
            .verdict
            .or(directory_row.map(|&(_, verdicts)| verdicts.into()));
        let score = settings.score.map(|score| match score {
            ScoreSettings::Exactly(score) => score..=score,
            ScoreSettings::Between(min, max) => min..=max,
        });
        let mut add_expectation =
            |scope, rule| solution.expectations.push(Expectation { scope, rule });
        for rule in verdict
            .map(ExpectationRule::Verdict)
            .into_iter()
            .chain(score.map(ExpectationRule::Score))
        {
            add_expectation(ExpectationScope::DefaultTests, rule);
        }
        for (group, verdicts) in settings.groups {
            let index = problem.find_group(group.get_ref());
            let index = index.map_err(|cause| file.create_error(group.span(), &cause))?;
            add_expectation(
                ExpectationScope::Group(index),
                ExpectationRule::Verdict(verdicts),
            );
        }
        solution.source_spec.language = settings.language;
    }
    Ok(solutions)
}
