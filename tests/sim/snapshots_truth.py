"""What happens on a Kubernetes cluster without Prometheus, and what its API lists at any instant."""

from dataclasses import dataclass
from decimal import Decimal
from random import Random
from typing import NamedTuple

from sim.model import Use
from sim.terms import L40S, L40S_CPUS
from sim.timeline import DAY, HOUR, Calendar, Span, between

NAMESPACES = ["robotics", "teaching"]
CPU_SIZES = (4, 8, 16, 24)


class Sighting(NamedTuple):
    uid: str
    namespace: str
    name: str
    gpus: int
    cpus: int
    start: int
    finished: int | None = None
    failed: bool = False

    def use(self, span: Span) -> Use:
        return Use(self.namespace, L40S, self.name, span, Decimal(max(self.gpus, -(-self.cpus // L40S_CPUS))))


@dataclass
class Pod:
    first: Sighting
    end: int
    # When it leaves the API: at its end if it is deleted while it runs, and later if it finishes.
    deleted: int
    # Each gives its CPUs from that time on.
    resizes: list[tuple[int, int]]

    def at(self, instant: int) -> Sighting | None:
        if not self.first.start <= instant < self.deleted:
            return None
        sizes = [self.first.cpus] + [cpus for made, cpus in self.resizes if made <= instant]
        return self.first._replace(cpus=sizes[-1], finished=self.end if self.end <= instant else None)

    def uses(self) -> list[Use]:
        sizes = [(self.first.start, self.first.cpus), *self.resizes, (self.end, 0)]
        return [self.first._replace(cpus=cpus).use(Span(start, end)) for (start, cpus), (end, _) in zip(sizes, sizes[1:])]


class SnapshotsTruth:
    EVENTS = ("pod deleted", "pod finished", "pod resized in place", "pod's name used again")

    def __init__(self, rng: Random, calendar: Calendar) -> None:
        self.pods: list[Pod] = []
        self.events: list[str] = []
        for index in range(rng.randint(3, 5)):
            namespace, name = rng.choice(NAMESPACES), f"notebook-{index}-0"
            start = between(rng, calendar.billed.start - 20 * DAY, calendar.billed.end - DAY)
            if self.pods and (last := self.pods[-1]).deleted < calendar.billed.end and rng.random() < 0.5:
                self.events.append("pod's name used again")
                namespace, name, start = last.first.namespace, last.first.name, last.deleted + between(rng, 90, DAY)
            uid = f"{rng.getrandbits(32):08x}-0000-4000-8000-{index:012x}"
            first = Sighting(uid, namespace, name, rng.randint(1, 2), rng.choice(CPU_SIZES), start, failed=rng.random() < 0.3)
            end = first.start + between(rng, 6 * HOUR, 70 * DAY)
            times = sorted(between(rng, first.start + HOUR, end) for _ in range(rng.choice((0, 0, 1, 2))))
            lingers = rng.choice((0, between(rng, DAY, 40 * DAY)))
            self.events += ["pod finished" if lingers else "pod deleted"] + ["pod resized in place"] * len(times)
            self.pods.append(Pod(first, end, end + lingers, [(time, rng.choice(CPU_SIZES)) for time in times]))

    def at(self, instant: int) -> tuple[Sighting, ...]:
        return tuple(sighting for pod in self.pods if (sighting := pod.at(instant)))
