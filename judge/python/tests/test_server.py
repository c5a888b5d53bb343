import struct

import numpy as np
import pytest
from decoding_katas.driver.protocol import Tag, pack_words
from decoding_katas.driver.request import CallMode
from support import Model

PROBS = np.array([0.25, 0.75])


def test_call_modes_set_up_the_generator(driver):
    driver.load("def f(probs, rng): return int(rng.random() * 1000)", takes_rng=True)
    stream = (np.random.default_rng(1).random(3) * 1000).astype(int).tolist()
    assert driver.ask(PROBS, call_count=3).answers == stream
    assert (
        driver.ask(PROBS, mode=CallMode.SEEDED, words=[1, 1]).answers == stream[:1] * 2
    )
    assert driver.ask(PROBS, mode=CallMode.FORCED, words=[0, 2**63]).answers == [0, 500]
    assert len(driver.ask(PROBS, mode=CallMode.TIMED, call_count=5).answers) == 1


def test_modified_argument_is_reported_and_restored(driver):
    source = "def f(k, probs):\n    probs += 1\n    return int(probs[0])"
    driver.load(source, parameters=["k", "probs"])
    reply = driver.ask(1, PROBS, call_count=3)
    assert reply.answers == [1, 1, 1]
    assert reply.payload == pack_words([1])


def test_model_follows_its_automaton(driver):
    source = "def f(model, prompt): return model(prompt)"
    driver.load(source, parameters=["model", "prompt"], returns="vector")
    model = Model(np.eye(5), memory=2, weight=3, step=1)
    assert driver.ask(model, [1, 2]).vector.tolist() == [1, 0, 0, 0, 0]


def test_torch_solution_receives_tensors(start_driver, torch):
    driver = start_driver("torch")
    source = "def f(probs, rng): return probs.multinomial(1, generator=rng)"
    driver.load(source, takes_rng=True)
    assert driver.ask(np.array([0.0, 1.0]), call_count=2).answers == [1, 1]


@pytest.mark.parametrize(
    ("statement", "returns", "tag", "word", "text"),
    [
        ("1 / 0", "token", Tag.RAISED, 2, "ZeroDivisionError: division by zero\n  at hw.py:2: 1 / 0"),
        ("raise SystemExit", "token", Tag.RAISED, 2, "SystemExit\n  at hw.py:2: raise SystemExit"),
        ("raise ValueError", "nucleus", Tag.REFUSED, 2, "ValueError\n  at hw.py:2: raise ValueError"),
        ("raise NotImplementedError", "token", Tag.UNFINISHED, 2, "NotImplementedError\n  at hw.py:2: raise NotImplementedError"),
        ("raise MemoryError", "token", Tag.OUT_OF_MEMORY, 2, ""),
        ("import absent_package", "token", Tag.MISSING_MODULE, 2, "absent_package"),
    ],
)  # fmt: skip
def test_error_frame_of_a_call(driver, statement, returns, tag, word, text):
    driver.load(f"def f(probs):\n    {statement}", returns=returns)
    reply = driver.ask(PROBS)
    assert (reply.tag, reply.word, reply.text) == (tag, word, text)


@pytest.mark.parametrize(
    ("source", "tag", "word"),
    [
        ("x = 1\ndef f(probs:\n", Tag.INVALID, 2),
        ("from math import absent\ndef f(probs): return absent", Tag.INVALID, 1),
        ("import absent\n@absent.jit\ndef f(probs): return 0", Tag.MISSING_MODULE, 1),
        ("def g(probs): return 0", Tag.MISMATCHED, 0),
        ("def f(probs, extra): return 0", Tag.MISMATCHED, 0),
    ],
)
def test_error_frame_of_a_load(driver, source, tag, word):
    reply = driver.load(source)
    assert (reply.tag, reply.word) == (tag, word)


@pytest.mark.parametrize(
    ("value", "returns", "expects_token", "number", "text"),
    [
        ("-1", "token", 1, -1.0, "returned -1 (int) where a token index belongs"),
        ("0.5", "vector", 0, 0.5, "returned 0.5 (float) where a vector belongs"),
        ("'a'", "token", 1, np.nan, "returned 'a' (str) where a token index belongs"),
    ],
)
def test_malformed_frame(driver, value, returns, expects_token, number, text):
    driver.load(f"def f(probs): return {value}", returns=returns)
    reply = driver.ask(PROBS)
    assert reply.tag == Tag.MALFORMED
    assert reply.payload == struct.pack("<Qd", expects_token, number) + text.encode()
