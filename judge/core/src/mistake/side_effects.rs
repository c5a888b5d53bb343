//! Mistakes that show in a solution's behaviour across calls, processes or forced random numbers.

use super::Detection::SideEffect;
use super::Mistake;

pub(crate) static ALL: [&Mistake; 8] = [
    &KEEPS_STATE,
    &IGNORES_RNG,
    &RESEEDS,
    &MUTATES_ARGUMENT,
    &EXTREME_DRAW_FAILS,
    &RUNS_OFF_END,
    &FALLS_BACK_ON_LAST,
    &ZERO_AT_LOW_END,
];

pub(crate) static KEEPS_STATE: Mistake = Mistake {
    id: "keeps-state",
    title: "something is carried from one call to the next",
    explanation: "The result in a new process is not the one after other calls, when {failure}. \
        Look for a cache, a static or global variable, or a mutable default argument.",
    detection: SideEffect,
};

pub(crate) static IGNORES_RNG: Mistake = Mistake {
    id: "draw-ignores-rng",
    title: "some of the randomness does not come from `rng`",
    explanation: "Here {failure}, so no run can be repeated. Look for a global generator, one \
        made inside the function, or the order of a hash map.",
    detection: SideEffect,
};

pub(crate) static RESEEDS: Mistake = Mistake {
    id: "draw-reseeds",
    title: "every call gives the same answer",
    explanation: "Here {failure}. Look for a generator that is seeded or copied in each \
                call, and draw from the `rng` that you are given.",
    detection: SideEffect,
};

pub(crate) static MUTATES_ARGUMENT: Mistake = Mistake {
    id: "mutates-argument",
    title: "an argument is changed in place",
    explanation: "Here {failure}, and a decoding loop would go on with the spoilt values. \
        Operators such as /= and methods such as sort and append work in place, so use them on a \
        copy.",
    detection: SideEffect,
};

pub(crate) static EXTREME_DRAW_FAILS: Mistake = Mistake {
    id: "draw-extreme-number",
    title: "a random number at the end of its range breaks the draw",
    explanation: "Ordinary draws work on this input, and it goes wrong {failure}. Look for an \
        infinity or a NaN, as from the logarithm of 0, or for a comparison that rounding decides.",
    detection: SideEffect,
};

pub(crate) static RUNS_OFF_END: Mistake = Mistake {
    id: "draw-runs-off-end",
    title: "the draw can run off the end",
    explanation: "Rounding can leave the running total just short of 1, and then no token covers a \
        u above it. It is rare, but it happens here {failure}.",
    detection: SideEffect,
};

pub(crate) static FALLS_BACK_ON_LAST: Mistake = Mistake {
    id: "draw-fallback-last-index",
    title: "the fallback can be an impossible token",
    explanation: "When rounding leaves the running total short of u, the draw falls back on a \
        position whatever its probability. That shows here {failure}.",
    detection: SideEffect,
};

pub(crate) static ZERO_AT_LOW_END: Mistake = Mistake {
    id: "draw-zero-at-low-end",
    title: "a running total equal to u is taken as a hit",
    explanation: "A token of probability 0 adds nothing to the total, so only a total strictly \
        above u can step over it. That shows here {failure}.",
    detection: SideEffect,
};
