//! The event loop. The keyboard, the file watcher and the worker each have a thread, and all send
//! to one channel.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use anyhow::Result;

use super::app::EventSender;
use super::frontend::{Frontend, LogFrontend, ScreenFrontend};
use super::worker::Worker;
use super::{Action, App, Event, ViewContext, is_interactive, watcher};

const TICK_INTERVAL: Duration = Duration::from_millis(100);

/// Runs `app` on the alternate screen until it quits.
pub(crate) fn run_on_screen(app: &mut impl App) -> Result<()> {
    run_event_loop(app, ScreenFrontend::open)
}

/// As [`run_on_screen`], but without a terminal it prints each page and reads keys from stdin.
pub(crate) fn run_on_screen_or_log(app: &mut impl App) -> Result<()> {
    if is_interactive() {
        return run_on_screen(app);
    }
    run_event_loop(app, |sender| Ok(LogFrontend::open(sender)))
}

fn run_event_loop<A: App, F: Frontend>(
    app: &mut A,
    open_frontend: impl FnOnce(EventSender<A::JobOutput>) -> Result<F>,
) -> Result<()> {
    let (sender, receiver) = mpsc::channel();
    let _watcher = watcher::spawn_watcher(app.list_watched_paths(), sender.clone());
    let mut worker = Worker::spawn(sender.clone());
    let mut frontend = open_frontend(sender)?;
    let mut queue = VecDeque::new();
    loop {
        if worker.get_job_status().is_none()
            && let Some(job) = app.take_job()
        {
            worker.start_job(job);
        }
        let context = ViewContext {
            row_count: frontend.get_row_count(),
            running_job: worker.get_job_status(),
        };
        let is_busy = context.running_job.is_some();
        let is_paused = F::WAITS_FOR_JOBS && is_busy;

        for event in receiver.try_iter() {
            queue.push_back(event?);
        }
        let next_index = queue
            .iter()
            .position(|event| !(is_paused && matches!(event, Event::Key(_))));
        // A screen is redrawn only when the queue is empty, so that a held key does not lag.
        if !is_paused && (F::WAITS_FOR_JOBS || next_index.is_none()) {
            frontend.show_page(app.render_page(&context))?;
        }
        let Some(event) = next_index.and_then(|index| queue.remove(index)) else {
            queue.push_back(wait_for_event(&receiver, is_busy || app.needs_ticks())?);
            continue;
        };

        if matches!(event, Event::JobFinished(_)) {
            worker.finish_job();
            frontend.invalidate_page();
        }
        match app.handle_event(event)? {
            Action::Continue => {}
            Action::Scroll(key) => frontend.scroll_page(app.render_page(&context), key),
            Action::Quit => return Ok(()),
        }
    }
}

fn wait_for_event<T>(receiver: &Receiver<Result<Event<T>>>, needs_ticks: bool) -> Result<Event<T>> {
    if needs_ticks {
        return receiver
            .recv_timeout(TICK_INTERVAL)
            .unwrap_or(Ok(Event::Tick));
    }
    receiver.recv()?
}
