//! A copy of the driver in the cache, which code outside the judge can import.

use std::path::PathBuf;

use anyhow::Result;

use crate::fs::{compute_list_digest, ensure_cache_directory, lock_directory, write_files};

/// Returns a directory for `sys.path` that holds this version of the `decoding_katas` package.
pub fn write_driver_sources() -> Result<PathBuf> {
    let texts: Vec<&str> = judge_python::SOURCE_FILES
        .iter()
        .map(|&(_, text)| text)
        .collect();
    let directory = ensure_cache_directory()?
        .join("snippets")
        .join(compute_list_digest(&texts));
    let _lock = lock_directory(&directory)?;
    write_files(&directory, judge_python::SOURCE_FILES)?;
    Ok(directory)
}
