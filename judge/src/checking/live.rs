//! `check_function` of the Python API: one function that has no file.

use anyhow::Result;
use judge_runner::SourceFile;
use judge_runner::inspection::{OverrideKind, TargetSource};
use serde_json::Value;

use super::{CheckRequest, Outcome, TargetResult, check_variants};

pub(crate) struct LiveResult {
    /// Its advice names keyword arguments, and it has no replay command.
    pub target: TargetResult,
    pub notes: Vec<String>,
    /// The object that `judge check --format json` lists.
    pub json: Value,
}

/// Returns one result for each decoding method of a class, and for each mode of a function.
pub(crate) fn check_live_function(
    request: &CheckRequest,
    file: SourceFile,
    name: &str,
) -> Result<Vec<LiveResult>> {
    let source = TargetSource::from_file(file);
    let inspector = request.create_inspector(source);
    let mut results = Vec::new();
    for target in inspector.list_targets(Some(name))? {
        let variants = check_variants(request, &inspector, target)?;
        results.extend(variants.into_iter().map(convert_result));
    }
    Ok(results)
}

fn convert_result(mut target: TargetResult) -> LiveResult {
    if let Outcome::Judged(report) = &mut target.outcome {
        report.replay.clear();
    }
    let json = target.to_json();
    if let Outcome::Unsupported(unsupported) = &mut target.outcome
        && let Some(kind) = unsupported.override_kind.take()
    {
        unsupported.detail += &format!("\n{}", describe_keyword(kind));
    }
    LiveResult {
        notes: target.list_notes(),
        json,
        target,
    }
}

/// Returns a sentence on how to use the keyword argument for `kind`.
fn describe_keyword(kind: OverrideKind) -> &'static str {
    match kind {
        OverrideKind::Input => {
            r#"Say which with `input="logits"`, `input="probs"` or `input="log_probs"`."#
        }
        OverrideKind::Container => r#"Name the type of its input, such as `container="numpy"`."#,
        OverrideKind::Rank => "Give the number of dimensions of its input, such as `rank=2`.",
        OverrideKind::Dtype => r#"Choose the precision: `dtype="float32"` or `dtype="float64"`."#,
        OverrideKind::Result => r#"Say what it returns, such as `result="indices"`."#,
        OverrideKind::Algorithms => {
            r#"If a kata does cover it, name its stages, such as `algorithms=["top_k", "top_p"]`."#
        }
        OverrideKind::Parameters => {
            "Give a parameter its role, such as `parameters={\"p\": \"threshold\"}`, or a value \
             with `constants={\"NAME\": VALUE}`."
        }
        OverrideKind::Constants => {
            "Give it a value with `constants={\"NAME\": VALUE}`, and name the algorithm that this \
             selects with `algorithms=[...]`."
        }
    }
}
