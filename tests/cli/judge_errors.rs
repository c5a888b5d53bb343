//! Usage and environment errors exit with code 2, print the next step, and produce no report.

use std::process::Command;

use crate::support::Language::{Python, Rust};
use crate::support::{CommandOutput, TestDirectory, get_numpy_python, get_worked_solution};

fn create_solution_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write_file("a.rs", get_worked_solution("greedy", Rust));
    directory.write_file("a.py", get_worked_solution("greedy", Python));
    directory
}

#[track_caller]
fn assert_command_error(command: &mut Command, phrase: &str) {
    let output = CommandOutput::capture(command.arg("--format=json"));
    assert_eq!(
        (output.exit_code, &*output.stdout),
        (Some(2), ""),
        "{output:#?}"
    );
    assert!(
        output.stderr.contains(phrase),
        "expected {phrase:?} in {output:#?}"
    );
}

#[test]
fn invalid_arguments_are_rejected() {
    let directory = create_solution_directory();
    directory.write_file("a.txt", "");
    directory.write_file("directory.rs/a", "");
    let cases: [(&[&str], &str); 8] = [
        (&["gredy", "a.rs"], "Did you mean `greedy`?"),
        (&["zzz", "a.rs"], "Choose from: greedy"),
        (&["greedy", "missing.rs"], "missing.rs"),
        (&["greedy", "a.txt"], "ends in .rs, .py or .ipynb"),
        (&["greedy", "directory.rs"], "is not a file"),
        (&["greedy", "a.rs", "--seed=x"], "--seed"),
        (
            &["greedy", "a.rs", "--call-seconds=nan"],
            "`--call-seconds` must be",
        ),
        (
            &["greedy", "a.rs", "--memory-mib=1"],
            "`--memory-mib` must be",
        ),
    ];
    for (args, phrase) in cases {
        assert_command_error(directory.build_command(&["run"]).args(args), phrase);
    }
}

#[test]
fn missing_rustc_affects_only_rust() {
    let directory = create_solution_directory();
    let build_command = |file| {
        let mut command = directory.build_command(&["run", "greedy", file]);
        command.env("PATH", directory.path());
        command
    };
    assert_command_error(
        &mut build_command("a.rs"),
        "there is no rustc. Install Rust",
    );
    assert_eq!(
        CommandOutput::capture(&mut build_command("a.py")).exit_code,
        Some(0)
    );
}

#[test]
fn missing_interpreter_is_reported() {
    let directory = create_solution_directory();
    for (interpreter, phrase) in [
        ("./absent", "there is no Python interpreter at ./absent"),
        ("true", "does not run as Python"),
    ] {
        let mut command = directory.build_command(&["run", "greedy", "a.py"]);
        assert_command_error(command.env("JUDGE_PYTHON", interpreter), phrase);
    }
}

#[test]
fn missing_numpy_reports_the_install_command() {
    let directory = create_solution_directory();
    let mut venv = Command::new(get_numpy_python());
    venv.args(["-m", "venv", "--without-pip", "bare"]);
    assert!(
        venv.current_dir(directory.path())
            .status()
            .unwrap()
            .success()
    );
    let mut command = directory.build_command(&["run", "greedy", "a.py"]);
    command.env("JUDGE_PYTHON", "bare/bin/python");
    assert_command_error(&mut command, "bare/bin/python -m ensurepip && ");
}

#[test]
fn missing_torch_reports_the_install_command() {
    let directory = create_solution_directory();
    directory.write_file(
        "b.py",
        "import torch\ndef greedy(logits): return torch.argmax(logits)",
    );
    assert_command_error(
        &mut directory.build_command(&["run", "greedy", "b.py"]),
        "pip install numpy torch",
    );
}

#[test]
fn unwritable_cache_or_temp_directory_is_reported() {
    let directory = create_solution_directory();
    // Creating a directory under a regular file fails even for root.
    let invalid_path = directory.path().join("a.rs/below");
    for (variable, file) in [("JUDGE_CACHE", "a.rs"), ("TMPDIR", "a.py")] {
        let mut command = directory.build_command(&["run", "greedy", file]);
        assert_command_error(command.env(variable, &invalid_path), variable);
    }
}

#[test]
fn missing_module_is_not_a_verdict() {
    let directory = TestDirectory::new();
    for (source, phrase) in [
        (
            "import absent_module\ndef greedy(logits): return absent_module.argmax(logits)",
            "a.py imports `absent_module`, which is not installed",
        ),
        (
            "def greedy(logits):\n    import absent_module\n    return absent_module.argmax(logits)",
            "a.py imports `absent_module`, which is not installed",
        ),
        (
            "def greedy(logits): raise ModuleNotFoundError(name=str(logits))",
            "a.py imports a module that is not installed",
        ),
    ] {
        directory.write_file("a.py", source);
        assert_command_error(
            &mut directory.build_command(&["run", "greedy", "a.py"]),
            phrase,
        );
    }
}

#[test]
fn python_runs_without_a_writable_cache() {
    let directory = create_solution_directory();
    let mut command = directory.build_command(&["run", "greedy", "a.py", "--format=json"]);
    command.env("JUDGE_CACHE", directory.path().join("a.rs/below"));
    assert!(CommandOutput::capture(&mut command).parse_report().passed());
}
