//! Tests that the commands and links in the documentation and in `--help` work.

use std::fs;
use std::process::Command;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use crate::support::{CommandOutput, TestDirectory, get_repository_path};

const SOLUTIONS_DIRECTORY: &str = "problems/p3956/solutions";

/// Returns the fenced code blocks tagged `language` in the repository's Markdown file `page`.
pub fn extract_code_blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(get_repository_path(page)).unwrap();
    let events: Vec<_> = Parser::new(&text).collect();
    let blocks = events.array_windows().filter_map(|pair| match pair {
        [
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(block_language))),
            Event::Text(code),
        ] => (**block_language == *language).then(|| code.to_string()),
        _ => None,
    });
    blocks.collect()
}

/// Returns the repository-relative paths of the README and the Markdown files in `docs`.
fn list_pages() -> Vec<String> {
    let names = fs::read_dir(get_repository_path("docs")).unwrap();
    let names = names.map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    names
        .filter(|name| name.ends_with(".md"))
        .chain(["README.md".into()])
        .collect()
}

/// Creates a directory with the files that the documented commands refer to.
fn create_example_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    for (solution, name) in [
        ("wrong_answer/corner_from_magic.cpp", "sol.cpp"),
        ("wrong_answer/right_and_down.c", "sol.c"),
        ("accepted/dijkstra.cpp", "solution.cpp"),
        ("accepted/dijkstra.cpp", "brute.cpp"),
        ("accepted/zkw_dijkstra.rs", "a.rs"),
        ("accepted/twelve_moves.py", "b.py"),
    ] {
        directory.copy_from_repository(&format!("{SOLUTIONS_DIRECTORY}/{solution}"), name);
    }
    directory.copy_from_repository("problems/p3956", "problems/p3956");
    let board = "1 1\n1 1 0\n";
    directory
        .write_file("board.in", board)
        .write_test("tests/1", board, "0\n");
    directory
        .write_file(
            "gen.py",
            "import sys\nprint('1 1\\n1 1', int(sys.argv[-1]) % 2)",
        )
        .write_file("check.py", "print(1)");
    directory.write_file(
        "interactor.cpp",
        format!("#include <cstdio>\nint main() {{ std::puts({board:?}); }}"),
    );
    directory
        .write_test("round1/data/chess/chess1", board, "0\n")
        .write_file("round1/source/alice/chess.c", "int main(void) {}");
    directory.write_file("grader.toml", "default_problem = \"p3956\"\n");
    directory
}

/// Runs the commands in the `sh` blocks of `page`, then those in its `console` blocks. Fails if the
/// grader's exit code exceeds `max_exit_code` or another command fails.
fn run_page_commands(page: &str, directory: &TestDirectory, max_exit_code: u8) {
    let console_blocks = extract_code_blocks(page, "console");
    let console_commands = console_blocks.iter().flat_map(|block| block.lines());
    let console_commands =
        console_commands.filter_map(|line| Some(format!("{}\n", line.strip_prefix("$ ")?)));
    let script: String = extract_code_blocks(page, "sh")
        .into_iter()
        .chain(console_commands)
        .collect();
    // Cargo commands other than `cargo run` are skipped, since `.ci/run` covers them. Commands with
    // `--cluster` name example hosts, so `--help` is appended and they are only parsed.
    let preamble = format!(
        r#"cargo() {{ [ "$1" != run ] || "$0" "${{@:4}}"; }}; nats-server() {{ :; }}
        grader() {{ [[ $* != *--cluster* ]] || set -- "$@" --help; "$0" "$@" || [ $? -le {max_exit_code} ]; }}"#
    );
    let mut bash = Command::new("bash");
    bash.args([
        "-exc",
        &format!("{preamble}\n{script}"),
        env!("CARGO_BIN_EXE_grader"),
    ]);
    bash.current_dir(directory.get_path("")).env(
        "GRADER_CACHE_DIR",
        directory.host.get_cache_directory(&directory.get_path("")),
    );
    CommandOutput::from_command(&mut bash, b"").assert_exit_code(0);
}

#[test]
fn first_readme_command_prints_a_verdict_table() {
    let commands = &extract_code_blocks("README.md", "sh")[0];
    let first_command = commands.lines().next().unwrap();
    let arguments = first_command
        .strip_prefix("cargo run --release -- ")
        .unwrap();
    let directory = TestDirectory::new();
    let output = CommandOutput::from_command(
        directory
            .build_command(arguments)
            .current_dir(get_repository_path("")),
        b"",
    );
    output
        .assert_exit_code(0)
        .assert_stdout_contains("Verdict")
        .assert_stdout_contains("AC 100/100");
}

#[test]
fn tutorial_commands_succeed() {
    let directory = TestDirectory::new();
    run_page_commands("docs/tutorial.md", &directory, 0);
    let entry_count = fs::read_dir(directory.get_path("")).unwrap().count();
    assert_ne!(entry_count, 0, "the tutorial's commands created no files");
}

#[test]
#[ignore = "needs Python and Rust, and verifies all of P3956"]
fn documented_commands_run_without_errors() {
    for page in list_pages()
        .iter()
        .filter(|page| !page.contains("tutorial"))
    {
        run_page_commands(page, &create_example_directory(), 1);
    }
}

#[test]
fn documentation_links_resolve_to_files_and_headings() {
    let slugify = |heading: &str| {
        let hyphenated = heading
            .trim_start_matches(['#', ' '])
            .to_lowercase()
            .replace(' ', "-");
        hyphenated.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    for page in list_pages().iter().map(|page| get_repository_path(page)) {
        for event in Parser::new(&fs::read_to_string(&page).unwrap()) {
            let Event::Start(Tag::Link { dest_url, .. }) = event else {
                continue;
            };
            if dest_url.contains("://") {
                continue;
            }
            let (file, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            let has_anchor = || {
                let text = fs::read_to_string(&target).unwrap();
                text.lines()
                    .any(|line| line.starts_with('#') && slugify(line) == anchor)
            };
            assert!(
                target.exists() && (anchor.is_empty() || has_anchor()),
                "{dest_url} in {page:?}"
            );
        }
    }
}

#[test]
fn help_examples_exist_and_parse_for_every_command() {
    let directory = TestDirectory::new();
    let overview = directory.run_grader("--help").stdout;
    let command_list = overview
        .split("\n\n")
        .find(|paragraph| paragraph.starts_with("Commands:"))
        .unwrap();
    let names: Vec<_> = command_list
        .lines()
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect();
    assert!(names.contains(&"run"), "{command_list}");
    for name in names {
        let help = directory.run_grader(&format!("{name} --help")).stdout;
        let examples: Vec<_> = help
            .lines()
            .filter_map(|line| line.strip_prefix("  grader "))
            .collect();
        assert!(!examples.is_empty(), "{name}");
        for example in examples {
            let arguments = example.split(['<', '>', '&']).next().unwrap();
            directory
                .run_grader(&format!("{arguments} --help"))
                .assert_exit_code(0);
        }
    }
}
