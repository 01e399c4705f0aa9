"""What happens on an OpenStack cloud."""

from dataclasses import dataclass
from decimal import Decimal
from random import Random
from typing import NamedTuple

from sim.model import Use
from sim.terms import A100_40, A100_80, V100
from sim.timeline import DAY, HOUR, Calendar, Span, between


class Flavor(NamedTuple):
    name: str
    alias: str
    gpus: int


FLAVORS = (Flavor("gpu.a100.1", "A100", 1), Flavor("gpu.a100.2", "A100", 2), Flavor("gpu.v100.1", "V100", 1))


class Phase(NamedTuple):
    """A server from one of its events until the next. What one of Nova's timers does has no action."""

    start: int
    action: str
    status: str
    flavor: Flavor
    host: str | None
    # When it got this flavor and this host. Events name neither, so one listing tells them for all phases that share these.
    flavor_since: int
    host_since: int
    failed: bool = False

    @property
    def holds(self) -> bool:
        return self.status not in ("SHELVED_OFFLOADED", "DELETED")


@dataclass(eq=False)
class Named:
    id: str
    # Each holds from its time on.
    names: list[tuple[int, str]]

    def name_at(self, instant: int) -> str:
        return [name for since, name in self.names if since <= instant][-1]


@dataclass(eq=False)
class Server(Named):
    project: str
    phases: list[Phase]

    def until(self, instant: int) -> list[Phase]:
        return [phase for phase in self.phases if phase.start <= instant]

    def held(self, instant: int) -> list[tuple[Phase, Span]]:
        """The times up to the instant in which it held GPUs."""
        phases = self.until(instant)
        ends = [phase.start for phase in phases[1:]] + [instant]
        return [(phase, Span(phase.start, end)) for phase, end in zip(phases, ends) if phase.holds]


class OpenStackTruth:
    EVENTS = ("server stopped", "server shelved", "server offloaded by a timer", "server unshelved on its host",
              "server reclaimed by a timer", "server moved", "server's move failed", "server resized",
              "server's resize reverted", "server renamed", "server deleted", "project renamed",
              "hosts with different prices", "hosts with one price")

    def __init__(self, rng: Random, calendar: Calendar) -> None:
        self.rng = rng
        self.calendar = calendar
        second = rng.choice((A100_80, A100_80, A100_40))
        self.events = ["hosts with one price" if second == A100_40 else "hosts with different prices"]
        self.hosts = {"nova-1": A100_40, "nova-2": second, "nova-3": V100, "nova-4": V100}
        self.projects = [Named(f"{rng.getrandbits(128):032x}", self.names(name, "project renamed"))
                         for name in ("genomics", "climate")]
        # The first server is older than the first month, so every listing has events.
        created = [calendar.billed.start - between(rng, DAY, 9 * DAY)]
        created += [between(rng, calendar.billed.start, calendar.billed.end - DAY) for _ in range(rng.randint(1, 2))]
        self.servers = [self.new_server(f"vm-{index}", start) for index, start in enumerate(created)]

    def use(self, server: Server, phase: Phase, span: Span) -> Use:
        assert phase.host
        return Use(server.project, self.hosts[phase.host], server.id, span, Decimal(phase.flavor.gpus))

    def names(self, name: str, event: str) -> list[tuple[int, str]]:
        if self.rng.random() < 0.7:
            return [(0, name)]
        self.events.append(event)
        return [(0, name), (between(self.rng, *self.calendar.billed), f"{name}-renamed")]

    def hosts_for(self, flavor: Flavor) -> list[str]:
        return [host for host, item in self.hosts.items() if item.startswith(flavor.alias)]

    def created(self, start: int) -> Phase:
        flavor = self.rng.choice(FLAVORS)
        return Phase(start, "create", "ACTIVE", flavor, self.rng.choice(self.hosts_for(flavor)), start, start)

    def new_id(self) -> str:
        return f"{self.rng.getrandbits(32):08x}-0000-4000-8000-{self.rng.getrandbits(48):012x}"

    def new_server(self, name: str, start: int) -> Server:
        rng = self.rng
        phases = [self.created(start)]
        stories = (self.stop, self.shelve, self.shelve_on_host, self.move, self.fail_to_move, self.resize, self.revert,
                   self.delete)
        for _ in range(rng.randint(1, 3)):
            at = phases[-1].start + between(rng, 3 * HOUR, 35 * DAY)
            if at < self.calendar.billed.end and phases[-1].status != "DELETED":
                phases += rng.choice(stories)(phases[-1]._replace(start=at, failed=False), at + between(rng, 2 * HOUR, 7 * DAY))
        return Server(self.new_id(), self.names(name, "server renamed"), rng.choice(self.projects).id, phases)

    # Each story takes the running server at the story's start, and the time of its second event, if it has one.

    def stop(self, server: Phase, then: int) -> list[Phase]:
        self.events.append("server stopped")
        return [server._replace(action="stop", status="SHUTOFF"), server._replace(start=then, action="start")]

    def shelve(self, server: Phase, then: int) -> list[Phase]:
        """Nova offloads it at once, by default, and records no event for that."""
        self.events.append("server shelved")
        host = self.rng.choice(self.hosts_for(server.flavor))
        return [server._replace(action="shelve", status="SHELVED_OFFLOADED", host=None, host_since=server.start),
                server._replace(start=then, action="unshelve", host=host, host_since=then)]

    def shelve_on_host(self, server: Phase, then: int) -> list[Phase]:
        """It stays on its host until a timer offloads it, unless it is back before that."""
        shelved = server._replace(action="shelve", status="SHELVED")
        back = server._replace(start=then, action="unshelve", host_since=then)
        if self.rng.random() < 0.3:
            self.events.append("server unshelved on its host")
            return [shelved, back]
        self.events.append("server offloaded by a timer")
        at = between(self.rng, server.start + HOUR, then - 600)
        return [shelved, server._replace(start=at, action="", status="SHELVED_OFFLOADED", host=None, host_since=at),
                back._replace(host=self.rng.choice(self.hosts_for(server.flavor)))]

    def elsewhere(self, server: Phase, flavor: Flavor) -> Phase:
        host = self.rng.choice([host for host in self.hosts_for(flavor) if host != server.host])
        return server._replace(host=host, host_since=server.start)

    def move(self, server: Phase, then: int) -> list[Phase]:
        self.events.append("server moved")
        moved = self.elsewhere(server, server.flavor)
        if self.rng.random() < 0.5:
            return [moved._replace(action=self.rng.choice(("live-migration", "evacuate")))]
        return [moved._replace(action="migrate", status="VERIFY_RESIZE"), moved._replace(start=then, action="confirmResize")]

    def fail_to_move(self, server: Phase, then: int) -> list[Phase]:
        self.events.append("server's move failed")
        return [server._replace(action="live-migration", failed=True)]

    def resizing(self, server: Phase) -> Phase:
        flavor = self.rng.choice([flavor for flavor in FLAVORS if flavor != server.flavor])
        return self.elsewhere(server, flavor)._replace(action="resize", status="VERIFY_RESIZE", flavor=flavor,
                                                       flavor_since=server.start)

    def resize(self, server: Phase, then: int) -> list[Phase]:
        self.events.append("server resized")
        resized = self.resizing(server)
        return [resized, resized._replace(start=then, action="confirmResize", status="ACTIVE")]

    def revert(self, server: Phase, then: int) -> list[Phase]:
        self.events.append("server's resize reverted")
        return [self.resizing(server), server._replace(start=then, action="revertResize")]

    def delete(self, server: Phase, then: int) -> list[Phase]:
        if self.rng.random() < 0.4:
            self.events.append("server reclaimed by a timer")
            return [server._replace(action="delete", status="SOFT_DELETED"), server._replace(start=then, action="", status="DELETED")]
        self.events.append("server deleted")
        return [server._replace(action="delete", status="DELETED")]
