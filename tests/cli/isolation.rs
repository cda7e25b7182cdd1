//! Tests that a program cannot read, modify or signal anything outside its sandbox.
//!
//! A probe is an `ACTION TARGET` line for `fixtures/isolation_probe.c`. As a control, each probe
//! also runs without the sandbox and must succeed there, so that a wrong target cannot make a test
//! pass. A comment marks the probes that have no control.

use std::fs::{self, File};
use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixDatagram;
use std::process::Command;

use crate::support::{
    CommandOutput, HostProfile, TestDirectory, collect_test_field, get_repository_path,
    join_verdicts, on_every_host,
};

on_every_host!(
    external_files_are_unreadable,
    external_files_are_unmodifiable,
    readable_files_are_unmodifiable,
    network_and_unix_sockets_are_unreachable,
    external_processes_are_inaccessible,
    work_directory_is_cleared_between_runs,
    problem_inside_a_readable_directory_is_hidden,
    output_file_must_be_a_regular_file,
    standard_shell_utilities_work_in_the_sandbox,
);

/// Grades `isolation_probe.c` with `flags` on each of `probes`, and asserts that it prints
/// `outcome`. The tests are written to the directory `suite`.
#[track_caller]
fn assert_probe_outcome(
    directory: &TestDirectory,
    suite: &str,
    flags: &str,
    probes: &[String],
    outcome: &str,
) {
    directory.copy_from_repository("tests/fixtures/isolation_probe.c", "isolation_probe.c");
    for (index, probe) in probes.iter().enumerate() {
        directory.write_test(&format!("{suite}/{index}"), probe, outcome);
    }
    let result =
        directory.grade_submission(&format!("-p {suite} isolation_probe.c --jobs 1 {flags}"));
    let tests = result["tests"].as_array().unwrap();
    assert_eq!(tests.len(), probes.len(), "{result}");
    for (test, probe) in tests.iter().zip(probes) {
        assert_eq!(
            test["verdict"], "AC",
            "{probe}: {test} {}",
            result["message"]
        );
    }
}

#[track_caller]
fn assert_denied_in_sandbox(directory: &TestDirectory, probes: &[String]) {
    assert_probe_outcome(directory, "denied", "", probes, "denied");
}

#[track_caller]
fn assert_allowed_without_sandbox(directory: &TestDirectory, probes: &[String]) {
    assert_probe_outcome(directory, "control", "--no-sandbox", probes, "allowed");
}

#[track_caller]
fn assert_denied_only_in_sandbox(directory: &TestDirectory, probes: &[String]) {
    assert_denied_in_sandbox(directory, probes);
    assert_allowed_without_sandbox(directory, probes);
}

/// Asserts that each of `probes` succeeds when run in place of the grader, with a regular file as
/// standard input. This is the control for protections that `--no-sandbox` leaves on.
#[track_caller]
fn assert_allowed_without_grader(directory: &TestDirectory, probes: &[&str]) {
    let probe_path = directory.get_path("isolation_probe");
    let mut gcc = Command::new("gcc");
    gcc.arg(get_repository_path("tests/fixtures/isolation_probe.c"));
    CommandOutput::from_command(gcc.arg("-o").arg(&probe_path), b"").assert_exit_code(0);
    for probe in probes {
        let input_path = directory
            .write_file("probe.txt", probe)
            .get_path("probe.txt");
        let output = directory
            .host
            .build_command(probe_path.to_str().unwrap())
            .env("GRADER_CACHE_DIR", directory.get_path("cache"))
            .stdin(File::open(input_path).unwrap())
            .output()
            .unwrap();
        assert_eq!(output.stdout, b"allowed\n", "{probe}: {output:?}");
    }
}

/// Returns one probe for each of `actions`, targeting the absolute path of `name`.
fn format_probes(directory: &TestDirectory, actions: &[&str], name: &str) -> Vec<String> {
    let target = directory.get_path(name);
    actions
        .iter()
        .map(|action| format!("{action} {}", target.display()))
        .collect()
}

fn external_files_are_unreadable(directory: TestDirectory) {
    directory
        .write_file("home/.ssh/key", "secret")
        .write_file("other.cpp", "secret");
    let cache = directory
        .host
        .get_cache_directory(&directory.get_path(""))
        .join("entries");
    let probes = [
        format_probes(
            &directory,
            &["read", "read-by-link", "read-by-parent-root"],
            "denied/0.ans",
        ),
        format_probes(&directory, &["read"], "denied/1.in"),
        format_probes(&directory, &["read"], "other.cpp"),
        format_probes(&directory, &["read"], "home/.ssh/key"),
        format_probes(&directory, &["list"], "denied"),
        vec![format!("list {}", cache.display())],
    ];
    assert_denied_only_in_sandbox(&directory, &probes.concat());
}

fn external_files_are_unmodifiable(directory: TestDirectory) {
    let get_file_state = |name: &str| {
        let metadata = fs::metadata(directory.get_path(name)).unwrap();
        (
            metadata.len(),
            metadata.mode(),
            metadata.nlink(),
            metadata.ctime(),
            metadata.ctime_nsec(),
        )
    };
    directory
        .write_file("outside/file", "contents")
        .write_file("outside/other", "");
    let initial_state = [get_file_state("outside"), get_file_state("outside/file")];
    let write_actions = [
        "append",
        "truncate",
        "truncate-by-read-only-open",
        "chown",
        "set-times",
    ];
    let probes = [
        format_probes(&directory, &write_actions, "outside/file"),
        format_probes(
            &directory,
            &["chmod", "chmod-by-link", "chmod-by-descriptor", "move"],
            "outside/file",
        ),
        format_probes(&directory, &["remove"], "outside/other"),
        format_probes(&directory, &["create"], "outside/new"),
        format_probes(&directory, &["create-directory"], "outside/directory"),
    ];
    // No control: whether these succeed without a sandbox depends on the file system.
    let filesystem_dependent_probes = format_probes(
        &directory,
        &["set-xattr", "set-flags", "read-by-hard-link"],
        "outside/file",
    );
    assert_denied_in_sandbox(
        &directory,
        &[probes.concat(), filesystem_dependent_probes].concat(),
    );
    assert_eq!(
        [get_file_state("outside"), get_file_state("outside/file")],
        initial_state
    );
    assert_allowed_without_sandbox(&directory, &probes.concat());
}

fn readable_files_are_unmodifiable(directory: TestDirectory) {
    const EXECUTABLE: &str = "../program/main";
    directory
        .write_file("grader.toml", "[languages.c]\nreads = ['lib']")
        .write_file("lib/data", "contents");
    let data_path = directory.get_path("lib/data").display().to_string();
    let read_probes = [EXECUTABLE, &data_path].map(|target| format!("read {target}"));
    assert_probe_outcome(&directory, "readable", "", &read_probes, "allowed");

    let probes = [
        format!("chmod {EXECUTABLE}"),
        format!("chmod-by-descriptor {EXECUTABLE}"),
        format!("set-times {EXECUTABLE}"),
        // Not the executable: truncating a running program fails with ETXTBSY anywhere.
        format!("truncate-by-read-only-open {data_path}"),
        "chmod .".into(),
        "set-times .".into(),
        "create ../new".into(),
        "create ../program/new".into(),
        "create-memfd -".into(),
    ];
    // No control: whether these succeed without a sandbox depends on the file system or the host.
    let host_dependent_probes = [
        format!("set-xattr {EXECUTABLE}"),
        format!("set-flags {EXECUTABLE}"),
        "set-xattr .".into(),
        "create-namespace -".into(),
    ];
    let input_probe = "rewrite-input -";
    assert_denied_in_sandbox(
        &directory,
        &[&probes[..], &host_dependent_probes, &[input_probe.into()]].concat(),
    );
    assert_eq!(directory.read_file("lib/data"), "contents");
    assert_allowed_without_sandbox(&directory, &probes);
    assert_allowed_without_grader(&directory, &[input_probe]);
}

fn network_and_unix_sockets_are_unreachable(directory: TestDirectory) {
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    let _unix_socket = UnixDatagram::bind(directory.get_path("socket")).unwrap();
    directory
        .host
        .transfer_ownership(&directory.get_path("socket"));
    let mut probes = format_probes(&directory, &["datagram"], "socket");
    probes.push(format!("tcp {}", tcp.local_addr().unwrap().port()));
    probes.push(format!("udp {}", udp.local_addr().unwrap().port()));
    assert_denied_only_in_sandbox(&directory, &probes);
}

fn external_processes_are_inaccessible(directory: TestDirectory) {
    let mut target_process = directory
        .host
        .build_command("/bin/sleep")
        .arg("60")
        .spawn()
        .unwrap();
    let actions = [
        "signal",
        "signal-thread",
        "signal-by-descriptor",
        "signal-by-ownership",
        "signal-parent",
        "read-command-line",
        "set-limit",
        "set-priority",
        "set-affinity",
    ];
    let format_probe = |action: &str| format!("{action} {}", target_process.id());
    // No control: the host's ptrace policy may deny these even without a sandbox.
    let ptrace_probes = ["trace", "read-parent-memory"].map(format_probe);
    assert_denied_in_sandbox(
        &directory,
        &[&actions.map(format_probe)[..], &ptrace_probes].concat(),
    );
    assert_allowed_without_sandbox(&directory, &actions.map(format_probe));
    target_process.kill().unwrap();
    target_process.wait().unwrap();
}

#[test]
fn descriptors_and_environment_are_not_inherited() {
    for host in [
        HostProfile(&["leaked-descriptor"]),
        HostProfile(&["leaked-descriptor", "no-namespaces"]),
    ] {
        let directory = TestDirectory::with_host(host);
        // `leaked-descriptor` starts the grader with descriptor 77 open.
        let inherited_probes = ["descriptor 77", "getenv GRADER_CACHE_DIR"];
        // No control: these are the descriptors that the grader itself could leak.
        let probes: Vec<_> = (3..12)
            .map(|number| format!("descriptor {number}"))
            .chain(inherited_probes.map(String::from))
            .collect();
        assert_denied_in_sandbox(&directory, &probes);
        assert_allowed_without_grader(&directory, &inherited_probes);
    }
}

fn work_directory_is_cleared_between_runs(directory: TestDirectory) {
    let create_files =
        "ls -A; touch file .hidden; mkdir -p a/b/c; mkfifo a/pipe; ln -s / root; chmod 0 a/b a";
    directory.write_script(
        "create-files",
        &format!("set -e; {create_files}; echo clean"),
    );
    directory
        .write_test("suite/1", "", "clean")
        .write_test("suite/2", "", "clean");
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p suite create-files --jobs 1")),
        "AC AC"
    );
}

fn problem_inside_a_readable_directory_is_hidden(directory: TestDirectory) {
    let shared_path = directory.get_path("shared").display().to_string();
    let language = format!(
        "[languages.shell]\nextensions = ['sh']\nrun = 'sh {{source}}'\nreads = ['{shared_path}']"
    );
    directory
        .write_file("grader.toml", language)
        .write_file("shared/notes", "public");
    directory.write_test("shared/suite/1", "notes", "public");
    directory.write_test("shared/suite/2", "suite/2.ans", "secret");
    directory.write_file(
        "read-file.sh",
        format!("read name; cat {shared_path}/$name"),
    );
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p shared/suite read-file.sh")),
        "AC RE"
    );
    let control = directory.grade_submission("-p shared/suite read-file.sh --no-sandbox");
    assert_eq!(join_verdicts(&control), "AC AC");
}

fn output_file_must_be_a_regular_file(directory: TestDirectory) {
    directory.write_file("p/problem.toml", "output_file = 'out'");
    let link_command = format!(
        "ln -s {} out",
        directory.get_path("p/tests/0.ans").display()
    );
    let commands = [
        &link_command,
        "mkfifo out",
        "mkdir out",
        "echo 7 > out; chmod 0 out",
    ];
    for (index, command) in commands.iter().enumerate() {
        directory.write_test(&format!("p/tests/{index}"), command, "7");
    }
    let result = directory
        .write_script("eval-input", "sh")
        .grade_submission("-p p eval-input");
    assert_eq!(join_verdicts(&result), "WA WA WA AC");
    assert!(collect_test_field(&result, "message")[0].contains("not a regular file"));
}

fn standard_shell_utilities_work_in_the_sandbox(directory: TestDirectory) {
    let commands = [
        "echo 7 | tee /dev/stderr | sort | awk '{ print $1 }'",
        "cat /dev/stdin >/dev/null; echo 7 >/dev/stdout",
        "printf '#!/bin/sh\\necho 7' > made; chmod +x made; cp made copy; mv copy moved; ./moved",
        "sleep 30 & kill $!; wait; echo 7",
        "head -c 1 /dev/urandom /dev/zero > $(mktemp); timeout 5 echo 7",
    ];
    for (index, command) in commands.iter().enumerate() {
        directory.write_test(&format!("suite/{index}"), command, "7");
    }
    let result = directory
        .write_script("eval-input", "set -e; eval \"$(cat)\"")
        .grade_submission("-p suite eval-input");
    assert_eq!(result["verdict"], "AC", "{result}");
}

#[test]
fn toolchain_in_home_directory_exposes_no_other_home_files() {
    let directory = TestDirectory::new();
    let bin_directory = directory.get_path("home/.tools/shell/bin");
    directory.write_executable(
        "home/.tools/shell/bin/customsh",
        fs::read("/bin/sh").unwrap(),
    );
    directory
        .write_file("home/.tools/shell/lib/data", "7")
        .write_file("home/.tools/shell/token", "7");
    directory.write_file("home/notes", "7");
    directory.write_executable(
        "read-file",
        "#!/usr/bin/env customsh\nread name; /bin/cat $name",
    );
    for (index, name) in [".tools/shell/lib/data", ".tools/shell/token", "notes"]
        .iter()
        .enumerate()
    {
        let path = directory.get_path("home").join(name);
        directory.write_test(
            &format!("suite/{index}"),
            format!("{}\n", path.display()),
            "7",
        );
    }
    for (flags, expected) in [("", "AC RE RE"), ("--no-sandbox", "AC AC AC")] {
        let mut command =
            directory.build_command(&format!("run -p suite read-file --format json {flags}"));
        command
            .env("HOME", directory.get_path("home"))
            .env("PATH", &bin_directory);
        let report = CommandOutput::from_command(&mut command, b"").parse_json();
        assert_eq!(
            join_verdicts(&report["submissions"][0]),
            expected,
            "{flags}"
        );
    }

    // An interpreter named by absolute path is rejected when it is not on the user's `PATH`.
    directory.write_executable(
        "read-file",
        format!("#!{}/customsh\n", bin_directory.display()),
    );
    directory
        .run_grader("run -p suite read-file")
        .assert_error_contains(&["`customsh` is not installed"]);
}
