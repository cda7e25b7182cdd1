//! Language definitions: the built-in ones in `languages.toml`, merged with those in `grader.toml`.

use std::path::Path;

use anyhow::{Result, bail};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::template::CommandTemplate;
use super::toolchain;
use crate::base::diagnostic::diagnostic;
use crate::base::{files, text};

const BUILT_IN_LANGUAGES_TOML: &str = include_str!("languages.toml");

/// The settings of one language. An omitted key keeps its built-in value.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LanguageSettings {
    /// The name that reports display.
    name: Option<String>,
    /// Additional names that `--lang` accepts.
    aliases: Option<Vec<String>>,
    /// The file extensions of the language's sources.
    extensions: Option<Vec<String>>,
    /// The allowed values of `{standard}`.
    standards: Option<Vec<String>>,
    /// The default value of `{standard}`.
    standard: Option<String>,
    /// The file name that the source has in the sandbox.
    source: Option<String>,
    /// The compile command, which runs once for each program.
    #[schemars(with = "Option<String>")]
    compile: Option<CommandTemplate>,
    /// Arguments that are appended to `compile`.
    #[schemars(with = "Option<String>")]
    flags: Option<CommandTemplate>,
    /// If true, `{source}` expands to all of a program's sources, not only its entry point.
    links: Option<bool>,
    /// Arguments that `--sanitize` appends to `compile`.
    #[schemars(with = "Option<String>")]
    sanitize: Option<CommandTemplate>,
    /// The command that runs the program on each test.
    #[schemars(with = "Option<String>")]
    run: Option<CommandTemplate>,
    /// The command that prints the version of the compiler or interpreter.
    #[schemars(with = "Option<String>")]
    version: Option<CommandTemplate>,
    /// Environment variables for `compile` and `run`.
    environment: Option<IndexMap<String, String>>,
    /// Additional paths that the compiler and the program may read.
    reads: Option<Vec<String>>,
    /// Strings on standard error that mean that the runtime ran out of memory.
    out_of_memory: Option<Vec<String>>,
    /// Strings on standard error that mean that the runtime's stack overflowed.
    stack_overflow: Option<Vec<String>>,
}

/// A complete language definition, with all settings applied.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Language {
    /// The lower-case key of the language's table, such as `cpp`; empty for an executable and for a
    /// script with an unknown interpreter.
    pub id: String,
    /// The display name, such as `C++`.
    pub name: String,
    /// Additional names that `--lang` accepts.
    pub aliases: Vec<String>,
    /// The extensions of source files, without the dot.
    pub extensions: Vec<String>,
    /// The allowed values of `standard`.
    pub standards: Vec<String>,
    /// The value of `{standard}`, such as `17`.
    pub standard: String,
    /// True if `grader.toml` or `--lang` chose `standard`.
    pub has_explicit_standard: bool,
    /// True if `grader.toml` replaced `compile` or `run`.
    pub has_explicit_commands: bool,
    /// True for a directory with `build` and `run` scripts, whose files may be in any language.
    pub has_scripts: bool,
    /// If true, `{optimisation}` is 2; otherwise it is 0.
    pub optimised: bool,
    /// True if `--lang` ended in `-O0` or `-O2`.
    pub has_explicit_optimisation: bool,
    /// The template for the source's file name in the sandbox.
    pub source: String,
    /// The compile command; empty if there is no compile step.
    pub compile: CommandTemplate,
    /// If true, `{source}` expands to all of a program's sources, not only its entry point.
    pub links: bool,
    /// The arguments that `--sanitize` appends to `compile`; empty if it is not supported.
    pub sanitize: CommandTemplate,
    /// The command that runs the program.
    pub run: CommandTemplate,
    /// The command that prints the tool's version; may be empty.
    pub version: CommandTemplate,
    /// The environment variables of all commands. Values may contain placeholders.
    pub environment: IndexMap<String, String>,
    /// Patterns of the paths that the tools may read, besides system paths and their installation.
    pub reads: Vec<String>,
    /// Strings on standard error that mean that the runtime ran out of memory.
    pub out_of_memory: Vec<String>,
    /// Strings on standard error that mean that the runtime's stack overflowed.
    pub stack_overflow: Vec<String>,
}

impl Language {
    /// Overrides each field that `settings` sets, and appends its `flags` to `compile`. An empty
    /// `source` becomes `main` with the first extension.
    fn apply_settings(&mut self, settings: LanguageSettings) {
        macro_rules! override_fields {
            ($($field:ident)*) => {
                $(if let Some(value) = settings.$field { self.$field = value })*
            };
        }
        override_fields!(name aliases extensions standards standard source compile sanitize run);
        override_fields!(version links environment reads out_of_memory stack_overflow);
        self.compile.0.extend(settings.flags.unwrap_or_default().0);
        for extension in &mut self.extensions {
            *extension = extension.trim_start_matches('.').into();
        }
        if self.source.is_empty() {
            let extension = self.extensions.first().unwrap_or(&self.id);
            self.source = format!("main.{extension}");
        }
    }

    /// Returns true if the file name `name` has one of `extensions`, or the extension of `source`.
    pub fn has_source_extension(&self, name: &str) -> bool {
        let get_extension = |name: &str| name.rsplit_once('.').map(|(_, suffix)| suffix.to_owned());
        let candidate = get_extension(name);
        candidate.is_some_and(|candidate| {
            self.extensions.contains(&candidate) || get_extension(&self.source) == Some(candidate)
        })
    }

    /// Returns the name with the standard and optimisation level: `C++17`, `Rust 2021 -O0`.
    pub fn format_title(&self) -> String {
        let separator = if self.standard.len() > 2 { " " } else { "" };
        let optimisation_suffix = if self.optimised { "" } else { " -O0" };
        format!(
            "{}{separator}{}{optimisation_suffix}",
            self.name, self.standard
        )
    }

    /// Iterates over the names that `--lang` accepts, each with the standard that it selects.
    fn iter_names(&self) -> impl Iterator<Item = (String, &String)> {
        let base_names = std::iter::once(&self.id).chain(&self.aliases);
        base_names.flat_map(|name| {
            let versioned_names = (self.standards.iter())
                .map(move |standard| (format!("{name}{standard}"), standard));
            versioned_names.chain([(name.clone(), &self.standard)])
        })
    }
}

/// All known languages: the built-in ones, followed by those that the user defines.
#[derive(Clone, Debug)]
pub struct LanguageRegistry(Vec<Language>);

impl LanguageRegistry {
    /// Applies `overrides` to the built-in languages. Relative paths in them start from
    /// `directory`. Fails if a language has `flags` without `compile`, or has no `run` command.
    pub fn new(overrides: IndexMap<String, LanguageSettings>, directory: &Path) -> Result<Self> {
        let built_in: IndexMap<String, LanguageSettings> = toml::from_str(BUILT_IN_LANGUAGES_TOML)?;
        let mut languages = IndexMap::<String, Language>::new();
        let built_in_count = built_in.len();
        for (index, (id, settings)) in built_in.into_iter().chain(overrides).enumerate() {
            let id = id.to_lowercase();
            // An extension belongs to the last language that lists it.
            for other in languages.values_mut() {
                let claimed_extensions = settings.extensions.as_deref().unwrap_or_default();
                let is_claimed = |candidate: &String| {
                    claimed_extensions
                        .iter()
                        .any(|extension| extension.trim_start_matches('.') == candidate)
                };
                other.extensions.retain(|candidate| !is_claimed(candidate));
            }
            let known_ids: Vec<_> = languages.keys().cloned().collect();
            let language = languages.entry(id.clone()).or_insert_with(|| Language {
                id: id.clone(),
                name: id.clone(),
                optimised: true,
                ..Language::default()
            });
            let has_flags = settings.flags.is_some();
            let compile = settings.compile.as_ref().unwrap_or(&language.compile);
            if has_flags && compile.is_empty() {
                bail!(
                    diagnostic!(
                        "[languages.{id}] has `flags`, and no `compile` command to add them to"
                    )
                    .with_help("put them in `run`")
                );
            }
            if index >= built_in_count {
                language.has_explicit_standard |= settings.standard.is_some();
                language.has_explicit_commands |=
                    settings.compile.is_some() || settings.run.is_some();
            }
            language.apply_settings(settings);
            if language.run.is_empty() {
                let help = text::suggest_alternative(&id, known_ids.iter().map(String::as_str));
                bail!(
                    diagnostic!("[languages.{id}] is a new language, so it needs a `run` command")
                        .with_help(help)
                );
            }
        }
        let mut languages = Self(languages.into_values().collect());
        languages.resolve_paths(directory)?;
        Ok(languages)
    }

    /// Makes the paths in `reads`, the `-I` flags that refer to them, and tool paths absolute.
    /// Relative paths start from `directory`, and `~/` is the home directory.
    fn resolve_paths(&mut self, directory: &Path) -> Result<()> {
        let resolve = |path: &str| -> Result<String> {
            let path = match path.strip_prefix("~/").zip(dirs::home_dir()) {
                Some((rest, home)) => home.join(rest),
                None if path.starts_with('/') => path.into(),
                None => files::canonicalize_path(directory)?.join(path),
            };
            Ok(toolchain::resolve_parent_components(&path)
                .to_string_lossy()
                .into())
        };
        for language in &mut self.0 {
            for argument in &mut language.compile.0 {
                let is_readable = |path: &&str| {
                    language
                        .reads
                        .iter()
                        .any(|readable_path| Path::new(path).starts_with(readable_path))
                };
                if let Some(path) = argument.strip_prefix("-I").filter(is_readable) {
                    *argument = format!("-I{}", resolve(path)?);
                }
            }
            for path in &mut language.reads {
                *path = resolve(path)?;
            }
            for command in [
                &mut language.compile,
                &mut language.run,
                &mut language.version,
            ] {
                if let Some(tool) = command.get_tool_name().filter(|tool| tool.contains('/')) {
                    command.0[0] = resolve(tool)?;
                }
            }
        }
        Ok(())
    }

    /// Returns all languages, in order of definition.
    pub fn get_all(&self) -> &[Language] {
        &self.0
    }

    /// Returns the language for a `--lang` value such as `c++20`, `cpp14-O0` or `pypy`, with the
    /// standard and optimisation level that `name` selects.
    pub fn find_by_name(&self, name: &str) -> Result<Language> {
        let lowercase_name = name.to_lowercase();
        let unoptimised_name = lowercase_name.strip_suffix("-o0");
        let base_name = unoptimised_name
            .or(lowercase_name.strip_suffix("-o2"))
            .unwrap_or(&lowercase_name);
        let matching_language = self.0.iter().find_map(|language| {
            let (_, standard) = language.iter_names().find(|(name, _)| name == base_name)?;
            Some(Language {
                standard: standard.clone(),
                has_explicit_standard: language.has_explicit_standard
                    || (base_name != language.id
                        && !language.aliases.iter().any(|alias| alias == base_name)),
                optimised: unoptimised_name.is_none(),
                has_explicit_optimisation: base_name != lowercase_name,
                ..language.clone()
            })
        });
        matching_language.ok_or_else(|| {
            let names = self.0.iter().flat_map(Language::iter_names);
            let names: Vec<_> = names.map(|(name, _)| name).collect();
            let help = text::suggest_alternative(base_name, names.iter().map(String::as_str));
            diagnostic!("unknown language `{name}`")
                .with_help(format!("{help} (`grader doctor` lists them)"))
                .into()
        })
    }

    /// Returns the language of `extension`. An exact match takes precedence over a match in lower
    /// case, which distinguishes `.c` from `.C`.
    pub fn find_by_extension(&self, extension: &str) -> Option<&Language> {
        let find_language = |extension: &str| {
            let mut languages = self.0.iter();
            languages.find(|language| {
                language
                    .extensions
                    .iter()
                    .any(|candidate| candidate == extension)
            })
        };
        find_language(extension).or_else(|| find_language(&extension.to_lowercase()))
    }
}
