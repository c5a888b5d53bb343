//! Parses numbers and lists as users type them or paste them from a program.

use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use judge_core::format::format_significant;
use judge_core::math::{normalise_weights, sum_pairwise};
use regex_lite::Regex;

/// Probabilities whose sum is this close to 1 are used unchanged.
const EXACT_SUM_TOLERANCE: f64 = 1e-12;
/// Probabilities whose sum has at most this relative error are normalised.
const ROUNDED_SUM_TOLERANCE: f64 = 0.0201;

static LIST_SYNTAX: LazyLock<Regex> =
    LazyLock::new(|| compile_regex(r#"[\w.]*(?:array|tensor)\(|vec!|dtype=[\w.]+|[\[\](){}"',;]"#));
static COMMA_BETWEEN_DIGITS: LazyLock<Regex> = LazyLock::new(|| compile_regex(r"\d,\d"));
static NON_COMMA_SEPARATOR: LazyLock<Regex> =
    LazyLock::new(|| compile_regex(r"[\d%]\s*[;\s]\s*[-−\d]"));

fn compile_regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

pub(super) struct ParsedProbabilities {
    pub probabilities: Vec<f64>,
    /// `Some` if the numbers were divided by their sum.
    pub normalisation_note: Option<String>,
}

/// Accepts forms such as `0.25`, `25%`, `1/4`, `2.5e-1` and `-inf`.
pub(super) fn parse_number(text: &str) -> Result<f64> {
    evaluate_number(text)
        .filter(|value| !value.is_nan())
        .with_context(|| format!("`{text}` is not a number such as 0.25, 25% or 1/4"))
}

fn evaluate_number(text: &str) -> Option<f64> {
    if let Some(percentage) = text.trim().strip_suffix('%') {
        // Dividing by 100 would round twice: 5.6 / 100.0 != 0.056.
        return parse_float(&format!("{}e-2", percentage.trim()));
    }
    if let Some((numerator, denominator)) = text.split_once('/') {
        return Some(parse_float(numerator)? / parse_float(denominator)?);
    }
    parse_float(text)
}

fn parse_float(text: &str) -> Option<f64> {
    text.trim().replace('−', "-").parse().ok()
}

/// Returns the items of a list, ignoring its brackets, separators and constructor call.
pub(super) fn split_items(text: &str) -> Vec<String> {
    let items = LIST_SYNTAX.replace_all(text, " ").replace(" %", "%");
    items.split_whitespace().map(String::from).collect()
}

/// Returns the rows of `[[a, b], [c, d]]` or `a, b; c, d`.
pub(super) fn split_rows(text: &str) -> impl Iterator<Item = &str> {
    text.split([';', ']', ')', '\n'])
        .filter(|row| !split_items(row).is_empty())
}

pub(super) fn parse_list(text: &str) -> Result<Vec<f64>> {
    // `1,5; 2,5` has another separator, so its commas must be decimal commas.
    let has_decimal_commas = COMMA_BETWEEN_DIGITS.is_match(text)
        && NON_COMMA_SEPARATOR.is_match(text)
        && !text.contains('.');
    ensure!(
        !has_decimal_commas,
        "write decimals with a point, as in 0.25"
    );
    let items = split_items(text);
    ensure!(!items.is_empty(), "give at least one number");
    items.iter().map(|item| parse_number(item)).collect()
}

/// Parses a list that sums to approximately 1 or 100, and normalises it.
pub(super) fn parse_probabilities(text: &str) -> Result<ParsedProbabilities> {
    let numbers = parse_list(text)?;
    ensure!(
        numbers.iter().all(|number| *number >= 0.0),
        "a probability cannot be negative. If these are logits, use --logits"
    );
    let sum = sum_pairwise(&numbers);
    if (sum - 1.0).abs() <= EXACT_SUM_TOLERANCE {
        return Ok(ParsedProbabilities {
            probabilities: numbers,
            normalisation_note: None,
        });
    }
    let sum_text = format_significant(sum, 6);
    let note = if (sum - 1.0).abs() <= ROUNDED_SUM_TOLERANCE {
        format!("the probabilities summed to {sum_text}, so each was divided by that.")
    } else if (sum / 100.0 - 1.0).abs() <= ROUNDED_SUM_TOLERANCE {
        format!("the numbers summed to {sum_text}, so they were read as percentages.")
    } else {
        bail!("probabilities sum to 1 or 100%, but these sum to {sum_text}");
    };
    Ok(ParsedProbabilities {
        probabilities: normalise_weights(&numbers),
        normalisation_note: Some(note),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_list_notations_parse_to_the_same_probabilities() {
        for text in [
            "0.75,0.25",
            "[0.75, 0.25,]",
            "(.75 .25)",
            "0.75; 0.25",
            "75%, 25 %",
            "75 25",
            "75,25",
            "3/4 1/4",
            "np.array([7.5e-1, 0.25])",
            "tensor([0.7500, 0.2500], dtype=torch.float64)",
            "vec![0.75, 0.25]",
        ] {
            let parsed = parse_probabilities(text).unwrap();
            assert_eq!(parsed.probabilities, [0.75, 0.25], "{text}");
        }
    }

    #[test]
    fn percentage_equals_its_decimal_literal() {
        assert_eq!(parse_number("5.6%").unwrap(), 0.056);
    }

    #[test]
    fn rows_are_nested_or_separated_by_semicolons() {
        for text in ["[[1, 0], [0.5, 0.5]]", "1 0; 0.5 0.5;"] {
            let rows: Vec<_> = split_rows(text)
                .map(|row| parse_list(row).unwrap())
                .collect();
            assert_eq!(rows, [[1.0, 0.0], [0.5, 0.5]], "{text}");
        }
    }

    #[test]
    fn decimal_commas_are_rejected() {
        for text in ["1,5; 2,5", "0,5 0,5"] {
            let message = parse_list(text).unwrap_err().to_string();
            assert!(message.contains("with a point"), "{message}");
        }
    }
}
