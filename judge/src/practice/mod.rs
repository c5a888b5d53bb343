//! What the learner's commands do: find and evaluate solutions, reveal hints and list progress.
//! Nothing here prints.

mod context;
mod hints;
mod listing;
pub(crate) mod render;
mod target;

pub(crate) use context::{WorkspaceContext, format_end_instructions};
pub(crate) use hints::{HINT_COUNT, HintRequest, reveal_hints};
pub(crate) use listing::Listing;
pub(crate) use target::{Evaluation, RunTarget};
