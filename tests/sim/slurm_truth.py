"""What happens on a Slurm cluster, and what its accounting database holds at any instant."""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from sim.terms import H100, V100
from sim.timeline import DAY, HOUR, Calendar, Span, between

ACCOUNTS = ["physics", "chemistry", "shared-lab"]
NODES = {"gpu01": V100, "gpu02": V100, "gpu03": H100}
FOREVER = 2**40


class Record(NamedTuple):
    """One run of a job, as the database has it."""

    job: int
    submit: int
    start: int | None
    end: int | None
    state: str
    account: str
    node: str
    gpus: int
    suspended: int = 0

    @property
    def run(self) -> tuple[int, int]:
        """A requeue or a resize gives the job a new record with a new submit time."""
        return self.job, self.submit


@dataclass
class Run:
    first: Record
    # Each replaces the record from its time on.
    corrections: list[tuple[int, Record]] = field(default_factory=list)
    # The database lacks it until then.
    recorded: int = 0

    def at(self, instant: int) -> Record | None:
        record = self.first
        for made, corrected in self.corrections:
            if made <= instant:
                return corrected
        assert record.start is not None and record.end is not None
        if instant < max(record.submit, self.recorded):
            return None
        if instant < record.start:
            return record._replace(start=None, end=None, state="PENDING", suspended=0)
        if instant < record.end:
            # A suspension begins an hour into the run.
            paused = Span(record.start + HOUR, record.start + HOUR + record.suspended)
            state = "SUSPENDED" if paused.holds(instant) else "RUNNING"
            return record._replace(end=None, state=state, suspended=paused.clip(Span(0, instant)).seconds)
        return record


class SlurmTruth:
    EVENTS = ("job requeued", "job requeued with the same length on the same node", "job resized", "job suspended",
              "job's end corrected", "job's account corrected", "job's size corrected", "runaway job",
              "job across a month's end", "job in the repeated hour", "job across the change of clocks")

    def __init__(self, rng: Random, calendar: Calendar, with_corrections: bool) -> None:
        self.rng = rng
        self.calendar = calendar
        self.runs: list[Run] = []
        self.events: list[str] = []
        stories: list[Callable[[Record], None]] = [self.plain, self.plain, self.without_gpus, self.suspended]
        stories += [self.requeued, self.repeated, self.resized]
        if with_corrections:
            stories += [self.wrong_end, self.wrong_account, self.wrong_size]
        for month in calendar.months.values():
            if month.start < calendar.billed.end:
                # A plain job at each end shows which month a file is of.
                self.plain(self.new_job(month.start + between(rng, 0, DAY), between(rng, HOUR, DAY)))
                self.plain(self.new_job(month.end - between(rng, DAY, 5 * DAY), between(rng, HOUR, DAY)))
                for _ in range(rng.randint(1, 3)):
                    rng.choice(stories)(self.new_job(between(rng, month.start, month.end - DAY), between(rng, 3 * HOUR, 3 * DAY)))
                if rng.random() < 0.6:
                    self.events.append("job across a month's end")
                    before = between(rng, HOUR, 3 * DAY)
                    rng.choice(stories)(self.new_job(month.end - before, before + between(rng, 2 * HOUR, 4 * DAY)))
        if rng.random() < 0.3:
            self.runaway(self.new_job(between(rng, calendar.billed.start, calendar.billed.end - DAY), HOUR))
        if calendar.repeated.seconds and rng.random() < 0.7:
            self.around_the_change()

    def at(self, instant: int) -> list[Record]:
        return [record for run in self.runs if (record := run.at(instant))]

    def new_job(self, start: int, length: int) -> Record:
        rng = self.rng
        state = rng.choice(("COMPLETED", "COMPLETED", "FAILED", "TIMEOUT", "CANCELLED by 61003"))
        return Record(1000 + len(self.runs), start - between(rng, 0, 6 * HOUR), start, start + length, state,
                      rng.choice(ACCOUNTS), rng.choice(list(NODES)), rng.randint(1, 4))

    def arrive_late(self, account: str, start: int, now: int) -> Record:
        """Adds a job whose record reaches the database only now."""
        record = self.new_job(start, HOUR)._replace(account=account)
        self.runs.append(Run(record, recorded=now))
        return record

    def plain(self, job: Record) -> None:
        self.runs.append(Run(job))

    def without_gpus(self, job: Record) -> None:
        self.plain(job._replace(gpus=0))

    def suspended(self, job: Record) -> None:
        self.events.append("job suspended")
        self.plain(job._replace(suspended=self.rng.choice((HOUR, between(self.rng, 90, HOUR)))))

    def requeued(self, job: Record) -> None:
        self.events.append("job requeued")
        assert job.start and job.end
        stopped = between(self.rng, job.start + 90, job.end - HOUR)
        self.plain(job._replace(end=stopped, state="REQUEUED"))
        self.plain(job._replace(submit=stopped, start=stopped + between(self.rng, 126, HOUR), node=self.rng.choice(list(NODES))))

    def repeated(self, job: Record, hours_apart: int = 0) -> None:
        """The second run looks like the first one read in another zone."""
        self.events.append("job requeued with the same length on the same node")
        assert job.start
        shift = (hours_apart or self.rng.choice((1, 2, 4, 5))) * HOUR
        length = between(self.rng, 900, shift - 180)
        self.plain(job._replace(end=job.start + length, state="REQUEUED"))
        self.plain(job._replace(submit=job.start + length, start=job.start + shift, end=job.start + shift + length))

    def resized(self, job: Record) -> None:
        """Slurm ends the record, and begins one whose submit and start times are those of the resize."""
        self.events.append("job resized")
        assert job.start and job.end
        resize = between(self.rng, job.start + 90, job.end - 90)
        self.plain(job._replace(end=resize, state="RESIZING", gpus=job.gpus + self.rng.randint(1, 3)))
        self.plain(job._replace(submit=resize, start=resize))

    def correct(self, event: str, first: Record, corrected: Record) -> None:
        self.events.append(event)
        assert first.end and corrected.end
        ended = max(first.end, corrected.end)
        self.runs.append(Run(first, [(between(self.rng, ended + HOUR, min(ended + 35 * DAY, self.calendar.settled)), corrected)]))

    def wrong_end(self, job: Record) -> None:
        assert job.start and job.end
        self.correct("job's end corrected", job, job._replace(end=between(self.rng, job.start + 90, job.end + 12 * HOUR)))

    def wrong_account(self, job: Record) -> None:
        other = self.rng.choice([account for account in ACCOUNTS if account != job.account])
        self.correct("job's account corrected", job, job._replace(account=other))

    def wrong_size(self, job: Record) -> None:
        self.correct("job's size corrected", job, job._replace(gpus=job.gpus % 4 + 1))

    def runaway(self, job: Record) -> None:
        """The database misses its end, until `sacctmgr show runawayjobs` ends it at its start."""
        self.events.append("runaway job")
        assert job.start
        mended = between(self.rng, job.start + DAY, min(job.start + 45 * DAY, self.calendar.settled))
        self.runs.append(Run(job._replace(end=FOREVER), [(mended, job._replace(end=job.start, state="COMPLETED"))]))

    def around_the_change(self) -> None:
        rng, hours = self.rng, self.calendar.repeated
        inside = between(rng, hours.start, hours.end)
        before, after = between(rng, 2 * HOUR, DAY), between(rng, 2 * HOUR, 9 * DAY)
        if rng.random() < 0.5:
            self.events.append("job across the change of clocks")
            self.plain(self.new_job(inside - before, before + after))
        self.events.append("job in the repeated hour")
        if rng.random() < 0.15:
            self.repeated(self.new_job(between(rng, hours.start, hours.start + HOUR), HOUR), hours_apart=1)
        else:
            start, length = rng.choice([(inside - before, before), (inside, after), (inside, between(rng, 90, hours.end - inside))])
            self.plain(self.new_job(start, length))
