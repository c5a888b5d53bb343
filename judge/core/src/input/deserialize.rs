//! Converts TOML values to Rust types. An error is a message for the author of the TOML file.

use serde::de::DeserializeOwned;

pub(super) fn deserialize_value<T: DeserializeOwned>(raw_value: &toml::Value) -> Result<T, String> {
    // Serde names the expected type as Rust spells it.
    T::deserialize(raw_value.clone()).map_err(|error| error.message().replace("f64", "a number"))
}

pub(super) fn deserialize_count(raw_value: &toml::Value) -> Result<usize, String> {
    deserialize_value(raw_value)
        .map_err(|_| format!("expected a whole number from 0 up, not {raw_value}"))
}
