//! Mistakes that are derived from a kata's parameters and return type, so that every kata has them.

mod edge_cases;
mod settings;
mod token_lists;
mod vectors;

use super::Detection::Variants;
use super::numeric_types::define_wrong_shape;
use super::{Detection, Mistake, Mutation, symptoms};
use crate::answer::ReturnType;
use crate::input::{Param, ParamType};

/// Limits that solutions put on a count, or on the length of a list.
const SIZE_LIMITS: [usize; 22] = [
    1, 2, 3, 4, 5, 8, 10, 16, 20, 30, 32, 40, 50, 64, 100, 128, 200, 256, 500, 512, 1000, 1024,
];

/// Call it once for each kata: the texts that name a parameter are never freed.
pub(crate) fn list_mistakes(params: &'static [Param], return_type: ReturnType) -> Vec<Mistake> {
    let has_model = matches!(params[0].param_type, ParamType::Model);
    let mut mistakes = vectors::list_input_mistakes(&params[0]);
    for param in params {
        match param.param_type {
            ParamType::Number { .. } | ParamType::RowFractions => {
                mistakes.extend(settings::list_number_mistakes(param));
            }
            ParamType::Count { .. } => mistakes.extend(settings::list_count_mistakes(param)),
            ParamType::Tokens { .. } if has_model => {
                mistakes.push(token_lists::define_context_window());
            }
            ParamType::Tokens { .. } => mistakes.extend(token_lists::list_mistakes(param)),
            _ => {}
        }
    }
    if matches!(
        return_type,
        ReturnType::Vector | ReturnType::Nucleus | ReturnType::Beams
    ) {
        // Only returned numbers are precise enough to identify a rounding.
        mistakes.push(vectors::define_answer_rounded());
        if !has_model {
            mistakes.push(vectors::define_input_rounded(&params[0]));
        }
    }
    mistakes.push(define_wrong_shape());
    mistakes.extend(edge_cases::list_mistakes(params));
    mistakes.extend(symptoms::list_error_symptoms());
    mistakes
}

/// A mistake for any parameter. In each text, `NAME` stands for the parameter's name.
struct MistakeTemplate {
    id_suffix: &'static str,
    title: &'static str,
    explanation: &'static str,
}

impl MistakeTemplate {
    fn instantiate(self, param: &Param, variants: impl IntoIterator<Item = Mutation>) -> Mistake {
        self.instantiate_with(param, Variants(variants.into_iter().collect()))
    }

    fn instantiate_with(self, param: &Param, detection: Detection) -> Mistake {
        Mistake {
            id: format!("{}-{}", param.name.replace('_', "-"), self.id_suffix).leak(),
            title: self.title.replace("NAME", param.name).leak(),
            explanation: self.explanation.replace("NAME", param.name).leak(),
            detection,
        }
    }
}
