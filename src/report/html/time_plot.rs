//! An SVG plot of each test's time as a fraction of its time limit, on a logarithmic scale. The
//! time is CPU time, or wall time for a program that was killed while idle.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use maud::{Html, html};

use super::components::SubmissionRow;
use crate::base::text;

/// The width of the program names at the left of the plot, in SVG units.
const LABEL_WIDTH: f64 = 290.0;
const SVG_WIDTH: f64 = 1000.0;
const TOP_MARGIN: usize = 26;

/// The minimum and maximum of the x axis, as `log10(time / time limit)`.
const EXPONENT_RANGE: (f64, f64) = (-4.0, 0.6);

/// Returns the x coordinate of a time that is `limit_fraction` of the limit, clamped to the axis.
fn compute_x(limit_fraction: f64) -> u32 {
    let exponent = limit_fraction
        .log10()
        .max(EXPONENT_RANGE.0)
        .min(EXPONENT_RANGE.1);
    (LABEL_WIDTH
        + (exponent - EXPONENT_RANGE.0) / (EXPONENT_RANGE.1 - EXPONENT_RANGE.0)
            * (SVG_WIDTH - LABEL_WIDTH - 8.0)) as u32
}

/// Returns SVG path data for each verdict in `row`, with one dot per measured test. Dots are spread
/// over `top..top + height` in test order.
fn build_dot_paths(row: &SubmissionRow, top: usize, height: usize) -> IndexMap<String, String> {
    let (mut points, tests) = (IndexMap::<_, BTreeSet<_>>::new(), &row.result.tests);
    for (index, test) in tests
        .iter()
        .enumerate()
        .filter(|(_, test)| test.usage.is_some())
    {
        let x = compute_x(test.get_charged_time().div_duration_f64(test.time_limit));
        let y = top + 5 + (2 * index + 1) * (height - 10) / (2 * tests.len());
        points
            .entry(test.verdict.to_string())
            .or_default()
            .insert((x, y));
    }
    let format_path =
        |points: BTreeSet<_>| points.iter().map(|(x, y)| format!("M{x} {y}h0")).collect();
    points
        .into_iter()
        .map(|(verdict, points)| (verdict, format_path(points)))
        .collect()
}

/// Renders the plot, with one horizontal band for each of `rows`.
pub fn render_plot(rows: &[SubmissionRow]) -> Html {
    let height = (120 / rows.len().max(1)).max(22);
    let bottom = TOP_MARGIN + rows.len() * height;
    let ticks = [
        (0.001, "0.1%"),
        (0.01, "1%"),
        (0.1, "10%"),
        (1.0, "the limit"),
    ];
    html! {
        svg.plot viewBox={ "0 0 " (SVG_WIDTH) " " (bottom) } role="img"
            aria-label="CPU time of each test, as a fraction of the limit" {
            rect.over x=(compute_x(1.0)) y=(TOP_MARGIN) width=(SVG_WIDTH as u32 - compute_x(1.0))
                height=(bottom - TOP_MARGIN) {}
            @for (limit_fraction, label) in ticks {
                path.rule.limit[limit_fraction == 1.0]
                    d={ "M" (compute_x(limit_fraction)) " " (TOP_MARGIN - 4) "V" (bottom) } {}
                text x=(compute_x(limit_fraction)) y=(TOP_MARGIN - 10) text-anchor="middle" {
                    (label)
                }
            }
            @for (index, row) in rows.iter().enumerate() {
                @let top = TOP_MARGIN + index * height;
                path.rule d={ "M0 " (top) "H" (SVG_WIDTH) } {}
                text y=(top + height / 2 + 4) { (text::truncate_start(&row.name, 42)) }
                @for (verdict, path) in build_dot_paths(row, top, height) {
                    path.dots.(verdict) d=(path) {}
                }
            }
        }
    }
}
