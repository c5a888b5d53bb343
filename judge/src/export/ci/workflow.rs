//! The GitHub Actions workflow that judges each push.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use judge_core::language::Language;

use super::bundle::{
    BundledFile, ensure_absent_or_equal, list_requirements, quote_posix_arguments, render_template,
};
use super::{CiAssignment, InstallSource};
use crate::grading::digest;
use crate::storage::{self, OutputKind};

const WORKFLOW_PATH: &str = ".github/workflows/katas.yml";
/// Holds the judge and the assignment. It is hidden, so the search for solutions skips it.
const SUPPORT_DIRECTORY: &str = ".github/judge";
/// Ubuntu 24.04 has glibc 2.39.
const GLIBC_MINOR_VERSION: u32 = 39;
const RUST_STEP: &str = "
      - name: Install Rust
        run: |
          rustup toolchain install stable --profile minimal --no-self-update
          echo RUSTUP_TOOLCHAIN=stable >>\"$GITHUB_ENV\"
";

/// Writes the workflow and its support files, or nothing if one may not be replaced.
/// `workspace_language` chooses the packages if there is no `assignment`.
pub(crate) fn write_workflow(
    repository_root: &Path,
    source: &InstallSource,
    assignment: Option<&CiAssignment>,
    workspace_language: Option<Language>,
    force: bool,
) -> Result<()> {
    let mut support_files = source.collect_files(GLIBC_MINOR_VERSION)?;
    let install_command = source.format_install_command();
    let cache_key = compute_cache_key(&install_command, &support_files);
    let mut requirements = list_requirements(workspace_language.as_slice(), &[]);
    let mut flags = String::new();
    let needs_rust = source.needs_rust(assignment);
    if let Some(assignment) = assignment {
        ensure_no_hidden_cases(assignment)?;
        let file = assignment.to_file();
        requirements = assignment.list_requirements();
        flags = format!(" --assignment {SUPPORT_DIRECTORY}/{}", file.name);
        support_files.push(file);
    }
    let workflow = render_template(
        include_str!("workflow.yml.in"),
        &[
            ("support_directory", SUPPORT_DIRECTORY),
            ("install_command", &install_command),
            ("cache_key", &cache_key),
            ("pip_arguments", &quote_posix_arguments(&requirements)),
            ("rust_step", if needs_rust { RUST_STEP } else { "" }),
            ("flags", &flags),
        ],
    );

    let mut files = vec![BundledFile::new(WORKFLOW_PATH, workflow)];
    for file in support_files {
        files.push(BundledFile::new(
            format!("{SUPPORT_DIRECTORY}/{}", file.name),
            file.contents,
        ));
    }
    let repository_root = storage::resolve_path(repository_root)?;
    ensure_writable(&repository_root, &files, force)?;
    for file in files {
        storage::write_atomically(&repository_root.join(file.name), |writer| {
            Ok(writer.write_all(&file.contents)?)
        })?;
    }
    Ok(())
}

/// The cached judge is rebuilt when its sources or its install command change.
fn compute_cache_key(install_command: &str, source_files: &[BundledFile]) -> String {
    let file_digests: Vec<String> = source_files
        .iter()
        .map(|file| blake3::hash(&file.contents).to_string())
        .collect();
    digest(&(install_command, file_digests))
}

fn ensure_no_hidden_cases(ci_assignment: &CiAssignment) -> Result<()> {
    for exercise in &ci_assignment.assignment.exercises {
        if let Some(hidden_case) = exercise.cases.iter().find(|case| case.hidden) {
            bail!(
                "the case \"{}\" is hidden, but students can read their own repository. Give this \
                 command a copy of the assignment without its hidden cases.",
                hidden_case.name
            );
        }
    }
    Ok(())
}

/// Even with `force`, only the judge's own workflow and the support files beside it are replaced.
fn ensure_writable(resolved_root: &Path, files: &[BundledFile], force: bool) -> Result<()> {
    let workflow_path = resolved_root.join(WORKFLOW_PATH);
    storage::ensure_replaceable(&workflow_path, OutputKind::Workflow)?;
    let has_earlier_workflow = workflow_path.exists();
    for file in files {
        let path = resolved_root.join(&file.name);
        ensure!(
            storage::resolve_path(&path)? == path,
            "{} leads through a symbolic link. Remove the link, or choose another --out.",
            path.display()
        );
        if !has_earlier_workflow {
            ensure!(
                !path.exists() || fs_err::read(&path)? == file.contents,
                "{} exists and belongs to no workflow from this judge, so it is kept. Move it.",
                path.display()
            );
        } else if !force {
            ensure_absent_or_equal(&path, &file.contents)?;
        }
    }
    Ok(())
}
