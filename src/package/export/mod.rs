//! Exporting a problem in the package format of another judge.

mod format;
mod hydro;
mod icpc;
mod luogu;
mod package_writer;
mod subtasks;
#[cfg(test)]
mod test_fixtures;

use anyhow::Result;

use crate::problem::Problem;
pub use format::ExportFormat;
pub use package_writer::{PackageWriter, require_unused_path};

impl ExportFormat {
    /// Collects the package for the tests at `test_indices`, whose files must all exist.
    /// Fails if this format cannot reproduce the problem's verdicts and scores.
    pub fn build_package(self, problem: &Problem, test_indices: &[usize]) -> Result<PackageWriter> {
        let mut writer = PackageWriter::default();
        match self {
            Self::Luogu => luogu::export_problem(problem, test_indices, &mut writer),
            Self::Hydro => hydro::export_problem(problem, test_indices, &mut writer),
            Self::Icpc => icpc::export_problem(problem, test_indices, &mut writer),
        }?;
        if test_indices.len() < problem.tests.len() {
            let opt_in_groups = problem.groups.iter().filter(|group| group.is_opt_in);
            let names: Vec<_> = opt_in_groups.map(|group| group.name.as_str()).collect();
            writer.add_note(format!("left out the opt-in groups: {}", names.join(", ")));
        }
        Ok(writer)
    }
}
