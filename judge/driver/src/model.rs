//! A synthetic language model that is small enough to send to a solution's process.

/// A finite automaton over the context, with one row of log-probabilities for each state.
///
/// Each token moves the state to `(state * memory + token * weight + step) % rows`. That one
/// rule gives a bigram table, a model of the context's length, and a hash of the whole context.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub rows: Vec<Vec<f64>>,
    pub memory: usize,
    pub weight: usize,
    pub step: usize,
}

impl Model {
    pub fn vocabulary_size(&self) -> usize {
        self.rows[0].len()
    }

    /// Returns the log-probabilities of the token that follows `context`.
    pub fn get_log_probabilities(&self, context: &[usize]) -> &[f64] {
        &self.rows[self.advance_state(0, context)]
    }

    /// Returns the state after `tokens` are read in `state`. An empty context has state 0.
    pub fn advance_state(&self, mut state: usize, tokens: &[usize]) -> usize {
        let state_count = self.rows.len();
        for token in tokens {
            state =
                (state * self.memory + token % state_count * self.weight + self.step) % state_count;
        }
        state
    }
}
