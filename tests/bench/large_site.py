#!/usr/bin/env python3
"""Write a composed site of 500 nodes and 5,000 holders, with nine whole cards free, into FOLDER.

| Cluster | Nodes | Cards | Holders | Whole cards free |
|---|---|---|---|---|
| hpc (Slurm) | gpu000 to gpu249 | 8 each: A100 on even nodes, V100 on odd ones | 1,995 jobs of one card | 3 A100 on gpu100, 2 V100 on gpu201 |
| prod (Kubernetes) | wrk-0 to wrk-149 | 8 H100 each | 1,196 pods of one card | 4 on wrk-77 |
| prod | wrk-150 to wrk-249 | 4 L4 each, every one time-sliced five ways | 1,809 pods of one replica | none |

Holder number N belongs to project N modulo 200. Project 0 and its pods have names of 63 characters. 300 jobs wait for
two A100s each. Every job has run since 1 October 2025, and sacct.txt has that month.
"""

import json
import sys
from pathlib import Path

from generate import MONTH, OCTOBER, SACCT_HEADER

LONG_PROJECT = "institute-for-computational-astrophysics-and-cosmology-research"
CONFIG = """input_timezone: UTC
rates: [{product: A100, rate: 2}, {product: V100, rate: 1}, {product: H100, rate: 4}, {product: L4, rate: 0.5}]
budgets: [{name: each, project: "*", amount: 15000, every: month}]
"""


def project(holder: int) -> str:
    return f"project-{holder % 200}" if holder % 200 else LONG_PROJECT


def write_slurm(folder: Path) -> None:
    nodes: list[str] = []
    jobs: list[str] = []
    history = [SACCT_HEADER]
    for number in range(250):
        node, card, held = f"gpu{number:03}", ("a100", "v100")[number % 2], {100: 5, 201: 6}.get(number, 8)
        nodes.append(f"{node}|gpu|gpu:{card}:8|gpu:{card}:{held}|mixed\n")
        for _ in range(held):
            job = len(jobs)
            tres = f"cpu=4,mem=16G,node=1,gres/gpu=1,gres/gpu:{card}=1"
            jobs.append(f"{job + 1}|train-{job}|user{job % 500}|{project(job)}|gpu|RUNNING|None|2025-10-01T00:00:00|{node}|{tres}\n")
            history.append(f"{job + 1}|{job + 1}|hpc|user{job % 500}|{project(job)}|gpu|COMPLETED|{OCTOBER}|{OCTOBER}|{OCTOBER + MONTH}|{MONTH}|00:00:00|{node}|{tres}|train\n")
    for job in range(9000, 9300):
        jobs.append(f"{job}|sweep-{job}|user{job % 500}|{project(job)}|gpu|PENDING|Resources|N/A||cpu=8,node=1,gres/gpu=2,gres/gpu:a100=2\n")
    (folder / "hpc/nodes.txt").write_text("NODELIST|PARTITION|GRES|GRES_USED|STATE\n" + "".join(nodes), encoding="utf-8")
    (folder / "hpc/jobs.txt").write_text("JOBID|NAME|USER|ACCOUNT|PARTITION|STATE|REASON|START_TIME|NODELIST|TRES_ALLOC\n" + "".join(jobs), encoding="utf-8")
    (folder / "sacct.txt").write_text("".join(history), encoding="utf-8")


def write_kubernetes(folder: Path) -> None:
    nodes: list[object] = []
    pods: list[object] = []
    for number in range(250):
        name = f"wrk-{number}"
        product, cards, replicas = ("NVIDIA-H100-80GB-HBM3", 8, 1) if number < 150 else ("NVIDIA-L4-SHARED", 4, 5)
        labels = {"nvidia.com/gpu.product": product, "nvidia.com/gpu.count": str(cards), "nvidia.com/gpu.replicas": str(replicas)}
        amounts = {"cpu": "128", "memory": "1Ti", "nvidia.com/gpu": str(cards * replicas)}
        status = {"capacity": amounts, "allocatable": amounts, "conditions": [{"type": "Ready", "status": "True"}]}
        nodes.append({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}, "status": status})
        for _ in range(min(4 if number == 77 else cards * replicas, 3005 - len(pods))):
            holder = 1995 + len(pods)
            pod = f"notebook-{holder}" if holder % 200 else f"notebook{holder}".ljust(63, "x")
            spec = {"nodeName": name, "containers": [{"name": "main", "resources": {"limits": {"nvidia.com/gpu": "1"}}}]}
            running = {"phase": "Running", "startTime": f"2025-10-{1 + holder % 28:02}T08:00:00Z"}
            pods.append({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": pod, "namespace": project(holder)}, "spec": spec, "status": running})
    for file, items in (("nodes.json", nodes), ("pods.json", pods)):
        (folder / "prod" / file).write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}), encoding="utf-8")


def write(folder: Path) -> None:
    for cluster in ("hpc", "prod"):
        (folder / cluster).mkdir(parents=True, exist_ok=True)
    (folder / "gpuacct.yaml").write_text(CONFIG, encoding="utf-8")
    write_slurm(folder)
    write_kubernetes(folder)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    write(Path(sys.argv[1]))
