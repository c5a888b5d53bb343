//! Writes each student's feedback to `feedback/`, and to `feedback.zip` for a bulk upload.

use std::collections::{BTreeMap, HashSet};
use std::io::{Cursor, Write};

use anyhow::Result;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipWriter};

use super::feedback::{render_group_feedback, render_student_feedback};
use crate::grading::output_directory::{FEEDBACK_ARCHIVE, FEEDBACK_DIRECTORY, OutputDirectory};
use crate::grading::{ClassResults, Grade, RedactedGrade, ReportStore, digest, make_portable_name};

/// File systems allow 255 bytes, and suffixes such as `.edited-1.txt` may be added.
const MAX_STEM_BYTES: usize = 200;

pub(super) fn write_feedback_files(
    results: &ClassResults,
    output_directory: &mut OutputDirectory,
) -> Result<()> {
    let store = output_directory.report_store();
    let mut used_stems = HashSet::new();
    let mut current_names = HashSet::new();
    let mut uploads = BTreeMap::new();
    for row in &results.students {
        let feedback = render_student_feedback(results, row, &redact_grades(&row.katas, &store)?);
        let stem = reserve_file_stem(&row.student, &mut used_stems);
        let name = format!("{FEEDBACK_DIRECTORY}/{stem}.txt");
        output_directory.write_file(&name, |writer| Ok(writer.write_all(feedback.as_bytes())?))?;
        current_names.insert(name);
        if let Some(record) = &row.submission
            && let Some(path) = &record.feedback_path
        {
            let text = match &record.group {
                Some(group) => {
                    let grades = redact_grades(&row.list_judged_grades(), &store)?;
                    render_group_feedback(results, group, &grades)
                }
                None => feedback,
            };
            uploads.insert(path.as_str(), text);
        }
    }
    output_directory.remove_stale_feedback(|name| current_names.contains(name))?;
    if uploads.is_empty() {
        return output_directory.remove_unedited_file(FEEDBACK_ARCHIVE);
    }
    let archive = build_archive(&uploads)?;
    output_directory.write_file(FEEDBACK_ARCHIVE, |writer| Ok(writer.write_all(&archive)?))
}

fn redact_grades(grades: &[Grade], store: &ReportStore) -> Result<Vec<RedactedGrade>> {
    let mut redacted_grades = Vec::new();
    for grade in grades {
        redacted_grades.push(RedactedGrade::new(grade, store.load_for_grade(grade)?));
    }
    Ok(redacted_grades)
}

/// The same `texts_by_path` always give the same bytes.
fn build_archive(texts_by_path: &BTreeMap<&str, String>) -> Result<Vec<u8>> {
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Stored)
        .last_modified_time(DateTime::default());
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, text) in texts_by_path {
        writer.start_file(path, options)?;
        writer.write_all(text.as_bytes())?;
    }
    Ok(writer.finish()?.into_inner())
}

/// Returns a portable stem that is unique even without letter case. If `student_name` is not one,
/// the stem ends in a digest.
fn reserve_file_stem(student_name: &str, used_stems: &mut HashSet<String>) -> String {
    let stem = make_portable_name(student_name);
    if stem == student_name
        && stem.len() <= MAX_STEM_BYTES
        && used_stems.insert(stem.to_lowercase())
    {
        return stem;
    }
    let prefix = &stem[..stem.floor_char_boundary(MAX_STEM_BYTES)];
    format!("{prefix}-{}", &digest(&student_name)[..8])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stems_are_portable_and_differ_by_more_than_case() {
        let mut used_stems = HashSet::new();
        let stems = ["student", "Student", "a/b", "nul"]
            .map(|name| reserve_file_stem(name, &mut used_stems));
        assert_eq!(stems[0], "student");
        for (stem, expected_prefix) in stems[1..].iter().zip(["Student-", "a_b-", "_nul-"]) {
            assert!(stem.starts_with(expected_prefix), "{stem}");
        }
    }
}
