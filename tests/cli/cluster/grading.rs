//! Tests of grading on a healthy cluster: results, large transfers and worker compatibility.

use std::fs;

use serde_json::Value;

use super::{NatsServer, TestDirectory, create_slow_contest, run_local_contest};
use crate::contest::find_submission;
use crate::support::{HostProfile, send_sigint};

/// Returns the name, verdict, score, message and compiler of every test and submission in the JSON
/// standings `report`, as one string each.
fn collect_results(report: &Value) -> Vec<String> {
    let rows = report["standings"].as_array().unwrap().iter();
    let submissions = rows.flat_map(|row| row["submissions"].as_array().unwrap());
    let results = submissions.flat_map(|submission| {
        submission["tests"]
            .as_array()
            .unwrap()
            .iter()
            .chain([submission])
    });
    let fields = ["name", "verdict", "score", "message", "compiler"];
    results
        .map(|result| format!("{:?}", fields.map(|field| &result[field])))
        .collect()
}

#[test]
#[ignore = "needs nats-server"]
fn cluster_results_match_local_results_for_every_problem_type_and_are_reused() {
    let (directory, server) = (TestDirectory::new(), NatsServer::new());
    directory
        .add_contest_problem("add", 4)
        .add_submission("ann", "add", 4)
        .add_submission("李雷", "add", 1);
    directory.write_file("c/source/bo/add.c", "int main(void) { return nothing; }");
    directory.write_file("c/source/cy/Add.c", "");
    directory.write_file("c/source/di/add.py", "open('add.out', 'w').write('2')");

    directory
        .add_contest_problem("check", 2)
        .write_test("c/data/check/empty", "", "");
    directory.write_file(
        "c/data/check/problem.toml",
        "checker = \"check.c\"\nsubmission_files = [\"two.h\"]\n",
    );
    directory
        .write_file("c/data/check/two.h", "#define TWO \"2\"\n")
        .write_file("c/data/check/local.h", "#include <stdio.h>\n");
    directory.write_file(
        "c/data/check/check.c",
        "#include \"local.h\"\nint main(int n, char **f) { \
        return fgetc(fopen(f[2], \"r\")) != fgetc(fopen(f[3], \"r\")); }",
    );
    directory.write_file(
        "c/source/ann/check.c",
        "#include <stdio.h>\n#include \"two.h\"\nint main(void) { puts(TWO); }",
    );

    directory
        .write_file("c/data/interact/1.in", "7\n")
        .write_file(
            "c/data/interact/problem.toml",
            "interactor = \"interact\"\n",
        );
    directory.write_script(
        "c/data/interact/interact",
        r#"cat "$1"; read reply; [ "$reply" = 14 ]"#,
    );
    directory.write_file("c/source/ann/interact.c", crate::contest::STDIO_SOURCE);
    directory.write_file("c/source/bo/interact.py", "print(13)");

    let settings = "problem_format_version: 2025-09\nname: Given\nlimits: {time_limit: 1}\n";
    directory
        .write_file("c/data/given/problem.yaml", settings)
        .write_test("c/data/given/data/secret/1", "", "hi\n");
    directory.write_file("c/data/given/data/secret/1.files/deep/note", "hi");
    directory.write_file("c/source/ann/given.py", "print(open('deep/note').read())");

    let _workers = [
        server.spawn_worker("--name one"),
        server.spawn_worker("--name two"),
    ];
    let run_contest = |flags: &str| {
        directory
            .run_grader(&format!("contest c --format json {flags}"))
            .assert_exit_code(0)
            .parse_json()
    };
    let (local_report, cluster_report) = (
        run_contest("--results local"),
        run_contest(&server.format_cluster_flag()),
    );
    assert_eq!(
        collect_results(&cluster_report),
        collect_results(&local_report)
    );
    // `ann` passes one of the three tests of `check`, and every test of the other three problems.
    assert_eq!(cluster_report["standings"][0]["total"], 333.3333);
    let ann_result = find_submission(&cluster_report, "ann");
    assert!(
        ann_result["worker"] == "one" || ann_result["worker"] == "two",
        "{ann_result}"
    );
    assert!(ann_result["isolation"].is_string(), "{ann_result}");
    assert_eq!(
        ann_result["isolation"],
        find_submission(&local_report, "ann")["isolation"]
    );
    assert_eq!(server.count_streams(), 0);
    assert_eq!(
        run_contest("")["standings"],
        cluster_report["standings"],
        "a local run must reuse the results stored by the cluster"
    );

    directory.write_file("c/data/add/add4.ans", "0\n");
    let updated_report = run_contest(&server.format_cluster_flag());
    assert_eq!(
        collect_results(&updated_report),
        collect_results(&run_contest("--results local"))
    );
    assert_eq!(
        find_submission(&updated_report, "ann")["tests"][0],
        ann_result["tests"][0],
        "the result of an unchanged test must be reused"
    );
}

#[test]
#[ignore = "needs nats-server"]
fn large_test_is_downloaded_once_and_again_if_corrupt() {
    let (directory, server) = (TestDirectory::new(), NatsServer::new());
    directory.write_test("tests/1", "123456789\n".repeat(20_000_000), "200000000\n");
    directory
        .write_script("c/a", "wc -c")
        .write_script("c/b", "wc -l");
    let (flags, worker) = ("-p tests --time-limit 5s", server.spawn_worker(""));
    assert_eq!(
        server.spawn_coordinator(&directory, flags).wait_for_exit(0),
        run_local_contest(&directory, flags)
    );

    // Returns the path and inode of the cached 200 MB input. A new download changes the inode.
    let find_large_entry = || {
        let entries = fs::read_dir(worker.directory.get_path("cache/entries"))
            .unwrap()
            .map(Result::unwrap);
        let large_entries: Vec<_> = entries
            .filter(|entry| entry.metadata().unwrap().len() > 1 << 27)
            .collect();
        assert_eq!(large_entries.len(), 1);
        (
            large_entries[0].path(),
            std::os::unix::fs::DirEntryExt::ino(&large_entries[0]),
        )
    };
    let original_entry = find_large_entry();
    directory.write_test("tests/2", "", "0\n");
    assert_eq!(
        server.spawn_coordinator(&directory, flags).wait_for_exit(0),
        run_local_contest(&directory, flags)
    );
    assert_eq!(find_large_entry(), original_entry);

    fs::write(original_entry.0, "damaged").unwrap();
    directory
        .write_test("tests/3", "", "1\n")
        .write_script("c/d", "wc -c # again");
    assert_eq!(
        server.spawn_coordinator(&directory, flags).wait_for_exit(0),
        run_local_contest(&directory, flags)
    );
}

#[test]
#[ignore = "needs nats-server"]
fn result_may_exceed_max_payload() {
    let (directory, server) = (
        TestDirectory::new(),
        NatsServer::with_config("jetstream {}\nmax_payload: 140000"),
    );
    // 700 test names of 200 bytes each make the result larger than `max_payload`.
    for index in 0..700 {
        directory.write_test(&format!("tests/{index:0200}"), "", "");
    }
    directory.write_script("c/a", "true");
    let _worker = server.spawn_worker("");
    assert_eq!(
        server
            .spawn_coordinator(&directory, "-p tests")
            .wait_for_exit(0),
        run_local_contest(&directory, "-p tests")
    );
}

/// The job takes 13 s, and the ack timeout is 10 s.
#[test]
#[ignore = "needs nats-server"]
fn long_job_is_not_redelivered() {
    let (directory, server) = (TestDirectory::new(), NatsServer::new());
    directory
        .write_test("tests/1", "", "")
        .write_script("c/a", "sleep 13");
    let workers = [server.spawn_worker(""), server.spawn_worker("")];
    assert!(
        server
            .spawn_coordinator(&directory, "-p tests --time-limit 10s")
            .wait_for_exit(0)
            .contains("1,a,100,100")
    );
    assert_eq!(
        workers[0].count_started_jobs() + workers[1].count_started_jobs(),
        1
    );
}

#[test]
#[ignore = "needs nats-server"]
fn concurrent_contests_share_server_and_workers() {
    let (directories, server) = (
        [create_slow_contest(2), create_slow_contest(3)],
        NatsServer::new(),
    );
    let mut coordinators = directories
        .each_ref()
        .map(|directory| server.spawn_coordinator(directory, "-p tests"));
    coordinators
        .iter()
        .for_each(|coordinator| _ = coordinator.wait_for_stderr("No workers"));
    assert_ne!(server.count_streams(), 0);
    let mut worker = server.spawn_worker("");
    for (coordinator, directory) in coordinators.iter_mut().zip(&directories) {
        assert_eq!(
            coordinator.wait_for_exit(0),
            run_local_contest(directory, "-p tests")
        );
    }
    assert_eq!(
        (worker.count_started_jobs(), server.count_streams()),
        (5, 0)
    );
    send_sigint(&worker.child);
    worker.wait_for_exit(0);
}

#[test]
#[ignore = "needs nats-server"]
fn worker_with_different_compiler_or_readable_paths_gets_no_job() {
    let (directory, server) = (TestDirectory::new(), NatsServer::new());
    directory
        .add_contest_problem("add", 1)
        .add_submission("ann", "add", 1);
    let worker_directory = TestDirectory::new();
    worker_directory.write_script("tools/bin/gcc", "echo gcc 1.0");
    let mut command = worker_directory.build_command(&format!(
        "worker --name odd {}",
        server.format_cluster_flag()
    ));
    command.env("PATH", worker_directory.get_path("tools/bin"));
    let incompatible_worker = super::BackgroundProcess::spawn(&mut command, worker_directory);
    let mut coordinator = server.spawn_coordinator(&directory, "");
    coordinator
        .wait_for_stderr("Worker odd takes no job: its C is `gcc 1.0`")
        .wait_for_stderr("No workers");
    assert_eq!(
        incompatible_worker
            .wait_for_stderr("takes no job")
            .count_started_jobs(),
        0
    );
    let default_worker = server.spawn_worker("");
    assert_eq!(
        coordinator.wait_for_exit(0),
        run_local_contest(&directory, "")
    );

    let private_path = default_worker.directory.get_path("").display().to_string();
    directory.write_file(
        "c/grader.toml",
        format!("[languages.c]\nreads = [{private_path:?}]\n"),
    );
    let mut coordinator = server.spawn_coordinator(&directory, "--rejudge");
    coordinator.wait_for_stderr("which no language in this machine's grader.toml reads");
    let configured_directory = TestDirectory::new();
    configured_directory.write_file("grader.toml", directory.read_file("c/grader.toml"));
    let _configured_worker = server.spawn_worker_in(configured_directory, "");
    coordinator.wait_for_exit(0);
    assert_eq!(default_worker.count_started_jobs(), 1);
}

#[test]
#[ignore = "needs nats-server"]
fn worker_without_sandbox_fails_to_start() {
    let server = NatsServer::new();
    let arguments = format!("worker {}", server.format_cluster_flag());
    let expected_error = ["without a sandbox takes no job"];
    TestDirectory::new()
        .run_grader(&format!("{arguments} --no-sandbox"))
        .assert_error_contains(&expected_error);
    TestDirectory::with_host(HostProfile(&["no-ptrace"]))
        .run_grader(&arguments)
        .assert_error_contains(&expected_error)
        .assert_error_contains(&["ptrace"]);
}
