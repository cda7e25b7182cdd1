//! Command templates with `{placeholders}`. A template is split into arguments before substitution,
//! and is never passed to a shell.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, de};

use crate::base::text;

/// The placeholder names that a template may use.
const PLACEHOLDERS: &[&str] = &[
    "source",
    "binary",
    "folder",
    "home",
    "dependencies",
    "standard",
    "optimisation",
    "public_class",
    "main_class",
    "memory_mib",
    "heap_mib",
    "young_mib",
    "stack_kib",
];

/// The argv of a command, with unexpanded placeholders. In TOML it is one shell-quoted string.
#[derive(Clone, Debug, Default, Serialize)]
pub struct CommandTemplate(pub Vec<String>);

impl<'de> Deserialize<'de> for CommandTemplate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match deserializer.is_human_readable() {
            true => Self::try_from(String::deserialize(deserializer)?).map_err(de::Error::custom),
            false => Vec::deserialize(deserializer).map(Self),
        }
    }
}

impl TryFrom<String> for CommandTemplate {
    type Error = String;

    fn try_from(command: String) -> Result<Self, String> {
        let is_name = |name: &&str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_lowercase() || c == '_')
        };
        let segments = command.split('{').skip(1);
        let mut names = segments
            .filter_map(|rest| Some(rest.split_once('}')?.0))
            .filter(is_name);
        if let Some(unknown_name) = names.find(|name| !PLACEHOLDERS.contains(name)) {
            let help = text::suggest_alternative(unknown_name, PLACEHOLDERS.iter().copied());
            return Err(format!("unknown placeholder {{{unknown_name}}}; {help}"));
        }
        let argv = shlex::split(&command).ok_or("a quotation mark is not closed")?;
        Ok(Self(argv))
    }
}

impl CommandTemplate {
    /// Returns true if the template has no arguments, which means that there is no command.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the installed program that the command runs, or `None` if the command is empty or
    /// runs one of the program's own files.
    pub fn get_tool_name(&self) -> Option<&str> {
        let program = self.0.first()?;
        (!program.contains('{') && !program.starts_with("./")).then_some(program)
    }
}

/// Returns the largest heap that leaves room for the rest of a runtime within `memory_bytes`.
pub fn get_max_heap_mib(memory_bytes: u64) -> u64 {
    /// The resident memory of a JVM or Node.js, excluding its heap.
    const RUNTIME_MIB: u64 = 56;
    let memory_mib = memory_bytes >> 20;
    memory_mib
        .saturating_sub(RUNTIME_MIB)
        .max(memory_mib / 2)
        .max(8)
}

/// The value of each placeholder, by name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PlaceholderValues(BTreeMap<Cow<'static, str>, String>);

impl PlaceholderValues {
    /// Sets the placeholder `name` to `value`.
    pub fn set(&mut self, name: &'static str, value: impl ToString) {
        self.0.insert(name.into(), value.to_string());
    }

    /// Sets the memory, heap and stack placeholders for a memory limit of `memory_bytes`. If
    /// `heap_mib` is `None`, the heap is the largest that fits.
    pub fn set_memory_sizes(&mut self, memory_bytes: u64, heap_mib: Option<u64>) {
        let memory_mib = memory_bytes >> 20;
        let effective_heap_mib = heap_mib.unwrap_or(get_max_heap_mib(memory_bytes));
        self.set("memory_mib", memory_mib);
        self.set("heap_mib", effective_heap_mib);
        // A small young generation leaves room for one array that nearly fills the heap.
        self.set("young_mib", (effective_heap_mib / 10).clamp(2, 64));
        // Slightly below both the process's stack limit and the JVM's maximum of 1 GiB.
        self.set("stack_kib", memory_mib.clamp(2, 1024) * 1024 - 512);
    }

    /// Applies [`Self::substitute_argument`] to each argument of `command`.
    pub fn substitute_command(&self, command: &CommandTemplate) -> Vec<String> {
        command
            .0
            .iter()
            .map(|argument| self.substitute_argument(argument))
            .collect()
    }

    /// Replaces each `{name}` in `argument` that has a value. Other braces stay, and substituted
    /// values are not expanded again.
    pub fn substitute_argument(&self, argument: &str) -> String {
        let mut segments = argument.split('{');
        let mut result = segments.next().unwrap_or_default().to_owned();
        for segment in segments {
            let substitution =
                (segment.split_once('}')).and_then(|(name, rest)| Some((self.0.get(name)?, rest)));
            let (value, rest) = substitution.map_or(("{", segment), |(value, rest)| (value, rest));
            result.extend([value, rest]);
        }
        result
    }
}
