//! Tests of the heuristics that infer the structure of an input.

use super::*;
fn parse_input(text: &str) -> TokenizedInput {
    TokenizedInput::parse(text.as_bytes())
}

#[test]
fn only_canonical_integers_are_parsed() {
    for (token, expected) in [
        ("0", Some(0)),
        ("-12", Some(-12)),
        ("0110", None),
        ("+1", None),
        ("-0", None),
        ("9223372036854775808", None),
    ] {
        assert_eq!(parse_integer(token.as_bytes()), expected, "{token}");
    }
}

#[test]
fn lists_are_matched_with_their_counts() {
    for (text, expected) in [
        // A graph with 5 nodes and 2 edges.
        ("5 2\n1 4\n4 5\n", vec![((0, 1), 1..3)]),
        // A tree with 4 nodes.
        ("4\n1 2\n1 3\n3 4\n", vec![((0, 0), 1..4)]),
        ("9\na b\nc d\n", vec![]),
    ] {
        assert_eq!(parse_input(text).find_counted_lists(), expected, "{text}");
    }
}

#[test]
fn case_boundaries_follow_fixed_or_counted_lengths() {
    for (text, expected) in [
        ("2\na\nb\nc\nd\n", Some(vec![1, 3, 5])),
        ("2\n1\na\n2\nb\nc\n", Some(vec![1, 3, 6])),
        ("2\na\nb\nc\n", None),
        ("2 2\na\nb\n", None),
        ("", None),
    ] {
        assert_eq!(parse_input(text).find_case_boundaries(), expected, "{text}");
    }
}

#[test]
fn item_counts_are_found_above_or_on_the_line() {
    for (text, expected) in [
        ("9 3\n7 7 7\n", vec![(0, 1)]),
        ("4\nabcd\n", vec![(0, 0)]),
        ("x\n2 7 7\n", vec![(1, 0)]),
        ("9\n7 7 7\n", vec![]),
    ] {
        assert_eq!(
            parse_input(text).find_item_count_positions(1),
            expected,
            "{text}"
        );
    }
}

#[test]
fn invariants_of_a_sorted_permutation_are_inferred() {
    let invariants = parse_input("8\n1 2 3 4 5 6 7 8\n").infer_invariants();
    for (text, expected) in [
        ("3\n1 2 3\n", true),
        ("3\n1 3 2\n", false),
        ("3\n1 2 2\n", false),
        ("3\n1 2 4\n", false),
        ("3\n0 2 3\n", false),
    ] {
        assert_eq!(
            invariants.are_satisfied_by(&parse_input(text)),
            expected,
            "{text}"
        );
    }
}

#[test]
fn order_and_distinctness_of_a_short_input_are_not_invariants() {
    let invariants = parse_input("3\n1 2 3\n").infer_invariants();
    assert!(invariants.are_satisfied_by(&parse_input("3\n2 1 1\n")));
}
