//! The pipeline on raw logits: temperature, then top-k, then top-p.

use rand::Rng;

use crate::prefix::Prefix;
use crate::select::TopKSelector;
use crate::softmax::compute_softmax_weights;
use crate::validate::{validate_mass, validate_setting};
use crate::weighted_select::WeightedSelector;
use crate::{Distribution, Error, Float, greedy};

/// Temperature, then top-k, then top-p measured on the renormalised top-k.
///
/// Keep one for a new generation: it allocates only while its buffers grow, and
/// no other state persists between calls.
#[derive(Clone, Debug)]
pub struct Sampler<F: Float = f32> {
    temperature: f64,
    k: usize,
    p: f64,
    top_k_selector: TopKSelector<F>,
    top_logits: Vec<F>,
    weights: Vec<F>,
    weighted_selector: WeightedSelector<F>,
}

impl<F: Float> Sampler<F> {
    /// `temperature = 0` is [`greedy`], `k = 0` turns top-k off, and `p = 1` turns top-p off.
    pub fn new(temperature: f64, k: usize, p: f64) -> Result<Self, Error> {
        let is_valid = temperature >= 0.0 && temperature.is_finite();
        validate_setting(
            "temperature",
            temperature,
            is_valid,
            "finite and at least 0",
        )?;
        validate_mass("p", p)?;
        Ok(Self {
            temperature,
            k,
            p,
            top_k_selector: TopKSelector::default(),
            top_logits: Vec::new(),
            weights: Vec::new(),
            weighted_selector: WeightedSelector::default(),
        })
    }

    /// Draws a token, with one uniform `f64` from `rng` (none at temperature 0).
    pub fn sample(&mut self, logits: &[F], rng: &mut (impl Rng + ?Sized)) -> Result<usize, Error> {
        if self.temperature == 0.0 {
            return greedy(logits);
        }
        let (prefix, index_to_token) = self.truncate_logits(logits)?;
        Ok(index_to_token(prefix.sample_index(rng)))
    }

    /// The distribution that [`sample`](Self::sample) draws from.
    pub fn distribution(&mut self, logits: &[F]) -> Result<Distribution, Error> {
        if self.temperature == 0.0 {
            return Ok(Distribution::from_ranked(vec![(greedy(logits)?, 1.0)]));
        }
        let (prefix, index_to_token) = self.truncate_logits(logits)?;
        Ok(prefix.into_distribution().map_tokens(index_to_token))
    }

    /// Applies top-k and top-p. Returns the prefix, and the map from its indices to tokens.
    fn truncate_logits(
        &mut self,
        logits: &[F],
    ) -> Result<(Prefix<'_, F>, impl Fn(usize) -> usize), Error> {
        // Temperature preserves order, so top-k runs first and only `k` logits are exponentiated.
        let (top_entries, logits) = if (1..logits.len()).contains(&self.k) {
            let entries = self.top_k_selector.select_top_k(logits, self.k)?;
            self.top_logits.clear();
            self.top_logits
                .extend(entries.iter().map(|&(_, logit)| logit));
            (Some(entries), &self.top_logits[..])
        } else {
            (None, logits)
        };
        let total = compute_softmax_weights(logits, self.temperature, &mut self.weights)?;
        let prefix = Prefix::new(&self.weights, total, &mut self.weighted_selector)
            .truncate_top_p(self.p, total);
        Ok((prefix, move |index: usize| {
            let Some(entries) = top_entries else {
                return index;
            };
            let (token, _) = entries[index];
            token
        }))
    }
}

/// The distribution of a [`Sampler`] with these settings.
pub fn pipeline<F: Float>(
    logits: &[F],
    temperature: f64,
    k: usize,
    p: f64,
) -> Result<Distribution, Error> {
    Sampler::new(temperature, k, p)?.distribution(logits)
}

/// A draw from [`pipeline`]. In a loop, keep a [`Sampler`] instead.
pub fn sample<F: Float>(
    logits: &[F],
    temperature: f64,
    k: usize,
    p: f64,
    rng: &mut (impl Rng + ?Sized),
) -> Result<usize, Error> {
    Sampler::new(temperature, k, p)?.sample(logits, rng)
}
