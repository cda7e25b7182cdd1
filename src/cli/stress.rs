//! `grader stress` and `run --shrink`: find an input that a submission fails on, and shrink it.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::Args;

use super::checking_options::{CheckingOptions, create_program_source_spec};
use super::options::{LanguageOptions, LimitOptions, MachineOptions, ProblemOption};
use super::output;
use super::run_target::load_target;
use super::status::CommandStatus;
use crate::author::stress::{self, Counterexample, SEED_PLACEHOLDER, StressConfig};
use crate::author::{self, MAX_TEST_FILE_BYTES, PrepareOptions, RequestedTests, TestPolicy};
use crate::base::diagnostic::diagnostic;
use crate::base::interrupt::InterruptFlag;
use crate::base::units::Time;
use crate::base::{files, shell, text, transaction};
use crate::judge::{Judge, PreparedProblem};
use crate::package::Workspace;
use crate::problem::{InputOrigin, Problem, ProgramSpec, Recipe, Test, Validator};
use crate::program::{BuildResult, Source};
use crate::report::{self, ProgressDisplay};

/// The timeout for shrinking, unless `--for` is longer.
const MIN_SHRINK_TIMEOUT: Duration = Duration::from_secs(20);

/// Find an input that a program fails on, and shrink it
#[derive(Args)]
#[command(after_help = "Examples:\n  grader stress solution.cpp --for 30s\n  \
    grader stress solution.cpp --generator gen.py --reference brute.cpp")]
pub struct StressCommand {
    /// Source file, executable, or script with a #! line
    submission: PathBuf,
    #[command(flatten)]
    problem: ProblemOption,
    /// Random seed, to repeat an earlier search [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Maximum duration of the search
    #[arg(long = "for", value_name = "TIME", default_value = "10s")]
    duration: Time,
    /// File to save the failing input to [default: the first unused counterexample-N.txt]
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Also add the failing input to the problem's tests
    #[arg(long)]
    add: bool,
    /// Generate inputs within this group's constraints; may be repeated
    #[arg(short, long, value_name = "NAME")]
    group: Vec<String>,
    /// Program that prints an input for a seed argument, or a quoted command that contains {seed}
    #[arg(long, value_name = "PROGRAM")]
    generator: Option<String>,
    /// Program that prints the expected output; with --generator, no problem is needed
    #[arg(long, visible_alias = "solver", value_name = "PROGRAM")]
    reference: Option<PathBuf>,
    /// Program that exits with 0 or 42 if an input is valid
    #[arg(long, value_name = "PROGRAM")]
    validator: Option<PathBuf>,
    #[command(flatten)]
    checking: CheckingOptions,
    #[command(flatten)]
    limits: LimitOptions,
    #[command(flatten)]
    language: LanguageOptions,
    #[command(flatten)]
    machine: MachineOptions,
}

impl StressCommand {
    /// Searches for a counterexample, then shrinks and saves it. Returns `Failed` if one is found
    /// or the submission does not compile.
    pub fn execute(self) -> Result<CommandStatus> {
        let (workspace, problem, program_paths) = self.load_problem()?;
        let overrides = self.checking.add_to_overrides(self.limits.to_overrides())?;
        if self.add {
            stress::require_writable_suite(&problem)?;
        }
        output::validate_output_file(self.save.as_deref(), &[&problem], &program_paths)?;
        let groups = self.group.iter().map(|name| problem.find_group(name));
        let groups = Some(groups.collect::<Result<Vec<_>>>()?)
            .filter(|selected_groups| !selected_groups.is_empty());
        let groups = groups.unwrap_or_else(|| stress::list_default_groups(&problem));
        let judge = self
            .machine
            .create_judge(&workspace, &[&problem], &overrides, &program_paths);
        let source = self
            .language
            .load_source(&self.submission, &problem, &judge.compiler)?;
        let progress = ProgressDisplay::with_spinner();
        let no_tests = RequestedTests::Indices(Vec::new());
        let options = PrepareOptions {
            validate: &stress::require_solver_if_needed,
            ..PrepareOptions::new(&overrides, no_tests, TestPolicy::IgnoreStale)
        };
        let problem = author::prepare_problem(problem, options, &judge)?;
        // The search reads no test files, so it must not block `regen`.
        transaction::release_locks();
        let program = match judge.compiler.build_program(&source)? {
            BuildResult::Ready(program) => program,
            BuildResult::CompileError(compiler_output) => {
                let path = self.submission.display();
                let report =
                    text::escape_lines(format!("CE: {path} does not compile\n{compiler_output}\n"));
                return progress
                    .suspend(|| output::print_text(&report))
                    .map(|()| CommandStatus::Failed);
            }
        };
        let (interrupt, observer) = (InterruptFlag::catch_signals()?, |event| {
            progress.handle_stress_event(event)
        });
        let tester = stress::StressTester::new(StressConfig {
            problem: &problem,
            groups: &groups,
            program,
            judge: &judge,
            interrupt: &interrupt,
            observer: &observer,
        })?;
        let seed = self
            .seed
            .unwrap_or_else(|| RandomState::new().hash_one(()) % 1_000_000);
        let search_result = tester.find_counterexample(seed, self.duration.0)?;
        progress.suspend(|| {
            if let Some((failure_count, error)) = &search_result.solver_failures {
                let mut warning = error.clone();
                let summary = format!(
                    "the reference failed on {failure_count} of the inputs, which were skipped"
                );
                warning.context.insert(0, summary);
                output::print_warning(warning);
            }
            output::print_text(&report::stress::render_search_result(&search_result, seed))
        })?;
        let Some((recipe, counterexample)) = search_result.failure else {
            return Ok(CommandStatus::Passed);
        };
        let save_path = self.save.clone().unwrap_or_else(find_unused_save_path);
        let shrink_result = tester.shrink_counterexample(
            counterexample,
            Some(&recipe),
            self.duration.0.max(MIN_SHRINK_TIMEOUT),
            &|smallest| save_counterexample(smallest, &save_path),
        )?;
        drop(tester);
        drop(progress);
        output::print_text(&report::stress::render_counterexample(
            &problem,
            &shrink_result,
            &save_path,
            output::get_stdout_width(),
        ))?;
        if problem.authoring.validators.is_empty()
            && shrink_result.counterexample.input != shrink_result.original_input
        {
            output::print_warning(
                diagnostic!("with no validator, the shrunk input may violate the constraints")
                    .with_help("check the input, or pass --validator"),
            );
        }
        if self.add {
            let (path, is_new) = stress::add_test(
                &problem,
                &groups,
                &shrink_result.counterexample,
                &judge,
                output::print_suite_lock_notice,
            )?;
            let message = if is_new {
                "Added"
            } else {
                "The suite already contains this input:"
            };
            output::print_text(&text::escape_lines(format!(
                "{message} {}\n",
                path.display()
            )))?;
        }
        Ok(CommandStatus::Failed)
    }

    /// Returns the workspace, the problem with the flags' generator, solver and validator, and the
    /// paths of all programs on the command line. `--generator` with `--reference` starts from an
    /// empty problem, unless `--problem` or `--add` is given.
    fn load_problem(&self) -> Result<(Workspace, Problem, Vec<PathBuf>)> {
        let is_standalone = self.generator.is_some() && self.reference.is_some();
        let (workspace, mut problem) =
            match is_standalone && self.problem.problem.is_none() && !self.add {
                true => {
                    let workspace = Workspace::find_nearest()?;
                    let problem = workspace.make_empty_problem();
                    (workspace, problem)
                }
                false => load_target(&self.problem, std::slice::from_ref(&self.submission))?,
            };
        let mut program_paths: Vec<_> = self
            .checking
            .iter_program_paths()
            .chain([self.submission.clone()])
            .collect();
        let mut register_program = |path: &Path| {
            program_paths.push(path.into());
            ProgramSpec::Program(create_program_source_spec(path))
        };
        if let Some(command_line) = &self.generator {
            let (path, arguments) = parse_generator_command(command_line)?;
            problem.authoring.generators = [(String::new(), register_program(&path))].into();
            let recipe = Recipe {
                arguments,
                ..Recipe::default()
            };
            problem
                .tests
                .iter_mut()
                .for_each(|test| test.origin = InputOrigin::Recipe(recipe.clone()));
        }
        if let Some(path) = &self.reference {
            problem.authoring.solver = Some(register_program(path));
        }
        if let Some(path) = &self.validator {
            problem.authoring.validators = vec![Validator {
                program: register_program(path),
                valid_exit_codes: &[0, 42],
            }];
        }
        Ok((workspace, problem, program_paths))
    }
}

/// Splits the value of `--generator` into a program path and arguments. Appends the seed
/// placeholder if no argument contains it.
fn parse_generator_command(command_line: &str) -> Result<(PathBuf, Vec<String>)> {
    let argv = if Path::new(command_line).exists() {
        vec![command_line.into()]
    } else {
        shell::split_arguments(command_line).context("--generator")?
    };
    let Some((path, arguments)) = argv.split_first() else {
        bail!(diagnostic!("--generator is empty").with_help(format!(
            "pass a command such as 'gen.py 10 {SEED_PLACEHOLDER}'"
        )));
    };
    let lacks_seed = !arguments
        .iter()
        .any(|argument| argument.contains(SEED_PLACEHOLDER));
    let arguments = arguments
        .iter()
        .cloned()
        .chain(lacks_seed.then(|| SEED_PLACEHOLDER.into()));
    Ok((path.into(), arguments.collect()))
}

/// Returns the first `counterexample-N.txt` that does not exist. The extension is not `.in`, which
/// would make the current directory look like a test suite.
fn find_unused_save_path() -> PathBuf {
    let mut candidates = (1..).map(|number| PathBuf::from(format!("counterexample-{number}.txt")));
    candidates
        .find(|name: &PathBuf| name.symlink_metadata().is_err())
        .unwrap_or_default()
}

fn save_counterexample(counterexample: &Counterexample, save_path: &Path) -> Result<()> {
    files::write_atomically(save_path, &counterexample.input)
}

/// Shrinks the input of `test`, which `source` fails, and saves it. Returns the report to print.
pub fn shrink_test(
    problem: &PreparedProblem,
    test: &Test,
    source: &Source,
    judge: &Judge,
) -> Result<String> {
    let mut groups = stress::list_default_groups(problem);
    groups.push(test.group);
    let (progress, interrupt, save_path) = (
        ProgressDisplay::with_spinner(),
        InterruptFlag::catch_signals()?,
        find_unused_save_path(),
    );
    let observer = |event| progress.handle_stress_event(event);
    let tester = stress::StressTester::new(StressConfig {
        problem,
        groups: &groups,
        program: judge.compiler.require_program(source)?,
        judge,
        interrupt: &interrupt,
        observer: &observer,
    })?;
    let counterexample =
        tester.test_input(files::read_normalized(&test.input, MAX_TEST_FILE_BYTES)?)?;
    let counterexample = counterexample.ok_or_else(|| {
        diagnostic!(
            "{} cannot be shrunk: it is not valid, or does not fail against the solver",
            test.name
        )
        .with_help("run `grader verify`")
    })?;
    let shrink_result = tester.shrink_counterexample(
        counterexample,
        test.get_recipe(),
        MIN_SHRINK_TIMEOUT,
        &|smallest| save_counterexample(smallest, &save_path),
    )?;
    Ok(report::stress::render_counterexample(
        problem,
        &shrink_result,
        &save_path,
        output::get_stdout_width(),
    ))
}
