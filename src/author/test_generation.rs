//! Generating the test files that are not stored with their problem: those of on-demand groups, and
//! those that an external package (one in another judge's format) lacks. They are written to the
//! cache on first use.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::lock_file::{self, LockFile};
use super::output_cache::{TestArtifact, compute_content_key};
use super::prebuild::prebuild_programs;
use super::program_runner::map_with_runners;
use super::program_runner::{MAX_TEST_FILE_BYTES, ProgramRunner};
use crate::base::diagnostic::{Diagnostic, FaultKind};
use crate::base::files;
use crate::judge::Judge;
use crate::problem::{InputOrigin, Problem, Test};

/// Generates the missing inputs and answers of the tests at `test_indices`, and replaces their
/// paths in `problem` with paths in the cache.
///
/// In an external package, the `origin` of each such test becomes [`InputOrigin::ListedFile`]. In
/// any other, it fails if `tests.lock` does not list a generated file or records a different hash.
pub fn generate_missing_tests(
    problem: &mut Problem,
    test_indices: &[usize],
    judge: &Judge,
) -> Result<()> {
    let incomplete_indices = test_indices.iter().copied();
    let incomplete_indices: Vec<_> = incomplete_indices
        .filter(|&index| {
            let missing = find_missing_files(problem, &problem.tests[index]);
            missing.needs_input || missing.needs_answer
        })
        .collect();
    if incomplete_indices.is_empty() {
        return Ok(());
    }
    let lock_file = match problem.is_external {
        true => None,
        false => Some(LockFile::read(&problem.root)?.unwrap_or_default()),
    };
    prebuild_programs(problem, judge, false);
    let results = map_with_runners(problem, judge, &incomplete_indices, |runner, &index| {
        let (test, lock_file) = (&problem.tests[index], lock_file.as_ref());
        let paths = OnDemandTest { lock_file, test }.generate_missing_files(runner);
        paths.with_context(|| format!("test {}", test.name))
    });
    for (index, paths) in incomplete_indices.into_iter().zip(results) {
        let test = &mut problem.tests[index];
        (test.input, test.answer) = paths?;
        if problem.is_external {
            test.origin = InputOrigin::ListedFile;
        }
    }
    Ok(())
}

/// Which of a test's two files have to be generated.
struct MissingFiles {
    needs_input: bool,
    needs_answer: bool,
}

/// Returns which files of `test` have to be generated. An external package needs those that are not
/// on disk. Any other needs those of an on-demand test, whatever is on disk.
fn find_missing_files(problem: &Problem, test: &Test) -> MissingFiles {
    let is_missing = |path: &Path| match problem.is_external {
        true => !path.is_file(),
        false => !problem.is_stored(test),
    };
    MissingFiles {
        needs_input: test.is_generated() && is_missing(&test.input),
        needs_answer: problem.generates_answers() && is_missing(&test.answer),
    }
}

/// A test whose input or answer is generated into the cache.
struct OnDemandTest<'a> {
    /// The hashes that the generated files must have; `None` for an external package.
    lock_file: Option<&'a LockFile>,
    test: &'a Test,
}

impl OnDemandTest<'_> {
    /// Generates the missing files, and returns the paths of the input and the answer.
    fn generate_missing_files(&self, runner: &mut ProgramRunner) -> Result<(PathBuf, PathBuf)> {
        let test = self.test;
        let (mut input, mut answer) = (test.input.clone(), test.answer.clone());
        let missing = find_missing_files(runner.problem, test);
        if missing.needs_input {
            input =
                self.ensure_artifact_cached(runner, &TestArtifact::Input, &input, |runner| {
                    runner.read_or_generate_input(test)
                })?;
        }
        if missing.needs_answer {
            let input_contents = files::read_normalized(&input, MAX_TEST_FILE_BYTES)?;
            let artifact = TestArtifact::Answer(&lock_file::hash_contents(&input_contents));
            answer = self.ensure_artifact_cached(runner, &artifact, &answer, |runner| {
                runner.run_solver(&input_contents, test)
            })?;
        }
        Ok((input, answer))
    }

    /// Returns the path of `artifact` in the cache. Unless it is there already, calls `generate`
    /// and stores the output. `path` is the file's path in the problem, which identifies it in the
    /// lock file. Fails if the lock file does not list it, or records a different hash.
    fn ensure_artifact_cached(
        &self,
        runner: &mut ProgramRunner,
        artifact: &TestArtifact,
        path: &Path,
        generate: impl FnOnce(&mut ProgramRunner) -> Result<Vec<u8>>,
    ) -> Result<PathBuf> {
        let (name, cache) = (
            LockFile::get_entry_name(&runner.problem.root, path),
            runner.context.cache.clone(),
        );
        let create_error = |message: String| {
            Diagnostic::new(message)
                .with_help("run `grader regen`")
                .with_fault(FaultKind::Problem)
        };
        let recorded_hash = self.lock_file.map(|lock_file| {
            let hash = lock_file.files.get(&name);
            hash.ok_or_else(|| create_error(format!("tests.lock does not list {name}")))
        });
        let recorded_hash = recorded_hash.transpose()?;
        let expected_hash = match recorded_hash {
            Some(hash) => Some(hash.clone()),
            None => runner.get_cached_hash(artifact, self.test)?,
        };
        let is_cached = |hash: &String| {
            cache
                .read_entry(compute_content_key(hash))
                .is_some_and(|cached| lock_file::hash_contents(&cached) == *hash)
        };
        if let Some(hash) = expected_hash.filter(is_cached) {
            return Ok(cache.lease_entry_path(compute_content_key(&hash)));
        }
        let contents = generate(runner)?;
        let hash = lock_file::hash_contents(&contents);
        ensure!(
            recorded_hash.is_none_or(|recorded_hash| *recorded_hash == hash),
            create_error(format!(
                "the generated {name} differs from what tests.lock records"
            ))
        );
        cache.write_entry(compute_content_key(&hash), |mut file| {
            Ok(file.write_all(&contents)?)
        })?;
        runner.store_hash(artifact, self.test, &hash)?;
        Ok(cache.lease_entry_path(compute_content_key(&hash)))
    }
}
