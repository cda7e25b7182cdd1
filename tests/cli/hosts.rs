//! Tests of hosts that lack a kernel feature or a resource, and of cleanup when the grader exits.

use std::fs;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

use crate::support::{
    CommandOutput, HostProfile, TestDirectory, join_verdicts, on_every_host, wait_until,
};

on_every_host!(
    killed_grader_leaves_no_processes_or_files,
    many_runs_leak_no_descriptors_processes_files_or_mounts
);

/// Creates a problem `suite` with one test, and its correct solution `echo`.
fn create_echo_problem(host: HostProfile) -> TestDirectory {
    let directory = TestDirectory::with_host(host);
    directory
        .write_script("echo", "cat")
        .write_test("suite/1", "7", "7");
    directory
}

#[test]
fn landlock_is_used_when_unshare_or_mount_is_denied() {
    for host in [HostProfile(&["no-namespaces"]), HostProfile(&["no-mounts"])] {
        let directory = create_echo_problem(host);
        let report = directory
            .run_grader("run -p suite echo --format json")
            .assert_exit_code(0)
            .parse_json();
        assert_eq!(report["isolation"], "landlock");
        directory
            .run_grader("run -p suite echo")
            .assert_stdout_contains("sandbox: Landlock");
    }
}

#[test]
fn missing_isolation_feature_is_named_in_the_error() {
    let hosts = [
        (
            HostProfile(&["no-namespaces", "no-landlock"]),
            "lacks Landlock",
        ),
        (HostProfile(&["no-ptrace"]), "ptrace"),
    ];
    for (host, expected_message) in hosts {
        let directory = create_echo_problem(host);
        directory
            .run_grader("run -p suite echo")
            .assert_error_contains(&[expected_message, "--no-sandbox"]);
        directory
            .run_grader("doctor")
            .assert_exit_code(1)
            .assert_stdout_contains(expected_message)
            .assert_stdout_contains("--no-sandbox");
        let unsandboxed_output =
            directory.run_grader("run -p suite echo --no-sandbox --format json");
        assert_eq!(
            unsandboxed_output.assert_exit_code(0).parse_json()["isolation"],
            "none"
        );
    }
}

#[test]
fn limits_are_enforced_without_the_sandbox() {
    let directory = TestDirectory::with_host(HostProfile(&["no-ptrace"]));
    directory.copy_from_repository("tests/fixtures/resource_probe.c", "resource_probe.c");
    for (index, action) in ["spin 5000", "fill 1024", "flood 1", "detach 1"]
        .iter()
        .enumerate()
    {
        directory.write_test(&format!("suite/{index}"), action, "ok");
    }
    let flags = "--no-sandbox --time-limit 500ms --memory-limit 32M --output-limit 8M";
    assert_eq!(
        join_verdicts(&directory.grade_submission(&format!("-p suite resource_probe.c {flags}"))),
        "TLE MLE OLE AC"
    );
}

#[test]
fn doctor_reports_isolation_and_toolchains() {
    let directory = TestDirectory::with_host(HostProfile(&["no-namespaces"]));
    directory.write_file(
        "grader.toml",
        "[languages.cobol]\nrun = 'no-such-tool {source}'",
    );
    let output = directory.run_grader("doctor");
    output
        .assert_exit_code(0)
        .assert_stdout_contains("cannot create a user namespace")
        .assert_stdout_contains("available, and used");
    output
        .assert_stdout_contains("rustc 1.")
        .assert_stdout_contains("`no-such-tool` is not installed");
}

#[test]
fn low_hard_stack_limit_warns_once() {
    let directory = create_echo_problem(HostProfile(&["small-stack"]));
    let output = directory
        .write_test("suite/2", "8", "8")
        .run_grader("run -p suite echo echo");
    assert_eq!(
        output
            .assert_exit_code(0)
            .stderr
            .matches("the stack cannot grow past 8 MiB")
            .count(),
        1
    );
}

#[test]
fn deleted_input_is_a_judge_error_for_that_test_only() {
    let directory = create_echo_problem(HostProfile::UNRESTRICTED);
    // The first run deletes the third test's input, before the grader prefetches it.
    let input = directory.get_path("suite/3.in");
    directory.write_script("echo", &format!("rm -f '{}'; cat", input.display()));
    let output = directory
        .write_test("suite/2", "", "")
        .write_test("suite/3", "", "")
        .write_test("suite/4", "", "")
        .run_grader("run -p suite echo -j 1 --no-sandbox --format json");
    assert_eq!(
        join_verdicts(&output.assert_exit_code(2).parse_json()["submissions"][0]),
        "AC AC JE AC"
    );
}

#[test]
fn report_write_to_a_full_disk_is_an_error() {
    let directory = create_echo_problem(HostProfile::UNRESTRICTED);
    directory
        .run_grader("run -p suite echo -o /dev/full")
        .assert_error_contains(&["No space left"]);
}

/// Returns the IDs of the processes whose `/proc/PID/{proc_file}` contains `marker`.
fn find_marked_processes(proc_file: &str, marker: &str) -> Vec<String> {
    let processes = fs::read_dir("/proc").unwrap().flatten();
    let has_marker = |process: &fs::DirEntry| {
        let contents = fs::read(process.path().join(proc_file)).unwrap_or_default();
        String::from_utf8_lossy(&contents).contains(marker)
    };
    let pids = processes
        .filter(has_marker)
        .map(|process| process.file_name());
    pids.map(|pid| pid.into_string().unwrap()).collect()
}

/// Returns a small number that distinguishes this test's processes from those of concurrent tests.
/// Also creates the empty directory `tmp`, for use as `TMPDIR`.
fn allocate_marker(directory: &TestDirectory) -> u32 {
    static NEXT_MARKER_INDEX: AtomicU32 = AtomicU32::new(0);
    fs::create_dir(directory.get_path("tmp")).unwrap();
    directory
        .host
        .transfer_ownership(&directory.get_path("tmp"));
    std::process::id() % 10_000 * 16 + NEXT_MARKER_INDEX.fetch_add(1, Ordering::Relaxed)
}

fn killed_grader_leaves_no_processes_or_files(mut directory: TestDirectory) {
    // A shell starts background jobs with SIGINT ignored, and the grader would inherit that.
    directory.host = directory.host.with_restriction("default-sigint");
    let marker = format!("40.{:07}", allocate_marker(&directory));
    directory.write_script(
        "spawn-sleep",
        &format!("touch file; setsid sleep {marker} & sleep {marker}"),
    );
    directory.write_test("suite/1", "", "");
    for signal in ["-INT", "-TERM", "-KILL"] {
        let mut command =
            directory.build_command("run -p suite spawn-sleep --time-limit 30s -o report");
        let command = command
            .env("TMPDIR", directory.get_path("tmp"))
            .stderr(Stdio::null());
        let mut grader = command.spawn().unwrap();
        wait_until("both sleep processes start", || {
            find_marked_processes("cmdline", &marker).len() >= 2
        });
        let kill_command = format!("kill {signal} {}", grader.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill_command])
                .status()
                .unwrap()
                .success()
        );
        assert!(!grader.wait().unwrap().success());
        wait_until("no process is left", || {
            find_marked_processes("cmdline", &marker).is_empty()
        });
        wait_until("no file is left", || {
            fs::read_dir(directory.get_path("tmp")).unwrap().count() == 0
        });
        assert!(!directory.get_path("report").exists());
    }
}

/// With a limit of 128 descriptors, leaking one per run would cause a judge error.
/// `GRADER_SOAK_RUNS` sets the number of runs.
fn many_runs_leak_no_descriptors_processes_files_or_mounts(mut directory: TestDirectory) {
    let run_count =
        std::env::var("GRADER_SOAK_RUNS").map_or(300, |run_count| run_count.parse().unwrap());
    let fast_cases = [
        ("no-op 0", "AC"),
        ("detach 40", "AC"),
        ("signal 9", "RE"),
        ("fill 1024", "MLE"),
        ("flood 1", "OLE"),
        ("nested-directories 20", "AC"),
        ("files 64", "OLE"),
        ("recurse 1024", "MLE"),
        ("answer-then-exit 3", "RE"),
    ];
    let slow_cases = [
        ("spin 5000", "TLE"),
        ("sleep 30", "TLE"),
        ("fork-until-error 500", "AC"),
    ];
    let select_case = |run_index: usize| {
        if run_index % 100 == 99 {
            slow_cases[run_index / 100 % 3]
        } else {
            fast_cases[run_index % fast_cases.len()]
        }
    };
    for run_index in 0..run_count {
        directory.write_test(
            &format!("suite/{run_index}"),
            select_case(run_index).0,
            "ok",
        );
    }
    directory.copy_from_repository("tests/fixtures/resource_probe.c", "resource_probe.c");
    directory.host = directory.host.with_restriction("few-descriptors");
    let initial_mounts = fs::read_to_string("/proc/self/mountinfo").unwrap();

    // The memory limit is also the stack limit in `/proc/PID/limits`, so a unique value identifies
    // this test's processes.
    let memory_limit_bytes = (20 << 20) + 1 + allocate_marker(&directory);
    let flags = format!(
        "--time-limit 300ms --memory-limit {memory_limit_bytes}B --output-limit 2M \
         -j 2 --format json"
    );
    let mut command = directory.build_command(&format!("run -p suite resource_probe.c {flags}"));
    let output = CommandOutput::from_command(command.env("TMPDIR", directory.get_path("tmp")), b"");
    let report = output.parse_json();
    for run_index in 0..run_count {
        let test = &report["submissions"][0]["tests"][run_index];
        assert_eq!(
            test["verdict"],
            select_case(run_index).1,
            "{}: {test}",
            select_case(run_index).0
        );
    }
    assert_eq!(
        find_marked_processes("limits", &format!(" {memory_limit_bytes} ")),
        [""; 0]
    );
    assert_eq!(fs::read_dir(directory.get_path("tmp")).unwrap().count(), 0);
    assert_eq!(
        fs::read_to_string("/proc/self/mountinfo").unwrap(),
        initial_mounts
    );
}
