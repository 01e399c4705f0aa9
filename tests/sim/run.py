#!/usr/bin/env python3
"""Simulate a GPU site for each seed, run gpuacct on it as an operator would, and audit every invoice.

A failing seed prints its check and the commands that repeat it. A run of 100 seeds or more also fails if some kind of
event never happened in it.
"""

import argparse
import os
import shutil
import sys
import tempfile
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

sys.path[0] = os.path.dirname(sys.path[0])

from sim.model import Failure
from sim.program import Launcher, Program
from sim.script import ACTIONS, EVENTS, Operator

SEEDS_FOR_EVERY_EVENT = 100
FAILURES_SHOWN_IN_FULL = 5


class Failed(NamedTuple):
    check: str
    summary: str
    details: str


def absolute(path: str) -> str:
    return os.path.abspath(path)


def describe(seed: int, failure: Failure, program: Program, keep: str | None) -> Failed:
    place = f"# Run again with --first {seed} --seeds 1 --keep DIR for the files."
    if keep:
        kept = os.path.join(keep, str(seed))
        shutil.copytree(program.folder, kept, dirs_exist_ok=True)
        with open(os.path.join(kept, "commands.sh"), "w") as script:
            print(*program.commands(), sep="\n", file=script)
        place = f"cd {kept}"
    errors = program.last.errors.splitlines() if program.last else []
    lines = [place, *program.commands(), *(f"# {line}" for line in errors)]
    return Failed(failure.check, f"seed {seed}: {failure}", "".join(f"  {line}\n" for line in lines))


def run_seeds(program_path: str, runner: str | None, keep: str | None, seeds: range) -> tuple[Counter[str], list[Failed]]:
    counts: Counter[str] = Counter()
    failures = []
    in_memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix="gpuacct-sim-", dir=in_memory) as scratch:
        launcher = Launcher(program_path, runner)
        for seed in seeds:
            program = Program(launcher, tempfile.mkdtemp(dir=scratch))
            try:
                Operator(seed, program, counts).work()
            except Failure as failure:
                failures.append(describe(seed, failure, program, keep))
            except Exception as error:
                # Such as a column that the output lacks.
                failures.append(describe(seed, Failure("exception", "".join(traceback.format_exception(error))), program, keep))
            counts["seeds"] += 1
            counts["commands"] += len(program.history)
            shutil.rmtree(program.folder)
        launcher.close()
    return counts, failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=absolute, help="the gpuacct binary")
    parser.add_argument("--runner", type=absolute, metavar="PATH", help="the sim_runner binary, which is faster")
    parser.add_argument("--seeds", type=int, required=True, metavar="N", help="how many seeds to run")
    parser.add_argument("--first", type=int, default=1, metavar="K", help="the first seed; 1 by default")
    parser.add_argument("--jobs", type=int, default=1, metavar="J", help="how many seeds to run at once")
    parser.add_argument("--keep", type=absolute, metavar="DIR", help="where to keep the files of failing seeds")
    options = parser.parse_args()
    if options.seeds < 1 or options.jobs < 1:
        parser.error("--seeds and --jobs must be at least 1")

    seeds = range(options.first, options.first + options.seeds)
    size = max(1, min(50, len(seeds) // (2 * options.jobs)))
    counts: Counter[str] = Counter()
    failed: Counter[str] = Counter()
    with ProcessPoolExecutor(options.jobs) as pool:
        work = partial(run_seeds, options.program, options.runner, options.keep)
        for more, failures in pool.map(work, (seeds[index:index + size] for index in range(0, len(seeds), size))):
            counts += more
            for failure in failures:
                failed[failure.check] += 1
                details = failure.details if failed.total() <= FAILURES_SHOWN_IN_FULL else ""
                print(f"{failure.summary}\n{details}", end="", flush=True)

    required = ("seeds", "commands", *ACTIONS, *EVENTS)
    for name in (*required, *sorted(counts.keys() - set(required))):
        print(f"{counts[name]:9} {name}")
    for check, count in failed.most_common():
        print(f"{count:9} FAILED: {check}")
    never = [name for name in required if not counts[name]] if len(seeds) >= SEEDS_FOR_EVERY_EVENT else []
    for name in never:
        print(f"FAILED: never happened: {name}")
    return 1 if failed or never else 0


if __name__ == "__main__":
    sys.exit(main())
