//! Tests that standard output behaves as a regular file, and that a program never blocks on the
//! comparison.

use crate::support::{TestDirectory, join_verdicts, on_every_host};

on_every_host!(standard_output_is_a_regular_file);

/// Returns the numbers from 1 to `line_count`, one per line.
fn format_numbered_lines(line_count: usize) -> String {
    (1..=line_count)
        .map(|number| format!("{number}\n"))
        .collect()
}

fn standard_output_is_a_regular_file(directory: TestDirectory) {
    // A pipe would truncate the non-blocking `write` and reject the `pwrite` of the first byte.
    let source = r#"#include <fcntl.h>
        #include <stdio.h>
        #include <unistd.h>
        char text[1 << 22];
        int main(void) {
            int size = 0;
            for (int i = 1; i <= 400000; i++) size += sprintf(text + size, "%d\n", i);
            text[0] = '?';
            fcntl(1, F_SETFL, O_NONBLOCK);
            write(1, text, size);
            pwrite(1, "1", 1, 0);
        }"#;
    directory
        .write_file("a.c", source)
        .write_test("suite/1", "", format_numbered_lines(400_000));
    directory
        .run_grader("run -p suite a.c --time-limit 10s")
        .assert_exit_code(0);
}

#[test]
#[ignore = "needs Node.js"]
fn node_output_is_complete_after_immediate_exit() {
    let directory = TestDirectory::new();
    directory.write_file(
        "a.js",
        "console.log(Array.from({length: 200000}, (_, i) => i + 1).join('\\n')); process.exit(0);",
    );
    for index in 0..8 {
        directory.write_test(
            &format!("suite/{index}"),
            "",
            format_numbered_lines(200_000),
        );
    }
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p suite a.js --time-limit 10s")),
        ["AC"; 8].join(" ")
    );
}

/// Writing the output takes about 10 ms. In a debug build, comparing it takes several times the
/// wall limit.
#[test]
fn comparison_time_is_not_charged_to_the_program() {
    const LINE_COUNT: usize = 5_000_000;
    let directory = TestDirectory::new();
    directory.write_test(
        "suite/1",
        "1.0\n".repeat(LINE_COUNT),
        "1\n".repeat(LINE_COUNT),
    );
    let result =
        directory.grade_submission("-p suite /bin/cat --tolerance 1e-6 --time-limit 300ms");
    assert_eq!(result["verdict"], "AC", "{result}");
}

#[test]
fn icpc_output_limit_applies_to_stdout_plus_stderr() {
    let directory = TestDirectory::new();
    let settings =
        "problem_format_version: 2025-09\nname: X\nlimits: {time_limit: 10, output: 1}\n";
    directory
        .write_file("p/problem.yaml", settings)
        .write_test("p/data/secret/1", "", "");
    for (stderr_bytes, expected) in [(300_000, "AC"), (600_000, "OLE")] {
        directory.write_script(
            "blanks",
            &format!("yes '' | head -c 600000; head -c {stderr_bytes} /dev/zero >&2"),
        );
        assert_eq!(
            join_verdicts(&directory.grade_submission("-p p blanks")),
            expected
        );
    }
}
