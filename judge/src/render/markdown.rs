//! Renders the Markdown of a lesson as terminal text.

use std::mem;

use anstyle::Style;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::style::{ACCENT, BOLD, align_columns, apply_style, wrap};

pub(crate) fn render_markdown(markdown: &str) -> String {
    let mut writer = MarkdownWriter::default();
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        writer.handle_event(event);
    }
    writer.output.trim_end().to_owned() + "\n"
}

#[derive(Default)]
struct MarkdownWriter {
    output: String,
    /// The text of the current block or table cell.
    pending_text: String,
    /// `None` in a bulleted list.
    next_item_number: Option<u64>,
    is_in_list_item: bool,
    table_rows: Vec<Vec<String>>,
}

impl MarkdownWriter {
    fn handle_event(&mut self, event: Event) {
        match event {
            Event::Text(text) | Event::InlineHtml(text) => self.pending_text += &text,
            Event::Code(code) => self.pending_text += &apply_style(ACCENT, code),
            Event::SoftBreak | Event::HardBreak => self.pending_text.push(' '),
            Event::Start(Tag::Emphasis | Tag::Strong) => self.pending_text += &BOLD.to_string(),
            Event::Start(Tag::List(first_number)) => self.next_item_number = first_number,
            Event::Start(Tag::Item) => self.is_in_list_item = true,
            Event::Start(Tag::TableHead | Tag::TableRow) => self.table_rows.push(Vec::new()),
            Event::End(tag) => self.handle_end_tag(tag),
            _ => {}
        }
    }

    fn handle_end_tag(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Emphasis | TagEnd::Strong => self.pending_text += &format!("{BOLD:#}"),
            TagEnd::Paragraph if self.is_in_list_item => self.pending_text.push(' '),
            TagEnd::Paragraph => {
                self.output += &wrap("", &mem::take(&mut self.pending_text));
                self.output += "\n\n";
            }
            TagEnd::Heading(_) => {
                self.output += &apply_style(BOLD.underline(), mem::take(&mut self.pending_text));
                self.output += "\n\n";
            }
            TagEnd::CodeBlock => self.write_code_block(),
            TagEnd::Item => self.write_list_item(),
            TagEnd::List(_) => self.output.push('\n'),
            TagEnd::TableCell => {
                let row = self.table_rows.last_mut().expect("a cell is inside a row");
                row.push(mem::take(&mut self.pending_text));
            }
            TagEnd::Table => self.write_table(),
            _ => {}
        }
    }

    fn write_code_block(&mut self) {
        for line in mem::take(&mut self.pending_text).lines() {
            if !line.is_empty() {
                self.output += &format!("  {}", apply_style(ACCENT, line));
            }
            self.output.push('\n');
        }
        self.output.push('\n');
    }

    fn write_list_item(&mut self) {
        let mut marker = "• ".to_owned();
        if let Some(number) = &mut self.next_item_number {
            marker = format!("{number}. ");
            *number += 1;
        }
        self.output += &wrap(&marker, mem::take(&mut self.pending_text).trim_end());
        self.output.push('\n');
        self.is_in_list_item = false;
    }

    fn write_table(&mut self) {
        let lines = align_columns(&mem::take(&mut self.table_rows));
        for (index, line) in lines.iter().enumerate() {
            let style = if index == 0 { BOLD } else { Style::new() };
            self.output += &format!("  {}\n", apply_style(style, line));
        }
        self.output.push('\n');
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::style::strip_styles;

    #[test]
    fn headings_lists_and_tables_become_plain_text() {
        let markdown = "# A\n\n1. `x`\n   y\n2. *z*\n\n| a | bb |\n|-|-|\n| ccc | d |\n";
        assert_eq!(
            strip_styles(&render_markdown(markdown)),
            "A\n\n1. x y\n2. z\n\n  a    bb\n  ccc  d\n"
        );
    }
}
