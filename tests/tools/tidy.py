#!/usr/bin/env python3
"""Run clang-tidy on C++ files, on every core, skipping each whose inputs are as they were when it last passed.

    tidy.py BUILD_DIR FILE...

A file's inputs are its text, that of every header that it includes, its flags, the checks, and clang-tidy's version.
Passes are remembered under $XDG_CACHE_HOME, by content, so every checkout on a machine shares them.
"""

import functools
import hashlib
import json
import os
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


def check(source: Path, flags: list[str], version: bytes) -> tuple[bool, str]:
    """Whether clang-tidy ran, and its findings."""
    listed = subprocess.run(["c++", "-M", *flags, source], capture_output=True, text=True, check=False)
    if listed.returncode != 0:
        return True, listed.stderr
    configs = [str(folder / ".clang-tidy") for folder in source.parents if (folder / ".clang-tidy").exists()]
    inputs = configs + shlex.split(listed.stdout.replace("\\\n", " "))[1:]
    settings = " ".join(flag for flag in flags if not flag.startswith("-I")).encode()
    stamp = CACHE / hashlib.sha256(b"".join([version, settings, *map(digest, inputs)])).hexdigest()
    if stamp.exists():
        return False, ""
    result = subprocess.run([TIDY, "--quiet", source, "--", *flags], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        return True, result.stdout or result.stderr or f"{source}: {TIDY} ended with {result.returncode}\n"
    stamp.touch()
    return True, ""


def main() -> int:
    database = json.loads(Path(sys.argv[1], "compile_commands.json").read_text(encoding="utf-8"))
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in database}
    sources = [Path(name).resolve() for name in sys.argv[2:]]
    if unbuilt := [str(source) for source in sources if source not in commands]:
        sys.exit(f"no target builds {', '.join(unbuilt)}; run cmake again, with -DGPUACCT_UNITS=OFF")
    version = subprocess.run([TIDY, "--version"], capture_output=True, check=True).stdout
    CACHE.mkdir(parents=True, exist_ok=True)
    checked = failed = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for ran, findings in pool.map(lambda source: check(source, flags_of(commands[source]), version), sources):
            checked += ran
            failed += bool(findings)
            print(findings, end="", flush=True)
    print(f"clang-tidy: {len(sources)} files, {len(sources) - checked} unchanged, {failed} with findings")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
