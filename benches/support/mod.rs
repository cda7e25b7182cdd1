//! The scratch directory and the timing functions that all benchmarks share.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

/// A benchmark's scratch directory, in which its commands run. It is removed when dropped.
pub struct Bench {
    directory: TempDir,
}

/// Returns the absolute form of `path`, which is relative to the repository root.
pub fn get_repository_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

impl Bench {
    /// Creates an empty scratch directory.
    pub fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        Self { directory }
    }

    /// Returns the path of `name` in the scratch directory.
    pub fn get_path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    /// Writes `contents` to `name` in the scratch directory, creating its parent directories.
    pub fn write_file(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.get_path(name).parent().unwrap()).unwrap();
        fs::write(self.get_path(name), contents).unwrap();
    }

    /// Compiles the repository's C or C++ file `source` to an executable named after its stem.
    pub fn compile_source(&self, source: &str) {
        let source = get_repository_path(source);
        let compiler = if source.extension().unwrap() == "c" {
            "gcc"
        } else {
            "g++"
        };
        let mut command = self.build_command(&format!("{compiler} -O2 -w -o"));
        assert_exit_code(0, command.arg(source.file_stem().unwrap()).arg(&source));
    }

    /// Parses `command_line` into a command that runs in the scratch directory. The argument
    /// `grader` is replaced by the path of the binary.
    pub fn build_command(&self, command_line: &str) -> Command {
        let argv = shlex::split(command_line).unwrap().into_iter();
        let mut argv = argv.map(|argument| match argument.as_str() {
            "grader" => env!("CARGO_BIN_EXE_grader").into(),
            _ => argument,
        });
        let mut command = Command::new(argv.next().unwrap());
        command.args(argv).current_dir(self.directory.path());
        // Cargo's library path would slow the start of every unsandboxed program.
        command
            .env_remove("LD_LIBRARY_PATH")
            .env("GRADER_CACHE_DIR", self.get_path("cache"));
        command
    }

    /// Runs `command_line` and asserts that it exits with 0, or with 1 if it starts with `!`.
    pub fn run_command(&self, command_line: &str) {
        match command_line.strip_prefix('!') {
            Some(command_line) => assert_exit_code(1, &mut self.build_command(command_line)),
            None => assert_exit_code(0, &mut self.build_command(command_line)),
        }
    }

    /// Writes `test_count` tests to `directory`. Each expects the sum of two numbers.
    pub fn write_sum_tests(&self, directory: &str, test_count: usize) {
        for test in 0..test_count {
            self.write_file(&format!("{directory}/{test}.in"), format!("{test} 1\n"));
            self.write_file(
                &format!("{directory}/{test}.ans"),
                format!("{}\n", test + 1),
            );
        }
    }

    /// Runs `command_line` once, and prints its wall time and its last sampled peak memory. Asserts
    /// that it exits with 0.
    pub fn measure_time_and_memory(&self, label: &str, command_line: &str) {
        let (start_time, mut peak_kib) = (Instant::now(), 0.0);
        let mut command = self.build_command(command_line);
        let mut child = command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        while child.try_wait().unwrap().is_none() {
            let status =
                fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
            let peak_text = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
            peak_kib = peak_text.map_or(peak_kib, |peak_text| {
                peak_text.trim_end_matches("kB").trim().parse().unwrap()
            });
            std::thread::sleep(Duration::from_millis(5));
        }
        assert!(child.wait().unwrap().success(), "{command_line}");
        let (time_ms, peak_mib) = (
            start_time.elapsed().as_secs_f64() * 1000.0,
            peak_kib / 1024.0,
        );
        println!("  {label:<44} {time_ms:>9.1} ms {peak_mib:>6.1} MiB");
    }

    /// Runs `grader run` with `arguments`, and returns the JSON tests of the first submission.
    pub fn grade_submission(&self, arguments: &str) -> Vec<Value> {
        let output = self
            .build_command(&format!("grader run --format json {arguments}"))
            .output();
        let mut report: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
        serde_json::from_value(report["submissions"][0]["tests"].take()).unwrap()
    }

    /// Runs each `(label, command_line)` once untimed and then `round_count` times, and prints its
    /// median time and the ratio of that to the first command's.
    ///
    /// The commands are interleaved, so that a temporary slowdown of the machine affects them all.
    pub fn compare_commands(
        &self,
        title: &str,
        round_count: usize,
        commands: &[(impl AsRef<str>, impl AsRef<str>)],
    ) {
        // An untimed round warms the caches.
        commands
            .iter()
            .for_each(|(_, command_line)| self.run_command(command_line.as_ref()));
        self.time_interleaved(title, round_count, commands);
    }

    /// Like [`Self::compare_commands`], but runs each command once, with no warm-up. This suits
    /// commands that take minutes or need cold caches.
    pub fn compare_commands_once(
        &self,
        title: &str,
        commands: &[(impl AsRef<str>, impl AsRef<str>)],
    ) {
        self.time_interleaved(title, 1, commands);
    }

    /// Implements [`Self::compare_commands`], without the untimed round.
    fn time_interleaved(
        &self,
        title: &str,
        round_count: usize,
        commands: &[(impl AsRef<str>, impl AsRef<str>)],
    ) {
        let mut times = vec![Vec::new(); commands.len()];
        for _ in 0..round_count {
            for (times, (_, command_line)) in times.iter_mut().zip(commands) {
                let start_time = Instant::now();
                self.run_command(command_line.as_ref());
                times.push(start_time.elapsed().as_secs_f64() * 1000.0);
            }
        }
        let medians: Vec<_> = times.iter().map(|times| compute_median(times)).collect();
        println!("{title}");
        for ((label, _), time_ms) in commands.iter().zip(&medians) {
            let label = label.as_ref();
            println!(
                "  {label:<44} {time_ms:>9.1} ms {:>6.2}x",
                time_ms / medians[0]
            );
        }
    }
}

/// Returns the median of `values`: the upper one if their count is even.
pub fn compute_median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[sorted.len() / 2]
}

/// Runs `command`, and panics with its output unless it exits with `expected_code`.
fn assert_exit_code(expected_code: i32, command: &mut Command) {
    let output = command.output().unwrap();
    let format_output = || {
        [&output.stdout, &output.stderr]
            .map(|bytes| String::from_utf8_lossy(bytes))
            .concat()
    };
    assert_eq!(
        output.status.code(),
        Some(expected_code),
        "{command:?}: {}",
        format_output()
    );
}
