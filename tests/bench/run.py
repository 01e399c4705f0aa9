#!/usr/bin/env python3
"""Run each case beside its baseline, check its answer, and print a Markdown table. share/scripts/bench installs the baselines.

The inputs (6 GB) are made in FOLDER on the first run and kept. Each case runs several times, so the files come from the
page cache.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import closed_months
import files
import jobs
import page
import scaling
from measure import HEADER


def main() -> None:
    modules: dict[str, Callable[[Path, Path], None]] = {
        "files": files.measure,
        "jobs": jobs.measure,
        "scaling": scaling.measure,
        "closed-months": lambda program, folder: closed_months.measure(program, folder, args.months),
        "page": page.measure,  # It prints a table of its own, so it comes last.
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=modules, action="append", help="run only these cases; it can be repeated")
    parser.add_argument("--months", type=int, default=36, help="how many months are closed before the one that is timed (default: 36)")
    args = parser.parse_args()
    if args.months < 1:
        parser.error("--months must be at least 1")
    args.folder.mkdir(parents=True, exist_ok=True)
    print(HEADER, flush=True)
    for name in args.only or modules:
        modules[name](args.program.resolve(), args.folder)


if __name__ == "__main__":
    main()
