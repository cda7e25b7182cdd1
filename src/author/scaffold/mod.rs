//! The example problem that `grader new` creates.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::base::diagnostic::diagnostic;
use crate::base::staging::StagedDirectory;

/// Pairs each name with the contents of that file in `template/`.
macro_rules! files {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("template/", $name)))),*] };
}

/// The relative path and the contents of each file of the example problem.
const TEMPLATE_FILES: &[(&str, &str)] = files!(
    "problem.toml"
    "statement.md"
    "generators/random.cpp"
    "validator.cpp"
    "solutions/accepted/running_sum.cpp"
    "solutions/wrong_answer/overflows.cpp"
);

/// Creates the example problem at `directory`, which must be absent or empty. The files are written
/// to a staging directory, which is passed to `finalize` and then renamed, so a failure leaves no
/// partial problem.
pub fn create_problem(directory: &Path, finalize: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let display_path = directory.display();
    let is_available = !directory.exists()
        || directory
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_none());
    ensure!(
        is_available,
        diagnostic!("{display_path} exists already").with_help("choose another name")
    );
    let parent = Path::new(".").join(directory.parent().unwrap_or(directory));
    let write_template = || -> Result<_> {
        fs::create_dir_all(&parent)?;
        let staging_directory = StagedDirectory::create_in(&parent, 0o700)?;
        let staged_path = staging_directory.path().join("problem");
        for (name, text) in TEMPLATE_FILES {
            let path = staged_path.join(name);
            fs::create_dir_all(path.parent().unwrap_or(&staged_path))?;
            fs::write(path, text)?;
        }
        Ok((staging_directory, staged_path))
    };
    let (_staging_directory, staged_path) =
        write_template().with_context(|| format!("cannot create {display_path}"))?;
    finalize(&staged_path)?;
    fs::rename(staged_path, directory).with_context(|| format!("cannot create {display_path}"))
}
