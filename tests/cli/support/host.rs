//! Simulation of restricted hosts. `fixtures/host.c` applies the restrictions to one process tree.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use super::get_repository_path;

const TARGET_TMPDIR: &str = env!("CARGO_TARGET_TMPDIR");
/// The user and group ID of `nobody`.
const NOBODY_ID: u32 = 65534;

/// The executable compiled from `fixtures/host.c` on first use.
static WRAPPER_PATH: LazyLock<PathBuf> = LazyLock::new(|| {
    // Compile to a unique name and rename, since test processes may run concurrently.
    let temporary_path = Path::new(TARGET_TMPDIR).join(format!("host-{}", std::process::id()));
    let mut gcc = Command::new("gcc");
    gcc.arg(get_repository_path("tests/fixtures/host.c"))
        .arg("-o")
        .arg(&temporary_path);
    assert!(gcc.status().unwrap().success());
    let wrapper_path = temporary_path.with_file_name("host");
    std::fs::rename(temporary_path, &wrapper_path).unwrap();
    wrapper_path
});

/// A simulated host: the names of the restrictions that `fixtures/host.c` applies.
#[derive(Clone, Copy)]
pub struct HostProfile(pub &'static [&'static str]);

impl HostProfile {
    /// The real host, with no restriction added.
    pub const UNRESTRICTED: Self = Self(&[]);

    /// Returns this profile with `restriction` added.
    pub fn with_restriction(self, restriction: &'static str) -> Self {
        Self([self.0, &[restriction]].concat().leak())
    }

    /// Returns true if the grader runs as `nobody`.
    fn changes_user(self) -> bool {
        self.0.contains(&"unprivileged-user")
    }

    /// Returns a command that runs the executable at the path `program` under these restrictions.
    /// For `nobody`, it also replaces `PATH` and `HOME`.
    pub fn build_command(self, program: &str) -> Command {
        if self.0.is_empty() {
            return Command::new(program);
        }
        let mut command = Command::new(&*WRAPPER_PATH);
        command.args(self.0).args(["--", program]);
        if self.changes_user() {
            command
                .env("PATH", "/usr/bin:/bin")
                .env("HOME", "/nonexistent");
        }
        command
    }

    /// Makes the user who runs the grader the owner of `path`, so that a denied access is due to
    /// the sandbox and not to file permissions.
    pub fn transfer_ownership(self, path: &Path) {
        if self.changes_user() {
            std::os::unix::fs::chown(path, Some(NOBODY_ID), Some(NOBODY_ID)).unwrap();
        }
    }

    /// Returns the value for `GRADER_CACHE_DIR`. Tests with the same profile share a cache, so that
    /// a fixture is compiled once; an unprivileged user gets one inside `test_root`.
    pub fn get_cache_directory(self, test_root: &Path) -> PathBuf {
        match self.changes_user() {
            true => test_root.join(".cache"),
            false => Path::new(TARGET_TMPDIR)
                .join(["cache"].iter().chain(self.0).copied().collect::<String>()),
        }
    }
}

/// Generates four tests from each function that takes a `TestDirectory`: as the current user and as
/// an unprivileged user, each with and without user namespaces.
macro_rules! on_every_host {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use crate::support::{HostProfile, TestDirectory};

            #[test]
            fn unrestricted() {
                super::$test(TestDirectory::new());
            }

            #[test]
            fn without_namespaces() {
                super::$test(TestDirectory::with_host(HostProfile(&["no-namespaces"])));
            }

            #[test]
            #[ignore = "needs root, to change user"]
            fn as_unprivileged_user() {
                super::$test(TestDirectory::with_host(HostProfile(&["unprivileged-user"])));
            }

            #[test]
            #[ignore = "needs root, to change user"]
            fn as_unprivileged_user_without_namespaces() {
                let host = HostProfile(&["unprivileged-user", "no-namespaces"]);
                super::$test(TestDirectory::with_host(host));
            }
        }
    )*};
}
pub(crate) use on_every_host;
