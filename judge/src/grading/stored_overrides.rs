//! Keeps the overrides in the output directory, so that a run without `--overrides` loses none.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::ClassResults;
use super::override_matching::apply_overrides;
use crate::assignment::{GradeOverride, read_overrides};
use crate::storage;

const FILE_NAME: &str = "judge-overrides.json";
const FORMAT: u32 = 1;
const REPLACEMENT_ADVICE: &str =
    "Name the overrides to use with --overrides. An empty file removes them.";

#[derive(Serialize, Deserialize)]
struct StoredOverrides {
    format: u32,
    /// With `katas`, identifies the assignment to which the overrides were applied.
    title: Option<String>,
    katas: Vec<String>,
    overrides: Vec<GradeOverride>,
}

pub(super) struct LoadedOverrides {
    source: Source,
}

enum Source {
    None,
    File(Vec<GradeOverride>),
    EarlierRun(StoredOverrides),
}

/// Reads `path`, or else the overrides that are stored in `output_directories`, which must agree.
pub(super) fn load_overrides(
    path: Option<&Path>,
    output_directories: &[&Path],
) -> Result<LoadedOverrides> {
    if let Some(path) = path {
        let source = Source::File(read_overrides(path)?);
        return Ok(LoadedOverrides { source });
    }
    let mut source = Source::None;
    for directory in output_directories {
        let path = directory.join(FILE_NAME);
        if !path.exists() {
            continue;
        }
        let stored: StoredOverrides = storage::read_json(&path, FORMAT)
            .map_err(|error| error.with_recovery_advice(REPLACEMENT_ADVICE))?;
        if let Source::EarlierRun(other) = &source
            && other.overrides != stored.overrides
        {
            bail!(
                "{} has other overrides than the directories before it. {REPLACEMENT_ADVICE}",
                directory.display()
            );
        }
        source = Source::EarlierRun(stored);
    }
    Ok(LoadedOverrides { source })
}

impl LoadedOverrides {
    pub(super) fn apply_and_store(
        self,
        results: &mut ClassResults,
        output_directory: &Path,
    ) -> Result<()> {
        let katas: Vec<String> = results.katas.iter().map(|kata| kata.name.clone()).collect();
        let overrides = match self.source {
            Source::None => return Ok(()),
            Source::File(overrides) => {
                apply_overrides(results, &overrides)?;
                overrides
            }
            Source::EarlierRun(stored) => {
                let is_same_assignment = stored.title == results.title
                    && stored.katas.iter().any(|kata| katas.contains(kata));
                ensure!(
                    is_same_assignment || stored.overrides.is_empty(),
                    "{} has overrides for another assignment. {REPLACEMENT_ADVICE}",
                    output_directory.display()
                );
                apply_overrides(results, &stored.overrides)
                    .context("the overrides of the earlier run no longer fit. Correct them, and add --overrides")?;
                stored.overrides
            }
        };
        let stored = StoredOverrides {
            format: FORMAT,
            title: results.title.clone(),
            katas,
            overrides,
        };
        storage::write_atomically(&output_directory.join(FILE_NAME), |writer| {
            storage::serialize_json(&stored, writer)
        })
    }
}
