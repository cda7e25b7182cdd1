//! Tests that programs at or beyond a resource limit get the expected verdict and message.

use serde_json::Value;

use crate::support::{HostProfile, TestDirectory, on_every_host};

on_every_host!(
    time_limits_are_enforced,
    signals_and_nonzero_exits_are_runtime_errors,
    memory_limit_is_enforced,
    memory_limit_includes_children_shared_mappings_and_socket_buffers,
    peak_memory_is_measured_per_run,
    output_limit_applies_to_streams_and_files,
    large_input_and_output_are_accepted,
    process_count_is_limited_and_detached_children_do_not_block,
);

/// Limits for tests that reach the time limit or exit at once.
const SHORT_TIME_FLAGS: &str = "--time-limit 500ms --memory-limit 64MiB --output-limit 32MiB";

/// Limits for tests that are not about time. Page faults can be slow on a virtual machine.
const LONG_TIME_FLAGS: &str = "--time-limit 5s --memory-limit 64MiB --output-limit 32MiB";

/// Grades `fixtures/resource_probe.c` with `flags` on each `(action, verdict, message substring)`
/// in `cases`, asserts the verdict and message, and returns the tests' JSON results.
#[track_caller]
fn assert_probe_verdicts(
    directory: &TestDirectory,
    flags: &str,
    cases: &[(&str, &str, &str)],
) -> Vec<Value> {
    directory.copy_from_repository("tests/fixtures/resource_probe.c", "resource_probe.c");
    for (index, (action, ..)) in cases.iter().enumerate() {
        directory.write_test(&format!("suite/{index}"), action, "ok\n");
    }
    let result = directory.grade_submission(&format!("-p suite resource_probe.c {flags}"));
    let tests = result["tests"].as_array().unwrap();
    assert_eq!(tests.len(), cases.len());
    for (test, (action, verdict, message)) in tests.iter().zip(cases) {
        let action = action.lines().next().unwrap();
        assert_eq!(
            test["verdict"], *verdict,
            "{action}: {test} {}",
            result["message"]
        );
        assert!(
            test["message"].as_str().unwrap().contains(message),
            "{action}: {test}"
        );
    }
    tests.clone()
}

fn time_limits_are_enforced(directory: TestDirectory) {
    let tests = assert_probe_verdicts(
        &directory,
        SHORT_TIME_FLAGS,
        &[
            ("spin 5000", "TLE", "CPU time"),
            ("answer-then-spin 5000", "TLE", "CPU time"),
            ("spin 700", "TLE", "CPU time"),
            ("spin-in-threads 250", "TLE", "CPU time"),
            ("spin-in-orphans 250", "TLE", "CPU time"),
            ("sleep 30", "TLE", "wall clock ran out"),
            ("stop 0", "TLE", "idle"),
            ("spin-in-child 200", "AC", ""),
        ],
    );
    // The CPU limit must kill the program long before its 5 s loop ends.
    assert!(
        tests[0]["cpu_ms"].as_f64().unwrap() < 1000.0,
        "{}",
        tests[0]
    );
    let child_cpu_ms = tests[7]["cpu_ms"].as_f64().unwrap();
    assert!(
        (200.0..400.0).contains(&child_cpu_ms),
        "child CPU time must be counted once, cpu_ms = {child_cpu_ms}"
    );
    assert_eq!(tests[7]["close"], false);
}

/// A result is marked `close` if its CPU time is 0.9 to 1.2 times the limit. The program measures
/// CPU time itself, so on any machine it exceeds the limit and ends 0.5 s below that upper bound.
#[test]
fn cpu_time_just_over_the_limit_is_marked_close() {
    let tests = assert_probe_verdicts(
        &TestDirectory::new(),
        "--time-limit 3s",
        &[("spin 3100", "TLE", "")],
    );
    assert_eq!(tests[0]["close"], true);
}

#[test]
fn timeout_is_remeasured_with_one_job() {
    let directory = TestDirectory::new();
    let marker = directory.get_path("marker").display().to_string();
    // The script is slow only on its first run, which simulates a transient load on the host.
    let body =
        format!("[ -e {marker} ] && exit; touch {marker}; exec timeout 20 sha256sum /dev/zero");
    directory
        .write_script("slow-once", &body)
        .write_test("suite/1", "", "");
    let result =
        directory.grade_submission("-p suite slow-once --jobs 1 --time-limit 300ms --no-sandbox");
    assert_eq!(result["verdict"], "AC", "{result}");
}

#[test]
fn subsecond_time_limit_is_not_rounded_up() {
    let cases = [
        ("spin 5000", "TLE", "100 ms"),
        ("spin 140", "TLE", ""),
        ("spin 40", "AC", ""),
    ];
    let tests = assert_probe_verdicts(&TestDirectory::new(), "--time-limit 100ms", &cases);
    assert!(tests[0]["cpu_ms"].as_f64().unwrap() < 400.0, "{}", tests[0]);
}

#[test]
fn run_queue_wait_is_excluded_from_wall_time() {
    // With 32 jobs on one or two cores, each run takes longer than the 1.6 s wall limit.
    assert_probe_verdicts(
        &TestDirectory::new(),
        "--time-limit 300ms --jobs 32",
        &[("spin 150", "AC", ""); 32],
    );
}

/// The 16 runs need 3.2 s of one core in total, and the wall limit of each is 2 s.
#[test]
fn run_queue_wait_of_exited_children_is_excluded_from_wall_time() {
    let directory = TestDirectory::with_host(HostProfile(&["one-core"]));
    let cases = [("spin-in-sequential-children 40", "AC", ""); 16];
    assert_probe_verdicts(&directory, &format!("{SHORT_TIME_FLAGS} --jobs 16"), &cases);
}

fn signals_and_nonzero_exits_are_runtime_errors(directory: TestDirectory) {
    assert_probe_verdicts(
        &directory,
        SHORT_TIME_FLAGS,
        &[
            ("signal 9", "RE", "SIGKILL"),
            ("signal 6", "RE", "SIGABRT"),
            ("signal 24", "RE", "SIGXCPU"),
            ("signal 25", "RE", "SIGXFSZ"),
            ("signal 13", "RE", "SIGPIPE"),
            ("answer-then-exit 3", "RE", "exit status 3"),
            ("answer-then-exit 127", "RE", "exit status 127"),
            ("write-to-address 0", "RE", "killed by SIGSEGV"),
        ],
    );
}

fn memory_limit_is_enforced(directory: TestDirectory) {
    let tests = assert_probe_verdicts(
        &directory,
        LONG_TIME_FLAGS,
        &[
            ("fill 1024", "MLE", "64 MiB"),
            ("fill-in-steps 1024", "MLE", ""),
            ("fill-global 0", "MLE", ""),
            ("fill 65", "MLE", ""),
            ("recurse 1024", "MLE", "stack overflow"),
            ("fill 60", "AC", ""),
            ("reserve 4096", "AC", ""),
            ("recurse 40", "AC", ""),
            ("fill-then-fork 40", "AC", ""),
        ],
    );
    for test in &tests[..3] {
        assert!(
            test["memory_kib"].as_u64().unwrap() < 256 << 10,
            "killed too far above the memory limit: {test}"
        );
    }
}

fn memory_limit_includes_children_shared_mappings_and_socket_buffers(directory: TestDirectory) {
    assert_probe_verdicts(
        &directory,
        LONG_TIME_FLAGS,
        &[
            ("fill-in-children 30", "MLE", ""),
            ("fill-without-main-thread 256", "MLE", ""),
            ("fill-shared-mapping 256", "MLE", ""),
            ("fill-dev-zero-mapping 256", "MLE", ""),
            ("fill-socket-buffers 0", "MLE", ""),
        ],
    );
}

fn peak_memory_is_measured_per_run(directory: TestDirectory) {
    let cases = ["pad-output 30", "no-op 0", "fill 60", "no-op 0"].map(|action| (action, "AC", ""));
    let tests = assert_probe_verdicts(&directory, &format!("{LONG_TIME_FLAGS} --jobs 1"), &cases);
    let get_memory_mib = |index: usize| tests[index]["memory_kib"].as_u64().unwrap() >> 10;
    assert!(
        get_memory_mib(1) < 6 && get_memory_mib(2) >= 60 && get_memory_mib(3) < 6,
        "{tests:?}"
    );
}

/// With far more jobs than cores, some processes are sampled before `exec`, while they still share
/// the launcher's memory.
#[test]
fn memory_before_exec_is_not_charged_to_the_program() {
    let flags = "--time-limit 5s --memory-limit 6MiB --jobs 32";
    assert_probe_verdicts(&TestDirectory::new(), flags, &[("no-op 0", "AC", ""); 2000]);
}

fn output_limit_applies_to_streams_and_files(directory: TestDirectory) {
    assert_probe_verdicts(
        &directory,
        LONG_TIME_FLAGS,
        &[
            ("flood 1", "OLE", "32 MiB"),
            ("flood 2", "OLE", "32 MiB"),
            ("one-large-file 512", "OLE", "files"),
            ("files 512", "OLE", "files"),
            ("deleted-files 200", "OLE", "files"),
            ("mapped-files 200", "OLE", "files"),
            ("files-in-unreadable-directory 200", "OLE", "files"),
            ("empty-files 20000", "OLE", "4096 files"),
            ("nested-directories 20000", "OLE", "4096 files"),
            ("files 30", "AC", ""),
            ("nested-directories 100", "AC", ""),
        ],
    );
}

fn large_input_and_output_are_accepted(directory: TestDirectory) {
    let append_padding =
        |action, input_mib: usize| format!("{action}\n{}", "1\n".repeat(input_mib << 19));
    let inputs = [("read-stdin 0", 200), ("no-op 0", 10), ("pad-output 1", 1)];
    let inputs = inputs.map(|(action, input_mib)| append_padding(action, input_mib));
    assert_probe_verdicts(
        &directory,
        LONG_TIME_FLAGS,
        &inputs.each_ref().map(|input| (input.as_str(), "AC", "")),
    );
}

fn process_count_is_limited_and_detached_children_do_not_block(directory: TestDirectory) {
    let actions = [
        "detach 30",
        "fork-until-error 500",
        "zombies-until-error 500",
        "no-op 0",
    ];
    assert_probe_verdicts(
        &directory,
        &format!("{LONG_TIME_FLAGS} --jobs 1"),
        &actions.map(|action| (action, "AC", "")),
    );
}
