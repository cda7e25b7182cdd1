//! Tests that a cluster produces the same standings as a local run after a worker, the server or
//! the coordinator fails, and that permanent failures are reported.

use std::fs;
use std::time::Duration;

use super::{BackgroundProcess, NatsServer, TestDirectory, create_slow_contest, run_local_contest};
use crate::support::{suspend_during, wait_until};

/// Selects the problem of [`create_slow_contest`].
const PROBLEM_FLAG: &str = "-p tests";

/// Asserts that `coordinator` exits with code 0, that its standings and its number of stored
/// results match a local run, and that it leaves no stream on `server`.
#[track_caller]
fn assert_matches_local_run(
    mut coordinator: BackgroundProcess,
    directory: &TestDirectory,
    server: &NatsServer,
) {
    assert_eq!(
        coordinator.wait_for_exit(0),
        run_local_contest(directory, PROBLEM_FLAG)
    );
    let count_files = |path| fs::read_dir(directory.get_path(path)).unwrap().count();
    assert_eq!(
        count_files("c/.grader/results"),
        count_files("local/results")
    );
    assert_eq!(server.count_streams(), 0);
}

#[test]
#[ignore = "needs nats-server"]
fn job_of_killed_worker_is_redelivered() {
    let (directory, server) = (create_slow_contest(4), NatsServer::new());
    let (coordinator, killed_worker) = (
        server.spawn_coordinator(&directory, PROBLEM_FLAG),
        server.spawn_worker(""),
    );
    killed_worker.wait_for_stderr("Judging");
    drop(killed_worker);
    let replacement_worker = server.spawn_worker("");
    assert_matches_local_run(coordinator, &directory, &server);
    assert_eq!(replacement_worker.count_started_jobs(), 4);
}

#[test]
#[ignore = "needs nats-server"]
fn duplicate_result_from_suspended_worker_does_not_change_standings() {
    let (directory, server) = (create_slow_contest(4), NatsServer::new());
    // This slow job keeps the coordinator running until the duplicate result arrives.
    directory.write_script("c/z", "sleep 2.5");
    let (coordinator, suspended_worker) = (
        server.spawn_coordinator(&directory, PROBLEM_FLAG),
        server.spawn_worker(""),
    );
    let mut second_worker = None;
    suspend_during(
        &suspended_worker.wait_for_stderr("Judging s0").child,
        || {
            second_worker
                .insert(server.spawn_worker(""))
                .wait_for_stderr("Judging s0");
        },
    );
    assert_matches_local_run(coordinator, &directory, &server);
}

#[test]
#[ignore = "needs nats-server"]
fn worker_suspension_beyond_time_limit_does_not_change_standings() {
    let (directory, server) = (create_slow_contest(1), NatsServer::new());
    let (coordinator, suspended_worker) = (
        server.spawn_coordinator(&directory, PROBLEM_FLAG),
        server.spawn_worker(""),
    );
    suspended_worker.wait_for_stderr("Judging");
    std::thread::sleep(Duration::from_millis(250));
    suspend_during(&suspended_worker.child, || {
        std::thread::sleep(Duration::from_secs(4))
    });
    assert_matches_local_run(coordinator, &directory, &server);
}

#[test]
#[ignore = "needs nats-server"]
fn contest_completes_after_server_restart_with_or_without_data() {
    let (directory, mut server) = (create_slow_contest(8), NatsServer::new());
    let (coordinator, worker) = (
        server.spawn_coordinator(&directory, PROBLEM_FLAG),
        server.spawn_worker(""),
    );
    for (job_count, delete_store) in [(2, false), (6, true)] {
        wait_until(&format!("the worker starts {job_count} jobs"), || {
            worker.count_started_jobs() >= job_count
        });
        server.process = None;
        if delete_store {
            fs::remove_dir_all(server.data_directory.get_path("store")).unwrap();
        }
        coordinator.wait_for_stderr("Waiting for the server");
        server.start_process();
    }
    assert_matches_local_run(coordinator, &directory, &server);
}

#[test]
#[ignore = "needs nats-server"]
fn restarted_coordinator_reuses_completed_jobs() {
    let (directory, server) = (create_slow_contest(6), NatsServer::new());
    let (coordinator, worker) = (
        server.spawn_coordinator(&directory, PROBLEM_FLAG),
        server.spawn_worker(""),
    );
    worker.wait_for_stderr("Judging s1");
    drop(coordinator);
    worker.wait_for_stderr("Judging s4");
    assert_matches_local_run(
        server.spawn_coordinator(&directory, PROBLEM_FLAG),
        &directory,
        &server,
    );
    assert_eq!(worker.read_stderr().matches("Judging s2").count(), 1);
}

#[test]
#[ignore = "needs nats-server"]
fn job_exceeding_max_deliveries_is_judge_error_and_is_retried_by_next_run() {
    let (directory, server) = (create_slow_contest(1), NatsServer::new());
    let mut coordinator = server.spawn_coordinator(&directory, PROBLEM_FLAG);
    // A job is delivered at most 4 times. Each worker is dropped, and so killed, during the job.
    for _ in 0..4 {
        server.spawn_worker("").wait_for_stderr("Judging");
    }
    let idle_worker = server.spawn_worker("");
    assert!(coordinator.wait_for_exit(2).contains(",s0,JE,"));
    coordinator.wait_for_stderr("delivered 4 times");
    assert_eq!(
        (idle_worker.count_started_jobs(), server.count_streams()),
        (0, 0)
    );
    assert_matches_local_run(
        server.spawn_coordinator(&directory, PROBLEM_FLAG),
        &directory,
        &server,
    );
}

#[test]
#[ignore = "needs nats-server"]
fn failing_checker_is_judge_error_as_in_local_run() {
    let (directory, server) = (TestDirectory::new(), NatsServer::new());
    directory
        .write_test("tests/1", "", "")
        .write_file("tests/problem.toml", "checker = \"check\"\n");
    directory.write_script("tests/check", r#"[ ! -s "$2" ] || exit 99"#);
    directory
        .write_script("c/a", "true")
        .write_script("c/b", "echo");
    let _worker = server.spawn_worker("");
    let local_output = directory.run_grader("contest c -p tests --format csv --results local");
    assert_eq!(
        server
            .spawn_coordinator(&directory, PROBLEM_FLAG)
            .wait_for_exit(2),
        local_output
            .assert_exit_code(2)
            .assert_stdout_contains(",b,JE,")
            .stdout
    );
    assert_eq!(server.count_streams(), 0);
}

#[test]
#[ignore = "needs nats-server"]
fn worker_cache_write_error_is_reported_by_coordinator() {
    let (directory, server) = (create_slow_contest(1), NatsServer::new());
    // `log` is the worker's stderr file, so no directory can be created under it.
    let worker_directory = TestDirectory::new();
    let mut command =
        worker_directory.build_command(&format!("worker {}", server.format_cluster_flag()));
    command
        .env("GRADER_CACHE_DIR", worker_directory.get_path("log"))
        .env("TMPDIR", worker_directory.get_path("log"));
    let _worker = BackgroundProcess::spawn(&mut command, worker_directory);
    let mut coordinator = server.spawn_coordinator(&directory, PROBLEM_FLAG);
    coordinator.wait_for_exit(2);
    coordinator
        .wait_for_stderr("delivered 4 times")
        .wait_for_stderr("cannot write to the cache");
}

#[test]
#[ignore = "needs nats-server"]
fn insufficient_server_storage_is_reported() {
    let (directory, server) = (
        create_slow_contest(1),
        NatsServer::with_config("jetstream { max_file_store: 500KB }"),
    );
    let mut coordinator = server.spawn_coordinator(&directory, PROBLEM_FLAG);
    coordinator.wait_for_exit(2);
    coordinator.wait_for_stderr("keeps failing");
}
