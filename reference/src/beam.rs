//! Beam search, with finished beams either competing with unfinished ones or moved to a pool.

use crate::select::{TopKSelector, compare_descending};
use crate::validate::{validate_nonzero, validate_setting};
use crate::{Error, Float};

/// A continuation of the prompt.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Beam {
    /// The new tokens, without the prompt.
    pub tokens: Vec<usize>,
    /// Their summed log-probability; for a pooled beam, divided by `tokens.len()^alpha`.
    pub score: f64,
}

/// What one step of a search did with its candidates. Each list is best first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step {
    /// The beams that continue. Empty in a pooled search's last step, which pools them.
    pub kept: Vec<Beam>,
    /// The best candidates that were discarded: at most `width + 2`.
    pub pruned: Vec<Beam>,
    /// The beams that joined the pool. Always empty in [`beam_search_steps`].
    pub pooled: Vec<Beam>,
}

/// Keeps the `width >= 1` best sequences by summed log-probability, and returns them best first.
///
/// `model` gets the prompt followed by a beam's tokens, and returns the next token's
/// natural-log probabilities. A beam that ends in `eos` is finished, but still counts
/// towards `width`. The search stops when all are finished, or after `max_new_tokens`.
/// Among equal scores the better parent wins, and then the lower token.
pub fn beam_search<F: Float>(
    model: impl FnMut(&[usize]) -> Vec<F>,
    prompt: &[usize],
    width: usize,
    max_new_tokens: usize,
    eos: Option<usize>,
) -> Result<Vec<Beam>, Error> {
    BeamSearch::new(model, prompt, width, eos)?.run_unpooled(max_new_tokens, |_| {})
}

/// Every step of [`beam_search`]. The last one's `kept` is the search's result.
pub fn beam_search_steps<F: Float>(
    model: impl FnMut(&[usize]) -> Vec<F>,
    prompt: &[usize],
    width: usize,
    max_new_tokens: usize,
    eos: Option<usize>,
) -> Result<Vec<Step>, Error> {
    let mut steps = Vec::new();
    let record_step = |step: &Step| steps.push(step.clone());
    BeamSearch::new(model, prompt, width, eos)?.run_unpooled(max_new_tokens, record_step)?;
    Ok(steps)
}

/// Beam search with a length penalty, as in transformers with `early_stopping="never"`.
///
/// Of each step's best `width` candidates, those that end in `eos` join a pool; on the
/// last of the `max_new_tokens >= 1` steps they all do. The best `width` that do not end
/// in `eos` continue. Returns the pool's best `width` by sum / length^`alpha`, best first.
pub fn pooled_beam_search<F: Float>(
    model: impl FnMut(&[usize]) -> Vec<F>,
    prompt: &[usize],
    width: usize,
    max_new_tokens: usize,
    eos: Option<usize>,
    alpha: f64,
) -> Result<Vec<Beam>, Error> {
    BeamSearch::new(model, prompt, width, eos)?.run_pooled(max_new_tokens, alpha, |_| {})
}

/// Every step of [`pooled_beam_search`].
pub fn pooled_beam_search_steps<F: Float>(
    model: impl FnMut(&[usize]) -> Vec<F>,
    prompt: &[usize],
    width: usize,
    max_new_tokens: usize,
    eos: Option<usize>,
    alpha: f64,
) -> Result<Vec<Step>, Error> {
    let mut steps = Vec::new();
    let record_step = |step: &Step| steps.push(step.clone());
    BeamSearch::new(model, prompt, width, eos)?.run_pooled(max_new_tokens, alpha, record_step)?;
    Ok(steps)
}

/// A beam and its next token (none if it is finished). Most are dropped, so the
/// beam's tokens are not copied yet.
struct Candidate<'a> {
    parent: &'a Beam,
    token: Option<usize>,
    score: f64,
}

impl Candidate<'_> {
    fn to_beam(&self) -> Beam {
        let tokens = [&self.parent.tokens, self.token.as_slice()].concat();
        Beam {
            tokens,
            score: self.score,
        }
    }
}

struct BeamSearch<'a, F, M> {
    model: M,
    prompt: &'a [usize],
    width: usize,
    eos: Option<usize>,
    selector: TopKSelector<F>,
}

impl<'a, F: Float, M: FnMut(&[usize]) -> Vec<F>> BeamSearch<'a, F, M> {
    fn new(model: M, prompt: &'a [usize], width: usize, eos: Option<usize>) -> Result<Self, Error> {
        validate_nonzero("width", width)?;
        Ok(Self {
            model,
            prompt,
            width,
            eos,
            selector: TopKSelector::default(),
        })
    }

    fn run_unpooled(
        mut self,
        max_new_tokens: usize,
        mut on_step: impl FnMut(&Step),
    ) -> Result<Vec<Beam>, Error> {
        let mut beams = vec![Beam::default()];
        for _ in 0..max_new_tokens {
            if beams.iter().all(|beam| self.is_finished(beam)) {
                break;
            }
            let mut step = Step::default();
            for candidate in self.rank_candidates(&beams)? {
                self.record_candidate(&candidate, step.kept.len() < self.width, &mut step);
            }
            on_step(&step);
            beams = step.kept;
        }
        Ok(beams)
    }

    fn run_pooled(
        mut self,
        max_new_tokens: usize,
        alpha: f64,
        mut on_step: impl FnMut(&Step),
    ) -> Result<Vec<Beam>, Error> {
        validate_nonzero("max_new_tokens", max_new_tokens)?;
        validate_setting("alpha", alpha, alpha.is_finite(), "finite")?;
        let mut active_beams = vec![Beam::default()];
        let mut pool = Vec::new();
        for length in 1..=max_new_tokens {
            // Clamped to a finite positive value, so that no extreme `alpha` makes a score NaN.
            let penalty = (length as f64)
                .powf(alpha)
                .clamp(f64::MIN_POSITIVE, f64::MAX);
            let mut step = Step::default();
            for (rank, mut candidate) in
                self.rank_candidates(&active_beams)?.into_iter().enumerate()
            {
                let is_final = candidate.token == self.eos || length == max_new_tokens;
                if is_final && rank < self.width {
                    candidate.score /= penalty;
                    step.pooled.push(candidate.to_beam());
                } else {
                    let is_kept = !is_final && step.kept.len() < self.width;
                    self.record_candidate(&candidate, is_kept, &mut step);
                }
            }
            on_step(&step);
            pool.append(&mut step.pooled);
            pool.sort_by(|a, b| compare_descending(&a.score, &b.score));
            pool.truncate(self.width);
            active_beams = step.kept;
            if active_beams.is_empty() {
                break;
            }
        }
        Ok(pool)
    }

    /// Returns the candidates that a [`Step`] could list, best first.
    fn rank_candidates<'b>(&mut self, beams: &'b [Beam]) -> Result<Vec<Candidate<'b>>, Error> {
        // One parent can supply all `width` kept beams, one pooled beam and all of `pruned`.
        let candidates_per_beam = self
            .width
            .saturating_add(1)
            .saturating_add(self.max_pruned_count());
        let mut candidates = Vec::new();
        for parent in beams {
            if self.is_finished(parent) {
                candidates.push(Candidate {
                    parent,
                    token: None,
                    score: parent.score,
                });
                continue;
            }
            let log_probs = (self.model)(&[self.prompt, &parent.tokens].concat());
            for &(token, log_prob) in self
                .selector
                .select_top_k(&log_probs, candidates_per_beam)?
            {
                let score = parent.score + log_prob.to_f64();
                candidates.push(Candidate {
                    parent,
                    token: Some(token),
                    score,
                });
            }
        }
        candidates.sort_by(|a, b| compare_descending(&a.score, &b.score));
        Ok(candidates)
    }

    fn record_candidate(&self, candidate: &Candidate, is_kept: bool, step: &mut Step) {
        if is_kept {
            step.kept.push(candidate.to_beam());
        } else if step.pruned.len() < self.max_pruned_count() {
            step.pruned.push(candidate.to_beam());
        }
    }

    fn max_pruned_count(&self) -> usize {
        self.width.saturating_add(2)
    }

    fn is_finished(&self, beam: &Beam) -> bool {
        beam.tokens
            .last()
            .is_some_and(|&last| Some(last) == self.eos)
    }
}
