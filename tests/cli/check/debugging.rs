//! `judge check --case` and `--snippet`.

use std::process::Command;

use crate::support::{CommandOutput, TestDirectory, assert_contains, get_numpy_python};

/// Drops the token that crosses `top_p`.
const NUCLEUS_FILTER: &str = "import numpy as np

class NucleusFilter:
    def __init__(self, top_p):
        self.top_p = top_p

    def __call__(self, logits):
        print('size', len(logits))
        weights = np.exp(logits - logits.max())
        order = np.argsort(-weights)
        is_removed = np.cumsum(weights[order] / weights.sum()) > self.top_p
        is_removed[0] = False
        return np.where(is_removed[order.argsort()], -np.inf, logits)
";

/// Gives the model only the first of the new tokens.
const DECODING_LOOP: &str = "import numpy as np

def greedy_decode(model, prompt, max_new_tokens):
    tokens = list(prompt)
    for _ in range(max_new_tokens):
        tokens.append(int(np.argmax(model(tokens[: len(prompt) + 1]))))
    return tokens
";

/// Returns a token outside the vocabulary if the uniform number is just below 1.
const SAMPLER: &str = "import numpy as np

def sample(probs):
    uniform = np.random.random()
    if uniform > 0.9999999:
        return 99999
    return int(np.searchsorted(np.cumsum(probs), uniform * probs.sum(), side='right'))
";

/// Appends the snippet to `source`, runs that file without the judge, and returns what it printed.
fn run_snippet(source: &str, flags: &[&str]) -> String {
    let directory = TestDirectory::new();
    directory.write_file("code.py", source);
    let mut judge = directory.build_command(&["check", "code.py", "--seed=1", "--snippet"]);
    let snippet = CommandOutput::capture(judge.args(flags));
    assert_eq!(snippet.exit_code, Some(1), "{snippet:#?}");
    directory.write_file("debug.py", source.to_owned() + &snippet.stdout);
    let mut python = Command::new(get_numpy_python());
    let output = CommandOutput::capture(python.arg(directory.path().join("debug.py")));
    assert_eq!(output.exit_code, Some(0), "{snippet:#?} {output:#?}");
    output.stdout
}

#[test]
fn snippet_calls_a_method_with_its_own_arguments() {
    let output = run_snippet(NUCLEUS_FILTER, &[]);
    for expected in ["argument  top_p = ", "argument  logits = array([", "-inf"] {
        assert_contains(&output, expected);
    }
}

#[test]
fn snippet_of_a_loop_repeats_the_wrong_tokens() {
    let directory = TestDirectory::new();
    directory.write_file("code.py", DECODING_LOOP);
    let result = super::run_check(&directory, &["code.py"], false).remove(0);
    let [expected, actual] = ["expected", "got"].map(|key| &result["smallest"][key]);
    let [expected, actual] = [expected, actual].map(|value| value.as_str().unwrap());
    assert_ne!(expected, actual);
    let output = run_snippet(DECODING_LOOP, &[]);
    assert_contains(&output, &format!("expected  {expected}\n"));
    assert_contains(&output, &format!("yours     {actual}\n"));
}

#[test]
fn snippet_forces_the_word_of_the_global_generator() {
    let output = run_snippet(SAMPLER, &["--case=just below 1"]);
    assert_contains(&output, "yours     99999\n");
}

#[test]
fn single_check_shows_the_output_of_one_call() {
    let directory = TestDirectory::new();
    directory.write_file("code.py", NUCLEUS_FILTER);
    let output =
        directory.run_judge(&["check", "code.py", "--case=top_p: the same answer a second"]);
    assert_eq!(output.exit_code, Some(0), "{output:#?}");
    assert_contains(&output.stdout, "1 of 1 passed");
    assert_eq!(output.stdout.matches("│ size ").count(), 1, "{output:#?}");

    let output = directory.run_judge(&["check", "code.py", "--case=no such name"]);
    assert_eq!(output.exit_code, Some(2), "{output:#?}");
    assert_contains(&output.stderr, "code.py:NucleusFilter");
    assert_contains(
        &output.stderr,
        "determinism  pipeline: the same answer a second time",
    );
}
