#!/usr/bin/env python3
"""Run clang-tidy on C++ files, on every core, skipping each whose inputs are as they were when it last passed.

    tidy.py BUILD_DIR FILE...

A file that the build compiles in a unit with others is checked in that unit, since most of the time goes on the headers
that they share. A file's inputs are its text, that of every header that it includes, its flags, the checks, and clang-tidy's version.
Passes are remembered under $XDG_CACHE_HOME, by content, so every checkout on a machine shares them.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gpuacct-tidy"
TIDY = "clang-tidy-19"


@functools.cache
def digest(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()


def flags_of(command: str) -> list[str]:
    """What bears on the meaning of the code; optimisation and the compiler's own warnings do not."""
    words = shlex.split(command)
    flags = [word for word in words if word.startswith(("-I", "-D", "-std=")) and word != "-DNDEBUG"]
    return flags + [f"-isystem{folder}" for word, folder in zip(words, words[1:]) if word == "-isystem"]


def members_of(compiled: Path) -> list[Path]:
    """The source files in a unit, or else the file itself."""
    names = re.findall(r'^#include "(.*\.cpp)"$', compiled.read_text(encoding="utf-8"), re.MULTILINE)
    return [(compiled.parent / name).resolve() for name in names] or [compiled]


def check(source: Path, flags: list[str], version: bytes) -> tuple[bool, str]:
    """Whether clang-tidy ran, and its findings."""
    listed = subprocess.run(["c++", "-M", *flags, source], capture_output=True, text=True, check=False)
    if listed.returncode != 0:
        return True, listed.stderr
    configs = [str(folder / ".clang-tidy") for folder in members_of(source)[0].parents if (folder / ".clang-tidy").exists()]
    inputs = configs + shlex.split(listed.stdout.replace("\\\n", " "))[1:]
    settings = " ".join(flag for flag in flags if not flag.startswith("-I")).encode()
    stamp = CACHE / hashlib.sha256(b"".join([version, settings, *map(digest, inputs)])).hexdigest()
    if stamp.exists():
        return False, ""
    result = subprocess.run([TIDY, "--quiet", f"--config-file={configs[0]}", source, "--", *flags], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        return True, result.stdout or result.stderr or f"{source}: {TIDY} ended with {result.returncode}\n"
    stamp.touch()
    return True, ""


def main() -> int:
    database = json.loads(Path(sys.argv[1], "compile_commands.json").read_text(encoding="utf-8"))
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in database}
    units = {member: compiled for compiled in commands for member in members_of(compiled)}
    named = [Path(name).resolve() for name in sys.argv[2:]]
    if unbuilt := [str(source) for source in named if source not in units]:
        sys.exit(f"no target builds {', '.join(unbuilt)}; run cmake again")
    sources = sorted({units[source] for source in named})
    version = subprocess.run([TIDY, "--version"], capture_output=True, check=True).stdout
    CACHE.mkdir(parents=True, exist_ok=True)
    checked = failed = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for ran, findings in pool.map(lambda source: check(source, flags_of(commands[source]), version), sources):
            checked += ran
            failed += bool(findings)
            print(findings, end="", flush=True)
    print(f"clang-tidy: {len(named)} files in {len(sources)} units, {len(sources) - checked} unchanged, {failed} with findings")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
