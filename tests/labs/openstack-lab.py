#!/usr/bin/env python3
"""Stand in for Keystone, Nova and Placement on a free loopback port, for the real openstack client.

Usage: openstack-lab.py FOLDER

It writes FOLDER/clouds.yaml, with the cloud `lab`, once it listens, and adds each request to FOLDER/requests. The cloud
is the one below, as it was on 2025-11-01. Filters, paging and microversions are modelled on Nova's, with a `max_limit`
so low that servers, flavors, hypervisors and events have several pages.
"""

import json
import re
import sys
import uuid
from dataclasses import dataclass, field
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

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


@dataclass
class Server:
    name: str
    project: str
    flavor: str
    host: str
    status: str
    actions: str  # Oldest first, each as ACTION@MM-DDTHH, with ! after one that failed.
    resized_from: tuple[str, str] | None = None  # A flavor and a host.
    metadata: dict[str, str] = field(default_factory=dict)

    def events(self) -> list[tuple[str, str, bool]]:
        found = re.findall(r"(\S+)@([\dT-]+)(!?)", self.actions)
        return [(action, f"2025-{time}:00:00", bool(failed)) for action, time, failed in found]


# Newest first, as Nova lists them.
SERVERS = [
    Server("scratch", "speech", "a100.1", "gpu-1", "DELETED", "create@10-10T00 delete@10-11T06"),
    Server("web", "vision", "small", "cpu-1", "ACTIVE", "create@09-09T00"),
    Server("db", "vision", "large", "cpu-2", "ACTIVE", "create@09-08T00 resize@09-10T00", ("medium", "cpu-1")),
    Server("queue", "vision", "medium", "cpu-3", "ACTIVE", "create@09-07T00"),
    Server("shrunk", "speech", "small", "cpu-1", "ACTIVE", "create@09-06T00 resize@09-21T00", ("a100.1", "gpu-2")),
    Server("binned", "speech", "a100.1", "gpu-1", "SOFT_DELETED", "create@09-05T00 delete@09-30T00"),
    Server(
        "train",
        "vision",
        "a100.2",
        "gpu-1",
        "SHUTOFF",
        "create@09-04T00 shelve@10-03T00 unshelve@10-13T00 live-migration@10-14T00! reboot@10-15T00 stop@10-20T00",
        metadata={"gpuacct:expires": "2025-10-25"},
    ),
    Server("gone", "speech", "small", "cpu-1", "DELETED", "create@09-02T00 resize@09-03T00 delete@09-04T00", ("a100.1", "gpu-2")),
    Server("old", "speech", "a100.1", "gpu-1", "DELETED", "create@07-01T00 delete@08-01T00"),
]


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def id_of(name: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, name))


def project_id(name: str) -> str:
    return id_of(name).replace("-", "")


def server_with(server_id: str, *, even_deleted: bool) -> Server:
    for server in SERVERS:
        if id_of(server.name) == server_id and (even_deleted or server.status != "DELETED"):
            return server
    raise Refusal(404, f"Instance {server_id} could not be found.")


@dataclass
class Request:
    root: str
    path: str
    query: dict[str, str]
    microversion: int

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


def show_server(request: Request, server: Server) -> Json:
    flavor: Json = {"id": id_of(server.flavor), "links": []}
    if request.microversion >= 47:
        flavor = {"original_name": server.flavor, "extra_specs": FLAVORS[server.flavor], "vcpus": 8, "ram": 8192}
    return {
        "id": id_of(server.name),
        "name": server.name,
        "status": server.status,
        "tenant_id": project_id(server.project),
        "user_id": project_id("ada"),
        "flavor": flavor,
        "image": {"id": id_of("image"), "links": []},
        "addresses": {},
        "metadata": server.metadata,
        "created": server.events()[0][1] + "Z",
        "updated": server.events()[-1][1] + "Z",
        "OS-EXT-SRV-ATTR:host": server.host,
        "OS-EXT-SRV-ATTR:hypervisor_hostname": server.host + ".lab.test",
        "links": [],
    }


def list_servers(request: Request) -> Json:
    since = request.query.get("changes-since")

    def is_listed(server: Server) -> bool:
        if since and datetime.fromisoformat(server.events()[-1][1] + "Z") < datetime.fromisoformat(since):
            return False
        if request.query.get("status", server.status) != server.status:
            return False
        if not re.search(request.query.get("name", ""), server.name):
            return False
        return bool(since and "deleted" not in request.query) or server.status.endswith("DELETED") == request.is_set("deleted")

    servers = [show_server(request, each) for each in SERVERS if request.is_set("all_tenants") and is_listed(each)]
    return request.page("servers", servers, [id_of(each.name) for each in SERVERS])


def list_events(request: Request, server_id: str) -> Json:
    events: list[Json] = [
        {
            "action": action,
            "instance_uuid": server_id,
            "request_id": "req-" + id_of(server_id + time),
            "start_time": time + ".000000",
            "message": "Error" if failed else None,
            "project_id": project_id("admin"),
            "user_id": project_id("ada"),
        }
        for action, time, failed in server_with(server_id, even_deleted=request.microversion >= 21).events()
    ]
    return request.page_from(58, "instanceActions", events[::-1], "request_id")


def list_migrations(request: Request) -> Json:
    """Those of a deleted server are deleted with it."""
    migrations: list[Json] = []
    for server in SERVERS:
        if not server.resized_from or server.status == "DELETED" or request.query.get("migration_type", "resize") != "resize":
            continue
        flavor, host = server.resized_from
        time = next(time for action, time, _ in server.events() if action == "resize") + ".000000"
        migrations.append(
            {
                "id": len(migrations) + 1,
                "instance_uuid": id_of(server.name),
                "status": "confirmed",
                "old_instance_type_id": list(FLAVORS).index(flavor) + 1,
                "new_instance_type_id": list(FLAVORS).index(server.flavor) + 1,
                "source_compute": host,
                "source_node": host + ".lab.test",
                "dest_compute": server.host,
                "dest_node": server.host + ".lab.test",
                "dest_host": "192.0.2.1",
                "created_at": time,
                "updated_at": time,
            }
        )
        if request.microversion >= 23:
            migrations[-1]["migration_type"] = "resize"
        if request.microversion >= 59:
            migrations[-1]["uuid"] = id_of(server.name + time)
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
    match parts:
        case [] | ["v2.1"]:
            version = {"id": "v2.1", "status": "CURRENT", "version": "2.93", "min_version": "2.1"}
            shown = version | {"links": [{"rel": "self", "href": request.root + "/compute/v2.1/"}]}
            return {"version": shown} if parts else {"versions": [shown]}
        case ["v2.1", "servers"] | ["v2.1", "servers", "detail"]:
            return list_servers(request)
        case ["v2.1", "servers", server_id]:
            return {"server": show_server(request, server_with(server_id, even_deleted=False))}
        case ["v2.1", "servers", server_id, "os-instance-actions"]:
            return list_events(request, server_id)
        case ["v2.1", "os-migrations"]:
            return list_migrations(request)
        case ["v2.1", "flavors", "detail"]:
            return list_flavors(request)
        case ["v2.1", "flavors", flavor_id, "os-extra_specs"]:
            return {"extra_specs": next(specs for name, specs in FLAVORS.items() if id_of(name) == flavor_id)}
        case ["v2.1", "os-hypervisors", "detail"]:
            more: Json = {"hypervisor_type": "QEMU", "host_ip": "192.0.2.1"}
            hypervisors = [host_state(host) | more | {"hypervisor_hostname": host + ".lab.test"} for host in HOSTS]
            return request.page_from(33, "hypervisors", hypervisors)
        case ["v2.1", "os-services"]:
            more = {"binary": "nova-compute", "zone": "nova", "updated_at": "2025-11-01T00:00:00.000000"}
            return {"services": [host_state(host) | more | {"host": host} for host in HOSTS]}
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
            here = [each for each in SERVERS if each.host == devices[device] and each.status != "DELETED"]
            used = sum(int(FLAVORS[each.flavor].get("pci_passthrough:alias", "0")[-1]) for each in here)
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
        request = Request(f"http://{self.headers['Host']}", path, dict(parse_qsl(query)), int(version.rpartition(".")[2]))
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
