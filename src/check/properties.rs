//! Property tests that check the streaming comparers against the reference implementations.

use proptest::prelude::*;
use proptest::strategy::Union;
use proptest::string::string_regex;

use super::compare_output;
use super::reference::{accepts_output, split_noip_lines};
use crate::base::testing::{ShortReader, create_seeded_config, generate_read_sizes};
use crate::problem::Comparison;

/// Returns the number of the first line that differs. Lines past the end of a text are empty.
fn find_first_differing_line(output: &str, answer: &str) -> Option<u64> {
    let (output, answer) = (split_noip_lines(output), split_noip_lines(answer));
    let differs =
        |&index: &usize| output.get(index).unwrap_or(&"") != answer.get(index).unwrap_or(&"");
    let index = (0..output.len().max(answer.len())).find(differs)?;
    Some(index as u64 + 1)
}

/// Generates two texts from mostly equal fragments, so that both verdicts are common.
fn generate_similar_texts() -> impl Strategy<Value = (String, String)> {
    let duplicate_text = |fragment: String| (fragment.clone(), fragment);
    let fragment = prop_oneof![
        6 => "[ab棋 \n]{0,20}".prop_map(duplicate_text),
        // Longer than the context that a `BufferedStream` retains.
        1 => "[a \n]{1,3}".prop_map(move |fragment| duplicate_text(fragment.repeat(1100))),
        4 => ("[ \r\0]{0,3}\n", "[ \r\0]{0,3}\n"),
        1 => ("[ab \t\r\n\0]{0,2}", "[ab \t\r\n\0]{0,2}"),
    ];
    let byte_order_marks = ("\u{feff}?", "\u{feff}?");
    let suffixes = ("[ \r\n]{0,4}", "[ \r\n]{0,4}");
    (
        byte_order_marks,
        prop::collection::vec(fragment, 0..8),
        suffixes,
    )
        .prop_map(|(byte_order_marks, fragments, suffixes)| {
            [byte_order_marks]
                .into_iter()
                .chain(fragments)
                .chain([suffixes])
                .unzip()
        })
}

/// An output and an answer.
type TextPair = (String, String);

/// Generates a pair from one of `choices`: a weight, and regular expressions for the output and the
/// answer. An empty answer pattern makes the answer equal to the output.
fn generate_pairs(choices: &[(u32, &'static str, &'static str)]) -> BoxedStrategy<TextPair> {
    let choices = choices
        .iter()
        .map(|&(weight, output_pattern, answer_pattern)| {
            let [output, answer] =
                [output_pattern, answer_pattern].map(|pattern| string_regex(pattern).unwrap());
            let pair = (output, answer).prop_map(move |(output, answer)| match answer_pattern {
                "" => (output.clone(), output),
                _ => (output, answer),
            });
            (weight, pair.boxed())
        });
    Union::new_weighted(choices.collect()).boxed()
}

/// Generates two texts with one kind of token and one kind of separator. Most tokens are equal, and
/// a few are malformed.
fn generate_similar_tokens() -> impl Strategy<Value = TextPair> {
    // Words, integers, real numbers, and YES or NO. Lengths near 32 and 128 straddle Lemon's chunk
    // size and `LONG_TOKEN_BYTES`.
    let tokens = [
        generate_pairs(&[
            (20, "[ab棋]{1,3}", ""),
            (3, "[aA]", "[aA]"),
            (2, "a{126,130}", ""),
            (2, "a{31,33}", ""),
            (1, "a{32}[ \n]?a", "a{32}[ \n]?a"),
            (1, "a{127,128}[aAb]", "a{127,128}[aA]"),
            (1, "[a\0\x0b]{1,2}", "[a\0\x0c]{1,2}"),
        ]),
        generate_pairs(&[
            (30, "0|-?[1-9][0-9]{0,17}", ""),
            (
                6,
                "1 -2 4294967297",
                "4294967297 1 -2|-2 4294967297 1|1 1 -2",
            ),
            (2, "-?922337203685477580[78]", ""),
            (1, "[-+01]{1,3}|1{19,21}|1{130}", ""),
            (1, "[-+01]{1,2}", "[01]"),
        ]),
        generate_pairs(&[
            (
                20,
                r"[-+]?([0-9]{1,3}\.?|[0-9]?\.[0-9]{1,3})([eE][-+]?[0-9])?",
                "",
            ),
            (8, r"0{0,2}2\.50{3,10}3?|25[eE]-1", r"2\.5"),
            (2, r"2000\.0{1,7}7", "2e3"),
            (3, r"0{0,140}2\.50{0,140}3", r"2\.50{0,140}|0\.0{140}25e141"),
            (1, "1{320}[12]|1e999", "1{321}|1e999"),
            (1, r"[-.e1]{1,4}|inf|nan|1{130}x", ""),
            (1, r"[-.e0x]{1,3}|INF", "0|inf"),
        ]),
        generate_pairs(&[
            (10, "[yY]e[sS]", "YES|yes"),
            (10, "[nN][oO]", "NO"),
            (1, "ye?s?s?|no?o?", ""),
            (1, "yes|no|n", "yes|no"),
        ]),
    ];
    let separators = [
        generate_pairs(&[(1, "[ \n]", "")]),
        generate_pairs(&[(1, "\r?\n", "\r?\n")]),
        generate_pairs(&[
            (3, " ", ""),
            (3, "[ \r]{0,2}\n", "[ \r]{0,2}\n"),
            (1, "\t?\n", "\n"),
        ]),
        generate_pairs(&[
            (9, "[ \t]{1,2}", " "),
            (9, " ?\n ?", "\n"),
            (1, "[ \n\x0c]{0,2}", "[ \n]"),
        ]),
        generate_pairs(&[(1, "[ \t\r\n]{1,3}", "[ \t\r\n]{1,3}")]),
    ];
    let suffixes = generate_pairs(&[(1, "\n?", ""), (2, "[ \r\n]{0,3}", "[ \r\n]{0,3}")]);
    let byte_order_marks = generate_pairs(&[(9, "", ""), (1, "\u{feff}?", "\u{feff}?")]);
    (0..tokens.len(), 0..separators.len()).prop_flat_map(move |(token_index, separator_index)| {
        let token = &tokens[token_index];
        // The larger repeat counts fill a whole block of the fast path.
        let run = (
            token.clone(),
            separators[separator_index].clone(),
            prop_oneof![12 => 1..3_usize, 1 => 50..1500_usize],
        );
        let run = run.prop_map(|(token, separator, repeat_count)| {
            let repeat_count = repeat_count.min(12_000 / token.0.len().max(token.1.len()));
            (
                (token.0 + &separator.0).repeat(repeat_count),
                (token.1 + &separator.1).repeat(repeat_count),
            )
        });
        let last_token = prop::option::of(token.clone());
        (
            byte_order_marks.clone(),
            prop::collection::vec(run, 0..6),
            last_token,
            suffixes.clone(),
        )
            .prop_map(|(byte_order_marks, runs, last_token, suffixes)| {
                [byte_order_marks]
                    .into_iter()
                    .chain(runs)
                    .chain(last_token)
                    .chain([suffixes])
                    .unzip()
            })
    })
}

/// The comparisons under test, as `problem.toml` spells them, separated by commas.
const COMPARISONS: &str = "lines, hydro-lines, strict-lines, exact, tokens, tokens-ignore-case, \
    lemon-lines, lemon-tokens, line-tokens, spaced-tokens, spaced-tokens-ignore-case, \
    tokens absolute=1e-6, tokens-ignore-case relative=1e-6, \
    line-tokens absolute=0 relative=1e-9, spaced-tokens absolute=1e-4, \
    wcmp, ncmp, uncmp, lcmp, fcmp, rcmp4, rcmp6, rcmp9, yesno, nyesno";

proptest! {
    #![proptest_config(create_seeded_config())]

    #[test]
    fn noip_mismatch_line_matches_the_reference_for_any_read_sizes(
        (output, answer) in generate_similar_texts(),
        (output_sizes, answer_sizes) in (generate_read_sizes(), generate_read_sizes()),
    ) {
        let mismatch = compare_output(Default::default(),
            &mut ShortReader::new(output.as_bytes(), &output_sizes),
            &mut ShortReader::new(answer.as_bytes(), &answer_sizes),
        ).unwrap();
        let line = mismatch.as_ref().map(|mismatch| mismatch.get_line_number());
        prop_assert_eq!(line, find_first_differing_line(&output, &answer));
        if let (Some(mismatch), Some(line)) = (mismatch, line) {
            let message = mismatch.format_message();
            prop_assert!(message.starts_with(&format!("line {line}: ")), "{}", message);
            prop_assert!(!message.contains(char::is_control), "{}", message);
        }
    }

    #[test]
    fn verdict_matches_the_reference_for_any_read_sizes(
        (output, answer) in prop_oneof![
            1 => generate_similar_texts(),
            5 => generate_similar_tokens(),
        ],
        read_sizes in prop::array::uniform2(prop_oneof![
            generate_read_sizes(),
            prop::collection::vec(1..9000_usize, 1..3),
        ]),
    ) {
        for name in COMPARISONS.split(", ") {
            let comparison: Comparison = name.parse().unwrap();
            let result = compare_output(
                comparison,
                &mut ShortReader::new(output.as_bytes(), &read_sizes[0]),
                &mut ShortReader::new(answer.as_bytes(), &read_sizes[1]),
            );
            let verdict = result.as_ref().ok().map(Option::is_none);
            prop_assert_eq!(verdict, accepts_output(comparison, &output, &answer), "{}", name);
            if let Ok(Some(mismatch)) = result {
                let message = mismatch.format_message();
                prop_assert!(
                    message.len() < 400 && !message.contains(char::is_control),
                    "{}",
                    message
                );
            }
        }
    }

    #[test]
    fn tolerance_boundary_is_exact_in_decimal(
        expected in -999_999_999_999..999_999_999_999_i64,
        (decimal_places, sign) in (0..12, prop_oneof![Just(1), Just(-1)]),
    ) {
        let is_accepted = |tolerance: &str, output: String| {
            let answer = format!("{expected}e-{decimal_places}");
            let comparison = format!("tokens {tolerance}").parse().unwrap();
            let result = compare_output(comparison, &mut output.as_bytes(), &mut answer.as_bytes());
            result.unwrap().is_none()
        };
        // `error` and `excess` are in hundredths of the answer's last decimal place.
        let format_output =
            |error: i64| format!("{}e-{}", expected * 100 + sign * error, decimal_places + 2);
        let absolute_tolerance = format!("absolute=3e-{decimal_places}");
        for excess in [0, 1] {
            let output = format_output(300 + excess);
            prop_assert_eq!(is_accepted(&absolute_tolerance, output), excess == 0);
            let output = format_output(expected.abs() + excess);
            prop_assert_eq!(is_accepted("relative=0.01", output), excess == 0);
        }
    }
}
