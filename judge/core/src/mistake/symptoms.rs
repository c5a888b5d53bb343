//! Mistakes that state only what a solution's failures have in common.

use super::{Detection, Mistake};
use crate::answer::Answer;
use crate::input::Input;

const MIN_SUM_TOLERANCE: f64 = 1e-5;

/// The mistakes that predict an error where a search passes its last position.
pub(crate) const OVERRUN_MISTAKE_IDS: [&str; 3] = [
    "top-p-no-renormalise",
    "top-k-no-renormalise",
    "nucleus-never-reached-crash",
];
/// The classes of error that such a search does not cause.
pub(crate) const NON_OVERRUN_ERROR_IDS: [&str; 4] = [
    "error-invalid-weights",
    "error-shapes",
    "error-array-as-scalar",
    "error-index-type",
];

#[derive(Clone, Copy)]
pub(crate) enum Symptom {
    /// A predicate on the input and the wrong answer of a deterministic function.
    WrongAnswer(fn(&Input, &Answer) -> bool),
    /// Phrases of which Python, Rust or a library puts one in the first line of the error.
    Error(&'static [&'static str]),
    /// A returned token is outside the vocabulary.
    OutOfRange,
    Row(RowFault),
}

/// How a sampler's distribution differs from the expected one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum RowFault {
    TooManyTokens,
    TooFewTokens,
    /// Some tokens are missing, and others that should be cut come.
    WrongKeptSet,
    /// The expected probabilities belong to other tokens.
    WrongTokens,
    WrongWeights,
}

pub(crate) fn define_wrong_weights() -> Mistake {
    Mistake {
        id: "draw-wrong-weights",
        title: "the kept tokens are not drawn in proportion to their probabilities",
        explanation: "A cut leaves the ratios between the kept tokens as they were. Here \
                {failure}.",
        detection: Detection::Symptom(Symptom::Row(RowFault::WrongWeights)),
    }
}

pub(crate) fn define_wrong_tokens() -> Mistake {
    Mistake {
        id: "tokens-mismatched",
        title: "the right probabilities go to the wrong tokens",
        explanation: "Check the way back from a position in a sorted or filtered list to the \
                index of its token. Here {failure}.",
        detection: Detection::Symptom(Symptom::Row(RowFault::WrongTokens)),
    }
}

pub(crate) fn define_wrong_sum() -> Mistake {
    Mistake {
        id: "sum-not-one",
        title: "the returned probabilities do not sum to 1",
        explanation: "Each has to be divided by the sum of the very same terms. Here \
                {failure}.",
        detection: Detection::Symptom(Symptom::WrongAnswer(|input, answer| {
            let sum: f64 = match answer {
                Answer::Vector(probs) => probs.iter().sum(),
                Answer::Nucleus(entries) => entries.iter().map(|(_, prob)| prob).sum(),
                _ => return false,
            };
            (sum - 1.0).abs() > input.compute_tolerance().margin.max(MIN_SUM_TOLERANCE)
        })),
    }
}

/// Lists the symptoms of a sampler that has a cut.
pub(crate) fn list_row_symptoms() -> Vec<Mistake> {
    vec![
        Mistake {
            id: "cut-too-wide",
            title: "too many tokens stay",
            explanation: "Here {kept} should stay, and {failure}. Check what the cut measures, \
                and where it stops.",
            detection: Detection::Symptom(Symptom::Row(RowFault::TooManyTokens)),
        },
        Mistake {
            id: "cut-too-narrow",
            title: "tokens that should stay are never drawn",
            explanation: "Here {kept} should stay, and {failure}. Check where the cut stops, and \
                that the draw can reach its last token.",
            detection: Detection::Symptom(Symptom::Row(RowFault::TooFewTokens)),
        },
        Mistake {
            id: "cut-wrong-tokens",
            title: "other tokens are drawn than those that should stay",
            explanation: "Here the ranking begins with token {best}, and {failure}. Check its \
                order, and the way back to token indices.",
            detection: Detection::Symptom(Symptom::Row(RowFault::WrongKeptSet)),
        },
        define_wrong_tokens(),
        define_wrong_weights(),
    ]
}

/// Lists the symptoms of a sampler that has no cut.
pub(crate) fn list_uncut_symptoms() -> Vec<Mistake> {
    let define_impossible_token = |fault| Mistake {
        id: "draw-impossible-token",
        title: "a token that cannot occur is drawn",
        explanation: "Check which tokens get a weight above 0, and the way from a position \
                to its token. Here {failure}.",
        detection: Detection::Symptom(Symptom::Row(fault)),
    };
    vec![
        define_impossible_token(RowFault::TooManyTokens),
        define_impossible_token(RowFault::WrongKeptSet),
        Mistake {
            id: "draw-misses-tokens",
            title: "some possible tokens are never drawn",
            explanation: "Every token with a weight above 0 needs a stretch of its own, so check \
                that the search can reach each position. Here {failure}.",
            detection: Detection::Symptom(Symptom::Row(RowFault::TooFewTokens)),
        },
        define_wrong_tokens(),
    ]
}

/// The more specific phrases come first.
pub(super) fn list_error_symptoms() -> Vec<Mistake> {
    vec![
        Mistake {
            id: "error-weights-sum",
            title: "the weights that the draw gets do not sum to 1",
            explanation: "Divide them by their own sum, after the cut. Here {failure}.",
            detection: Detection::Symptom(Symptom::Error(&["do not sum to 1"])),
        },
        Mistake {
            id: "error-invalid-weights",
            title: "the weights that the draw gets are negative, NaN or all zero",
            explanation: "Look for an empty kept set, a division by 0, or logarithms in place of \
                probabilities. Here {failure}.",
            detection: Detection::Symptom(Symptom::Error(&[
                "contain NaN",
                "are not non-negative",
                "probability tensor contains",
                "invalid multinomial distribution",
                "InvalidWeight",
                "InsufficientNonZero",
            ])),
        },
        Mistake {
            id: "error-shapes",
            title: "an array does not have the shape that an operation needs",
            explanation: "Print the shape of each operand, and check the axis of each operation. \
                Here {failure}.",
            detection: Detection::Symptom(Symptom::Error(&[
                "broadcast",
                "must have same size",
                "must match the size",
                "must be 1-dimensional",
                "too deep",
                "same number of dimensions",
                "did not match indexed",
                "shape mismatch",
                "too many indices",
                "AxisError",
                "Dimension out of range",
            ])),
        },
        Mistake {
            id: "error-array-as-scalar",
            title: "an array is used where one number is needed",
            explanation: "Check the axis of each reduction, and the shape that a draw returns. \
                Here {failure}.",
            detection: Detection::Symptom(Symptom::Error(&[
                "truth value of an array",
                "Boolean value of Tensor",
                "converted to Python scalars",
                "converted to Scalar",
                "converted to a scalar index",
            ])),
        },
        Mistake {
            id: "error-index-type",
            title: "an index is not an integer",
            explanation: "An array that is made from floats or from an empty list cannot index. \
                Here {failure}.",
            detection: Detection::Symptom(Symptom::Error(&[
                "indices must be",
                "used as indices must",
                "are valid indices",
                "cannot be interpreted as an integer",
            ])),
        },
        Mistake {
            id: "error-empty",
            title: "an operation that needs an element gets an empty list",
            explanation: "Check what is left after each cut or filter. Here {failure}.",
            detection: Detection::Symptom(Symptom::Error(&[
                "empty sequence",
                "iterable argument is empty",
                "zero-size array",
                "cannot be empty",
                "from empty list",
                "empty range",
            ])),
        },
        Mistake {
            id: "error-unwrap",
            title: "a value that is unwrapped is None",
            explanation: "A search that finds nothing, an empty list and a comparison with NaN \
                all give None. Here {failure}.",
            detection: Detection::Symptom(Symptom::Error(&["on a `None` value"])),
        },
        Mistake {
            id: "error-index",
            title: "an index is out of range",
            explanation: "Check both ends of each range, and the position that a search returns \
                when it finds nothing. Here {failure}.",
            detection: Detection::Symptom(Symptom::Error(&[
                "IndexError",
                "index out of bounds",
                "out of bounds (",
                "out of range for slice",
                "index k out of range",
                "greater than length of slice",
            ])),
        },
        Mistake {
            id: "error-unsigned-underflow",
            title: "an unsigned subtraction goes below 0",
            explanation: "Move the term to the other side of the comparison, or test the length \
                first. Here {failure}.",
            detection: Detection::Symptom(Symptom::Error(&["subtract with overflow"])),
        },
        Mistake {
            id: "error-arithmetic",
            title: "a number is outside the domain of an operation",
            explanation: "Look for a division by 0, a logarithm of 0, or an exponential that \
                overflows. Here {failure}.",
            detection: Detection::Symptom(Symptom::Error(&[
                "ZeroDivisionError",
                "OverflowError",
                "math domain error",
                "expected a positive input",
                "divide by zero",
            ])),
        },
        Mistake {
            id: "error-undefined-name",
            title: "a name is used before it has a value",
            explanation: "Check its spelling, its import, and the paths on which it is never \
                assigned. Here {failure}.",
            detection: Detection::Symptom(Symptom::Error(&["NameError", "UnboundLocalError"])),
        },
        Mistake {
            id: "error-missing-key",
            title: "a key is missing from a dictionary",
            explanation: "Not every key has been stored before it is read. Here {failure}.",
            detection: Detection::Symptom(Symptom::Error(&["KeyError"])),
        },
        Mistake {
            id: "error-type",
            title: "a value does not have the type that an operation needs",
            explanation: "The signature in the task gives the type of each argument. Here \
                {failure}.",
            detection: Detection::Symptom(Symptom::Error(&["TypeError", "AttributeError"])),
        },
        Mistake {
            id: "token-out-of-range",
            title: "a token past the end of the vocabulary is returned",
            explanation: "Check what your search returns when it finds nothing, and which list \
                its position refers to. Here {failure}.",
            detection: Detection::Symptom(Symptom::OutOfRange),
        },
    ]
}
