//! Tests of language selection, templates, read rules, bundles and fault kinds.

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, symlink};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::build_inputs::BuildInputs;
use super::bundle::Bundle;
use super::cache::DiskCache;
use super::compiler::Compiler;
use super::inventory::{FileInventory, FileKind};
use super::language::{Language, LanguageRegistry};
use super::read_policy::ReadScope;
use super::source::Source;
use super::source_files::{MAX_SOURCE_SIZE, list_files};
use super::template::{CommandTemplate, PlaceholderValues};
use super::tokens;
use super::toolchain::FileStamp;
use crate::base::diagnostic::{Diagnostic, FaultKind, get_fault_kind};
use crate::base::units::Size;
use crate::problem::{CompilerPreset, CompilerRules, Overlay, Problem, SourceSpec};
use crate::sandbox::SandboxFactory;

/// Returns the built-in languages with `settings`, the TOML of the `[languages]` table, applied.
fn create_registry(settings: &str) -> Result<LanguageRegistry> {
    LanguageRegistry::new(toml::from_str(settings)?, Path::new("/"))
}

fn find_language(name: &str) -> Language {
    create_registry("").unwrap().find_by_name(name).unwrap()
}

fn create_compiler(settings: &str) -> Compiler {
    let languages = create_registry(settings).unwrap();
    Compiler::new(
        Arc::new(SandboxFactory::new(true)),
        Arc::new(DiskCache::new()),
        languages,
        FileInventory::default(),
    )
}

/// Reads the source at `path` as a submission to `problem`, without running any tool.
fn gather_submission_inputs(path: &Path, problem: &Problem) -> Result<BuildInputs> {
    let compiler = create_compiler("");
    let source = Source::from_spec(SourceSpec::from_path(path), &compiler.languages)?;
    compiler.gather_build_inputs(&source.apply_submission_rules(problem)?)
}

/// Creates a sparse file that is one byte larger than [`MAX_SOURCE_SIZE`].
fn write_oversized_file(path: &Path) {
    File::create(path)
        .unwrap()
        .set_len(MAX_SOURCE_SIZE.0 + 1)
        .unwrap();
}

#[test]
fn language_name_selects_standard_and_optimisation() {
    for (name, title, has_explicit_standard) in [
        ("cpp", "C++17", false),
        ("C++", "C++17", false),
        ("c++20", "C++20", true),
        ("cpp14-O0", "C++14 -O0", true),
        ("rust-O2", "Rust 2021", false),
        ("py", "Python", false),
    ] {
        let language = find_language(name);
        assert_eq!(language.format_title(), title);
        assert_eq!(
            language.has_explicit_standard, has_explicit_standard,
            "{name}"
        );
    }
}

#[test]
fn extension_selects_the_last_language_that_lists_it_and_prefers_exact_case() {
    let languages = create_registry("pypy.extensions = ['.py']").unwrap();
    for (extension, expected_id) in [
        ("py", Some("pypy")),
        ("py3", Some("python")),
        ("c", Some("c")),
        ("C", Some("cpp")),
        ("CPP", Some("cpp")),
        ("txt", None),
    ] {
        let language = languages.find_by_extension(extension);
        assert_eq!(
            language.map(|language| &*language.id),
            expected_id,
            "{extension}"
        );
    }
}

#[test]
fn misspelt_language_has_its_suggestion_in_the_help_field() {
    let error = create_registry("")
        .unwrap()
        .find_by_name("pascl")
        .unwrap_err();
    let diagnostic = Diagnostic::from(&error);
    assert_eq!(diagnostic.message, "unknown language `pascl`");
    assert!(diagnostic.help.unwrap().contains("`pascal`"));
}

#[test]
fn compiler_rules_apply_except_to_an_explicit_standard_or_optimisation() {
    let preset = CompilerPreset {
        standard: Some("14".into()),
        optimisation_level: 1,
        sanitizes_undefined: false,
    };
    let rules = CompilerRules {
        omits_online_judge: true,
        presets: [("cpp".into(), preset)].into(),
        ..CompilerRules::default()
    };
    for (name, standard, expected_flags) in [
        ("cpp", "14", ["-O1", "-std=c++{standard}", "-idirafter"]),
        (
            "cpp20-O2",
            "20",
            ["-O{optimisation}", "-std=gnu++{standard}", "-idirafter"],
        ),
    ] {
        let mut language = find_language(name);
        language.apply_compiler_rules(&rules).unwrap();
        assert_eq!(language.standard, standard);
        // `-idirafter` follows the standard only if `-DONLINE_JUDGE` was removed.
        assert_eq!(language.compile.0[1..4], expected_flags);
    }
}

#[test]
fn template_is_validated_and_split_before_a_single_substitution() {
    let template = CommandTemplate::try_from("cc '-D A' {source} {} {Home}".to_owned()).unwrap();
    let mut values = PlaceholderValues::default();
    values.set("source", "a {home}.c");
    values.set("home", ".");
    assert_eq!(
        values.substitute_command(&template),
        ["cc", "-D A", "a {home}.c", "{}", "{Home}"]
    );
    for invalid_command in ["cc {sorce}", "cc 'a"] {
        assert!(
            CommandTemplate::try_from(invalid_command.to_owned()).is_err(),
            "{invalid_command}"
        );
    }
}

#[test]
fn memory_placeholders_are_derived_from_the_memory_limit() {
    // By default the heap is the limit minus 56 MiB, but at least half of it and at least 8 MiB.
    // The young generation is a tenth of the heap, within 2 to 64 MiB. The stack is the limit,
    // within 2 MiB to 1 GiB, minus 512 KiB.
    for (memory_mib, heap_mib, expected) in [
        (256, None, "200 20 261632"),
        (256, Some(100), "100 10 261632"),
        (64, None, "32 3 65024"),
        (1, None, "8 2 1536"),
        (2048, None, "1992 64 1048064"),
    ] {
        let mut values = PlaceholderValues::default();
        values.set_memory_sizes(memory_mib << 20, heap_mib);
        assert_eq!(
            values.substitute_argument("{heap_mib} {young_mib} {stack_kib}"),
            expected
        );
    }
}

#[test]
fn main_function_and_pascal_unit_are_found_outside_comments_and_literals() {
    for (text, expected) in [
        ("int main () {}", true),
        ("char c = '\"'; int main() {}", true),
        ("// main()\n/* main() */", false),
        (r#"puts("\" main()");"#, false),
        ("int domain() {} /* main(", false),
    ] {
        assert_eq!(tokens::defines_main(text.as_bytes()), expected, "{text}");
    }
    assert_eq!(
        tokens::find_pascal_unit(b"{a} (*b*) //c\nUNIT Sum;"),
        Some("Sum")
    );
    assert_eq!(tokens::find_pascal_unit(b"program a; unit b;"), None);
}

#[test]
fn read_scope_withholds_tests_and_other_programs_from_submissions() {
    use FileKind::{Private, Program, TestData};
    use ReadScope::{ContestEntry, Problem, Submission};
    let language = find_language("cpp");
    for (scope, name, kind, expected) in [
        (Problem, "1.ans", Some(TestData), true),
        (Problem, "10", Some(TestData), false),
        (Submission, "tree.cpp", None, true),
        (Submission, "notes.txt", None, false),
        (Submission, "1.ans", Some(TestData), false),
        (Submission, "solution.cpp", Some(Program), false),
        (Submission, "tree.h", Some(Private), false),
        (ContestEntry, "tree.h", None, true),
        (ContestEntry, "tree.cpp", None, false),
    ] {
        assert_eq!(
            scope.allows_file(name, kind, &language),
            expected,
            "{scope:?} {name}"
        );
    }
}

#[test]
fn bundle_opens_unless_corrupt_or_out_of_date() {
    let directory = tempfile::tempdir().unwrap();
    let (path, header_path) = (
        directory.path().join("bundle"),
        directory.path().join("a.h"),
    );
    let mut bundle = Bundle::new(File::create_new(&path).unwrap());
    bundle.add_part("a", &mut &b"first"[..]).unwrap();
    bundle.add_part("b", &mut &b"second"[..]).unwrap();
    bundle.index.dependencies = vec![FileStamp::from_path(header_path.to_str().unwrap())];
    bundle.write_trailer().unwrap();
    let open_bundle = || Bundle::open(File::open(&path).unwrap());

    assert_eq!(
        open_bundle().unwrap().read_part("b").unwrap().unwrap(),
        b"second"
    );
    // The dependency was recorded as absent, so creating it is a change.
    fs::write(&header_path, "").unwrap();
    assert!(open_bundle().is_none());
    fs::remove_file(&header_path).unwrap();
    assert!(open_bundle().is_some());
    bundle.file.write_all_at(b"F", 0).unwrap();
    assert!(open_bundle().is_none());
}

#[test]
fn invalid_source_is_a_submission_fault_and_io_error_is_not() {
    let directory = tempfile::tempdir().unwrap();
    let get_path = |name: &str| directory.path().join(name);
    for name in ["empty", "ambiguous", "escaping", "cyclic", "crowded"] {
        fs::create_dir(get_path(name)).unwrap();
    }
    for name in ["notes.txt", "ambiguous/a.rs", "ambiguous/b.rs"] {
        fs::write(get_path(name), "").unwrap();
    }
    // One more than the maximum number of files in a program.
    for index in 0..=1000 {
        fs::write(get_path(&format!("crowded/{index}.c")), "").unwrap();
    }
    fs::write(get_path("script"), "#!/bin/sh\n").unwrap();
    write_oversized_file(&get_path("large.c"));
    symlink("../notes.txt", get_path("escaping/a.c")).unwrap();
    symlink(".", get_path("cyclic/self")).unwrap();
    symlink("/dev/null", get_path("device.c")).unwrap();

    for (name, message) in [
        ("notes.txt", "is not an executable, a script"),
        ("script", "is not executable"),
        ("device.c", "is not a regular file"),
        ("large.c", "is larger than the limit"),
        ("empty", "no source in a known language"),
        ("ambiguous", "entry point"),
        ("escaping", "leads outside"),
        ("cyclic", "loop"),
        ("crowded", "more than 1000 files"),
    ] {
        let error = gather_submission_inputs(&get_path(name), &Problem::default()).unwrap_err();
        let diagnostic = Diagnostic::from(&error);
        assert!(diagnostic.message.contains(message), "{diagnostic}");
        assert_eq!(diagnostic.fault, Some(FaultKind::Submission), "{name}");
    }
    let error = gather_submission_inputs(&get_path("absent.c"), &Problem::default()).unwrap_err();
    assert_eq!(get_fault_kind(&error), None);
    // `list_files` also lists a test's files, so its errors are not the submission's.
    assert_eq!(
        get_fault_kind(&list_files(&get_path("crowded")).unwrap_err()),
        None
    );
}

#[test]
fn rule_violation_is_a_submission_fault_and_oversized_overlay_is_a_problem_fault() {
    let directory = tempfile::tempdir().unwrap();
    let (path, overlay_path) = (
        directory.path().join("a.c"),
        directory.path().join("grader.c"),
    );
    fs::write(&path, "int x;").unwrap();
    write_oversized_file(&overlay_path);
    let get_fault = |configure: &dyn Fn(&mut Problem)| {
        let mut problem = Problem::default();
        configure(&mut problem);
        get_fault_kind(&gather_submission_inputs(&path, &problem).unwrap_err())
    };
    let rule_faults = [
        get_fault(&|problem| problem.rules.languages = vec!["cpp".into()]),
        get_fault(&|problem| problem.rules.source_limit = Some(Size(5))),
        get_fault(&|problem| problem.rules.compiler_rules.disabled_languages = ["c".into()].into()),
    ];
    assert_eq!(rule_faults, [Some(FaultKind::Submission); 3]);
    let overlay = Overlay {
        paths: vec![overlay_path],
        ..Overlay::default()
    };
    assert_eq!(
        get_fault(&|problem| problem.rules.overlays = vec![overlay.clone()]),
        Some(FaultKind::Problem)
    );
}

#[test]
fn problem_program_error_is_memoized_with_its_help_unless_the_host_is_at_fault() {
    let directory = tempfile::tempdir().unwrap();
    let compiler =
        create_compiler("x = { extensions = ['x'], run = 'absent-interpreter {source}' }");
    for (name, fault) in [("a.txt", FaultKind::Problem), ("a.x", FaultKind::Host)] {
        let source_spec = SourceSpec::from_path(directory.path().join(name));
        fs::write(&source_spec.path, "").unwrap();
        let get_diagnostic =
            || Diagnostic::from(&compiler.build_problem_program(&source_spec).err().unwrap());
        let diagnostic = get_diagnostic();
        assert_eq!(diagnostic.fault, Some(fault));
        assert!(diagnostic.help.is_some(), "{diagnostic}");
        // Without the file, a new build fails with a different error.
        fs::remove_file(&source_spec.path).unwrap();
        assert_eq!(get_diagnostic() == diagnostic, fault != FaultKind::Host);
    }
}

#[cfg(feature = "cluster")]
#[test]
fn registered_problem_program_survives_eviction() {
    let directory = tempfile::tempdir().unwrap();
    let compiler = create_compiler("x = { extensions = ['x'], run = 'cat {source}' }");
    let create_spec = |name: &str| SourceSpec::from_path(directory.path().join(name));
    fs::write(create_spec("a.x").path, "text").unwrap();
    let source = compiler.recognise_source(&create_spec("a.x")).unwrap();
    let registered_spec = create_spec("registered");
    compiler
        .register_problem_program(&registered_spec, &source)
        .unwrap();
    for index in 0..=super::build_cache::MAX_MEMOIZED_PROGRAMS {
        let missing_spec = create_spec(&index.to_string());
        assert!(compiler.build_problem_program(&missing_spec).is_err());
    }
    let program = compiler.build_problem_program(&registered_spec).unwrap();
    assert_eq!(program.source.path, source.path);
}
