//! The logit vectors that the benchmark runs on.

use std::{fs, io};

use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

const GPT2_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../katas/data/gpt2");
const GPT2_PROMPTS: [&str; 5] = ["cat", "certain", "colour", "france", "weather"];
const LLAMA_3_VOCABULARY_SIZE: usize = 128_256;

/// Vectors with one kind of distribution. Cycling through them keeps the branch predictor
/// from memorising any one.
pub struct Input {
    pub name: &'static str,
    pub vectors: Vec<Vec<f32>>,
}

/// Returns GPT-2's logits, the same tiled to a larger vocabulary, and edge cases of that size.
pub fn load_inputs() -> io::Result<Vec<Input>> {
    let mut rng = StdRng::seed_from_u64(0);
    let gpt2 = GPT2_PROMPTS
        .into_iter()
        .map(read_gpt2_logits)
        .collect::<io::Result<Vec<_>>>()?;
    let tiled: Vec<_> = gpt2
        .iter()
        .map(|logits| tile_logits(logits, &mut rng))
        .collect();

    let mut build_variant = |name, transform: fn(&mut [f32], &mut StdRng)| {
        let mut vectors = tiled.clone();
        for logits in &mut vectors {
            transform(logits, &mut rng);
        }
        Input { name, vectors }
    };
    Ok(vec![
        Input {
            name: "GPT-2",
            vectors: gpt2,
        },
        build_variant("GPT-2 tiled", |_, _| {}),
        build_variant("shuffled", |logits, rng| logits.shuffle(rng)),
        build_variant("sorted, best first", |logits, _| {
            logits.sort_by(|a, b| b.total_cmp(a))
        }),
        build_variant("sorted, best last", |logits, _| {
            logits.sort_by(f32::total_cmp)
        }),
        build_variant("near-certain", |logits, rng| {
            let max_logit = logits.iter().copied().fold(f32::MIN, f32::max);
            logits[rng.random_range(..logits.len())] = max_logit + 15.0;
        }),
        build_variant("nearly flat", |logits, rng| {
            logits.fill_with(|| rng.random_range(0.0..0.1))
        }),
        build_variant("all equal", |logits, _| logits.fill(0.0)),
        build_variant("tied (integers)", |logits, _| {
            for logit in logits {
                *logit = logit.round();
            }
        }),
    ])
}

fn read_gpt2_logits(prompt: &str) -> io::Result<Vec<f32>> {
    let bytes = fs::read(format!("{GPT2_DIRECTORY}/{prompt}.f32"))?;
    let (words, _) = bytes.as_chunks();
    Ok(words.iter().copied().map(f32::from_le_bytes).collect())
}

/// Repeats `logits`, with noise so that the copies do not tie.
fn tile_logits(logits: &[f32], rng: &mut StdRng) -> Vec<f32> {
    let repeated = logits.iter().cycle().take(LLAMA_3_VOCABULARY_SIZE);
    repeated
        .map(|logit| logit + rng.random_range(-0.5..0.5))
        .collect()
}
