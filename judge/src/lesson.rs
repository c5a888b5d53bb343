//! Adapts a kata's lesson and starter to one language.

use std::ops::Range;

use itertools::Itertools;
use judge_core::kata::Kata;
use judge_core::language::Language;
use judge_runner::syntax;
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Parser, Tag};

const TASK_HEADING: &str = "## Task";
/// A list item of the task that starts with this applies only to Python.
const PYTHON_ITEM_PREFIX: &str = "- In Python,";

/// Translates a task from NumPy to torch. No replacement is longer than the text that it replaces,
/// so that code lines still fit the screen.
const TORCH_REPLACEMENTS: [(&str, &str); 3] = [
    ("np.ndarray", "Tensor"),
    ("np.random.", "torch."),
    ("NumPy array", "tensor"),
];

/// Returns the lesson's Markdown. With a `language`, its task is adapted by [`get_task_text`].
pub(crate) fn get_full_text(kata: &Kata, language: Option<Language>) -> String {
    let mut lesson = kata.lesson().to_owned();
    if let Some(language) = language {
        lesson.replace_range(
            find_task_section(kata.lesson()),
            &get_task_text(kata, language),
        );
    }
    lesson
}

/// Returns the Markdown of the task section, without the parts for other languages.
pub(crate) fn get_task_text(kata: &Kata, language: Language) -> String {
    let lesson = kata.lesson();
    let section = &lesson[find_task_section(lesson)];
    let mut task = remove_other_languages(section, language);
    if language == Language::Torch {
        for (numpy_text, torch_text) in TORCH_REPLACEMENTS {
            task = task.replace(numpy_text, torch_text);
        }
    }
    task
}

/// Returns the byte range from the task's heading to the blank line before the next section.
fn find_task_section(lesson: &str) -> Range<usize> {
    let mut start = None;
    for (event, range) in Parser::new(lesson).into_offset_iter() {
        let Event::Start(Tag::Heading {
            level: HeadingLevel::H2,
            ..
        }) = event
        else {
            continue;
        };
        if let Some(start) = start {
            return start..range.start - 1;
        }
        if lesson[range.clone()].trim_end() == TASK_HEADING {
            start = Some(range.start);
        }
    }
    start.expect("every lesson has a task section")..lesson.len()
}

fn remove_other_languages(markdown: &str, language: Language) -> String {
    let is_rust = language == Language::Rust;
    let other_fence_label = if is_rust { "python" } else { "rust" };
    let mut kept_text = String::new();
    let mut offset = 0;
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        let block = markdown[range.clone()].trim_end();
        // A code block is removed with the blank line after it, and an item with its line end.
        let terminator = match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(label)))
                if *label == *other_fence_label =>
            {
                "\n\n"
            }
            Event::Start(Tag::Item) if is_rust && block.starts_with(PYTHON_ITEM_PREFIX) => "\n",
            _ => continue,
        };
        if range.start >= offset {
            kept_text += &markdown[offset..range.start];
            offset = markdown
                .len()
                .min(range.start + block.len() + terminator.len());
        }
    }
    kept_text + &markdown[offset..]
}

/// Returns the starter without its comments and tests: imports, a signature and an empty body.
pub fn make_bare_starter(kata: &Kata, language: Language) -> String {
    let starter = kata.starter(language);
    let code = starter.split("#[cfg(test)]").next().unwrap_or(starter);
    // A line that held only a comment now holds only white space.
    let bare_starter = syntax::strip_comments(code, language)
        .lines()
        .filter(|line| line.is_empty() || !line.trim().is_empty())
        .join("\n");
    bare_starter.trim().to_owned() + "\n"
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;
    use judge_core::kata;
    use textwrap::core::display_width;

    use super::*;
    use crate::render::markdown::render_markdown;
    use crate::style::WIDTH;

    #[test]
    fn heading_inside_a_code_block_does_not_end_the_task() {
        let task = "## Task\n\n```python\n## comment\n```\n";
        let lesson = format!("# Title\n\n## Tasks ahead\n\n{task}\n## Example\n");
        assert_eq!(&lesson[find_task_section(&lesson)], task);
    }

    #[test]
    fn blocks_for_other_languages_are_removed() {
        let markdown = "```rust\nr\n```\n\n```python\np\n```\n\n- a\n- In Python, b\n  c\n- d\n";
        assert_eq!(
            remove_other_languages(markdown, Language::Rust),
            "```rust\nr\n```\n\n- a\n- d\n"
        );
        assert_eq!(
            remove_other_languages(markdown, Language::Python),
            "```python\np\n```\n\n- a\n- In Python, b\n  c\n- d\n"
        );
    }

    #[test]
    fn every_lesson_fits_the_screen_and_has_one_signature() {
        for (kata, language) in iproduct!(kata::ALL, Language::ALL) {
            let task = get_task_text(kata, language);
            assert_eq!(task.matches("```").count(), 2, "{task}");
            assert_eq!(
                task.contains("pub fn"),
                language == Language::Rust,
                "{task}"
            );
            if language == Language::Torch {
                assert!(!task.contains("np.") && !task.contains("NumPy"), "{task}");
            }
            for line in render_markdown(&get_full_text(kata, Some(language))).lines() {
                assert!(display_width(line) <= WIDTH, "{kata:?}: {line}");
            }
        }
    }

    #[test]
    fn bare_starter_has_one_function_and_no_comments_or_tests() {
        for (kata, language) in iproduct!(kata::ALL, Language::ALL) {
            let starter = make_bare_starter(kata, language);
            assert_eq!(
                syntax::find_functions(&starter, language).len(),
                1,
                "{starter}"
            );
            for unexpected in ["//", "# ", "\"\"\"", "assert"] {
                assert!(!starter.contains(unexpected), "{starter}");
            }
        }
    }
}
