"""The call loop: runs a batch of calls and sends their answers."""

import contextlib
import functools
import itertools
import sys
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from .backend import Backend
from .encoding import ENCODERS, encode_nucleus, encode_token, encode_vector
from .mutable_state import StateWatcher
from .padding import NO_PADDING, RowPadding
from .protocol import WORD_MODULUS, Channel, Tag, pack_words
from .request import CallMode, CallRequest

if TYPE_CHECKING:
    from .torch_forcing import DrawStyle

HEARTBEAT_INTERVAL = 0.05
# The last word of DONE, if calls change the solution's own state.
MUTABLE_STATE = WORD_MODULUS - 1


class Solution:
    """A function that takes a kata's arguments by position, and then `rng` if `takes_rng`.

    It may sample the extra rows of `padding` around those of the case.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        backend: Backend,
        return_type: str,
        takes_rng: bool,
        padding: RowPadding = NO_PADDING,
    ) -> None:
        self.function = function
        self.backend = backend
        self.encode_answer = ENCODERS[return_type]
        self.takes_rng = takes_rng
        self.padding = padding
        self.state_watcher = StateWatcher(function)
        self.draw_style: DrawStyle | None = None

    def answer_request(self, payload: bytes, channel: Channel) -> None:
        request = CallRequest(payload, self.backend)
        if request.mode == CallMode.TIMED:
            self.time_calls(request, channel)
        elif request.mode == CallMode.OBSERVED:
            self.observe_calls(request, channel)
        elif request.mode == CallMode.FORCED and (style := self.find_style(request)):
            request.words = style.convert_words(request.words)
            request.word_index = style.convert_index(request.word_index)
            with style.create_context():
                self.run_calls(request, channel)
        else:
            self.run_calls(request, channel)

    def find_style(self, request: CallRequest) -> "DrawStyle | None":
        """Returns how the function reads a torch generator. Makes a call until that is known."""
        if self.draw_style is None and "torch" in sys.modules:
            from .torch_forcing import detect_draw_style

            rng = self.backend.create_generator(request.seed)
            self.draw_style = detect_draw_style(
                lambda: len(self.draw_tokens(request, rng)) + self.padding.total_count,
                self.backend.list_generators(rng),
            )
        return self.draw_style

    def draw_tokens(self, request: CallRequest, rng: Any) -> list[int]:
        """Makes one call, on copies of the arguments."""
        arguments = map(self.backend.copy_argument, request.values)
        words = self.encode_answer(self.function(*arguments, rng))
        return words if self.encode_answer is encode_token else words[1:]

    def generate_rng_arguments(self, request: CallRequest) -> Iterator[tuple[Any, ...]]:
        """Yields the trailing arguments of each call: `(rng,)`, or `()`."""
        if not self.takes_rng:
            return itertools.repeat((), request.call_count)
        if request.mode == CallMode.SEEDED:
            return zip(map(self.backend.create_generator, request.words))
        if request.mode == CallMode.FORCED:
            return zip(
                self.backend.force_words(
                    request.seed, request.words, request.word_index
                )
            )
        rng = self.backend.create_generator(request.seed)
        return itertools.repeat((rng,), request.call_count)

    def run_calls(self, request: CallRequest, channel: Channel) -> None:
        # Local names keep attribute lookups out of the loop.
        function = self.function
        is_distribution = request.mode == CallMode.DISTRIBUTION
        encode_answer = encode_vector if is_distribution else self.encode_answer
        take_snapshot = self.backend.take_snapshot
        read_clock = time.monotonic

        arguments = list(map(self.backend.copy_argument, request.values))
        # An argument is copied again only after a call has modified it.
        snapshots = [
            (index, take_snapshot(argument))
            for index, argument in enumerate(arguments)
            if argument is not request.values[index]
        ]
        modified_indices = set()
        answers: list[int] = []
        next_heartbeat = read_clock() + HEARTBEAT_INTERVAL
        calls = self.generate_rng_arguments(request)
        for rng_arguments in self.state_watcher.watch_calls(calls, request.call_count):
            answers += encode_answer(function(*arguments, *rng_arguments))
            for index, snapshot in snapshots:
                if take_snapshot(arguments[index]) != snapshot:
                    modified_indices.add(index)
                    arguments[index] = self.backend.copy_argument(request.values[index])
            if read_clock() > next_heartbeat:
                channel.send_frame(Tag.ANSWERS, pack_words(answers))
                answers = []
                next_heartbeat = read_clock() + HEARTBEAT_INTERVAL
        if answers:
            channel.queue_frame(Tag.ANSWERS, pack_words(answers))
        done_words = sorted(modified_indices)
        if self.state_watcher.has_changed:
            done_words.append(MUTABLE_STATE)
        channel.send_frame(Tag.DONE, pack_words(done_words))

    def observe_calls(self, request: CallRequest, channel: Channel) -> None:
        """Answers the distribution of each row if it is exact. Any heartbeat is the word 0."""
        from .observation import InexactError, ObservedSampler, observe_distributions

        rng = self.backend.create_generator(request.seed)
        next_heartbeat = time.monotonic() + HEARTBEAT_INTERVAL

        def draw_tokens() -> list[int]:
            nonlocal next_heartbeat
            if time.monotonic() > next_heartbeat:
                channel.send_frame(Tag.ANSWERS, pack_words([0]))
                next_heartbeat = time.monotonic() + HEARTBEAT_INTERVAL
            return self.draw_tokens(request, rng)

        generators = self.backend.list_generators(rng)
        with contextlib.suppress(InexactError):
            sampler = ObservedSampler(draw_tokens, generators, request.seed)
            rows = observe_distributions(sampler, self.padding, request.seed)
            answer = [len(rows), *itertools.chain(*map(encode_nucleus, rows))]
            channel.queue_frame(Tag.ANSWERS, pack_words(answer))
        channel.send_frame(Tag.DONE)

    def time_calls(self, request: CallRequest, channel: Channel) -> None:
        nanoseconds = 0
        for rng_arguments in self.generate_rng_arguments(request):
            arguments = map(self.backend.copy_argument, request.values)
            call = functools.partial(self.function, *arguments, *rng_arguments)
            start = time.perf_counter_ns()
            call()
            nanoseconds += time.perf_counter_ns() - start
        channel.send_frame(Tag.ANSWERS, pack_words([nanoseconds]))
        channel.send_frame(Tag.DONE)
