//! The request loop inside a Rust solution's process.

use std::fs::File;
use std::hint::black_box;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::os::fd::FromRawFd;
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::protocol::{self, Wire};
use crate::{CallBatch, InjectableRng, Value};

const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(50);
/// Buffered answers are sent once they reach this many words.
const FLUSH_WORD_COUNT: usize = 8192;
const MAX_ERROR_TEXT_BYTES: usize = 8000;

/// Receives each call's return value. No public method is generic, so none is compiled again with
/// the solution.
#[derive(Default)]
pub struct AnswerBuffer {
    words: Vec<u64>,
    refusal: Option<String>,
    /// Set for timed calls, whose duration must not include encoding.
    discards_answers: bool,
}

impl AnswerBuffer {
    fn write_answer(&mut self, answer: impl Wire) {
        if self.discards_answers {
            black_box(answer);
        } else {
            answer.write(&mut self.words);
        }
    }

    pub fn write_token(&mut self, token: usize) {
        self.write_answer(token);
    }

    pub fn write_tokens(&mut self, tokens: Vec<usize>) {
        self.write_answer(tokens);
    }

    pub fn write_vector(&mut self, vector: Vec<f64>) {
        self.write_answer(vector);
    }

    pub fn write_beams(&mut self, beams: Vec<(Vec<usize>, f64)>) {
        self.write_answer(beams);
    }

    pub fn write_nucleus(&mut self, nucleus: Result<Vec<(usize, f64)>, String>) {
        match nucleus {
            Ok(entries) => self.write_answer(entries),
            Err(message) => self.refusal = Some(format!("Err({message:?})")),
        }
    }

    fn write_frame(&mut self, channel: &mut Replies) {
        if !self.words.is_empty() {
            write_frame(channel, protocol::ANSWERS, &protocol::to_bytes(&self.words));
            self.words.clear();
        }
    }
}

/// Buffered, so that a request's answers and its last frame wake the judge once.
type Replies<'a> = BufWriter<&'a File>;

type SolutionFunction = fn(&[Value], &mut InjectableRng, &mut AnswerBuffer);

struct ErrorFrame {
    tag: u64,
    /// The line in the solution's file, or 0.
    line: u64,
    text: String,
}

static LAST_PANIC: Mutex<Option<ErrorFrame>> = Mutex::new(None);

/// Answers requests until the judge closes the channel. `has_statics` says whether the solution
/// declares a `static`, without which it cannot keep state between calls.
pub fn serve(has_statics: bool, function: SolutionFunction) {
    let done_words: &[u64] = if has_statics {
        &[protocol::MUTABLE_STATE]
    } else {
        &[]
    };
    let done_payload = &protocol::to_bytes(done_words);
    panic::set_hook(Box::new(record_panic));
    // SAFETY: the judge opens this descriptor for the driver, and nothing else here owns it.
    let file = unsafe { File::from_raw_fd(protocol::CHANNEL_DESCRIPTOR) };
    let mut requests = BufReader::new(&file);
    let mut channel = BufWriter::new(&file);
    write_frame(&mut channel, protocol::DONE, &[]);
    while channel.flush().is_ok()
        && let Ok((calls, arguments)) = receive_request(&mut requests)
    {
        let batch = AssertUnwindSafe(|| run_calls(function, &calls, &arguments, &mut channel));
        match panic::catch_unwind(batch).unwrap_or_else(|_| Err(take_last_panic())) {
            Ok(()) => write_frame(&mut channel, protocol::DONE, done_payload),
            Err(error) => write_error(&mut channel, &error),
        }
    }
}

fn record_panic(info: &PanicHookInfo) {
    let message = info.payload_as_str().unwrap_or("(no message)");
    let mut frame = ErrorFrame {
        tag: protocol::RAISED,
        line: 0,
        text: format!("panicked: {message}"),
    };
    // `todo!()` and `unimplemented!()` differ from other panics only in these prefixes.
    if message.starts_with("not yet implemented") || message.starts_with("not implemented") {
        frame.tag = protocol::UNFINISHED;
    }
    if let Some(location) = info.location() {
        frame.text = format!("panicked at {location}: {message}");
        if location.file() == protocol::COMPILED_FILE_NAME {
            frame.line = location.line().into();
        }
    }
    if let Ok(mut last_panic) = LAST_PANIC.lock() {
        *last_panic = Some(frame);
    }
}

/// A solution that replaces the panic hook leaves `LAST_PANIC` empty.
fn take_last_panic() -> ErrorFrame {
    let last_panic = LAST_PANIC.lock().ok().and_then(|mut frame| frame.take());
    last_panic.unwrap_or_else(|| ErrorFrame {
        tag: protocol::RAISED,
        line: 0,
        text: "panicked".to_owned(),
    })
}

/// Makes the calls and sends their answers. Fails if the solution returned `Err`.
fn run_calls(
    function: SolutionFunction,
    calls: &CallBatch,
    arguments: &[Value],
    channel: &mut Replies,
) -> Result<(), ErrorFrame> {
    let is_timed = matches!(calls, CallBatch::Timed { .. });
    let mut answers = AnswerBuffer {
        discards_answers: is_timed,
        ..AnswerBuffer::default()
    };
    let start = Instant::now();
    let mut last_flush = start;
    let mut clock = ClockThrottle::new(start);
    calls.for_each(|rng| {
        function(arguments, rng, &mut answers);
        if !is_timed
            && let Some(now) = clock.read_if_due()
            && (answers.words.len() >= FLUSH_WORD_COUNT || now - last_flush > HEARTBEAT_INTERVAL)
        {
            answers.write_frame(channel);
            exit_on_error(channel.flush());
            last_flush = now;
        }
    });
    if is_timed {
        answers.words.push(start.elapsed().as_nanos() as u64);
    }
    answers.write_frame(channel);
    match answers.refusal {
        None => Ok(()),
        Some(text) => Err(ErrorFrame {
            tag: protocol::REFUSED,
            line: 0,
            text,
        }),
    }
}

/// Reads the clock once in 64 calls while calls are fast: a read costs as much as a small draw.
struct ClockThrottle {
    last_read: Instant,
    calls_to_skip: u32,
}

impl ClockThrottle {
    fn new(start: Instant) -> Self {
        Self {
            last_read: start,
            calls_to_skip: 0,
        }
    }

    fn read_if_due(&mut self) -> Option<Instant> {
        if self.calls_to_skip > 0 {
            self.calls_to_skip -= 1;
            return None;
        }
        let now = Instant::now();
        if now - self.last_read < Duration::from_micros(100) {
            self.calls_to_skip = 63;
        }
        self.last_read = now;
        Some(now)
    }
}

fn write_error(channel: &mut Replies, error: &ErrorFrame) {
    let text = &error.text[..error.text.floor_char_boundary(MAX_ERROR_TEXT_BYTES)];
    let payload = [&error.line.to_le_bytes(), text.as_bytes()].concat();
    write_frame(channel, error.tag, &payload);
}

fn write_frame(channel: &mut Replies, tag: u64, payload: &[u8]) {
    exit_on_error(channel.write_all(&protocol::encode_frame(tag, payload)));
}

/// A write fails only if the judge has closed the channel.
fn exit_on_error(result: io::Result<()>) {
    if result.is_err() {
        std::process::exit(1);
    }
}

fn receive_request(channel: &mut impl Read) -> io::Result<(CallBatch, Vec<Value>)> {
    let mut header = [0; 16];
    channel.read_exact(&mut header)?;
    let length = protocol::to_words(&header).last().unwrap_or_default();
    let mut payload = vec![0; length as usize];
    channel.read_exact(&mut payload)?;
    Wire::read(&mut protocol::to_words(&payload)).ok_or(io::ErrorKind::InvalidData.into())
}
