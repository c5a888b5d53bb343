//! The interview screen: the task, the time left, and the examples' result after each save.

use std::mem;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use judge_core::format;
use judge_core::report::{Report, Verdict};
use judge_runner::{Runner, SourceFile};

use super::{Action, App, Body, Event, Job, KeyBinding, KeyCode, Page, ViewContext, run_on_screen};
use crate::interview::{self, render};
use crate::style::{ACCENT, BOLD, DIM, ERROR, WARNING, apply_style, justify_line, wrap};
use crate::workspace::{EndReason, Interview, Workspace};

/// The timer turns red when fewer seconds than this are left.
const LOW_TIME_SECONDS: u64 = 120;

struct InterviewScreen<'a> {
    workspace: &'a Workspace,
    runner: Arc<Runner>,
    interview: Interview,
    /// The latest run of the examples, or `None` if the solution is not started.
    last_result: Option<Result<Report>>,
    shows_task: bool,
    is_run_pending: bool,
    /// The end that the user has requested but not yet confirmed.
    unconfirmed_end: Option<EndReason>,
}

/// Returns the updated interview when it ends or the user leaves the screen.
pub(crate) fn run_interview_screen(
    workspace: &Workspace,
    runner: Runner,
    interview: Interview,
) -> Result<Interview> {
    let mut screen = InterviewScreen {
        workspace,
        runner: Arc::new(runner),
        interview,
        last_result: None,
        shows_task: true,
        is_run_pending: false,
        unconfirmed_end: None,
    };
    run_on_screen(&mut screen)?;
    workspace.sync_interview()
}

impl App for InterviewScreen<'_> {
    type JobOutput = Result<Report>;

    fn handle_event(&mut self, event: Event<Result<Report>>) -> Result<Action> {
        let mut action = Action::Continue;
        match event {
            Event::Key(key) => action = self.handle_key(key)?,
            Event::FilesChanged(_) => {
                self.is_run_pending = true;
                self.interview = self.workspace.sync_interview()?;
            }
            Event::JobFinished(result) => {
                self.shows_task =
                    matches!(&result, Ok(report) if report.verdict == Verdict::NotStarted);
                self.last_result = if self.shows_task { None } else { Some(result) };
            }
            Event::Resize | Event::Tick => {}
        }
        if !self.interview.is_running() || self.has_stored_interview_ended() {
            self.interview = self.workspace.sync_interview()?;
        }
        if self.interview.end.is_some() {
            return Ok(Action::Quit);
        }
        Ok(action)
    }

    fn render_page(&self, context: &ViewContext) -> Page {
        let body = match &self.last_result {
            Some(Ok(report)) if !self.shows_task => Body::from_report(report, true),
            Some(Err(error)) if !self.shows_task => Body::from_error(error),
            _ => Body::new(render::render_task(&self.interview)),
        };
        Page {
            title: self.render_title(context),
            body,
            footer: wrap("", &self.render_footer()),
            keys: self.list_key_bindings(),
        }
    }

    fn list_watched_paths(&self) -> Vec<PathBuf> {
        vec![self.workspace.get_interview_path(&self.interview)]
    }

    fn take_job(&mut self) -> Option<Job<Result<Report>>> {
        if !mem::take(&mut self.is_run_pending) {
            return None;
        }
        let workspace = self.workspace.clone();
        let interview = self.interview.clone();
        Some(Job {
            runner: Arc::clone(&self.runner),
            language: interview.language,
            evaluate: Box::new(move |runner, _| {
                interview::run_examples(runner, &workspace, &interview)
            }),
        })
    }

    fn needs_ticks(&self) -> bool {
        true
    }
}

impl InterviewScreen<'_> {
    fn handle_key(&mut self, key: KeyCode) -> Result<Action> {
        if let Some(reason) = self.unconfirmed_end.take() {
            if key == KeyCode::Char('y') {
                self.interview = self
                    .workspace
                    .update_interview(|stored| stored.stop(reason))?;
            }
            return Ok(Action::Continue);
        }
        match key {
            KeyCode::Char('q') => return Ok(Action::Quit),
            KeyCode::Char('s') => self.unconfirmed_end = Some(EndReason::Submitted),
            KeyCode::Char('a') => self.unconfirmed_end = Some(EndReason::Abandoned),
            KeyCode::Char('r') => self.is_run_pending = true,
            KeyCode::Char('t') => self.shows_task = !self.shows_task || self.last_result.is_none(),
            _ => return Ok(Action::Scroll(key)),
        }
        Ok(Action::Continue)
    }

    /// Returns true if another process has ended the interview or removed its state file.
    fn has_stored_interview_ended(&self) -> bool {
        match self.workspace.load_interview() {
            Ok(Some(stored)) => stored.end.is_some(),
            Ok(None) | Err(_) => true,
        }
    }

    fn render_title(&self, context: &ViewContext) -> String {
        let mut heading = render::render_heading(&self.interview);
        if context.running_job.is_some() {
            heading += &apply_style(DIM, "  running the examples…");
        }
        let seconds_left = self.interview.get_seconds_left();
        let style = if seconds_left < LOW_TIME_SECONDS {
            ERROR.bold()
        } else {
            BOLD
        };
        let timer = format!("{} left", format::format_duration(seconds_left));
        justify_line(&heading, &apply_style(style, timer))
    }

    fn render_footer(&self) -> String {
        match self.unconfirmed_end {
            Some(EndReason::Submitted) => {
                apply_style(WARNING.bold(), "Submit the file as last saved?")
            }
            Some(_) => apply_style(WARNING.bold(), "Abandon the interview, with no verdict?"),
            None if self.shows_task => {
                let path = self.workspace.get_interview_path(&self.interview);
                let file_name = apply_style(ACCENT, SourceFile::format_name(&path));
                format!("Write in {file_name}. Each save runs the examples.")
            }
            None => render::EXAMPLES_ONLY_NOTE.to_owned(),
        }
    }

    fn list_key_bindings(&self) -> Vec<KeyBinding> {
        if self.unconfirmed_end.is_some() {
            return vec![KeyBinding::new("y", "yes"), KeyBinding::new("n", "no")];
        }
        let mut keys = Vec::new();
        if self.last_result.is_some() {
            let other_view = if self.shows_task { "result" } else { "task" };
            keys.push(KeyBinding::new("t", other_view));
        }
        keys.extend([
            KeyBinding::new("r", "run examples"),
            KeyBinding::new("s", "submit"),
            KeyBinding::new("a", "abandon"),
            KeyBinding::new("q", "leave"),
        ]);
        keys
    }
}
