//! Reads the problem programs that `problem.toml` names.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::schema::{ProblemSettings, ProgramEntry};
use crate::base::diagnostic::{Diagnostic, diagnostic};
use crate::base::settings::SettingsFile;
use crate::base::{files, text};
use crate::builtin;
use crate::package::solutions;
use crate::problem::{
    AuthoringData, Comparison, Interactor, JudgeProgram, JudgingRules, ProgramSpec, Protocol,
    SourceSpec, StockChecker, TaskType, Validator,
};

const MAX_PASS_COUNT: usize = 100;

/// Resolves the program entries and paths of one `problem.toml`.
pub struct ProgramReader<'a> {
    /// The settings file, for errors that quote a line.
    pub file: &'a SettingsFile,
    /// The problem directory, to which paths are relative.
    pub root: &'a Path,
}

impl ProgramReader<'_> {
    /// Returns the solver, generators and validator that `settings` define. Each program in
    /// `generators/` is also registered, with and without its extension.
    pub fn read_authoring_programs(&self, settings: &ProblemSettings) -> Result<AuthoringData> {
        let read_optional = |entry: &Option<ProgramEntry>| {
            entry
                .as_ref()
                .map(|entry| self.read_program(entry))
                .transpose()
        };
        let validators = read_optional(&settings.validator)?.into_iter();
        let valid_exit_codes = &[0, 42];
        let mut authoring = AuthoringData {
            solver: read_optional(&settings.solver)?,
            validators: validators
                .map(|program| Validator {
                    program,
                    valid_exit_codes,
                })
                .collect(),
            ..AuthoringData::default()
        };
        for path in solutions::list_programs(&self.root.join("generators")) {
            let program = ProgramSpec::Program(SourceSpec::in_package(self.root, &path));
            authoring.generators.insert(
                files::get_file_name(&path.with_extension("")),
                program.clone(),
            );
            authoring
                .generators
                .insert(files::get_file_name(&path), program);
        }
        authoring
            .generators
            .extend(read_optional(&settings.generator)?.map(|program| (String::new(), program)));
        for (name, entry) in &settings.generators {
            authoring
                .generators
                .insert(name.clone(), self.read_program(entry)?);
        }
        Ok(authoring)
    }

    /// Sets the comparison, the checker, the interactor and the pass count in `rules`.
    pub fn set_checking_rules(
        &self,
        settings: &ProblemSettings,
        rules: &mut JudgingRules,
    ) -> Result<()> {
        let [absolute, relative] =
            [settings.absolute_tolerance, settings.relative_tolerance].map(|specific_tolerance| {
                specific_tolerance
                    .or(settings.tolerance)
                    .map(|tolerance| tolerance.0)
            });
        rules.comparison =
            (settings.compare.unwrap_or_default()).with_tolerances(absolute, relative);
        rules.checker_time_limit = settings.checker_time_limit;
        if let Some(entry) = &settings.checker {
            if settings.compare.is_some() || rules.comparison != Comparison::default() {
                let cause = diagnostic!("a checker replaces `compare` and the tolerances")
                    .with_help("keep one or the other");
                return Err(self.file.create_error(entry.span(), cause));
            }
            let name = &entry.get_ref().0.path;
            match StockChecker::from_name(name).filter(|_| !self.root.join(name).exists()) {
                Some(builtin_checker) => rules.comparison = Comparison::Stock(builtin_checker),
                None => rules.checkers.push(self.read_judge_program(entry)?),
            }
        }
        if let Some(entry) = &settings.interactor {
            let interactor =
                Interactor::new(self.read_judge_program(entry)?, settings.checker.is_some());
            rules.task_type = TaskType::Interactive(
                interactor.map_err(|cause| self.file.create_error(entry.span(), cause))?,
            );
        }
        if let Some(passes) = &settings.passes {
            let is_icpc = rules
                .iter_judge_programs()
                .any(|judge_program| judge_program.protocol == Protocol::Icpc);
            if !is_icpc || !(1..=MAX_PASS_COUNT).contains(passes.get_ref()) {
                let cause = format!(
                    "`passes` is from 1 to {MAX_PASS_COUNT}, and needs a checker or interactor \
                     with `protocol = \"icpc\"`"
                );
                return Err(self.file.create_error(passes.span(), cause));
            }
            rules.extra_passes = passes.get_ref() - 1;
        }
        Ok(())
    }

    /// Reads a solver, generator or validator, which is a source or `builtin:NAME`.
    fn read_program(&self, entry: &ProgramEntry) -> Result<ProgramSpec> {
        let (settings, make_error) = (&entry.get_ref().0, |cause: Diagnostic| {
            self.file.create_error(entry.span(), cause)
        });
        if settings.protocol.is_some() {
            return Err(make_error(
                "only a checker or an interactor has a `protocol`".into(),
            ));
        }
        match settings.path.strip_prefix("builtin:") {
            None => self.read_source_spec(entry).map(ProgramSpec::Program),
            Some(name) if builtin::find_by_name(name).is_some() => {
                Ok(ProgramSpec::Builtin(name.into()))
            }
            Some(_) => {
                let builtin_names = builtin::BUILTINS
                    .iter()
                    .map(|(name, _)| format!("builtin:{name}"));
                let builtin_names: Vec<_> = builtin_names.collect();
                let help = text::suggest_alternative(
                    &settings.path,
                    builtin_names.iter().map(String::as_str),
                );
                Err(make_error(diagnostic!("no such built-in").with_help(help)))
            }
        }
    }

    fn read_judge_program(&self, entry: &ProgramEntry) -> Result<JudgeProgram> {
        let protocol_name = entry.get_ref().0.protocol.as_ref();
        let protocol = protocol_name.map_or(Ok(Protocol::DEFAULT), |name| name.parse());
        Ok(JudgeProgram {
            source_spec: self.read_source_spec(entry)?,
            protocol: protocol.map_err(|cause| self.file.create_error(entry.span(), cause))?,
        })
    }

    fn read_source_spec(&self, entry: &ProgramEntry) -> Result<SourceSpec> {
        let settings = &entry.get_ref().0;
        Ok(SourceSpec {
            language: settings.language.clone(),
            ..SourceSpec::in_package(
                self.root,
                self.resolve_path(settings.path.as_ref(), entry.span())?,
            )
        })
    }

    /// Returns the path of the file or directory `name` in the problem. Fails, quoting the line at
    /// `span`, if it is missing or outside the problem directory.
    pub fn resolve_path(&self, name: &Path, span: Range<usize>) -> Result<PathBuf> {
        let path = self.root.join(name.to_string_lossy().replace('\\', "/"));
        let cause = match files::canonicalize_path(&path) {
            Ok(canonical_path)
                if canonical_path.starts_with(files::canonicalize_path(self.root)?) =>
            {
                return Ok(path);
            }
            Ok(_) => diagnostic!("it is outside the problem's directory")
                .with_help("copy it in, so that the problem works anywhere"),
            Err(_) => diagnostic!("there is no such file")
                .with_help("paths are relative to the directory of problem.toml"),
        };
        Err(self.file.create_error(span, cause))
    }
}
