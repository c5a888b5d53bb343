//! Sends one request to a solution's process, and collects the frames of its reply.

use std::time::Duration;

use judge_core::input::Input;
use judge_core::solution::{CallError, ModifiedArgument};
use judge_driver::CallBatch;
use judge_driver::protocol::{self, Wire};

use super::{OUT_OF_MEMORY_RESTART_COST, SolutionProcess};
use crate::error::{RunError, retry_if_killed};
use crate::process::{ChannelError, Frame, MAX_TEXT_BYTES};

pub(super) struct Request<'a> {
    pub input: &'a Input,
    /// The encoded `CallBatch`, or a call mode that only Python has.
    pub call_words: Vec<u64>,
    pub call_count: usize,
    /// A longer reply is a protocol violation.
    pub max_word_count: usize,
}

/// The payloads of a request's `ANSWERS` frames, and the frame that followed them.
struct RawReply {
    words: Vec<u64>,
    last_frame: Frame,
}

pub(super) enum Reply {
    Answers(Vec<u64>),
    Refusal(String),
}

impl SolutionProcess {
    pub(super) fn send_request(
        &mut self,
        input: &Input,
        calls: &CallBatch,
        max_word_count: usize,
    ) -> Result<Reply, CallError> {
        let mut call_words = Vec::new();
        calls.write(&mut call_words);
        self.execute_request(&Request {
            input,
            call_words,
            call_count: calls.count(),
            max_word_count,
        })
    }

    pub(super) fn execute_request(&mut self, request: &Request) -> Result<Reply, CallError> {
        let result = retry_if_killed(|| self.attempt_request(request)).map_err(CallError::from);
        if matches!(result, Err(CallError::OutOfMemory(_))) {
            self.terminate_process();
            self.restart_cost += OUT_OF_MEMORY_RESTART_COST;
        }
        result
    }

    fn attempt_request(&mut self, request: &Request) -> Result<Reply, RunError<CallError>> {
        self.ensure_loaded()?;
        let timeout = self.solution.limits.select_call_timeout(request.input);
        let reply = match self.exchange_frames(request, timeout) {
            Ok(reply) => reply,
            Err(error) => {
                return Err(RunError::Solution(
                    self.handle_channel_error(error, timeout)?,
                ));
            }
        };
        match reply.last_frame.tag {
            protocol::DONE => {
                self.record_modified_argument(request.input, &reply.last_frame);
                let last_word = protocol::to_words(&reply.last_frame.payload).last();
                self.has_mutable_state |= last_word == Some(protocol::MUTABLE_STATE);
                Ok(Reply::Answers(reply.words))
            }
            protocol::REFUSED => Ok(Reply::Refusal(
                self.solution.decode_traceback(&reply.last_frame).text,
            )),
            _ => Err(RunError::Solution(
                self.solution.decode_call_error(&reply.last_frame),
            )),
        }
    }

    fn exchange_frames(
        &mut self,
        request: &Request,
        timeout: Duration,
    ) -> Result<RawReply, ChannelError> {
        let process = self.process.as_mut().ok_or(ChannelError::Closed)?;
        let mut budget = self.solution.create_call_budget(timeout);
        let mut request_words = request.call_words.clone();
        request.input.values.write(&mut request_words);
        process.send_frame(
            protocol::ASK,
            &protocol::to_bytes(&request_words),
            &mut budget,
        )?;

        let max_payload_bytes = MAX_TEXT_BYTES.max(request.max_word_count * 8);
        let mut words = Vec::with_capacity(request.call_count);
        loop {
            let frame = process.receive_frame(max_payload_bytes, &mut budget)?;
            if frame.tag == protocol::IMPORTING {
                budget.reset();
                continue;
            }
            if frame.tag != protocol::ANSWERS {
                return Ok(RawReply {
                    words,
                    last_frame: frame,
                });
            }
            words.extend(protocol::to_words(&frame.payload));
            if frame.payload.len() < 8 || words.len() > request.max_word_count {
                return Err(ChannelError::ProtocolViolation);
            }
            budget.reset();
        }
    }

    fn record_modified_argument(&mut self, input: &Input, done_frame: &Frame) {
        if self.modified_argument.is_none()
            && let Some(index) = protocol::to_words(&done_frame.payload).next()
            && index < input.values.len() as u64
        {
            self.modified_argument = Some(ModifiedArgument {
                input: input.clone(),
                index: index as usize,
            });
        }
    }
}
