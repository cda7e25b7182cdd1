//! The report of `regen`: the files that it changed, or would change.

use super::diff;
use super::style::{BOLD, DIM, GREEN, RED, YELLOW, apply_style};
use crate::author::{FileChange, FileChangeKind, RegenPlan};
use crate::base::text;
use crate::problem::Problem;

/// The number of outdated files for which `regen --check` shows a diff.
const MAX_DIFFS: usize = 5;
const DIFF_CONTEXT_LINES: usize = 2;

/// Renders one line per change in `plan`, then a summary. If `is_applied` is false, the changes are
/// described as pending, and the first few updates get a diff.
pub fn render_changes(
    problem: &Problem,
    plan: &RegenPlan,
    is_applied: bool,
    width: usize,
) -> String {
    let mut report = String::new();
    let mut diff_count = 0;
    for FileChange { path, kind, .. } in &plan.changes {
        let (style, [applied_label, pending_label]) = match kind {
            FileChangeKind::Add => (GREEN, ["added", "missing"]),
            FileChangeKind::Update(_) => (YELLOW, ["updated", "differs"]),
            FileChangeKind::Remove => (RED, ["removed", "stale"]),
        };
        let label = apply_style(
            style,
            format!(
                "{:>9}",
                if is_applied {
                    applied_label
                } else {
                    pending_label
                }
            ),
        );
        let name = path.trim_prefix(&problem.root);
        report += &format!(
            "{label} {}",
            text::escape_nonprintable(name.as_os_str().as_encoded_bytes())
        );
        match kind {
            FileChangeKind::Update(None) => {
                report += &apply_style(DIM, " (only in whitespace or line endings)")
            }
            FileChangeKind::Update(Some(mismatch)) if !is_applied && diff_count < MAX_DIFFS => {
                diff_count += 1;
                for line in diff::render_diff(
                    mismatch,
                    width.saturating_sub(10),
                    DIFF_CONTEXT_LINES,
                    ["regenerated", "on disk"],
                ) {
                    report += &format!("\n{:10}{line}", "");
                }
            }
            _ => {}
        }
        report.push('\n');
    }
    let name = apply_style(BOLD, text::escape_nonprintable(&problem.name));
    let (test_count, file_count) = (
        text::format_count(plan.test_count, "test"),
        text::format_count(plan.changes.len(), "file"),
    );
    report
        + &match (plan.changes.is_empty(), is_applied) {
            (true, _) => format!("{name}: {test_count}, all up to date\n"),
            (false, true) => format!("{name}: {test_count}, {file_count} changed\n"),
            (false, false) => {
                format!("{name}: {test_count}, {file_count} out of date; run `grader regen`\n")
            }
        }
}
