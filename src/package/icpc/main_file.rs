//! Selects the entry point of a multi-file submission, as version 2025-09 specifies.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::base::diagnostic::diagnostic;
use crate::base::{files, text};
use crate::problem::{Overlay, Solution};
use crate::program::list_files;

/// The extensions of the languages whose entry point is a file. In compiled languages, it is the
/// `main` function or method.
const SCRIPT_EXTENSIONS: &[&str] = &["py", "py3", "js"];

/// Returns the relative paths of the files of the program at `path`.
fn list_file_names(path: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = list_files(path).unwrap_or_default().into_iter();
    entries.map(|(name, _)| name.to_string_lossy().into_owned())
}

/// Fails unless `solution` has the file that its `main_file` key names.
pub fn require_main_file(main_file: &str, solution: &Solution) -> Result<()> {
    let names: Vec<_> = list_file_names(&solution.source_spec.path).collect();
    ensure!(
        names.iter().any(|name| name == main_file),
        diagnostic!(
            "{} has no main_file `{}`",
            solution.name,
            text::escape_nonprintable(main_file)
        )
        .with_help(text::suggest_alternative(
            main_file,
            names.iter().map(String::as_str)
        ))
    );
    Ok(())
}

/// Returns the lexicographically first script in the submission directory `path`. Returns `None` if
/// `path` is not a directory or has no script, or if it or one of `overlays` has a `main` or
/// `__main__` script with the same extension.
pub fn find_default_main_file(path: &Path, overlays: &[Overlay]) -> Option<String> {
    let get_extension = |name: &String| files::get_extension(name.as_ref());
    let scripts =
        list_file_names(path).filter(|name| SCRIPT_EXTENSIONS.contains(&&*get_extension(name)));
    let first_script = scripts.min().filter(|_| path.is_dir())?;
    let overlay_paths = overlays.iter().flat_map(|overlay| &overlay.paths);
    let mut names =
        list_file_names(path).chain(overlay_paths.flat_map(|path| list_file_names(path)));
    let has_main = names.any(|name| {
        let stem = files::get_file_name(&Path::new(&name).with_extension("")).to_lowercase();
        ["main", "__main__"].contains(&&*stem)
            && get_extension(&name) == get_extension(&first_script)
    });
    (!has_main).then_some(first_script)
}
