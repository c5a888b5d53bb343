"""Frames on the channel: a tag, a length in bytes, and a payload.

Numbers are little-endian 64-bit words. This module imports no third-party package, so that
it can report a missing one.
"""

import struct
from collections.abc import Iterator
from typing import BinaryIO

CHANNEL_DESCRIPTOR = 3
WORD_MODULUS = 2**64
MAX_TEXT_LENGTH = 8000
HEADER = struct.Struct("<QQ")


class Tag:
    """Frame tags. They start at an unlikely number, so that stray bytes are not a frame."""

    BASE = 0x4B41_5441_0000_0000
    ASK = BASE
    LOAD = BASE + 1
    DONE = BASE + 2
    ANSWERS = BASE + 3
    RAISED = BASE + 4
    REFUSED = BASE + 5
    UNFINISHED = BASE + 6
    MALFORMED = BASE + 7
    OUT_OF_MEMORY = BASE + 8
    INVALID = BASE + 9
    MISMATCHED = BASE + 10
    MISSING_MODULE = BASE + 11
    INSPECT = BASE + 12
    FORK = BASE + 13
    POLL = BASE + 14
    WAIT = BASE + 15
    CONFINE = BASE + 16
    IMPORTING = BASE + 17


def pack_words(words: list[int]) -> bytes:
    return struct.pack(f"<{len(words)}Q", *words)


class Channel:
    def __init__(self, requests: BinaryIO, replies: BinaryIO) -> None:
        self.requests = requests
        self.replies = replies

    def receive_frames(self) -> Iterator[tuple[int, bytes]]:
        """Yields each frame's tag and payload until the judge closes the channel."""
        while header := self.requests.read(HEADER.size):
            tag, length = HEADER.unpack(header)
            yield tag, self.requests.read(length)

    def queue_frame(self, tag: int, payload: bytes) -> None:
        """Writes a frame that is sent with the next one, so that the judge wakes once."""
        self.replies.write(HEADER.pack(tag, len(payload)) + payload)

    def send_frame(self, tag: int, payload: bytes = b"") -> None:
        self.queue_frame(tag, payload)
        self.replies.flush()

    def send_error(self, tag: int, words: list[int], text: str) -> None:
        encoded_text = text[:MAX_TEXT_LENGTH].encode(errors="replace")
        self.send_frame(tag, pack_words(words) + encoded_text)
