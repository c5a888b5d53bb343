//! The snippet for NumPy and torch: a block that runs only when the file is the main program.

use judge_core::evaluator::Trigger;
use judge_core::language::Language;
use judge_driver::{Model, Value};
use judge_runner::syntax::Outline;

use super::{Snippet, format_float, format_list, format_transition};

/// The inverse of PCG64's multiplier, modulo 2^128.
const PCG64_INVERSE_MULTIPLIER: u128 = 0x07DD_A22B_9397_9860_98AB_C8B0_716E_AC8D;

/// The text that differs between the array libraries.
pub(super) struct ArrayLibrary {
    import: &'static str,
    array_prefix: &'static str,
    array_suffix: &'static str,
    infinity: &'static str,
    nan: &'static str,
    copy_method: &'static str,
    generator: &'static str,
}

pub(super) const NUMPY: ArrayLibrary = ArrayLibrary {
    import: "import numpy as np",
    array_prefix: "np.array([",
    array_suffix: "])",
    infinity: "np.inf",
    nan: "np.nan",
    copy_method: "copy",
    generator: "np.random.default_rng(seed)",
};

const TORCH: ArrayLibrary = ArrayLibrary {
    import: "import torch",
    array_prefix: "torch.tensor([",
    array_suffix: "], dtype=torch.float64)",
    infinity: "torch.inf",
    nan: "torch.nan",
    copy_method: "clone",
    generator: "torch.Generator().manual_seed(seed)",
};

pub(super) fn render_lines(snippet: &Snippet) -> Vec<String> {
    let language = snippet.file.language;
    let library = if language == Language::Torch {
        TORCH
    } else {
        NUMPY
    };
    let is_sampler = snippet.kata.is_sampler();
    let trigger = snippet.reproduction.trigger;
    let mut lines = vec![
        "# Paste this at the end of your file or in a new cell, and run it with Python.".to_owned(),
        "if __name__ == \"__main__\":".to_owned(),
        format!("    {}", library.import),
        String::new(),
        format!(
            "    def debug_case({}):",
            if is_sampler { "seed=0" } else { "" }
        ),
    ];
    for (param, value) in snippet.reproduction.input.arguments() {
        lines.extend(library.render_binding(param.name, value));
    }
    if is_sampler {
        lines.push(format!("        rng = {}", library.generator));
    }
    if let Trigger::ForcedWord(word) = trigger {
        lines.extend(render_forced_word(word, language));
    }
    if let Trigger::ModifiedArgument(name) = trigger {
        lines.extend([
            format!("        print(\"before   \", {name})"),
            render_call(snippet, "        "),
            format!("        print(\"after    \", {name})"),
            String::new(),
            "    debug_case()".to_owned(),
        ]);
        return lines;
    }
    lines.extend([render_call(snippet, "        return "), String::new()]);
    lines.extend(render_output(snippet));
    lines
}

impl ArrayLibrary {
    pub(super) fn render_binding(&self, name: &str, value: &Value) -> Vec<String> {
        let assignment = format!("        {name} = ");
        match value {
            Value::Number(number) => vec![assignment + &self.format_number(*number)],
            Value::Count(count) | Value::Optional(Some(count)) => {
                vec![format!("{assignment}{count}")]
            }
            Value::Optional(None) => vec![assignment + "None"],
            Value::Vector(vector) => {
                let prefix = assignment + self.array_prefix;
                vec![self.format_vector(&prefix, vector, self.array_suffix)]
            }
            Value::Tokens(tokens) => {
                let items = tokens.iter().map(usize::to_string);
                vec![format_list(&(assignment + "["), items, "]")]
            }
            Value::Rows(rows) => self.render_rows(name, rows),
            Value::Model(model) => self.render_model(name, model),
        }
    }

    pub(super) fn render_rows(&self, name: &str, rows: &[Vec<f64>]) -> Vec<String> {
        let mut lines = vec![format!("        {name} = {}", self.array_prefix)];
        for row in rows {
            lines.push(self.format_vector("            [", row, "],"));
        }
        lines.push(format!("        {}", self.array_suffix));
        lines
    }

    fn render_model(&self, name: &str, model: &Model) -> Vec<String> {
        let mut lines = self.render_rows("log_probs", &model.rows);
        lines.extend([
            String::new(),
            format!("        def {name}(context):"),
            "            state = 0".to_owned(),
            "            for token in context:".to_owned(),
            format!("                state = {}", format_transition(model)),
            format!("            return log_probs[state].{}()", self.copy_method),
            String::new(),
        ]);
        lines
    }

    fn format_number(&self, number: f64) -> String {
        format_float(number, self.infinity, self.nan)
    }

    fn format_vector(&self, prefix: &str, vector: &[f64], suffix: &str) -> String {
        let items = vector.iter().map(|number| self.format_number(*number));
        format_list(prefix, items, suffix)
    }
}

pub(super) fn render_forced_word(word: u64, language: Language) -> Vec<String> {
    if language == Language::Torch {
        let uniform = (word >> 11) as f64 / (1_u64 << 53) as f64;
        return vec![
            "        # No seed shows this failure. In the debugger, set your first".to_owned(),
            format!("        # uniform number to {uniform:?}."),
        ];
    }
    // With an increment of 1 the next state is `word`, and a state below 2^64 is its own output.
    let state = u128::from(word)
        .wrapping_sub(1)
        .wrapping_mul(PCG64_INVERSE_MULTIPLIER);
    vec![
        format!("        # This state makes the first random word {word:#x}."),
        "        state = rng.bit_generator.state".to_owned(),
        format!("        state[\"state\"] = {{\"state\": {state:#x}, \"inc\": 1}}"),
        "        rng.bit_generator.state = state".to_owned(),
    ]
}

/// An argument is passed by keyword if the function has its name at another index. So is `rng`,
/// which may be keyword-only, and every argument after a keyword.
fn render_call(snippet: &Snippet, prefix: &str) -> String {
    let signature = snippet.kata.signature();
    let outline = Outline::parse(&snippet.file.source, snippet.file.language);
    let function = outline.find_function(signature.function);
    let own_names = function.map_or(&[][..], |function| &function.params);
    let mut arguments = Vec::new();
    let mut uses_keywords = false;
    for (index, name) in signature.list_parameter_names().into_iter().enumerate() {
        let own_index = own_names.iter().position(|own_name| own_name == name);
        uses_keywords |= own_index.is_some_and(|own_index| own_index != index || name == "rng");
        if uses_keywords {
            arguments.push(format!("{name}={name}"));
        } else {
            arguments.push(name.to_owned());
        }
    }
    let receiver = match function {
        Some(function) if function.is_solution_method => "Solution().",
        _ => "",
    };
    let prefix = format!("{prefix}{receiver}{}(", signature.function);
    format_list(&prefix, arguments.into_iter(), ")")
}

/// Returns the lines that call `debug_case` and print its results.
pub(super) fn render_output(snippet: &Snippet) -> Vec<String> {
    let is_sampler = snippet.draws_tokens();
    let trigger = snippet.reproduction.trigger;
    if trigger == Trigger::Repetition {
        let call = if is_sampler {
            "debug_case(seed) for seed"
        } else {
            "debug_case() for _"
        };
        return vec![
            "    print(\"expected  two equal lines\")".to_owned(),
            "    for _ in range(2):".to_owned(),
            format!("        print(\"yours    \", *[{call} in range(10)])"),
        ];
    }
    let mut lines = Vec::new();
    for literal in snippet.list_expected_literals() {
        lines.push(format!("    print({literal})"));
    }
    if !is_sampler || trigger != Trigger::Call {
        lines.push("    print(\"yours    \", debug_case())".to_owned());
        return lines;
    }
    let draw_count = snippet.compute_draw_count();
    lines.extend([
        format!("    answers = [str(debug_case(seed)) for seed in range({draw_count})]"),
        "    for answer in sorted(set(answers)):".to_owned(),
        format!(
            "        print(f\"yours     {{answer}}: {{answers.count(answer)}} of {draw_count}\")"
        ),
    ]);
    lines
}
