//! Simple in-memory implementations of every comparison, used as the oracle in property tests.

use crate::problem::{Comparison, Spacing, StockChecker, TokenOptions};

const C_WHITESPACE: &[char] = &[' ', '\t', '\n', '\x0b', '\x0c', '\r'];
const TESTLIB_WHITESPACE: &[char] = &[' ', '\t', '\n', '\r'];

/// Returns whether `comparison` accepts `output`, or `None` if `answer` is malformed.
pub fn accepts_output(comparison: Comparison, output: &str, answer: &str) -> Option<bool> {
    let texts = [output, answer].map(|text| text.trim_prefix('\u{feff}'));
    let [actual, expected] = match comparison {
        Comparison::Exact => return Some(output == answer),
        Comparison::Tokens(options) => return Some(accepts_tokens(options, texts)),
        Comparison::Stock(checker) => return accepts_testlib(checker, texts),
        Comparison::LemonLines => return Some(accepts_lemon_lines(texts)),
        Comparison::LemonTokens => return Some(accepts_lemon_tokens(texts)),
        Comparison::Lines => [output, answer].map(split_noip_lines),
        Comparison::StrictLines => texts.map(split_strict_lines),
        Comparison::HydroLines => texts.map(|text| {
            let lines = trim_trailing_items(split_strict_lines(text), "").into_iter();
            lines
                .map(|line| line.trim_end_matches(TESTLIB_WHITESPACE))
                .collect()
        }),
    };
    Some(actual == expected)
}

fn normalize_line_endings(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Splits each line into 32-byte chunks, as Lemon does. Returns true if the chunks are equal, apart
/// from extra empty ones at the end of the output.
fn accepts_lemon_lines(texts: [&str; 2]) -> bool {
    let [actual, expected] = texts.map(|text| {
        let text = normalize_line_endings(text);
        let lines = text.trim_prefix('\n').split('\n');
        let mut chunks = Vec::new();
        for line in lines {
            chunks.extend(line.as_bytes().chunks(32).map(Vec::from));
            chunks.extend(line.is_empty().then(Vec::new));
        }
        // A full chunk does not detect the end of the file.
        chunks.extend(
            chunks
                .last()
                .is_some_and(|last| last.len() == 32)
                .then(Vec::new),
        );
        chunks
    });
    actual.starts_with(&expected) && actual[expected.len()..].iter().all(Vec::is_empty)
}

/// Splits each token into 32-byte chunks. Returns true if the chunks are equal and on equal lines.
/// The line of the last chunk is ignored if that chunk is partial and ends both texts.
fn accepts_lemon_tokens(texts: [&str; 2]) -> bool {
    let is_unterminated = |text: &&str| {
        !text
            .rsplit(C_WHITESPACE)
            .next()
            .unwrap()
            .len()
            .is_multiple_of(32)
    };
    let ignores_last_line = texts.iter().all(is_unterminated);
    let [actual, expected] = texts.map(|text| {
        let mut chunks = Vec::new();
        for (index, line) in normalize_line_endings(text).split('\n').enumerate() {
            let tokens = split_tokens(line, C_WHITESPACE).into_iter();
            let line_chunks = tokens.flat_map(|token| token.as_bytes().chunks(32));
            chunks.extend(line_chunks.map(|chunk| (index, chunk.to_vec())));
        }
        if let Some(last) = chunks.last_mut().filter(|_| ignores_last_line) {
            last.0 = 0;
        }
        chunks
    });
    actual == expected
}

/// Splits `text` into lines, without trailing whitespace and without blank lines at the end.
pub fn split_noip_lines(text: &str) -> Vec<&str> {
    let lines = text.trim_prefix('\u{feff}').split('\n');
    let lines = lines.map(|line| line.trim_end_matches([' ', '\r', '\0']));
    trim_trailing_items(lines.collect(), "")
}

/// Splits `text` into lines, without trailing CRs.
fn split_strict_lines(text: &str) -> Vec<&str> {
    let lines = text.split_terminator('\n');
    lines.map(|line| line.trim_end_matches('\r')).collect()
}

/// Removes every occurrence of `trailing_item` from the end of `items`.
fn trim_trailing_items<'a>(mut items: Vec<&'a str>, trailing_item: &str) -> Vec<&'a str> {
    while items.last() == Some(&trailing_item) {
        items.pop();
    }
    items
}

fn split_tokens<'a>(text: &'a str, separators: &[char]) -> Vec<&'a str> {
    text.split(separators)
        .filter(|token| !token.is_empty())
        .collect()
}

/// Parses decimal or exponent notation. Unlike `str::parse`, rejects `inf` and `nan`.
fn parse_real(token: &str) -> Option<f64> {
    let is_decimal = token
        .chars()
        .all(|character| "0123456789+-.eE".contains(character));
    token.parse().ok().filter(|_| is_decimal)
}

/// Returns true if both lists have the same length and `is_match` holds at each index.
fn match_pairwise<T>([actual, expected]: [Vec<T>; 2], is_match: impl Fn(&T, &T) -> bool) -> bool {
    actual.len() == expected.len() && actual.iter().zip(&expected).all(|(a, b)| is_match(a, b))
}

/// Compares `texts`, the output and the answer, token by token. It uses `f64` arithmetic, so
/// numbers exactly on the boundary of a tolerance have a separate test.
fn accepts_tokens(options: TokenOptions, texts: [&str; 2]) -> bool {
    let items = texts.map(|text| {
        let mut items = Vec::new();
        for segment in text.split_inclusive(C_WHITESPACE) {
            let (token, separator) = segment.split_at(segment.trim_end_matches(C_WHITESPACE).len());
            let is_significant = options.spacing == Spacing::All
                || (options.spacing, separator) == (Spacing::Lines, "\n");
            items.extend([token, if is_significant { separator } else { "" }]);
        }
        items.retain(|item| !item.is_empty());
        trim_trailing_items(
            items,
            if options.spacing == Spacing::Lines {
                "\n"
            } else {
                ""
            },
        )
    });
    let parse_finite = |token| parse_real(token).filter(|value| value.is_finite());
    match_pairwise(items, |&actual, &expected| match parse_finite(expected) {
        Some(expected)
            if options
                .absolute_tolerance
                .or(options.relative_tolerance)
                .is_some() =>
        {
            parse_finite(actual).is_some_and(|actual| {
                let bounds = [
                    options.absolute_tolerance,
                    options
                        .relative_tolerance
                        .map(|tolerance| tolerance * expected.abs()),
                ];
                bounds
                    .into_iter()
                    .flatten()
                    .any(|bound| (actual - expected).abs() <= bound)
            })
        }
        _ => actual == expected || (options.ignore_case && actual.eq_ignore_ascii_case(expected)),
    })
}

/// Parses every token of the output and of the answer. The outer `None` means that the answer is
/// malformed, and the inner one that the output is.
fn parse_all_tokens<T>(
    texts: [&str; 2],
    parse_token: impl Fn(&str) -> Option<T>,
) -> Option<(Option<Vec<T>>, Vec<T>)> {
    let [actual, expected] = texts.map(|text| {
        split_tokens(text, TESTLIB_WHITESPACE)
            .into_iter()
            .map(&parse_token)
            .collect()
    });
    Some((actual, expected?))
}

/// Returns whether `checker` accepts the output, or `None` if the answer is malformed.
fn accepts_testlib(checker: StockChecker, texts @ [output, answer]: [&str; 2]) -> Option<bool> {
    let parse_integer = |token: &str| {
        token
            .parse()
            .ok()
            .filter(|value: &i64| value.to_string() == token)
    };
    let parse_yes_no = |token: &str| {
        ["yes", "no"]
            .iter()
            .position(|keyword| keyword.eq_ignore_ascii_case(token))
    };
    let accepts_reals = |tolerance: f64| {
        let get_infinity_sign = |value: f64| (value.abs() > 1e300).then_some(value > 0.0);
        let is_close = |&a: &f64, &b: &f64| match (get_infinity_sign(a), get_infinity_sign(b)) {
            (None, None) => (a - b).abs() <= (tolerance + 1e-15) * b.abs().max(1.0),
            (a, b) => a == b,
        };
        parse_all_tokens(texts, parse_real).map(|(actual, expected)| {
            actual.is_some_and(|actual| match_pairwise([actual, expected], is_close))
        })
    };
    match checker {
        StockChecker::Wcmp => Some(
            split_tokens(output, TESTLIB_WHITESPACE) == split_tokens(answer, TESTLIB_WHITESPACE),
        ),
        StockChecker::Ncmp => parse_all_tokens(texts, parse_integer)
            .map(|(actual, expected)| actual == Some(expected)),
        StockChecker::Uncmp => {
            parse_all_tokens(texts, parse_integer).map(|(mut actual, mut expected)| {
                actual
                    .iter_mut()
                    .chain([&mut expected])
                    .for_each(|numbers| numbers.sort());
                actual == Some(expected)
            })
        }
        StockChecker::Lcmp => Some(accepts_tokens(
            TokenOptions {
                spacing: Spacing::Lines,
                ..TokenOptions::default()
            },
            texts,
        )),
        StockChecker::Fcmp => {
            let (mut actual, mut expected) = (output.lines(), answer.lines().collect::<Vec<_>>());
            expected.pop_if(|line| line.is_empty());
            let has_answer_prefix = expected
                .iter()
                .all(|&line| line == actual.next().unwrap_or(""));
            Some(
                has_answer_prefix
                    && actual.all(|line| split_tokens(line, TESTLIB_WHITESPACE).is_empty()),
            )
        }
        StockChecker::Rcmp4 => accepts_reals(1e-4),
        StockChecker::Rcmp6 => accepts_reals(1e-6),
        StockChecker::Rcmp9 => accepts_reals(1e-9),
        StockChecker::Yesno => {
            let expected = parse_yes_no(split_tokens(answer, TESTLIB_WHITESPACE).first()?)?;
            let tokens = split_tokens(output, TESTLIB_WHITESPACE);
            Some(matches!(tokens[..], [token] if parse_yes_no(token) == Some(expected)))
        }
        StockChecker::Nyesno => {
            parse_all_tokens(texts, parse_yes_no).map(|(actual, expected)| actual == Some(expected))
        }
    }
}
