//! Reading TOML files, with errors that show the line and the likely fix.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Error, Result};
use serde::de::DeserializeOwned;

use super::diagnostic::{Diagnostic, Location, diagnostic};
use super::encoding::decode_utf8;
use super::units::Size;
use super::{files, text};

const MAX_FILE_SIZE: Size = Size::from_mib(32);

/// A TOML file whose text is retained, so that checks after parsing can quote its lines too.
pub struct SettingsFile {
    path: PathBuf,
    text: String,
}

impl SettingsFile {
    /// Reads the file at `path`. Fails if it is too large or is not valid text.
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = files::read_normalized(path, MAX_FILE_SIZE)?;
        Ok(Self {
            path: path.into(),
            text: decode_utf8(path, bytes)?,
        })
    }

    /// Deserializes the file. An error quotes the line and, for an unknown or misplaced key,
    /// suggests a fix.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error| {
            let (span, message) = (error.span().unwrap_or(0..0), error.message());
            // A top-level key that is appended to the file is parsed as part of its last table.
            let (_, line) = self.find_line(span.start);
            let is_misplaced = (message.starts_with("unknown field")
                || message.contains("expected struct"))
                && line.contains('=')
                && toml::from_str::<T>(line).is_ok();
            match is_misplaced {
                true => self.create_error(
                    span,
                    diagnostic!("this key belongs to no table")
                        .with_help("move it above the first [table]"),
                ),
                false => self.create_error(span, reword_serde_error(message)),
            }
        })
    }

    /// Returns the number and the text of the line that contains the byte at `offset`.
    fn find_line(&self, offset: usize) -> (usize, &str) {
        let line_index = self
            .text
            .get(..offset)
            .unwrap_or_default()
            .matches('\n')
            .count();
        (
            line_index + 1,
            self.text.lines().nth(line_index).unwrap_or_default(),
        )
    }

    /// Returns `diagnostic` as an error that quotes the line on which the byte range `span` starts.
    pub fn create_error(&self, span: Range<usize>, diagnostic: impl Into<Diagnostic>) -> Error {
        let (line_number, line) = self.find_line(span.start);
        let location = Location {
            path: self.path.clone(),
            line_number,
            line_text: Some(text::truncate_end(line, 100)),
        };
        Error::new(Diagnostic {
            location: Some(Box::new(location)),
            ..diagnostic.into()
        })
    }
}

/// Rewords a serde `message` for users. For "unknown field `a`, expected one of `b`, `c`", the help
/// text suggests the nearest valid key.
pub fn reword_serde_error(message: &str) -> Diagnostic {
    let mut quoted_names = message.split('`').skip(1).step_by(2);
    let noun = match message.split(' ').take(2).collect::<Vec<_>>()[..] {
        ["unknown", "field"] => "key",
        ["unknown", "variant"] => "value",
        _ => return Diagnostic::new(message.trim_end().replace("missing field", "missing key")),
    };
    let unknown_name = quoted_names.next().unwrap_or_default();
    diagnostic!("unknown {noun} `{unknown_name}`")
        .with_help(text::suggest_alternative(unknown_name, quoted_names))
}
