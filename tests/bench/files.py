"""Invoices from metrics, and the inventory of a large cluster."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import generate
from measure import Run, made, report, run, total

TOOLS = Path(__file__).resolve().parents[1] / "tools"
JQ_SUM = '[.items[].spec.containers[]?.resources.requests["nvidia.com/gpu"] // "0" | tonumber] | add'
CLIENT = """#!/bin/sh
case "$*" in *"get pods"*) cat {} ;; *) echo '{{"apiVersion": "v1", "kind": "List", "items": []}}' ;; esac
"""
DUCKDB_SUM = """select sum(sample[2]::double) from (select unnest(series.values) as sample from (select unnest(gpu_metrics) as series from
read_json('{}/*.json', maximum_object_size = 100000000, columns = {{gpu_metrics: 'STRUCT("values" VARCHAR[][])[]'}})))"""
SUM = "import json, sys\nprint(sum(float(value) for name in sys.argv[1:] for series in json.load(open(name))['gpu_metrics'] for _, value in series['values']))"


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
    python, duckdb = run(1, sys.executable, "-c", SUM, *files), run(2, "duckdb", "-csv", "-noheader", "-c", DUCKDB_SUM.format(month))
    if float(python.output) != float(duckdb.output):
        sys.exit("Python and DuckDB differ on the sum of the GPU samples")
    baselines = [("Python adding the GPU samples", python), ("DuckDB adding the GPU samples", duckdb), ("`wc -l`", run(11, "wc", "-l", *files))]
    for case, (answer, _) in cases.items():
        for baseline in baselines if case == first else [("The first case", middle[first])]:
            report(case, middle[case], all(each[case].output == answers[answer] for each in rounds), *baseline)


def inventories(program: Path, folder: Path, answers: dict[str, str]) -> None:
    def ours(*arguments: str | Path, times: int = 5) -> Run:
        return run(times, program, "--config", os.devnull, "-ojson", *arguments)

    cluster = folder / "cluster.json"
    held = int(answers["cluster.json"])
    jq = run(1, "jq", JQ_SUM, cluster)
    result = ours("inventory", cluster)
    case = f"`inventory`, 5,000 nodes and 150,000 pods, {cluster.stat().st_size / 1e6:.0f} MB"
    report(case, result, total(result, "allocated") == held == int(jq.output), "`jq` adding the requests", jq)

    def piped(file: Path, *command: str | Path, times: int = 5) -> Run:
        """Its memory is that of the larger process."""
        return run(times, "sh", "-c", 'cat "$0" | "$@"', file, *command)

    lines = piped(cluster, "wc", "-l")
    for command, column in (("inventory", "allocated"), ("holders", "gpus")):
        result = piped(cluster, program, "--config", os.devnull, "-ojson", command)
        report(f"`{command}` of that from a pipe", result, total(result, column) == held, "`cat \\| wc -l`", lines)
    packed = folder / "cluster.json.gz"
    result = ours("inventory", packed, times=3)
    report("`inventory` of that from gzip", result, total(result, "allocated") == held, "`gzip -t`", run(1, "gzip", "-t", packed))
    client, config = folder / "client", folder / "live.yaml"
    client.write_text(CLIENT.format(shlex.quote(str(cluster))), encoding="utf-8")
    client.chmod(0o755)
    config.write_text(f"sources: [{{name: live, platform: kubernetes, client: {json.dumps(str(client))}}}]\n", encoding="utf-8")
    result = run(3, program, "--config", config, "-ojson", "inventory", "--source=live")
    report("`inventory` of that from a stand-in for `oc`", result, total(result, "allocated") == held, "`cat \\| wc -l`", lines)

    yaml = folder / "small-cluster.yaml"
    result = piped(yaml, program, "--config", os.devnull, "-ojson", "inventory", times=3)
    is_right = total(result, "allocated") == int(answers[yaml.name])
    report(f"`inventory` of {yaml.stat().st_size / 1e6:.0f} MB of YAML from a pipe", result, is_right, "The same objects in JSON", ours("inventory", yaml.with_suffix(".json")))
    node = generate.FIXTURES / "kubernetes/node-wrk-98.json"
    result = ours("inventory", node, times=20)
    report("`inventory`, one node", result, total(result, "gpus") == 4, "`jq .`", run(20, "jq", ".", node))


def measure(program: Path, folder: Path) -> None:
    makers: dict[str, Callable[[Path], object]] = {
        "cluster.json": lambda path: generate.cluster(path, 5000, 150000),
        "cluster.json.gz": lambda _: run(1, "gzip", "--keep", "--force", folder / "cluster.json").output,
        "small-cluster.yaml": lambda path: generate.cluster_yaml(path, 700, 21000),
        "month": lambda path: make_month(path, 2000),
        "large-month": lambda path: make_month(path, 20000),
    }
    answers = {name: made(folder / name, make) for name, make in makers.items()}
    invoices(program, folder, answers)
    inventories(program, folder, answers)
