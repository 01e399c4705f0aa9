"""What Nova's database says of a server at some time, given what its owner asked for and how the cloud is set up.

It follows nova/compute/{api,manager}.py and nova/conductor/manager.py. A request is an action, and the compute service
adds a step to it for each of its calls. A timer has no request: its step goes to the latest action, and the reclaiming
of a soft-deleted server has no step at all.
"""

import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta

STEPS = {
    "create": "compute__do_build_and_run_instance",
    "stop": "compute_stop_instance",
    "reboot": "compute_reboot_instance",
    "resize": "compute_finish_resize",
    "lock": "api_lock",
    "live-migration": "conductor_live_migrate_instance",
}
VM_STATES = {"SHUTOFF": "stopped", "SOFT_DELETED": "soft-delete"}


@dataclass
class Timers:
    shelved_offload_time: timedelta = timedelta()
    reclaim_instance_interval: timedelta = timedelta()


@dataclass
class Story:
    name: str
    project: str
    flavor: str
    host: str
    requests: str  # Oldest first, each as REQUEST@MM-DDTHH, with ! after one that failed.
    resized_from: tuple[str, str] | None = None  # A flavor and a host.
    metadata: dict[str, str] = field(default_factory=dict)


@dataclass
class Action:
    name: str
    start: datetime
    failed: bool
    steps: list[tuple[str, datetime]] = field(default_factory=list)


class Server:
    """A row of the table `instances`, with its actions."""

    def __init__(self, story: Story, timers: Timers, now: datetime) -> None:
        self.story = story
        self.timers = timers
        self.actions: list[Action] = []
        self.status = "BUILD"
        self.launched = self.updated = self.waiting_since = now
        self.terminated: datetime | None = None
        for request, time, failed in re.findall(r"(\S+)@([\dT-]+)(!?)", story.requests):
            at = datetime.fromisoformat(f"2025-{time}:00:00")
            if at <= now:
                self.run_timers(at)
                self.serve(request, at, failed=bool(failed))
        self.run_timers(now)

    @property
    def host(self) -> str | None:
        return None if self.status == "SHELVED_OFFLOADED" else self.story.host

    @property
    def vm_state(self) -> str:
        return VM_STATES.get(self.status, self.status.lower())

    def step(self, name: str, at: datetime, status: str) -> None:
        self.actions[-1].steps.append((name, at))
        self.status, self.updated = status, at

    def destroy(self, at: datetime) -> None:
        self.status, self.updated, self.terminated = "DELETED", at, at

    def run_timers(self, now: datetime) -> None:
        offload = self.waiting_since + self.timers.shelved_offload_time
        reclaim = self.waiting_since + self.timers.reclaim_instance_interval
        if self.status == "SHELVED" and offload <= now:
            self.step("compute_shelve_offload_instance", offload, "SHELVED_OFFLOADED")
        if self.status == "SOFT_DELETED" and reclaim <= now:
            self.destroy(reclaim)

    def serve(self, request: str, at: datetime, *, failed: bool) -> None:
        self.actions.append(Action("delete" if request == "forceDelete" else request, at, failed))
        if failed or request in ("lock", "reboot", "live-migration"):
            self.step(STEPS[request], at, self.status)
        elif request == "shelve":
            self.waiting_since = at
            self.step("compute_shelve_instance", at, "SHELVED" if self.timers.shelved_offload_time else "SHELVED_OFFLOADED")
        elif request == "unshelve" and self.status == "SHELVED":
            self.step("compute_start_instance", at, "ACTIVE")
        elif request == "delete" and self.timers.reclaim_instance_interval:
            self.waiting_since = at
            self.step("compute_soft_delete_instance", at, "SOFT_DELETED")
        elif request in ("delete", "forceDelete"):
            self.step("compute_terminate_instance", at, self.status)
            self.destroy(at)
        elif request == "stop":
            self.step(STEPS[request], at, "SHUTOFF")
        else:
            self.launched = at
            self.step("compute_unshelve_instance" if request == "unshelve" else STEPS[request], at, "ACTIVE")
