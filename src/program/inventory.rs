//! [`FileInventory`], which classifies paths as tests, programs or private files, so that builds
//! can withhold them from other programs.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::problem::{Problem, ProblemOverrides, ProgramSpec};

/// A class of files and directories to which read access is restricted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// An input, an answer, a directory that contains them, or a problem's settings or lock file.
    TestData,
    /// A solution, generator, validator, checker or interactor.
    Program,
    /// A submission named on the command line, a contest's directory, or the cache.
    Private,
    /// A directory whose name is [ignored](crate::base::files::is_ignored_name), such as `.git`.
    Hidden,
}

/// The restricted paths of one problem, not canonicalized.
struct ProblemPaths {
    root: PathBuf,
    /// The input and the answer of each test.
    test_files: Vec<PathBuf>,
    /// The settings file, the lock file and the programs.
    other_files: Vec<(PathBuf, FileKind)>,
}

/// The restricted paths of all problems and submissions of one command.
#[derive(Default)]
pub struct FileInventory {
    problems: Vec<ProblemPaths>,
    private_paths: Vec<PathBuf>,
    /// The checker and the interactor that flags name.
    override_programs: Vec<PathBuf>,
    /// All the arguments that recipes pass to each generator, by the generator's path.
    recipe_arguments: HashMap<PathBuf, HashSet<String>>,
    /// The kind of each canonical path. It is built on first use, since an executable never needs
    /// it.
    kinds: OnceLock<HashMap<PathBuf, FileKind>>,
}

impl FileInventory {
    /// Records the files of `problems`, and `private_paths` as [`FileKind::Private`].
    pub fn new(problems: &[&Problem], private_paths: &[PathBuf]) -> Self {
        let mut inventory = Self::default();
        inventory.private_paths.extend_from_slice(private_paths);
        for problem in problems {
            inventory.add_problem(problem);
        }
        inventory
    }

    /// Records the programs of `overrides` as programs of a problem.
    pub fn add_override_programs(&mut self, overrides: &ProblemOverrides) {
        (self.override_programs).extend(overrides.iter_program_paths().map(PathBuf::from));
    }

    /// Records `path` as [`FileKind::Private`]. It must be called before [`Self::get_kind`].
    pub(super) fn add_private_path(&mut self, path: &Path) {
        self.private_paths.push(path.into());
    }

    /// Records the restricted paths of `problem`, and the arguments of its recipes.
    fn add_problem(&mut self, problem: &Problem) {
        let authoring = &problem.authoring;
        let get_path = |program_spec: &ProgramSpec| match program_spec {
            ProgramSpec::Program(source_spec) => Some(source_spec.path.clone()),
            ProgramSpec::Builtin(_) => None,
        };
        // A file among the generators that no recipe runs is a module or a data file.
        let mut programs = HashSet::new();
        for recipe in problem.tests.iter().filter_map(|test| test.get_recipe()) {
            if let Some(path) = authoring
                .generators
                .get(&recipe.generator)
                .and_then(get_path)
            {
                programs.insert(path.clone());
                let arguments = self.recipe_arguments.entry(path).or_default();
                arguments.extend(recipe.arguments.iter().cloned());
            }
        }
        let validators = authoring
            .validators
            .iter()
            .map(|validator| &validator.program);
        programs.extend(validators.chain(&authoring.solver).filter_map(get_path));
        programs.extend(
            problem
                .rules
                .iter_judge_programs()
                .map(|judge_program| judge_program.source_spec.path.clone()),
        );
        programs.extend(
            (problem.authoring.solutions.iter()).map(|solution| solution.source_spec.path.clone()),
        );
        let settings =
            (problem.settings_file.iter().cloned()).chain([problem.root.join("tests.lock")]);
        let settings = settings.map(|path| (path, FileKind::TestData));
        let programs = programs.into_iter().map(|path| (path, FileKind::Program));
        let tests = problem.tests.iter();
        self.problems.push(ProblemPaths {
            root: problem.root.clone(),
            test_files: tests
                .flat_map(|test| [test.input.clone(), test.answer.clone()])
                .collect(),
            other_files: settings.chain(programs).collect(),
        });
        self.private_paths
            .extend(problem.archive.iter().map(|archive| archive.path.clone()));
    }

    /// Returns the paths that stay hidden even inside a directory that a language's tools may read.
    pub(super) fn list_secret_paths(&self) -> Vec<PathBuf> {
        let roots = self.problems.iter().map(|problem| &problem.root);
        roots.chain(&self.private_paths).cloned().collect()
    }

    /// Returns true if `directory` is the root of one of the recorded problems.
    pub(super) fn is_problem_root(&self, directory: &Path) -> bool {
        self.problems
            .iter()
            .any(|problem| problem.root == directory)
    }

    /// Iterates over the distinct arguments that recipes pass to the generator at the path
    /// `generator`.
    pub(super) fn iter_recipe_arguments(&self, generator: &Path) -> impl Iterator<Item = &String> {
        self.recipe_arguments.get(generator).into_iter().flatten()
    }

    /// Returns the kind of the canonical path `real_path`, or `None` if it is not restricted. The
    /// first call indexes the recorded paths; paths that are added later are ignored.
    pub(super) fn get_kind(&self, real_path: &Path) -> Option<FileKind> {
        self.kinds
            .get_or_init(|| self.compute_kinds())
            .get(real_path)
            .copied()
    }

    /// Computes the value of `kinds`.
    fn compute_kinds(&self) -> HashMap<PathBuf, FileKind> {
        let private_paths = self.private_paths.iter().flat_map(fs::canonicalize);
        let mut kinds: HashMap<_, _> = private_paths
            .map(|path| (path, FileKind::Private))
            .collect();
        let override_programs = self.override_programs.iter().flat_map(fs::canonicalize);
        kinds.extend(override_programs.map(|path| (path, FileKind::Program)));
        for problem in &self.problems {
            let Ok(real_root) = fs::canonicalize(Path::new(".").join(&problem.root)) else {
                continue;
            };
            for path in &problem.test_files {
                let Ok(relative_path) = path.strip_prefix(&problem.root) else {
                    continue;
                };
                for ancestor in relative_path
                    .ancestors()
                    .filter(|ancestor| !ancestor.is_empty())
                {
                    if kinds
                        .insert(real_root.join(ancestor), FileKind::TestData)
                        .is_some()
                    {
                        break;
                    }
                }
                // Only a file without an extension can be mistaken for a header, so only its link
                // target is recorded.
                if path.extension().is_none() {
                    kinds.extend(fs::canonicalize(path).map(|path| (path, FileKind::TestData)));
                }
            }
            for (path, kind) in &problem.other_files {
                kinds.extend(fs::canonicalize(path).map(|path| (path, *kind)));
            }
        }
        kinds
    }
}
