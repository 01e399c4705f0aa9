"""The benchmark's inputs. Each generator returns the right answer, worked out as it writes."""

import json
import random
from pathlib import Path
from typing import Any

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
OCTOBER = 1759276800
MONTH = 31 * 86400


def captured(file: str, name: str) -> dict[str, Any]:
    items: list[dict[str, Any]] = json.loads((FIXTURES / "kubernetes" / file).read_text(encoding="utf-8"))["items"]
    return next(item for item in items if item["metadata"]["name"] == name)


def template(item: dict[str, Any]) -> str:
    """As kubectl indents an item of a list."""
    return "\n".join("        " + line for line in json.dumps(item, indent=4).splitlines())


def cluster(path: Path, nodes: int, pods: int) -> int:
    """Copies of a captured node and a captured pod of two containers. Returns the GPUs held: one pod in ten has one."""
    node = template(captured("nodes.json", "wrk-98"))
    pod = captured("pods.json", "trainingtest-0")
    del pod["metadata"]["ownerReferences"], pod["metadata"]["labels"]["notebook-name"], pod["metadata"]["uid"]
    with_gpu = template(pod).replace('gpu": "2"', 'gpu": "1"')
    for amounts in pod["spec"]["containers"][0]["resources"].values():
        del amounts["nvidia.com/gpu"]
    plain = template(pod)
    with path.open("w", encoding="utf-8") as file:
        file.write('{\n    "apiVersion": "v1",\n    "items": [\n')
        file.write(",\n".join(node.replace("wrk-98", f"wrk-{number}") for number in range(nodes)))
        for number in range(pods):
            text = (plain if number % 10 else with_gpu).replace("wrk-97", f"wrk-{number // 10 % nodes}")
            text = text.replace("trainingtest-0", f"pod-{number}").replace("kruizeoptimization-143c8e", f"project-{number % 997}")
            file.write(",\n" + text)
        file.write('\n    ],\n    "kind": "List"\n}\n')
    return (pods + 9) // 10


def sacct(path: Path, rows: int) -> int:
    """Jobs within October, in the columns that the manual recommends. Returns their GPU-seconds."""
    rng = random.Random(1)
    total = 0
    with path.open("w", encoding="utf-8") as file:
        file.write("JobID|JobIDRaw|Cluster|User|Account|Partition|State|Submit|Start|End|ElapsedRaw|Suspended|NodeList|AllocTRES|JobName\n")
        for job in range(1, rows + 1):
            bits = rng.getrandbits(64)
            user, node, gpus, cpus, length = bits % 900, (bits >> 10) % 1000, (bits >> 20) % 5, 1 + (bits >> 24) % 32, 1 + (bits >> 32) % 40000
            start = OCTOBER + job * (MONTH - 40000) // rows
            gres = f"gres/gpu:{('a100', 'v100')[node % 2]}={gpus},gres/gpu={gpus}," if gpus else ""
            file.write(
                f"{job}|{job}|hpc|user{user}|lab{user % 150}|gpu|COMPLETED|{start - 60}|{start}|{start + length}|{length}|00:00:00|"
                f"gpu{node:04}|billing={cpus},cpu={cpus},{gres}mem={cpus * 4}G,node=1|run-{job % 1000}\n"
            )
            total += gpus * length
    return total


def long_tables(path: Path, month: Path) -> None:
    """The month's configuration with 10,000 more hosts and 1,000 more outages, none of which changes its invoice."""
    hosts = "".join(f"  - {{match: 'rack{n}-{'*' if n % 2 else '[01-08]'}', product: T4}}\n" for n in range(10000))
    outages = "".join(
        f"  - {{from: 2025-10-{1 + n % 28:02}, until: 2025-10-{2 + n % 28:02}, nodes: 'rack{n}-*'}}\n" for n in range(1000)
    )
    path.write_text((month / "gpuacct.yaml").read_text(encoding="utf-8").replace("hosts:\n", "hosts:\n" + hosts) + outages, encoding="utf-8")
