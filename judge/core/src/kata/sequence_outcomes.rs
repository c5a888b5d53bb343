//! Maps the sequences that a sampler returns to a few outcomes with known probabilities, so that
//! they can be counted like tokens.
//!
//! Every step of a sequence is checked. An invalid sequence is one of four forbidden outcomes, and
//! a valid one is identified by as many leading tokens as can be enumerated. If that is one token,
//! the outcome is the token itself, and ties at a cut are free as they are for a single draw.

use std::sync::OnceLock;

use itertools::Itertools;

use crate::format::{format_plural, format_tokens};
use crate::input::Input;
use crate::mistake::arguments::DecodeArgs;
use crate::mistake::sequences::WeightedSequence;
use crate::stats::ExpectedDistribution;

/// With more outcomes than this, a typical sample has too few draws of each.
const MAX_PREFIX_COUNT: usize = 64;
/// Keeps a possible prefix from underflowing to a forbidden one.
const MIN_PREFIX_PROBABILITY: f64 = 1e-300;

/// The first rule that an invalid sequence violates.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Defect {
    ForbiddenToken { position: usize },
    ContinuesAfterEos,
    TooLong,
    TooShort,
}

impl Defect {
    const LABELS: [&str; 4] = [
        "has a cut token",
        "goes on after eos",
        "too long",
        "stops early",
    ];

    /// The index of this defect's label.
    fn index(self) -> usize {
        match self {
            Self::ForbiddenToken { .. } => 0,
            Self::ContinuesAfterEos => 1,
            Self::TooLong => 2,
            Self::TooShort => 3,
        }
    }
}

/// What identifies the outcome of a valid sequence.
#[derive(Debug)]
enum OutcomeKey {
    FirstToken,
    /// The first `length` tokens, or all if there are fewer. `prefixes` is in lexicographic order.
    Prefix {
        length: usize,
        prefixes: Vec<WeightedSequence>,
    },
}

/// The outcomes of one input. The indices of the defects follow all others.
#[derive(Debug)]
pub(crate) struct SequenceOutcomes {
    input: Input,
    expected_step: fn(&Input, &[f64]) -> ExpectedDistribution,
    /// The accepted draws in each state of the model, computed on first use.
    steps_by_state: Vec<OnceLock<ExpectedDistribution>>,
    prompt_state: usize,
    key: OutcomeKey,
}

impl SequenceOutcomes {
    pub(crate) fn new(
        input: &Input,
        expected_step: fn(&Input, &[f64]) -> ExpectedDistribution,
    ) -> Self {
        let args = DecodeArgs::from_input(input);
        let mut outcomes = Self {
            input: input.clone(),
            expected_step,
            steps_by_state: args.model.rows.iter().map(|_| OnceLock::new()).collect(),
            prompt_state: args.model.advance_state(0, args.prompt),
            key: OutcomeKey::FirstToken,
        };
        outcomes.key = outcomes.select_key();
        outcomes
    }

    fn args(&self) -> DecodeArgs<'_> {
        DecodeArgs::from_input(&self.input)
    }

    fn get_step(&self, state: usize) -> &ExpectedDistribution {
        self.steps_by_state[state]
            .get_or_init(|| (self.expected_step)(&self.input, &self.args().model.rows[state]))
    }

    fn select_key(&self) -> OutcomeKey {
        let max_length = self.args().max_new_tokens;
        let mut length = 0;
        let mut prefixes = vec![WeightedSequence {
            tokens: Vec::new(),
            probability: 1.0,
        }];
        while length < max_length
            && let Some(extended) = self.extend_prefixes(&prefixes)
        {
            prefixes = extended;
            length += 1;
        }
        if length <= 1 && max_length > 0 {
            return OutcomeKey::FirstToken;
        }
        prefixes.sort_by(|a, b| a.tokens.cmp(&b.tokens));
        OutcomeKey::Prefix { length, prefixes }
    }

    /// Extends each unfinished prefix by one token. Returns `None` if that gives too many, or if a
    /// tie or rounding lets a solution choose among several cuts.
    fn extend_prefixes(&self, prefixes: &[WeightedSequence]) -> Option<Vec<WeightedSequence>> {
        let args = self.args();
        let mut extended = Vec::new();
        for prefix in prefixes {
            if args.ends_with_eos(&prefix.tokens) {
                extended.push(prefix.clone());
                continue;
            }
            let step = self.get_step(args.model.advance_state(self.prompt_state, &prefix.tokens));
            let has_unique_cut = step.required_count == step.allowed.len();
            if !has_unique_cut || step.allowed.len() > MAX_PREFIX_COUNT {
                return None;
            }
            for &(token, prob) in step.nominal.entries() {
                extended.push(WeightedSequence {
                    tokens: [&prefix.tokens[..], &[token]].concat(),
                    probability: (prefix.probability * prob).max(MIN_PREFIX_PROBABILITY),
                });
            }
        }
        (extended.len() <= MAX_PREFIX_COUNT).then_some(extended)
    }

    /// The index of the first outcome that is a defect.
    pub(crate) fn first_defect_index(&self) -> usize {
        match &self.key {
            OutcomeKey::FirstToken => self.input.vocabulary_size(),
            OutcomeKey::Prefix { prefixes, .. } => prefixes.len(),
        }
    }

    pub(crate) fn compute_expected_distribution(&self) -> ExpectedDistribution {
        let args = self.args();
        let mut expected = match &self.key {
            OutcomeKey::FirstToken => {
                (self.expected_step)(&self.input, &args.model.rows[self.prompt_state])
            }
            OutcomeKey::Prefix { prefixes, .. } => {
                let probs = prefixes.iter().map(|prefix| prefix.probability);
                ExpectedDistribution::from_outcome_probs(&probs.collect_vec())
            }
        };
        expected.append_forbidden_outcomes(Defect::LABELS.len());
        // The total variation distance of a sequence is at most the sum of its steps' distances.
        let step_count = args.max_new_tokens.max(1) as f64;
        expected.margin = step_count * self.get_step(self.prompt_state).margin;
        expected
    }

    /// Returns the index of each sequence's outcome.
    pub(crate) fn classify_sequences<'a>(
        &self,
        sequences: impl IntoIterator<Item = &'a Vec<usize>>,
    ) -> Vec<usize> {
        let args = self.args();
        let sequences = sequences.into_iter();
        sequences
            .map(|tokens| self.classify_sequence(args, tokens))
            .collect()
    }

    fn classify_sequence(&self, args: DecodeArgs, tokens: &[usize]) -> usize {
        match (&self.key, self.find_defect(args, tokens)) {
            (OutcomeKey::FirstToken, None) => tokens[0],
            (OutcomeKey::FirstToken, Some(Defect::ForbiddenToken { position: 0 }))
                if tokens[0] < args.model.vocabulary_size() =>
            {
                tokens[0]
            }
            (OutcomeKey::Prefix { length, prefixes }, None) => {
                let key = &tokens[..tokens.len().min(*length)];
                prefixes
                    .binary_search_by(|prefix| prefix.tokens[..].cmp(key))
                    .expect("the prefixes of all valid sequences are enumerated")
            }
            (_, Some(defect)) => self.first_defect_index() + defect.index(),
        }
    }

    fn find_defect(&self, args: DecodeArgs, tokens: &[usize]) -> Option<Defect> {
        let mut state = self.prompt_state;
        for (position, &token) in tokens.iter().enumerate() {
            if position == args.max_new_tokens {
                return Some(Defect::TooLong);
            }
            if self.get_step(state).rank(token).is_none() {
                return Some(Defect::ForbiddenToken { position });
            }
            if Some(token) == args.eos {
                return (position + 1 < tokens.len()).then_some(Defect::ContinuesAfterEos);
            }
            state = args.model.advance_state(state, &[token]);
        }
        (tokens.len() < args.max_new_tokens).then_some(Defect::TooShort)
    }

    /// Returns the probability of each outcome, for a sampler that returns `sequences`.
    pub(crate) fn compute_outcome_probs(&self, sequences: &[WeightedSequence]) -> Vec<f64> {
        let mut probs = vec![0.0; self.first_defect_index() + Defect::LABELS.len()];
        let args = self.args();
        for sequence in sequences {
            probs[self.classify_sequence(args, &sequence.tokens)] += sequence.probability;
        }
        probs
    }

    /// Returns `[1, 3]` for a whole sequence, `[1, 2, …]` for a prefix, or the name of a defect.
    pub(crate) fn format_outcome(&self, index: usize) -> String {
        if let Some(defect_index) = index.checked_sub(self.first_defect_index()) {
            return Defect::LABELS[defect_index].to_owned();
        }
        let tokens = match &self.key {
            OutcomeKey::FirstToken => &[index][..],
            OutcomeKey::Prefix { prefixes, .. } => &prefixes[index].tokens,
        };
        let args = self.args();
        if tokens.len() == args.max_new_tokens || args.ends_with_eos(tokens) {
            return format_tokens(tokens);
        }
        format!("[{}, …]", tokens.iter().format(", "))
    }

    /// Returns `tokens` and a clause on why they are invalid, or `None` if they are valid.
    pub(crate) fn describe_invalid_sequence(&self, tokens: &[usize]) -> Option<String> {
        let args = self.args();
        let length = format_plural(tokens.len(), "token");
        let clause = match self.find_defect(args, tokens)? {
            Defect::ForbiddenToken { position } => format!(
                "token {} at position {position} is cut or impossible",
                self.input.format_token(tokens[position])
            ),
            Defect::ContinuesAfterEos => "a token follows eos".to_owned(),
            Defect::TooLong => format!("{length} for a limit of {}", args.max_new_tokens),
            Defect::TooShort => {
                format!("{length} and no eos for a limit of {}", args.max_new_tokens)
            }
        };
        Some(format!("{} ({clause})", format_tokens(tokens)))
    }
}
