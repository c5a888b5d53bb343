//! An argument of a kata's function.

use std::sync::Arc;

use crate::Model;

/// Large payloads are shared, so cloning is cheap.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Number(f64),
    Count(usize),
    Optional(Option<usize>),
    Vector(Arc<[f64]>),
    Tokens(Vec<usize>),
    Rows(Arc<[Vec<f64>]>),
    Model(Arc<Model>),
}

/// A kata's parameter list fixes each argument's type, so an accessor of another type panics.
macro_rules! define_accessors {
    ($($name:ident -> $type:ty: $pattern:pat => $value:expr;)*) => {
        impl Value {$(
            #[inline]
            pub fn $name(&self) -> $type {
                match self {
                    $pattern => $value,
                    _ => panic!(concat!("expected an argument of type ", stringify!($name))),
                }
            }
        )*}
    };
}

define_accessors! {
    number -> f64: Self::Number(number) => *number;
    count -> usize: Self::Count(count) => *count;
    optional -> Option<usize>: Self::Optional(token) => *token;
    vector -> &[f64]: Self::Vector(vector) => vector;
    tokens -> &[usize]: Self::Tokens(tokens) => tokens;
    rows -> &[Vec<f64>]: Self::Rows(rows) => rows;
    model -> &Arc<Model>: Self::Model(model) => model;
}

impl Value {
    /// Returns the model as the function that a solution calls.
    pub fn function(&self) -> Box<ModelFunction> {
        let model = self.model().clone();
        Box::new(move |context| model.get_log_probabilities(context).to_vec())
    }
}

type ModelFunction = dyn Fn(&[usize]) -> Vec<f64>;
