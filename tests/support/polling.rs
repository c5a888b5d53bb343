//! Polling for the effects of another process.

use std::thread;
use std::time::{Duration, Instant};

/// Long enough that only a failing test reaches it.
const WAIT_TIMEOUT: Duration = Duration::from_secs(120);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Calls `poll` until it returns a value. Returns `None` after `WAIT_TIMEOUT`.
pub(crate) fn wait_for_value<T>(mut poll: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    while start.elapsed() < WAIT_TIMEOUT {
        if let Some(value) = poll() {
            return Some(value);
        }
        thread::sleep(POLL_INTERVAL);
    }
    None
}

/// Returns true as soon as `condition` does, and false after `WAIT_TIMEOUT`.
#[must_use]
pub(crate) fn wait_until(mut condition: impl FnMut() -> bool) -> bool {
    wait_for_value(|| condition().then_some(())).is_some()
}
