//! `judge bench`. No assertion depends on a measured duration.

use crate::support::Language::{Python, Rust};
use crate::support::{CommandOutput, Language, TestDirectory, get_worked_solution, patch_solution};

fn run_bench(kata: &str, language: Language, source: &str, flags: &[&str]) -> CommandOutput {
    let directory = TestDirectory::new();
    directory.write_file(&format!("{kata}.{}", language.extension()), source);
    directory.run_judge(&[&["bench", kata], flags].concat())
}

fn bench_worked_solution(kata: &str, language: Language) -> CommandOutput {
    let source = get_worked_solution(kata, language);
    run_bench(kata, language, source, &[])
}

#[test]
#[ignore = "slow: runs two complete benchmarks"]
fn three_implementations_are_charted_at_three_sizes() {
    for (kata, language) in [("top_k", Rust), ("beam_search", Python)] {
        let output = bench_worked_solution(kata, language);
        assert_eq!(output.exit_code, Some(0), "{output:#?}");
        for size in ["V = 1,000", "V = 50,257, real GPT-2", "V = 128,000"] {
            assert!(output.stdout.contains(size), "{}", output.stdout);
        }
        for name in ["yours", "worked solution", "reference crate"] {
            let is_matching_bar =
                |line: &&str| line.starts_with(&format!("    {name} ")) && line.contains("s  ");
            assert_eq!(
                output.stdout.lines().filter(is_matching_bar).count(),
                3,
                "{}",
                output.stdout
            );
        }
        assert!(output.stdout.lines().all(|line| line.chars().count() <= 80));
    }
}

#[test]
fn kata_without_a_vocabulary_reports_history_length() {
    let stdout = bench_worked_solution("no_repeat_ngram", Python).stdout;
    assert!(
        stdout.contains("history of 1,000 tokens") && stdout.contains("plays no part"),
        "{stdout}"
    );
}

#[test]
fn timeout_is_reported_with_exit_code_0() {
    let infinite_loop_edit = (
        "return int(",
        "while len(logits) > 1000: pass\n    return int(",
    );
    let limits = ["--call-seconds=0.5", "--large-call-seconds=0.5"];
    let output = run_bench(
        "greedy",
        Python,
        &patch_solution("greedy", Python, &[infinite_loop_edit]),
        &limits,
    );
    assert_eq!(output.exit_code, Some(0), "{output:#?}");
    assert!(output.stdout.contains("ran out of time") && !output.stdout.contains("128,000"));
}

#[test]
fn unmeasurable_solution_reports_the_cause() {
    for (body, expected) in [
        ("raise NotImplementedError", "nothing to time yet"),
        ("return (", "SyntaxError"),
        ("return logits[5000]", "IndexError"),
    ] {
        let output = run_bench(
            "greedy",
            Python,
            &format!("def greedy(logits): {body}"),
            &[],
        );
        assert!(
            output.exit_code == Some(1) && output.stdout.contains(expected),
            "{output:#?}"
        );
    }
    let output = TestDirectory::new().run_judge(&["bench", "greedy"]);
    assert!(output.exit_code == Some(2) && output.stderr.contains("judge bench greedy FILE"));
}
