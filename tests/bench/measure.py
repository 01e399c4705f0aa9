"""Running a command, and printing its row of the table."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

HEADER = "| Case | Time | Memory | Baseline | Its time | Times faster |\n|---|---:|---:|---|---:|---:|"


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def run(times: int, *command: str | Path, status: int = 0) -> Run:
    runs: list[Run] = []
    for _ in range(times):
        # A child of this process would inherit its peak memory, which one of the small `time` does not.
        with tempfile.TemporaryFile() as output, tempfile.NamedTemporaryFile() as kibibytes:
            start = time.perf_counter()
            process = subprocess.run(["time", "--quiet", "-f%M", "-o", kibibytes.name, *command], stdout=output, stderr=subprocess.DEVNULL, check=False)
            seconds = time.perf_counter() - start
            if process.returncode != status:
                sys.exit(f"{' '.join(map(str, command))} ended with {process.returncode}")
            output.seek(0)
            runs.append(Run(seconds, int(kibibytes.read()) * 1024 / 1e6, output.read().decode()))
    return min(runs)


def made(path: Path, make: Callable[[Path], object]) -> str:
    """Makes an input unless it is there, and returns its answer."""
    answer = path.with_name(path.name + ".answer")
    if not answer.exists():
        answer.write_text(str(make(path)), encoding="utf-8")
    return answer.read_text(encoding="utf-8")


def report(case: str, ours: Run, right: bool, baseline: str, theirs: Run) -> None:
    if not right:
        sys.exit(f"{case}: the answer is wrong")
    print(f"| {case} | {ours.seconds:.3f} s | {ours.megabytes:.0f} MB | {baseline} | {theirs.seconds:.3f} s | {theirs.seconds / ours.seconds:.2f} |", flush=True)


def total(result: Run, column: str) -> float:
    return float(sum(row[column] for row in json.loads(result.output)))
