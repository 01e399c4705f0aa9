#!/usr/bin/env python3
"""Run a transcript: shell commands with the output that they must give.

    # A comment.
    $ gpuacct inventory fixtures/demo/prod.json \\
    >   --by product
    standard output and standard error, in the order written
    ...
    [exit 3]

`...` stands for any number of lines, and the exit status is 0 unless it is given. Blank lines before a comment or a
command are not output. In a Markdown file, the ```console blocks are the transcript. All commands of one file run in
one shell (bash, with pipefail), in a new folder that has `fixtures`, `share` and `tests` linked into it.
`LAB_PORT` is the first of 40 loopback ports that no other transcript has, for the servers in `tests/labs`.
The commands that gpuacct prints say `oc`, whichever clients this machine has.
"""

import argparse
import difflib
import os
import re
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MARK = "\x1e"
LAB_PORTS = 40


@dataclass
class Step:
    line: int
    command: str
    output: list[str] = field(default_factory=list)


def numbered_lines(path: Path) -> list[tuple[int, str]]:
    lines = list(enumerate(path.read_text(encoding="utf-8").splitlines(), 1))
    if path.suffix != ".md":
        return lines
    kept, inside = [], False
    for number, text in lines:
        if text.startswith("```"):
            inside = text == "```console"
        elif inside:
            kept.append((number, text))
    return kept


def parse(path: Path) -> list[Step]:
    steps: list[Step] = []
    previous = ""
    for number, text in numbered_lines(path):
        if text.startswith("$ "):
            steps.append(Step(number, text[2:]))
        elif text.startswith("# ") and not previous:
            continue
        elif not steps:
            if text:
                sys.exit(f"{path}:{number}: output before any command")
        elif (text.startswith("> ") or text == ">") and not steps[-1].output:
            steps[-1].command += "\n" + text[2:]
        else:
            steps[-1].output.append(text)
        previous = text
    return steps


def is_free(port: int) -> bool:
    """Without SO_REUSEADDR, so that it is not free while an earlier test's connections linger."""
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True


@contextmanager
def lab_ports() -> Iterator[int]:
    """Claims a block of ports by holding the one before it. All lie below those that Linux hands out for port 0."""
    for lock in range(20000, 30000, LAB_PORTS + 1):
        with socket.socket() as held:
            try:
                held.bind(("127.0.0.1", lock))
            except OSError:
                continue
            if all(is_free(lock + 1 + offset) for offset in range(LAB_PORTS)):
                yield lock + 1
                return
    sys.exit(f"no {LAB_PORTS} ports in a row are free between 20000 and 30000")


def run(steps: list[Step], program: Path) -> list[list[str]]:
    script = "set -o pipefail\n"
    script += "".join(f"{{ {step.command}\n}} 2>&1\nprintf '{MARK}%d{MARK}' $?\n" for step in steps)
    # A program that a test has just stopped may still be writing its last file.
    with tempfile.TemporaryDirectory(prefix="gpuacct-", ignore_cleanup_errors=True) as scratch, lab_ports() as port:
        home = Path(scratch, "home")
        work = Path(scratch, "work")
        (home / ".config/gpuacct").mkdir(parents=True)
        (home / ".config/gpuacct/config.yaml").touch()  # It hides any in /etc.
        work.mkdir()
        for name in ("fixtures", "share", "tests"):
            (work / name).symlink_to(ROOT / name)
        (home / "script").write_text(script, encoding="utf-8")
        environment = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS") or name in ("CCACHE_DIR", "GPUACCT_WERROR")}
        environment |= {"PATH": f"{program.parent}:{os.environ['PATH']}", "HOME": str(home), "TZ": "UTC", "LC_ALL": "C"}
        environment |= {"PYTHONDONTWRITEBYTECODE": "1", "LAB_PORT": str(port), "GPUACCT_CLIENT_NAME": "oc"}
        # A file, not a pipe: a server that a command leaves running would hold a pipe open.
        with (home / "output").open("wb") as output:
            subprocess.run(["bash", home / "script"], cwd=work, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output, check=False)
        parts = (home / "output").read_bytes().decode("utf-8", "backslashreplace").split(MARK)
    results = [text.rstrip("\n").split("\n") if text.strip("\n") else [] for text in parts[0::2]]
    for lines, status in zip(results, parts[1::2]):
        if status != "0":
            lines.append(f"[exit {status}]")
    if len(parts) != 2 * len(steps) + 1:
        results[-1].append("[the shell ended here]")
    return results


def matches(expected: list[str], actual: list[str]) -> bool:
    pattern = "".join(r"(?:(?!\[exit ).*\n)*?" if line == "..." else re.escape(line) + "\n" for line in expected)
    return re.fullmatch(pattern, "".join(line + "\n" for line in actual)) is not None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path, help="the gpuacct binary")
    parser.add_argument("transcripts", type=Path, nargs="+")
    args = parser.parse_args()
    failures = 0
    for path in args.transcripts:
        steps = parse(path)
        if not steps:
            sys.exit(f"{path}: it has no commands")
        for step, actual in zip(steps, run(steps, args.program.resolve())):
            while step.output and not step.output[-1]:
                step.output.pop()
            if not matches(step.output, actual):
                failures += 1
                print(f"{path}:{step.line}: $ {step.command}")
                print("\n".join(list(difflib.unified_diff(step.output, actual, lineterm="", n=2))[2:]) + "\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
