//! Joins the shards of a class into the results that one run would have produced.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::output_directory::{self, OutputDirectory, RESULTS_FILE};
use super::stored_overrides::load_overrides;
use super::{ClassResults, ReportStore, Shard, digest};
use crate::storage::resolve_path;

/// The output directory of one `judge grade --shard`.
struct ShardOutput<'a> {
    directory: &'a Path,
    shard: Shard,
    results: ClassResults,
}

/// Copies the shards' reports to `output_path`, and returns the joined results for publishing.
/// Writes nothing unless the shards form one whole class.
pub(crate) fn merge(
    shard_directories: &[PathBuf],
    output_path: &Path,
    overrides_path: Option<&Path>,
) -> Result<(ClassResults, OutputDirectory)> {
    let mut shards = Vec::new();
    let mut submission_directories = BTreeSet::new();
    for directory in shard_directories {
        shards.push(read_shard(directory)?);
        ensure!(
            !resolve_path(output_path)?.starts_with(resolve_path(directory)?),
            "--out lies in the shard {}. Choose another directory.",
            directory.display()
        );
        submission_directories.extend(output_directory::read_submission_directories(directory)?);
    }
    let first_shard = shards
        .first()
        .context("name the directories of the shards")?;
    for shard in &shards {
        ensure_same_settings(first_shard, shard)?;
    }
    ensure_each_index_once(&shards, first_shard.shard.count)?;
    ensure_each_student_once(&shards, &first_shard.results.roster)?;
    let mut searched_directories = shards.iter().map(|shard| shard.directory).collect_vec();
    searched_directories.push(output_path);
    let overrides = load_overrides(overrides_path, &searched_directories)?;

    let mut output_directory =
        OutputDirectory::open_for_class(output_path, &Vec::from_iter(submission_directories))?;
    output_directory.save_seed(first_shard.results.seed)?;
    for shard in &shards {
        copy_reports(shard, &output_directory.report_store())?;
    }
    let mut results = shards.swap_remove(0).results;
    for shard in shards {
        results.students.extend(shard.results.students);
    }
    results.shard = None;
    results
        .students
        .sort_by(|left, right| left.student.cmp(&right.student));
    overrides.apply_and_store(&mut results, &output_directory.path)?;
    Ok((results, output_directory))
}

fn read_shard(directory: &Path) -> Result<ShardOutput<'_>> {
    let name = directory.display();
    let results = output_directory::read_results(directory)
        .with_context(|| format!("{name} is not the --out of a finished `judge grade --shard`"))?;
    let Some(shard) = results.shard.filter(|shard| shard.is_valid()) else {
        bail!("{name} holds a whole class, not a shard. There is nothing to merge.");
    };
    let kata_count = results.katas.len();
    ensure!(
        results
            .students
            .iter()
            .all(|student| student.katas.len() == kata_count),
        "{name}/{RESULTS_FILE} is damaged. Grade that shard again."
    );
    Ok(ShardOutput {
        directory,
        shard,
        results,
    })
}

fn ensure_same_settings(first: &ShardOutput, other: &ShardOutput) -> Result<()> {
    let expected = &first.results;
    let actual = &other.results;
    let is_same_assignment =
        expected.assignment == actual.assignment && expected.katas == actual.katas;
    for (is_equal, setting) in [
        (expected.judge == actual.judge, "version of the judge"),
        (expected.seed == actual.seed, "seed"),
        (expected.confined == actual.confined, "confinement"),
        (is_same_assignment, "assignment, katas or limits"),
        (expected.roster == actual.roster, "list of students"),
        (first.shard.count == other.shard.count, "number of shards"),
    ] {
        ensure!(
            is_equal,
            "{} and {} differ in their {setting}. Grade every shard with the same command and \
             submissions.",
            first.directory.display(),
            other.directory.display()
        );
    }
    Ok(())
}

fn ensure_each_index_once(shards: &[ShardOutput], count: usize) -> Result<()> {
    let indices = shards.iter().map(|output| output.shard.index).collect_vec();
    if let Some(index) = indices.iter().duplicates().next() {
        bail!("shard {index}/{count} is given twice. Name each once.");
    }
    let missing_shards = (1..=count)
        .filter(|index| !indices.contains(index))
        .map(|index| Shard { index, count })
        .join(", ");
    ensure!(
        missing_shards.is_empty(),
        "shard {missing_shards} is missing. Name the directory of every shard."
    );
    Ok(())
}

fn ensure_each_student_once(shards: &[ShardOutput], roster_digest: &str) -> Result<()> {
    let mut names = Vec::new();
    for shard in shards {
        names.extend(shard.results.students.iter().map(|grades| &grades.student));
    }
    names.sort();
    ensure!(
        digest(&names) == roster_digest,
        "the shards do not hold each student once. Grade them again."
    );
    Ok(())
}

fn copy_reports(shard: &ShardOutput, destination: &ReportStore) -> Result<()> {
    let source = ReportStore::new(shard.directory);
    for (_, grade) in shard.results.grades() {
        if let Some(key) = &grade.report {
            let report = source
                .load(key)
                .context("a shard is incomplete. Copy its whole directory")?;
            destination.save(key, &report)?;
        }
    }
    Ok(())
}
