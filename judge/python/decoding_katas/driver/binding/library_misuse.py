"""Recognises the errors that no form of the arguments could have caused."""

import difflib
import inspect
import re
import traceback
from typing import Any

from ..errors import list_user_frames
from ..sources import SourceFile

# How much a missing name must resemble a local variable to count as its misspelling.
TYPO_SIMILARITY = 0.9
# Any other module may be the user's own, of which the loader runs only a part.
LIBRARIES = ("numpy", "torch", "scipy", "math", "random", "heapq")


def is_library(value: Any) -> bool:
    return inspect.ismodule(value) and value.__name__.partition(".")[0] in LIBRARIES


def is_library_misuse(error: BaseException, files: list[SourceFile]) -> bool:
    """Returns true if the user's line names a member, keyword or local variable that does not exist."""
    user_frames = list_user_frames(error, files)
    if not user_frames:
        return False
    line = user_frames[0].line or ""
    if type(error) is NameError:
        # Any other missing name may be defined by code that the loader skips.
        frame, _ = list(traceback.walk_tb(error.__traceback__))[-1]
        return bool(
            difflib.get_close_matches(
                error.name or "", frame.f_locals, cutoff=TYPO_SIMILARITY
            )
        )
    if isinstance(error, AttributeError):
        # In `x.detach.clone()`, the missing member is that of a method that was not called.
        is_fixed_object = is_library(error.obj) or inspect.isbuiltin(error.obj)
        return is_fixed_object and f".{error.name}" in line
    message = re.match(
        r"([\w.]+)\(\) got an unexpected keyword argument '(\w+)'", str(error)
    )
    if not isinstance(error, TypeError) or not message:
        return False
    callee, keyword = message.groups()
    [*_, namespace] = [
        frame.f_globals
        for frame, _ in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_filename == user_frames[0].filename
    ]
    # The keywords of a method depend on its object, which the judge may have supplied.
    if call := re.search(rf"\b(\w+)\.{callee}\(.*\b{keyword} ?=", line):
        return is_library(namespace.get(call[1]))
    definition = namespace.get(callee.partition(".")[0])
    is_own = inspect.isfunction(definition) or inspect.isclass(definition)
    return is_own and bool(re.search(rf"(?<![\w.])\w+\(.*\b{keyword} ?=", line))
