//! Running a problem's generators, validators and solver, each of which is a built-in or a program.

use std::io::{self, Read};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;

use crate::base::diagnostic::{FaultKind, diagnostic};
use crate::base::units::{Size, Time};
use crate::base::{files, text};
use crate::builtin::{self, Builtin, Measurements, ValidationError};
use crate::judge::{self, Judge, RunContext, TestCase, TestData};
use crate::problem::{
    Bounds, InputOrigin, Limits, Problem, ProgramSpec, Recipe, SourceSpec, Test, Validator,
};
use crate::program::{Invocation, InvocationResult};
use crate::sandbox::{self, Exit};

/// The maximum size of an input or answer, which is held in memory while it is generated.
pub const MAX_TEST_FILE_BYTES: Size = Size::from_mib(1024);

const DEFAULT_PROGRAM_TIMEOUT: Duration = Duration::from_mins(1);

/// Runs the generators, validators and solver of one problem. Each thread needs its own runner.
pub struct ProgramRunner<'a> {
    /// The problem whose programs are run.
    pub problem: &'a Problem,
    /// The compiler, the cache, and the sandboxes that are reused from one run to the next.
    pub context: &'a mut RunContext,
    /// The CPU time limit for one run of a generator or a validator, and the minimum for the
    /// solver.
    pub timeout: Duration,
}

/// Returns the built-in called `name`, or an error if there is none.
pub fn get_builtin(name: &str) -> Result<&'static dyn Builtin> {
    builtin::find_by_name(name).with_context(|| format!("there is no built-in `{name}`"))
}

/// Returns the error for a problem that has no program for `role`: `solver` or `generator`.
pub fn create_missing_program_error(problem: &Problem, role: &str) -> anyhow::Error {
    let help = match (role, &problem.settings_file) {
        ("solver", None) => "specify one with --solver PROGRAM".into(),
        _ => format!("specify one with `{role} = …` in problem.toml"),
    };
    diagnostic!("{} has no {role}", problem.name)
        .with_help(help)
        .with_fault(FaultKind::Problem)
        .into()
}

impl<'a> ProgramRunner<'a> {
    /// Creates a runner with the default timeout.
    pub fn new(problem: &'a Problem, context: &'a mut RunContext) -> Self {
        Self {
            problem,
            context,
            timeout: DEFAULT_PROGRAM_TIMEOUT,
        }
    }

    /// Returns the generator that `recipe` names, or an error if the problem has no such generator.
    pub fn get_generator(&self, recipe: &Recipe) -> Result<&'a ProgramSpec> {
        let generator = self.problem.authoring.generators.get(&recipe.generator);
        generator.ok_or_else(|| create_missing_program_error(self.problem, "generator"))
    }

    /// Returns the problem's solver, or an error if it has none.
    pub fn get_solver(&self) -> Result<&'a ProgramSpec> {
        (self.problem.authoring.solver.as_ref())
            .ok_or_else(|| create_missing_program_error(self.problem, "solver"))
    }

    /// Returns the input of `test`: reads its file, copies its inline text, or runs its recipe.
    pub fn read_or_generate_input(&mut self, test: &Test) -> Result<Vec<u8>> {
        match &test.origin {
            InputOrigin::Discovered | InputOrigin::ListedFile => {
                files::read_normalized(&test.input, MAX_TEST_FILE_BYTES)
            }
            InputOrigin::Text(text) => Ok(text.clone().into_bytes()),
            InputOrigin::Recipe(recipe) => self.generate_input(recipe),
        }
    }

    /// Runs the generator of `recipe`. Returns the contents of the first of the recipe's
    /// `output_files` that it created, or else its standard output. Fails if the generator does.
    pub fn generate_input(&mut self, recipe: &Recipe) -> Result<Vec<u8>> {
        let source_spec = match self.get_generator(recipe)? {
            ProgramSpec::Builtin(name) => {
                return get_builtin(name)?.generate_input(&recipe.arguments);
            }
            ProgramSpec::Program(source_spec) => source_spec,
        };
        let invocation = Invocation {
            arguments: &recipe.arguments,
            input: &sandbox::create_sealed_input(&mut io::empty())?,
            limits: Invocation::create_limits(self.timeout),
            max_output_bytes: MAX_TEST_FILE_BYTES.0,
        };
        self.context.with_problem_program(source_spec, |generator| {
            generator.reset_work_directory(&[])?;
            let mut result = invocation.run_on(generator)?;
            ensure!(
                result.is_success(),
                diagnostic!(
                    "{} {}",
                    source_spec.path.display(),
                    result.describe_failure()
                )
                .with_fault(FaultKind::Problem)
            );
            let directory = &generator.sandbox.work_directory;
            if let Some(mut file) = recipe
                .output_files
                .iter()
                .find_map(|name| directory.open_file(name).ok())
            {
                result.output.clear();
                file.by_ref()
                    .take(MAX_TEST_FILE_BYTES.0)
                    .read_to_end(&mut result.output)?;
            }
            Ok(result.output)
        })
    }

    /// Runs every validator on `input`, with the arguments of `test` and the bounds of its group.
    /// The outer error means that a validator could not be run, and the inner error that `input` is
    /// invalid. Without validators, every input is valid.
    pub fn validate_input(
        &mut self,
        input: &[u8],
        test: &Test,
    ) -> Result<Result<Measurements, ValidationError>> {
        let (mut measurements, bounds) =
            (Measurements::new(), &self.problem.groups[test.group].bounds);
        for validator in &self.problem.authoring.validators {
            let validation = match &validator.program {
                ProgramSpec::Builtin(name) => get_builtin(name)?.validate_input(input, bounds),
                ProgramSpec::Program(source_spec) => {
                    let result = self.run_validator(source_spec, test, input)?;
                    parse_validator_result(validator, &result, bounds)
                }
            };
            match validation {
                Ok(new_measurements) => measurements.extend(new_measurements),
                invalid => return Ok(invalid),
            }
        }
        Ok(Ok(measurements))
    }

    /// Runs one validator on `input`. Fails if it exceeds a resource limit.
    fn run_validator(
        &mut self,
        source_spec: &SourceSpec,
        test: &Test,
        mut input: &[u8],
    ) -> Result<InvocationResult> {
        let invocation = Invocation {
            arguments: &test.options.get_validator_arguments(&source_spec.path),
            input: &sandbox::create_sealed_input(&mut input)?,
            limits: Invocation::create_limits(self.timeout),
            max_output_bytes: Size::from_mib(16).0,
        };
        let result = self
            .context
            .with_problem_program(source_spec, |validator| {
                validator.reset_work_directory(&test.options.solution_files)?;
                invocation.run_on(validator)
            })?;
        if let Some(exceeded_limit) = result.describe_exceeded_limit() {
            let path = source_spec.path.display();
            bail!(diagnostic!("{path} {exceeded_limit}").with_fault(FaultKind::Problem));
        }
        Ok(result)
    }

    /// Returns the solver's output for `input`. The solver is run like a submission on `test`, but
    /// with higher limits: its CPU time limit is `timeout` or twice a submission's, whichever is
    /// greater.
    pub fn run_solver(&mut self, input: &[u8], test: &Test) -> Result<Vec<u8>> {
        let source_spec = match self.get_solver()? {
            ProgramSpec::Builtin(name) => return Ok(get_builtin(name)?.solve_input(input)?),
            ProgramSpec::Program(source_spec) => source_spec,
        };
        let default_case = TestCase::new(self.problem, test, "");
        let solver_limits =
            Invocation::create_limits(self.timeout.max(default_case.cpu_timeout * 2));
        let case = TestCase {
            input: TestData::Bytes(input),
            answer: TestData::Bytes(b""),
            limits: Limits {
                time: Time(solver_limits.cpu_time),
                memory: default_case
                    .limits
                    .memory
                    .max(Size(solver_limits.memory_bytes)),
                output: MAX_TEST_FILE_BYTES,
            },
            cpu_timeout: solver_limits.cpu_time,
            ..default_case
        };
        let solver = (self.context.compiler).build_solver(source_spec, self.problem)?;
        (self.context).with_instance(&solver, |solver, context| {
            judge::produce_answer(&case, solver, context)
        })
    }

    /// Checks `output` against the answer of `test`. Returns the reason if it is not accepted.
    pub fn find_rejection_reason(&mut self, test: &Test, output: &[u8]) -> Result<Option<String>> {
        judge::check_output(&TestCase::new(self.problem, test, ""), output, self.context)
    }
}

/// Calls `action` on each of `items` in parallel, with one runner for each of the judge's jobs, and
/// returns the results in order. See [`Judge::map_with_contexts`].
pub fn map_with_runners<T: Sync, R: Send>(
    problem: &Problem,
    judge: &Judge,
    items: &[T],
    action: impl Fn(&mut ProgramRunner, &T) -> R + Sync,
) -> Vec<R> {
    judge.map_with_contexts(items, |context, item| {
        action(&mut ProgramRunner::new(problem, context), item)
    })
}

/// Converts a validator's result to the measurements that it printed. Fails with its last line of
/// output if it rejected the input, and also if a measurement is outside `bounds`.
fn parse_validator_result(
    validator: &Validator,
    result: &InvocationResult,
    bounds: &Bounds,
) -> Result<Measurements, ValidationError> {
    let exit = result.run_result.outcome.exit;
    if !matches!(exit, Exit::Status(status) if validator.valid_exit_codes.contains(&status)) {
        let streams = [&result.run_result.stderr, &result.output].into_iter();
        let last_line = streams
            .filter_map(|stream| stream.trim().lines().next_back())
            .next();
        let reason = last_line.map_or(format!("the validator rejects it ({exit})"), |last_line| {
            text::truncate_end(&text::escape_nonprintable(last_line), 200)
        });
        return Err(ValidationError { line: 0, reason });
    }
    parse_measurements(&result.output, bounds)
}

/// Parses the `name=integer` tokens of a validator's `output`, and ignores all other tokens.
/// Fails if a value is outside its range in `bounds`.
fn parse_measurements(output: &[u8], bounds: &Bounds) -> Result<Measurements, ValidationError> {
    let mut measurements = Measurements::new();
    for token in output.fields() {
        let Some((name, value)) = token.to_str().ok().and_then(|token| token.split_once('='))
        else {
            continue;
        };
        let Ok(value) = value.parse() else { continue };
        if let Some(range) = bounds.get(name).filter(|range| !range.contains(&value)) {
            let reason = format!(
                "{name} is {value}, not from {} to {}",
                range.start(),
                range.end()
            );
            return Err(ValidationError { line: 0, reason });
        }
        measurements.insert(name.into(), value);
    }
    Ok(measurements)
}

#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn measurements_are_parsed_and_checked_against_bounds() {
        let bounds = Bounds::from([("n".into(), 1..=10)]);
        assert_eq!(
            parse_measurements(b"ok n=10\nm=-3 x=1.5 y=", &bounds),
            Ok(Measurements::from([("n".into(), 10), ("m".into(), -3)]))
        );
        for value in [0, 11] {
            let error = parse_measurements(format!("n={value}").as_bytes(), &bounds).unwrap_err();
            assert_eq!(error.reason, format!("n is {value}, not from 1 to 10"));
        }
    }
}
