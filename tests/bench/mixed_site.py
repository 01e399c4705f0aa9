"""A site on every platform, in which everything grows with the number of projects. All of it is composed.

Each project has, in October 2025:

| Cluster | Owns | Held through the month | Holds now |
|---|---|---|---|
| `prod`, Kubernetes | a node of 4 A100, a full quota and a queue | one card, with readings | that card; a workbench waits |
| `hpc`, Slurm | a node of 4 V100, an account and a QOS | one card for 10 hours a day | 2 cards on 2 nodes; a job waits |
| `cloud`, OpenStack | a host with one A100 | that card | that card |
| `gce`, Compute Engine | a machine with one V100, and a quota | | that card |

It also has two payers, a credit, a budget and a fee. One more project, `class`, has a running and a blocked workbench for
each of the others.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from generate import DAY, HOUR, MONTH, OCTOBER, SACCT_HEADER

Object = dict[str, Any]

NOW = "2025-11-01T00:30:00Z"
SINCE = "2025-10-01T00:00:00Z"
A100 = "NVIDIA-A100-SXM4-40GB"
GPU = "nvidia.com/gpu"
KUEUE = "kueue.x-k8s.io/v1beta1"

# What each project comes to.
CARDS, CARDS_HELD = 4 + 4 + 1 + 1, 1 + 1 + 2 + 1 + 1
A100_HOURS, V100_HOURS = 2 * 744, 31 * 10
FEE, CREDIT = 10, 100
USAGE_COST = 2 * A100_HOURS + V100_HOURS


def write(path: Path, content: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")


def uuid(kind: int, number: int) -> str:
    return f"{kind:08x}-0000-4000-8000-{number:012x}"


def pod_spec() -> Object:
    return {"containers": [{"name": "main", "resources": {"limits": {GPU: "1"}, "requests": {"cpu": "2", "memory": "8Gi", GPU: "1"}}}]}


def item(version: str, kind: str, name: str, namespace: str = "", labels: Object | None = None, **parts: Object) -> Object:
    metadata: Object = {"name": name, "labels": labels or {}, "creationTimestamp": SINCE} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": version, "kind": kind, "metadata": metadata, **parts}


def node(number: int) -> Object:
    offers = {"cpu": "64", "memory": "512Gi", GPU: "4"}
    status = {"capacity": offers, "allocatable": offers, "conditions": [{"type": "Ready", "status": "True"}]}
    return item("v1", "Node", f"k{number}", labels={f"{GPU}.product": A100, f"{GPU}.count": "4"}, spec={}, status=status)


def pod(project: str, name: str, host: int, labels: Object | None = None) -> Object:
    return item("v1", "Pod", name, project, labels, spec=pod_spec() | {"nodeName": f"k{host}"}, status={"phase": "Running", "startTime": SINCE})


def workbench(project: str, name: str) -> Object:
    return item("kubeflow.org/v1", "Notebook", name, project, spec={"template": {"spec": pod_spec()}})


def full_quota(project: str, gpus: int) -> Object:
    amounts = {f"requests.{GPU}": str(gpus)}
    return item("v1", "ResourceQuota", "gpus", project, spec={"hard": amounts}, status={"hard": amounts, "used": amounts})


def classroom(running: int) -> Iterator[Object]:
    """So many workbenches run and fill the quota, and as many are blocked by it."""
    yield full_quota("class", running)
    for number in range(running):
        yield node(number)
        own = pod("class", f"early{number}-0", number, {"notebook-name": f"early{number}"})
        own["metadata"]["ownerReferences"] = [{"apiVersion": "apps/v1", "kind": "StatefulSet", "name": f"early{number}", "controller": True}]
        yield own
        yield workbench("class", f"early{number}")
        yield workbench("class", f"late{number}")


def kubernetes_list(items: list[Object]) -> Object:
    return {"apiVersion": "v1", "kind": "List", "items": items}


def kubernetes(folder: Path, projects: list[str]) -> None:
    items = [*classroom(len(projects)), item(KUEUE, "ResourceFlavor", "a100", spec={"nodeLabels": {f"{GPU}.product": A100}})]
    for number, project in enumerate(projects):
        groups = [{"coveredResources": [GPU], "flavors": [{"name": "a100", "resources": [{"name": GPU, "nominalQuota": "2"}]}]}]
        reserved = [{"name": "a100", "resources": [{"name": GPU, "total": "0"}]}]
        items += [
            pod(project, "train", number),
            full_quota(project, 1),
            workbench(project, "notes"),
            item(KUEUE, "ClusterQueue", project, spec={"cohort": "all", "resourceGroups": groups}, status={"flavorsReservation": reserved}),
            item(KUEUE, "LocalQueue", "main", project, spec={"clusterQueue": project}),
        ]
    write(folder / "now/prod/objects.json", kubernetes_list(items))

    def series(resource: str, value: str) -> list[Object]:
        values = [[at, value] for at in range(OCTOBER, OCTOBER + MONTH, 12 * HOUR)]
        labels = {"pod": "train", "resource": resource} | ({"label_nvidia_com_gpu_product": A100} if resource == GPU else {})
        return [{"metric": labels | {"namespace": project, "node": f"k{number}"}, "values": values} for number, project in enumerate(projects)]

    period = {"start_date": "2025-10-01", "end_date": "2025-10-31", "interval_minutes": 720, "cluster_name": "prod"}
    metrics = {"cpu_metrics": series("cpu", "2"), "memory_metrics": series("memory", str(8 << 30)), "gpu_metrics": series(GPU, "1")}
    write(folder / "history/prod/requests.json", period | metrics)

    for gauge, value in (("DCGM_FI_DEV_GPU_UTIL", "5"), ("DCGM_FI_DEV_FB_USED", "2000")):
        values = [[at, value] for at in range(OCTOBER + MONTH - 6 * HOUR, OCTOBER + MONTH, 300)]
        card = {"__name__": gauge, "gpu": "0", "modelName": "NVIDIA A100-SXM4-40GB", "exported_pod": "train"}
        result = [
            {"metric": card | {"Hostname": f"k{number}", "UUID": f"GPU-{uuid(1, number)}", "exported_namespace": project}, "values": values}
            for number, project in enumerate(projects)
        ]
        write(folder / f"readings/{gauge}.json", {"status": "success", "data": {"resultType": "matrix", "result": result}})


def slurm(folder: Path, projects: list[str]) -> None:
    nodes = ""
    queue = "JOBID|USER|ACCOUNT|QOS|STATE|NODES|NODELIST|TRES_PER_NODE|TRES_ALLOC\n"
    accounts = "Cluster|Account|User|Partition|ParentName|GrpTRES|QOS\nhpc|root|||||normal\nhpc|science|||root|gres/gpu=1000000|normal\n"
    qos = "Name|Priority|GrpTRES|MaxTRESPU\nnormal|0||\n"
    totals = f"{'-' * 80}\nCluster/Account/User Utilization 2025-10-01T00:00:00 - 2025-10-31T23:59:59 ({MONTH} secs)\n"
    totals += f"Usage reported in TRES Seconds\n{'-' * 80}\nCluster|Account|Login|Proper Name|TRES Name|Used\n"
    totals += f"hpc|root|||gres/gpu|{len(projects) * V100_HOURS * HOUR}\n"
    for number, project in enumerate(projects):
        user, job = f"user{number}", 10_000_000 + 2 * number
        nodes += (
            f"NodeName=s{number} CPUTot=64 Gres=gpu:v100:4 RealMemory=512000 State=MIXED Partitions=gpu "
            "CfgTRES=cpu=64,mem=500G,gres/gpu=4 AllocTRES=cpu=2,gres/gpu=2\n"
        )
        queue += f"{job}|{user}|{project}|{project}|RUNNING|2|s{number},s{(number + 1) % len(projects)}|N/A|cpu=2,node=2,gres/gpu=2\n"
        queue += f"{job + 1}|{user}|{project}|{project}|PENDING|1||gres:gpu:v100:1|cpu=1,node=1,gres/gpu=1,gres/gpu:v100=1\n"
        accounts += f"hpc|{project}|||science|gres/gpu=2|{project}\nhpc|{project}|{user}||||{project}\n"
        qos += f"{project}|0|gres/gpu=8|gres/gpu=4\n"
        totals += f"hpc|{project}|||gres/gpu|{V100_HOURS * HOUR}\nhpc|{project}|{user}||gres/gpu|{V100_HOURS * HOUR}\n"
    jobs = [SACCT_HEADER]
    for day in range(31):
        for number, project in enumerate(projects):
            job, start = len(jobs), OCTOBER + day * DAY + number * 13 * HOUR // len(projects)
            jobs.append(
                f"{job}|{job}|hpc|user{number}|{project}|gpu|COMPLETED|{start}|{start}|{start + 10 * HOUR}|{10 * HOUR}|00:00:00|s{number}|"
                "cpu=1,gres/gpu:v100=1,gres/gpu=1,mem=4G,node=1|run\n"
            )
    for name, text in (("nodes", nodes), ("queue", queue), ("accounts", accounts), ("qos", qos)):
        write(folder / f"now/hpc/{name}.txt", text)
    for name, text in (("nodes", nodes), ("jobs", "".join(jobs)), ("totals", totals)):
        write(folder / f"history/hpc/{name}.txt", text)


def openstack(folder: Path, projects: list[str]) -> None:
    lists: dict[str, list[Object]] = {name: [] for name in ("projects", "hypervisors", "servers", "events")}
    lists["flavors"] = [{"ID": uuid(2, 0), "Name": "gpu", "RAM": 8192, "VCPUs": 4, "Properties": {"pci_passthrough:alias": "A100-SXM4:1"}}]
    for number, project in enumerate(projects):
        server, owner, host = uuid(3, number), f"{number + 1:032x}", f"nova{number}"
        lists["projects"].append({"ID": owner, "Name": project})
        lists["hypervisors"].append({"ID": uuid(4, number), "Hypervisor Hostname": host, "Hypervisor Type": "QEMU", "State": "up"})
        lists["servers"].append({"ID": server, "Name": f"vm{number}", "Status": "ACTIVE", "Flavor": "gpu", "Host": host, "Project ID": owner, "Created At": SINCE})
        lists["events"].append({"Request ID": f"req-{uuid(5, number)}", "Server ID": server, "Action": "create", "Start Time": SINCE[:-1] + ".000000"})
    for name, rows in lists.items():
        write(folder / f"cloud/{name}.json", rows)


def compute_engine(folder: Path, projects: list[str]) -> None:
    machines, regions = [], []
    for number, project in enumerate(projects):
        home = f"https://www.googleapis.com/compute/v1/projects/{project}"
        zone = f"{home}/zones/us-central1-a"
        machines.append(
            {"kind": "compute#instance", "id": str(number + 1), "name": f"g{number}", "status": "RUNNING", "zone": zone, "selfLink": f"{zone}/instances/g{number}"}
            | {"creationTimestamp": SINCE, "lastStartTimestamp": SINCE, "machineType": f"{zone}/machineTypes/n1-standard-8"}
            | {"guestAccelerators": [{"acceleratorCount": 1, "acceleratorType": f"{zone}/acceleratorTypes/nvidia-tesla-v100"}]}
        )
        quotas = [{"metric": "NVIDIA_V100_GPUS", "limit": 4, "usage": 1}]
        regions.append({"kind": "compute#region", "name": "us-central1", "selfLink": f"{home}/regions/us-central1", "quotas": quotas})
    write(folder / "now/gce/instances.json", machines)
    write(folder / "now/gce/regions.json", regions)


def configuration(folder: Path, projects: list[str]) -> None:
    """The long tables are CSV files, as a site of this size would keep them."""
    tables = {
        "hosts": "match,product,gpus\nnova{number},A100-SXM4-40GB,1\n",
        "projects": "project,pi,cost_code,share\n{project},pi{number}@example.edu,A-{number},60%\n{project},pi{number}@example.edu,B-{number},40%\n",
        "charges": f"month,project,item,amount\n2025-10,{{project}},storage,{FEE}\n",
        "credits": f"name,project,amount,from\ngrant{{number}},{{project}},{CREDIT},2025-10-01\n",
        "budgets": "name,project,amount,every\nbudget{number},{project},10000,month\n",
    }
    for name, text in tables.items():
        header, rows = text.split("\n", 1)
        write(folder / f"{name}.csv", header + "\n" + "".join(rows.format(number=number, project=project) for number, project in enumerate(projects)))
    rates = "rates: [{product: A100, rate: 2}, {product: V100, rate: 1}]\n"
    write(folder / "gpuacct.yaml", rates + "".join(f"{name}: {name}.csv\n" for name in tables))


def make(folder: Path, size: int) -> None:
    projects = [f"lab-{number}" for number in range(size)]
    for part in (kubernetes, slurm, openstack, compute_engine, configuration):
        part(folder, projects)
