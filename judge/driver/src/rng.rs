//! The generator that a solution draws from, and how each call's generator is set up.

use std::convert::Infallible;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng, TryRng};

/// A batch of calls with the same arguments.
#[derive(Clone, Debug, PartialEq)]
pub enum CallBatch {
    /// One generator serves every call.
    Stream { seed: u64, count: usize },
    /// A new generator for each call.
    Seeded(Vec<u64>),
    /// In each call, the random word at `word_index` is the next of `words`. All others are random.
    Forced {
        seed: u64,
        words: Vec<u64>,
        word_index: usize,
    },
    /// The answers are discarded. The reply is the total duration in nanoseconds.
    Timed { count: usize },
}

impl CallBatch {
    pub fn count(&self) -> usize {
        match self {
            Self::Stream { count, .. } | Self::Timed { count } => *count,
            Self::Seeded(words) | Self::Forced { words, .. } => words.len(),
        }
    }

    /// Calls `call` once for each call of the batch, with the generator ready.
    pub fn for_each(&self, mut call: impl FnMut(&mut InjectableRng)) {
        let mut rng = match self {
            Self::Stream { seed, .. } | Self::Forced { seed, .. } => InjectableRng::new(*seed),
            Self::Seeded(_) | Self::Timed { .. } => InjectableRng::new(0),
        };
        for index in 0..self.count() {
            match self {
                Self::Seeded(seeds) => rng = InjectableRng::new(seeds[index]),
                Self::Forced {
                    words, word_index, ..
                } => {
                    rng.forced_word = Some(words[index]);
                    rng.preceding_word_count = *word_index;
                }
                Self::Stream { .. } | Self::Timed { .. } => {}
            }
            call(&mut rng);
        }
    }
}

/// A seeded generator in which one word can be forced.
pub struct InjectableRng {
    forced_word: Option<u64>,
    /// The number of random words to return before `forced_word`.
    preceding_word_count: usize,
    stream: Xoshiro256PlusPlus,
}

impl InjectableRng {
    fn new(seed: u64) -> Self {
        Self {
            forced_word: None,
            preceding_word_count: 0,
            stream: Xoshiro256PlusPlus::seed_from_u64(seed),
        }
    }
}

impl TryRng for InjectableRng {
    type Error = Infallible;

    // The high half, so that a forced word means the same fraction in `f32` and in `f64`.
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok((self.next_u64() >> 32) as u32)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        if self.preceding_word_count > 0 {
            self.preceding_word_count -= 1;
            return Ok(self.stream.next_u64());
        }
        Ok(self
            .forced_word
            .take()
            .unwrap_or_else(|| self.stream.next_u64()))
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.stream.try_fill_bytes(bytes)
    }
}
