//! Assigning errors to the problem whose program or files caused them.

use crate::base::diagnostic::{Diagnostic, FaultKind};

/// Marks `diagnostic` as [`FaultKind::Problem`], unless it is [`FaultKind::Host`] or
/// [`FaultKind::Transient`]. It is for errors from a problem's programs and from its
/// [overlays](crate::problem::Overlay), the files that it adds to each submission.
///
/// The code that reads and builds sources marks a defect in any source as
/// [`FaultKind::Submission`], so callers that pass it a problem's files must apply this function.
pub fn attribute_to_problem(diagnostic: Diagnostic) -> Diagnostic {
    match diagnostic.fault {
        Some(FaultKind::Host | FaultKind::Transient) => diagnostic,
        None | Some(FaultKind::Submission | FaultKind::Problem) => {
            diagnostic.with_fault(FaultKind::Problem)
        }
    }
}
