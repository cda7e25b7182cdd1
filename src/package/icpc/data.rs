//! Reads the tests under `data/` of an ICPC package, and the groups that its directories define.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::package::{GroupConfig, IcpcPackage, make_unsupported_feature_error};
use super::schema::{DataSettings, IcpcMetadata};
use super::scoring::{self, ScoringModel};
use super::{arguments, comparison_flags, programs};
use crate::base::diagnostic::diagnostic;
use crate::base::files;
use crate::package::{directory_listing, plain, test_discovery, yaml};
use crate::problem::{Group, Problem, Test, TestOptions};

/// Maps each directory to its entries by lowercase name, so that a directory is listed only once.
#[derive(Default)]
struct ListingCache(HashMap<PathBuf, HashMap<String, PathBuf>>);

/// The state of a traversal of `data/`.
struct DataReader<'a> {
    package: &'a IcpcPackage,
    /// The settings of `data/` itself.
    root_config: GroupConfig,
    /// The settings of each group, indexed like `Problem::groups`.
    group_configs: Vec<GroupConfig>,
    /// The group index for each directory, by its path relative to `data/`.
    group_indices: HashMap<String, usize>,
    listings: ListingCache,
}

/// Adds the tests, groups, invalid inputs and scoring rules under `data/` to `problem`. Returns the
/// scoring model that the package uses.
pub fn read_tests(
    package: &IcpcPackage,
    metadata: &IcpcMetadata,
    problem: &mut Problem,
) -> Result<ScoringModel> {
    let data_directory = package
        .find_entry("data")
        .unwrap_or(package.root.join("data"));
    let mut reader = DataReader {
        package,
        root_config: GroupConfig {
            settings_path: problem.get_settings_path().into(),
            settings: DataSettings::default(),
        },
        group_configs: Vec::new(),
        group_indices: HashMap::new(),
        listings: ListingCache::default(),
    };
    if let Some(file) = reader.find_group_settings_file(&data_directory)? {
        reader.root_config = reader.read_config(&reader.root_config, file)?;
    }
    for top_level_name in ["sample", "secret"] {
        if let Some(directory) = reader.listings.find_entry(&data_directory, top_level_name) {
            reader.add_tests(top_level_name, &directory, problem)?;
        }
    }
    ensure!(
        !problem.tests.is_empty(),
        diagnostic!(
            "{} has no tests in data/sample or data/secret",
            package.root.display()
        )
        .with_help("run the package's generators first")
    );
    reader.add_invalid_inputs(&data_directory, problem)?;
    scoring::apply_scoring(
        package,
        metadata,
        &reader.root_config,
        &reader.group_configs,
        problem,
    )
}

impl DataReader<'_> {
    /// Adds the tests under `directory`, whose `top_level_name` is `sample` or `secret`. Answers
    /// without an input, and tests whose names the format forbids, are recorded in
    /// `problem.load_diagnostics` instead.
    fn add_tests(
        &mut self,
        top_level_name: &str,
        directory: &Path,
        problem: &mut Problem,
    ) -> Result<()> {
        let mut pairs = test_discovery::find_pairs(directory)?;
        pairs.retain(|pair| !pair.name.to_lowercase().contains(".files/"));
        pairs.sort_by(|a, b| a.name.split('/').cmp(b.name.split('/')));
        for mut pair in pairs {
            let Some(input) = pair.input.clone() else {
                problem.load_diagnostics.unmatched_files.extend(pair.answer);
                continue;
            };
            if !self.package.is_legacy && !pair.name.split('/').all(is_legal_name) {
                let reason = "the format requires judges to ignore a test with such a name";
                problem
                    .load_diagnostics
                    .unchecked_files
                    .push((input, reason.into()));
                continue;
            }
            pair.name = format!("{top_level_name}/{}", pair.name);
            let (directory_name, stem) = pair.name.rsplit_once('/').unwrap_or_default();
            let test_directory = input.parent().unwrap_or(directory);
            let group_index = self.get_or_add_group(directory_name, test_directory, problem)?;
            let options = self.build_test_options(group_index, test_directory, stem, problem)?;
            problem.tests.push(Test {
                is_sample: top_level_name == "sample",
                options: Arc::new(options),
                ..plain::make_test(pair, group_index)?
            });
        }
        Ok(())
    }

    /// Returns the group index for the directory at `path`, which is `name` relative to `data/`.
    /// The group and its ancestors are added on first use. Except in legacy packages, a
    /// subdirectory without a settings file belongs to its parent's group.
    fn get_or_add_group(
        &mut self,
        name: &str,
        path: &Path,
        problem: &mut Problem,
    ) -> Result<usize> {
        if let Some(&cached_index) = self.group_indices.get(name) {
            return Ok(cached_index);
        }
        let parent_directory = name.rsplit_once('/').zip(path.parent());
        let parent =
            parent_directory.map(|((name, _), path)| self.get_or_add_group(name, path, problem));
        let parent = parent.transpose()?;
        let file = self.find_group_settings_file(path)?;
        let group_index = match parent {
            Some(parent) if file.is_none() && !self.package.is_legacy => parent,
            _ => {
                let inherited =
                    parent.map_or(&self.root_config, |parent| &self.group_configs[parent]);
                self.group_configs.push(match file {
                    Some(file) => self.read_config(inherited, file)?,
                    None => GroupConfig {
                        settings_path: inherited.settings_path.clone(),
                        settings: inherit_settings(DataSettings::default(), &inherited.settings),
                    },
                });
                problem.groups.push(Group {
                    name: name.into(),
                    parent,
                    ..Group::default()
                });
                problem.groups.len() - 1
            }
        };
        self.group_indices.insert(name.into(), group_index);
        Ok(group_index)
    }

    /// Returns the `test_group.yaml` in `directory`, or else its `testdata.yaml`. Fails if a legacy
    /// package has a `test_group.yaml`.
    fn find_group_settings_file(&mut self, directory: &Path) -> Result<Option<PathBuf>> {
        let group_file = self.listings.find_entry(directory, "test_group.yaml");
        if let Some(file) = &group_file {
            ensure!(
                !self.package.is_legacy,
                diagnostic!("{} has no meaning in a legacy package", file.display())
                    .with_help("add `problem_format_version: 2025-09` to problem.yaml")
            );
        }
        Ok(group_file.or_else(|| self.listings.find_entry(directory, "testdata.yaml")))
    }

    /// Reads the settings in `file`, with the inheritable keys that it omits taken from
    /// `inherited`.
    fn read_config(&self, inherited: &GroupConfig, file: PathBuf) -> Result<GroupConfig> {
        let source = self
            .package
            .substitute_constants(&yaml::read_text(&file)?, &file)?;
        let settings: DataSettings = yaml::parse_text(&source, &file)?;
        if settings.static_validation_score.is_some() {
            return Err(make_unsupported_feature_error(&file, "static validators"));
        }
        Ok(GroupConfig {
            settings_path: file,
            settings: inherit_settings(settings, &inherited.settings),
        })
    }

    /// Returns the options of the test `stem` in `test_directory`, from its group's settings,
    /// `STEM.yaml` and `STEM.files`. The first test also sets the problem's comparison.
    fn build_test_options(
        &mut self,
        group_index: usize,
        test_directory: &Path,
        stem: &str,
        problem: &mut Problem,
    ) -> Result<TestOptions> {
        let is_legacy = self.package.is_legacy;
        let mut find_sibling = |extension| {
            let entry_path = self
                .listings
                .find_entry(test_directory, &format!("{stem}.{extension}"));
            entry_path.filter(|_| !is_legacy)
        };
        let (file, attached_files) = (find_sibling("yaml"), find_sibling("files"));
        let GroupConfig {
            settings_path,
            settings,
        } = match file {
            Some(file) => self.read_config(&self.group_configs[group_index], file)?,
            None => self.group_configs[group_index].clone(),
        };
        let mut options = TestOptions {
            solution_arguments: settings.args.unwrap_or_default().0,
            solution_files: attached_files.into_iter().collect(),
            ..TestOptions::default()
        };
        arguments::set_input_arguments(
            settings.input_validator_args,
            &settings_path,
            problem,
            &mut options,
        );
        let settings_path = match settings.output_validator_args {
            None => problem.get_settings_path(),
            Some(_) => &settings_path,
        };
        for (arguments, file) in [
            (
                self.package.validator_flags.clone(),
                problem.get_settings_path(),
            ),
            (settings.output_validator_args, settings_path),
        ] {
            arguments::add_output_arguments(arguments, problem, &mut options)
                .with_context(|| file.display().to_string())?;
        }
        if problem.rules.iter_judge_programs().next().is_some() {
            return Ok(options);
        }
        let arguments = std::mem::take(&mut options.checker_arguments);
        let comparison = comparison_flags::parse_comparison(&arguments, is_legacy);
        let comparison = comparison.with_context(|| settings_path.display().to_string())?;
        if problem.tests.is_empty() {
            problem.rules.comparison = comparison;
        }
        options.comparison =
            Some(comparison).filter(|test_comparison| *test_comparison != problem.rules.comparison);
        Ok(options)
    }

    /// Adds the inputs that the validators must reject, and records the validator tests that are
    /// not run in `problem.load_diagnostics.unchecked_files`.
    fn add_invalid_inputs(&mut self, data_directory: &Path, problem: &mut Problem) -> Result<()> {
        let mut unchecked = Vec::new();
        let runs_all_validators = !problem.authoring.validators.is_empty()
            && !problem
                .load_diagnostics
                .unchecked_files
                .iter()
                .any(|(path, _)| programs::is_validation_script(path));
        for directory in directory_listing::list_entries(data_directory)
            .into_iter()
            .filter(|path| path.is_dir())
        {
            match files::get_file_name(&directory)
                .to_lowercase()
                .trim_end_matches('s')
            {
                "invalid_input" | "bad" if !runs_all_validators => {
                    unchecked.push((directory, "a validator that may reject them is not run"));
                }
                "invalid_input" | "bad" => {
                    for input in test_discovery::list_invalid_inputs(&directory) {
                        match self.has_arguments_or_files(&directory, &input.file)? {
                            true => unchecked
                                .push((input.file, "it has test-specific arguments or files")),
                            false => problem.authoring.invalid_inputs.push(input),
                        }
                    }
                }
                "invalid_output" | "valid_output" | "invalid_answer" => {
                    unchecked.push((directory, "tests of the output validator are not run"));
                }
                _ => {}
            }
        }
        (problem.load_diagnostics.unchecked_files).extend(
            unchecked
                .into_iter()
                .map(|(path, reason)| (path, reason.into())),
        );
        Ok(())
    }

    /// Returns true if the invalid `input` in `directory` has arguments or attached files.
    fn has_arguments_or_files(&mut self, directory: &Path, input: &Path) -> Result<bool> {
        let test_settings_file = (self.listings).find_entry(
            directory,
            &files::get_file_name(&input.with_extension("yaml")),
        );
        let mut merged_config = self.root_config.clone();
        for file in self
            .find_group_settings_file(directory)?
            .into_iter()
            .chain(test_settings_file)
        {
            merged_config = self.read_config(&merged_config, file)?;
        }
        let DataSettings {
            args,
            input_validator_args,
            ..
        } = merged_config.settings;
        Ok(args.is_some()
            || input_validator_args.is_some()
            || input.with_extension("files").is_dir())
    }
}

impl ListingCache {
    /// Returns the entry `name` of `directory`, or else one that differs only in letter case.
    fn find_entry(&mut self, directory: &Path, name: &str) -> Option<PathBuf> {
        let listing = self.0.entry(directory.into()).or_insert_with(|| {
            let entries = directory_listing::list_entries(directory).into_iter();
            entries
                .map(|path| (files::get_file_name(&path).to_lowercase(), path))
                .collect()
        });
        let entry_path = listing.get(&name.to_lowercase())?;
        let exact_path = Some(directory.join(name)).filter(|exact_path| exact_path.exists());
        exact_path.or(Some(entry_path.clone()))
    }
}

/// Returns true if version 2025-09 allows the file name `name`. Judges must ignore other files.
fn is_legal_name(name: &str) -> bool {
    !name.starts_with('-') && (name.chars()).all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
}

/// Fills the unset inheritable keys of `settings` from `inherited`.
fn inherit_settings(mut settings: DataSettings, inherited: &DataSettings) -> DataSettings {
    let inherited = inherited.clone();
    settings.args = settings.args.or(inherited.args);
    settings.input_validator_args = settings
        .input_validator_args
        .or(inherited.input_validator_args);
    settings.output_validator_args = settings
        .output_validator_args
        .or(inherited.output_validator_args);
    settings.on_reject = settings.on_reject.or(inherited.on_reject);
    settings.grading = settings.grading.or(inherited.grading);
    settings.grader_flags = settings.grader_flags.or(inherited.grader_flags);
    settings.accept_score = settings.accept_score.or(inherited.accept_score);
    settings.reject_score = settings.reject_score.or(inherited.reject_score);
    settings.range = settings.range.or(inherited.range);
    settings
}
