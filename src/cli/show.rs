//! `grader show`: displays one test.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;

use super::options::{MachineOptions, ProblemOption};
use super::output;
use super::status::CommandStatus;
use crate::author::{self, MAX_TEST_FILE_BYTES, ProgramRunner, TestPolicy};
use crate::base::diagnostic::diagnostic;
use crate::base::{files, text};
use crate::builtin;
use crate::package::Workspace;
use crate::problem::ProblemOverrides;
use crate::problem::{Problem, TestSelection};
use crate::report::show;

/// Print a test's input, answer and recipe, and a drawing if the problem supports one
#[derive(Args)]
#[command(after_help = "Examples:\n  grader show small/sample-1\n  \
    grader show large/maze-2 --svg maze.svg")]
pub struct ShowCommand {
    /// Test name, or path of an input file
    #[arg(required_unless_present = "svg")]
    test: Option<PathBuf>,
    #[command(flatten)]
    problem: ProblemOption,
    /// Write only the drawing, as SVG, to this file or else to standard output
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    svg: Option<PathBuf>,
    /// Write to a file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Do not truncate long files
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    machine: MachineOptions,
}

impl ShowCommand {
    /// Writes the test or its drawing. Runs the solver if the answer is not stored.
    pub fn execute(self) -> Result<CommandStatus> {
        let workspace = Workspace::find_nearest()?;
        let mut problem = self.problem.load_problem(&workspace)?;
        // In `--svg TEST`, clap parses the test name as the optional value of `--svg`.
        let (test_argument, svg_file) = match self.test {
            Some(test) => (test, self.svg.as_deref()),
            None => (self.svg.clone().unwrap_or_default(), None),
        };
        let output_file = output::resolve_output_file(self.output.as_deref().or(svg_file));
        output::validate_output_file(
            output_file,
            &[&problem],
            std::slice::from_ref(&test_argument),
        )?;
        let judge =
            self.machine
                .create_judge(&workspace, &[&problem], &ProblemOverrides::default(), &[]);
        let test_index = find_test(&problem, &test_argument)?;
        let policy = TestPolicy::WarnIfStale(&output::print_warning);
        author::prepare_tests(&mut problem, test_index.as_slice(), policy, &judge)?;
        let test = test_index.map(|test_index| &problem.tests[test_index]);
        let input = files::read_normalized(
            test.map_or(&test_argument, |test| &test.input),
            MAX_TEST_FILE_BYTES,
        )?;
        let drawing =
            builtin::find_for_problem(&problem).and_then(|builtin| builtin.draw_input(&input));
        let answer_path = test
            .map(|test| &test.answer)
            .filter(|answer| answer.is_file());
        let answer = match (answer_path, test.or(problem.tests.last())) {
            (Some(path), _) => Some(files::read_normalized(path, MAX_TEST_FILE_BYTES)?),
            (None, Some(template_test)) if problem.generates_answers() => {
                let solver_output = ProgramRunner::new(&problem, &mut judge.create_context())
                    .run_solver(&input, template_test);
                Some(solver_output.with_context(|| test_argument.display().to_string())?)
            }
            _ => None,
        };
        let report = match (&self.svg, drawing) {
            (Some(_), Some(drawing)) => drawing.render_svg() + "\n",
            (Some(_), None) => bail!(
                diagnostic!("{} cannot draw this input", problem.name).with_help("remove --svg")
            ),
            (None, drawing) => {
                let recipe = test.and_then(|test| test.get_recipe());
                let test_report = show::TestReport {
                    name: &test.map_or(test_argument.display().to_string(), |test| {
                        test.name.clone()
                    }),
                    recipe: recipe.map(ToString::to_string),
                    input: &input,
                    answer: answer.as_deref(),
                    drawing,
                };
                test_report.render(output::get_report_size(output_file).0, self.verbose)
            }
        };
        output::write_report(&report, output_file)?;
        Ok(CommandStatus::Passed)
    }
}

/// Returns the index of the test that `test_argument` selects by name, glob or file path, or `None`
/// for a file that belongs to no test. Fails unless a name or glob matches exactly one test.
fn find_test(problem: &Problem, test_argument: &Path) -> Result<Option<usize>> {
    let name = test_argument.to_string_lossy();
    if test_argument.is_file() && !problem.tests.iter().any(|test| test.name == name) {
        let canonical_path = files::canonicalize_path(test_argument)?;
        let is_same_file = |path: &PathBuf| {
            path.file_name() == canonical_path.file_name()
                && files::canonicalize_path(path).is_ok_and(|path| path == canonical_path)
        };
        return Ok(problem
            .tests
            .iter()
            .position(|test| is_same_file(&test.input) || is_same_file(&test.answer)));
    }
    let patterns = vec![name.to_string()];
    match &(TestSelection {
        patterns,
        ..TestSelection::default()
    })
    .select_tests(problem)?[..]
    {
        [test_index] => Ok(Some(*test_index)),
        test_indices => {
            let names: Vec<_> = test_indices
                .iter()
                .take(8)
                .map(|&test| &*problem.tests[test].name)
                .collect();
            bail!(
                diagnostic!(
                    "`{name}` matches {}",
                    text::format_count(test_indices.len(), "test")
                )
                .with_help(format!("name one test, such as {}", names.join(", ")))
            )
        }
    }
}
