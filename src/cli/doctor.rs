//! `grader doctor`: checks the host's isolation, toolchains and timing.

use std::sync::Arc;

use anyhow::Result;
use clap::Args;

use super::output;
use super::status::CommandStatus;
use crate::base::diagnostic::Diagnostic;
use crate::base::units::Size;
use crate::base::{parallel, text};
use crate::package::Workspace;
use crate::program::{Compiler, DiskCache, FileInventory, Language};
use crate::report::style::{BOLD, DIM, GREEN, PLAIN, RED, YELLOW, apply_style};
use crate::report::{TableCell, TextTable};
use crate::sandbox::{Isolation, PathPolicy, Sandbox, SandboxFactory, host};

/// Each isolation mechanism in order of preference, with what it requires of the host.
const ISOLATION_REQUIREMENTS: [(Isolation, &str); 2] = [
    (
        Isolation::Namespaces,
        "needs Linux 5.12 and unprivileged user namespaces: see the sysctls \
         user.max_user_namespaces and kernel.apparmor_restrict_unprivileged_userns",
    ),
    (
        Isolation::Landlock,
        "needs Linux 5.13 with `landlock` in its lsm= boot option, kernel.yama.ptrace_scope \
         at most 1, and a container profile that allows ptrace and Landlock",
    ),
];

/// Show the available sandboxes and languages, and sources of timing noise
#[derive(Args)]
#[command(after_help = "Example:\n  grader doctor")]
pub struct DoctorCommand {}

impl DoctorCommand {
    /// Prints the host's status. Returns `Failed` if no isolation mechanism is available.
    pub fn execute(self) -> Result<CommandStatus> {
        let workspace = Workspace::find_nearest()?;
        let (isolation_table, has_isolation) = check_isolation();
        let sections = [
            ("Isolation", isolation_table),
            ("Languages", build_language_table(&workspace, has_isolation)),
            ("Timing", build_timing_table()),
        ];
        let sections = sections.map(|(title, table)| {
            format!(
                "{}\n{}",
                apply_style(BOLD, title),
                table.render(usize::MAX / 2)
            )
        });
        output::print_text(&sections.join("\n"))?;
        Ok(if has_isolation {
            CommandStatus::Passed
        } else {
            CommandStatus::Failed
        })
    }
}

/// Tries each isolation mechanism. Returns their statuses, and true if any of them works.
fn check_isolation() -> (TextTable, bool) {
    let (mut table, mut has_isolation) = (TextTable::default(), false);
    for (isolation, requirements) in ISOLATION_REQUIREMENTS {
        let open_result = Sandbox::open(isolation, &PathPolicy::default());
        let status_cell = match &open_result {
            Ok(_) if has_isolation => TableCell::new(PLAIN, "available"),
            Ok(_) => TableCell::new(GREEN, "available, and used"),
            Err(error) => TableCell::new(YELLOW, format!("unavailable: {error:#}")),
        };
        table.add_row([isolation.to_string().into(), status_cell]);
        if open_result.is_err() {
            table.add_note(format!("  {requirements}"));
        }
        has_isolation |= open_result.is_ok();
    }
    if !has_isolation {
        table.add_note(apply_style(
            RED,
            "Programs can run only with --no-sandbox; use it only for code that you trust.",
        ));
    }
    (table, has_isolation)
}

/// Returns a table of the languages, each with its tool's version or the reason that it is missing.
fn build_language_table(workspace: &Workspace, has_isolation: bool) -> TextTable {
    let compiler = Compiler::new(
        Arc::new(SandboxFactory::new(has_isolation)),
        Arc::new(DiskCache::new()),
        workspace.languages.clone(),
        FileInventory::default(),
    );
    let languages = workspace.languages.get_all();
    let versions = parallel::map_in_parallel(
        languages,
        host::count_physical_cores(),
        || (),
        |(), language| describe_toolchain(&compiler, language),
    );
    let mut table = TextTable::with_headings(["--lang", "Standards", "Found"]);
    for (language, version) in languages.iter().zip(versions) {
        let version_cell = match version {
            Ok(version) => version.into(),
            Err(reason) => TableCell::new(YELLOW, reason),
        };
        table.add_row([
            language.id.clone().into(),
            TableCell::new(DIM, language.standards.join(" ")),
            version_cell,
        ]);
    }
    table
}

/// Returns the version of the tool of `language`, or the reason that it is unusable. A tool that is
/// installed but fails gets its help text; that of a missing tool would only refer to this command.
fn describe_toolchain(compiler: &Compiler, language: &Language) -> Result<String, String> {
    compiler
        .require_tools(language)
        .map_err(|error| format!("{error:#}"))?;
    compiler.query_tool_version(language).map_err(|error| {
        let diagnostic = Diagnostic::from(&error);
        match &diagnostic.help {
            Some(help) => format!("{diagnostic}; {help}"),
            None => diagnostic.to_string(),
        }
    })
}

/// Returns a table of the core count and the host settings that affect measurements.
fn build_timing_table() -> TextTable {
    let mut table = TextTable::default();
    let core_count = text::format_count(host::count_physical_cores(), "physical core");
    table.add_row([format!("{core_count}; the default is one job per core").into()]);
    let mut noise_sources = host::find_timing_noise_sources();
    noise_sources.extend(
        host::get_hard_stack_limit().map(|stack_limit| host::TimingNoiseSource {
            cause: format!("the stack cannot grow past {}", Size(stack_limit)),
            remedy: "raise the hard limit (`ulimit -Hs`) of this shell or container",
        }),
    );
    for host::TimingNoiseSource { cause, remedy } in noise_sources {
        table.add_row([TableCell::new(YELLOW, cause)]);
        table.add_note(format!("  {remedy}"));
    }
    table
}
