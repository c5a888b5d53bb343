import random

import numpy as np
import pytest
from decoding_katas.driver.binding.data import Binding
from decoding_katas.driver.binding.randomness import RandomSource

WORDS = [0, 2**63, 2**64 - 1]
UNIFORMS = [0, 0.5, 1 - 2**-53]


@pytest.mark.parametrize(
    ("source", "draw"),
    [
        ("numpy_global", lambda rng: np.random.rand()),
        ("numpy_generator", lambda rng: rng.random()),
    ],
)
def test_forced_word_reaches_a_numpy_source(source, draw):
    random_source = RandomSource(Binding("f", "numpy", {}, rng=source))
    sources = random_source.force_words(1, WORDS)
    assert [draw(item.draw_arguments()["rng"]) for item in sources] == UNIFORMS


def test_forced_word_reaches_torchs_global_generator(torch):
    random_source = RandomSource(Binding("f", "torch", {}, rng="torch_global"))
    sources = random_source.force_words(1, WORDS)
    assert [torch.rand(1, dtype=torch.float64).item() for _ in sources] == UNIFORMS


def test_seed_determines_the_global_generators():
    random_source = RandomSource(Binding("f", "numpy", {}))
    draws = []
    for seed in (1, 1, 2**64 - 1):
        random_source.create_generator(seed)
        draws.append({np.random.rand(), random.random()})
    assert draws[0] == draws[1]
    assert draws[0].isdisjoint(draws[2])
