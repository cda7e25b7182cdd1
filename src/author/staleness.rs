//! Detecting stale tests: files on disk that differ from what the problem's current recipes and
//! programs generate.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Error, Result, bail, ensure};
use blake3::Hash;
use serde::{Deserialize, Serialize};

use super::lock_file::{self, LockFile};
use super::output_cache::TestArtifact;
use super::prebuild::{iter_used_generators, prebuild_programs};
use super::program_runner::map_with_runners;
use super::program_runner::{MAX_TEST_FILE_BYTES, ProgramRunner};
use super::provenance::{self, get_source_spec};
use super::test_generation::generate_missing_tests;
use crate::base::diagnostic::{Diagnostic, FaultKind, diagnostic};
use crate::base::files;
use crate::judge::Judge;
use crate::package;
use crate::problem::{InputOrigin, Problem, Test};

/// A file's inode, size, and change time in seconds and nanoseconds; `None` if it does not exist.
type FileState = Option<(u64, u64, i64, i64)>;

/// The cached result of comparing tests with `tests.lock`.
#[derive(Serialize, Deserialize)]
struct LockComparison {
    /// The state of each source. The cached result is valid until one of them changes.
    source_states: Vec<(OsString, FileState)>,
    /// The indices of the tests that the lock file does not show to be up to date.
    unconfirmed_indices: Vec<usize>,
    /// True if every test matches the lock file when language settings are ignored.
    matches_apart_from_languages: bool,
}

fn get_file_state(path: &Path) -> FileState {
    let metadata = fs::metadata(path).ok()?;
    Some((
        metadata.ino(),
        metadata.len(),
        metadata.ctime(),
        metadata.ctime_nsec(),
    ))
}

/// Returns the problem's lock file, or an empty one if it cannot be read. `regen` and `verify`
/// report that error.
fn read_lock_or_default(problem: &Problem) -> LockFile {
    LockFile::read(&problem.root)
        .ok()
        .flatten()
        .unwrap_or_default()
}

/// Returns an error that gives `cause` as the reason why the suite is stale. It keeps the help text
/// of `cause`, if there is one.
fn create_staleness_error(problem: &Problem, cause: &Error) -> Error {
    let mut diagnostic = Diagnostic::from(cause);
    let summary = format!("the suite of {} is stale", problem.name);
    diagnostic.context.insert(0, summary);
    (diagnostic.help).get_or_insert_with(|| "run `grader regen`".into());
    diagnostic.fault.get_or_insert(FaultKind::Problem);
    diagnostic.into()
}

/// Returns an error that describes a stale test among `test_indices`, if there is one. Programs are
/// run only for tests whose [`provenance`] or files have changed, and a success is cached. An
/// external package or a problem without a settings file is never stale.
pub fn find_stale_test(
    problem: &Problem,
    test_indices: &[usize],
    judge: &Judge,
) -> Result<Option<Error>> {
    if problem.is_external
        || problem.settings_file.is_none()
        || compare_with_lock(problem, test_indices, judge)?
            .1
            .unconfirmed_indices
            .is_empty()
    {
        return Ok(None);
    }
    // Flags and contest rules may have changed `problem` from the one that `regen` reads.
    let names: HashSet<_> = test_indices
        .iter()
        .map(|&index| &problem.tests[index].name)
        .collect();
    let original_problem = package::load_problem(&problem.root, problem.rules.limits)?;
    let indices = (0..original_problem.tests.len())
        .filter(|&index| names.contains(&original_problem.tests[index].name));
    let (state_key, comparison) =
        compare_with_lock(&original_problem, &indices.collect::<Vec<_>>(), judge)?;
    let test_indices = comparison.unconfirmed_indices;
    if test_indices.is_empty() {
        return Ok(None);
    }
    let key = match build_and_hash_programs(&original_problem, &test_indices, judge) {
        Ok(fingerprints) => files::hash_value(&(state_key, &test_indices, fingerprints))?,
        // Without recorded provenance there is no sign of a change, and this host may simply lack a
        // compiler.
        Err(_) if read_lock_or_default(&original_problem).tests.is_empty() => return Ok(None),
        // A contest may set a language standard under which the problem's programs do not compile.
        Err(_) if comparison.matches_apart_from_languages => return Ok(None),
        Err(cause) => return Ok(Some(create_staleness_error(problem, &cause))),
    };
    let cache = &judge.cache;
    if cache.open_entry(key).is_none() {
        if let Err(cause) = check_tests_in_parallel(&original_problem, &test_indices, judge) {
            return Ok(Some(create_staleness_error(problem, &cause)));
        }
        let _ = cache.write_entry(key, |_| Ok(()));
    }
    Ok(None)
}

/// Fails unless each test at `test_indices` is valid and up to date, regardless of the recorded
/// provenance. If none of them is generated, a validator that cannot be built is skipped and
/// reported to `warn`.
pub fn require_current_tests(
    problem: &Problem,
    test_indices: &[usize],
    judge: &Judge,
    warn: impl Fn(Diagnostic),
) -> Result<()> {
    let mut problem = problem.clone();
    if problem.is_external {
        // The stored files of an external package are authoritative, so they are only validated.
        generate_missing_tests(&mut problem, test_indices, judge)?;
        problem.authoring.solver = None;
        (problem.tests.iter_mut()).for_each(|test| test.origin = InputOrigin::ListedFile);
    }
    prebuild_programs(&problem, judge, true);
    if !test_indices
        .iter()
        .any(|&index| problem.tests[index].is_generated())
    {
        problem.authoring.validators.retain(|validator| {
            let build_result = get_source_spec(&validator.program)
                .map(|source_spec| judge.compiler.build_problem_program(source_spec));
            let Some(Err(cause)) = build_result else {
                return true;
            };
            let cause = cause.context("a validator cannot be built, so it is skipped");
            warn(Diagnostic::from(&cause));
            false
        });
    }
    build_and_hash_programs(&problem, test_indices, judge)?;
    check_tests_in_parallel(&problem, test_indices, judge).map_err(|cause| {
        match problem.is_external {
            true => cause,
            false => create_staleness_error(&problem, &cause),
        }
    })
}

/// Returns a hash of the definitions and file states of the tests at `test_indices`, and their
/// comparison with the lock file. The comparison is cached under that hash, and a cache hit reads
/// no file of the problem.
fn compare_with_lock(
    problem: &Problem,
    test_indices: &[usize],
    judge: &Judge,
) -> Result<(Hash, LockComparison)> {
    let (cache, include_directories) = (&judge.cache, &judge.compiler.include_directories);
    let mut hasher = blake3::Hasher::new_derive_key(concat!("lock ", env!("CARGO_PKG_VERSION")));
    let lock_state = get_file_state(&LockFile::get_path(&problem.root));
    let includes = Vec::from_iter(include_directories.iter().map(|path| path.as_os_str()));
    let root = (
        files::canonicalize_path(&problem.root)?,
        problem.root.as_os_str(),
    );
    let locations = (root.0.as_os_str(), root.1, includes);
    let languages = provenance::hash_languages(problem, &judge.compiler.languages)?;
    hasher.update(&postcard::to_vec(&(
        locations,
        lock_state,
        test_indices,
        &languages,
    ))?);
    for test in test_indices.iter().map(|&index| &problem.tests[index]) {
        let states = [&test.input, &test.answer].map(|path| get_file_state(path));
        let definition = provenance::hash_definition(problem, test)?;
        hasher.update(&postcard::to_vec(&(&test.name, definition, states))?);
    }
    let key = hasher.finalize();
    let cached = (cache.read_entry(key)).and_then(|bytes| postcard::from_bytes(&bytes).ok());
    let cached = cached.filter(|cached: &LockComparison| {
        let mut states = cached.source_states.iter();
        states.all(|(path, state)| get_file_state(path.as_ref()) == *state)
    });
    if let Some(cached) = cached {
        return Ok((key, cached));
    }

    let lock_file = read_lock_or_default(problem);
    let (mut source_states, mut are_sources_unchanged) = (Vec::new(), true);
    for (name, hash) in &lock_file.sources {
        // A missing source is not a change: it may be a scratch file that was never committed.
        let path = provenance::find_source(&problem.root, include_directories, name);
        let path = path.unwrap_or_else(|| problem.root.join(name));
        let state = get_file_state(&path);
        are_sources_unchanged &=
            state.is_none() || provenance::hash_source(&path).as_ref() == Some(hash);
        source_states.push((path.into(), state));
    }
    let mut tracked_indices = test_indices.to_vec();
    tracked_indices.retain(|&index| is_tracked(problem, &problem.tests[index], &lock_file));
    let mut changed_indices = tracked_indices.clone();
    changed_indices.retain(|&index| {
        !(are_sources_unchanged && matches_lock(problem, &problem.tests[index], &lock_file))
    });
    let are_languages_unchanged =
        (languages.iter()).all(|(name, hash)| lock_file.sources.get(name) == Some(hash));
    let comparison = LockComparison {
        source_states,
        matches_apart_from_languages: changed_indices.is_empty(),
        unconfirmed_indices: if are_languages_unchanged {
            changed_indices
        } else {
            tracked_indices
        },
    };
    let bytes = postcard::to_vec(&comparison)?;
    let _ = cache.write_entry(key, |mut file| Ok(file.write_all(&bytes)?));
    Ok((key, comparison))
}

/// Returns false for a manually added test that `regen` has never processed.
fn is_tracked(problem: &Problem, test: &Test, lock_file: &LockFile) -> bool {
    let is_listed = |path: &Path| lock_file.get_hash(&problem.root, path).is_some();
    test.is_generated()
        || lock_file.tests.contains_key(&test.name)
        || is_listed(&test.input)
        || is_listed(&test.answer)
}

/// Returns true if the definition and the stored files of `test` have the recorded hashes.
fn matches_lock(problem: &Problem, test: &Test, lock_file: &LockFile) -> bool {
    let hash_input = || {
        Ok(lock_file::hash_contents(&files::read_normalized(
            &test.input,
            MAX_TEST_FILE_BYTES,
        )?))
    };
    let is_unchanged = |path: &Path| {
        let hash = lock_file.get_hash(&problem.root, path);
        !problem.is_stored(test) || hash.is_none_or(|hash| !differs_from_hash(path, hash))
    };
    provenance::hash_test(problem, test, hash_input)
        .is_ok_and(|hash| lock_file.tests.get(&test.name) == Some(&hash))
        && is_unchanged(&test.input)
        && is_unchanged(&test.answer)
}

/// Returns true if `path` exists and neither its raw nor its normalized contents have `hash`.
fn differs_from_hash(path: &Path, hash: &str) -> bool {
    path.is_file()
        && !files::hash_file(path)
            .is_ok_and(|actual_hash| actual_hash.get(..hash.len()) == Some(hash))
        && !files::read_normalized(path, MAX_TEST_FILE_BYTES)
            .is_ok_and(|contents| lock_file::hash_contents(&contents) == hash)
}

/// Builds the programs that generate and validate the tests at `test_indices`, and returns their
/// fingerprints.
fn build_and_hash_programs(
    problem: &Problem,
    test_indices: &[usize],
    judge: &Judge,
) -> Result<Vec<Hash>> {
    let (authoring, compiler) = (&problem.authoring, &judge.compiler);
    let tests = test_indices.iter().map(|&index| &problem.tests[index]);
    let validators = (authoring.validators.iter()).map(|validator| &validator.program);
    let generators_and_validators = iter_used_generators(problem, tests).chain(validators);
    let uses_solver = problem.generates_answers();
    let interactor = problem
        .rules
        .task_type
        .get_interactor()
        .into_iter()
        .filter(|_| uses_solver);
    let solver = authoring.solver.iter().filter(|_| uses_solver);
    (generators_and_validators.filter_map(get_source_spec))
        .chain(interactor.map(|interactor| &interactor.program.source_spec))
        .map(|source_spec| compiler.build_problem_program(source_spec))
        .chain(
            (solver.filter_map(get_source_spec))
                .map(|source_spec| compiler.build_solver(source_spec, problem)),
        )
        .map(|program| compiler.get_fingerprint(&*program?))
        .collect()
}

/// Runs [`check_test_up_to_date`] for each of `test_indices`, and stops at the first failure.
fn check_tests_in_parallel(problem: &Problem, test_indices: &[usize], judge: &Judge) -> Result<()> {
    let (lock_file, has_failed) = (read_lock_or_default(problem), AtomicBool::new(false));
    let results = map_with_runners(problem, judge, test_indices, |runner, &index| {
        let test = &problem.tests[index];
        if has_failed.load(Ordering::Relaxed) {
            return Ok(());
        }
        let result = check_test_up_to_date(runner, test, &lock_file);
        has_failed.fetch_or(result.is_err(), Ordering::Relaxed);
        result.with_context(|| format!("test {}", test.name))
    });
    results.into_iter().collect()
}

/// Regenerates and validates `test`, and fails if it is invalid or differs from its stored files. A
/// missing file is left for [`package::require_test_files`] to report.
fn check_test_up_to_date(
    runner: &mut ProgramRunner,
    test: &Test,
    lock_file: &LockFile,
) -> Result<()> {
    let problem = runner.problem;
    let is_checkable = !problem.authoring.validators.is_empty() || problem.generates_answers();
    ensure!(
        !lock_file.is_recipe_removed(&problem.root, test),
        "its recipe was removed"
    );
    if !test.is_generated() && !(is_checkable && test.input.is_file()) {
        return Ok(());
    }
    let require_hash = |path: &Path, hash: &str, producer: &str| {
        let differs = match problem.is_stored(test) {
            true => differs_from_hash(path, hash),
            false => (lock_file.get_hash(&problem.root, path))
                .is_some_and(|recorded_hash| recorded_hash != hash),
        };
        let name = LockFile::get_entry_name(&problem.root, path);
        ensure!(!differs, "{name} differs from what {producer} generates");
        Ok(())
    };
    let input = runner.load_or_generate(&TestArtifact::Input, test, &test.input, |runner| {
        runner.read_or_generate_input(test)
    })?;
    let input_hash = lock_file::hash_contents(&input);
    if test.is_generated() {
        require_hash(&test.input, &input_hash, "its recipe")?;
    }
    runner.require_valid_input(&input, &input_hash, test)?;
    if !problem.generates_answers() {
        return Ok(());
    }
    let solve =
        |runner: &mut ProgramRunner| runner.run_solver(&input, test).context("the solver failed");
    let answer = runner.load_or_generate(
        &TestArtifact::Answer(&input_hash),
        test,
        &test.answer,
        solve,
    )?;
    if test.is_generated() || lock_file.get_hash(&problem.root, &test.answer).is_some() {
        return require_hash(
            &test.answer,
            &lock_file::hash_contents(&answer),
            "the solver",
        );
    }
    if test.answer.is_file()
        && let Some(rejection) = runner.find_rejection_reason(test, &answer)?
    {
        bail!(
            diagnostic!("the solver disagrees with its answer: {rejection}")
                .with_help("fix the solver or the answer")
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::author::test_fixtures::create_problem;

    #[test]
    fn staleness_error_prefers_the_help_of_its_cause() {
        for (cause, help) in [
            (diagnostic!("cause"), "run `grader regen`"),
            (diagnostic!("cause").with_help("fix it"), "fix it"),
        ] {
            let cause = Error::from(cause).context("test 1");
            let error = Diagnostic::from(&create_staleness_error(&create_problem(&[]), &cause));
            assert_eq!(error.to_string(), "the suite of p is stale: test 1: cause");
            assert_eq!(error.help.as_deref(), Some(help));
        }
    }
}
