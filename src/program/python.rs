//! Listing Python's standard modules and a script's imports, so that local files do not shadow the
//! standard library.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;

use anyhow::Result;

use super::build_inputs::SandboxFileNames;
use super::command::ResolvedCommand;
use super::compile;
use super::compiler::Compiler;
use super::language::Language;
use super::library::LibraryFiles;
use super::source::Source;
use super::template::{CommandTemplate, PlaceholderValues};
use crate::base::files;

/// A Python script that prints the names of all importable top-level modules, separated by spaces.
const LIST_MODULES_SCRIPT: &str = "import sys, pkgutil; \
    print(' '.join(list(sys.builtin_module_names) \
    + [module[1] for module in pkgutil.iter_modules()]))";

impl Compiler {
    /// Returns the top-level standard modules of the interpreter of `language`; empty unless it is
    /// Python. The interpreter is run unless the list is in the disk cache.
    pub(super) fn list_python_standard_modules(
        &self,
        language: &Language,
    ) -> Result<BTreeSet<String>> {
        let Some(command) = self.resolve_listing_command(language, "-S")? else {
            return Ok(BTreeSet::new());
        };
        let key = compile::compute_cache_key(language, &command, &())?;
        let output = match self.cache.read_entry(key) {
            Some(output) => output,
            None => {
                let probe = compile::run_compiler(
                    &self.sandbox_factory,
                    language,
                    &command,
                    &BTreeMap::new(),
                )?;
                if probe.describe_failure().is_none() {
                    let _ = self
                        .cache
                        .write_entry(key, |mut file| Ok(file.write_all(&probe.messages)?));
                }
                probe.messages
            }
        };
        Ok(parse_module_list(&output))
    }

    /// Removes the modules from `library` that would shadow a standard module.
    ///
    /// For a submission that is every such module, since an online judge has no `queue.py` beside
    /// it. For a problem program it is only the source itself, so that `random.py` can import
    /// `random`.
    pub(super) fn remove_shadowing_modules(
        &self,
        source: &Source,
        library: &mut LibraryFiles,
    ) -> Result<()> {
        let source_name = library
            .source_directory
            .join(files::get_file_name(&source.path));
        let get_module = |name: &String| {
            let path = Path::new(name);
            (path == source_name || source.scope.is_submission()).then_some(())?;
            let entry = path
                .strip_prefix(&library.source_directory)
                .ok()?
                .iter()
                .next()?;
            Some(entry.to_str()?.trim_suffix(".py").to_owned())
        };
        let modules: BTreeMap<_, _> = (library.build_files.iter_names())
            .filter_map(|name| Some((name.clone(), get_module(name)?)))
            .collect();
        if !modules.is_empty() {
            let standard_modules = self.list_python_standard_modules(&source.language)?;
            let is_standard = |name: &String| {
                modules
                    .get(name)
                    .is_some_and(|module| standard_modules.contains(module))
            };
            library
                .build_files
                .texts
                .retain(|name, _| !is_standard(name));
        }
        Ok(())
    }

    /// Removes the `modules` that the interpreter of `language` can import, including installed
    /// packages.
    pub(super) fn retain_uninstalled_modules(
        &self,
        language: &Language,
        modules: &mut Vec<String>,
    ) -> Result<()> {
        if let Some(command) = self.resolve_listing_command(language, "-B")? {
            let output =
                compile::run_compiler(&self.sandbox_factory, language, &command, &BTreeMap::new())?
                    .messages;
            let installed_modules = parse_module_list(&output);
            modules.retain(|name| !installed_modules.contains(name.trim_suffix(".py")));
        }
        Ok(())
    }

    /// Returns the command that lists the modules that Python finds when started with `flag`, or
    /// `None` if `language` is not Python.
    fn resolve_listing_command(
        &self,
        language: &Language,
        flag: &str,
    ) -> Result<Option<ResolvedCommand>> {
        let is_python = |tool: &&str| {
            language.has_source_extension(".py")
                && files::get_file_name(tool.as_ref()).starts_with("py")
        };
        let resolve = |interpreter| {
            let template = CommandTemplate(
                [interpreter, flag, "-c", LIST_MODULES_SCRIPT]
                    .map(String::from)
                    .into(),
            );
            self.resolve_command(
                language,
                &template,
                PlaceholderValues::default(),
                SandboxFileNames::default(),
            )
        };
        language
            .run
            .get_tool_name()
            .filter(is_python)
            .map(resolve)
            .transpose()
    }
}

/// Parses the output of [`LIST_MODULES_SCRIPT`].
fn parse_module_list(output: &[u8]) -> BTreeSet<String> {
    String::from_utf8_lossy(output)
        .split_whitespace()
        .map(String::from)
        .collect()
}

/// Returns the top-level modules that `text` imports by a statement, `import_module` or
/// `__import__`.
pub fn list_imported_modules(text: &str) -> Vec<String> {
    let mut modules = Vec::new();
    let code = ["\"\"\"", "'''"]
        .iter()
        .fold(text.to_owned(), |text, quotes| {
            text.split(quotes).step_by(2).collect()
        });
    let lines = code.lines().filter_map(|line| line.split('#').next());
    for statement in lines.flat_map(|line| line.split([';', ':'])).map(str::trim) {
        let names = match statement.split_once(' ') {
            Some(("import", names)) => Some(names),
            Some(("from", rest)) => rest.split_once(" import").map(|(name, _)| name),
            _ => None,
        };
        let quoted_name = ["import_module(", "__import__("].iter().find_map(|call| {
            statement
                .split_once(call)?
                .1
                .strip_prefix(['"', '\''])?
                .split(['"', '\''])
                .next()
        });
        let names = names
            .or(quoted_name)
            .into_iter()
            .flat_map(|names| names.split(','));
        let names = names.filter_map(|name| name.trim().split([' ', '.']).next());
        let is_identifier =
            |name: &&str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
        modules.extend(names.filter(is_identifier).map(String::from));
    }
    modules
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_import_form_yields_its_top_level_module() {
        let text = "import a, b.c as d # import x\nfrom e.f import g, h\n\
            if 1: import i; j = import_module('k')\nfrom . import l\n'''Usage: import m'''";
        assert_eq!(list_imported_modules(text), ["a", "b", "e", "i", "k"]);
    }
}
