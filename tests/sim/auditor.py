"""Keeps its own account of what was collected, retracted, closed and booked, and checks gpuacct's answers against it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal
from typing import Any, NamedTuple, TypeVar

from sim.model import Batch, Cluster, Expectation, Failure, Report, Use, Verdict, hours_by_item, within
from sim.money import CENT, Funding, has_hours
from sim.program import Result, Row
from sim.terms import Bill, Terms
from sim.timeline import LAST_CARRIER, MONTHS, Calendar, Span

Key = TypeVar("Key")
AnyCluster = Cluster[Any]


class Line(NamedTuple):
    cluster: str
    project: str
    item: str
    rate: Decimal
    hours: Decimal
    cost: Decimal
    adjusts: str | None


@dataclass
class Closing:
    output: bytes
    rows: list[Row]
    lines: list[Line]
    # Those that it was closed with, or last corrected to.
    terms: Terms
    booked: bool = False
    # What each cluster's reports said of the month, whenever it or a later month was closed.
    versions: list[dict[str, list[Use]]] = field(default_factory=list)


def total(pairs: Iterable[tuple[Key, Decimal]]) -> dict[Key, Decimal]:
    sums: dict[Key, Decimal] = {}
    for key, amount in pairs:
        sums[key] = sums.get(key, 0) + amount
    return {key: amount for key, amount in sums.items() if amount}


def differences(found: dict[Key, Decimal], wanted: dict[Key, Decimal]) -> str:
    def show(key: Key) -> str:
        return " ".join(map(str, key)) if isinstance(key, tuple) else str(key)
    return "; ".join(sorted(f"{show(key)}: {found.get(key, 0)} hours, not {wanted.get(key, 0)}"
                            for key in found.keys() | wanted.keys() if found.get(key) != wanted.get(key)))


def check_status(result: Result, allowed: Sequence[int], what: str) -> None:
    if result.status not in allowed:
        raise Failure("status", f"{what} exits {result.status}, not {' or '.join(map(str, allowed))}")


class Auditor:
    def __init__(self, calendar: Calendar, clusters: Sequence[AnyCluster], terms: Terms, funding: Funding | None,
                 counts: Counter[str]) -> None:
        self.calendar = calendar
        self.clusters = {cluster.name: cluster for cluster in clusters}
        self.terms = terms
        self.funding = funding
        self.counts = counts
        self.batches: list[tuple[AnyCluster, Batch[Any]]] = []
        self.closed: dict[str, Closing] = {}
        self.expectations: dict[tuple[str, str], Expectation] = {}

    # The account.

    def in_force(self, cluster: AnyCluster) -> list[Batch[Any]]:
        return [batch for owner, batch in self.batches if owner is cluster and not batch.retracted and not batch.replaced_by]

    def collected(self, cluster: AnyCluster, report: Report[Any], now: int) -> Batch[Any]:
        first = [batch for batch in self.in_force(cluster) if cluster.keeps_date(report, batch.report)]
        self.batches.append((cluster, Batch(len(self.batches) + 1, report, now, same_as=first[0] if first else None)))
        self.expectations.clear()
        return self.batches[-1][1]

    def retracted(self, batch: Batch[Any]) -> None:
        batch.retracted = True
        self.expectations.clear()

    def expect(self, cluster: AnyCluster, month: str) -> Expectation:
        if (cluster.name, month) not in self.expectations:
            self.expectations[cluster.name, month] = cluster.expect(self.in_force(cluster), self.calendar.months[month])
        return self.expectations[cluster.name, month]

    @property
    def carrier(self) -> str:
        """The month that gets the adjustments. The operator closes months in order."""
        return (*MONTHS, LAST_CARRIER)[len(self.closed)]

    def verdict(self, months: Iterable[str], now: int) -> Expectation:
        worst = Expectation()
        for month in months:
            if now < self.calendar.months[month].end:
                worst.doubt(Verdict.INCOMPLETE, f"{month} has not ended")
            for cluster in self.clusters.values():
                expected = self.expect(cluster, month)
                worst.doubt(expected.verdict, f"{cluster.name} in {month}: {expected.reason}")
        return worst

    # The checks.

    def lines(self, rows: list[Row]) -> list[Line]:
        """Leaves out lines without a rate, which no comparison with the truth would then pass."""
        lines = []
        for row in rows:
            if row["cluster"] not in self.clusters:
                raise Failure("amounts", f"a line of the unknown cluster {row['cluster']}")
            is_of_credit = row["item"] in ("subsidy", "prepaid")
            if not is_of_credit and (row["charge"] == "adjustment") != (row["adjusts"] is not None):
                raise Failure("amounts", f"a line has charge {row['charge']} and adjusts {row['adjusts']}")
            if row["rate"] is not None:
                # A share may have the odd cent. The shares together are checked with the funding.
                slack = 0 if row["share_percent"] is None else CENT if row["adjusts"] is None else 3 * CENT
                if abs(row["cost"] - (row["hours"] * row["rate"]).quantize(CENT, ROUND_HALF_UP)) > slack:
                    raise Failure("cost", f"{row['hours']} hours at {row['rate']} cost {row['cost']}")
                project = self.clusters[row["cluster"]].project_key(row["project"])
                # A discount's item is its charge's with a remark in brackets.
                item = row["item"].split(" (")[0]
                lines.append(Line(row["cluster"], project, item, row["rate"], row["hours"], row["cost"], row["adjusts"]))
        return lines

    def check_amounts(self, check: str, what: str, cluster: AnyCluster, lines: Iterable[Line], wanted: Bill) -> None:
        own = [line for line in lines if line.cluster == cluster.name]
        found = total(((line.project, line.item, line.rate), line.hours) for line in own)
        if found != wanted:
            raise Failure(check, f"{cluster.name} in {what}: {differences(found, wanted)}")
        exact = sum((hours * rate for (_, _, rate), hours in wanted.items()), Decimal(0))
        error = sum((line.cost for line in own), Decimal(0)) - exact
        if abs(error) > CENT * len(own):
            raise Failure("cost", f"{cluster.name} in {what} is off by {error}")

    @staticmethod
    def check_verdict(result: Result, expected: Expectation, incomplete: int, what: str) -> None:
        check_status(result, (0, incomplete), what)
        if result.status == 0 and expected.verdict == Verdict.INCOMPLETE:
            raise Failure("incomplete but status 0", f"{what}; {expected.reason}")
        if result.status != 0 and expected.verdict == Verdict.COMPLETE:
            raise Failure("complete but not status 0", what)

    def check_invoice(self, month: str, now: int, result: Result, closing: bool = False) -> None:
        if month in self.closed:
            check_status(result, (0,), f"the closed {month}")
            if result.output != self.closed[month].output:
                raise Failure("closed bytes", f"{month} is no longer what --close printed")
            self.counts["closed months printed again"] += 1
            return
        adjusted = list(self.closed) if month == self.carrier else []
        what = f"closing {month}" if closing else f"the invoice for {month}"
        expected = self.verdict([month, *adjusted], now)
        before = [each for each in MONTHS if each < month]
        if self.funding and month != self.carrier and self.verdict(before, now).verdict != Verdict.COMPLETE:
            expected.doubt(Verdict.EITHER, "what an earlier month drew on a credit may be unknown")
        self.check_verdict(result, expected, 2 if closing else 3, what)
        if result.status == 2:
            if result.output:
                raise Failure("output", "--close printed an invoice that it did not close")
            self.counts["closings refused"] += 1
            return
        rows = result.rows()
        lines = self.lines(rows)
        if result.status == 0 and len(lines) < sum(map(has_hours, rows)):
            raise Failure("incomplete but status 0", f"a line of {month} has no rate")
        if stray := {line.adjusts for line in lines} - {None, *adjusted}:
            raise Failure("adjustments", f"{month} adjusts {stray.pop()}")
        # Even at status 3, a cluster whose observations are complete must be right.
        for cluster in self.clusters.values():
            expected = self.expect(cluster, month)
            if result.status == 0 or expected.verdict == Verdict.COMPLETE:
                self.check_amounts("amounts", month, cluster, (line for line in lines if not line.adjusts),
                                   self.terms.price(expected.uses))
            for earlier in adjusted:
                expected = self.expect(cluster, earlier)
                if result.status == 0 or expected.verdict == Verdict.COMPLETE:
                    billed = self.billed(earlier) + [line for line in lines if line.adjusts == earlier]
                    self.check_amounts("adjustments", f"{earlier} with its adjustments", cluster, billed,
                                       self.closed[earlier].terms.price(expected.uses))
        if self.funding:
            invoices = {name: each.rows for name, each in self.closed.items()} | {month: rows}
            self.funding.check_month(month, rows, self.counts)
            if month == self.carrier:
                self.funding.check_not_overdrawn(invoices)
            if month == self.carrier and result.status == 0:
                self.funding.check_draws(month, invoices, self.counts)
        self.counts[f"invoices audited at status {result.status}"] += 1
        self.counts["adjustment lines"] += sum(line.adjusts is not None for line in lines)
        self.counts["adjustment lines that take back"] += sum(line.hours < 0 for line in lines)
        if closing:
            self.closed[month] = Closing(result.output, rows, lines, self.terms)
            for each, record in self.closed.items():
                record.versions.append({name: self.expect(cluster, each).uses for name, cluster in self.clusters.items()})
            self.counts["closings"] += 1

    def billed(self, month: str) -> list[Line]:
        """What the closed invoices have charged for the month."""
        return [line for carrier, closing in self.closed.items() for line in closing.lines if (line.adjusts or carrier) == month]

    def correction(self, cluster: AnyCluster, month: str) -> Bill:
        """What the present terms would change in a closed month."""
        uses = self.expect(cluster, month).uses
        before = self.closed[month].terms.price(uses)
        return total([*self.terms.price(uses).items(), *((key, -hours) for key, hours in before.items())])

    def check_adjust(self, month: str, now: int, result: Result, booking: bool) -> None:
        self.check_verdict(result, self.verdict([month], now), 3, f"--adjust of {month}")
        closing = self.closed[month]
        # A second correction takes in late usage. The invoice that carries it is checked all the same.
        if result.status == 0 and not closing.booked:
            lines = self.lines(result.rows())
            for cluster in self.clusters.values():
                self.check_amounts("correction", f"--adjust of {month}", cluster, lines, self.correction(cluster, month))
        if booking:
            closing.terms, closing.booked = self.terms, True
        self.counts["bookings" if booking else "corrections previewed"] += 1

    def check_list(self, result: Result) -> None:
        check_status(result, (0,), "--list")
        found = sorted((int(row["batch"]), row["cluster"], row["state"] == "retracted") for row in result.rows())
        wanted = [(batch.number, cluster.name, batch.retracted) for cluster, batch in self.batches]
        if found != wanted:
            raise Failure("batches", f"--list gives (batch, cluster, retracted) as {found}, not {wanted}")
        states = {int(row["batch"]): row["state"] for row in result.rows()}
        for _, batch in self.batches:
            if not batch.retracted and batch.report.statuses == (0,) and states[batch.number] != "complete":
                raise Failure("batches", f"batch {batch.number} is {states[batch.number]}")

    def check_explanation(self, month: str, invoice: Result, explanation: Result) -> None:
        def hours(rows: list[Row]) -> dict[tuple[Any, ...], Decimal]:
            return total(((row["cluster"], self.clusters[row["cluster"]].project_key(row["project"]),
                           row["item"], row["rate"], row["adjusts"]), row["hours"])
                         for row in rows if row["rate"] is not None)

        check_status(explanation, (0, 3) if month in self.closed else (invoice.status,), f"explain of {month}")
        rows = explanation.rows()
        explained, billed = hours(rows), hours(invoice.rows())
        if explained != billed:
            raise Failure("explain", f"{month}: {differences(explained, billed)}")
        if month not in self.closed:
            for row in rows:
                if row["workload"] is not None:
                    self.check_interval(row, invoice.status)
        self.counts["explanations"] += 1

    def check_interval(self, row: Row, status: int) -> None:
        cluster = self.clusters[row["cluster"]]
        if row["adjusts"] is None:
            numbers = [batch.number for owner, batch in self.batches if owner is cluster and not batch.retracted]
            if row.get("batch") not in numbers:
                raise Failure("explain's batch", f"{row['workload']} is from batch {row.get('batch')}, not one of {numbers}")
            return
        closing = self.closed[row["adjusts"]]
        # A server's name, and its project's, can change with nothing else.
        if status == 0 and not closing.booked and cluster.platform != "openstack":
            versions = [version[cluster.name] for version in closing.versions] + [self.expect(cluster, row["adjusts"]).uses]
            if len({frozenset(use for use in uses if use.workload == row["workload"]) for uses in versions}) == 1:
                raise Failure("explain's adjustment", f"it lists {row['workload']}, which has not changed in {row['adjusts']}")

    @staticmethod
    def check_workload_filter(workload: str, whole: Result, filtered: Result) -> None:
        check_status(filtered, (whole.status,), "explain --workload")
        if [row for row in filtered.rows() if row["workload"]] != [row for row in whole.rows() if row["workload"] == workload]:
            raise Failure("explain's filter", f"--workload {workload} does not give that workload's rows")

    def check_unrelated(self, cluster: AnyCluster, project: str | None, before: Result, after: Result) -> None:
        """A batch of that cluster, and perhaps of only that project, came between two invoices."""
        def others(result: Result) -> list[Row]:
            # A PI's credit is spread over all of their projects.
            return [row for row in result.rows()
                    if has_hours(row) and (row["cluster"] != cluster.name or project not in (None, row["project"]))]

        old, new = others(before), others(after)
        if old != new:
            changed = [row for row in old + new if (row in old) != (row in new)]
            raise Failure("unrelated batch", f"it changed {changed[0] if changed else 'the order of the lines'}")
        self.counts["unrelated batches"] += 1

    def check_files(self, from_files: Result, from_ledger: Result) -> None:
        check_status(from_files, (0, 3), "the invoice from files")
        if from_files.status != from_ledger.status:
            raise Failure("files and ledger", f"status {from_files.status} from files, and {from_ledger.status} from a ledger")
        # A note can name its source.
        files, ledger = ([row | {"note": None} for row in result.rows()] for result in (from_files, from_ledger))
        if files != ledger:
            changed = [row for row in files + ledger if (row in files) != (row in ledger)]
            raise Failure("files and ledger", f"only one has {changed[0] if changed else 'the lines in this order'}")
        self.counts["files compared with a ledger"] += 1

    def check_alone(self, cluster: AnyCluster, batch: Batch[Any], period: Span, result: Result) -> None:
        """The invoice of one report, with nothing else."""
        expected = cluster.expect([batch], period)
        self.check_verdict(result, expected, 3, f"the invoice from files of {cluster.name}")
        if result.status == 0:
            self.check_amounts("amounts", "the invoice from files", cluster, self.lines(result.rows()),
                               self.terms.price(expected.uses))

    def is_true(self, cluster: AnyCluster, month: str) -> bool:
        """Whether the reports in force give what really happened."""
        expected = self.expect(cluster, month)
        real = hours_by_item(within(self.calendar.months[month], cluster.truth()))
        error = total([*real.items(), *((key, -hours) for key, hours in hours_by_item(expected.uses).items())])
        off = sum(abs(hours) for hours in error.values())
        return expected.verdict != Verdict.INCOMPLETE and off <= cluster.unobservable_hours()
