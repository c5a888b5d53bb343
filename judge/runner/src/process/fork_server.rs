//! An interpreter that imports the driver once, and forks a confined process for each solution.
//!
//! The driver's `fork_server.py` is the other end. The server is confined too, and each child adds
//! the rules of [`Stage::Run`] to those that it inherits.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::Result;
use judge_driver::protocol::{self, Wire};

use super::{
    CallTimeBudget, POLL_INTERVAL, ProcessHandle, ProcessSpec, STARTUP_TIMEOUT, SandboxedProcess,
};
use crate::fs::TempDirectory;
use crate::os::{self, ExitReason, ProcessGroup, Stage, Usage, forking};

/// Appended to the driver's arguments.
const SERVER_FLAG: &str = "--fork-server";

/// Starts its server on first use, and again after the server has ended. Clones share it.
#[derive(Clone, Default)]
pub(crate) struct ForkServer {
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
enum State {
    #[default]
    Stopped,
    Started(Arc<ServerProcess>),
    /// The interpreter cannot run a server.
    Unavailable,
}

struct ServerProcess {
    process: Mutex<SandboxedProcess>,
    /// Holds the server and its children, none of which can leave it.
    group: ProcessGroup,
    /// The server's own temporary directory, which may hold the driver's sources.
    working_directory: PathBuf,
    /// Holds the temporary directory of each child, which Landlock confines to a part of what the
    /// server may write.
    children_directory: TempDirectory,
}

/// A child of the server, which alone can read its exit status.
struct ForkedChild {
    server: Arc<ServerProcess>,
    pid: u32,
    exit_reason: Option<ExitReason>,
}

impl PartialEq for ForkServer {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.state, &other.state)
    }
}

impl ForkServer {
    /// Starts the server of `spec` if there is none, and does not wait for its imports.
    pub(crate) fn start(&self, spec: &ProcessSpec) -> Result<()> {
        let mut state = self.lock_state();
        if matches!(*state, State::Stopped) {
            *state = State::Started(Arc::new(ServerProcess::spawn(spec)?));
        }
        Ok(())
    }

    /// Returns `None` if the server failed. A process that is then started without the server
    /// either works or reports the cause.
    pub(super) fn fork_process(&self, spec: &ProcessSpec) -> Result<Option<SandboxedProcess>> {
        self.start(spec)?;
        let mut state = self.lock_state();
        let State::Started(server) = &*state else {
            return Ok(None);
        };
        if let Some(failed_state) = server.wait_until_ready() {
            *state = failed_state;
            return Ok(None);
        }
        let process = server.fork_child(spec)?;
        if process.is_none() {
            *state = State::Stopped;
        }
        Ok(process)
    }

    fn lock_state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no panic under this lock")
    }
}

impl ServerProcess {
    fn spawn(child_spec: &ProcessSpec) -> Result<Self> {
        let children_directory = TempDirectory::new()?;
        let mut spec = child_spec.clone();
        spec.args.push(SERVER_FLAG.into());
        spec.policy.stage = Stage::ForkServer;
        let writable_paths = &mut spec.policy.writable_paths;
        writable_paths.push(children_directory.path().to_owned());
        let (process, group) = spec.spawn_command()?;
        Ok(Self {
            working_directory: process.temp_directory.path().to_owned(),
            process: Mutex::new(process),
            group,
            children_directory,
        })
    }

    /// Waits for the server's imports. Returns the state that follows if they failed.
    fn wait_until_ready(&self) -> Option<State> {
        let mut process = self.lock_process();
        if process.has_sent_handshake {
            return None;
        }
        match process.receive_handshake() {
            Ok(frame) if frame.tag == protocol::DONE => None,
            _ if process.terminate().was_killed_externally() => Some(State::Stopped),
            _ => Some(State::Unavailable),
        }
    }

    fn fork_child(self: &Arc<Self>, spec: &ProcessSpec) -> Result<Option<SandboxedProcess>> {
        let temp_directory = TempDirectory::new_in(self.children_directory.path())?;
        let mut policy = spec.policy.clone();
        policy.writable_paths.push(temp_directory.path().to_owned());
        policy.readable_paths.push(self.working_directory.clone());
        let (ruleset, confinement) = forking::build_child_ruleset(&policy)?;
        let directory = File::open(temp_directory.path())?;
        let (channel, child_channel) = forking::create_channel(POLL_INTERVAL)?;
        let (output_pipe, child_output) = io::pipe()?;

        let descriptors = [
            child_channel.as_fd(),
            child_output.as_fd(),
            directory.as_fd(),
            ruleset.as_fd(),
        ];
        let Some(&[pid]) = self
            .send_request(protocol::FORK, 0, &descriptors)
            .as_deref()
        else {
            return Ok(None);
        };
        drop((child_channel, child_output));
        let pid = pid as u32;
        let handle = Box::new(ForkedChild {
            server: Arc::clone(self),
            pid,
            exit_reason: None,
        });
        let mut process = SandboxedProcess::new(
            handle,
            channel,
            output_pipe,
            temp_directory,
            &policy,
            confinement,
        );
        let mut words = Vec::new();
        forking::encode_child_filters(pid)?.write(&mut words);
        let mut budget = CallTimeBudget::new(STARTUP_TIMEOUT, None);
        // A child that has ended is reported when its handshake is read.
        let _ = process.send_frame(protocol::CONFINE, &protocol::to_bytes(&words), &mut budget);
        Ok(Some(process))
    }

    /// Returns the words of the reply. If there is none, the server and its children are ended.
    fn send_request(&self, tag: u64, pid: u32, descriptors: &[BorrowedFd]) -> Option<Vec<u64>> {
        let mut process = self.lock_process();
        let request = protocol::encode_frame(tag, &protocol::to_bytes(&[pid.into()]));
        let mut budget = CallTimeBudget::new(STARTUP_TIMEOUT, None);
        if forking::send_with_descriptors(process.channel.get_ref(), &request, descriptors).is_ok()
            && let Ok(frame) = process.receive_frame(size_of::<u64>(), &mut budget)
        {
            return Some(protocol::to_words(&frame.payload).collect());
        }
        process.terminate();
        None
    }

    fn lock_process(&self) -> MutexGuard<'_, SandboxedProcess> {
        self.process.lock().expect("no panic under this lock")
    }
}

impl ProcessHandle for ForkedChild {
    fn read_usage(&self) -> Option<Usage> {
        os::read_usage(self.pid)
    }

    fn has_exited(&mut self) -> bool {
        if self.exit_reason.is_none() {
            self.request_exit_reason(protocol::POLL, false);
        }
        self.exit_reason.is_some()
    }

    fn kill_and_reap(&mut self) -> Option<ExitReason> {
        if !self.has_exited() {
            forking::kill_group_member(&self.server.group, self.pid);
            self.request_exit_reason(protocol::WAIT, true);
        }
        self.exit_reason
    }
}

impl ForkedChild {
    fn request_exit_reason(&mut self, tag: u64, was_running: bool) {
        self.exit_reason = match self.server.send_request(tag, self.pid, &[]) {
            Some(words) => words
                .first()
                .map(|&status| forking::classify_wait_status(status as i32, was_running)),
            // A child ends with its server, through no fault of the solution.
            None => Some(ExitReason::KilledExternally),
        };
    }
}
