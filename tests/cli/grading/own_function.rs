//! An assignment that names a function of the course's own, and `judge verify`.

use super::{
    assert_judge_error, assert_success, create_class_directory, grade_class, list_totals,
    run_grade_command,
};
use crate::support::{assert_contains, assert_not_contains};

const DRAFT: &str = "[[katas]]
name = 'top_p'
credit = { nucleus-drops-crossing = 7.5 }
function = 'topp'
";

const HIDDEN_CASE: &str = "
[[katas.cases]]
name = 'secret'
hidden = true
probs = { size = 37, shape = 'zipf' }
p = 0.6
";

const SOLUTION: &str = "import numpy as np

def topp(next_token_logits, p):
    \"\"\"Returns logits of shape [batch, vocab], with -inf outside each row's nucleus.\"\"\"
    weights = np.exp(next_token_logits - next_token_logits.max(axis=1, keepdims=True))
    order = np.argsort(-weights, axis=1)
    ranked = np.take_along_axis(weights / weights.sum(axis=1, keepdims=True), order, axis=1)
    is_removed = ranked.cumsum(axis=1) - ranked >= p
    is_removed[:, 0] = False
    mask = np.take_along_axis(is_removed, order.argsort(axis=1), axis=1)
    return np.where(mask, -np.inf, next_token_logits)
";

#[test]
fn binding_that_verify_prints_grades_every_student_alike() {
    let insert_statement = |statement: &str| {
        SOLUTION.replace("    weights =", &format!("    {statement}\n    weights ="))
    };
    let directory = create_class_directory(&[
        (
            "student_1/hw.py",
            &SOLUTION.replace("next_token_", "").replace(">= p", "> p"),
        ),
        (
            "student_2/hw.py",
            &SOLUTION.replace(" - ranked >= p", " > p"),
        ),
        (
            "student_3/hw.py",
            &insert_statement("assert len(next_token_logits) == 1"),
        ),
        (
            "student_4/hw.py",
            &insert_statement("assert next_token_logits.shape[1] != 37, 'secret'"),
        ),
        ("student_5/hw.py", &insert_statement("raise KeyError")),
        (
            "student_6/hw.py",
            "def topp(next_token_logits, p):\n    pass\ndef topk(x, k):\n    return x",
        ),
        (
            "student_7/hw.py",
            "def topp(next_token_logits, p, table):\n    return table.lookup(p)",
        ),
    ]);
    directory.write_file("solution.py", SOLUTION);
    directory.write_file("week.toml", format!("{DRAFT}{HIDDEN_CASE}"));
    assert_judge_error(
        run_grade_command(&directory, &["--assignment=week.toml"]),
        "judge verify",
    );

    let arguments = ["verify", "week.toml", "solution.py", "--seed=1"];
    let output = directory.run_judge(&arguments);
    assert_eq!(output.exit_code, Some(1), "{output:#?}");
    let lines = output
        .stdout
        .lines()
        .filter(|line| line.starts_with("binding."));
    let binding = lines.collect::<Vec<_>>().join("\n");
    directory.write_file("week.toml", format!("{DRAFT}{binding}{HIDDEN_CASE}"));
    assert_success(directory.run_judge(&arguments));

    let results = grade_class(&directory, &["--assignment=week.toml", "--seed=1"]);
    let zero = Some(0.0);
    assert_eq!(
        list_totals(&results),
        [Some(10.0), Some(7.5), zero, zero, zero, zero, None]
    );
    assert_contains(
        &directory.read_file("out/feedback/student_3.txt"),
        "single-row",
    );
    let feedback = directory.read_file("out/feedback/student_4.txt");
    assert_contains(&feedback, "hidden case 1");
    assert_not_contains(&feedback, "secret");

    let run_single_check = |name: &str| {
        let arguments = ["run", "top_p", "class/student_4/hw.py", "--case", name];
        directory.run_judge(&[&arguments[..], &["--assignment=week.toml"]].concat())
    };
    assert_judge_error(run_single_check("secret"), "no check has `secret`");
    let output = assert_success(run_single_check("top_p: the same answer a second time"));
    assert_contains(&output.stdout, "replay.BoundFunction(");

    assert_success(directory.run_judge(&["init", "--assignment=week.toml"]));
    assert_contains(
        &directory.read_file("week/top_p.py"),
        "def topp(next_token_logits, p):",
    );
}

#[test]
fn verify_fails_if_the_solution_fails_a_hidden_case() {
    let directory = create_class_directory(&[("hw.py", super::FAILS_ON_37_LOGITS)]);
    directory.write_file("week.toml", super::build_assignment_with_case(true));
    let output = directory.run_judge(&["verify", "week.toml", "class"]);
    assert_eq!(output.exit_code, Some(1));
    assert_contains(&output.stdout, "a secret peak");
    assert_contains(&output.stdout, "Not ready: greedy.");
}

#[test]
fn defect_that_only_a_probe_shows_fails_in_grading_and_in_check() {
    let source = "import numpy as np
def decode(model, prompt, max_new_tokens, block_size=256):
    tokens = list(prompt)
    for _ in range(max_new_tokens):
        tokens = tokens[-block_size:]
        tokens.append(int(np.argmax(model(tokens))))
    return tokens
";
    let directory = create_class_directory(&[("student_1/hw.py", source)]);
    let assignment = "[[katas]]
name = 'greedy_decode'
function = 'decode'
binding.algorithms = ['greedy']
binding.container = 'numpy'
binding.conventions = ['includes-prompt']
binding.dtype = 'float64'
binding.input = 'logits'
binding.parameters = ['model', 'prompt', 'max_new_tokens', 'context_length=block_size']
binding.rank = 1
";
    directory.write_file("week.toml", assignment);
    let results = grade_class(&directory, &["--assignment=week.toml", "--seed=1"]);
    assert_eq!(list_totals(&results), [Some(0.0)]);
    let check_output = directory.run_judge(&["check", "class/student_1/hw.py", "--seed=1"]);
    assert_eq!(check_output.exit_code, Some(1), "{check_output:#?}");
    let feedback = directory.read_file("out/feedback/student_1.txt");
    for text in [feedback, check_output.stdout] {
        assert_contains(&text, "✗ boundaries  a trial call beyond the kata's inputs");
    }
}
