//! Writes results to stdout or a file, and errors, warnings and notes to stderr.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anstyle::Style;
use anyhow::{Context, Result, ensure};

use super::status::CommandStatus;
use crate::base::diagnostic::{Diagnostic, diagnostic};
use crate::base::{files, text};
use crate::package;
use crate::problem::Problem;
use crate::report::style::{BOLD, RED, YELLOW, apply_style};
use crate::report::{ReportSink, annotations};

/// The `(columns, rows)` of a report that is not written to a terminal.
const DEFAULT_REPORT_SIZE: (usize, usize) = (400, 50);

/// Returns the `(columns, rows)` available to a report written to `file`, or to stdout if `None`.
pub fn get_report_size(file: Option<&Path>) -> (usize, usize) {
    let size = terminal_size::terminal_size_of(io::stdout())
        .filter(|_| resolve_output_file(file).is_none());
    size.map_or(DEFAULT_REPORT_SIZE, |(width, height)| {
        (width.0.into(), height.0.into())
    })
}

/// Returns the number of columns available to a report written to stdout.
pub fn get_stdout_width() -> usize {
    get_report_size(None).0
}

/// Returns `file`, or `None` if it is `-`, which means stdout.
pub fn resolve_output_file(file: Option<&Path>) -> Option<&Path> {
    file.filter(|file| *file != Path::new("-"))
}

/// Returns true if the grader is running in GitHub Actions.
pub fn is_github_actions() -> bool {
    env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// Escapes the workflow commands in `text` if the grader is running in GitHub Actions.
fn escape_for_log(text: &str) -> String {
    match is_github_actions() {
        true => annotations::escape_workflow_commands(text),
        false => text.into(),
    }
}

/// Writes styled `text` to stdout, stripping the styles if colour is disabled.
pub fn print_text(text: &str) -> Result<()> {
    write_stdout(anstream::stdout().lock(), escape_for_log(text).as_bytes())
}

/// Writes `bytes` to stdout unchanged.
pub fn print_bytes(bytes: &[u8]) -> Result<()> {
    write_stdout(io::stdout().lock(), bytes)
}

/// Writes and flushes `bytes`. A broken pipe is not an error, since readers like `head` exit early.
fn write_stdout(mut stream: impl Write, bytes: &[u8]) -> Result<()> {
    match stream.write_all(bytes).and_then(|()| stream.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        write_result => write_result.context("cannot write to standard output"),
    }
}

/// Fails if `file` is a directory, has no parent directory, or would overwrite a settings file, a
/// file of one of `problems`, or a file at or under one of `protected_paths`.
///
/// Call it before judging starts. It catches mistakes such as `-o sol.cpp`.
pub fn validate_output_file(
    file: Option<&Path>,
    problems: &[&Problem],
    protected_paths: &[PathBuf],
) -> Result<()> {
    let Some(file) = file else { return Ok(()) };
    let directory = file
        .parent()
        .filter(|directory| *directory != Path::new(""));
    ensure!(
        !file.is_dir() && directory.is_none_or(Path::is_dir),
        diagnostic!("cannot write the report to {}", file.display())
            .with_help("give --output a file in a directory that exists")
    );
    let Ok(canonical_path) = fs::canonicalize(file) else {
        return Ok(());
    };
    let has_same_file_name = |path: &&PathBuf| {
        [canonical_path.file_name(), file.file_name()].contains(&path.file_name())
    };
    let problem_files = problems.iter().flat_map(|problem| {
        let test_files = problem
            .tests
            .iter()
            .flat_map(|test| [&test.input, &test.answer]);
        let solution_files = problem
            .authoring
            .solutions
            .iter()
            .map(|solution| &solution.source_spec.path);
        let invalid_inputs = problem
            .authoring
            .invalid_inputs
            .iter()
            .map(|invalid_input| &invalid_input.file);
        test_files
            .filter(has_same_file_name)
            .chain(solution_files)
            .chain(invalid_inputs)
            .chain(&problem.settings_file)
    });
    let is_settings_file =
        package::RESERVED_FILE_NAMES.contains(&files::get_file_name(&canonical_path).as_str());
    let contains_report =
        |path| fs::canonicalize(path).is_ok_and(|path| canonical_path.starts_with(path));
    ensure!(
        !is_settings_file
            && !protected_paths
                .iter()
                .chain(problem_files)
                .any(contains_report),
        diagnostic!("the report would overwrite {}", canonical_path.display())
            .with_help("give --output another name")
    );
    Ok(())
}

/// Writes `report` to `file`, or to stdout if `file` is `None` or `-`.
pub fn write_report(report: &str, file: Option<&Path>) -> Result<()> {
    stream_report(file, |sink| sink(report))
}

/// Like [`write_report`], for a report too large to hold in memory: `render` passes it to the sink
/// in chunks. A file is replaced atomically and gets no styles.
pub fn stream_report(
    file: Option<&Path>,
    render: impl FnOnce(ReportSink) -> Result<()>,
) -> Result<()> {
    let Some(file) = resolve_output_file(file) else {
        return render(&mut print_text);
    };
    // A path such as /dev/stdout may lead to the CI log.
    let may_be_log = file.starts_with("/dev") || file.starts_with("/proc");
    files::write_atomically_with(file, |file| {
        render(&mut |chunk| {
            let plain_text = anstream::adapter::strip_str(chunk).to_string();
            let plain_text = if may_be_log {
                escape_for_log(&plain_text)
            } else {
                plain_text
            };
            Ok(file.write_all(plain_text.as_bytes())?)
        })
    })
}

/// Returns the status of a command's `outcome`. An error is printed, and gives `CouldNotJudge`.
pub fn handle_command_result(outcome: Result<CommandStatus>) -> CommandStatus {
    outcome.unwrap_or_else(|error| {
        print_diagnostic(RED, "error", &Diagnostic::from(&error));
        CommandStatus::CouldNotJudge
    })
}

/// Prints one warning if there are `ungrouped_inputs`, which would otherwise be silently ignored.
pub fn warn_on_ungrouped_inputs<'a>(ungrouped_inputs: impl IntoIterator<Item = &'a PathBuf>) {
    let mut ungrouped_inputs = ungrouped_inputs.into_iter();
    let Some(first_input) = ungrouped_inputs.next() else {
        return;
    };
    let others_clause = match ungrouped_inputs.count() {
        0 => String::new(),
        count => format!(", like {}", text::format_count(count, "other input")),
    };
    print_warning(
        diagnostic!(
            "{} is in no group's directory{others_clause}, so it is not a test",
            first_input.display()
        )
        .with_help("move it into tests/GROUP/, or list it or its group in the problem's settings"),
    );
}

/// Tells the user that a change to a test suite is waiting for its readers to release the lock.
pub fn print_suite_lock_notice() {
    print_note("Waiting for the commands that are reading this suite to finish.");
}

/// Prints `warning` and its help text to stderr.
pub fn print_warning(warning: impl Into<Diagnostic>) {
    print_diagnostic(YELLOW, "warning", &warning.into());
}

/// Prints styled `text` and a newline to stderr. The caller must escape any untrusted text.
pub fn print_note(text: &str) {
    // A failure to write to stderr cannot be reported anywhere.
    let _ = writeln!(anstream::stderr(), "{}", escape_for_log(text));
}

fn print_diagnostic(style: Style, label: &str, diagnostic: &Diagnostic) {
    let label = apply_style(style.bold(), format!("{label}:"));
    let mut message = format!("{label} {}", text::escape_lines(diagnostic.to_string()));
    if let Some(help) = &diagnostic.help {
        let label = apply_style(BOLD, "help:");
        message += &format!("\n{label} {}", text::escape_lines(help));
    }
    print_note(&message);
}
