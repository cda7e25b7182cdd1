//! An online-judge test harness. `docs/architecture.md` describes the modules and their layers.
//!
//! The code uses these terms:
//!
//! - A *submission* is a program under test. A *solution* is one that comes with a problem, and the
//!   *solver* is the program that writes the *answers*, which are the expected outputs.
//! - A *problem program* is a generator, validator, solver, checker or interactor. A *judge program*
//!   is a checker or an interactor.
//! - The *suite* is a problem's tests, and *suite order* is their order in `Problem::tests`. A
//!   *recipe* is the generator command that produces a test's input.
//! - An *opt-in* group runs only on request. An *on-demand* test is generated into the cache.
//! - An *external* package is in another judge's format, so the grader never writes to it.
//! - An *overlay* is a set of files that a problem adds to each submission, such as the `main`
//!   function of a *function task*, in which contestants implement only a function.
//! - A *fingerprint* is the hash of a program's files, commands and toolchain.

pub mod cli;

mod report;

#[cfg(feature = "cluster")]
mod cluster;

mod author;
mod contest;

mod judge;

mod package;

mod builtin;

mod check;
mod program;

mod problem;

pub mod sandbox;

mod base;
