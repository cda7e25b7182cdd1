//! Reads Polygon packages: `problem.xml` and the files that it names. A *full* package has every
//! test file, and a *standard* one omits those that can be generated.

mod command;
mod programs;
mod solutions;
mod testset;
mod xml;

use anyhow::Result;

use super::directory_listing::{DirectoryListing, find_entry};
use crate::base::diagnostic::diagnostic;
use crate::problem::*;
use programs::{add_programs, add_resources, reads_group_argument};
use xml::XmlElement;

const SETTINGS_FILE: &str = "problem.xml";

/// The elements that can affect a result, each with the attributes and children that it may have.
const KNOWN_NAMES_BY_ELEMENT: &[(&str, &str)] = &[
    (
        "judging",
        "cpu-name cpu-speed input-file output-file run-count testset \
         treat-points-from-checker-as-percent",
    ),
    (
        "judging/testset",
        "name time-limit memory-limit test-count input-path-pattern output-path-pattern \
         answer-path-pattern tests groups",
    ),
    (
        "judging/testset/tests/test",
        "method cmd from-file description sample group points verdict",
    ),
    (
        "judging/testset/groups/group",
        "name points points-policy feedback-policy dependencies",
    ),
    (
        "assets",
        "checker interactor scorer validator validators solutions",
    ),
];

/// Returns true if `root` has a `problem.xml`.
pub fn is_package_root(root: &DirectoryListing) -> bool {
    root.has_entry(SETTINGS_FILE)
}

/// Populates `problem` from the Polygon package at `problem.root`.
pub fn read_package(problem: &mut Problem) -> Result<()> {
    let file = find_entry(&problem.root, SETTINGS_FILE).unwrap_or_default();
    problem.is_external = true;
    problem.settings_file = Some(file.clone());
    xml::with_root_element(&file, |root| {
        if let Some(name) = root.get_attribute("short-name") {
            problem.name = name.into();
        }
        let names = root.find_all("names/name");
        let english_name = names
            .iter()
            .find(|name| name.get_attribute("language") == Some("english"));
        problem.title = (english_name.or(names.first()))
            .and_then(|name| Some(name.get_attribute("value")?.into()));
        for (path, known_names) in KNOWN_NAMES_BY_ELEMENT {
            for element in root.find_all(path) {
                element.reject_unknown_names(known_names)?;
            }
        }
        let judging = root.require_child("judging")?;
        let testset = read_judging(judging, problem)?;
        let unit = match judging.get_boolean("treat-points-from-checker-as-percent")? {
            true => PointsUnit::Percent,
            false => PointsUnit::Points,
        };
        add_programs(root, Protocol::Testlib(unit), problem)?;
        let shared_options = add_resources(root, problem)?;
        testset::read_testset(
            testset,
            &shared_options,
            reads_group_argument(&problem.rules),
            unit,
            problem,
        )?;
        solutions::read_solutions(root, problem)
    })
}

/// Sets the I/O file names of `problem` from `<judging>`. Returns the testset that is judged: the
/// one named `tests`, or else the first. The others are recorded in
/// `problem.load_diagnostics.unchecked_files`.
fn read_judging<'a>(judging: XmlElement<'a>, problem: &mut Problem) -> Result<XmlElement<'a>> {
    if judging
        .get_number::<u32>("run-count")?
        .is_some_and(|count| count != 1)
    {
        return Err(judging.make_unsupported_error("running a solution twice (`run-count`)"));
    }
    let get_file_name = |attribute, stream| match judging
        .get_attribute(attribute)
        .filter(|&name| name != stream)
    {
        Some(name) if name.contains(['/', '\\']) || [".", ".."].contains(&name) => Err(judging
            .make_error(diagnostic!("`{attribute}` is a path").with_help("give only a file name"))),
        name => Ok(name.map(String::from)),
    };
    problem.rules.io.input_file = get_file_name("input-file", "stdin")?;
    problem.rules.io.output_file = get_file_name("output-file", "stdout")?;
    let mut testsets = judging.find_all("testset");
    let main_index = testsets
        .iter()
        .position(|testset| testset.get_attribute("name") == Some("tests"));
    judging.require_child("testset")?;
    let main_testset = testsets.remove(main_index.unwrap_or(0));
    for other in testsets {
        let reason = format!(
            "the testset `{}` is not run",
            other.get_attribute("name").unwrap_or_default()
        );
        problem
            .load_diagnostics
            .unchecked_files
            .push((problem.get_settings_path().into(), reason));
    }
    Ok(main_testset)
}
