//! Finding the file name by which the overlay of a function task imports the submission.
//!
//! In a function task, the problem's [overlay](crate::problem::Overlay) files provide `main`.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use bstr::ByteSlice;

use super::compiler::Compiler;
use super::language::Language;
use super::source::Source;
use super::source_files::FileSet;
use super::{name_tokens, python, tokens};
use crate::base::diagnostic::{FaultKind, diagnostic};
use crate::base::files;

impl Compiler {
    /// Returns the file name that `overlay_files` import but do not provide, if there is one. For
    /// Pascal, returns the file name of the unit in `submitted_text`. Fails with
    /// [`FaultKind::Problem`] if there are several candidates and none is in
    /// [`Source::module_hints`].
    pub(super) fn find_submission_module_name(
        &self,
        source: &Source,
        overlay_files: &FileSet,
        submitted_text: &[u8],
    ) -> Result<Option<String>> {
        let language = &source.language;
        if language.has_source_extension(".pas") {
            let unit = tokens::find_pascal_unit(submitted_text);
            return Ok(unit.map(|unit| format!("{}.pas", unit.to_lowercase())));
        }
        let get_stem = |name: &str| files::get_file_name(&Path::new(name).with_extension(""));
        let sources = overlay_files
            .texts
            .iter()
            .filter(|(name, _)| language.has_source_extension(name));
        let mut imports: BTreeSet<_> = sources
            .flat_map(|(_, text)| list_imports(text, language))
            .collect();
        imports.retain(|import| {
            let mut provided_paths = overlay_files.iter_names().map(Path::new);
            let (import, directory) = (Path::new(import), get_stem(import));
            !provided_paths.any(|name| name.ends_with(import) || name.starts_with(&directory))
        });
        let standard_modules = self.list_python_standard_modules(language)?;
        let (standard_imports, mut missing_imports): (Vec<_>, Vec<_>) =
            (imports.into_iter()).partition(|import| standard_modules.contains(&get_stem(import)));
        if missing_imports.len() > 1 {
            self.retain_uninstalled_modules(language, &mut missing_imports)?;
        }
        let find_hinted = |imports: &[String]| {
            (source.module_hints.iter()).find_map(|hint| {
                imports
                    .iter()
                    .find(|import| get_stem(import) == *hint)
                    .cloned()
            })
        };
        match &missing_imports[..] {
            // A task may be named like a standard module, such as `queue`.
            [] => Ok(find_hinted(&standard_imports)),
            [import] => Ok(Some(import.clone())),
            candidates => Ok(Some(find_hinted(candidates).ok_or_else(|| {
                diagnostic!(
                    "the task's files import {}, and any of them could be the submission",
                    candidates.join(" and ")
                )
                .with_help("name one of the problem's solutions after the submission's module")
                .with_fault(FaultKind::Problem)
            })?)),
        }
    }
}

/// Returns the names of the files that the source `text` may import from its own directory.
fn list_imports(text: &[u8], language: &Language) -> Vec<String> {
    if language.has_source_extension(".py") {
        let modules = python::list_imported_modules(&text.to_str_lossy());
        let strings = text
            .split(|byte| b"\"'".contains(byte))
            .filter_map(|text| text.to_str().ok());
        let file_names =
            strings.filter(|name| name.ends_with(".py") && !name.contains(char::is_whitespace));
        let file_names = file_names.map(|name| files::get_file_name(name.as_ref()));
        return modules
            .into_iter()
            .map(|module| module + ".py")
            .chain(file_names)
            .collect();
    }
    let mut imports = Vec::new();
    for line in text.lines().filter_map(|line| line.trim().to_str().ok()) {
        let is_include = line.starts_with('#') && line.contains("include");
        let is_comment = ["//", "/*", "*", "# "]
            .iter()
            .any(|prefix| line.starts_with(prefix));
        if !is_include && (is_comment || language.links) {
            continue;
        }
        let names = name_tokens::split_names(line.as_bytes()).filter_map(|name| name.to_str().ok());
        imports.extend(
            names
                .filter(|name| language.has_source_extension(name))
                .map(String::from),
        );
        if language.has_source_extension(".rs") {
            let module = line
                .trim_prefix("pub ")
                .strip_prefix("mod ")
                .and_then(|rest| rest.split_once(';'));
            imports.extend(module.map(|(module, _)| format!("{}.rs", module.trim())));
        } else if language.has_source_extension(".js") {
            let paths = line
                .split(['"', '\'', '`'])
                .filter_map(|text| text.strip_prefix("./"));
            imports.extend(
                paths
                    .filter(|path| !path.contains(['.', '/']))
                    .map(|path| format!("{path}.js")),
            );
        }
    }
    imports
}
