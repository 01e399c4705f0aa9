#!/usr/bin/env python3
"""A webhook receiver on loopback. It writes its URL to ./hook-url, and adds each body that it accepts to ./received.

While there is a file ./refuse, it answers with the status in it.
"""

from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        refusal = Path("refuse")
        status = int(refusal.read_text()) if refusal.exists() else 200
        if status == 200:
            with Path("received").open("ab") as received:
                received.write(body)
        self.send_response(status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        """The transcript has no use for the log."""


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", 0), Receiver)
    Path("received").touch()
    Path("hook-url").write_text(f"http://127.0.0.1:{server.server_port}/services/SECRET\n")
    server.serve_forever()
