//! The differences between a judge's compile commands and the languages' defaults.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// Changes that a problem makes to the compile commands of its submissions.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CompilerRules {
    /// If true, the built-in commands do not define the `ONLINE_JUDGE` macro or property.
    pub omits_online_judge: bool,
    /// The ids of the languages in which a submission is refused.
    pub disabled_languages: BTreeSet<String>,
    /// The compiler options, by language id.
    pub presets: BTreeMap<String, CompilerPreset>,
}

/// The compiler options that a judge selects for one language.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CompilerPreset {
    /// An ISO standard, such as `14`, without GNU extensions. `None` keeps the language's default.
    pub standard: Option<String>,
    /// The number after `-O`.
    pub optimisation_level: u8,
    /// If true, the program is built with `-fsanitize=undefined`.
    pub sanitizes_undefined: bool,
}
