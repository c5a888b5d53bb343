//! Stages that sort the tokens and keep a prefix. Each truncation takes the reference's
//! `distribution`, and returns it as a ranking.

use decoding_reference::{Distribution, entropy};
use judge_core::format::{format_count, format_exact, format_number, format_plural};

use crate::explain::table::{
    Marker, TokenRows, format_probability, render_cdf_interval, render_probability_bar,
    render_range_probability, render_table,
};
use crate::explain::{Ranking, WalkthroughBuilder, WalkthroughResult};

const BAR_WIDTH: usize = 24;

/// The probability mass that the kept prefix must reach.
struct MassThreshold {
    value: f64,
    /// Such as `p = 0.9`.
    label: String,
    /// The length of the reference's prefix.
    kept_count: usize,
}

impl WalkthroughBuilder<'_> {
    pub(in crate::explain) fn add_sort_step(&mut self, probs: &[f64]) -> Ranking {
        let ranking = Ranking::in_descending_order(probs);
        let description = "Put the most probable token first. Each token takes its index along, \
            because the answer is an index into the original vector.";
        self.add_step("Sort", description, self.render_bar_chart(&ranking, None));
        ranking
    }

    /// Sorts the tokens by the distance between their surprisal and the entropy.
    pub(in crate::explain) fn add_typicality_sort_step(
        &mut self,
        probs: &[f64],
    ) -> WalkthroughResult<Ranking> {
        let entropy = entropy(probs)?;
        // Adding 0.0 converts -0.0 to 0.0.
        let compute_surprisal = |token: usize| -probs[token].ln() + 0.0;
        let compute_distance = |token: usize| (compute_surprisal(token) - entropy).abs();
        let mut tokens: Vec<usize> = (0..probs.len()).collect();
        tokens.sort_by(|&a, &b| compute_distance(a).total_cmp(&compute_distance(b)));
        let ranking = Ranking::in_token_order(&tokens, probs);

        let max_probability = ranking.find_max_weight();
        let headings = ["prob", "-ln prob", "distance"];
        let table = self.render_token_table(&headings, TokenRows::new(&tokens), |token| {
            vec![
                render_probability_bar(probs[token], max_probability, BAR_WIDTH),
                format_number(compute_surprisal(token)),
                format_number(compute_distance(token)),
            ]
        });
        let description = format!(
            "A token's surprise is -ln prob, and the entropy, {}, is the average surprise. Put \
             the token nearest to the entropy first.",
            format_number(entropy)
        );
        self.add_step("Sort", &description, table);
        Ok(ranking)
    }

    pub(in crate::explain) fn add_top_k_steps(
        &mut self,
        ranking: &Ranking,
        k: usize,
        distribution: &Distribution,
    ) -> Ranking {
        let description = if k == 0 {
            "k = 0 turns top-k off.".to_owned()
        } else if k >= ranking.len() {
            format!("k = {k} is the whole vocabulary, so nothing goes.")
        } else {
            format!("Keep the first k = {k} by count, even where the next one ties.")
        };
        self.add_truncation_steps("Top-k", &description, ranking, distribution)
    }

    pub(in crate::explain) fn add_min_p_steps(
        &mut self,
        ranking: &Ranking,
        min_p: f64,
        distribution: &Distribution,
    ) -> Ranking {
        let max_probability = ranking.find_max_weight();
        let description = format!(
            "Keep each token with at least {} × {} = {}. That takes only the largest \
             probability, so the tokens are in order here just for the picture.",
            format_exact(min_p),
            format_number(max_probability),
            format_number(min_p * max_probability)
        );
        self.add_truncation_steps("Cut", &description, ranking, distribution)
    }

    /// Keeps the shortest prefix whose mass reaches the argument named `param_name`.
    pub(in crate::explain) fn add_mass_truncation_steps(
        &mut self,
        ranking: &Ranking,
        param_name: &str,
        distribution: &Distribution,
    ) -> Ranking {
        let value = self.input[param_name].number();
        let threshold = MassThreshold {
            value,
            label: format!("{param_name} = {}", format_exact(value)),
            kept_count: distribution.entries().len(),
        };
        self.add_cumulative_sum_step(ranking, &threshold);
        self.add_binary_search_step(ranking, &threshold);
        let description = format!(
            "Token {} is the one that reaches {}, so it stays.",
            self.input
                .format_token(ranking.tokens[threshold.kept_count - 1]),
            threshold.label
        );
        self.add_truncation_steps("Cut", &description, ranking, distribution)
    }

    pub(in crate::explain) fn add_nucleus_summary_step(
        &mut self,
        ranking: &Ranking,
        kept: &Ranking,
    ) {
        let max_probability = ranking.find_max_weight();
        let rows = TokenRows {
            kept_count: Some(kept.len()),
            ..TokenRows::new(&ranking.tokens)
        };
        let headings = ["prob", "total", "from 0 to 1", "answer"];
        let table = self.render_range_table(&headings, rows, |ranks| {
            let interval = ranking.get_cdf_interval(ranks.clone());
            let mut cells = vec![
                render_range_probability(ranking, &ranks, max_probability, 8),
                format_probability(interval.end),
                render_cdf_interval(interval, None, 20),
            ];
            if ranks.end <= kept.len() {
                cells.push(format_probability(kept.sum_weights(ranks)));
            }
            cells
        });
        let description = "Return the kept tokens, most probable first.";
        self.add_step("Answer", description, table);
    }

    fn add_cumulative_sum_step(&mut self, ranking: &Ranking, threshold: &MassThreshold) {
        let rows = TokenRows {
            pinned_rank: Some(threshold.kept_count - 1),
            ..TokenRows::new(&ranking.tokens)
        };
        let table = self.render_range_table(&["prob", "total", "from 0 to 1"], rows, |ranks| {
            let interval = ranking.get_cdf_interval(ranks.clone());
            vec![
                format_probability(ranking.sum_weights(ranks)),
                format_number(interval.end),
                render_cdf_interval(interval, Some(Marker::Threshold(threshold.value)), 40),
            ]
        });
        let description = format!(
            "Add up the probabilities in that order. The totals climb a staircase from 0 to 1, \
             and the line marks {}.",
            threshold.label
        );
        self.add_step("Total", &description, table);
    }

    fn add_binary_search_step(&mut self, ranking: &Ranking, threshold: &MassThreshold) {
        let mut low = 0;
        let mut high = ranking.len() - 1;
        let mut rows = Vec::new();
        while low < high {
            let middle = low.midpoint(high);
            let range_text = format!("{low} to {high}");
            let sum = ranking.cumulative_sums[middle];
            let mut sum_text = format_number(sum);
            // Compare ranks rather than sums, so that rounding cannot contradict the reference.
            let outcome = if middle + 1 >= threshold.kept_count {
                high = middle;
                "enough: look here or earlier"
            } else {
                low = middle + 1;
                if sum_text == format_number(threshold.value) {
                    sum_text = format_exact(sum);
                }
                "too little: look later"
            };
            rows.push(vec![
                range_text,
                middle.to_string(),
                sum_text,
                outcome.to_owned(),
            ]);
        }
        let comparison_count = rows.len();
        let description = format!(
            "The totals only rise, so a binary search finds the first one that is at least {}.",
            threshold.label
        );
        let table = if rows.is_empty() {
            Vec::new()
        } else {
            render_table(&["places left", "middle", "its total"], rows)
        };
        self.add_step("Search", &description, table);
        self.add_conclusion(&format!(
            "It is at place {low}, counting from 0: {} among {}.",
            format_plural(comparison_count, "comparison"),
            format_plural(ranking.len(), "token")
        ));
    }

    /// Adds one step for the truncation and one for the renormalisation.
    fn add_truncation_steps(
        &mut self,
        title: &str,
        description: &str,
        ranking: &Ranking,
        distribution: &Distribution,
    ) -> Ranking {
        let kept = Ranking::from_distribution(distribution);
        let kept_mass = format_number(ranking.sum_weights(0..kept.len()));
        self.add_step(
            title,
            description,
            self.render_bar_chart(ranking, Some(kept.len())),
        );
        self.add_conclusion(&format!(
            "That keeps {} of {}, with {kept_mass} of the mass.",
            format_count(kept.len()),
            format_plural(ranking.len(), "token")
        ));

        let max_probability = kept.find_max_weight();
        let headings = ["before", &format!("/ {kept_mass}")];
        let table = self.render_range_table(&headings, TokenRows::new(&kept.tokens), |ranks| {
            vec![
                format_probability(ranking.sum_weights(ranks.clone())),
                render_range_probability(&kept, &ranks, max_probability, BAR_WIDTH),
            ]
        });
        let description = format!("Divide by {kept_mass}, so that what is left sums to 1.");
        self.add_step("Renormalise", &description, table);
        kept
    }

    fn render_bar_chart(&self, ranking: &Ranking, kept_count: Option<usize>) -> Vec<String> {
        let max_probability = ranking.find_max_weight();
        let rows = TokenRows {
            kept_count,
            ..TokenRows::new(&ranking.tokens)
        };
        self.render_range_table(&["prob"], rows, |ranks| {
            vec![render_range_probability(
                ranking,
                &ranks,
                max_probability,
                BAR_WIDTH,
            )]
        })
    }
}
