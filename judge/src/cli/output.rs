//! Printing, prompts and progress indicators.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use judge_core::format;

use crate::style::{WARNING, apply_style, wrap};
pub(super) use crate::tui::screen::print;
use crate::tui::{PROGRESS_DELAY, is_interactive};

const SPINNER_INTERVAL: Duration = Duration::from_millis(100);

pub(super) fn print_json(value: &impl serde::Serialize) -> Result<()> {
    // A CI runner treats `##[` as a command anywhere in a line. The escape parses to the same text.
    let json = serde_json::to_string_pretty(value)?.replace("##[", "##\\u005b");
    print(&(json + "\n"))
}

/// Prints `warning` on stderr, with its control characters escaped.
pub(super) fn warn(warning: &str) {
    let label = apply_style(WARNING.bold(), "warning:");
    let warning = format::escape_control_characters(warning);
    let _ = writeln!(anstream::stderr(), "{label} {warning}");
}

pub(super) fn warn_if_any(warning: Option<String>) {
    if let Some(warning) = warning {
        warn(&warning);
    }
}

/// Prints `prompt`, and returns the next line of stdin trimmed and in lower case, or `None` at the
/// end of the input.
pub(super) fn read_reply(prompt: &str) -> Result<Option<String>> {
    print(prompt)?;
    let mut line = String::new();
    if io::stdin().read_line(&mut line)? == 0 {
        return Ok(None);
    }
    Ok(Some(line.trim().to_lowercase()))
}

/// An empty reply means yes. Returns false without asking if there is no terminal.
pub(super) fn ask_confirmation(question: &str) -> Result<bool> {
    if !is_interactive() {
        return Ok(false);
    }
    let reply = read_reply(&(wrap("", &format!("{question} [Y/n]")) + " "))?;
    Ok(matches!(reply.as_deref(), Some("" | "y" | "yes")))
}

/// Calls `task`. If stderr is a terminal, shows a spinner there after `PROGRESS_DELAY`.
pub(super) fn run_with_spinner<T>(label: &str, task: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return task();
    }
    thread::scope(|scope| {
        // The channel disconnects when `task` returns.
        let (_sender, receiver) = mpsc::channel::<()>();
        scope.spawn(move || {
            if receiver.recv_timeout(PROGRESS_DELAY) == Err(RecvTimeoutError::Timeout) {
                let spinner = ProgressBar::new_spinner().with_message(label.to_owned());
                spinner.enable_steady_tick(SPINNER_INTERVAL);
                let _ = receiver.recv();
                spinner.finish_and_clear();
            }
        });
        task()
    })
}

/// A progress bar on a terminal's stderr that appears after `PROGRESS_DELAY`.
pub(super) struct DelayedProgressBar {
    bar: ProgressBar,
}

impl DelayedProgressBar {
    pub(super) fn new(label: &str) -> Self {
        let style = ProgressStyle::with_template("{msg} {bar:40} {percent}%");
        let bar = ProgressBar::no_length()
            .with_style(style.expect("a valid template"))
            .with_message(label.to_owned())
            .with_finish(ProgressFinish::AndClear);
        Self { bar }
    }

    /// Hides the bar while `task` prints.
    pub(super) fn suspend<T>(&self, task: impl FnOnce() -> T) -> T {
        if self.bar.length().is_none() {
            return task();
        }
        self.bar.suspend(task)
    }

    pub(super) fn update(&self, done_count: u64, total_count: u64) {
        if self.bar.elapsed() > PROGRESS_DELAY {
            self.bar.set_length(total_count);
            self.bar.set_position(done_count);
        }
    }
}
