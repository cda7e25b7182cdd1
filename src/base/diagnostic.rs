//! Errors and warnings with their location, help text and fault kind as fields.
//!
//! Functions return [`anyhow::Result`] and add context with [`anyhow::Context`]. The root cause is
//! a [`Diagnostic`] wherever there is more to say than a message. Code that reports an error, or
//! decides whom to blame for it, converts it with `Diagnostic::from`.

use std::fmt;
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Creates a [`Diagnostic`] whose message is formatted as by `format!`.
macro_rules! diagnostic {
    ($($argument:tt)*) => {
        $crate::base::diagnostic::Diagnostic::new(format!($($argument)*))
    };
}
pub(crate) use diagnostic;

/// The component that is responsible for an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FaultKind {
    /// The submitted program cannot be accepted for judging. Only this kind costs a contestant
    /// points.
    Submission,
    /// The problem's settings, tests or programs are broken.
    Problem,
    /// This machine lacks a tool or a resource, or cannot isolate programs.
    Host,
    /// A server or the network failed, and a retry may succeed.
    Transient,
}

/// The position in a file that a diagnostic refers to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    /// The path of the file, as it is displayed.
    pub path: PathBuf,
    /// The line number, starting at 1.
    pub line_number: usize,
    /// The text of that line, if it is to be quoted below the message.
    pub line_text: Option<String>,
}

/// An error or a warning for the user. `Display` omits `help`; see [`Self::render_with_help`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    /// The operations that failed because of this error, outermost first.
    pub context: Vec<String>,
    /// What went wrong. It may contain untrusted text, which the renderer escapes.
    pub message: String,
    /// The position of the cause, if it is a line of a file.
    pub location: Option<Box<Location>>,
    /// What the user can do about it.
    pub help: Option<String>,
    /// The responsible component; `None` for usage errors and errors of unknown origin.
    pub fault: Option<FaultKind>,
}

impl Diagnostic {
    /// Creates a diagnostic that has only a message.
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            ..Self::default()
        }
    }

    /// Sets the help text, replacing any earlier one.
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Sets the location to line `line_number` of `path`, without quoting the line.
    pub fn with_location(mut self, path: impl Into<PathBuf>, line_number: usize) -> Self {
        self.location = Some(Box::new(Location {
            path: path.into(),
            line_number,
            line_text: None,
        }));
        self
    }

    /// Sets the fault kind, replacing any earlier one.
    pub fn with_fault(mut self, fault: FaultKind) -> Self {
        self.fault = Some(fault);
        self
    }

    /// Returns the `Display` text, followed by a `help:` line if there is a help text.
    pub fn render_with_help(&self) -> String {
        match &self.help {
            Some(help) => format!("{self}\nhelp: {help}"),
            None => self.to_string(),
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for operation in &self.context {
            write!(f, "{operation}: ")?;
        }
        let Some(location) = &self.location else {
            return f.write_str(&self.message);
        };
        let (path, line_number) = (location.path.display(), location.line_number);
        write!(f, "{path}:{line_number}: {}", self.message)?;
        match &location.line_text {
            Some(line_text) => write!(f, "\n  {line_number} | {line_text}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Diagnostic {}

impl From<&anyhow::Error> for Diagnostic {
    /// Flattens the chain of `error`. Common I/O errors get a default help text.
    fn from(error: &anyhow::Error) -> Self {
        let root_cause = error.root_cause();
        let mut diagnostic = root_cause.downcast_ref().cloned().unwrap_or_else(|| Self {
            help: root_cause.downcast_ref().and_then(suggest_io_fix),
            ..Self::new(root_cause.to_string())
        });
        let operations = error.chain().take(error.chain().len() - 1);
        (diagnostic.context).splice(..0, operations.map(ToString::to_string));
        diagnostic
    }
}

impl From<String> for Diagnostic {
    fn from(message: String) -> Self {
        Self::new(message)
    }
}

impl From<&String> for Diagnostic {
    fn from(message: &String) -> Self {
        Self::new(message)
    }
}

impl From<&Diagnostic> for Diagnostic {
    fn from(diagnostic: &Diagnostic) -> Self {
        diagnostic.clone()
    }
}

impl From<&str> for Diagnostic {
    fn from(message: &str) -> Self {
        Self::new(message)
    }
}

/// Returns the default help text for `error`, if its kind has one.
fn suggest_io_fix(error: &io::Error) -> Option<String> {
    let help = match error.kind() {
        ErrorKind::NotFound => "check the path",
        ErrorKind::PermissionDenied => "check the file's owner and permissions",
        ErrorKind::StorageFull => "free some disk space, and try again",
        _ => return None,
    };
    Some(help.into())
}

/// Returns the fault kind of `error`, if one was set.
pub fn get_fault_kind(error: &anyhow::Error) -> Option<FaultKind> {
    error.root_cause().downcast_ref::<Diagnostic>()?.fault
}

/// Sets fields of a `Result`'s error, which is converted to a [`Diagnostic`] and loses its type.
pub trait DiagnosticResult<T>: Sized {
    /// Applies `change` to the error, if there is one.
    fn map_diagnostic(self, change: impl FnOnce(Diagnostic) -> Diagnostic) -> anyhow::Result<T>;

    /// Sets the error's help text, replacing any earlier one.
    fn with_help(self, help: impl Into<String>) -> anyhow::Result<T> {
        self.map_diagnostic(|diagnostic| diagnostic.with_help(help))
    }

    /// Sets the error's fault kind, replacing any earlier one.
    fn with_fault(self, fault: FaultKind) -> anyhow::Result<T> {
        self.map_diagnostic(|diagnostic| diagnostic.with_fault(fault))
    }
}

impl<T, E: Into<anyhow::Error>> DiagnosticResult<T> for Result<T, E> {
    fn map_diagnostic(self, change: impl FnOnce(Diagnostic) -> Diagnostic) -> anyhow::Result<T> {
        self.map_err(|error| change(Diagnostic::from(&error.into())).into())
    }
}

#[cfg(test)]
mod tests {
    use anyhow::Context;

    use super::*;

    #[test]
    fn location_help_and_fault_kind_survive_added_context() {
        let root = diagnostic!("bad key")
            .with_location("problem.toml", 3)
            .with_help("remove it");
        let error = (Err::<(), _>(root).context("inner"))
            .with_fault(FaultKind::Problem)
            .context("outer")
            .unwrap_err();
        assert_eq!(get_fault_kind(&error), Some(FaultKind::Problem));
        assert_eq!(
            Diagnostic::from(&error).render_with_help(),
            "outer: inner: problem.toml:3: bad key\nhelp: remove it"
        );
    }

    #[test]
    fn help_label_in_a_message_is_not_parsed_as_help() {
        let diagnostic = Diagnostic::from(&anyhow::anyhow!("name\nhelp: injected"));
        assert_eq!(diagnostic.message, "name\nhelp: injected");
        assert_eq!((diagnostic.help, diagnostic.fault), (None, None));
    }

    #[test]
    fn io_error_gets_default_help_and_no_fault_kind() {
        let error = anyhow::Error::from(io::Error::from(ErrorKind::NotFound)).context("a.in");
        let diagnostic = Diagnostic::from(&error);
        assert_eq!(diagnostic.context, ["a.in"]);
        assert_eq!(diagnostic.help.as_deref(), Some("check the path"));
        assert_eq!(diagnostic.fault, None);
    }
}
