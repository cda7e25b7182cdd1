//! DOMjudge's extensions to the ICPC format: two settings files, and expected verdicts in sources.

use std::path::Path;

use anyhow::{Result, bail};

use super::package::make_unsupported_feature_error;
use crate::base::diagnostic::{Diagnostic, diagnostic};
use crate::base::files;
use crate::base::units::{Size, Time};
use crate::package::directory_listing::{self, find_entry};
use crate::package::external;
use crate::problem::Verdict::{self, *};
use crate::problem::{Problem, Verdicts};

/// The name of DOMjudge's settings file.
pub const INI_FILE: &str = "domjudge-problem.ini";
/// The name of the file that contains the time limit in seconds.
pub const TIME_LIMIT_FILE: &str = ".timelimit";

const MAX_FILE_SIZE: Size = Size::from_mib(1);
const EXPECTATION_TAGS: [&str; 2] = ["@EXPECTED_RESULTS@:", "@EXPECTED_SCORE@:"];

/// DOMjudge's verdict names, as used in expectation tags and as directory names.
const VERDICTS_BY_NAME: &[(&str, &[Verdict])] = &[
    ("correct", &[Ac]),
    ("accepted", &[Ac]),
    ("wrong_answer", &[Wa]),
    ("no_output", &[Wa]),
    ("timelimit", &[Tle]),
    ("time_limit_exceeded", &[Tle]),
    ("run_error", &[Re, Mle]),
    ("run_time_error", &[Re, Mle]),
    ("output_limit", &[Ole]),
    ("compiler_error", &[Ce]),
];

fn read_text(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy_owned(files::read_normalized(
        path,
        MAX_FILE_SIZE,
    )?))
}

/// Reads [`INI_FILE`] and [`TIME_LIMIT_FILE`], and sets the title of `problem` if it has none.
/// `problem` must already have its checkers and interactor. Returns the time limit, if any:
/// `fixed_time_limit`, which is from `problem.yaml`, or else that of either file. Fails if
/// [`TIME_LIMIT_FILE`] contradicts the limit from the others.
pub fn read_settings(
    mut fixed_time_limit: Option<Time>,
    problem: &mut Problem,
) -> Result<Option<Time>> {
    let parse_seconds = |text: &str, path: &Path, line_number: usize| {
        (text.parse::<Time>()).map_err(|cause| {
            Diagnostic::new(cause)
                .with_location(path, line_number)
                .with_help("write the seconds, such as 2 or 0.5")
        })
    };
    if let Some(path) = find_entry(&problem.root, INI_FILE) {
        let bytes = files::read_normalized(&path, MAX_FILE_SIZE)?;
        for (line_number, line) in
            (1..).zip(external::decode_settings(&path, &bytes, b";#")?.lines())
        {
            let (key, value) = line.split_once('=').unwrap_or_default();
            let value = match value.trim().split_at_checked(1) {
                Some((quote @ ("'" | "\""), rest)) => rest.split(quote).next(),
                _ => value.split(';').next().map(str::trim),
            };
            let Some(value) = value.filter(|value| !value.is_empty()) else {
                continue;
            };
            // The package's output validator replaces the program on the DOMjudge server.
            let rules = &problem.rules;
            match key.trim() {
                "timelimit" => {
                    fixed_time_limit =
                        fixed_time_limit.or(Some(parse_seconds(value, &path, line_number)?))
                }
                "name" => problem.title = problem.title.take().or(Some(value.into())),
                "special_run" if rules.task_type.get_interactor().is_some() => {}
                "special_compare" if rules.iter_judge_programs().next().is_some() => {}
                key @ ("special_run" | "special_compare" | "special_compare_args") => {
                    let feature = format!("`{key}`, which is for a program on a DOMjudge server");
                    return Err(make_unsupported_feature_error(&path, feature));
                }
                _ => {}
            }
        }
    }
    let Some(path) = find_entry(&problem.root, TIME_LIMIT_FILE) else {
        return Ok(fixed_time_limit);
    };
    let file_limit = parse_seconds(&read_text(&path)?, &path, 1)?;
    match fixed_time_limit {
        Some(settings_limit) if settings_limit != file_limit => bail!(
            diagnostic!(
                "{} says {file_limit}, but the package's settings say {settings_limit}",
                path.display()
            )
            .with_help("remove one of the two limits")
        ),
        _ => Ok(Some(file_limit)),
    }
}

/// Returns the verdicts that DOMjudge's `name` covers, ignoring letter case and `-` versus `_`.
pub fn parse_verdict_name(name: &str) -> Option<&'static [Verdict]> {
    let name = name.to_lowercase().replace('-', "_");
    let row = VERDICTS_BY_NAME
        .iter()
        .find(|(row_name, _)| *row_name == name);
    row.map(|&(_, verdicts)| verdicts)
}

/// Returns the verdicts that an `@EXPECTED_RESULTS@` or `@EXPECTED_SCORE@` tag in the sources at
/// `program_path` allows, or `None` if no tag names a verdict.
pub fn read_expected_verdicts(program_path: &Path) -> Option<Verdicts> {
    let sources = match program_path.is_dir() {
        true => directory_listing::list_entries(program_path),
        false => vec![program_path.into()],
    };
    sources.iter().find_map(|source| {
        let text = read_text(source).ok()?;
        let (_, rest) = EXPECTATION_TAGS
            .iter()
            .find_map(|tag| text.split_once(tag))?;
        let names = rest.lines().next()?.split([',', ' ', '\t']);
        let mut verdicts = names
            .filter_map(parse_verdict_name)
            .collect::<Vec<_>>()
            .concat();
        verdicts.sort_unstable();
        verdicts.dedup();
        (!verdicts.is_empty()).then_some(Verdicts(verdicts))
    })
}
