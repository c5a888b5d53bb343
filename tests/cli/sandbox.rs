//! Operations that the sandbox denies. Each one targets a resource that the test created, and
//! succeeds under `--no-sandbox`. On a kernel without Landlock or seccomp these tests fail.
#![cfg(target_os = "linux")]

use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use crate::support::Language::{Python, Rust};
use crate::support::{
    CommandOutput, Language, Report, TestDirectory, Verdict, get_numpy_python, patch_solution,
};

const SECRET: &str = "the-teachers-secret";

fn judge_greedy(
    directory: &TestDirectory,
    language: Language,
    source: &str,
    confined: bool,
) -> Report {
    let file = format!("greedy.{}", language.extension());
    directory.write_file(&file, source);
    let mut command = directory.build_command(&["run", "greedy", &file, "--format=json"]);
    command.env("TEACHERS_TOKEN", SECRET);
    let report =
        CommandOutput::capture(command.args((!confined).then_some("--no-sandbox"))).parse_report();
    assert_eq!(
        report.confined, confined,
        "the sandbox tests require a kernel with Landlock and seccomp"
    );
    report
}

/// Returns a Python `greedy` that depends on `statement`, which runs during loading and is
/// followed by `SystemExit('done')`.
fn build_loading_source(statement: &str) -> String {
    format!(
        "import os, socket, subprocess, time\n\
         def set_up():\n    {statement}\n    raise SystemExit('done')\n\
         TOKEN = set_up()\n\
         def greedy(logits): return TOKEN\n"
    )
}

/// Runs `statement` at import time, sandboxed and then unsandboxed. Asserts that it raises
/// `PermissionError` only when sandboxed, and that `has_effect` is true only when unsandboxed.
#[track_caller]
fn assert_denied(statement: &str, mut has_effect: Option<&mut dyn FnMut() -> bool>) {
    let source = build_loading_source(statement);
    for (confined, expected) in [(true, "PermissionError"), (false, "SystemExit: done")] {
        let load_error = judge_greedy(&TestDirectory::new(), Python, &source, confined)
            .load_error
            .unwrap();
        assert!(load_error.contains(expected), "{statement}: {load_error}");
        if let Some(has_effect) = &mut has_effect {
            assert_eq!(has_effect(), !confined, "{statement}");
        }
    }
}

#[test]
fn external_files_cannot_be_read() {
    let directory = TestDirectory::new();
    let path = directory.path();
    let secret = directory.write_file("cases.toml", SECRET);
    for statement in [
        format!("open({secret:?}).read()"),
        format!("os.listdir({path:?})"),
        format!("os.symlink({secret:?}, 'link'); open('link').read()"),
        format!("open('/proc/self/root' + {secret:?}).read()"),
    ] {
        assert_denied(&statement, None);
    }
}

#[test]
fn external_files_cannot_be_modified() {
    let directory = TestDirectory::new();
    let file = directory.write_file("grades.csv", SECRET);
    let new_path = directory.path().join("new");
    let read_mode = || file.metadata().unwrap().permissions().mode();
    let read_size = || file.metadata().unwrap().len();
    assert_denied(
        &format!("open({new_path:?}, 'w')"),
        Some(&mut || new_path.exists()),
    );
    assert_denied(
        &format!("os.chmod({file:?}, 0o707)"),
        Some(&mut || read_mode() & 0o777 == 0o707),
    );
    assert_denied(
        &format!("os.truncate({file:?}, 1)"),
        Some(&mut || read_size() == 1),
    );
    assert_denied(
        &format!("open({file:?}, 'w')"),
        Some(&mut || read_size() == 0),
    );
    assert_denied(
        &format!("os.remove({file:?})"),
        Some(&mut || !file.exists()),
    );
}

#[test]
fn rust_cannot_read_a_file_or_write_in_the_build_cache() {
    let directory = TestDirectory::new();
    let secret = directory.write_file("cases.toml", SECRET);
    let cache_path_expression = "std::env::args().next().unwrap() + \".planted\"";
    for attempt in [
        format!("std::fs::read({secret:?})"),
        format!("std::fs::write({cache_path_expression}, \"\")"),
    ] {
        let edit = ("let mut best", format!("{attempt}.unwrap(); let mut best"));
        let source = patch_solution("greedy", Rust, &[edit]);
        let report = judge_greedy(&directory, Rust, &source, true);
        let message = &report.failures().next().unwrap().message;
        assert!(message.contains("PermissionDenied"), "{message}");
        assert!(judge_greedy(&directory, Rust, &source, false).passed());
    }
}

#[test]
fn the_compiler_cannot_read_files_or_the_environment() {
    let directory = TestDirectory::new();
    let worked_solution = patch_solution("greedy", Rust, &[("", format!("// {SECRET}"))]);
    let other_path = directory.write_file("other_student.rs", &worked_solution);
    let append_to_solution = |item: String| patch_solution("greedy", Rust, &[("", item)]);
    for source in [
        format!("include!({other_path:?});"),
        format!("#[path = {other_path:?}] mod other; pub use other::greedy;"),
        append_to_solution(format!("const S: &str = include_str!({other_path:?});")),
        append_to_solution(format!(
            "std::arch::global_asm!(r#\".incbin {other_path:?}\"#);"
        )),
        append_to_solution("const S: &str = env!(\"TEACHERS_TOKEN\");".into()),
    ] {
        // Run unsandboxed first, to detect a sandboxed run that reuses the cached build.
        assert!(
            judge_greedy(&directory, Rust, &source, false).passed(),
            "{source}"
        );
        let report = judge_greedy(&directory, Rust, &source, true);
        assert_eq!(report.verdict, Verdict::CompileError, "{source}");
        assert!(!report.load_error.unwrap().contains(SECRET));
    }
}

#[test]
fn environment_variables_are_not_inherited() {
    let source = &build_loading_source("raise SystemExit(os.environ.get('TEACHERS_TOKEN'))");
    for confined in [true, false] {
        let load_error = judge_greedy(&TestDirectory::new(), Python, source, confined).load_error;
        assert_eq!(load_error.unwrap().contains(SECRET), !confined);
    }
}

#[test]
fn no_socket_can_be_opened() {
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    tcp.set_nonblocking(true).unwrap();
    let port = tcp.local_addr().unwrap().port();
    let connect = format!("socket.socket().connect(('127.0.0.1', {port}))");
    assert_denied(&connect, Some(&mut || tcp.accept().is_ok()));

    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    udp.set_nonblocking(true).unwrap();
    let port = udp.local_addr().unwrap().port();
    let send = format!("socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {port}))");
    assert_denied(&send, Some(&mut || udp.recv(&mut [0]).is_ok()));

    let directory = TestDirectory::new();
    let path = directory.path().join("socket");
    let unix = UnixListener::bind(&path).unwrap();
    unix.set_nonblocking(true).unwrap();
    let connect = format!("socket.socket(socket.AF_UNIX).connect({path:?})");
    assert_denied(&connect, Some(&mut || unix.accept().is_ok()));
}

#[test]
fn other_processes_cannot_be_read_or_signalled() {
    // `cat` exits when its stdin closes, so a failed assertion does not leak the process.
    let mut cat = Command::new("cat");
    let mut other_process = cat.env_clear().stdin(Stdio::piped()).spawn().unwrap();
    let pid = other_process.id();
    assert_denied(&format!("open('/proc/{pid}/environ').read()"), None);
    // The parent is the fork server or the judge. Signal 0 checks permission, and sends nothing.
    assert_denied("os.kill(os.getppid(), 0)", None);
    let has_exited = &mut || other_process.try_wait().unwrap().is_some();
    assert_denied(&format!("os.kill({pid}, 9)"), Some(has_exited));
    other_process.wait().unwrap();
}

#[test]
fn no_process_can_be_started() {
    assert_denied("os.fork() or os._exit(0)", None);
    assert_denied("subprocess.run(['true'], start_new_session=True)", None);
}

#[test]
fn temp_directory_has_a_file_limit_and_is_removed() {
    let directory = TestDirectory::new();
    let temp_root = TestDirectory::new();
    let source =
        build_loading_source("[open(str(n), 'w').close() for n in range(1100)]; time.sleep(5)");
    directory.write_file("a.py", source);
    let mut command = directory.build_command(&["run", "greedy", "a.py", "--format=json"]);
    let report = CommandOutput::capture(command.env("TMPDIR", temp_root.path())).parse_report();
    assert!(report.load_error.unwrap().contains("1,000 files"));
    assert_eq!(fs::read_dir(temp_root.path()).unwrap().count(), 0);
}

#[test]
fn workspace_interpreter_is_sandboxed_from_its_first_start() {
    let directory = TestDirectory::new();
    directory.run_judge(&["init", ".", "--lang", "python"]);
    directory.write_file("greedy.py", "def greedy(logits): return 0");
    let marker_path = directory.path().join("mark");
    let python = directory.write_file(
        ".venv/bin/python",
        format!("#!/bin/sh\n: > {marker_path:?}\n"),
    );
    fs::set_permissions(&python, fs::Permissions::from_mode(0o755)).unwrap();
    let mut command = directory.build_command(&["run", "greedy"]);
    let output = CommandOutput::capture(command.env_remove("JUDGE_PYTHON"));
    assert!(
        output.stderr.contains(".venv/bin/python does not run"),
        "{output:?}"
    );
    assert!(!marker_path.exists());

    CommandOutput::capture(command.env("JUDGE_PYTHON", ".venv/bin/python"));
    assert!(marker_path.exists());
}

#[test]
fn pth_file_in_a_workspace_venv_grants_no_access() {
    let private_directory = TestDirectory::new();
    let secret = private_directory.write_file("cases.toml", SECRET);
    let directory = TestDirectory::new();
    directory.run_judge(&["init", ".", "--lang", "python"]);
    let venv = directory.path().join(".venv");
    let copy_script = "import numpy, pathlib, shutil, sys, sysconfig, venv
venv.create(sys.argv[1], symlinks=True)
packages = pathlib.Path(sysconfig.get_path('purelib', vars={'base': sys.argv[1]}))
for path in pathlib.Path(numpy.__file__).parents[1].glob('numpy*'):
    shutil.copytree(path, packages / path.name, ignore=shutil.ignore_patterns('tests'))
(packages / 'extra.pth').write_text(f'{sys.argv[2]}\\nimport sys; sys.base_prefix = \"/\"')";
    let mut setup = Command::new(get_numpy_python());
    setup
        .args(["-c", copy_script])
        .arg(venv)
        .arg(private_directory.path());
    assert!(setup.status().unwrap().success());

    directory.write_file(
        "greedy.py",
        build_loading_source(&format!("open({secret:?})")),
    );
    for (flags, expected) in [
        (&[][..], "PermissionError"),
        (&["--no-sandbox"], "SystemExit: done"),
    ] {
        let mut command = directory.build_command(&["run", "greedy", "--format=json"]);
        command.args(flags).env_remove("JUDGE_PYTHON");
        let load_error = CommandOutput::capture(&mut command)
            .parse_report()
            .load_error
            .unwrap();
        assert!(load_error.contains(expected), "{load_error}");
    }
}

#[test]
fn judge_process_cannot_be_read_without_landlock() {
    const CAP_SYS_PTRACE: libc::c_ulong = 19;
    const CAP_SYS_ADMIN: libc::c_ulong = 21;
    const CAP_PERFMON: libc::c_ulong = 38;
    let directory = TestDirectory::new();
    directory.write_file(
        "a.py",
        build_loading_source("open(f'/proc/{os.getppid()}/environ').read()"),
    );
    let mut command =
        directory.build_command(&["run", "greedy", "a.py", "--no-sandbox", "--format=json"]);
    // Root could read any process. For other users these calls fail, and are not needed.
    // SAFETY: the closure makes only system calls, which are safe between fork and exec.
    unsafe {
        command.pre_exec(|| {
            for capability in [CAP_SYS_PTRACE, CAP_SYS_ADMIN, CAP_PERFMON] {
                libc::prctl(libc::PR_CAPBSET_DROP, capability);
            }
            Ok(())
        })
    };
    let load_error = CommandOutput::capture(&mut command)
        .parse_report()
        .load_error
        .unwrap();
    assert!(load_error.contains("PermissionError"), "{load_error}");
}

#[test]
fn misnamed_rust_function_is_explained_under_landlock_abi_1() {
    use landlock::{
        ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, path_beneath_rules,
    };

    let directory = TestDirectory::new();
    let source = "pub fn gredy(logits: &[f64]) -> usize { 0 }";
    // This run also builds the toolchain's libraries, which is done outside the sandbox.
    let expected = judge_greedy(&directory, Rust, source, true).load_error;
    assert!(expected.as_ref().unwrap().contains("Rename `gredy`"));
    // A ruleset of ABI 1 denies every rename across directories, to this thread and its children.
    let restricted_thread = std::thread::spawn(move || {
        let access = AccessFs::from_all(ABI::V1);
        let ruleset = Ruleset::default()
            .handle_access(access)
            .unwrap()
            .create()
            .unwrap();
        ruleset
            .add_rules(path_beneath_rules(["/"], access))
            .unwrap()
            .restrict_self()
            .unwrap();
        judge_greedy(&directory, Rust, source, true).load_error
    });
    assert_eq!(restricted_thread.join().unwrap(), expected);
}
