//! Detects from timings whether a solution sorts the whole vocabulary.
//!
//! Giving all low-probability tokens the same probability makes a sort much faster, but not a
//! scan, a selection or a cumulative sum. A solution is reported if those ties save a large
//! fraction of its time, and an amount comparable to what they save a baseline sort.

use std::cell::RefCell;
use std::time::Duration;

use anyhow::Result;
use judge_core::input::Input;
use judge_core::kata;
use judge_core::language::Language;
use judge_core::solution::CallError;
use judge_runner::{Runner, SolutionProcess};

use super::timing::measure_interleaved;
use super::workload::map_distributions;
use super::{build_baseline_error, start_baseline};

/// The top `vocabulary_size / HEAD_DIVISOR` tokens keep their probabilities. Typical values of
/// `k` and `p` keep fewer tokens than that.
const HEAD_DIVISOR: usize = 50;

/// The duration of one call on GPT-2's distribution, without and with [`tie_tail`].
#[derive(Clone, Copy)]
pub(super) struct TieTimings {
    pub original: Duration,
    pub tied: Duration,
}

impl TieTimings {
    fn measure(process: &mut SolutionProcess, input: &Input) -> Result<Self, CallError> {
        let tied_input = map_distributions(input, tie_tail);
        let process = RefCell::new(process);
        let [original, tied] = measure_interleaved([
            &mut |call_count| process.borrow_mut().measure_time(input, call_count),
            &mut |call_count| process.borrow_mut().measure_time(&tied_input, call_count),
        ]);
        Ok(Self {
            original: original?,
            tied: tied?,
        })
    }

    fn compute_time_saved(self) -> Duration {
        self.original.saturating_sub(self.tied)
    }
}

pub(super) struct SortTimings {
    pub submitted: TieTimings,
    pub baseline_sort: TieTimings,
}

impl SortTimings {
    /// Returns `None` if a call to `submitted_process` fails.
    pub(super) fn measure(
        runner: &Runner,
        language: Language,
        submitted_process: &mut SolutionProcess,
        gpt2_input: &Input,
    ) -> Result<Option<Self>> {
        let Ok(submitted) = TieTimings::measure(submitted_process, gpt2_input) else {
            return Ok(None);
        };
        // The baseline runs as a solution of `greedy`, so that it has the same call overhead.
        let greedy = kata::find("greedy")?;
        let source = get_baseline_sort_source(language);
        let mut sort_process = start_baseline(runner, greedy, language, source)?;
        let baseline_sort = TieTimings::measure(&mut sort_process, &greedy.get_benchmark_input())
            .map_err(build_baseline_error)?;
        Ok(Some(Self {
            submitted,
            baseline_sort,
        }))
    }

    pub(super) fn indicates_full_sort(&self) -> bool {
        let time_saved = self.submitted.compute_time_saved();
        time_saved > self.submitted.original / 3
            && time_saved > self.baseline_sort.compute_time_saved() / 2
            && time_saved > self.baseline_sort.original / 4
    }
}

/// Replaces every probability outside the head with the mean of those probabilities.
fn tie_tail(probs: &[f64]) -> Vec<f64> {
    let mut tail = probs.to_vec();
    tail.sort_by(f64::total_cmp);
    tail.truncate(probs.len() - probs.len() / HEAD_DIVISOR);
    let tail_max = tail[tail.len() - 1];
    let tail_mean = tail.iter().sum::<f64>() / tail.len() as f64;
    probs
        .iter()
        .map(|&prob| if prob > tail_max { prob } else { tail_mean })
        .collect()
}

fn get_baseline_sort_source(language: Language) -> &'static str {
    match language {
        Language::Rust => {
            "pub fn greedy(logits: &[f64]) -> usize {
                let mut ranked: Vec<(usize, f64)> = logits.iter().copied().enumerate().collect();
                ranked.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
                std::hint::black_box(ranked)[0].0
            }"
        }
        Language::Python => "def greedy(logits): return logits.argsort()[-1]",
        Language::Torch => "import torch\ndef greedy(logits): return logits.argsort()[-1]",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_timings(original_micros: u64, tied_micros: u64) -> TieTimings {
        TieTimings {
            original: Duration::from_micros(original_micros),
            tied: Duration::from_micros(tied_micros),
        }
    }

    #[test]
    fn full_sort_requires_a_saving_comparable_to_the_baseline() {
        for (description, submitted, expected) in [
            ("a sort", build_timings(1_400, 500), true),
            ("a slower sort", build_timings(30_000, 9_000), true),
            ("a fast selection", build_timings(200, 80), false),
            ("a slow scan", build_timings(30_000, 29_000), false),
        ] {
            let timings = SortTimings {
                submitted,
                baseline_sort: build_timings(1_000, 200),
            };
            assert_eq!(timings.indicates_full_sort(), expected, "{description}");
        }
    }

    #[test]
    fn tie_tail_preserves_the_most_probable_tokens() {
        let weights: Vec<f64> = (0..100).map(|token| f64::from(token * 3 % 100)).collect();
        let mut expected = vec![48.5; 100];
        expected[33] = 99.0;
        expected[66] = 98.0;
        assert_eq!(tie_tail(&weights), expected);
    }
}
