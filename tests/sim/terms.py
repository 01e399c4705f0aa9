"""The site's rates and discounts."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from random import Random

from sim.model import Use, hours_by_item

# Each item is named for its product.
A100_40, A100_80, H100, L40S, V100 = ITEMS = ("A100-SXM4-40GB", "A100-SXM4-80GB", "H100", "L40S", "V100")
# A service unit of L40S has this many CPUs, so that resizing a pod in place changes its bill.
L40S_CPUS = 8

# Hours by project, item and rate. A discount has a negative rate.
Bill = dict[tuple[str, str, Decimal], Decimal]


def random_rate(rng: Random) -> Decimal:
    return Decimal(rng.randrange(300, 7000)) / 1000


@dataclass(frozen=True)
class Terms:
    rates: dict[str, Decimal]
    percent_off: dict[str, int]

    @staticmethod
    def random(rng: Random, projects: list[str]) -> "Terms":
        rates = [Decimal(thousandths) / 1000 for thousandths in rng.sample(range(300, 7000), len(ITEMS))]
        return Terms(dict(zip(ITEMS, rates)), {name: rng.choice((10, 25, 50)) for name in projects if rng.random() < 0.25})

    def with_other_rate(self, rng: Random, item: str) -> "Terms":
        rate = random_rate(rng)
        while rate in self.rates.values():
            rate = random_rate(rng)
        return replace(self, rates=self.rates | {item: rate})

    def with_other_discount(self, rng: Random, project: str) -> "Terms":
        percent = rng.choice([each for each in (0, 10, 25, 50) if each != self.percent_off.get(project, 0)])
        return replace(self, percent_off=self.percent_off | {project: percent})

    def price(self, uses: Iterable[Use]) -> Bill:
        bill: Bill = {}
        for (project, item), hours in hours_by_item(uses).items():
            bill[project, item, self.rates[item]] = hours
            if percent := self.percent_off.get(project):
                bill[project, item, -self.rates[item] * percent / 100] = hours
        return bill

    def settings(self, payers: list[dict[str, str]]) -> dict[str, object]:
        sizes: dict[str, dict[str, str]] = {L40S: {"cpus": str(L40S_CPUS)}}
        return {
            "rates": [{"item": item, "product": item, "rate": str(rate), **sizes.get(item, {})}
                      for item, rate in self.rates.items()],
            "projects": [{"project": name, "discount": f"{percent}%"} for name, percent in self.percent_off.items()] + payers,
        }
