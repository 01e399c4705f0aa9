"""sacct files of the simulated Slurm cluster, and what a set of them settles."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from random import Random
from typing import NamedTuple

from sim import tools
from sim.model import Batch, Cluster, Expectation, Report, Use, Verdict, within
from sim.slurm_truth import ACCOUNTS, NODES, Record, SlurmTruth
from sim.timeline import DAY, HOUR, MONTHS, Calendar, Span, between

VISITOR = "visitor"


class Jobs(NamedTuple):
    records: frozenset[Record]
    zoneless: bool
    # Whether it was asked for all accounts, and collected with --month.
    whole_month: bool = True


class Claim(NamedTuple):
    """The batch that counts for a run. It has several records only if its files contradict each other."""

    batch: Batch[Jobs]
    records: list[Record]


def use_of(record: Record, seen: int) -> Use:
    assert record.start is not None
    return Use(record.account, NODES[record.node], str(record.job), Span(record.start, record.end or seen), Decimal(record.gpus))


class SlurmCluster(Cluster[Jobs]):
    name = "hpc"
    platform = "slurm"
    EVENTS = (*SlurmTruth.EVENTS, "sacct with epoch times", "sacct with zoneless times", "job running at capture",
              "sacct collected late", "sacct in the wrong zone", "sacct files that contradict each other",
              "sacct of another month")

    def __init__(self, rng: Random, calendar: Calendar, tolerance: int) -> None:
        super().__init__(calendar, tolerance)
        self.zoneless_share = rng.choice((0, 0, 1, 1, 0.5))
        # No rule says whether a zoneless correction beats an earlier record with epoch times, so a site has not both.
        self.corrects = self.zoneless_share != 0.5
        self.site = SlurmTruth(rng, calendar, self.corrects)
        self.projects = ACCOUNTS
        self.events = self.site.events

    def truth(self) -> list[Use]:
        return [use_of(record, 0) for record in self.site.at(self.calendar.settled + 30 * DAY)]

    def listed(self, month: str, at: int) -> list[Record]:
        """sacct selects the records that were eligible in the window, and prints them whole."""
        window = self.calendar.months[month]
        return [record for record in self.site.at(at) if record.submit < window.end and (record.end or at) >= window.start]

    def report(self, records: list[Record], month: str, at: int, zoneless: bool) -> Report[Jobs]:
        running = any(record.start and not record.end for record in records)
        events = ["sacct with zoneless times" if zoneless else "sacct with epoch times"] + ["job running at capture"] * running
        text = tools.sacct(self.name, records, at, self.calendar.zone if zoneless else None)
        # If all that runs began in the repeated hour, nothing tells when the file was made.
        starts = [record.start for record in records if record.start and not record.end]
        is_unsure = zoneless and running and all(self.calendar.repeated.holds(start) for start in starts)
        return Report({"sacct.txt": text}, Jobs(frozenset(records), zoneless), self.calendar.months[month],
                      dated=at if running else None, options=("--month", month), events=events,
                      statuses=(0, 3) if is_unsure else (0,))

    def month_file(self, rng: Random, month: str, at: int) -> Report[Jobs]:
        return self.report(self.listed(month, at), month, at, rng.random() < self.zoneless_share)

    def some_month(self, rng: Random, now: int) -> str:
        return rng.choice([month for month in MONTHS if self.calendar.months[month].start + 2 * DAY < now])

    def capture(self, rng: Random, now: int) -> Report[Jobs]:
        month = self.some_month(rng, now)
        window = self.calendar.months[month]
        at = rng.choice((now, now, between(rng, window.start + 2 * DAY, now), min(now, window.end + between(rng, 0, 2 * DAY))))
        report = self.month_file(rng, month, at)
        return replace(report, events=[*report.events, *["sacct collected late"] * (at < now)])

    def bogus(self, rng: Random, now: int) -> Report[Jobs]:
        month = self.some_month(rng, now)
        records = self.listed(month, now)
        ended = [index for index, record in enumerate(records) if record.end and record.gpus]
        if self.corrects and ended and rng.random() < 0.6:
            index = rng.choice(ended)
            records[index] = records[index]._replace(gpus=8)
        else:
            start = self.calendar.months[month].start + between(rng, 0, DAY)
            records.append(Record(rng.randrange(5000, 10**6), start, start, start + 9 * HOUR, "COMPLETED",
                                  rng.choice(ACCOUNTS), "gpu03", 4))
        return replace(self.report(records, month, now, rng.random() < self.zoneless_share), bogus=True)

    def missing(self, rng: Random, batches: Sequence[Batch[Jobs]], month: str, now: int) -> list[Report[Jobs]]:
        return [self.month_file(rng, month, now)]

    def contradiction(self, rng: Random, now: int) -> Report[Jobs] | None:
        """Two undated files of one month, of which one has another size or account for a job."""
        month = self.some_month(rng, now)
        records = self.listed(month, now)
        one = self.report(records, month, now, self.zoneless_share == 1)
        held = [record for record in records if record.gpus and record.end and use_of(record, now).span.overlaps(one.window)]
        if one.dated or not held or not self.corrects:
            return None
        right = rng.choice(held)
        wrong = right._replace(gpus=8) if rng.random() < 0.5 else right._replace(account="mistake")
        other = self.report([wrong if record == right else record for record in records], month, now, one.content.zoneless)
        return replace(one, files=one.files | {"copy.txt": other.files["sacct.txt"]}, bogus=True, statuses=(3,),
                       content=one.content._replace(records=one.content.records | {wrong}),
                       events=["sacct files that contradict each other"])

    def visitor(self, rng: Random, month: str, now: int) -> Report[Jobs]:
        """`sacct -A` for a project whose one job has only now reached the database."""
        day = self.calendar.midnight(f"{month}-{rng.randint(5, 20):02}")
        record = self.site.arrive_late(VISITOR, day + 12 * HOUR, now)
        report = self.report([record], month, now, self.zoneless_share == 1)
        return replace(report, content=report.content._replace(whole_month=False), window=Span(day, day + DAY), options=())

    def resembles(self, report: Report[Jobs], other: Report[Jobs]) -> bool:
        def held(jobs: Jobs) -> set[Record]:
            return {record for record in jobs.records if record.start and record.gpus}

        records = held(report.content)
        return records == held(other.content) and (report.dated == other.dated or all(record.end for record in records))

    def keeps_date(self, report: Report[Jobs], other: Report[Jobs]) -> bool:
        def facts(one: Report[Jobs]) -> tuple[object, ...]:
            return {record for record in one.content.records if record.start}, one.content.zoneless, one.dated

        return facts(report) == facts(other)

    def expect(self, batches: Sequence[Batch[Jobs]], period: Span) -> Expectation:
        result = Expectation()
        for batch, records in self.claims(batches):
            uses = [use_of(record, batch.observed) for record in records]
            result.uses += within(period, uses[:1])
            if len(records) > 1:
                result.doubt(Verdict.INCOMPLETE if within(period, uses) else Verdict.EITHER,
                             f"two files differ on job {records[0].job}")
            elif records[0].end is None:
                self.judge_running(result, period, batches, Claim(batch, records))
        self.judge_repeated_hour(result, period, batches)
        covered = [(batch.report.window.clip(Span(0, batch.observed)), batch.report.content.whole_month) for batch in batches]
        self.judge_coverage(result, period, [span for span, whole in covered if whole], [span for span, _ in covered])
        return result

    @staticmethod
    def claims(batches: Sequence[Batch[Jobs]]) -> list[Claim]:
        """An ended record beats a running one, and otherwise the one observed later counts."""
        claims: dict[tuple[int, int], Claim] = {}
        for batch in sorted(batches, key=lambda batch: batch.order):
            for record in sorted(record for record in batch.report.content.records if record.start):
                before = claims.get(record.run)
                if before and before.batch is batch:
                    before.records.append(record)
                elif not before or record.end or not before.records[0].end:
                    claims[record.run] = Claim(batch, [record])
        return list(claims.values())

    def judge_running(self, result: Expectation, period: Span, batches: Sequence[Batch[Jobs]], claim: Claim) -> None:
        seen, (record,) = claim
        span = use_of(record, seen.observed).span
        if span.start >= period.end:
            return
        if seen.report.content.zoneless and self.calendar.repeated.holds(span.start):
            result.doubt(Verdict.EITHER, f"job {record.job} is running since the repeated hour")
        for batch in batches:
            jobs, window = batch.report.content, batch.report.window
            if batch.observed > seen.observed and window.end > span.start:
                covers_on = window.holds(seen.observed) and min(window.end, batch.observed) > seen.observed + self.tolerance
                lost = jobs.whole_month and covers_on and all(other.job != record.job for other in jobs.records)
                billed = record.gpus > 0 and span.overlaps(period)
                result.doubt(Verdict.INCOMPLETE if lost and billed else Verdict.EITHER,
                             f"job {record.job} was last seen running, and batch {batch.number} does not go on with it")

    def judge_repeated_hour(self, result: Expectation, period: Span, batches: Sequence[Batch[Jobs]]) -> None:
        """Two runs of one job can have the same wall-clock start, and a running job's leaves the date of its file open."""
        hours = self.calendar.repeated
        if any(batch.report.statuses == (0, 3) and batch.report.window.overlaps(period) for batch in batches):
            result.doubt(Verdict.EITHER, "nothing tells when a file was made")
        if not hours.overlaps(period):
            return
        for batch in batches:
            if batch.report.content.zoneless:
                jobs = [record.job for record in batch.report.content.records if hours.holds(record.start or 0)]
                if len(jobs) > len(set(jobs)):
                    result.doubt(Verdict.EITHER, "a job ran twice in the repeated hour")
