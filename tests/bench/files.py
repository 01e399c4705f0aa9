"""Invoices from metrics, and the inventory of a large cluster."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import generate
from measure import Run, made, report, run, total

TOOLS = Path(__file__).resolve().parents[1] / "tools"
LOAD = "import json, sys\nfor name in sys.argv[1:]: json.load(open(name))"
JQ_SUM = '[.items[].spec.containers[]?.resources.requests["nvidia.com/gpu"] // "0" | tonumber] | add'


def make_month(path: Path, pods: int) -> str:
    subprocess.run([sys.executable, TOOLS / "make_month.py", path, "--pods", str(pods)], check=True)
    return (path / "expected.csv").read_text(encoding="utf-8")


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


def inventories(program: Path, folder: Path, answers: dict[str, str]) -> None:
    def ours(*arguments: str | Path, times: int = 5) -> Run:
        return run(times, program, "--config", os.devnull, "-ojson", *arguments)

    cluster = folder / "cluster.json"
    held = int(answers["cluster.json"])
    jq = run(1, "jq", JQ_SUM, cluster)
    for command, column in (("inventory", "allocated"), ("holders", "gpus")):
        result = ours(command, cluster)
        case = f"`{command}`, 5,000 nodes and 150,000 pods, {cluster.stat().st_size / 1e6:.0f} MB"
        report(case, result, total(result, column) == held == int(jq.output), "`jq` adding the requests", jq)
    node = generate.FIXTURES / "kubernetes/node-wrk-98.json"
    result = ours("inventory", node, times=20)
    report("`inventory`, one node", result, total(result, "gpus") == 4, "`jq .`", run(20, "jq", ".", node))


def measure(program: Path, folder: Path) -> None:
    makers: dict[str, Callable[[Path], object]] = {
        "cluster.json": lambda path: generate.cluster(path, 5000, 150000),
        "month": lambda path: make_month(path, 2000),
        "large-month": lambda path: make_month(path, 20000),
    }
    answers = {name: made(folder / name, make) for name, make in makers.items()}
    invoices(program, folder, answers)
    inventories(program, folder, answers)
