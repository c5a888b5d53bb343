//! The largest weights of a slice, as a distribution or as a source of samples.
//!
//! A sample is a second weighted selection on the same cumulative sum, so sampling never lists
//! or sorts the prefix.

use rand::{Rng, RngExt};

use crate::scan::Scan;
use crate::weighted_select::{Cutoff, WeightedSelector};
use crate::{Distribution, Float};

/// A prefix of validated weights in descending order. Its results are indices into `weights`.
pub(crate) struct Prefix<'a, F> {
    weights: &'a [F],
    total: f64,
    /// The last element, or `None` if the prefix contains every positive weight.
    cutoff: Option<Cutoff<F>>,
    selector: &'a mut WeightedSelector<F>,
}

impl<'a, F: Float> Prefix<'a, F> {
    /// Returns the prefix that contains all of `weights`, which sum to `total`.
    pub(crate) fn new(weights: &'a [F], total: f64, selector: &'a mut WeightedSelector<F>) -> Self {
        Self {
            weights,
            total,
            cutoff: None,
            selector,
        }
    }

    /// Returns the shortest prefix whose sum is at least `p * normaliser`.
    pub(crate) fn truncate_top_p(mut self, p: f64, normaliser: f64) -> Self {
        // At p = 1, rounding could make the sum reach it early and drop the least probable tokens.
        if p < 1.0 {
            let mass = p * normaliser;
            self.cutoff = Some(self.selector.find_cutoff(self.weights, self.total, mass));
        }
        self
    }

    pub(crate) fn into_distribution(self) -> Distribution {
        let (min_weight, ties_end) = match self.cutoff {
            Some(cutoff) => (cutoff.weight, self.find_index(cutoff) + 1),
            None => (F::ZERO, 0),
        };
        let entries = self.weights.iter().copied().enumerate();
        Distribution::from_unranked(entries.filter(|&(index, weight)| {
            weight > min_weight || (weight == min_weight && index < ties_end)
        }))
    }

    /// Returns what `self.into_distribution().draw(rng)` would, without sorting.
    pub(crate) fn sample_index(self, rng: &mut (impl Rng + ?Sized)) -> usize {
        let uniform: f64 = rng.random();
        // `next_up`, because the cumulative sum must exceed `uniform * total`, not only reach it.
        let compute_mass = |total: f64| (uniform * total).next_up();
        let Some(cutoff) = self.cutoff else {
            let mass = compute_mass(self.total);
            let sampled = self.selector.find_cutoff(self.weights, self.total, mass);
            return self.find_index(sampled);
        };
        let mass = compute_mass(cutoff.cumulative_sum);
        let sampled = self.selector.find_earlier_cutoff(mass);
        // Rounding error must not move a sample past the cutoff.
        self.find_index(if sampled.is_after(cutoff) {
            cutoff
        } else {
            sampled
        })
    }

    fn find_index(&self, cutoff: Cutoff<F>) -> usize {
        Scan::new(self.weights)
            .find_index(cutoff.weight, cutoff.tie_index)
            .expect("cutoff.weight is an element of weights")
    }
}
