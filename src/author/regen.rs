//! Regenerating a test suite. All changes are planned first, and then applied in one transaction.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::lock_file::{self, LockFile};
use super::output_cache::TestArtifact;
use super::prebuild::prebuild_programs;
use super::program_runner::map_with_runners;
use super::program_runner::{MAX_TEST_FILE_BYTES, ProgramRunner, create_missing_program_error};
use super::provenance;
use crate::base::diagnostic::{FaultKind, diagnostic};
use crate::base::files;
use crate::base::transaction::Transaction;
use crate::check::{self, Mismatch};
use crate::judge::Judge;
use crate::package::Workspace;
use crate::problem::{Comparison, Problem, Test};

/// How `regen` changes a file.
pub enum FileChangeKind {
    /// The file is created.
    Add,
    /// The file is replaced. The value is the first difference; `None` if only white space differs.
    Update(Option<Mismatch>),
    /// The file is deleted.
    Remove,
}

/// A change to one input, answer or lock file.
pub struct FileChange {
    /// The path of the file.
    pub path: PathBuf,
    /// How the file is changed.
    pub kind: FileChangeKind,
}

/// The difference between a suite on disk and what its recipes and solver generate.
#[cfg_attr(test, derive(Default))]
pub struct RegenPlan {
    /// The files that have to be added, updated or removed.
    pub changes: Vec<FileChange>,
    /// The number of tests in the regenerated suite.
    pub test_count: usize,
    /// The staged changes; `None` if nothing is staged or they have been applied.
    transaction: Option<Transaction>,
    lock_path: PathBuf,
    /// The contents of `tests.lock` before and after the changes; `None` if it does not exist.
    /// [`Self::apply`] fails if the file has any other contents.
    allowed_lock_contents: [Option<Vec<u8>>; 2],
}

/// A generated file, and the change that it needs on disk, if any.
struct PlannedFile {
    /// The file's key in the lock file.
    name: String,
    /// The hash of the generated contents.
    hash: String,
    change: Option<FileChange>,
}

/// The state that the threads share while they plan the tests.
struct RegenPlanner<'a> {
    problem: &'a Problem,
    old_lock_file: &'a LockFile,
    options: RegenOptions,
    transaction: Option<&'a Transaction>,
}

/// The settings of a [`RegenPlan`].
#[derive(Clone, Copy)]
pub struct RegenOptions {
    /// If true, new contents are written to temporary files for [`RegenPlan::apply`]. If false, the
    /// changes are only listed.
    pub stages_files: bool,
    /// If true, the solver's output replaces a manually written answer that disagrees with it.
    pub overwrites_answers: bool,
}

impl RegenPlan {
    /// Generates and validates every test, and compares the results with the files on disk. No file
    /// of the suite is changed. Fails for an external package, if a required solver is missing, or
    /// if a test cannot be generated or is invalid.
    pub fn new(problem: &Problem, judge: &Judge, options: RegenOptions) -> Result<Self> {
        ensure!(
            !problem.is_external,
            diagnostic!(
                "{} is another judge's package, which the grader never writes into",
                problem.name
            )
            .with_help("`grader run` and `grader verify` generate its missing tests in the cache")
        );
        if problem.needs_answers() && problem.authoring.solver.is_none() {
            return Err(create_missing_program_error(problem, "solver"));
        }
        let (root, lock_path) = (&problem.root, LockFile::get_path(&problem.root));
        let (old_lock_file, old_contents) = (LockFile::read(root)?, fs::read(&lock_path).ok());
        let begin_transaction = || Transaction::new(&Workspace::find_suite_directory(root)?);
        let transaction = options.stages_files.then(begin_transaction).transpose()?;
        let mut lock_file = LockFile::default();
        let sources =
            provenance::list_sources(problem, &judge.compiler.include_directories).into_iter();
        (lock_file.sources).extend(
            sources.filter_map(|(name, path)| Some((name, provenance::hash_source(&path)?))),
        );
        (lock_file.sources).extend(provenance::hash_languages(
            problem,
            &judge.compiler.languages,
        )?);
        prebuild_programs(problem, judge, true);
        let empty_lock_file = LockFile::default();
        let planner = RegenPlanner {
            problem,
            old_lock_file: old_lock_file.as_ref().unwrap_or(&empty_lock_file),
            options,
            transaction: transaction.as_ref(),
        };
        let tests = problem.tests.iter();
        let tests: Vec<_> = tests
            .filter(|test| !planner.old_lock_file.is_recipe_removed(root, test))
            .collect();
        let results = map_with_runners(problem, judge, &tests, |runner, test| {
            (planner.plan_test(runner, test)).with_context(|| format!("test {}", test.name))
        });
        let mut changes = Vec::new();
        for (test, result) in tests.iter().zip(results) {
            let (test_hash, files) = result?;
            lock_file.tests.insert(test.name.clone(), test_hash);
            for file in files {
                lock_file.files.insert(file.name, file.hash);
                changes.extend(file.change);
            }
        }
        let used_paths: HashSet<_> = tests
            .iter()
            .filter(|test| problem.is_stored(test))
            .flat_map(|test| [&test.input, &test.answer])
            .collect();
        for name in planner.old_lock_file.files.keys() {
            let path = problem.root.join(name);
            if !used_paths.contains(&path) && planner.old_lock_file.is_unmodified(root, &path) {
                if let Some(transaction) = &transaction {
                    transaction.remove_file(&path)?;
                }
                let kind = FileChangeKind::Remove;
                changes.push(FileChange { path, kind });
            }
        }
        let is_plain_directory = problem.settings_file.is_none() && old_lock_file.is_none();
        // Changed provenance is written to the lock file, but does not make `--check` fail.
        let is_outdated = old_lock_file.as_ref().is_none_or(|old_lock_file| {
            old_lock_file.files != lock_file.files
                || options.stages_files
                    && (old_lock_file.tests != lock_file.tests
                        || old_lock_file.sources != lock_file.sources)
        });
        let new_contents = lock_file.to_toml()?.into_bytes();
        if !is_plain_directory && is_outdated {
            changes.extend(planner.plan_change(&lock_path, &new_contents)?);
        }
        Ok(Self {
            changes,
            test_count: tests.len(),
            transaction,
            lock_path,
            allowed_lock_contents: [old_contents, Some(new_contents)],
        })
    }

    /// Commits the staged changes. Fails if another process has changed `tests.lock` since they
    /// were planned. `on_wait` is called before waiting for commands that are reading the suite.
    pub fn apply(&mut self, on_wait: impl FnOnce()) -> Result<()> {
        let check_lock = || {
            ensure!(
                self.allowed_lock_contents
                    .contains(&fs::read(&self.lock_path).ok()),
                diagnostic!(
                    "{} changed while the tests were being generated",
                    self.lock_path.display()
                )
                .with_help("run `grader regen` again")
            );
            Ok(())
        };
        let transaction = self.transaction.take();
        transaction.map_or(Ok(()), |transaction| {
            transaction.commit(on_wait, check_lock)
        })
    }
}

impl RegenPlanner<'_> {
    /// Generates and validates `test`, and stages its changes if there is a transaction. Returns
    /// its provenance hash and the files to record in the lock file.
    fn plan_test(
        &self,
        runner: &mut ProgramRunner,
        test: &Test,
    ) -> Result<(String, Vec<PlannedFile>)> {
        let input = runner.load_or_generate(&TestArtifact::Input, test, &test.input, |runner| {
            runner.read_or_generate_input(test)
        })?;
        let input_hash = lock_file::hash_contents(&input);
        runner.require_valid_input(&input, &input_hash, test)?;
        let answer = self.problem.generates_answers().then(|| {
            let solve = |runner: &mut ProgramRunner| {
                runner.run_solver(&input, test).context("the solver failed")
            };
            runner.load_or_generate(
                &TestArtifact::Answer(&input_hash),
                test,
                &test.answer,
                solve,
            )
        });
        let (answer, mut files) = (answer.transpose()?, Vec::new());
        if test.is_generated() {
            self.require_safe_overwrite(&test.input, &input)?;
            files.push((&test.input, &input));
        }
        if let Some(answer) = &answer
            && (test.is_generated() || !self.should_keep_manual_answer(runner, test, answer)?)
        {
            files.push((&test.answer, answer));
        }
        let planned_files = files.into_iter().map(|(path, contents)| {
            let is_stored = self.problem.is_stored(test);
            Ok(PlannedFile {
                name: LockFile::get_entry_name(&self.problem.root, path),
                hash: lock_file::hash_contents(contents),
                change: if is_stored {
                    self.plan_change(path, contents)?
                } else {
                    None
                },
            })
        });
        let test_hash = provenance::hash_test(self.problem, test, || Ok(input_hash))?;
        Ok((test_hash, planned_files.collect::<Result<_>>()?))
    }

    /// Returns true if `path` exists but the old lock file does not list it.
    fn is_untracked(&self, path: &Path) -> bool {
        path.exists()
            && self
                .old_lock_file
                .get_hash(&self.problem.root, path)
                .is_none()
    }

    /// Returns true if `test` has a manually written answer that accepts `solver_output`. Such an
    /// answer checks the solver, so it is neither replaced nor recorded in the lock file. Fails if
    /// it disagrees and may not be overwritten.
    fn should_keep_manual_answer(
        &self,
        runner: &mut ProgramRunner,
        test: &Test,
        solver_output: &[u8],
    ) -> Result<bool> {
        let path = &test.answer;
        if !self.is_untracked(path) {
            return Ok(false);
        }
        let manual_answer = files::read_normalized(path, MAX_TEST_FILE_BYTES)?;
        match runner.find_rejection_reason(test, solver_output)? {
            None => Ok(true),
            Some(_)
                if !self.options.stages_files
                    || self.options.overwrites_answers
                    || manual_answer.trim_ascii().is_empty() =>
            {
                Ok(false)
            }
            Some(rejection) => bail!(
                diagnostic!(
                    "{} was not generated by `grader regen`, and the solver disagrees with it: \
                     {rejection}",
                    path.display()
                )
                .with_help("if the solver is correct, delete the file")
                .with_fault(FaultKind::Problem)
            ),
        }
    }

    /// Fails if staging `contents` at `path` would overwrite a different, untracked file.
    fn require_safe_overwrite(&self, path: &Path, contents: &[u8]) -> Result<()> {
        if self.options.stages_files
            && self.is_untracked(path)
            && files::read_normalized(path, MAX_TEST_FILE_BYTES)? != contents
        {
            bail!(
                diagnostic!(
                    "{} was not generated by `grader regen`, and differs from its recipe",
                    path.display()
                )
                .with_help("rename the file to keep it as a test, or delete it")
                .with_fault(FaultKind::Problem)
            );
        }
        Ok(())
    }

    /// Returns the change that gives `path` these `contents`, or `None` if it has them already.
    /// Stages the change if there is a transaction.
    fn plan_change(&self, path: &Path, contents: &[u8]) -> Result<Option<FileChange>> {
        let kind = match path.exists() {
            false => FileChangeKind::Add,
            true => {
                ensure!(path.is_file(), "{} is not a regular file", path.display());
                let stored_contents =
                    fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
                if stored_contents == contents {
                    return Ok(None);
                }
                FileChangeKind::Update(check::compare_output(
                    Comparison::Lines,
                    &mut &*stored_contents,
                    &mut &*contents,
                )?)
            }
        };
        if let Some(transaction) = self.transaction {
            transaction.write_file(path, contents)?;
        }
        let path = path.into();
        Ok(Some(FileChange { path, kind }))
    }
}
