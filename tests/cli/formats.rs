//! Tests of the report formats and of GitHub Actions output. Each report is parsed back, with file
//! names and program output that contain the syntax of the format.

mod settings_encoding;
mod unsupported_packages;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::support::{CommandOutput, TestDirectory};
use crate::verify::{CORRECT_SCRIPT, create_small_problem};

/// A file name with characters that are special in CSV, XML, Markdown and workflow commands.
const MARKUP_NAME: &str = "=棋盘,\"a\"|<b>&amp;*c*_d_`e`[f](g)\\~~h~~$i$%0A::##[error].sh";

/// A script that prints characters that XML forbids, and GitHub Actions workflow commands.
const MARKUP_SCRIPT: &str =
    r"printf '##[error]\001\357\277\276]]>|\n'; printf 'a\n::error::x\n ::error::y\n' >&2";

/// Creates a problem with [`MARKUP_SCRIPT`] as a submission and as an accepted solution, both named
/// [`MARKUP_NAME`], and with `bad.c`, whose compiler errors contain markup.
fn create_markup_problem() -> TestDirectory {
    let directory = create_small_problem();
    directory
        .write_script(MARKUP_NAME, MARKUP_SCRIPT)
        .write_script(&format!("solutions/accepted/{MARKUP_NAME}"), MARKUP_SCRIPT);
    directory.write_file("bad.c", "#error ```\n#error ##[error]<b>\n");
    directory
}

/// Returns the arguments of a `run` with `flags` on three submissions of [`create_markup_problem`],
/// whose verdicts are WA, CE and AC.
fn build_three_submission_arguments(flags: &str) -> String {
    format!("run {flags} '{MARKUP_NAME}' bad.c solutions/accepted/right.sh")
}

/// Returns the rows of `csv` after the header. Asserts a byte-order mark and a final CRLF.
fn parse_csv_rows(csv: &str) -> Vec<Vec<String>> {
    assert!(
        csv.starts_with('\u{feff}') && csv.ends_with("\r\n"),
        "{csv}"
    );
    let rows = csv::Reader::from_reader(csv.as_bytes()).into_deserialize();
    rows.map(Result::unwrap).collect()
}

/// Returns the text of each table cell. Panics on links, emphasis, math or HTML other than `<br>`,
/// which can only come from unescaped text.
fn parse_markdown_cells(markdown: &str) -> Vec<String> {
    let (mut cells, mut text) = (Vec::new(), String::new());
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH;
    for event in Parser::new_ext(markdown, options) {
        match event {
            Event::Start(Tag::TableCell) => text.clear(),
            Event::End(TagEnd::TableCell) => cells.push(text.clone()),
            Event::Text(fragment) => text += &fragment,
            Event::InlineHtml(tag) => assert_eq!(&*tag, "<br>"),
            Event::Html(_)
            | Event::InlineMath(_)
            | Event::Start(Tag::Link { .. } | Tag::Emphasis) => {
                panic!("{event:?} in\n{markdown}")
            }
            _ => {}
        }
    }
    cells
}

/// Returns the `name` attribute of each element of `xml` that has a child element `child_tag`.
fn collect_parent_names(xml: &str, child_tag: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(xml).unwrap();
    let nodes = document
        .descendants()
        .filter(|node| node.has_tag_name(child_tag));
    nodes
        .map(|node| node.parent().unwrap().attribute("name").unwrap().into())
        .collect()
}

#[test]
fn verify_json_has_unescaped_names_error_count_expectations_and_margins() {
    let report = create_markup_problem()
        .run_grader("verify --format json")
        .assert_exit_code(1)
        .parse_json();
    let problem = &report["problems"][0];
    assert_eq!(
        (&report["schema"], &report["errors"]),
        (&1.into(), &1.into())
    );
    assert_eq!(
        problem["solutions"][0]["name"],
        format!("accepted/{MARKUP_NAME}")
    );
    assert_eq!(problem["solutions"][0]["holds"], false);
    assert_eq!(problem["timing"]["accepted"]["margin"], 2.0);
}

#[test]
fn junit_is_well_formed_and_lists_every_failure() {
    let directory = create_markup_problem();
    let xml = directory
        .run_grader(&build_three_submission_arguments("--format junit"))
        .stdout;
    assert_eq!(
        collect_parent_names(&xml, "failure"),
        ["small/one", "small/two", "large/three", "compile"]
    );
    assert_eq!(collect_parent_names(&xml, "skipped").len(), 3);
    assert_eq!(collect_parent_names(&xml, "properties")[0], MARKUP_NAME);

    directory.write_test("tests/small/own", "1 1\n1 1 1\n", "0");
    let list_failures = |flags| {
        collect_parent_names(
            &directory
                .run_grader(&format!("verify --format junit {flags}"))
                .stdout,
            "failure",
        )
    };
    let solution = format!("accepted/{MARKUP_NAME}");
    assert_eq!(list_failures(""), [solution.as_str()]);
    assert_eq!(list_failures("--strict"), ["untidy-file", &solution]);
    let output = directory
        .write_file("problem.toml", "\u{1}\u{fffe}")
        .run_grader("verify --format junit");
    assert_eq!(
        collect_parent_names(&output.stdout, "error"),
        ["broken-problem"]
    );
}

#[test]
fn markdown_tables_have_results_and_escaped_names() {
    let directory = create_markup_problem();
    let cells = parse_markdown_cells(
        &directory
            .run_grader(&build_three_submission_arguments("--format markdown"))
            .stdout,
    );
    assert_eq!(cells[6..10], [MARKUP_NAME, "WA", "0/100", "0/3"]);
    let cells = parse_markdown_cells(
        &directory
            .run_grader("verify --matrix --format markdown")
            .stdout,
    );
    assert!(
        cells.contains(&format!("accepted/{MARKUP_NAME}")),
        "{cells:?}"
    );
    assert_eq!(cells[cells.len() - 2..], ["large/three", "1, 2"]);
}

#[test]
fn csv_lists_tests_findings_and_matrix_and_escapes_formulas() {
    let directory = create_markup_problem();
    directory
        .run_grader(&build_three_submission_arguments(
            "--format csv -o report.csv",
        ))
        .assert_exit_code(1);
    let results = parse_csv_rows(&directory.read_file("report.csv"));
    // There is one row for each of 3 submissions on each of 3 tests.
    assert_eq!(results.len(), 9);
    assert_eq!(
        results[0][1..7],
        [
            &format!("'{MARKUP_NAME}"),
            "WA",
            "0",
            "small/one",
            "small",
            "WA"
        ]
    );
    assert_eq!(results[3][2], "CE");
    let findings = parse_csv_rows(&directory.run_grader("verify --format csv").stdout);
    assert_eq!(findings[0][1..3], ["error", "unexpected-verdict"]);
    assert!(findings[0][3].ends_with(MARKUP_NAME));
    assert_eq!(
        parse_csv_rows(&directory.run_grader("verify --format csv --matrix").stdout).len(),
        9
    );
}

/// Runs the grader in `subdirectory` with the environment variables of a GitHub Actions job. The
/// job summary file is `summary.md`.
fn run_in_github_actions(
    directory: &TestDirectory,
    subdirectory: &str,
    arguments: &str,
) -> CommandOutput {
    let mut command = directory.build_command(arguments);
    command
        .current_dir(directory.get_path(subdirectory))
        .env("GITHUB_ACTIONS", "true");
    command.env("GITHUB_WORKSPACE", directory.get_path(""));
    CommandOutput::from_command(
        command.env("GITHUB_STEP_SUMMARY", directory.get_path("summary.md")),
        b"",
    )
}

/// Returns the lines of `log` that a GitHub Actions runner would parse as workflow commands.
fn find_workflow_commands(log: &str) -> Vec<&str> {
    let lines = log.split(['\r', '\n']);
    lines
        .filter(|line| line.trim_start().starts_with("::") || line.contains("##["))
        .collect()
}

#[test]
fn github_actions_gets_annotations_and_job_summary() {
    let directory = create_small_problem();
    directory.write_file("summary.md", "earlier\n");
    directory.write_test("tests/small/a,b:c%", "1 1\n1 1 1\n", "0 \n");
    let output = run_in_github_actions(&directory, "tests", "verify --format json");
    assert_eq!(output.assert_exit_code(0).parse_json()["warnings"], 1);
    let expected_prefix = "::warning title=untidy-file,file=tests/small/a%2Cb%3Ac%25.ans,line=1\
        ::a line ends in a space%0Ahelp: ";
    assert!(
        output.stderr.starts_with(expected_prefix) && output.stderr.lines().count() == 1,
        "{output}"
    );

    let output = run_in_github_actions(&directory, "solutions", "run wrong_answer/zero.sh");
    let expected_suffix =
        ",file=solutions/wrong_answer/zero.sh::WA on small/two: line 1: expected 1, found 0\n";
    assert!(
        output.stderr.starts_with("::error ") && output.stderr.ends_with(expected_suffix),
        "{output}"
    );
    let summary = directory.read_file("summary.md");
    assert!(summary.starts_with("earlier\n") && summary.contains("**0 errors, 1 warning**"));
    // `zero.sh` passes two of the three tests in the 40-point group.
    assert!(
        parse_markdown_cells(&summary).contains(&"26.67/100".into()),
        "{summary}"
    );
    assert_eq!(directory.run_grader("verify").stderr, "");
}

#[test]
fn untrusted_text_cannot_inject_workflow_commands() {
    let directory = create_markup_problem();
    directory.write_script("solutions/wrong_answer/\n::error::z.sh", CORRECT_SCRIPT);
    for format in [
        "table",
        "json",
        "junit",
        "markdown",
        "csv",
        "table -o /dev/stdout",
    ] {
        let flags = format!("-v --format {format}");
        for arguments in [
            build_three_submission_arguments(&flags),
            format!("verify --matrix {flags}"),
        ] {
            let output = run_in_github_actions(&directory, "", &arguments);
            assert!(
                find_workflow_commands(&output.assert_exit_code(1).stdout).is_empty(),
                "{output}"
            );
            let is_grader_annotation = |line: &str| line.starts_with("::error title=");
            assert!(output.stderr.lines().all(is_grader_annotation), "{output}");
            assert_eq!(find_workflow_commands(&output.stderr).len(), 2, "{output}");
        }
    }
    let output = run_in_github_actions(&directory, "", "run 'absent\n::error::##[error]'");
    assert!(
        find_workflow_commands(&output.assert_exit_code(2).stderr).is_empty(),
        "{output}"
    );
}

#[test]
fn job_summary_respects_size_limit_without_changing_exit_code() {
    let directory = create_small_problem();
    // The size limit is 1 MiB.
    directory.write_file("summary.md", "\n".repeat((1 << 20) - 150));
    run_in_github_actions(&directory, "", "verify").assert_exit_code(0);
    let summary = directory.read_file("summary.md");
    assert!(summary.len() <= 1 << 20 && summary.ends_with("to the size limit of a job summary\n"));
    directory.write_file("summary.md", "\n".repeat(1 << 20));
    let output = run_in_github_actions(&directory, "", "verify");
    assert!(
        output
            .assert_exit_code(0)
            .stderr
            .contains("cannot add the job summary"),
        "{output}"
    );
}
