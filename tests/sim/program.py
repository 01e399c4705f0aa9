"""Runs gpuacct in a seed's folder, and keeps the commands that repeat the run."""

import json
import os
import shlex
import subprocess
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from sim.model import Failure
from sim.timeline import stamp

Row = dict[str, Any]

# The machine's own configuration, ledger and zone play no part.
ENVIRONMENT = {"HOME": "/nonexistent", "TZ": "UTC"}
ENVIRONMENT |= {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}


class Result(NamedTuple):
    status: int
    output: bytes
    errors: str

    def rows(self) -> list[Row]:
        try:
            rows: list[Row] = json.loads(self.output, parse_float=Decimal, parse_int=Decimal)
        except ValueError:
            raise Failure("output", f"not JSON: {self.output[:200]!r}") from None
        return rows


class Launcher:
    """Starts each command as a process, or has runner.cpp run it."""

    def __init__(self, program: str, runner: str | None) -> None:
        self.program = program
        self.runner = runner
        self.process: subprocess.Popen[bytes] | None = None

    def run(self, folder: str, words: Sequence[str]) -> Result:
        if not self.runner:
            done = subprocess.run([self.program, *words], cwd=folder, env=ENVIRONMENT, stdin=subprocess.DEVNULL,
                                  capture_output=True, timeout=60)
            return Result(done.returncode, done.stdout, done.stderr.decode(errors="replace"))
        self.process = self.process or subprocess.Popen(self.runner, env=ENVIRONMENT, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write("\0".join([folder, "stdout", "stderr", str(len(words)), *words, ""]).encode())
        self.process.stdin.flush()
        answer = self.process.stdout.readline()
        # Without an answer, the command has ended the runner.
        status = int(answer) if answer else self.close()
        with open(f"{folder}/stdout", "rb", buffering=0) as output, open(f"{folder}/stderr", "rb", buffering=0) as errors:
            return Result(status, output.read(), errors.read().decode(errors="replace"))

    def close(self) -> int:
        process, self.process = self.process, None
        if not process:
            return 0
        process.communicate()
        return process.returncode


class Program:
    """No file is ever rewritten, so the commands can be repeated once the ledgers are removed."""

    def __init__(self, launcher: Launcher, folder: str) -> None:
        self.launcher = launcher
        self.folder = folder
        self.history: list[tuple[list[str], int]] = []
        self.last: Result | None = None
        self.saved = 0
        self.config = ""

    def write(self, path: str, text: str) -> None:
        with open(f"{self.folder}/{path}", "wb", buffering=0) as file:
            file.write(text.encode())

    def new_name(self, stem: str) -> str:
        self.saved += 1
        return f"{self.saved:02}-{stem}"

    def save(self, stem: str, files: dict[str, str]) -> str:
        """Writes the files into a new folder, and returns its name."""
        name = self.new_name(stem)
        os.mkdir(f"{self.folder}/{name}")
        for file, text in files.items():
            self.write(f"{name}/{file}", text)
        return name

    def configure(self, settings: dict[str, object]) -> None:
        self.config = self.new_name("config.yaml")
        self.write(self.config, json.dumps(settings) + "\n")

    def run(self, *words: str, now: int, ledger: str | None = "ledger.db") -> Result:
        call = [*words, "--now", stamp(now), "--config", self.config, *(("--ledger", ledger) if ledger else ()), "--threads", "1"]
        self.last = self.launcher.run(self.folder, call)
        self.history.append((call, self.last.status))
        if self.last.status not in (0, 2, 3) or "internal error" in self.last.errors:
            raise Failure("crash", f"status {self.last.status}")
        return self.last

    def commands(self) -> list[str]:
        program = self.launcher.program
        return ["rm -f ./*.db*", *(f"{shlex.join([program, *call])}  # exit {status}" for call, status in self.history)]
