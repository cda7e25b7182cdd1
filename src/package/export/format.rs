//! The package formats that a problem can be exported in.

use std::fmt;

use anyhow::Error;
use clap::ValueEnum;

use crate::base::diagnostic::diagnostic;

/// A package format that a problem can be exported in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum ExportFormat {
    /// Numbered test files and config.yml, for Luogu
    Luogu,
    /// A problem package for Hydro
    Hydro,
    /// The ICPC problem package format
    Icpc,
}

impl ExportFormat {
    /// Returns the error for a `feature` that affects verdicts or scores and that this format
    /// lacks.
    pub(super) fn create_unsupported_error(self, feature: impl fmt::Display) -> Error {
        diagnostic!("the {self} format cannot express {feature}")
            .with_help(
                "verdicts or scores would change; remove that feature, or choose another format",
            )
            .into()
    }
}

impl fmt::Display for ExportFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Luogu => "Luogu",
            Self::Hydro => "Hydro",
            Self::Icpc => "ICPC",
        })
    }
}
