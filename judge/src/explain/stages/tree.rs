//! Renders a beam search as a tree that includes the path of greedy decoding.

use std::collections::BTreeMap;

use decoding_reference::Beam;
use itertools::Itertools;
use judge_core::format::{format_number, format_plural};

use crate::explain::table::render_table;
use crate::style::{ACCENT, DIM, ERROR, SUCCESS, WARNING, apply_style};

const MAX_PRUNED_NODES_PER_DEPTH: usize = 2;
const MAX_TREE_ROWS: usize = 60;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum BeamStatus {
    Kept,
    Pooled,
    Pruned,
    /// A node of the greedy path whose parent the search did not extend.
    Unexplored,
}

impl BeamStatus {
    pub(super) fn render_label(self) -> String {
        match self {
            Self::Kept => apply_style(SUCCESS, "kept"),
            Self::Pooled => apply_style(ACCENT, "pooled"),
            Self::Pruned => apply_style(ERROR, "pruned"),
            Self::Unexplored => apply_style(DIM, "lost"),
        }
    }
}

struct Node {
    log_prob_sum: f64,
    status: BeamStatus,
    is_on_greedy_path: bool,
}

pub(super) struct SearchTree<'a> {
    nodes_by_tokens: BTreeMap<Vec<usize>, Node>,
    pruned_counts_by_depth: BTreeMap<usize, usize>,
    answer: &'a [Beam],
}

impl<'a> SearchTree<'a> {
    pub(super) fn new(answer: &'a [Beam]) -> Self {
        Self {
            nodes_by_tokens: BTreeMap::new(),
            pruned_counts_by_depth: BTreeMap::new(),
            answer,
        }
    }

    /// Pruned candidates must be added in descending order of score. A finished beam is a
    /// candidate in every later step, and its last `status` replaces the earlier ones.
    pub(super) fn add_candidate(
        &mut self,
        tokens: &[usize],
        log_prob_sum: f64,
        status: BeamStatus,
    ) {
        if status == BeamStatus::Pruned && !self.nodes_by_tokens.contains_key(tokens) {
            let pruned_count = self.pruned_counts_by_depth.entry(tokens.len()).or_default();
            if *pruned_count == MAX_PRUNED_NODES_PER_DEPTH {
                return;
            }
            *pruned_count += 1;
        }
        let node = Node {
            log_prob_sum,
            status,
            is_on_greedy_path: false,
        };
        self.nodes_by_tokens.insert(tokens.to_vec(), node);
    }

    /// Must be called after all candidates are added, with prefixes of increasing length.
    pub(super) fn add_greedy_prefix(&mut self, tokens: &[usize], log_prob_sum: f64) {
        if let Some(node) = self.nodes_by_tokens.get_mut(tokens) {
            node.is_on_greedy_path = true;
            return;
        }
        let status = match self.nodes_by_tokens.get(&tokens[..tokens.len() - 1]) {
            Some(parent) if parent.status != BeamStatus::Kept => BeamStatus::Unexplored,
            _ => BeamStatus::Pruned,
        };
        let node = Node {
            log_prob_sum,
            status,
            is_on_greedy_path: true,
        };
        self.nodes_by_tokens.insert(tokens.to_vec(), node);
    }

    pub(super) fn render_lines(
        &self,
        root_label: &str,
        format_token: impl Fn(usize) -> String,
    ) -> Vec<String> {
        let mut rows = Vec::new();
        self.append_descendant_rows(&[], "", &format_token, &mut rows);
        let omitted_count = self.nodes_by_tokens.len() - rows.len();
        let mut lines = render_table(&[root_label, "sum"], rows);
        if omitted_count > 0 {
            let omitted_lines = format_plural(omitted_count, "more line");
            lines.push(apply_style(DIM, format!("  … and {omitted_lines}")));
        }
        lines
    }

    fn append_descendant_rows(
        &self,
        parent: &[usize],
        indent: &str,
        format_token: &impl Fn(usize) -> String,
        rows: &mut Vec<Vec<String>>,
    ) {
        let children = self
            .nodes_by_tokens
            .range(parent.to_vec()..)
            .take_while(|(tokens, _)| tokens.starts_with(parent))
            .filter(|(tokens, _)| tokens.len() == parent.len() + 1)
            .sorted_by(|(_, a), (_, b)| b.log_prob_sum.total_cmp(&a.log_prob_sum));
        let child_count = children.len();
        for (index, (tokens, node)) in children.enumerate() {
            if rows.len() == MAX_TREE_ROWS {
                return;
            }
            let (connector, child_indent) = if index + 1 == child_count {
                ("└─ ", "   ")
            } else {
                ("├─ ", "│  ")
            };
            let prefix = apply_style(DIM, format!("{indent}{connector}"));
            rows.push(vec![
                prefix + &format_token(tokens[parent.len()]),
                format_number(node.log_prob_sum),
                node.status.render_label(),
                self.render_annotations(tokens, node),
            ]);
            self.append_descendant_rows(
                tokens,
                &format!("{indent}{child_indent}"),
                format_token,
                rows,
            );
        }
    }

    fn render_annotations(&self, tokens: &[usize], node: &Node) -> String {
        let mut annotations = Vec::new();
        if let Some(rank) = self.answer.iter().position(|beam| beam.tokens == tokens) {
            annotations.push(apply_style(SUCCESS.bold(), format!("answer {}", rank + 1)));
        }
        if node.is_on_greedy_path {
            annotations.push(apply_style(WARNING, "◂ greedy"));
        }
        annotations.join(" ")
    }
}
