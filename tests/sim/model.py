"""What the platforms, the operator and the auditor have in common."""

import enum
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from random import Random
from typing import Generic, NamedTuple, TypeVar

from sim.timeline import HOUR, Calendar, Span, gaps

Content = TypeVar("Content")


class Failure(Exception):
    """A check that gpuacct did not pass."""

    def __init__(self, check: str, detail: str) -> None:
        super().__init__(f"{check}: {detail}")
        self.check = check


class Use(NamedTuple):
    """A workload held this many of an item's units for a time."""

    project: str
    item: str
    workload: str
    span: Span
    units: Decimal

    @property
    def hours(self) -> Decimal:
        return self.units * self.span.seconds / HOUR


def within(period: Span, uses: Iterable[Use]) -> list[Use]:
    return [Use(project, item, workload, span.clip(period), units) for project, item, workload, span, units in uses
            if units and span.overlaps(period)]


def hours_by_item(uses: Iterable[Use]) -> dict[tuple[str, str], Decimal]:
    hours: dict[tuple[str, str], Decimal] = {}
    for use in uses:
        hours[use.project, use.item] = hours.get((use.project, use.item), 0) + use.hours
    return hours


class Verdict(enum.IntEnum):
    COMPLETE = 0  # The status must be 0, and the amounts right.
    EITHER = 1  # The status may be 3. If it is 0, the amounts must be right.
    INCOMPLETE = 2  # The status must be 3.


@dataclass
class Expectation:
    """What the reports on one cluster say of one period."""

    uses: list[Use] = field(default_factory=list)
    verdict: Verdict = Verdict.COMPLETE
    reason: str = ""

    def doubt(self, verdict: Verdict, reason: str) -> None:
        if verdict > self.verdict:
            self.verdict, self.reason = verdict, reason


@dataclass(eq=False)
class Report(Generic[Content]):
    """The files of one collect for one cluster, and what they mean."""

    files: dict[str, str]
    content: Content
    # The time that it is about.
    window: Span
    # When it was made, if the files show that.
    dated: int | None = None
    # When it was made, if only --now can say so.
    taken: int | None = None
    options: Sequence[str] = ()
    # The site never was as it says, so the operator retracts it in the end.
    bogus: bool = False
    statuses: Sequence[int] = (0,)
    # What is unusual about it, for the counts.
    events: Sequence[str] = ()


@dataclass(eq=False)
class Batch(Generic[Content]):
    """A report that the ledger has taken."""

    number: int
    report: Report[Content]
    collected: int
    retracted: bool = False
    # The same file in the right zone, for a batch that was read in the wrong one.
    replaced_by: "Batch[Content] | None" = None
    # The batch that first brought the same records, whose place in the order this one keeps.
    same_as: "Batch[Content] | None" = None

    @property
    def observed(self) -> int:
        return self.report.dated or self.report.taken or self.collected

    @property
    def order(self) -> tuple[int, int]:
        return self.same_as.order if self.same_as else (self.observed, self.number)


class Cluster(ABC, Generic[Content]):
    """One platform's truth, the reports that can be made of it, and what any set of those reports settles."""

    name: str
    platform: str

    def __init__(self, calendar: Calendar, tolerance: int) -> None:
        self.calendar = calendar
        self.tolerance = tolerance
        self.projects: list[str] = []
        # The kinds of thing that happen on this site, for the counts.
        self.events: list[str] = []

    @abstractmethod
    def truth(self) -> list[Use]:
        """What was really held."""

    @abstractmethod
    def capture(self, rng: Random, now: int) -> Report[Content]:
        """Any honest report that could be at hand now."""

    @abstractmethod
    def bogus(self, rng: Random, now: int) -> Report[Content]:
        """A well-formed report of something that never happened."""

    @abstractmethod
    def missing(self, rng: Random, batches: Sequence[Batch[Content]], month: str, now: int) -> list[Report[Content]]:
        """The reports that a careful operator would add to these to bill the month."""

    @abstractmethod
    def expect(self, batches: Sequence[Batch[Content]], period: Span) -> Expectation:
        """What the batches say of the period."""

    def resembles(self, report: Report[Content], other: Report[Content]) -> bool:
        """Whether the ledger may take the one for a copy of the other."""
        return report.content == other.content and report.taken == other.taken

    def keeps_date(self, report: Report[Content], other: Report[Content]) -> bool:
        """Whether the one has just the records of the other, so that nothing shows it to be later."""
        return False

    def settings(self) -> dict[str, object]:
        """What the configuration needs for this cluster."""
        return {}

    def project_key(self, name: str) -> str:
        """The project that an invoice means by this name."""
        return name

    def unobservable_hours(self) -> Decimal:
        """How far complete observations may be from the truth."""
        return Decimal(0)

    def judge_coverage(self, result: Expectation, period: Span, surely: list[Span], at_most: list[Span]) -> None:
        if any(gap.seconds > self.tolerance for gap in gaps(period, at_most)):
            result.doubt(Verdict.INCOMPLETE, "part of the period is not covered")
        elif gaps(period, surely):
            result.doubt(Verdict.EITHER, "a short gap")
