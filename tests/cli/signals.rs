//! A signal to the judge leaves no child process running and does not corrupt the cache. A signal
//! to one of its children does not become a verdict.
#![cfg(target_os = "linux")]

use std::cell::OnceCell;
use std::collections::HashSet;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::thread;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::support::Language::Rust;
use crate::support::{
    CommandOutput, TestDirectory, get_worked_solution, wait_for_value, wait_until,
};

#[track_caller]
fn assert_before_timeout(condition: impl Fn() -> bool) {
    assert!(wait_until(condition), "timed out waiting for the condition");
}

fn spawn_without_stdout(command: &mut Command) -> Child {
    command.stdout(Stdio::null()).spawn().unwrap()
}

/// Returns the names of the files in `directory`, recursively.
fn list_file_names(directory: &Path) -> Vec<String> {
    let entries = walkdir::WalkDir::new(directory).into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    files
        .map(|file| file.file_name().to_string_lossy().into())
        .collect()
}

/// Returns the PIDs that solutions have written as file names under `directory`.
fn list_recorded_pids(directory: &Path) -> Vec<String> {
    let mut names = list_file_names(directory);
    names.retain(|name| name.parse::<u32>().is_ok());
    names
}

fn is_running(pid: &str) -> bool {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"));
    stat.is_ok_and(|stat| !stat.contains(") Z "))
}

#[test]
fn no_child_process_outlives_the_judge() {
    let source = "import os, signal, time\n\
                  def greedy(logits):\n    \
                      signal.signal(signal.SIGTERM, signal.SIG_IGN)\n    \
                      [open(str(pid), 'w').close() for pid in (os.getpid(), os.getppid())]\n    \
                      time.sleep(600)";
    for signal in [Signal::INT, Signal::TERM, Signal::HUP, Signal::KILL] {
        let directory = TestDirectory::new();
        let temp_root = TestDirectory::new();
        directory.write_file("a.py", source);
        let mut command = directory.build_command(&["run", "greedy", "a.py", "--call-seconds=600"]);
        let mut judge = spawn_without_stdout(command.env("TMPDIR", temp_root.path()));
        // Each of two processes records itself and the fork server.
        assert_before_timeout(|| list_recorded_pids(temp_root.path()).len() == 4);
        let child_pids = list_recorded_pids(temp_root.path());
        assert!(child_pids.iter().all(|pid| is_running(pid)));

        kill_process(Pid::from_child(&judge), signal).unwrap();
        let status = judge.wait().unwrap();
        assert_before_timeout(|| !child_pids.iter().any(|pid| is_running(pid)));
        if signal != Signal::KILL {
            assert_eq!(status.code(), Some(130));
            assert_eq!(temp_root.path().read_dir().unwrap().count(), 0);
        }
    }
}

#[test]
#[ignore = "slow: builds the driver and rand in an empty cache"]
fn concurrent_judges_share_a_cache_after_a_killed_build() {
    let directory = TestDirectory::new();
    let temp_root = TestDirectory::new();

    directory.write_file("a.rs", get_worked_solution("greedy", Rust));
    let build_command = || {
        let mut command = directory.build_command(&["run", "greedy", "a.rs", "--format=json"]);
        command.env("JUDGE_CACHE", directory.path().join("cache"));
        command.env("TMPDIR", temp_root.path());
        command
    };

    let mut first_judge = spawn_without_stdout(build_command().process_group(0));
    assert_before_timeout(|| {
        list_file_names(temp_root.path())
            .iter()
            .any(|name| name.ends_with(".rlib"))
    });
    kill_process_group(Pid::from_child(&first_judge), Signal::KILL).unwrap();
    first_judge.wait().unwrap();

    thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                assert!(
                    CommandOutput::capture(&mut build_command())
                        .parse_report()
                        .passed()
                );
            });
        }
    });
}

/// Runs the judge, and sends SIGKILL to the first `max_kill_count` PIDs that `list_targets`
/// returns for the judge's PID.
fn run_with_kills(
    command: &mut Command,
    max_kill_count: usize,
    list_targets: impl Fn(u32) -> Vec<String>,
) -> Output {
    let mut judge = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut killed_pids = HashSet::new();
    let status = wait_for_value(|| {
        for pid in list_targets(judge.id()) {
            if killed_pids.len() < max_kill_count && killed_pids.insert(pid.clone()) {
                let _ = kill_process(Pid::from_raw(pid.parse().unwrap()).unwrap(), Signal::KILL);
            }
        }
        judge.try_wait().unwrap()
    });
    assert!(status.is_some() && !killed_pids.is_empty());
    judge.wait_with_output().unwrap()
}

#[track_caller]
fn assert_killed_error(output: &Output, process_name: &str) {
    assert_eq!(output.status.code(), Some(2), "{output:?}");
    let expected = format!("{process_name} was killed from outside");
    assert!(
        String::from_utf8_lossy(&output.stderr).contains(&expected),
        "{output:?}"
    );
}

#[test]
fn externally_killed_solution_is_retried_and_never_fails() {
    let directory = TestDirectory::new();
    let temp_root = TestDirectory::new();
    // Each process blocks in its first call while the marker file exists.
    let marker_path = directory.write_file("marker", "");
    let source = format!(
        "import os, time\n\
         def greedy(logits):\n    \
             while os.path.exists({marker_path:?}):\n        \
                 open(str(os.getpid()), 'w').close()\n        \
                 time.sleep(0.01)\n    \
             return int(logits.argmax())"
    );
    directory.write_file("a.py", source);
    let mut command = directory.build_command(&["run", "greedy", "a.py", "--call-seconds=600"]);
    command.env("TMPDIR", temp_root.path());

    let output = run_with_kills(&mut command, usize::MAX, |_| {
        list_recorded_pids(temp_root.path())
    });
    assert_killed_error(&output, "the solution's process");

    let first_pid = OnceCell::<String>::new();
    let output = run_with_kills(&mut command, 1, |_| {
        let pids = list_recorded_pids(temp_root.path());
        if let Some(pid) = first_pid.get() {
            if !is_running(pid) {
                let _ = fs::remove_file(&marker_path);
            }
        } else if let Some(pid) = pids.first() {
            first_pid.get_or_init(|| pid.clone());
        }
        pids
    });
    assert_eq!(output.status.code(), Some(0), "{output:?}");
}

/// Returns the PIDs of the children of `parent_pid` whose working directory holds `source`.
fn list_compilers(parent_pid: u32, source: &str) -> Vec<String> {
    let mut pids = Vec::new();
    for entry in fs::read_dir("/proc").unwrap().flatten() {
        let status = fs::read_to_string(entry.path().join("status")).unwrap_or_default();
        if status.contains(&format!("PPid:\t{parent_pid}\n")) {
            let compiled_source =
                fs::read_to_string(entry.path().join("cwd/source/judged_solution.rs"));
            if compiled_source.is_ok_and(|text| text.contains(source)) {
                pids.push(entry.file_name().to_string_lossy().into_owned());
            }
        }
    }
    pids
}

#[test]
fn externally_killed_compiler_is_not_a_compile_error() {
    let directory = TestDirectory::new();
    let source = "const N: usize = loop {};";
    directory.write_file("a.rs", source);
    let mut command = directory.build_command(&["run", "greedy", "a.rs"]);
    let output = run_with_kills(&mut command, usize::MAX, |judge_pid| {
        list_compilers(judge_pid, source)
    });
    assert_killed_error(&output, "rustc");
}
