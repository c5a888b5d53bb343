//! Replacements for the print macros of `std` that stop formatting after 4 KiB of output.

use std::fmt::{self, Write as _};
use std::io::Write as _;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Exceeds the length of output that a report shows.
const MAX_PRINTED_BYTES: usize = 4_096;

static PRINTED_BYTES: AtomicUsize = AtomicUsize::new(0);

/// Writes to stderr, and fails after `MAX_PRINTED_BYTES`, which aborts the formatting in progress.
struct BoundedWriter;

impl fmt::Write for BoundedWriter {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if PRINTED_BYTES.fetch_add(text.len(), Ordering::Relaxed) > MAX_PRINTED_BYTES {
            return Err(fmt::Error);
        }
        let result = std::io::stderr().write_all(text.as_bytes());
        result.map_err(|_| fmt::Error)
    }
}

pub fn print_bounded(text: fmt::Arguments, terminator: &str) {
    if PRINTED_BYTES.load(Ordering::Relaxed) <= MAX_PRINTED_BYTES {
        let _ = write!(BoundedWriter, "{text}{terminator}");
    }
}

// A sampler is called a million times, and printing must not cause a timeout. These macros
// shadow those of `std`, and evaluate their arguments even after they stop formatting them.
macro_rules! define_bounded_print_macros {
    ($dollar:tt $($name:ident $terminator:literal)*) => {$(
        #[macro_export]
        macro_rules! $name {
            () => { $crate::print_bounded(::std::format_args!(""), $terminator) };
            ($dollar($dollar argument:tt)*) => {{
                $crate::print_bounded(::std::format_args!($dollar($dollar argument)*), $terminator);
            }};
        }
    )*};
}
define_bounded_print_macros!($ print "" println "\n" eprint "" eprintln "\n");

#[macro_export]
macro_rules! dbg {
    () => { eprintln!("[line {}]", ::std::line!()) };
    ($value:expr $(,)?) => {
        match $value {
            value => {
                eprintln!("[line {}] {} = {:?}", ::std::line!(), ::std::stringify!($value), &value);
                value
            }
        }
    };
    ($($value:expr),+ $(,)?) => { ($(dbg!($value)),+) };
}
