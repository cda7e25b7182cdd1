//! A parser for recipe tokens, from which each generator removes the parameters that it uses.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use anyhow::{Context, Result, bail};

/// The tokens of a recipe that have not been consumed yet.
pub struct RecipeParser<'a> {
    remaining_tokens: Vec<&'a str>,
    /// The parameters requested so far, which the error for an unknown parameter lists.
    parameter_names: Vec<&'static str>,
}

impl<'a> RecipeParser<'a> {
    /// Creates a parser in which all `tokens` are unconsumed.
    pub fn new(tokens: &'a [String]) -> Self {
        let remaining_tokens = tokens.iter().map(String::as_str).collect();
        Self {
            remaining_tokens,
            parameter_names: Vec::new(),
        }
    }

    /// Removes and returns the first remaining token, or `""` if there is none.
    pub fn take_positional(&mut self) -> &'a str {
        if self.remaining_tokens.is_empty() {
            ""
        } else {
            self.remaining_tokens.remove(0)
        }
    }

    /// Removes `name=value` and returns the value, which is empty for a bare `name`. Fails if
    /// `name` occurs twice.
    pub fn take_value(&mut self, name: &'static str) -> Result<Option<&'a str>> {
        self.parameter_names.push(name);
        let mut occurrences = self
            .remaining_tokens
            .extract_if(.., |token| split_parameter(token).0 == name);
        let value = occurrences.next().map(|token| split_parameter(token).1);
        if occurrences.next().is_some() {
            bail!("{name} is given twice");
        }
        Ok(value)
    }

    /// Removes the flag `name` and returns whether it was present. Fails if it has a value.
    pub fn take_flag(&mut self, name: &'static str) -> Result<bool> {
        match self.take_value(name)? {
            None => Ok(false),
            Some("") => Ok(true),
            Some(_) => bail!("{name} takes no value"),
        }
    }

    /// Removes the optional parameter `name`. Fails unless its value is a number in `range`.
    pub fn take_number<T>(
        &mut self,
        name: &'static str,
        range: RangeInclusive<T>,
    ) -> Result<Option<T>>
    where
        T: FromStr + PartialOrd + Display,
    {
        let parse = |text: &str| {
            let (min, max) = (range.start(), range.end());
            let value = text.parse().ok().filter(|value| range.contains(value));
            value.with_context(|| format!("expected {name} from {min} to {max}, found `{text}`"))
        };
        self.take_value(name)?.map(parse).transpose()
    }

    /// Like [`Self::take_number`], but also fails if the parameter is missing.
    pub fn take_required_number(
        &mut self,
        name: &'static str,
        range: RangeInclusive<usize>,
    ) -> Result<usize> {
        let value = self.take_number(name, range)?;
        value.with_context(|| format!("the parameter {name} is missing"))
    }

    /// Removes the optional parameter `name`, and returns the entry of `choices` that it selects.
    /// Fails if the value is not one of their names.
    pub fn take_choice<T: Copy>(
        &mut self,
        name: &'static str,
        choices: &[(&str, T)],
    ) -> Result<Option<T>> {
        self.take_value(name)?
            .map(|text| look_up_choice(name, text, choices))
            .transpose()
    }

    /// Fails if any token has not been consumed.
    pub fn finish(self) -> Result<()> {
        match self.remaining_tokens.first() {
            Some(token) => Err(build_unknown_name_error(
                "parameter",
                split_parameter(token).0,
                &self.parameter_names,
            )),
            None => Ok(()),
        }
    }
}

/// Returns the value that `token` names in `choices`, or an error that calls it an unknown `kind`.
pub fn look_up_choice<T: Copy>(kind: &str, token: &str, choices: &[(&str, T)]) -> Result<T> {
    match choices.iter().find(|&&(name, _)| name == token) {
        Some(&(_, value)) => Ok(value),
        None => {
            let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
            Err(build_unknown_name_error(kind, token, &names))
        }
    }
}

fn build_unknown_name_error(kind: &str, token: &str, names: &[&str]) -> anyhow::Error {
    anyhow::anyhow!(
        "unknown {kind} `{token}`; expected one of {}",
        names.join(", ")
    )
}

/// Splits `name=value` into its two parts. The value is empty if there is no `=`.
fn split_parameter(token: &str) -> (&str, &str) {
    token.split_once('=').unwrap_or((token, ""))
}
