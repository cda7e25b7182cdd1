//! A task's `compilerConfiguration`, which maps each of Lemon's compilers to the name of a preset.
//!
//! The commands behind those names are stored in Lemon's installation, not in the contest. The
//! names are read as those that LemonLime's compiler wizard creates.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};

use crate::base::diagnostic::diagnostic;
use crate::base::units::Size;
use crate::problem::{CompilerPreset, Problem};
use crate::program::LanguageRegistry;

const DISABLED: &str = "disable";
const DEFAULT_PRESET: &str = "default";

/// The wizard's compilers, each with the extension of the sources that it compiles.
const WIZARD_COMPILERS: &[(&str, &str)] = &[
    ("gcc", "c"),
    ("g++", "cpp"),
    ("fpc", "pas"),
    ("fbc", "bas"),
    ("jdk", "java"),
    ("python", "py"),
];

/// Lemon gives Java a heap of 1024 MiB instead of the task's limit. The other 64 MiB are for the
/// JVM.
const JAVA_MEMORY_LIMIT: Size = Size::from_mib(1024 + 64);

/// A compiler's name, and the name of the preset that the task selects for it.
type PresetSelection<'a> = (&'a str, &'a str);

/// Sets the compiler rules and the limit factors of `problem`, whose tests must have been added.
pub fn apply_configuration(
    configuration: &BTreeMap<String, String>,
    languages: &LanguageRegistry,
    problem: &mut Problem,
) -> Result<()> {
    problem.rules.compiler_rules.omits_online_judge = true;
    let selections = group_by_language(configuration, languages)?;
    for language in languages.get_all() {
        let id = &language.id;
        let Some(selections) = selections.get(id) else {
            continue;
        };
        let mut enabled = selections.clone();
        enabled.retain(|&(_, preset_name)| preset_name != DISABLED);
        for &(compiler, _) in &enabled {
            apply_factors(compiler, id, problem);
        }
        let rules = &mut problem.rules.compiler_rules;
        if enabled.is_empty() {
            rules.disabled_languages.insert(id.clone());
        } else if let Some(preset) = choose_preset(&enabled, id, language.is_configured())? {
            rules.presets.insert(id.clone(), preset);
        }
    }
    Ok(())
}

/// Returns the preset that the `enabled` compilers of one language select, or `None` to leave its
/// commands unchanged. `enabled` must not be empty. Fails on conflicting or unknown preset names,
/// unless `is_configured`, which means that `grader.toml` sets the commands.
fn choose_preset(
    enabled: &[PresetSelection],
    language_id: &str,
    is_configured: bool,
) -> Result<Option<CompilerPreset>> {
    let help = format!(
        "set `standard`, `flags`, `compile` or `run` under [languages.{language_id}] in grader.toml"
    );
    let (compiler, preset_name) = enabled[0];
    if let Some((other_compiler, other_preset_name)) =
        enabled.iter().find(|(_, name)| *name != preset_name)
    {
        let error = diagnostic!(
            "compilerConfiguration selects both `{preset_name}` for `{compiler}` and \
             `{other_preset_name}` for `{other_compiler}`"
        );
        let help = format!("disable one of those compilers in Lemon, or {help}");
        ensure!(is_configured, error.with_help(help));
        return Ok(None);
    }
    if preset_name == DEFAULT_PRESET {
        let is_unoptimised = |(name, _): &PresetSelection| ["gcc", "g++", "fpc"].contains(name);
        return Ok((!is_configured && enabled.iter().any(is_unoptimised)).then(Default::default));
    }
    let preset = parse_preset(preset_name, language_id);
    ensure!(
        preset.is_some() || is_configured,
        diagnostic!(
            "compilerConfiguration selects the unknown preset `{preset_name}` for `{compiler}`"
        )
        .with_help(format!("to say what it means, {help}"))
    );
    Ok(preset)
}

/// Returns the selections for each language id. Fails on an enabled compiler that is not the
/// wizard's and matches no language.
fn group_by_language<'a>(
    configuration: &'a BTreeMap<String, String>,
    languages: &LanguageRegistry,
) -> Result<BTreeMap<String, Vec<PresetSelection<'a>>>> {
    let mut selections = BTreeMap::<_, Vec<_>>::new();
    for (compiler, preset_name) in configuration {
        let wizard_compiler = WIZARD_COMPILERS.iter().find(|(name, _)| name == compiler);
        let language = match wizard_compiler {
            Some((_, extension)) => languages.find_by_extension(extension),
            None => languages.get_all().iter().find(|language| {
                !language.extensions.is_empty() && language.matches_compiler_name(compiler)
            }),
        };
        match language {
            Some(language) => (selections.entry(language.id.clone()).or_default())
                .push((compiler.as_str(), preset_name.as_str())),
            None if wizard_compiler.is_some() || preset_name == DISABLED => {}
            None => {
                let error =
                    diagnostic!("compilerConfiguration names the unknown compiler `{compiler}`");
                let help = format!(
                    "name its language in grader.toml, for example with `aliases = \
                     [\"{compiler}\"]` under [languages.cpp]"
                );
                bail!(error.with_help(help));
            }
        }
    }
    // Lemon selects `default` for every compiler that a task does not list.
    for &(compiler, extension) in WIZARD_COMPILERS {
        if let Some(language) = languages.find_by_extension(extension) {
            (selections.entry(language.id.clone())).or_insert(vec![(compiler, DEFAULT_PRESET)]);
        }
    }
    Ok(selections)
}

/// Parses a preset name such as `O2`, `C++14`, `C++17 O3` or `C11 UB Catching`. Returns `None` if
/// it is not one of the wizard's names for `language_id`.
fn parse_preset(preset_name: &str, language_id: &str) -> Option<CompilerPreset> {
    let (prefix, standards): (_, &[_]) = match language_id {
        "c" => ("C", &["89", "99", "11", "17"]),
        "cpp" => ("C++", &["98", "03", "11", "14", "17", "20", "23"]),
        "pascal" => ("", &[]),
        _ => return None,
    };
    let (standard, options) = (standards.iter())
        .find_map(|standard| {
            let options = preset_name.strip_prefix(prefix)?.strip_prefix(standard)?;
            Some((Some(standard.to_string()), options.trim_start()))
        })
        .unwrap_or((None, preset_name));
    let (optimisation_level, sanitizes_undefined) = match options {
        "O2" => (2, false),
        "O3" => (3, false),
        "" if standard.is_some() => (0, false),
        "UB Catching" if standard.is_some() => (0, true),
        _ => return None,
    };
    Some(CompilerPreset {
        standard,
        optimisation_level,
        sanitizes_undefined,
    })
}

/// Sets the time and memory factors that the wizard gives `compiler`.
fn apply_factors(compiler: &str, language_id: &str, problem: &mut Problem) {
    let (time_factor, memory_factor) = match compiler {
        "python" => (10.0, 5.0),
        "jdk" => {
            let limits = problem.tests.iter().map(|test| test.options.limits.memory);
            let max_limit = limits.flatten().max().unwrap_or(JAVA_MEMORY_LIMIT);
            (
                5.0,
                (JAVA_MEMORY_LIMIT.0 as f64 / max_limit.0 as f64).max(1.0),
            )
        }
        _ => return,
    };
    problem
        .rules
        .time_factors
        .insert(language_id.into(), time_factor);
    (problem.rules.memory_factors).insert(language_id.into(), memory_factor);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_wizard_preset_names_give_a_standard_and_options() {
        for (name, language_id, standard, optimisation_level, sanitizes_undefined) in [
            ("O2", "pascal", None, 2, false),
            ("C++14", "cpp", Some("14"), 0, false),
            ("C++17 O3", "cpp", Some("17"), 3, false),
            ("C11 UB Catching", "c", Some("11"), 0, true),
        ] {
            let expected = CompilerPreset {
                standard: standard.map(String::from),
                optimisation_level,
                sanitizes_undefined,
            };
            assert_eq!(parse_preset(name, language_id), Some(expected));
        }
        for (name, language_id) in [("C++14", "c"), ("O2", "java"), ("C++14 fast", "cpp")] {
            assert_eq!(parse_preset(name, language_id), None, "{name}");
        }
    }
}
