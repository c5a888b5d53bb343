"""Wall times of commands, interleaved so that drift in machine speed affects all alike."""

import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

REPOSITORY_ROOT = Path(__file__).resolve().parent.parent


@dataclass
class TimedCommand:
    arguments: list[str | Path]
    working_directory: Path
    # Called with the round number before each round, and not timed.
    setup: Callable[[int], object] = lambda _: None
    expected_exit_code: int = 0

    def measure_seconds(self, round_number: int) -> float:
        self.setup(round_number)
        start = time.perf_counter()
        result = subprocess.run(
            self.arguments,
            cwd=self.working_directory,
            capture_output=True,
            text=True,
            check=False,
        )
        elapsed = time.perf_counter() - start
        if result.returncode != self.expected_exit_code:
            raise SystemExit(
                f"{self.arguments} exited with code {result.returncode}, "
                f"expected {self.expected_exit_code}:\n{result.stdout}{result.stderr}"
            )
        return elapsed


def measure_medians(commands: list[TimedCommand], round_count: int) -> list[float]:
    """Return the median seconds of each command, after one warm-up round."""
    # Round numbers differ from those of earlier runs, so that no edit is already cached.
    first_round = int(time.time()) % 100_000 * 100
    rounds = [
        [command.measure_seconds(round_number) for command in commands]
        for round_number in range(first_round, first_round + round_count + 1)
    ]
    return [statistics.median(column) for column in zip(*rounds[1:], strict=True)]


def create_file_writer(
    path: Path, render: Callable[[int], str]
) -> Callable[[int], object]:
    """Return a setup function that writes `render(round_number)` to `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return lambda round_number: path.write_text(render(round_number))


def replace_first(source: str, old: str, new: str) -> str:
    if old not in source:
        raise SystemExit(f"cannot apply a benchmark edit: the source has no {old!r}")
    return source.replace(old, new, 1)
