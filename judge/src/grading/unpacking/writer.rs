//! Writes one student's files under one directory, within limits.
//!
//! It creates only directories and regular files, and no path holds `..`, so nothing can be written
//! or read outside that directory.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use judge_core::format::{escape_to_one_line, format_count};
use walkdir::WalkDir;

use super::formats::{ArchiveFormat, detect_format, is_archive_name};
use crate::grading::discovery::{self, MAX_DEPTH, MAX_ENTRY_COUNT, SEARCHED_PREFIX_KIB};
use crate::grading::download::{Entry, Location, list_zip_files, normalise_member_name};
use crate::grading::make_portable_name;
use crate::grading::roster::is_ignored_name;
use crate::storage::is_source_path;

const MAX_UNPACKED_MIB: u64 = 256;
const MAX_ARCHIVE_DEPTH: usize = 3;
const TAR_HEADER_BYTES: u64 = 512;
const LINK_REASON: &str = "is a link. Submit the file itself";
const DAMAGED_REASON: &str = "is damaged, encrypted, or neither a zip nor a tar archive. Submit the \
                              files themselves";

/// Each message is a predicate whose subject is the submission.
#[derive(Debug, thiserror::Error)]
pub(super) enum UnpackError {
    #[error("unpacks to more than {MAX_UNPACKED_MIB} MiB. Submit only the solutions")]
    Size,
    #[error(
        "holds more than {} files. Submit only the solutions",
        format_count(MAX_ENTRY_COUNT)
    )]
    FileCount,
    #[error("holds a file more than {MAX_DEPTH} directories deep. Submit only the solutions")]
    DirectoryDepth,
    #[error(
        "holds archives nested more than {MAX_ARCHIVE_DEPTH} deep. Submit the files themselves"
    )]
    ArchiveDepth,
    #[error("holds the path {}, which leaves its directory", escape_to_one_line(.0))]
    ParentComponent(String),
    #[error("cannot be unpacked: {}", escape_to_one_line(&.0.to_string()))]
    Io(#[from] io::Error),
}

type Result<T, E = UnpackError> = std::result::Result<T, E>;

/// A link, or an archive that could not be unpacked.
pub(super) struct SkippedFile {
    /// Relative to the submission's directory.
    pub path: PathBuf,
    pub reason: &'static str,
}

/// A file that is within the limits.
struct AcceptedFile {
    /// Relative to the submission's directory.
    path: PathBuf,
    byte_count: u64,
    /// Less than `byte_count` for a file of which discovery reads only the start.
    kept_byte_count: u64,
    /// If the file is an archive, the directory that receives its members.
    members_directory: Option<PathBuf>,
}

pub(super) struct SubmissionWriter<'a> {
    root: &'a Path,
    file_count: usize,
    byte_count: u64,
    archive_depth: usize,
    skipped_files: Vec<SkippedFile>,
}

impl<'a> SubmissionWriter<'a> {
    /// An archive becomes a directory of the same name, or `root` itself if it is the only file.
    pub(super) fn unpack(entries: &[Entry], root: &'a Path) -> Result<Vec<SkippedFile>> {
        let mut writer = Self {
            root,
            file_count: 0,
            byte_count: 0,
            archive_depth: 0,
            skipped_files: Vec::new(),
        };
        fs::create_dir(root)?;
        writer.add_files(&list_files(entries)?, Path::new(""))?;
        let mut skipped_files = writer.skipped_files;
        skipped_files.retain(|file| !is_excluded_from_discovery(root, &file.path));
        Ok(skipped_files)
    }

    /// Checks all of `files` against the limits before it writes any.
    fn add_files(&mut self, files: &[Entry], directory: &Path) -> Result<()> {
        let mut accepted_files = Vec::new();
        for file in files {
            if matches!(file.location, Location::ZipDirectory(_)) {
                continue;
            }
            let byte_count = read_file_size(&file.location)?;
            if let Some(accepted) = self.accept_file(directory, &file.name, byte_count)? {
                accepted_files.push((accepted, &file.location));
            }
        }
        if let [(only_file, _)] = &mut accepted_files[..]
            && self.archive_depth == 0
            && let Some(members_directory) = &mut only_file.members_directory
        {
            members_directory.clear();
        }
        for (file, location) in accepted_files {
            match location {
                Location::Disk(path) => self.write_file(&file, &mut File::open(path)?)?,
                Location::ZipFile(member) => {
                    let result = member.read_with(|reader| Ok(self.write_file(&file, reader)));
                    result.map_err(io::Error::other)??;
                }
                Location::ZipDirectory(_) => {}
            }
        }
        Ok(())
    }

    /// Returns `None` for a file that is not written. `byte_count` is `None` for a link.
    fn accept_file(
        &mut self,
        directory: &Path,
        name: &str,
        byte_count: Option<u64>,
    ) -> Result<Option<AcceptedFile>> {
        let path = join_member_name(directory, name)?;
        if discovery::is_generated_path(&path) {
            return Ok(None);
        }
        self.file_count += 1;
        if self.file_count > MAX_ENTRY_COUNT {
            return Err(UnpackError::FileCount);
        }
        if path.components().count() > MAX_DEPTH {
            return Err(UnpackError::DirectoryDepth);
        }
        let Some(byte_count) = byte_count else {
            let reason = LINK_REASON;
            self.skipped_files.push(SkippedFile { path, reason });
            return Ok(None);
        };
        let is_archive = is_archive_name(name) && !path.iter().any(is_ignored_name);
        let mut kept_byte_count = byte_count;
        if !is_archive && !is_source_path(&path) {
            kept_byte_count = byte_count.min(SEARCHED_PREFIX_KIB << 10);
        }
        self.add_byte_count(kept_byte_count)?;
        Ok(Some(AcceptedFile {
            members_directory: is_archive.then(|| path.clone()),
            path,
            byte_count,
            kept_byte_count,
        }))
    }

    fn add_byte_count(&mut self, byte_count: u64) -> Result<()> {
        self.byte_count = self.byte_count.saturating_add(byte_count);
        if self.byte_count > MAX_UNPACKED_MIB << 20 {
            return Err(UnpackError::Size);
        }
        Ok(())
    }

    fn write_file(&mut self, file: &AcceptedFile, reader: &mut dyn Read) -> Result<()> {
        let Some(members_directory) = &file.members_directory else {
            let destination = self.root.join(&file.path);
            if file.path.components().count() > 1 {
                fs::create_dir_all(destination.with_file_name(""))?;
            }
            return Ok(copy_contents(file, reader, &destination)?);
        };
        if self.archive_depth == MAX_ARCHIVE_DEPTH {
            return Err(UnpackError::ArchiveDepth);
        }
        let archive_path = self.root.with_extension(self.archive_depth.to_string());
        copy_contents(file, reader, &archive_path)?;
        self.archive_depth += 1;
        let result = self.add_archive(&archive_path, members_directory);
        self.archive_depth -= 1;
        fs::remove_file(archive_path)?;
        match result {
            Err(UnpackError::Io(error)) if error.kind() != ErrorKind::StorageFull => {
                // A part of an archive must not be graded as the whole.
                let destination = self.root.join(members_directory);
                if destination.is_dir() {
                    fs::remove_dir_all(&destination)?;
                }
                fs::create_dir_all(self.root)?;
                self.skipped_files.push(SkippedFile {
                    path: file.path.clone(),
                    reason: DAMAGED_REASON,
                });
                Ok(())
            }
            result => result,
        }
    }

    fn add_archive(&mut self, archive_path: &Path, directory: &Path) -> Result<()> {
        match detect_format(archive_path)? {
            ArchiveFormat::Zip => {
                let files = list_zip_files(archive_path).map_err(io::Error::other)?;
                self.add_files(&files, directory)
            }
            ArchiveFormat::Tar(stream) => {
                // This also bounds the long names and attributes that `tar` reads into memory.
                let mut stream = stream.take(MAX_UNPACKED_MIB << 20);
                let result = self.add_tar_members(&mut stream, directory);
                if stream.limit() == 0 {
                    return Err(UnpackError::Size);
                }
                result
            }
        }
    }

    /// Every byte counts against the limit, since a stream is decompressed even to skip a member.
    fn add_tar_members(&mut self, stream: &mut dyn Read, directory: &Path) -> Result<()> {
        for member in tar::Archive::new(&mut *stream).entries()? {
            let mut member = member?;
            let kind = member.header().entry_type();
            let name = normalise_member_name(&String::from_utf8_lossy(&member.path_bytes()));
            let is_link = kind.is_symlink() || kind.is_hard_link();
            let mut file = None;
            if is_link || kind.is_file() || kind.is_gnu_sparse() {
                file = self.accept_file(directory, &name, (!is_link).then(|| member.size()))?;
            }
            let kept_byte_count = file.as_ref().map_or(0, |file| file.kept_byte_count);
            self.add_byte_count((member.size() - kept_byte_count).max(TAR_HEADER_BYTES))?;
            if let Some(file) = file {
                self.write_file(&file, &mut member)?;
            }
        }
        // The checksum of a compressed stream follows the last member.
        let trailing_byte_count = io::copy(stream, &mut io::sink())?;
        self.add_byte_count(trailing_byte_count)
    }
}

/// Replaces each directory among `entries` with the files below it.
fn list_files(entries: &[Entry]) -> Result<Vec<Entry>> {
    let mut files = Vec::new();
    for entry in entries {
        let join_name = |name: &str| normalise_member_name(&format!("{}/{name}", entry.name));
        match &entry.location {
            Location::ZipFile(_) => files.push(entry.clone()),
            Location::ZipDirectory(members) => {
                files.extend(
                    members
                        .iter()
                        .map(|file| file.with_name(join_name(&file.name))),
                );
            }
            Location::Disk(root) => {
                let walker = WalkDir::new(root)
                    .follow_root_links(false)
                    .sort_by_file_name();
                let walker = walker.into_iter().filter_entry(|child| {
                    child.depth() == 0 || !discovery::is_generated(child.path())
                });
                for child in walker {
                    // walkdir's own message would show a path of the teacher's machine.
                    let child =
                        child.map_err(|error| io::Error::from(io::Error::from(error).kind()))?;
                    if child.file_type().is_dir() {
                        continue;
                    }
                    if files.len() == MAX_ENTRY_COUNT {
                        return Err(UnpackError::FileCount);
                    }
                    let relative_path = child.path().strip_prefix(root).unwrap_or(child.path());
                    files.push(Entry {
                        name: join_name(&relative_path.to_string_lossy()),
                        location: Location::Disk(child.into_path()),
                    });
                }
            }
        }
    }
    Ok(files)
}

/// Returns `None` for a link, or anything else that is not a regular file.
fn read_file_size(location: &Location) -> io::Result<Option<u64>> {
    Ok(match location {
        Location::Disk(path) => {
            let metadata = path.symlink_metadata()?;
            metadata.is_file().then_some(metadata.len())
        }
        Location::ZipFile(member) => (!member.is_link).then_some(member.byte_count),
        Location::ZipDirectory(_) => None,
    })
}

fn join_member_name(directory: &Path, name: &str) -> Result<PathBuf> {
    let mut path = directory.to_owned();
    for component in name.split('/').filter(|component| !component.is_empty()) {
        if component == ".." {
            return Err(UnpackError::ParentComponent(name.to_owned()));
        }
        // Elsewhere the name is kept, so that `import aux` works.
        if cfg!(windows) {
            path.push(make_portable_name(component));
        } else {
            path.push(component);
        }
    }
    Ok(path)
}

/// Fails if the contents are not as long as declared.
fn copy_contents(file: &AcceptedFile, reader: &mut dyn Read, destination: &Path) -> io::Result<()> {
    // The extra byte reaches the end of a whole file, where a zip's checksum is verified.
    let max_byte_count = file.kept_byte_count + 1;
    let byte_count = io::copy(
        &mut reader.take(max_byte_count),
        &mut File::create(destination)?,
    )?;
    if byte_count != file.byte_count.min(max_byte_count) {
        return Err(ErrorKind::InvalidData.into());
    }
    Ok(())
}

/// Returns true for a hidden path, and for one in a virtual environment, which is full of links.
fn is_excluded_from_discovery(root: &Path, path: &Path) -> bool {
    let mut ancestors = path
        .ancestors()
        .filter(|ancestor| !ancestor.as_os_str().is_empty());
    path.iter().any(is_ignored_name)
        || ancestors.any(|ancestor| discovery::is_generated(&root.join(ancestor)))
}
