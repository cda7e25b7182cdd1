//! The page skeleton and the elements that the HTML reports share.

use maud::{DOCTYPE, Html, html};

use crate::judge::{SubmissionResult, TestResult, Verdict};
use crate::report::style;

/// The result of one submission or solution, with its identity in the page.
pub struct SubmissionRow<'a> {
    /// The element id of its details section, unique in the page.
    pub id: String,
    /// The display name, with non-printable characters escaped.
    pub name: String,
    /// The grading result.
    pub result: &'a SubmissionResult,
}

/// Renders `points/max_score`. Renders nothing if `max_score` is 0, or if one of `tests` was
/// skipped, which leaves the score unknown.
pub fn render_score<'a>(
    points: f64,
    max_score: f64,
    mut tests: impl Iterator<Item = &'a TestResult>,
) -> Html {
    let is_known = max_score > 0.0 && tests.all(|test| test.verdict != Verdict::Skip);
    html! { @if is_known { (style::format_score(points, max_score)) } }
}

/// Renders `verdict` as a coloured badge.
pub fn render_badge(verdict: Verdict) -> Html {
    html! { b.badge.(verdict) { (verdict) } }
}

/// Wraps `body` in a complete HTML document with a heading and an inline style sheet.
pub fn render_page(title: &str, subtitle: &str, body: Html) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy"
                    content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) }
                style { (Html::from_already_escaped_const(include_str!("page.css"))) }
            }
            body { h1 { (title) } p.facts { (subtitle) } (body) }
        }
    };
    page.into_string() + "\n"
}
