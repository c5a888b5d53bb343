//! Converts flag values to the TOML values that a case in `kata.toml` would hold.

use anyhow::{Context, Result, anyhow, bail, ensure};
use decoding_katas::gpt2_prompts;
use decoding_reference::softmax;
use itertools::Itertools;
use judge_core::input::ParamType;
use judge_core::kata::Kata;
use judge_core::math::normalise_weights;
use toml::{Table, Value};

use super::number_parser::{
    parse_list, parse_number, parse_probabilities, split_items, split_rows,
};

/// The key of a case's token labels.
pub(super) const WORDS_KEY: &str = "words";

pub(super) fn format_flag(param_name: &str) -> String {
    if param_name.len() == 1 {
        format!("-{param_name}")
    } else {
        format!("--{}", param_name.replace('_', "-"))
    }
}

pub(super) struct InputBuilder<'a> {
    pub kata: &'a Kata,
    pub arguments: Table,
    /// The conversions that were applied to the user's values.
    pub notes: Vec<String>,
}

impl InputBuilder<'_> {
    /// Sets every distribution to GPT-2's after `prompt`, which is a stored prompt or its slug.
    pub(super) fn set_gpt2_prompt(&mut self, prompt: &str) -> Result<()> {
        ensure!(
            self.has_vocabulary(),
            "{} takes no distribution, so --gpt2 does not apply",
            self.kata.name
        );
        let slug = gpt2_prompts()
            .iter()
            .find(|stored| stored.prompt.eq_ignore_ascii_case(prompt.trim()))
            .map_or(prompt, |stored| &stored.slug);
        let recipe = build_recipe("gpt2", slug.into());
        for param in self.kata.params {
            let value = match param.param_type {
                ParamType::Probs | ParamType::Logits => recipe.clone(),
                ParamType::Rows => vec![recipe.clone(); 2].into(),
                ParamType::Model => build_recipe("always", recipe.clone()),
                _ => continue,
            };
            self.arguments.insert(param.name.into(), value);
        }
        Ok(())
    }

    pub(super) fn set_argument(&mut self, name: &str, raw_value: &str) -> Result<()> {
        let Some(param) = self.kata.params.iter().find(|param| param.name == name) else {
            return self.set_converted_distribution(name, raw_value);
        };
        match self.parse_value(&param.param_type, raw_value)? {
            Some(value) => self.arguments.insert(name.into(), value),
            None => self.arguments.remove(name),
        };
        Ok(())
    }

    /// Repeats or truncates each `RowFractions` argument to the row count. A list from the user
    /// is changed only if it has one element.
    pub(super) fn broadcast_row_fractions(&mut self, is_overridden: impl Fn(&str) -> bool) {
        let params = self.kata.params;
        let rows = self.arguments.get(params[0].name).and_then(Value::as_array);
        let row_count = rows.map_or(0, Vec::len);
        for param in params {
            if matches!(param.param_type, ParamType::RowFractions)
                && let Some(Value::Array(fractions)) = self.arguments.get_mut(param.name)
                && (fractions.len() == 1 || !is_overridden(param.name))
            {
                *fractions = fractions.iter().cycle().take(row_count).cloned().collect();
            }
        }
    }

    fn has_vocabulary(&self) -> bool {
        !matches!(self.kata.params[0].param_type, ParamType::Tokens { .. })
    }

    /// Handles `--probs` for a kata that takes logits, and the reverse. Rejects any other `name`.
    fn set_converted_distribution(&mut self, name: &str, raw_value: &str) -> Result<()> {
        let params = self.kata.params;
        let param = &params[0];
        let value = match (name, &param.param_type) {
            ("probs", ParamType::Logits) => {
                let note = "the logits are the natural logs of your probabilities.";
                self.notes.push(note.to_owned());
                build_recipe("probs", self.parse_distribution(raw_value)?)
            }
            ("logits", ParamType::Probs) => {
                let note = format!("`{}` is the softmax of your logits.", param.name);
                self.notes.push(note);
                normalise_weights(&softmax(&parse_list(raw_value)?, 1.0)?).into()
            }
            _ => {
                let kata_name = self.kata.name;
                let flags = params
                    .iter()
                    .map(|param| format_flag(param.name))
                    .join(", ");
                bail!("{kata_name} has no such argument. It takes {flags}");
            }
        };
        self.arguments.insert(param.name.into(), value);
        Ok(())
    }

    /// Returns `None` for an optional token that is given as `none`.
    fn parse_value(&mut self, param_type: &ParamType, raw_value: &str) -> Result<Option<Value>> {
        let is_recipe = raw_value.contains('{') && raw_value.contains('=');
        if is_recipe {
            return match raw_value.trim().parse::<Value>() {
                Ok(recipe) => Ok(Some(recipe)),
                Err(error) => bail!("{}", error.message()),
            };
        }
        let value = match param_type {
            ParamType::Probs => self.parse_distribution(raw_value)?,
            ParamType::Logits | ParamType::RowFractions => parse_list(raw_value)?.into(),
            ParamType::Rows => self.parse_rows(raw_value)?.into(),
            ParamType::Model => self.parse_model(raw_value)?,
            ParamType::Number { .. } => parse_number(raw_value)?.into(),
            ParamType::Count { .. } => match raw_value.trim().parse::<u32>() {
                Ok(count) => count.into(),
                Err(_) => bail!("`{raw_value}` is not a whole number from 0 up"),
            },
            ParamType::OptionalToken if raw_value.eq_ignore_ascii_case("none") => return Ok(None),
            ParamType::Token | ParamType::OptionalToken => self.parse_token(raw_value.trim())?,
            ParamType::Tokens { .. } => self.parse_tokens(raw_value)?.into(),
        };
        Ok(Some(value))
    }

    fn parse_distribution(&mut self, raw_value: &str) -> Result<Value> {
        let parsed = parse_probabilities(raw_value)?;
        self.notes.extend(parsed.normalisation_note);
        Ok(parsed.probabilities.into())
    }

    fn parse_rows(&mut self, raw_value: &str) -> Result<Vec<Value>> {
        split_rows(raw_value)
            .map(|row| self.parse_distribution(row))
            .collect::<Result<_>>()
            .map_err(|error| anyhow!("{error}. Put `;` between rows"))
    }

    fn parse_model(&mut self, raw_value: &str) -> Result<Value> {
        let rows = self.parse_rows(raw_value)?;
        let vocabulary_size = rows.first().and_then(Value::as_array).map_or(0, Vec::len);
        ensure!(
            rows.len() == 1 || rows.len() == vocabulary_size,
            "give one row for each of the {vocabulary_size} tokens, or one row for all"
        );
        Ok(build_recipe("after", rows.into()))
    }

    fn parse_tokens(&mut self, raw_value: &str) -> Result<Vec<Value>> {
        let items = split_items(raw_value);
        let has_words = items
            .iter()
            .any(|item| item.starts_with(char::is_alphabetic));
        if has_words && !self.has_vocabulary() {
            // The distinct words become the token labels.
            let words = items.iter().unique().cloned().collect_vec();
            self.arguments.entry(WORDS_KEY).or_insert(words.into());
        }
        items.iter().map(|item| self.parse_token(item)).collect()
    }

    /// Accepts one of the case's words, or else a token index.
    fn parse_token(&self, raw_value: &str) -> Result<Value> {
        if let Some(Value::Array(words)) = self.arguments.get(WORDS_KEY)
            && let Some(token) = words
                .iter()
                .position(|word| word.as_str() == Some(raw_value))
        {
            return Ok(Value::from(token as u32));
        }
        let token = raw_value.parse::<u32>().ok();
        token
            .map(Value::from)
            .with_context(|| format!("`{raw_value}` is no token's index, nor one of --words"))
    }
}

/// Returns the inline table `{ key = value }`.
fn build_recipe(key: &str, value: Value) -> Value {
    Table::from_iter([(key.to_owned(), value)]).into()
}
