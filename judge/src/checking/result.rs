//! The result of each target, and its JSON form.

use itertools::Itertools;
use judge_core::binding::Binding;
use judge_core::report::{self, Report, Verdict};
use judge_runner::inspection::{Unsupported, UnsupportedReason};
use serde_json::{Value, json};

use super::conventions::list_notes;
use super::description::describe_binding;
use super::overrides::describe_flag;

/// The fields of a binding that the JSON report includes.
const PUBLIC_BINDING_FIELDS: [&str; 10] = [
    "kind",
    "library",
    "parameters",
    "input",
    "container",
    "rank",
    "dtype",
    "is_batched",
    "rng",
    "result",
];

pub(crate) struct CheckResults {
    pub seed: u64,
    pub targets: Vec<TargetResult>,
    /// The names of the files in which no decoding function was found.
    pub empty_files: Vec<String>,
}

pub(crate) struct TargetResult {
    /// The name of the file or module, safe to print.
    pub source: String,
    /// Safe to print. `None` if the functions of a file could not be listed.
    pub name: Option<String>,
    pub binding: Option<Binding>,
    pub outcome: Outcome,
}

pub(crate) enum Outcome {
    Judged(Box<Report>),
    /// A probe showed a fault of the target: no call returned.
    ProbeFailed {
        verdict: Verdict,
        problem: String,
    },
    Unsupported(Unsupported),
}

impl CheckResults {
    pub(super) fn new(seed: u64) -> Self {
        Self {
            seed,
            targets: Vec::new(),
            empty_files: Vec::new(),
        }
    }

    pub(crate) fn has_failure(&self) -> bool {
        self.targets.iter().any(TargetResult::failed)
    }

    /// Returns true if there is a target, and every target passed.
    pub(crate) fn passed(&self) -> bool {
        !self.targets.is_empty() && self.targets.iter().all(TargetResult::passed)
    }

    pub(crate) fn to_json(&self) -> Value {
        json!({
            "format": report::FORMAT,
            "judge": crate::VERSION,
            "seed": self.seed,
            "passed": self.passed(),
            "results": self.targets.iter().map(TargetResult::to_json).collect_vec(),
        })
    }
}

impl TargetResult {
    /// Returns the command-line argument that selects this target.
    pub(crate) fn format_target(&self) -> String {
        match &self.name {
            Some(name) => format!("{}:{name}", self.source),
            None => self.source.clone(),
        }
    }

    /// Returns `None` if the target is unsupported.
    pub(crate) fn verdict(&self) -> Option<Verdict> {
        match &self.outcome {
            Outcome::Judged(report) => Some(report.verdict),
            Outcome::ProbeFailed { verdict, .. } => Some(*verdict),
            Outcome::Unsupported(_) => None,
        }
    }

    pub(crate) fn passed(&self) -> bool {
        self.verdict() == Some(Verdict::Pass)
    }

    pub(crate) fn failed(&self) -> bool {
        self.verdict().is_some() && !self.passed()
    }

    pub(super) fn lacks_module(&self) -> bool {
        matches!(
            &self.outcome,
            Outcome::Unsupported(error) if error.reason == UnsupportedReason::MissingModule
        )
    }

    /// Returns the notes on conventions, and then those of the checks.
    pub(super) fn list_notes(&self) -> Vec<String> {
        let mut notes = self.binding.as_ref().map(list_notes).unwrap_or_default();
        if let Outcome::Judged(report) = &self.outcome {
            notes.extend_from_slice(&report.notes);
        }
        notes
    }

    pub(super) fn to_json(&self) -> Value {
        let mut object = match &self.outcome {
            Outcome::Judged(report) => json!(report),
            Outcome::ProbeFailed { verdict, problem } => json!({
                "verdict": verdict,
                "checks": [],
                "mistake": null,
                "problem": problem,
            }),
            Outcome::Unsupported(unsupported) => json!({
                "verdict": "unsupported",
                "checks": [],
                "mistake": null,
                "reason": unsupported.reason,
                "problem": unsupported.detail,
                "flag": unsupported.override_kind.map(|kind| describe_flag(kind).name),
                "adapter": unsupported.adapter,
            }),
        };
        let binding = self.binding.as_ref();
        object["target"] = json!(self.format_target());
        object["file"] = json!(self.source);
        object["name"] = json!(self.name);
        object["algorithms"] = json!(binding.map_or(&[][..], |binding| &binding.algorithms));
        object["unchecked"] = json!(binding.map_or(&[][..], |binding| &binding.unchecked));
        object["conventions"] = json!(binding.map_or(&[][..], |binding| &binding.conventions));
        object["binding"] = json!(binding.map(convert_binding));
        object["notes"] = json!(self.list_notes());
        object
    }
}

fn convert_binding(binding: &Binding) -> Value {
    let all_fields = json!(binding);
    let mut object = json!({ "description": describe_binding(binding) });
    for name in PUBLIC_BINDING_FIELDS {
        object[name] = all_fields[name].clone();
    }
    object
}
