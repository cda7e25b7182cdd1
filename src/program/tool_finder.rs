//! [`ToolFinder`], which locates compilers and interpreters.

use anyhow::Result;

use super::bounded_map::BoundedMap;
use super::language::Language;
use super::template::CommandTemplate;
use super::toolchain::InstalledTool;
use crate::base::diagnostic::{DiagnosticResult, FaultKind};

const MAX_CACHED_TOOLS: usize = 256;

/// Finds tools on the `PATH`, and memoizes those that it finds by command name.
#[derive(Default)]
pub struct ToolFinder(BoundedMap<String, InstalledTool, MAX_CACHED_TOOLS>);

impl ToolFinder {
    /// Returns the compiler or interpreter `name`. Fails with [`FaultKind::Host`] if it is not
    /// installed.
    pub fn find_tool(&self, name: &str) -> Result<InstalledTool> {
        let find = || InstalledTool::find(name).with_fault(FaultKind::Host);
        self.0.lock().try_get_or_insert_ref(name, find).cloned()
    }

    /// Fails if the compiler or interpreter of `language` is not installed.
    pub fn require_tools(&self, language: &Language) -> Result<()> {
        let mut names = [&language.compile, &language.run]
            .into_iter()
            .filter_map(CommandTemplate::get_tool_name);
        names.try_for_each(|name| self.find_tool(name).map(drop))
    }
}
