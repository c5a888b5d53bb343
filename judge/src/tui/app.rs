//! The interface between an interactive view and the event loop.

use std::path::PathBuf;
use std::sync::mpsc::Sender;

use anyhow::Result;

use super::worker::{Job, JobStatus};
use super::{KeyCode, Page};

pub(crate) enum Event<T> {
    Key(KeyCode),
    Resize,
    /// The contents of these watched files have changed.
    FilesChanged(Vec<PathBuf>),
    JobFinished(T),
    /// Sent periodically while a job runs or [`App::needs_ticks`] returns true.
    Tick,
}

/// Sends events to the loop from another thread. An error ends the loop.
pub(super) type EventSender<T> = Sender<Result<Event<T>>>;

/// What the event loop does after an event.
#[derive(Debug, PartialEq)]
pub(crate) enum Action {
    Continue,
    /// Passes the key to the pager, which ignores it unless it is a scroll key.
    Scroll(KeyCode),
    Quit,
}

/// The inputs of a view that belong to the event loop.
#[derive(Default)]
pub(crate) struct ViewContext {
    /// The height of the terminal.
    pub row_count: usize,
    pub running_job: Option<JobStatus>,
}

pub(crate) trait App {
    type JobOutput: Send + 'static;

    fn handle_event(&mut self, event: Event<Self::JobOutput>) -> Result<Action>;

    fn render_page(&self, context: &ViewContext) -> Page;

    /// Called once, before the first job starts.
    fn list_watched_paths(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Returns the next job to start. Called only while no job is running.
    fn take_job(&mut self) -> Option<Job<Self::JobOutput>> {
        None
    }

    /// Returns true if the page changes with time alone.
    fn needs_ticks(&self) -> bool {
        false
    }
}
