//! The groups of flags that several subcommands share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use clap::Args;

use super::output;
use crate::base::diagnostic::diagnostic;
use crate::base::files;
use crate::base::units::{Size, Time};
use crate::judge::{CancellationFlag, Judge, Scheduler};
use crate::package::Workspace;
use crate::problem::{LimitOverrides, Problem, ProblemOverrides, SourceSpec};
use crate::program::{Compiler, DiskCache, FileInventory, Source};
use crate::report::ReportFormat;
use crate::sandbox::{SandboxFactory, host};

/// The `--problem` flag.
#[derive(Args)]
pub struct ProblemOption {
    /// Problem name, such as p3956, or a problem's directory or zip [default: the problem that
    /// contains the current directory, or else the workspace's default]
    #[arg(short, long)]
    pub problem: Option<PathBuf>,
}

impl ProblemOption {
    /// Loads the problem that the flag names, or the default problem if the flag is absent.
    pub fn load_problem(&self, workspace: &Workspace) -> Result<Problem> {
        workspace.load_problem(self.problem.as_deref())
    }
}

/// The flags that override a problem's resource limits.
#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitOptions {
    /// CPU time per test, such as 500ms; a number without a unit is seconds
    #[arg(long, value_name = "TIME")]
    time_limit: Option<Time>,
    /// Resident memory, such as 64MiB; M, MB and a number without a unit also mean MiB
    #[arg(long, value_name = "SIZE")]
    memory_limit: Option<Size>,
    /// Output size per test, for each stream and for files
    #[arg(long, value_name = "SIZE")]
    output_limit: Option<Size>,
}

impl LimitOptions {
    /// Returns overrides that replace each limit for which a flag was given, and nothing else.
    pub fn to_overrides(&self) -> ProblemOverrides {
        ProblemOverrides {
            limits: LimitOverrides {
                time: self.time_limit,
                memory: self.memory_limit,
                output: self.output_limit,
            },
            ..ProblemOverrides::default()
        }
    }

    /// Returns the command line arguments that reproduce these options.
    pub fn to_arguments(&self) -> Vec<String> {
        let format_exact_size = |size: Size| match size.0 % Size::from_mib(1).0 {
            0 => format!("{}MiB", size.0 >> 20),
            _ => format!("{}B", size.0),
        };
        format_flag_arguments([
            (
                "--time-limit",
                self.time_limit
                    .map(|time| time.to_string().replace(' ', "")),
            ),
            ("--memory-limit", self.memory_limit.map(format_exact_size)),
            ("--output-limit", self.output_limit.map(format_exact_size)),
        ])
    }
}

/// Returns the flag and the value, as two arguments, for each of `flags` that has a value.
pub fn format_flag_arguments<const N: usize>(flags: [(&str, Option<String>); N]) -> Vec<String> {
    let flags_with_values = flags
        .into_iter()
        .filter_map(|(flag, value)| Some([flag.into(), value?]));
    flags_with_values.flatten().collect()
}

/// The flags that control how submissions are compiled.
#[derive(Args)]
#[command(next_help_heading = "Compiling")]
pub struct LanguageOptions {
    /// Language or standard, such as c++20, c++14-O0 or pypy [default: by file extension]
    #[arg(long, value_name = "NAME")]
    lang: Option<String>,
    /// Build C and C++ with AddressSanitizer and UndefinedBehaviorSanitizer
    #[arg(long)]
    sanitize: bool,
}

impl LanguageOptions {
    /// Loads `path` as a submission to `problem`, with `--lang` and `--sanitize` applied.
    pub fn load_source(
        &self,
        path: &Path,
        problem: &Problem,
        compiler: &Compiler,
    ) -> Result<Source> {
        // If `path` is one of the problem's solutions, use the build settings of its package.
        let canonical_path = files::canonicalize_path(path).ok();
        let mut solution_specs = problem
            .authoring
            .solutions
            .iter()
            .map(|solution| &solution.source_spec);
        let solution_spec = solution_specs.find(|solution_spec| {
            solution_spec.path.file_name() == path.file_name()
                && files::canonicalize_path(&solution_spec.path).ok() == canonical_path
        });
        let mut source_spec = SourceSpec {
            path: path.into(),
            ..solution_spec.cloned().unwrap_or_default()
        };
        source_spec.language = self.lang.clone().or(source_spec.language);
        let source = compiler
            .recognise_source(&source_spec)?
            .apply_submission_rules(problem)?;
        if self.sanitize {
            source.with_sanitizers()
        } else {
            Ok(source)
        }
    }

    /// Returns the command line arguments that reproduce these options.
    pub fn to_arguments(&self) -> Vec<String> {
        let mut arguments = format_flag_arguments([("--lang", self.lang.clone())]);
        arguments.extend(self.sanitize.then(|| "--sanitize".into()));
        arguments
    }
}

/// The flags that control parallelism and sandboxing.
#[derive(Args)]
#[command(next_help_heading = "Machine")]
pub struct MachineOptions {
    /// Number of programs to run in parallel [default: the number of physical cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Run programs without a sandbox, with your permissions; only for code that you trust
    #[arg(long)]
    pub no_sandbox: bool,
}

impl MachineOptions {
    /// The maximum job count, since each job uses several file descriptors and processes.
    const MAX_JOBS: usize = 128;

    /// Returns `--jobs`, or else the workspace's setting, or else the number of physical cores; at
    /// most [`Self::MAX_JOBS`].
    fn get_job_count(&self, workspace: &Workspace) -> usize {
        let configured_jobs = self.jobs.or(workspace.jobs);
        configured_jobs
            .map_or_else(host::count_physical_cores, usize::from)
            .min(Self::MAX_JOBS)
    }

    /// Creates a judge with a new scheduler, for `problems` as `overrides` will change them. Its
    /// sandboxes hide the files of `problems` and `hidden_paths`. Warns if the host's hard stack
    /// limit is below a problem's memory limit.
    pub fn create_judge(
        &self,
        workspace: &Workspace,
        problems: &[&Problem],
        overrides: &ProblemOverrides,
        hidden_paths: &[PathBuf],
    ) -> Judge {
        let memory_limit = problems
            .iter()
            .map(|problem| problem.rules.limits.with_overrides(overrides.limits).memory)
            .max();
        let stack_limit = host::get_hard_stack_limit().map(Size);
        if let (Some(stack_limit), Some(memory_limit)) = (stack_limit, memory_limit)
            && stack_limit < memory_limit
        {
            output::print_warning(
                diagnostic!(
                    "the stack cannot grow past {stack_limit} here, so deep recursion may fail \
                     where a judge allows {memory_limit}"
                )
                .with_help("raise the hard limit (`ulimit -Hs`) of this shell or container"),
            );
        }
        let mut inventory = FileInventory::new(problems, hidden_paths);
        inventory.add_override_programs(overrides);
        let sandbox_factory = Arc::new(SandboxFactory::new(!self.no_sandbox));
        let cache = Arc::new(DiskCache::new());
        let mut compiler = Compiler::new(
            sandbox_factory.clone(),
            cache.clone(),
            workspace.languages.clone(),
            inventory,
        );
        (compiler.include_directories).clone_from(&workspace.include_directories);
        Judge {
            compiler: Arc::new(compiler),
            cache,
            sandbox_factory,
            scheduler: Arc::new(Scheduler::new(self.get_job_count(workspace))),
            cancellation: CancellationFlag::default(),
        }
    }
}

/// The flags that select a report's format, destination and level of detail.
#[derive(Args)]
#[command(next_help_heading = "Report")]
pub struct ReportOptions {
    /// Report format
    #[arg(long, value_enum, default_value_t = ReportFormat::Table, ignore_case = true)]
    pub format: ReportFormat,
    /// Write the report to a file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Show every test or, in a contest, the reason for every lost point
    #[arg(short, long)]
    pub verbose: bool,
}

impl ReportOptions {
    /// Returns the `--output` file, or `None` if the report goes to stdout.
    pub fn get_output_file(&self) -> Option<&Path> {
        output::resolve_output_file(self.output.as_deref())
    }

    /// Warns if a table is written to a file whose extension suggests another format, as with
    /// `-o standings.csv` without `--format csv`.
    pub fn warn_on_extension_mismatch(&self) {
        let Some(file) = self
            .get_output_file()
            .filter(|_| self.format == ReportFormat::Table)
        else {
            return;
        };
        let suggested_format = match files::get_extension(file).as_str() {
            "csv" | "xls" | "xlsx" => "csv",
            "json" => "json",
            "html" | "htm" => "html",
            "md" => "markdown",
            "xml" => "junit",
            _ => return,
        };
        let file = file.display();
        output::print_warning(
            diagnostic!("{file} gets a plain table; its extension does not select the format")
                .with_help(format!("pass --format {suggested_format}")),
        );
    }
}
