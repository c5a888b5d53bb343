//! A thread that polls one source of events.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::Result;

use super::Event;
use super::app::EventSender;

/// Dropping this stops the thread and waits for it.
pub(super) struct PollingThread {
    stop_sender: Sender<()>,
    handle: Option<JoinHandle<()>>,
}

impl PollingThread {
    /// Calls `poll` after each `interval` and sends its events. Stops after the first error.
    pub(super) fn spawn<T: Send + 'static>(
        interval: Duration,
        sender: EventSender<T>,
        mut poll: impl FnMut() -> Result<Option<Event<T>>> + Send + 'static,
    ) -> Self {
        let (stop_sender, stop_receiver) = mpsc::channel();
        let handle = thread::spawn(move || {
            while stop_receiver.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                let Some(event) = poll().transpose() else {
                    continue;
                };
                let is_error = event.is_err();
                if sender.send(event).is_err() || is_error {
                    return;
                }
            }
        });
        Self {
            stop_sender,
            handle: Some(handle),
        }
    }
}

impl Drop for PollingThread {
    fn drop(&mut self) {
        // Both calls fail only if the thread has ended already.
        let _ = self.stop_sender.send(());
        if let Some(handle) = self.handle.take() {
            let _ = handle.join();
        }
    }
}
