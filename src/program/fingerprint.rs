//! Fingerprints: the hashes by which all caches and stored results detect that a program has
//! changed.
//!
//! A fingerprint covers the program's files, its commands, its toolchain, and the files that its
//! language's `reads` patterns match. It is computed without compiling, and does not depend on the
//! source's path.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use blake3::Hash;
use bstr::ByteSlice;
use walkdir::WalkDir;

use super::build_inputs::BuildInputs;
use super::compiler::Compiler;
use super::host_hashes::ToolchainIdentity;
use super::instance::Program;
use super::language::Language;
use super::name_tokens;
use super::source::Source;
use super::template::CommandTemplate;
use super::toolchain::{self, FileStamp};
use crate::base::diagnostic::{DiagnosticResult, FaultKind};
use crate::base::files;

/// Increment this whenever the grader would build or run an unchanged program with a different
/// result, so that stored results are judged again.
const FINGERPRINT_VERSION: u32 = 2;

/// The directories in which a user may have installed a header such as `testlib.h`.
const SYSTEM_INCLUDE_DIRECTORIES: [&str; 2] = ["/usr/local/include", "/usr/include"];

/// The maximum number of entries under a language's `reads` paths that are checked for changes.
const MAX_READABLE_ENTRY_COUNT: usize = 50_000;

impl Compiler {
    /// Returns a hash that changes whenever the behaviour of `source` may have changed. A defect in
    /// the source fails with [`FaultKind::Submission`], and a broken toolchain with
    /// [`FaultKind::Host`].
    pub fn compute_fingerprint(&self, source: &Source) -> Result<Hash> {
        let inputs_hash = match source.is_native {
            true => blake3::Hasher::new()
                .update_reader(source.open()?)?
                .finalize(),
            false => {
                self.hash_build_inputs(&source.language, &self.gather_build_inputs(source)?)?
            }
        };
        self.add_host_hashes(&source.language, inputs_hash)
    }

    /// Returns the fingerprint of the files that `program` was built from. The first call computes
    /// and memoizes it, which may run the language's `version` command, or hash a native
    /// executable.
    pub fn get_fingerprint(&self, program: &Program) -> Result<Hash> {
        if let Some(fingerprint) = program.fingerprint.get() {
            return Ok(*fingerprint);
        }
        let fingerprint = match program.inputs_hash {
            Some(inputs_hash) => self.add_host_hashes(&program.source.language, inputs_hash)?,
            None => self.compute_fingerprint(&program.source)?,
        };
        Ok(*program.fingerprint.get_or_init(|| fingerprint))
    }

    /// Returns the part of a fingerprint that depends on the program's files and commands.
    pub(super) fn hash_build_inputs(
        &self,
        language: &Language,
        inputs: &BuildInputs,
    ) -> Result<Hash> {
        let commands = (&language.compile, &language.run, &language.environment);
        files::hash_value(&(commands, inputs, self.hash_system_headers(language, inputs)))
    }

    /// Completes a fingerprint by combining `inputs_hash` with the toolchain and the `reads` files.
    fn add_host_hashes(&self, language: &Language, inputs_hash: Hash) -> Result<Hash> {
        let toolchain = self
            .identify_toolchain(language)
            .with_fault(FaultKind::Host)?;
        let readable_paths = self.hash_readable_paths(language)?;
        files::hash_value(&(FINGERPRINT_VERSION, inputs_hash, toolchain, readable_paths))
    }

    /// Discards the memoized hashes of this machine's libraries and headers.
    pub fn invalidate_host_file_hashes(&self) {
        self.host_hashes.readable_paths.lock().clear();
        self.host_hashes.system_headers.lock().clear();
    }

    /// Returns the version and the executable hashes of the tools of `language`. The result is
    /// cached in memory and on disk.
    pub fn identify_toolchain(&self, language: &Language) -> Result<ToolchainIdentity> {
        let commands = [&language.compile, &language.run].into_iter();
        let names: Vec<_> = commands
            .filter_map(CommandTemplate::get_tool_name)
            .map(String::from)
            .collect();
        let mut toolchains = self.host_hashes.toolchains.lock();
        if let Some((_, toolchain)) = toolchains.get(&names) {
            return Ok(toolchain.clone());
        }
        let paths = names
            .iter()
            .map(|name| Ok(self.tool_finder.find_tool(name)?.path));
        let paths: Vec<_> = paths.collect::<Result<_>>()?;
        // Settings that replace a compiler may leave a `version` command whose tool is absent.
        let version_tool = language
            .version
            .get_tool_name()
            .and_then(|name| self.tool_finder.find_tool(name).ok());
        let version_path = version_tool.map(|tool| tool.path);
        let stamps = paths
            .iter()
            .chain(&version_path)
            .map(|path| FileStamp::from_path(path));
        let key = files::hash_value(&("toolchain", stamps.collect::<Vec<_>>(), &language.version))?;
        let cached_bytes = self.cache.read_entry(key);
        let toolchain = match cached_bytes.and_then(|bytes| postcard::from_bytes(&bytes).ok()) {
            Some(toolchain) => toolchain,
            None => {
                let hashes = paths.iter().map(|path| files::hash_file(Path::new(path)));
                let version = version_path.map(|_| self.query_tool_version(language));
                let toolchain = ToolchainIdentity {
                    hashes: hashes.collect::<Result<_>>()?,
                    version: version.transpose()?.unwrap_or_default(),
                };
                let bytes = postcard::to_vec(&toolchain)?;
                // If the cache is not writable, the next process computes the identity again.
                let _ = self
                    .cache
                    .write_entry(key, |mut file| Ok(file.write_all(&bytes)?));
                toolchain
            }
        };
        toolchains.put(names, (language.clone(), toolchain.clone()));
        Ok(toolchain)
    }

    /// Hashes the [`FileStamp`]s of the files that the `reads` patterns of `language` match, except
    /// in `/etc` and in the paths that sandboxes hide. The result is memoized.
    pub(super) fn hash_readable_paths(&self, language: &Language) -> Result<String> {
        let mut hashes = self.host_hashes.readable_paths.lock();
        if let Some(hash) = hashes.get(&language.reads) {
            return Ok(hash.clone());
        }
        let patterns = language
            .reads
            .iter()
            .filter(|pattern| !pattern.starts_with("/etc/"));
        let roots = patterns
            .flat_map(|pattern| toolchain::expand_pattern(pattern))
            .flat_map(fs::canonicalize);
        let secret_paths = std::cell::LazyCell::new(|| {
            BTreeSet::from_iter(
                self.inventory
                    .list_secret_paths()
                    .iter()
                    .flat_map(fs::canonicalize),
            )
        });
        let entries = roots.flat_map(|root| {
            WalkDir::new(root)
                .sort_by_file_name()
                .into_iter()
                .filter_entry(|entry| {
                    !files::is_ignored_name(&files::get_file_name(entry.path()))
                        && !secret_paths.contains(entry.path())
                        || entry.depth() == 0
                })
        });
        let entries = entries.flatten().take(MAX_READABLE_ENTRY_COUNT);
        let stamps = entries
            .filter(|entry| !entry.file_type().is_dir())
            .map(|entry| FileStamp::from_path(&entry.path().to_string_lossy()));
        let hash = files::hash_value_hex(&stamps.collect::<Vec<_>>())?;
        hashes.put(language.reads.clone(), hash.clone());
        Ok(hash)
    }

    /// Returns, for each header that a C or C++ program's `#include` lines name, its hash in each
    /// of [`SYSTEM_INCLUDE_DIRECTORIES`], or `None` where it is absent. The hashes are memoized.
    fn hash_system_headers(
        &self,
        language: &Language,
        inputs: &BuildInputs,
    ) -> Vec<[Option<String>; 2]> {
        let texts = inputs
            .files
            .texts
            .values()
            .filter(|_| language.is_c_family());
        let lines = texts
            .flat_map(|text| text.lines())
            .filter(|line| line.contains_str("include"));
        let names = lines
            .flat_map(name_tokens::split_names)
            .filter_map(|name| name.to_str().ok());
        let mut hashes = self.host_hashes.system_headers.lock();
        let hash_header = |name: &str| {
            let hash_files = || {
                SYSTEM_INCLUDE_DIRECTORIES
                    .map(|directory| files::hash_file(&Path::new(directory).join(name)).ok())
            };
            hashes
                .get_or_insert(blake3::hash(name.as_bytes()), hash_files)
                .clone()
        };
        names
            .filter(|name| name.contains(".h"))
            .map(hash_header)
            .collect()
    }
}
