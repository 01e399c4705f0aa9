"""A month's invoice after years of closed months. The ledgers are made anew each time, by the program that is measured."""

import os
import shutil
import sys
from datetime import datetime, timezone
from pathlib import Path

import generate
from generate import DAY, HOUR
from measure import Run, report, run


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


def measure(program: Path, folder: Path, months: int) -> None:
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
