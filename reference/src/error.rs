//! The error type for invalid input.

use std::fmt;

/// Why an input was rejected.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// The vector has no tokens.
    Empty,
    /// A logit or log-probability is NaN or `+inf`.
    InvalidLogit {
        /// The first such token.
        token: usize,
        /// Its logit.
        value: f64,
    },
    /// A probability is negative, NaN or infinite.
    InvalidProbability {
        /// The first such token.
        token: usize,
        /// Its probability.
        value: f64,
    },
    /// Every logit is `-inf`, or every probability is zero.
    NoPossibleToken,
    /// The probabilities are far from summing to 1, where the result depends on it.
    NotNormalised {
        /// Their sum.
        total: f64,
    },
    /// A setting such as `k`, `p` or `temperature` is NaN or outside its range.
    InvalidSetting {
        /// The parameter's name.
        name: &'static str,
        /// The value that was passed.
        value: f64,
        /// A description of the valid range.
        expected: &'static str,
    },
    /// A token is not in the vocabulary.
    UnknownToken {
        /// The token.
        token: usize,
        /// The number of tokens in the vocabulary.
        vocabulary: usize,
    },
    /// The draft gives the proposed token no probability, so cannot have proposed it.
    ImpossibleProposal {
        /// The proposed token.
        token: usize,
    },
    /// Two arguments that must have equal lengths do not.
    LengthMismatch {
        /// The length of the earlier argument.
        first: usize,
        /// The length of the later argument.
        second: usize,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => write!(f, "the vector has no tokens"),
            Self::InvalidLogit { token, value } => {
                write!(
                    f,
                    "the logit of token {token} must be finite or -inf, not {value}"
                )
            }
            Self::InvalidProbability { token, value } => write!(
                f,
                "the probability of token {token} must be finite and at least 0, not {value}"
            ),
            Self::NoPossibleToken => write!(f, "no token has a probability above zero"),
            Self::NotNormalised { total } => {
                write!(f, "the probabilities must sum to 1, not {total}")
            }
            Self::InvalidSetting {
                name,
                value,
                expected,
            } => {
                write!(f, "{name} must be {expected}, not {value}")
            }
            Self::UnknownToken { token, vocabulary } => {
                write!(f, "token {token} is outside the vocabulary of {vocabulary}")
            }
            Self::ImpossibleProposal { token } => {
                write!(
                    f,
                    "token {token} was proposed, but its draft probability is zero"
                )
            }
            Self::LengthMismatch { first, second } => {
                write!(f, "the lengths must be equal, not {first} and {second}")
            }
        }
    }
}

impl std::error::Error for Error {}
