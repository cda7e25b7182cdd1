//! Precompiling `bits/stdc++.h`, which reduces C++ compile time to about a quarter.
//!
//! The precompiled header is used only for a single source that includes it before anything else.
//! GCC would also use it after a pragma, and the pragma would then not apply to the library. A
//! compilation that fails with it is repeated without it, so it never affects what compiles and
//! never appears in a message.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use blake3::Hash;
use bstr::ByteSlice;

use super::bounded_map::BoundedMap;
use super::build_inputs::{BINARY_NAME, BuildInputs, SandboxFileNames};
use super::cache::DiskCache;
use super::command::ResolvedCommand;
use super::compile::{self, CompilerRun};
use super::language::Language;
use super::toolchain::FileStamp;
use crate::sandbox::SandboxFactory;

const HEADER_NAME: &str = "bits/stdc++.h";
const PRECOMPILED_FILE_NAME: &str = "bits/stdc++.h.gch";
/// The file in a cache entry that holds the size and the dependencies of the precompiled header.
const STAMPS_FILE_NAME: &str = "stamps";

/// The number of ordinary compilations after which the header is precompiled, unless an earlier
/// process requested it. Precompiling costs about as much as two ordinary compilations.
const PRECOMPILE_THRESHOLD: usize = 4;

/// The maximum number of compile commands whose header state is retained.
const MAX_HEADER_STATES: usize = 64;

/// A precompiled header in the disk cache, locked against pruning.
struct PrecompiledHeader {
    directory: PathBuf,
    /// The system files that the header was compiled from.
    dependencies: Vec<FileStamp>,
    _lock: File,
}

/// The availability of the precompiled header for one compile command.
enum PrecompiledHeaderState {
    /// The header is not loaded, and this many compilations could have used it.
    Requested(usize),
    /// The header is being precompiled, or precompiling it failed.
    Unavailable,
    Ready(Arc<PrecompiledHeader>),
}

/// The state of the precompiled header for each compile command, by cache key.
#[derive(Default)]
pub struct PrecompiledHeaderCache(BoundedMap<Hash, PrecompiledHeaderState, MAX_HEADER_STATES>);

/// Compiles C++ sources with the precompiled header, and creates the header on demand.
pub struct PrecompilingCompiler<'a> {
    /// The factory for the compiler's sandboxes.
    pub sandbox_factory: &'a SandboxFactory,
    /// The cache that stores precompiled headers between processes.
    pub cache: &'a DiskCache,
    /// The precompiled headers that this process has requested.
    pub precompiled_headers: &'a PrecompiledHeaderCache,
}

impl PrecompilingCompiler<'_> {
    /// Compiles `inputs` with the precompiled header. Returns `None` if the header is inapplicable
    /// or unavailable, or if the compilation fails.
    pub fn compile_with_precompiled_header(
        &self,
        language: &Language,
        command: &ResolvedCommand,
        inputs: &BuildInputs,
    ) -> Option<CompilerRun> {
        let texts = &inputs.files.texts;
        let is_eligible =
            inputs.names.linked.is_empty() && !texts.keys().any(|name| name.ends_with(HEADER_NAME));
        let main_text = inputs.files.get_text(&inputs.names.main);
        (language.id == "cpp" && is_eligible && begins_with_header(main_text)).then_some(())?;
        let header = self.request_precompiled_header(language, command)?;
        let mut command = command.clone();
        let directory = header.directory.to_str()?;
        command
            .template
            .0
            .extend(["-isystem".into(), directory.into()]);
        command
            .path_policy
            .readable_paths
            .push(header.directory.clone());
        let mut compiler_run =
            compile::run_compiler(self.sandbox_factory, language, &command, texts).ok()?;
        (compiler_run.dependencies).retain(|stamp| !stamp.path.starts_with(directory));
        compiler_run
            .dependencies
            .extend_from_slice(&header.dependencies);
        compiler_run
            .describe_failure()
            .is_none()
            .then_some(compiler_run)
    }

    /// Counts a request for the header for `command`, and returns the header, loaded or precompiled
    /// on demand. Returns `None` if it is unavailable or [`PRECOMPILE_THRESHOLD`] is not yet
    /// reached.
    fn request_precompiled_header(
        &self,
        language: &Language,
        command: &ResolvedCommand,
    ) -> Option<Arc<PrecompiledHeader>> {
        let key = compile::compute_cache_key(language, command, &HEADER_NAME).ok()?;
        let mut states = self.precompiled_headers.0.lock();
        let state = states.get_or_insert_mut(key, || PrecompiledHeaderState::Requested(0));
        match state {
            PrecompiledHeaderState::Ready(header) => return Some(header.clone()),
            PrecompiledHeaderState::Unavailable => return None,
            PrecompiledHeaderState::Requested(0) if self.record_header_request(key) => {}
            PrecompiledHeaderState::Requested(PRECOMPILE_THRESHOLD..) => {}
            PrecompiledHeaderState::Requested(request_count) => {
                *request_count += 1;
                return None;
            }
        }
        // Other threads compile without the header while it is being precompiled. If it only has to
        // be loaded from the cache, the mutex stays locked and they wait.
        *state = PrecompiledHeaderState::Unavailable;
        let populate = |directory: &Path| self.precompile_header(language, command, directory);
        let is_valid = |directory: &Path| read_valid_dependencies(directory).is_some();
        let is_cached = is_valid(&self.cache.lease_entry_path(key));
        let retained_guard = is_cached.then_some(states);
        let (directory, _lock) = self
            .cache
            .lock_directory_entry(key, is_valid, populate)
            .ok()?;
        let header = Arc::new(PrecompiledHeader {
            dependencies: read_valid_dependencies(&directory)?,
            directory: fs::canonicalize(directory).ok()?,
            _lock,
        });
        let mut states = retained_guard.unwrap_or_else(|| self.precompiled_headers.0.lock());
        states.put(key, PrecompiledHeaderState::Ready(header.clone()));
        Some(header)
    }

    /// Records in the disk cache that the header `key` was requested. Returns true if an earlier
    /// process had already requested it.
    fn record_header_request(&self, key: Hash) -> bool {
        let marker_key = blake3::hash(key.as_bytes());
        let was_requested = self.cache.open_entry(marker_key).is_some();
        if !was_requested {
            let _ = self.cache.write_entry(marker_key, |_| Ok(()));
        }
        was_requested
    }

    /// Precompiles the header with `command`, and writes the cache entry's files to `directory`.
    fn precompile_header(
        &self,
        language: &Language,
        command: &ResolvedCommand,
        directory: &Path,
    ) -> Result<()> {
        let (mut command, main) = (command.clone(), String::from("all.hpp"));
        let texts = [(
            main.clone(),
            format!("#include <{HEADER_NAME}>\n").into_bytes(),
        )];
        command.template.0.push("-c".into());
        command.names = SandboxFileNames {
            main,
            ..SandboxFileNames::default()
        };
        let compiler_run =
            compile::run_compiler(self.sandbox_factory, language, &command, &texts.into())?;
        ensure!(
            compiler_run.describe_failure().is_none(),
            "{HEADER_NAME} does not compile"
        );
        fs::create_dir(directory.join("bits"))?;
        // This forwarding header serves a second `#include`, and a compiler that ignores the `.gch`
        // file.
        fs::write(
            directory.join(HEADER_NAME),
            format!("#include_next <{HEADER_NAME}>\n"),
        )?;
        let mut file = File::create(directory.join(PRECOMPILED_FILE_NAME))?;
        let size = io::copy(
            &mut compiler_run.sandbox.work_directory.open_file(BINARY_NAME)?,
            &mut file,
        )?;
        file.sync_data()?;
        let stamps = postcard::to_vec(&(size, compiler_run.dependencies))?;
        Ok(fs::write(directory.join(STAMPS_FILE_NAME), stamps)?)
    }
}

/// Returns the dependencies of the header in `directory`, or `None` if it is corrupt or out of
/// date.
fn read_valid_dependencies(directory: &Path) -> Option<Vec<FileStamp>> {
    let stamps = fs::read(directory.join(STAMPS_FILE_NAME)).ok()?;
    let (size, stamps): (u64, Vec<FileStamp>) = postcard::from_bytes(&stamps).ok()?;
    let is_valid = fs::metadata(directory.join(PRECOMPILED_FILE_NAME))
        .ok()?
        .len()
        == size;
    (is_valid && stamps.iter().all(FileStamp::is_current)).then_some(stamps)
}

/// Returns true if only comments and whitespace precede the `#include` of [`HEADER_NAME`] in
/// `text`.
fn begins_with_header(text: &[u8]) -> bool {
    let mut rest = text.trim_ascii_start();
    loop {
        let end = match rest {
            [b'/', b'/', ..] => rest.find_byteset(b"\r\n"),
            [b'/', b'*', comment @ ..] => comment.find("*/").map(|offset| offset + "/**/".len()),
            _ => break,
        };
        rest = rest[end.unwrap_or(rest.len())..].trim_ascii_start();
    }
    // A line continuation can move the end of a comment.
    let mut comments = text[..text.len() - rest.len()].split(|byte| b"\r\n".contains(byte));
    let is_spliced = comments.any(|line| {
        let line = line.trim_ascii_end();
        line.ends_with(b"\\") || line.ends_with(b"??/")
    });
    let include_target = (rest.strip_prefix(b"#"))
        .and_then(|rest| rest.trim_ascii_start().strip_prefix(b"include"))
        .map(<[u8]>::trim_ascii_start);
    let spellings = [format!("<{HEADER_NAME}>"), format!("\"{HEADER_NAME}\"")];
    !is_spliced
        && include_target.is_some_and(|include_target| {
            spellings
                .iter()
                .any(|spelling| include_target.starts_with_str(spelling))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_comments_may_precede_the_header() {
        for (text, expected) in [
            ("#include <bits/stdc++.h>", true),
            (" // a\n/* b\n*/ # include\"bits/stdc++.h\"", true),
            ("#pragma GCC optimize(3)\n#include <bits/stdc++.h>", false),
            ("// a \\\n#include <bits/stdc++.h>", false),
            ("/*/ #include <bits/stdc++.h>", false),
            ("#include <vector>", false),
        ] {
            assert_eq!(begins_with_header(text.as_bytes()), expected, "{text}");
        }
    }
}
