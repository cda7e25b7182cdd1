//! Parses the `cmd` attribute of a generated Polygon test.

use crate::base::diagnostic::{Diagnostic, diagnostic};
use crate::base::shell;

/// Splits `command` into a generator's name and its arguments, dropping a final `> TARGET`. Fails
/// on other shell operators and on comments.
pub fn split_command(command: &str) -> Result<Vec<String>, Diagnostic> {
    let redirection = command.rsplit_once(" >").filter(|(invocation, target)| {
        shlex::split(invocation).is_some()
            && shell::split_arguments(target).is_ok_and(|tokens| tokens.len() == 1)
    });
    let invocation = redirection.map_or(command, |(invocation, _)| invocation);
    // If appending a token does not change the result, the command ends in a shell comment.
    let has_comment = shlex::split(invocation) == shlex::split(&format!("{invocation} end"));
    let arguments = shell::split_arguments(invocation).and_then(|arguments| match has_comment {
        true => Err("the shell operator `#` is not supported".into()),
        false => Ok(arguments),
    });
    arguments.map_err(|error| {
        diagnostic!("in `cmd`, {}", error.message)
            .with_help("download the full package, which has every test")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn final_redirection_is_dropped_unless_it_is_quoted() {
        for (command, expected) in [
            ("gen 5", ["gen", "5"]),
            ("gen 5 > $", ["gen", "5"]),
            ("gen 'a > b'", ["gen", "a > b"]),
            ("gen a#b >3", ["gen", "a#b"]),
        ] {
            assert_eq!(split_command(command).unwrap(), expected);
        }
    }

    #[test]
    fn other_shell_syntax_is_rejected() {
        for command in ["gen 5 | sort", "gen 5 # 6", "gen > a b", "gen 'a"] {
            assert!(split_command(command).is_err(), "{command}");
        }
    }
}
