"""A probe reports a bug outside the checks' inputs, and accepts each right variant."""

import pytest
from oracle import inspect_target
from support import build_files
from test_binding import NUMPY_HEADER

LOOP = """
def greedy_decode(model, prompt, max_new_tokens{parameter}):
    tokens = list(prompt)
    for _ in range(max_new_tokens):
        {statement}
        logits = model(tokens[-{length}:])
        tokens.append(int(np.argmax(logits)))
    return {result}
"""
BEAM_SEARCH = """
def beam_search(log_probs_fn, prompt, width, max_new_tokens, eos):
    beams, pool = [(0.0, [])], []
    for _ in range(max_new_tokens):
        pool += [beam for beam in beams if beam[1][-1:] == [eos]]
        beams = sorted(
            (score + log_prob, tokens + [token])
            for score, tokens in beams if tokens[-1:] != [eos]
            for token, log_prob in enumerate(log_probs_fn(prompt + tokens))
        )[-width:]
    return max({candidates})[1]
"""


def find_defect(driver, source, target):
    request = {"files": build_files(NUMPY_HEADER + source)}
    return inspect_target(driver, request, target)["binding"]["defect"]


@pytest.mark.parametrize("result", ["tokens", "tokens[len(prompt):]"])
@pytest.mark.parametrize(
    ("parameter", "length"),
    [(", block_size=256", "block_size"), ("", "model.config.context_length")],
)
@pytest.mark.parametrize(
    ("statement", "loses_tokens"),
    [
        ("tokens = tokens[-{length}:]", True),
        ("pass", False),
        ("if len(tokens) >= {length}: break", False),
        ("assert len(tokens) <= {length}", False),
    ],
)
def test_loop_past_the_context_length(
    numpy_driver, statement, loses_tokens, parameter, length, result
):
    source = LOOP.format(
        statement=statement.format(length=length),
        parameter=parameter,
        length=length,
        result=result,
    )
    defect = find_defect(numpy_driver, source, "greedy_decode")
    assert "tokens are lost" in defect if loses_tokens else defect is None


@pytest.mark.parametrize(
    ("candidates", "loses_beam"),
    [
        ("pool or beams", True),
        ("pool + beams", False),
        ("pool + [beam for beam in beams if beam[1][-1] == eos] or beams", False),
    ],
)
def test_beam_that_finishes_at_the_last_step(numpy_driver, candidates, loses_beam):
    source = BEAM_SEARCH.format(candidates=candidates)
    defect = find_defect(numpy_driver, source, "beam_search")
    assert "at the last step" in defect if loses_beam else defect is None


BATCH_LOOP = """
def greedy_decode(model, prompt, max_new_tokens, eos):
    {count_name}, _ = prompt.shape
    finished = np.zeros({count_name}, bool)
    for _ in range(max_new_tokens):
        tokens = model(prompt).argmax(-1)
        {statement}
        prompt = np.hstack([prompt, tokens[:, None]])
        finished |= tokens == eos
        if {condition}: break
    return prompt
"""


@pytest.mark.parametrize(
    ("count_name", "statement", "condition", "has_defect", "conventions"),
    [
        ("batch_size", "tokens[finished] = 0", "finished.all()", False, []),
        ("batch_size", "pass", "finished.all()", False, ["continues-finished-rows"]),
        ("batch_size", "pass", "finished.any()", True, []),
        ("count", "pass", "finished.any()", False, ["single-row"]),
        ("batch_size", "pass", "finished", False, ["single-row"]),
    ],
)
def test_loop_on_a_batch(
    numpy_driver, count_name, statement, condition, has_defect, conventions
):
    source = BATCH_LOOP.format(
        count_name=count_name, statement=statement, condition=condition
    )
    request = {"files": build_files(NUMPY_HEADER + source)}
    binding = inspect_target(numpy_driver, request, "greedy_decode")["binding"]
    assert bool(binding["defect"]) == has_defect
    assert binding["conventions"] == ["includes-prompt", *conventions]


PENALISED_TARGETS = {
    "sample": """
def sample(logits, history, repetition_penalty, temperature):
    for token in set(history): {statement}
    return np.random.choice(len(logits), p=softmax(logits / temperature))
""",
    "generate": """
def generate(model, prompt, max_new_tokens, repetition_penalty):
    for _ in range(max_new_tokens):
        logits = model(prompt)
        for token in set(prompt): {statement}
        prompt = prompt + [np.random.choice(len(logits), p=softmax(logits))]
    return prompt
""",
}


@pytest.mark.parametrize("target", PENALISED_TARGETS)
@pytest.mark.parametrize(
    ("statement", "rewards_repeats"),
    [
        ("logits[token] /= repetition_penalty", True),
        ("logits[token] *= repetition_penalty ** -np.sign(logits[token])", False),
        ("logits[token] -= math.log(repetition_penalty)", False),
    ],
)
def test_penalty_that_no_kata_observes(
    numpy_driver, target, statement, rewards_repeats
):
    source = PENALISED_TARGETS[target].format(statement=statement)
    defect = find_defect(numpy_driver, source, target)
    assert "rewards a token" in defect if rewards_repeats else defect is None


@pytest.mark.parametrize("target", PENALISED_TARGETS)
def test_penalty_that_is_never_read(numpy_driver, target):
    source = PENALISED_TARGETS[target].format(statement="pass")
    assert "never reads" in find_defect(numpy_driver, source, target)
