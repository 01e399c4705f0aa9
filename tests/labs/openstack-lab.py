#!/usr/bin/env python3
"""Stand in for Keystone, Nova and Placement on a free loopback port, for the real openstack client.

Usage: openstack-lab.py FOLDER

It writes FOLDER/clouds.yaml, with the cloud `lab`, once it listens, and adds each request to FOLDER/requests. Each request
is answered as FOLDER/settings.json then says, with the fields of `Settings`. Filters, paging, cells and microversions
follow nova/api/openstack/compute, with a `max_limit` so low that servers, flavors, hypervisors and events have several
pages.
"""

import json
import re
import sys
import uuid
from dataclasses import dataclass
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

from nova_model import Action, Server, Story, Timers

Json = dict[str, object]

MAX_LIMIT = 4
TOKEN = "lab-token"
PROJECTS = ["vision", "speech"]
# The place of a flavor here is its row in Nova's database, which only migrations show.
FLAVORS: dict[str, dict[str, str]] = {
    "small": {},
    "medium": {},
    "large": {"hw:cpu_policy": "dedicated"},
    "a100.1": {"pci_passthrough:alias": "A100:1"},
    "a100.2": {"pci_passthrough:alias": "A100:2"},
}
PRIVATE_FLAVORS = {"a100.2"}
HOSTS = ["cpu-1", "cpu-2", "cpu-3", "gpu-1", "gpu-2"]
DISABLED_HOSTS = {"gpu-2"}
CARDS = {"gpu-1": 4, "gpu-2": 2}
SECOND_CELL = {"gpu-2"}

# The servers are newest first, as Nova lists them.
CLOUDS = {
    "plain": (
        Timers(reclaim_instance_interval=timedelta(days=90)),
        [
            Story("scratch", "speech", "a100.1", "gpu-1", "create@10-10T00 forceDelete@10-11T06"),
            Story("web", "vision", "small", "cpu-1", "create@09-09T00"),
            Story("db", "vision", "large", "cpu-2", "create@09-08T00 resize@09-10T00", ("medium", "cpu-1")),
            Story("queue", "vision", "medium", "cpu-3", "create@09-07T00"),
            Story("shrunk", "speech", "small", "cpu-1", "create@09-06T00 resize@09-21T00", ("a100.1", "gpu-2")),
            Story("binned", "speech", "a100.1", "gpu-1", "create@09-05T00 delete@09-30T00"),
            Story(
                "train",
                "vision",
                "a100.2",
                "gpu-1",
                "create@09-04T00 shelve@10-03T00 unshelve@10-13T00 live-migration@10-14T00! reboot@10-15T00 stop@10-20T00",
                metadata={"gpuacct:expires": "2025-10-25"},
            ),
            Story("gone", "speech", "small", "cpu-1", "create@09-02T00 resize@09-03T00 forceDelete@09-04T00", ("a100.1", "gpu-2")),
            Story("old", "speech", "a100.1", "gpu-1", "create@07-01T00 forceDelete@08-01T00"),
        ],
    ),
    "timed": (
        Timers(shelved_offload_time=timedelta(days=6), reclaim_instance_interval=timedelta(days=3)),
        [
            Story("napper", "vision", "a100.1", "gpu-2", "create@10-03T00 shelve@10-05T00 unshelve@10-09T00"),
            Story("binned", "speech", "a100.1", "gpu-1", "create@10-02T00 delete@10-14T00"),
            Story("sleeper", "vision", "a100.1", "gpu-1", "create@10-01T00 shelve@10-11T00 lock@10-12T00"),
        ],
    ),
}


@dataclass
class Settings:
    cloud: str = "plain"
    now: str = "2025-11-01"
    newest_microversion: int = 93
    second_cell_is_down: bool = False
    archived_before: str = "2000-01-01"  # As after `nova-manage db archive_deleted_rows --before`.

    def all_servers(self) -> list[Server]:
        timers, stories = CLOUDS[self.cloud]
        servers = [Server(story, timers, datetime.fromisoformat(self.now)) for story in stories]
        archived = datetime.fromisoformat(self.archived_before)
        return [each for each in servers if each.actions and (each.terminated or archived) >= archived]

    def is_down(self, host: str) -> bool:
        return self.second_cell_is_down and host in SECOND_CELL

    def servers(self) -> list[Server]:
        return [each for each in self.all_servers() if not self.is_down(each.story.host)]

    def need_all_cells(self) -> None:
        """For the lists that ask one cell after the other, and skip none."""
        if self.second_cell_is_down:
            raise Refusal(500, "Unexpected API Error. <class 'oslo_db.exception.DBConnectionError'>")


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def id_of(name: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, name))


def project_id(name: str) -> str:
    return id_of(name).replace("-", "")


def stamp(time: datetime | None) -> str | None:
    return time.isoformat(timespec="microseconds") if time else None


@dataclass
class Request:
    root: str
    path: str
    query: dict[str, str]
    microversion: int
    settings: Settings

    def server(self, server_id: str, *, even_deleted: bool) -> Server:
        for server in self.settings.servers():
            if id_of(server.story.name) == server_id and (even_deleted or server.status != "DELETED"):
                return server
        raise Refusal(404, f"Instance {server_id} could not be found.")

    def is_set(self, key: str) -> bool:
        return self.query.get(key, "").lower() in ("1", "true")

    def page(self, key: str, items: list[Json], order: list[str], id_key: str = "id") -> Json:
        """`order` has the ids of all that could be listed, since a marker need not pass the filters."""
        if marker := self.query.get("marker"):
            if marker not in order:
                raise Refusal(400, f"marker [{marker}] not found")
            items = [item for item in items if order.index(str(item[id_key])) > order.index(marker)]
        limit = min(int(self.query.get("limit", MAX_LIMIT)), MAX_LIMIT)
        if len(items) < limit:
            return {key: items}
        query = urlencode(self.query | {"marker": str(items[limit - 1][id_key])})
        links = "links" if key == "instanceActions" else f"{key}_links"
        return {key: items[:limit], links: [{"rel": "next", "href": f"{self.root}{self.path}?{query}"}]}

    def page_from(self, microversion: int, key: str, items: list[Json], id_key: str = "id") -> Json:
        if self.microversion < microversion:
            return {key: items}
        return self.page(key, items, [str(item[id_key]) for item in items], id_key)


def identify(request: Request, server: Server) -> Json:
    """All that the API's own database has of a server."""
    return {
        "id": id_of(server.story.name),
        "status": "UNKNOWN" if request.settings.is_down(server.story.host) else server.status,
        "tenant_id": project_id(server.story.project),
        "created": server.actions[0].start.isoformat() + "Z",
        "links": [],
    }


def show_server(request: Request, server: Server) -> Json:
    story = server.story
    flavor: Json = {"id": id_of(story.flavor), "links": []}
    if request.microversion >= 47:
        flavor = {"original_name": story.flavor, "extra_specs": FLAVORS[story.flavor], "vcpus": 8, "ram": 8192}
    return identify(request, server) | {
        "name": story.name,
        "user_id": project_id("ada"),
        "flavor": flavor,
        "image": {"id": id_of("image"), "links": []},
        "addresses": {},
        "metadata": story.metadata,
        "updated": server.updated.isoformat() + "Z",
        "OS-EXT-STS:task_state": None,
        "OS-EXT-STS:vm_state": server.vm_state,
        "OS-SRV-USG:launched_at": stamp(server.launched),
        "OS-SRV-USG:terminated_at": stamp(server.terminated),
        "OS-EXT-SRV-ATTR:host": server.host,
        "OS-EXT-SRV-ATTR:hypervisor_hostname": server.host and server.host + ".lab.test",
    }


def list_servers(request: Request) -> Json:
    since = request.query.get("changes-since")

    def is_listed(server: Server) -> bool:
        if since and server.updated < datetime.fromisoformat(since).replace(tzinfo=None):
            return False
        if request.query.get("status", server.status) != server.status:
            return False
        if not re.search(request.query.get("name", ""), server.story.name):
            return False
        return bool(since and "deleted" not in request.query) or server.status.endswith("DELETED") == request.is_set("deleted")

    settings = request.settings
    servers = [show_server(request, each) for each in settings.servers() if request.is_set("all_tenants") and is_listed(each)]
    if request.microversion >= 69 and list(request.query) == ["all_tenants"]:
        # The servers of a cell that is down come first, and only get the room that the others leave on the page.
        lost = [identify(request, each) for each in settings.all_servers() if settings.is_down(each.story.host) and is_listed(each)]
        servers = lost[: max(0, MAX_LIMIT - len(servers))] + servers
    return request.page("servers", servers, [id_of(each.story.name) for each in settings.servers()])


def show_action(server_id: str, action: Action) -> Json:
    return {
        "action": action.name,
        "instance_uuid": server_id,
        "request_id": "req-" + id_of(server_id + action.start.isoformat()),
        "start_time": stamp(action.start),
        "message": "Error" if action.failed else None,
        "project_id": project_id("admin"),
        "user_id": project_id("ada"),
    }


def list_actions(request: Request, server_id: str) -> Json:
    actions = request.server(server_id, even_deleted=request.microversion >= 21).actions
    return request.page_from(58, "instanceActions", [show_action(server_id, each) for each in reversed(actions)], "request_id")


def show_steps(request: Request, server_id: str, request_id: str) -> Json:
    for action in request.server(server_id, even_deleted=request.microversion >= 21).actions:
        shown = show_action(server_id, action)
        if shown["request_id"] == request_id:
            result = {"result": "Error" if action.failed else "Success", "traceback": None}
            steps = [{"event": name, "start_time": stamp(at), "finish_time": stamp(at)} | result for name, at in action.steps]
            return {"instanceAction": shown | {"events": steps[::-1]}}
    raise Refusal(404, f"Action {request_id} not found")


def list_usage(request: Request) -> Json:
    request.settings.need_all_cells()
    now = datetime.fromisoformat(request.settings.now)
    start, end = (datetime.fromisoformat(request.query[key]) for key in ("start", "end"))
    servers = [each for each in request.settings.servers() if each.launched < end and (each.terminated or end) > start]
    servers.sort(key=lambda each: (project_id(each.story.project), id_of(each.story.name)))
    if marker := request.query.get("marker"):
        servers = servers[[id_of(each.story.name) for each in servers].index(marker) + 1 :]
    tenants: dict[str, list[Json]] = {}
    for server in servers[:MAX_LIMIT]:
        tenant = project_id(server.story.project)
        usage: Json = {"instance_id": id_of(server.story.name), "name": server.story.name, "tenant_id": tenant}
        usage |= {"flavor": server.story.flavor, "vcpus": 8, "memory_mb": 8192, "local_gb": 20}
        usage |= {"started_at": stamp(server.launched), "ended_at": stamp(server.terminated)}
        usage["state"] = "terminated" if server.terminated else server.vm_state
        usage["uptime"] = int(((server.terminated or now) - server.launched).total_seconds())
        usage["hours"] = (min(end, server.terminated or end) - max(start, server.launched)) / timedelta(hours=1)
        tenants.setdefault(tenant, []).append(usage)
    reports: list[Json] = []
    for tenant, usages in tenants.items():
        hours = sum(float(str(each["hours"])) for each in usages)
        reports.append({"tenant_id": tenant, "server_usages": usages, "start": stamp(start), "stop": stamp(end), "total_hours": hours})
        reports[-1] |= {"total_vcpus_usage": 8 * hours, "total_memory_mb_usage": 8192 * hours, "total_local_gb_usage": 20 * hours}
    return {"tenant_usages": reports}


def list_services(request: Request) -> Json:
    services: list[Json] = []
    for host in HOSTS:
        service: Json = {"binary": "nova-compute", "host": host}
        if not request.settings.is_down(host):
            services.append(service | host_state(host) | {"zone": "nova", "updated_at": stamp(datetime.fromisoformat(request.settings.now))})
        elif request.microversion >= 69:
            services.append(service | {"status": "UNKNOWN"})
    return {"services": services}


def list_migrations(request: Request) -> Json:
    """Those of a deleted server are deleted with it."""
    migrations: list[Json] = []
    for server in request.settings.servers():
        story = server.story
        if not story.resized_from or server.status == "DELETED" or request.query.get("migration_type", "resize") != "resize":
            continue
        flavor, host = story.resized_from
        time = next(stamp(action.start) for action in server.actions if action.name == "resize")
        migrations.append(
            {
                "id": len(migrations) + 1,
                "instance_uuid": id_of(story.name),
                "status": "confirmed",
                "old_instance_type_id": list(FLAVORS).index(flavor) + 1,
                "new_instance_type_id": list(FLAVORS).index(story.flavor) + 1,
                "source_compute": host,
                "source_node": host + ".lab.test",
                "dest_compute": story.host,
                "dest_node": story.host + ".lab.test",
                "dest_host": "192.0.2.1",
                "created_at": time,
                "updated_at": time,
            }
        )
        if request.microversion >= 23:
            migrations[-1]["migration_type"] = "resize"
        if request.microversion >= 59:
            migrations[-1]["uuid"] = id_of(f"{story.name}{time}")
    return request.page_from(59, "migrations", migrations, "uuid")


def list_flavors(request: Request) -> Json:
    flavors: list[Json] = []
    for name, specs in FLAVORS.items():
        if name in PRIVATE_FLAVORS and request.query.get("is_public", "").lower() != "none":
            continue
        flavors.append({"id": id_of(name), "name": name, "vcpus": 8, "ram": 8192, "disk": 20, "swap": "", "rxtx_factor": 1.0})
        flavors[-1] |= {"os-flavor-access:is_public": name not in PRIVATE_FLAVORS, "OS-FLV-EXT-DATA:ephemeral": 0}
        if request.microversion >= 61:
            flavors[-1]["extra_specs"] = specs
    return request.page_from(0, "flavors", flavors)


def host_state(host: str) -> Json:
    return {"id": HOSTS.index(host) + 1, "state": "up", "status": "disabled" if host in DISABLED_HOSTS else "enabled"}


def nova(request: Request, parts: list[str]) -> Json:
    newest = request.settings.newest_microversion
    if request.microversion > newest:
        raise Refusal(406, f"Version 2.{request.microversion} is not supported by the API. Minimum is 2.1 and maximum is 2.{newest}.")
    match parts:
        case [] | ["v2.1"]:
            version = {"id": "v2.1", "status": "CURRENT", "version": f"2.{newest}", "min_version": "2.1"}
            shown = version | {"links": [{"rel": "self", "href": request.root + "/compute/v2.1/"}]}
            return {"version": shown} if parts else {"versions": [shown]}
        case ["v2.1", "servers"] | ["v2.1", "servers", "detail"]:
            return list_servers(request)
        case ["v2.1", "servers", server_id]:
            return {"server": show_server(request, request.server(server_id, even_deleted=False))}
        case ["v2.1", "servers", server_id, "os-instance-actions"]:
            return list_actions(request, server_id)
        case ["v2.1", "servers", server_id, "os-instance-actions", request_id]:
            return show_steps(request, server_id, request_id)
        case ["v2.1", "os-simple-tenant-usage"]:
            return list_usage(request)
        case ["v2.1", "os-migrations"]:
            return list_migrations(request)
        case ["v2.1", "flavors", "detail"]:
            return list_flavors(request)
        case ["v2.1", "flavors", flavor_id, "os-extra_specs"]:
            return {"extra_specs": next(specs for name, specs in FLAVORS.items() if id_of(name) == flavor_id)}
        case ["v2.1", "os-hypervisors", "detail"]:
            request.settings.need_all_cells()
            more: Json = {"hypervisor_type": "QEMU", "host_ip": "192.0.2.1"}
            hypervisors = [host_state(host) | more | {"hypervisor_hostname": host + ".lab.test"} for host in HOSTS]
            return request.page_from(33, "hypervisors", hypervisors)
        case ["v2.1", "os-services"]:
            return list_services(request)
    raise Refusal(404, "The resource could not be found.")


def placement(request: Request, parts: list[str]) -> Json:
    """Each host has one device provider, as a card with virtual functions does."""
    devices = {id_of(host + " device"): host for host in CARDS}
    match parts:
        case []:
            version = {"id": "v1.0", "status": "CURRENT", "min_version": "1.0", "max_version": "1.39"}
            return {"versions": [version | {"links": [{"rel": "self", "href": ""}]}]}
        case ["resource_providers"]:
            rows = [(id_of(host), f"{host}.lab.test", host) for host in HOSTS]
            rows += [(device, f"{host}.lab.test_0000:17:00.0", host) for device, host in devices.items()]
            providers: list[Json] = []
            for provider, name, host in rows:
                providers.append({"uuid": provider, "name": name, "generation": 1, "links": []})
                if request.microversion >= 14:
                    parent = id_of(host) if provider in devices else None
                    providers[-1] |= {"root_provider_uuid": id_of(host), "parent_provider_uuid": parent}
            return {"resource_providers": providers}
        case ["resource_providers", device, "inventories"] if device in devices:
            total = CARDS[devices[device]]
            amount = {"total": total, "reserved": 0, "min_unit": 1, "max_unit": total, "step_size": 1, "allocation_ratio": 1.0}
            return {"inventories": {"CUSTOM_A100": amount}, "resource_provider_generation": 1}
        case ["resource_providers", device, "usages"] if device in devices:
            here = [each for each in request.settings.all_servers() if each.host == devices[device] and each.status != "DELETED"]
            used = sum(int(FLAVORS[each.story.flavor].get("pci_passthrough:alias", "0")[-1]) for each in here)
            return {"usages": {"CUSTOM_A100": used}, "resource_provider_generation": 1}
    raise Refusal(404, "The resource could not be found.")


def keystone(request: Request, parts: list[str]) -> Json:
    match parts:
        case [] | ["v3"]:
            version = {"id": "v3.14", "status": "stable", "links": [{"rel": "self", "href": request.root + "/identity/v3/"}]}
            return {"version": version} if parts else {"versions": {"values": [version]}}
        case ["v3", "auth", "tokens"]:
            paths = {"identity": "identity/v3", "compute": "compute/v2.1", "placement": "placement", "image": "image"}
            catalog = [
                {"type": kind, "name": kind, "endpoints": [{"interface": "public", "url": f"{request.root}/{path}"}]}
                for kind, path in paths.items()
            ]
            admin = {"id": project_id("admin"), "name": "admin", "domain": {"id": "default", "name": "Default"}}
            return {"token": {"expires_at": "2999-01-01T00:00:00.000000Z", "user": admin, "project": admin, "catalog": catalog}}
        case ["v3", "projects"]:
            return {"projects": [{"id": project_id(name), "name": name, "enabled": True} for name in PROJECTS], "links": {}}
    raise Refusal(404, "The resource could not be found.")


def glance(request: Request, parts: list[str]) -> Json:
    if parts:
        return {"images": []}
    return {"versions": [{"id": "v2.0", "status": "CURRENT", "links": [{"rel": "self", "href": request.root + "/image/v2/"}]}]}


class Handler(BaseHTTPRequestHandler):
    def answer(self) -> Json:
        folder = Path(sys.argv[1])
        path, _, query = self.path.partition("?")
        version = self.headers["OpenStack-API-Version"] or self.headers["X-OpenStack-Nova-API-Version"] or ".0"
        chosen = folder / "settings.json"
        settings = Settings(**json.loads(chosen.read_text(encoding="utf-8"))) if chosen.exists() else Settings()
        request = Request(f"http://{self.headers['Host']}", path, dict(parse_qsl(query)), int(version.rpartition(".")[2]), settings)
        with (folder / "requests").open("a", encoding="utf-8") as log:
            print(self.command, self.path, request.microversion, file=log)
        service, *parts = path.strip("/").split("/")
        if self.command == "GET" and len(parts) > 1 and self.headers["X-Auth-Token"] != TOKEN:
            raise Refusal(401, "The request you have made requires authentication.")
        return {"identity": keystone, "compute": nova, "placement": placement, "image": glance}[service](request, parts)

    def do_GET(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"] or 0))
        try:
            status, reply = 201 if self.command == "POST" else 200, self.answer()
        except Refusal as refusal:
            status, reply = refusal.status, {"error": {"code": refusal.status, "message": str(refusal)}}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("X-Subject-Token", TOKEN)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def do_POST(self) -> None:
        self.do_GET()

    def log_message(self, *_: object) -> None:
        pass


def main() -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    auth = {"auth_url": f"http://127.0.0.1:{server.server_port}/identity/v3", "username": "admin", "password": "lab"}
    auth |= {"project_name": "admin", "user_domain_id": "default", "project_domain_id": "default"}
    # A site's own microversion, at which events are paged, must give way to the one that gpuacct asks for.
    clouds = {"clouds": {"lab": {"auth": auth, "identity_api_version": "3", "compute_api_version": "2.88"}}}
    draft = Path(sys.argv[1], "clouds.new")
    draft.write_text(json.dumps(clouds), encoding="utf-8")
    draft.rename(draft.with_suffix(".yaml"))
    server.serve_forever()


if __name__ == "__main__":
    main()
