"""Small healthy sites, each with the answer that follows from how it was made."""

import json
import random
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timezone
from fractions import Fraction
from typing import Any

HOUR = 3600
DAY = 24 * HOUR
START = 1759276800  # 2025-10-01
PROJECTS = ["biology", "physics", "vision"]
RATES = {"A100": 2, "T4": 1, "MI210": 3}
Json = dict[str, Any]


@dataclass
class Site:
    files: dict[str, str]
    config: Json
    command: list[str]
    key: str  # The column by which rows are added up.
    answer: dict[tuple[str, str], Fraction]  # By the value of `key`, and the column.


@dataclass
class Host:
    name: str
    product: str
    cards: int
    units_per_card: int
    resource: str
    labels: dict[str, str]

    @property
    def units(self) -> int:
        return self.cards * self.units_per_card


def nvidia(name: str, product: str, label: str, cards: int, replicas: int) -> Host:
    labels = {"nvidia.com/gpu.product": label + ("-SHARED" if replicas > 1 else ""), "nvidia.com/gpu.count": str(cards),
              "nvidia.com/gpu.replicas": str(replicas), "nvidia.com/gpu.present": "true"}
    return Host(name, product, cards, replicas, "nvidia.com/gpu", labels)


def kubernetes_hosts() -> list[Host]:
    amd = {"amd.com/gpu.device-id": "740f", "beta.amd.com/gpu.device-id.740f": "2", "amd.com/gpu.vram": "64G"}
    return [nvidia("a1", "A100", "NVIDIA-A100-SXM4-40GB", 4, 1), nvidia("a2", "A100", "NVIDIA-A100-SXM4-40GB", 4, 1),
            nvidia("t1", "T4", "Tesla-T4", 2, 4), Host("m1", "MI210", 2, 1, "amd.com/gpu", amd)]


def config_of(hosts: list[Host]) -> Json:
    return {"rates": [{"product": product, "rate": rate} for product, rate in RATES.items()],
            "hosts": [{"match": host.name, "product": host.product, "gpus": host.cards} for host in hosts]}


def listing(items: list[Json]) -> str:
    return json.dumps({"apiVersion": "v1", "items": items, "kind": "List"}, indent=1) + "\n"


def kubernetes_now(rng: random.Random) -> Site:
    hosts = kubernetes_hosts()
    nodes, pods = [], []
    used: Counter[tuple[str, str]] = Counter()
    answer: dict[tuple[str, str], Fraction] = {}
    for host in hosts:
        capacity = {"cpu": "64", host.resource: str(host.units)}
        nodes.append({"kind": "Node", "metadata": {"name": host.name, "labels": host.labels},
                      "status": {"capacity": capacity, "allocatable": capacity}})
        held = rng.randint(0, host.units)
        answer[host.name, "gpus"] = Fraction(host.cards)
        answer[host.name, "allocated"] = Fraction(held, host.units_per_card)
        for number in range(held):
            project = rng.choice(PROJECTS)
            used[project, host.resource] += 1
            limits = {host.resource: "1"}
            pods.append({"kind": "Pod", "metadata": {"name": f"{host.name}-{number}", "namespace": project},
                         "spec": {"nodeName": host.name, "containers": [{"resources": {"limits": limits, "requests": limits}}]},
                         "status": {"phase": "Running"}})
    pods.append({"kind": "Pod", "metadata": {"name": "dns", "namespace": "system"}, "spec": {"nodeName": "a1", "containers": [{}]}})
    resources = sorted({host.resource for host in hosts})
    quotas = [{"kind": "ResourceQuota", "metadata": {"name": "gpus", "namespace": project},
               "status": {"hard": {f"requests.{name}": "16" for name in resources},
                          "used": {f"requests.{name}": str(used[project, name]) for name in resources}}}
              for project in PROJECTS]
    files = {"nodes.json": listing(nodes), "pods.json": listing(pods), "quotas.json": listing(quotas)}
    return Site(files, config_of(hosts), ["inventory"], "node", answer)


def reply(series: list[tuple[Json, int, int, int]], days: range) -> str:
    """Each series has its labels, its value, and the hours of its first sample and after its last."""
    result = []
    for labels, value, first, end in series:
        hours = range(max(first, 24 * days.start), min(end, 24 * days.stop))
        if hours:
            result.append({"metric": labels, "values": [[START + HOUR * hour, str(value)] for hour in hours]})
    return json.dumps({"status": "success", "data": {"resultType": "matrix", "result": result}}) + "\n"


def respelled(name: str) -> str:
    return "".join(letter if letter.isalnum() else "_" for letter in name)


def metrics(rng: random.Random) -> Site:
    hosts, hours = kubernetes_hosts(), 24 * 9
    requests: list[tuple[Json, int, int, int]] = []
    nodes: list[tuple[Json, int, int, int]] = []
    answer = {(project, "cost"): Fraction() for project in PROJECTS}

    def ask(project: str, pod: str, node: str, resource: str, amount: int, first: int, end: int) -> None:
        labels = {"__name__": "kube_pod_resource_request", "namespace": project, "pod": pod, "node": node, "resource": resource}
        requests.append((labels, amount, first, end))

    ask("system", "dns", "a1", "cpu", 1, 0, hours)
    ask("monitoring", "prometheus", "a2", "cpu", 2, 0, hours)
    for host in hosts:
        labels = {f"label_{respelled(key)}": value for key, value in host.labels.items()}
        nodes.append(({"__name__": "kube_node_labels", "node": host.name} | labels, 1, 0, hours))
        nodes.append(({"__name__": "kube_node_status_capacity", "node": host.name, "resource": respelled(host.resource)},
                      host.units, 0, hours))
        for number in range(2):
            project, first = rng.choice(PROJECTS), rng.randrange(hours - 24)
            end = min(hours, first + 4 * rng.randint(2, 30))
            ask(project, f"{host.name}-{number}", host.name, "cpu", 4, first, end)
            ask(project, f"{host.name}-{number}", host.name, host.resource, 1, first, end)
            answer[project, "cost"] += Fraction((end - first) * RATES[host.product], host.units_per_card)
    files = {f"requests-{first}.json": reply(requests, range(first, first + 3)) for first in (0, 3, 6)}
    files["nodes.json"] = reply(nodes, range(9))
    return Site(files, config_of(hosts), ["invoice", "--from", "2025-10-01", "--until", "2025-10-10"], "project", answer)


def slurm_node(name: str, product: str, used: int) -> str:
    kind = product.lower()
    return (f"NodeName={name} CPUAlloc={used} CPUTot=16 Gres=gpu:{kind}:4 GresUsed=gpu:{kind}:{used}(IDX:N/A) "
            f"State={'MIXED' if used else 'IDLE'} Partitions=gpu CfgTRES=cpu=16,gres/gpu=4,gres/gpu:{kind}=4 "
            f"AllocTRES={f'gres/gpu={used}' if used else ''} CapWatts=n/a CurrentWatts=0 AveWatts=0\n")


SLURM_NODES = {"g1": "A100", "g2": "A100", "g3": "T4"}


def slurm_now(rng: random.Random) -> Site:
    answer = {(project, "gpus"): Fraction() for project in PROJECTS}
    nodes, jobs = "", ["JOBID|ACCOUNT|USER|STATE|PARTITION|NODELIST|START_TIME|TRES_ALLOC|\n"]
    for name, product in SLURM_NODES.items():
        sizes = [rng.randint(1, 2) for _ in range(2)]
        nodes += slurm_node(name, product, sum(sizes))
        for size in sizes:
            project = rng.choice(PROJECTS)
            answer[project, "gpus"] += size
            jobs.append(f"{len(jobs)}|{project}|ann|RUNNING|gpu|{name}|2025-10-01T00:00:00|"
                        f"cpu=1,node=1,gres/gpu={size},gres/gpu:{product.lower()}={size}|\n")
    return Site({"nodes.txt": nodes, "squeue.txt": "".join(jobs)}, {}, ["holders"], "project", answer)


def sreport(seconds: dict[str, int], days: int) -> str:
    last = datetime.fromtimestamp(START + days * DAY - 1, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S")
    rule = "-" * 80
    rows = [f"hpc|root|||gres/gpu|{sum(seconds.values())}"]
    for project, used in seconds.items():
        rows += [f"hpc|{project}|||gres/gpu|{used}", f"hpc|{project}|ann||gres/gpu|{used}"]
    return "\n".join([rule, f"Cluster/Account/User Utilization 2025-10-01T00:00:00 - {last} ({days * DAY} secs)",
                      "Usage reported in TRES Seconds", rule, "Cluster|Account|Login|Proper Name|TRES Name|Used", *rows, ""])


def slurm_history(rng: random.Random) -> Site:
    days = 14
    header = "JobID|Cluster|User|Account|Partition|State|Submit|Start|End|ElapsedRaw|Suspended|NodeList|AllocTRES\n"
    files = {"week-0.txt": header, "week-1.txt": header}
    answer = {(project, "cost"): Fraction() for project in PROJECTS}
    seconds = dict.fromkeys(PROJECTS, 0)
    number = 0
    for day in range(days):
        for name, product in SLURM_NODES.items():
            project, gpus, hours = rng.choice(PROJECTS), rng.randint(1, 4), rng.randint(1, 12)
            start, number = START + day * DAY + rng.randrange(12) * HOUR, number + 1
            files[f"week-{day // 7}.txt"] += (
                f"{number}|hpc|ann|{project}|gpu|COMPLETED|{start}|{start}|{start + hours * HOUR}|{hours * HOUR}|00:00:00|"
                f"{name}|cpu=1,gres/gpu:{product.lower()}={gpus},gres/gpu={gpus},node=1\n")
            answer[project, "cost"] += gpus * hours * RATES[product]
            seconds[project] += gpus * hours * HOUR
    files["sreport.txt"] = sreport(seconds, days)
    files["nodes.txt"] = "".join(slurm_node(name, product, 0) for name, product in SLURM_NODES.items())
    return Site(files, {"rates": config_of([])["rates"]}, ["invoice", "--from", "2025-10-01", "--until", "2025-10-15"],
                "project", answer)
