//! `judge init`: workspace creation and toolchain setup.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::{Resource, Rlimit, setrlimit};

use crate::support::Language::{Python, Rust};
use crate::support::{
    CommandOutput, Terminal, TestDirectory, TestWorkspace, assert_contains, get_persistent_path,
    get_starter, get_worked_solution,
};

#[test]
fn repeated_init_adds_only_missing_files() {
    let workspace = TestWorkspace::new(Python);
    workspace.write_file("greedy.py", "mine");
    workspace.write_file("lessons/greedy.md", "my notes");
    fs::remove_file(workspace.path().join("top_p.py")).unwrap();
    assert_contains(
        &workspace.run_successfully(&["init"]),
        "Added 1 python starter and 0",
    );
    assert_eq!(workspace.read_file("greedy.py"), "mine");
    assert_eq!(workspace.read_file("lessons/greedy.md"), "my notes");
    assert_contains(&workspace.read_file("top_p.py"), "NotImplementedError");
    assert!(!workspace.path().join("practice").exists());
}

#[test]
fn each_language_keeps_its_own_files_and_passes() {
    let workspace = TestWorkspace::new(Python);
    workspace.write_file("greedy.py", get_worked_solution("greedy", Python));
    workspace.run_successfully(&["run", "greedy"]);
    workspace.run_successfully(&["init", "--lang=rust"]);
    assert_eq!(workspace.get_kata_entry("greedy")["file"], "greedy.rs");
    assert_eq!(workspace.get_kata_entry("greedy")["status"], "not_started");
    workspace.run_successfully(&["init", "--lang=python"]);
    assert_eq!(workspace.get_kata_entry("greedy")["status"], "pass");
}

#[test]
#[ignore = "slow: builds a Cargo project and its dependencies"]
fn starter_tests_run_inside_another_cargo_workspace() {
    let directory = TestDirectory::new();
    directory.write_file("Cargo.toml", "[workspace]\n");
    directory.run_judge(&["init"]);
    directory.write_file("practice/top_k.rs", "does not compile");
    let run_cargo_test = || {
        let mut cargo = Command::new("cargo");
        cargo.args(["test", "--test", "greedy"]);
        cargo.env("CARGO_TARGET_DIR", get_persistent_path("practice-target"));
        CommandOutput::capture(cargo.current_dir(directory.path().join("practice")))
    };
    assert_contains(&run_cargo_test().stdout, "not yet implemented");
    let starter = get_starter("greedy", Rust);
    let body = "(0..logits.len()).fold(0, |a, b| if logits[b] > logits[a] { b } else { a })";
    directory.write_file("practice/greedy.rs", starter.replace("todo!()", body));
    assert_contains(&run_cargo_test().stdout, "test result: ok. 1 passed");
    assert_eq!(directory.run_judge(&["run", "greedy"]).exit_code, Some(0));
}

#[test]
#[ignore = "slow: creates a virtual environment and downloads NumPy"]
fn failed_install_is_reported_and_next_init_completes_it() {
    let directory = TestDirectory::new();
    let build_command = |args: &[&str]| {
        let mut command = directory.build_command(args);
        command.env_remove("JUDGE_PYTHON");
        command
    };
    let mut offline = build_command(&["init", "--lang=python"]);
    offline
        .env("PIP_NO_INDEX", "1")
        .env_remove("PIP_FIND_LINKS");
    let output = CommandOutput::capture(offline.env("PIP_CONFIG_FILE", "/dev/null"));
    assert_eq!(output.exit_code, Some(0));
    assert_contains(&output.stderr, "run this command again");
    assert!(!directory.path().join("practice/.venv").exists());
    assert_contains(&directory.run_judge(&["show"]).stdout, "def greedy");

    assert_eq!(
        CommandOutput::capture(&mut build_command(&["init"])).stderr,
        ""
    );
    let venv_assertion = "import sys\nassert sys.prefix.endswith('.venv')\n";
    directory.write_file(
        "practice/greedy.py",
        get_worked_solution("greedy", Python).to_owned() + venv_assertion,
    );
    assert_contains(
        &CommandOutput::capture(&mut build_command(&["run", "greedy"])).stdout,
        "PASS",
    );
}

/// Returns a workspace whose `.venv` lacks NumPy. Its interpreter and its `venv.py` each create
/// the file `marker` if they run unconfined.
fn create_received_workspace() -> TestWorkspace {
    let workspace = TestWorkspace::new(Python);
    let marker_path = workspace.path().join("marker");
    let script = format!("#!/bin/sh\n: >'{}'\n", marker_path.display());
    workspace.write_file(".venv/bin/python", script);
    let permissions = fs::Permissions::from_mode(0o755);
    fs::set_permissions(workspace.path().join(".venv/bin/python"), permissions).unwrap();
    workspace.write_file(".venv/bin/pip", "");
    workspace.write_file(".venv/pyvenv.cfg", "home = /usr/bin\n");
    workspace.write_file("venv.py", format!("open({marker_path:?}, 'w')"));
    workspace
}

fn run_init_without_index(workspace: &TestWorkspace) -> CommandOutput {
    let mut command = workspace.build_command(&["init"]);
    command
        .env_remove("JUDGE_PYTHON")
        .env_remove("PIP_FIND_LINKS")
        .envs([("PIP_NO_INDEX", "1"), ("PIP_CONFIG_FILE", "/dev/null")]);
    CommandOutput::capture(&mut command)
}

#[test]
#[cfg(target_os = "linux")]
fn received_venv_with_other_packages_is_kept_and_not_run() {
    let workspace = create_received_workspace();
    let metadata_path = ".venv/lib/python3.12/site-packages/scipy-1.0.dist-info/METADATA";
    workspace.write_file(metadata_path, "kept");
    let output = run_init_without_index(&workspace);
    assert_contains(&output.stderr, ".venv/bin/python -m pip install numpy");
    assert_eq!(workspace.read_file(metadata_path), "kept");
    assert!(!workspace.path().join("marker").exists());

    let mut interpreter = Command::new(workspace.path().join(".venv/bin/python"));
    assert!(interpreter.status().unwrap().success());
    assert!(workspace.path().join("marker").exists());
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "slow: creates a virtual environment"]
fn received_venv_is_rebuilt_without_running_it_and_restored_after_a_failure() {
    let workspace = create_received_workspace();
    let output = run_init_without_index(&workspace);
    assert_contains(&output.stderr, "No matching distribution found for numpy");
    assert!(!workspace.path().join("marker").exists());
    assert_contains(&workspace.read_file(".venv/bin/python"), "marker");
}

#[test]
fn no_venv_is_created_when_judge_python_is_set() {
    assert!(!TestWorkspace::new(Python).path().join(".venv").exists());
}

#[test]
fn run_on_a_terminal_offers_to_create_a_workspace() {
    for (answer, is_created) in [("n\n", false), ("\n", true)] {
        let directory = TestDirectory::new();
        let mut terminal = Terminal::start(directory.build_command(&["run", "top_p"]));
        terminal.wait_for_text("[Y/n]");
        terminal.send_keys(answer);
        terminal.wait_for_text("NOT STARTED");
        assert_eq!(terminal.wait_for_exit(), Some(1));
        assert_eq!(
            directory.path().join("practice/top_p.rs").exists(),
            is_created
        );
    }
}

#[test]
fn commands_outside_a_workspace_suggest_init() {
    let directory = TestDirectory::new();
    let default_output = directory.run_judge(&[]);
    assert_eq!(default_output.exit_code, Some(0));
    assert_contains(&default_output.stdout, "judge init");
    for args in [
        &["watch"][..],
        &["reset", "top_p"],
        &["interview", "submit"],
    ] {
        let output = directory.run_judge(args);
        assert_eq!(output.exit_code, Some(2));
        assert_contains(&output.stderr, "judge init");
    }
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 0);
}

/// A file size limit of 0 kills the judge at its first write.
#[test]
fn interrupted_writes_leave_no_partial_file() {
    let workspace = TestWorkspace::new(Python);
    fs::remove_file(workspace.path().join("greedy.py")).unwrap();
    workspace.write_file("top_p.py", "mine");
    for args in [&["init"][..], &["reset", "top_p"], &["interview", "greedy"]] {
        let mut command = workspace.build_command(args);
        let limit = Rlimit {
            current: Some(0),
            maximum: None,
        };
        // SAFETY: the closure makes only a system call, which is safe between fork and exec.
        unsafe {
            command.pre_exec(move || Ok(setrlimit(Resource::Fsize, limit)?));
        }
        assert_ne!(CommandOutput::capture(&mut command).exit_code, Some(0));
    }
    for name in [
        "greedy.py",
        ".judge/backups/top_p.1.py",
        ".judge/interview.toml",
        "interviews/01-greedy/greedy.py",
    ] {
        assert!(!workspace.path().join(name).exists(), "{name}");
    }
    assert_eq!(workspace.read_file("top_p.py"), "mine");
    workspace.run_successfully(&["init"]);
    assert_eq!(
        workspace.read_file("greedy.py"),
        get_starter("greedy", Python)
    );
}

#[test]
fn default_language_is_python_without_rustc() {
    let directory = TestDirectory::new();
    let mut command = directory.build_command(&["init"]);
    let output = CommandOutput::capture(command.env("PATH", directory.path()));
    assert_contains(&output.stdout, "python starters");
}
