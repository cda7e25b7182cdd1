//! GitHub Actions annotations, and escaping that keeps other text from forming workflow commands.

use std::path::Path;

use anstream::adapter::strip_str;

use super::model::{RunReport, VerifyReport};
use super::verification::FindingGroup;
use crate::author::verify::findings::Severity;
use crate::base::text;
use crate::judge::Verdict;

/// The maximum number of lines of compiler output in one annotation.
const MAX_COMPILER_LINES: usize = 10;

/// An error or warning that GitHub displays beside a file.
pub struct Annotation<'a> {
    severity: Severity,
    title: String,
    file: &'a Path,
    line: Option<usize>,
    message: String,
}

impl Annotation<'_> {
    /// Formats the annotation as a one-line workflow command. `workspace` must be canonical. A path
    /// that is outside it, or is a directory, goes in the message instead of the `file` property.
    pub fn format_command(&self, workspace: &Path) -> String {
        let mut properties = format!("title={}", escape_property(&self.title));
        let mut message = self.message.clone();
        let canonical_path = canonicalize_existing_prefix(self.file);
        match canonical_path
            .strip_prefix(workspace)
            .ok()
            .filter(|_| !canonical_path.is_dir())
        {
            Some(file) => {
                properties += &format!(",file={}", escape_property(&file.to_string_lossy()));
                properties.extend(self.line.map(|line| format!(",line={line}")));
            }
            None => message = format!("{}: {message}", self.file.display()),
        }
        let message = escape_data(&escape_workflow_commands(&text::escape_lines(message)));
        format!("::{} {properties}::{message}\n", self.severity)
    }
}

/// Canonicalizes the longest prefix of `path` that exists, and appends the remaining components.
fn canonicalize_existing_prefix(path: &Path) -> std::path::PathBuf {
    let path = Path::new(".").join(path);
    let canonical_path = path.ancestors().find_map(|ancestor| {
        let suffix = path.strip_prefix(ancestor).ok()?;
        Some(
            ancestor
                .canonicalize()
                .ok()?
                .components()
                .chain(suffix.components())
                .collect(),
        )
    });
    canonical_path.unwrap_or(path)
}

/// Percent-encodes `text` for use as the message of a workflow command.
fn escape_data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

/// Percent-encodes `text` for use as a property value of a workflow command.
fn escape_property(text: &str) -> String {
    let text = text.replace(
        |character: char| character.is_control() && character != '\n' && character != '\r',
        "\u{fffd}",
    );
    escape_data(&text).replace(':', "%3A").replace(',', "%2C")
}

/// Inserts a backslash into each sequence that the runner would parse as a workflow command: `::`
/// after any indentation, and the legacy `##[` anywhere in a line. Such lines lose their styles.
///
/// The `stop-commands` command is no substitute, because the runner reads stdout and stderr in no
/// fixed order.
pub fn escape_workflow_commands(styled_text: &str) -> String {
    let lines = styled_text.split_inclusive('\n').map(|line| {
        let plain_line = strip_str(line).to_string();
        match plain_line.trim_start().starts_with("::") {
            true => plain_line.replacen("::", r"\::", 1),
            false if plain_line.contains("##[") => plain_line,
            false => line.into(),
        }
    });
    lines.collect::<String>().replace("##[", r"##\[")
}

/// Returns one annotation for each submission that was not accepted.
pub fn annotate_run<'a>(report: &RunReport<'a>) -> Vec<Annotation<'a>> {
    let failed_results = report
        .submissions
        .iter()
        .filter(|result| result.verdict != Verdict::Ac);
    let annotations = failed_results.map(|result| Annotation {
        severity: Severity::Error,
        title: format!("{} on {}", result.verdict, report.problem.name),
        file: Path::new(&result.path),
        line: None,
        message: match result.find_first_failure() {
            Some(test) => format!("{} on {}: {}", test.verdict, test.name, test.message),
            None => result
                .message
                .split_inclusive('\n')
                .take(MAX_COMPILER_LINES)
                .collect(),
        },
    });
    annotations.collect()
}

/// Returns one annotation for each finding that the terminal report displays.
pub fn annotate_verify<'a>(report: &VerifyReport<'a>) -> Vec<Annotation<'a>> {
    let verifications = report.verifications.iter();
    let finding_groups = verifications.flat_map(|verification| {
        FindingGroup::group_findings(&verification.findings, report.verbose)
    });
    let annotations = finding_groups
        .flat_map(|finding_group| finding_group.displayed_findings)
        .map(|finding| Annotation {
            severity: finding.severity,
            title: finding.check.name.into(),
            file: &finding.file,
            line: finding.line,
            message: format!("{}\nhelp: {}", finding.message, finding.check.help),
        });
    annotations.collect()
}
