//! Publishes annotations and a job summary when the grader runs in GitHub Actions.

use std::env;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::output;
use crate::report::annotations::Annotation;

/// The size above which the runner discards a step's entire summary.
const MAX_SUMMARY_BYTES: usize = 1 << 20;
const TRUNCATION_NOTICE: &str = "\n… truncated to the size limit of a job summary\n";

/// Returns the path in the environment variable `variable`, or `None` if it is unset or empty.
fn get_path_variable(variable: &str) -> Option<PathBuf> {
    let value = env::var_os(variable).filter(|value| !value.is_empty());
    value.map(PathBuf::from)
}

/// In GitHub Actions, publishes the annotations and the summary that `render_report` returns;
/// elsewhere, does nothing. Errors do not affect the exit status.
pub fn publish_report<'a>(render_report: impl FnOnce() -> (Vec<Annotation<'a>>, String)) {
    if !output::is_github_actions() {
        return;
    }
    let (annotations, summary) = render_report();
    let workspace = get_path_variable("GITHUB_WORKSPACE").unwrap_or(".".into());
    let workspace = workspace.canonicalize().unwrap_or(workspace);
    for annotation in annotations {
        // The runner also reads commands from stderr, which keeps them out of the report.
        let _ = io::stderr().write_all(annotation.format_command(&workspace).as_bytes());
    }
    if let Some(path) = get_path_variable("GITHUB_STEP_SUMMARY")
        && let Err(error) = append_summary(&path, &summary)
    {
        output::print_warning(format!(
            "cannot add the job summary to {}: {error}",
            path.display()
        ));
    }
}

/// Appends `summary` to `path`, truncated at a line boundary to keep the file within
/// [`MAX_SUMMARY_BYTES`].
fn append_summary(path: &Path, summary: &str) -> io::Result<()> {
    let mut file = File::options().append(true).create(true).open(path)?;
    let available_bytes = MAX_SUMMARY_BYTES.saturating_sub(file.metadata()?.len() as usize);
    let mut summary = format!("\n{summary}");
    if summary.len() > available_bytes {
        let retained_bytes =
            &summary.as_bytes()[..available_bytes.saturating_sub(TRUNCATION_NOTICE.len())];
        let last_newline =
            memchr::memrchr(b'\n', retained_bytes).ok_or(io::ErrorKind::FileTooLarge)?;
        summary.replace_range(last_newline + 1.., TRUNCATION_NOTICE);
    }
    file.write_all(summary.as_bytes())
}
