//! Stages that depend on the token history.

use decoding_reference::{banned_tokens, repetition_penalty, softmax};
use itertools::Itertools;
use judge_core::format::{format_exact, format_number, format_plural, format_tokens};
use judge_core::math::find_max;

use crate::explain::table::{TokenRows, render_probability_bar, render_table};
use crate::explain::{WalkthroughBuilder, WalkthroughResult};
use crate::style::{ERROR, apply_style};

impl WalkthroughBuilder<'_> {
    pub(in crate::explain) fn add_repetition_penalty_steps(
        &mut self,
        logits: &[f64],
        history: &[usize],
        penalty: f64,
    ) -> WalkthroughResult {
        let penalised_logits = repetition_penalty(logits, history, penalty)?;
        let occurrence_counts = history.iter().copied().counts();
        let mut tokens = self.rank_for_display(logits).tokens;
        if tokens.len() > self.max_table_rows {
            tokens.sort_by_key(|token| !occurrence_counts.contains_key(token));
        }
        let rows = TokenRows::new(&tokens);
        let table = self.render_token_table(&["seen", "logit", "", "answer"], rows, |token| {
            let mut occurrences = String::new();
            let mut operation = String::new();
            if let Some(&count) = occurrence_counts.get(&token) {
                let operator = if logits[token] < 0.0 { '×' } else { '/' };
                occurrences = format_plural(count, "time");
                operation = format!("{operator} {}", format_exact(penalty));
            }
            vec![
                occurrences,
                format_number(logits[token]),
                operation,
                format_number(penalised_logits[token]),
            ]
        });
        let description = "Penalise each token of the history once, however often it came. \
            Multiply a negative logit and divide any other, so that both move the same way.";
        self.add_step("Penalise", description, table);

        let original_probs = softmax(logits, 1.0)?;
        let penalised_probs = softmax(&penalised_logits, 1.0)?;
        let max_probability = find_max(&original_probs).max(find_max(&penalised_probs));
        let table = self.render_token_table(&["before", "after"], rows, |token| {
            vec![
                render_probability_bar(original_probs[token], max_probability, 20),
                render_probability_bar(penalised_probs[token], max_probability, 20),
            ]
        });
        let description = "The answer is those logits. This is what a softmax would make of them.";
        self.add_step("Effect", description, table);
        Ok(())
    }

    pub(in crate::explain) fn add_ngram_match_step(
        &mut self,
        history: &[usize],
        n: usize,
    ) -> WalkthroughResult {
        let answer = format_tokens(&banned_tokens(history, n)?);
        if history.len() < n {
            let description =
                format!("The history is too short to hold a {n}-gram, so the answer is [].");
            self.add_step("Match", &description, Vec::new());
            return Ok(());
        }
        let suffix = &history[history.len() + 1 - n..];
        let description = if n == 1 {
            "With n = 1 there is no ending to match: every token so far is a 1-gram.".to_owned()
        } else {
            format!(
                "The next token will complete a {n}-gram that starts with the history's ending, \
                 `{}`. Look for earlier {n}-grams that start the same way.",
                self.format_words(suffix, 60)
            )
        };
        self.add_step(
            "Match",
            &description,
            self.render_ngram_table(history, suffix),
        );
        self.add_conclusion(&format!(
            "The answer, ascending and each once, is {answer}."
        ));
        Ok(())
    }

    /// Lists every n-gram of `history` if they fit, and otherwise those that start with `suffix`.
    fn render_ngram_table(&self, history: &[usize], suffix: &[usize]) -> Vec<String> {
        let n = suffix.len() + 1;
        let lists_all_ngrams = history.windows(n).len() <= self.max_table_rows;
        let mut rows = Vec::new();
        for (index, ngram) in history.windows(n).enumerate() {
            if rows.len() == self.max_table_rows {
                break;
            }
            let mut cells = vec![index.to_string(), self.format_words(ngram, 44)];
            if let Some(banned_token) = ngram.strip_prefix(suffix) {
                let word = self.format_words(banned_token, 16);
                cells.push(apply_style(ERROR, format!("bans {word}")));
            } else if !lists_all_ngrams {
                continue;
            }
            rows.push(cells);
        }
        if rows.is_empty() {
            return Vec::new();
        }
        let mut ngram_heading = format!("{n}-gram");
        if !lists_all_ngrams {
            ngram_heading += " (the first matches)";
        }
        render_table(&["position", &ngram_heading], rows)
    }
}
