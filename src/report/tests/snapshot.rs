//! Converts a report to reviewable text, and compares that with its snapshot file.

use clap::ValueEnum;

use crate::report::ReportFormat;
use crate::report::annotations::Annotation;

/// The HTML elements before which a snapshot inserts a line break.
const BLOCK_ELEMENTS: &str =
    "body details div figure h1 h2 h3 h4 p path pre section summary svg table text title tr";

/// Compares `text` with `snapshots/NAME.snap`. Control characters and byte-order marks are written
/// as `⟨HEX⟩`, so that one that a report fails to escape is visible.
pub fn assert_snapshot(name: &str, text: &str) {
    let format_character = |character: char| match character {
        '\n' => "\n".into(),
        _ if character.is_control() || character == '\u{feff}' => {
            format!("⟨{:02x}⟩", u32::from(character))
        }
        _ => character.to_string(),
    };
    let text: String = text.chars().map(format_character).collect();
    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, text);
    });
}

/// Compares `report` with the snapshot `NAME_FORMAT`. ANSI styles are removed from a table and the
/// CSS from an HTML page, and HTML and JSON are split into lines.
pub fn assert_report_snapshot(name: &str, format: ReportFormat, report: &str) {
    let text = match format {
        ReportFormat::Table => remove_styles(report),
        ReportFormat::Json => report.replace("{\"", "\n{\"").trim_start().into(),
        ReportFormat::Html => {
            let page = report.replace(include_str!("../html/page.css"), "…");
            BLOCK_ELEMENTS.split(' ').fold(page, |page, element| {
                page.replace(&format!("<{element}>"), &format!("\n<{element}>"))
                    .replace(&format!("<{element} "), &format!("\n<{element} "))
            })
        }
        ReportFormat::Junit | ReportFormat::Markdown | ReportFormat::Csv => report.into(),
    };
    let format_value = format.to_possible_value().unwrap();
    assert_snapshot(&format!("{name}_{}", format_value.get_name()), &text);
}

/// Compares the GitHub Actions workflow commands for `annotations` with the snapshot
/// `NAME_annotations`.
pub fn assert_annotations_snapshot(name: &str, annotations: &[Annotation]) {
    let workspace = std::fs::canonicalize(".").unwrap();
    let commands = (annotations.iter()).map(|annotation| annotation.format_command(&workspace));
    assert_snapshot(&format!("{name}_annotations"), &String::from_iter(commands));
}

/// Removes the escape sequences that set styles. Unlike `style::strip_styles`, it keeps all other
/// sequences and control characters, which can only come from unescaped text.
pub fn remove_styles(styled_text: &str) -> String {
    let mut pieces = styled_text.split("\x1b[");
    let mut text = pieces.next().unwrap().to_string();
    for piece in pieces {
        let suffix = piece.trim_start_matches(|character: char| character.is_ascii_digit());
        match suffix.strip_prefix('m') {
            Some(plain_text) => text += plain_text,
            None => text += &format!("\x1b[{piece}"),
        }
    }
    text
}
