//! The terminal summaries of `judge grade` and `judge merge`.

use itertools::Itertools;
use judge_core::format::{escape_control_characters, format_list, format_plural};

use crate::grading::output_directory::{GRADES_FILE, HTML_FILE};
use crate::grading::{ClassResults, KataAttempts, OutputDirectory, RunStatistics, StudentGrades};
use crate::style::{BOLD, WARNING, apply_style, wrap};

const MAX_LISTED_REVIEW_ITEMS: usize = 8;

/// Renders the verdict counts of each kata, and the items to review.
pub(crate) fn render_class(class: &ClassResults) -> String {
    let student_count = apply_style(BOLD, format_plural(class.students.len(), "student"));
    let shard = class
        .shard
        .map_or(String::new(), |shard| format!("shard {shard}, "));
    let mut lines = vec![format!("{student_count} ({shard}seed {})\n", class.seed)];
    for (kata_index, kata) in class.katas.iter().enumerate() {
        let grades = class.students.iter().map(|row| &row.katas[kata_index]);
        let mut counts = grades
            .clone()
            .map(|grade| grade.verdict)
            .sorted()
            .dedup_with_count()
            .map(|(count, status)| format!("{count} {status}"))
            .join(", ");
        let blank_count = grades.filter(|grade| grade.is_blank()).count();
        if blank_count > 0 {
            counts += &format!(" ({blank_count} left blank)");
        }
        lines.push(wrap(&format!("  {:20}", kata.name), &counts));
    }
    lines.extend(render_adjustments(class));
    let items = class.list_review_items();
    if !items.is_empty() {
        lines.push(format!("\n{}", apply_style(WARNING, "To look at:")));
    }
    for item in items.iter().take(MAX_LISTED_REVIEW_ITEMS) {
        let state = if item.grade.is_blank() {
            " (blank)"
        } else {
            ""
        };
        let text = format!(
            "{}, {}{state}: {}",
            item.student, item.grade.kata, item.description
        );
        lines.push(wrap("  - ", &escape_control_characters(&text)));
    }
    if items.len() > MAX_LISTED_REVIEW_ITEMS {
        let omitted_count = items.len() - MAX_LISTED_REVIEW_ITEMS;
        lines.push(format!("  and {omitted_count} more in {HTML_FILE}"));
    }
    lines.join("\n") + "\n\n"
}

/// Lists every override, and counts the late penalties.
fn render_adjustments(class: &ClassResults) -> Vec<String> {
    let mut lines = Vec::new();
    let late_count = class.students.iter().filter(|row| row.is_late()).count();
    if late_count > 0 {
        lines.push(format!("\nLate: {}.", format_plural(late_count, "student")));
    }
    if class.students.iter().any(StudentGrades::is_overridden) {
        lines.push(format!("\n{}", apply_style(BOLD, "Overrides:")));
    }
    for row in class.students.iter().filter(|row| row.is_overridden()) {
        let text = format!("{}: {}", row.student, row.describe_adjustments().join(" "));
        lines.push(wrap("  - ", &escape_control_characters(&text)));
    }
    lines
}

pub(crate) fn render_run_statistics(statistics: &RunStatistics, seed: u64) -> String {
    let mut notes = Vec::new();
    if let Some(inferred) = &statistics.inferred_katas {
        notes.push(format!(
            "Katas inferred from the submissions: {}.",
            format_attempts(&inferred.included)
        ));
        if !inferred.excluded.is_empty() {
            notes.push(format!(
                "Left out, as few students attempted them: {}. Choose the katas with --katas.",
                format_attempts(&inferred.excluded)
            ));
        }
    }
    notes.push(format!(
        "New or changed: {}.",
        format_plural(statistics.judged_file_count, "file")
    ));
    if let Some(replaced_seed) = statistics.replaced_seed {
        notes.push(format!("Seed {seed} replaces seed {replaced_seed}."));
    }
    if statistics.is_lateness_unknown {
        notes.push(
            "No late penalty was applied, because nothing says when the work was handed in. Grade \
             the download as it came, and for Moodle add its worksheet with --gradebook."
                .to_owned(),
        );
    }
    if !statistics.ignored_files.is_empty() {
        notes.push(format!(
            "These files are in no student's directory, and were not graded: {}",
            format_list(&statistics.ignored_files, String::clone)
        ));
    }
    render_notes(&notes)
}

fn format_attempts(katas: &[KataAttempts]) -> String {
    katas
        .iter()
        .map(|attempts| {
            format!(
                "{} ({})",
                attempts.kata.name,
                format_plural(attempts.student_count, "student")
            )
        })
        .join(", ")
}

pub(crate) fn render_output_locations(output_directory: &OutputDirectory) -> String {
    let mut notes = Vec::new();
    if let Some(path) = &output_directory.archive_path {
        notes.push(format!(
            "The earlier grades and feedback are now in {}.",
            path.display()
        ));
    }
    for path in &output_directory.backup_paths {
        notes.push(format!(
            "A file that had been edited is now {}.",
            path.display()
        ));
    }
    let page_path = output_directory.path.join(HTML_FILE);
    notes.push(format!(
        "Open {}, or {GRADES_FILE} beside it.",
        page_path.display()
    ));
    render_notes(&notes)
}

fn render_notes(notes: &[String]) -> String {
    notes
        .iter()
        .map(|note| wrap("", &escape_control_characters(note)) + "\n")
        .collect()
}
