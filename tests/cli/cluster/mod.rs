//! Tests of `grader contest --cluster` and `grader worker` against a real `nats-server`, and the
//! helpers that manage those processes.

mod connection;
mod fault_tolerance;
mod grading;

use std::fs::{self, File};
use std::net::TcpListener;
use std::process::{Child, Command};

use crate::support::{TestDirectory, wait_until};

/// A child process whose stdout and stderr are redirected to files. It is killed when dropped.
struct BackgroundProcess {
    child: Child,
    /// Holds the redirected streams and, for a worker, the cache.
    directory: TestDirectory,
}

impl BackgroundProcess {
    /// Starts `command` with its stdout in the file `out` and its stderr in the file `log`, both in
    /// `directory`.
    fn spawn(command: &mut Command, directory: TestDirectory) -> Self {
        let create_file = |name| File::create(directory.get_path(name)).unwrap();
        let child = command
            .stdout(create_file("out"))
            .stderr(create_file("log"))
            .spawn()
            .unwrap();
        Self { child, directory }
    }

    fn read_stderr(&self) -> String {
        self.directory.read_file("log")
    }

    /// Blocks until the stderr of the process contains `text`.
    #[track_caller]
    fn wait_for_stderr(&self, text: &str) -> &Self {
        let description = format!("stderr contains {text:?}");
        wait_until(&description, || self.read_stderr().contains(text));
        self
    }

    /// Returns the number of jobs that this worker has started, according to its log.
    fn count_started_jobs(&self) -> usize {
        self.read_stderr().matches("Judging").count()
    }

    /// Waits for the process to exit, asserts that its code is `expected_code`, and returns its
    /// stdout.
    #[track_caller]
    fn wait_for_exit(&mut self, expected_code: i32) -> String {
        wait_until("the process exits", || {
            self.child.try_wait().unwrap().is_some()
        });
        assert_eq!(
            self.child.wait().unwrap().code(),
            Some(expected_code),
            "{}",
            self.read_stderr()
        );
        self.directory.read_file("out")
    }
}

impl Drop for BackgroundProcess {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("---\n{}", self.read_stderr());
        }
    }
}

/// A `nats-server` that listens on a free loopback port.
struct NatsServer {
    /// Setting this to `None` kills the server.
    process: Option<BackgroundProcess>,
    port: u16,
    /// Holds `server.conf` and the JetStream directory `store`. It outlives a restart.
    data_directory: TestDirectory,
}

impl NatsServer {
    /// Starts a server with JetStream enabled and no authentication.
    fn new() -> Self {
        Self::with_config("jetstream {}")
    }

    /// Starts a server with the configuration `config`, adding `store_dir` to its `jetstream`
    /// block.
    fn with_config(config: &str) -> Self {
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let data_directory = TestDirectory::new();
        data_directory.write_file(
            "server.conf",
            config.replace("jetstream {", "jetstream { store_dir: store\n"),
        );
        let mut server = Self {
            process: None,
            port,
            data_directory,
        };
        server.start_process();
        server
    }

    /// Starts or restarts the server process, and waits until it accepts connections.
    fn start_process(&mut self) {
        let mut command = Command::new("nats-server");
        command.args([
            "-c",
            "server.conf",
            "-a",
            "127.0.0.1",
            "-p",
            &self.port.to_string(),
        ]);
        let process = BackgroundProcess::spawn(
            command.current_dir(self.data_directory.get_path("")),
            TestDirectory::new(),
        );
        self.process
            .insert(process)
            .wait_for_stderr("Server is ready");
    }

    fn format_cluster_flag(&self) -> String {
        format!("--cluster nats://127.0.0.1:{}", self.port)
    }

    /// Starts a single-job worker in a new directory, and waits until it is ready.
    fn spawn_worker(&self, flags: &str) -> BackgroundProcess {
        self.spawn_worker_in(TestDirectory::new(), flags)
    }

    /// Starts a single-job worker whose cache is in `directory`, and waits until it is ready.
    fn spawn_worker_in(&self, directory: TestDirectory, flags: &str) -> BackgroundProcess {
        let mut command = directory.build_command(&format!(
            "worker -j 1 {} {flags}",
            self.format_cluster_flag()
        ));
        let worker = BackgroundProcess::spawn(
            command.env("GRADER_CACHE_DIR", directory.get_path("cache")),
            directory,
        );
        worker.wait_for_stderr("is ready");
        worker
    }

    /// Starts `grader contest` on the contest `c` in `directory`. It prints the standings as CSV.
    fn spawn_coordinator(&self, directory: &TestDirectory, flags: &str) -> BackgroundProcess {
        let arguments = format!(
            "contest c --format csv {} {flags}",
            self.format_cluster_flag()
        );
        BackgroundProcess::spawn(
            &mut directory.build_command(&arguments),
            TestDirectory::new(),
        )
    }

    /// Returns the number of JetStream streams in the store directory of the server.
    fn count_streams(&self) -> usize {
        fs::read_dir(self.data_directory.get_path("store/jetstream/$G/streams"))
            .map_or(0, Iterator::count)
    }
}

/// Runs the contest `c` without a cluster, with results in `local`, and returns the CSV standings.
fn run_local_contest(directory: &TestDirectory, flags: &str) -> String {
    let output = directory.run_grader(&format!("contest c --format csv --results local {flags}"));
    output.assert_exit_code(0).stdout.clone()
}

/// Creates the contest `c` for the problem `tests`, with contestants `s0`, `s1` and so on. Each job
/// takes about 1 s and prints over 1 MB. Even-numbered contestants fail the second test.
fn create_slow_contest(contestant_count: usize) -> TestDirectory {
    let directory = TestDirectory::new();
    let answer: String = (1..=200_000).map(|number| format!("{number}\n")).collect();
    directory
        .write_test("tests/1", "0\n", &answer)
        .write_test("tests/2", "1\n", &answer);
    for index in 0..contestant_count {
        let body = format!(
            "read test; sleep 0.5; [ $test -le {} ] && seq 200000 # {index}",
            index % 2
        );
        directory.write_script(&format!("c/s{index}"), &body);
    }
    directory
}
