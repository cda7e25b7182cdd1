//! Collecting a program's library: the headers, modules and data files that it may read besides its
//! source. They are copied, so the fingerprint covers exactly what the program can read.
//!
//! `ReadScope` decides which files are allowed. An allowed file is copied only if its name occurs
//! in the text copied so far, which keeps large directories cheap and prevents a change to one
//! program from rebuilding the others. A problem program also gets the problem's other modules and
//! data files, since it may compute their names. Such files are called unnamed.

mod selection;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;
use bstr::ByteSlice;

use super::build_inputs::BINARY_NAME;
use super::inventory::{FileInventory, FileKind};
use super::name_tokens::NameTokenSet;
use super::source::Source;
use super::source_files::{self, FileSet};
use crate::base::files;
use crate::base::units::Size;

/// Files beyond this limit and the next two are omitted without an error. If the program then fails
/// for lack of one, the message names that file.
const MAX_FILE_COUNT: usize = 2000;
const MAX_TOTAL_SIZE: Size = Size::from_mib(128);
const MAX_DIRECTORY_COUNT: usize = 1000;

/// Unnamed files have lower limits, since every command reads them whether they are used or not.
const MAX_UNNAMED_FILE_COUNT: usize = 500;
const MAX_UNNAMED_TOTAL_SIZE: Size = Size::from_mib(8);

/// The library of a program. All names are relative to the root from
/// [`Source::locate_directories`].
#[derive(Default)]
pub struct LibraryFiles {
    /// The directory of the program's source files.
    pub source_directory: PathBuf,
    /// The files that both the compiler and the running program can read.
    pub build_files: FileSet,
    /// The files that only the running program can read.
    pub runtime_files: FileSet,
    /// Maps each name to create in the work directory to its target in the library. These are the
    /// entries that the program would find in its current directory outside a sandbox.
    pub work_entries: BTreeMap<String, String>,
}

/// A file or directory that has been listed, but not yet selected for the library.
struct LibraryCandidate {
    real_path: PathBuf,
    /// The path that it would have in the library.
    name: PathBuf,
    file_name: String,
    is_directory: bool,
    /// The kind that it inherits from its directory or link target, or has because of its name.
    kind: Option<FileKind>,
    /// True if it is under a search directory, whose headers and modules are copied beside the
    /// source.
    is_merged: bool,
}

/// The state of one call to [`collect_library`].
struct LibraryCollector<'a> {
    source: &'a Source,
    inventory: &'a FileInventory,
    /// The canonical directories that symbolic links may point into.
    allowed_roots: Vec<PathBuf>,
    /// The canonical directory of the program's source files.
    real_source_directory: PathBuf,
    /// The tokens of all sources collected so far.
    tokens: NameTokenSet,
    /// The tokens of their preprocessor directives, and of the compile command.
    directive_tokens: NameTokenSet,
    /// The listed entries that have not been selected yet.
    candidates: Vec<LibraryCandidate>,
    /// The library paths that are already in use.
    used_names: BTreeSet<PathBuf>,
    /// The total size of the files collected so far.
    total_bytes: u64,
    unnamed_file_count: usize,
    unnamed_total_bytes: u64,
    /// The number of directories listed so far.
    directory_count: usize,
}

/// Collects the library of `source`, whose own files and overlays are `program_files`.
pub fn collect_library(
    source: &Source,
    program_files: &FileSet,
    inventory: &FileInventory,
) -> Result<LibraryFiles> {
    let (source_spec, language) = (&source.source_spec, &source.language);
    let (real_root, real_source_directory) = source.locate_directories()?;
    let source_directory = real_source_directory.strip_prefix(&real_root)?.to_owned();
    let mut search_directories: Vec<_> = source_spec
        .include_directories
        .iter()
        .flat_map(fs::canonicalize)
        .collect();
    search_directories.extend(
        source_spec
            .package_root
            .as_deref()
            .map(files::canonicalize_path)
            .transpose()?,
    );
    let mut collector = LibraryCollector {
        source,
        inventory,
        allowed_roots: [search_directories.clone(), vec![real_root.clone()]].concat(),
        real_source_directory: real_source_directory.clone(),
        tokens: NameTokenSet::default(),
        directive_tokens: NameTokenSet::default(),
        candidates: Vec::new(),
        used_names: program_files
            .iter_names()
            .map(|name| source_directory.join(name))
            .collect(),
        total_bytes: 0,
        unnamed_file_count: 0,
        unnamed_total_bytes: 0,
        directory_count: 0,
    };
    collector
        .used_names
        .extend([BINARY_NAME.into(), source_directory.join(BINARY_NAME)]);
    for text in program_files.texts.values() {
        collector.add_tokens(text);
    }
    collector
        .directive_tokens
        .add_text(language.compile.0.join(" ").as_bytes());
    if !source.path.is_dir() {
        collector.add_candidates(&real_source_directory, &source_directory, None, false);
    }
    // A script that extends `sys.path` must find modules at their original paths, beside their data
    // files.
    let extends_search_path = program_files
        .texts
        .values()
        .any(|text| text.contains_str("sys.path"));
    let is_merged = |path: &&PathBuf| {
        **path != real_source_directory && !(extends_search_path && **path == real_root)
    };
    for directory in search_directories.iter().filter(is_merged) {
        collector.add_candidates(directory, &source_directory, None, true);
    }
    let mut build_files = collector.collect_files(false)?;

    // A compiler reads ancestor directories only through `..`, or as part of a Go module.
    let mut texts = program_files
        .texts
        .values()
        .chain(build_files.texts.values());
    let may_read_ancestors = language.is_interpreted()
        || language.id == "go"
        || texts.any(|text| text.contains_str("../"));
    for ancestor in source_directory.ancestors().skip(1) {
        collector.add_candidates(&real_root.join(ancestor), ancestor, None, false);
    }
    if may_read_ancestors {
        build_files
            .texts
            .append(&mut collector.collect_files(false)?.texts);
    }
    let mut library = LibraryFiles {
        source_directory,
        build_files,
        ..LibraryFiles::default()
    };
    if !source.scope.is_submission() {
        for argument in inventory.iter_recipe_arguments(&source_spec.path) {
            collector.tokens.add_text(argument.as_bytes());
        }
        library.runtime_files = collector.collect_files(true)?;
        library.work_entries = collector.find_work_entries(&library);
    }
    Ok(library)
}

impl LibraryCollector<'_> {
    /// Adds the entries of `real_directory` to the candidates, under the library path `name`. They
    /// inherit `kind` and `is_merged`. Files with ignored names, and links that lead outside
    /// `allowed_roots`, are skipped.
    fn add_candidates(
        &mut self,
        real_directory: &Path,
        name: &Path,
        kind: Option<FileKind>,
        is_merged: bool,
    ) {
        self.directory_count += 1;
        let entries = fs::read_dir(real_directory).into_iter().flatten().flatten();
        let entries = entries.filter_map(|entry| {
            let file_name = entry.file_name().into_string().ok()?;
            let (mut real_path, mut file_type) = (entry.path(), entry.file_type().ok()?);
            let mut kind = kind;
            if files::is_ignored_name(&file_name) {
                file_type.is_dir().then_some(())?;
                kind = (self.inventory.get_kind(&real_path)).or(Some(FileKind::Hidden));
            }
            if file_type.is_symlink() {
                real_path = fs::canonicalize(real_path).ok()?;
                self.allowed_roots
                    .iter()
                    .find(|root| real_path.starts_with(root))?;
                file_type = fs::metadata(&real_path).ok()?.file_type();
                let mut ancestors = (real_path.ancestors())
                    .take_while(|path| !self.real_source_directory.starts_with(path));
                let is_hidden = |path: &Path| files::is_ignored_name(&files::get_file_name(path));
                let get_kind = |path| {
                    (self.inventory.get_kind(path)).or(is_hidden(path).then_some(FileKind::Hidden))
                };
                kind = kind.or_else(|| ancestors.find_map(get_kind));
                // A link could give a test or a private file the name of a header.
                (kind.is_none() || !self.source.scope.is_submission()).then_some(())?;
            }
            // `collect_library` lists the source's directory and its ancestors itself.
            let is_listed = !is_merged && self.real_source_directory.starts_with(&real_path);
            (file_type.is_file() || (file_type.is_dir() && !is_listed)).then(|| LibraryCandidate {
                name: name.join(&file_name),
                is_directory: file_type.is_dir(),
                real_path,
                file_name,
                kind,
                is_merged,
            })
        });
        let mut entries: Vec<_> = entries.collect();
        entries.sort_unstable_by(|a, b| a.file_name.cmp(&b.file_name));
        self.candidates.append(&mut entries);
    }

    /// Collects the selected candidates, and repeats until the new files select no further ones.
    /// `is_for_runtime` chooses between run-time files and build files.
    fn collect_files(&mut self, is_for_runtime: bool) -> Result<FileSet> {
        let mut collected_files = FileSet::default();
        loop {
            let mut candidates = std::mem::take(&mut self.candidates);
            let selected =
                candidates.extract_if(.., |candidate| self.is_selected(candidate, is_for_runtime));
            let selected: Vec<_> = selected.collect();
            self.candidates = candidates;
            if selected.is_empty() {
                return Ok(collected_files);
            }
            for candidate in selected {
                let kind = self.get_kind(&candidate);
                if !candidate.is_directory {
                    self.collect_file(&candidate, kind, is_for_runtime, &mut collected_files);
                } else if self.source.scope.allows_directory(kind)
                    && self.directory_count < MAX_DIRECTORY_COUNT
                {
                    self.add_candidates(
                        &candidate.real_path,
                        &candidate.name,
                        kind,
                        candidate.is_merged,
                    );
                }
            }
        }
    }

    /// Returns the inherited kind of `candidate`, or else its kind in the inventory.
    fn get_kind(&self, candidate: &LibraryCandidate) -> Option<FileKind> {
        (candidate.kind).or_else(|| self.inventory.get_kind(&candidate.real_path))
    }

    /// Adds `candidate` to `collected_files` and, if it is a source, adds its tokens. Returns
    /// `None` if it is forbidden, unreadable or beyond a limit, or if its library path is in use.
    fn collect_file(
        &mut self,
        candidate: &LibraryCandidate,
        kind: Option<FileKind>,
        is_for_runtime: bool,
        collected_files: &mut FileSet,
    ) -> Option<()> {
        let Source {
            scope, language, ..
        } = self.source;
        let file_name = &candidate.file_name;
        let is_name_unused = !candidate
            .name
            .ancestors()
            .any(|name| self.used_names.contains(name));
        let is_below_file_limit = self.used_names.len() < MAX_FILE_COUNT;
        (is_name_unused && is_below_file_limit && scope.allows_file(file_name, kind, language))
            .then_some(())?;
        // In a function task, solutions have no `main`, so they cannot be distinguished from
        // modules.
        let may_be_other_solution = scope.is_submission()
            && !self.source.overlays.is_empty()
            && language.has_source_extension(file_name)
            && candidate.real_path.parent() == Some(&self.real_source_directory);
        (!may_be_other_solution).then_some(())?;
        let file = files::open_file(&candidate.real_path).ok()?;
        let size = file.metadata().ok()?.len();
        (self.total_bytes + size <= MAX_TOTAL_SIZE.0).then_some(())?;
        if is_for_runtime && !self.tokens.contains_name(file_name) {
            let (count, bytes) = (self.unnamed_file_count + 1, self.unnamed_total_bytes + size);
            (count <= MAX_UNNAMED_FILE_COUNT && bytes <= MAX_UNNAMED_TOTAL_SIZE.0).then_some(())?;
            (self.unnamed_file_count, self.unnamed_total_bytes) = (count, bytes);
        }
        let mut text = Vec::new();
        file.take(size).read_to_end(&mut text).ok()?;
        let is_binary = text.contains(&0);
        if language.can_import(file_name) && !is_binary {
            text = source_files::read_source(&candidate.real_path).ok()?;
            scope
                .allows_contents(file_name, &text, language)
                .then_some(())?;
            self.add_tokens(&text);
        } else if scope.is_submission() && !file_name.contains('.') {
            // A binary or non-source file without an extension is probably an executable that was
            // built beside the source.
            return None;
        }
        self.total_bytes += size;
        self.used_names.insert(candidate.name.clone());
        collected_files
            .texts
            .insert(candidate.name.to_str()?.into(), text);
        Some(())
    }
}
