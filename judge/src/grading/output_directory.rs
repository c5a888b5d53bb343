//! The `--out` directory: the seed and the published files.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use fs_err as fs;
use judge_runner::fs::{compute_digest, try_lock_directory};
use serde::{Deserialize, Serialize};

use super::report_store::{REPORTS_DIRECTORY, ReportStore};
use super::{ClassResults, archive, path_checks};
use crate::storage::{self, PendingFile};

pub(crate) const GRADES_FILE: &str = "grades.csv";
pub(crate) const RESULTS_FILE: &str = "results.json";
pub(crate) const JUNIT_FILE: &str = "junit.xml";
pub(crate) const HTML_FILE: &str = "index.html";
pub(crate) const FEEDBACK_DIRECTORY: &str = "feedback";
pub(crate) const FEEDBACK_ARCHIVE: &str = "feedback.zip";
pub(crate) const GRADEBOOK_FILE: &str = "gradebook.csv";
const STATE_FILE: &str = "judge-state.json";
const PUBLISHED_NAMES: [&str; 7] = [
    GRADES_FILE,
    RESULTS_FILE,
    JUNIT_FILE,
    HTML_FILE,
    FEEDBACK_DIRECTORY,
    FEEDBACK_ARCHIVE,
    GRADEBOOK_FILE,
];

const STATE_FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct State {
    format: u32,
    seed: Option<u64>,
    /// The digest of each file as the judge last wrote it. A file that differs has been edited.
    #[serde(rename = "written")]
    file_digests: BTreeMap<String, String>,
    /// The resolved directories from which the published grades were computed.
    #[serde(default)]
    submission_directories: Vec<String>,
}

/// Holds an exclusive lock on the directory until it is dropped.
pub(crate) struct OutputDirectory {
    pub(crate) path: PathBuf,
    /// The new paths of the edited files that this run renamed.
    pub(crate) backup_paths: Vec<PathBuf>,
    /// The directory that holds a copy of the outputs that this run replaced, if it needed one.
    pub(crate) archive_path: Option<PathBuf>,
    state: State,
    /// The resolved directories that this run grades.
    submission_directories: Vec<String>,
    _lock: Option<std::fs::File>,
}

impl OutputDirectory {
    /// Creates the directory if necessary. Fails if it lies in one of `submission_directories`.
    pub(crate) fn open_for_class(
        path: &Path,
        submission_directories: &[impl AsRef<Path>],
    ) -> Result<Self> {
        let mut resolved_directories = Vec::new();
        for directory in submission_directories {
            path_checks::ensure_output_outside(directory.as_ref(), path)?;
            let resolved_directory = storage::resolve_path(directory.as_ref())?;
            resolved_directories.push(resolved_directory.to_string_lossy().into_owned());
        }
        let path = storage::normalise_path(path)?;
        ensure_no_foreign_outputs(&path)?;
        let lock = acquire_lock(&path)?;
        Ok(Self {
            state: read_state(&path).context("cannot continue in this --out")?,
            path,
            backup_paths: Vec::new(),
            archive_path: None,
            submission_directories: resolved_directories,
            _lock: lock,
        })
    }

    pub(crate) fn report_store(&self) -> ReportStore {
        ReportStore::new(&self.path)
    }

    pub(crate) fn seed(&self) -> Option<u64> {
        self.state.seed
    }

    /// Saves `seed`. Call it before storing a report, so that a killed run resumes with that seed.
    pub(crate) fn save_seed(&mut self, seed: u64) -> Result<()> {
        self.state.seed = Some(seed);
        self.save_state()
    }

    pub(crate) fn save_state(&self) -> Result<()> {
        storage::write_atomically(&self.path.join(STATE_FILE), |writer| {
            storage::serialize_json(&self.state, writer)
        })
    }

    /// Copies the published files to an archive, unless `new_results` is a routine regrade of them.
    pub(crate) fn archive_earlier_outputs(&mut self, new_results: &ClassResults) -> Result<()> {
        let is_same_input = self.state.submission_directories == self.submission_directories;
        let is_routine = read_results(&self.path).is_ok_and(|earlier_results| {
            earlier_results == *new_results
                || is_same_input && archive::is_routine_regrade(&earlier_results, new_results)
        });
        if !is_routine && find_existing_name(&self.path, &PUBLISHED_NAMES).is_some() {
            let archive_path = archive::create_archive(&self.path, &PUBLISHED_NAMES, RESULTS_FILE)
                .context("cannot keep a copy of the earlier grades")?;
            self.archive_path = Some(archive_path);
        }
        self.state.submission_directories = self.submission_directories.clone();
        Ok(())
    }

    /// Writes the file `name`, after renaming the existing one if it has been edited.
    pub(crate) fn write_file(
        &mut self,
        name: &str,
        write_contents: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        let path = self.path.join(name);
        let pending_file = PendingFile::new(&path, write_contents)?;
        let new_digest = compute_file_digest(pending_file.temp_path())?
            .context("a temporary file was deleted during the run")?;
        match compute_file_digest(&path)? {
            Some(existing_digest) if existing_digest == new_digest => {}
            Some(existing_digest)
                if self.state.file_digests.get(name) != Some(&existing_digest) =>
            {
                self.back_up_edited_file(&path)?;
                pending_file.commit()?;
            }
            _ => pending_file.commit()?,
        }
        self.state.file_digests.insert(name.to_owned(), new_digest);
        Ok(())
    }

    /// Removes each feedback file that the judge wrote, unless it is current or has been edited.
    pub(crate) fn remove_stale_feedback(
        &mut self,
        is_current: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let Ok(entries) = fs::read_dir(self.path.join(FEEDBACK_DIRECTORY)) else {
            return Ok(());
        };
        for entry in entries {
            let entry = entry?;
            let name = format!("{FEEDBACK_DIRECTORY}/{}", entry.file_name().display());
            if !is_current(&name) {
                self.remove_unedited_file(&name)?;
            }
        }
        Ok(())
    }

    /// Removes the file `name` if it is as the judge wrote it.
    pub(crate) fn remove_unedited_file(&mut self, name: &str) -> Result<()> {
        let path = self.path.join(name);
        if let Some(recorded_digest) = self.state.file_digests.remove(name)
            && compute_file_digest(&path)? == Some(recorded_digest)
        {
            fs::remove_file(path)?;
        }
        Ok(())
    }

    /// Returns true if the judge wrote the file `name`, and has not removed it.
    pub(crate) fn has_published(&self, name: &str) -> bool {
        self.state.file_digests.contains_key(name)
    }

    /// Renames `grades.csv` to the first unused name of `grades.edited-1.csv`, ….
    fn back_up_edited_file(&mut self, path: &Path) -> Result<()> {
        let extension = path.extension().unwrap_or_default().display();
        let backup_path = (1..)
            .map(|number| path.with_extension(format!("edited-{number}.{extension}")))
            .find(|candidate| !candidate.exists())
            .expect("the range is unbounded");
        fs::rename(path, &backup_path)?;
        self.backup_paths.push(backup_path);
        Ok(())
    }
}

pub(super) fn read_results(output_directory: &Path) -> Result<ClassResults> {
    let path = output_directory.join(RESULTS_FILE);
    Ok(storage::read_json(&path, ClassResults::FORMAT)?)
}

/// Returns the directories from which the grades in `output_directory` were computed.
pub(super) fn read_submission_directories(output_directory: &Path) -> Result<Vec<String>> {
    Ok(read_state(output_directory)?.submission_directories)
}

fn read_state(output_directory: &Path) -> Result<State> {
    let path = output_directory.join(STATE_FILE);
    if path.exists() {
        return Ok(storage::read_json(&path, STATE_FORMAT)?);
    }
    Ok(State {
        format: STATE_FORMAT,
        seed: None,
        file_digests: BTreeMap::new(),
        submission_directories: Vec::new(),
    })
}

fn find_existing_name<'a>(directory: &Path, names: &[&'a str]) -> Option<&'a str> {
    names
        .iter()
        .copied()
        .find(|name| directory.join(name).exists())
}

fn ensure_no_foreign_outputs(directory: &Path) -> Result<()> {
    if !directory.join(STATE_FILE).exists()
        && let Some(name) = find_existing_name(directory, &PUBLISHED_NAMES)
            .or_else(|| find_existing_name(directory, &[REPORTS_DIRECTORY]))
    {
        bail!(
            "{} holds a {name} that the judge did not write. Choose another --out.",
            directory.display()
        );
    }
    Ok(())
}

/// Returns `None` on a file system without locks, as some network file systems are.
fn acquire_lock(directory: &Path) -> Result<Option<std::fs::File>> {
    fs::create_dir_all(directory)?;
    match try_lock_directory(directory) {
        Ok(None) => bail!(
            "another judge is writing to {}. Wait for it, or choose another --out.",
            directory.display()
        ),
        result => Ok(result.unwrap_or(None)),
    }
}

/// Returns `None` if there is no such file.
fn compute_file_digest(path: &Path) -> Result<Option<String>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => Ok(Some(compute_digest(&result?))),
    }
}
