//! The time, memory and file size limits of a solution.

use std::time::Duration;

use judge_core::input::Input;
use serde::{Deserialize, Serialize};

/// An input with more elements than this gets `large_call_seconds`.
const MAX_SMALL_INPUT_ELEMENTS: usize = 4_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub compile_seconds: f64,
    pub call_seconds: f64,
    pub large_call_seconds: f64,
    pub run_seconds: f64,
    /// `None` selects the back end's default: 1 GiB, or 2 GiB with torch.
    pub memory_mib: Option<u64>,
    pub file_kib: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            compile_seconds: 60.0,
            call_seconds: 2.0,
            large_call_seconds: 10.0,
            run_seconds: 60.0,
            memory_mib: None,
            file_kib: 1024,
        }
    }
}

/// A limit whose value is out of range.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{}", self.format_with_name(key))]
pub struct LimitError {
    /// The name of the field of [`Limits`].
    pub key: &'static str,
    pub minimum: f64,
    pub maximum: f64,
    pub value: f64,
}

impl LimitError {
    /// Returns the message for a value that came from the limit's command-line flag.
    pub fn format_for_flag(&self) -> String {
        self.format_with_name(&format!("--{}", self.key.replace('_', "-")))
    }

    fn format_with_name(&self, name: &str) -> String {
        format!(
            "`{name}` must be {} to {}, not {}",
            self.minimum, self.maximum, self.value
        )
    }
}

impl Limits {
    pub fn check_ranges(&self) -> Result<(), LimitError> {
        for (key, seconds) in [
            ("compile_seconds", self.compile_seconds),
            ("call_seconds", self.call_seconds),
            ("large_call_seconds", self.large_call_seconds),
            ("run_seconds", self.run_seconds),
        ] {
            check_range(key, seconds, 0.01, 86_400.0)?;
        }
        if let Some(memory_mib) = self.memory_mib {
            check_range("memory_mib", memory_mib as f64, 64.0, 1_048_576.0)?;
        }
        check_range("file_kib", self.file_kib as f64, 1.0, 65_536.0)
    }

    pub fn file_bytes(&self) -> u64 {
        self.file_kib * 1024
    }

    pub(crate) fn select_call_timeout(&self, input: &Input) -> Duration {
        if input.estimate_element_count() > MAX_SMALL_INPUT_ELEMENTS {
            self.large_call_timeout()
        } else {
            Duration::from_secs_f64(self.call_seconds)
        }
    }

    pub(crate) fn large_call_timeout(&self) -> Duration {
        Duration::from_secs_f64(self.large_call_seconds.max(self.call_seconds))
    }

    pub(crate) fn run_timeout(&self) -> Duration {
        Duration::from_secs_f64(self.run_seconds)
    }
}

fn check_range(
    key: &'static str,
    value: f64,
    minimum: f64,
    maximum: f64,
) -> Result<(), LimitError> {
    if (minimum..=maximum).contains(&value) {
        return Ok(());
    }
    Err(LimitError {
        key,
        minimum,
        maximum,
        value,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn out_of_range_limit_is_named_as_a_key_or_a_flag() {
        assert_eq!(Limits::default().check_ranges(), Ok(()));
        let limits = Limits {
            call_seconds: f64::NAN,
            ..Limits::default()
        };
        let error = limits.check_ranges().unwrap_err();
        assert_eq!(
            error.to_string(),
            "`call_seconds` must be 0.01 to 86400, not NaN"
        );
        assert_eq!(
            error.format_for_flag(),
            "`--call-seconds` must be 0.01 to 86400, not NaN"
        );
    }
}
