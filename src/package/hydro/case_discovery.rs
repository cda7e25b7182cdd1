//! Pairs inputs with answers by file name, as Hydro does when its config lists no cases.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use super::config::{HydroCase, HydroSubtask, SubtaskType};
use crate::base::files;
use crate::package::directory_listing;

/// The information in the file name of an input.
struct ParsedInputName {
    /// The possible lowercase names of the answer, in order of preference.
    answer_names: Vec<String>,
    /// The subtask id in a name such as `data2-1.in`.
    subtask_id: Option<u64>,
}

/// Returns the subtasks of the files in `directory` and in its `input/` and `output/`, in order of
/// id, and the names of the `.in` files that belong to none. `declared_subtasks`, from the config,
/// retain their settings. If `has_answers` is false, no answer files are needed and every answer is
/// empty.
pub fn discover_subtasks(
    directory: &Path,
    declared_subtasks: Vec<HydroSubtask>,
    has_answers: bool,
) -> (Vec<HydroSubtask>, Vec<String>) {
    let names: Vec<_> = ["", "input/", "output/"]
        .into_iter()
        .flat_map(|subdirectory| {
            let paths = directory_listing::list_entries(&directory.join(subdirectory)).into_iter();
            paths.map(move |path| format!("{subdirectory}{}", files::get_file_name(&path)))
        })
        .collect();
    let names_by_lowercase: HashMap<_, _> = names
        .iter()
        .map(|name| (name.to_lowercase(), name))
        .collect();
    let mut subtasks: BTreeMap<_, _> = (declared_subtasks.into_iter().zip(1..))
        .map(|(subtask, position)| (subtask.id.unwrap_or(position), subtask))
        .collect();
    let mut unpaired_inputs = Vec::new();
    for name in &names {
        let lowercase_name = name.to_lowercase();
        let pairing = parse_input_name(&lowercase_name).and_then(|parsed_name| {
            let mut answer_names = parsed_name
                .answer_names
                .iter()
                .filter(|&answer| *answer != lowercase_name);
            let answer = match has_answers {
                true => Some(String::clone(
                    answer_names.find_map(|answer| names_by_lowercase.get(answer))?,
                )),
                false => None,
            };
            Some((answer, parsed_name.subtask_id))
        });
        let Some((answer, id)) = pairing else {
            unpaired_inputs.extend(lowercase_name.ends_with(".in").then(|| name.clone()));
            continue;
        };
        let subtask = subtasks
            .entry(id.unwrap_or(1))
            .or_insert_with(|| HydroSubtask {
                subtask_type: Some(id.map_or(SubtaskType::Sum, |_| SubtaskType::Min)),
                ..HydroSubtask::default()
            });
        subtask.cases.get_or_insert_default().push(HydroCase {
            input: Some(name.clone()),
            output: answer,
            ..HydroCase::default()
        });
    }
    let subtasks_with_ids = subtasks.into_iter().map(|(id, subtask)| HydroSubtask {
        id: Some(id),
        ..subtask
    });
    (subtasks_with_ids.collect(), unpaired_inputs)
}

/// Splits `text` into a prefix and its trailing digits, either of which may be empty.
fn split_trailing_digits(text: &str) -> (&str, &str) {
    text.split_at(text.trim_end_matches(|c: char| c.is_ascii_digit()).len())
}

/// Parses the lowercase file `name`. Returns `None` if Hydro would not treat it as an input.
fn parse_input_name(name: &str) -> Option<ParsedInputName> {
    let list_answer_names = |stem: &str, suffixes: &[&str]| {
        let names = suffixes.iter().map(|suffix| format!("{stem}.{suffix}"));
        names
            .flat_map(|name| [name.clone(), name.replace("input", "output")])
            .collect()
    };
    // The number follows the extension, as in `game.in3`.
    if let (prefix, number) = split_trailing_digits(name)
        && let Some(stem) = prefix.strip_suffix(".in").filter(|_| !number.is_empty())
    {
        return Some(ParsedInputName {
            answer_names: list_answer_names(
                stem,
                &[&format!("ou{number}"), &format!("out{number}")],
            ),
            subtask_id: None,
        });
    }
    let suffixes = [".in.txt", ".in", ".txt"];
    let stem = suffixes
        .into_iter()
        .find_map(|suffix| name.strip_suffix(suffix))?;
    let subtask_id = match split_trailing_digits(stem) {
        // Without trailing digits, the stem must start with a number, as in `3-large.in`.
        (_, "") => {
            let (number, _) = stem.split_once(['-', '_'])?;
            number.parse::<u64>().ok().map(|_| None)?
        }
        (prefix, _) => (prefix.strip_suffix(['-', '_']))
            .and_then(|prefix| split_trailing_digits(prefix).1.parse().ok()),
    };
    let mut answer_names: Vec<String> =
        list_answer_names(stem, &["out", "out.txt", "ans", "ans.txt"]);
    if stem.contains("input") {
        answer_names.push(format!("{}.txt", stem.replace("input", "output")));
    }
    Some(ParsedInputName {
        answer_names,
        subtask_id,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn input_name_determines_the_answer_name_and_subtask() {
        for (name, answer_name, subtask_id) in [
            ("a1.in", "a1.ans", None),
            ("a2-13.in", "a2-13.out", Some(2)),
            ("game.in3", "game.ou3", None),
            ("3-large.in", "3-large.out", None),
            ("input/input4.txt", "output/output4.txt", None),
        ] {
            let parsed_name = parse_input_name(name).unwrap();
            assert!(
                parsed_name.answer_names.contains(&answer_name.into()),
                "{name}"
            );
            assert_eq!(parsed_name.subtask_id, subtask_id, "{name}");
        }
        for name in ["sample.in", "large-case.in", "1.out"] {
            assert!(parse_input_name(name).is_none(), "{name}");
        }
    }
}
