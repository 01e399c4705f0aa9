#!/usr/bin/env python3
"""Time the dashboard in Chromium on a site of 500 nodes and 5,000 holders, and print a Markdown table.

Each action is timed in the page until it is laid out, and each time the page's answer is checked. A busy machine
stretches that, so the CPU time of the page's thread is given too, which also has the painting. The exit status is 1 if
an action takes 100 ms or more by both measures. It needs chromium and chromedriver.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import large_site

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tools"))
from browser import Browser, opened  # noqa: E402

LIMIT_MS = 100
TYPE = 'Object.assign(byId("search"), {value: "%s"}).dispatchEvent(new Event("input", {bubbles: true}))'
SORT = 'document.querySelectorAll("#holders th button")[%d].click()'
PICK = 'Object.assign(byId("%s"), {value: "%s"}).dispatchEvent(new Event("input", {bubbles: true}))'
ROWS = 'texts("#holders .pager span")[0]'


class Timing(NamedTuple):
    action: str
    milliseconds: float
    slowest: float
    cpu_milliseconds: float

    def is_quick(self) -> bool:
        return min(self.milliseconds, self.cpu_milliseconds) < LIMIT_MS


@contextmanager
def served(program: Path, folder: Path) -> Iterator[str]:
    """The clock is stopped, and the interval so long that nothing is renewed but what is timed."""
    large_site.write(folder)
    (folder / "ledger.db").unlink(missing_ok=True)
    site = ["--config=gpuacct.yaml", "--ledger=ledger.db", "--now=2025-11-01", "--month=2025-10"]
    subprocess.run([program, "collect", "-q", *site, "hpc=sacct.txt", "hpc=hpc/nodes.txt"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    command: list[str | Path] = [program, "dashboard", "--listen=0", "--interval=1d", "--costs", *site, "hpc=hpc", "prod=prod"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(line for line in server.stderr or [] if "serving" in line).split()[-1]
        finally:
            server.terminate()


def thread_seconds(browser: Browser) -> float:
    metrics = browser.devtools("Performance.getMetrics")["metrics"]
    return float(next(each["value"] for each in metrics if each["name"] == "ThreadTime"))


def timed(browser: Browser, action: str, steps: Sequence[tuple[str, str, object]]) -> Timing:
    """Each step is what to do, an expression, and the value that this must then have. The medians count."""
    walls: list[float] = []
    cpus: list[float] = []
    for script, question, answer in steps:
        before = thread_seconds(browser)
        timing = f"""const start = performance.now(); await ({script}); document.body.offsetHeight;
            const taken = performance.now() - start; await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
            return taken;"""
        walls.append(browser.value(f"(async () => {{ {timing} }})()"))
        cpus.append(1000 * (thread_seconds(browser) - before))
        if (found := browser.value(question)) != answer:
            sys.exit(f"{action}: {question} is {found!r}, not {answer!r}")
    return Timing(action, statistics.median(walls), max(walls), statistics.median(cpus))


def time_actions(program: Path, folder: Path) -> list[Timing]:
    with served(program.resolve(), folder) as url, opened() as browser:
        browser.step("size", "1280 800")
        browser.step("open", url)
        browser.step("await", 'texts("#earned").length && texts("#held-total")[0].includes("3,552.8 GPUs")')
        browser.step("run", 'lastRenewal = Infinity, byId("holder-rows-show-more").click(), byId("holders").scrollIntoView()')
        browser.devtools("Performance.enable")
        first = 'texts("#holder-rows td:nth-child(%d)")[0]'
        # The rate makes a day of an H100 the dearest, and a fifth of an L4 the cheapest.
        sorts = timed(browser, "A sort", [(SORT % 5, first % 6, cost) for cost in ("96.00", "2.40") * 4])
        # All 3,005 pods are named notebook-N. Seven letters are typed after the sort, and then taken back.
        typed = [(TYPE % "otebook"[:length], ROWS, "1–50 of 3,005") for length in range(2, 8)]
        keys = timed(browser, "A key", [(TYPE % "o", f"{ROWS} != ''", True), *typed, (TYPE % "", ROWS, "1–50 of 5,000")])
        # Each project has 25 of the holders.
        picks = [(PICK % ("project", f"project-{number}"), ROWS, "1–25 of 25") for number in range(1, 8)]
        filters = timed(browser, "A filter", picks)
        browser.step("run", f'{PICK % ("project", "")}, {TYPE % "otebook"}')
        # Every row in view is marked as changed, so that the renewal has to go over all of them.
        renewal = '(lists.forEach((list) => list.shown.forEach((shown) => (shown[1] = ""))), renew())'
        renewals = timed(browser, "A renewal, with its request", [(renewal, f"[{ROWS}, isUnreachable]", ["1–50 of 3,005", False])] * 7)
        return [keys, sorts, filters, renewals]


def measure(program: Path, folder: Path) -> None:
    """Prints the table, and ends the program if an action is too slow."""
    timings = time_actions(program, folder / "page")
    print("\n| On the page of 500 nodes and 5,000 holders | Time | Slowest | The page's CPU time |\n|---|---:|---:|---:|")
    for action, milliseconds, slowest, cpu in timings:
        print(f"| {action} | {milliseconds:.0f} ms | {slowest:.0f} ms | {cpu:.0f} ms |", flush=True)
    if slow := [timing.action for timing in timings if not timing.is_quick()]:
        sys.exit(f"{LIMIT_MS} ms or more: {', '.join(slow)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(args.program, Path(folder))


if __name__ == "__main__":
    main()
