//! Tests that resource limits inherited by the grader (`ulimit`) never affect a score.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{
    CommandOutput, HostProfile, TestDirectory, collect_test_field, join_verdicts,
};

/// One host for each isolation mode: namespaces and Landlock.
const ISOLATION_HOSTS: [HostProfile; 2] =
    [HostProfile::UNRESTRICTED, HostProfile(&["no-namespaces"])];

/// Grades `fixtures/resource_probe.c` on `host`, with one test for each of `actions`.
fn grade_actions(host: HostProfile, actions: &[&str]) -> serde_json::Value {
    let directory = TestDirectory::with_host(host);
    directory.copy_from_repository("tests/fixtures/resource_probe.c", "resource_probe.c");
    for (index, action) in actions.iter().enumerate() {
        directory.write_test(&format!("suite/{index}"), action, "ok");
    }
    directory.grade_submission("-p suite resource_probe.c --time-limit 10s")
}

#[test]
fn soft_resource_limit_is_raised() {
    for host in ISOLATION_HOSTS {
        let result = grade_actions(
            host.with_restriction("soft-address-space"),
            &["reserve 4096"],
        );
        assert_eq!(result["verdict"], "AC", "{result}");
    }
}

#[test]
fn hard_resource_limit_makes_only_related_failures_judge_errors() {
    for (restriction, action, resource) in [
        ("small-stack", "recurse 40", "stack size"),
        ("small-address-space", "reserve 4096", "address space"),
        ("small-files", "flood 1", "file size"),
        ("short-cpu-time", "spin 4000", "CPU time"),
    ] {
        for host in ISOLATION_HOSTS {
            let result = grade_actions(
                host.with_restriction(restriction),
                &[action, "write-to-address 0", "no-op 0"],
            );
            assert_eq!(join_verdicts(&result), "JE RE AC", "{result}");
            let expected = format!("hard limit on {resource}");
            assert!(
                collect_test_field(&result, "message")[0].contains(&expected),
                "{result}"
            );
        }
    }
}

#[test]
fn contest_does_not_store_a_failure_caused_by_a_hard_limit() {
    let mut directory = TestDirectory::with_host(HostProfile(&["small-stack"]));
    directory
        .copy_from_repository("tests/fixtures/resource_probe.c", "c/ann.c")
        .write_test("suite/1", "recurse 40", "ok");
    directory
        .run_grader("contest c -p suite --time-limit 10s --format csv")
        .assert_exit_code(2)
        .assert_stdout_contains(",ann,JE,");
    directory.host = HostProfile::UNRESTRICTED;
    assert_eq!(
        directory.run_standings("c -p suite --time-limit 10s"),
        "1,ann,100,100"
    );
}

#[test]
#[ignore = "needs root, to change user"]
fn hard_process_limit_is_a_judge_error_and_soft_limit_is_raised() {
    for host in ISOLATION_HOSTS {
        let mut directory = TestDirectory::new();
        directory.write_script(
            "c/ann",
            "set -e; for i in $(seq 40); do sleep 20 & done; echo ok",
        );
        directory
            .write_file("c/bo.c", "#include <stdio.h>\nint main() { puts(\"ok\"); }")
            .write_test("suite/1", "", "ok");
        fs::set_permissions(directory.get_path(""), PermissionsExt::from_mode(0o777)).unwrap();
        let mut run_contest = |restriction| {
            directory.host = host
                .with_restriction("unique-user")
                .with_restriction(restriction);
            let mut command = directory.build_command(&format!(
                "contest c -p suite -j 1 --time-limit 10s --format csv --results {restriction}"
            ));
            CommandOutput::from_command(
                command
                    .env("GRADER_CACHE_DIR", format!("{restriction}-cache"))
                    .env("PATH", "/usr/bin:/bin"),
                b"",
            )
        };
        run_contest("few-processes")
            .assert_exit_code(2)
            .assert_stdout_contains("1,bo,100,100\r\n,ann,JE,");
        run_contest("soft-processes")
            .assert_exit_code(0)
            .assert_stdout_contains("1,ann,100,100\r\n1,bo,100,100");
    }
}
