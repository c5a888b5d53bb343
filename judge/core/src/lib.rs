//! Decides whether a solution is right and, if it is not, what is wrong with it.
//!
//! This crate performs no I/O: it sees a solution only through [`solution::Solution`], and returns
//! a [`report::Report`]. `docs/architecture.md` lists its layers.

pub mod answer;
pub mod binding;
pub mod check;
mod diagnosis;
pub mod evaluator;
mod failure_detail;
pub mod format;
pub mod input;
pub mod kata;
pub mod language;
pub mod math;
mod mistake;
pub mod report;
pub mod seed;
pub mod signature;
pub mod solution;
pub mod stats;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
