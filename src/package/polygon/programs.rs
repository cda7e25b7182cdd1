//! Reads the generators, checker, interactor, validators and resource files of a Polygon package.

use std::collections::BTreeMap;

use anyhow::Result;
use bstr::ByteSlice;

use super::testset;
use super::xml::XmlElement;
use crate::base::files;
use crate::package::external;
use crate::problem::*;

/// Pairs of a prefix of Polygon's source `type` and the grader's language id.
const LANGUAGES: &[(&str, &str)] = &[
    ("cpp.", "cpp"),
    ("c.", "c"),
    ("python.3", "python"),
    ("python.pypy3", "pypy"),
    ("java", "java"),
    ("pas.", "pascal"),
    ("rust", "rust"),
    ("go", "go"),
];

/// Returns the grader's language id for a `source_type` such as `cpp.g++17`, if there is one.
pub fn get_language_id(source_type: &str) -> Option<&'static str> {
    let row = LANGUAGES
        .iter()
        .find(|(prefix, _)| source_type.starts_with(prefix));
    row.map(|&(_, id)| id)
}

/// Returns the program that the `<source>` child of `program` names.
pub fn read_source_spec(program: XmlElement, problem: &Problem) -> Result<SourceSpec> {
    let source = program.require_child("source")?;
    // An unknown language retains its Polygon name, and causes an error only if the program is
    // built.
    let get_language_name = |source_type: &str| {
        let standard = source_type.rsplit_once("++").map(|(_, standard)| standard);
        match standard.filter(|standard| ["11", "14", "17", "20", "23"].contains(standard)) {
            Some(standard) => format!("c++{standard}"),
            None => get_language_id(source_type).unwrap_or(source_type).into(),
        }
    };
    Ok(SourceSpec {
        language: source.get_attribute("type").map(get_language_name),
        include_directories: vec![source.resolve_path("files")?],
        ..SourceSpec::in_package(
            &problem.root,
            source.resolve_path(source.require_attribute("path")?)?,
        )
    })
}

/// Adds the generators, checker, interactor and validators under `root` to `problem`. The checker
/// and the interactor use `protocol`.
pub fn add_programs(root: XmlElement, protocol: Protocol, problem: &mut Problem) -> Result<()> {
    for executable in root.find_all("files/executables/executable") {
        let source_spec = read_source_spec(executable, problem)?;
        let name = files::get_file_name(&source_spec.path.with_extension(""));
        problem
            .authoring
            .generators
            .insert(name, ProgramSpec::Program(source_spec));
    }
    let checker = root.require_child("assets/checker")?;
    let builtin_checker = checker
        .get_attribute("name")
        .filter(|name| name.starts_with("std::"));
    match (
        builtin_checker.and_then(StockChecker::from_name),
        checker.get_attribute("type"),
    ) {
        (Some(builtin_checker), _) => problem.rules.comparison = Comparison::Stock(builtin_checker),
        (None, None | Some("testlib")) => {
            let source_spec = read_source_spec(checker, problem)?;
            if checker.find_first("testset/tests/test").is_some() {
                let reason = "the checker's own tests are not run";
                problem
                    .load_diagnostics
                    .unchecked_files
                    .push((source_spec.path.clone(), reason.into()));
            }
            problem.rules.checkers.push(JudgeProgram {
                source_spec,
                protocol,
            });
        }
        (None, Some(other)) => {
            return Err(checker.make_unsupported_error(format_args!("a checker of type `{other}`")));
        }
    }
    if let Some(interactor) = root.find_first("assets/interactor") {
        if let Some(run) =
            (interactor.find_all("runs/run").iter()).find(|run| run.get_text() != "1")
        {
            return Err(run.make_unsupported_error("an interactor in a later run (`runs`)"));
        }
        let source_spec = read_source_spec(interactor, problem)?;
        problem.rules.task_type = TaskType::Interactive(Interactor {
            program: JudgeProgram {
                source_spec,
                protocol,
            },
            is_output_checked: true,
            blames_solution_first: false,
        });
        // In an interactive problem, the I/O file names apply to the interactor.
        problem.rules.io = IoSettings::default();
    }
    if let Some(scorer) = root.find_first("assets/scorer") {
        return Err(scorer.make_unsupported_error("a scorer"));
    }
    for validator in [
        root.find_all("assets/validators/validator"),
        root.find_all("assets/validator"),
    ]
    .concat()
    {
        let program = ProgramSpec::Program(read_source_spec(validator, problem)?);
        problem.authoring.validators.push(Validator {
            program,
            valid_exit_codes: &[0],
        });
        add_invalid_inputs(validator, problem)?;
    }
    Ok(())
}

/// Adds the test inputs of `validator` that it must reject, except those that are missing or that
/// apply to only one group or testset.
fn add_invalid_inputs(validator: XmlElement, problem: &mut Problem) -> Result<()> {
    for (test, number) in validator
        .find_all("testset/tests/test")
        .into_iter()
        .zip(1..)
    {
        let file = testset::expand_path_pattern(
            validator.require_child("testset/input-path-pattern")?,
            number,
        )?;
        // An input that is invalid for one group or testset may be valid for another.
        let is_general = test
            .get_attribute("group")
            .or(test.get_attribute("testset"))
            .is_none();
        if test.get_attribute("verdict") == Some("invalid") && is_general && file.is_file() {
            let name = files::get_file_name(&file);
            problem.authoring.invalid_inputs.push(InvalidInput {
                name,
                file,
                text: None,
            });
        }
    }
    Ok(())
}

/// Returns true if the checker or interactor reads the group or testset name. Other programs must
/// not get `--group`, because old versions of testlib reject it.
pub fn reads_group_argument(rules: &JudgingRules) -> bool {
    rules.iter_judge_programs().any(|judge_program| {
        let source = external::read_source(&judge_program.source_spec.path).unwrap_or_default();
        source.contains_str("checker.group()") || source.contains_str("checker.testset()")
    })
}

/// Adds the graders (sources that are compiled with each submission) as overlays. Returns the
/// options that all tests share, which list the run-time resource files. If there are also graders
/// in languages other than C and C++, the problem is restricted to the languages whose graders were
/// added. Fails if there are only such graders.
pub fn add_resources(root: XmlElement, problem: &mut Problem) -> Result<TestOptions> {
    let mut shared_options = TestOptions::default();
    let mut graders = BTreeMap::<_, Vec<_>>::new();
    let mut unsupported_grader = None;
    for file in root.find_all("files/resources/file") {
        let has_item = |path, name| {
            file.find_all(path)
                .iter()
                .any(|item| item.get_attribute("name") == Some(name))
        };
        let path = file.resolve_path(file.require_attribute("path")?)?;
        if has_item("stages/stage", "run") {
            if has_item("assets/asset", "solution") {
                shared_options.solution_files.push(path.clone());
            }
            if has_item("assets/asset", "checker") || has_item("assets/asset", "interactor") {
                shared_options.checker_files.push(path.clone());
            }
        }
        if has_item("stages/stage", "compile") && has_item("assets/asset", "solution") {
            for source_type in file.require_attribute("for-types")?.split(';') {
                match get_language_id(source_type.trim()) {
                    Some(id @ ("c" | "cpp")) => graders.entry(id).or_default().push(path.clone()),
                    _ => unsupported_grader = Some(file),
                }
            }
        }
    }
    if let Some(file) = unsupported_grader.filter(|_| graders.is_empty()) {
        return Err(file.make_unsupported_error("a grader in a language other than C or C++"));
    }
    for (id, mut paths) in graders {
        paths.dedup();
        if unsupported_grader.is_some() {
            problem.rules.languages.push(id.into());
        }
        problem.rules.overlays.push(Overlay {
            language: Some(id.into()),
            paths,
            ..Overlay::default()
        });
    }
    Ok(shared_options)
}
