//! The items of the judge's library that end-to-end tests use.

pub(crate) use judge::grading::{ClassResults, Grade};
pub(crate) use judge_core::language::Language;
pub(crate) use judge_core::report::{Chart, Report, Status, Verdict};
pub(crate) use judge_driver::protocol::{ANSWERS as ANSWERS_TAG, DONE as DONE_TAG};

/// Renders `report` as `judge run` does, without ANSI styles.
pub(crate) fn render_report(report: &Report) -> String {
    let styled_text = judge::render::terminal::render(report, false);
    anstream::adapter::strip_str(&styled_text).to_string()
}

/// Returns the starter without comments or tests, as an interview provides it.
#[allow(dead_code, reason = "only the corpus target uses it")]
pub(crate) fn build_bare_starter(kata: &str, language: Language) -> String {
    judge::lesson::make_bare_starter(judge_core::kata::find(kata).unwrap(), language)
}

#[allow(dead_code, reason = "only the corpus target uses it")]
pub(crate) fn is_sampler(kata: &str) -> bool {
    judge_core::kata::find(kata).unwrap().is_sampler()
}
