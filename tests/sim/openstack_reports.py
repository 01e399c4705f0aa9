"""Saved `openstack` listings of the simulated cloud, and what a set of them settles."""

import json
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from sim import tools
from sim.model import Batch, Cluster, Expectation, Report, Use, Verdict, within
from sim.openstack_truth import OpenStackTruth, Phase, Server
from sim.timeline import DAY, HOUR, Calendar, Span, between, wall_clock

# The servers that a listing has, deleted ones too.
Listing = tuple[Server, ...]


def steps_of(server: Server, at: int) -> list[dict[str, object]]:
    """`server event show` for each shelve and unshelve. The timer's offload is a step of the shelve."""
    phases = server.until(at)
    shown: list[dict[str, object]] = []
    for before, phase, after in zip([phases[0], *phases], phases, [*phases[1:], phases[-1]]):
        if phase.action not in ("shelve", "unshelve"):
            continue
        in_place = phase.action == "unshelve" and before.status == "SHELVED"
        steps = [("start" if in_place else phase.action, phase.start)]
        if after.status == "SHELVED_OFFLOADED" and not after.action:
            steps.append(("shelve_offload", after.start))
        shown.append({"action": phase.action, "instance_uuid": server.id, "message": None, "start_time": nova_time(phase.start),
                      "events": [{"event": f"compute_{name}_instance", "start_time": nova_time(start), "result": "Success"}
                                 for name, start in steps]})
    return shown


def usage_of(server: Server, at: int) -> dict[str, object]:
    """A row of `usage list` with this one server."""
    phases = server.until(at)
    launched = max(phase.start for phase in phases if phase.action in ("create", "unshelve", "resize"))
    ended = phases[-1].start if phases[-1].status == "DELETED" else None
    usage = {"instance_id": server.id, "name": server.name_at(at), "flavor": phases[-1].flavor.name,
             "started_at": nova_time(launched), "ended_at": ended and nova_time(ended), "uptime": (ended or at) - launched}
    return {"Project": server.project, "Servers": [usage], "CPU Hours": 1}


def nova_time(instant: int) -> str:
    return wall_clock(instant) + ".000000"


def files_of(site: OpenStackTruth, servers: Listing, at: int) -> dict[str, str]:
    files = tools.openstack_listings(site, servers, at)
    for number, server in enumerate(servers):
        events = [row for row in json.loads(files[f"events-{number}.json"]) if row["Action"]]
        files[f"events-{number}.json"] = "".join(json.dumps(each) + "\n" for each in (events, *steps_of(server, at)))
    files["usage.json"] = json.dumps([usage_of(server, at) for server in servers]) + "\n"
    files["services.json"] = json.dumps([{"Binary": "nova-compute", "Host": host, "Status": "enabled", "State": "up",
                                          "Updated At": nova_time(at - 7)} for host in site.hosts]) + "\n"
    return files


class OpenStackCluster(Cluster[Listing]):
    name = "cloud"
    platform = "openstack"
    EVENTS = OpenStackTruth.EVENTS

    def __init__(self, rng: Random, calendar: Calendar, tolerance: int) -> None:
        super().__init__(calendar, tolerance)
        self.site = OpenStackTruth(rng, calendar)
        self.projects = [project.id for project in self.site.projects]
        self.events = self.site.events
        self.ids = {name: project.id for project in self.site.projects for _, name in project.names}

    def settings(self) -> dict[str, object]:
        return {"hosts": [{"match": host, "product": item, "gpus": 8, "cluster": self.name}
                          for host, item in self.site.hosts.items()]}

    def project_key(self, name: str) -> str:
        return self.ids.get(name, name)

    def truth(self) -> list[Use]:
        return [self.site.use(server, *held) for server in self.site.servers for held in server.held(self.calendar.settled)]

    def report(self, at: int, *more: Server) -> Report[Listing]:
        servers = tuple(server for server in (*self.site.servers, *more) if server.phases[0].start <= at)
        return Report(files_of(self.site, servers, at), servers, Span(0, at), taken=at)

    def capture(self, rng: Random, now: int) -> Report[Listing]:
        return self.report(rng.choice((now, between(rng, self.calendar.billed.start, now))))

    def bogus(self, rng: Random, now: int) -> Report[Listing]:
        created = self.site.created(between(rng, self.calendar.billed.start, now - 3 * DAY))
        deleted = created._replace(start=created.start + 2 * DAY, action="delete", status="DELETED")
        ghost = Server(self.site.new_id(), [(0, "ghost")], rng.choice(self.projects), [created, deleted])
        return replace(self.report(between(rng, deleted.start + HOUR, now), ghost), bogus=True)

    def missing(self, rng: Random, batches: Sequence[Batch[Listing]], month: str, now: int) -> list[Report[Listing]]:
        """The site saves listings often, and the operator picks out those that are needed."""
        period = self.calendar.months[month]
        times = [batch.observed for batch in batches]
        added = [] if max(times, default=0) >= min(period.end, now) else [now]
        for server in self.site.servers:
            for phase, span in server.held(now):
                if span.overlaps(period) and self.unseen(server, phase, times + added):
                    added.append(between(rng, *span))
        rng.shuffle(added)
        return [self.report(at) for at in added]

    def unseen(self, server: Server, phase: Phase, times: list[int]) -> str:
        """What the phase's price depends on and no listing at these times has shown."""
        seen = [phases[-1] for at in times if (phases := server.until(at))]
        if all(other.flavor_since != phase.flavor_since for other in seen):
            return "flavor"
        items = {self.site.hosts[host] for host in self.site.hosts_for(phase.flavor)}
        if any(other.host_since == phase.host_since for other in seen):
            return ""
        # A host that it was later seen on stands in, but not for one that it was then seen to have left by being shelved.
        last = max(other.start for other in server.phases if other.host_since == phase.host_since)
        left = next((other for other in server.phases if other.start > last), None)
        shelved = left and left in seen and not left.host
        stand_in = not shelved and any(other.host and other.start > last for other in seen)
        return "host" if len(items) > 1 else "" if stand_in else "last host"

    @staticmethod
    def sightings(batches: Sequence[Batch[Listing]]) -> dict[Server, list[int]]:
        times: dict[Server, list[int]] = {}
        for batch in batches:
            for server in batch.report.content:
                times.setdefault(server, []).append(batch.observed)
        return times

    def expect(self, batches: Sequence[Batch[Listing]], period: Span) -> Expectation:
        result = Expectation()
        for server, times in self.sightings(batches).items():
            for phase, span in server.held(max(times)):
                if span.overlaps(period):
                    result.uses += within(period, [self.site.use(server, phase, span)])
                    if what := self.unseen(server, phase, times):
                        result.doubt(Verdict.EITHER if what == "last host" else Verdict.INCOMPLETE,
                                     f"no listing saw the {what} that {server.names[0][1]} had after its {phase.action}")
        covered = [batch.report.window for batch in batches]
        self.judge_coverage(result, period, covered, covered)
        return result
