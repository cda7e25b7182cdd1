//! Parses the flags of the ICPC default output validator.

use anyhow::{Result, bail, ensure};

use crate::base::diagnostic::{Diagnostic, diagnostic};
use crate::base::text;
use crate::problem::{Comparison, Spacing, TokenOptions, Tolerance};

const KNOWN_FLAGS: [&str; 5] = [
    "case_sensitive",
    "space_change_sensitive",
    "float_tolerance",
    "float_absolute_tolerance",
    "float_relative_tolerance",
];

/// Returns the comparison that `flags` select. Setting a tolerance twice is an error, unless
/// `is_legacy`, in which case the last value applies.
pub fn parse_comparison(flags: &[String], is_legacy: bool) -> Result<Comparison> {
    let mut tokens = TokenOptions {
        ignore_case: true,
        ..TokenOptions::default()
    };
    let mut flags = flags.iter().map(String::as_str);
    while let Some(flag) = flags.next() {
        let tolerances = match flag {
            "case_sensitive" => {
                tokens.ignore_case = false;
                continue;
            }
            "space_change_sensitive" => {
                tokens.spacing = Spacing::All;
                continue;
            }
            "float_tolerance" => vec![
                &mut tokens.absolute_tolerance,
                &mut tokens.relative_tolerance,
            ],
            "float_absolute_tolerance" => vec![&mut tokens.absolute_tolerance],
            "float_relative_tolerance" => vec![&mut tokens.relative_tolerance],
            _ => bail!(
                diagnostic!("the default output validator has no flag `{flag}`")
                    .with_help(text::suggest_alternative(flag, KNOWN_FLAGS))
            ),
        };
        let add_help =
            |diagnostic: Diagnostic| diagnostic.with_help(format!("write it as `{flag} 1e-6`"));
        let value_text =
            (flags.next()).ok_or_else(|| add_help(diagnostic!("`{flag}` has no value")))?;
        let value: Tolerance =
            (value_text.parse()).map_err(|cause| add_help(diagnostic!("{cause}")))?;
        for tolerance in tolerances {
            ensure!(
                tolerance.replace(value.0).is_none() || is_legacy,
                diagnostic!("`{flag}` sets a tolerance that is already set")
                    .with_help("give each kind once")
            );
        }
    }
    Ok(Comparison::Tokens(tokens))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the options that the space-separated flags in `line` select, or `None` on an error.
    fn parse_flags(line: &str, is_legacy: bool) -> Option<TokenOptions> {
        let flags: Vec<_> = line.split_whitespace().map(String::from).collect();
        match parse_comparison(&flags, is_legacy).ok()? {
            Comparison::Tokens(options) => Some(options),
            other => panic!("unexpected comparison {other:?}"),
        }
    }

    #[test]
    fn flags_set_case_spacing_and_tolerances() {
        assert!(parse_flags("", false).unwrap().ignore_case);
        let options = parse_flags(
            "case_sensitive space_change_sensitive float_relative_tolerance 0.5",
            false,
        )
        .unwrap();
        assert_eq!(
            (options.ignore_case, options.spacing),
            (false, Spacing::All)
        );
        assert_eq!(
            (options.absolute_tolerance, options.relative_tolerance),
            (None, Some(0.5))
        );
    }

    #[test]
    fn repeated_tolerance_is_allowed_only_in_legacy_packages() {
        let line = "float_tolerance 0.5 float_absolute_tolerance 0.25";
        let options = parse_flags(line, true).unwrap();
        assert_eq!(
            (options.absolute_tolerance, options.relative_tolerance),
            (Some(0.25), Some(0.5))
        );
        assert_eq!(parse_flags(line, false), None);
    }

    #[test]
    fn unknown_flags_and_invalid_values_are_rejected() {
        for line in [
            "case_insensitive",
            "float_tolerance",
            "float_tolerance small",
        ] {
            assert_eq!(parse_flags(line, true), None, "{line}");
        }
    }
}
