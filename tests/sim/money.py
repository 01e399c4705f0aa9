"""The site's payers, fees and credits, and the checks on what becomes of them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from random import Random
from typing import Any

from sim.model import Failure
from sim.program import Row
from sim.timeline import MONTHS

CENT = Decimal("0.01")
PIS = ("ada@example.edu", "ben@example.edu", "cy@example.edu")
SPONSOR = "North College"


def sums(rows: Iterable[Row], *keys: str) -> dict[tuple[Any, ...], Decimal]:
    totals: dict[tuple[Any, ...], Decimal] = defaultdict(Decimal)
    for row in rows:
        totals[tuple(row[key] for key in keys)] += row["cost"] or 0
    return {key: total for key, total in totals.items() if total}


def has_hours(row: Row) -> bool:
    return row["hours"] is not None


def is_sponsors(row: Row) -> bool:
    return bool(row["institution"] == SPONSOR)


def month_from(start: str) -> str:
    """The month that begins at that time, in whichever time zone."""
    return (date.fromisoformat(start[:10]) + timedelta(days=7)).strftime("%Y-%m")


def with_months(invoices: dict[str, list[Row]]) -> list[Row]:
    """The rows of those months' invoices, each with the month that it is `about`."""
    return [row | {"invoice": month, "about": row["adjusts"] or month} for month, rows in invoices.items() for row in rows]


@dataclass(frozen=True)
class Funding:
    """Each PI has a subsidy every month, and then a prepayment that carries over."""

    # For each project, its payers' PI, cost code and percentage.
    payers: dict[str, list[tuple[str, str, int]]]
    fees: list[dict[str, str]]
    subsidy: Decimal
    prepaid: Decimal

    @staticmethod
    def random(rng: Random, projects: list[str], fee_payers: list[tuple[str, str]]) -> "Funding":
        payers = {}
        for project in projects:
            percents = rng.choice(((100,), (100,), (60, 40), (33, 33, 34), (1, 99)))
            payers[project] = [(rng.choice(PIS), f"{project}-{index}", percent) for index, percent in enumerate(percents)]
        fees = [{"month": rng.choice(MONTHS), "cluster": cluster, "project": project, "item": "storage",
                 "amount": str(rng.randrange(-2000, 9000) * CENT)} for cluster, project in fee_payers if rng.random() < 0.4]
        return Funding(payers, fees, rng.randrange(1, 20_000) * CENT, rng.randrange(1, 10 ** rng.randint(4, 7)) * CENT)

    def project_entries(self) -> list[dict[str, str]]:
        return [{"project": project, "pi": pi, "cost_code": code, "share": f"{percent}%"}
                for project, stakes in self.payers.items() for pi, code, percent in stakes]

    def settings(self) -> dict[str, object]:
        return {"charges": self.fees, "issuer": "Research Computing", "credits": [
            {"name": "subsidy", "pi": "*", "amount": str(self.subsidy), "every": "month", "paid_by": SPONSOR},
            {"name": "prepaid", "pi": "*", "amount": str(self.prepaid), "from": f"{MONTHS[0]}-01"}]}

    def check_month(self, month: str, rows: list[Row], counts: Counter[str]) -> None:
        """What holds for any invoice by itself."""
        wholes: dict[tuple[Any, ...], list[Row]] = defaultdict(list)
        for row in rows:
            if row["share_percent"] is not None and row["rate"] is not None and row["adjusts"] is None:
                wholes[row["cluster"], row["project"], row["item"], row["rate"]].append(row)
        for key, shares in wholes.items():
            hours = sum(row["hours"] for row in shares)
            if sum(row["cost"] for row in shares) != (hours * key[3]).quantize(CENT, ROUND_HALF_UP):
                raise Failure("shares", f"the costs of {key} in {month} do not add up to {hours} hours")
            if any(row["hours"] != hours * row["share_percent"] / 100 for row in shares):
                raise Failure("shares", f"the hours of {key} in {month} are not in proportion")
            counts["shared lines"] += 1

        charged = sums((row for row in rows if row["item"] == "storage"), "cluster", "project")
        if charged != {(fee["cluster"], fee["project"]): Decimal(fee["amount"]) for fee in self.fees
                       if fee["month"] == month and Decimal(fee["amount"])}:
            raise Failure("fees", f"{month} has {charged}")
        if sum(row["cost"] for row in rows if row["item"] == "subsidy"):
            raise Failure("credits", f"the sponsor does not owe what the subsidy paid in {month}")
        own = [row for row in with_months({month: rows}) if row["about"] == month]
        totals = sums(own, "pi")
        for row in own:
            if row["charge"] == "credit" and (row["cost"] > 0 or totals.get((row["pi"],), 0) < 0):
                raise Failure("credits", f"a credit charges {row['pi']}, or takes them below zero, in {month}")
        counts["credits given back"] += sum(row["charge"] == "credit" and row["cost"] > 0 for row in rows)

    def check_not_overdrawn(self, invoices: dict[str, list[Row]]) -> None:
        """`invoices` are those of all closed months, and perhaps of an open one."""
        draws = [row for row in with_months(invoices) if row["charge"] == "credit"]
        for (pi,), cost in sums((row for row in draws if row["item"] == "prepaid"), "pi").items():
            if not 0 <= -cost <= self.prepaid:
                raise Failure("overdrawn", f"{pi} has drawn {-cost} of a prepayment of {self.prepaid}")
        for (pi, month), cost in sums((row for row in draws if row["item"] == "subsidy"), "pi", "about").items():
            if not 0 <= -cost <= self.subsidy:
                raise Failure("overdrawn", f"{pi} has drawn {-cost} of a subsidy of {self.subsidy} for {month}")

    def check_draws(self, month: str, invoices: dict[str, list[Row]], counts: Counter[str]) -> None:
        """With all earlier months closed, each credit pays as much as it can of every month that the invoice charges for."""
        rows = with_months(invoices)
        for pi in PIS:
            charges = [row for row in rows if row["pi"] == pi and row["charge"] != "credit"]
            draws = [row for row in rows if row["pi"] == pi and row["charge"] == "credit"]
            before = sums((row for row in draws if row["invoice"] != month), "item", "about")
            left = self.prepaid + sum(cost for (item, _), cost in before.items() if item == "prepaid")
            wanted = dict(before)
            for about in sorted({row["about"] for row in charges if row["invoice"] == month}):
                owed = max(Decimal(0), sum((row["cost"] for row in charges if row["about"] == about), Decimal(0)))
                subsidy = min(self.subsidy, owed)
                left -= before.get(("prepaid", about), 0)
                prepaid = min(left, owed - subsidy)
                counts["prepayments used up"] += 0 < left == prepaid
                left -= prepaid
                wanted |= {("subsidy", about): -subsidy, ("prepaid", about): -prepaid}
            found = sums(draws, "item", "about")
            if found != {key: amount for key, amount in wanted.items() if amount}:
                raise Failure("credits", f"after {month}, {pi} has drawn {found}, not {wanted}")


def check_journal(month: str, rows: list[Row], journal: list[Row]) -> None:
    for entry in {side["entry"] for side in journal}:
        if sum(side["debit"] - side["credit"] for side in journal if side["entry"] == entry):
            raise Failure("journal", f"the entry {entry} does not balance")
    accounts = sums(({"account": side["account"], "cost": side["debit"] - side["credit"]}
                     for side in journal if side["account"].startswith("receivable:")), "account")
    owed = sums(({"account": "receivable:" + (row["cost_code"] or row["institution"] or row["project"]), "cost": row["cost"]}
                 for row in rows), "account")
    if accounts != owed:
        raise Failure("journal", f"{month} debits {accounts}, and its invoice has {owed}")


def check_statements(month: str, rows: list[Row], statements: list[Row]) -> None:
    found = sums((row | {"cost": row["total"]} for row in statements), "payer")
    wanted = sums((row | {"payer": SPONSOR if is_sponsors(row) else row["pi"]} for row in rows), "payer")
    if found != wanted:
        raise Failure("statements", f"those of {month} come to {found}, and its invoice to {wanted}")
