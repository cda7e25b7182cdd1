//! [`Problem`], which combines a test suite with its judging rules and authoring data.

use std::any::Any;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::authoring::AuthoringData;
use super::rules::JudgingRules;
use super::suite::{Group, Test};
use super::task_type::TaskType;
use crate::base::diagnostic::diagnostic;
use crate::base::text;

/// The maximum score of a problem that specifies no points.
pub const DEFAULT_POINTS: f64 = 100.0;

/// A problem, loaded from any package format. Only the fields that a cluster worker needs for
/// judging are serialized.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Problem {
    /// The short name, by default that of the problem's directory.
    pub name: String,
    /// The display title, if the package has one.
    pub title: Option<String>,
    /// The package's root directory, which is hidden from programs.
    #[serde(skip)]
    pub root: PathBuf,
    /// The archive that `root` was unpacked from, if any. It is hidden from programs too.
    #[serde(skip)]
    pub archive: Option<SourceArchive>,
    /// The file that defines the problem, such as `problem.toml`, if there is one.
    #[serde(skip)]
    pub settings_file: Option<PathBuf>,
    /// If true, the package is in another judge's format: it is never written to, `tests.lock` is
    /// not used, and missing inputs and answers are generated into the cache.
    pub is_external: bool,
    /// The test groups. A parent precedes its children.
    pub groups: Vec<Group>,
    /// The tests, in suite order.
    pub tests: Vec<Test>,
    /// How submissions are built, run, checked and scored.
    pub rules: JudgingRules,
    /// The programs and expectations with which the tests are generated and verified.
    #[serde(skip)]
    pub authoring: AuthoringData,
    /// The files of the package that loading did not use.
    #[serde(skip)]
    pub load_diagnostics: LoadDiagnostics,
}

/// The files that were found but not used when a package was loaded, for `verify` to report.
#[derive(Clone, Debug, Default)]
pub struct LoadDiagnostics {
    /// Inputs that are in no group's directory, and are therefore not run.
    pub ungrouped_inputs: Vec<PathBuf>,
    /// Other files in the tests directory that belong to no test.
    pub unmatched_files: Vec<PathBuf>,
    /// Files that affect no verdict and that `verify` cannot use, each with the reason.
    pub unchecked_files: Vec<(PathBuf, String)>,
}

/// The archive from which a problem was unpacked into the cache.
#[derive(Clone, Debug)]
pub struct SourceArchive {
    /// The path of the archive.
    pub path: PathBuf,
    /// Prevents the cache from pruning the unpacked files.
    pub _cache_lock: Arc<dyn Any + Send + Sync>,
}

impl Problem {
    /// Returns the path to report for an error in the problem as a whole: `settings_file`, or else
    /// `root`.
    pub fn get_settings_path(&self) -> &Path {
        self.settings_file.as_ref().unwrap_or(&self.root)
    }

    /// Returns true if the files of `test` are stored in the package, and false if they are
    /// generated into the cache on first use.
    pub fn is_stored(&self, test: &Test) -> bool {
        !(test.is_generated() && self.groups[test.group].is_on_demand)
    }

    /// Returns true if every test must have an answer file.
    pub fn needs_answers(&self) -> bool {
        match &self.rules.task_type {
            TaskType::Batch => true,
            TaskType::Interactive(interactor) => {
                interactor.is_output_checked && self.rules.checkers.is_empty()
            }
        }
    }

    /// Returns true if there is a solver, and running it produces an answer file.
    pub fn generates_answers(&self) -> bool {
        let has_output = match &self.rules.task_type {
            TaskType::Batch => true,
            TaskType::Interactive(interactor) => interactor.is_output_checked,
        };
        has_output && self.authoring.solver.is_some()
    }

    /// Returns the index of the group called `name`, or an error that suggests another name.
    pub fn find_group(&self, name: &str) -> Result<usize> {
        let iter_names = || self.groups.iter().map(|group| group.name.as_str());
        let index = iter_names().position(|candidate| candidate == name);
        index.ok_or_else(|| {
            let help = text::suggest_alternative(name, iter_names());
            diagnostic!("{} has no group `{name}`", self.name)
                .with_help(help)
                .into()
        })
    }

    /// Iterates over the index `group` and the indices of its ancestors, innermost first.
    pub fn iter_ancestors(&self, group: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(group), |&child| self.groups[child].parent)
    }

    /// Divides `points` equally among the tests that satisfy `predicate`.
    pub fn distribute_points(&mut self, points: f64, predicate: impl Fn(&Test) -> bool) {
        let count = self.tests.iter().filter(|test| predicate(test)).count();
        for test in self.tests.iter_mut().filter(|test| predicate(test)) {
            test.points = points / count as f64;
        }
    }
}
