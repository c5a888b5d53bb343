//! Lays a page out in the terminal's rows, and scrolls its body.

use anstyle::Reset;
use itertools::Itertools;
use judge_core::format;
use textwrap::core::display_width;

use super::screen::TerminalSize;
use super::{KeyCode, Page};
use crate::style::{DIM, WIDTH, apply_style};

/// One rule above the body, and one below it.
const RULE_COUNT: usize = 2;

#[derive(Default)]
pub(super) struct Pager {
    page: Page,
    /// The index of the first visible body row, or `None` until the user scrolls.
    scroll_offset: Option<usize>,
}

/// A page's parts, wrapped to the terminal's width.
struct Layout {
    title_rows: Vec<String>,
    body_rows: Vec<String>,
    footer_rows: Vec<String>,
    /// The number of body rows that are visible at once.
    viewport_height: usize,
    scroll_offset: usize,
    max_scroll_offset: usize,
}

impl Pager {
    pub(super) fn set_page(&mut self, page: Page) {
        let has_same_id = page.body.id.is_some() && page.body.id == self.page.body.id;
        if !has_same_id && page.body != self.page.body {
            self.scroll_offset = None;
        }
        self.page = page;
    }

    /// Does nothing unless `key` is a scroll key.
    pub(super) fn scroll(&mut self, key: KeyCode, size: TerminalSize) {
        let layout = self.compute_layout(size);
        let offset = layout.scroll_offset;
        self.scroll_offset = Some(match key {
            KeyCode::Up | KeyCode::Char('k') => offset.saturating_sub(1),
            KeyCode::Down | KeyCode::Char('j') => offset + 1,
            KeyCode::PageUp | KeyCode::Char('b') => offset.saturating_sub(layout.viewport_height),
            KeyCode::PageDown | KeyCode::Char(' ') => offset + layout.viewport_height,
            KeyCode::Home => 0,
            KeyCode::End => usize::MAX,
            _ => return,
        });
    }

    pub(super) fn render_rows(&self, size: TerminalSize) -> Vec<String> {
        let layout = self.compute_layout(size);
        let visible_rows = layout
            .body_rows
            .into_iter()
            .skip(layout.scroll_offset)
            .take(layout.viewport_height)
            .pad_using(layout.viewport_height, |_| String::new());
        let rows_below = layout.max_scroll_offset - layout.scroll_offset;

        let mut rows = layout.title_rows;
        rows.push(render_rule('↑', layout.scroll_offset, size.column_count));
        rows.extend(visible_rows);
        rows.push(render_rule('↓', rows_below, size.column_count));
        rows.extend(layout.footer_rows);
        rows
    }

    fn compute_layout(&self, size: TerminalSize) -> Layout {
        let page = &self.page;
        let width = size.column_count;
        let title_rows = wrap_lines(page.title.lines(), width);
        let body_rows = wrap_lines(page.body.text.lines(), width);
        let mut footer_rows = wrap_lines(page.footer.lines(), width);
        footer_rows.truncate(size.row_count / 2);
        footer_rows.extend(wrap_lines(page.render_key_bar().lines(), width));

        let fixed_row_count = title_rows.len() + footer_rows.len() + RULE_COUNT;
        let viewport_height = size.row_count.saturating_sub(fixed_row_count);
        let max_scroll_offset = body_rows.len().saturating_sub(viewport_height);
        let focus_row = wrap_lines(page.body.text.lines().take(page.body.focus_line), width).len();
        Layout {
            title_rows,
            body_rows,
            footer_rows,
            viewport_height,
            scroll_offset: self
                .scroll_offset
                .unwrap_or(focus_row)
                .min(max_scroll_offset),
            max_scroll_offset,
        }
    }
}

/// Splits each line that is wider than `width` into several rows.
fn wrap_lines<'a>(lines: impl Iterator<Item = &'a str>, width: usize) -> Vec<String> {
    let mut rows = Vec::new();
    for line in lines {
        if display_width(line) <= width {
            rows.push(line.to_owned());
        } else {
            rows.extend(textwrap::wrap(line, width).into_iter().map(String::from));
        }
    }
    rows
}

fn render_rule(arrow: char, hidden_row_count: usize, column_count: usize) -> String {
    let mut label = String::new();
    if hidden_row_count > 0 {
        let count = format::format_plural(hidden_row_count, "more line");
        label = format!(" {arrow} {count} ──");
    }
    let width = column_count.min(WIDTH);
    // The escape sequence that ends a visible row's style may be in a hidden row.
    format!("{Reset}{}", apply_style(DIM, format!("{label:─>width$}")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::style::strip_styles;
    use crate::tui::{Body, KeyBinding};

    /// Leaves three rows for the body.
    const SIZE: TerminalSize = TerminalSize {
        column_count: 20,
        row_count: 7,
    };

    fn build_page(line_count: usize, focus_line: usize, id: Option<usize>) -> Page {
        Page {
            title: "title".into(),
            body: Body {
                text: (0..line_count).join("\n"),
                focus_line,
                id,
            },
            footer: String::new(),
            keys: vec![KeyBinding::new("q", "quit")],
        }
    }

    fn get_top_row(pager: &Pager) -> String {
        pager.render_rows(SIZE).swap_remove(2)
    }

    #[test]
    fn body_opens_at_the_focus_line_and_rules_count_hidden_rows() {
        let mut pager = Pager::default();
        pager.set_page(build_page(6, 2, None));
        assert_eq!(
            strip_styles(&pager.render_rows(SIZE).join("\n")),
            "title\n── ↑ 2 more lines ──\n2\n3\n4\n─── ↓ 1 more line ──\nq quit"
        );
    }

    #[test]
    fn scrolling_stops_at_both_ends() {
        let mut pager = Pager::default();
        pager.set_page(build_page(10, 0, None));
        for (key, expected_row) in [
            (KeyCode::Up, "0"),
            (KeyCode::PageDown, "3"),
            (KeyCode::Char('x'), "3"),
            (KeyCode::End, "7"),
            (KeyCode::Down, "7"),
            (KeyCode::Up, "6"),
        ] {
            pager.scroll(key, SIZE);
            assert_eq!(get_top_row(&pager), expected_row, "{key:?}");
        }
    }

    #[test]
    fn changed_body_keeps_the_scroll_offset_only_with_the_same_id() {
        for (id, expected_row) in [(None, "0"), (Some(1), "1")] {
            let mut pager = Pager::default();
            pager.set_page(build_page(10, 0, id));
            pager.scroll(KeyCode::Down, SIZE);
            pager.set_page(build_page(11, 0, id));
            assert_eq!(get_top_row(&pager), expected_row);
        }
    }
}
