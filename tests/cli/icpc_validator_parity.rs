//! Differential test of the default ICPC comparison against problemtools' `default_validator`.

use std::fs::File;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::support::{TestDirectory, collect_test_field};

/// The `output_validator_flags` of each test group.
const VALIDATOR_FLAGS: [&str; 8] = [
    "",
    "case_sensitive",
    "space_change_sensitive",
    "case_sensitive space_change_sensitive",
    "float_tolerance 1e-6",
    "float_absolute_tolerance 0.01",
    "float_relative_tolerance 0.01",
    "float_tolerance 1e-3 case_sensitive space_change_sensitive",
];

/// Sets of space-separated tokens that may compare equal under some of `VALIDATOR_FLAGS`.
const SIMILAR_TOKENS: [&str; 7] = [
    "yes YES Yes ye 棋",
    "1 1.0 +1 01 1e0 1.0000005 1.005 1.02 1x 1.",
    "0 -0 -0.0 .0 1e-9 0.002 1e-400 . -",
    "1000 1e3 1E+3 1000.0005 1003 1020 1e 1,000",
    "-2.5 -25e-1 -2.504 -2.6 2.5 --2.5",
    "inf INF nan NaN infinity 1e999 0",
    "123456789012345678901 123456789012345678902 1.23456789e20",
];

/// Whitespace between tokens. `R` encodes a carriage return, which input normalization would
/// remove.
const SEPARATORS: [&str; 8] = [" ", "\n", "  ", "\t", "R\n", "\n\n", "\x0b", "\x0c"];

/// Returns a random output, and an answer in which about a third of the tokens and separators are
/// chosen again.
fn generate_output_and_answer(rng: &mut ChaCha8Rng) -> [String; 2] {
    let mut random_index = |count: usize| rng.next_u32() as usize % count;
    let mut texts = [String::new(), String::new()];
    for _ in 0..random_index(4) {
        let tokens: Vec<_> = SIMILAR_TOKENS[random_index(SIMILAR_TOKENS.len())]
            .split(' ')
            .collect();
        for choices in [&tokens[..], &SEPARATORS] {
            let mut choice = choices[random_index(choices.len())];
            texts[0] += choice;
            if random_index(3) == 0 {
                choice = choices.get(random_index(choices.len() + 1)).unwrap_or(&"");
            }
            texts[1] += choice;
        }
    }
    texts
}

/// Returns the path of `default_validator` in the installation that provides `verifyproblem`.
fn find_default_validator() -> PathBuf {
    let script = which::which("verifyproblem").unwrap().canonicalize();
    let script = script.unwrap();
    let walker = walkdir::WalkDir::new(script.ancestors().nth(2).unwrap());
    let mut files = walker.into_iter().flatten().map(|entry| entry.into_path());
    let validator_path = files.find(|path| path.ends_with("support/default_validator"));
    validator_path.unwrap()
}

#[test]
#[ignore = "needs problemtools"]
fn default_icpc_comparison_matches_problemtools_on_random_pairs() {
    let (directory, validator) = (TestDirectory::new(), find_default_validator());
    directory
        .write_file("p/problem.yaml", "")
        .write_file("feedback/.keep", "");
    directory.write_file("p/data/testdata.yaml", "on_reject: continue");
    let (mut rng, mut cases) = (ChaCha8Rng::seed_from_u64(1), Vec::new());
    for (group, flags) in VALIDATOR_FLAGS.iter().enumerate() {
        let settings = format!("output_validator_flags: '{flags}'");
        directory.write_file(&format!("p/data/secret/{group}/testdata.yaml"), settings);
        for test in 0..1250 {
            let stem = format!("p/data/secret/{group}/{test:04}");
            let [output, answer] = generate_output_and_answer(&mut rng);
            // The grader normalizes CRLF in answers, so both sides get the answer without CR.
            directory.write_test(&stem, &output, answer.replace('R', ""));
            directory.write_file("output", output.replace('R', "\r"));
            let paths = [
                format!("{stem}.in"),
                format!("{stem}.ans"),
                "feedback/".into(),
            ];
            let status = Command::new(&validator)
                .args(paths.map(|path| directory.get_path(&path)))
                .args(flags.split_whitespace())
                .stdin(File::open(directory.get_path("output")).unwrap())
                .stderr(Stdio::null())
                .status();
            cases.push((status.unwrap().code() == Some(42), flags, output, answer));
        }
    }
    let result = directory
        .write_script("show", r"exec tr R '\r'")
        .grade_submission("-p p show --no-skip");
    let actual_verdicts = collect_test_field(&result, "verdict");
    assert_eq!(actual_verdicts.len(), 10_000);
    let accepted_count = cases.iter().filter(|case| case.0).count();
    assert!(
        (3000..7000).contains(&accepted_count),
        "{accepted_count} accepted"
    );
    let mismatches = cases.iter().zip(actual_verdicts);
    let mismatches: Vec<_> = mismatches
        .filter(|(case, actual_verdict)| *actual_verdict != if case.0 { "AC" } else { "WA" })
        .collect();
    assert!(
        mismatches.is_empty(),
        "{}: {:?}",
        mismatches.len(),
        &mismatches[..mismatches.len().min(12)]
    );
}
