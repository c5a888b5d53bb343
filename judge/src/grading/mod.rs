//! Grades a class or a single submission: finds each student's files, judges them and scores them.

mod adjustments;
mod archive;
mod class_grading;
mod class_results;
mod digests;
mod discovery;
mod download;
mod duplicates;
mod grade;
mod gradebook;
mod grader;
mod grading_run;
mod kata_inference;
mod late_penalty;
mod loose_files;
mod merge;
pub(crate) mod output_directory;
mod override_matching;
mod own_function;
mod path_checks;
mod portable_name;
mod report_store;
mod review;
pub(crate) mod roster;
mod single_submission;
mod stored_overrides;
mod submission_record;
#[cfg(test)]
mod test_files;
mod unpacking;
mod verification;

pub use adjustments::Adjustment;
pub(crate) use class_grading::{ClassRequest, RunStatistics, grade_class};
pub(crate) use class_results::ReviewItem;
pub use class_results::{ClassResults, KataPoints, Shard, StudentGrades};
pub(crate) use digests::digest;
pub(crate) use duplicates::flag_duplicates;
pub use grade::{DiagnosedMistake, Grade, GradeStatus};
pub(crate) use grade::{RedactedGrade, ensure_all_judged, format_headline, format_score};
pub(crate) use gradebook::{FilledGradebook, SkipReason};
pub(crate) use grader::Grader;
pub(crate) use kata_inference::KataAttempts;
pub(crate) use merge::merge;
pub(crate) use output_directory::OutputDirectory;
pub(crate) use portable_name::make_portable_name;
pub(crate) use report_store::ReportStore;
pub(crate) use roster::Roster;
pub(crate) use single_submission::{
    HeldGrade, SubmissionRequest, debug_submission, grade_submission,
};
pub use submission_record::{Lms, SubmissionRecord, SubmissionTime};
pub(crate) use verification::{VerifiedExercise, verify_assignment};
