//! Applying a problem's compiler rules to a submission's language.

use std::sync::LazyLock;

use anyhow::{Result, ensure};

use super::language::{Language, LanguageRegistry};
use super::template::CommandTemplate;
use crate::base::diagnostic::{FaultKind, diagnostic};
use crate::problem::{CompilerPreset, CompilerRules};

/// The arguments with which the built-in commands define `ONLINE_JUDGE`.
const ONLINE_JUDGE_ARGUMENTS: &[&str] =
    &["-DONLINE_JUDGE", "-dONLINE_JUDGE", "-DONLINE_JUDGE=true"];

impl Language {
    /// Changes the commands as `rules` require; settings from `grader.toml` or `--lang` take
    /// precedence. Fails with [`FaultKind::Submission`] if `rules` disable this language.
    pub(super) fn apply_compiler_rules(&mut self, rules: &CompilerRules) -> Result<()> {
        ensure!(
            !rules.disabled_languages.contains(&self.id),
            diagnostic!("the contest disables {} for this problem", self.name)
                .with_fault(FaultKind::Submission)
        );
        let Some(built_in) = self.find_built_in() else {
            return Ok(());
        };
        // `flags` follow the built-in arguments, so the first match is always a built-in one.
        let has_built_in_compile = self.compile.0.starts_with(&built_in.compile.0);
        if rules.omits_online_judge {
            remove_online_judge(&mut self.compile, &built_in.compile);
            remove_online_judge(&mut self.run, &built_in.run);
        }
        if let Some(preset) = rules.presets.get(&self.id)
            && has_built_in_compile
        {
            self.apply_preset(preset);
        }
        Ok(())
    }

    /// Returns true if `grader.toml` sets this language's `standard`, `flags`, `compile` or `run`,
    /// or if the language is not built in.
    pub fn is_configured(&self) -> bool {
        self.has_explicit_standard
            || self.has_explicit_commands
            || (self.find_built_in()).is_none_or(|built_in| built_in.compile.0 != self.compile.0)
    }

    /// Returns true if `name` is this language's id, name, alias, compiler or interpreter.
    pub fn matches_compiler_name(&self, name: &str) -> bool {
        let tools = [&self.compile, &self.run].map(CommandTemplate::get_tool_name);
        let names = [&self.id, &self.name].into_iter().chain(&self.aliases);
        let mut names = names.map(String::as_str).chain(tools.into_iter().flatten());
        names.any(|candidate| candidate.eq_ignore_ascii_case(name))
    }

    /// Returns the built-in definition of this language, without the user's settings.
    fn find_built_in(&self) -> Option<&'static Self> {
        static BUILT_IN_LANGUAGES: LazyLock<Option<LanguageRegistry>> =
            LazyLock::new(|| LanguageRegistry::new(Default::default(), "".as_ref()).ok());
        let languages = BUILT_IN_LANGUAGES.as_ref()?.get_all();
        languages.iter().find(|language| language.id == self.id)
    }

    /// Applies the standard, sanitizer and optimisation level of `preset` to the compile command.
    /// An explicitly chosen standard or optimisation level is retained.
    fn apply_preset(&mut self, preset: &CompilerPreset) {
        let arguments = &mut self.compile.0;
        if let Some(standard) = &preset.standard
            && !self.has_explicit_standard
            && let Some(argument) = arguments
                .iter_mut()
                .find(|flag| flag.starts_with("-std=gnu"))
        {
            *argument = argument.replace("gnu", "c");
            self.standard.clone_from(standard);
        }
        if preset.sanitizes_undefined {
            arguments.insert(1, "-fsanitize=undefined".into());
        }
        if !self.has_explicit_optimisation
            && let Some(index) = arguments.iter().position(|flag| flag.starts_with("-O"))
        {
            arguments.remove(index);
            match preset.optimisation_level {
                0 => self.optimised = arguments.iter().any(|flag| flag.starts_with("-O")),
                level => arguments.insert(index, format!("-O{level}")),
            }
        }
    }
}

/// Removes the `ONLINE_JUDGE` definition from `command`, if `command` starts with `built_in`.
fn remove_online_judge(command: &mut CommandTemplate, built_in: &CommandTemplate) {
    let is_definition = |argument: &String| ONLINE_JUDGE_ARGUMENTS.contains(&argument.as_str());
    if command.0.starts_with(&built_in.0)
        && let Some(index) = built_in.0.iter().position(is_definition)
    {
        command.0.remove(index);
    }
}
