//! The Python package `decoding_katas`, embedded so that the judge is a single binary.

/// The relative path and the text of each `.py` file.
pub const SOURCE_FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/source_files.rs"));
