//! The drivers that the targets of one file share, between requests.

use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::Result;

use super::{ProcessSpec, SandboxedProcess};

/// Clones share their processes.
#[derive(Clone, Default)]
pub(crate) struct ProcessPool {
    idle_processes: Arc<Mutex<Vec<IdleProcess>>>,
}

struct IdleProcess {
    spec: ProcessSpec,
    process: SandboxedProcess,
}

impl ProcessPool {
    /// Takes the process of `spec` that was added last, or spawns one.
    pub(crate) fn acquire_process(&self, spec: &ProcessSpec) -> Result<SandboxedProcess> {
        let mut idle_processes = self.lock_idle_processes();
        if let Some(index) = idle_processes.iter().rposition(|idle| idle.spec == *spec) {
            return Ok(idle_processes.remove(index).process);
        }
        drop(idle_processes);
        spec.spawn()
    }

    /// `process` must have answered its last request. It is ended instead if it has used more than
    /// the time limit, because `RLIMIT_CPU` would not allow it another full run.
    pub(crate) fn release_process(&self, spec: &ProcessSpec, process: SandboxedProcess) {
        if process.time_meter.total_charge <= spec.policy.time_limit {
            self.lock_idle_processes().push(IdleProcess {
                spec: spec.clone(),
                process,
            });
        }
    }

    /// Starts the imports that `process_count` processes of `spec` need, and does not wait for them.
    pub(crate) fn start_imports(&self, spec: &ProcessSpec, process_count: usize) -> Result<()> {
        if let Some(fork_server) = &spec.fork_server {
            return fork_server.start(spec);
        }
        let mut idle_processes = self.lock_idle_processes();
        let idle_count = idle_processes
            .iter()
            .filter(|idle| idle.spec == *spec)
            .count();
        for _ in idle_count..process_count {
            idle_processes.push(IdleProcess {
                spec: spec.clone(),
                process: spec.spawn()?,
            });
        }
        Ok(())
    }

    fn lock_idle_processes(&self) -> MutexGuard<'_, Vec<IdleProcess>> {
        self.idle_processes
            .lock()
            .expect("no panic under this lock")
    }
}
