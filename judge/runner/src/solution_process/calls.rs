//! Makes each kind of call of a solution, and decodes its answers.

use std::time::Duration;

use judge_core::answer::{Answer, ReturnType};
use judge_core::format::format_plural;
use judge_core::input::{CountRole, Input};
use judge_core::solution::{
    CallError, Capabilities, InvalidReturn, ModifiedArgument, Solution, Traceback,
};
use judge_driver::CallBatch;
use judge_driver::protocol::{self, Wire};

use super::SolutionProcess;
use super::request::{Reply, Request};
use crate::process::SandboxedProcess;

/// Far above the length of any correct answer, and small enough to hold in memory.
const MAX_ANSWER_WORDS: usize = 3_000_000;
/// The words by which a batch of token lists may exceed the length of correct ones.
const MAX_EXCESS_WORDS: usize = 4 << 20;

impl SolutionProcess {
    /// Returns the total duration of `call_count` calls, which share the timeout of one call.
    pub fn measure_time(
        &mut self,
        input: &Input,
        call_count: usize,
    ) -> Result<Duration, CallError> {
        match self.send_request(input, &CallBatch::Timed { count: call_count }, 1)? {
            Reply::Answers(words) if words.len() == 1 => Ok(Duration::from_nanos(words[0])),
            Reply::Answers(_) => Err(self.reject_reply()),
            Reply::Refusal(text) => Err(CallError::Raised(Traceback { text, line: None })),
        }
    }
}

impl Solution for SolutionProcess {
    fn capabilities(&self) -> Capabilities {
        self.solution.backend.profile().capabilities
    }

    fn call(&mut self, input: &Input) -> Result<Answer, CallError> {
        let single_call = CallBatch::Stream { seed: 0, count: 1 };
        let mut words = match self.send_request(input, &single_call, MAX_ANSWER_WORDS)? {
            Reply::Refusal(text) => return Ok(Answer::Refusal(text)),
            Reply::Answers(words) => words.into_iter(),
        };
        match self.solution.signature.return_type.read(&mut words) {
            Some(answer) if words.len() == 0 => Ok(answer),
            _ => Err(self.reject_reply()),
        }
    }

    fn draw(&mut self, input: &Input, calls: &CallBatch) -> Result<Vec<usize>, CallError> {
        let row_count = input.row_count();
        let returns_list = self.solution.signature.return_type == ReturnType::Tokens;
        let mut max_word_count = calls.count();
        if returns_list {
            // A list of the wrong length is a wrong answer, so it must not violate the protocol.
            let excess_per_call = 1 + input.vocabulary_size() * row_count;
            let excess_word_count = (calls.count() * excess_per_call).min(MAX_EXCESS_WORDS);
            max_word_count = calls.count() * (row_count + 1) + excess_word_count;
        }
        let Reply::Answers(words) = self.send_request(input, calls, max_word_count)? else {
            return Err(self.reject_reply());
        };
        let mut tokens: Vec<usize> = words.into_iter().map(|word| word as usize).collect();
        if returns_list {
            tokens = flatten_token_lists(&tokens, row_count).map_err(CallError::InvalidReturn)?;
        }
        if tokens.len() != calls.count() * row_count {
            return Err(self.reject_reply());
        }
        Ok(tokens)
    }

    fn draw_sequences(
        &mut self,
        input: &Input,
        calls: &CallBatch,
    ) -> Result<Vec<Vec<usize>>, CallError> {
        let max_length = input.get_count(CountRole::StepCount);
        let max_word_count = calls.count() * (max_length + 1) + MAX_EXCESS_WORDS;
        let Reply::Answers(words) = self.send_request(input, calls, max_word_count)? else {
            return Err(self.reject_reply());
        };
        let mut words = words.into_iter();
        let sequences = (0..calls.count()).map(|_| Wire::read(&mut words)).collect();
        match sequences {
            Some(sequences) if words.len() == 0 => Ok(sequences),
            _ => Err(self.reject_reply()),
        }
    }

    fn recover_distribution(&mut self, input: &Input) -> Result<Vec<Vec<f64>>, CallError> {
        let reply = self.execute_request(&Request {
            input,
            call_words: protocol::DISTRIBUTION_CALL.to_vec(),
            call_count: 1,
            max_word_count: MAX_ANSWER_WORDS,
        })?;
        if let Reply::Answers(words) = reply
            && let mut words = words.into_iter()
            && let Some(probabilities) = Vec::read(&mut words)
            && words.len() == 0
        {
            return Ok(vec![probabilities]);
        }
        Err(self.reject_reply())
    }

    fn observe_distribution(
        &mut self,
        input: &Input,
        seed: u64,
    ) -> Result<Option<Vec<Vec<f64>>>, CallError> {
        let reply = self.execute_request(&Request {
            input,
            call_words: protocol::encode_observed_call(seed).to_vec(),
            call_count: 1,
            max_word_count: MAX_ANSWER_WORDS,
        })?;
        let Reply::Answers(words) = reply else {
            return Err(self.reject_reply());
        };
        let mut words = words.into_iter().skip_while(|&word| word == 0).peekable();
        if words.peek().is_none() {
            return Ok(None);
        }
        match Vec::<Vec<(usize, f64)>>::read(&mut words) {
            Some(rows) if words.next().is_none() => Ok(expand_rows(&rows, input)),
            _ => Err(self.reject_reply()),
        }
    }

    fn get_charged_time(&self) -> Duration {
        self.process
            .as_ref()
            .map_or(Duration::ZERO, SandboxedProcess::get_charged_time)
    }

    /// A bound target keeps its process, in which the next `LOAD` creates new user modules.
    fn restart(&mut self) {
        if self.solution.bound_target.is_none() {
            return self.terminate_process();
        }
        self.is_loaded = false;
        if let Some(process) = &self.process {
            self.printed_output
                .get_or_insert(process.take_printed_output());
        }
    }

    fn find_modified_argument(&self) -> Option<ModifiedArgument> {
        self.modified_argument.clone()
    }

    fn has_mutable_state(&self) -> bool {
        self.has_mutable_state
    }

    fn collect_output(&mut self) -> String {
        self.restart();
        let printed_output = self.printed_output.as_deref().unwrap_or_default();
        self.solution.sanitise_output(printed_output.as_bytes())
    }
}

/// Converts each row's (token, probability) pairs to a vector. Returns `None` if the number of rows
/// or a token is invalid for `input`, which real draws then report.
fn expand_rows(rows: &[Vec<(usize, f64)>], input: &Input) -> Option<Vec<Vec<f64>>> {
    if rows.len() != input.row_count() {
        return None;
    }
    let mut vectors = vec![vec![0.0; input.vocabulary_size()]; rows.len()];
    for (vector, pairs) in vectors.iter_mut().zip(rows) {
        for &(token, probability) in pairs {
            *vector.get_mut(token)? += probability;
        }
    }
    Some(vectors)
}

/// Removes the length that precedes each list in `words`, which must equal `row_count`.
fn flatten_token_lists(words: &[usize], row_count: usize) -> Result<Vec<usize>, InvalidReturn> {
    let mut tokens = Vec::with_capacity(words.len());
    for list in words.chunks(row_count + 1) {
        if list[0] != row_count {
            return Err(InvalidReturn {
                description: format!(
                    "returned {} for {}",
                    format_plural(list[0], "token"),
                    format_plural(row_count, "row")
                ),
                expected_token: false,
                actual_number: None,
            });
        }
        tokens.extend(&list[1..]);
    }
    Ok(tokens)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn token_lists_must_have_one_token_for_each_row() {
        assert_eq!(
            flatten_token_lists(&[2, 7, 8, 2, 9, 0], 2),
            Ok(vec![7, 8, 9, 0])
        );
        let error = flatten_token_lists(&[2, 7, 8, 1, 9], 2).unwrap_err();
        assert_eq!(error.description, "returned 1 token for 2 rows");
    }
}
