//! Converts IPython's syntax to plain Python for analysis. The driver receives the original text.

use std::sync::LazyLock;

use itertools::Itertools;
use judge_core::language::Language;
use regex_lite::Regex;

use super::tree::SyntaxTree;

const COLAB_MARKER: &str = "# Commented out IPython magic to ensure Python compatibility.";
/// The cell magics whose body runs in the notebook's namespace.
const TRANSPARENT_CELL_MAGICS: [&str; 3] = ["%%time", "%%capture", "%%prun"];

/// `%magic`, `!command`, `name = !command`, `name?`, and `pip` without its `%`.
static IPYTHON_LINE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(\w+ *= *)?(%+\w|![^=])|^\?|^[\w.]+\?+$|^(pip|conda) \w")
        .expect("a valid pattern")
});

/// Converts a `.py` file, which may be Colab's export of a notebook. Line numbers do not change.
pub(crate) fn convert_script(source: &str) -> String {
    let script = restore_colab_cells(source);
    let may_hold_magics = script.lines().any(|line| {
        let line = line.trim_start();
        line.starts_with(['%', '!']) || line.starts_with("pip ")
    });
    if may_hold_magics && has_syntax_error(&script) {
        return remove_ipython_lines(&script);
    }
    script
}

/// Converts a notebook's cell. The result is empty if the cell cannot define anything.
pub(crate) fn convert_cell(source: &str) -> String {
    let first_line = source.lines().find(|line| !line.trim().is_empty());
    let first_line = first_line.unwrap_or_default();
    if first_line.starts_with("%%") && !is_transparent_magic(first_line) {
        return String::new();
    }
    // IPython removes the first line's indentation from the whole cell.
    let indentation = get_indentation(first_line);
    let script = source
        .lines()
        .map(|line| line.strip_prefix(indentation).unwrap_or(line))
        .join("\n");
    if !has_syntax_error(&script) {
        return script;
    }
    let script = remove_ipython_lines(&script);
    // A syntax error, such as an open bracket, could hide the functions of later cells.
    if !script.contains("def ") && has_syntax_error(&script) {
        return String::new();
    }
    script
}

/// Uncomments the body of each `%%time` cell, which Colab's export comments out.
fn restore_colab_cells(source: &str) -> String {
    let mut lines = Vec::new();
    let mut is_in_body = false;
    for line in source.split('\n') {
        if is_in_body && let Some(code) = line.strip_prefix('#') {
            lines.push(code.strip_prefix(' ').unwrap_or(code));
            continue;
        }
        is_in_body = lines.last() == Some(&COLAB_MARKER)
            && line.strip_prefix("# ").is_some_and(is_transparent_magic);
        lines.push(line);
    }
    lines.join("\n")
}

fn remove_ipython_lines(source: &str) -> String {
    let mut script = String::new();
    let mut is_continuation = false;
    for line in source.lines() {
        if is_continuation {
            is_continuation = line.ends_with('\\');
        } else if IPYTHON_LINE.is_match(line.trim()) {
            script.extend([get_indentation(line), "pass"]);
            is_continuation = line.ends_with('\\');
        } else {
            script.push_str(line);
        }
        script.push('\n');
    }
    script
}

fn is_transparent_magic(line: &str) -> bool {
    let name = line.split_whitespace().next();
    name.is_some_and(|name| TRANSPARENT_CELL_MAGICS.contains(&name))
}

fn get_indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

fn has_syntax_error(source: &str) -> bool {
    SyntaxTree::parse(source, Language::Python).is_none_or(|tree| tree.root().has_error())
}
