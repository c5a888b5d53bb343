//! The wire format between the judge and a solution's process.
//!
//! A frame is a tag, a length in bytes, and a payload. Numbers are little-endian 64-bit words, and
//! a list is its length and then its items. The Python driver implements the same format.
//!
//! The payload of an error frame is one word, the line in the solution's file or 0, and then UTF-8
//! text. [`MALFORMED`] has two other words in place of the line.

use std::sync::Arc;

use crate::{CallBatch, Model, Value};

/// The file descriptor of the channel in a solution's process, which may print to 1 and 2.
pub const CHANNEL_DESCRIPTOR: i32 = 3;

/// The name under which a Rust solution is compiled, and which its panic locations contain.
pub const COMPILED_FILE_NAME: &str = "judged_solution.rs";

/// Tags start at an unlikely number, so that arbitrary bytes do not parse as a frame.
const TAG_BASE: u64 = 0x4B41_5441_0000_0000;

/// Request: a [`CallBatch`] and the arguments.
pub const ASK: u64 = TAG_BASE;
/// Request, for Python: the solution's source and signature as JSON.
pub const LOAD: u64 = TAG_BASE + 1;
/// The request succeeded. The payload holds the indices of the arguments that were modified, and
/// then [`MUTABLE_STATE`] if it applies.
pub const DONE: u64 = TAG_BASE + 2;
/// Encoded return values. A long batch sends this periodically, as a heartbeat.
pub const ANSWERS: u64 = TAG_BASE + 3;
/// Error: a panic or an exception.
pub const RAISED: u64 = TAG_BASE + 4;
/// Error: `Err` or `ValueError`, where the kata allows one.
pub const REFUSED: u64 = TAG_BASE + 5;
/// Error: `todo!()` or `NotImplementedError`.
pub const UNFINISHED: u64 = TAG_BASE + 6;
/// Error: the return value has the wrong type. The first word is 1 if a token was expected, and
/// the second is the value as an `f64`, or NaN.
pub const MALFORMED: u64 = TAG_BASE + 7;
/// Error: an allocation failed.
pub const OUT_OF_MEMORY: u64 = TAG_BASE + 8;
/// Error: the source does not compile.
pub const INVALID: u64 = TAG_BASE + 9;
/// Error: the function is missing, or does not take the kata's arguments.
pub const MISMATCHED: u64 = TAG_BASE + 10;
/// Error: an imported module is not installed. The text is its name.
pub const MISSING_MODULE: u64 = TAG_BASE + 11;
/// Request, for Python: lists the decoding functions of a file, or binds one. Both the request and
/// the payload of its [`DONE`] are JSON.
pub const INSPECT: u64 = TAG_BASE + 12;
/// Request, for a fork server: starts a child, whose id is the reply. The word is unused. It carries
/// the descriptors of the child's channel, output, directory and Landlock ruleset.
pub const FORK: u64 = TAG_BASE + 13;
/// Request, for a fork server: a child's id. The reply is its wait status, or empty while it runs.
pub const POLL: u64 = TAG_BASE + 14;
/// Like [`POLL`], but waits until the child has ended.
pub const WAIT: u64 = TAG_BASE + 15;
/// The first frame to a forked child: its seccomp filters, each a list of instructions.
pub const CONFINE: u64 = TAG_BASE + 16;
/// Sent by Python during an [`ASK`] when a module is imported. It restarts the call's timeout.
pub const IMPORTING: u64 = TAG_BASE + 17;

/// Replaces the [`CallBatch`] of an [`ASK`] to a bound Python function: one call, whose answer is
/// the probability of each token.
pub const DISTRIBUTION_CALL: [u64; 4] = [4, 0, 1, 0];

/// Replaces the [`CallBatch`] of an [`ASK`] to a torch sampler. The answer is any number of zeros,
/// as heartbeats, and then a list with the (token, probability) pairs of each row. The list is
/// absent unless the weights of `torch.multinomial` determine the distribution.
pub fn encode_observed_call(seed: u64) -> [u64; 4] {
    [5, seed, 1, 0]
}

/// The last word of [`DONE`], if calls may change state that the solution keeps between them.
pub const MUTABLE_STATE: u64 = u64::MAX;

/// Encodes `Value::Optional(None)`.
const ABSENT: u64 = u64::MAX;

/// Returns true if a driver may send a frame with `tag`.
pub fn is_reply_tag(tag: u64) -> bool {
    (DONE..=MISSING_MODULE).contains(&tag) || tag == IMPORTING
}

pub fn encode_frame(tag: u64, payload: &[u8]) -> Vec<u8> {
    [&to_bytes(&[tag, payload.len() as u64]), payload].concat()
}

pub fn to_bytes(words: &[u64]) -> Vec<u8> {
    let bytes: Vec<[u8; 8]> = words.iter().map(|word| word.to_le_bytes()).collect();
    bytes.into_flattened()
}

pub fn to_words(bytes: &[u8]) -> impl ExactSizeIterator<Item = u64> {
    let (words, _) = bytes.as_chunks();
    words.iter().map(|word| u64::from_le_bytes(*word))
}

/// A type that can be written as words and read back. `read` returns `None` for truncated input.
pub trait Wire: Sized {
    fn write(&self, output: &mut Vec<u64>);
    fn read(words: &mut impl Iterator<Item = u64>) -> Option<Self>;
}

impl Wire for u64 {
    fn write(&self, output: &mut Vec<u64>) {
        output.push(*self);
    }
    fn read(words: &mut impl Iterator<Item = u64>) -> Option<Self> {
        words.next()
    }
}

impl Wire for usize {
    fn write(&self, output: &mut Vec<u64>) {
        output.push(*self as u64);
    }
    fn read(words: &mut impl Iterator<Item = u64>) -> Option<Self> {
        words.next()?.try_into().ok()
    }
}

impl Wire for f64 {
    fn write(&self, output: &mut Vec<u64>) {
        output.push(self.to_bits());
    }
    fn read(words: &mut impl Iterator<Item = u64>) -> Option<Self> {
        words.next().map(f64::from_bits)
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    fn write(&self, output: &mut Vec<u64>) {
        let (first, second) = self;
        first.write(output);
        second.write(output);
    }
    fn read(words: &mut impl Iterator<Item = u64>) -> Option<Self> {
        Some((A::read(words)?, B::read(words)?))
    }
}

fn write_list<T: Wire>(items: &[T], output: &mut Vec<u64>) {
    output.reserve(items.len() + 1);
    items.len().write(output);
    for item in items {
        item.write(output);
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn write(&self, output: &mut Vec<u64>) {
        write_list(self, output);
    }
    fn read(words: &mut impl Iterator<Item = u64>) -> Option<Self> {
        let length = usize::read(words)?;
        // A forged length allocates no more items than there are words.
        let mut items = Vec::with_capacity(length.min(words.size_hint().0));
        for _ in 0..length {
            items.push(T::read(words)?);
        }
        Some(items)
    }
}

impl Wire for Value {
    fn write(&self, output: &mut Vec<u64>) {
        match self {
            Self::Number(number) => output.extend([0, number.to_bits()]),
            Self::Count(count) => output.extend([1, *count as u64]),
            Self::Optional(token) => output.extend([2, token.map_or(ABSENT, |token| token as u64)]),
            Self::Vector(vector) => {
                output.push(3);
                write_list(vector, output);
            }
            Self::Tokens(tokens) => {
                output.push(4);
                write_list(tokens, output);
            }
            Self::Rows(rows) => {
                output.push(5);
                write_list(rows, output);
            }
            Self::Model(model) => {
                output.push(6);
                model.rows.write(output);
                output.extend([model.memory, model.weight, model.step].map(|number| number as u64));
            }
        }
    }

    fn read(words: &mut impl Iterator<Item = u64>) -> Option<Self> {
        Some(match words.next()? {
            0 => Self::Number(Wire::read(words)?),
            1 => Self::Count(Wire::read(words)?),
            2 => Self::Optional(match words.next()? {
                ABSENT => None,
                token => Some(token as usize),
            }),
            3 => Self::Vector(Vec::read(words)?.into()),
            4 => Self::Tokens(Wire::read(words)?),
            5 => Self::Rows(Vec::read(words)?.into()),
            6 => Self::Model(Arc::new(Model {
                rows: Wire::read(words)?,
                memory: Wire::read(words)?,
                weight: Wire::read(words)?,
                step: Wire::read(words)?,
            })),
            _ => return None,
        })
    }
}

impl Wire for CallBatch {
    fn write(&self, output: &mut Vec<u64>) {
        let (mode, seed, words): (u64, u64, &[u64]) = match self {
            Self::Stream { seed, .. } => (0, *seed, &[]),
            Self::Seeded(seeds) => (1, 0, seeds),
            Self::Forced { seed, words, .. } => (2, *seed, words),
            Self::Timed { .. } => (3, 0, &[]),
        };
        output.extend([mode, seed, self.count() as u64]);
        write_list(words, output);
        if let Self::Forced { word_index, .. } = self {
            word_index.write(output);
        }
    }

    fn read(words: &mut impl Iterator<Item = u64>) -> Option<Self> {
        let mode = words.next()?;
        let seed = words.next()?;
        let count = Wire::read(words)?;
        let list = Wire::read(words)?;
        Some(match mode {
            0 => Self::Stream { seed, count },
            1 => Self::Seeded(list),
            2 => Self::Forced {
                seed,
                words: list,
                word_index: Wire::read(words)?,
            },
            3 => Self::Timed { count },
            _ => return None,
        })
    }
}
