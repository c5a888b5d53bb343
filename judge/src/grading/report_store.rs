//! The full reports in an output directory.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use judge_core::format;
use judge_core::report::{self, Report};

use super::Grade;
use crate::storage;

/// Not hidden, because CI systems omit hidden files from artifacts.
pub(super) const REPORTS_DIRECTORY: &str = "reports";

/// Reports by key. Each is written atomically, so a killed run keeps those that it finished.
pub(crate) struct ReportStore {
    directory: PathBuf,
}

impl ReportStore {
    pub(crate) fn new(output_directory: &Path) -> Self {
        let directory = output_directory.join(REPORTS_DIRECTORY);
        Self { directory }
    }

    fn get_path(&self, key: &str) -> Result<PathBuf> {
        // A key may come from another machine's results, and must not name another directory.
        ensure!(
            key.bytes().all(|byte| byte.is_ascii_hexdigit()),
            "`{}` is not the key of a report",
            format::escape_to_one_line(key)
        );
        Ok(self.directory.join(format!("{key}.json")))
    }

    pub(crate) fn load(&self, key: &str) -> Result<Report> {
        Ok(storage::read_json(&self.get_path(key)?, report::FORMAT)?)
    }

    /// Returns `None` for a grade without a report.
    pub(crate) fn load_for_grade(&self, grade: &Grade) -> Result<Option<Report>> {
        grade.report.as_ref().map(|key| self.load(key)).transpose()
    }

    pub(crate) fn save(&self, key: &str, report: &Report) -> Result<()> {
        storage::write_atomically(&self.get_path(key)?, |writer| {
            Ok(serde_json::to_writer(writer, report)?)
        })
    }
}
