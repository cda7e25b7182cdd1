//! Parses YAML files within size limits, with errors that quote the line and suggest a fix.

use std::path::Path;

use anyhow::{Error, Result};
use serde::de::DeserializeOwned;
use serde_saphyr::{MessageFormatter, NonFiniteFloatPolicy, UserMessageFormatter};

use super::external;
use crate::base::diagnostic::{Diagnostic, Location};
use crate::base::units::Size;
use crate::base::{files, text};

/// The maximum size of a YAML file.
pub const MAX_FILE_SIZE: Size = Size::from_mib(8);
const MAX_DEPTH: usize = 32;
/// The maximum number of keys and values, after aliases are expanded.
const MAX_NODE_COUNT: usize = 1_000_000;

/// Reads and deserializes the file at `path`, as [`parse_text`] does.
pub fn read_file<T: DeserializeOwned>(path: &Path) -> Result<T> {
    parse_text(&read_text(path)?, path)
}

/// Returns the text of a file, which must be UTF-8 outside its comments.
pub fn read_text(path: &Path) -> Result<String> {
    external::decode_settings(path, &files::read_normalized(path, MAX_FILE_SIZE)?, b"#")
}

/// Returns the text of a file with invalid UTF-8 replaced, for detecting its format by ASCII keys.
pub fn read_for_detection(path: &Path) -> Result<String> {
    files::read_normalized(path, MAX_FILE_SIZE).map(String::from_utf8_lossy_owned)
}

/// Returns the token before each colon in `source`, last first. It does not parse, so it can detect
/// a format even in invalid YAML.
pub fn scan_keys(source: &str) -> Vec<&str> {
    let before_colons = source.split(':').rev().skip(1);
    let keys = before_colons.filter_map(|text| {
        let text = text.trim_end_matches(['"', '\'', ' ']);
        text.rsplit(['\n', ' ', '"', '\'', '{', ',']).next()
    });
    keys.collect()
}

/// Deserializes `source`, the text of the file at `path`. An empty document is an empty mapping.
pub fn parse_text<T: DeserializeOwned>(source: &str, path: &Path) -> Result<T> {
    let is_blank = |line: &str| {
        let content = line.split('#').next().unwrap_or_default();
        ["", "---", "...", "~", "null"].contains(&content.trim())
    };
    let source = match source.lines().all(is_blank) {
        true => "{}",
        false => source,
    };
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            flow_nesting_limit: MAX_DEPTH,
            max_nodes: MAX_NODE_COUNT,
            max_events: 2 * MAX_NODE_COUNT,
            max_aliases: MAX_NODE_COUNT,
            max_merge_keys: MAX_NODE_COUNT,
            enforce_alias_anchor_ratio: false,
        },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_NODE_COUNT },
        // `no` (a language code) and `inf` (a program argument) must remain strings.
        strict_booleans: true,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        with_snippet: false,
    };
    serde_saphyr::from_str_with_options(source, options)
        .map_err(|error| convert_error(&error, source, path))
}

/// Converts a parser `error` to a diagnostic that quotes the line of `source`.
fn convert_error(error: &serde_saphyr::Error, source: &str, path: &Path) -> Error {
    use serde_saphyr::Error::{SerdeUnknownField, SerdeUnknownVariant};
    let describe_unknown = |noun: &str, name: &str, known_names: &[&str]| {
        let help = text::suggest_alternative(name, known_names.iter().copied());
        (format!("unknown {noun} `{name}`"), help)
    };
    let (cause, help) = match error.original_error() {
        SerdeUnknownField {
            field, expected, ..
        } => describe_unknown("key", field, expected),
        SerdeUnknownVariant {
            variant, expected, ..
        } => describe_unknown("value", variant, expected),
        other => {
            let message = UserMessageFormatter.format_message(other);
            let exceeds_limit =
                other.budget_breach().is_some() || message.contains("limit exceeded");
            match exceeds_limit {
                true => (
                    "the YAML is too large or too deep".into(),
                    format!(
                        "the limits are {MAX_DEPTH} levels and {MAX_NODE_COUNT} values, with \
                         aliases expanded"
                    ),
                ),
                false => (
                    message.into_owned(),
                    "check the indentation, the quotes and the kind of value".into(),
                ),
            }
        }
    };
    let line_number = error
        .location()
        .map_or(1, |location| location.line().max(1)) as usize;
    let line = source.lines().nth(line_number - 1).unwrap_or_default();
    let location = Location {
        path: path.into(),
        line_number,
        line_text: Some(text::truncate_end(line, 100)),
    };
    Error::new(Diagnostic {
        location: Some(Box::new(location)),
        ..Diagnostic::new(text::truncate_end(&cause, 300)).with_help(help)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct LanguageEntry {
        language: Option<String>,
    }

    fn parse_entry(source: &str) -> Result<LanguageEntry> {
        parse_text(source, Path::new("a.yaml"))
    }

    #[test]
    fn empty_document_is_an_empty_mapping_and_the_word_no_is_a_string() {
        assert_eq!(parse_entry("---\n# comment\n").unwrap().language, None);
        assert_eq!(parse_entry("language: no").unwrap().language.unwrap(), "no");
    }

    #[test]
    fn unknown_key_error_quotes_its_line_and_suggests_a_key() {
        let error = Diagnostic::from(&parse_entry("# comment\nlangauge: en\n").unwrap_err());
        assert_eq!(
            error.to_string(),
            "a.yaml:2: unknown key `langauge`\n  2 | langauge: en"
        );
        assert!(error.help.unwrap().contains("`language`"));
    }
}
