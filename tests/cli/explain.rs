//! The flags and the terminal of `judge explain`. The walkthroughs have unit tests.

use crate::support::{Terminal, TestDirectory};

const LEFT_KEY: &str = "\x1b[D";
const CTRL_C: &str = "\x03";

#[track_caller]
fn run_explain(args: &[&str]) -> String {
    let output = TestDirectory::new().run_judge(&[&["explain", "--seed=1"], args].concat());
    assert_eq!(output.exit_code, Some(0), "{output:#?}");
    output.stdout
}

#[test]
fn top_p_shows_every_step_from_sorting_to_sampling() {
    insta::assert_snapshot!(run_explain(&["top_p", "--dart=0.9"]));
}

#[test]
fn beam_search_shows_the_tree_beside_the_greedy_path() {
    insta::assert_snapshot!(run_explain(&["beam_search", "--max-new-tokens=3"]));
}

#[test]
fn flags_select_and_override_the_input() {
    let cases: [(&[&str], &str); 5] = [
        (&["top_p", "--list"], "3  a confident model"),
        (&["top_p", "-e", "3"], "\"Paris\""),
        (
            &["greedy", "--logits", "-3 -1", "--words=yes no"],
            "is token 1 \"no\"",
        ),
        (
            &["pipeline", "--probs=.2 .5 .3", "-t1", "-k2", "-p0.6"],
            "keeps 1 of 2 tokens",
        ),
        (&["pipeline", "--gpt2=cat", "-t0"], "token 4314 \" floor\""),
    ];
    for (args, expected) in cases {
        let stdout = run_explain(args);
        assert!(stdout.contains(expected), "{args:?}:\n{stdout}");
    }
}

#[test]
fn invalid_flags_exit_with_code_2_and_the_cause() {
    let cases: [(&[&str], &str); 3] = [
        (&["--probs", ".5", ".5"], "in quotes"),
        (&["--dart=1"], "below 1"),
        (&["-p", "90"], "-p must be above 0 and at most 1"),
    ];
    for (args, expected) in cases {
        let output = TestDirectory::new().run_judge(&[&["explain", "top_p"], args].concat());
        assert_eq!(output.exit_code, Some(2), "{output:#?}");
        assert!(output.stderr.contains(expected), "{output:#?}");
    }
}

#[test]
fn arrow_key_adjusts_an_argument_and_ctrl_c_exits() {
    let directory = TestDirectory::new();
    let mut terminal = Terminal::start(directory.build_command(&["explain", "pipeline"]));
    terminal.wait_for_text("◂ temperature 0.5 ▸");
    terminal.send_keys(&LEFT_KEY.repeat(9));
    terminal.wait_for_text("Temperature 0  [Scan]");
    terminal.send_keys(CTRL_C);
    assert_eq!(terminal.wait_for_exit(), Some(130));
}

#[test]
fn tall_tree_scrolls_in_a_small_terminal() {
    let directory = TestDirectory::new();
    let command = directory.build_command(&["explain", "beam_search", "--max-new-tokens=4"]);
    let mut terminal = Terminal::start_with_size(command, 80, 12);
    let screen = terminal.wait_for_text("j k scroll");
    assert!(
        screen.contains("more lines") && !screen.contains("The best of"),
        "{screen}"
    );
    terminal.send_keys(&"j".repeat(40));
    terminal.wait_for_text("The best of 2 answers");
    terminal.send_keys("q");
    assert_eq!(terminal.wait_for_exit(), Some(0));
}
