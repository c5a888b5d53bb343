//! The directories in which Rust solutions are compiled.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use judge_core::signature::Signature;

use crate::backend::BackendOptions;
use crate::fs::{TempDirectory, compute_list_digest, ensure_cache_directory, lock_directory};
use crate::source_file::SourceFile;

pub(super) const BINARY_EXTENSION: &str = "bin";

/// A newer entry is never evicted, because another judge may be running it.
const MIN_EVICTION_AGE: Duration = Duration::from_hours(1);
const MAX_CACHED_DIRECTORIES: usize = 64;
const MAX_BINARIES_PER_DIRECTORY: usize = 4;

pub(super) struct BuildDirectory {
    pub path: PathBuf,
    temp_directory: Option<TempDirectory>,
    _lock: Option<File>,
}

impl BuildDirectory {
    /// The directory lies in the cache, because the system's may be mounted `noexec`.
    pub(super) fn create_temporary() -> Result<Self> {
        let temp_directory = TempDirectory::new_in(&ensure_builds_directory()?)?;
        Ok(Self {
            path: temp_directory.path().to_owned(),
            temp_directory: Some(temp_directory),
            _lock: None,
        })
    }

    /// Locks the same directory for each build of `file`, as incremental compilation requires.
    pub(super) fn open_cached(
        options: BackendOptions,
        signature: Signature,
        file: &SourceFile,
    ) -> Result<Self> {
        let source_path = std::path::absolute(&file.path)?;
        // What an unconfined compiler read must not reach a confined build through the cache.
        let mode = [options.optimise, options.sandbox.is_complete()].map(u8::from);
        let builds_directory = ensure_builds_directory()?;
        let path = builds_directory.join(compute_list_digest(&[
            signature.function.as_bytes(),
            source_path.as_os_str().as_encoded_bytes(),
            &mode,
        ]));
        if !path.exists() {
            for old_path in
                list_evictable_entries(&builds_directory, MAX_CACHED_DIRECTORIES, |_| true)
            {
                let _ = fs::remove_dir_all(old_path);
            }
        }
        let lock = lock_directory(&path)?;
        lock.set_modified(SystemTime::now())?;
        Ok(Self {
            path,
            temp_directory: None,
            _lock: Some(lock),
        })
    }

    pub(super) fn evict_old_binaries(&self) {
        let is_binary = |path: &Path| path.extension() == Some(BINARY_EXTENSION.as_ref());
        for old_path in list_evictable_entries(&self.path, MAX_BINARIES_PER_DIRECTORY, is_binary) {
            let _ = fs::remove_file(old_path);
        }
    }

    /// Releases the lock. The result must be kept for as long as the binary is needed.
    pub(super) fn into_temp_directory(self) -> Option<TempDirectory> {
        self.temp_directory
    }
}

fn ensure_builds_directory() -> Result<PathBuf> {
    let directory = ensure_cache_directory()?.join("builds");
    fs_err::create_dir_all(&directory)?;
    Ok(directory)
}

/// Returns the candidates in `directory` that are older than `MIN_EVICTION_AGE`, except for the
/// `kept_count` newest candidates.
fn list_evictable_entries(
    directory: &Path,
    kept_count: usize,
    is_candidate: fn(&Path) -> bool,
) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(directory) else {
        return Vec::new();
    };
    let mut candidates = Vec::new();
    for path in entries.flatten().map(|entry| entry.path()) {
        if is_candidate(&path)
            && let Some(age) = read_age(&path)
        {
            candidates.push((age, path));
        }
    }
    candidates.sort();
    candidates
        .into_iter()
        .skip(kept_count)
        .filter(|(age, _)| *age > MIN_EVICTION_AGE)
        .map(|(_, path)| path)
        .collect()
}

fn read_age(path: &Path) -> Option<Duration> {
    path.metadata().ok()?.modified().ok()?.elapsed().ok()
}
