//! Tests that `/tmp` and `/dev/shm` are usable, private to a run, and counted against its limits.

use std::path::Path;

use crate::support::{
    HostProfile, TestDirectory, collect_test_field, join_verdicts, on_every_host,
};

on_every_host!(
    temporary_files_semaphores_and_shared_memory_work,
    temporary_files_are_private_to_a_run,
    temporary_files_count_against_the_limits,
    denied_system_v_ipc_is_named_in_the_message,
);

/// Grades `fixtures/temporary_files.c` with one test for each of `actions`.
fn grade_actions(directory: &TestDirectory, actions: &[&str]) -> serde_json::Value {
    directory.copy_from_repository("tests/fixtures/temporary_files.c", "probe.c");
    for (index, action) in actions.iter().enumerate() {
        directory.write_test(&format!("suite/{index}"), action, "ok");
    }
    directory.grade_submission(
        "-p suite probe.c --jobs 1 --time-limit 10s --memory-limit 64M --output-limit 128M",
    )
}

fn temporary_files_semaphores_and_shared_memory_work(directory: TestDirectory) {
    let actions = [
        "tmpfile",
        "named-file",
        "semaphore",
        "shared-memory",
        "deleted-mapping",
        "unreadable-directory",
    ];
    let result = grade_actions(&directory, &actions);
    assert_eq!(
        join_verdicts(&result),
        actions.map(|_| "AC").join(" "),
        "{result}"
    );
}

fn temporary_files_are_private_to_a_run(directory: TestDirectory) {
    let name = format!(
        "private{}",
        directory.get_path("").file_name().unwrap().display()
    );
    let body = format!(
        "set -e; for d in /tmp /dev/shm; do [ ! -e $d/{name} ]; mkdir -p $d/{name}/a; echo ok > $d/{name}/a/b; done
         cp /tmp/{name}/a/b /tmp/{name}/c; chmod 400 /tmp/{name}/c; cd /tmp/{name}; cat c"
    );
    directory
        .write_script("leave-files", &body)
        .write_test("suite/1", "", "ok")
        .write_test("suite/2", "", "ok");
    let result = directory.grade_submission("-p suite leave-files --jobs 1 --time-limit 10s");
    assert_eq!(join_verdicts(&result), "AC AC", "{result}");
    for host_directory in ["/tmp", "/dev/shm"] {
        assert!(!Path::new(host_directory).join(&name).exists());
    }
}

fn temporary_files_count_against_the_limits(directory: TestDirectory) {
    let result = grade_actions(
        &directory,
        &["fill-tmpfiles", "fill-shared-memory", "tmpfile"],
    );
    assert_eq!(join_verdicts(&result), "OLE MLE AC", "{result}");
}

fn denied_system_v_ipc_is_named_in_the_message(directory: TestDirectory) {
    let result = grade_actions(&directory, &["system-v"]);
    assert!(
        collect_test_field(&result, "message")[0]
            .contains("the sandbox does not allow System V IPC"),
        "{result}"
    );
}

/// Without namespaces, the sandbox redirects `/tmp` by intercepting system calls, which adds CPU
/// time that is not the program's.
#[test]
fn timeout_under_path_redirection_is_a_judge_error() {
    let directory = TestDirectory::with_host(HostProfile(&["no-namespaces"]));
    directory.write_script(
        "many-syscalls",
        "echo > /tmp/file; exec timeout 20 dd if=/dev/zero of=/dev/null bs=1",
    );
    let result = directory
        .write_test("suite/1", "", "")
        .grade_submission("-p suite many-syscalls --time-limit 300ms");
    assert_eq!(result["verdict"], "JE", "{result}");
    assert!(
        collect_test_field(&result, "message")[0].contains("the sandbox cannot time"),
        "{result}"
    );
}

#[test]
#[ignore = "needs Python"]
fn python_multiprocessing_works_with_and_without_namespaces() {
    let source = "import multiprocessing\n\
        with multiprocessing.get_context('fork').Pool(2) as pool:\n    \
        print(sum(pool.map(abs, [-3, -4])))";
    for host in [HostProfile::UNRESTRICTED, HostProfile(&["no-namespaces"])] {
        let directory = TestDirectory::with_host(host);
        directory
            .write_file("a.py", source)
            .write_test("suite/1", "", "7");
        directory
            .run_grader("run -p suite a.py --time-limit 10s")
            .assert_exit_code(0);
    }
}
