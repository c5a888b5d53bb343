//! The crate's tests, in one binary so that they link once.

#![expect(clippy::print_stdout, reason = "a failing test shows what it printed")]

mod decoding;
mod errors;
mod examples;
mod generation;
mod golden;
mod sampling;
mod solutions;
mod support;
