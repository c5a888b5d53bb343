//! The snippet for an existing function. It calls the function through the driver's adapter, which
//! alone knows the containers, the stub model and the constructor that the judge used.

use std::path::PathBuf;

use judge_core::binding::{Binding, BindingCheck, RandomSource};
use judge_core::evaluator::Trigger;
use judge_core::format::escape_to_one_line;
use judge_core::language::Language;
use judge_driver::Value;
use serde_json::json;

use super::python::{NUMPY, render_forced_word, render_output};
use super::{Snippet, format_list};

/// Leaves room for the indentation and the quotation marks in a line of 80 columns.
const JSON_LINE_WIDTH: usize = 68;

pub(crate) struct BoundCall<'a> {
    /// `function` or `Class.method`.
    pub target_name: &'a str,
    /// The installed module that defines the target.
    pub module: Option<&'a str>,
    pub binding: &'a Binding,
    pub check: &'a BindingCheck,
    /// Holds the `decoding_katas` package.
    pub driver_directory: PathBuf,
}

pub(super) fn render_lines(snippet: &Snippet, call: &BoundCall) -> Vec<String> {
    let root_name = call.target_name.split('.').next().unwrap_or_default();
    let root_name = escape_to_one_line(root_name);
    let mut lines = vec![
        format!("# Paste this where `{root_name}` is defined or imported, and run it with Python."),
        "if __name__ == \"__main__\":".to_owned(),
        "    import sys".to_owned(),
        String::new(),
        format!(
            "    sys.path.insert(0, {})",
            format_string(&call.driver_directory.to_string_lossy())
        ),
        "    import numpy as np".to_owned(),
        "    from decoding_katas.driver import replay".to_owned(),
    ];
    if let Some(module) = call.module {
        lines.push(format!("    from {module} import {root_name}"));
    }
    lines.extend([
        String::new(),
        "    # This converts the arguments and the result as the judge does.".to_owned(),
        "    bound_function = replay.BoundFunction(".to_owned(),
        format!("        {root_name},"),
    ]);
    lines.extend(render_request(snippet, call));
    lines.extend(["    )".to_owned(), String::new()]);
    lines.extend(render_case(snippet, call));
    lines.extend(render_output(snippet));
    lines
}

/// Renders the JSON that `replay.BoundFunction` takes, as adjacent string literals.
fn render_request(snippet: &Snippet, call: &BoundCall) -> Vec<String> {
    let params = snippet.kata.signature().params;
    let request = json!({
        "binding": call.binding,
        "check": call.check,
        "parameters": params.iter().map(|param| param.name).collect::<Vec<_>>(),
    });
    let mut parts = vec![String::new()];
    for item in request.to_string().split_inclusive(',') {
        match parts.last_mut() {
            Some(part) if part.len() + item.len() <= JSON_LINE_WIDTH => *part += item,
            _ => parts.push(item.to_owned()),
        }
    }
    let literals = parts.iter().map(|part| format_string(part));
    literals.map(|text| format!("        {text}")).collect()
}

fn render_case(snippet: &Snippet, call: &BoundCall) -> Vec<String> {
    let mut lines = vec!["    def debug_case(seed=0):".to_owned()];
    let mut arguments = Vec::new();
    for (param, value) in snippet.reproduction.input.arguments() {
        let name = param.name;
        arguments.push(name.to_owned());
        let Value::Model(model) = value else {
            lines.extend(NUMPY.render_binding(name, value));
            continue;
        };
        lines.extend(NUMPY.render_rows("log_probs", &model.rows));
        lines.push(format!(
            "        {name} = replay.create_model(log_probs, memory={}, weight={}, step={})",
            model.memory, model.weight, model.step
        ));
    }
    arguments.push("seed=seed".to_owned());
    if let Trigger::ForcedWord(word) = snippet.reproduction.trigger {
        match call.binding.rng {
            // The word that torch needs depends on how the function draws.
            RandomSource::TorchGenerator | RandomSource::TorchGlobal => {
                lines.extend(render_forced_word(word, Language::Torch));
            }
            _ => arguments.push(format!("word={word:#x}")),
        }
    }
    let prefix = "        return bound_function(";
    lines.extend([
        format_list(prefix, arguments.into_iter(), ")"),
        String::new(),
    ]);
    lines
}

/// Returns a Python literal of `text` that has only printable ASCII characters.
fn format_string(text: &str) -> String {
    let mut literal = String::from("'");
    for character in text.chars() {
        match character {
            '\'' | '\\' => literal.extend(['\\', character]),
            ' '..='~' => literal.push(character),
            _ => literal += &format!("\\U{:08x}", u32::from(character)),
        }
    }
    literal + "'"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn string_literal_escapes_quotes_backslashes_and_control_characters() {
        assert_eq!(
            format_string("C:\\é'\n\"\x1b"),
            r#"'C:\\\U000000e9\'\U0000000a"\U0000001b'"#
        );
    }
}
