//! The list of katas, and lookup by name.

use std::fmt;

use itertools::Itertools;

use super::{
    Kata, batch, beam_search, categorical, generate, greedy, greedy_decode, length_penalty, min_p,
    no_repeat_ngram, nucleus, pipeline, repetition_penalty, speculative, temperature, top_k, top_p,
    typical,
};
use crate::format::{escape_control_characters, find_nearest};

/// Every kata, in curriculum order.
pub static ALL: &[&Kata] = &[
    &greedy::KATA,
    &temperature::KATA,
    &categorical::KATA,
    &top_k::KATA,
    &nucleus::KATA,
    &top_p::KATA,
    &pipeline::KATA,
    &greedy_decode::KATA,
    &beam_search::KATA,
    &min_p::KATA,
    &typical::KATA,
    &repetition_penalty::KATA,
    &no_repeat_ngram::KATA,
    &length_penalty::KATA,
    &speculative::KATA,
    &batch::KATA,
    &generate::KATA,
];

/// Ignores case and separators, so `top-p`, `Top_P` and `top p` all match `top_p`.
pub fn lookup(name: &str) -> Option<&'static Kata> {
    let key = normalise_name(name);
    ALL.iter()
        .copied()
        .find(|kata| normalise_name(kata.name) == key)
}

fn normalise_name(name: &str) -> String {
    name.replace(['-', '_', ' '], "").to_lowercase()
}

/// Like [`lookup`], but returns an error that suggests the nearest name.
pub fn find(name: &str) -> Result<&'static Kata, UnknownKata> {
    lookup(name).ok_or_else(|| UnknownKata {
        name: name.to_owned(),
    })
}

pub fn find_all(names: &[String]) -> Result<Vec<&'static Kata>, UnknownKata> {
    names.iter().map(|name| find(name)).collect()
}

#[derive(Debug)]
pub struct UnknownKata {
    name: String,
}

impl UnknownKata {
    /// Prefers the kata whose function has this name to the kata with the most similar name.
    fn suggest_name(&self) -> Option<&'static str> {
        let name = self.name.to_lowercase().replace('-', "_");
        match ALL.iter().find(|kata| kata.function == name) {
            Some(kata) => Some(kata.name),
            None => find_nearest(&name, ALL.iter().map(|kata| kata.name)),
        }
    }
}

impl std::error::Error for UnknownKata {}

impl fmt::Display for UnknownKata {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let name = escape_control_characters(&self.name);
        write!(formatter, "there is no kata `{name}`. ")?;
        if let Some(suggestion) = self.suggest_name() {
            return write!(formatter, "Did you mean `{suggestion}`?");
        }
        let names = ALL.iter().map(|kata| kata.name).join(", ");
        write!(formatter, "Choose from: {names}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lookup_ignores_case_and_separators() {
        for name in ["top-p", "Top_P", "top p", "topp"] {
            assert_eq!(lookup(name), Some(&top_p::KATA), "{name}");
        }
    }

    #[test]
    fn unknown_kata_error_suggests_by_function_then_by_spelling() {
        let format_error = |name| find(name).unwrap_err().to_string();
        assert_eq!(
            format_error("softmax"),
            "there is no kata `softmax`. Did you mean `temperature`?"
        );
        assert_eq!(
            format_error("nucleous"),
            "there is no kata `nucleous`. Did you mean `nucleus`?"
        );
        assert!(format_error("zzz").contains("Choose from: greedy, temperature, "));
    }
}
