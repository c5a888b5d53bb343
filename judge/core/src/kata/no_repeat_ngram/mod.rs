//! Listing the tokens that would repeat an n-gram of the history.

mod mistakes;

use decoding_reference::banned_tokens;
use itertools::Itertools;

use super::compare::compare_exactly;
use super::{Hooks, Kata, Oracle, allow_any_arguments, expect_valid};
use crate::answer::{Answer, ReturnType};
use crate::input::param::HISTORY;
use crate::input::{Input, Param};
use crate::mistake::{Prediction, Simulator};

pub(super) static KATA: Kata = Kata {
    name: "no_repeat_ngram",
    function: "banned_tokens",
    params: &[HISTORY, Param::count("n", 1, 1..=4)],
    validate_constraints: allow_any_arguments,
    return_type: ReturnType::Tokens,
    oracle: Oracle::Deterministic {
        reference: run_reference,
        compare: compare_exactly,
    },
    simulate: |input, simulator| {
        Ok(Prediction::Answer(Answer::Tokens(scan_history(
            NgramArgs::from_input(input),
            simulator,
        ))))
    },
    define_mistakes: mistakes::list_mistakes,
    hooks: Hooks::DEFAULT,
};

#[derive(Clone, Copy)]
struct NgramArgs<'a> {
    history: &'a [usize],
    n: usize,
}

impl<'a> NgramArgs<'a> {
    fn from_input(input: &'a Input) -> Self {
        Self {
            history: input["history"].tokens(),
            n: input["n"].count(),
        }
    }
}

fn run_reference(input: &Input) -> Answer {
    let NgramArgs { history, n } = NgramArgs::from_input(input);
    Answer::Tokens(expect_valid(banned_tokens(history, n)))
}

// In the variation points, the history has at least `n` tokens.

/// Returns the tokens that each n-gram has to start with.
struct Ending(fn(NgramArgs<'_>) -> &[usize]);

/// Takes the first `n - 1` tokens of an n-gram, and the ending. Returns true if they match.
struct Comparison(fn(&[usize], &[usize]) -> bool);

/// Takes the index at which an n-gram starts. Returns true if the scan visits it.
struct Windows(fn(NgramArgs, usize) -> bool);

/// Takes `n`. Returns the distance from a matching n-gram to the next one that is visited.
struct StrideAfterMatch(fn(usize) -> usize);

/// Takes the index at which a matching n-gram starts. Returns what it bans.
struct Banned(fn(NgramArgs, usize) -> Vec<usize>);

/// Takes `n` and the banned tokens in the order of the scan. Returns those that are not lost.
struct Retention(fn(usize, Vec<usize>) -> Vec<usize>);

/// Takes the banned tokens in the order of the scan. Returns the answer.
struct Arrangement(fn(Vec<usize>) -> Vec<usize>);

fn scan_history(args: NgramArgs, simulator: Simulator) -> Vec<usize> {
    let NgramArgs { history, n } = args;
    if history.len() < n {
        return Vec::new();
    }
    let ending = match simulator.get_variation() {
        Some(Ending(select_ending)) => select_ending(args),
        None => &history[history.len() + 1 - n..],
    };
    let Comparison(is_match) = simulator
        .get_variation()
        .unwrap_or(&Comparison(|prefix, ending| prefix == ending));
    let Windows(is_visited) = simulator.get_variation().unwrap_or(&Windows(|_, _| true));
    let stride = simulator
        .get_variation()
        .map_or(1, |StrideAfterMatch(compute_stride)| {
            compute_stride(n).max(1)
        });
    let mut tokens = Vec::new();
    let mut start = 0;
    while let Some(ngram) = history.get(start..start + n) {
        if !is_visited(args, start) || !is_match(&ngram[..n - 1], ending) {
            start += 1;
            continue;
        }
        match simulator.get_variation() {
            Some(Banned(list_banned)) => tokens.extend(list_banned(args, start)),
            None => tokens.push(ngram[n - 1]),
        }
        start += stride;
    }
    if let Some(Retention(retain_tokens)) = simulator.get_variation() {
        tokens = retain_tokens(n, tokens);
    }
    match simulator.get_variation() {
        Some(Arrangement(arrange_tokens)) => arrange_tokens(tokens),
        None => tokens.into_iter().sorted().dedup().collect(),
    }
}
