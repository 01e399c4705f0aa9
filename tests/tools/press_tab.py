#!/usr/bin/env python3
"""Type each line into a real bash or zsh on a terminal, press Tab, and print what the line has become.

    press_tab.py SHELL SETUP LINE...
"""

import os
import pty
import re
import select
import sys

START = {"bash": ["bash", "--norc", "-i"], "zsh": ["zsh", "-f", "-i"]}


def answer(terminal: int) -> str:
    seen = b""
    while not (found := re.search(rb"\x1e(.*)\x1e", seen)):
        if not select.select([terminal], [], [], 120)[0]:
            sys.exit(f"the shell did not answer: {seen!r}")
        seen += os.read(terminal, 4096)
    return found[1].decode()


def main() -> None:
    shell, setup, *lines = sys.argv[1:]
    child, terminal = pty.fork()
    if child == 0:
        os.execvpe(shell, START[shell], {**os.environ, "TERM": "xterm", "PS1": "ready> "})

    def send(keys: str) -> None:
        # Keys that come before the prompt would go to the terminal's own line editor.
        seen = b""
        while b"ready> " not in seen:
            seen += os.read(terminal, 1)
        os.write(terminal, keys.encode())

    # The prompt comes only after `say` has been answered, so that `answer` cannot swallow it.
    send(f"{setup}; say() {{ printf '\\036%s\\036' \"$*\"; read -r; }}; say\n")
    answer(terminal)
    for line in lines:
        os.write(terminal, b"\n")
        send(f"{line}\t\x01say \n")
        print(answer(terminal))
    os.close(terminal)
    os.waitpid(child, 0)


if __name__ == "__main__":
    main()
