//! Colours and layout for terminal text. Text is always styled, and printing removes the styles
//! if the output stream does not support them.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
use judge_core::format;
use textwrap::core::display_width;

/// The number of columns that all output is laid out for.
pub(crate) const WIDTH: usize = 80;

pub(crate) const SUCCESS: Style = AnsiColor::Green.on_default();
pub(crate) const ERROR: Style = AnsiColor::Red.on_default();
pub(crate) const WARNING: Style = AnsiColor::Yellow.on_default();
pub(crate) const ACCENT: Style = AnsiColor::Cyan.on_default();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();

pub(crate) fn apply_style(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Renders a bar of `fraction * width` cells, rounded to an eighth of a cell. A positive
/// `fraction` gives at least one eighth.
pub(crate) fn render_bar(fraction: f64, width: usize) -> String {
    const PARTIAL_CELLS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let mut eighths = (fraction.clamp(0.0, 1.0) * width as f64 * 8.0).round() as usize;
    if fraction > 0.0 {
        eighths = eighths.max(1);
    }
    "█".repeat(eighths / 8) + PARTIAL_CELLS[eighths % 8]
}

/// Pads styled `text` with spaces to `width` columns.
pub(crate) fn pad(text: &str, width: usize) -> String {
    let padding = " ".repeat(width.saturating_sub(display_width(text)));
    format!("{text}{padding}")
}

/// Returns one line of `WIDTH` columns that starts with `left` and ends with `right`.
pub(crate) fn justify_line(left: &str, right: &str) -> String {
    pad(left, WIDTH.saturating_sub(display_width(right))) + right
}

/// Returns one line for each row, with the styled cells aligned in columns two spaces apart.
/// Rows may differ in length.
pub(crate) fn align_columns(rows: &[Vec<String>]) -> Vec<String> {
    let column_count = rows.iter().map(Vec::len).max().unwrap_or(0);
    let mut widths = vec![0; column_count];
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = display_width(cell).max(*width);
        }
    }
    let mut lines = Vec::new();
    for row in rows {
        let mut line = String::new();
        for (width, cell) in widths.iter().zip(row) {
            line += &pad(cell, width + 2);
        }
        lines.push(line.trim_end().to_owned());
    }
    lines
}

/// Shortens unstyled `text` to `width` columns, the last of which is then an ellipsis.
pub(crate) fn truncate(text: &str, width: usize) -> String {
    if display_width(text) <= width {
        return text.to_owned();
    }
    let mut truncated = String::new();
    let mut used_width = 0;
    for character in text.chars() {
        used_width += display_width(character.encode_utf8(&mut [0; 4]));
        if used_width >= width {
            break;
        }
        truncated.push(character);
    }
    truncated + "…"
}

/// Wraps `text` at `WIDTH`. The first line starts with `prefix`, and the others are indented by
/// its width.
pub(crate) fn wrap(prefix: &str, text: &str) -> String {
    let indent = " ".repeat(display_width(prefix));
    let options = textwrap::Options::new(WIDTH)
        .initial_indent(prefix)
        .subsequent_indent(&indent)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
    format::escape_ci_commands(&textwrap::fill(text, options))
}

/// Removes the ANSI styles from `text`.
pub(crate) fn strip_styles(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_align_by_display_width_in_ragged_rows() {
        let rows = [
            vec![apply_style(BOLD, "a"), "b".into(), "c".into()],
            vec!["日本".into(), "d".into()],
        ];
        assert_eq!(
            strip_styles(&align_columns(&rows).join("\n")),
            "a     b  c\n日本  d"
        );
    }

    #[test]
    fn truncated_text_fits_the_width() {
        assert_eq!(truncate("abcd", 4), "abcd");
        assert_eq!(truncate("abcde", 4), "abc…");
        assert_eq!(truncate("日本語", 4), "日…");
    }

    #[test]
    fn positive_fraction_has_a_visible_bar() {
        let bars = [0.0, 1e-9, 0.75, 2.0].map(|fraction| render_bar(fraction, 2));
        assert_eq!(bars, ["", "▏", "█▌", "██"]);
    }
}
