#!/usr/bin/env python3
"""Damage a right input in one way for each seed, and see whether gpuacct notices.

Where a witness is left, the result has to be the right answer, an unknown figure, a refusal or exit 3. Every tenth seed
also runs its site whole, which has to give the right answer with exit 0.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from fractions import Fraction
from pathlib import Path

sys.path[0] = os.path.dirname(sys.path[0])

from mutation.mutations import PLAN
from mutation.sites import Site

CENT = Fraction(1, 100)


def outcome_of(program: Path, site: Site) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in (site.files | {"config.yaml": json.dumps(site.config)}).items():
            Path(scratch, name).write_text(text, encoding="utf-8")
        command = [str(program), *site.command, "--config", "config.yaml", "--now", "2025-11-01", "-o", "json", *site.files]
        done = subprocess.run(command, cwd=scratch, env=os.environ | {"TZ": "UTC"}, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, check=False)
    if done.returncode != 0:
        return {2: "refused", 3: "incomplete"}.get(done.returncode, f"ended with {done.returncode}")
    sums: dict[tuple[str, str], Fraction | None] = {}
    for row in json.loads(done.stdout, parse_float=Fraction):
        if row[site.key] is None:
            return "unknown"
        for column in {column for _, column in site.answer}:
            so_far = sums.get((row[site.key], column), Fraction())
            sums[row[site.key], column] = None if so_far is None or row[column] is None else so_far + row[column]
    figures = [(sums.get(key, Fraction()), site.answer.get(key, Fraction())) for key in {*sums, *site.answer}]
    if any(ours is not None and abs(ours - truth) > CENT for ours, truth in figures):
        return "wrong"
    return "unknown" if any(ours is None for ours, _ in figures) else "right"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path, help="the gpuacct binary")
    parser.add_argument("--seeds", type=int, required=True, metavar="N", help="how many seeds to run")
    parser.add_argument("--first", type=int, default=1, metavar="K", help="the first seed; 1 by default")
    args = parser.parse_args()
    program = args.program.resolve()
    outcomes: Counter[str] = Counter()
    uncaught: Counter[str] = Counter()
    failures = 0
    for seed in range(args.first, args.first + args.seeds):
        rng = random.Random(seed)
        make, mutations = rng.choice(PLAN)
        site = make(rng)
        if seed % 10 == 0 and (whole := outcome_of(program, site)) != "right":
            failures += 1
            print(f"seed {seed}: {make.__name__}, whole: {whole}")
        damage = rng.choice(mutations)(site, rng)
        outcome = outcome_of(program, site)
        outcomes[outcome] += 1
        if outcome == "wrong" and damage.no_witness:
            uncaught[damage.no_witness] += 1
        elif outcome not in ("right", "unknown", "refused", "incomplete"):
            failures += 1
            print(f"seed {seed}: {make.__name__}, {damage.what}: {outcome}")
    print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    for why, count in uncaught.most_common():
        print(f"  {count} wrong, with no witness: {why}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
