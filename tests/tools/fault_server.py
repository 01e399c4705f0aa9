#!/usr/bin/env python3
"""A server on loopback that gives set replies, for testing what real servers do on a bad day.

    fault_server.py FOLDER [CERTIFICATE KEY [CLIENT_AUTHORITY]]

It writes its address to FOLDER/url and a line for each request to FOLDER/log. FOLDER/rules is read anew for each
request; it has a JSON object on each line, and the first whose "match" is in the request's path or body answers:

    {"match": "query_range", "times": 2, "status": 503, "headers": {}, "body": "...", "file": "...", "cut": true, "wait": 3}

A rule with "times" is used up after that many answers. Three more keys make it behave as a store of metrics does:

    "tenant": NAME   As Mimir: 401 "no org id" without X-Scope-OrgID, and no series for another tenant.
    "over": N        The rule is only for a range query of more than N steps, as a time limit is.
    "ranged": true   Of the reply in "file", only the samples from the query's start to its end are sent.

It ends by itself after five minutes.
"""

import json
import ssl
import sys
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote_plus

FOLDER = Path(sys.argv[1])
USES: Counter[str] = Counter()
LOCK = threading.Lock()


def rule_for(request: str, form: dict[str, float]) -> dict[str, Any]:
    for line in (FOLDER / "rules").read_text(encoding="utf-8").splitlines():
        rule: dict[str, Any] = json.loads(line)
        if "over" in rule and (form["end"] - form["start"]) // form["step"] + 1 <= rule["over"]:
            continue
        if rule.get("match", "") in request and USES[line] < rule.get("times", sys.maxsize):
            USES[line] += 1
            return rule
    return {"status": 404, "body": "404 page not found"}


def samples_between(body: bytes, start: float, end: float) -> bytes:
    reply = json.loads(body)
    for series in reply["data"]["result"]:
        series["values"] = [sample for sample in series["values"] if start <= sample[0] <= end]
    reply["data"]["result"] = [series for series in reply["data"]["result"] if series["values"]]
    return json.dumps(reply).encode()


class Handler(BaseHTTPRequestHandler):
    def answer(self) -> None:
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        request = unquote_plus(f"{self.path} {sent}")
        form = {name: float(values[0]) for name, values in parse_qs(sent).items() if name in ("start", "end", "step")}
        with LOCK, (FOLDER / "log").open("a", encoding="utf-8") as log:
            rule = rule_for(request, form)
            print(f"{time.time():.3f} {self.headers.get('Authorization', '-')} {request}", file=log)
        tenant = self.headers.get("X-Scope-OrgID")
        if "tenant" in rule and tenant != rule["tenant"]:
            nothing = '{"status":"success","data":{"resultType":"matrix","result":[]}}'
            rule = {"body": nothing} if tenant else {"status": 401, "body": "no org id\n"}
        body = Path(rule["file"]).read_bytes() if "file" in rule else str(rule.get("body", "")).encode()
        if rule.get("ranged"):
            body = samples_between(body, form["start"], form["end"])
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
