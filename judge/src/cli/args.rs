//! Arguments that several commands share.

use anyhow::{Result, anyhow};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use judge_core::check::{CheckOptions, THOROUGH_SAMPLE_FACTOR};
use judge_core::language::Language;
use judge_core::seed;
use judge_runner::{Limits, Runner, Sandbox};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Format {
    Human,
    Json,
}

/// The flags that select `CheckOptions`.
#[derive(Args, Clone, Default)]
pub(crate) struct CheckArgs {
    /// Repeat the run that had this seed [default: a fresh one]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..seed::UPPER_BOUND))]
    pub seed: Option<u64>,
    /// Also fail a fault that shows only on the generator's smallest or largest word
    #[arg(long)]
    pub strict: bool,
    /// Take ten times as many draws
    #[arg(long)]
    pub thorough: bool,
}

impl CheckArgs {
    pub(crate) fn to_options(&self) -> CheckOptions {
        CheckOptions {
            seed: self.seed.unwrap_or_else(seed::generate),
            strict: self.strict,
            thorough: self.thorough,
            ..CheckOptions::default()
        }
    }
}

/// The flags that set the limits and the sandbox.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Limits")]
pub(crate) struct LimitArgs {
    /// Time to compile [default: 60]
    #[arg(long, value_name = "S")]
    compile_seconds: Option<f64>,
    /// Time for one call [default: 2]
    #[arg(long, value_name = "S")]
    call_seconds: Option<f64>,
    /// Time for one call on a large input [default: 10]
    #[arg(long, value_name = "S")]
    large_call_seconds: Option<f64>,
    /// Time for all the calls of a run [default: 60, or 600 with --thorough]
    #[arg(long, value_name = "S")]
    run_seconds: Option<f64>,
    /// Memory [default: 1024, or 2048 with torch]
    #[arg(long, value_name = "MIB")]
    memory_mib: Option<u64>,
    /// Size of the solution's file [default: 1024]
    #[arg(long, value_name = "KIB")]
    file_kib: Option<u64>,
    /// Do not confine the solution. Only for code that you trust
    #[arg(long)]
    pub no_sandbox: bool,
}

impl LimitArgs {
    /// Each flag that was given overrides that limit of `base`.
    pub(crate) fn build_runner(&self, base: &Limits, thorough: bool) -> Result<Runner> {
        let run_time_factor = if thorough {
            THOROUGH_SAMPLE_FACTOR as f64
        } else {
            1.0
        };
        let limits = Limits {
            compile_seconds: self.compile_seconds.unwrap_or(base.compile_seconds),
            call_seconds: self.call_seconds.unwrap_or(base.call_seconds),
            large_call_seconds: self.large_call_seconds.unwrap_or(base.large_call_seconds),
            run_seconds: self
                .run_seconds
                .unwrap_or(base.run_seconds * run_time_factor),
            memory_mib: self.memory_mib.or(base.memory_mib),
            file_kib: self.file_kib.unwrap_or(base.file_kib),
        };
        limits
            .check_ranges()
            .map_err(|error| anyhow!(error.format_for_flag()))?;
        let sandbox = if self.no_sandbox {
            Sandbox::off()
        } else {
            Sandbox::available()
        };
        Ok(Runner::new(limits, sandbox))
    }
}

/// The parser of `--lang`.
pub(crate) fn build_language_parser() -> impl TypedValueParser<Value = Language> {
    let values = Language::ALL.map(|language| {
        let help = match language {
            Language::Rust => "",
            Language::Python => "Python with NumPy",
            Language::Torch => "Python with PyTorch",
        };
        PossibleValue::new(language.to_string()).help(help)
    });
    PossibleValuesParser::new(values).map(|name| {
        let mut languages = Language::ALL.into_iter();
        languages
            .find(|language| language.to_string() == name)
            .expect("a possible value")
    })
}
