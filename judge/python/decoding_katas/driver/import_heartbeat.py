"""Keeps the imports inside a call from counting against that call's time limit.

A solution may import a library in its function, and torch imports SymPy on the first use of some
operators. Either can take seconds, once.
"""

import contextlib
import sys
from collections.abc import Iterator

from .protocol import Channel, Tag


class ImportHeartbeat:
    """A finder for `sys.meta_path` that finds nothing, and reports each new module name."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        # A loop that retries a failing import must still time out.
        self.reported_names: set[str] = set()

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name not in self.reported_names:
            self.reported_names.add(name)
            self.channel.send_frame(Tag.IMPORTING)

    @contextlib.contextmanager
    def report_imports(self) -> Iterator[None]:
        sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
