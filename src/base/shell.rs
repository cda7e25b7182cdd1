//! Splitting a command line that no shell will run.

use super::diagnostic::{Diagnostic, diagnostic};

/// The shell operators to reject. The first match is reported, so `||` must precede `|`.
const OPERATORS: &[&str] = &["||", "&&", ">>", "<<", "$(", "|", "&", ";", "<", ">", "`"];

/// Splits `line` into arguments by the quoting rules of a POSIX shell. Fails on an unclosed
/// quotation mark, and on an unquoted operator, which the program would otherwise get as an
/// argument.
pub fn split_arguments(line: &str) -> Result<Vec<String>, Diagnostic> {
    let arguments = shlex::split(line).ok_or("a quotation mark is not closed")?;
    match find_operator(line) {
        None => Ok(arguments),
        Some(operator) => Err(diagnostic!(
            "the shell operator `{operator}` is not supported, since no shell runs this command"
        )
        .with_help("quote it to pass it as an argument, or do all of the steps in one generator")),
    }
}

/// Returns the first operator that is not quoted, escaped or in a comment.
fn find_operator(line: &str) -> Option<&'static str> {
    let (mut characters, mut is_token_start) = (line.char_indices(), true);
    let mut open_quote = None;
    while let Some((index, character)) = characters.next() {
        match (open_quote, character) {
            (None | Some('"'), '\\') => _ = characters.next(),
            (Some(quote), _) => open_quote = (quote != character).then_some(quote),
            (None, '\'' | '"') => open_quote = Some(character),
            (None, '#') if is_token_start => {
                characters.find(|&(_, character)| character == '\n');
                continue;
            }
            (None, _) => {
                let rest = &line[index..];
                if let Some(operator) = OPERATORS
                    .iter()
                    .find(|candidate| rest.starts_with(**candidate))
                {
                    return Some(operator);
                }
            }
        }
        is_token_start = matches!(character, ' ' | '\t' | '\n');
    }
    None
}

#[cfg(test)]
mod tests {
    use super::find_operator;

    #[test]
    fn only_unquoted_operators_are_found() {
        for (line, expected) in [
            ("first 1 | second 10", Some("|")),
            ("first 1|second", Some("|")),
            ("gen 'a' \"b\" >> out", Some(">>")),
            ("gen a#b && gen", Some("&&")),
            ("gen $(date)", Some("$(")),
            ("gen '\\' ; gen", Some(";")),
            ("gen # it's a comment\n< file", Some("<")),
            ("gen '|' \"a\\\"|b\" \\| (()) $x", None),
            ("gen 1 # n < 10", None),
        ] {
            assert_eq!(find_operator(line), expected, "{line}");
        }
    }
}
