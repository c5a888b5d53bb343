//! Seeds, and the named random streams that derive from a run's seed.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

/// Seeds stay below 2^53, so that a JSON reader that uses `f64` represents them exactly.
pub const UPPER_BOUND: u64 = 1 << 53;

/// Returns a random seed for a new run.
pub fn generate() -> u64 {
    // Nine digits are enough to prevent hard-coded answers, and short enough to type.
    rand::random_range(0..1_000_000_000)
}

/// Returns a generator that depends only on `seed` and `label`, never on threads or timing.
pub fn derive_rng(seed: u64, label: &str) -> ChaCha8Rng {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&seed.to_le_bytes());
    hasher.update(label.as_bytes());
    ChaCha8Rng::from_seed(hasher.finalize().into())
}
