//! Words each convention of a binding as a note. A convention is a choice on which correct
//! implementations differ, so it never fails a target.

use itertools::Itertools;
use judge_core::binding::{Binding, RandomSource};
use judge_core::format::escape_to_one_line;

use super::description::format_algorithm;

/// The note for each convention id. `{role}` stands for the target's name for that parameter.
const NOTES: [(&str, &str); 44] = [
    (
        "top-k-keeps-ties",
        "Every token tied with the last one kept also stays, so more than `{k}` tokens can remain. \
         transformers does the same; code that uses the indices of topk keeps exactly k.",
    ),
    (
        "top-p-keeps-ties",
        "Every token tied with the last one in the nucleus also stays, so the nucleus can be \
         larger than the smallest set that reaches `{p}`.",
    ),
    (
        "top-p-strict",
        "When the running total equals `{p}` exactly, one more token stays. The paper stops \
         there (total >= p); both forms are common, and real logits almost never show it.",
    ),
    (
        "min-p-strict",
        "A token exactly at the threshold is dropped, where the paper keeps it. With `{min_p}` = 1 \
         that would drop the best token too.",
    ),
    (
        "k-as-fraction",
        "`{k}` is a fraction of the vocabulary. A report shows it as the number of tokens that \
         stay.",
    ),
    (
        "in-place",
        "It modifies `{values}` in place. A caller that still needs the original must pass a copy.",
    ),
    (
        "raises-at-large-k",
        "It raises when `{k}` exceeds the vocabulary size. Libraries clamp it with min(k, V).",
    ),
    (
        "raises-at-zero-temperature",
        "It raises or gives NaN at `{temperature}` = 0, which many APIs take to mean greedy \
         decoding.",
    ),
    (
        "limits-temperature",
        "It refuses a high `{temperature}`, so only the values that it accepts were judged.",
    ),
    (
        "raises-at-zero-probability",
        "It raises on a probability of exactly 0, which has no logarithm. A softmax in single \
         precision, or an earlier top-k, can give one.",
    ),
    (
        "epsilon-before-log",
        "It adds an epsilon before the logarithm, so a token of probability 0 can be drawn. With \
         1e-10, at temperature 5, such a token gets a hundredth of a certain token's weight.",
    ),
    (
        "rejects-full-mass",
        "It refuses `{mass}` = 1, so a caller must skip it to turn typical sampling off.",
    ),
    (
        "penalty-from-one",
        "It compares `{penalty}` with 1, so values below 1, which reward repetition, were not \
         judged.",
    ),
    (
        "ngram-from-two",
        "It treats `{n}` = 1 apart, so that value was not judged. transformers then bans every \
         earlier token.",
    ),
    (
        "stage-order",
        "The usual order is temperature, top-k, top-p. It was judged in its own order, in which \
         the same settings can keep other tokens.",
    ),
    (
        "exclusive-cuts",
        "It does not apply `{k}` and `{p}` together, so each was judged alone.",
    ),
    (
        "unscaled-result",
        "`{temperature}` decides which tokens stay, but the logits come back undivided. The caller \
         must divide them before it draws.",
    ),
    (
        "global-values",
        "It reads `{values}` from a global variable, which the judge replaced. Only small \
         vocabularies were judged.",
    ),
    (
        "finite-mask",
        "Removed tokens get a large finite value, not -inf. That is safe while it stays far below \
         the real logits, and fits the dtype.",
    ),
    (
        "unnormalised-weights",
        "The kept probabilities are not rescaled to sum to 1. torch.multinomial and \
         random.choices accept such weights; NumPy's choice does not.",
    ),
    (
        "rounded-output",
        "The result is rounded, so it was compared only to that precision.",
    ),
    (
        "single-row",
        "It handles a batch of one row only: with more, it raises or mixes the rows. Larger \
         batches were not judged.",
    ),
    (
        "continues-finished-rows",
        "In a batch, a row that has ended keeps receiving tokens until the loop stops. A caller \
         must cut each row at its first `eos`; transformers pads such a row.",
    ),
    (
        "missing-import",
        "It uses a name such as np, torch or F that the file does not import. The judge supplied \
         it.",
    ),
    (
        "undefined-global",
        "It reads a global variable that nothing in the file assigns. The judge supplied it; \
         without that, the call raises NameError.",
    ),
    (
        "replaced-model",
        "The judge's model took the place of `{model}`, so that function was not judged.",
    ),
    (
        "prints-result",
        "It returns nothing, so the text that it prints was judged.",
    ),
    (
        "fixed-stop-token",
        "It stops at a token that no parameter names. The judge gave its `eos` that number.",
    ),
    (
        "includes-prompt",
        "The result starts with the prompt. Only the new tokens were judged.",
    ),
    (
        "omits-eos",
        "The result leaves out the end-of-sequence token, so only its length shows why it ended.",
    ),
    (
        "length-includes-prompt",
        "`{max_new_tokens}` counts the prompt too, so a longer prompt gets fewer new tokens.",
    ),
    (
        "single-step",
        "It runs the model for one token only, so no longer sequence was judged.",
    ),
    (
        "last-token-only",
        "The model receives only the last token. That suits a bigram model; a transformer needs \
         the whole context or a cache.",
    ),
    (
        "own-cache",
        "It keeps the model's state in a form of its own, so it was judged on models that read \
         only the last token. A mistake in handling that state would not show.",
    ),
    (
        "adds-start-token",
        "It puts a start token before the prompt. The judge's model skips that token.",
    ),
    (
        "speculative-loop",
        "`{draft_model}` was a different model, and the tokens must still follow `{model}`. Tokens \
         that the last round adds beyond `{max_new_tokens}` were not judged.",
    ),
    (
        "assumes-log-probs",
        "It adds up the model's output, so that was taken to be log-probabilities. With logits, \
         the sums would be wrong.",
    ),
    (
        "best-beam-only",
        "It returns only the best beam, so the others were not compared.",
    ),
    (
        "no-scores",
        "It returns no scores, so only the sequences were compared.",
    ),
    (
        "negated-scores",
        "Scores are costs, such as negative log-probabilities, so the lowest is the best.",
    ),
    (
        "probability-scores",
        "Scores are probabilities. Their product underflows on a long sequence, which a sum of \
         logarithms does not.",
    ),
    (
        "mean-scores",
        "Scores are divided by the length, so only the sequences were compared.",
    ),
    (
        "pools-finished-beams",
        "A finished beam moves to a pool and frees its slot, as in transformers.",
    ),
    (
        "normalises-length",
        "It favours longer beams with no setting for that, so beams that end early were not \
         judged.",
    ),
];

/// Returns the notes on the conventions of `binding`, and then those on what was not judged. They
/// are safe to print.
pub(super) fn list_notes(binding: &Binding) -> Vec<String> {
    let mut notes = Vec::new();
    for (id, template) in NOTES {
        if binding.has_convention(id) {
            notes.push(render_template(binding, template));
        }
    }
    if binding.rng == RandomSource::Private {
        let note = "The judge cannot seed its generator, so --seed does not repeat its draws, and \
                    determinism was not judged. An `rng` parameter would allow both.";
        notes.push(note.to_owned());
    }
    if !binding.unchecked.is_empty() {
        let mut names = binding.unchecked.iter().map(|id| format_algorithm(id));
        notes.push(format!(
            "Not judged: {}, which stayed off in every check.",
            names.join(" and ")
        ));
    }
    notes.iter().map(|note| escape_to_one_line(note)).collect()
}

pub(crate) fn list_convention_ids() -> Vec<&'static str> {
    NOTES.iter().map(|(id, _)| *id).collect()
}

/// Returns the note on the convention `id`, safe to print.
pub(crate) fn describe_convention(binding: &Binding, id: &str) -> Option<String> {
    let (_, template) = NOTES.iter().find(|(known_id, _)| *known_id == id)?;
    Some(escape_to_one_line(&render_template(binding, template)))
}

fn render_template(binding: &Binding, template: &str) -> String {
    let mut note = String::new();
    // The parts alternate between text and roles.
    for (index, part) in template.split(['{', '}']).enumerate() {
        match binding.parameters.get(part) {
            Some(name) if index % 2 == 1 => note += name,
            _ => note += part,
        }
    }
    note
}
