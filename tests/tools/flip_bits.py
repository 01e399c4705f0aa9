#!/usr/bin/env python3
"""flip_bits.py LEDGER COUNT COMMAND... --month A,B

Flips one bit in each of COUNT copies of a ledger, and runs the command on it for each month. It must print what it prints
for the whole ledger, or exit 2. The bits are among the bytes that are not zero, and the same in every run.
"""

import random
import subprocess
import sys
from pathlib import Path

COPY = Path("flipped.db")


def answers(content: bytes, command: list[str]) -> list[tuple[int, bytes]]:
    COPY.write_bytes(content)
    runs = [subprocess.run([*command[:-1], month, "--ledger", COPY], capture_output=True, check=False) for month in command[-1].split(",")]
    return [(run.returncode, run.stdout) for run in runs]


def main() -> None:
    whole, count, command = Path(sys.argv[1]).read_bytes(), int(sys.argv[2]), sys.argv[3:]
    right = answers(whole, command)
    if any(status != 0 for status, _ in right):
        sys.exit("the whole ledger gives no answer")
    # The schema's comments and the catalogue are most of a small file, so every page gets its share.
    pages = [[at for at in range(start, start + 4096) if whole[at]] for start in range(0, len(whole), 4096)]
    rng = random.Random(1)
    refused = 0
    for _ in range(count):
        at, bit = rng.choice(rng.choice([page for page in pages if page])), 1 << rng.randrange(8)
        found = answers(whole[:at] + bytes([whole[at] ^ bit]) + whole[at + 1:], command)
        if any(answer not in (expected, (2, b"")) for answer, expected in zip(found, right)):
            sys.exit(f"bit {bit} of byte {at} gives {found}")
        refused += found != right
    print("some were refused, and none changed an answer" if refused else "none was refused")


if __name__ == "__main__":
    main()
