"""Instants, spans and the site's months. An instant is a count of seconds since the epoch."""

import datetime as dt
from collections.abc import Iterable
from random import Random
from typing import NamedTuple
from zoneinfo import ZoneInfo

# Every instant is a multiple of this. It is 0.0025 hours, so an invoice's four decimals hold every amount exactly.
TICK = 9
HOUR = 3600
DAY = 24 * HOUR

MONTHS = ("2025-09", "2025-10", "2025-11")
# It never ends in a run, but carries adjustments once the others are closed.
LAST_CARRIER = "2025-12"


class Span(NamedTuple):
    start: int
    end: int

    @property
    def seconds(self) -> int:
        return max(0, self.end - self.start)

    def clip(self, other: "Span") -> "Span":
        return Span(max(self.start, other.start), min(self.end, other.end))

    def overlaps(self, other: "Span") -> bool:
        return self.clip(other).seconds > 0

    def holds(self, instant: int) -> bool:
        return self.start <= instant < self.end


def gaps(period: Span, covered: Iterable[Span]) -> list[Span]:
    found = []
    reached = period.start
    for span in sorted(covered):
        if span.overlaps(period):
            if span.start > reached:
                found.append(Span(reached, span.start))
            reached = max(reached, span.end)
    return found + [Span(reached, period.end)] if reached < period.end else found


def between(rng: Random, low: int, high: int) -> int:
    """A random instant or length, from low up to but not including high."""
    return rng.randrange(low, max(high, low + 1), TICK)


def wall_clock(instant: int, zone: dt.tzinfo = dt.timezone.utc) -> str:
    return dt.datetime.fromtimestamp(instant, zone).isoformat()[:19]


def stamp(instant: int) -> str:
    return wall_clock(instant) + "Z"


class Calendar:
    # The hour at whose end the clocks go back, by its start in UTC.
    ZONES = {"UTC": None, "Europe/Berlin": "2025-10-26T00:00Z", "America/New_York": "2025-11-02T05:00Z"}

    def __init__(self, zone_name: str) -> None:
        self.zone_name = zone_name
        self.zone = ZoneInfo(zone_name)
        starts = [self.midnight(f"{month}-01") for month in (*MONTHS, LAST_CARRIER, "2026-01")]
        self.months = {month: Span(starts[i], starts[i + 1]) for i, month in enumerate((*MONTHS, LAST_CARRIER))}
        self.billed = Span(starts[0], starts[len(MONTHS)])
        # By then all work has ended and every correction has been made.
        self.settled = self.billed.end + 9 * DAY
        change = self.ZONES[zone_name]
        first = int(dt.datetime.fromisoformat(change).timestamp()) if change else 0
        # The two hours that have the same wall-clock times; empty without daylight saving.
        self.repeated = Span(first, first + 2 * HOUR if change else first)

    def midnight(self, date: str) -> int:
        return int(dt.datetime.fromisoformat(date).replace(tzinfo=self.zone).timestamp())

    def month_of(self, instant: int) -> str:
        return wall_clock(instant, self.zone)[:7]
