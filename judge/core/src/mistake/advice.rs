//! What a report adds to a mistake's explanation: a remedy in the learner's language, and the
//! libraries that do the same on purpose.

use crate::language::Language::{self, Python, Rust, Torch};

struct Remedy {
    mistake_ids: &'static [&'static str],
    languages: &'static [Language],
    text: &'static str,
}

const REMEDIES: &[Remedy] = &[
    Remedy {
        mistake_ids: &["draw-ignores-rng"],
        languages: &[Rust],
        text: "Call `rng.random()`, not `rand::random()` or `rand::rng()`.",
    },
    Remedy {
        mistake_ids: &["draw-ignores-rng"],
        languages: &[Python],
        text: "Call methods of `rng`, not functions of `np.random` or `random`.",
    },
    Remedy {
        mistake_ids: &["draw-ignores-rng"],
        languages: &[Torch],
        text: "Pass `generator=rng` to `torch.multinomial` or `torch.rand`.",
    },
    Remedy {
        mistake_ids: &["mutates-argument"],
        languages: &[Python],
        text: "`.copy()` copies an array or a list.",
    },
    Remedy {
        mistake_ids: &["mutates-argument"],
        languages: &[Torch],
        text: "`.clone()` copies a tensor, and `.copy()` a list.",
    },
    Remedy {
        mistake_ids: &["greedy-last-tie"],
        languages: &[Rust],
        text: "`max_by` returns the last of equal elements, and `min_by` the first.",
    },
    Remedy {
        mistake_ids: &["ngram-size-one"],
        languages: &[Python, Torch],
        text: "A slice from `-0` is the whole list, not an empty one.",
    },
    Remedy {
        mistake_ids: &["nucleus-wrong-refusal", "nucleus-no-validation"],
        languages: &[Rust],
        text: "Return `Err`; `assert!` panics.",
    },
    Remedy {
        mistake_ids: &["nucleus-wrong-refusal", "nucleus-no-validation"],
        languages: &[Python, Torch],
        text: "Raise `ValueError`; `assert` raises `AssertionError`.",
    },
    Remedy {
        mistake_ids: &["decode-eos-zero-falsy", "beam-eos-zero-falsy"],
        languages: &[Python, Torch],
        text: "Write `eos is not None`.",
    },
    Remedy {
        mistake_ids: &["decode-absent-eos-is-zero"],
        languages: &[Rust],
        text: "Compare `Some(token)` with `eos`.",
    },
    Remedy {
        mistake_ids: &["beam-shared-list"],
        languages: &[Python, Torch],
        text: "`tokens + [token]` makes a new list.",
    },
    Remedy {
        mistake_ids: &["top-k-over-vocab", "beam-width-over-vocab"],
        languages: &[Rust],
        text: "`select_nth_unstable_by` and slicing panic past the end; `truncate` does not.",
    },
    Remedy {
        mistake_ids: &["top-k-over-vocab", "beam-width-over-vocab"],
        languages: &[Python],
        text: "`np.argpartition` refuses a position past the end.",
    },
    Remedy {
        mistake_ids: &["top-k-over-vocab", "beam-width-over-vocab"],
        languages: &[Torch],
        text: "`torch.topk` refuses a count above the length.",
    },
    Remedy {
        mistake_ids: &["top-p-mask-not-unsorted"],
        languages: &[Torch],
        text: "`scatter` with the indices from `torch.sort` does that.",
    },
    Remedy {
        mistake_ids: &["typical-entropy-nan"],
        languages: &[Torch],
        text: "`torch.xlogy(p, p)` is 0 at p = 0.",
    },
    Remedy {
        mistake_ids: &["batch-shared-draw"],
        languages: &[Python],
        text: "`rng.random(len(rows))` gives one number for each row.",
    },
    Remedy {
        mistake_ids: &["batch-shared-draw"],
        languages: &[Torch],
        text: "`torch.rand(len(rows), generator=rng)` gives one number for each row.",
    },
    Remedy {
        mistake_ids: &["pipeline-mask-near-zero", "pipeline-finite-mask"],
        languages: &[Rust],
        text: "Use `f64::NEG_INFINITY`.",
    },
    Remedy {
        mistake_ids: &["pipeline-mask-near-zero", "pipeline-finite-mask"],
        languages: &[Python],
        text: "Use `-np.inf`.",
    },
    Remedy {
        mistake_ids: &["pipeline-mask-near-zero", "pipeline-finite-mask"],
        languages: &[Torch],
        text: "Use `-torch.inf`.",
    },
];

struct Convention {
    mistake_ids: &'static [&'static str],
    /// A clause that names a library and what it does.
    text: &'static str,
}

const CONVENTIONS: &[Convention] = &[
    Convention {
        mistake_ids: &["nucleus-strictly-greater"],
        text: "Meta's Llama code also keeps one more token when the total is exactly p",
    },
    Convention {
        mistake_ids: &["top-k-keeps-ties"],
        text: "Hugging Face transformers also keeps every token tied with the k-th",
    },
    Convention {
        mistake_ids: &["pipeline-temperature-last"],
        text: "llama.cpp also applies the temperature after the cuts",
    },
    Convention {
        mistake_ids: &["decode-includes-prompt", "beam-includes-prompt"],
        text: "Hugging Face transformers also returns the prompt of a decoder-only model",
    },
    Convention {
        mistake_ids: &["beam-finished-frees-slot"],
        text: "Hugging Face transformers also sets finished beams aside",
    },
    Convention {
        mistake_ids: &["length-stops-early"],
        text: "Hugging Face transformers also stops early by default",
    },
];

pub(crate) fn find_remedy(mistake_id: &str, language: Language) -> Option<&'static str> {
    let remedy = REMEDIES.iter().find(|remedy| {
        remedy.mistake_ids.contains(&mistake_id) && remedy.languages.contains(&language)
    })?;
    Some(remedy.text)
}

pub(crate) fn find_convention(mistake_id: &str) -> Option<&'static str> {
    let convention = CONVENTIONS
        .iter()
        .find(|convention| convention.mistake_ids.contains(&mistake_id))?;
    Some(convention.text)
}

#[cfg(test)]
pub(crate) fn list_advised_ids() -> impl Iterator<Item = &'static str> {
    let remedy_ids = REMEDIES.iter().flat_map(|remedy| remedy.mistake_ids);
    let convention_ids = CONVENTIONS
        .iter()
        .flat_map(|convention| convention.mistake_ids);
    remedy_ids.chain(convention_ids).copied()
}
