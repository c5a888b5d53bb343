"""The array library of a solution: how it receives arrays and random generators."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import numpy.random

PCG64_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645
PCG64_MODULUS = 2**128
PCG64_INVERSE_MULTIPLIER = pow(PCG64_MULTIPLIER, -1, PCG64_MODULUS)


class Backend:
    """NumPy arrays, and the generator of `np.random.default_rng`."""

    name = "numpy"

    def copy_array(self, array: Any) -> Any:
        return array.copy()

    def copy_argument(self, value: Any) -> Any:
        """Returns a copy that the solution may modify, or `value` if it is immutable."""
        if isinstance(value, np.ndarray):
            return self.copy_array(value)
        return value.copy() if isinstance(value, list) else value

    def take_snapshot(self, argument: Any) -> Any:
        """Returns a value that compares unequal once `argument` has been modified."""
        if isinstance(argument, list):
            return tuple(argument)
        return argument.shape, argument.tobytes()

    def reseed_global_generators(self) -> None:
        """Forked processes would otherwise repeat one another's random numbers."""
        np.random.seed()

    def create_generator(self, seed: int) -> Any:
        return np.random.Generator(np.random.PCG64(seed))

    def list_generators(self, rng: Any) -> list[Any]:
        """Returns the generators that a call receives through `rng`."""
        return [rng]

    def force_words(
        self, seed: int, words: list[int], word_index: int = 0
    ) -> Iterator[Any]:
        """Yields a generator whose word at `word_index` is each of `words` in turn."""
        rng = self.create_generator(seed)
        for _ in force_pcg64_words(rng.bit_generator, words, word_index):
            yield rng


def force_pcg64_words(
    bit_generator: Any, words: list[int], word_index: int
) -> Iterator[None]:
    """Yields after making each of `words` the output of `bit_generator` at `word_index`.

    PCG64 advances its state, and outputs the XOR of the state's halves, rotated right by its
    top six bits. A random high half leaves the other words random.
    """
    high_halves = bit_generator.random_raw(len(words)).tolist()
    state = bit_generator.state
    registers = state["state"]
    for word, high in zip(words, high_halves):
        rotation = high >> 58
        low = high ^ (word << rotation | word >> 64 - rotation) & 2**64 - 1
        register = high << 64 | low
        for _ in range(word_index + 1):
            product = register - registers["inc"]
            register = product * PCG64_INVERSE_MULTIPLIER % PCG64_MODULUS
        registers["state"] = register
        bit_generator.state = state
        yield


def create_backend(library: str) -> Backend:
    if library == "torch":
        from .torch_backend import TorchBackend

        return TorchBackend()
    return Backend()
