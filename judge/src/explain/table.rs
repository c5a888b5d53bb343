//! Token tables of bounded height, and their cells.

use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;
use judge_core::format::{format_count, format_significant};
use textwrap::core::display_width;

use super::{Ranking, WalkthroughBuilder};
use crate::style::{ACCENT, DIM, WARNING, WIDTH, align_columns, apply_style, render_bar, truncate};

const MAX_LABEL_WIDTH: usize = 17;

/// The tokens of a table. If there are too many, consecutive ranks are collapsed into one row.
#[derive(Clone, Copy)]
pub(super) struct TokenRows<'a> {
    pub tokens: &'a [usize],
    /// A rank that always has its own row.
    pub pinned_rank: Option<usize>,
    /// The number of tokens above the truncation line, if the table has one.
    pub kept_count: Option<usize>,
}

impl<'a> TokenRows<'a> {
    pub(super) fn new(tokens: &'a [usize]) -> Self {
        Self {
            tokens,
            pinned_rank: None,
            kept_count: None,
        }
    }

    /// Partitions the ranks into at most `max_row_count` ranges. The pinned rank and those beside
    /// the truncation line have their own range, and then as many leading ranks as possible.
    fn partition_ranks(&self, max_row_count: usize) -> Vec<Range<usize>> {
        let token_count = self.tokens.len();
        let mut pinned_ranks = Vec::from_iter(self.pinned_rank);
        if let Some(kept_count) = self.kept_count {
            pinned_ranks.extend([kept_count - 1, kept_count]);
        }
        let mut boundaries = BTreeSet::from([0, token_count]);
        for rank in pinned_ranks {
            boundaries.extend([rank, (rank + 1).min(token_count)]);
        }
        for boundary in 1..token_count {
            if boundaries.len() > max_row_count {
                break;
            }
            boundaries.insert(boundary);
        }
        boundaries
            .into_iter()
            .tuple_windows()
            .map(|(start, end)| start..end)
            .collect()
    }
}

impl WalkthroughBuilder<'_> {
    /// Renders one row for each range of ranks. `render_cells` returns the cells after the label.
    pub(super) fn render_range_table(
        &self,
        headings: &[&str],
        rows: TokenRows,
        render_cells: impl Fn(Range<usize>) -> Vec<String>,
    ) -> Vec<String> {
        let first_removed_rank = rows.kept_count.filter(|&count| count < rows.tokens.len());
        let separator_count = usize::from(first_removed_rank.is_some());
        let rank_ranges = rows.partition_ranks(self.max_table_rows - separator_count);

        let mut cell_rows = Vec::new();
        for ranks in &rank_ranges {
            let label = if ranks.len() == 1 {
                let token = rows.tokens[ranks.start];
                truncate(&self.input.format_token(token), MAX_LABEL_WIDTH)
            } else {
                apply_style(DIM, format!("… {} more", format_count(ranks.len())))
            };
            cell_rows.push([vec![label], render_cells(ranks.clone())].concat());
        }
        let mut lines = render_table(&[&["token"], headings].concat(), cell_rows);

        let first_removed_row = rank_ranges
            .iter()
            .position(|ranks| Some(ranks.start) == first_removed_rank);
        if let Some(row_index) = first_removed_row {
            lines.insert(row_index + 1, render_truncation_line(&lines));
        }
        lines
    }

    /// As [`Self::render_range_table`], but `render_cells` takes a token. A collapsed row has only
    /// its label.
    pub(super) fn render_token_table(
        &self,
        headings: &[&str],
        rows: TokenRows,
        render_cells: impl Fn(usize) -> Vec<String>,
    ) -> Vec<String> {
        self.render_range_table(headings, rows, |ranks| {
            if ranks.len() == 1 {
                render_cells(rows.tokens[ranks.start])
            } else {
                Vec::new()
            }
        })
    }

    /// Uses index order if every token fits in a table, and descending order otherwise.
    pub(super) fn rank_for_display(&self, weights: &[f64]) -> Ranking {
        if weights.len() <= self.max_table_rows {
            Ranking::in_index_order(weights)
        } else {
            Ranking::in_descending_order(weights)
        }
    }
}

fn render_truncation_line(table_lines: &[String]) -> String {
    let table_width = table_lines.iter().map(|line| display_width(line)).max();
    let dash_count = table_width.unwrap_or(0).clamp(12, WIDTH) - "   cut".len();
    apply_style(WARNING, format!("  {} cut", "╌".repeat(dash_count)))
}

/// Aligns `rows` under `headings`, and indents every line.
pub(super) fn render_table(headings: &[&str], mut rows: Vec<Vec<String>>) -> Vec<String> {
    let heading_row = headings.iter().map(|heading| apply_style(DIM, heading));
    rows.insert(0, heading_row.collect());
    let lines = align_columns(&rows);
    lines.iter().map(|line| format!("  {line}")).collect()
}

/// Formats `probability` in at most seven columns.
pub(super) fn format_probability(probability: f64) -> String {
    match probability {
        0.001.. => format_significant(probability, 3),
        0.0 => "0".to_owned(),
        _ => format!("{probability:.0e}"),
    }
}

/// Renders `probability` and a bar that is `width` columns long at `max_probability`.
pub(super) fn render_probability_bar(
    probability: f64,
    max_probability: f64,
    width: usize,
) -> String {
    if probability == 0.0 {
        return format_probability(probability);
    }
    let bar = apply_style(ACCENT, render_bar(probability / max_probability, width));
    format!("{:7} {bar}", format_probability(probability))
}

/// Renders the total probability of `ranks`, with a bar if the range has one rank.
pub(super) fn render_range_probability(
    ranking: &Ranking,
    ranks: &Range<usize>,
    max_probability: f64,
    width: usize,
) -> String {
    let probability = ranking.sum_weights(ranks.clone());
    if ranks.len() == 1 {
        render_probability_bar(probability, max_probability, width)
    } else {
        format_probability(probability)
    }
}

/// A point in [0, 1] that is drawn over a CDF interval.
#[derive(Clone, Copy)]
pub(super) enum Marker {
    Threshold(f64),
    Sample(f64),
}

/// Renders [0, 1] in `width` columns with `interval` filled. A non-empty interval fills at least
/// one column.
pub(super) fn render_cdf_interval(
    interval: Range<f64>,
    marker: Option<Marker>,
    width: usize,
) -> String {
    let round_to_boundary = |point: f64| (point * width as f64).round() as usize;
    let find_column = |point: f64| ((point * width as f64) as usize).min(width - 1);
    let first_column = round_to_boundary(interval.start).min(width - 1);
    let last_column = round_to_boundary(interval.end).clamp(first_column + 1, width) - 1;

    let mut cells = vec![apply_style(DIM, '·'); width];
    if !interval.is_empty() {
        cells[first_column..=last_column].fill(apply_style(ACCENT, '█'));
    }
    match marker {
        Some(Marker::Threshold(threshold)) => {
            cells[find_column(threshold)] = apply_style(WARNING.bold(), '│');
        }
        Some(Marker::Sample(sample)) => {
            let column = find_column(sample).clamp(first_column, last_column);
            cells[column] = apply_style(WARNING.bold(), '●');
        }
        None => {}
    }
    cells.concat()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::style::strip_styles;

    #[test]
    fn partition_covers_every_rank_and_isolates_those_beside_the_truncation_line() {
        let tokens: Vec<usize> = (0..100).collect();
        let rows = TokenRows {
            kept_count: Some(40),
            ..TokenRows::new(&tokens)
        };
        let expected = [0..1, 1..2, 2..39, 39..40, 40..41, 41..100];
        assert_eq!(rows.partition_ranks(6), expected);
    }

    #[test]
    fn cdf_interval_fills_a_column_unless_it_is_empty() {
        let render = |interval| strip_styles(&render_cdf_interval(interval, None, 4));
        assert_eq!(render(0.25..0.75), "·██·");
        assert_eq!(render(0.999..1.0), "···█");
        assert_eq!(render(0.5..0.5), "····");
    }
}
