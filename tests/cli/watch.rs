//! `judge watch`, with and without a terminal.

use std::fs::{self, File};
use std::process::Stdio;

use rustix::process::Signal;

use crate::support::Language::{Python, Rust};
use crate::support::{
    CommandOutput, Terminal, TestDirectory, TestWorkspace, assert_contains, assert_not_contains,
    build_last_tie_solution, get_hint_prefix, get_worked_solution, patch_solution, wait_until,
};

const INFINITE_LOOP_SOLUTION: &str = "def greedy(logits):\n    while True: pass\n";

fn start_watch(workspace: &TestWorkspace) -> Terminal {
    let terminal = Terminal::start(workspace.build_command(&[]));
    terminal.wait_for_text("q quit");
    terminal
}

#[test]
fn watch_advances_from_the_lesson_to_the_next_kata() {
    let workspace = TestWorkspace::new(Rust);
    let mut terminal = start_watch(&workspace);
    assert_contains(
        &terminal.wait_for_text("Write greedy in greedy.rs"),
        "pub fn greedy",
    );
    workspace.write_file(
        "greedy.rs",
        "pub fn greedy(logits: &[f64]) -> usize { oops }",
    );
    terminal.wait_for_text("cannot find value `oops`");
    let solution = get_worked_solution("greedy", Rust);
    workspace.write_file("greedy.rs", solution);
    terminal.wait_for_text(" 1 of ");
    terminal.wait_for_text("c compare");
    terminal.send_keys("c");
    terminal.wait_for_text("let mut best = 0;");
    terminal.send_keys("n");
    terminal.wait_for_text("Write softmax in temperature.rs");
    terminal.send_keys("q");
    assert_eq!(terminal.wait_for_exit(), Some(0));
    assert_eq!(workspace.get_kata_entry("greedy")["status"], "pass");
}

#[test]
fn failure_diagnosis_and_key_bar_fit_one_screen() {
    let workspace = TestWorkspace::new(Python);
    let edit = [("crossing + 1", "max(crossing, 1)")];
    workspace.write_file("top_p.py", patch_solution("top_p", Python, &edit));
    for (columns, rows) in [(80, 24), (50, 20)] {
        let mut terminal = Terminal::start_with_size(workspace.build_command(&[]), columns, rows);
        let shows_first_failure = |screen: &str| {
            let parts = ["top_p.py  FAIL", "probs = [0.55", "Likely mistake", "quit"];
            parts.iter().all(|part| screen.contains(part))
        };
        terminal.wait_for_screen("the first failure", shows_first_failure);
        terminal.send_keys("\x1b[H");
        let shows_report_top =
            |screen: &str| screen.contains("(seed ") && screen.contains("Likely mistake");
        terminal.wait_for_screen("the top of the report", shows_report_top);
    }
}

#[test]
fn atomic_save_is_detected_for_any_kata() {
    let workspace = TestWorkspace::new(Python);
    let terminal = start_watch(&workspace);
    let temp_file = workspace.write_file("draft", get_worked_solution("temperature", Python));
    fs::rename(temp_file, workspace.path().join("temperature.py")).unwrap();
    terminal.wait_for_text("temperature.py  PASS");
}

#[test]
fn save_during_a_run_is_judged_afterwards() {
    let workspace = TestWorkspace::new(Python);
    workspace.write_file("greedy.py", INFINITE_LOOP_SOLUTION);
    let terminal = start_watch(&workspace);
    workspace.write_file("greedy.py", get_worked_solution("greedy", Python));
    terminal.wait_for_text("greedy.py  PASS");
}

#[test]
fn keys_show_hints_and_open_a_kata_from_the_list() {
    let workspace = TestWorkspace::new(Python);
    let mut terminal = start_watch(&workspace);
    terminal.send_keys("h");
    assert_not_contains(
        &terminal.wait_for_text("another hint"),
        &get_hint_prefix("greedy", 2),
    );
    terminal.send_keys("h");
    terminal.wait_for_text(&get_hint_prefix("greedy", 2));
    assert_eq!(workspace.get_kata_entry("greedy")["hints"], 2);
    terminal.send_keys("cl");
    terminal.wait_for_text("▸· greedy");
    terminal.send_keys("\x1b[B\x1b[B\r");
    terminal.wait_for_text("Write categorical_sample in categorical.py");
}

#[test]
fn quit_and_signals_restore_the_terminal() {
    type ExitAction = fn(&mut Terminal);
    let cases: [(ExitAction, i32); 4] = [
        (|terminal| terminal.send_keys("q"), 0),
        (|terminal| terminal.send_keys("\x03"), 130),
        (|terminal| terminal.send_signal(Signal::TERM), 130),
        (|terminal| terminal.send_signal(Signal::HUP), 130),
    ];
    let workspace = TestWorkspace::new(Python);
    workspace.write_file("greedy.py", INFINITE_LOOP_SOLUTION);
    let temp_root = workspace.path().join("scratch");
    fs::create_dir(&temp_root).unwrap();
    for (exit_action, exit_code) in cases {
        let mut command =
            workspace.build_command(&["watch", "--call-seconds=600", "--run-seconds=600"]);
        command.env("TMPDIR", &temp_root);
        let mut terminal = Terminal::start(command);
        terminal.wait_for_screen("a slow run", |screen| {
            screen.contains("starting Python…") || screen.contains('%')
        });
        exit_action(&mut terminal);
        assert_eq!(terminal.wait_for_exit(), Some(exit_code));
        assert_eq!(fs::read_dir(&temp_root).unwrap().count(), 0);
    }
    assert_eq!(workspace.get_kata_entry("greedy")["attempts"], 0);
}

#[test]
fn judge_error_does_not_exit_watch_mode() {
    let workspace = TestWorkspace::new(Python);
    workspace.write_file("greedy.py", get_worked_solution("greedy", Python));
    let mut command = workspace.build_command(&[]);
    command.env("JUDGE_PYTHON", "no-such-python");
    let mut terminal = Terminal::start(command);
    terminal.wait_for_text("there is no Python interpreter");
    terminal.send_keys("q");
    assert_eq!(terminal.wait_for_exit(), Some(0));
}

#[test]
fn without_a_terminal_verdicts_are_printed_after_stdin_closes() {
    let workspace = TestWorkspace::new(Python);
    workspace.write_file("greedy.py", build_last_tie_solution());
    let log = File::create(workspace.path().join("log")).unwrap();
    let mut command = workspace.build_command(&["watch"]);
    let mut judge = command.stdin(Stdio::null()).stdout(log).spawn().unwrap();
    let wait_for_log = |text| wait_until(|| workspace.read_file("log").contains(text));
    let logged_failure = wait_for_log("Likely mistake");
    workspace.write_file("greedy.py", get_worked_solution("greedy", Python));
    let logged_pass = wait_for_log("greedy.py  PASS");
    judge.kill().unwrap();
    judge.wait().unwrap();
    assert!(
        logged_failure && logged_pass,
        "{}",
        workspace.read_file("log")
    );
    assert_not_contains(&workspace.read_file("log"), "\x1b");
}

#[test]
fn piped_keys_are_handled_in_order() {
    let workspace = TestWorkspace::new(Python);
    workspace.write_file("greedy.py", build_last_tie_solution());
    let keys = File::open(workspace.write_file("keys", "r\nc\nh\nn\nq\n")).unwrap();
    let output = CommandOutput::capture(workspace.build_command(&["watch"]).stdin(keys));
    assert_eq!(output.exit_code, Some(0));
    assert_eq!(
        output.stdout.matches("(seed ").count(),
        2,
        "{}",
        output.stdout
    );
    assert_not_contains(&output.stdout, "takes the first maximum");
    assert_contains(&output.stdout, &get_hint_prefix("greedy", 1));
    assert_contains(&output.stdout, "def softmax");
}

#[test]
fn named_file_is_watched_outside_a_workspace() {
    let directory = TestDirectory::new();
    directory.write_file("hw3.py", build_last_tie_solution());
    let mut terminal = Terminal::start(directory.build_command(&["watch", "greedy", "hw3.py"]));
    assert_contains(&terminal.wait_for_text("Likely mistake"), "hw3.py  FAIL");
    directory.write_file("hw3.py", get_worked_solution("greedy", Python));
    terminal.wait_for_text("hw3.py  PASS");
    terminal.send_keys("q");
    assert_eq!(terminal.wait_for_exit(), Some(0));
    assert!(!directory.path().join("practice").exists());
}

#[test]
fn missing_named_file_is_an_error() {
    let output = TestDirectory::new().run_judge(&["watch", "greedy", "hw3.py"]);
    assert_eq!(output.exit_code, Some(2));
    assert_contains(&output.stderr, "cannot read hw3.py");
}
