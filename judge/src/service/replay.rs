//! The command that repeats a run.

use std::fmt;

use judge_core::check::{CheckOptions, THOROUGH_SAMPLE_FACTOR};
use judge_core::format::escape_to_one_line;
use judge_core::kata::Kata;
use judge_runner::os::quote_shell_argument;
use judge_runner::{Limits, SourceFile};

pub(super) struct ReplayCommand<'a> {
    pub kata: &'a Kata,
    pub file: &'a SourceFile,
    /// `judge run KATA` finds `file` by itself, so the command omits it.
    pub is_default_file: bool,
    /// The target and the override flags of `judge check`. `None` selects `judge run`.
    pub check_arguments: Option<&'a [String]>,
    pub options: &'a CheckOptions,
    pub limits: &'a Limits,
}

impl fmt::Display for ReplayCommand<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(arguments) = self.check_arguments {
            write!(f, "judge check")?;
            for argument in arguments {
                write!(
                    f,
                    " {}",
                    quote_shell_argument(&escape_to_one_line(argument))
                )?;
            }
        } else {
            write!(f, "judge run {}", self.kata.name)?;
            if !self.is_default_file {
                write!(f, " {}", quote_shell_argument(&self.file.name))?;
            }
        }
        write!(f, " --seed {}", self.options.seed)?;
        if self.file.is_language_explicit {
            write!(f, " --lang {}", self.file.language)?;
        }
        if self.options.strict {
            write!(f, " --strict")?;
        }
        let mut default_limits = Limits::default();
        if self.options.thorough {
            write!(f, " --thorough")?;
            default_limits.run_seconds *= THOROUGH_SAMPLE_FACTOR as f64;
        }
        let default_limits = convert_to_table(&default_limits);
        for (key, value) in convert_to_table(self.limits) {
            if default_limits.get(&key) != Some(&value) {
                write!(f, " --{} {value}", key.replace('_', "-"))?;
            }
        }
        Ok(())
    }
}

fn convert_to_table(limits: &Limits) -> toml::Table {
    toml::Table::try_from(limits).expect("limits are plain numbers")
}
