//! Collecting a program's source files, and writing the `build` and `run` scripts that make it
//! self-contained.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use indexmap::IndexMap;

use crate::base::units::Size;
use crate::base::{files, text};
use crate::package::export::format::ExportFormat::Icpc;
use crate::package::export::package_writer::PackageWriter;
use crate::problem::SourceSpec;
use crate::program::list_files;

const MAX_SOURCE_SIZE: Size = Size::from_mib(8);

/// The body of a `run` script that only starts the program, through the shell function `program`.
pub const PASSTHROUGH_SCRIPT: &str = "program \"$@\"\n";

/// Adds the file at `path`, or all files under it, to `directory` in the package.
pub fn copy_files(directory: &str, path: &Path, writer: &mut PackageWriter) -> Result<()> {
    (list_files_by_name(path)?.iter())
        .try_for_each(|(name, file)| writer.copy_file(format!("{directory}/{name}"), file))
}

/// Returns the source at `path` with its `{{NAME}}` placeholders replaced from `constants`.
pub fn read_with_constants(path: &Path, constants: &BTreeMap<String, String>) -> Result<Vec<u8>> {
    let source = files::read_normalized(path, MAX_SOURCE_SIZE)?;
    text::substitute_constants(&source, constants, MAX_SOURCE_SIZE.0).with_context(|| {
        format!(
            "{} is larger than the limit of {MAX_SOURCE_SIZE}",
            path.display()
        )
    })
}

/// Returns the file at `path`, or all files under it, by relative name.
pub fn list_files_by_name(path: &Path) -> Result<IndexMap<String, PathBuf>> {
    let entries = list_files(path)?.into_iter();
    Ok((entries.map(|(name, file)| (name.display().to_string(), file))).collect())
}

/// The files of one program, and the headers that it includes from other directories.
pub struct ProgramSources<'a> {
    source_spec: &'a SourceSpec,
    /// The contents of each file, by path relative to the program's directory.
    pub files: IndexMap<String, Vec<u8>>,
    /// The number of leading entries of `files` that are the program's files, not added headers.
    program_file_count: usize,
    /// A header that the program needs but that cannot be exported with it.
    missing_header: Option<String>,
}

impl<'a> ProgramSources<'a> {
    /// Reads the files of `source_spec` and, transitively, the local headers that they include. A
    /// header that cannot be exported is reported later, by [`Self::get_commands`].
    pub fn collect_files(source_spec: &'a SourceSpec) -> Result<Self> {
        let mut paths = list_files_by_name(&source_spec.path)?;
        let (program_file_count, mut files, mut missing_header) =
            (paths.len(), IndexMap::new(), None);
        while let Some((name, path)) = paths.get_index(files.len()) {
            let (name, path) = (name.clone(), path.clone());
            let bytes = read_with_constants(&path, &source_spec.constants)?;
            for line in String::from_utf8_lossy(&bytes).lines() {
                let Some(header) = line.trim().strip_prefix("#include") else {
                    continue;
                };
                let header = header.split(['"', '<', '>']).nth(1).unwrap_or_default();
                let directories = path
                    .parent()
                    .into_iter()
                    .chain(source_spec.package_root.as_deref());
                let directories =
                    directories.chain(source_spec.include_directories.iter().map(PathBuf::as_path));
                let header_path = directories
                    .map(|path| path.join(header))
                    .find(|path| path.is_file());
                let is_inside = !header.starts_with('/') && !header.contains("..");
                match header_path {
                    Some(header_path) if is_inside => {
                        paths.entry(header.into()).or_insert(header_path);
                    }
                    None if header != "testlib.h" => {}
                    _ => missing_header = Some(header.to_owned()),
                }
            }
            files.insert(name, bytes);
        }
        Ok(Self {
            source_spec,
            files,
            program_file_count,
            missing_header,
        })
    }

    /// Returns true if a file other than `testlib.h` contains one of `patterns`.
    pub fn contains_any(&self, patterns: &[&str]) -> bool {
        let searched_files = self
            .files
            .iter()
            .filter(|(name, _)| !name.ends_with("testlib.h"));
        let mut texts = searched_files.map(|(_, bytes)| String::from_utf8_lossy(bytes));
        texts.any(|text| patterns.iter().any(|pattern| text.contains(pattern)))
    }

    /// Returns the shell commands that build the program in its directory and that run it. The
    /// error describes a program that cannot be exported: the format guarantees only `cc`, `c++`
    /// and `python3`.
    pub fn get_commands(&self) -> Result<(String, String), String> {
        let path = self.source_spec.path.display();
        if let Some(header) = &self.missing_header {
            return Err(format!(
                "{path}, whose header {header} is not in its directory"
            ));
        }
        let iter_program_files = || {
            self.files
                .keys()
                .take(self.program_file_count)
                .map(String::as_str)
        };
        let filter_by_extension = |extensions: &[&str]| -> Vec<&str> {
            iter_program_files()
                .filter(|name| extensions.contains(&files::get_extension(Path::new(name)).as_str()))
                .collect()
        };
        let (cpp_files, c_files, python_files) = (
            filter_by_extension(&["cpp", "cc", "cxx", "c++"]),
            filter_by_extension(&["c"]),
            filter_by_extension(&["py", "py3"]),
        );
        let compile = |compiler: &str, sources: Vec<&str>| {
            let sources = text::format_shell_command(sources);
            let build_command = format!("{compiler} -O2 -I. -o ../program {sources} -lm");
            (build_command, "\"$here/program\"".into())
        };
        let entry_point = self.source_spec.entry_point.as_deref().or(python_files
            .first()
            .copied()
            .filter(|_| python_files.len() == 1));
        Ok(
            match iter_program_files().any(|name| name == "build" || name == "run") {
                true => (
                    "if [ -f build ]; then chmod +x build && ./build; fi && chmod +x run".into(),
                    "\"$here/source/run\"".into(),
                ),
                false if !cpp_files.is_empty() => compile("c++", cpp_files),
                false if !c_files.is_empty() => compile("cc", c_files),
                false if !python_files.is_empty() => {
                    let entry_point =
                        text::format_shell_command([entry_point.unwrap_or("__main__.py")]);
                    (
                        "true".into(),
                        format!("python3 \"$here/source/\"{entry_point}"),
                    )
                }
                false => return Err(format!("{path}, which is not in C, C++ or Python")),
            },
        )
    }

    /// Adds the sources to `directory`, with a `build` script and a `run` script that ends with
    /// `script_body`. The body starts the program through the shell function `program`. Fails if
    /// [`Self::get_commands`] does.
    pub fn add_with_scripts(
        &self,
        directory: &str,
        script_body: &str,
        writer: &mut PackageWriter,
    ) -> Result<()> {
        let (build_command, run_command) = self
            .get_commands()
            .map_err(|reason| Icpc.create_unsupported_error(reason))?;
        for (name, bytes) in &self.files {
            writer.add_file(format!("{directory}/source/{name}"), bytes.clone())?;
        }
        writer.add_script(
            format!("{directory}/build"),
            format!("#!/bin/sh\ncd source && {build_command}\n"),
        )?;
        // Without `exec`, the shell would keep the pipes open after the program closed them.
        let run_command = if script_body == PASSTHROUGH_SCRIPT {
            format!("exec {run_command}")
        } else {
            run_command
        };
        let run_script = format!(
            "#!/bin/sh\nhere=$(dirname \"$0\")\nprogram() {{ {run_command} \"$@\"; }}\n\
             {script_body}"
        );
        writer.add_script(format!("{directory}/run"), run_script)
    }
}
