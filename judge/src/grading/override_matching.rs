//! Finds the student whom each override names, and applies it to their row.

use std::collections::HashMap;

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use judge_core::format::{find_nearest, format_list};
use unicode_normalization::UnicodeNormalization;

use super::{ClassResults, StudentGrades};
use crate::assignment::GradeOverride;

impl StudentGrades {
    /// Returns the texts by which an override may name this student.
    fn list_identifiers(&self) -> Vec<&str> {
        let mut identifiers = vec![self.student.as_str()];
        if let Some(record) = &self.submission {
            identifiers.extend(record.email.as_deref());
            if let Some(id) = &record.id {
                identifiers.push(id);
                identifiers.extend(self.student.strip_suffix(&format!(" ({id})")));
            }
        }
        identifiers
    }
}

/// Replaces the overrides in `results`. A shard skips the students that it does not have.
pub(super) fn apply_overrides(
    results: &mut ClassResults,
    overrides: &[GradeOverride],
) -> Result<()> {
    let mut row_indices: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, row) in results.students.iter_mut().enumerate() {
        row.remove_overrides();
        let identifiers = row.list_identifiers().into_iter();
        for identifier in identifiers.map(normalise_identifier).unique() {
            row_indices.entry(identifier).or_default().push(index);
        }
    }
    for grade_override in overrides {
        let student = &grade_override.student;
        let indices = row_indices.get(&normalise_identifier(student));
        if indices.is_none() && results.shard.is_some() {
            continue;
        }
        select_row(
            &mut results.students,
            student,
            indices.map_or(&[], Vec::as_slice),
        )
        .and_then(|row| row.add_override(grade_override))
        .with_context(|| format!("cannot apply the override for `{student}`"))?;
    }
    Ok(())
}

/// Removes the differences of letter case, Unicode form and white space.
fn normalise_identifier(identifier: &str) -> String {
    let composed: String = identifier.nfkc().collect();
    composed.to_lowercase().split_whitespace().join(" ")
}

/// `indices` are those of the rows that match `student` after normalisation.
fn select_row<'a>(
    rows: &'a mut [StudentGrades],
    student: &str,
    indices: &[usize],
) -> Result<&'a mut StudentGrades> {
    let exact_index = indices
        .iter()
        .find(|index| rows[**index].student == student);
    match (exact_index, indices) {
        (Some(index), _) | (None, [index]) => Ok(&mut rows[*index]),
        (None, []) => {
            let identifiers = rows.iter().flat_map(StudentGrades::list_identifiers);
            if let Some(nearest) = find_nearest(student, identifiers) {
                bail!("there is no such student. Did you mean `{nearest}`?");
            }
            bail!(
                "there is no such student. One who handed in nothing has a row only with \
                 --gradebook, or with an empty directory."
            )
        }
        (None, _) => bail!(
            "several students match: {}. Write one of these.",
            format_list(indices, |index| rows[*index].student.clone())
        ),
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::assignment::{Assignment, Points, parse_overrides};
    use crate::grading::late_penalty::add_late_penalties;
    use crate::grading::{Lms, SubmissionRecord};

    const SAMPLE: &str = include_str!("../../../tests/cli/grading/samples/results-1/results.json");

    /// Two namesakes with 7.5 of 10 points. The first is late, for a penalty of 15%.
    fn build_class() -> ClassResults {
        let mut results: ClassResults = serde_json::from_str(SAMPLE).unwrap();
        results.shard = None;
        for (id, row) in (1..).zip(&mut results.students) {
            row.student = format!("Student ({id})");
            row.katas[0].points = Points::from_f64(7.5);
            row.submission = Some(SubmissionRecord {
                id: Some(id.to_string()),
                email: Some(format!("student_{id}@example.org")),
                is_late: Some(id == 1),
                ..SubmissionRecord::new(Lms::Canvas)
            });
        }
        let text = "late = { percent = 5, percent_per_day = 10 }\n[[katas]]\nname = 'greedy'";
        let assignment = Assignment::parse(Path::new("-"), text).unwrap();
        add_late_penalties(&mut results, &assignment).unwrap();
        apply_overrides(&mut results, &[]).unwrap();
        results
    }

    fn apply_tables(results: &mut ClassResults, tables: &[&str]) -> Result<Vec<Option<f64>>> {
        let mut tables = tables
            .iter()
            .map(|keys| format!("{{ {keys}, reason = 'r' }}"));
        let text = format!("overrides = [{}]", tables.join(", "));
        apply_overrides(results, &parse_overrides(Path::new("-"), &text)?)?;
        let rows = results.students.iter();
        Ok(rows.map(|row| row.total.map(Points::to_f64)).collect())
    }

    #[test]
    fn each_override_decides_the_total_and_can_be_removed() {
        let mut results = build_class();
        for (keys, expected) in [
            ("student = 1, kata = 'greedy', points = 9", Some(7.5)),
            ("student = '1', kata = 'Greedy', points = 1", Some(0.0)),
            ("student = 'Student (1)', points = 10.5", Some(10.5)),
            ("student = 'STUDENT_1@example.org', excused = true", None),
            ("student = 1, waive_late = true", Some(7.5)),
        ] {
            let totals = apply_tables(&mut results, &[keys]).unwrap();
            assert_eq!(totals, [expected, Some(7.5)], "{keys}");
        }
        assert_eq!(apply_tables(&mut results, &[]).unwrap()[0], Some(6.0));
        assert_eq!(results, build_class());
    }

    #[test]
    fn student_matches_in_any_unicode_form() {
        let mut results = build_class();
        results.students[1].student = "Étudiant 2".to_owned();
        let keys = "student = 'e\u{301}tudiant\u{A0}2', points = 1";
        assert_eq!(apply_tables(&mut results, &[keys]).unwrap()[1], Some(1.0));
    }

    #[test]
    fn override_settles_a_blank_grade() {
        for keys in [
            "kata = 'greedy', points = 0",
            "points = 3",
            "excused = true",
        ] {
            let mut results = build_class();
            results.students[0].katas[0].points = None;
            assert_eq!(results.list_review_items().len(), 1);
            apply_tables(&mut results, &[&format!("student = 1, {keys}")]).unwrap();
            assert!(results.list_review_items().is_empty(), "{keys}");
            assert_eq!(results.open_grades().count(), 1);
        }
    }

    #[test]
    fn override_that_cannot_apply_is_an_error() {
        let cases: [(&[&str], &str); 7] = [
            (&["student = 'Student', points = 1"], "several students"),
            (&["student = 'Studemt (2)', points = 1"], "`Student (2)`?"),
            (&["student = 'absent', points = 1"], "no such student"),
            (&["student = 1, kata = 'top_p', points = 1"], "not among"),
            (&["student = 1, kata = 'greedy', points = 80"], "more than"),
            (&["student = 1, points = 1, excused = true"], "exactly one"),
            (
                &[
                    "student = 1, points = 1",
                    "student = 'Student (1)', excused = true",
                ],
                "conflicts",
            ),
        ];
        for (tables, expected) in cases {
            let error = format!(
                "{:#}",
                apply_tables(&mut build_class(), tables).unwrap_err()
            );
            assert!(error.contains(expected), "{error}");
        }
    }
}
