//! Classifies and reads one entry of a student's directory.

use std::path::{Path, PathBuf};

use judge_runner::syntax::Outline;
use judge_runner::{Limits, ReadError, SourceFile};
use walkdir::DirEntry;

use super::MAX_DEPTH;
use super::ignored_paths::is_task_description;
use super::names::format_name;
use super::parsed_source::ParsedSource;
use super::unreadable_entry::UnreadableEntry;
use crate::grading::unpacking::is_archive_name;
use crate::storage::is_source_path;

/// The archives that `unpacking` cannot open.
const OTHER_ARCHIVE_EXTENSIONS: [&str; 3] = ["zst", "7z", "rar"];
const DOCUMENT_EXTENSIONS: [&str; 7] = ["pdf", "doc", "docx", "odt", "rtf", "pages", "html"];
/// How much of a file of unknown type is searched for a function definition.
pub(crate) const SEARCHED_PREFIX_KIB: u64 = 64;

pub(super) enum Entry {
    Source(Box<ParsedSource>),
    Unreadable(UnreadableEntry),
}

pub(super) struct EntryReader<'a> {
    root: &'a Path,
    resolved_root: PathBuf,
    limits: &'a Limits,
}

impl<'a> EntryReader<'a> {
    pub(super) fn new(root: &'a Path, limits: &'a Limits) -> Self {
        Self {
            root,
            resolved_root: root.canonicalize().unwrap_or_else(|_| root.to_owned()),
            limits,
        }
    }

    /// Returns `None` for an entry that cannot hold a solution.
    pub(super) fn read(&self, result: Result<DirEntry, walkdir::Error>) -> Option<Entry> {
        let entry = match result {
            Ok(entry) => entry,
            Err(error) => return self.reject(error.path().unwrap_or(self.root), "cannot be read"),
        };
        let path = entry.path();
        // A broken link gets the same reason, so that feedback does not reveal which files exist.
        if entry.path_is_symlink() && !self.is_inside_root(path) {
            let reason = "is a link to nothing in this directory. Submit the file itself";
            return self.reject(path, reason);
        }
        if path.is_dir() {
            if entry.depth() < MAX_DEPTH {
                return None;
            }
            let reason = format!("is {MAX_DEPTH} directories deep, where the search ends");
            return self.reject(path, &reason);
        }
        if !path.is_file() {
            return self.reject(path, "is not a regular file");
        }
        let result = if is_source_path(path) {
            self.read_source(path)
        } else {
            self.read_other_file(path)
        };
        result.unwrap_or_else(|error| self.reject(path, &describe_read_error(&error)))
    }

    fn read_source(&self, path: &Path) -> anyhow::Result<Option<Entry>> {
        let relative_path = self.make_relative(path);
        let mut file = SourceFile::read_without_modules(path, self.limits)?;
        file.name = format_name(relative_path);
        let reason = if file.byte_count > self.limits.file_bytes() {
            format!("is larger than the limit of {} KiB", self.limits.file_kib)
        } else if file.source.contains('\0')
            || file.source.starts_with('{') && !SourceFile::is_notebook_path(path)
        {
            // RTF and notebook JSON both start with a brace, as no Rust or Python solution does.
            "is not plain source text. Save it from a code editor".to_owned()
        } else {
            return Ok(Some(Entry::Source(Box::new(ParsedSource {
                path: relative_path.to_owned(),
                outline: Outline::parse(&file.source, file.language),
                file,
            }))));
        };
        let entry = UnreadableEntry::from_container(relative_path, reason).with_text(&file.source);
        Ok(Some(Entry::Unreadable(entry)))
    }

    fn read_other_file(&self, path: &Path) -> anyhow::Result<Option<Entry>> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let extension = extension.to_str().unwrap_or_default();
        let is_archive = is_archive_name(&path.to_string_lossy())
            || OTHER_ARCHIVE_EXTENSIONS.contains(&extension);
        let container_reason = match extension {
            _ if is_archive => Some("is an archive. Submit the files in it"),
            _ if DOCUMENT_EXTENSIONS.contains(&extension) => {
                Some("is a document. Submit the code as a .py or .rs file")
            }
            _ => None,
        };
        let is_empty = path.metadata()?.len() == 0 && container_reason.is_none();
        if is_empty || is_task_description(path) {
            return Ok(None);
        }
        let mut limits = self.limits.clone();
        if container_reason.is_none() {
            limits.file_kib = SEARCHED_PREFIX_KIB;
        }
        let relative_path = self.make_relative(path);
        let entry = match container_reason {
            Some(reason) => UnreadableEntry::from_container(relative_path, reason),
            None => {
                let reason = "is not a .py, .ipynb or .rs file. Rename or convert it";
                UnreadableEntry::from_file(relative_path, reason)
            }
        };
        let text = SourceFile::read_text(path, &limits)?;
        Ok(Some(Entry::Unreadable(entry.with_text(&text))))
    }

    fn reject(&self, path: &Path, reason: &str) -> Option<Entry> {
        let entry = UnreadableEntry::from_container(self.make_relative(path), reason);
        Some(Entry::Unreadable(entry))
    }

    fn is_inside_root(&self, path: &Path) -> bool {
        path.canonicalize()
            .is_ok_and(|target| target.starts_with(&self.resolved_root))
    }

    fn make_relative<'path>(&self, path: &'path Path) -> &'path Path {
        if path == self.root {
            return Path::new(path.file_name().unwrap_or_default());
        }
        path.strip_prefix(self.root).unwrap_or(path)
    }
}

/// Returns a predicate that follows the file's name, and that holds no path of the grader's machine.
pub(super) fn describe_read_error(error: &anyhow::Error) -> String {
    match error.downcast_ref::<ReadError>() {
        Some(error) => error.reason.clone(),
        None => format!("cannot be read: {}", error.root_cause()),
    }
}
