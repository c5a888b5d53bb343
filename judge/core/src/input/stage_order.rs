//! The order in which a sampler applies the temperature, top-k and top-p.

/// The temperature and top-k commute, so only the position of top-p affects the result. The default
/// is the order of the katas: temperature, top-k, top-p.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct StageOrder {
    pub top_p_precedes_temperature: bool,
    pub top_p_precedes_top_k: bool,
}

impl StageOrder {
    /// `names` lists stages in the order of application. Only `temperature`, `top_k` and `top_p`
    /// are read, and any of them may be absent.
    pub fn from_names(names: &[impl AsRef<str>]) -> Self {
        let names_from_top_p = names
            .iter()
            .map(AsRef::as_ref)
            .skip_while(|name| *name != "top_p");
        let later_names: Vec<&str> = names_from_top_p.collect();
        Self {
            top_p_precedes_temperature: later_names.contains(&"temperature"),
            top_p_precedes_top_k: later_names.contains(&"top_k"),
        }
    }
}
