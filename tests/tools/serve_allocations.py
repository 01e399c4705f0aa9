#!/usr/bin/env python3
"""Stand in for ColdFront on a free loopback port while a command runs, which finds the URL in $COLDFRONT.

Usage: serve_allocations.py [--api oidc|basic|own] FILE SECRET COMMAND...

FILE has the allocations in the shape of NERC's plugin. `oidc` and `basic` are that plugin with and without OpenID
Connect, after urls.py and auth.py of nerc-project/coldfront-plugin-api; for `basic`, SECRET is USER:PASSWORD. `own` is
ColdFront's own API, after plugins/api of ubccr/coldfront. A parameter `key` is taken off first, as by a gateway in
front of it, so that a test can have a secret in the URL.
"""

import argparse
import base64
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

PARSER = argparse.ArgumentParser()
PARSER.add_argument("--api", choices=("oidc", "basic", "own"), default="oidc")
PARSER.add_argument("file", type=Path)
PARSER.add_argument("secret")
PARSER.add_argument("command", nargs=argparse.REMAINDER)
ARGS = PARSER.parse_args()

Allocation = dict[str, Any]
Query = dict[str, list[str]]


def plugin_list(allocations: list[Allocation], query: Query) -> list[Allocation]:
    """Every parameter but `all` is a filter, and one that is no field of an allocation lets nothing pass."""
    shown = [each for each in allocations if each["status"] == "Active" or query.get("all") == ["true"]]
    for name, values in query.items():
        if name == "status__name":
            shown = [each for each in shown if each["status"] in values]
        elif name != "all":
            return []
    return shown


def own_list(allocations: list[Allocation], query: Query) -> list[Allocation]:
    """It has every status, only the names of the project and the resource, and attributes when asked."""
    def attributes(each: Allocation) -> list[dict[str, str]] | None:
        if query.get("allocation_attributes") not in (["true"], ["True"]):
            return None
        return [{"allocation_attribute_type": name, "value": str(value)} for name, value in each["attributes"].items()]

    return [{"id": each["id"], "project": each["project"]["title"], "resource": each["resource"]["name"],
             "status": each["status"], "allocation_users": None, "allocation_attributes": attributes(each)}
            for each in allocations]


class Handler(BaseHTTPRequestHandler):
    def reply(self, status: int, body: object, location: str = "") -> None:
        self.send_response(status)
        if location:
            self.send_header("Location", location)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_GET(self) -> None:
        path, mark, query = self.path.partition("?")
        is_own = ARGS.api == "own"
        credentials = {"oidc": f"Bearer {ARGS.secret}", "own": f"Token {ARGS.secret}",
                       "basic": f"Basic {base64.b64encode(ARGS.secret.encode()).decode()}"}[ARGS.api]
        if is_own and path == "/api/allocations":
            self.reply(301, "", f"{path}/{mark}{query}")
        elif path != ("/api/allocations/" if is_own else "/api/allocations"):
            self.reply(404, "")
        elif self.headers["Authorization"] != credentials:
            # The framework answers 403 where its first way in is a session, which has no challenge.
            self.reply(403 if ARGS.api == "basic" else 401, {"detail": "Authentication credentials were not provided."})
        else:
            allocations = json.loads(ARGS.file.read_text(encoding="utf-8"))
            parameters = parse_qs(query)
            parameters.pop("key", None)
            self.reply(200, (own_list if is_own else plugin_list)(allocations, parameters))

    def log_message(self, *_: object) -> None:
        pass


def main() -> int:
    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/api/allocations"
    return subprocess.run(ARGS.command, env=os.environ | {"COLDFRONT": url}, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
