#!/usr/bin/env python3
"""Drives headless Chromium by the steps on standard input, one to a line.

    open URL | size WIDTH HEIGHT | scheme light|dark | keys TEXT (with <Tab> and <Enter>) | shell COMMAND
    click SELECTOR | print EXPRESSION | await EXPRESSION | run EXPRESSION | screenshot FILE (of the whole page)
    clock SECONDS (by which the clock of the pages opened from now on is fast) | scripts on|off

In an expression, texts(SELECTOR) is the text of each visible element that matches, with single spaces.
"""

import base64
import json
import os
import shutil
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

TEXTS = """const texts = (selector) => [...document.querySelectorAll(selector)]
    .filter((each) => each.checkVisibility()).map((each) => each.innerText.trim().split(/\\s+/).join(" "));"""


class Browser:
    def __init__(self, port: str) -> None:
        self.url = f"http://127.0.0.1:{port}/session"
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
        flags += ["--disable-component-update", "--disable-sync", "--hide-scrollbars"]
        flags += ["--no-sandbox"] if os.geteuid() == 0 else []
        options = {"goog:chromeOptions": {"binary": shutil.which("chromium"), "args": flags}}
        self.url += "/" + self.call("", {"capabilities": {"alwaysMatch": options}})["sessionId"]

    def call(self, path: str, body: object, method: str = "POST") -> Any:
        request = urllib.request.Request(self.url + path, json.dumps(body).encode(), method=method)
        with urllib.request.urlopen(request, timeout=120) as response:
            return json.load(response)["value"]

    def devtools(self, command: str, **params: object) -> Any:
        return self.call("/goog/cdp/execute", {"cmd": command, "params": params})

    def value(self, expression: str) -> Any:
        return self.call("/execute/sync", {"script": f"{TEXTS} return {expression}", "args": []})

    def step(self, verb: str, rest: str) -> None:
        if verb == "open":
            self.call("/url", {"url": rest})
        elif verb == "size":
            width, height = map(int, rest.split())
            self.devtools("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        elif verb == "scheme":
            self.devtools("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": rest}])
        elif verb == "keys":
            keys = rest.replace("<Tab>", "\ue004").replace("<Enter>", "\ue007")
            presses = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
            self.call("/actions", {"actions": [{"type": "key", "id": "keyboard", "actions": presses}]})
        elif verb == "click":
            # In the middle of the window, where the bar at the top does not cover it.
            element = self.value(f"((each) => (each.scrollIntoView({{block: 'center'}}), each))(document.querySelector({json.dumps(rest)}))")
            self.call(f"/element/{next(iter(element.values()))}/click", {})
        elif verb == "clock":
            script = f"{{ const now = Date.now; Date.now = () => now() + {int(rest) * 1000}; }}"
            self.devtools("Page.addScriptToEvaluateOnNewDocument", source=script)
        elif verb == "scripts":
            self.devtools("Emulation.setScriptExecutionDisabled", value=rest == "off")
        elif verb == "run":
            self.value(f"void ({rest})")
        elif verb == "shell":
            subprocess.run(["bash", "-c", rest], check=True)
        elif verb == "print":
            print(json.dumps(self.value(rest), ensure_ascii=False), flush=True)
        elif verb == "await":
            deadline = time.monotonic() + 60
            while not self.value(rest):
                if time.monotonic() > deadline:
                    sys.exit(f"never true: {rest}")
                time.sleep(0.2)
        elif verb == "screenshot":
            width, height = self.value("[innerWidth, document.documentElement.scrollHeight]")
            whole = {"x": 0, "y": 0, "width": width, "height": height, "scale": 1}
            Path(rest).write_bytes(base64.b64decode(self.devtools("Page.captureScreenshot", clip=whole, captureBeyondViewport=True)["data"]))
        else:
            sys.exit(f"unknown step: {verb}")


@contextmanager
def opened() -> Iterator[Browser]:
    with subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as driver:
        try:
            started = next(line for line in driver.stdout or [] if "started successfully" in line)
            browser = Browser(started.split()[-1].rstrip("."))
            try:
                yield browser
            finally:
                browser.call("", {}, "DELETE")
        finally:
            driver.terminate()


def main() -> None:
    with opened() as browser:
        for line in sys.stdin:
            verb, _, rest = line.strip().partition(" ")
            browser.step(verb, rest)


if __name__ == "__main__":
    main()
