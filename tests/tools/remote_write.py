#!/usr/bin/env python3
"""Print the body of a remote write with the samples of the OpenMetrics text on standard input.

As a scraper does, it ends each series with a staleness marker, SECONDS after its last sample. No text format has those.

    remote_write.py SECONDS <FILE.om
"""

import re
import struct
import sys
from collections import defaultdict

STALE = struct.pack("<Q", 0x7FF0000000000002)


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number: int, data: bytes) -> bytes:
    return varint(number << 3 | 2) + varint(len(data)) + data


def series_message(name: str, samples: list[tuple[int, bytes]]) -> bytes:
    labels = [("__name__", name.partition("{")[0]), *re.findall(r'(\w+)="([^"]*)"', name)]
    parts = [field(1, field(1, key.encode()) + field(2, value.encode())) for key, value in sorted(labels)]
    parts += [field(2, b"\x09" + value + b"\x10" + varint(at * 1000)) for at, value in samples]
    return field(1, b"".join(parts))


def snappy(data: bytes) -> bytes:
    """One literal, which compresses nothing."""
    return varint(len(data)) + b"\xfc" + struct.pack("<I", len(data) - 1) + data


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    series: dict[str, list[tuple[int, bytes]]] = defaultdict(list)
    for line in sys.stdin:
        if not line.startswith("#"):
            name, value, at = line.rsplit(maxsplit=2)
            series[name].append((int(at), struct.pack("<d", float(value))))
    for samples in series.values():
        samples.append((samples[-1][0] + int(sys.argv[1]), STALE))
    sys.stdout.buffer.write(snappy(b"".join(series_message(*one) for one in series.items())))


if __name__ == "__main__":
    main()
