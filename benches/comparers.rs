//! Benchmarks of the throughput of each output comparer.

use std::fmt::Write;

use crate::support::Bench;

const ANSWER_BYTES: usize = 100_000_000;

/// A C program that embeds the file `text` at compile time and prints it.
const PRINTER_SOURCE: &str = r#"__asm__(".data\ntext: .incbin \"text\"\nend:\n.text");
extern char text[], end[];
int main() { write(1, text, end - text); }"#;

/// Writes the problem `name`, whose answer has about `ANSWER_BYTES` bytes, and the program
/// `{name}.exe`, whose output lines end with `line_ending`. `format_tokens` maps a random number
/// to the expected and the actual token.
fn write_problem_and_program(
    bench: &Bench,
    name: &str,
    tokens_per_line: u64,
    line_ending: &str,
    format_tokens: fn(u64) -> [String; 2],
) {
    let (mut answer, mut output, mut state) = (String::new(), String::new(), 1_u64);
    while answer.len() < ANSWER_BYTES {
        for column in 1..=tokens_per_line {
            // This is the linear congruential generator of Knuth's MMIX.
            state = state
                .wrapping_mul(6364136223846793005)
                .wrapping_add(1442695040888963407);
            let [expected, actual] = format_tokens(state >> 33);
            let separators = if column == tokens_per_line {
                ["\n", line_ending]
            } else {
                [" "; 2]
            };
            write!(answer, "{expected}{}", separators[0]).unwrap();
            write!(output, "{actual}{}", separators[1]).unwrap();
        }
    }
    bench.write_file(&format!("{name}/0.in"), "");
    bench.write_file(&format!("{name}/0.ans"), answer);
    bench.write_file("text", output);
    bench.write_file("print.c", PRINTER_SOURCE);
    bench.run_command(&format!("gcc -w print.c -o {name}.exe"));
}

/// Times each comparer on 100 MB of output, against `cmp`.
pub fn benchmark_comparers(bench: &Bench) {
    let format_integers =
        |random_value: u64| [(); 2].map(|()| (random_value % 1_000_000).to_string());
    write_problem_and_program(bench, "same", 1, "\n", format_integers);
    write_problem_and_program(bench, "spaced", 1, " \n", format_integers);
    write_problem_and_program(bench, "crlf", 1, "\r\n", format_integers);
    write_problem_and_program(bench, "words", 1, " \n", |random_value| {
        [(); 2].map(|()| ["YES", "NO"][random_value as usize % 2].into())
    });
    write_problem_and_program(bench, "reals", 5, " \n", |random_value| {
        let value = random_value as f64 / 7e5;
        [format!("{value:.9}"), format!("{value:.7}")]
    });
    let cases = [
        ("same", "exact lines tokens"),
        (
            "spaced",
            "lines hydro-lines tokens tokens-ignore-case line-tokens wcmp ncmp uncmp lcmp",
        ),
        ("crlf", "strict-lines fcmp"),
        ("words", "nyesno"),
        ("reals", "rcmp6 'tokens absolute=1e-6'"),
    ];
    let mut commands = vec![(
        "the program piped into cmp".into(),
        "sh -c './same.exe | cmp - same/0.ans'".into(),
    )];
    for (name, rules) in cases {
        commands.extend(shlex::split(rules).unwrap().iter().map(|rule| {
            let command_line = format!(
                "grader run -p {name} {name}.exe --compare '{rule}' \
                 --time-limit 9 --memory-limit 1G"
            );
            (format!("{name}: {rule}"), command_line)
        }));
    }
    bench.compare_commands("100 MB; 200 ms is 500 MB/s", 5, &commands);
}
