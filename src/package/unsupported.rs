//! Package formats that are detected only to be refused: reading one as a plain directory of tests
//! would drop its limits, scores and checker.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::directory_listing::DirectoryListing;
use super::{test_discovery, yaml};
use crate::base::diagnostic::diagnostic;
use crate::problem::Problem;

/// The settings file that identifies an unsupported format.
struct FormatSignature {
    file_name: &'static str,
    format_name: &'static str,
    /// Space-separated top-level keys. Any of them distinguishes the file from an unrelated one.
    keys: &'static str,
}

const CMS_KEYS: &str = "time_limit memory_limit memlimit n_input nome_breve score_type infile \
    output_only public_testcases token_mode total_value max_score";

/// Beside tests, a file of one of these names needs no key to identify its format.
const DISTINCTIVE_FILE_NAMES: &[&str] = &["info.toml", "task.yaml"];

const SIGNATURES: &[FormatSignature] = &[
    FormatSignature {
        file_name: "info.toml",
        format_name: "Library Checker",
        keys: "timelimit tests solutions",
    },
    FormatSignature {
        file_name: "task.yaml",
        format_name: "CMS and task-maker",
        keys: CMS_KEYS,
    },
    FormatSignature {
        file_name: "task.yaml.orig",
        format_name: "task-maker",
        keys: CMS_KEYS,
    },
    FormatSignature {
        file_name: "data.yml",
        format_name: "SYZOJ",
        keys: "subtasks inputFile outputFile userOutput specialJudge interactor extraSourceFiles",
    },
    FormatSignature {
        file_name: "problem.conf",
        format_name: "UOJ",
        keys: "n_tests use_builtin_judger use_builtin_checker",
    },
    FormatSignature {
        file_name: "init.yml",
        format_name: "DMOJ",
        keys: "test_cases archive",
    },
];

/// Returns the keys and table names in `source`, omitting the nested keys of block-style YAML.
fn scan_top_level_keys<'a>(file_name: &str, source: &'a str) -> Vec<&'a str> {
    let lines = source.lines().filter(|line| {
        let content = line.trim();
        !(content.is_empty() || content.starts_with(['#', '%']) || content.starts_with("---"))
    });
    let keys: Vec<_> = if file_name.ends_with(".toml") || file_name.ends_with(".conf") {
        let entries = lines.map(|line| line.trim_start_matches([' ', '\t', '[']));
        (entries.filter_map(|entry| entry.split([' ', '\t', '=', ']']).next())).collect()
    } else {
        let first_line = lines.clone().next().unwrap_or_default();
        if first_line.trim_start().starts_with('{') {
            return yaml::scan_keys(source);
        }
        let indent_width = first_line.len() - first_line.trim_start().len();
        let keys = lines.filter_map(|line| Some(line.get(indent_width..)?.split_once(':')?.0));
        keys.filter(|key| !key.starts_with(char::is_whitespace))
            .collect()
    };
    let unquote_key = |key: &'a str| key.trim_end().trim_matches(['"', '\'']);
    keys.into_iter().map(unquote_key).collect()
}

/// Finds the settings file of an unsupported format in `root` or in its directory of tests.
fn find_settings_file(root: &DirectoryListing) -> Option<(PathBuf, &'static FormatSignature)> {
    let tests_directory = test_discovery::find_tests_subdirectory(root).map(DirectoryListing::new);
    let mut directories = [root].into_iter().chain(&tests_directory);
    directories.find_map(|directory| {
        SIGNATURES.iter().find_map(|signature| {
            let path = directory.find_entry(signature.file_name)?;
            let source = yaml::read_for_detection(&path).ok()?;
            let has_key = scan_top_level_keys(signature.file_name, &source)
                .into_iter()
                // Every SYZOJ subtask lists its `cases`.
                .filter(|&key| key != "subtasks" || yaml::scan_keys(&source).contains(&"cases"))
                .any(|key| signature.keys.split(' ').any(|expected| expected == key));
            let is_match = has_key
                || DISTINCTIVE_FILE_NAMES.contains(&signature.file_name)
                    && test_discovery::contains_tests(
                        &tests_directory.as_ref().unwrap_or(root).directory,
                    );
            is_match.then_some((path, signature))
        })
    })
}

/// Returns true if `root` or its tests directory has the settings file of an unsupported format.
pub fn is_package_root(root: &DirectoryListing) -> bool {
    find_settings_file(root).is_some()
}

/// Always fails, with an error that names the format.
pub fn read_package(problem: &mut Problem) -> Result<()> {
    let Some((path, signature)) = find_settings_file(&DirectoryListing::new(&problem.root)) else {
        bail!("{} changed while it was read", problem.root.display());
    };
    let error = diagnostic!(
        "{}: the {} package format is not supported",
        path.display(),
        signature.format_name
    );
    let help = "describe its limits, scores and checker in a problem.toml, with NAME.in and \
                NAME.ans files as tests";
    bail!(error.with_help(help))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn key_scan_omits_comments_and_nested_yaml_keys() {
        assert_eq!(
            scan_top_level_keys("data.yml", "# a: 1\n---\nb:\n  c: 2\n\"d\": 3\n"),
            ["b", "d"]
        );
        assert_eq!(
            scan_top_level_keys("info.toml", "timelimit=2\n[[tests]]\n"),
            ["timelimit", "tests"]
        );
    }
}
