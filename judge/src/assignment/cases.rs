//! Parses the teacher's own cases.

use std::collections::{BTreeMap, HashSet};

use judge_core::check::{CheckOptions, ExtraCase};
use judge_core::evaluator::Evaluator;
use judge_core::format;
use judge_core::kata::Kata;
use judge_core::report::HIDDEN_CASE;
use toml::{Spanned, Value};

use super::error::{AssignmentError, ErrorKind};

/// Each case adds to the false-failure rate, whose documented bound assumes this many.
const MAX_CASE_COUNT: usize = 200;
/// The inputs and expected answers of a kata's cases are all in memory at once.
const MAX_ELEMENT_COUNT: usize = 2_000_000;
/// Applies to one argument. A recipe of a few characters can expand to a megabyte.
const MAX_RECIPE_COUNT: usize = 64;
const MAX_NAME_LENGTH: usize = 100;

/// A `[[katas.cases]]` table, with its own location and that of each key.
pub(super) type RawCase = Spanned<BTreeMap<Spanned<String>, Value>>;

pub(super) fn parse_cases(
    kata: &'static Kata,
    raw_cases: &[RawCase],
) -> Result<Vec<ExtraCase>, AssignmentError> {
    if raw_cases.is_empty() {
        return Ok(Vec::new());
    }
    if let Some(excess_case) = raw_cases.get(MAX_CASE_COUNT) {
        let max = MAX_CASE_COUNT;
        return Err(ErrorKind::TooManyCases { max }.at(excess_case));
    }
    let evaluator = Evaluator::new(kata, CheckOptions::default());
    let mut check_names: HashSet<String> = evaluator.check_names().map(str::to_owned).collect();
    let mut element_count = 0;
    let mut cases = Vec::new();
    for raw_case in raw_cases {
        let case = parse_case(kata, raw_case)?;
        if !check_names.insert(case.name.clone()) {
            let kind = ErrorKind::DuplicateCaseName {
                kata: kata.name,
                name: case.name,
            };
            return Err(locate_error(raw_case, "name", kind));
        }
        element_count += case.input.estimate_element_count();
        if element_count > MAX_ELEMENT_COUNT {
            let max = MAX_ELEMENT_COUNT;
            return Err(ErrorKind::TooManyElements { max }.at(raw_case));
        }
        cases.push(case);
    }
    Ok(cases)
}

/// Locates the error at `key`, or at the case's header if the case has no such key.
fn locate_error(raw_case: &RawCase, key: &str, kind: ErrorKind) -> AssignmentError {
    match raw_case.get_ref().get_key_value(key) {
        Some((spanned_key, _)) => kind.at(spanned_key),
        None => kind.at(raw_case),
    }
}

fn parse_case(kata: &Kata, raw_case: &RawCase) -> Result<ExtraCase, AssignmentError> {
    let mut arguments = toml::Table::new();
    for (key, value) in raw_case.get_ref() {
        arguments.insert(key.get_ref().clone(), value.clone());
    }
    let name = match arguments.remove("name") {
        Some(Value::String(name)) if is_valid_name(&name) => name,
        Some(_) => {
            let max_length = MAX_NAME_LENGTH;
            let kind = ErrorKind::InvalidCaseName { max_length };
            return Err(locate_error(raw_case, "name", kind));
        }
        None => return Err(ErrorKind::MissingCaseName.at(raw_case)),
    };
    let hidden = match arguments.remove("hidden") {
        Some(Value::Boolean(hidden)) => hidden,
        Some(_) => {
            return Err(locate_error(
                raw_case,
                "hidden",
                ErrorKind::InvalidHiddenFlag,
            ));
        }
        None => false,
    };
    for (parameter, value) in &arguments {
        if count_recipes(value) > MAX_RECIPE_COUNT {
            let kind = ErrorKind::TooManyRecipes {
                parameter: parameter.clone(),
                max: MAX_RECIPE_COUNT,
            };
            return Err(locate_error(raw_case, parameter, kind));
        }
    }
    let input = kata.parse_input(&arguments).map_err(|error| {
        let parameter = error.parameter.clone();
        locate_error(raw_case, &parameter, ErrorKind::InvalidInput(error))
    })?;
    Ok(ExtraCase {
        name,
        hidden,
        input,
    })
}

fn is_valid_name(name: &str) -> bool {
    (1..=MAX_NAME_LENGTH).contains(&name.trim().chars().count())
        && format::escape_to_one_line(name) == name
        && !name.starts_with(HIDDEN_CASE)
}

fn count_recipes(value: &Value) -> usize {
    match value {
        Value::Table(table) => 1 + table.values().map(count_recipes).sum::<usize>(),
        Value::Array(values) => values.iter().map(count_recipes).sum(),
        _ => 0,
    }
}
