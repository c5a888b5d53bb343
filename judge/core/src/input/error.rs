//! The error for invalid arguments of a case.

#[derive(Clone, Debug, PartialEq)]
pub struct InputError {
    /// The key of the invalid argument.
    pub parameter: String,
    pub kind: InputErrorKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum InputErrorKind {
    /// The kata has no such parameter. Holds the names of those that it has.
    Unknown(Vec<&'static str>),
    Missing,
    /// The value or its recipe cannot be parsed, for this reason.
    Malformed(String),
    /// The value is outside the contract. Holds a predicate, such as "must sum to 1".
    OutOfRange(String),
}

impl InputError {
    pub(crate) fn new(parameter: &str, kind: InputErrorKind) -> Self {
        let parameter = parameter.to_owned();
        Self { parameter, kind }
    }

    pub(super) fn malformed(parameter: &str, reason: String) -> Self {
        Self::new(parameter, InputErrorKind::Malformed(reason))
    }

    /// Formats the error with `subject`, such as a flag, in place of the parameter's name.
    pub fn format_with_subject(&self, subject: &str) -> String {
        match &self.kind {
            InputErrorKind::Unknown(names) => {
                format!(
                    "unknown key {subject}: this kata takes `{}`",
                    names.join("`, `")
                )
            }
            InputErrorKind::Missing => format!("{subject} is missing"),
            InputErrorKind::Malformed(reason) => format!("{subject}: {reason}"),
            InputErrorKind::OutOfRange(predicate) => format!("{subject} {predicate}"),
        }
    }
}

impl std::fmt::Display for InputError {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.format_with_subject(&format!("`{}`", self.parameter)))
    }
}

impl std::error::Error for InputError {}
