//! Maps Hydro's language names and limit multipliers to the grader's language ids.

use std::collections::BTreeMap;

use super::config::HydroConfig;
use crate::problem::Problem;

/// Pairs of a Hydro language name and the grader's language id. A Hydro name is a family such as
/// `cc`, or a dialect such as `cc.cc17`.
pub const LANGUAGES: &[(&str, &str)] = &[
    ("py.pypy3", "pypy"),
    ("py.py3", "python"),
    ("py", "python"),
    ("c", "c"),
    ("cc", "cpp"),
    ("pas", "pascal"),
    ("java", "java"),
    ("rs", "rust"),
    ("go", "go"),
    ("js", "javascript"),
];

/// The dialects that match the grader's default compilers and interpreters.
const DEFAULT_DIALECTS: &[&str] = &["cc.cc17o2", "py.py3"];

/// Returns the grader's language id for the Hydro language `name`, or `name` itself if there is
/// none.
pub fn get_language_id(name: &str) -> &str {
    let family = name.split('.').next().filter(|_| name != "py.py2");
    let find_row = |name| LANGUAGES.iter().find(|(hydro_name, _)| *hydro_name == name);
    find_row(name)
        .or_else(|| find_row(family?))
        .map_or(name, |(_, id)| id)
}

/// Sets the allowed languages of `problem`, and its time and memory factors for each language. As
/// in Hydro, Java's time factor defaults to 2.
pub fn add_languages(config: &HydroConfig, problem: &mut Problem) {
    let convert_rates = |rates: &Option<BTreeMap<String, f64>>| {
        let rates = rates.iter().flatten().filter(|(_, rate)| **rate > 0.0);
        let mut rates: Vec<_> = rates.collect();
        // The last rate for a language id applies, so sort the default dialect last and the family
        // before it.
        rates.sort_by_key(|(name, _)| {
            (
                DEFAULT_DIALECTS.contains(&name.as_str()),
                !name.contains('.'),
            )
        });
        (rates.into_iter())
            .map(|(name, &rate)| (get_language_id(name).to_owned(), rate))
            .collect()
    };
    problem.rules.time_factors = convert_rates(&config.time_limit_rate);
    problem
        .rules
        .time_factors
        .entry("java".into())
        .or_insert(2.0);
    problem.rules.memory_factors = convert_rates(&config.memory_limit_rate);
    let allowed_names = config.langs.iter().flatten();
    problem.rules.languages = allowed_names
        .map(|name| get_language_id(name).into())
        .collect();
    problem.rules.languages.dedup();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dialect_maps_to_its_family_unless_it_is_a_different_language() {
        for (name, expected) in [
            ("cc.cc14o2", "cpp"),
            ("py.pypy3", "pypy"),
            ("py.py2", "py.py2"),
            ("hs", "hs"),
        ] {
            assert_eq!(get_language_id(name), expected);
        }
    }
}
