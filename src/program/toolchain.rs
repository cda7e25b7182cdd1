//! Locating an installed compiler or interpreter and the paths that it needs to read, and detecting
//! changes to files.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::base::diagnostic::diagnostic;
use crate::base::{files, text};
use crate::sandbox::{self, host};

/// How to resolve a shim, the wrapper that a version manager such as pyenv installs for a tool: the
/// tool's name, the arguments that print its real location, and the suffix to append to that
/// output.
///
/// These commands run outside the sandbox, so they are fixed here and cannot come from settings.
const SHIM_QUERIES: &[(&str, &[&str], &str)] = &[
    ("python", &["-Ic", "import sys; print(sys.executable)"], ""),
    ("pypy", &["-Ic", "import sys; print(sys.executable)"], ""),
    ("rustc", &["--print", "sysroot"], "/bin/rustc"),
    ("node", &["-p", "process.execPath"], ""),
    ("go", &["env", "GOROOT"], "/bin/go"),
];

/// The entries of an installation prefix that a sandbox may read. Others may be unrelated files.
const INSTALLATION_ENTRIES: &[&str] = &[
    "bin",
    "lib",
    "lib64",
    "libexec",
    "include",
    "conf",
    "release",
    "pyvenv.cfg",
    "x86_64-conda-linux-gnu",
    "aarch64-conda-linux-gnu",
];

/// The additional entries for Go, which compiles its standard library from source.
const GO_INSTALLATION_ENTRIES: &[&str] = &["src", "pkg", "go.env", "VERSION"];

/// A snapshot of a file's metadata, which detects a change without reading the file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileStamp {
    /// The path of the file.
    pub path: String,
    /// The size, modification time (seconds and nanoseconds) and inode; `None` if the file is
    /// absent.
    metadata: Option<(u64, i64, i64, u64)>,
}

impl FileStamp {
    /// Records the current metadata of the file at `path`.
    pub fn from_path(path: &str) -> Self {
        let metadata = fs::metadata(path).ok();
        Self {
            path: path.into(),
            metadata: metadata.map(|metadata| {
                (
                    metadata.len(),
                    metadata.mtime(),
                    metadata.mtime_nsec(),
                    metadata.ino(),
                )
            }),
        }
    }

    /// Returns true if the file's metadata still equals this snapshot.
    pub fn is_current(&self) -> bool {
        *self == Self::from_path(&self.path)
    }
}

/// A compiler or interpreter on this machine.
#[derive(Clone, Debug)]
pub struct InstalledTool {
    /// The absolute path of the executable.
    pub path: String,
    /// The executable and the parts of its installation, which its sandbox must expose.
    pub readable_paths: Vec<PathBuf>,
}

impl InstalledTool {
    /// Looks up `name` on the `PATH`, and resolves a version manager's shim to the real executable.
    pub fn find(name: &str) -> Result<Self> {
        let tool_path = which::which(name).map_err(|_| {
            diagnostic!("`{name}` is not installed, or not on the PATH")
                .with_help("install it; `grader doctor` shows what was found")
        })?;
        let path = resolve_parent_components(&resolve_shim(std::path::absolute(tool_path)?)?);
        let real_path = fs::canonicalize(&path)?;
        let mut readable_paths = vec![path.clone()];
        for executable in [&path, &real_path] {
            readable_paths.extend(list_installation_paths(executable));
        }
        let path = path.to_string_lossy().into_owned();
        Ok(Self {
            path,
            readable_paths,
        })
    }
}

/// Canonicalizes `path` up to its last `..`, since a sandbox lacks the directories before it.
pub fn resolve_parent_components(path: &Path) -> PathBuf {
    let resolved = path
        .ancestors()
        .find(|ancestor| ancestor.ends_with(".."))
        .and_then(|prefix| {
            Some(
                fs::canonicalize(prefix)
                    .ok()?
                    .join(path.strip_prefix(prefix).ok()?),
            )
        });
    resolved.unwrap_or_else(|| path.into())
}

/// Returns the real executable if `tool_path` is a shim such as rustup's or pyenv's, and otherwise
/// `tool_path`. A shim is resolved by running it outside the sandbox; see [`SHIM_QUERIES`].
fn resolve_shim(tool_path: PathBuf) -> Result<PathBuf> {
    let name = files::get_file_name(&tool_path);
    let family = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let query = SHIM_QUERIES.iter().find(|query| query.0 == family);
    let Some((_, arguments, suffix)) = query else {
        return Ok(tool_path);
    };
    let real_path = fs::canonicalize(&tool_path)?;
    let mut head = Vec::new();
    File::open(&real_path)?.take(4).read_to_end(&mut head)?;
    let is_real_tool =
        host::has_elf_magic(&head) && files::get_file_name(&real_path).starts_with(family);
    if is_real_tool && !real_path.with_file_name("rustup").exists() {
        return Ok(tool_path);
    }
    // Runs in `/`, so that no project's toolchain file affects the result.
    let mut command = Command::new(&tool_path);
    let output = command
        .args(*arguments)
        .current_dir("/")
        .stdin(Stdio::null());
    let output = output
        .output()
        .with_context(|| format!("cannot run {}", tool_path.display()))?;
    ensure!(
        output.status.success(),
        "{} does not work: {}",
        tool_path.display(),
        text::truncate_end(&text::escape_lines(&output.stderr), 500)
    );
    Ok(format!("{}{suffix}", String::from_utf8_lossy(&output.stdout).trim()).into())
}

/// Returns the [`INSTALLATION_ENTRIES`] of the prefix whose `bin` contains `executable`. Returns
/// none for a system path, or for a prefix that contains the home directory.
fn list_installation_paths(executable: &Path) -> Vec<PathBuf> {
    let bin = executable.parent().filter(|bin| bin.ends_with("bin"));
    let Some(prefix) = bin.and_then(Path::parent) else {
        return Vec::new();
    };
    let contains_home = dirs::home_dir().is_some_and(|home| home.starts_with(prefix));
    if contains_home || sandbox::is_system_path(executable) {
        return Vec::new();
    }
    let go_entries = GO_INSTALLATION_ENTRIES
        .iter()
        .filter(|_| executable.ends_with("go"));
    let entries = INSTALLATION_ENTRIES.iter().chain(go_entries);
    entries.map(|entry| prefix.join(entry)).collect()
}

/// Returns the paths that match `pattern`, whose last component may end in `*`. A pattern without
/// that `*` is returned as it is, even if it does not exist.
pub fn expand_pattern(pattern: &str) -> Vec<PathBuf> {
    let Some((directory, name_prefix)) = pattern
        .strip_suffix('*')
        .and_then(|prefix| prefix.rsplit_once('/'))
    else {
        return vec![pattern.into()];
    };
    let entries = fs::read_dir(format!("{directory}/"))
        .into_iter()
        .flatten()
        .flatten();
    let entries =
        entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(name_prefix));
    entries.map(|entry| entry.path()).collect()
}
