//! Actions that must run on an interrupt: killing processes, removing temporary directories and
//! restoring the terminal.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

type Actions = BTreeMap<u64, Box<dyn FnOnce() + Send>>;

static PENDING_ACTIONS: Mutex<Actions> = Mutex::new(BTreeMap::new());

fn lock_actions() -> MutexGuard<'static, Actions> {
    PENDING_ACTIONS
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
}

/// Makes SIGINT, SIGTERM and SIGHUP call [`exit`].
pub fn install_signal_handler() -> Result<(), ctrlc::Error> {
    ctrlc::set_handler(|| exit())
}

/// Runs the pending actions, and exits with the code of an interrupt.
pub fn exit() -> ! {
    run_pending();
    std::process::exit(130)
}

/// Runs every pending action, newest first. The process must exit after this.
pub fn run_pending() {
    let mut actions = lock_actions();
    while let Some((_, action)) = actions.pop_last() {
        action();
    }
    // The lock is never released, so no thread can report a child killed here as a crash.
    std::mem::forget(actions);
}

/// Runs its action once: when it is dropped, or when the judge is interrupted.
pub struct CleanupGuard {
    id: u64,
}

impl CleanupGuard {
    pub fn new(action: impl FnOnce() + Send + 'static) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        lock_actions().insert(id, Box::new(action));
        Self { id }
    }
}

impl Drop for CleanupGuard {
    fn drop(&mut self) {
        let mut actions = lock_actions();
        if let Some(action) = actions.remove(&self.id) {
            action();
        }
    }
}
