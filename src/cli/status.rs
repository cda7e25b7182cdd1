//! The exit statuses that all subcommands share.

/// The exit status of a subcommand. The greatest of several statuses is the most severe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CommandStatus {
    /// Every submission was accepted, or every check passed.
    Passed = 0,
    /// A submission or a check failed.
    Failed = 1,
    /// The usage was invalid, the problem is broken, or the grader failed.
    CouldNotJudge = 2,
}
