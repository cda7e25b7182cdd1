//! Adding a counterexample to a problem's test suite.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::counterexample::Counterexample;
use crate::author::lock_file;
use crate::author::program_runner::{MAX_TEST_FILE_BYTES, ProgramRunner};
use crate::base::diagnostic::diagnostic;
use crate::base::files;
use crate::base::transaction::Transaction;
use crate::judge::Judge;
use crate::package::Workspace;
use crate::problem::Problem;

/// Fails if tests cannot be added to `problem`: it is built in, a zip or an external package.
pub fn require_writable_suite(problem: &Problem) -> Result<()> {
    ensure!(
        !problem.is_external && problem.archive.is_none(),
        diagnostic!(
            "{} is built in, or is a zip or another judge's package, which the grader never \
             writes into",
            problem.name
        )
        .with_help("omit --add, and copy the saved input there yourself")
    );
    Ok(())
}

/// Writes `counterexample` as `stress-HASH.in`, with its answer, beside the last test of the first
/// of `groups` for which it is valid. Fails if there is no such group. Without validators, only the
/// counterexample's own group is considered.
///
/// Returns the path of the input and true, or the path of a test that has the same input already
/// and false. `on_wait` is called before waiting for commands that are reading the suite.
pub fn add_test(
    problem: &Problem,
    groups: &[usize],
    counterexample: &Counterexample,
    judge: &Judge,
    on_wait: impl FnOnce(),
) -> Result<(PathBuf, bool)> {
    let input = &counterexample.input;
    // CRLF line ends at most double a file's size, and a byte-order mark adds 3 bytes.
    let has_same_input = |path: &PathBuf| {
        path.metadata()
            .is_ok_and(|metadata| metadata.len() <= 2 * input.len() as u64 + 3)
            && files::read_normalized(path, MAX_TEST_FILE_BYTES)
                .is_ok_and(|contents| contents == *input)
    };
    if let Some(existing_test) = problem
        .tests
        .iter()
        .find(|test| has_same_input(&test.input))
    {
        return Ok((existing_test.input.clone(), false));
    }
    let mut context = judge.create_context();
    let mut runner = ProgramRunner::new(problem, &mut context);
    let has_validators = !problem.authoring.validators.is_empty();
    let groups = groups
        .iter()
        .filter(|&&group| has_validators || group == counterexample.group);
    let mut template_tests =
        groups.filter_map(|&group| problem.tests.iter().rfind(|test| test.group == group));
    let template_test = template_tests
        .find(|template_test| matches!(runner.validate_input(input, template_test), Ok(Ok(_))));
    let template_test = template_test.context("the counterexample is not valid for any group")?;
    let stem = template_test
        .input
        .with_file_name(format!("stress-{}", &lock_file::hash_contents(input)[..8]));
    let transaction = Transaction::new(&Workspace::find_suite_directory(&problem.root)?)?;
    transaction.write_file(&stem.with_extension("in"), input)?;
    if problem.generates_answers() {
        let answer_path = stem.with_extension(files::get_extension(&template_test.answer));
        transaction.write_file(&answer_path, &counterexample.answer)?;
    }
    transaction.commit(on_wait, || Ok(()))?;
    Ok((stem.with_extension("in"), true))
}
