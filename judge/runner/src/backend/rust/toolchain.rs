//! Builds and caches the libraries that every Rust solution links against.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::installation::{Installation, capture_stdout};
use super::smoke_test::run_smoke_test;
use crate::backend::BackendOptions;
use crate::fs::{
    TempDirectory, compute_list_digest, ensure_cache_directory, lock_directory, write_files,
};
use crate::limits::Limits;
use crate::os::Sandbox;

/// Created after the libraries have passed the smoke test. Without it they are built again.
const VERIFIED_MARKER: &str = "verified";

/// Cargo can be configured to leave a crate's metadata out of its `rlib`.
const LIBRARY_EXTENSIONS: [&str; 2] = ["rlib", "rmeta"];

/// Overrides the user's settings that could produce libraries against which a solution cannot link.
const CARGO_VARIABLES: [(&str, &str); 5] = [
    ("CARGO_ENCODED_RUSTFLAGS", ""),
    ("CARGO_PROFILE_RELEASE_LTO", "false"),
    ("CARGO_PROFILE_RELEASE_PANIC", "unwind"),
    ("RUSTC_WRAPPER", ""),
    ("RUSTC_WORKSPACE_WRAPPER", ""),
];

/// A compiler, with `rand` and the driver built for it.
pub struct Toolchain {
    pub version: String,
    pub(super) installation: Installation,
    pub(super) fingerprint: String,
    pub(super) library_directory: PathBuf,
}

/// A `compiler-artifact` message of Cargo.
#[derive(Deserialize)]
struct Artifact {
    target: ArtifactTarget,
    filenames: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct ArtifactTarget {
    name: String,
}

impl Toolchain {
    /// The first call for a compiler takes a few seconds, and may download `rand`. Later calls do
    /// not need a writable cache.
    pub fn find() -> Result<Self> {
        let installation = Installation::find()?;
        let fingerprint = compute_fingerprint(&installation);
        let directory = ensure_cache_directory()?
            .join("toolchains")
            .join(&fingerprint);
        let toolchain = Self {
            version: installation.version.clone(),
            installation,
            fingerprint,
            library_directory: directory.join("lib"),
        };
        let marker_path = toolchain.library_directory.join(VERIFIED_MARKER);
        if marker_path.exists() {
            return Ok(toolchain);
        }
        let _lock = lock_directory(&directory)?;
        // Another judge may have finished the build while this one waited for the lock.
        if !marker_path.exists() {
            toolchain.build_libraries().context(
                "cannot build the `rand` crate for Rust solutions. The first run needs Rust 1.100 \
                 or later, Cargo, a C linker, and the network to download it",
            )?;
            toolchain.verify_libraries()?;
            fs_err::write(marker_path, "")?;
        }
        Ok(toolchain)
    }

    fn build_libraries(&self) -> Result<()> {
        // The current directory could contain a submission's Cargo configuration.
        let project = TempDirectory::new()?;
        write_files(project.path(), &judge_driver::SOURCE_FILES)?;
        let messages = capture_stdout(self.build_cargo_command(project.path()).arg("--offline"))
            .or_else(|_| capture_stdout(&mut self.build_cargo_command(project.path())))?;

        // The files of a failed attempt may not match the new ones.
        let _ = fs_err::remove_dir_all(&self.library_directory);
        fs_err::create_dir_all(&self.library_directory)?;
        for artifact in messages.lines().flat_map(serde_json::from_str::<Artifact>) {
            for path in &artifact.filenames {
                let extension = path.extension().unwrap_or_default().to_string_lossy();
                if LIBRARY_EXTENSIONS.contains(&&*extension) {
                    fs_err::copy(
                        path,
                        self.get_library_path(&artifact.target.name, &extension),
                    )?;
                }
            }
        }
        Ok(())
    }

    fn build_cargo_command(&self, project_directory: &Path) -> Command {
        let mut command = Command::new("cargo");
        command
            .args(["build", "--release", "--locked", "--target-dir=target"])
            .arg("--message-format=json-render-diagnostics")
            // Overrides `build.target` in the user's configuration.
            .args(["--target", &self.installation.host_target])
            .env("RUSTC", &self.installation.rustc)
            .envs(CARGO_VARIABLES)
            .current_dir(project_directory);
        command
    }

    /// The result is cached for every run, so it must not depend on this run's options.
    fn verify_libraries(&self) -> Result<()> {
        let options = BackendOptions {
            limits: &Limits::default(),
            sandbox: Sandbox::off(),
            keep_builds: false,
            optimise: false,
            venv: None,
            driver_cache: &Default::default(),
        };
        run_smoke_test(self, options)
    }

    fn get_library_path(&self, crate_name: &str, extension: &str) -> PathBuf {
        self.library_directory
            .join(format!("lib{crate_name}.{extension}"))
    }

    pub(super) fn list_library_files(&self, crate_name: &str) -> Vec<PathBuf> {
        let paths =
            LIBRARY_EXTENSIONS.map(|extension| self.get_library_path(crate_name, extension));
        paths.into_iter().filter(|path| path.exists()).collect()
    }

    /// Returns what the compiler and its linker must read, beyond the system's libraries.
    pub(super) fn list_readable_paths(&self) -> Vec<PathBuf> {
        let mut prefixes = vec![self.installation.sysroot.clone(), "/usr".into()];
        prefixes.extend(find_linker_prefix());
        let mut paths = vec![
            self.installation.std_directory.clone(),
            self.library_directory.clone(),
        ];
        for prefix in prefixes {
            paths.extend(["bin", "lib", "libexec"].map(|name| prefix.join(name)));
        }
        paths
    }
}

/// Returns a digest of the compiler's version and target, and of the driver's sources.
pub(super) fn compute_fingerprint(installation: &Installation) -> String {
    let mut parts = vec![installation.version.as_str(), &installation.host_target];
    parts.extend(judge_driver::SOURCE_FILES.map(|(_, text)| text));
    compute_list_digest(&parts)
}

/// Returns `PREFIX` for a linker at `PREFIX/bin/cc`.
fn find_linker_prefix() -> Option<PathBuf> {
    let linker = which::which("cc").ok()?.canonicalize().ok()?;
    Some(linker.parent()?.parent()?.to_owned())
}
