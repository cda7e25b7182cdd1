//! Checks on each test's files: they exist, are well formatted and valid, and match what their
//! recipe and the solver generate.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::Result;
use bstr::ByteSlice;

use super::coverage::{self, InputSummary};
use super::findings::*;
use crate::author::lock_file::{self, LockFile};
use crate::author::program_runner::map_with_runners;
use crate::author::program_runner::{MAX_TEST_FILE_BYTES, ProgramRunner};
use crate::base::{files, parallel};
use crate::builtin::ValidationError;
use crate::judge::Judge;
use crate::problem::{Problem, Test};

/// Checks the files of every test in parallel, then the whole suite and the invalid inputs.
pub fn check_test_data(problem: &Problem, judge: &Judge) -> Result<Vec<VerifyFinding>> {
    let lock_file = (!problem.is_external).then(|| LockFile::read(&problem.root));
    let lock_file = lock_file.transpose()?.flatten().unwrap_or_default();
    let determinism_tracker = DeterminismTracker::new(problem);
    let results = map_with_runners(problem, judge, &problem.tests, |runner, test| {
        let mut inspector = TestInspector {
            problem,
            lock_file: &lock_file,
            determinism_tracker: &determinism_tracker,
            test,
            findings: Vec::new(),
        };
        inspector
            .run(runner)
            .map(|summary| (inspector.findings, summary))
    });
    let (findings, summaries): (Vec<_>, Vec<_>) = results.into_iter().collect::<Result<_>>()?;
    let mut findings = findings.concat();
    findings.extend(coverage::check_coverage(problem, &summaries, &lock_file));
    findings.extend(check_invalid_inputs(
        problem,
        &mut ProgramRunner::new(problem, &mut judge.create_context()),
    )?);
    Ok(findings)
}

/// Reports each input that the problem lists as invalid but its validators accept. A problem
/// without a validator gets one finding for that instead.
fn check_invalid_inputs(
    problem: &Problem,
    runner: &mut ProgramRunner,
) -> Result<Vec<VerifyFinding>> {
    if problem.authoring.validators.is_empty() {
        return Ok(vec![NO_VALIDATOR.create_finding(
            problem.get_settings_path(),
            "the inputs were not validated",
        )]);
    }
    let last_default_group = problem.groups.iter().rposition(|group| !group.is_opt_in);
    let template_test = problem
        .tests
        .iter()
        .rfind(|test| Some(test.group) == last_default_group);
    let Some(template_test) = template_test.or(problem.tests.last()) else {
        return Ok(Vec::new());
    };
    let mut findings = Vec::new();
    for invalid_input in &problem.authoring.invalid_inputs {
        let input = match &invalid_input.text {
            Some(text) => text.clone().into_bytes(),
            None => fs::read(&invalid_input.file)?,
        };
        if runner.validate_input(&input, template_test)?.is_ok() {
            findings.push(BAD_INPUT_ACCEPTED.create_finding(
                &invalid_input.file,
                format!("the validator accepts `{}`", invalid_input.name),
            ));
        }
    }
    Ok(findings)
}

/// Detects generators and solvers that are seeded from the clock. A program that is seeded from
/// `time(0)` repeats its output within a second, so outputs are compared across different seconds.
struct DeterminismTracker {
    /// False if only built-ins generate files. They never read the clock, so no waiting is needed.
    has_source_programs: bool,
    /// Whether each program reproduced its first output that differed from the stored file. The key
    /// is a generator's name, or `None` for the solver.
    is_deterministic_by_producer: Mutex<HashMap<Option<String>, bool>>,
}

impl DeterminismTracker {
    fn new(problem: &Problem) -> Self {
        let has_source_programs = problem.authoring.has_custom_solver_or_generator();
        let is_deterministic_by_producer = Mutex::default();
        Self {
            has_source_programs,
            is_deterministic_by_producer,
        }
    }

    /// Sleeps until the system clock is in a later second than `timestamp`. Does not sleep if only
    /// built-ins generate files, or if the wait would be 2 s or more.
    fn wait_for_next_second(&self, timestamp: SystemTime) {
        let second = timestamp
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default()
            .as_secs();
        // The clock that `time` reads may lag by a tick.
        let next_second = UNIX_EPOCH + Duration::from_secs(second + 1) + Duration::from_millis(20);
        let wait_time = next_second
            .duration_since(SystemTime::now())
            .unwrap_or_default();
        if self.has_source_programs && wait_time < Duration::from_secs(2) {
            std::thread::sleep(wait_time);
        }
    }
}

/// Checks the files of one test, and collects the findings.
struct TestInspector<'a> {
    problem: &'a Problem,
    lock_file: &'a LockFile,
    determinism_tracker: &'a DeterminismTracker,
    test: &'a Test,
    findings: Vec<VerifyFinding>,
}

/// The checks that report a generator or solver that fails, and one that is not deterministic.
type ProducerChecks = (&'static VerifyCheck, &'static VerifyCheck);

impl TestInspector<'_> {
    /// Runs all checks on the test. Returns `None` if its input is missing or invalid.
    fn run(&mut self, runner: &mut ProgramRunner) -> Result<Option<InputSummary>> {
        let test = self.test;
        let generated = match test.is_generated() && !self.problem.is_external {
            true => self.regenerate_and_compare(
                &test.input,
                (GENERATOR_FAILED, UNREPEATABLE_GENERATOR),
                || runner.read_or_generate_input(test),
            ),
            false => None,
        };
        let Some(input) = self.read_stored_file(&test.input)?.or(generated) else {
            return Ok(None);
        };
        if self.problem.needs_answers() || self.problem.generates_answers() {
            self.read_stored_file(&test.answer)?;
        }
        let measurements = match runner.validate_input(&input, test)? {
            Ok(measurements) => measurements,
            Err(ValidationError { line, reason }) => {
                let group = &self.problem.groups[test.group].name;
                let finding = INVALID_INPUT.create_finding(
                    &test.input,
                    format!("test {} is not valid for {group}: {reason}", test.name),
                );
                self.findings.push(VerifyFinding {
                    line: Some(line).filter(|&line| line > 0),
                    ..finding
                });
                return Ok(None);
            }
        };
        // The solver of an external package is one of its solutions, and is checked with those.
        if self.problem.generates_answers() && !self.problem.is_external {
            self.check_answer(runner, &input)?;
        }
        let hash = lock_file::hash_contents(&input);
        Ok(Some(InputSummary { hash, measurements }))
    }

    /// Checks the test's answer against the solver's output for `input`.
    fn check_answer(&mut self, runner: &mut ProgramRunner, input: &[u8]) -> Result<()> {
        let (test, path) = (self.test, &self.test.answer);
        if self.test.is_generated() || self.get_recorded_hash(path).is_some() {
            self.regenerate_and_compare(path, (SOLVER_FAILED, UNREPEATABLE_SOLVER), || {
                runner.run_solver(input, test)
            });
        } else if path.is_file() {
            // A manually written answer only has to accept the solver's output.
            match runner.run_solver(input, test) {
                Err(error) => self
                    .findings
                    .push(SOLVER_FAILED.create_finding_from_error(path, &error)),
                Ok(solver_output) => {
                    let rejection = runner.find_rejection_reason(self.test, &solver_output)?;
                    let rejection = rejection
                        .map(|rejection| format!("the solver disagrees with it: {rejection}"));
                    self.findings.extend(
                        rejection.map(|rejection| STALE_FILE.create_finding(path, rejection)),
                    );
                }
            }
        }
        Ok(())
    }

    /// Returns the hash that `tests.lock` lists for `path`, if any.
    fn get_recorded_hash(&self, path: &Path) -> Option<&String> {
        self.lock_file.get_hash(&self.problem.root, path)
    }

    /// Calls `generate`, and adds a finding if it fails or its output differs from the file at
    /// `path` or from the lock file. Returns the output, or `None` if it fails. After a difference,
    /// `generate` is called again to tell a stale file from a nondeterministic program.
    fn regenerate_and_compare(
        &mut self,
        path: &Path,
        checks: ProducerChecks,
        mut generate: impl FnMut() -> Result<Vec<u8>>,
    ) -> Option<Vec<u8>> {
        let lock_path = LockFile::get_path(&self.problem.root);
        let is_stored = self.problem.is_stored(self.test);
        if let Ok(modified_time) = fs::metadata(if is_stored { path } else { &lock_path })
            .and_then(|metadata| metadata.modified())
        {
            self.determinism_tracker.wait_for_next_second(modified_time);
        }
        let create_failure_finding =
            |error: anyhow::Error| checks.0.create_finding_from_error(path, &error);
        let generated = generate()
            .map_err(|error| self.findings.push(create_failure_finding(error)))
            .ok()?;
        let disk_contents = is_stored
            .then(|| files::read_normalized(path, MAX_TEST_FILE_BYTES).ok())
            .flatten();
        let difference = match self.get_recorded_hash(path) {
            _ if disk_contents.is_some_and(|stored_contents| stored_contents != generated) => {
                "it differs from what `regen` generates"
            }
            Some(hash) if *hash == lock_file::hash_contents(&generated) => return Some(generated),
            Some(_) => "tests.lock has another hash for it",
            None if is_stored && !path.exists() => return Some(generated),
            None => "tests.lock does not list it",
        };
        // Waiting once for each program, instead of for each file, keeps a stale suite fast to
        // verify.
        let generator = self.test.get_recipe().filter(|_| path == self.test.input);
        let producer = generator.map(|recipe| recipe.generator.clone());
        let mut is_deterministic_by_producer =
            parallel::lock_mutex(&self.determinism_tracker.is_deterministic_by_producer);
        let is_deterministic = *is_deterministic_by_producer
            .entry(producer)
            .or_insert_with(|| {
                self.determinism_tracker
                    .wait_for_next_second(SystemTime::now());
                generate().is_ok_and(|repeated_output| repeated_output == generated)
            });
        drop(is_deterministic_by_producer);
        self.findings.push(match generate() {
            Ok(repeated_output) if is_deterministic && repeated_output == generated => {
                STALE_FILE.create_finding(path, difference)
            }
            Ok(_) => checks
                .1
                .create_finding(path, "its contents differ each time it is generated"),
            Err(error) => create_failure_finding(error),
        });
        Some(generated)
    }

    /// Returns the normalized contents of the file at `path`, and reports it if it is missing or
    /// badly formatted. Returns `None` if it is missing or the test is generated on demand.
    fn read_stored_file(&mut self, path: &Path) -> Result<Option<Vec<u8>>> {
        if !self.problem.is_stored(self.test) {
            return Ok(None);
        }
        if !path.is_file() {
            self.findings.push(
                MISSING_FILE.create_finding(path, format!("test {} needs it", self.test.name)),
            );
            return Ok(None);
        }
        let normalized = files::read_normalized(path, MAX_TEST_FILE_BYTES)?;
        let was_normalized = normalized.len() as u64 != fs::metadata(path)?.len();
        let format_issue = match was_normalized {
            true => Some((None, "it has a byte-order mark, or CRLF line ends")),
            false => find_whitespace_issue(&normalized),
        };
        // External packages have other formatting conventions, which do not affect verdicts.
        if let Some((line, message)) = format_issue.filter(|_| !self.problem.is_external) {
            // `regen --check` fails on such a file, so `verify` must fail too.
            let is_error = was_normalized && self.get_recorded_hash(path).is_some();
            self.findings.push(VerifyFinding {
                line,
                ..UNTIDY_FILE
                    .create_finding(path, message)
                    .with_error_severity_if(is_error)
            });
        }
        Ok(Some(normalized))
    }
}

/// Returns the line number, if there is one, and the description of the first trailing space or
/// of a missing final newline. Binary `contents`, which have a NUL byte, are not checked.
fn find_whitespace_issue(contents: &[u8]) -> Option<(Option<usize>, &'static str)> {
    if contents.contains(&0) {
        return None;
    }
    if let Some(offset) = contents.find(" \n") {
        let line_number = contents[..=offset].lines().count();
        return Some((Some(line_number), "a line ends in a space"));
    }
    (!contents.is_empty() && !contents.ends_with(b"\n"))
        .then_some((None, "it has no final newline"))
}

#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn whitespace_issues_are_found_only_in_text() {
        for (contents, expected) in [
            ("", None),
            ("1 2\n", None),
            ("1\n2 \n3 \n", Some((Some(2), "a line ends in a space"))),
            ("1\n2", Some((None, "it has no final newline"))),
            ("\0 \n1", None),
        ] {
            assert_eq!(find_whitespace_issue(contents.as_bytes()), expected);
        }
    }
}
