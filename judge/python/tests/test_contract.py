import pytest
from decoding_katas.driver.contract import order_arguments
from decoding_katas.driver.errors import SignatureMismatchError

PIPELINE = ["logits", "temperature", "k", "p", "rng"]
TOP_P = ["probs", "p", "rng"]


@pytest.mark.parametrize(
    ("function", "roles"),
    [
        (lambda logits, top_k=0, top_p=1, temp=1, rng=None: [logits, temp, top_k, top_p, rng], PIPELINE),
        (lambda x, rng, topP, T, k: [x, T, k, topP, rng], PIPELINE),
        (lambda probs, p, *, generator: [probs, p, generator], TOP_P),
        (lambda probs, p, min_keep=1, rng=None: [probs, p, rng], TOP_P),
        (lambda a, b, *, generator=None: [a, b, generator], TOP_P),
        (lambda a, b, c: [a, b, c], TOP_P),
        (lambda p, threshold, rng: [p, threshold, rng], TOP_P),
        (lambda p, top_p, rng: [p, top_p, rng], TOP_P),
        (lambda probs, p, rng: [probs, p, rng], ["probs", "mass", "rng"]),
        (lambda *arguments: list(arguments), TOP_P),
    ],
)  # fmt: skip
def test_each_argument_reaches_its_parameter(function, roles):
    assert order_arguments(function, roles)(*roles) == roles


@pytest.mark.parametrize(
    "function",
    [
        lambda probs, p: 0,
        lambda probs, p, temperature=1.0: 0,
        lambda probs, p, rng, extra: 0,
        lambda tokens, probs, p, rng: 0,
    ],
)
def test_other_signatures_are_mismatched(function):
    with pytest.raises(SignatureMismatchError):
        order_arguments(function, TOP_P)
