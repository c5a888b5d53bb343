//! Renders reports and Markdown as styled terminal text.

mod chart;
pub(crate) mod markdown;
pub(crate) mod single_check;
pub(crate) mod snippet;
pub mod terminal;
#[cfg(test)]
mod tests;
