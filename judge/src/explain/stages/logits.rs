//! Stages that take logits.

use decoding_reference::{greedy, softmax};
use judge_core::format::{format_exact, format_number};

use crate::explain::table::{TokenRows, render_probability_bar, render_range_probability};
use crate::explain::{Ranking, WalkthroughBuilder, WalkthroughResult};
use crate::style::{SUCCESS, apply_style};

const BAR_WIDTH: usize = 20;

impl WalkthroughBuilder<'_> {
    pub(in crate::explain) fn add_argmax_step(&mut self, logits: &[f64]) -> WalkthroughResult {
        let argmax = greedy(logits)?;
        let probs = softmax(logits, 1.0)?;
        let tokens = self.rank_for_display(logits).tokens;
        let table =
            self.render_token_table(&["logit", "softmax"], TokenRows::new(&tokens), |token| {
                let mut cells = vec![
                    format_number(logits[token]),
                    render_probability_bar(probs[token], probs[argmax], BAR_WIDTH),
                ];
                if token == argmax {
                    cells.push(apply_style(SUCCESS, "◂ the largest"));
                } else if logits[token] == logits[argmax] {
                    cells.push("as large, but later".to_owned());
                }
                cells
            });
        let description = "Go through the logits once, and move on only to a strictly larger one. \
            Softmax keeps their order, so it is shown here but never needed.";
        self.add_step("Scan", description, table);
        let answer = self.input.format_token(argmax);
        self.add_conclusion(&format!("The answer is token {answer}."));
        Ok(())
    }

    /// Returns the probabilities at `temperature`.
    pub(in crate::explain) fn add_softmax_steps(
        &mut self,
        logits: &[f64],
        temperature: f64,
    ) -> WalkthroughResult<Vec<f64>> {
        let probs = softmax(logits, temperature)?;
        let unscaled_probs = softmax(logits, 1.0)?;
        let argmax = greedy(logits)?;
        let tokens = self.rank_for_display(logits).tokens;
        let rows = TokenRows::new(&tokens);
        let temperature_text = format_exact(temperature);

        let table = self.render_token_table(&["logit", "- largest", "/ T", "exp"], rows, |token| {
            let shifted_logit = logits[token] - logits[argmax];
            let scaled_logit = shifted_logit / temperature;
            let values = [
                logits[token],
                shifted_logit,
                scaled_logit,
                scaled_logit.exp(),
            ];
            values.map(format_number).to_vec()
        });
        let description = format!(
            "Subtract the largest logit, {}, so that no exponential can overflow. Then divide by \
             T = {temperature_text} and exponentiate.",
            format_number(logits[argmax])
        );
        self.add_step("Scale", &description, table);

        let unscaled_ranking = Ranking::in_token_order(&tokens, &unscaled_probs);
        let scaled_ranking = Ranking::in_token_order(&tokens, &probs);
        let max_probability = probs[argmax].max(unscaled_probs[argmax]);
        let headings = ["at T = 1", &format!("at T = {temperature_text}")];
        let table = self.render_range_table(&headings, rows, |ranks| {
            vec![
                render_range_probability(&unscaled_ranking, &ranks, max_probability, BAR_WIDTH),
                render_range_probability(&scaled_ranking, &ranks, max_probability, BAR_WIDTH),
            ]
        });
        // The argmax has weight exp(0) = 1, so its probability is 1 / sum.
        let weight_sum = format_number(probs[argmax].recip());
        let description = format!(
            "Divide by their sum, {weight_sum}. A temperature below 1 sharpens the distribution \
             and one above 1 flattens it, but the order never changes."
        );
        self.add_step("Softmax", &description, table);
        Ok(probs)
    }
}
