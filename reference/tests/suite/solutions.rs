//! The katas' worked solutions: plain code that shares nothing with this crate.

#![expect(
    unreachable_pub,
    reason = "a solution file exports its function to the judge"
)]

#[path = "../../../katas/batch/solution.rs"]
pub(crate) mod batch;
#[path = "../../../katas/beam_search/solution.rs"]
pub(crate) mod beam_search;
#[path = "../../../katas/categorical/solution.rs"]
pub(crate) mod categorical;
#[path = "../../../katas/generate/solution.rs"]
pub(crate) mod generate;
#[path = "../../../katas/greedy/solution.rs"]
pub(crate) mod greedy;
#[path = "../../../katas/greedy_decode/solution.rs"]
pub(crate) mod greedy_decode;
#[path = "../../../katas/length_penalty/solution.rs"]
pub(crate) mod length_penalty;
#[path = "../../../katas/min_p/solution.rs"]
pub(crate) mod min_p;
#[path = "../../../katas/no_repeat_ngram/solution.rs"]
pub(crate) mod no_repeat_ngram;
#[path = "../../../katas/nucleus/solution.rs"]
pub(crate) mod nucleus;
#[path = "../../../katas/pipeline/solution.rs"]
pub(crate) mod pipeline;
#[path = "../../../katas/repetition_penalty/solution.rs"]
pub(crate) mod repetition_penalty;
#[path = "../../../katas/speculative/solution.rs"]
pub(crate) mod speculative;
#[path = "../../../katas/temperature/solution.rs"]
pub(crate) mod temperature;
#[path = "../../../katas/top_k/solution.rs"]
pub(crate) mod top_k;
#[path = "../../../katas/top_p/solution.rs"]
pub(crate) mod top_p;
#[path = "../../../katas/typical/solution.rs"]
pub(crate) mod typical;
