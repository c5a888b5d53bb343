//! SIMD passes over a slice, dispatched at run time to the processor's instruction set.
//!
//! Vectors are 512 bits wide on every processor (several registers where the hardware's are
//! narrower) and no operation is fused, so results do not depend on the instruction set.
//!
//! Code that `dispatch!` calls must be `#[inline(always)]`. Otherwise it is compiled without
//! the target features of its caller.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};

use crate::Float;
use crate::float::sealed::Arithmetic;

/// The number of values that one [`Offsets`] bitmask covers.
pub(crate) const BLOCK_LENGTH: usize = 64;

/// A slice, and the instruction set that processes it.
#[derive(Clone, Copy)]
pub(crate) struct Scan<'a, F> {
    values: &'a [F],
    level: Level,
}

/// The minimum and maximum of a slice, or an inclusive range to search for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds<F> {
    pub(crate) min: F,
    pub(crate) max: F,
}

impl<'a, F: Float> Scan<'a, F> {
    pub(crate) fn new(values: &'a [F]) -> Self {
        Self {
            values,
            level: Level::new(),
        }
    }

    /// Calls `visit` with the start index and the maximum of each block of `LENGTH` values.
    /// Returns false if a value is NaN or `+inf`, in which case the maxima are unspecified.
    pub(crate) fn visit_block_maxima<const LENGTH: usize>(
        self,
        mut visit: impl FnMut(usize, F),
    ) -> bool {
        dispatch!(self.level, simd => {
            let (blocks, remainder) = self.values.as_chunks::<LENGTH>();
            let mut is_valid = VectorMask::<F, _>::splat(simd, true);
            for (index, block) in blocks.iter().enumerate() {
                visit(index * LENGTH, find_block_max(simd, block, &mut is_valid));
            }
            if !remainder.is_empty() {
                visit(blocks.len() * LENGTH, find_block_max(simd, remainder, &mut is_valid));
            }
            is_valid.all_true()
        })
    }

    /// Returns the minimum and maximum, which are unspecified if a value is NaN.
    /// The slice must not be empty.
    pub(crate) fn find_bounds(self) -> Bounds<F> {
        dispatch!(self.level, simd => {
            let first = self.values[0];
            let mut min = F::Vector::splat(simd, first);
            let mut max = min;
            for_each_vector(simd, self.values, first, #[inline(always)] |vector| {
                min = min.min(vector);
                max = max.max(vector);
            });
            Bounds { min: min.reduce_min(), max: max.reduce_max() }
        })
    }

    /// Returns the sum in `f64`, from 16 partial sums that are added pairwise.
    pub(crate) fn compute_sum(self) -> f64 {
        let (chunks, remainder) = self.values.as_chunks();
        let mut partial_sums = dispatch!(self.level, simd => {
            let mut low_sums = f64x8::splat(simd, 0.0);
            let mut high_sums = low_sums;
            for chunk in chunks {
                let (low, high) = F::load_widened(simd, chunk);
                low_sums += low;
                high_sums += high;
            }
            (low_sums + high_sums).to_array()
        });
        for stride in [4, 2, 1] {
            for lane in 0..stride {
                partial_sums[lane] += partial_sums[lane + stride];
            }
        }
        let mut sum = partial_sums[0];
        for value in remainder {
            sum += value.to_f64();
        }
        sum
    }

    /// Replaces `output` with `exp((value - max) * scale)` of each `value <= max`, for `scale > 0`.
    pub(crate) fn exponentiate(self, max: F, scale: F, output: &mut Vec<F>) {
        output.resize(self.values.len(), F::ZERO);
        dispatch!(self.level, simd => exponentiate(simd, self.values, max, scale, output));
    }

    /// Calls `visit` with the index and value of each element within `bounds`, in order.
    pub(crate) fn visit_matches(self, bounds: Bounds<F>, mut visit: impl FnMut(usize, F)) {
        dispatch!(self.level, simd => {
            for (index, block) in self.values.chunks(BLOCK_LENGTH).enumerate() {
                for offset in match_block(simd, block, bounds) {
                    visit(index * BLOCK_LENGTH + offset, block[offset]);
                }
            }
        });
    }

    /// Returns the index of the occurrence of `target` that follows `skip_count` others.
    pub(crate) fn find_index(self, target: F, mut skip_count: usize) -> Option<usize> {
        let bounds = Bounds {
            min: target,
            max: target,
        };
        dispatch!(self.level, simd => {
            for (index, block) in self.values.chunks(BLOCK_LENGTH).enumerate() {
                let mut offsets = match_block(simd, block, bounds);
                let match_count = offsets.bitmask.count_ones() as usize;
                if skip_count < match_count {
                    return Some(index * BLOCK_LENGTH + offsets.nth(skip_count)?);
                }
                skip_count -= match_count;
            }
            None
        })
    }

    /// Replaces `output` with the values within `bounds`, in their original order.
    pub(crate) fn filter_into(self, bounds: Bounds<F>, output: &mut Vec<F>) {
        output.clear();
        dispatch!(self.level, simd => {
            for block in self.values.chunks(BLOCK_LENGTH) {
                let offsets = match_block(simd, block, bounds);
                if offsets.bitmask == u64::MAX {
                    output.extend_from_slice(block);
                } else {
                    offsets.append_values(block, output);
                }
            }
        });
    }
}

/// A set of offsets into a block. Iterates in ascending order.
struct Offsets {
    bitmask: u64,
}

impl Offsets {
    /// Appends the values of `block` at these offsets to `output`.
    #[inline(always)]
    fn append_values<F: Float>(mut self, block: &[F], output: &mut Vec<F>) {
        // A range has an exact length, so `extend` checks the capacity only once.
        let match_count = self.bitmask.count_ones();
        output.extend((0..match_count).map(|_| block[self.pop_lowest()]));
    }

    #[inline(always)]
    fn pop_lowest(&mut self) -> usize {
        let offset = self.bitmask.trailing_zeros() as usize;
        self.bitmask &= self.bitmask - 1;
        offset
    }
}

impl Iterator for Offsets {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        (self.bitmask != 0).then(|| self.pop_lowest())
    }
}

type VectorMask<F, S> = <<F as Arithmetic>::Vector<S> as SimdBase<S>>::Mask;

/// Loads fewer values than a vector holds, and fills the other lanes with `padding`.
#[inline(always)]
fn load_padded<S: Simd, F: Float>(simd: S, values: &[F], padding: F) -> F::Vector<S> {
    F::Vector::from_fn(simd, |lane| values.get(lane).copied().unwrap_or(padding))
}

/// Calls `visit` with each vector of `values`. The last one is filled up with `padding`.
#[inline(always)]
fn for_each_vector<S: Simd, F: Float>(
    simd: S,
    values: &[F],
    padding: F,
    mut visit: impl FnMut(F::Vector<S>),
) {
    let mut chunks = values.chunks_exact(F::Vector::<S>::LEN);
    for chunk in &mut chunks {
        visit(F::Vector::from_slice(simd, chunk));
    }
    if !chunks.remainder().is_empty() {
        visit(load_padded(simd, chunks.remainder(), padding));
    }
}

/// Returns the maximum of `block`, and clears the lanes of `is_valid` that read NaN or `+inf`.
#[inline(always)]
fn find_block_max<S: Simd, F: Float>(simd: S, block: &[F], is_valid: &mut VectorMask<F, S>) -> F {
    let infinity = F::Vector::splat(simd, F::INFINITY);
    let mut max = F::Vector::splat(simd, F::NEG_INFINITY);
    for_each_vector(
        simd,
        block,
        F::NEG_INFINITY,
        #[inline(always)]
        |vector| {
            *is_valid &= vector.simd_lt(infinity);
            max = max.max(vector);
        },
    );
    max.reduce_max()
}

/// Compares a whole block with `bounds`, so that the caller has no branch for each value.
#[inline(always)]
fn match_block<S: Simd, F: Float>(simd: S, block: &[F], bounds: Bounds<F>) -> Offsets {
    let min = F::Vector::splat(simd, bounds.min);
    let max = F::Vector::splat(simd, bounds.max);
    let mut bitmask = 0;
    let mut offset = 0;
    // NaN is within no bounds, so padding lanes never match.
    for_each_vector(
        simd,
        block,
        F::NAN,
        #[inline(always)]
        |vector| {
            bitmask |= (vector.simd_ge(min) & vector.simd_le(max)).to_bitmask() << offset;
            offset += F::Vector::<S>::LEN;
        },
    );
    Offsets { bitmask }
}

#[inline(always)]
fn exponentiate<S: Simd, F: Float>(simd: S, values: &[F], max: F, scale: F, output: &mut [F]) {
    let mut output_chunks = output.chunks_mut(F::Vector::<S>::LEN);
    for_each_vector(
        simd,
        values,
        max,
        #[inline(always)]
        |vector| {
            let exponentials = F::exp((vector - max) * scale);
            let chunk = output_chunks.next().expect("output is as long as values");
            if chunk.len() == F::Vector::<S>::LEN {
                exponentials.store_slice(chunk);
            } else {
                chunk.copy_from_slice(&exponentials.as_slice()[..chunk.len()]);
            }
        },
    );
}

#[cfg(test)]
mod tests;
