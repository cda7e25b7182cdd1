//! Integration tests that run the `grader` binary with real compilers. They are modules of one test
//! executable, so that it is linked only once.

mod bad_input;
mod checkers;
#[cfg(feature = "cluster")]
mod cluster;
mod comparison;
mod compilation;
mod contest;
mod docs;
mod export;
mod file_io;
mod fingerprints;
mod formats;
mod function_tasks;
mod hosts;
mod html;
mod hydro;
mod icpc;
mod icpc_validator_parity;
mod inherited_limits;
mod installed_binary;
mod interaction;
mod isolation;
mod languages;
mod libraries;
mod limits;
mod luogu;
mod output_streams;
mod polygon;
mod precompiled_headers;
mod problem_files;
mod problem_programs;
mod regen;
mod run;
mod scheduling;
mod scoring;
mod settings;
mod show;
mod solve;
mod stress;
mod support;
mod temporary_files;
mod verify;
mod watch;
mod zips;
