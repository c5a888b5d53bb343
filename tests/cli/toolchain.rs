//! The cache of Rust libraries under different toolchains and Cargo settings.
#![cfg(unix)]

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use crate::support::Language::Rust;
use crate::support::{CommandOutput, TestDirectory, get_worked_solution};

fn write_script(directory: &TestDirectory, name: &str, body: &str) -> PathBuf {
    let path = directory.write_file(name, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path
}

fn query_rustc(flag: &str) -> String {
    let output = CommandOutput::capture(Command::new("rustc").arg(flag));
    output.stdout.trim().to_owned()
}

/// Creates the sysroot `name`, whose compiler runs the shell commands in `body`.
fn create_sysroot(directory: &TestDirectory, name: &str, body: &str) -> PathBuf {
    write_script(directory, &format!("{name}/bin/rustc"), body)
}

/// Builds a command whose `rustc` is a proxy that reads the name of a sysroot from rustup's
/// settings, and whose `cargo` always fails.
fn build_proxied_command(directory: &TestDirectory) -> Command {
    let proxy_body = format!(
        "read name < \"$RUSTUP_HOME/settings.toml\"; printf '%s\\n' \"$RUSTUP_HOME/$name\" {:?} {:?}",
        query_rustc("--print=target-libdir"),
        query_rustc("--print=host-tuple")
    );
    write_script(directory, "bin/rustc", &proxy_body);
    write_script(
        directory,
        "bin/cargo",
        "echo \"cargo ran with $RUSTC\" >&2; exit 1",
    );
    let path = format!(
        "{}/bin:{}",
        directory.path().display(),
        std::env::var("PATH").unwrap()
    );
    let mut command = directory.build_command(&["run", "greedy", "a.rs", "--no-sandbox"]);
    command
        .env("PATH", path)
        .env("RUSTUP_HOME", directory.path());
    command
}

fn create_solution_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write_file("a.rs", get_worked_solution("greedy", Rust));
    directory
}

fn set_modified_time(path: &Path, since_epoch: Duration) {
    File::open(path)
        .unwrap()
        .set_modified(SystemTime::UNIX_EPOCH + since_epoch)
        .unwrap();
}

#[test]
fn libraries_survive_a_changed_mtime_and_follow_the_default_toolchain() {
    let directory = create_solution_directory();
    assert_eq!(
        directory.run_judge(&["run", "greedy", "a.rs"]).exit_code,
        Some(0)
    );
    let real_rustc = Path::new(&query_rustc("--print=sysroot")).join("bin/rustc");
    let rustc = create_sysroot(&directory, "same", &format!("exec {real_rustc:?} \"$@\""));
    directory.write_file("settings.toml", "same\n");
    let mut command = build_proxied_command(&directory);
    for millis in [1_000_500, 1_000_000, 2_000_000] {
        set_modified_time(&rustc, Duration::from_millis(millis));
        let output = CommandOutput::capture(&mut command);
        assert_eq!(output.exit_code, Some(0), "{output:#?}");
    }

    let other_rustc = create_sysroot(&directory, "other", "echo rustc 1.999.0");
    directory.write_file("settings.toml", "other\n");
    let output = CommandOutput::capture(&mut command);
    assert!(
        output
            .stderr
            .contains(&format!("cargo ran with {}", other_rustc.display())),
        "{output:#?}"
    );
}

#[test]
fn toolchain_that_rejects_a_correct_solution_is_an_error_and_is_not_cached() {
    let directory = create_solution_directory();
    create_sysroot(&directory, "broken", "[ \"$1\" = --version ]");
    directory.write_file("settings.toml", "broken\n");
    let mut command = build_proxied_command(&directory);
    command.env("JUDGE_CACHE", directory.path().join("cache"));
    write_script(
        &directory,
        "bin/cargo",
        "echo run >> \"$RUSTUP_HOME/cargo.log\"",
    );
    for run_count in 1..=2 {
        let output = CommandOutput::capture(&mut command);
        assert_eq!(output.exit_code, Some(2), "{output:#?}");
        assert!(
            output
                .stderr
                .contains("a correct Rust solution does not build"),
            "{output:#?}"
        );
        assert_eq!(directory.read_file("cargo.log").lines().count(), run_count);
    }
}

#[test]
#[ignore = "slow: builds the driver and rand in an empty cache"]
fn cargo_settings_do_not_break_the_libraries() {
    let directory = create_solution_directory();
    let mut command = directory.build_command(&["run", "greedy", "a.rs", "--format=json"]);
    command
        .env("JUDGE_CACHE", directory.path().join("cache"))
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_UNSTABLE_EMBED_METADATA", "false")
        .env("CARGO_BUILD_TARGET", "wasm32-unknown-unknown");
    assert!(CommandOutput::capture(&mut command).parse_report().passed());
}
