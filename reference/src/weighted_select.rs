//! Weighted selection: finds the weight at which the cumulative sum, in descending order,
//! reaches a given mass.
//!
//! Only the weights near that cutoff need sorting. The search discards the weights that are too
//! small to matter, sums the rest into a histogram by magnitude, and repeats inside the bucket
//! that contains the cutoff. Equal weights are counted, not sorted.

use crate::Float;
use crate::scan::{Bounds, Scan};
use crate::select::compare_descending;

/// Up to this many weights, sorting is faster than building a histogram.
const MAX_SORT_LENGTH: usize = 128;
const BUCKET_COUNT: usize = 256;

/// The element at which the cumulative sum reaches the requested mass.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cutoff<F> {
    pub(crate) weight: F,
    /// The number of equal weights that precede this one.
    pub(crate) tie_index: usize,
    /// The cumulative sum, including this weight.
    pub(crate) cumulative_sum: f64,
}

impl<F: Float> Cutoff<F> {
    pub(crate) fn is_after(self, other: Self) -> bool {
        self.weight < other.weight
            || (self.weight == other.weight && self.tie_index > other.tie_index)
    }
}

/// Weighted selection, with reusable buffers.
#[derive(Clone, Debug, Default)]
pub(crate) struct WeightedSelector<F> {
    /// The weights that the last [`find_cutoff`](Self::find_cutoff) did not discard.
    candidates: Vec<F>,
    bucket_weights: Vec<F>,
    scratch: Vec<F>,
}

impl<F: Float> WeightedSelector<F> {
    /// Returns the first of `weights`, in descending order, at which the cumulative sum is at
    /// least `mass`, or else the last positive one. `weights` must sum to `total > 0`.
    pub(crate) fn find_cutoff(&mut self, weights: &[F], total: f64, mass: f64) -> Cutoff<F> {
        // The weights below `threshold` sum to less than `total - mass`, so they all follow the
        // cutoff. The factor 0.5 is a margin for rounding error.
        let threshold = F::from_f64(0.5 * (total - mass) / weights.len() as f64);
        let min = if threshold > F::ZERO {
            threshold
        } else {
            F::SMALLEST_POSITIVE
        };
        Scan::new(weights).filter_into(
            Bounds {
                min,
                max: F::INFINITY,
            },
            &mut self.candidates,
        );
        self.find_earlier_cutoff(mass)
    }

    /// Searches the weights of the last [`find_cutoff`](Self::find_cutoff) again, for a `mass`
    /// whose cutoff is no later than the one that it returned.
    pub(crate) fn find_earlier_cutoff(&mut self, mass: f64) -> Cutoff<F> {
        let mut candidates = &mut self.candidates;
        let mut preceding_sum = 0.0;
        while candidates.len() > MAX_SORT_LENGTH {
            let scan = Scan::new(candidates);
            let bounds = scan.find_bounds();
            if bounds.min == bounds.max {
                return select_among_ties(bounds.max, candidates.len(), preceding_sum, mass);
            }
            let layout = BucketLayout::new(bounds);
            let bucket = layout.find_cutoff_bucket(candidates, preceding_sum, mass);
            preceding_sum = bucket.preceding_sum;
            scan.filter_into(layout.compute_bounds(bucket.index), &mut self.scratch);
            std::mem::swap(&mut self.bucket_weights, &mut self.scratch);
            candidates = &mut self.bucket_weights;
        }
        select_by_sorting(candidates, preceding_sum, mass)
    }
}

fn select_among_ties<F: Float>(
    weight: F,
    tie_count: usize,
    preceding_sum: f64,
    mass: f64,
) -> Cutoff<F> {
    let required_count = ((mass - preceding_sum) / weight.to_f64()).ceil() as usize;
    let kept_count = required_count.clamp(1, tie_count);
    Cutoff {
        weight,
        tie_index: kept_count - 1,
        cumulative_sum: preceding_sum + kept_count as f64 * weight.to_f64(),
    }
}

fn select_by_sorting<F: Float>(weights: &mut [F], preceding_sum: f64, mass: f64) -> Cutoff<F> {
    weights.sort_unstable_by(compare_descending);
    let mut cutoff = Cutoff {
        weight: F::INFINITY,
        tie_index: 0,
        cumulative_sum: preceding_sum,
    };
    for &mut weight in weights {
        if weight == cutoff.weight {
            cutoff.tie_index += 1;
        } else {
            cutoff.weight = weight;
            cutoff.tie_index = 0;
        }
        cutoff.cumulative_sum += weight.to_f64();
        if cutoff.cumulative_sum >= mass {
            break;
        }
    }
    cutoff
}

/// Histogram buckets that cover equal ranges of bit patterns, in descending order. Positive
/// floats are ordered as their bits are, so one shift gives a nearly logarithmic scale.
struct BucketLayout {
    max_bits: u64,
    shift: u32,
}

struct Bucket {
    index: usize,
    /// The cumulative sum before the bucket's first weight.
    preceding_sum: f64,
}

impl BucketLayout {
    fn new<F: Float>(bounds: Bounds<F>) -> Self {
        let max_bits = bounds.max.to_bits();
        let span = max_bits - bounds.min.to_bits();
        Self {
            max_bits,
            shift: span.bit_width().saturating_sub(BUCKET_COUNT.ilog2()),
        }
    }

    fn compute_index<F: Float>(&self, weight: F) -> usize {
        ((self.max_bits - weight.to_bits()) >> self.shift) as usize % BUCKET_COUNT
    }

    /// Returns the range of weights that bucket `index` covers.
    fn compute_bounds<F: Float>(&self, index: usize) -> Bounds<F> {
        let max_bits = self.max_bits - ((index as u64) << self.shift);
        let min_bits = (max_bits + 1).saturating_sub(1 << self.shift);
        Bounds {
            min: F::from_bits(min_bits),
            max: F::from_bits(max_bits),
        }
    }

    /// Returns the bucket in which a cumulative sum that starts at `preceding_sum` reaches
    /// `mass`, or else the last non-empty bucket.
    fn find_cutoff_bucket<F: Float>(
        &self,
        weights: &[F],
        mut preceding_sum: f64,
        mass: f64,
    ) -> Bucket {
        // Adjacent weights often share a bucket. Separate accumulators break that dependency chain.
        const ACCUMULATOR_COUNT: usize = 4;
        let mut histogram = [[0.0; ACCUMULATOR_COUNT]; BUCKET_COUNT];
        let mut add_chunk = |chunk: &[F]| {
            for (lane, &weight) in chunk.iter().enumerate() {
                histogram[self.compute_index(weight)][lane] += weight.to_f64();
            }
        };
        let (chunks, remainder) = weights.as_chunks::<ACCUMULATOR_COUNT>();
        for chunk in chunks {
            add_chunk(chunk);
        }
        add_chunk(remainder);

        let mut bucket = Bucket {
            index: 0,
            preceding_sum,
        };
        for (index, accumulators) in histogram.iter().enumerate() {
            let bucket_sum: f64 = accumulators.iter().sum();
            if bucket_sum == 0.0 {
                continue;
            }
            bucket = Bucket {
                index,
                preceding_sum,
            };
            preceding_sum += bucket_sum;
            if preceding_sum >= mass {
                break;
            }
        }
        bucket
    }
}
