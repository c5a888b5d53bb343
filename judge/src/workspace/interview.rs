//! The stored state of a timed interview. It holds the start time, so the timer runs even while
//! no judge process does.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use judge_core::kata::Kata;
use judge_core::language::Language;
use judge_core::seed;
use judge_runner::{Limits, SourceFile};
use serde::{Deserialize, Serialize};

use super::{Workspace, format_solution_name, scaffold};
use crate::lesson;
use crate::storage::{self, to_unix_seconds};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Interview {
    /// The prefix of the interview's directory name.
    number: u32,
    #[serde(with = "kata_name")]
    pub kata: &'static Kata,
    pub language: Language,
    pub seed: u64,
    /// In Unix seconds.
    #[serde(rename = "started")]
    start_time: u64,
    pub limit_seconds: u64,
    /// The text to evaluate: the last version of the file that was read before the end.
    source: String,
    pub end: Option<InterviewEnd>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct InterviewEnd {
    #[serde(rename = "how")]
    pub reason: EndReason,
    #[serde(rename = "seconds")]
    pub elapsed_seconds: u64,
    /// True once the verdict has been recorded in the learner's progress.
    #[serde(rename = "debriefed")]
    pub is_debriefed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum EndReason {
    Submitted,
    Abandoned,
    /// The file has not changed since the deadline.
    TimedOut,
    /// The file changed after the deadline, so the last version read before it is evaluated.
    TimedOutThenEdited,
    /// The file changed after the deadline, and only the starter was read before it, so the late
    /// version is evaluated.
    Overtime,
}

impl Interview {
    fn get_elapsed_seconds(&self) -> u64 {
        to_unix_seconds(SystemTime::now()).saturating_sub(self.start_time)
    }

    pub(crate) fn get_seconds_left(&self) -> u64 {
        self.limit_seconds
            .saturating_sub(self.get_elapsed_seconds())
    }

    pub(crate) fn is_running(&self) -> bool {
        self.end.is_none() && self.get_seconds_left() > 0
    }

    pub(crate) fn is_abandoned(&self) -> bool {
        self.end
            .is_some_and(|end| end.reason == EndReason::Abandoned)
    }

    /// Returns true if the interview was abandoned or has been debriefed.
    pub(crate) fn is_closed(&self) -> bool {
        self.is_abandoned() || self.end.is_some_and(|end| end.is_debriefed)
    }

    /// Does nothing if the interview has ended already.
    pub(crate) fn stop(&mut self, reason: EndReason) {
        self.stop_at(reason, self.get_elapsed_seconds());
    }

    fn stop_at(&mut self, reason: EndReason, elapsed_seconds: u64) {
        self.end.get_or_insert(InterviewEnd {
            reason,
            elapsed_seconds,
            is_debriefed: false,
        });
    }

    /// Updates `source` from the file at `path`, and ends the interview if the deadline has passed.
    fn sync_source_file(&mut self, path: &Path) {
        let file = SourceFile::read_without_modules(path, &Limits::default());
        // Read after the text, so that a late save between the two reads is treated as late.
        let modified_time = path.metadata().and_then(|metadata| metadata.modified());
        let saved_at_seconds = modified_time
            .map_or(0, to_unix_seconds)
            .saturating_sub(self.start_time);
        let is_late = !self.is_running() && saved_at_seconds > self.limit_seconds;

        if is_late && self.source != lesson::make_bare_starter(self.kata, self.language) {
            self.stop_at(EndReason::TimedOutThenEdited, self.limit_seconds);
            return;
        }
        if let Ok(file) = file {
            self.source = file.source;
        }
        if is_late {
            self.stop_at(EndReason::Overtime, saved_at_seconds);
        } else if !self.is_running() {
            self.stop_at(EndReason::TimedOut, self.limit_seconds);
        }
    }
}

impl Workspace {
    fn get_interview_state_path(&self) -> PathBuf {
        self.get_state_directory().join("interview.toml")
    }

    fn get_interview_directory(&self, interview: &Interview) -> PathBuf {
        let name = format!("interviews/{:02}-{}", interview.number, interview.kata.name);
        self.root.join(name)
    }

    /// Returns the path of the solution file of `interview`.
    pub(crate) fn get_interview_path(&self, interview: &Interview) -> PathBuf {
        let file_name = format_solution_name(interview.kata, interview.language);
        self.get_interview_directory(interview).join(file_name)
    }

    /// Returns the stored text to evaluate, under the path of the solution file.
    pub(crate) fn get_interview_submission(&self, interview: &Interview) -> SourceFile {
        let path = self.get_interview_path(interview);
        SourceFile::from_source(&path, interview.language, interview.source.clone())
    }

    /// Returns the latest interview as stored, even if its deadline has passed since.
    pub(crate) fn load_interview(&self) -> Result<Option<Interview>> {
        const RECOVERY_ADVICE: &str =
            "Delete it to start another interview. Your code is in interviews/.";
        storage::read_toml(&self.get_interview_state_path())
            .map_err(|error| error.with_recovery_advice(RECOVERY_ADVICE))
    }

    /// Writes the task and a bare starter into a new directory. The state file is written last, so
    /// an interrupted call starts no timer.
    pub(crate) fn start_interview(
        &self,
        kata: &'static Kata,
        language: Language,
        limit_seconds: u64,
    ) -> Result<()> {
        let _lock = judge_runner::fs::lock_directory(&self.get_state_directory())?;
        let previous = self.load_interview()?;
        if previous
            .as_ref()
            .is_some_and(|previous| !previous.is_closed())
        {
            bail!("another interview has just begun. Join it with `judge interview resume`.");
        }
        let mut interview = Interview {
            number: previous.map_or(1, |previous| previous.number.wrapping_add(1)),
            kata,
            language,
            seed: seed::generate(),
            start_time: to_unix_seconds(SystemTime::now()),
            limit_seconds,
            source: lesson::make_bare_starter(kata, language),
            end: None,
        };
        while self.get_interview_directory(&interview).exists() {
            interview.number = interview.number.wrapping_add(1);
        }

        let directory = self.get_interview_directory(&interview);
        storage::create_if_absent(&self.get_interview_path(&interview), &interview.source)?;
        let task = lesson::get_task_text(kata, language);
        storage::create_if_absent(&directory.join("TASK.md"), task)?;
        if language == Language::Rust {
            let manifest = scaffold::render_cargo_manifest(&[kata]);
            storage::create_if_absent(&directory.join("Cargo.toml"), manifest)?;
        }
        storage::write_toml(&self.get_interview_state_path(), &interview)
    }

    /// Updates the latest interview from its solution file and the current time.
    pub(crate) fn sync_interview(&self) -> Result<Interview> {
        self.update_interview(|_| ())
    }

    /// As [`Self::sync_interview`], and then applies `update` under the same lock.
    pub(crate) fn update_interview(
        &self,
        update: impl FnOnce(&mut Interview),
    ) -> Result<Interview> {
        let _lock = judge_runner::fs::lock_directory(&self.get_state_directory())?;
        let mut interview = self
            .load_interview()?
            .context("there has been no interview here. Start one with `judge interview`.")?;
        if interview.end.is_none() {
            interview.sync_source_file(&self.get_interview_path(&interview));
        }
        update(&mut interview);
        storage::write_toml(&self.get_interview_state_path(), &interview)?;
        Ok(interview)
    }
}

/// Serialises a kata as its name.
mod kata_name {
    use judge_core::kata::{self, Kata};
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub(super) fn serialize<S: Serializer>(kata: &&Kata, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(kata.name)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<&'static Kata, D::Error> {
        kata::find(&String::deserialize(deserializer)?).map_err(Error::custom)
    }
}
