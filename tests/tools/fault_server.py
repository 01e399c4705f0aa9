#!/usr/bin/env python3
"""A server on loopback that gives set replies, for testing what real servers do on a bad day.

    fault_server.py FOLDER [CERTIFICATE KEY [CLIENT_AUTHORITY]]

It writes its address to FOLDER/url and a line for each request to FOLDER/log. FOLDER/rules is read anew for each
request; it has a JSON object on each line, and the first whose "match" is in the request's path or body answers:

    {"match": "query_range", "times": 2, "status": 503, "headers": {}, "body": "...", "file": "...", "cut": true, "wait": 3}

A rule with "times" is used up after that many answers, and one with "over": N is only for a range query of more than N
steps. A rule with "store" answers from the series in that file as metrics_store.py describes, which has further keys.
One with "needs": {"X-Team": "gpu"} is only for a request that has those headers.

It ends by itself after five minutes.
"""

import json
import ssl
import sys
import threading
import time
from collections import Counter
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote_plus, urlsplit

sys.dont_write_bytecode = True

import metrics_store

FOLDER = Path(sys.argv[1])
USES: Counter[str] = Counter()
LOCK = threading.Lock()


def rule_for(request: str, form: dict[str, str], headers: Message) -> dict[str, Any]:
    for line in (FOLDER / "rules").read_text(encoding="utf-8").splitlines():
        rule: dict[str, Any] = json.loads(line)
        if "over" in rule and (float(form["end"]) - float(form["start"])) // float(form["step"]) + 1 <= rule["over"]:
            continue
        if any(headers.get(name) != value for name, value in rule.get("needs", {}).items()):
            continue
        if rule.get("match", "") in request and USES[line] < rule.get("times", sys.maxsize):
            USES[line] += 1
            return rule
    return {"status": 404, "body": "404 page not found"}


class Handler(BaseHTTPRequestHandler):
    def answer(self) -> None:
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        request = unquote_plus(f"{self.path} {sent}")
        form = dict(parse_qsl(urlsplit(self.path).query) + parse_qsl(sent))
        with LOCK, (FOLDER / "log").open("a", encoding="utf-8") as log:
            rule = rule_for(request, form, self.headers)
            print(f"{time.time():.3f} {self.headers.get('Authorization', '-')} {request}", file=log)
        if "store" in rule:
            status, text = metrics_store.answer(rule, urlsplit(self.path).path, form, self.headers.get("X-Scope-OrgID"))
            rule = rule | {"status": status, "body": text}
        body = Path(rule["file"]).read_bytes() if "file" in rule else str(rule.get("body", "")).encode()
        time.sleep(rule.get("wait", 0))
        self.send_response(rule.get("status", 200))
        for name, value in {"Content-Length": len(body), **rule.get("headers", {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if rule.get("cut") else body)

    do_GET = do_POST = answer


def main() -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    secure = len(sys.argv) > 2
    if secure:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(sys.argv[2], sys.argv[3])
        if len(sys.argv) > 4:
            context.verify_mode = ssl.CERT_REQUIRED
            context.load_verify_locations(sys.argv[4])
        server.socket = context.wrap_socket(server.socket, server_side=True)
    (FOLDER / "url").write_text(f"http{'s' if secure else ''}://127.0.0.1:{server.server_port}", encoding="utf-8")
    threading.Timer(300, server.shutdown).start()
    server.serve_forever()


if __name__ == "__main__":
    main()
