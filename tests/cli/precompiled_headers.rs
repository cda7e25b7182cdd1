//! Tests that precompiling `bits/stdc++.h` does not change a program's behavior.

use std::fs;
use std::path::PathBuf;

use crate::support::{CommandOutput, TestDirectory};

const INCLUDE_DIRECTIVE: &str = "#include <bits/stdc++.h>\n";

/// A program whose output depends on the macros and pragmas that precede the `#include`.
const PROBE_SOURCE: &str = r#"
signed main() {
    std::bitset<8> bits(5);
    assert(std::cin.good());
    std::cout << sizeof(int) << ' ' << sizeof(std::pair<char, double>) << ' ' << __LINE__ << ' ' << __COUNTER__ << ' ' << bits;
    assert(std::cout << '!');
    std::cout.flush();
}
"#;

/// Returns the precompiled headers in the cache at `cache` in `directory`.
fn list_precompiled_headers(directory: &TestDirectory) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory.get_path("cache/entries")).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path().join("bits/stdc++.h.gch"));
    paths.filter(|path| path.exists()).collect()
}

/// Compiles the source `name` with `g++` and runs it. Returns the verdict that the grader should
/// give, and the standard output to use as the answer.
fn run_without_grader(directory: &TestDirectory, name: &str) -> (&'static str, String) {
    let script = format!("g++ -std=gnu++17 -O2 -o plain {name} || exit 99; ./plain");
    let mut command = std::process::Command::new("sh");
    let output = CommandOutput::from_command(
        command
            .args(["-c", &script])
            .current_dir(directory.get_path("")),
        b"",
    );
    let verdict = match output.exit_code {
        Some(0) => "AC",
        Some(99) => "CE",
        _ => "RE",
    };
    (verdict, output.stdout)
}

#[test]
fn precompiled_header_preserves_program_behavior_and_is_rebuilt_if_corrupt() {
    let directory = TestDirectory::new();
    let assert_matches_compiler = |source: &str| {
        let (expected, answer) = run_without_grader(directory.write_file("a.cpp", source), "a.cpp");
        directory.write_test("tests/1", "", answer);
        let output = CommandOutput::from_command(
            directory
                .build_command("run a.cpp --format json")
                .env("GRADER_CACHE_DIR", directory.get_path("cache")),
            b"",
        );
        let result =
            output.assert_output_excludes("cache/entries").parse_json()["submissions"][0].take();
        assert_eq!(result["verdict"], expected, "{source}\n{result}");
    };
    assert_matches_compiler(&format!("{INCLUDE_DIRECTIVE}{PROBE_SOURCE}"));
    assert!(
        list_precompiled_headers(&directory).is_empty(),
        "the first build must not precompile the header"
    );
    assert_matches_compiler(&format!(
        "/* a\n */ // b\n{INCLUDE_DIRECTIVE}#define int long long\n\
         {INCLUDE_DIRECTIVE}{PROBE_SOURCE}"
    ));
    assert_eq!(list_precompiled_headers(&directory).len(), 1);
    for prefix in [
        "#define int long long\n",
        "#pragma pack(1)\n",
        "#pragma GCC optimize(\"O3\")\n#define NDEBUG\n",
        "/* *\\\n/ #pragma pack(1)\n/* */\n",
    ] {
        assert_matches_compiler(&format!("{prefix}{INCLUDE_DIRECTIVE}{PROBE_SOURCE}"));
    }
    assert_matches_compiler(&format!(
        "{INCLUDE_DIRECTIVE}int main() {{ std::set<std::complex<int>> s; s.insert(1); }}"
    ));

    fs::write(&list_precompiled_headers(&directory)[0], "damaged").unwrap();
    assert_matches_compiler(&format!("{INCLUDE_DIRECTIVE}\n{PROBE_SOURCE}"));
    assert!(
        list_precompiled_headers(&directory)[0]
            .metadata()
            .unwrap()
            .len()
            > 1 << 20
    );
}
