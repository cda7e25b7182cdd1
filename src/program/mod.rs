//! Building programs and running them in sandboxes.
//!
//! [`Compiler`] recognises a file or directory as a [`Source`], collects its files, and compiles
//! them into a [`Program`] through the [`DiskCache`]. A [`ProgramInstance`] is a program that is
//! installed in one sandbox.

mod bounded_map;
mod build_cache;
mod build_inputs;
mod bundle;
mod cache;
mod command;
mod compile;
mod compiler;
mod compiler_rules;
mod fault;
mod fingerprint;
mod gather;
mod hidden_files;
mod host_hashes;
mod instance;
mod instance_cache;
mod inventory;
mod invocation;
mod java;
mod language;
mod language_detection;
mod library;
mod name_tokens;
mod precompiled;
mod python;
mod read_policy;
#[cfg(feature = "cluster")]
pub mod serialized_source;
mod source;
mod source_files;
mod submission_module;
mod template;
#[cfg(test)]
mod tests;
mod tokens;
mod tool_finder;
mod toolchain;

pub use cache::{DiskCache, release_cache_leases};
pub use compiler::{BuildResult, Compiler};
pub use fault::attribute_to_problem;
pub use instance::{Program, ProgramInstance};
pub use instance_cache::InstanceCache;
pub use inventory::FileInventory;
pub use invocation::{Invocation, InvocationResult};
pub use language::{Language, LanguageRegistry, LanguageSettings};
pub use read_policy::is_header;
pub use source::Source;
pub use source_files::{DOCUMENT_EXTENSIONS, MAX_SOURCE_SIZE, list_files};
pub use toolchain::FileStamp;
