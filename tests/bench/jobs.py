"""Millions of Slurm jobs: adding them up, collecting them and explaining them."""

import csv
import io
import os
from collections.abc import Callable
from pathlib import Path

import generate
from generate import HOUR
from measure import Run, made, report, run, total

AWK_SUM = 'NR > 1 && (at = index($14, "gres/gpu=")) { total += substr($14, at + 9) * ($10 - $9) } END { printf "%.0f\\n", total }'
DUCKDB_SUM = """SELECT Account, sum(try_cast(regexp_extract(AllocTRES, 'gres/gpu=([0-9]+)', 1) AS INTEGER) * ("End" - Start))
FROM read_csv('{}', delim = '|') GROUP BY Account"""
MONTH = "--month=2025-10"


def in_turns(rounds: int, *cases: Callable[[], Run]) -> list[Run]:
    """The median of each. They take turns, so that a slow minute of the machine's falls on all of them."""
    results = [[case() for case in cases] for _ in range(rounds)]
    return [sorted(own)[rounds // 2] for own in zip(*results)]


def table(result: Run) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(result.output)))


def usage(program: Path, sacct: Path, seconds: int) -> None:
    ours, duckdb, mawk = in_turns(
        5,
        lambda: run(1, program, "usage", "--config", os.devnull, "-ocsv", MONTH, "--by=project", sacct),
        lambda: run(1, "duckdb", "-list", "-noheader", "-c", DUCKDB_SUM.format(sacct)),
        lambda: run(1, "mawk", "-F|", AWK_SUM, sacct),
    )
    by_account = {row["project"]: round(float(row["gpu_hours"]) * HOUR) for row in table(ours)}
    theirs = {account: int(held) for account, held in (line.split("|") for line in duckdb.output.splitlines())}
    right = by_account == theirs and sum(by_account.values()) == seconds == int(mawk.output)
    report("`usage`, 5 million sacct rows", ours, right, f"DuckDB adding GPU-seconds by account, in {duckdb.megabytes:.0f} MB", duckdb)
    report("The same", ours, right, "`mawk` adding all GPU-seconds", mawk)


def collect(program: Path, sacct: Path, seconds: int) -> None:
    ledger, imported = sacct.with_name("jobs-ledger.db"), sacct.with_name("jobs-imported.db")

    def anew(database: Path, *command: str | Path) -> Run:
        database.unlink(missing_ok=True)
        return run(1, *command)

    options: list[str | Path] = ["--config", os.devnull, "--ledger", ledger, MONTH]
    ours, sqlite = in_turns(
        5,
        lambda: anew(ledger, program, "collect", *options, sacct),
        lambda: anew(imported, "sqlite3", "-separator", "|", imported, f".import '{sacct}' jobs"),
    )
    stored = run(1, program, "usage", *options, "-ojson", "--by=cluster")
    right = round(total(stored, "gpu_hours") * HOUR) == seconds and run(1, "sqlite3", imported, "SELECT count(*) FROM jobs").output == "1000000\n"
    share = ledger.stat().st_size / sacct.stat().st_size
    report(f"`collect`, a million sacct rows, into a ledger of {share:.0%} the size", ours, right, "`sqlite3 .import`", sqlite)


def explain(program: Path, sacct: Path, seconds: int) -> None:
    config = sacct.with_name("jobs.yaml")
    config.write_text(generate.SlurmSite.CONFIG, encoding="utf-8")
    options: list[str | Path] = ["--config", config, "-ocsv", MONTH, sacct]
    ours, invoice = in_turns(3, lambda: run(1, program, "explain", *options), lambda: run(1, program, "invoice", *options))

    def millionths(result: Run) -> int:
        return sum(round(float(row["hours"]) * 1e6) for row in csv.DictReader(io.StringIO(result.output)))

    # Each line of the invoice is rounded to four decimals.
    right = millionths(ours) == millionths(invoice) and abs(millionths(invoice) - seconds * 1e6 / HOUR) <= 50 * len(table(invoice))
    report("`explain -o csv` of those", ours, right, f"`invoice`, in {invoice.megabytes:.0f} MB", invoice)


def measure(program: Path, folder: Path) -> None:
    large, small = folder / "sacct.txt", folder / "sacct-million.txt"
    usage(program, large, int(made(large, lambda path: generate.sacct(path, 5_000_000))))
    seconds = int(made(small, lambda path: generate.sacct(path, 1_000_000)))
    collect(program, small, seconds)
    explain(program, small, seconds)
