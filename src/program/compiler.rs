//! [`Compiler`], which compiles a [`Source`] into a [`Program`] and caches the result.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use tracing::debug;

use super::build_cache::BuildCache;
use super::build_inputs::{BINARY_NAME, BuildInputs, SandboxFileNames};
use super::bundle::Bundle;
use super::cache::DiskCache;
use super::command::ResolvedCommand;
use super::compile::{self, CompilerRun};
use super::fault::attribute_to_problem;
use super::host_hashes::HostHashes;
use super::instance::Program;
use super::inventory::FileInventory;
use super::language::{Language, LanguageRegistry};
use super::precompiled::PrecompilingCompiler;
use super::read_policy::ReadScope;
use super::source::Source;
use super::template::{CommandTemplate, PlaceholderValues};
use super::tool_finder::ToolFinder;
use super::toolchain;
use crate::base::diagnostic::{Diagnostic, FaultKind, diagnostic};
use crate::base::text;
use crate::problem::{Problem, SourceSpec};
use crate::sandbox::{PathPolicy, SandboxFactory};

/// The result of a build that ran to completion.
pub enum BuildResult {
    /// The program was built and can be run.
    Ready(Arc<Program>),
    /// The source does not compile. Contains the compiler's messages, escaped for display.
    CompileError(String),
}

/// Recognises, fingerprints and builds programs. All threads of a command share one `Compiler`.
pub struct Compiler {
    /// The built-in and configured languages.
    pub languages: LanguageRegistry,
    /// The workspace's include directories, which the programs of every problem package may use.
    pub include_directories: Vec<PathBuf>,
    /// The factory for the sandboxes in which tools run.
    pub(super) sandbox_factory: Arc<SandboxFactory>,
    /// The on-disk cache of compiled programs.
    pub(super) cache: Arc<DiskCache>,
    /// The tests, programs and private paths that builds must not expose.
    pub(super) inventory: FileInventory,
    /// The installed compilers and interpreters.
    pub(super) tool_finder: ToolFinder,
    /// The memoized hashes of this machine's toolchains, libraries and headers.
    pub(super) host_hashes: HostHashes,
    /// The in-memory state of builds: memoized programs, build locks and precompiled headers.
    build_cache: BuildCache,
}

impl Compiler {
    /// Creates a compiler that stores its output in `cache`, and hides the cache's directory from
    /// programs.
    pub fn new(
        sandbox_factory: Arc<SandboxFactory>,
        cache: Arc<DiskCache>,
        languages: LanguageRegistry,
        mut inventory: FileInventory,
    ) -> Self {
        inventory.add_private_path(cache.get_directory());
        Self {
            languages,
            include_directories: Vec::new(),
            sandbox_factory,
            cache,
            inventory,
            tool_finder: ToolFinder::default(),
            host_hashes: HostHashes::default(),
            build_cache: BuildCache::default(),
        }
    }

    /// Detects the language of the file or directory that `source_spec` names.
    ///
    /// Fails with [`FaultKind::Submission`] if it is not a program, and with [`FaultKind::Host`] if
    /// the language's compiler or interpreter is not installed.
    pub fn recognise_source(&self, source_spec: &SourceSpec) -> Result<Source> {
        let mut extended_spec = source_spec.clone();
        if source_spec.package_root.is_some() {
            extended_spec
                .include_directories
                .extend_from_slice(&self.include_directories);
        }
        let source = Source::from_spec(extended_spec, &self.languages)?;
        (self.tool_finder.require_tools(&source.language))
            .with_context(|| format!("cannot run {}", source_spec.path.display()))?;
        Ok(source)
    }

    /// Builds a generator, validator, checker or interactor. A compile error is returned as an
    /// error. The result is memoized by `source_spec`, unless it is a [`FaultKind::Host`] failure.
    pub fn build_problem_program(&self, source_spec: &SourceSpec) -> Result<Arc<Program>> {
        self.build_memoized(source_spec, None)
    }

    /// Like [`Self::build_problem_program`], but applies the submission rules of `problem`.
    pub fn build_solver(
        &self,
        source_spec: &SourceSpec,
        problem: &Problem,
    ) -> Result<Arc<Program>> {
        self.build_memoized(source_spec, Some(problem))
    }

    /// Builds `source`, and makes [`Self::build_problem_program`] return it for `source_spec`.
    #[cfg(feature = "cluster")]
    pub fn register_problem_program(
        &self,
        source_spec: &SourceSpec,
        source: &Source,
    ) -> Result<()> {
        let program = (self.require_program(source))
            .map_err(|error| attribute_to_problem(Diagnostic::from(&error)))?;
        self.build_cache
            .register_program((source_spec.clone(), None), program);
        Ok(())
    }

    /// Builds a problem program, or returns the program or error from an earlier call. `problem` is
    /// set for a solver.
    fn build_memoized(
        &self,
        source_spec: &SourceSpec,
        problem: Option<&Problem>,
    ) -> Result<Arc<Program>> {
        let key = (
            source_spec.clone(),
            problem.map(|problem| problem.root.clone()),
        );
        let build = || {
            let mut source = self.recognise_source(source_spec)?;
            if let Some(problem) = problem {
                source = source.apply_submission_rules(problem)?;
                source.scope = ReadScope::Solver;
            }
            self.require_program(&source)
        };
        let result = self.build_cache.get_or_build_program(key, || {
            build().map_err(|error| attribute_to_problem(Diagnostic::from(&error)))
        });
        Ok(result?)
    }

    /// Like [`Self::build_program`], but returns a compile error as an error.
    pub fn require_program(&self, source: &Source) -> Result<Arc<Program>> {
        let display_path = source.path.display();
        match self.build_program(source)? {
            BuildResult::Ready(program) => Ok(program),
            BuildResult::CompileError(messages) if messages.contains("testlib.h: No such file") => {
                bail!(
                    diagnostic!(
                        "{display_path} includes testlib.h, which the grader does not ship"
                    )
                    .with_help(
                        "put a copy beside it, or name a directory that has one with \
                             `include = [\"…\"]` in grader.toml"
                    )
                )
            }
            BuildResult::CompileError(messages) => {
                let lines: Vec<_> = messages.lines().take(20).collect();
                bail!("{display_path} does not compile\n{}", lines.join("\n"))
            }
        }
    }

    /// Compiles `source`, or loads the result of an identical build from the cache.
    pub fn build_program(&self, source: &Source) -> Result<BuildResult> {
        let language = &source.language;
        let create_program = |bundle, inputs: &BuildInputs| {
            let (values, linked) = (inputs.values.clone(), Vec::new());
            let names = SandboxFileNames {
                linked,
                ..inputs.names.clone()
            };
            let run_command = self.resolve_command(language, &language.run, values, names)?;
            let mut program = Program::new(source.clone(), bundle, run_command, &inputs.runtime)?;
            if !source.is_native {
                program.inputs_hash = Some(self.hash_build_inputs(language, inputs)?);
            }
            Ok(BuildResult::Ready(Arc::new(program)))
        };
        if source.is_native {
            return create_program(
                Bundle::from_file(BINARY_NAME, source.open()?)?,
                &BuildInputs::default(),
            );
        }
        let inputs = self.gather_build_inputs(source)?;
        if let Some(message) = inputs.compile_error {
            return Ok(BuildResult::CompileError(message));
        }
        if language.compile.is_empty() {
            return create_program(Bundle::from_memory(&inputs.files.texts)?, &inputs);
        }
        let (values, names) = (&inputs.values, &inputs.names);
        let mut command =
            self.resolve_command(language, &language.compile, values.clone(), names.clone())?;
        command
            .values
            .set("dependencies", compile::DEPENDENCY_FILE_NAME);
        let texts = &inputs.files.texts;
        let key_inputs = (&names.main, &names.linked, texts, &inputs.optional_names);
        let key = compile::compute_cache_key(
            language,
            &command,
            &(key_inputs, self.hash_readable_paths(language)?),
        )?;
        let load_compiled_bundle = |bundle: Bundle| {
            let needs_binary = language
                .run
                .0
                .first()
                .is_some_and(|program| program == "{binary}");
            if needs_binary
                && bundle
                    .index
                    .parts
                    .iter()
                    .all(|part| part.name != BINARY_NAME)
            {
                let message = "the compiler made no executable".into();
                return Ok(BuildResult::CompileError(message));
            }
            create_program(bundle, &inputs)
        };
        let _build_lock = self.build_cache.lock_build(key);
        if let Some(bundle) = self.cache.open_entry(key).and_then(Bundle::open) {
            debug!(path = %source.path.display(), %key, "build cache hit");
            return load_compiled_bundle(bundle);
        }
        debug!(path = %source.path.display(), %key, "build cache miss");

        let precompiling_compiler = PrecompilingCompiler {
            sandbox_factory: &self.sandbox_factory,
            cache: &self.cache,
            precompiled_headers: &self.build_cache.precompiled_headers,
        };
        let compiler_run = match precompiling_compiler
            .compile_with_precompiled_header(language, &command, &inputs)
        {
            Some(compiler_run) => compiler_run,
            None => self.compile_with_optional_files(language, &command, &inputs)?,
        };
        if let Some(compile_error) = compiler_run.format_compile_error(&command, source) {
            let explanation = source.explain_hidden_file(compile_error.as_bytes(), texts.keys());
            let note = explanation.map_or_default(|explanation| format!("note: {explanation}\n"));
            return Ok(BuildResult::CompileError(note + &compile_error));
        }
        let bundle = self
            .cache
            .write_entry(key, |file| compiler_run.write_bundle(file))?;
        load_compiled_bundle(bundle)
    }

    /// Compiles without `inputs.optional_names` first, and with them only if that fails. A file
    /// such as `Stack.java` beside the source then never replaces the standard class of that name.
    fn compile_with_optional_files(
        &self,
        language: &Language,
        command: &ResolvedCommand,
        inputs: &BuildInputs,
    ) -> Result<CompilerRun> {
        if !inputs.optional_names.is_empty() {
            let mut texts = inputs.files.texts.clone();
            texts.retain(|name, _| !inputs.optional_names.contains(name));
            let compiler_run =
                compile::run_compiler(&self.sandbox_factory, language, command, &texts)?;
            if compiler_run.describe_failure().is_none() {
                return Ok(compiler_run);
            }
        }
        compile::run_compiler(
            &self.sandbox_factory,
            language,
            command,
            &inputs.files.texts,
        )
    }

    /// Fails if the compiler or interpreter of `language` is not installed.
    pub fn require_tools(&self, language: &Language) -> Result<()> {
        self.tool_finder.require_tools(language)
    }

    /// Runs the `version` command of `language` in a sandbox and returns its first line of output,
    /// or `found` if the language has no such command. Fails with [`FaultKind::Host`] if a tool is
    /// not installed or the command fails.
    pub fn query_tool_version(&self, language: &Language) -> Result<String> {
        self.tool_finder.require_tools(language)?;
        if language.version.is_empty() {
            return Ok("found".into());
        }
        let command = self.resolve_command(
            language,
            &language.version,
            PlaceholderValues::default(),
            SandboxFileNames::default(),
        )?;
        let tool_run =
            compile::run_compiler(&self.sandbox_factory, language, &command, &BTreeMap::new())?;
        let messages = text::escape_lines(&tool_run.messages);
        let first_line = messages.lines().next().unwrap_or_default();
        if tool_run.describe_failure().is_some() {
            bail!(
                diagnostic!("it fails in the sandbox: {first_line}")
                    .with_help("add the paths that it needs to `reads` in grader.toml")
                    .with_fault(FaultKind::Host)
            );
        }
        Ok(first_line.into())
    }

    /// Replaces the tool name in `template` with its path, and lists the paths that its sandbox
    /// exposes and hides. Fails if the tool is not installed.
    pub(super) fn resolve_command(
        &self,
        language: &Language,
        template: &CommandTemplate,
        values: PlaceholderValues,
        names: SandboxFileNames,
    ) -> Result<ResolvedCommand> {
        let mut template = template.clone();
        let read_patterns = language.reads.iter();
        let mut readable_paths: Vec<_> = read_patterns
            .flat_map(|pattern| toolchain::expand_pattern(pattern))
            .collect();
        if let Some(name) = template.get_tool_name() {
            let tool = self.tool_finder.find_tool(name)?;
            readable_paths.extend(tool.readable_paths);
            template.0[0] = tool.path;
        }
        let hidden_paths = self.inventory.list_secret_paths();
        Ok(ResolvedCommand {
            template,
            path_policy: PathPolicy {
                readable_paths,
                hidden_paths,
            },
            values,
            names,
        })
    }
}
