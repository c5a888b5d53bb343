"""Makes `breakpoint()` harmless in a process that has no terminal."""

import sys
from typing import Any


def skip_breakpoints() -> None:
    """Makes `breakpoint()` print one line at its first call, and do nothing after that."""
    is_reported = False

    def report_breakpoint(*_arguments: Any, **_options: Any) -> None:
        nonlocal is_reported
        if not is_reported:
            is_reported = True
            print("breakpoint() was skipped. It works in the code of --snippet.")

    sys.breakpointhook = report_breakpoint
