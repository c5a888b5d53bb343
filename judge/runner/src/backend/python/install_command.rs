//! The shell command with which a user adds packages to an interpreter.

use std::fs;
use std::path::Path;

use super::venv_access::read_setting;
use crate::os::{VENV_PIP, quote_shell_argument};

/// Reads the installer from the files around `executable`, and starts no process.
pub(crate) fn format_install_command(executable: &Path, packages: &[&str]) -> String {
    let python = quote_shell_argument(&executable.to_string_lossy());
    let packages = packages.join(" ");
    let prefix = executable.ancestors().nth(2).unwrap_or(executable);
    if read_setting(prefix, "uv").is_some() {
        return format!("uv pip install --python {python} {packages}");
    }
    let pip_command = format!("{python} -m pip install {packages}");
    if read_setting(prefix, "home").is_some() {
        // pipx lends each of its environments a shared pip.
        let has_pip = prefix.join(VENV_PIP).exists() || prefix.join("pipx_metadata.json").exists();
        if has_pip {
            return pip_command;
        }
        return format!("{python} -m ensurepip && {pip_command}");
    }
    if is_externally_managed(prefix) {
        return format!("{python} -m venv venv && . venv/bin/activate && pip install {packages}");
    }
    pip_command
}

/// pip refuses to modify an installation whose standard library has the marker file of PEP 668.
fn is_externally_managed(prefix: &Path) -> bool {
    let Ok(entries) = fs::read_dir(prefix.join("lib")) else {
        return false;
    };
    let mut entries = entries.flatten();
    entries.any(|entry| entry.path().join("EXTERNALLY-MANAGED").exists())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::fs::{TempDirectory, write_files};

    #[test]
    fn command_uses_the_installer_that_the_environment_has() {
        let config = ("pyvenv.cfg", "home = /usr/bin\n");
        let uv_config = ("pyvenv.cfg", "home = /usr/bin\nuv = 0.14.0\n");
        let pip_command = "PYTHON -m pip install torch";
        for (files, expected) in [
            (&[][..], pip_command),
            (&[config, ("bin/pip", "")], pip_command),
            (&[config, ("pipx_metadata.json", "")], pip_command),
            (&[uv_config], "uv pip install --python PYTHON torch"),
            (
                &[config],
                "PYTHON -m ensurepip && PYTHON -m pip install torch",
            ),
            (
                &[("lib/python3.13/EXTERNALLY-MANAGED", "")],
                "PYTHON -m venv venv && . venv/bin/activate && pip install torch",
            ),
        ] {
            let prefix = TempDirectory::new().unwrap();
            write_files(prefix.path(), files).unwrap();
            let executable = prefix.path().join("bin/python");
            let quoted_path = quote_shell_argument(executable.to_str().unwrap());
            assert_eq!(
                format_install_command(&executable, &["torch"]),
                expected.replace("PYTHON", &quoted_path)
            );
        }
    }
}
