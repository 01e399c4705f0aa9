#!/usr/bin/env python3
"""Write the metrics of sites whose readings are known by construction.

    make_readings.py replies FOLDER   one day of a test site, as Prometheus' replies with a step of five minutes
    make_readings.py openmetrics      the same day, scraped every minute, for a real Prometheus to load
    make_readings.py demo FOLDER      the demo site's readings, one sample an hour
"""

import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

START = 1759276800  # 2025-10-01T00:00:00Z
HOUR = 3600
BLANK = 9223372036854775792  # What DCGM gives when it has no value.

Labels = dict[str, str]
Series = tuple[Labels, list[tuple[int, float]]]
Curve = Callable[[float], float]  # Of the hours since START.


@dataclass
class Pod:
    space: str
    name: str
    node: str
    cards: list[int]
    hours: tuple[int, int]
    percent: list[Curve]  # One for each card.
    mib: int
    cores: float = 1
    profile: str = ""


def flat(value: float) -> Curve:
    return lambda _: value


TEST_SITE = [
    Pod("lab", "idle", "n1", [0], (0, 24), [flat(0)], 500, cores=0.1),
    Pod("lab", "small-a", "n1", [1], (0, 10), [flat(10)], 3000),
    Pod("lab", "small-b", "n1", [2], (5, 15), [flat(25)], 3000),
    Pod("lab", "medium", "n1", [3], (8, 12), [flat(30)], 15000, cores=3),
    Pod("ml", "spiky", "n2", [0], (0, 20), [lambda at: 0 if at < 18 else 100], 3000),
    Pod("ml", "large", "n2", [1], (0, 24), [flat(10)], 35000),
    Pod("ml", "pair", "n2", [2, 3], (0, 12), [flat(80), flat(0)], 20480),
    Pod("ml", "unread", "n2", [2], (14, 24), [lambda at: 50 if at < 16 else BLANK], 1000),
    Pod("edu", "slice", "n3", [0], (0, 24), [flat(50)], 2432, profile="1g.5gb"),
]

# Until 2025-11-03T09:00:00Z, the time of the demo's snapshot.
DEMO_SITE = [
    Pod("vision-lab", "train-0", "wrk-91", [0, 1], (0, 801), [lambda at: 92 if at % 24 < 21 else 0] * 2, 37120, 12),
    Pod("vision-lab", "sweep-7f3a", "wrk-92", [0], (120, 192), [lambda at: 6 + 2 * (at % 4)], 3100, 2),
    Pod("language-group", "chat-predictor-5d9c7b6f4-x2k8q", "wrk-97", [0], (240, 801),
        [lambda at: 70 if 9 <= at % 24 < 21 else 15], 36400, 3),
    Pod("intro-course", "lab-0", "wrk-101", [0], (408, 801), [lambda at: 40 if at < 432 else 0], 1200, 0.05, "1g.5gb"),
]


def sampled(labels: Labels, hours: tuple[int, int], step: int, curve: Curve) -> Series:
    times = range(START + hours[0] * HOUR, START + hours[1] * HOUR, step)
    return labels, [(at, curve((at - START) / HOUR)) for at in times]


def device_labels(node: str, card: int) -> Labels:
    """As the exporter's chart leaves them: the plain labels name the exporter itself."""
    return {"Hostname": node, "UUID": f"GPU-{node}-{card}", "gpu": str(card), "modelName": "NVIDIA A100-SXM4-40GB",
            "namespace": "nvidia-gpu-operator", "pod": f"nvidia-dcgm-exporter-{node}"}


def gpu_series(pod: Pod, card: int, percent: Curve, step: int) -> Iterator[Series]:
    labels = device_labels(pod.node, card) | {"exported_namespace": pod.space, "exported_pod": pod.name}
    curves = {"DEV_GPU_UTIL": percent, "DEV_FB_USED": flat(pod.mib), "DEV_FB_FREE": flat(40448 - pod.mib),
              "DEV_FB_RESERVED": flat(512)}
    if pod.profile:
        labels |= {"GPU_I_ID": "7", "GPU_I_PROFILE": pod.profile}
        curves = {"DEV_GPU_UTIL": flat(0), "PROF_GR_ENGINE_ACTIVE": lambda at: percent(at) / 100,
                  "DEV_FB_USED": flat(pod.mib), "DEV_FB_FREE": flat(4864 - pod.mib)}
    for name, curve in curves.items():
        yield sampled({"__name__": f"DCGM_FI_{name}"} | labels, pod.hours, step, curve)


def cpu_series(pod: Pod, step: int) -> Iterator[Series]:
    for container in ("main", ""):  # The second is the pod's own cgroup, which has the first in it.
        labels = {"__name__": "container_cpu_usage_seconds_total", "namespace": pod.space, "pod": pod.name,
                  "container": container, "cpu": "total", "id": f"/{pod.name}/{container}"}
        yield sampled(labels, pod.hours, step, lambda at: round((at - pod.hours[0]) * HOUR * pod.cores, 3))


def readings(site: list[Pod], step: int) -> Iterator[Series]:
    for pod in site:
        for card, percent in zip(pod.cards, pod.percent):
            yield from gpu_series(pod, card, percent, step)
        yield from cpu_series(pod, step)


def test_site(step: int) -> Iterator[Series]:
    yield from readings(TEST_SITE, step)
    yield sampled({"__name__": "DCGM_FI_DEV_GPU_UTIL"} | device_labels("n1", 1), (10, 24), step, flat(0))
    for pod in TEST_SITE:
        resource = f"nvidia.com/mig-{pod.profile}" if pod.profile else "nvidia.com/gpu"
        for name, amount in ((resource, len(pod.cards)), ("cpu", 4)):
            labels = {"namespace": pod.space, "pod": pod.name, "node": pod.node, "resource": name}
            yield sampled({"__name__": "kube_pod_resource_request"} | labels, pod.hours, step, flat(amount))
    for node, resource, count in (("n1", "gpu", 4), ("n2", "gpu", 4), ("n3", "mig_1g_5gb", 7)):
        labels = {"__name__": "kube_node_status_capacity", "node": node, "resource": f"nvidia_com_{resource}"}
        yield sampled(labels, (0, 24), step, flat(count))
        labels = {"__name__": "kube_node_labels", "node": node, "label_nvidia_com_gpu_product": "NVIDIA-A100-SXM4-40GB"}
        yield sampled(labels, (0, 24), step, flat(1))


def by_metric(series: Iterator[Series]) -> dict[str, list[Series]]:
    metrics: dict[str, list[Series]] = {}
    for labels, samples in series:
        metrics.setdefault(labels["__name__"], []).append((labels, samples))
    return metrics


def write_replies(folder: Path, metrics: dict[str, list[Series]]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, series in metrics.items():
        lines = [json.dumps({"metric": labels, "values": [[at, f"{value:.15g}"] for at, value in samples]},
                            separators=(",", ":")) for labels, samples in series]
        result = ",\n".join(lines)
        reply = f'{{"status":"success","data":{{"resultType":"matrix","result":[\n{result}\n]}}}}\n'
        (folder / f"{name}.json").write_text(reply, encoding="utf-8")


def print_openmetrics(metrics: dict[str, list[Series]]) -> None:
    for name, series in metrics.items():
        for labels, samples in series:
            pairs = ",".join(f'{key}="{value}"' for key, value in labels.items() if key != "__name__" and value)
            print("\n".join(f"{name}{{{pairs}}} {value:.15g} {at}" for at, value in samples))
    print("# EOF")


def main() -> None:
    match sys.argv[1:]:
        case ["replies", folder]:
            write_replies(Path(folder), by_metric(test_site(300)))
        case ["openmetrics"]:
            print_openmetrics(by_metric(test_site(60)))
        case ["demo", folder]:
            needed = (one for one in readings(DEMO_SITE, HOUR)
                      if not one[0]["__name__"].endswith(("FREE", "RESERVED")) and one[0].get("container") != "")
            write_replies(Path(folder), by_metric(needed))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
