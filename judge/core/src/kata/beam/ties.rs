//! Enumerates the results of a beam search under every resolution of near ties.

use decoding_reference::Beam;
use itertools::Itertools;

use super::BeamComparison;
use crate::mistake::arguments::BeamSearchArgs;

/// Enumeration fails if a step has more distinct states than this.
const MAX_STATE_COUNT: usize = 500;

#[derive(Clone, Default, PartialEq)]
struct SearchState {
    beams: Vec<Beam>,
    /// Finished beams with penalised scores. Empty unless the search has a length penalty.
    pool: Vec<Beam>,
}

#[derive(Clone, Copy)]
struct Candidate<'a> {
    parent: &'a Beam,
    /// `None` if `parent` is finished, and competes without an extension.
    token: Option<usize>,
    score: f64,
}

impl Candidate<'_> {
    fn to_beam(self) -> Beam {
        let tokens = self.parent.tokens.iter().copied().chain(self.token);
        Beam {
            tokens: tokens.collect(),
            score: self.score,
        }
    }
}

pub(super) struct TieResolver<'a> {
    args: BeamSearchArgs<'a>,
    /// Scores that differ by at most this much are tied.
    tie_tolerance: f64,
}

impl<'a> TieResolver<'a> {
    pub(super) fn new(args: BeamSearchArgs<'a>) -> Self {
        let tie_tolerance = f64::max(1e-4, 2e-5 * args.decode.max_new_tokens as f64);
        Self {
            args,
            tie_tolerance,
        }
    }

    /// Returns true if some resolution of ties makes the search return `actual`.
    pub(super) fn is_reachable(&self, comparison: BeamComparison, actual: &[Beam]) -> bool {
        let outcomes = self.enumerate_outcomes().unwrap_or_default();
        outcomes
            .iter()
            .any(|beams| self.is_valid_selection(comparison, beams, actual))
    }

    /// Returns, for each resolution of ties, the beams from which the search returns the best
    /// `width`. Returns `None` if a step exceeds [`MAX_STATE_COUNT`].
    pub(super) fn enumerate_outcomes(&self) -> Option<Vec<Vec<Beam>>> {
        let step_count = self.args.decode.max_new_tokens;
        let mut states = vec![SearchState {
            beams: vec![Beam::default()],
            pool: Vec::new(),
        }];
        for step in 1..=step_count {
            let mut next_states = Vec::new();
            for state in &states {
                let successors = match self.args.alpha {
                    None => self.list_successors(state)?,
                    Some(_) => self.list_pooled_successors(state, step == step_count)?,
                };
                for successor in successors {
                    if !next_states.contains(&successor) {
                        next_states.push(successor);
                    }
                }
                if next_states.len() > MAX_STATE_COUNT {
                    return None;
                }
            }
            states = next_states;
        }
        let outcomes = states.into_iter().map(|state| match self.args.alpha {
            None => state.beams,
            Some(_) => state.pool,
        });
        Some(outcomes.collect())
    }

    fn list_successors(&self, state: &SearchState) -> Option<Vec<SearchState>> {
        let selections = self.list_selections(&self.list_candidates(&state.beams))?;
        let successors = selections.into_iter().map(|beams| SearchState {
            beams,
            pool: Vec::new(),
        });
        Some(successors.collect())
    }

    fn list_pooled_successors(
        &self,
        state: &SearchState,
        is_last_step: bool,
    ) -> Option<Vec<SearchState>> {
        let candidates = self.list_candidates(&state.beams);
        let mut live_candidates = candidates.clone();
        live_candidates
            .retain(|candidate| !is_last_step && candidate.token != self.args.decode.eos);
        let live_selections = self.list_selections(&live_candidates)?;
        let successors = self
            .list_selections(&candidates)?
            .into_iter()
            .map(|selection| self.extend_pool(&state.pool, selection, is_last_step))
            .dedup()
            .cartesian_product(live_selections)
            .map(|(pool, beams)| SearchState { beams, pool });
        collect_within_limit(successors)
    }

    /// Adds the beams of `selection` that end in this step to `pool`, and removes the beams that
    /// cannot be among its best `width`.
    fn extend_pool(&self, pool: &[Beam], selection: Vec<Beam>, is_last_step: bool) -> Vec<Beam> {
        let mut pool = pool.to_vec();
        for mut beam in selection {
            if is_last_step || self.args.decode.ends_with_eos(&beam.tokens) {
                beam.score = self
                    .args
                    .apply_length_penalty(beam.score, beam.tokens.len());
                pool.push(beam);
            }
        }
        let min_score = self.find_min_selectable_score(pool.iter().map(|beam| beam.score));
        pool.retain(|beam| beam.score >= min_score);
        pool
    }

    fn list_candidates<'b>(&self, beams: &'b [Beam]) -> Vec<Candidate<'b>> {
        let mut candidates = Vec::new();
        for parent in beams {
            if self.args.decode.ends_with_eos(&parent.tokens) {
                candidates.push(Candidate {
                    parent,
                    token: None,
                    score: parent.score,
                });
                continue;
            }
            let log_probs = self.args.decode.get_log_probs(&parent.tokens);
            for (token, log_prob) in log_probs.iter().enumerate() {
                if log_prob.is_finite() {
                    candidates.push(Candidate {
                        parent,
                        token: Some(token),
                        score: parent.score + log_prob,
                    });
                }
            }
        }
        candidates
    }

    /// Returns the lowest score that some resolution of ties puts among the best `width`.
    fn find_min_selectable_score(&self, scores: impl Iterator<Item = f64>) -> f64 {
        find_score_at_rank(self.args.width - 1, scores)
            .map_or(f64::MIN, |score| score - self.tie_tolerance)
    }

    /// Returns the highest score that some resolution of ties leaves out of the best `width`.
    fn find_max_rejectable_score(&self, scores: impl Iterator<Item = f64>) -> f64 {
        find_score_at_rank(self.args.width, scores)
            .map_or(f64::MIN, |score| score + self.tie_tolerance)
    }

    /// Lists every valid choice of the best `width` candidates, each in the order of `candidates`.
    fn list_selections(&self, candidates: &[Candidate]) -> Option<Vec<Vec<Beam>>> {
        let scores = candidates.iter().map(|candidate| candidate.score);
        let min_selectable_score = self.find_min_selectable_score(scores.clone());
        let max_rejectable_score = self.find_max_rejectable_score(scores);
        let (required_indices, tied_indices): (Vec<usize>, Vec<usize>) = (0..candidates.len())
            .filter(|index| candidates[*index].score >= min_selectable_score)
            .partition(|index| candidates[*index].score > max_rejectable_score);
        let free_slot_count = self.args.width.min(candidates.len()) - required_indices.len();
        let combinations = tied_indices.into_iter().combinations(free_slot_count);
        let mut selections = Vec::new();
        for chosen_indices in collect_within_limit(combinations)? {
            let indices = required_indices.iter().merge(&chosen_indices);
            selections.push(indices.map(|index| candidates[*index].to_beam()).collect());
        }
        Some(selections)
    }

    /// Returns true if `actual` is the best `width` of `beams` in descending order, up to ties.
    fn is_valid_selection(
        &self,
        comparison: BeamComparison,
        beams: &[Beam],
        actual: &[Beam],
    ) -> bool {
        if actual.len()
            != beams
                .len()
                .min(self.args.width)
                .min(comparison.max_beam_count)
        {
            return false;
        }
        let mut remaining: Vec<&Beam> = beams.iter().collect();
        for actual_beam in actual {
            let max_score = remaining
                .iter()
                .map(|beam| beam.score)
                .fold(f64::MIN, f64::max);
            let Some(index) = remaining
                .iter()
                .position(|beam| beam.tokens == actual_beam.tokens)
            else {
                return false;
            };
            let beam = remaining.swap_remove(index);
            if beam.score < max_score - self.tie_tolerance
                || !comparison.is_score_accepted(beam, actual_beam)
            {
                return false;
            }
        }
        true
    }
}

/// Rank 0 is the highest score.
fn find_score_at_rank(rank: usize, scores: impl Iterator<Item = f64>) -> Option<f64> {
    let mut scores: Vec<f64> = scores.collect();
    if rank >= scores.len() {
        return None;
    }
    let (_, score, _) = scores.select_nth_unstable_by(rank, |a, b| b.total_cmp(a));
    Some(*score)
}

/// Returns `None` if there are more than [`MAX_STATE_COUNT`] items.
fn collect_within_limit<T>(items: impl Iterator<Item = T>) -> Option<Vec<T>> {
    let items: Vec<T> = items.take(MAX_STATE_COUNT + 1).collect();
    if items.len() > MAX_STATE_COUNT {
        return None;
    }
    Some(items)
}
