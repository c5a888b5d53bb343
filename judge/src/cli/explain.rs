use std::collections::BTreeMap;

use anyhow::{Result, bail};
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};
use itertools::Itertools;
use judge_core::input::{Param, ParamType};
use judge_core::{kata, seed};

use super::{Exit, output};
use crate::explain::{self, InputOverrides, UniformSamples};
use crate::tui::{self, ExplainScreen};

/// Work an example step by step, live on a terminal
#[derive(Args)]
pub(super) struct Explain {
    /// The kata, such as top_p
    kata: String,
    /// The remaining items of an unquoted list, accepted only to report a specific error.
    #[arg(hide = true, allow_negative_numbers = true)]
    unexpected_values: Vec<String>,
    /// Start from this example: its number, or part of its name [default: 1]
    #[arg(long, short, value_name = "NAME")]
    example: Option<String>,
    /// List the kata's examples and the GPT-2 prompts
    #[arg(long)]
    list: bool,
    /// Use GPT-2's real logits after a stored prompt, such as cat
    #[arg(long = "gpt2", value_name = "PROMPT")]
    gpt2_prompt: Option<String>,
    /// Names for the tokens, in order
    #[arg(long, value_name = "WORDS")]
    words: Option<String>,
    /// Where the first dart lands, from 0 up to 1
    #[arg(long = "dart", value_name = "U")]
    first_sample: Option<f64>,
    /// Repeat the darts that this seed gives [default: a fresh one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Print every step, even on a terminal
    #[arg(long)]
    print: bool,
    #[command(flatten)]
    kata_arguments: KataArguments,
}

impl Explain {
    pub(super) fn run(self) -> Result<Exit> {
        let kata = kata::find(&self.kata)?;
        if let Some(value) = self.unexpected_values.first() {
            bail!("`{value}` belongs to no flag. Put a list in quotes, as in --probs \"0.6, 0.4\"");
        }
        if self
            .first_sample
            .is_some_and(|sample| !(0.0..1.0).contains(&sample))
        {
            bail!("--dart must be at least 0 and below 1");
        }
        if self.list {
            output::print(&explain::render_input_choices(kata))?;
            return Ok(Exit::Success);
        }
        let overrides = InputOverrides {
            example: self.example,
            gpt2_prompt: self.gpt2_prompt,
            words: self.words,
            raw_arguments: self.kata_arguments.raw_values,
        };
        let input = overrides.build_input(kata)?;
        let samples = UniformSamples {
            count: 1,
            seed: self.seed.unwrap_or_else(seed::generate),
            first_value: self.first_sample,
        };
        if tui::is_interactive() && !self.print {
            tui::run_on_screen(&mut ExplainScreen::new(kata, input, samples))?;
        } else {
            output::print(&explain::render_walkthrough(kata, &input, samples))?;
        }
        Ok(Exit::Success)
    }
}

/// One flag for each parameter name of any kata, so that a new kata needs no change here.
struct KataArguments {
    raw_values: BTreeMap<String, String>,
}

fn list_unique_params() -> impl Iterator<Item = &'static Param> {
    kata::ALL
        .iter()
        .flat_map(|kata| kata.params)
        .unique_by(|param| param.name)
}

fn build_flag(param: &'static Param) -> Arg {
    let (value_name, description) = match param.param_type {
        ParamType::Probs => ("LIST", "Probabilities"),
        ParamType::Logits => ("LIST", "Logits"),
        ParamType::Rows => ("ROWS", "Rows of probabilities, with `;` between them"),
        ParamType::RowFractions => ("LIST", "One p, or one for each row"),
        ParamType::Number { .. } => ("X", "A number"),
        ParamType::Count { .. } => ("N", "A whole number"),
        ParamType::Token => ("TOKEN", "A token"),
        ParamType::OptionalToken => ("TOKEN", "A token, or `none`"),
        ParamType::Tokens { .. } => ("LIST", "Tokens"),
        ParamType::Model => (
            "ROWS",
            "The probabilities after each token, with `;` between rows",
        ),
    };
    let kata_names = kata::ALL
        .iter()
        .filter(|kata| kata.params.iter().any(|other| other.name == param.name))
        .map(|kata| kata.name)
        .join(", ");
    let short_flag = match param.name {
        "temperature" => Some('t'),
        name => name.chars().exactly_one().ok(),
    };
    Arg::new(param.name)
        .long(param.name.replace('_', "-"))
        .aliases(param.name.contains('_').then_some(param.name))
        .short(short_flag)
        .value_name(value_name)
        .allow_hyphen_values(true)
        .help(format!("{description} ({kata_names})"))
        .help_heading("The kata's arguments")
}

impl Args for KataArguments {
    fn augment_args(command: Command) -> Command {
        command.args(list_unique_params().map(build_flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for KataArguments {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut arguments = Self {
            raw_values: BTreeMap::new(),
        };
        arguments.update_from_arg_matches(matches)?;
        Ok(arguments)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for param in list_unique_params() {
            if let Some(raw_value) = matches.get_one::<String>(param.name) {
                self.raw_values
                    .insert(param.name.to_owned(), raw_value.clone());
            }
        }
        Ok(())
    }
}
