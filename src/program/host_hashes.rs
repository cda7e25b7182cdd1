//! The parts of a fingerprint that depend on this machine: toolchains, libraries and headers.

use blake3::Hash;
use serde::{Deserialize, Serialize};

use super::bounded_map::BoundedMap;
use super::language::Language;

const MAX_CACHED_LANGUAGES: usize = 256;
const MAX_CACHED_HEADERS: usize = 4096;

/// Identifies the exact build of a language's compiler and interpreter.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolchainIdentity {
    /// The first line that the `version` command prints; empty if its tool is not installed.
    pub version: String,
    /// The hash of each tool's executable.
    pub hashes: Vec<String>,
}

/// Memoizes the machine-dependent parts of fingerprints.
#[derive(Default)]
pub struct HostHashes {
    /// Maps a list of tool names to their identity and to one language that uses them.
    pub(super) toolchains:
        BoundedMap<Vec<String>, (Language, ToolchainIdentity), MAX_CACHED_LANGUAGES>,
    /// Maps the `reads` patterns of a language to a hash of the matching files' metadata.
    pub(super) readable_paths: BoundedMap<Vec<String>, String, MAX_CACHED_LANGUAGES>,
    /// Maps a header name to the header's hash in each system include directory that has it. The
    /// name is hashed too, since a submission controls its length.
    pub(super) system_headers: BoundedMap<Hash, [Option<String>; 2], MAX_CACHED_HEADERS>,
}
