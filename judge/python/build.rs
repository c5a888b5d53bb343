//! Generates the value of `SOURCE_FILES`.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use walkdir::WalkDir;

const PACKAGE_DIRECTORY: &str = "decoding_katas";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={PACKAGE_DIRECTORY}");
    let mut source_files = Vec::new();
    for entry in WalkDir::new(PACKAGE_DIRECTORY).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "py") {
            let text = fs::read_to_string(&path)?;
            source_files.push((path, text));
        }
    }
    let output_path = Path::new(&env::var("OUT_DIR")?).join("source_files.rs");
    Ok(fs::write(output_path, format!("&{source_files:?}"))?)
}
