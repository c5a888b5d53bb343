//! Verdicts and messages for solutions that fail to compile, crash or exceed a limit.

use crate::support::Language::{Python, Rust};
use crate::support::Verdict::{CompileError, Crash, NotStarted, Timeout};
use crate::support::{
    ANSWERS_TAG, DONE_TAG, Language, Report, Status, TestDirectory, Verdict, get_starter,
    patch_solution, render_report,
};

const SHORT_TIMEOUT_FLAGS: &[&str] = &["--call-seconds=0.2", "--large-call-seconds=0.2"];

/// Returns a `greedy` whose body is on line 2.
fn build_greedy_source(language: Language, body: &str) -> String {
    match language {
        Rust => format!("pub fn greedy(logits: &[f64]) -> usize {{\n    {body}\n}}\n"),
        _ => format!("def greedy(logits):\n    {body}\n"),
    }
}

fn judge_greedy(language: Language, source: &str, flags: &[&str]) -> Report {
    TestDirectory::new().judge_source("greedy", language, source, flags)
}

fn judge_greedy_body(language: Language, body: &str, flags: &[&str]) -> Report {
    judge_greedy(language, &build_greedy_source(language, body), flags)
}

/// Asserts the verdict and that the rendered report contains `phrases`. Returns it as one line.
#[track_caller]
fn assert_report(report: &Report, verdict: Verdict, phrases: &[&str]) -> String {
    let text = render_report(report);
    assert_eq!(report.verdict, verdict, "{text}");
    let single_line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for phrase in phrases {
        assert!(
            single_line.contains(phrase),
            "expected {phrase:?} in\n{text}"
        );
    }
    single_line
}

#[test]
fn unmodified_starter_is_not_started() {
    for language in [Rust, Python] {
        let starter = get_starter("greedy", language);
        assert_report(
            &judge_greedy(language, starter, &[]),
            NotStarted,
            &["judge show greedy"],
        );
    }
}

#[test]
fn compile_error_reports_the_source_line() {
    for (language, body, location) in [
        (Rust, "\"zero\"", "greedy.rs:2:5"),
        (Python, "return (0", "greedy.py:2"),
    ] {
        let report = judge_greedy_body(language, body, &[]);
        let text = assert_report(&report, CompileError, &[location]);
        assert_eq!(report.line, Some(2));
        assert!(
            !text.contains("judge_") && !text.contains("judged_"),
            "{text}"
        );
    }
}

#[test]
fn wrong_name_or_signature_reports_the_expected_signature() {
    let rust_signature = "pub fn greedy(logits: &[f64]) -> usize";
    let python_signature = "def greedy(logits):";
    for (language, source, phrases) in [
        (
            Rust,
            "pub fn gredy(l: &[f64]) -> usize { 0 }",
            [rust_signature, "Rename `gredy`"],
        ),
        (
            Rust,
            "pub fn greedy(l: &[f32]) -> u8 { 0 }",
            [rust_signature, "greedy(l: &[f32]) -> u8"],
        ),
        (Rust, "", [rust_signature, "has no function `greedy`"]),
        (
            Python,
            "def argmax(logits): return 0",
            [python_signature, "Rename `argmax`"],
        ),
        (
            Python,
            "def greedy(a, b): return 0",
            [python_signature, "Yours takes (a, b)"],
        ),
    ] {
        assert_report(&judge_greedy(language, source, &[]), CompileError, &phrases);
    }
}

#[test]
fn unavailable_crate_or_file_gets_advice() {
    for (language, source, advice) in [
        (Rust, "use ndarray::Array1;", "`std` and `rand` 0.10"),
        (Rust, "fn f() { rand::thread_rng(); }", "This is rand 0.10"),
        (
            Rust,
            "fn f(r: &mut impl rand::Rng) { r.gen::<f64>(); }",
            "This is rand 0.10",
        ),
        (Rust, "mod helpers;", "that it declares with `mod`"),
        (
            Rust,
            "include!(\"helpers.rs\");",
            "that it declares with `mod`",
        ),
    ] {
        assert_report(
            &judge_greedy(language, source, &[]),
            CompileError,
            &[advice],
        );
    }
}

#[test]
fn panic_reports_message_and_input_and_remaining_checks_run() {
    let assertion = "assert!(logits.len() != 3, \"not three\"); let mut best";
    let source = patch_solution("greedy", Rust, &[("let mut best", assertion)]);
    let report = judge_greedy(Rust, &source, &[]);
    assert_report(
        &report,
        Crash,
        &["greedy.rs:3", "not three", "logits = [-2.3, -0.4, -1.6]"],
    );
    assert_eq!(report.line, Some(3));
    assert!(
        report
            .checks
            .iter()
            .all(|check| check.status != Status::NotRun)
    );
}

#[test]
fn traceback_has_only_solution_frames() {
    let source = "import numpy as np\ndef helper(x):\n    return np.argmax(x, axis=3)\n\
                  def greedy(logits):\n    return helper(logits)\n";
    let report = judge_greedy(Python, source, &[]);
    assert_report(&report, Crash, &["AxisError", "logits = ["]);
    let message = &report.failures().next().unwrap().message;
    let frames: Vec<&str> = message.lines().skip(1).collect();
    let expected_frames = [
        "  at greedy.py:3: return np.argmax(x, axis=3)",
        "  at greedy.py:5: return helper(logits)",
    ];
    assert_eq!(frames, expected_frames);
}

#[test]
#[ignore = "slow: every call crashes, and most crashes restart the process"]
fn abnormal_exit_reports_crash_and_cause() {
    for (language, body, cause) in [
        (Rust, "greedy(logits) / greedy(logits)", "stack overflow"),
        (Rust, "std::process::exit(0)", "exited with code 0"),
        (Rust, "std::process::abort()", "aborted"),
        (Python, "return greedy(logits)", "RecursionError"),
        (Python, "import sys; sys.exit(0)", "SystemExit"),
        (Python, "import os; os._exit(0)", "exited with code 0"),
        (Python, "return int(input())", "EOFError"),
    ] {
        assert_report(&judge_greedy_body(language, body, &[]), Crash, &[cause]);
    }
}

#[test]
fn checks_continue_after_process_exit() {
    let exit_statement = "if logits.len() == 10 { std::process::exit(3) } let mut best";
    let report = judge_greedy(
        Rust,
        &patch_solution("greedy", Rust, &[("let mut best", exit_statement)]),
        &[],
    );
    assert_report(&report, Crash, &["exited with code 3"]);
    assert_eq!(report.checks[0].status, Status::Failed);
    assert_eq!(report.checks[1].status, Status::Passed);
}

#[test]
fn top_level_script_error_suggests_a_main_guard() {
    let report = judge_greedy(Python, "n = input()\ndef greedy(logits): return n", &[]);
    assert_report(&report, Crash, &["greedy.py:1", "__main__"]);
    assert_eq!(report.line, Some(1));
    let report = judge_greedy(
        Python,
        "n = sum(iter(int, 1))\ndef greedy(logits): return n",
        SHORT_TIMEOUT_FLAGS,
    );
    assert_report(&report, Timeout, &["Loading the file", "__main__"]);
}

#[test]
fn infinite_loop_sleep_and_unbounded_output_time_out() {
    for (language, body) in [
        (Rust, "loop {}"),
        (Rust, "loop { std::thread::park() }"),
        (Python, "import time; time.sleep(1000)"),
        (Python, "while True: __import__('os').write(1, b'x' * 9999)"),
    ] {
        let report = judge_greedy_body(language, body, SHORT_TIMEOUT_FLAGS);
        assert_report(&report, Timeout, &["one call took more than 0.2 s"]);
    }
}

#[test]
fn imports_inside_a_call_do_not_exceed_its_timeout() {
    // The first call takes 0.8 s in all, and 0.1 s between imports.
    let body = "import sys, time
    for name in 'colorsys sched netrc tabnanny pickletools filecmp graphlib getopt'.split():
        if name not in sys.modules:
            time.sleep(0.1)
            __import__(name)
    return int(logits.argmax())";
    let report = judge_greedy_body(Python, body, &["--call-seconds=0.5"]);
    assert!(report.passed(), "{}", render_report(&report));
}

#[test]
fn slow_calls_exceed_the_run_timeout() {
    let report = judge_greedy_body(
        Python,
        "__import__('time').sleep(0.1); return int(logits.argmax())",
        &["--run-seconds=0.5"],
    );
    assert_report(&report, Timeout, &["together took more than 0.5 s"]);
}

#[test]
fn infinite_const_evaluation_times_out() {
    let source = "#![allow(long_running_const_eval)] const N: usize = loop {};";
    let report = judge_greedy(Rust, source, &["--compile-seconds=0.3"]);
    assert_report(&report, Timeout, &["Compiling took more than 0.3 s"]);
}

#[test]
#[cfg(target_os = "linux")]
fn unbounded_allocation_exceeds_the_memory_limit() {
    for (language, body) in [
        (
            Rust,
            "let mut all = vec![]; loop { all.push(vec![1u8; 1 << 20]) }",
        ),
        (Python, "return [bytearray(1 << 20) for _ in range(4096)]"),
        (
            Python,
            "import numpy; return numpy.ones((1 << 15, 1 << 14))",
        ),
    ] {
        let report = judge_greedy_body(language, body, &["--memory-mib=256"]);
        assert_report(&report, Verdict::MemoryLimit, &["more than 256 MiB"]);
    }
}

#[test]
fn oversized_file_is_rejected() {
    let report = judge_greedy(Python, &"#\n".repeat(600), &["--file-kib=1"]);
    assert_report(&report, CompileError, &["limit of 1 KiB"]);
}

#[test]
fn non_token_return_value_fails() {
    for value in ["None", "1.0", "-1", "True", "[0]"] {
        let report = judge_greedy_body(Python, &format!("return {value}"), &[]);
        assert_report(&report, Verdict::Fail, &[&format!("returned {value}")]);
    }
}

#[test]
#[ignore = "slow: every call restarts Python"]
fn protocol_violation_is_a_crash() {
    let format_frame_header =
        |tag: u64, length: &str| format!("struct.pack('<QQ', {tag}, {length})");

    for write_statement in [
        "os.write(3, b'garbage' * 9)".to_owned(),
        format!("os.write(3, {})", format_frame_header(ANSWERS_TAG, "2**60")),
        format!("os.write(3, {})", format_frame_header(DONE_TAG, "0")),
        format!(
            "[os.write(3, {} + bytes(65536)) for _ in range(9999)]",
            format_frame_header(ANSWERS_TAG, "65536")
        ),
    ] {
        let body = format!("import os, struct; {write_statement}; return int(logits.argmax())");
        assert_report(
            &judge_greedy_body(Python, &body, &[]),
            Crash,
            &["no answer to the judge"],
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn solution_that_kills_itself_or_closes_its_channel_is_a_crash() {
    for (statement, cause) in [
        ("os.kill(os.getpid(), 9)", "killed its own process"),
        (
            "signal.raise_signal(signal.SIGTERM)",
            "killed its own process",
        ),
        ("os.close(3) or time.sleep(600)", "closed its channel"),
    ] {
        let source =
            format!("import os, signal, time\nn = {statement}\ndef greedy(logits): return n");
        assert_report(&judge_greedy(Python, &source, &[]), Crash, &[cause]);
    }
}
