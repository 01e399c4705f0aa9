"""What sacct, Prometheus, kubectl and the openstack client print."""

import datetime as dt
import json
from collections.abc import Iterable, Sequence

from sim.metrics_truth import STEP, Node, Pod
from sim.openstack_truth import FLAVORS, OpenStackTruth, Server
from sim.slurm_truth import NODES, Record
from sim.snapshots_truth import Sighting
from sim.timeline import Span, stamp, wall_clock

SACCT_COLUMNS = ("JobID|JobIDRaw|Cluster|User|Account|Partition|State|Submit|Start|End|ElapsedRaw|Suspended|NodeList|"
                 "AllocTRES|JobName")


def sacct(cluster: str, records: Iterable[Record], at: int, zone: dt.tzinfo | None) -> str:
    """`sacct -a -X -D -P` run at that instant in that zone, or without one under SLURM_TIME_FORMAT=%s."""
    def time(instant: int | None) -> str:
        return "Unknown" if instant is None else wall_clock(instant, zone) if zone else str(instant)

    lines = [SACCT_COLUMNS]
    for job, submit, start, end, state, account, node, gpus, suspended in sorted(records, key=lambda record: record.run):
        elapsed = (end or at) - start - suspended if start else 0
        gres = f"gres/gpu:{NODES[node].lower()}={gpus},gres/gpu={gpus}," if gpus else ""
        held = f"{node}|billing=8,cpu=8,{gres}mem=32G,node=1" if start else "None assigned|"
        lines.append(f"{job}|{job}|{cluster}|user{job % 3}|{account}|gpu|{state}|{time(submit)}|{time(start)}|"
                     f"{time(end)}|{elapsed}|{suspended // 3600:02}:{suspended // 60 % 60:02}:{suspended % 60:02}|{held}|train")
    return "\n".join(lines) + "\n"


def matrix(metric: str, series: Iterable[tuple[dict[str, str], Span, int]]) -> str:
    """A reply of /api/v1/query_range, whose series each keep one value."""
    results = []
    for labels, span, value in series:
        values = f',"{value}"],['.join(map(str, range(span.start, span.end, STEP)))
        results.append(f'{{"metric":{json.dumps({"__name__": metric, **labels})},"values":[[{values},"{value}"]]}}')
    return f'{{"status":"success","data":{{"resultType":"matrix","result":[{",".join(results)}]}}}}'


def range_replies(nodes: Sequence[Node], pods: Iterable[Pod], window: Span) -> dict[str, str]:
    def request(namespace: str, pod: str, node: str, resource: str, unit: str = "") -> dict[str, str]:
        labels = {"job": "scheduler", "namespace": namespace, "node": node, "pod": pod, "priority": "0", "resource": resource}
        return labels | {"unit": unit} if unit else labels

    requests = [(request("kube-system", "coredns-0", nodes[0].name, "cpu", "cores"), window, 1)]
    for pod in pods:
        requests.append((request(pod.namespace, pod.name, pod.node.name, "nvidia.com/gpu"), pod.span, pod.gpus))
        if pod.memory_mib:
            requests.append((request(pod.namespace, pod.name, pod.node.name, "nvidia.com/gpumem"), pod.span, pod.memory_mib))
    labels = [({"label_nvidia_com_gpu_count": str(node.cards), "label_nvidia_com_gpu_memory": str(node.memory_mib),
                "label_nvidia_com_gpu_product": node.product_label, "node": node.name}, window, 1) for node in nodes]
    capacity = [({"node": node.name, "resource": "nvidia_com_gpu", "unit": "integer"}, window, node.capacity) for node in nodes]
    return {"requests.json": matrix("kube_pod_resource_request", requests), "labels.json": matrix("kube_node_labels", labels),
            "capacity.json": matrix("kube_node_status_capacity", capacity)}


def pod_object(pod: Sighting) -> dict[str, object]:
    started = stamp(pod.start)
    gpus = {"nvidia.com/gpu": str(pod.gpus)} if pod.gpus else {}
    resources = {"limits": gpus, "requests": {"cpu": str(pod.cpus), **gpus}}
    phase = "Running"
    state: dict[str, object] = {"running": {"startedAt": started}}
    if pod.finished:
        phase, reason = ("Failed", "Error") if pod.failed else ("Succeeded", "Completed")
        state = {"terminated": {"exitCode": int(pod.failed), "finishedAt": stamp(pod.finished),
                                "reason": reason, "startedAt": started}}
    return {
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"creationTimestamp": started, "name": pod.name, "namespace": pod.namespace, "uid": pod.uid},
        "spec": {"containers": [{"name": "main", "resources": resources}], "nodeName": "edge-1", "restartPolicy": "Never"},
        "status": {"conditions": [{"lastTransitionTime": started, "status": "True", "type": "PodScheduled"}],
                   "containerStatuses": [{"name": "main", "resources": resources, "state": state}],
                   "phase": phase, "startTime": started},
    }


def nodes_and_pods(pods: Iterable[Sighting]) -> str:
    """`kubectl get nodes,pods -A -o json`, without the indentation."""
    offers = {"cpu": "192", "memory": "1056Gi", "nvidia.com/gpu": "16"}
    node = {
        "apiVersion": "v1", "kind": "Node",
        "metadata": {"labels": {"nvidia.com/gpu.count": "16", "nvidia.com/gpu.product": "NVIDIA-L40S"}, "name": "edge-1"},
        "status": {"allocatable": offers, "capacity": offers, "conditions": [{"status": "True", "type": "Ready"}]},
    }
    system = [Sighting(f"00000000-0000-4000-8000-{index:012x}", namespace, name, 0, 1, 1750000000)
              for index, (namespace, name) in enumerate((("kube-system", "coredns-0"), ("gpu-operator", "operator-0")))]
    items = [node, *map(pod_object, (*system, *pods))]
    return json.dumps({"apiVersion": "v1", "items": items, "kind": "List", "metadata": {"resourceVersion": ""}}) + "\n"


def openstack_listings(cloud: OpenStackTruth, servers: Iterable[Server], at: int) -> dict[str, str]:
    """The `openstack ... -f json` outputs that the manual asks for, without Placement's."""
    lists: dict[str, list[dict[str, object]]] = {
        "flavors.json": [{"ID": str(100 + index), "Name": flavor.name, "RAM": 65536 * flavor.gpus, "Disk": 20, "Ephemeral": 0,
                          "VCPUs": 16 * flavor.gpus, "Is Public": True, "Swap": "", "RXTX Factor": 1.0,
                          "Properties": {"pci_passthrough:alias": f"{flavor.alias}:{flavor.gpus}"}}
                         for index, flavor in enumerate(FLAVORS)],
        "projects.json": [{"ID": project.id, "Name": project.name_at(at)} for project in cloud.projects],
        "hypervisors.json": [{"ID": index + 1, "Hypervisor Hostname": host, "Hypervisor Type": "QEMU",
                              "Host IP": f"192.0.2.{index + 1}", "State": "up"}
                             for index, host in enumerate(cloud.hosts)],
        "servers.json": [],
        "deleted.json": [],
    }
    for number, server in enumerate(servers):
        phases = server.until(at)
        last = phases[-1]
        lists["deleted.json" if last.status == "DELETED" else "servers.json"].append(
            {"ID": server.id, "Name": server.name_at(at if last.status != "DELETED" else last.start), "Status": last.status,
             "Flavor": last.flavor.name, "Host": last.host, "Project ID": server.project, "Created At": stamp(phases[0].start)})
        lists[f"events-{number}.json"] = [
            {"Request ID": f"req-{phase.start:08x}{server.id[8:]}", "Server ID": server.id, "Action": phase.action,
             "Start Time": wall_clock(phase.start) + ".000000", "Message": "Error" if phase.failed else None,
             "Project ID": server.project, "User ID": "0" * 32} for phase in reversed(phases)]
    return {name: json.dumps(rows) + "\n" for name, rows in lists.items()}
