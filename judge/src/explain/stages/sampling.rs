//! Stages that sample a token by inverting the CDF.

use std::ops::Range;

use decoding_reference::{nucleus, speculative};
use judge_core::format::{
    format_count, format_exact, format_number, format_percent, format_plural, format_significant,
};
use judge_core::math::find_max;

use super::MAX_BATCH_ROWS;
use crate::explain::table::{
    Marker, TokenRows, format_probability, render_cdf_interval, render_probability_bar,
    render_range_probability,
};
use crate::explain::{Ranking, WalkthroughBuilder, WalkthroughResult};

const SAMPLING_DESCRIPTION: &str = "Each token owns a stretch of [0, 1) as long as its chance. A \
    uniform dart u picks the token whose stretch it hits.";

/// A uniform sample, and the rank whose CDF interval contains it.
#[derive(Clone, Copy)]
struct Sample {
    value: f64,
    rank: usize,
}

impl WalkthroughBuilder<'_> {
    /// Samples from `kept`, which is a renormalised prefix of `untruncated`.
    pub(in crate::explain) fn add_truncated_sampling_step(
        &mut self,
        untruncated: &Ranking,
        kept: &Ranking,
    ) {
        self.add_sampling_step("Draw", SAMPLING_DESCRIPTION, Some(untruncated), kept);
    }

    pub(in crate::explain) fn add_categorical_step(&mut self, probs: &[f64]) {
        let mut description = format!("{SAMPLING_DESCRIPTION} Any order of the tokens will do");
        if probs.len() > self.max_table_rows {
            description += ", and here the most probable come first";
        }
        description += ".";
        self.add_sampling_step("Draw", &description, None, &self.rank_for_display(probs));
    }

    /// Adds a top-p sampling step for each of the first [`MAX_BATCH_ROWS`] rows.
    pub(in crate::explain) fn add_batch_steps(
        &mut self,
        rows: &[Vec<f64>],
        ps: &[f64],
    ) -> WalkthroughResult {
        for (row_index, (probs, &p)) in rows.iter().zip(ps).enumerate().take(MAX_BATCH_ROWS) {
            let title = format!("Row {row_index}");
            let description = format!(
                "{title} has its own order, its own cut at p = {}, and its own dart. One dart \
                 shared by all rows would tie their tokens together.",
                format_exact(p)
            );
            let untruncated = Ranking::in_descending_order(probs);
            let kept = Ranking::from_distribution(&nucleus(probs, p)?);
            self.add_sampling_step(&title, &description, Some(&untruncated), &kept);
        }
        if rows.len() > MAX_BATCH_ROWS {
            let omitted_rows = format_plural(rows.len() - MAX_BATCH_ROWS, "more row");
            self.add_conclusion(&format!("And so on for {omitted_rows}."));
        }
        Ok(())
    }

    pub(in crate::explain) fn add_speculative_steps(
        &mut self,
        target: &[f64],
        draft: &[f64],
        proposed: usize,
    ) -> WalkthroughResult {
        let output_probs = speculative(target, draft, proposed)?.to_dense(target.len());
        let tokens = self.rank_for_display(target).tokens;
        let rows = TokenRows {
            pinned_rank: tokens.iter().position(|&token| token == proposed),
            ..TokenRows::new(&tokens)
        };
        let max_probability = find_max(target).max(find_max(draft));
        let table = self.render_token_table(&["target", "draft"], rows, |token| {
            vec![
                render_probability_bar(target[token], max_probability, 18),
                render_probability_bar(draft[token], max_probability, 18),
            ]
        });
        let acceptance_probability = (target[proposed] / draft[proposed]).min(1.0);
        let description = format!(
            "The draft proposed token {}. It stays with probability min(1, {} / {}) = {}.",
            self.input.format_token(proposed),
            format_number(target[proposed]),
            format_number(draft[proposed]),
            format_number(acceptance_probability)
        );
        self.add_step("Accept", &description, table);

        let compute_residual = |token: usize| (target[token] - draft[token]).max(0.0);
        let residual_sum: f64 = (0..target.len()).map(compute_residual).sum();
        if acceptance_probability < 1.0 && residual_sum > 0.0 {
            let headings = ["target - draft", "positive part, renormalised"];
            let table = self.render_token_table(&headings, rows, |token| {
                vec![
                    format_number(target[token] - draft[token]),
                    render_probability_bar(compute_residual(token) / residual_sum, 1.0, 24),
                ]
            });
            let description = format!(
                "The other {} of the time, draw from the tokens that the draft proposes too \
                 rarely, each by how much it lacks.",
                format_percent(1.0 - acceptance_probability)
            );
            self.add_step("Redraw", &description, table);
        }
        let description = "Together that gives these chances for this proposal. Averaged over all \
            that the draft might propose, they are exactly the target's.";
        self.add_sampling_step(
            "Draw",
            description,
            None,
            &self.rank_for_display(&output_probs),
        );
        Ok(())
    }

    pub(super) fn add_sampling_step(
        &mut self,
        title: &str,
        description: &str,
        untruncated: Option<&Ranking>,
        kept: &Ranking,
    ) {
        let mut samples = Vec::new();
        for value in self.generate_samples() {
            let rank = kept.find_rank(value);
            samples.push(Sample { value, rank });
        }
        let table = match untruncated {
            Some(untruncated) => self.render_truncated_sampling_table(untruncated, kept, &samples),
            None => self.render_sampling_table(kept, &samples),
        };
        self.add_step(title, description, table);

        let Some(&Sample { value, rank }) = samples.last() else {
            return;
        };
        let interval = kept.get_cdf_interval(rank..rank + 1);
        let digit_count = if kept.weights[rank] < 0.001 { 7 } else { 4 };
        let [value, start, end] = [value, interval.start, interval.end]
            .map(|point| format_significant(point, digit_count));
        let subject = if samples.len() == 1 {
            "The dart".to_owned()
        } else {
            format!("Dart {}", format_count(samples.len()))
        };
        let token = self.input.format_token(kept.tokens[rank]);
        self.add_conclusion(&format!(
            "{subject}, u = {value}, lands in [{start}, {end}): token {token}."
        ));
    }

    fn render_sampling_table(&self, ranking: &Ranking, samples: &[Sample]) -> Vec<String> {
        let headings = [&["chance"], get_sample_headings(samples)].concat();
        let rows = TokenRows {
            pinned_rank: samples.last().map(|sample| sample.rank),
            ..TokenRows::new(&ranking.tokens)
        };
        let max_probability = ranking.find_max_weight();
        self.render_range_table(&headings, rows, |ranks| {
            let mut cells = vec![render_range_probability(
                ranking,
                &ranks,
                max_probability,
                16,
            )];
            cells.extend(render_sample_cells(ranking, ranks, samples, 26));
            cells
        })
    }

    fn render_truncated_sampling_table(
        &self,
        untruncated: &Ranking,
        kept: &Ranking,
        samples: &[Sample],
    ) -> Vec<String> {
        let headings = [&["prob", "total", "chance"], get_sample_headings(samples)].concat();
        let rows = TokenRows {
            tokens: &untruncated.tokens,
            pinned_rank: samples.last().map(|sample| sample.rank),
            kept_count: Some(kept.len()),
        };
        let max_probability = untruncated.find_max_weight();
        self.render_range_table(&headings, rows, |ranks| {
            let cumulative_sum = untruncated.cumulative_sums.get(ranks.end - 1);
            let mut cells = vec![
                render_range_probability(untruncated, &ranks, max_probability, 7),
                cumulative_sum.map_or(String::new(), |&sum| format_probability(sum)),
            ];
            if ranks.start < kept.len() {
                cells.push(format_short_percent(kept.sum_weights(ranks.clone())));
                cells.extend(render_sample_cells(kept, ranks, samples, 16));
            }
            cells
        })
    }
}

/// Returns the headings of [`render_sample_cells`].
fn get_sample_headings(samples: &[Sample]) -> &'static [&'static str] {
    if samples.len() > 1 {
        &["u from 0 to 1", "darts"]
    } else {
        &["u from 0 to 1"]
    }
}

/// Renders the CDF interval of `ranks`, and their observed frequency if there are several samples.
fn render_sample_cells(
    ranking: &Ranking,
    ranks: Range<usize>,
    samples: &[Sample],
    cdf_width: usize,
) -> Vec<String> {
    let is_in_range = |sample: &&Sample| ranks.contains(&sample.rank);
    let last_sample = samples.last().filter(is_in_range);
    let marker = last_sample.map(|sample| Marker::Sample(sample.value));
    let interval = ranking.get_cdf_interval(ranks.clone());
    let mut cells = vec![render_cdf_interval(interval, marker, cdf_width)];
    if samples.len() > 1 {
        let sample_count = samples.iter().filter(is_in_range).count();
        cells.push(format_short_percent(
            sample_count as f64 / samples.len() as f64,
        ));
    }
    cells
}

/// Formats `fraction` as a percentage in at most six columns.
fn format_short_percent(fraction: f64) -> String {
    if fraction > 0.0 && fraction < 0.001 {
        "<0.1%".to_owned()
    } else {
        format_percent(fraction)
    }
}
