//! Test support: [`TestDirectory`] creates files and runs the grader in a temporary directory, and
//! [`CommandOutput`] makes assertions on the result.

mod host;

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

pub use host::HostProfile;
pub(crate) use host::on_every_host;

/// Returns the absolute path of `path`, which is relative to the repository root.
pub fn get_repository_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Polls `condition` until it is true. Panics with `description` after one minute.
#[track_caller]
pub fn wait_until(description: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(
            start.elapsed() < Duration::from_mins(1),
            "timed out waiting until {description}"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Sends `SIGINT` to `child`, as Ctrl-C does.
pub fn send_sigint(child: &Child) {
    kill_process(Pid::from_child(child), Signal::INT).unwrap();
}

/// Stops `child` with `SIGSTOP`, calls `action`, then resumes `child` with `SIGCONT`.
pub fn suspend_during(child: &Child, action: impl FnOnce()) {
    kill_process(Pid::from_child(child), Signal::STOP).unwrap();
    action();
    kill_process(Pid::from_child(child), Signal::CONT).unwrap();
}

/// A temporary directory in which a test writes files and runs the grader. It is deleted on drop.
/// File names passed to its methods are relative to it.
pub struct TestDirectory {
    root: TempDir,
    /// The restrictions under which the grader runs.
    pub host: HostProfile,
}

impl TestDirectory {
    /// Creates an empty directory whose commands run without restrictions.
    pub fn new() -> Self {
        Self::with_host(HostProfile::UNRESTRICTED)
    }

    /// Creates an empty directory whose commands run under the restrictions of `host`.
    pub fn with_host(host: HostProfile) -> Self {
        let root = tempfile::tempdir().unwrap();
        host.transfer_ownership(root.path());
        Self { root, host }
    }

    /// Returns the absolute path of `name`.
    pub fn get_path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    /// Writes the file `name`, creating its parent directories. The user who runs the grader owns
    /// them all.
    pub fn write_file(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.get_path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        let path_and_parents = path
            .ancestors()
            .take_while(|path| *path != self.root.path());
        path_and_parents.for_each(|path| self.host.transfer_ownership(path));
        self
    }

    /// Returns the contents of the UTF-8 file `name`.
    pub fn read_file(&self, name: &str) -> String {
        fs::read_to_string(self.get_path(name)).unwrap()
    }

    /// Writes the file `name` with mode 0755.
    pub fn write_executable(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        self.write_file(name, contents);
        fs::set_permissions(self.get_path(name), Permissions::from_mode(0o755)).unwrap();
        self
    }

    /// Writes an executable `/bin/sh` script whose commands are `body`.
    pub fn write_script(&self, name: &str, body: &str) -> &Self {
        self.write_executable(name, format!("#!/bin/sh\n{body}\n"))
    }

    /// Writes `input` to `{stem}.in` and `answer` to `{stem}.ans`.
    pub fn write_test(
        &self,
        stem: &str,
        input: impl AsRef<[u8]>,
        answer: impl AsRef<[u8]>,
    ) -> &Self {
        self.write_file(&format!("{stem}.in"), input);
        self.write_file(&format!("{stem}.ans"), answer)
    }

    /// Copies the repository's file or directory `source_path` to `target_path`, recursively.
    pub fn copy_from_repository(&self, source_path: &str, target_path: &str) -> &Self {
        if get_repository_path(source_path).is_file() {
            return self.write_file(
                target_path,
                fs::read(get_repository_path(source_path)).unwrap(),
            );
        }
        for entry in fs::read_dir(get_repository_path(source_path)).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            self.copy_from_repository(
                &format!("{source_path}/{name}"),
                &format!("{target_path}/{name}"),
            );
        }
        self
    }

    /// Returns a command that runs the grader in this directory, with the cache of `self.host` and
    /// without the color and GitHub Actions variables. `arguments` is split by shell quoting rules.
    pub fn build_command(&self, arguments: &str) -> Command {
        // With a handler here, a child has the default SIGINT action even if the tests ignore it.
        static SIGINT_HANDLER: std::sync::Once = std::sync::Once::new();
        SIGINT_HANDLER.call_once(|| {
            let always_true = std::sync::Arc::new(true.into());
            signal_hook::flag::register_conditional_default(libc::SIGINT, always_true).unwrap();
        });
        let mut command = self.host.build_command(env!("CARGO_BIN_EXE_grader"));
        command.args(shlex::split(arguments).unwrap());
        command.current_dir(self.root.path());
        command.env(
            "GRADER_CACHE_DIR",
            self.host.get_cache_directory(self.root.path()),
        );
        for variable in [
            "NO_COLOR",
            "CLICOLOR_FORCE",
            "GITHUB_ACTIONS",
            "GITHUB_STEP_SUMMARY",
        ] {
            command.env_remove(variable);
        }
        command
    }

    /// Runs the grader with `arguments` and empty standard input, and waits for it to exit.
    pub fn run_grader(&self, arguments: &str) -> CommandOutput {
        CommandOutput::from_command(&mut self.build_command(arguments), b"")
    }

    /// Runs `grader run --format json {arguments}` and returns the first submission's result,
    /// whatever the exit code.
    pub fn grade_submission(&self, arguments: &str) -> Value {
        self.run_grader(&format!("run --format json {arguments}"))
            .parse_json()["submissions"][0]
            .take()
    }
}

/// Returns the test verdicts of the JSON result `submission`, joined by spaces, such as `AC WA`.
pub fn join_verdicts(submission: &Value) -> String {
    collect_test_field(submission, "verdict").join(" ")
}

/// Returns the string `field` of each test in the JSON result `submission`.
pub fn collect_test_field<'a>(submission: &'a Value, field: &str) -> Vec<&'a str> {
    let tests = submission["tests"].as_array().unwrap().iter();
    tests.map(|test| test[field].as_str().unwrap()).collect()
}

/// The exit code and captured streams of a finished command.
#[derive(Debug)]
pub struct CommandOutput {
    /// The exit code, or `None` if a signal killed the process.
    pub exit_code: Option<i32>,
    /// The captured standard output.
    pub stdout: String,
    /// The captured standard error.
    pub stderr: String,
}

impl CommandOutput {
    /// Runs `command` to completion with `input` as its standard input.
    pub fn from_command(command: &mut Command, input: &[u8]) -> Self {
        let piped_command = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = piped_command.stderr(Stdio::piped()).spawn().unwrap();
        // The write fails if the child exits without reading its input.
        let _ = child.stdin.take().unwrap().write_all(input);
        let output = child.wait_with_output().unwrap();
        Self {
            exit_code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Asserts that the command exited with `expected_code`.
    #[track_caller]
    pub fn assert_exit_code(&self, expected_code: i32) -> &Self {
        assert_eq!(self.exit_code, Some(expected_code), "{self}");
        self
    }

    /// Asserts that stdout contains `text`.
    #[track_caller]
    pub fn assert_stdout_contains(&self, text: &str) -> &Self {
        assert!(self.stdout.contains(text), "missing {text:?} in\n{self}");
        self
    }

    /// Asserts that neither stdout nor stderr contains `text`.
    #[track_caller]
    pub fn assert_output_excludes(&self, text: &str) -> &Self {
        let is_present = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(!is_present, "unexpected {text:?} in\n{self}");
        self
    }

    /// Asserts that the exit code is 2, stdout is empty, and stderr contains each of `texts`.
    #[track_caller]
    pub fn assert_error_contains(&self, texts: &[&str]) -> &Self {
        assert_eq!(self.assert_exit_code(2).stdout, "", "{self}");
        for text in texts {
            assert!(self.stderr.contains(text), "missing {text:?} in\n{self}");
        }
        self
    }

    /// Parses stdout as JSON. Panics with the whole output if it is invalid.
    #[track_caller]
    pub fn parse_json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in\n{self}"))
    }
}

impl std::fmt::Display for CommandOutput {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{}{}[exit {:?}]",
            self.stdout, self.stderr, self.exit_code
        )
    }
}
