"""Converts an exception to an error frame."""

import traceback
from typing import NamedTuple

from .encoding import InvalidReturnError
from .protocol import Tag
from .sources import SourceFile

MAX_LISTED_FRAMES = 4
DEBUGGER_ADVICE = "A debugger has no terminal here. It works in the code of --snippet."

# The global names that the loader left unbound because a module is missing.
FAILED_IMPORTS: dict[str, ModuleNotFoundError] = {}


class SignatureMismatchError(Exception):
    """The function is missing, or does not take the kata's arguments."""


class ErrorFrame(NamedTuple):
    tag: int
    # The innermost line of the entry file, or 0. For MALFORMED, the error's details.
    words: list[int]
    text: str


def list_user_frames(
    error: BaseException, files: list[SourceFile]
) -> list[traceback.FrameSummary]:
    """Returns the frames of `error` that lie in `files`, innermost first."""
    filenames = {cell.filename for file in files for cell in file.cells}
    if isinstance(error, SyntaxError) and error.filename in filenames:
        return [traceback.FrameSummary(error.filename, error.lineno or 1, "<module>")]
    frames = reversed(traceback.extract_tb(error.__traceback__))
    return [frame for frame in frames if frame.filename in filenames]


def find_entry_line(error: BaseException, files: list[SourceFile]) -> int:
    frames = list_user_frames(error, files[:1])
    return (frames[0].lineno or 0) if frames else 0


def format_exception(error: BaseException, files: list[SourceFile]) -> str:
    message = error.msg if isinstance(error, SyntaxError) else error
    heading = f"{type(error).__name__}: {message}".removesuffix(": ")
    # A dict drops the frames that recursion repeats.
    locations = dict.fromkeys(
        f"  at {frame.filename}:{frame.lineno}: {frame.line}"
        for frame in list_user_frames(error, files)
    )
    lines = [heading, *list(locations)[:MAX_LISTED_FRAMES]]
    if type(error).__module__ == "bdb":
        lines.append(DEBUGGER_ADVICE)
    return "\n".join(lines)


def find_missing_module(error: BaseException) -> str | None:
    """Returns the module whose absence raised `error`, directly or through `raise from`."""
    deferred_error = None
    if isinstance(error, NameError | AttributeError):
        deferred_error = FAILED_IMPORTS.get(error.name or "")
    for candidate in (error, error.__cause__, deferred_error):
        if isinstance(candidate, ModuleNotFoundError) and candidate.name:
            return candidate.name
    return None


def build_error_frame(
    error: BaseException, files: list[SourceFile], *, is_loading: bool, may_refuse: bool
) -> ErrorFrame:
    """`may_refuse` says that the kata accepts a `ValueError` as an answer."""
    if isinstance(error, InvalidReturnError):
        return ErrorFrame(Tag.MALFORMED, error.encode_details(), str(error))
    if isinstance(error, SignatureMismatchError):
        return ErrorFrame(Tag.MISMATCHED, [0], "")
    line = find_entry_line(error, files)
    if isinstance(error, MemoryError) or "can't allocate memory" in str(error):
        return ErrorFrame(Tag.OUT_OF_MEMORY, [line], "")
    if module_name := find_missing_module(error):
        return ErrorFrame(Tag.MISSING_MODULE, [line], module_name)
    tag = Tag.RAISED
    if isinstance(error, NotImplementedError):
        tag = Tag.UNFINISHED
    elif is_loading and isinstance(error, SyntaxError | ImportError):
        tag = Tag.INVALID
    elif not is_loading and may_refuse and isinstance(error, ValueError):
        tag = Tag.REFUSED
    return ErrorFrame(tag, [line], format_exception(error, files))
