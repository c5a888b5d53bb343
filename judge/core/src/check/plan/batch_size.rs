//! Plans the check of the largest batch, which is too long to write in a manifest.

use judge_driver::Value;

use super::{CheckKind, Plan};
use crate::check::Case;
use crate::check::budget::SampleSize;
use crate::check::domain::InputDomain;
use crate::format::format_count;
use crate::input::{Input, ParamType};
use crate::math::normalise_weights;
use crate::report::Group;

/// The most rows that the lesson allows.
const ROW_COUNT: usize = 1_024;
/// The rows and the thresholds repeat with odd periods, so a block of 2^n rows cannot be reused.
const VOCABULARY_SIZE: usize = 31;
const THRESHOLDS: [f64; 3] = [0.3, 0.5, 0.7];

impl Plan {
    pub(super) fn add_batch_size_check(&mut self, domain: InputDomain) {
        let kata = domain.kata;
        if !matches!(kata.params[0].param_type, ParamType::Rows) {
            return;
        }
        let weights: Vec<f64> = (VOCABULARY_SIZE..2 * VOCABULARY_SIZE)
            .map(|weight| weight as f64)
            .collect();
        let mut probs = normalise_weights(&weights);
        let mut rows = Vec::new();
        for _ in 0..ROW_COUNT {
            probs.rotate_left(7);
            rows.push(probs.clone());
        }
        let thresholds = THRESHOLDS.into_iter().cycle().take(ROW_COUNT).collect();
        let input = Input::new(
            kata.params,
            vec![Value::Rows(rows.into()), Value::Vector(thresholds)],
        );
        let cases = domain
            .adapt_input(input)
            .map(|input| Case::new(kata, input));
        let name = format!("{} rows", format_count(ROW_COUNT));
        self.add_check(
            Group::Boundaries,
            &name,
            CheckKind::CompareResults(SampleSize::Normal),
            Vec::from_iter(cases),
        );
    }
}
