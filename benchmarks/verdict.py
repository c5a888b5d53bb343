"""Time from save to verdict for a passing top_p, compared with rustlings, cargo test and pytest.

Usage: verdict.py JUDGE DIRECTORY, with rustlings and pytest (with SciPy) on the PATH.
The torch rows need JUDGE_TEST_TORCH_PYTHON, an interpreter with torch, pytest and SciPy.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from timing import (
    REPOSITORY_ROOT,
    TimedCommand,
    create_file_writer,
    measure_medians,
    replace_first,
)

ROUND_COUNT = 21
WATCHED_FILE = "watched.py"
RUST_SOLUTION = (REPOSITORY_ROOT / "katas/top_p/solution.rs").read_text()
PYTHON_SOLUTION = (REPOSITORY_ROOT / "katas/top_p/solution.py").read_text()
TORCH_SOLUTION = (REPOSITORY_ROOT / "katas/top_p/solution_torch.py").read_text()

BODY_EDIT = "Rust, a function's body edited"
COMPARATOR_EDIT = "Rust, the sort's comparator edited"
NO_EDIT = "Rust, file unchanged"
NUMPY_EDIT = "NumPy"
TORCH_EDIT = "torch"
TORCH_WATCH = "torch, watch mode"
RUSTLINGS = "`rustlings run`"
CARGO_BODY_EDIT = "`cargo test`, body edited"
CARGO_COMPARATOR_EDIT = "`cargo test`, comparator edited"
PYTEST = "pytest"
TORCH_PYTEST = "pytest, torch"

# One table row each: a judge command and its baseline.
COMPARISONS = [
    (BODY_EDIT, RUSTLINGS),
    (COMPARATOR_EDIT, RUSTLINGS),
    (BODY_EDIT, CARGO_BODY_EDIT),
    (COMPARATOR_EDIT, CARGO_COMPARATOR_EDIT),
    (NUMPY_EDIT, PYTEST),
    (TORCH_EDIT, TORCH_PYTEST),
    (TORCH_WATCH, TORCH_PYTEST),
    (NO_EDIT, BODY_EDIT),
    (NO_EDIT, COMPARATOR_EDIT),
]

CARGO_MANIFEST = """
[package]
name = "baseline"
version = "0.0.0"
edition = "2024"

[lib]
doctest = false

[dependencies]
rand = "0.10"
statrs = { version = "0.19", default-features = false }

[workspace]
"""

CARGO_TEST_SOURCE = """
#[test]
fn frequencies() {
    use rand::SeedableRng;
    use statrs::distribution::{ChiSquared, ContinuousCDF};
    let probs = [0.4, 0.25, 0.15, 0.12, 0.05, 0.03];
    let mut rng = rand::rngs::StdRng::seed_from_u64(1);
    let mut counts = [0.0; 6];
    for _ in 0..1_000_000 {
        counts[top_p_sample(&probs, 0.9, &mut rng)] += 1.0;
    }
    let expected = |token: usize| 1e6 * probs[token] / 0.92;
    let term = |token: usize| (counts[token] - expected(token)).powi(2) / expected(token);
    assert!(ChiSquared::new(3.0).unwrap().sf((0..4).map(term).sum()) > 1e-6);
}
"""

PYTEST_SOURCE = """
import numpy as np
import pytest
from scipy.stats import chisquare
from top_p import top_p_sample


@pytest.mark.parametrize(("p", "kept"), [(0.6, 2), (0.75, 3), (0.9, 4)])
def test_frequencies(p, kept):
    probs = np.array([0.4, 0.25, 0.15, 0.12, 0.05, 0.03])
    rng = np.random.default_rng(1)
    counts = np.bincount([top_p_sample(probs, p, rng) for _ in range(10_000)])
    assert chisquare(counts, 10_000 * probs[:kept] / probs[:kept].sum()).pvalue > 1e-6
"""

TORCH_PYTEST_EDITS = [
    ("import pytest", "import pytest\nimport torch"),
    (
        "np.random.default_rng(1)",
        "torch.Generator().manual_seed(1)\n    tensor = torch.tensor(probs)",
    ),
    ("top_p_sample(probs,", "top_p_sample(tensor,"),
]


@dataclass
class TimedSave(TimedCommand):
    """The time from `setup`, which saves a file, to the verdict of a running `judge watch`."""

    output_lines: Iterator[str] = field(kw_only=True)

    def measure_seconds(self, round_number: int) -> float:
        start = time.perf_counter()
        self.setup(round_number)
        wait_for_pass(self.output_lines)
        return time.perf_counter() - start


def wait_for_pass(output_lines: Iterator[str]) -> None:
    title = next(line for line in output_lines if line.startswith(WATCHED_FILE))
    if "PASS" not in title:
        raise SystemExit(f"`judge watch` printed {title!r}, expected PASS")


def edit_body(round_number: int) -> str:
    """Return the solution with new code in the function that finds the cutoff."""
    line = "let mut covered = 0.0;"
    return replace_first(RUST_SOLUTION, line, f"assert!(p < {round_number}.0);\n{line}")


def edit_comparator(round_number: int) -> str:
    """Return the solution with a new comparator, which recompiles the whole sort."""
    by_index = f"(a.0 ^ {round_number}).cmp(&(b.0 ^ {round_number}))"
    return replace_first(
        RUST_SOLUTION, "b.1.total_cmp(&a.1)", f"b.1.total_cmp(&a.1).then({by_index})"
    )


def edit_python(round_number: int) -> str:
    return f"{PYTHON_SOLUTION}\nEDIT = {round_number}\n"


def edit_torch(round_number: int) -> str:
    return f"{TORCH_SOLUTION}\nEDIT = {round_number}\n"


def build_judge_command(
    judge: Path, path: Path, edit: Callable[[int], str]
) -> TimedCommand:
    return TimedCommand(
        [judge, "run", "top_p", path.name], path.parent, create_file_writer(path, edit)
    )


def build_rustlings_command(directory: Path) -> TimedCommand:
    if not (directory / "rustlings").exists():
        subprocess.run(
            ["rustlings", "init"],
            cwd=directory,
            input=b"\n",
            capture_output=True,
            check=True,
        )
    exercise = (
        "fn bigger(a: i32, b: i32) -> i32 { if a > b { a } else { b } }\n"
        "fn main() {}\n"
        "#[test]\nfn is_bigger() { assert_eq!(bigger(NUMBER, -8), NUMBER); }\n"
    )
    edit = create_file_writer(
        directory / "rustlings/exercises/03_if/if1.rs",
        lambda round_number: exercise.replace("NUMBER", str(round_number)),
    )
    return TimedCommand(["rustlings", "run", "if1"], directory / "rustlings", edit)


def build_cargo_command(directory: Path, edit: Callable[[int], str]) -> TimedCommand:
    setup = create_file_writer(
        directory / "src/lib.rs",
        lambda round_number: edit(round_number) + CARGO_TEST_SOURCE,
    )
    (directory / "Cargo.toml").write_text(CARGO_MANIFEST)
    return TimedCommand(["cargo", "test"], directory, setup)


def build_pytest_command(directory: Path) -> TimedCommand:
    setup = create_file_writer(directory / "top_p.py", edit_python)
    (directory / "test_top_p.py").write_text(PYTEST_SOURCE)
    return TimedCommand(["pytest", "--quiet", "--rootdir=."], directory, setup)


@contextmanager
def start_torch_commands(
    judge: Path, directory: Path, python: str
) -> Iterator[dict[str, TimedCommand]]:
    """Yield the torch commands by label, while `judge watch` runs."""
    judge_prefix: list[str | Path] = ["env", f"JUDGE_PYTHON={python}", judge]
    run = TimedCommand(
        [*judge_prefix, "run", "top_p", "edited.py"],
        directory,
        create_file_writer(directory / "edited.py", edit_torch),
    )
    pytest = TimedCommand(
        [python, "-m", "pytest", "--quiet", "--rootdir=."],
        directory,
        create_file_writer(directory / "top_p.py", edit_torch),
    )
    test_source = PYTEST_SOURCE
    for old, new in TORCH_PYTEST_EDITS:
        test_source = replace_first(test_source, old, new)
    (directory / "test_top_p.py").write_text(test_source)

    save_file = create_file_writer(directory / WATCHED_FILE, edit_torch)
    save_file(0)
    arguments = [*judge_prefix, "watch", "top_p", WATCHED_FILE]
    with subprocess.Popen(
        arguments,
        cwd=directory,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
    ) as watch:
        try:
            assert watch.stdout is not None
            wait_for_pass(watch.stdout)
            save = TimedSave(arguments, directory, save_file, output_lines=watch.stdout)
            yield {TORCH_EDIT: run, TORCH_WATCH: save, TORCH_PYTEST: pytest}
        finally:
            watch.terminate()


def main() -> None:
    judge = Path(sys.argv[1]).resolve()
    directory = Path(sys.argv[2]).resolve()

    commands = {
        BODY_EDIT: build_judge_command(judge, directory / "body.rs", edit_body),
        COMPARATOR_EDIT: build_judge_command(
            judge, directory / "sort.rs", edit_comparator
        ),
        NO_EDIT: build_judge_command(
            judge, directory / "same.rs", lambda _: RUST_SOLUTION
        ),
        NUMPY_EDIT: build_judge_command(judge, directory / "edited.py", edit_python),
        RUSTLINGS: build_rustlings_command(directory),
        CARGO_BODY_EDIT: build_cargo_command(directory / "body", edit_body),
        CARGO_COMPARATOR_EDIT: build_cargo_command(directory / "sort", edit_comparator),
        PYTEST: build_pytest_command(directory / "pytest"),
    }
    with ExitStack() as stack:
        if torch_python := os.environ.get("JUDGE_TEST_TORCH_PYTHON"):
            commands |= stack.enter_context(
                start_torch_commands(judge, directory / "torch", torch_python)
            )
        median_seconds = measure_medians(list(commands.values()), ROUND_COUNT)
    seconds = dict(zip(commands, median_seconds, strict=True))
    print("| judge | ms | baseline | ms | ratio |\n|---|--:|---|--:|--:|")
    for label, baseline in COMPARISONS:
        if label not in seconds:
            continue
        cells = [f"{name} | {seconds[name] * 1000:.0f}" for name in (label, baseline)]
        print(f"| {' | '.join(cells)} | {seconds[label] / seconds[baseline]:.2f} |")


if __name__ == "__main__":
    main()
