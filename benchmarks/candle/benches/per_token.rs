//! Prints the time to sample one token with this project and with candle, as a Markdown table.

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use candle_benchmark::{Input, load_inputs};
use candle_core::{Device, Tensor};
use candle_transformers::generation::{LogitsProcessor, Sampling};
use decoding_reference::Sampler;
use rand::SeedableRng;
use rand::rngs::StdRng;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const ROUND_COUNT: usize = 25;

struct Settings {
    name: &'static str,
    temperature: f64,
    k: usize,
    p: f64,
}

const SETTINGS: [Settings; 4] = [
    Settings {
        name: "greedy",
        temperature: 0.0,
        k: 0,
        p: 1.0,
    },
    Settings {
        name: "top-k 50",
        temperature: 1.0,
        k: 50,
        p: 1.0,
    },
    Settings {
        name: "top-p 0.9",
        temperature: 1.0,
        k: 0,
        p: 0.9,
    },
    Settings {
        name: "temperature 0.8, top-k 50, top-p 0.95",
        temperature: 0.8,
        k: 50,
        p: 0.95,
    },
];

impl Settings {
    fn to_candle_sampling(&self) -> Sampling {
        let Self {
            temperature, k, p, ..
        } = *self;
        if temperature == 0.0 {
            Sampling::ArgMax
        } else if p == 1.0 {
            Sampling::TopK { k, temperature }
        } else if k == 0 {
            Sampling::TopP { p, temperature }
        } else {
            Sampling::TopKThenTopP { k, p, temperature }
        }
    }
}

fn main() -> Result<()> {
    // SAFETY: no other thread exists yet. This keeps candle's softmax on one thread.
    unsafe { std::env::set_var("RAYON_NUM_THREADS", "1") };

    println!("| input | V | settings | reference (µs) | candle (µs) | ratio |");
    println!("|---|--:|---|--:|--:|--:|");
    for input in load_inputs()? {
        for settings in &SETTINGS {
            let Timings { reference, candle } = measure_timings(&input, settings)?;
            println!(
                "| {} | {} | {} | {reference:.1} | {candle:.1} | {:.1}× |",
                input.name,
                input.vectors[0].len(),
                settings.name,
                candle / reference,
            );
        }
    }
    Ok(())
}

/// Microseconds per token.
struct Timings {
    reference: f64,
    candle: f64,
}

/// Returns the mean, over the input's vectors, of the minimum time in `ROUND_COUNT` interleaved
/// rounds. The minimum is robust, because other load can only make a round slower.
fn measure_timings(input: &Input, settings: &Settings) -> Result<Timings> {
    let mut rng = StdRng::seed_from_u64(0);
    let mut sampler = Sampler::new(settings.temperature, settings.k, settings.p)?;
    let mut processor = LogitsProcessor::from_sampling(0, settings.to_candle_sampling());
    let tensors = input
        .vectors
        .iter()
        .map(|logits| Tensor::new(&logits[..], &Device::Cpu));
    let tensors = tensors.collect::<candle_core::Result<Vec<_>>>()?;

    let mut reference_times = vec![Duration::MAX; tensors.len()];
    let mut candle_times = reference_times.clone();
    for _ in 0..ROUND_COUNT {
        for (logits, min_time) in input.vectors.iter().zip(&mut reference_times) {
            update_min_time(
                min_time,
                || Ok(sampler.sample(black_box(logits), &mut rng)?),
            )?;
        }
        for (logits, min_time) in tensors.iter().zip(&mut candle_times) {
            update_min_time(min_time, || Ok(processor.sample(black_box(logits))?))?;
        }
    }
    Ok(Timings {
        reference: compute_mean_microseconds(&reference_times),
        candle: compute_mean_microseconds(&candle_times),
    })
}

fn update_min_time<T>(
    min_time: &mut Duration,
    sample_token: impl FnOnce() -> Result<T>,
) -> Result<()> {
    let start = Instant::now();
    black_box(sample_token()?);
    *min_time = start.elapsed().min(*min_time);
    Ok(())
}

fn compute_mean_microseconds(times: &[Duration]) -> f64 {
    times.iter().sum::<Duration>().as_secs_f64() * 1e6 / times.len() as f64
}
