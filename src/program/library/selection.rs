//! Selecting the library files that a program's text refers to.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use bstr::ByteSlice;

use super::{LibraryCandidate, LibraryCollector, LibraryFiles};
use crate::base::files;
use crate::base::units::Size;
use crate::program::inventory::FileKind;
use crate::program::language::Language;
use crate::program::read_policy::ReadScope;
use crate::program::source_files::DOCUMENT_EXTENSIONS;

/// A larger file is copied only if its name occurs in the program.
const MAX_UNNAMED_FILE_SIZE: Size = Size::from_mib(1);

/// The extensions, besides [`DOCUMENT_EXTENSIONS`], of files that are copied only if their name
/// occurs in the program.
const ARTIFACT_EXTENSIONS: &[&str] = &["exe", "csv"];

/// The stems of modules that are imported by the name of their directory.
const DIRECTORY_MODULE_STEMS: &[&str] = &["__init__", "index", "mod"];

/// The stems and extensions of files to which authors redirect a program's streams when debugging.
const REDIRECTION_NAME_PARTS: &[&str] = &["in", "inp", "input", "out", "output", "ans", "answer"];

/// Returns false for a source or header that only the compiler of `language` reads.
fn is_read_at_runtime(file_name: &str, language: &Language) -> bool {
    language.is_interpreted()
        || language.has_scripts
        || !language.can_import(file_name)
        || Path::new(file_name).extension().is_none()
}

impl LibraryCollector<'_> {
    /// Returns true if `candidate` belongs in the run-time files (if `is_for_runtime`) or the build
    /// files.
    pub(super) fn is_selected(&self, candidate: &LibraryCandidate, is_for_runtime: bool) -> bool {
        let (language, file_name) = (&self.source.language, candidate.file_name.as_str());
        let is_importable = !candidate.is_directory && language.can_import(file_name);
        if !is_for_runtime && is_importable {
            return self.is_named_as_source(file_name);
        }
        let is_named = self.tokens.contains_name(file_name);
        match is_for_runtime {
            false => is_named && (candidate.is_directory || !candidate.is_merged),
            true if candidate.is_merged || !is_read_at_runtime(file_name, language) => false,
            true => {
                is_named
                    || (is_importable && self.is_named_as_source(file_name))
                    || self.is_included_by_default(candidate)
            }
        }
    }

    /// Returns true if the sources collected so far may include or import `file_name`.
    fn is_named_as_source(&self, file_name: &str) -> bool {
        let language = &self.source.language;
        if language.is_c_family() {
            let tokens = if language.has_scripts {
                &self.tokens
            } else {
                &self.directive_tokens
            };
            return tokens.contains_name(file_name);
        }
        let stem = file_name
            .rsplit_once('.')
            .map_or(file_name, |(stem, _)| stem);
        // Go imports every file of a directory.
        self.tokens.contains_name(stem)
            || DIRECTORY_MODULE_STEMS.contains(&stem)
            || language.id == "go"
    }

    /// Adds the tokens of the source `text` to `tokens`, and those of its directives to
    /// `directive_tokens`.
    pub(super) fn add_tokens(&mut self, text: &[u8]) {
        self.tokens.add_text(text);
        let mut is_continued = false;
        for line in text.lines().map(<[u8]>::trim_ascii) {
            let is_directive =
                is_continued || line.starts_with(b"#") || line.contains_str("#include");
            is_continued = is_directive && line.ends_with(b"\\");
            if is_directive {
                self.directive_tokens.add_text(line);
            }
        }
    }

    /// Returns true if a problem program gets `candidate` without naming it. That applies to
    /// directories and to small files other than documents, if they are unrestricted or inside a
    /// program's directory that was selected.
    fn is_included_by_default(&self, candidate: &LibraryCandidate) -> bool {
        let package = self.source.source_spec.package_root.as_deref();
        let is_small = || {
            fs::metadata(&candidate.real_path)
                .is_ok_and(|metadata| metadata.len() <= MAX_UNNAMED_FILE_SIZE.0)
        };
        let has_excluded_extension = || {
            let extension = files::get_extension(&candidate.name);
            let mut excluded_extensions = DOCUMENT_EXTENSIONS.iter().chain(ARTIFACT_EXTENSIONS);
            excluded_extensions.any(|excluded_extension| *excluded_extension == extension)
        };
        package.is_some_and(|package| self.inventory.is_problem_root(package))
            && (candidate.kind == Some(FileKind::Program) || self.get_kind(candidate).is_none())
            && (candidate.is_directory || (!has_excluded_extension() && is_small()))
    }

    /// Returns true if the program could mistake a file called `file_name` in its work directory
    /// for its input or output file. For a solver, that is true of every name.
    fn may_be_mistaken_for_io_file(&self, file_name: &str) -> bool {
        let mut arguments = self
            .inventory
            .iter_recipe_arguments(&self.source.source_spec.path);
        let is_redirection_file = file_name
            .to_lowercase()
            .split('.')
            .any(|part| REDIRECTION_NAME_PARTS.contains(&part));
        self.source.scope == ReadScope::Solver
            || (is_redirection_file && !arguments.any(|argument| argument == file_name))
    }

    /// Returns [`LibraryFiles::work_entries`]: the entries that the program names in the root or in
    /// its own directory, either of which may be its current directory outside a sandbox.
    pub(super) fn find_work_entries(&self, library: &LibraryFiles) -> BTreeMap<String, String> {
        let language = &self.source.language;
        let mut entries = BTreeMap::new();
        let names = library
            .build_files
            .iter_names()
            .chain(library.runtime_files.iter_names());
        for name in names.filter(|name| is_read_at_runtime(name, language)) {
            for directory in [Path::new(""), &library.source_directory] {
                let entry = Path::new(name).strip_prefix(directory).ok();
                let entry = entry.and_then(|path| path.iter().next()?.to_str());
                let is_file = |entry: &str| directory.join(entry) == Path::new(name);
                let is_visible = |entry: &&str| {
                    self.tokens.contains_name(entry)
                        && !(is_file(entry) && self.may_be_mistaken_for_io_file(entry))
                };
                if let Some(entry) = entry.filter(is_visible) {
                    let target = || directory.join(entry).to_string_lossy().into_owned();
                    entries.entry(entry.to_owned()).or_insert_with(target);
                }
            }
        }
        entries
    }
}
