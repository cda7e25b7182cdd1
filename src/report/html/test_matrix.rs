//! The HTML test matrix: one square per program and test, in one block per group.

use indexmap::IndexMap;
use maud::{Html, html};

use super::components::{SubmissionRow, render_badge, render_score};
use crate::base::text;
use crate::judge::{TestResult, Verdict};
use crate::report::{result_summary, style};

/// Above this total number of squares, adjacent tests with the same verdict share one bar.
const MAX_SQUARES: usize = 20_000;

/// Renders the matrix of `rows` as a table.
pub fn render_matrix(rows: &[SubmissionRow]) -> Html {
    let mut groups: IndexMap<&str, Vec<_>> = IndexMap::new();
    for row in rows {
        for (group, tests) in result_summary::group_test_results(row.result)
            .into_iter()
            .filter(|(_, tests)| !tests.is_empty())
        {
            groups
                .entry(&group.name)
                .or_default()
                .push((row, group, tests));
        }
    }
    let is_collapsed = rows.iter().map(|row| row.result.tests.len()).sum::<usize>() > MAX_SQUARES;
    let shares_square = |a: &&TestResult, b: &&TestResult| is_collapsed && a.verdict == b.verdict;
    html! {
        table.matrix {
            @for (name, group_rows) in &groups {
                @if rows.len() > 1 { tr { th colspan="4" { (text::escape_nonprintable(name)) } } }
                @for (row, group, tests) in group_rows {
                    tr {
                        td {
                            @if rows.len() > 1 { (row.name) }
                            @else { (text::escape_nonprintable(name)) }
                        }
                        td { (render_badge(group.verdict)) }
                        td.figure {
                            (render_score(group.score, group.max_score, tests.iter().copied()))
                        }
                        td.squares {
                            div {
                                @for adjacent_tests in tests.chunk_by(shares_square) {
                                    (render_square(row, adjacent_tests))
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}

/// Renders one square for `adjacent_tests`, which must be non-empty and have the same verdict. Its
/// tooltip and link are those of the first test.
fn render_square(row: &SubmissionRow, adjacent_tests: &[&TestResult]) -> Html {
    let test = adjacent_tests[0];
    let title = format!(
        "{}: {} {} {}",
        text::escape_nonprintable(&test.name),
        test.verdict,
        style::format_time(test.get_usage_or_zero().cpu_time),
        test.message
    );
    let link = test
        .failure_details
        .as_ref()
        .map(|_| format!("#{}", super::details::format_anchor(row, test)));
    html! {
        a.(test.verdict) title=(title.trim_end()) href=[link] {
            @if !matches!(test.verdict, Verdict::Ac | Verdict::Skip) {
                (&test.verdict.to_string()[..1])
            }
            @if adjacent_tests.len() > 1 { " ×" (adjacent_tests.len()) " " }
        }
    }
}
