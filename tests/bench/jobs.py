"""Millions of Slurm jobs."""

import os
from pathlib import Path

import generate
from measure import made, report, run, total

AWK_SUM = 'NR > 1 && (at = index($14, "gres/gpu=")) { total += substr($14, at + 9) * ($10 - $9) } END { printf "%.0f\\n", total }'


def measure(program: Path, folder: Path) -> None:
    sacct = folder / "sacct.txt"
    seconds = int(made(sacct, lambda path: generate.sacct(path, 5_000_000)))
    mawk = run(2, "mawk", "-F|", AWK_SUM, sacct)
    result = run(5, program, "usage", "--config", os.devnull, "-ojson", "--month=2025-10", "--by=cluster", sacct)
    report("`usage`, 5 million sacct rows", result, round(total(result, "gpu_hours") * 3600) == seconds == int(mawk.output), "`mawk` adding the GPU-seconds", mawk)
