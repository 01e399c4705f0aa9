#!/usr/bin/env python3
"""Stand in for ColdFront on a free loopback port while a command runs, which finds the URL in $COLDFRONT.

Usage: serve_allocations.py FILE TOKEN COMMAND...

As NERC's plugin does, it wants a bearer token, and leaves out all but active allocations unless all=true is given.
"""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        allowed = self.headers["Authorization"] == f"Bearer {sys.argv[2]}"
        status = 404 if path != "/api/allocations" else 200 if allowed else 401
        allocations = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
        shown = [each for each in allocations if each["status"] == "Active" or "all=true" in query.split("&")]
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(shown if status == 200 else {}).encode())

    def log_message(self, *_: object) -> None:
        pass


def main() -> int:
    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/api/allocations"
    return subprocess.run(sys.argv[3:], env=os.environ | {"COLDFRONT": url}, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
