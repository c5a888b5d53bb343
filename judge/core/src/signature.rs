//! How a solution's function is called.

use crate::answer::ReturnType;
use crate::input::Param;

#[derive(Clone, Copy, Debug)]
pub struct Signature {
    pub function: &'static str,
    /// The parameters, excluding `rng`.
    pub params: &'static [Param],
    /// Whether a random number generator follows `params`.
    pub takes_rng: bool,
    pub return_type: ReturnType,
}

impl Signature {
    /// The names of `params`, and then `rng` if the function takes one.
    pub fn list_parameter_names(&self) -> Vec<&'static str> {
        let mut names: Vec<_> = self.params.iter().map(|param| param.name).collect();
        if self.takes_rng {
            names.push("rng");
        }
        names
    }
}
