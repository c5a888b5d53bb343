"""Decodes the payload of an ASK frame."""

from typing import Any

import numpy as np

from .backend import Backend
from .protocol import WORD_MODULUS

ABSENT = WORD_MODULUS - 1


class CallMode:
    # One generator serves every call.
    STREAM = 0
    # Each call has a new generator, seeded with one of the request's words.
    SEEDED = 1
    # In each call, the random word at `word_index` is one of the request's words.
    FORCED = 2
    # The answer is the duration of the calls in nanoseconds.
    TIMED = 3
    # One call, whose answer is the probability of each token.
    DISTRIBUTION = 4
    # Several calls, which find the distribution from the weights of `torch.multinomial`.
    OBSERVED = 5


class AutomatonModel:
    """A finite automaton over the context, with a row of log-probabilities for each state."""

    def __init__(
        self, backend: Backend, rows: Any, memory: int, weight: int, step: int
    ) -> None:
        self.backend = backend
        self.rows = rows
        self.transition = (memory, weight, step)
        # A decoder's next context usually extends its last one, which is not read again.
        self.last_context: list[int] = []
        self.last_state = 0

    def list_states(self, tokens: list[int], state: int = 0) -> list[int]:
        """Returns `state`, and the state after each of `tokens`."""
        memory, weight, step = self.transition
        state_count = len(self.rows)
        return [state] + [
            state := (state * memory + int(token) * weight + step) % state_count
            for token in tokens
        ]

    def __call__(self, context: Any) -> Any:
        tokens = context.tolist() if hasattr(context, "tolist") else context
        tokens = list(map(int, tokens))
        known_length = len(self.last_context)
        if tokens[:known_length] == self.last_context:
            state = self.list_states(tokens[known_length:], self.last_state)[-1]
        else:
            state = self.list_states(tokens)[-1]
        self.last_context = tokens
        self.last_state = state
        return self.backend.copy_array(self.rows[state])


class WordReader:
    def __init__(self, payload: bytes) -> None:
        self.words = np.frombuffer(payload, "<u8")
        self.position = 0

    def read_word(self) -> int:
        self.position += 1
        return int(self.words[self.position - 1])

    def read_array(self) -> Any:
        length = self.read_word()
        self.position += length
        return self.words[self.position - length : self.position]

    def read_matrix(self) -> Any:
        row_count = self.read_word()
        return np.array([self.read_array().view("<f8") for _ in range(row_count)])

    def read_value(self, backend: Backend) -> Any:
        match self.read_word():
            case 0:
                return float(np.uint64(self.read_word()).view(np.float64))
            case 1 | 2:
                word = self.read_word()
                return None if word == ABSENT else word
            case 3:
                return self.read_array().view("<f8")
            case 4:
                return self.read_array().tolist()
            case 5:
                return self.read_matrix()
            case _:
                rows = self.read_matrix()
                transition = [self.read_word() for _ in range(3)]
                return AutomatonModel(backend, rows, *transition)


class CallRequest:
    """A batch of calls with the same argument values."""

    def __init__(self, payload: bytes, backend: Backend) -> None:
        reader = WordReader(payload)
        self.mode = reader.read_word()
        self.seed = reader.read_word()
        self.call_count = reader.read_word()
        self.words: list[int] = reader.read_array().tolist()
        self.word_index = reader.read_word() if self.mode == CallMode.FORCED else 0
        self.values = [reader.read_value(backend) for _ in range(reader.read_word())]
