//! The arguments that the arrow keys can adjust, derived from a kata's parameter list.

use judge_core::format::format_exact;
use judge_core::input::{Input, Param, ParamType};
use judge_driver::Value;

use super::stages::MAX_BATCH_ROWS;

const FRACTION_STEPS_PER_UNIT: f64 = 100.0;
const NUMBER_STEPS_PER_UNIT: f64 = 10.0;

pub(crate) struct ParamControl {
    param: &'static Param,
    /// The element of a `RowFractions` argument. It is 0 for other types.
    row_index: usize,
}

impl ParamControl {
    pub(crate) fn list_for_input(input: &Input) -> Vec<Self> {
        let mut controls = Vec::new();
        for param in input.params {
            let control_count = match param.param_type {
                ParamType::Number { .. }
                | ParamType::Count { .. }
                | ParamType::Token
                | ParamType::OptionalToken => 1,
                ParamType::RowFractions => input.row_count().min(MAX_BATCH_ROWS),
                _ => 0,
            };
            controls.extend((0..control_count).map(|row_index| Self { param, row_index }));
        }
        controls
    }

    pub(crate) fn format_label(&self, input: &Input) -> String {
        let name = self.param.name;
        if let Value::Vector(fractions) = &input[name] {
            let fraction = format_exact(fractions[self.row_index]);
            return format!("{name}[{}] {fraction}", self.row_index);
        }
        format!("{name} {}", input.format_argument(name).unwrap_or_default())
    }

    /// Returns `input` with this argument moved by one step in `direction` (1 or -1), or `None` if
    /// the result is out of range.
    pub(crate) fn adjust_value(&self, input: &Input, direction: isize) -> Option<Input> {
        let name = self.param.name;
        let value = match (&input[name], &self.param.param_type) {
            (Value::Number(number), ParamType::Number { usual, .. }) => {
                let steps_per_unit = if *usual.end() <= 1.0 {
                    FRACTION_STEPS_PER_UNIT
                } else {
                    NUMBER_STEPS_PER_UNIT
                };
                Value::Number(step_number(*number, steps_per_unit, direction))
            }
            (Value::Vector(fractions), _) => {
                let mut fractions = fractions.to_vec();
                let fraction = &mut fractions[self.row_index];
                *fraction = step_number(*fraction, FRACTION_STEPS_PER_UNIT, direction);
                Value::Vector(fractions.into())
            }
            (Value::Count(count), _) => Value::Count(count.checked_add_signed(direction)?),
            (Value::Optional(token), _) => {
                // The order is None, Some(0), Some(1), ...
                let ordinal = token.map_or(0, |token| token + 1);
                Value::Optional(ordinal.checked_add_signed(direction)?.checked_sub(1))
            }
            _ => return None,
        };
        let adjusted = input.with_argument(name, value);
        adjusted.check_ranges().is_ok().then_some(adjusted)
    }
}

/// Returns the next multiple of `1 / steps_per_unit` after `value` in `direction`.
fn step_number(value: f64, steps_per_unit: f64, direction: isize) -> f64 {
    const ROUNDING_TOLERANCE: f64 = 1e-6;
    let step_count = if direction > 0 {
        (value * steps_per_unit + ROUNDING_TOLERANCE).floor() + 1.0
    } else {
        (value * steps_per_unit - ROUNDING_TOLERANCE).ceil() - 1.0
    };
    // Adding 0.0 converts -0.0 to 0.0.
    step_count / steps_per_unit + 0.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn step_number_moves_to_the_adjacent_multiple() {
        assert_eq!(step_number(0.29, 100.0, 1), 0.3);
        assert_eq!(step_number(0.07, 100.0, -1), 0.06);
        assert_eq!(step_number(0.123, 100.0, 1), 0.13);
        assert_eq!(step_number(0.123, 100.0, -1), 0.12);
    }
}
