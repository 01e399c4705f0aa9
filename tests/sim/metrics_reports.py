"""Saved Prometheus replies of the simulated cluster, and what a set of them settles."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from random import Random

from sim import tools
from sim.metrics_truth import HAMI, NAMESPACES, PLAIN, STEP, MetricsTruth, Pod, on_step
from sim.model import Batch, Cluster, Expectation, Report, Use, Verdict, within
from sim.timeline import DAY, Calendar, Span, gaps

# The time that the samples stand for, and the pods clipped to it.
Samples = tuple[Span, tuple[Pod, ...]]


def sampled(window: Span) -> Span:
    """From the first sample to the last."""
    return Span(window.start, window.end - STEP)


class MetricsCluster(Cluster[Samples]):
    name = "prod"
    platform = "kubernetes"
    EVENTS = (*MetricsTruth.EVENTS, "metrics of a few days alone")

    def __init__(self, rng: Random, calendar: Calendar, tolerance: int) -> None:
        super().__init__(calendar, tolerance)
        self.site = MetricsTruth(rng, calendar)
        self.projects = NAMESPACES
        self.events = self.site.events

    def truth(self) -> list[Use]:
        return [Use(pod.namespace, pod.node.item, pod.name, pod.span, pod.cards) for pod in self.site.pods]

    def report(self, wanted: Span, now: int, pods: list[Pod]) -> Report[Samples]:
        window = Span(on_step(wanted.start), min(on_step(wanted.end) + 2 * STEP, on_step(now)))
        seen = tuple(pod._replace(span=pod.span.clip(window)) for pod in pods if pod.span.overlaps(window))
        return Report(tools.range_replies(self.site.nodes, seen, window), (window, seen), window)

    def some_time(self, rng: Random, now: int, longest: int) -> Span:
        start = rng.randrange(self.calendar.billed.start - DAY, min(now, self.calendar.billed.end) - 2 * DAY)
        return Span(start, start + rng.randrange(DAY, longest))

    def capture(self, rng: Random, now: int) -> Report[Samples]:
        return self.report(self.some_time(rng, now, 35 * DAY), now, self.site.pods)

    def few_days(self, rng: Random, now: int) -> Report[Samples]:
        """A short reply, if possible of a time at which the HAMi node has a pod."""
        starts = [pod.span.start for pod in self.site.pods if pod.node == HAMI and pod.span.start < now - 2 * DAY]
        start = rng.choice(starts) - STEP if starts else self.some_time(rng, now, 2 * DAY).start
        return self.report(Span(start, start + rng.randrange(DAY, 10 * DAY)), now, self.site.pods)

    def bogus(self, rng: Random, now: int) -> Report[Samples]:
        wanted = self.some_time(rng, now, 15 * DAY)
        pods = [pod._replace(gpus=pod.gpus + 1) if pod.node == PLAIN else pod for pod in self.site.pods]
        start = on_step(wanted.start)
        pods.append(Pod(rng.choice(NAMESPACES), f"ghost-{rng.randrange(10**6)}", PLAIN, Span(start, start + DAY), 2))
        return replace(self.report(wanted, now, pods), bogus=True)

    def missing(self, rng: Random, batches: Sequence[Batch[Samples]], month: str, now: int) -> list[Report[Samples]]:
        holes = gaps(self.calendar.months[month].clip(Span(0, now - DAY)), [sampled(batch.report.window) for batch in batches])
        if len(holes) > 1 and rng.random() < 0.5:
            holes = [Span(holes[0].start, holes[-1].end)]
        return [self.report(Span(hole.start - rng.choice((STEP, 2 * DAY)), hole.end), now, self.site.pods) for hole in holes]

    def expect(self, batches: Sequence[Batch[Samples]], period: Span) -> Expectation:
        result = Expectation()
        samples: dict[tuple[str, int], Pod] = {}
        for batch in sorted(batches, key=lambda batch: batch.order):
            for pod in batch.report.content[1]:
                samples.update({(pod.name, instant): pod for instant in range(pod.span.start, pod.span.end, STEP)})
        under_hami = any(pod.memory_mib for pod in samples.values())
        windows = [batch.report.window for batch in batches]
        uses: list[Use] = []
        for (name, instant), pod in sorted(samples.items()):
            step = Span(instant, instant + STEP)
            if instant < period.end and step.end > period.start:
                cards = pod.cards
                if pod.node == HAMI and not under_hami:
                    # For all that is known, the node's cards are time-sliced.
                    cards = Decimal(pod.gpus * HAMI.cards) / HAMI.capacity
                    self.judge_history(result, windows)
                use = Use(pod.namespace, pod.node.item, name, step, cards)
                if uses and uses[-1]._replace(span=step) == use and uses[-1].span.end == instant:
                    use = use._replace(span=Span(uses.pop().span.start, step.end))
                uses.append(use)
        result.uses = within(period, uses)
        self.judge_coverage(result, period, [sampled(window) for window in windows], windows)
        return result

    @staticmethod
    def judge_history(result: Expectation, windows: list[Span]) -> None:
        whole = Span(min(window.start for window in windows), max(window.end for window in windows))
        reason = "too little history to tell how the node shares its cards"
        if whole.seconds < 7 * DAY:
            result.doubt(Verdict.INCOMPLETE, reason)
        elif whole.seconds - sum(gap.seconds for gap in gaps(whole, windows)) < 8 * DAY:
            result.doubt(Verdict.EITHER, reason)
