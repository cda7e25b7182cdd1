//! The two kinds of sandbox error: a program that cannot be executed, and a fault of the host.

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Diagnostic, FaultKind};

/// The error of a program that the system could not execute, so that none of its tests can be
/// judged. The string is the cause.
#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{0}")]
pub struct ExecError(pub String);

/// Sets the fault kind of `error` to [`FaultKind::Host`]. An [`ExecError`] is returned unchanged,
/// because only the caller knows who supplied the program.
pub(super) fn mark_host_fault(error: impl Into<anyhow::Error>) -> anyhow::Error {
    let error = error.into();
    match error.is::<ExecError>() {
        true => error,
        false => Diagnostic::from(&error).with_fault(FaultKind::Host).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::diagnostic::get_fault_kind;

    #[test]
    fn exec_error_keeps_its_type_and_gets_no_fault_kind() {
        let error = mark_host_fault(ExecError("Exec format error".into()));
        assert!(error.is::<ExecError>());
        assert_eq!(get_fault_kind(&error), None);
        assert_eq!(error.to_string(), "Exec format error");
    }

    #[test]
    fn other_error_becomes_a_host_fault_and_keeps_its_context() {
        let error = mark_host_fault(anyhow::anyhow!("denied").context("cannot mount /proc"));
        assert_eq!(get_fault_kind(&error), Some(FaultKind::Host));
        assert_eq!(format!("{error:#}"), "cannot mount /proc: denied");
    }
}
