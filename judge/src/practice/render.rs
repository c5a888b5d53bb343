//! Renders hints, kata statuses and the result of `judge init` as terminal text.

use itertools::Itertools;
use judge_core::format;
use judge_core::kata::{self, Kata};
use judge_core::report::Verdict;

use super::HINT_COUNT;
use crate::style::{BOLD, DIM, ERROR, SUCCESS, WARNING, WIDTH, apply_style, truncate, wrap};
use crate::workspace::{InitSummary, KataStatus, KataStatuses, MistakeCount, SolutionState};

const MAX_LISTED_MISTAKES: usize = 5;
const KATA_NAME_WIDTH: usize = 19;

/// Renders the first `count` hints of `kata`.
pub(crate) fn render_hints(kata: &Kata, count: usize) -> String {
    let mut sections = Vec::new();
    for (index, hint) in kata.get_manifest().hints.iter().take(count).enumerate() {
        let title = format!("Hint {} of {HINT_COUNT} for {}", index + 1, kata.name);
        sections.push(format!(
            "{}\n{}",
            apply_style(BOLD, title),
            wrap("  ", hint)
        ));
    }
    sections.join("\n\n")
}

/// Renders `judge list` outside a workspace.
pub(crate) fn render_kata_summaries() -> String {
    let mut text = String::new();
    for kata in kata::ALL {
        text += &format!(
            "{:KATA_NAME_WIDTH$} {}\n",
            kata.name,
            format_summary(kata, WIDTH - KATA_NAME_WIDTH - 1)
        );
    }
    text + "\nMake a workspace to practise in: judge init\n"
}

/// Formats the kata's difficulty and summary in at most `width` columns.
fn format_summary(kata: &Kata, width: usize) -> String {
    let manifest = kata.get_manifest();
    truncate(
        &format!("{:6}  {}", manifest.difficulty, manifest.summary),
        width,
    )
}

/// Renders `judge list` in a workspace.
pub(crate) fn render_progress(statuses: &KataStatuses, mistakes: &[MistakeCount]) -> String {
    let mut text = statuses.iter().map(render_status_row).join("\n");
    text += &format!("\n\n{}", render_pass_meter(statuses));
    if statuses.count_passed() < statuses.iter().len() {
        text += &format!(". Next: judge show {}", statuses.select_current_kata().name);
    }
    let recurring_mistakes: Vec<&MistakeCount> = mistakes
        .iter()
        .filter(|mistake| mistake.count > 1)
        .collect();
    if !recurring_mistakes.is_empty() {
        text += &format!("\n\n{}", apply_style(BOLD, "Recurring mistakes"));
    }
    for mistake in recurring_mistakes.iter().take(MAX_LISTED_MISTAKES) {
        let description = format!("{} ({})", mistake.title, mistake.katas.join(", "));
        text += &format!(
            "\n{}",
            wrap(&format!("{:3}× ", mistake.count), &description)
        );
    }
    text + "\n"
}

/// Renders one cell for each kata, and the number that have passed.
pub(crate) fn render_pass_meter(statuses: &KataStatuses) -> String {
    let mut cells = String::new();
    for status in statuses.iter() {
        cells += &if status.has_passed() {
            apply_style(SUCCESS, "█")
        } else {
            apply_style(DIM, "░")
        };
    }
    format!(
        "{cells} {} of {} passed",
        statuses.count_passed(),
        statuses.iter().len()
    )
}

/// Renders a kata's state and attempts, or its summary if it was never started.
pub(crate) fn render_status_row(status: &KataStatus) -> String {
    let (style, symbol, label) = match status.state {
        SolutionState::Judged(Verdict::Pass) => (SUCCESS, '✓', "pass".to_owned()),
        SolutionState::NOT_STARTED if status.has_passed() => {
            (SUCCESS, '✓', "passed before".to_owned())
        }
        SolutionState::NOT_STARTED => (DIM, '·', "not started".to_owned()),
        SolutionState::Judged(verdict) => (ERROR, '✗', verdict.to_string()),
        SolutionState::Edited => (WARNING, '?', "edited, not judged".to_owned()),
        SolutionState::Missing => (WARNING, '?', "file missing".to_owned()),
    };
    let attempt_count = status.progress.attempt_count as usize;
    let mut details = vec![apply_style(style, label)];
    let has_other_state = !matches!(
        status.state,
        SolutionState::PASSED | SolutionState::NOT_STARTED
    );
    if status.has_passed() && has_other_state {
        details.push("passed before".to_owned());
    }
    if attempt_count > 0 {
        details.push(format::format_plural(attempt_count, "attempt"));
    } else if status.state == SolutionState::NOT_STARTED {
        let summary = format_summary(status.kata, WIDTH - KATA_NAME_WIDTH - 4);
        details = vec![apply_style(DIM, summary)];
    }
    if let Some(seconds) = status.progress.best_interview_seconds {
        details.push(format!(
            "best interview {}",
            format::format_duration(seconds)
        ));
    }
    format!(
        "{} {:KATA_NAME_WIDTH$} {}",
        apply_style(style, symbol),
        status.kata.name,
        details.join(", ")
    )
}

pub(crate) fn render_init_summary(summary: &InitSummary) -> String {
    let root = format::escape_control_characters(&summary.workspace.root().to_string_lossy());
    let root = if root == "." { "this directory" } else { &root };
    let language = summary.workspace.language;
    let starters =
        format::format_plural(summary.added_starter_count, &format!("{language} starter"));
    let other_files = format::format_plural(summary.added_other_count, "other file");
    let added_count = summary.added_starter_count + summary.added_other_count;
    let message = match summary.previous_language {
        None => format!("Made a workspace in {root}, with {starters} and the lessons."),
        Some(previous) if previous == language && added_count == 0 => {
            format!("The {language} workspace in {root} has every file already.")
        }
        Some(previous) if previous == language => {
            format!("Added {starters} and {other_files} to {root}.")
        }
        Some(previous) if previous.extension() == language.extension() => format!(
            "The workspace in {root} now uses {language}. Its .py files are as they were: \
             `judge reset --all` backs them up and writes the {language} starters."
        ),
        Some(previous) => format!(
            "The workspace in {root} now uses {language}, with {starters} added. Its {previous} \
             files stay."
        ),
    };
    wrap("", &message) + "\n"
}
