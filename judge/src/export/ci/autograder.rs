//! The zip archive that Gradescope builds its autograder from.

use std::io::{Cursor, Write};
use std::path::Path;

use anyhow::Result;
use judge_core::kata;
use judge_core::language::Language;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::bundle::{BundledFile, ensure_absent_or_equal, quote_posix_arguments, render_template};
use super::{CiAssignment, InstallSource};
use crate::storage::{self, OutputKind};

/// Ubuntu 22.04 has glibc 2.35.
const GLIBC_MINOR_VERSION: u32 = 35;
/// The memory that a container needs for the judge, in addition to a solution's limit.
const JUDGE_MEMORY_MIB: u64 = 256;

const SCRIPT_TEMPLATES: [(&str, &str); 3] = [
    ("setup.sh", include_str!("setup.sh.in")),
    ("run_autograder", include_str!("run_autograder.in")),
    ("environment.sh", include_str!("environment.sh.in")),
];

/// Writes an autograder that judges every submission with `seed`.
pub(crate) fn write_autograder(
    path: &Path,
    source: &InstallSource,
    assignment: &CiAssignment,
    seed: u64,
    force: bool,
) -> Result<()> {
    storage::ensure_replaceable(path, OutputKind::Autograder)?;
    let archive = build_archive(collect_files(source, assignment, seed)?)?;
    if !force {
        ensure_absent_or_equal(&storage::normalise_path(path)?, &archive)?;
    }
    storage::write_output(path, OutputKind::Autograder, |writer| {
        Ok(writer.write_all(&archive)?)
    })
}

/// Returns the memory with which a solution reaches its own limit before the container's.
pub(crate) fn compute_container_memory_mib(ci_assignment: &CiAssignment) -> u64 {
    let assignment = &ci_assignment.assignment;
    let languages = assignment.accepted_languages().iter();
    let solution_limits = languages.map(|language| assignment.limits.memory_mib(*language));
    solution_limits.max().unwrap_or_default() + JUDGE_MEMORY_MIB
}

fn collect_files(
    source: &InstallSource,
    assignment: &CiAssignment,
    seed: u64,
) -> Result<Vec<BundledFile>> {
    let needs_rust = source.needs_rust(Some(assignment));
    let values = [
        ("install_command", &*source.format_install_command()),
        (
            "pip_arguments",
            &quote_posix_arguments(&assignment.list_requirements()),
        ),
        ("needs_rust", &needs_rust.to_string()),
        ("seed", &seed.to_string()),
    ];
    let mut files = vec![assignment.to_file()];
    for (name, template) in SCRIPT_TEMPLATES {
        files.push(BundledFile::new(name, render_template(template, &values)));
    }
    let warm_up_kata = kata::find("greedy")?;
    for language in Language::ALL {
        // NumPy is always installed.
        if language == Language::Python || assignment.accepts_language(language) {
            let name = language.file_name("warm-up/greedy");
            files.push(BundledFile::new(name, warm_up_kata.solution(language)));
        }
    }
    files.extend(source.collect_files(GLIBC_MINOR_VERSION)?);
    Ok(files)
}

fn build_archive(files: Vec<BundledFile>) -> Result<Vec<u8>> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for file in files {
        let is_script = file.contents.starts_with(b"#!/");
        let mode = if is_script { 0o755 } else { 0o644 };
        writer.start_file(
            file.name,
            SimpleFileOptions::default().unix_permissions(mode),
        )?;
        writer.write_all(&file.contents)?;
    }
    Ok(writer.finish()?.into_inner())
}
