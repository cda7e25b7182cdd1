//! Explaining a "file not found" error that is caused by the sandbox hiding an existing file.

use std::fs;
use std::path::Path;

use bstr::ByteSlice;

use super::read_policy::ReadScope;
use super::source::Source;
use crate::base::text;
use crate::sandbox;

/// Substrings of the messages with which compilers and runtimes report a missing file or module.
const NOT_FOUND_MARKERS: &[&str] = &[
    "No such file",
    "not found",
    "No module named",
    "cannot import name",
    "Cannot find module",
    "Can't find unit",
    "Cannot open include",
    "Permission denied",
    "symbol:",
];

/// The maximum number of tokens of one message that are looked up in the file system.
const MAX_TOKEN_COUNT: usize = 100;

impl Source {
    /// Returns a one-line explanation if `messages` report a missing file that exists on the host
    /// but is not among `provided_names`, the files in the sandbox.
    pub(super) fn explain_hidden_file<'a>(
        &self,
        messages: &[u8],
        provided_names: impl Iterator<Item = &'a String> + Clone,
    ) -> Option<String> {
        let lines = messages.lines().filter(|line| {
            NOT_FOUND_MARKERS
                .iter()
                .any(|marker| line.contains_str(marker))
        });
        let tokens = lines
            .flat_map(|line| line.fields_with(|c| c.is_whitespace() || "'\"`<>():,".contains(c)));
        let mut tokens = tokens
            .filter_map(|token| token.to_str().ok())
            .take(MAX_TOKEN_COUNT)
            .peekable();
        tokens.peek().filter(|_| self.in_memory.is_none())?;
        let (root, source_directory) = self.locate_directories().ok()?;
        let source_path = fs::canonicalize(&self.path).ok()?;
        let extension = Path::new(&self.language.source)
            .extension()
            .unwrap_or_default();
        let is_hidden = |path: &Path| {
            let is_provided = || provided_names.clone().any(|name| path.ends_with(name));
            // A contestant must not learn which files the judge's machine has.
            let is_disclosable =
                self.scope != ReadScope::ContestEntry || path.starts_with(&source_directory);
            path.is_file()
                && !path.starts_with(&source_path)
                && !sandbox::is_system_path(path)
                && is_disclosable
                && !is_provided()
        };
        let hidden_name = tokens.find_map(|token| {
            let module =
                Path::new(&token.trim_prefix("./").replace('.', "/")).with_extension(extension);
            [token.into(), module].into_iter().find(|name| {
                let mut paths = [&source_directory, &root]
                    .into_iter()
                    .flat_map(|base| fs::canonicalize(base.join(name)));
                paths.any(|path| is_hidden(&path))
            })
        })?;
        let policy_description = match self.scope {
            ReadScope::Problem | ReadScope::Solver => {
                "a problem's program reads the files of its problem, and of its tests, \
                 programs and large files only those that it names"
            }
            ReadScope::Submission => {
                "a submission reads only headers and modules under its directory, never tests \
                 or other programs"
            }
            ReadScope::ContestEntry => {
                "a contest entry reads only itself and the headers in a directory of its own"
            }
        };
        let hidden_name = text::escape_nonprintable(hidden_name.as_os_str().as_encoded_bytes());
        Some(format!(
            "{hidden_name} exists, but the sandbox hides it: {policy_description}"
        ))
    }
}
