//! The JSON object that `judge run --all` prints.

use judge_core::report::{self, Report};
use serde_json::{Value, json};

/// `kata_count` exceeds the length of `reports` if some katas could not be judged.
pub(crate) fn build_overview(reports: &[Report], kata_count: usize) -> Value {
    json!({
        "format": report::FORMAT,
        "judge": crate::VERSION,
        "passed": reports.iter().filter(|report| report.passed()).count() == kata_count,
        "reports": reports,
    })
}
