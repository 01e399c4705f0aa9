"""What happens on a Kubernetes cluster that Prometheus watches. Pods begin and end on its steps."""

from decimal import Decimal
from random import Random
from typing import NamedTuple

from sim.terms import A100_40, H100
from sim.timeline import DAY, HOUR, Calendar, Span

STEP = 6 * HOUR
NAMESPACES = ["vision", "speech", "shared-lab"]


class Node(NamedTuple):
    name: str
    item: str
    product_label: str
    cards: int
    memory_mib: int
    capacity: int


# It has room for six pods of two cards at once.
PLAIN = Node("wrk-1", H100, "NVIDIA-H100-80GB-HBM3", 12, 81559, 12)
# HAMi advertises ten units a card, and no label says so.
HAMI = Node("wrk-2", A100_40, "NVIDIA-A100-SXM4-40GB", 4, 40960, 40)


class Pod(NamedTuple):
    namespace: str
    name: str
    node: Node
    span: Span
    gpus: int
    # nvidia.com/gpumem, or 0 if it asks for none.
    memory_mib: int = 0

    @property
    def cards(self) -> Decimal:
        return Decimal(self.gpus * (self.memory_mib or self.node.memory_mib)) / self.node.memory_mib


def on_step(instant: int) -> int:
    return instant - instant % STEP


class MetricsTruth:
    EVENTS = ("pod across a month's end", "pod with gpumem", "plain pod on a HAMi node")

    def __init__(self, rng: Random, calendar: Calendar) -> None:
        self.rng = rng
        self.pods: list[Pod] = []
        self.events: list[str] = []
        self.nodes = [PLAIN]
        billed = calendar.billed
        for _ in range(rng.randint(3, 6)):
            pod = self.add(PLAIN, Span(billed.start - 3 * DAY, billed.end + 3 * DAY), 12 * DAY)
            if calendar.month_of(pod.span.start) != calendar.month_of(pod.span.end - 1):
                self.events.append("pod across a month's end")
        if rng.random() < 0.6:
            self.nodes.append(HAMI)
            # Every plain pod is within 30 days of every pod that chooses its part, so any one of those settles it.
            first = rng.randrange(billed.start + 10 * DAY, billed.end - 7 * DAY)
            for _ in range(rng.randint(1, 2)):
                self.events.append("pod with gpumem")
                self.add(HAMI, Span(first, first + 5 * DAY), 3 * DAY, rng.choice((10240, 20480)))
            for _ in range(rng.randint(1, 3)):
                self.events.append("plain pod on a HAMi node")
                self.add(HAMI, Span(first - 24 * DAY, first + 29 * DAY), 10 * DAY)

    def add(self, node: Node, bounds: Span, longest: int, memory_mib: int = 0) -> Pod:
        length = self.rng.randrange(STEP, longest, STEP)
        start = on_step(self.rng.randrange(bounds.start, bounds.end - length))
        gpus = 1 if node == HAMI else self.rng.randint(1, 2)
        self.pods.append(Pod(self.rng.choice(NAMESPACES), f"train-{len(self.pods)}", node,
                             Span(start, start + length), gpus, memory_mib))
        return self.pods[-1]
