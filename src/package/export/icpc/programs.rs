//! Exporting the input validators, the output validator and the included files. A program that uses
//! another protocol is wrapped in a script that translates its arguments and exit code.

use std::path::Path;

use anyhow::Result;

use super::names::{get_language_code, sanitize_file_name};
use super::sources::{
    PASSTHROUGH_SCRIPT, ProgramSources, copy_files, list_files_by_name, read_with_constants,
};
use crate::base::{files, text};
use crate::package::export::format::ExportFormat::Icpc;
use crate::package::export::package_writer::PackageWriter;
use crate::package::find_entry;
use crate::problem::{
    Comparison, JudgeProgram, Problem, ProgramSpec, Protocol, Spacing, StockChecker, TaskType,
    Test, Tolerance,
};

/// The part of a `run` script that reads the arguments of an ICPC output validator.
const READ_ARGUMENTS_SCRIPT: &str = "input=$1 answer=$2 feedback=$3\nshift 3\n";
/// The part of a `run` script that saves the submission's output from standard input to a file.
const SAVE_OUTPUT_SCRIPT: &str = "cat > \"$feedback/output\" || exit 1\n";
/// The part of a `run` script that calls the program with testlib's order of arguments.
const RUN_JUDGE_PROGRAM_SCRIPT: &str = "program \"$input\" \"$feedback/output\" \"$answer\" \"$@\" \
     2> \"$feedback/judgemessage.txt\"\n";

/// The output validator that an exported package uses.
#[derive(Clone, Copy, PartialEq)]
pub enum OutputValidatorKind {
    /// The format's default validator, which compares tokens.
    Default,
    /// The program in `output_validator/`.
    Custom,
}

impl OutputValidatorKind {
    /// Returns the `output_validator_args` of `test`. Fails if the default validator cannot
    /// reproduce the test's comparison.
    pub fn get_arguments(self, problem: &Problem, test: &Test) -> Result<Vec<String>> {
        if self == Self::Custom {
            return Ok(test.options.checker_arguments.clone());
        }
        let comparison = get_comparison(problem, test);
        let tokens = match comparison {
            Comparison::Tokens(tokens) if tokens.spacing != Spacing::Lines => tokens,
            Comparison::Exact => {
                return Ok(vec![
                    "case_sensitive".into(),
                    "space_change_sensitive".into(),
                ]);
            }
            Comparison::Stock(StockChecker::Wcmp) => Default::default(),
            _ => {
                return Err(Icpc.create_unsupported_error(format!("the comparison `{comparison}`")));
            }
        };
        let mut flags = Vec::new();
        flags.extend((!tokens.ignore_case).then(|| "case_sensitive".into()));
        flags.extend((tokens.spacing == Spacing::All).then(|| "space_change_sensitive".into()));
        for (kind, tolerance) in [
            ("absolute", tokens.absolute_tolerance),
            ("relative", tokens.relative_tolerance),
        ] {
            let format_flag = |tolerance| {
                [
                    format!("float_{kind}_tolerance"),
                    Tolerance(tolerance).to_string(),
                ]
            };
            flags.extend(tolerance.into_iter().flat_map(format_flag));
        }
        Ok(flags)
    }
}

/// Returns the comparison of `test`, or else the problem's.
fn get_comparison(problem: &Problem, test: &Test) -> Comparison {
    test.options.comparison.unwrap_or(problem.rules.comparison)
}

/// Returns true if the checker or interactor uses the ICPC protocol, which is the only protocol
/// whose partial scores can be exported.
pub fn can_export_partial_scores(problem: &Problem) -> bool {
    (problem.rules.iter_judge_programs())
        .any(|judge_program| judge_program.protocol == Protocol::Icpc)
}

/// Returns true if one of the problem's input validators is a built-in.
pub fn has_builtin_validator(problem: &Problem) -> bool {
    (problem.authoring.validators.iter())
        .any(|validator| matches!(validator.program, ProgramSpec::Builtin(_)))
}

/// Adds the checker or interactor as `output_validator/`. Without one, adds `lines.cpp` if all
/// `tests` compare lines, and otherwise selects the default validator.
pub fn add_output_validator(
    problem: &Problem,
    tests: &[&Test],
    writer: &mut PackageWriter,
) -> Result<OutputValidatorKind> {
    let rules = &problem.rules;
    let judge_program = match (&rules.task_type, &rules.checkers[..]) {
        (TaskType::Batch, [])
            if (tests.iter()).all(|test| get_comparison(problem, test) == Comparison::Lines) =>
        {
            writer.add_file("output_validator/lines.cpp", include_str!("lines.cpp"))?;
            return Ok(OutputValidatorKind::Custom);
        }
        (TaskType::Batch, []) => return Ok(OutputValidatorKind::Default),
        (TaskType::Batch, [checker]) => checker,
        (TaskType::Batch, _) => return Err(Icpc.create_unsupported_error("several checkers")),
        (TaskType::Interactive(interactor), _) if interactor.is_output_checked => {
            return Err(Icpc.create_unsupported_error("a checker after the interactor"));
        }
        (TaskType::Interactive(interactor), _) if interactor.blames_solution_first => {
            return Err(Icpc
                .create_unsupported_error("blaming the solution before the interactor's verdict"));
        }
        (TaskType::Interactive(interactor), _) => &interactor.program,
    };
    let sources = ProgramSources::collect_files(&judge_program.source_spec)?;
    let script_body = create_adapter_script(
        judge_program,
        &sources,
        rules.task_type.get_interactor().is_some(),
    )?;
    sources.add_with_scripts("output_validator/validator", &script_body, writer)?;
    // The specification treats output_validator/ as the program, but problemtools expects a
    // subdirectory. These scripts satisfy both.
    writer.add_script(
        "output_validator/build",
        "#!/bin/sh\ncd validator && exec sh build\n",
    )?;
    let run_script = "#!/bin/sh\nexec sh \"$(dirname \"$0\")/validator/run\" \"$@\"\n";
    writer.add_script("output_validator/run", run_script)?;
    Ok(OutputValidatorKind::Custom)
}

/// Returns the body of a `run` script that adapts `judge_program` to the ICPC protocol, in which
/// exit code 42 accepts and 43 rejects. Fails if the protocol is not ICPC, testlib or oj, or if a
/// testlib program may give partial scores.
fn create_adapter_script(
    judge_program: &JudgeProgram,
    sources: &ProgramSources,
    is_interactor: bool,
) -> Result<String> {
    let save_output = if is_interactor {
        ""
    } else {
        SAVE_OUTPUT_SCRIPT
    };
    let exit_code_cases = match judge_program.protocol {
        Protocol::Icpc => return Ok(PASSTHROUGH_SCRIPT.into()),
        Protocol::Testlib(_) if sources.contains_any(&["quitp", "_pc(", "_points"]) => {
            return Err(Icpc.create_unsupported_error("a testlib program's partial scores"));
        }
        Protocol::Testlib(_) => "0) exit 42 ;; 1 | 2 | 4 | 8) exit 43 ;; *) exit 1 ;;",
        // Exit codes from 126 come from the shell: the program did not start, or was killed.
        Protocol::Oj => "0) exit 42 ;; 12[6-9] | 1[3-9]?) exit 1 ;; *) exit 43 ;;",
        other => {
            return Err(
                Icpc.create_unsupported_error(format!("a checker with the {other:?} protocol"))
            );
        }
    };
    Ok(format!(
        "{READ_ARGUMENTS_SCRIPT}{save_output}{RUN_JUDGE_PROGRAM_SCRIPT}\
         case $? in {exit_code_cases} esac\n"
    ))
}

/// Returns the exported name of the input validator at `path`, which has this 1-based `number`.
pub fn format_validator_name(number: usize, path: &Path) -> String {
    let stem = sanitize_file_name(&files::get_file_name(&path.with_extension("")));
    format!("{number}-{stem}")
}

/// Adds each input validator to `input_validators/`, with a script that maps its exit code to 42 or
/// 43. A validator that cannot be exported is omitted with a note.
pub fn add_input_validators(problem: &Problem, writer: &mut PackageWriter) -> Result<()> {
    let mut is_any_added = false;
    for (number, validator) in (1..).zip(&problem.authoring.validators) {
        let ProgramSpec::Program(source_spec) = &validator.program else {
            continue;
        };
        let valid_exit_codes: Vec<_> = validator
            .valid_exit_codes
            .iter()
            .map(i32::to_string)
            .collect();
        let valid_exit_codes = valid_exit_codes.join(" | ");
        let script_body = format!(
            "{PASSTHROUGH_SCRIPT}case $? in {valid_exit_codes}) exit 42 ;; *) exit 43 ;; esac\n"
        );
        let sources = ProgramSources::collect_files(source_spec)?;
        match sources.get_commands() {
            Ok(_) => {
                let name = format_validator_name(number, &source_spec.path);
                sources.add_with_scripts(
                    &format!("input_validators/{name}"),
                    &script_body,
                    writer,
                )?;
                is_any_added = true;
            }
            Err(reason) => writer.add_note(format!("left out an input validator: {reason}")),
        }
    }
    // A built-in cannot be exported, so its problem has an equivalent source in this directory.
    let source_validators = find_entry(&problem.root, "input_validators");
    if let Some(source_validators) = source_validators.filter(|_| has_builtin_validator(problem)) {
        copy_files("input_validators", &source_validators, writer)?;
    } else if !is_any_added {
        writer.add_note("the export has no input validator: add one to input_validators/");
    }
    if !problem.authoring.invalid_inputs.is_empty() {
        let count = text::format_count(problem.authoring.invalid_inputs.len(), "invalid input");
        writer.add_note(format!(
            "left out {count}, which problemtools does not support"
        ));
    }
    Ok(())
}

/// Adds the problem's overlays to `include/`, by language. An overlay for PyPy, which has no
/// language code, is omitted.
pub fn add_includes(problem: &Problem, writer: &mut PackageWriter) -> Result<()> {
    for overlay in &problem.rules.overlays {
        let language_code =
            (overlay.language.as_deref()).map_or(Some("default"), get_language_code);
        for (language_code, path) in language_code.into_iter().cycle().zip(&overlay.paths) {
            for (name, file) in list_files_by_name(path)? {
                writer.add_file(
                    format!("include/{language_code}/{name}"),
                    read_with_constants(&file, &overlay.constants)?,
                )?;
            }
        }
    }
    Ok(())
}
