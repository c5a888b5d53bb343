"""Call mode OBSERVED, which must answer the exact distribution or nothing."""

import numpy as np
import pytest
from decoding_katas.driver.protocol import Tag
from decoding_katas.driver.request import CallMode
from support import Driver

PROBS = np.array([0.2, 0.5, 0.0, 0.3])
ROWS = np.array([[0.2, 0.5, 0.0, 0.3], [0.6, 0.1, 0.1, 0.2]])
DRAW = "torch.multinomial(probs, 1, generator=rng)"


@pytest.fixture(scope="module")
def observe():
    pytest.importorskip("torch", reason="torch is not installed")
    driver = Driver("torch")

    def observe_body(body, values=PROBS):
        source = f"import random, time, torch, numpy as np\ndef f(probs, rng):\n {body}"
        returns = "token" if values.ndim == 1 else "tokens"
        assert driver.load(source, takes_rng=True, returns=returns).tag == Tag.DONE
        return driver.ask(values, mode=CallMode.OBSERVED)

    yield observe_body
    driver.stop()


def decode_rows(reply):
    assert reply.tag == Tag.DONE, reply.text
    words = iter(reply.answers)
    rows = np.zeros((next(filter(None, words), 0), len(PROBS)))
    for row in rows:
        for _ in range(next(words)):
            token = next(words)
            row[token] = np.uint64(next(words)).view(np.float64)
    return rows


@pytest.mark.parametrize(
    "body",
    [
        f"return {DRAW}",
        "return (7 * probs).multinomial(num_samples=1, generator=rng)",
        "return torch.multinomial(input=probs.float()[None], num_samples=1)",
        "return torch.distributions.Categorical(logits=probs.log()).sample()",
        f"probs, order = probs.sort(); return order[{DRAW}]",
        f"token = {DRAW}; probs.zero_(); return token",
        f"time.sleep(0.06); return {DRAW}",
    ],
)
def test_distribution_is_exact(observe, body):
    np.testing.assert_allclose(decode_rows(observe(body)), [PROBS], atol=1e-7)


@pytest.mark.parametrize(
    "body",
    [
        f"return {DRAW}.flatten()",
        f"return [int({DRAW}) for probs in probs]",
    ],
)
def test_each_row_of_a_batch_is_exact(observe, body):
    np.testing.assert_allclose(decode_rows(observe(body, ROWS)), ROWS)


def test_call_without_randomness_is_a_point_mass(observe):
    assert decode_rows(observe("return probs.argmax()")).tolist() == [[0, 1, 0, 0]]


@pytest.mark.parametrize(
    "body",
    [
        f"torch.rand(1, generator=rng); return {DRAW}",
        f"torch.rand(1); return {DRAW}",
        f"torch.rand(1, generator=torch.Generator()); return {DRAW}",
        f"random.random(); return {DRAW}",
        f"np.random.rand(); return {DRAW}",
        f"token = {DRAW}; token == 3 and torch.rand(1); return token",
        f"rng.manual_seed(5); return {DRAW}",
        "torch.manual_seed(5); return torch.multinomial(probs, 1)",
        f"rng = torch.Generator(); return {DRAW}",
        f"probs = probs.half(); return {DRAW}",
        "return torch.multinomial(probs, 2, generator=rng).min()",
        f"return max({DRAW}, {DRAW})",
        f"while (token := {DRAW}) == 0: pass\n return token",
        f"probs[2] = np.random.default_rng().random(); return {DRAW}",
    ],
)
def test_other_randomness_gives_no_distribution(observe, body):
    # The second observation starts from the generator states that the first one left.
    assert [len(decode_rows(observe(body))) for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    "body",
    [
        f"return [int({DRAW}[0])] * 2",
        f"return {DRAW}.flatten().flip(0)",
        f"probs = probs[0]; return [int({DRAW})] * 2",
    ],
)
def test_dependent_rows_give_no_distribution(observe, body):
    assert len(decode_rows(observe(body, ROWS))) == 0


def test_error_of_the_real_function_is_reported(observe):
    reply = observe(f"probs = -probs; return {DRAW}")
    assert reply.tag == Tag.RAISED
    assert "RuntimeError" in reply.text
