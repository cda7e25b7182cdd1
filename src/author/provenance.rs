//! The provenance of a test: hashes of the sources and settings that it was generated from. The
//! hashes are the same on every machine.
//!
//! If the provenance is unchanged, the test is up to date and no program needs to run. If it has
//! changed, the test has to be regenerated to find out whether it is stale.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::{DirEntry, WalkDir};

use super::lock_file::{self, LockFile};
use crate::base::files;
use crate::base::units::Size;
use crate::problem::{InputOrigin, Problem, ProgramSpec, SourceSpec, Test};
use crate::program::DOCUMENT_EXTENSIONS;
use crate::program::LanguageRegistry;

/// The prefix of the lock file key of a source in one of the workspace's `include` directories.
const INCLUDE_PREFIX: &str = "include:";

/// The prefix of the key under which a language's settings are recorded among the sources.
const LANGUAGE_PREFIX: &str = "language:";

/// The extensions of the files in an `include` directory that count as sources.
const INCLUDED_EXTENSIONS: &[&str] = &[
    "h", "hh", "hpp", "hxx", "h++", "inc", "inl", "ipp", "tcc", "tpp", "def", "c", "cc", "cpp",
    "cxx", "c++", "py", "rs", "java",
];

/// The extension of Typst statements, which count as documents besides [`DOCUMENT_EXTENSIONS`].
const EXTRA_DOCUMENT_EXTENSION: &str = "typ";

/// A larger file is not treated as a source.
const MAX_SOURCE_BYTES: Size = Size::from_mib(16);

/// Returns the source of `program_spec`, or `None` for a built-in.
pub fn get_source_spec(program_spec: &ProgramSpec) -> Option<&SourceSpec> {
    match program_spec {
        ProgramSpec::Program(source_spec) => Some(source_spec),
        ProgramSpec::Builtin(_) => None,
    }
}

/// Returns the sources of the generators, the validators, the interactor and the solver.
fn iter_program_sources(problem: &Problem) -> impl Iterator<Item = &SourceSpec> {
    let authoring = &problem.authoring;
    let validators = (authoring.validators.iter()).map(|validator| &validator.program);
    let interactor = (problem.rules.task_type.get_interactor().into_iter())
        .map(|interactor| &interactor.program.source_spec);
    let program_specs = authoring
        .generators
        .values()
        .chain(validators)
        .chain(&authoring.solver);
    program_specs.filter_map(get_source_spec).chain(interactor)
}

/// Returns, by lock file key, the files that generating the tests may depend on: the sources in
/// `include_directories`, and the problem's files except its tests, settings and lock file.
///
/// A document, a solution other than the solver, or an `include` file without an extension is
/// listed only if a recipe or a listed file mentions its stem. The result is empty if
/// [`iter_program_sources`] is.
pub fn list_sources(
    problem: &Problem,
    include_directories: &[PathBuf],
) -> BTreeMap<String, PathBuf> {
    let program_paths: HashSet<_> = iter_program_sources(problem)
        .map(|source_spec| &source_spec.path)
        .collect();
    if program_paths.is_empty() {
        return BTreeMap::new();
    }
    let lock_path = LockFile::get_path(&problem.root);
    let tests = problem.tests.iter();
    let excluded_paths: HashSet<_> = (tests.flat_map(|test| [&test.input, &test.answer]))
        .chain(
            problem
                .authoring
                .invalid_inputs
                .iter()
                .map(|input| &input.file),
        )
        .chain(
            problem
                .load_diagnostics
                .ungrouped_inputs
                .iter()
                .chain(&problem.load_diagnostics.unmatched_files),
        )
        .chain(problem.settings_file.iter().chain([&lock_path]))
        .filter(|path| !program_paths.contains(path))
        .map(PathBuf::as_path)
        .collect();
    let solution_paths = problem
        .authoring
        .solutions
        .iter()
        .map(|solution| &solution.source_spec.path);
    let solution_paths =
        Vec::from_iter(solution_paths.filter(|path| !program_paths.contains(path)));

    // Each candidate is a key, a path and an optional trigger path. A candidate that has a trigger
    // path is included only if that path's file stem is mentioned.
    let mut candidates = Vec::new();
    let real_root = files::canonicalize_path(&problem.root).unwrap_or(problem.root.clone());
    let is_outside = |path: &Path| {
        files::canonicalize_path(path).is_ok_and(|real_path| !real_path.starts_with(&real_root))
    };
    for directory in include_directories {
        for path in list_small_files(directory, is_outside) {
            let extension = files::get_extension(&path);
            if extension.is_empty() || INCLUDED_EXTENSIONS.contains(&extension.as_str()) {
                let name = format!(
                    "{INCLUDE_PREFIX}{}",
                    LockFile::get_entry_name(directory, &path)
                );
                candidates.push((name, path.clone(), extension.is_empty().then_some(path)));
            }
        }
    }
    for path in list_small_files(&problem.root, |path| !excluded_paths.contains(path)) {
        let extension = files::get_extension(&path);
        let is_document = DOCUMENT_EXTENSIONS.contains(&extension.as_str())
            || extension == EXTRA_DOCUMENT_EXTENSION;
        let solution = solution_paths
            .iter()
            .find(|&solution_path| path.starts_with(solution_path));
        let trigger_path = (solution.copied().or(is_document.then_some(&path))).cloned();
        candidates.push((
            LockFile::get_entry_name(&problem.root, &path),
            path,
            trigger_path,
        ));
    }

    let recipes = problem.tests.iter().filter_map(Test::get_recipe);
    let arguments = recipes.flat_map(|recipe| &recipe.arguments);
    let mut tokens: HashSet<_> = arguments
        .flat_map(|argument| split_tokens(argument.as_bytes()))
        .collect();
    let mut sources = BTreeMap::new();
    loop {
        let is_mentioned = |path: &PathBuf| {
            let stem = path.file_stem().unwrap_or_default();
            split_tokens(stem.as_encoded_bytes()).all(|token| tokens.contains(&token))
        };
        let added_sources = candidates.extract_if(.., |(.., trigger_path)| {
            trigger_path.as_ref().is_none_or(is_mentioned)
        });
        let added_sources = Vec::from_iter(added_sources);
        if added_sources.is_empty() {
            return sources;
        }
        for (name, path, _) in added_sources {
            if !candidates.is_empty() {
                let text = files::read_normalized(&path, MAX_SOURCE_BYTES).unwrap_or_default();
                tokens.extend(split_tokens(&text));
            }
            sources.entry(name).or_insert(path);
        }
    }
}

/// Returns the files under `directory` of at most [`MAX_SOURCE_BYTES`]. A file or a subdirectory is
/// omitted if it has an ignored name or `is_included` rejects it.
fn list_small_files(directory: &Path, is_included: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let is_visited = |entry: &DirEntry| {
        !files::is_ignored_name(&files::get_file_name(entry.path())) && is_included(entry.path())
    };
    let is_small_file = |entry: &DirEntry| {
        (entry.metadata())
            .is_ok_and(|metadata| metadata.is_file() && metadata.len() <= MAX_SOURCE_BYTES.0)
    };
    let walker = WalkDir::new(directory).follow_links(true).min_depth(1);
    let entries = walker.into_iter().filter_entry(is_visited).flatten();
    Vec::from_iter(entries.filter(is_small_file).map(DirEntry::into_path))
}

/// Returns the runs of ASCII letters and underscores in `text`. Digits are left out, since a
/// program may compute them, as in `part{index}.md`.
fn split_tokens(text: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let tokens = text.split(|&byte| !byte.is_ascii_alphabetic() && byte != b'_');
    tokens.filter(|token| !token.is_empty()).map(Vec::from)
}

/// Returns, by lock file key, a hash of the settings of each language that a test-generating
/// program may use. The directories of absolute paths differ between machines, so they are omitted.
pub fn hash_languages(
    problem: &Problem,
    languages: &LanguageRegistry,
) -> Result<BTreeMap<String, String>> {
    let mut language_ids = HashSet::new();
    for source_spec in iter_program_sources(problem) {
        if let Some(name) = &source_spec.language {
            language_ids.extend(languages.find_by_name(name).map(|language| language.id));
        }
        let mut paths = list_small_files(&source_spec.path, |_| true);
        paths.push(source_spec.path.clone());
        let extensions = paths.iter().filter_map(|path| path.extension()?.to_str());
        let matching_languages =
            extensions.filter_map(|extension| languages.find_by_extension(extension));
        language_ids.extend(matching_languages.map(|language| language.id.clone()));
    }
    let remove_directory = |argument: &String| match argument {
        _ if argument.starts_with("-I/") => "-I".into(),
        _ if argument.starts_with('/') => files::get_file_name(argument.as_ref()),
        _ => argument.clone(),
    };
    let mut hashes = BTreeMap::new();
    for language in languages
        .get_all()
        .iter()
        .filter(|language| language_ids.contains(&language.id))
    {
        let commands = [&language.compile, &language.run]
            .map(|command| Vec::from_iter(command.0.iter().map(remove_directory)));
        let settings = (
            commands,
            &language.standard,
            &language.environment,
            language.links,
        );
        let hash = lock_file::hash_value(&settings)?;
        hashes.insert(format!("{LANGUAGE_PREFIX}{}", language.id), hash);
    }
    Ok(hashes)
}

/// Returns the path of the source that [`list_sources`] calls `name`, if that file exists.
pub fn find_source(root: &Path, include_directories: &[PathBuf], name: &str) -> Option<PathBuf> {
    match name.strip_prefix(INCLUDE_PREFIX) {
        Some(name) => (include_directories.iter())
            .map(|directory| directory.join(name))
            .find(|path| path.is_file()),
        None => Some(root.join(name)).filter(|path| path.is_file()),
    }
}

/// Returns the hash of the normalized contents of a source, or `None` if it cannot be read.
pub fn hash_source(path: &Path) -> Option<String> {
    Some(lock_file::hash_contents(
        &files::read_normalized(path, MAX_SOURCE_BYTES).ok()?,
    ))
}

/// Returns the hash of the settings that affect the files of `test` or its validity. It is stored
/// in `tests.lock`, so the encoding of the hashed tuple must not change.
pub fn hash_definition(problem: &Problem, test: &Test) -> Result<String> {
    let describe_source = |source_spec: &SourceSpec| {
        (
            LockFile::get_entry_name(&problem.root, &source_spec.path),
            source_spec.language.clone(),
        )
    };
    let describe_program = |program_spec: &ProgramSpec| match program_spec {
        ProgramSpec::Builtin(name) => (format!("builtin:{name}"), None),
        ProgramSpec::Program(source_spec) => describe_source(source_spec),
    };
    let (authoring, io) = (&problem.authoring, &problem.rules.io);
    let (text, recipe) = match &test.origin {
        InputOrigin::Text(text) => (Some(text), None),
        InputOrigin::Recipe(recipe) => {
            let generator = authoring
                .generators
                .get(&recipe.generator)
                .map(describe_program);
            (None, Some((generator, &recipe.arguments)))
        }
        InputOrigin::Discovered | InputOrigin::ListedFile => (None, None),
    };
    let validators = authoring.validators.iter();
    let overlays = problem
        .rules
        .overlays
        .iter()
        .flat_map(|overlay| &overlay.paths);
    lock_file::hash_value(&(
        (text, recipe),
        Vec::from_iter(validators.map(|validator| describe_program(&validator.program))),
        &problem.groups[test.group].bounds,
        authoring.solver.as_ref().map(describe_program),
        problem.rules.task_type.get_interactor().map(|interactor| {
            (
                describe_source(&interactor.program.source_spec),
                interactor.is_output_checked,
            )
        }),
        Vec::from_iter(overlays.map(|path| LockFile::get_entry_name(&problem.root, path))),
        (&io.input_file, &io.output_file, io.allows_streams),
    ))
}

/// Returns the hash that `tests.lock` records for `test`. `hash_input` is called only for a
/// manually added input, which is not listed in [`LockFile::files`].
pub fn hash_test(
    problem: &Problem,
    test: &Test,
    hash_input: impl FnOnce() -> Result<String>,
) -> Result<String> {
    let definition = hash_definition(problem, test)?;
    Ok(match test.is_generated() {
        true => definition,
        false => lock_file::hash_contents((definition + &hash_input()?).as_bytes()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::author::test_fixtures::{create_problem, parse_recipe};

    fn create_program(path: PathBuf) -> ProgramSpec {
        ProgramSpec::Program(SourceSpec {
            path,
            ..SourceSpec::default()
        })
    }

    #[test]
    fn definition_hash_keeps_its_stored_encoding() {
        let mut problem = create_problem(&[("g", 1)]);
        problem.tests[0].origin = InputOrigin::Recipe(parse_recipe("gen 7"));
        problem.groups[0].bounds.insert("n".into(), 1..=3);
        (problem.authoring.generators).insert("gen".into(), create_program("/p/gen.c".into()));
        problem.authoring.solver = Some(ProgramSpec::Builtin("s".into()));
        problem.rules.io.input_file = Some("a.in".into());
        let encoding: [&[u8]; 7] = [
            b"\0",                           // no inline text
            b"\x01\x01\x05gen.c\0\x01\x017", // the generator, no language, one argument
            b"\0",                           // no validators
            b"\x01\x01n\x02\x06",            // one bound, with zigzag integers
            b"\x01\x09builtin:s\0",          // the solver
            b"\0\0",                         // no interactor and no overlays
            b"\x01\x04a.in\0\0",             // the I/O settings
        ];
        let expected = lock_file::hash_contents(&encoding.concat());
        let test = &problem.tests[0];
        assert_eq!(hash_definition(&problem, test).unwrap(), expected);
        assert_eq!(
            hash_test(&problem, test, || Ok("unused".into())).unwrap(),
            expected
        );
    }

    #[test]
    fn hash_of_a_manual_test_covers_its_input() {
        let problem = create_problem(&[("g", 1)]);
        let test = &problem.tests[0];
        let hashed_text = hash_definition(&problem, test).unwrap() + "abc";
        assert_eq!(
            hash_test(&problem, test, || Ok("abc".into())).unwrap(),
            lock_file::hash_contents(hashed_text.as_bytes())
        );
    }

    #[test]
    fn sources_include_only_mentioned_documents_and_omit_the_lock_file() {
        let directory = tempfile::tempdir().unwrap();
        for (name, text) in [
            ("gen.py", "open(f'part{index}.md')"),
            ("part1.md", "see appendix"),
            ("appendix.md", ""),
            ("statement.md", ""),
            ("data.txt", ""),
            ("tests.lock", ""),
        ] {
            std::fs::write(directory.path().join(name), text).unwrap();
        }
        let mut problem = create_problem(&[]);
        problem.root = directory.path().into();
        let generator = create_program(problem.root.join("gen.py"));
        problem.authoring.generators.insert("gen".into(), generator);
        assert_eq!(
            Vec::from_iter(list_sources(&problem, &[]).into_keys()),
            ["appendix.md", "data.txt", "gen.py", "part1.md"]
        );
    }
}
