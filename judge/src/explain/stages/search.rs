//! Stages that call a model. They read their arguments from the builder's input.

use decoding_reference::{
    Beam, Step as SearchStep, beam_search, beam_search_steps, greedy_decode, pooled_beam_search,
    pooled_beam_search_steps,
};
use judge_core::format::{format_exact, format_number, format_plural, format_tokens};
use judge_core::math::{WeightedToken, rank_tokens};

use super::tree::{BeamStatus, SearchTree};
use crate::explain::table::{format_probability, render_table};
use crate::explain::{WalkthroughBuilder, WalkthroughResult};
use crate::style::{DIM, apply_style};

const MAX_CANDIDATE_TABLES: usize = 4;
const MAX_TREE_DEPTH: usize = 8;
/// Bounds the memory of a long search. The extra step reveals whether the tree is truncated.
const MAX_RECORDED_STEPS: usize = MAX_TREE_DEPTH + 1;

struct Candidate<'a> {
    beam: &'a Beam,
    status: BeamStatus,
    /// Differs from `beam.score` for a pooled beam, whose score includes the length penalty.
    log_prob_sum: f64,
}

impl WalkthroughBuilder<'_> {
    pub(in crate::explain) fn add_greedy_decode_step(&mut self) -> WalkthroughResult {
        let tokens = self.compute_greedy_tokens()?;
        let rows = self.render_limited_rows(tokens.len(), |step_index| {
            let context = [self.input["prompt"].tokens(), &tokens[..step_index]].concat();
            let ranking = rank_tokens(self.input["model"].model().get_log_probabilities(&context));
            let mut cells = vec![
                (step_index + 1).to_string(),
                self.format_words(&context, 26),
                self.format_next_token(ranking[0]),
            ];
            if let Some(&second) = ranking.get(1) {
                cells.push(apply_style(DIM, self.format_next_token(second)));
            }
            cells
        });
        let table = render_table(&["step", "context", "best", "runner-up"], rows);
        let description = "Give the model the prompt and all the tokens so far, append its best \
            token, and repeat.";
        self.add_step("Decode", description, table);
        self.add_conclusion(&self.describe_decoded_tokens(&tokens));
        Ok(())
    }

    /// States why a decoding loop stops after `tokens`, and its answer.
    pub(super) fn describe_decoded_tokens(&self, tokens: &[usize]) -> String {
        let stop_reason = if self.ends_with_eos(tokens) {
            "after eos, which is included"
        } else {
            "at max_new_tokens"
        };
        let answer = format_tokens(tokens);
        format!("Stop {stop_reason}. The answer is the new tokens only: {answer}.")
    }

    pub(in crate::explain) fn add_beam_search_steps(&mut self) -> WalkthroughResult {
        let input = self.input;
        let model = &input["model"].function();
        let prompt = input["prompt"].tokens();
        let width = input["width"].count();
        let max_new_tokens = input["max_new_tokens"].count();
        let eos = input["eos"].optional();
        let recorded_step_count = max_new_tokens.min(MAX_RECORDED_STEPS);
        let steps = beam_search_steps(model, prompt, width, recorded_step_count, eos)?;
        let answer = beam_search(model, prompt, width, max_new_tokens, eos)?;
        let description = format!(
            "Extend each unfinished beam by every token, and keep the best {width} by summed \
             log-probability. A finished beam competes as it is."
        );
        self.add_candidate_steps(&steps, &description);
        self.add_tree_step(&steps, &answer)
    }

    pub(in crate::explain) fn add_pooled_beam_search_steps(&mut self) -> WalkthroughResult {
        let input = self.input;
        let model = &input["model"].function();
        let prompt = input["prompt"].tokens();
        let width = input["width"].count();
        let max_new_tokens = input["max_new_tokens"].count();
        let eos = input["eos"].optional();
        let alpha = input["alpha"].number();
        let recorded_step_count = max_new_tokens.min(MAX_RECORDED_STEPS);
        let steps =
            pooled_beam_search_steps(model, prompt, width, recorded_step_count, eos, alpha)?;
        let answer = pooled_beam_search(model, prompt, width, max_new_tokens, eos, alpha)?;
        let description = format!(
            "Rank the extensions by their sum. Of the best {width}, those that end join the pool \
             with the score sum / length^{}. The best {width} others go on.",
            format_exact(alpha)
        );
        self.add_candidate_steps(&steps, &description);
        self.add_tree_step(&steps, &answer)
    }

    fn add_candidate_steps(&mut self, steps: &[SearchStep], description: &str) {
        for (length, step) in (1..=MAX_CANDIDATE_TABLES).zip(steps) {
            let table = self.render_candidate_table(step);
            self.add_step(&format!("Length {length}"), description, table);
        }
        if steps.len() > MAX_CANDIDATE_TABLES {
            self.add_conclusion("The later steps work the same way.");
        }
    }

    fn add_tree_step(&mut self, steps: &[SearchStep], answer: &[Beam]) -> WalkthroughResult {
        let greedy_tokens = self.compute_greedy_tokens()?;
        let mut tree = SearchTree::new(answer);
        for step in steps.iter().take(MAX_TREE_DEPTH) {
            for candidate in self.list_candidates(step) {
                tree.add_candidate(
                    &candidate.beam.tokens,
                    candidate.log_prob_sum,
                    candidate.status,
                );
            }
        }
        for length in 1..=greedy_tokens.len().min(MAX_TREE_DEPTH) {
            let prefix = &greedy_tokens[..length];
            tree.add_greedy_prefix(prefix, self.sum_log_probs(prefix));
        }
        let mut description = "The search as a tree, with summed log-probabilities. Only the best \
            of the pruned branches are drawn."
            .to_owned();
        if steps.len().max(greedy_tokens.len()) > MAX_TREE_DEPTH {
            description += &format!(" It is cut off after {MAX_TREE_DEPTH} steps.");
        }
        let root_label = self.format_words(self.input["prompt"].tokens(), 40);
        let lines = tree.render_lines(&root_label, |token| self.format_words(&[token], 14));
        self.add_step("Tree", &description, lines);
        self.add_conclusion(&self.compare_with_greedy(answer, &greedy_tokens));
        Ok(())
    }

    fn compare_with_greedy(&self, answer: &[Beam], greedy_tokens: &[usize]) -> String {
        let best_beam = &answer[0];
        let summary = format!(
            "The best of {} is {} at {}.",
            format_plural(answer.len(), "answer"),
            format_tokens(&best_beam.tokens),
            format_number(best_beam.score)
        );
        if greedy_tokens == best_beam.tokens {
            return format!("{summary} Greedy decoding finds it too.");
        }
        format!(
            "{summary} Greedy decoding takes {}, which sums to {}.",
            format_tokens(greedy_tokens),
            format_number(self.sum_log_probs(greedy_tokens))
        )
    }

    fn render_candidate_table(&self, step: &SearchStep) -> Vec<String> {
        let mut candidates = self.list_candidates(step);
        candidates.sort_by(|a, b| b.log_prob_sum.total_cmp(&a.log_prob_sum));
        let rows = self.render_limited_rows(candidates.len(), |rank| {
            let Candidate {
                beam,
                status,
                log_prob_sum,
            } = candidates[rank];
            let annotation = match status {
                BeamStatus::Pooled => format!(", score {}", format_number(beam.score)),
                BeamStatus::Kept if self.ends_with_eos(&beam.tokens) => ", finished".to_owned(),
                _ => String::new(),
            };
            vec![
                self.format_words(&beam.tokens, 32),
                format_number(log_prob_sum),
                format_probability(log_prob_sum.exp()),
                status.render_label() + &annotation,
            ]
        });
        render_table(&["candidate", "sum", "prob"], rows)
    }

    fn list_candidates<'a>(&self, step: &'a SearchStep) -> Vec<Candidate<'a>> {
        let mut candidates = Vec::new();
        for (beams, status) in [
            (&step.pooled, BeamStatus::Pooled),
            (&step.kept, BeamStatus::Kept),
            (&step.pruned, BeamStatus::Pruned),
        ] {
            candidates.extend(beams.iter().map(|beam| Candidate {
                beam,
                status,
                log_prob_sum: self.sum_log_probs(&beam.tokens),
            }));
        }
        candidates
    }

    /// If `row_count` exceeds `max_table_rows`, the last row holds the number of omitted rows.
    pub(super) fn render_limited_rows(
        &self,
        row_count: usize,
        render_row: impl Fn(usize) -> Vec<String>,
    ) -> Vec<Vec<String>> {
        if row_count <= self.max_table_rows {
            return (0..row_count).map(render_row).collect();
        }
        let mut rows: Vec<_> = (0..self.max_table_rows - 1).map(render_row).collect();
        let omitted_count = row_count - rows.len();
        rows.push(vec![apply_style(DIM, format!("+{omitted_count}"))]);
        rows
    }

    /// `entry.weight` is a log-probability.
    fn format_next_token(&self, entry: WeightedToken) -> String {
        let word = self.format_words(&[entry.token], 12);
        format!("{word} ({})", format_probability(entry.weight.exp()))
    }

    fn compute_greedy_tokens(&self) -> WalkthroughResult<Vec<usize>> {
        greedy_decode(
            self.input["model"].function(),
            self.input["prompt"].tokens(),
            self.input["max_new_tokens"].count(),
            self.input["eos"].optional(),
        )
    }

    /// Returns the model's log-probability of `tokens` after the prompt.
    fn sum_log_probs(&self, tokens: &[usize]) -> f64 {
        let model = self.input["model"].model();
        let mut context = self.input["prompt"].tokens().to_vec();
        let mut sum = 0.0;
        for &token in tokens {
            sum += model.get_log_probabilities(&context)[token];
            context.push(token);
        }
        sum
    }

    pub(super) fn ends_with_eos(&self, tokens: &[usize]) -> bool {
        let eos = self.input["eos"].optional();
        eos.is_some_and(|eos| tokens.ends_with(&[eos]))
    }
}
