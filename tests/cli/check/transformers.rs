//! The logits processors of Hugging Face transformers, as an installed module.

use serde_json::json;

use super::run_check;
use crate::support::TestDirectory;

const PROCESSORS: [(&str, &str); 6] = [
    ("transformers:TopKLogitsWarper", "top_k"),
    ("transformers:TopPLogitsWarper", "top_p"),
    ("transformers:MinPLogitsWarper", "min_p"),
    ("transformers:TypicalLogitsWarper", "typical"),
    ("transformers:TemperatureLogitsWarper", "temperature"),
    (
        "transformers:RepetitionPenaltyLogitsProcessor",
        "repetition_penalty",
    ),
];

#[test]
#[ignore = "installs torch"]
fn logits_processors_pass_under_torch() {
    let targets = PROCESSORS.map(|(target, _)| target);
    let results = run_check(&TestDirectory::new(), &targets, true);
    assert_eq!(results.len(), PROCESSORS.len());
    for (result, (target, algorithm)) in results.iter().zip(PROCESSORS) {
        assert_eq!(result["target"], target);
        assert_eq!(result["verdict"], "pass", "{result:#}");
        assert_eq!(result["algorithms"], json!([algorithm]));
    }
    assert_eq!(results[0]["conventions"], json!(["top-k-keeps-ties"]));
}
