"""Ways to damage a site's files. Each says beforehand, from what it did, whether any witness is left to tell."""

import json
import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mutation.sites import DAY, START, Json, Site, kubernetes_now, metrics, slurm_history, slurm_now


@dataclass
class Damage:
    what: str
    no_witness: str = ""  # Why nothing in the rest of the input can show it; empty if something can.


Mutation = Callable[[Site, random.Random], Damage]


def pick(site: Site, rng: random.Random, prefix: str = "") -> str:
    return rng.choice([name for name in site.files if name.startswith(prefix)])


def edit_json(site: Site, name: str, change: Callable[[list[Json]], Any]) -> Any:
    """Calls `change` on the file's objects or series."""
    document = json.loads(site.files[name])
    result = change(document["items"] if "items" in document else document["data"]["result"])
    site.files[name] = json.dumps(document) + "\n"
    return result


def drop_file(site: Site, rng: random.Random) -> Damage:
    name = pick(site, rng)
    del site.files[name]
    if name == "nodes.json" and site.command[0] == "invoice":
        return Damage(f"without {name}", "no node of the metrics has labels or a capacity, so a replica passes for a card")
    return Damage(f"without {name}")


def cut_file(site: Site, rng: random.Random) -> Damage:
    name = pick(site, rng)
    size = rng.randrange(1, len(site.files[name]) - 1)
    site.files[name] = site.files[name][:size]
    return Damage(f"{name} cut after {size} bytes")


def cut_record(site: Site, rng: random.Random) -> Damage:
    name = pick(site, rng)
    lines = site.files[name].splitlines()
    index = rng.randrange(len(lines))
    lines[index] = lines[index][:rng.randrange(len(lines[index]))]
    site.files[name] = "\n".join(lines) + "\n"
    return Damage(f"line {index + 1} of {name} cut to '{lines[index]}'")


def drop_line(site: Site, rng: random.Random) -> Damage:
    name = pick(site, rng)
    lines = site.files[name].splitlines(keepends=True)
    gone = lines.pop(rng.randrange(len(lines)))
    site.files[name] = "".join(lines)
    return Damage(f"{name} without '{gone.strip()}'")


def drop_column(site: Site, rng: random.Random) -> Damage:
    name = rng.choice([name for name, text in site.files.items() if "|" in text.splitlines()[0]])
    rows = [line.split("|") for line in site.files[name].splitlines()]
    index = rng.choice([index for index, heading in enumerate(rows[0]) if heading])
    site.files[name] = "".join("|".join(row[:index] + row[index + 1:]) + "\n" for row in rows)
    return Damage(f"{name} without {rows[0][index]}")


def drop_day_of_jobs(site: Site, rng: random.Random) -> Damage:
    day = rng.randrange(14)
    name = f"week-{day // 7}.txt"
    header, *rows = site.files[name].splitlines(keepends=True)
    site.files[name] = header + "".join(row for row in rows if (int(row.split("|")[7]) - START) // DAY != day)
    return Damage(f"without the jobs of day {day + 1}")


def drop_day_of_samples(site: Site, rng: random.Random) -> Damage:
    day = rng.randrange(9)

    def change(series: list[Json]) -> None:
        for each in series:
            each["values"] = [sample for sample in each["values"] if (sample[0] - START) // DAY != day]
        series[:] = [each for each in series if each["values"]]

    names = [name for name in site.files if name.startswith("requests") or rng.random() < 0.5]
    for name in names:
        edit_json(site, name, change)
    return Damage(f"without day {day + 1} in {', '.join(names)}")


def drop_object(site: Site, rng: random.Random) -> Damage:
    name = pick(site, rng)
    gone = edit_json(site, name, lambda items: items.pop(rng.randrange(len(items))))
    what = f"{name} without {gone['metadata']['name']}"
    if gone["kind"] == "Node" and site.answer[gone["metadata"]["name"], "allocated"] == 0:
        return Damage(what, "a node that holds no pod is missing")
    return Damage(what)


def drop_series(site: Site, rng: random.Random) -> Damage:
    name = pick(site, rng)
    labels = edit_json(site, name, lambda series: series.pop(rng.randrange(len(series))))["metric"]
    what = f"{name} without {labels}"
    if "pod" in labels and labels["resource"] != "cpu":
        return Damage(what, "one pod's GPU request is missing from metrics that have no readings")
    return Damage(what)


def drop_node_label(site: Site, rng: random.Random) -> Damage:
    def change(nodes: list[Json]) -> str:
        metadata = rng.choice(nodes)["metadata"]
        keys = list(metadata["labels"]) if rng.random() < 0.3 else [rng.choice(list(metadata["labels"]))]
        metadata["labels"] = {key: value for key, value in metadata["labels"].items() if key not in keys}
        return f"{metadata['name']} without {', '.join(keys)}"

    return Damage(edit_json(site, "nodes.json", change))


def drop_series_label(site: Site, rng: random.Random) -> Damage:
    name = pick(site, rng)

    def change(series: list[Json]) -> str:
        chosen = rng.choice(series)
        key, of_all = rng.choice(list(chosen["metric"])), rng.random() < 0.5
        what = f"{name} without {key} in {'all series' if of_all else chosen['metric']}"
        for each in series if of_all else [chosen]:
            each["metric"].pop(key, None)
        return what

    return Damage(edit_json(site, name, change))


def rename_resource(site: Site, rng: random.Random) -> Damage:
    """To a name that looks like a GPU's or to one that does not, in all files or in one."""
    new = rng.choice(["gpu", "vgpu", "fast"])
    names = list(site.files) if rng.random() < 0.5 else [pick(site, rng)]
    for name in names:
        text = re.sub(r'(["\.])nvidia\.com/gpu"', rf'\1vendor.example/{new}"', site.files[name])
        text = text.replace('"nvidia_com_gpu"', f'"vendor_example_{new}"')
        if name.endswith(".txt"):
            text = re.sub(r"(gres/|Gres=|GresUsed=)gpu\b", rf"\1x{new}", text)
        site.files[name] = text
    what = f"the GPUs are '{new}' in {', '.join(names)}"
    if new == "fast" and len(names) == 1 and names[0].startswith("requests"):
        return Damage(what, "pods ask under a name that is not like a GPU's, on nodes that offer GPUs under their own")
    return Damage(what)


PLAN: list[tuple[Callable[[random.Random], Site], list[Mutation]]] = [
    (kubernetes_now, [drop_file, cut_file, cut_record, drop_object, drop_node_label, rename_resource]),
    (metrics, [drop_file, cut_file, drop_day_of_samples, drop_series, drop_series_label, rename_resource]),
    (slurm_now, [drop_file, cut_file, cut_record, drop_line, drop_column, rename_resource]),
    (slurm_history, [drop_file, cut_file, cut_record, drop_line, drop_column, drop_day_of_jobs, rename_resource]),
]
