//! The stages of a decoding loop that samples each token.

use decoding_reference::{pipeline, softmax};
use judge_core::format::{format_count, format_exact, format_number, format_significant};

use crate::explain::table::{format_probability, render_table};
use crate::explain::{Ranking, UniformSamples, WalkthroughBuilder, WalkthroughResult};

/// Later draws appear only in the summary.
const MAX_SAMPLING_TABLES: usize = 4;

/// One step of the loop.
struct Draw {
    kept_count: usize,
    sample: f64,
    /// The probability of the drawn token, after truncation.
    probability: f64,
}

impl WalkthroughBuilder<'_> {
    pub(in crate::explain) fn add_generation_steps(&mut self) -> WalkthroughResult {
        let input = self.input;
        let temperature = input["temperature"].number();
        if temperature == 0.0 {
            let description = "This is greedy decoding, so k and p play no part.";
            self.add_step("Temperature 0", description, Vec::new());
            return self.add_greedy_decode_step();
        }
        let k = input["k"].count();
        let mut tokens = Vec::new();
        let mut draws = Vec::new();
        while tokens.len() < input["max_new_tokens"].count() && !self.ends_with_eos(&tokens) {
            let context = [input["prompt"].tokens(), &tokens].concat();
            let log_probs = input["model"].model().get_log_probabilities(&context);
            let distribution = pipeline(log_probs, temperature, k, input["p"].number())?;
            let kept = Ranking::from_distribution(&distribution);
            if tokens.len() < MAX_SAMPLING_TABLES {
                self.add_token_step(&context, tokens.len(), &kept)?;
            }
            let sample = self.select_sample(tokens.len());
            let rank = kept.find_rank(sample);
            tokens.push(kept.tokens[rank]);
            draws.push(Draw {
                kept_count: kept.len(),
                sample,
                probability: kept.weights[rank],
            });
        }
        self.add_sequence_step(&tokens, &draws);
        Ok(())
    }

    /// Returns the sample that selects the token at `step_index`: the last one that its table shows.
    fn select_sample(&self, step_index: usize) -> f64 {
        let is_shown = step_index < MAX_SAMPLING_TABLES;
        let count = if is_shown {
            self.samples.count.max(1)
        } else {
            1
        };
        UniformSamples {
            count,
            ..self.samples
        }
        .generate_values(step_index)[count - 1]
    }

    fn add_token_step(
        &mut self,
        context: &[usize],
        step_index: usize,
        kept: &Ranking,
    ) -> WalkthroughResult {
        let log_probs = self.input["model"].model().get_log_probabilities(context);
        let temperature = self.input["temperature"].number();
        let k = self.input["k"].count();
        let top_k = Ranking::from_distribution(&pipeline(log_probs, temperature, k, 1.0)?);
        let untruncated = Ranking::in_descending_order(&softmax(log_probs, temperature)?)
            .with_cumulative_sums_of(top_k);
        let description = format!(
            "Give the model \"{}\". Take the softmax at T = {}, cut with k = {k} and p = {}, and \
             throw a new dart.",
            self.format_words(context, 40),
            format_exact(temperature),
            format_exact(self.input["p"].number())
        );
        let title = format!("Token {}", step_index + 1);
        self.add_sampling_step(&title, &description, Some(&untruncated), kept);
        Ok(())
    }

    fn add_sequence_step(&mut self, tokens: &[usize], draws: &[Draw]) {
        let rows = self.render_limited_rows(draws.len(), |step_index| {
            let context = [self.input["prompt"].tokens(), &tokens[..step_index]].concat();
            let draw = &draws[step_index];
            vec![
                (step_index + 1).to_string(),
                self.format_words(&context, 26),
                format_count(draw.kept_count),
                format_significant(draw.sample, 3),
                self.format_words(&tokens[step_index..=step_index], 12),
                format_probability(draw.probability),
            ]
        });
        let table = render_table(&["step", "context", "kept", "u", "token", "chance"], rows);
        let description = "Each token that is drawn joins the context of the next step.";
        self.add_step("Answer", description, table);
        let log_probability: f64 = draws.iter().map(|draw| draw.probability.ln()).sum();
        let probability = match log_probability.exp() {
            0.0 => format!("exp({})", format_number(log_probability)),
            probability => format_significant(probability, 3),
        };
        self.add_conclusion(&format!(
            "{} Its probability is the product of the chances, {probability}.",
            self.describe_decoded_tokens(tokens)
        ));
    }
}
