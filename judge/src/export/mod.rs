//! Grades and reports in the formats that people and other programs read.

pub(crate) mod ci;
pub(crate) mod course_notebook;
mod csv;
mod feedback;
mod feedback_files;
pub(crate) mod github;
pub(crate) mod gradescope;
pub(crate) mod html;
pub(crate) mod json;
pub(crate) mod junit;
pub(crate) mod overview;
mod publish;
pub(crate) mod summary;
#[cfg(test)]
mod tests;
pub(crate) mod uploads;
pub(crate) mod verification;

pub(crate) use publish::publish;
