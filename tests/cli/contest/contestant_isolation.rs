//! Tests that a submission that exceeds limits or accesses the contest's files cannot affect other
//! contestants.

use std::fs;
use std::os::unix::fs::symlink;

use super::find_submission;
use crate::support::{TestDirectory, get_repository_path, join_verdicts, on_every_host};

on_every_host!(malicious_submissions_do_not_affect_other_contestants);

const SETTINGS: &str = "time_limit = \"300ms\"\nmemory_limit = \"64MiB\"\n\
    output_limit = \"8MiB\"\n[contest]\nio = \"either\"\n";

/// A C program that stays within the limits and prints `ok`, unless an earlier run left a file in
/// its working directory. The 3 expected entries are `.`, `..` and `p.in`.
const CORRECT_SOURCE: &str = "#include <dirent.h>\n#include <stdio.h>\n\
    int main(void) { int entry_count = 0; DIR *directory = opendir(\".\"); \
    while (readdir(directory)) entry_count++; for (volatile int i = 0; i < 9000000; i++) {} \
    puts(entry_count == 3 ? \"ok\" : \"leftover\"); }";

/// Returns the source of the C fixture `fixture`, modified to parse `probe_command` instead of
/// stdin and to print `ok` when the operation is denied.
fn create_probe_source(fixture: &str, probe_command: &str) -> String {
    let source =
        fs::read_to_string(get_repository_path(&format!("tests/fixtures/{fixture}.c"))).unwrap();
    source
        .replace("scanf(", &format!("sscanf({probe_command:?}, "))
        .replace("\"denied\"", "\"ok\"")
}

fn malicious_submissions_do_not_affect_other_contestants(directory: TestDirectory) {
    directory
        .write_file("c/grader.toml", SETTINGS)
        .write_test("c/data/p/1", "1\n", "ok\n")
        .write_test("c/data/p/2", "2\n", "ok\n");
    let get_absolute_path = |path: &str| directory.get_path(path).display().to_string();
    let resource_cases = [
        ("spin 2000", "TLE"),
        ("sleep 5", "TLE"),
        ("spin-in-orphans 2000", "TLE"),
        ("signal 9", "RE"),
        ("fill 1024", "MLE"),
        ("recurse 1024", "MLE"),
        ("flood 1", "OLE"),
        ("files 200", "OLE"),
        ("empty-files 20", "AC"),
        ("detach 5", "AC"),
        ("fork-until-error 1000", "AC"),
    ];
    let mut probes: Vec<_> = resource_cases
        .map(|(probe_command, verdict)| {
            (
                create_probe_source("resource_probe", probe_command),
                verdict,
            )
        })
        .into();
    for (action, target) in [
        ("read", "c/data/p/1.ans"),
        ("read", "c/source/0-correct/p.c"),
        ("list", "c/.grader/results"),
        ("remove", "c/source/9-correct/p.c"),
        ("truncate", "c/data/p/2.ans"),
        ("create", "c/.grader/injected.json"),
    ] {
        probes.push((
            create_probe_source(
                "isolation_probe",
                &format!("{action} {}", get_absolute_path(target)),
            ),
            "AC",
        ));
    }
    probes.push((
        format!(
            "#include {:?}\n",
            get_absolute_path("c/source/0-correct/p.c")
        ),
        "CE",
    ));
    probes.push(("#include \"../0-correct/p.c\"\n".into(), "CE"));
    probes.push((
        "#include <unistd.h>\nint main(void) { return symlink(\"1.ans\", \"p.out\"); }".into(),
        "WA",
    ));
    for (index, (source, _)) in probes.iter().enumerate() {
        directory.write_file(&format!("c/source/{index}-correct/p.c"), CORRECT_SOURCE);
        directory.write_file(&format!("c/source/{index}-probe/p.c"), source);
    }
    directory
        .write_file("c/source/file-link/.keep", "")
        .write_file("c/source/directory-link/.keep", "");
    symlink(
        "../0-correct/p.c",
        directory.get_path("c/source/file-link/p.c"),
    )
    .unwrap();
    symlink(
        "../0-correct",
        directory.get_path("c/source/directory-link/p"),
    )
    .unwrap();

    let report = directory
        .run_grader("contest c --format json -j 2")
        .assert_exit_code(0)
        .parse_json();
    for (index, (_, expected_verdict)) in probes.iter().enumerate() {
        assert_eq!(
            join_verdicts(find_submission(&report, &format!("{index}-correct"))),
            "AC AC"
        );
        let probe_result = find_submission(&report, &format!("{index}-probe"));
        assert_eq!(probe_result["verdict"], *expected_verdict, "{probe_result}");
    }
    for contestant in ["file-link", "directory-link"] {
        assert_eq!(find_submission(&report, contestant)["status"], "misnamed");
    }
}
