//! [`ReadScope`]: the rules for which files a program may read besides its own source.

use std::path::Path;

use bstr::ByteSlice;

use super::inventory::FileKind;
use super::language::Language;
use super::tokens;
use crate::base::files;

const HEADER_EXTENSIONS: &[&str] = &[
    "h", "hh", "hpp", "hxx", "h++", "inl", "inc", "ipp", "tpp", "tcc",
];
const C_FAMILY_EXTENSIONS: &[&str] = &["c", "cc", "cpp", "cxx", "c++"];

/// Pairs of a language's source extension and an additional extension that its modules may have.
const MODULE_EXTENSIONS: &[(&str, &str)] =
    &[("js", "mjs"), ("js", "cjs"), ("pas", "inc"), ("go", "mod")];

/// Line prefixes that mark a script as a program rather than a module.
const SCRIPT_ENTRY_POINTS: &[&str] = &["def main(", "function main("];
/// Calls that mark a script as a program if they occur in an unindented statement.
const SCRIPT_IO_CALLS: &[&str] = &["input(", "print(", "console.log(", "readFileSync("];

/// The role of a program, which determines the files that it may read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadScope {
    /// A generator, validator, checker or interactor. It may read the files of its problem, except
    /// as [`Self::allows_directory`] and [`Self::allows_file`] restrict them.
    Problem,
    /// The reference solver. Like `Problem`, but no file is copied into its work directory, where
    /// it could be mistaken for the test's input.
    Solver,
    /// A submission that is not a contest entry. It may read the headers and modules in and under
    /// its directory or, if it is one of a problem's solutions, in that problem. It may never read
    /// a test or another program.
    Submission,
    /// A contest entry. It may read the headers in and under its own directory.
    ContestEntry,
}

impl ReadScope {
    /// Returns true for a program that is being graded.
    pub(super) fn is_submission(self) -> bool {
        matches!(self, Self::Submission | Self::ContestEntry)
    }

    /// Returns true if a program may list a directory of this `kind`.
    pub(super) fn allows_directory(self, kind: Option<FileKind>) -> bool {
        match kind {
            Some(FileKind::Private) => false,
            Some(FileKind::Program) => !self.is_submission(),
            _ => true,
        }
    }

    /// Returns true if a program in `language` may read a file of this name and kind.
    pub(super) fn allows_file(
        self,
        name: &str,
        kind: Option<FileKind>,
        language: &Language,
    ) -> bool {
        let is_includable_header = language.is_c_family() && is_header(name);
        match (self, kind) {
            (_, Some(FileKind::Hidden)) => is_includable_header,
            // Without the extension check, a test called `10` would match every program that
            // contains that number.
            (Self::Problem | Self::Solver, Some(FileKind::TestData)) => name.contains('.'),
            (Self::Problem | Self::Solver, _) => true,
            (Self::Submission, None) => language.can_import(name),
            (_, None | Some(FileKind::TestData)) => is_includable_header,
            (_, Some(FileKind::Program | FileKind::Private)) => false,
        }
    }

    /// Returns true unless this scope is a submission's and `text`, the contents of the file
    /// `name`, is a complete program rather than a module.
    pub(super) fn allows_contents(self, name: &str, text: &[u8], language: &Language) -> bool {
        if !self.is_submission() || is_header(name) {
            true
        } else if language.is_interpreted() {
            !text.lines().any(is_script_entry_point)
        } else if language.has_source_extension(".pas") {
            tokens::find_pascal_unit(text).is_some()
        } else {
            !tokens::defines_main(text)
        }
    }
}

/// Returns true for a line that defines `main`, or that reads or prints when it is imported.
fn is_script_entry_point(line: &[u8]) -> bool {
    let is_definition = ["def ", "lambda", "function", "=>"]
        .iter()
        .any(|keyword| line.contains_str(keyword));
    let is_statement = line.first().is_some_and(u8::is_ascii_alphabetic) && !is_definition;
    SCRIPT_ENTRY_POINTS
        .iter()
        .any(|prefix| line.starts_with_str(prefix))
        || (is_statement && SCRIPT_IO_CALLS.iter().any(|call| line.contains_str(call)))
}

/// Returns true if `name` has the extension of a C or C++ header.
pub fn is_header(name: &str) -> bool {
    HEADER_EXTENSIONS.contains(&files::get_extension(Path::new(name)).as_str())
}

impl Language {
    /// Returns true if a build may run the C preprocessor, which refers to files by their full
    /// names.
    pub(super) fn is_c_family(&self) -> bool {
        self.has_scripts
            || C_FAMILY_EXTENSIONS
                .iter()
                .any(|extension| self.has_source_extension(&format!(".{extension}")))
    }

    /// Returns true if the `run` command reads the source files.
    pub(super) fn is_interpreted(&self) -> bool {
        self.run
            .0
            .iter()
            .any(|argument| argument.contains("{source}"))
    }

    /// Returns true if a file called `name` can be a header or module of this language.
    pub(super) fn can_import(&self, name: &str) -> bool {
        let extension = files::get_extension(Path::new(name));
        let is_module = |&(source, module): &(&str, &str)| {
            extension == module && self.has_source_extension(&format!(".{source}"))
        };
        let is_includable = || {
            extension.is_empty()
                || is_header(name)
                || C_FAMILY_EXTENSIONS.contains(&extension.as_str())
        };
        self.has_source_extension(name)
            || MODULE_EXTENSIONS.iter().any(is_module)
            || (self.is_c_family() && is_includable())
    }
}
