//! Detects saves of a solution or of a module that it imports.
//!
//! Polling a few files is cheap and, unlike file system events, works with every editor's way of
//! saving and on every file system.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use judge_runner::{Limits, SourceFile};

use super::Event;
use super::app::EventSender;
use super::polling_thread::PollingThread;

const POLL_INTERVAL: Duration = Duration::from_millis(40);
/// A save is complete when two reads this far apart return the same snapshot.
const DEBOUNCE_DELAY: Duration = Duration::from_millis(10);

/// Sends `Event::FilesChanged` for each change to one of the solutions `paths` after this call.
pub(super) fn spawn_watcher<T: Send + 'static>(
    paths: Vec<PathBuf>,
    sender: EventSender<T>,
) -> PollingThread {
    let mut files: Vec<WatchedFile> = paths.into_iter().map(WatchedFile::new).collect();
    PollingThread::spawn(POLL_INTERVAL, sender, move || {
        let mut changed_paths = Vec::new();
        for file in &mut files {
            if file.poll_change() {
                changed_paths.push(file.path.clone());
            }
        }
        if changed_paths.is_empty() {
            return Ok(None);
        }
        Ok(Some(Event::FilesChanged(changed_paths)))
    })
}

struct WatchedFile {
    path: PathBuf,
    /// The solution's files, and its directory, in which a missing module may appear.
    polled_paths: Vec<PathBuf>,
    last_snapshot: Snapshot,
    /// `None` if the solution could not be read.
    last_digest: Option<String>,
}

/// What is compared at each poll. The solution is read again only if this differs.
#[derive(PartialEq)]
struct Snapshot {
    /// Shows an edit even where modification times are coarse.
    entry_contents: Option<Vec<u8>>,
    sizes_and_times: Vec<Option<(u64, SystemTime)>>,
}

impl WatchedFile {
    fn new(path: PathBuf) -> Self {
        let mut file = Self {
            last_snapshot: take_snapshot(&path, &[]),
            polled_paths: vec![path.clone()],
            last_digest: None,
            path,
        };
        file.read_solution();
        file
    }

    /// Returns true once for each change of the code.
    fn poll_change(&mut self) -> bool {
        let snapshot = take_snapshot(&self.path, &self.polled_paths);
        // A missing file is not a change: some editors remove the file briefly while they save it.
        if snapshot.entry_contents.is_none() || snapshot == self.last_snapshot {
            return false;
        }
        thread::sleep(DEBOUNCE_DELAY);
        if take_snapshot(&self.path, &self.polled_paths) != snapshot {
            return false;
        }
        self.last_snapshot = snapshot;
        let earlier_digest = self.last_digest.take();
        self.read_solution();
        self.last_digest != earlier_digest
    }

    fn read_solution(&mut self) {
        let Ok(file) = SourceFile::read(&self.path, &Limits::default()) else {
            return;
        };
        self.last_digest = Some(file.compute_digest());
        self.polled_paths = file.list_paths();
        self.polled_paths.push(self.path.with_file_name("."));
    }
}

fn take_snapshot(entry_path: &Path, polled_paths: &[PathBuf]) -> Snapshot {
    Snapshot {
        entry_contents: read_contents(entry_path),
        sizes_and_times: polled_paths
            .iter()
            .map(|path| read_size_and_time(path))
            .collect(),
    }
}

fn read_size_and_time(path: &Path) -> Option<(u64, SystemTime)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

/// Reads a regular file, up to one byte more than the default size limit of a solution.
fn read_contents(path: &Path) -> Option<Vec<u8>> {
    if !path.is_file() {
        return None;
    }
    let max_length = Limits::default().file_bytes() + 1;
    let mut contents = Vec::new();
    let file = File::open(path).ok()?;
    file.take(max_length).read_to_end(&mut contents).ok()?;
    Some(contents)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn only_new_contents_are_a_change() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("greedy.py");
        fs::write(&path, "first").unwrap();
        let mut file = WatchedFile::new(path.clone());
        fs::remove_file(&path).unwrap();
        assert!(!file.poll_change());
        fs::write(&path, "first").unwrap();
        assert!(!file.poll_change());
        fs::write(&path, "second").unwrap();
        assert!(file.poll_change());
        assert!(!file.poll_change());
    }

    #[test]
    fn change_of_an_imported_module_is_a_change() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("greedy.py");
        fs::write(&path, "import helpers").unwrap();
        let mut file = WatchedFile::new(path);
        for (name, contents, expected) in [
            ("helpers.py", "first", true),
            ("unused.py", "first", false),
            ("helpers.py", "second", true),
        ] {
            fs::write(directory.path().join(name), contents).unwrap();
            assert_eq!(file.poll_change(), expected, "{name} = {contents}");
        }
    }
}
