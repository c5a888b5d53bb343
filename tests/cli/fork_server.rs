//! The interpreter that imports NumPy once, and forks each solution's process.
#![cfg(target_os = "linux")]

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use walkdir::WalkDir;

use crate::support::Language::Python;
use crate::support::{
    CommandOutput, Terminal, TestDirectory, assert_contains, get_worked_solution, wait_for_value,
};

/// Starts a run whose two processes each create a file that is named after their parent's id, wait
/// until `link` exists in `directory`, and then run `statement`.
fn start_blocked_run(directory: &TestDirectory, statement: &str) -> Child {
    let link = directory.path().join("link");
    let source = format!(
        "import os, time
def greedy(logits):
    link = {link:?}
    while not os.path.lexists(link):
        open(f'{{os.getppid()}}.parent', 'w').close()
        time.sleep(0.01)
    {statement}
    return logits.argmax()"
    );
    directory.write_file("a.py", source);
    directory.write_file("tmp/.keep", "");
    let mut command = directory.build_command(&["run", "greedy", "a.py", "--call-seconds=60"]);
    command.env("TMPDIR", directory.path().join("tmp"));
    command.stdout(Stdio::piped()).spawn().unwrap()
}

/// Returns the file of one process, once both have created theirs.
fn wait_for_parent_file(directory: &Path) -> PathBuf {
    let path = wait_for_value(|| {
        let entries = WalkDir::new(directory).into_iter().flatten();
        let paths = entries.map(walkdir::DirEntry::into_path);
        paths
            .filter(|path| path.extension() == Some("parent".as_ref()))
            .nth(1)
    });
    path.unwrap()
}

#[test]
fn process_cannot_use_the_temp_directory_of_its_sibling() {
    for statement in [
        "open(link).close()",
        "open(link, 'a').close()",
        "os.listdir(os.path.dirname(os.readlink(link)))",
    ] {
        let directory = TestDirectory::new();
        let judge = start_blocked_run(&directory, statement);
        let path = wait_for_parent_file(directory.path());
        symlink(path, directory.path().join("link")).unwrap();
        let output = judge.wait_with_output().unwrap();
        assert_contains(&String::from_utf8_lossy(&output.stdout), "PermissionError");
    }
}

#[test]
fn killed_server_is_restarted_and_the_solution_passes() {
    let directory = TestDirectory::new();
    let judge = start_blocked_run(&directory, "pass");
    let path = wait_for_parent_file(directory.path());
    let server_pid = path.file_stem().unwrap().to_str().unwrap().parse().unwrap();
    assert_ne!(server_pid, judge.id() as i32);
    kill_process(Pid::from_raw(server_pid).unwrap(), Signal::KILL).unwrap();
    directory.write_file("link", "");
    let output = judge.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(0), "{output:?}");
}

#[test]
fn process_inherits_no_descriptor_of_the_server() {
    let source = "import os
def is_open(descriptor):
    try: return bool(os.fstat(descriptor))
    except OSError: return False
def greedy(logits):
    assert list(filter(is_open, range(256))) == [0, 1, 2, 3]
    return logits.argmax()";
    let report = TestDirectory::new().judge_source("greedy", Python, source, &[]);
    assert!(report.passed());
}

#[test]
fn interpreter_without_ctypes_runs_solutions_without_a_server() {
    let modules = TestDirectory::new();
    modules.write_file("ctypes.py", "raise ImportError");
    let directory = TestDirectory::new();
    directory.write_file("a.py", get_worked_solution("greedy", Python));
    let mut command = directory.build_command(&["run", "greedy", "a.py", "--format=json"]);
    let report = CommandOutput::capture(command.env("PYTHONPATH", modules.path())).parse_report();
    assert!(report.passed() && report.confined);
}

#[test]
fn watch_keeps_its_server_until_a_package_is_installed() {
    // The server imports this module when it starts.
    let modules = TestDirectory::new();
    modules.write_file("sitecustomize.py", "VERSION = 1");
    let directory = TestDirectory::new();
    let save_solution = |label: &str| {
        let source = format!(
            "import sitecustomize\n\
             def greedy(logits): raise ValueError(f'{label} {{sitecustomize.VERSION}}')"
        );
        directory.write_file("greedy.py", source);
    };
    save_solution("first");
    let mut command = directory.build_command(&["watch", "greedy", "greedy.py"]);
    command.env("PYTHONPATH", modules.path());
    let terminal = Terminal::start(command);
    terminal.wait_for_text("ValueError: first 1");

    modules.write_file("sitecustomize.py", "VERSION = 2");
    save_solution("second");
    terminal.wait_for_text("ValueError: second 1");

    modules.write_file("new_package/__init__.py", "");
    save_solution("third");
    terminal.wait_for_text("ValueError: third 2");
}
