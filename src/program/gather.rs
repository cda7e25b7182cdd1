//! Collecting the [`BuildInputs`] of a source: its files, the problem's overlays, and its library.
//!
//! An overlay is a set of files that a problem adds to every submission, such as the `grader.cpp`
//! of a function task. The library is the headers and modules that the source refers to.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::build_inputs::{BuildInputs, SandboxFileNames};
use super::compiler::Compiler;
use super::fault::attribute_to_problem;
use super::java;
use super::library::{self, LibraryFiles};
use super::read_policy::ReadScope;
use super::source::Source;
use super::source_files::{self, FileSet, list_files, list_source_files};
use super::template::PlaceholderValues;
use crate::base::diagnostic::{DiagnosticResult, FaultKind, diagnostic};
use crate::base::files;

/// The file stems that identify the entry point among several sources, in order of precedence.
const ENTRY_POINT_STEMS: &[&str] = &["__main__", "main", "grader"];

impl Compiler {
    /// Reads all files that `source` is built from. A defect in the source fails with
    /// [`FaultKind::Submission`], and one in an overlay with [`FaultKind::Problem`].
    pub(super) fn gather_build_inputs(&self, source: &Source) -> Result<BuildInputs> {
        if let Some(in_memory) = &source.in_memory {
            return (in_memory.build_inputs.clone())
                .context("the in-memory source has no build inputs");
        }
        let gather = || {
            let mut inputs = self.gather_program_files(source)?;
            if !source.source_spec.disallow_local_includes {
                let mut library = library::collect_library(source, &inputs.files, &self.inventory)?;
                self.remove_shadowing_modules(source, &mut library)?;
                inputs.add_library(library, source)?;
            }
            anyhow::Ok(inputs)
        };
        gather().with_context(|| format!("cannot collect the files of {}", source.path.display()))
    }

    /// Reads the files of `source` and of its overlays, and chooses the entry point.
    fn gather_program_files(&self, source: &Source) -> Result<BuildInputs> {
        let (language, mut inputs) = (&source.language, BuildInputs::default());
        let overlay_files = source
            .read_overlays()
            .map_diagnostic(attribute_to_problem)?;
        let is_source = |name: &&String| language.has_source_extension(name);
        let overlay_entry_point = find_conventional_entry_point(&Vec::from_iter(
            overlay_files.iter_names().filter(is_source),
        ));
        let (mut primary_name, mut is_imported_by_overlay) = (None, false);
        for (name, path) in source.list_program_files()? {
            let text = source_files::read_source(&path)?;
            let mut name = name.to_string_lossy().into_owned();
            if path == source.path {
                let module = overlay_entry_point
                    .map(|_| self.find_submission_module_name(source, &overlay_files, &text));
                let module = module.transpose()?.flatten();
                is_imported_by_overlay = module.is_some();
                name = module.unwrap_or_else(|| source.choose_file_name(&text, &overlay_files));
                primary_name = Some(name.clone());
            }
            if source.scope.is_submission() && (path == source.path || language.can_import(&name)) {
                inputs.compile_error = inputs
                    .compile_error
                    .or(source_files::find_encoding_error(&path)?);
            }
            inputs.files.insert(name.as_ref(), text)?;
        }
        inputs
            .files
            .substitute_constants(&source.source_spec.constants)?;
        for (name, text) in &overlay_files.texts {
            inputs.files.insert(name.as_ref(), text.clone())?;
        }
        let is_primary = |name: &&String| Some(*name) == primary_name.as_ref();
        let mut sources: Vec<_> = (inputs.files.iter_names())
            .filter(|name| is_primary(name) || is_source(name))
            .collect();
        let main = source.choose_entry_point(
            &inputs.files,
            &sources,
            overlay_entry_point,
            primary_name.as_ref(),
        )?;
        sources.retain(|name| {
            language.links && **name != main && !(is_imported_by_overlay && is_primary(name))
        });
        let linked = sources.into_iter().cloned().collect();
        inputs.values = source.get_placeholder_values(inputs.files.get_text(&main));
        inputs.names = SandboxFileNames {
            main,
            linked,
            primary: primary_name,
        };
        Ok(inputs)
    }
}

impl BuildInputs {
    /// Adds the files of `library`. Names stay relative to the source's directory if it contains
    /// all of the library's build files, and otherwise become relative to the library's root.
    fn add_library(&mut self, mut library: LibraryFiles, source: &Source) -> Result<()> {
        let (constants, language) = (&source.source_spec.constants, &source.language);
        library.build_files.substitute_constants(constants)?;
        library.runtime_files.substitute_constants(constants)?;
        let source_directory = &library.source_directory;
        if library
            .build_files
            .iter_names()
            .all(|name| Path::new(name).starts_with(source_directory))
        {
            library
                .build_files
                .rename_all(|name| name.trim_prefix(source_directory).into());
            if !(library.runtime_files.texts.is_empty() && library.work_entries.is_empty()) {
                self.runtime.build_directory = source_directory.to_string_lossy().into();
            }
        } else {
            self.files.rename_all(|name| source_directory.join(name));
            self.values
                .set("home", source_directory.join(".").display());
            let SandboxFileNames {
                main,
                linked,
                primary,
            } = &mut self.names;
            for name in linked.iter_mut().chain(primary).chain([main]) {
                *name = source_directory.join(&name).to_string_lossy().into();
            }
        }
        if source.scope == ReadScope::Submission
            && (language.has_source_extension(".java") || language.has_source_extension(".pas"))
        {
            self.optional_names = library.build_files.iter_names().cloned().collect();
        }
        self.files.texts.append(&mut library.build_files.texts);
        self.runtime.files = library.runtime_files;
        self.runtime.work_entries = library.work_entries;
        Ok(())
    }
}

/// Returns the first of `sources` whose name is `stem`, or whose stem is `stem` in any letter case.
fn find_by_stem<'a>(sources: &[&'a String], stem: &str) -> Option<&'a String> {
    let get_stem = |name: &str| files::get_file_name(&Path::new(name).with_extension(""));
    (sources.iter().copied())
        .find(|name| *name == stem || get_stem(name).eq_ignore_ascii_case(stem))
}

/// Returns the source whose stem comes earliest in [`ENTRY_POINT_STEMS`], if any is listed there.
fn find_conventional_entry_point<'a>(sources: &[&'a String]) -> Option<&'a String> {
    ENTRY_POINT_STEMS
        .iter()
        .find_map(|stem| find_by_stem(sources, stem))
}

impl Source {
    /// Returns the canonical paths of the root directory and of the source's directory. The root is
    /// the problem package if the source is inside it, and otherwise the source's directory.
    pub(super) fn locate_directories(&self) -> Result<(PathBuf, PathBuf)> {
        let absolute_path = std::path::absolute(&self.path)?;
        let parent = absolute_path.parent().filter(|_| !absolute_path.is_dir());
        let source_directory = fs::canonicalize(parent.unwrap_or(&absolute_path))?;
        let package = self
            .source_spec
            .package_root
            .as_deref()
            .map(files::canonicalize_path)
            .transpose()?;
        let root = package.filter(|package| source_directory.starts_with(package));
        Ok((root.unwrap_or(source_directory.clone()), source_directory))
    }

    /// Returns the relative name and the path of each of the source's files. Fails if a symbolic
    /// link leads outside the root and the include directories.
    fn list_program_files(&self) -> Result<Vec<(PathBuf, PathBuf)>> {
        let program_files = list_source_files(&self.path)?;
        if self.path.is_dir() {
            let mut roots: Vec<_> = self
                .source_spec
                .include_directories
                .iter()
                .flat_map(fs::canonicalize)
                .collect();
            roots.push(self.locate_directories()?.0);
            for (_, path) in &program_files {
                let real_path = fs::canonicalize(path)?;
                let is_inside = roots.iter().any(|root| real_path.starts_with(root));
                ensure!(
                    is_inside,
                    diagnostic!(
                        "{} is a link that leads outside the program's directory",
                        path.display()
                    )
                    .with_fault(FaultKind::Submission)
                );
            }
        }
        Ok(program_files)
    }

    /// Reads the files of all overlays. A later overlay replaces files of the same name.
    fn read_overlays(&self) -> Result<FileSet> {
        let mut all_files = FileSet::default();
        for overlay in &self.overlays {
            let mut overlay_files = FileSet::default();
            for path in &overlay.paths {
                for (name, path) in list_files(path)? {
                    overlay_files.insert(&name, source_files::read_source(&path)?)?;
                }
            }
            overlay_files.substitute_constants(&overlay.constants)?;
            all_files.texts.append(&mut overlay_files.texts);
        }
        Ok(all_files)
    }

    /// Returns the placeholder values for a program whose entry point contains `main_text`.
    fn get_placeholder_values(&self, main_text: &[u8]) -> PlaceholderValues {
        let mut values = PlaceholderValues::default();
        let classes = java::find_classes(main_text);
        values.set("public_class", classes.public_class);
        values.set("main_class", classes.main_class);
        values.set("standard", &self.language.standard);
        values.set("optimisation", if self.language.optimised { 2 } else { 0 });
        values.set("home", ".");
        values
    }

    /// Returns the sandbox name of a single-file source whose contents are `text`.
    ///
    /// That is the language's fixed name, so that any file name compiles and identical sources
    /// share a build. The real name is kept if other files may refer to it. The result never equals
    /// a name in `overlay_files`.
    fn choose_file_name(&self, text: &[u8], overlay_files: &FileSet) -> String {
        let (real_name, fixed_name) = (files::get_file_name(&self.path), &self.language.source);
        let may_import_fixed_name = !self.scope.is_submission()
            && self.language.is_interpreted()
            && self.path.with_file_name(fixed_name).is_file();
        let keeps_name = (may_import_fixed_name || !overlay_files.texts.is_empty())
            && !self.language.links
            && !fixed_name.contains('{')
            && !real_name.starts_with('-')
            && self.language.has_source_extension(&real_name);
        let name = if keeps_name {
            real_name
        } else {
            self.get_placeholder_values(text)
                .substitute_argument(fixed_name)
        };
        match overlay_files.texts.contains_key(&name) {
            true => format!("submitted_{name}"),
            false => name,
        }
    }

    /// Chooses the entry point among `sources`. In order of precedence: the configured one, the
    /// overlay's, a conventional name, a Java class with `main`, the submitted file, and the first
    /// source if the compiler links all sources or there is only one. Fails with
    /// [`FaultKind::Submission`] if several sources remain possible.
    fn choose_entry_point(
        &self,
        files: &FileSet,
        sources: &[&String],
        overlay_entry_point: Option<&String>,
        primary_name: Option<&String>,
    ) -> Result<String> {
        let named_entry_point = self
            .source_spec
            .entry_point
            .as_deref()
            .and_then(|entry_point| {
                find_by_stem(sources, entry_point)
                    .or_else(|| find_by_stem(sources, entry_point.rsplit('.').next()?))
            });
        let has_java_main = |name: &&String| java::find_classes(files.get_text(name)).is_launchable;
        let entry_point = (named_entry_point.or(overlay_entry_point))
            .or_else(|| find_conventional_entry_point(sources))
            .or_else(|| sources.iter().copied().find(has_java_main))
            .or(primary_name)
            .or((sources.first().copied()).filter(|_| self.language.links || sources.len() == 1));
        match entry_point {
            Some(entry_point) => Ok(entry_point.clone()),
            None if sources.is_empty() => Ok(self.language.source.clone()),
            None => bail!(
                diagnostic!("it is not clear which source file is the entry point")
                    .with_help("rename the entry point to `main`, keeping its extension")
                    .with_fault(FaultKind::Submission)
            ),
        }
    }
}
