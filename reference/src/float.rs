//! The two floating-point types, and the SIMD vector type of each.

/// The element type of logits and probabilities: `f32` or `f64`.
///
/// Exponentials are taken in this type. Sums and scores are always `f64`.
pub trait Float: sealed::Arithmetic {}

impl Float for f32 {}
impl Float for f64 {}

pub(crate) mod sealed {
    use std::fmt::Debug;
    use std::ops::{Mul, Sub};

    use fearless_simd::prelude::*;
    use fearless_simd::{f32x16, f64x8};

    use crate::exp::compute_exp;

    pub trait Arithmetic:
        Copy + Debug + Default + PartialOrd + Mul<Output = Self> + Sub<Output = Self> + Into<f64>
    {
        /// 512 bits of `Self`.
        type Vector<S: Simd>: SimdBase<S, Element = Self>;

        const ZERO: Self;
        const SMALLEST_POSITIVE: Self;
        const MIN: Self;
        const MAX: Self;
        const NAN: Self;
        const INFINITY: Self;
        const NEG_INFINITY: Self;

        fn from_f64(value: f64) -> Self;
        fn from_bits(bits: u64) -> Self;
        fn to_bits(self) -> u64;

        /// Returns `e^x` in each lane, for `x <= 0`.
        fn exp<S: Simd>(x: Self::Vector<S>) -> Self::Vector<S>;

        /// Converts the low and the high half of `values` to `f64`.
        fn load_widened<S: Simd>(simd: S, values: &[Self; 16]) -> (f64x8<S>, f64x8<S>);

        #[inline]
        fn to_f64(self) -> f64 {
            self.into()
        }
    }

    impl Arithmetic for f64 {
        type Vector<S: Simd> = f64x8<S>;

        const ZERO: Self = 0.0;
        const SMALLEST_POSITIVE: Self = Self::from_bits(1);
        const MIN: Self = Self::MIN;
        const MAX: Self = Self::MAX;
        const NAN: Self = Self::NAN;
        const INFINITY: Self = Self::INFINITY;
        const NEG_INFINITY: Self = Self::NEG_INFINITY;

        #[inline]
        fn from_f64(value: f64) -> Self {
            value
        }

        #[inline]
        fn from_bits(bits: u64) -> Self {
            Self::from_bits(bits)
        }

        #[inline]
        fn to_bits(self) -> u64 {
            Self::to_bits(self)
        }

        #[inline(always)]
        fn exp<S: Simd>(x: f64x8<S>) -> f64x8<S> {
            f64x8::load_array(x.simd, x.to_array().map(f64::exp))
        }

        #[inline(always)]
        fn load_widened<S: Simd>(simd: S, values: &[Self; 16]) -> (f64x8<S>, f64x8<S>) {
            let (low, high) = values.split_at(8);
            (f64x8::from_slice(simd, low), f64x8::from_slice(simd, high))
        }
    }

    impl Arithmetic for f32 {
        type Vector<S: Simd> = f32x16<S>;

        const ZERO: Self = 0.0;
        const SMALLEST_POSITIVE: Self = Self::from_bits(1);
        const MIN: Self = Self::MIN;
        const MAX: Self = Self::MAX;
        const NAN: Self = Self::NAN;
        const INFINITY: Self = Self::INFINITY;
        const NEG_INFINITY: Self = Self::NEG_INFINITY;

        #[inline]
        fn from_f64(value: f64) -> Self {
            value as f32
        }

        #[inline]
        fn from_bits(bits: u64) -> Self {
            Self::from_bits(bits as u32)
        }

        #[inline]
        fn to_bits(self) -> u64 {
            Self::to_bits(self).into()
        }

        #[inline(always)]
        fn exp<S: Simd>(x: f32x16<S>) -> f32x16<S> {
            compute_exp(x)
        }

        #[inline(always)]
        fn load_widened<S: Simd>(simd: S, values: &[Self; 16]) -> (f64x8<S>, f64x8<S>) {
            f32x16::from_slice(simd, values).widen()
        }
    }
}
