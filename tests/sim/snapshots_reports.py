"""Saved `kubectl get` outputs of the simulated cluster, and what a set of them settles."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from random import Random

from sim import tools
from sim.model import Batch, Cluster, Expectation, Report, Use, within
from sim.snapshots_truth import CPU_SIZES, NAMESPACES, Sighting, SnapshotsTruth
from sim.terms import L40S_CPUS
from sim.timeline import DAY, HOUR, Calendar, Span, between

Snapshot = tuple[Sighting, ...]


class SnapshotsCluster(Cluster[Snapshot]):
    name = "edge"
    platform = "kubernetes"
    EVENTS = SnapshotsTruth.EVENTS

    def __init__(self, rng: Random, calendar: Calendar, tolerance: int) -> None:
        super().__init__(calendar, tolerance)
        self.site = SnapshotsTruth(rng, calendar)
        self.projects = NAMESPACES
        self.events = self.site.events

    def truth(self) -> list[Use]:
        return [use for pod in self.site.pods for use in pod.uses()]

    def unobservable_hours(self) -> Decimal:
        """A deletion or a resize is dated to within the time between two snapshots."""
        changes = sum(1 + len(pod.resizes) for pod in self.site.pods)
        return Decimal(changes * max(CPU_SIZES) // L40S_CPUS * self.tolerance // HOUR)

    @staticmethod
    def report(pods: Snapshot, at: int) -> Report[Snapshot]:
        return Report({"pods.json": tools.nodes_and_pods(pods)}, pods, Span(at, at), taken=at)

    def capture(self, rng: Random, now: int) -> Report[Snapshot]:
        at = rng.choice((now, between(rng, self.calendar.billed.start, now)))
        return self.report(self.site.at(at), at)

    def bogus(self, rng: Random, now: int) -> Report[Snapshot]:
        at = between(rng, self.calendar.billed.start + 3 * DAY, now)
        number = rng.randrange(10**6)
        ghost = Sighting(f"ffffffff-0000-4000-8000-{number:012x}", rng.choice(NAMESPACES), f"ghost-{number}", 2, 8, at - 2 * DAY)
        return replace(self.report((*self.site.at(at), ghost), at), bogus=True)

    def missing(self, rng: Random, batches: Sequence[Batch[Snapshot]], month: str, now: int) -> list[Report[Snapshot]]:
        period = self.calendar.months[month]
        taken = {batch.observed for batch in batches}
        reached = max((at for at in taken if at <= period.start), default=0)
        added = []
        bridged = any(period.start < at <= reached + self.tolerance for at in taken)
        if not bridged and reached < period.start - self.tolerance // 2:
            reached = period.start - between(rng, HOUR, DAY)
            added.append(reached)
        while reached < min(period.end, now):
            following = [at for at in taken if reached < at <= reached + self.tolerance]
            reached = max(following) if following else min(now, reached + self.tolerance - between(rng, HOUR, 2 * DAY))
            if not following:
                added.append(reached)
        if rng.random() < 0.3:
            rng.shuffle(added)
        return [self.report(self.site.at(at), at) for at in added]

    def expect(self, batches: Sequence[Batch[Snapshot]], period: Span) -> Expectation:
        """A pod counts from its own start, with each size until it was last seen with it."""
        in_order = sorted(batches, key=lambda batch: batch.order)
        uses: dict[str, list[Use]] = {}
        for batch in in_order:
            for pod in batch.report.content:
                past = uses.setdefault(pod.uid, [])
                use = pod.use(Span(past[-1].span.end if past else pod.start, pod.finished or batch.observed))
                if past and past[-1].units == use.units:
                    use = use._replace(span=Span(past.pop().span.start, use.span.end))
                past.append(use)
        result = Expectation(within(period, (use for each in uses.values() for use in each)))
        times = [batch.observed for batch in in_order]
        covered = [Span(one, following) for one, following in zip(times, times[1:]) if following - one <= self.tolerance]
        # A lone snapshot parts a gap, and each part may then be short enough to be accepted.
        self.judge_coverage(result, period, covered, covered + [Span(at, at + 1) for at in times])
        return result
