//! Serializing a source for a cluster worker, which treats it as untrusted.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::compiler::Compiler;
use super::host_hashes::ToolchainIdentity;
use super::language::Language;
use super::read_policy::ReadScope;
use super::source::{InMemorySource, Source};
use super::template::CommandTemplate;
use crate::base::{files, text};
use crate::problem::SourceSpec;
use crate::sandbox;

/// A source with all of its files and its toolchain requirement.
#[derive(Serialize, Deserialize)]
pub struct SerializedSource {
    name: String,
    requirement: ToolchainRequirement,
    in_memory: InMemorySource,
}

/// A language, and the exact toolchain that its programs must be built and run with.
#[derive(Serialize, Deserialize)]
pub struct ToolchainRequirement(Language, ToolchainIdentity);

impl Compiler {
    /// Reads all files of `source` into a value that can be sent to another machine.
    pub fn serialize_source(&self, source: &Source) -> Result<SerializedSource> {
        let read_file = || -> Result<_> {
            let mut file = Vec::new();
            source.open()?.read_to_end(&mut file)?;
            Ok(file)
        };
        Ok(SerializedSource {
            name: files::get_file_name(&source.path),
            requirement: ToolchainRequirement(
                source.language.clone(),
                self.identify_toolchain(&source.language)?,
            ),
            in_memory: InMemorySource {
                build_inputs: (!source.is_native)
                    .then(|| self.gather_build_inputs(source))
                    .transpose()?,
                file: source.is_file().then(read_file).transpose()?,
            },
        })
    }

    /// Converts `serialized` to an in-memory source. Fails unless this machine meets its toolchain
    /// requirement.
    pub fn deserialize_source(&self, serialized: SerializedSource) -> Result<Source> {
        self.check_toolchain_requirement(&serialized.requirement)?;
        Ok(Source {
            path: text::escape_nonprintable(serialized.name).into(),
            language: serialized.requirement.0,
            is_native: serialized.in_memory.build_inputs.is_none(),
            source_spec: SourceSpec::default(),
            scope: ReadScope::ContestEntry,
            overlays: Vec::new(),
            module_hints: Vec::new(),
            in_memory: Some(Arc::new(serialized.in_memory)),
        })
    }

    /// Returns a requirement for each toolchain that this compiler has identified so far.
    pub fn list_toolchain_requirements(&self) -> Vec<ToolchainRequirement> {
        // Sorted by tool names, so that the manifest does not depend on the order of use.
        let toolchains = self.host_hashes.toolchains.lock();
        let toolchains: BTreeMap<_, _> = toolchains.iter().collect();
        (toolchains.into_values().cloned())
            .map(|(language, toolchain)| ToolchainRequirement(language, toolchain))
            .collect()
    }

    /// Fails unless this machine has the required toolchain, and its settings allow the language.
    pub fn check_toolchain_requirement(
        &self,
        ToolchainRequirement(language, expected): &ToolchainRequirement,
    ) -> Result<()> {
        self.check_language_allowed(language)?;
        let (name, actual) = (&language.name, self.identify_toolchain(language)?);
        ensure!(
            actual.version == expected.version,
            "its {name} is `{}`, and the contest's is `{}`",
            actual.version,
            expected.version
        );
        ensure!(
            actual == *expected,
            "its {name} has the contest's version, but is a different build"
        );
        Ok(())
    }

    /// Fails if `language` uses a tool or a `reads` path that no local language exposes. A language
    /// determines what its sandbox can read, so an untrusted one must not widen that.
    fn check_language_allowed(&self, language: &Language) -> Result<()> {
        let iter_local_languages = || self.languages.get_all().iter();
        for tool in iter_tools(language) {
            let is_public = !tool.contains('/')
                || sandbox::is_system_path(Path::new(tool)) && !tool.contains("..");
            ensure!(
                is_public
                    || iter_local_languages()
                        .flat_map(iter_tools)
                        .any(|local_tool| local_tool == tool),
                "{} needs {tool}, which no language in this machine's grader.toml runs",
                language.name
            );
        }
        for path in &language.reads {
            ensure!(
                iter_local_languages().any(|local_language| local_language.reads.contains(path)),
                "{} needs {path}, which no language in this machine's grader.toml reads",
                language.name
            );
        }
        Ok(())
    }
}

/// Iterates over the tools of the `compile`, `run` and `version` commands of `language`.
fn iter_tools(language: &Language) -> impl Iterator<Item = &str> {
    let commands = [&language.compile, &language.run, &language.version];
    commands
        .into_iter()
        .filter_map(CommandTemplate::get_tool_name)
}
