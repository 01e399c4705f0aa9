"""The benchmark's inputs. Each generator returns the right answer, worked out as it writes."""

import json
import random
from collections import Counter
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, NamedTuple

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
OCTOBER = 1759276800
HOUR = 3600
DAY = 86400
MONTH = 31 * DAY
SACCT_HEADER = "JobID|JobIDRaw|Cluster|User|Account|Partition|State|Submit|Start|End|ElapsedRaw|Suspended|NodeList|AllocTRES|JobName\n"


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


def as_yaml(value: object, indent: str) -> str:
    """What follows a key's colon or an item's dash, as kubectl writes it, but with every string in quotes."""
    if isinstance(value, dict) and value:
        return "".join(f"\n{indent}{json.dumps(key) if ':' in key else key}:{as_yaml(inner, indent + '  ')}" for key, inner in value.items())
    if isinstance(value, list) and value:
        return "".join(f"\n{indent[2:]}- {as_yaml(inner, indent).lstrip()}" for inner in value)
    return " " + json.dumps(value)


def cluster_yaml(path: Path, nodes: int, pods: int) -> int:
    """The same as `cluster`, in YAML. Its JSON stays beside it."""
    held = cluster(path.with_suffix(".json"), nodes, pods)
    path.write_text(as_yaml(json.loads(path.with_suffix(".json").read_text(encoding="utf-8")), "").lstrip() + "\n", encoding="utf-8")
    return held


def sacct(path: Path, rows: int) -> int:
    """Jobs within October, in the columns that the manual recommends. Returns their GPU-seconds."""
    rng = random.Random(1)
    total = 0
    with path.open("w", encoding="utf-8") as file:
        file.write(SACCT_HEADER)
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


def month_start(month: int) -> int:
    """Months count from 0, which is January 2022."""
    return int(datetime(2022 + month // 12, 1 + month % 12, 1, tzinfo=timezone.utc).timestamp())


class Job(NamedTuple):
    id: int
    project: int
    node: int
    gpus: int
    start: int
    end: int


class SlurmSite:
    """A cluster of 100 nodes and 100 projects that starts 15,000 jobs a month, from the month before the first."""

    JOBS, PROJECTS, NODES, CARDS = 15000, 100, 100, 8
    PRODUCTS = ("a100", "v100")
    CONFIG = "rates: [{product: A100, rate: 2}, {product: V100, rate: 1}]\n"

    def __init__(self, months: int) -> None:
        self.busy_until = [[0] * self.CARDS for _ in range(self.NODES)]
        self.months = {month: self.started_in(month) for month in range(-1, months + 1)}

    def place(self, first: int, gpus: int, start: int, end: int) -> int:
        """Takes cards on the first node from `first` on that has enough of them free."""
        for node in ((first + step) % self.NODES for step in range(self.NODES)):
            cards = self.busy_until[node]
            cards.sort()
            if cards[gpus - 1] <= start:
                cards[:gpus] = [end] * gpus
                return node
        raise RuntimeError("the cluster is full")

    def started_in(self, month: int) -> list[Job]:
        """Seven in ten last up to 4 hours, a quarter up to a day, and one in twenty up to a week."""
        rng = random.Random(month + 1)
        starts = sorted(rng.randrange(month_start(month), month_start(month + 1)) for _ in range(self.JOBS))
        lengths = rng.choices([(60, 4 * HOUR), (4 * HOUR, DAY), (DAY, 7 * DAY)], [70, 25, 5], k=self.JOBS)
        jobs = []
        for job, (start, length) in enumerate(zip(starts, lengths), 1 + (month + 1) * self.JOBS):
            gpus, end = rng.choice((1, 1, 1, 2, 4)), start + rng.randrange(*length)
            node = self.place(rng.randrange(self.NODES), gpus, start, end)
            jobs.append(Job(job, rng.randrange(self.PROJECTS), node, gpus, start, end))
        return jobs

    def running(self, start: int, end: int) -> list[Job]:
        near = (jobs for month, jobs in self.months.items() if month_start(month) < end and month_start(month + 1) + 7 * DAY > start)
        return [job for jobs in near for job in jobs if job.start < end and job.end > start]

    def scontrol(self) -> str:
        return "".join(
            f"NodeName=gpu{node:02} CPUTot=64 Gres=gpu:{self.PRODUCTS[node % 2]}:8 RealMemory=512000 State=MIXED Partitions=gpu "
            "CfgTRES=cpu=64,mem=500G,billing=64,gres/gpu=8 AllocTRES=\n"
            for node in range(self.NODES)
        )

    def sacct(self, start: int, end: int, now: int) -> str:
        """What sacct prints at `now` when it is asked about that time."""
        rows = [SACCT_HEADER]
        for job in self.running(start, end):
            state, ended = ("COMPLETED", str(job.end)) if job.end <= now else ("RUNNING", "Unknown")
            cpus = 8 * job.gpus
            rows.append(
                f"{job.id}|{job.id}|hpc|user{job.project}-{job.id % 5}|lab{job.project}|gpu|{state}|{job.start - 60}|{job.start}|{ended}|"
                f"{min(job.end, now) - job.start}|00:00:00|gpu{job.node:02}|billing={cpus},cpu={cpus},"
                f"gres/gpu:{self.PRODUCTS[job.node % 2]}={job.gpus},gres/gpu={job.gpus},mem={cpus * 4}G,node=1|run-{job.id % 1000}\n"
            )
        return "".join(rows)

    def invoice(self, month: int) -> list[str]:
        """Its lines as project,item,cost, sorted. Hours keep four decimals, and both roundings are half up."""
        start, end = month_start(month), month_start(month + 1)
        seconds: Counter[tuple[int, int]] = Counter()
        for job in self.running(start, end):
            seconds[job.project, job.node % 2] += job.gpus * (min(job.end, end) - max(job.start, start))
        lines = []
        for (project, product), held in seconds.items():
            cents = ((held * 10000 + HOUR // 2) // HOUR * (2, 1)[product] + 50) // 100
            lines.append(f"lab{project},{self.PRODUCTS[product].upper()},{cents // 100}.{cents % 100:02}")
        return sorted(lines)
