//! A running child process: its channel, its output and the enforcement of its limits.

#[cfg_attr(not(target_os = "linux"), path = "no_fork_server.rs")]
mod fork_server;
mod handle;
mod output;
mod pool;
mod spare;
mod spawn;
mod time_budget;

use std::io::{self, BufReader, ErrorKind, PipeReader, Read, Write};
use std::thread;
use std::time::Duration;

use judge_driver::protocol;

use crate::fs::TempDirectory;
use crate::os::{Channel, Confinement, ExitReason, Policy, Stage};
pub(crate) use fork_server::ForkServer;
use handle::ProcessHandle;
pub(crate) use output::CapturedOutput;
use output::OutputReader;
pub(crate) use pool::ProcessPool;
pub(crate) use spawn::ProcessSpec;
use time_budget::TimeMeter;
pub(crate) use time_budget::{CallTimeBudget, RunTimeBudget};

/// The longest payload of a frame that holds no answers.
pub(crate) const MAX_TEXT_BYTES: usize = 1 << 20;

/// How often the resource usage is read during a transfer.
const POLL_INTERVAL: Duration = Duration::from_millis(25);
const EXIT_POLL_INTERVAL: Duration = Duration::from_micros(100);
/// The charged time within which a process that has closed its channel must exit.
const EXIT_TIMEOUT: Duration = Duration::from_millis(250);
/// Long enough to import torch from a cold disk.
const STARTUP_TIMEOUT: Duration = Duration::from_secs(120);

const MAX_THREADS: u64 = 256;
const MAX_TEMP_FILES: usize = 1_000;
const MAX_TEMP_BYTES: u64 = 64 << 20;

/// Why a transfer ended early.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ChannelError {
    Closed,
    ProtocolViolation,
    CallTimeout,
    RunTimeout,
    MemoryLimit,
    ThreadLimit,
    DiskLimit,
}

pub(crate) struct Frame {
    pub tag: u64,
    pub payload: Vec<u8>,
}

impl Frame {
    /// Returns the `N` words that start an error frame, and its text. Absent words are 0.
    pub(crate) fn split_payload<const N: usize>(&self) -> ([u64; N], &[u8]) {
        let mut words = protocol::to_words(&self.payload);
        let leading_words = std::array::from_fn(|_| words.next().unwrap_or_default());
        (leading_words, self.payload.get(N * 8..).unwrap_or_default())
    }
}

pub(crate) struct ProcessOutput {
    /// `None` if the exit status could not be read.
    pub exit_reason: Option<ExitReason>,
    pub printed: CapturedOutput,
}

impl ProcessOutput {
    pub(crate) fn was_killed_externally(&self) -> bool {
        self.exit_reason == Some(ExitReason::KilledExternally)
    }
}

pub(crate) struct SandboxedProcess {
    handle: Box<dyn ProcessHandle>,
    /// Buffered, so that a short reply takes one read.
    channel: BufReader<Channel>,
    output_reader: Option<OutputReader>,
    temp_directory: TempDirectory,
    memory_mib: u64,
    stage: Stage,
    time_meter: TimeMeter,
    pub has_sent_handshake: bool,
    _confinement: Confinement,
}

impl SandboxedProcess {
    fn new(
        handle: Box<dyn ProcessHandle>,
        channel: Channel,
        output_pipe: PipeReader,
        temp_directory: TempDirectory,
        policy: &Policy,
        confinement: Confinement,
    ) -> Self {
        let max_head_bytes = match policy.stage {
            Stage::Compile => 1 << 20,
            Stage::ForkServer | Stage::Run => 1 << 14,
        };
        Self {
            handle,
            channel: BufReader::new(channel),
            output_reader: Some(OutputReader::spawn(output_pipe, max_head_bytes)),
            temp_directory,
            memory_mib: policy.memory_mib,
            stage: policy.stage,
            time_meter: TimeMeter::new(),
            has_sent_handshake: false,
            _confinement: confinement,
        }
    }

    pub(crate) fn get_charged_time(&self) -> Duration {
        self.time_meter.total_charge
    }

    pub(crate) fn send_frame(
        &mut self,
        tag: u64,
        payload: &[u8],
        budget: &mut CallTimeBudget,
    ) -> Result<(), ChannelError> {
        let frame = protocol::encode_frame(tag, payload);
        self.transfer_bytes(frame.len(), budget, |channel, offset| {
            channel.get_mut().write(&frame[offset..])
        })
    }

    /// A payload longer than `max_payload_bytes` is a protocol violation, and is not read.
    pub(crate) fn receive_frame(
        &mut self,
        max_payload_bytes: usize,
        budget: &mut CallTimeBudget,
    ) -> Result<Frame, ChannelError> {
        let tag = self.read_word(budget)?;
        if !protocol::is_reply_tag(tag) {
            return Err(ChannelError::ProtocolViolation);
        }
        let length = self.read_word(budget)?;
        if length > max_payload_bytes as u64 {
            return Err(ChannelError::ProtocolViolation);
        }
        let mut payload = vec![0; length as usize];
        self.read_exact(&mut payload, budget)?;
        Ok(Frame { tag, payload })
    }

    /// Receives the frame that a driver sends when it has started.
    pub(crate) fn receive_handshake(&mut self) -> Result<Frame, ChannelError> {
        self.has_sent_handshake = true;
        self.receive_frame(
            MAX_TEXT_BYTES,
            &mut CallTimeBudget::new(STARTUP_TIMEOUT, None),
        )
    }

    /// Waits for a program that does not use the channel.
    pub(crate) fn wait_until_closed(&mut self, timeout: Duration) -> Result<(), ChannelError> {
        match self.read_exact(&mut [0], &mut CallTimeBudget::new(timeout, None)) {
            Err(ChannelError::Closed) => Ok(()),
            Err(error) => Err(error),
            Ok(()) => Err(ChannelError::ProtocolViolation),
        }
    }

    fn read_word(&mut self, budget: &mut CallTimeBudget) -> Result<u64, ChannelError> {
        let mut bytes = [0; 8];
        self.read_exact(&mut bytes, budget)?;
        Ok(u64::from_le_bytes(bytes))
    }

    fn read_exact(
        &mut self,
        buffer: &mut [u8],
        budget: &mut CallTimeBudget,
    ) -> Result<(), ChannelError> {
        self.transfer_bytes(buffer.len(), budget, |channel, offset| {
            channel.read(&mut buffer[offset..])
        })
    }

    /// Calls `transfer_chunk` with the current offset until `length` bytes are transferred.
    fn transfer_bytes(
        &mut self,
        length: usize,
        budget: &mut CallTimeBudget,
        mut transfer_chunk: impl FnMut(&mut BufReader<Channel>, usize) -> io::Result<usize>,
    ) -> Result<(), ChannelError> {
        use ErrorKind::{Interrupted, TimedOut, WouldBlock};
        let mut offset = 0;
        while offset < length {
            match transfer_chunk(&mut self.channel, offset) {
                Err(error) if matches!(error.kind(), WouldBlock | TimedOut | Interrupted) => {}
                Ok(0) | Err(_) => {
                    self.wait_for_exit();
                    return Err(ChannelError::Closed);
                }
                Ok(byte_count) => offset += byte_count,
            }
            self.enforce_limits(budget)?;
        }
        Ok(())
    }

    /// A dying process closes its channel before it exits. Killing it in between would make an
    /// external SIGKILL look like the judge's.
    fn wait_for_exit(&mut self) {
        let mut budget = CallTimeBudget::new(EXIT_TIMEOUT, None);
        while !self.handle.has_exited() && self.enforce_limits(&mut budget).is_ok() {
            thread::sleep(EXIT_POLL_INTERVAL);
        }
    }

    /// Does nothing within `POLL_INTERVAL` of the previous check.
    fn enforce_limits(&mut self, budget: &mut CallTimeBudget) -> Result<(), ChannelError> {
        if self.time_meter.last_charge_time.elapsed() < POLL_INTERVAL {
            return Ok(());
        }
        let usage = self.handle.read_usage();
        self.time_meter.charge_time(usage.as_ref(), budget)?;
        if let Some(usage) = usage {
            if usage.resident_mib > self.memory_mib {
                return Err(ChannelError::MemoryLimit);
            }
            if self.stage == Stage::Run && usage.thread_count > Some(MAX_THREADS) {
                return Err(ChannelError::ThreadLimit);
            }
        }
        if self
            .temp_directory
            .exceeds_quota(MAX_TEMP_FILES, MAX_TEMP_BYTES)
        {
            return Err(ChannelError::DiskLimit);
        }
        Ok(())
    }

    /// Returns the start of what the process has printed since the previous call.
    pub(crate) fn take_printed_output(&self) -> String {
        match &self.output_reader {
            Some(reader) => reader.take_output().head,
            None => String::new(),
        }
    }

    /// Kills the process and its children, and returns how the process ended and what it printed.
    pub(crate) fn terminate(&mut self) -> ProcessOutput {
        ProcessOutput {
            exit_reason: self.handle.kill_and_reap(),
            printed: self
                .output_reader
                .take()
                .map(OutputReader::finish)
                .unwrap_or_default(),
        }
    }
}

impl Drop for SandboxedProcess {
    fn drop(&mut self) {
        self.handle.kill_and_reap();
    }
}
