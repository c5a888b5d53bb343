import numpy as np
from decoding_katas.driver.backend import Backend
from decoding_katas.driver.request import AutomatonModel


def test_model_output_does_not_depend_on_earlier_contexts():
    state_count = 11
    rows = np.arange(state_count, dtype=float)[:, None]
    model = AutomatonModel(Backend(), rows, 3, 2, 1)
    rng = np.random.default_rng(1)
    context = []
    for _ in range(500):
        # The caller extends, shortens and overwrites one list in place.
        start = int(rng.integers(max(len(context) - 2, 0), len(context) + 1))
        context[start:] = rng.integers(3, size=rng.integers(4)).tolist()
        expected_state = 0
        for token in context:
            expected_state = (3 * expected_state + 2 * token + 1) % state_count
        assert model(context).tolist() == [expected_state]
