//! Decides how many of a kata's hints to show, and records that number.

use judge_core::kata::Kata;

use crate::workspace::Workspace;

/// Every kata has this many hints.
pub(crate) const HINT_COUNT: usize = 3;

#[derive(Clone, Copy)]
pub(crate) enum HintRequest {
    /// One more than were revealed before.
    Next,
    Exactly(usize),
    /// As many as were revealed before, and at least this many.
    AtLeast(usize),
}

impl HintRequest {
    fn resolve_count(self, previous_count: usize) -> usize {
        let count = match self {
            Self::Next => previous_count.saturating_add(1),
            Self::Exactly(count) => count,
            Self::AtLeast(min_count) => previous_count.max(min_count),
        };
        count.min(HINT_COUNT)
    }
}

pub(crate) struct RevealedHints {
    pub count: usize,
    /// Set if the progress file was damaged or could not be saved.
    pub warning: Option<String>,
}

/// Outside a workspace, no hint counts as revealed before.
pub(crate) fn reveal_hints(
    workspace: Option<&Workspace>,
    kata: &Kata,
    request: HintRequest,
) -> RevealedHints {
    let mut count = request.resolve_count(0);
    let mut warning = None;
    if let Some(workspace) = workspace {
        warning = workspace.update_progress(kata, |progress| {
            count = request.resolve_count(progress.hint_count);
            progress.hint_count = progress.hint_count.max(count);
        });
    }
    RevealedHints { count, warning }
}
