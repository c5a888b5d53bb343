//! Decides what the interpreter of a workspace's `.venv` may read.
//!
//! The directory is untrusted. Its `.pth` files, `pyvenv.cfg` and symbolic links can name any
//! path, so a path is granted only if it lies in the directory or in a Python installation.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::os::VENV_INTERPRETER;

const CONFIG_FILE: &str = "pyvenv.cfg";
const LIBRARY_DIRECTORIES: [&str; 2] = ["lib", "lib64"];

pub(super) fn list_readable_paths(venv: &Path) -> Result<Vec<PathBuf>> {
    let venv = fs_err::canonicalize(venv)?;
    // If this is not a Python interpreter, no solution runs.
    let executable = fs_err::canonicalize(venv.join(VENV_INTERPRETER))?;
    let mut paths = vec![venv.join(CONFIG_FILE)];
    paths.extend(LIBRARY_DIRECTORIES.map(|name| venv.join(name)));

    // The base installation is the target of the link or, after `venv --copies`, that of `home`.
    let base_bin_directories = [executable.parent().map(Path::to_owned), read_home(&venv)];
    for bin_directory in base_bin_directories.iter().flatten() {
        let prefix = bin_directory.parent().unwrap_or(bin_directory);
        let library_directories = LIBRARY_DIRECTORIES.map(|name| prefix.join(name));
        if library_directories
            .iter()
            .any(|directory| has_standard_library(directory))
        {
            paths.extend(library_directories);
        }
    }
    paths.push(executable);
    // A Landlock rule on a symbolic link would grant its target.
    paths.retain(|path| path.canonicalize().is_ok_and(|target| target == *path));
    Ok(paths)
}

/// Returns the canonical path of `home` in `pyvenv.cfg`: the directory of the base interpreter.
fn read_home(venv: &Path) -> Option<PathBuf> {
    Path::new(&read_setting(venv, "home")?).canonicalize().ok()
}

/// Returns the value of `name` in `pyvenv.cfg`.
pub(super) fn read_setting(venv: &Path, name: &str) -> Option<String> {
    let config_path = venv.join(CONFIG_FILE);
    if !config_path.is_file() {
        return None;
    }
    let config = fs::read_to_string(config_path).ok()?;
    let mut settings = config.lines().filter_map(|line| line.split_once('='));
    let (_, value) = settings.find(|(key, _)| key.trim() == name)?;
    Some(value.trim().to_owned())
}

/// Looks for `python3.X/os.py`, the file by which Python itself recognises its prefix.
fn has_standard_library(library_directory: &Path) -> bool {
    let Ok(entries) = fs::read_dir(library_directory) else {
        return false;
    };
    entries.flatten().any(|entry| {
        entry.file_name().as_encoded_bytes().starts_with(b"python3")
            && entry.path().join("os.py").is_file()
    })
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;
    use crate::fs::{TempDirectory, write_files};

    #[test]
    fn only_the_venv_and_its_base_installation_are_readable() {
        let directory = TempDirectory::new().unwrap();
        let root = directory.path().canonicalize().unwrap();
        let config = format!("home = {}/private/bin", root.display());
        let files = [
            ("base/bin/python3", ""),
            ("base/lib/python3.12/os.py", ""),
            ("private/bin/tool", ""),
            ("private/lib/cases.toml", ""),
            ("venv/bin/pip", ""),
            ("venv/lib/python3.12/site-packages/extra.pth", "/"),
            ("venv/pyvenv.cfg", &config),
        ];
        write_files(&root, &files).unwrap();
        symlink(root.join("base/bin/python3"), root.join("venv/bin/python")).unwrap();
        symlink(root.join("private"), root.join("venv/lib64")).unwrap();

        let expected = [
            "venv/pyvenv.cfg",
            "venv/lib",
            "base/lib",
            "base/bin/python3",
        ];
        assert_eq!(
            list_readable_paths(&root.join("venv")).unwrap(),
            expected.map(|path| root.join(path))
        );
    }
}
