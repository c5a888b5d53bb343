//! `judge completions`.

use std::process::Command;

use crate::support::{CommandOutput, TestDirectory, assert_contains};

#[test]
fn bash_completes_kata_names() {
    let script = TestDirectory::new()
        .run_judge(&["completions", "bash"])
        .stdout;
    let completion_request = r#"COMP_WORDS=(judge run top_); COMP_CWORD=2; _judge judge top_ run
                      echo "${COMPREPLY[@]}""#;
    let output =
        CommandOutput::capture(Command::new("bash").args(["-c", &(script + completion_request)]));
    assert_eq!(output.stdout, "top_k top_p\n", "{output:#?}");
}

#[test]
fn zsh_and_fish_completions_include_kata_names() {
    for shell in ["zsh", "fish"] {
        let output = TestDirectory::new().run_judge(&["completions", shell]);
        assert_contains(&output.stdout, "top_k nucleus top_p");
    }
}
