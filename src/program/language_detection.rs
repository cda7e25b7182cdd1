//! Detecting the language of a file or directory from its extension, `#!` line or magic number.

use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use bstr::ByteSlice;

use super::build_inputs::BINARY_NAME;
use super::language::{Language, LanguageRegistry};
use super::source_files::list_source_files;
use super::template::CommandTemplate;
use crate::base::diagnostic::{DiagnosticResult, FaultKind, diagnostic};
use crate::base::{encoding, files, text};
use crate::problem::SourceSpec;
use crate::sandbox::{self, host};

/// Returns the language of the file `source_spec.path`, and whether it is a native executable.
/// `explicit_language` overrides the detection, except for an executable. Fails with
/// [`FaultKind::Submission`] if the file is not a program that can run here.
pub fn detect_file_language(
    source_spec: &SourceSpec,
    explicit_language: Option<Language>,
    languages: &LanguageRegistry,
) -> Result<(Language, bool)> {
    let path = &source_spec.path;
    let mut file = files::open_file(path);
    // A named pipe or a device is an invalid submission; an I/O error is not.
    if file.is_err() && fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        file = file.with_fault(FaultKind::Submission);
    }
    let (file, display_path) = (file?, path.display());
    // A package's files lose their execute bits in archives and on Windows.
    let is_executable = file.metadata()?.permissions().mode() & 0o111 != 0;
    let may_run = is_executable || source_spec.package_root.is_some();
    let mut head = Vec::new();
    encoding::decode_stream(file)
        .take(256)
        .read_to_end(&mut head)?;
    if let Some(kind) = host::describe_unsupported_executable(&head) {
        bail!(
            diagnostic!("{display_path} is {kind}, which cannot run here")
                .with_help("pass its source instead")
                .with_fault(FaultKind::Submission)
        );
    }
    let is_native = host::has_elf_magic(&head);
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    let by_extension = languages
        .find_by_extension(&extension)
        .filter(|_| !is_native);
    let default_shell =
        (extension == "sh" && source_spec.package_root.is_some()).then(|| vec!["sh".into()]);
    let interpreter = parse_shebang(&head).or(default_shell);
    let is_python2 = (interpreter.iter().flatten()).any(|argument| argument.contains("python2"));
    let language = match (
        explicit_language.filter(|_| !is_native),
        by_extension,
        interpreter,
    ) {
        (Some(explicit_language), ..) => explicit_language,
        // The `#!` line overrides the extension if it names Python 2, or if the file is executable
        // and it names another interpreter.
        (_, Some(language), Some(argv))
            if is_python2 || (is_executable && has_other_interpreter(&argv, language)) =>
        {
            create_script_language(argv, &extension, languages)
        }
        (_, Some(language), _) => language.clone(),
        (.., argv) if is_native || argv.is_some() => {
            let quoted_path = text::format_shell_command([&*path.to_string_lossy()]);
            ensure!(
                may_run,
                diagnostic!("{display_path} is not executable")
                    .with_help(format!("run `chmod +x {quoted_path}`"))
                    .with_fault(FaultKind::Submission)
            );
            argv.map_or_else(create_native_language, |argv| {
                create_script_language(argv, &extension, languages)
            })
        }
        _ => bail!(
            diagnostic!(
                "{display_path} is not an executable, a script with a #! line, or a source in a \
                 known language"
            )
            .with_help("name its language with --lang; `grader doctor` lists them")
            .with_fault(FaultKind::Submission)
        ),
    };
    Ok((language, is_native))
}

/// Returns the language of a program that is a directory. In order of precedence: its `build` and
/// `run` scripts, `explicit_language`, and the language of most of its sources. Fails with
/// [`FaultKind::Submission`] if it has neither a script nor a source in that language.
pub fn detect_directory_language(
    directory: &Path,
    explicit_language: Option<Language>,
    languages: &LanguageRegistry,
) -> Result<Language> {
    let has_script = |script: &str| directory.join(script).is_file();
    if has_script("build") || has_script("run") {
        // The shell also starts a script that has no `#!` line.
        let create_shell_command = |script: &str, argument: &str| {
            CommandTemplate(["sh", "-c", script, argument].map(String::from).into())
        };
        return Ok(Language {
            name: "scripts".into(),
            compile: if has_script("build") {
                create_shell_command(r#"cd "./$0" && ./build"#, "{home}")
            } else {
                CommandTemplate::default()
            },
            run: create_shell_command(r#""$0" "$@""#, "{folder}/{home}/run"),
            has_scripts: true,
            reads: vec!["/etc/python3*".into()],
            ..create_native_language()
        });
    }
    let names = list_source_files(directory)?.into_iter();
    let names: Vec<_> = names.map(|(name, _)| files::get_file_name(&name)).collect();
    let count_sources = |language: &&Language| {
        names
            .iter()
            .filter(|name| language.has_source_extension(name))
            .count()
    };
    let most_common_language = languages.get_all().iter().rev().max_by_key(count_sources);
    let detected_language = explicit_language
        .as_ref()
        .or(most_common_language)
        .filter(|language| count_sources(language) > 0);
    let Some(language) = detected_language else {
        let display_path = directory.display();
        bail!(
            diagnostic!("{display_path} is a directory with no source in a known language")
                .with_help("name one program; -p names the tests")
                .with_fault(FaultKind::Submission)
        );
    };
    Ok(language.clone())
}

/// Returns the interpreter and arguments of the `#!` line at the start of `head`, without `env`.
fn parse_shebang(head: &[u8]) -> Option<Vec<String>> {
    let line = head.strip_prefix(b"#!")?.lines().next()?.to_str().ok()?;
    let is_env = |argument: &&str| argument.ends_with("/env") || *argument == "-S";
    let argv = line.split_whitespace().skip_while(is_env);
    let argv: Vec<_> = argv.map(String::from).collect();
    // `#![allow(…)]` begins a Rust source.
    (!argv.first()?.starts_with('[')).then_some(argv)
}

/// Returns true if `argv`, from a `#!` line, names an interpreter other than that of `language`.
fn has_other_interpreter(argv: &[String], language: &Language) -> bool {
    let default_interpreter = language.run.get_tool_name().unwrap_or_default();
    (argv.first()).is_some_and(|interpreter| {
        !default_interpreter.starts_with(&files::get_file_name(Path::new(interpreter)))
    })
}

/// Returns the pseudo-language of an executable, which is run without a compile step.
fn create_native_language() -> Language {
    Language {
        name: "executable".into(),
        optimised: true,
        source: BINARY_NAME.into(),
        run: CommandTemplate(vec!["{binary}".into()]),
        ..Language::default()
    }
}

/// Returns the language of a script whose `#!` line is `argv`. If a known language has the same
/// interpreter, the script inherits its id and `run` arguments.
fn create_script_language(
    argv: Vec<String>,
    extension: &str,
    languages: &LanguageRegistry,
) -> Language {
    let mut argv = argv.into_iter();
    let interpreter = argv.next().unwrap_or_default();
    let name = files::get_file_name(Path::new(&interpreter));
    // The `#!` line is untrusted, so any path other than a system path is looked up on `PATH` by
    // its file name.
    let path = Path::new(&interpreter);
    let is_public = sandbox::is_system_path(path) && !interpreter.contains("..") && path.exists();
    let interpreter = if is_public { interpreter } else { name.clone() };
    let known_language =
        (languages.get_all().iter()).find(|language| language.run.get_tool_name() == Some(&name));
    let mut language = known_language.cloned().unwrap_or_else(|| Language {
        source: Path::new(BINARY_NAME)
            .with_extension(extension)
            .display()
            .to_string(),
        run: CommandTemplate(vec![name.clone(), "{source}".into()]),
        name,
        ..create_native_language()
    });
    language.compile = CommandTemplate::default();
    language
        .run
        .0
        .splice(..1, [interpreter].into_iter().chain(argv));
    language
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shebang_is_parsed_without_env() {
        for (head, expected) in [
            ("#!/bin/sh -e\r\necho", Some("/bin/sh|-e")),
            ("#! /usr/bin/env -S python3 -u\n", Some("python3|-u")),
            ("#!/usr/bin/env\n", None),
            ("#![allow(unused)]\n", None),
            ("\n#!/bin/sh\n", None),
        ] {
            let argv = parse_shebang(head.as_bytes()).map(|argv| argv.join("|"));
            assert_eq!(argv.as_deref(), expected, "{head}");
        }
    }

    #[test]
    fn interpreter_outside_system_paths_is_reduced_to_its_file_name() {
        let languages = LanguageRegistry::new(Default::default(), Path::new("")).unwrap();
        for interpreter in ["/home/ann/bin/python3", "/usr/../tmp/python3"] {
            let argv = vec![interpreter.into(), "-u".into()];
            let language = create_script_language(argv, "", &languages);
            assert_eq!(language.id, "python");
            assert_eq!(language.run.0, ["python3", "-u", "{source}"]);
        }
    }
}
