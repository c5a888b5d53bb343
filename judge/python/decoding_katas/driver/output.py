"""Bounds what a solution prints."""

import builtins
import io
import sys
from typing import Any

MAX_PRINTED_LENGTH = 4096
ORIGINAL_PRINT = builtins.print


def limit_print_output() -> None:
    """Makes `print` to a standard stream a no-op after `MAX_PRINTED_LENGTH` more characters.

    Formatting an array in each of 100,000 calls would otherwise cause a timeout.
    """
    remaining_length = MAX_PRINTED_LENGTH

    def print_bounded(*values: Any, file: Any = None, **options: Any) -> None:
        nonlocal remaining_length
        if (file or sys.stdout) not in (sys.__stdout__, sys.__stderr__):
            ORIGINAL_PRINT(*values, file=file, **options)
        elif remaining_length > 0:
            buffer = io.StringIO()
            ORIGINAL_PRINT(*values, file=buffer, **options)
            remaining_length -= sys.stdout.write(buffer.getvalue())

    vars(builtins)["print"] = print_bounded
