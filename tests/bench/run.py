#!/usr/bin/env python3
"""Run each case beside its baseline, check its answer, and print a Markdown table. It needs jq, mawk and GNU time.

The inputs (6 GB) are made in FOLDER on the first run and kept. Each case runs several times, so the files come from the
page cache. The ledgers of the cases on closed months are made anew each time, by the program that is measured.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

import generate
from generate import DAY, HOUR

TOOLS = Path(__file__).resolve().parents[1] / "tools"
LOAD = "import json, sys\nfor name in sys.argv[1:]: json.load(open(name))"
JQ_SUM = '[.items[].spec.containers[]?.resources.requests["nvidia.com/gpu"] // "0" | tonumber] | add'
AWK_SUM = 'NR > 1 && (at = index($14, "gres/gpu=")) { total += substr($14, at + 9) * ($10 - $9) } END { printf "%.0f\\n", total }'


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def run(times: int, *command: str | Path) -> Run:
    runs: list[Run] = []
    for _ in range(times):
        # A child of this process would inherit its peak memory, which one of the small `time` does not.
        with tempfile.TemporaryFile() as output, tempfile.NamedTemporaryFile() as kibibytes:
            start = time.perf_counter()
            process = subprocess.run(["time", "-f%M", "-o", kibibytes.name, *command], stdout=output, stderr=subprocess.DEVNULL, check=False)
            seconds = time.perf_counter() - start
            if process.returncode != 0:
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


def make_month(path: Path, pods: int) -> str:
    subprocess.run([sys.executable, TOOLS / "make_month.py", path, "--pods", str(pods)], check=True)
    return (path / "expected.csv").read_text(encoding="utf-8")


def report(case: str, ours: Run, right: bool, baseline: str, theirs: Run) -> None:
    if not right:
        sys.exit(f"{case}: the answer is wrong")
    print(f"| {case} | {ours.seconds:.3f} s | {ours.megabytes:.0f} MB | {baseline} | {theirs.seconds:.3f} s | {theirs.seconds / ours.seconds:.2f} |", flush=True)


def total(result: Run, column: str) -> float:
    return float(sum(row[column] for row in json.loads(result.output)))


def invoices(program: Path, folder: Path, answers: dict[str, str]) -> None:
    month, large, ledger = folder / "month", folder / "large-month", folder / "ledger.db"
    files = sorted(month.glob("*.json"))
    size = sum(file.stat().st_size for file in files)

    generate.long_tables(folder / "long.yaml", month)
    ledger.unlink(missing_ok=True)
    run(1, program, "collect", "--config", os.devnull, "--ledger", ledger, month)
    first = f"`invoice`, 2,000 pods, {size / 1e6:.0f} MB"
    cases: dict[str, tuple[str, list[str | Path]]] = {
        first: ("month", [month / "gpuacct.yaml", month]),
        "The same on one thread": ("month", [month / "gpuacct.yaml", month, "--threads=1"]),
        "The same with 10,000 hosts and 1,000 outages": ("month", [folder / "long.yaml", *files]),
        "`invoice`, 20,000 pods": ("large-month", [large / "gpuacct.yaml", large]),
        f"2,000 pods from a ledger of {ledger.stat().st_size / size:.1%} the size": ("month", [month / "gpuacct.yaml", "--ledger", ledger]),
    }
    # They are compared with each other, so they take turns: a slow minute of the machine's falls on all of them.
    invoice: list[str | Path] = [program, "invoice", "--month=2025-10", "-ocsv", "--columns=project,item,hours,rate,cost", "--config"]
    rounds = [{case: run(1, *invoice, *arguments) for case, (_, arguments) in cases.items()} for _ in range(11)]
    middle = {case: sorted(each[case] for each in rounds)[len(rounds) // 2] for case in cases}
    for case, (answer, _) in cases.items():
        baseline = ("Python's `json.load`", run(2, sys.executable, "-c", LOAD, *files)) if case == first else ("The first case", middle[first])
        report(case, middle[case], all(each[case].output == answers[answer] for each in rounds), *baseline)


def others(program: Path, folder: Path, answers: dict[str, str]) -> None:
    def ours(*arguments: str | Path, times: int = 5) -> Run:
        return run(times, program, "--config", os.devnull, "-ojson", *arguments)

    cluster, sacct = folder / "cluster.json", folder / "sacct.txt"
    held, seconds = int(answers["cluster.json"]), int(answers["sacct.txt"])
    jq = run(1, "jq", JQ_SUM, cluster)
    for command, column in (("inventory", "allocated"), ("holders", "gpus")):
        result = ours(command, cluster)
        case = f"`{command}`, 5,000 nodes and 150,000 pods, {cluster.stat().st_size / 1e6:.0f} MB"
        report(case, result, total(result, column) == held == int(jq.output), "`jq` adding the requests", jq)
    mawk = run(2, "mawk", "-F|", AWK_SUM, sacct)
    result = ours("usage", "--month=2025-10", "--by=cluster", sacct)
    report("`usage`, 5 million sacct rows", result, round(total(result, "gpu_hours") * 3600) == seconds == int(mawk.output), "`mawk` adding the GPU-seconds", mawk)
    node = generate.FIXTURES / "kubernetes/node-wrk-98.json"
    result = ours("inventory", node, times=20)
    report("`inventory`, one node", result, total(result, "gpus") == 4, "`jq .`", run(20, "jq", ".", node))


def stamp(instant: int) -> str:
    return datetime.fromtimestamp(instant, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


class Books:
    """A Slurm site's ledger. A month is collected at 01:00 on the 2nd, or with `daily` every night, and closed at 06:00."""

    def __init__(self, program: Path, folder: Path, site: generate.SlurmSite, daily: bool) -> None:
        self.program, self.folder, self.site, self.daily = program, folder, site, daily
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        (folder / "gpuacct.yaml").write_text(site.CONFIG, encoding="utf-8")
        (folder / "nodes.txt").write_text(site.scontrol(), encoding="utf-8")
        self.ledger = folder / "ledger.db"

    def gpuacct(self, ledger: Path, now: int, *arguments: str) -> Run:
        return run(1, self.program, *arguments, "--config", self.folder / "gpuacct.yaml", "--ledger", ledger, f"--now={stamp(now)}")

    def collect(self, month: int) -> None:
        def keep(start: int, end: int, now: int, *period: str) -> None:
            (self.folder / "sacct.txt").write_text(self.site.sacct(start, end, now), encoding="utf-8")
            self.gpuacct(self.ledger, now, "collect", *period, f"hpc={self.folder}/sacct.txt", f"hpc={self.folder}/nodes.txt")

        start, end = generate.month_start(month), generate.month_start(month + 1)
        if not self.daily:
            keep(start, end, end + DAY + HOUR, f"--month={stamp(start)[:7]}")
            return
        for now in range(start + 2 * DAY + HOUR, end + 2 * DAY, DAY):
            since = max(now - 3 * DAY, generate.month_start(0))  # From where it stopped, and the two days before that.
            keep(since, now, now, f"--from={stamp(since)}", f"--until={stamp(now)}")

    def invoice(self, ledger: Path, month: int, *options: str) -> Run:
        name, now = stamp(generate.month_start(month))[:7], generate.month_start(month + 1) + DAY + 6 * HOUR
        result = self.gpuacct(ledger, now, "invoice", f"--month={name}", "-ocsv", "--no-headers", "--columns=project,item,cost", *options)
        if sorted(result.output.splitlines()) != self.site.invoice(month):
            sys.exit(f"{ledger}: the invoice for {name} is wrong")
        return result

    def invoice_on_copy(self, ledger: Path, month: int, *options: str) -> Run:
        """The copy is on the disk beforehand, or the closing's own sync would have to write all of it."""
        copy = self.folder / "copy.db"
        copy.unlink(missing_ok=True)
        shutil.copyfile(ledger, copy)
        with copy.open("rb") as file:
            os.fsync(file.fileno())
        return self.invoice(copy, month, *options)


def closed_months(program: Path, folder: Path, months: int) -> None:
    site = generate.SlurmSite(months + 1)
    for how in ("monthly", "daily"):
        books = Books(program, folder / f"collected-{how}", site, daily=how == "daily")
        books.collect(0)
        ledgers = {0: Path(shutil.copyfile(books.ledger, books.folder / "first.db")), months: books.ledger}
        for month in range(months):
            books.invoice(books.ledger, month, "--close")
            books.collect(month + 1)
        for command in ("invoice", "invoice --close"):
            options = command.split()[1:]
            rounds = [{month: books.invoice_on_copy(ledger, month, *options) for month, ledger in ledgers.items()} for _ in range(11)]
            first, last = (sorted(each[month] for each in rounds)[len(rounds) // 2] for month in ledgers)
            size = books.ledger.stat().st_size / 1e6
            report(f"`{command}` after {months} closed months, collected {how}, {size:.0f} MB", last, True, "The first month", first)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=("files", "closed-months"), help="run only the cases on large files, or only those on closed months")
    parser.add_argument("--months", type=int, default=36, help="how many months are closed before the one that is timed (default: 36)")
    args = parser.parse_args()
    if args.months < 1:
        parser.error("--months must be at least 1")
    args.folder.mkdir(parents=True, exist_ok=True)
    print("| Case | Time | Memory | Baseline | Its time | Times faster |\n|---|---:|---:|---|---:|---:|", flush=True)
    if args.only != "closed-months":
        makers: dict[str, Callable[[Path], object]] = {
            "cluster.json": lambda path: generate.cluster(path, 5000, 150000),
            "sacct.txt": lambda path: generate.sacct(path, 5_000_000),
            "month": lambda path: make_month(path, 2000),
            "large-month": lambda path: make_month(path, 20000),
        }
        answers = {name: made(args.folder / name, make) for name, make in makers.items()}
        invoices(args.program.resolve(), args.folder, answers)
        others(args.program.resolve(), args.folder, answers)
    if args.only != "files":
        closed_months(args.program.resolve(), args.folder, args.months)


if __name__ == "__main__":
    main()
