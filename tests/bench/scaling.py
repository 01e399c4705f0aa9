"""Every command that reads input, on a mixed site and on one of ten times the size."""

import json
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import mixed_site as site
from measure import Run, report, run

SMALL, LARGE = 100, 1000
INPUTS = {
    "NOW": ("prod=now/prod", "hpc=now/hpc", "cloud=cloud", "gce=now/gce"),
    "HISTORY": ("prod=history/prod", "hpc=history/hpc", "cloud=cloud"),
    "READINGS": ("prod=readings",),
    "NODES": ("prod=now/prod",),
}
Figure = Callable[[Run], float]


class Case(NamedTuple):
    """Words in capitals stand for inputs, and `@` for the site's folder. The figure is `each` a project, plus `once`."""

    command: str
    figure: Figure
    each: float
    once: float = 0
    status: int = 0


def sum_of(column: str, **where: str) -> Figure:
    return lambda result: float(sum(row[column] or 0 for row in json.loads(result.output) if where.items() <= row.items()))


def rows(**where: object) -> Figure:
    return lambda result: float(sum(where.items() <= row.items() for row in json.loads(result.output)))


def mentions(text: str) -> Figure:
    return lambda result: result.output.count(text)


def number_in(pattern: str) -> Figure:
    return lambda result: float(next(re.finditer(pattern, result.output))[1].replace(",", ""))


MONTH = "--month=2025-10"
LEDGER = "--ledger=@/ledger.db"
HOURS = site.A100_HOURS + site.V100_HOURS
OWED = site.USAGE_COST + site.FEE - site.CREDIT
CASES = [
    Case("inventory -ojson NOW", sum_of("gpus"), site.CARDS),
    Case("holders -ojson NOW", sum_of("gpus"), site.CARDS_HELD),
    Case("holders --waiting --by=project,product -ojson NOW", sum_of("gpus", cluster="hpc"), 1),
    Case("quota list -ojson NOW", sum_of("limit", cluster="gce"), 4),
    Case("quota why class NOW", mentions("Blocked: workbench late"), 1),
    Case("quota diff --left=lab-1 --right=class -ojson @/now/prod @/now/prod", sum_of("right", metric=f"requests.{site.GPU}"), 1, status=1),
    Case("quota fit --need=v100:1 -ojson NOW", sum_of("jobs", cluster="gce"), 3, status=1),
    Case("hosts -ojson", sum_of("gpus"), 1),
    Case("hosts learn -ojson NOW", sum_of("gpus", product="A100-SXM4-40GB"), 0, 4),
    Case("init --output-file=- NOW", number_in(r"k\[0-(\d+)]"), 1, -1),
    Case("check -ojson NOW", rows(check="workbench-blocked"), 2, status=1),
    Case("reclaim --max-age=7d --cluster=prod -ojson NOW", rows(), 2),
    Case("audit -ojson NOW", rows(verdict="differs"), 0),
    Case("top --once NOW", number_in(r"A100-SXM4-40GB \D+(\d+)"), 4 + 1),
    Case("dashboard --output-file=- NOW", number_in(r"whole free, of ([\d,]+)"), 4 + 1),
    Case("watch --dry-run --free-whole=1 --product=A100 NOW", number_in(r": ([\d,]+)"), 2),
    Case(f"usage {MONTH} -ojson HISTORY", sum_of("gpu_hours"), HOURS),
    Case(f"invoice {MONTH} -ojson HISTORY", sum_of("cost"), OWED),
    Case(f"invoice {MONTH} --layout=focus -ojson HISTORY", sum_of("BilledCost"), OWED),
    Case(f"explain {MONTH} --columns=cost -ojson HISTORY", sum_of("cost"), OWED),
    Case(f"balance {MONTH} -ojson HISTORY", sum_of("used", kind="credit"), site.CREDIT),
    Case(f"statement {MONTH} --output-dir=@/statements -ojson HISTORY", sum_of("total"), OWED),
    Case(f"audit {MONTH} -ojson HISTORY READINGS", sum_of("theirs", test="totals"), site.V100_HOURS),
    Case(f"efficiency {MONTH} --cluster=prod -ojson HISTORY READINGS", sum_of("gpu_hours"), 744),
    Case("mig advise --from=2025-10-31T18:00:00Z --until=2025-11-01 --cluster=prod -ojson HISTORY READINGS", rows(verdict="fits"), 1),
    Case(f"revenue {MONTH} -ojson HISTORY NODES", sum_of("revenue"), site.USAGE_COST),
    # From here on each needs the ledger as the one before leaves it.
    Case(f"collect {MONTH} {LEDGER} -ojson HISTORY READINGS", sum_of("records", cluster="hpc"), 31),
    Case(f"invoice {MONTH} --close {LEDGER} -ojson", sum_of("cost"), OWED),
    Case(f"invoice {MONTH} --adjust {LEDGER} -ojson", rows(), 0),
    Case(f"explain {MONTH} {LEDGER} --columns=cost -ojson", sum_of("cost"), OWED),
]


def command_line(program: Path, folder: Path, case: Case) -> list[str | Path]:
    words = (each for word in case.command.split() for each in ([name.replace("=", "=@/") for name in INPUTS.get(word, ())] or [word]))
    return [program, *(word.replace("@", str(folder)) for word in words), f"--config={folder}/gpuacct.yaml", f"--now={site.NOW}"]


def report_growth(case: str, small: Run, large: Run, right: bool) -> None:
    report(case, large, right, f"A tenth of it, in {small.megabytes:.0f} MB", small)


def workbenches(program: Path, folder: Path) -> None:
    results = {}
    for count in (1000, 10000):
        path = folder / f"workbenches-{count}.json"
        site.write(path, site.kubernetes_list(list(site.classroom(count // 2))))
        results[count] = run(3, program, "quota", "why", "class", "--config=/dev/null", f"--now={site.NOW}", path)
    right = all(result.output.count("Stopping workbench early") == count // 2 for count, result in results.items())
    report_growth("`quota why`, 10,000 workbenches", results[1000], results[10000], right)


def measure(program: Path, folder: Path) -> None:
    workbenches(program, folder)
    sites = {size: folder / f"mixed-{size}" for size in (SMALL, LARGE)}
    for size, path in sites.items():
        shutil.rmtree(path, ignore_errors=True)
        site.make(path, size)
    for case in CASES:
        results = {size: run(1, *command_line(program, path, case), status=case.status) for size, path in sites.items()}
        right = all(round(case.figure(result), 2) == case.each * size + case.once for size, result in results.items())
        name = " ".join(word for word in case.command.replace(LEDGER, "--ledger").split() if word not in INPUTS and word != "-ojson" and "@" not in word)
        report_growth(f"`{name}`, {LARGE:,} projects", results[SMALL], results[LARGE], right)
