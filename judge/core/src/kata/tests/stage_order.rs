//! The oracles and simulations of `pipeline` and `generate` under another order of the stages.

use super::{compute_expected_distributions, get_kata, measure_simulation_error, parse_input};
use crate::input::StageOrder;

#[test]
fn position_of_top_p_determines_the_kept_tokens() {
    // The cumulative sums are 0.35, 0.6, 0.75, 0.87 before any stage, 0.4, 0.69, 0.86 after top-k,
    // 0.53, 0.802, 0.9 after the temperature, and 0.55, 0.83 after both.
    let probs = "[0.35, 0.25, 0.15, 0.12, 0.08, 0.05]";
    let settings = "temperature = 0.5, k = 4, p = 0.82";
    let model = format!("model = {{ always = {probs} }}, prompt = [0], max_new_tokens = 1");
    for (name, arguments) in [
        (
            "pipeline",
            format!("logits = {{ probs = {probs} }}, {settings}"),
        ),
        ("generate", format!("{model}, {settings}")),
    ] {
        for (stages, kept_count) in [
            (["temperature", "top_k", "top_p"], 2),
            (["top_k", "temperature", "top_p"], 2),
            (["temperature", "top_p", "top_k"], 3),
            (["top_k", "top_p", "temperature"], 3),
            (["top_p", "top_k", "temperature"], 4),
        ] {
            let kata = get_kata(name);
            let mut input = parse_input(kata, &arguments);
            input.stage_order = StageOrder::from_names(&stages);
            let expected = &compute_expected_distributions(kata, &input)[0];
            assert_eq!(expected.allowed.len(), kept_count, "{name}: {stages:?}");
            let ratio = expected.nominal.probability(0) / expected.nominal.probability(1);
            assert!((ratio - 1.96).abs() < 1e-9, "{name}: {stages:?}");
            assert_eq!(
                measure_simulation_error(kata, &input),
                0.0,
                "{name}: {stages:?}"
            );
        }
    }
}
