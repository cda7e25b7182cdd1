//! [`Source`]: a program's path and language, and the rules that a problem applies to a submission.

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::build_inputs::BuildInputs;
use super::language::{Language, LanguageRegistry};
use super::language_detection::{detect_directory_language, detect_file_language};
use super::read_policy::ReadScope;
use super::source_files::list_source_files;
use crate::base::diagnostic::{FaultKind, diagnostic};
use crate::base::files;
use crate::problem::{Overlay, Problem, SourceSpec};
use crate::sandbox;

/// A file or directory that has been recognised as a program.
#[derive(Clone, Debug)]
pub struct Source {
    /// The path of the file or directory. For an in-memory source, it is only a display name.
    pub path: PathBuf,
    /// The detected or selected language, with the problem's compiler rules applied.
    pub language: Language,
    /// True if the file is a native executable.
    pub is_native: bool,
    /// The specification that the source was recognised from.
    pub(super) source_spec: SourceSpec,
    /// The rules for which other files the program may read.
    pub(super) scope: ReadScope,
    /// The files that the problem adds to the submission.
    pub(super) overlays: Vec<Overlay>,
    /// The module names by which an overlay may import the submission, most likely first.
    pub(super) module_hints: Vec<String>,
    /// The contents, if the source was received from another machine.
    pub(super) in_memory: Option<Arc<InMemorySource>>,
}

/// The contents of a source that is not on this machine's disk.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct InMemorySource {
    /// The unmodified bytes of the submitted file; `None` for a directory.
    pub file: Option<Vec<u8>>,
    /// The files to build from; `None` for a native executable.
    pub build_inputs: Option<BuildInputs>,
}

impl Source {
    /// Detects the language of `source_spec`. The result has the scope [`ReadScope::Problem`].
    pub(super) fn from_spec(source_spec: SourceSpec, languages: &LanguageRegistry) -> Result<Self> {
        let explicit_language = source_spec
            .language
            .as_ref()
            .map(|name| languages.find_by_name(name));
        let (language, is_native) = match source_spec.path.is_dir() {
            true => (
                detect_directory_language(
                    &source_spec.path,
                    explicit_language.transpose()?,
                    languages,
                )?,
                false,
            ),
            false => detect_file_language(&source_spec, explicit_language.transpose()?, languages)?,
        };
        Ok(Self {
            path: source_spec.path.clone(),
            language,
            is_native,
            source_spec,
            scope: ReadScope::Problem,
            overlays: Vec::new(),
            module_hints: Vec::new(),
            in_memory: None,
        })
    }

    /// Returns true if the source is a single file, not a directory.
    pub fn is_file(&self) -> bool {
        let in_memory = self.in_memory.as_ref();
        in_memory.map_or_else(|| self.path.is_file(), |in_memory| in_memory.file.is_some())
    }

    /// Opens the submitted file, without any normalization.
    pub fn open(&self) -> Result<File> {
        let Some(in_memory) = &self.in_memory else {
            return files::open_file(&self.path);
        };
        Ok(sandbox::create_sealed_input(
            &mut in_memory.file.as_deref().unwrap_or_default(),
        )?)
    }

    /// Appends the language's `sanitize` arguments to its compile command, and prefixes its name
    /// with "sanitized". Fails if it has no such arguments.
    pub fn with_sanitizers(mut self) -> Result<Self> {
        let language = &mut self.language;
        ensure!(
            !language.sanitize.is_empty(),
            "--sanitize needs a C or C++ source, and {} is not one",
            self.path.display()
        );
        language.compile.0.extend(language.sanitize.0.clone());
        language.name.insert_str(0, "sanitized ");
        Ok(self)
    }

    /// Makes this source a submission to `problem`: selects its [`Overlay`]s, read scope and
    /// compiler options. Fails with [`FaultKind::Submission`] if `problem` does not allow its
    /// language or size, or if it is a directory that contains `problem`.
    pub fn apply_submission_rules(mut self, problem: &Problem) -> Result<Self> {
        let (display_path, id) = (self.path.display(), &self.language.id);
        ensure!(
            problem.rules.languages.is_empty() || problem.rules.languages.contains(id),
            diagnostic!(
                "{display_path} is not in a language that {} allows: {}",
                problem.name,
                problem.rules.languages.join(", ")
            )
            .with_fault(FaultKind::Submission)
        );
        if self.path.is_dir() {
            let contains_problem = files::canonicalize_path(&problem.root)?
                .starts_with(files::canonicalize_path(&self.path)?);
            ensure!(
                !contains_problem,
                diagnostic!("{display_path} is a directory that holds the problem")
                    .with_help("name one program")
                    .with_fault(FaultKind::Submission)
            );
        }
        if let Some(limit) = problem.rules.source_limit.filter(|_| !self.is_native) {
            let sizes = list_source_files(&self.path)?.into_iter();
            let sizes = sizes.map(|(_, path)| Ok(path.metadata()?.len()));
            ensure!(
                sizes.sum::<Result<u64>>()? <= limit.0,
                diagnostic!(
                    "{display_path} is larger than the {limit} of code that {} allows",
                    problem.name
                )
                .with_fault(FaultKind::Submission)
            );
        }
        let list_overlays = |language: Option<&String>| -> Vec<_> {
            let overlays = problem.rules.overlays.iter();
            (overlays
                .filter(|overlay| overlay.language.as_ref() == language)
                .cloned())
            .collect()
        };
        self.overlays = Some(list_overlays(Some(id)))
            .filter(|language_overlays| !language_overlays.is_empty())
            .unwrap_or_else(|| list_overlays(None));
        if !self.overlays.is_empty() {
            let solutions = problem
                .authoring
                .solutions
                .iter()
                .map(|solution| &solution.source_spec.path);
            let stems = solutions
                .chain([&self.path])
                .map(|path| files::get_file_name(&path.with_extension("")));
            self.module_hints = [problem.name.clone()].into_iter().chain(stems).collect();
        }
        self.scope =
            match problem.rules.is_contest_problem && self.source_spec.package_root.is_none() {
                true => ReadScope::ContestEntry,
                false => ReadScope::Submission,
            };
        (self.language).apply_compiler_rules(&problem.rules.compiler_rules)?;
        Ok(self)
    }
}
