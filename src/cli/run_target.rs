//! Selects the workspace and the problem that submissions are graded against.

use std::path::PathBuf;

use anyhow::Result;

use super::options::ProblemOption;
use super::output;
use crate::base::encoding;
use crate::base::text;
use crate::contest;
use crate::package::Workspace;
use crate::problem::Problem;

/// Loads the problem that `problem_option` names, with the workspace whose settings apply to it. If
/// `submissions` belong to a contest, prints a note and returns the contest's workspace and
/// problem.
pub fn load_target(
    problem_option: &ProblemOption,
    submissions: &[PathBuf],
) -> Result<(Workspace, Problem)> {
    let workspace = Workspace::find_nearest()?;
    if let Some(contest_problem) =
        contest::find_contest_problem(submissions, problem_option.problem.as_deref(), &workspace)?
    {
        let directory =
            text::escape_nonprintable(encoding::decode_path(&contest_problem.directory));
        output::print_note(&format!("Using the rules of the contest in {directory}."));
        return Ok((contest_problem.workspace, contest_problem.problem));
    }
    let problem = problem_option.load_problem(&workspace)?;
    Ok((workspace, problem))
}
