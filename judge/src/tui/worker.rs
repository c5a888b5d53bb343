//! Runs jobs on a background thread, so that the event loop keeps handling keys.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::anyhow;
use judge_core::check::ProgressCallback;
use judge_core::language::Language;
use judge_runner::Runner;

use super::Event;
use super::app::EventSender;
use crate::style::{DIM, apply_style};

/// No progress indicator is shown for work that takes less than this.
pub(crate) const PROGRESS_DELAY: Duration = Duration::from_millis(700);

type JobFunction<T> = Box<dyn FnOnce(&Runner, ProgressCallback) -> T + Send>;

/// One evaluation of a solution.
pub(crate) struct Job<T> {
    pub runner: Arc<Runner>,
    pub language: Language,
    pub evaluate: JobFunction<T>,
}

#[derive(Clone, Copy)]
pub(crate) struct JobStatus {
    pub language: Language,
    /// True once the job has run for longer than `PROGRESS_DELAY`.
    pub is_slow: bool,
    pub percent_done: u64,
}

impl JobStatus {
    pub(super) fn render_label(self) -> String {
        let label = match (self.percent_done, self.language) {
            _ if !self.is_slow => "judging…".to_owned(),
            (0, Language::Rust) => "compiling…".to_owned(),
            (0, _) => "starting Python…".to_owned(),
            (percent, _) => format!("judging… {percent}%"),
        };
        apply_style(DIM, label)
    }
}

/// Runs one job at a time, and sends its output as `Event::JobFinished`.
pub(super) struct Worker<T> {
    job_sender: Sender<Job<T>>,
    running_job: Option<RunningJob>,
    percent_done: Arc<AtomicU64>,
}

struct RunningJob {
    language: Language,
    start_time: Instant,
}

impl<T: Send + 'static> Worker<T> {
    pub(super) fn spawn(event_sender: EventSender<T>) -> Self {
        let (job_sender, job_receiver) = mpsc::channel();
        let percent_done = Arc::new(AtomicU64::new(0));
        let shared_percent = Arc::clone(&percent_done);
        thread::spawn(move || {
            let result = panic::catch_unwind(AssertUnwindSafe(|| {
                for job in job_receiver {
                    run_job(job, &shared_percent, &event_sender);
                }
            }));
            if result.is_err() {
                let _ = event_sender.send(Err(anyhow!("the judge stopped on an internal error")));
            }
        });
        Self {
            job_sender,
            running_job: None,
            percent_done,
        }
    }

    pub(super) fn start_job(&mut self, job: Job<T>) {
        self.percent_done.store(0, Ordering::Relaxed);
        self.running_job = Some(RunningJob {
            language: job.language,
            start_time: Instant::now(),
        });
        // This fails only after a panic, which the thread reports as an event.
        let _ = self.job_sender.send(job);
    }

    /// Must be called for each `Event::JobFinished`.
    pub(super) fn finish_job(&mut self) {
        self.running_job = None;
    }

    /// Returns `None` if no job is running.
    pub(super) fn get_job_status(&self) -> Option<JobStatus> {
        let job = self.running_job.as_ref()?;
        Some(JobStatus {
            language: job.language,
            is_slow: job.start_time.elapsed() > PROGRESS_DELAY,
            percent_done: self.percent_done.load(Ordering::Relaxed),
        })
    }
}

fn run_job<T>(job: Job<T>, percent_done: &AtomicU64, event_sender: &EventSender<T>) {
    let output = (job.evaluate)(&job.runner, &|done_count, total_count| {
        percent_done.store(100 * done_count / total_count.max(1), Ordering::Relaxed);
    });
    let _ = event_sender.send(Ok(Event::JobFinished(output)));
}
