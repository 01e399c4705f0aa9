"""One seed: a random site, and an operator who works on it in random order while the auditor looks on."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from random import Random
from typing import Any

from sim.auditor import AnyCluster, Auditor, check_status
from sim.metrics_reports import MetricsCluster, sampled
from sim.model import Batch, Failure, Report, Verdict
from sim.money import Funding, check_journal, check_statements, month_from
from sim.openstack_reports import OpenStackCluster
from sim.program import Program, Result
from sim.slurm_reports import VISITOR, SlurmCluster
from sim.snapshots_reports import SnapshotsCluster
from sim.terms import ITEMS, Terms
from sim.timeline import DAY, HOUR, LAST_CARRIER, MONTHS, Calendar, Span, between, stamp

STEPS = 9

# What a long run must have done at least once.
ACTIONS = ("invoices audited at status 0", "invoices audited at status 3", "closings", "closings refused",
           "closed months printed again", "reopenings", "corrections previewed", "bookings", "retractions",
           "adjustment lines", "adjustment lines that take back", "explanations", "unrelated batches",
           "files compared with a ledger", "collected again", "bogus batches", "rates changed", "discounts changed",
           "shared lines", "prepayments used up", "credits given back", "journals", "statements", "closings out of order")
EVENTS = ("zone with daylight saving", *SlurmCluster.EVENTS, *MetricsCluster.EVENTS, *SnapshotsCluster.EVENTS,
          *OpenStackCluster.EVENTS)


class Operator:
    def __init__(self, seed: int, program: Program, counts: Counter[str]) -> None:
        self.rng = rng = Random(seed)
        self.program = program
        self.counts = counts
        self.calendar = Calendar(rng.choice(("UTC", "UTC", "Europe/Berlin", "Europe/Berlin", "America/New_York")))
        kinds = [SlurmCluster] * 4 + [MetricsCluster] * 2 + [OpenStackCluster] * 3 + [SnapshotsCluster]
        chosen = dict.fromkeys(rng.choices(kinds, k=rng.choice((1, 1, 1, 1, 2, 2, 2, 5))))
        self.tolerance = rng.randint(18, 26) * DAY if SnapshotsCluster in chosen else HOUR
        self.clusters: list[AnyCluster] = [kind(rng, self.calendar, self.tolerance) for kind in chosen]
        self.projects = sorted({project for cluster in self.clusters for project in cluster.projects})
        # Money has dice of its own, so that a seed's site and its operator are the same with it and without.
        self.money_rng = Random(f"money {seed}")
        named = [(cluster.name, project) for cluster in self.clusters if cluster.platform != "openstack" for project in cluster.projects]
        funding = Funding.random(self.money_rng, [*self.projects, VISITOR], named) if self.money_rng.random() < 0.5 else None
        self.auditor = Auditor(self.calendar, self.clusters, Terms.random(rng, self.projects), funding, counts)
        self.slurm = next((cluster for cluster in self.clusters if isinstance(cluster, SlurmCluster)), None)
        self.now = self.calendar.months[MONTHS[0]].end + between(rng, -5 * DAY, 3 * DAY)
        self.folders: dict[Report[Any], str] = {}
        counts.update(event for cluster in self.clusters for event in cluster.events)
        counts["zone with daylight saving"] += self.calendar.zone_name != "UTC"

    def work(self) -> None:
        steps: dict[Callable[[], bool], float] = {
            self.collect_something: 4, self.collect_again: 1, self.collect_bogus: 2, self.collect_unrelated: 1,
            self.collect_in_wrong_zone: 1.5, self.collect_contradiction: 1, self.collect_wrong_month: 1,
            self.retract_something: 2, self.close: 5, self.reopen: 1, self.change_terms: 1, self.adjust: 2.5,
            self.review: 1.5, self.compare_with_files: 0.7, self.bill_a_few_days: 1.5,
        }
        self.configure()
        self.collect_something()
        pace = (self.calendar.settled - self.now) // STEPS
        for _ in range(STEPS):
            # A step returns False, having run nothing, if it cannot be taken now.
            while not self.rng.choices(list(steps), list(steps.values()))[0]():
                pass
            self.now += between(self.rng, HOUR, 2 * pace)
        self.finish()

    # Commands.

    def run(self, *words: str, at: int | None = None, ledger: str | None = "ledger.db") -> Result:
        result = self.program.run(*words, now=at or self.now, ledger=ledger)
        self.now += 90
        return result

    def configure(self) -> None:
        zone = self.calendar.zone_name
        settings: dict[str, object] = {"timezone": zone, "input_timezone": zone, "gap_tolerance": f"{self.tolerance // HOUR}h"}
        # Sources are never asked, since every collect names its files. They make a cluster without data a gap.
        settings["sources"] = [{"name": cluster.name, "platform": cluster.platform} for cluster in self.clusters]
        for cluster in self.clusters:
            settings |= cluster.settings()
        funding = self.auditor.funding
        settings |= self.auditor.terms.settings(funding.project_entries() if funding else [])
        self.program.configure(settings | (funding.settings() if funding else {}))

    def input(self, cluster: AnyCluster, report: Report[Any]) -> str:
        if report not in self.folders:
            self.folders[report] = self.program.save(cluster.name + "-bogus" * report.bogus, report.files)
        return f"{cluster.name}={self.folders[report]}"

    def reason(self) -> list[str]:
        return ["--reason", "simulated"] if self.rng.random() < 0.5 else []

    def list_batches(self) -> Result:
        return self.run("collect", "--list", "-o", "json")

    def copies(self, cluster: AnyCluster, report: Report[Any]) -> list[Batch[Any]]:
        return [batch for batch in self.auditor.in_force(cluster) if cluster.resembles(report, batch.report)]

    def collect(self, cluster: AnyCluster, report: Report[Any]) -> Batch[Any] | None:
        """Returns the new batch, or None if the ledger had the report already."""
        now, copies = self.now, self.copies(cluster, report)
        result = self.run("collect", *report.options, self.input(cluster, report), at=report.taken)
        check_status(result, (0, *report.statuses) if copies else report.statuses, "collect")
        self.counts.update(report.events)
        self.counts["bogus batches"] += report.bogus
        if not copies:
            return self.auditor.collected(cluster, report, now)
        # The same files with the same options must add nothing. A report that differs in its form or period, or that
        # covers more because its month has gone on since, may be a batch or not, and the account follows --list.
        same = any(copy.report.files == report.files and copy.report.options == report.options
                   and (report.dated or report.taken or copy.collected >= report.window.end) for copy in copies)
        listing = self.list_batches()
        check_status(listing, (0,), "--list")
        batch = None
        if len(listing.rows()) > len(self.auditor.batches):
            if same:
                raise Failure("collected again", "the same files added a batch")
            batch = self.auditor.collected(cluster, report, now)
        self.auditor.check_list(listing)
        self.counts["collected again"] += same
        return batch

    def retract(self, batch: Batch[Any]) -> None:
        misread = [other for _, other in self.auditor.batches if other.replaced_by is batch and not other.retracted]
        for each in (*misread, batch):
            check_status(self.run("collect", "--retract", str(each.number), "--reason", "simulated"), (0,), "--retract")
            self.auditor.retracted(each)
            self.counts["retractions"] += 1

    def invoice(self, month: str, explain_share: float = 0.15) -> Result:
        now = self.now
        result = self.run("invoice", "--month", month, "-o", "json")
        self.auditor.check_invoice(month, now, result)
        if self.auditor.funding and result.status == 0 and self.money_rng.random() < 0.2:
            self.look_at_money(month, now, result)
        if self.rng.random() < explain_share * (3 if b'"adjustment"' in result.output else 1):
            explanation = self.run("explain", "--month", month, "-o", "json", at=now)
            self.auditor.check_explanation(month, result, explanation)
            workloads = [row["workload"] for row in explanation.rows() if row["workload"]]
            if workloads and self.rng.random() < 0.2:
                workload = self.rng.choice(workloads)
                filtered = self.run("explain", "--month", month, "--workload", workload, "-o", "json", at=now)
                self.auditor.check_workload_filter(workload, explanation, filtered)
        return result

    def look_at_money(self, month: str, now: int, invoice: Result) -> None:
        journal = self.program.run("invoice", "--month", month, "--layout", "journal", "-o", "json", now=now)
        check_status(journal, (0,), "the journal")
        check_journal(month, invoice.rows(), journal.rows())
        self.counts["journals"] += 1
        statements = self.program.run("statement", "--month", month, "--output-dir", self.program.new_name("statements"),
                                      "-o", "json", now=now)
        # A bogus batch may bring a project that has no payer.
        is_paid = all(row["pi"] or row["institution"] for row in invoice.rows())
        check_status(statements, (0,) if is_paid else (0, 3), "the statements")
        if statements.status == 0:
            check_statements(month, invoice.rows(), statements.rows())
            self.counts["statements"] += 1

    def ended(self) -> list[str]:
        return [month for month in MONTHS if self.calendar.months[month].end + HOUR < self.now]

    def look_at(self, window: Span) -> None:
        """Often, the invoice on which a change to that time shows."""
        months = [month for month in self.ended() if self.calendar.months[month].overlaps(Span(window.start - 1, window.end + 1))]
        if months and self.rng.random() < 0.7:
            self.invoice(max(self.rng.choice(months), self.auditor.carrier))

    def catch_up(self, cluster: AnyCluster, month: str) -> None:
        for report in cluster.missing(self.rng, self.auditor.in_force(cluster), month, self.now):
            if not self.collect(cluster, report) and not self.auditor.is_true(cluster, month):
                # Its copy keeps an early date, and with it too little coverage or too low a rank.
                self.counts["fresh reports that counted only after their copy was retracted"] += 1
                for copy in self.copies(cluster, report):
                    self.retract(copy)
                self.collect(cluster, report)

    # Steps.

    def collect_something(self) -> bool:
        cluster = self.rng.choice(self.clusters)
        report = cluster.capture(self.rng, self.now)
        self.collect(cluster, report)
        self.look_at(report.window)
        return True

    def collect_again(self) -> bool:
        cluster, batch = self.rng.choice(self.auditor.batches)
        if batch.replaced_by:
            return False
        self.collect(cluster, batch.report)
        self.look_at(batch.report.window)
        return True

    def collect_bogus(self) -> bool:
        cluster = self.rng.choice(self.clusters)
        report = cluster.bogus(self.rng, self.now)
        self.collect(cluster, report)
        self.look_at(report.window)
        return True

    def collect_in_wrong_zone(self) -> bool:
        if not self.slurm:
            return False
        report = self.slurm.capture(self.rng, self.now)
        # Read in the wrong zone, a capture near a month's end would seem to cover the month.
        if not report.content.zoneless or self.copies(self.slurm, report) or abs((report.dated or 0) - report.window.end) < DAY:
            return False
        zone = self.rng.choice([zone for zone in Calendar.ZONES if zone != self.calendar.zone_name])
        wrong = replace(report, options=(*report.options, "--input-timezone", zone), statuses=(0, 3))
        now, folder = self.now, self.input(self.slurm, report)
        result = self.run("collect", *wrong.options, folder)
        # A job that ran while either zone's clocks changed gives the mistake away.
        changes = [Calendar(zone).repeated, self.calendar.repeated]
        runs = [Span(record.start - 8 * HOUR, (record.end or now) + 8 * HOUR) for record in report.content.records if record.start]
        if result.status == 2 and any(run.overlaps(change) for run in runs for change in changes):
            return True
        # So do jobs that the wrong zone puts outside the month, if there are no others.
        inside = Span(report.window.start + 16 * HOUR, report.window.end - 16 * HOUR)
        if result.status == 2 and "check the file and the period" in result.errors and not any(run.overlaps(inside) for run in runs):
            return True
        check_status(result, wrong.statuses, "collect")
        misread = self.auditor.collected(self.slurm, wrong, now)
        misread.replaced_by = self.auditor.collected(self.slurm, report, self.now)
        check_status(self.run("collect", *report.options, "--input-timezone", self.calendar.zone_name, folder), report.statuses, "collect")
        self.counts["sacct in the wrong zone"] += 1
        if report.dated:
            # It has claimed some hours after it was made, in which its running jobs have no end.
            self.retract(misread)
        self.look_at(report.window)
        return True

    def collect_contradiction(self) -> bool:
        report = self.slurm.contradiction(self.rng, self.now) if self.slurm else None
        if not self.slurm or not report:
            return False
        self.collect(self.slurm, report)
        self.look_at(report.window)
        return True

    def collect_wrong_month(self) -> bool:
        """The first month's file, given as the last's."""
        if not self.slurm or self.now < self.calendar.months[MONTHS[-1]].start + 8 * DAY:
            return False
        report = self.slurm.month_file(self.rng, MONTHS[0], self.now)
        if report.dated:
            return False
        # A ledger that has these jobs might pass over the file.
        ledger = self.program.new_name("ledger.db") if self.copies(self.slurm, report) else "ledger.db"
        result = self.run("collect", "--month", MONTHS[-1], self.input(self.slurm, report), ledger=ledger)
        check_status(result, (2,), "collect of another month's file")
        self.counts["sacct of another month"] += 1
        return True

    def collect_unrelated(self) -> bool:
        cluster, month = self.rng.choice(self.clusters), self.auditor.carrier
        if not self.ended() or not (self.slurm or len(self.clusters) > 1):
            return False
        visit = self.slurm and (len(self.clusters) == 1 or self.rng.random() < 0.5)
        before = self.invoice(month, explain_share=0)
        if self.slurm and visit:
            cluster = self.slurm
            self.collect(cluster, self.slurm.visitor(self.rng, self.rng.choice(self.ended()), self.now))
        else:
            self.collect(cluster, cluster.capture(self.rng, self.now))
        self.auditor.check_unrelated(cluster, VISITOR if visit else None, before, self.invoice(month))
        return True

    def retract_something(self) -> bool:
        batches = [batch for _, batch in self.auditor.batches if not batch.retracted]
        if sum(not batch.replaced_by for batch in batches) < 2:
            return False
        batch = self.rng.choices(batches, [4 if batch.report.bogus else 1 for batch in batches])[0]
        self.retract(batch)
        self.look_at(batch.report.window)
        return True

    def close(self) -> bool:
        month = self.auditor.carrier
        if month not in self.ended():
            return False
        if self.rng.random() < 0.85:
            for cluster in self.clusters:
                for each in (*self.auditor.closed, month):
                    if self.auditor.expect(cluster, each).verdict != Verdict.COMPLETE:
                        self.catch_up(cluster, each)
        now = self.now
        result = self.run("invoice", "--month", month, "--close", *self.reason(), "-o", "json")
        self.auditor.check_invoice(month, now, result, closing=True)
        return True

    def reopen(self) -> bool:
        if not self.auditor.closed:
            return False
        month, _ = self.auditor.closed.popitem()
        check_status(self.run("invoice", "--month", month, "--reopen", *self.reason()), (0,), "--reopen")
        self.counts["reopenings"] += 1
        self.look_at(self.calendar.months[month])
        return True

    def change_terms(self) -> bool:
        terms = self.auditor.terms
        if self.rng.random() < 0.6:
            used = sorted({use.item for cluster in self.clusters for use in cluster.truth()})
            self.auditor.terms = terms.with_other_rate(self.rng, self.rng.choice(used or ITEMS))
            self.counts["rates changed"] += 1
        else:
            self.auditor.terms = terms.with_other_discount(self.rng, self.rng.choice(self.projects))
            self.counts["discounts changed"] += 1
        self.configure()
        return True

    def adjust(self) -> bool:
        if not self.auditor.closed:
            return False
        month = self.rng.choice(list(self.auditor.closed))
        if self.auditor.verdict([month], self.now).verdict != Verdict.COMPLETE:
            return False
        if self.rng.random() < 0.7:
            self.change_terms()
        # No rule says whether a booking without lines replaces the month's terms.
        book = self.rng.random() < 0.7 and any(self.auditor.correction(cluster, month) for cluster in self.clusters)
        result = self.run("invoice", "--month", month, "--adjust", *(["--book", *self.reason()] if book else []), "-o", "json")
        self.auditor.check_adjust(month, self.now, result, book)
        if book:
            self.look_at(self.calendar.months[month])
        return True

    def review(self) -> bool:
        if not self.ended():
            return False
        self.invoice(self.rng.choice(self.ended()), explain_share=0.3)
        return True

    def both_ways(self, inputs: list[str], period: list[str], collect_options: list[str]) -> Result:
        """The invoice from these files, which a new ledger must give too."""
        now, ledger = self.now, self.program.new_name("ledger.db")
        # Files and a ledger of one month show different parts of the earlier ones, on which credits depend.
        nothing = self.program.new_name("nothing.json")
        self.program.write(nothing, "[]\n")
        period = [*period, "--credits-file", nothing, "--charges-file", nothing]
        from_files = self.run("invoice", *period, "-o", "json", *inputs, at=now, ledger=None)
        check_status(self.run("collect", *collect_options, *inputs, at=now, ledger=ledger), (0, 3), "collect")
        self.auditor.check_files(from_files, self.run("invoice", *period, "-o", "json", at=now, ledger=ledger))
        return from_files

    def compare_with_files(self) -> bool:
        """Some of what was collected for a month, or a new listing, all in one call."""
        if not self.ended():
            return False
        month = self.rng.choice(self.ended())
        chosen: dict[AnyCluster, list[Report[Any]]] = {}
        for cluster in self.clusters:
            reports = [batch.report for batch in self.auditor.in_force(cluster)]
            if isinstance(cluster, OpenStackCluster):
                chosen[cluster] = [cluster.report(self.now)]
            elif isinstance(cluster, SlurmCluster):
                chosen[cluster] = [report for report in reports if month in report.options and self.rng.random() < 0.8]
            elif isinstance(cluster, MetricsCluster):
                period = self.calendar.months[month]
                chosen[cluster] = [report for report in reports if report.window.overlaps(period) and not report.bogus]
        chosen = {cluster: reports for cluster, reports in chosen.items() if reports}
        if not chosen:
            return False
        now, names = self.now, ",".join(cluster.name for cluster in chosen)
        inputs = [self.input(cluster, report) for cluster, reports in chosen.items() for report in reports]
        result = self.both_ways(inputs, ["--month", month, "--cluster", names], ["--month", month])
        cluster, reports = chosen.popitem()
        if not chosen and len(reports) == 1:
            self.auditor.check_alone(cluster, Batch(1, reports[0], now), self.calendar.months[month], result)
        return True

    def bill_a_few_days(self) -> bool:
        """A site that has only begun to collect metrics."""
        cluster = self.rng.choice(self.clusters)
        if not isinstance(cluster, MetricsCluster):
            return False
        batch = Batch(1, cluster.few_days(self.rng, self.now), self.now)
        period = sampled(batch.report.window)
        words = ["--from", stamp(period.start), "--until", stamp(period.end), "--cluster", cluster.name]
        self.auditor.check_alone(cluster, batch, period, self.both_ways([self.input(cluster, batch.report)], words, []))
        self.counts["metrics of a few days alone"] += 1
        return True

    def finish(self) -> None:
        """Takes back what was bogus and collects what is missing, so that the invoices must give the site's real truth."""
        self.now = max(self.now, self.calendar.settled + DAY)
        for _, batch in self.auditor.batches:
            if batch.report.bogus and not batch.retracted:
                self.retract(batch)
        for cluster in self.clusters:
            # Twice, since a later month's file can show that an earlier one's is out of date.
            for month in (*MONTHS, *MONTHS):
                if self.auditor.expect(cluster, month).verdict != Verdict.COMPLETE or not self.auditor.is_true(cluster, month):
                    self.catch_up(cluster, month)
            for month in MONTHS:
                if not self.auditor.is_true(cluster, month):
                    raise Failure("simulator", f"all reports together do not give the truth of {cluster.name} in {month}")
        self.auditor.check_list(self.list_batches())
        for month in dict.fromkeys((*MONTHS, self.auditor.carrier)):
            self.invoice(month, explain_share=0.1)
        if self.auditor.funding and self.money_rng.random() < 0.5:
            self.close_in_any_order(self.auditor.funding)

    def close_in_any_order(self, funding: Funding) -> None:
        """Closes, reopens and changes the data at random. Only the credits are looked at, which must never be overdrawn."""
        rng, closed = self.money_rng, set(self.auditor.closed)
        for _ in range(6):
            month, dice = rng.choice(MONTHS), rng.random()
            if dice < 0.3:
                cluster = rng.choice(self.clusters)
                report = cluster.bogus(rng, self.now)
                self.run("collect", *report.options, self.input(cluster, report), at=report.taken)
            elif month in closed:
                check_status(self.run("invoice", "--month", max(closed), "--reopen"), (0,), "--reopen")
                closed.remove(max(closed))
            elif self.run("invoice", "--month", month, "--close").status == 0:
                self.counts["closings out of order"] += any(each > month for each in closed)
                closed.add(month)
                billed = self.run("invoice", "--billed", "--from", f"{MONTHS[0]}-01", "--until", f"{LAST_CARRIER}-01", "-o", "json")
                check_status(billed, (0 if len(closed) == len(MONTHS) else 3,), "--billed")
                starts = sorted({row["period_start"] for row in billed.rows()})
                funding.check_not_overdrawn({month_from(start): [row for row in billed.rows() if row["period_start"] == start]
                                             for start in starts})
