# SPDX-License-Identifier: GPL-2.0
"""Compares each instruction that QEMU translated with what a recording says was there.

The log of qemu/witness.c has stamps between its instructions. An instruction has to match
the recording at some time from the stamp before it to the second stamp after it.
"""

import struct
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from boot.cache import scratch

from . import program

INT3 = b"\xcc"


class Sighting(NamedTuple):
    address: int
    code: bytes
    since: int
    until: int


def read_log(path: Path) -> list[Sighting]:
    # QEMU is killed, perhaps within a line. What follows the last stamp is after the recording.
    lines = [line.split() for line in path.read_text().rpartition("stamp ")[0].splitlines()]
    stamps = [int(time) for first, time in lines if first == "stamp"]
    sightings, passed = [], 0
    for first, second in lines:
        if first == "stamp":
            passed += 1
        elif passed + 1 < len(stamps):
            sightings.append(Sighting(int(first, 16), bytes.fromhex(second), stamps[passed - 1],
                                      stamps[passed + 1]))
    return sightings


def read_image(recording: Path, time: str) -> list[tuple[int, bytes]]:
    path = scratch("image") / "image"
    program.run("image", recording, "--at", time, "-o", path)
    content = path.read_bytes()
    table, size, count = struct.unpack_from("<32xQ14xHH", content)
    segments = (struct.unpack_from("<8xQQ8xQ", content, table + i * size) for i in range(count))
    return sorted(((address, content[offset:offset + length])
                   for offset, address, length in segments), key=lambda each: -len(each[1]))


@dataclass
class Text:
    """What a recording says of each byte at each time. None is for one that is not there."""

    base: list[tuple[int, bytes]]
    history: dict[int, list[tuple[int, int | None]]]
    changes: list[dict[str, Any]]

    @classmethod
    def of(cls, recording: Path) -> "Text":
        text = cls(read_image(recording, "start"), defaultdict(list), program.changes(recording))
        for change in text.changes:
            values: Iterable[int | None] = []
            if change.get("new"):
                values = bytes.fromhex(change["new"]["bytes"])
            elif change.get("old"):
                values = [None] * change["size"]
            for address, value in enumerate(values, int(change.get("address", "0"), 16)):
                text.history[address].append((change["time"], value))
        text.history = dict(text.history)
        return text

    def at_start(self, address: int, size: int) -> bytes:
        return next((content[address - start:address - start + size] for start, content in self.base
                     if 0 <= address - start < len(content)), b"")

    def byte(self, address: int, time: int) -> int | None:
        earlier = [value for when, value in self.history.get(address, []) if when <= time]
        return earlier[-1] if earlier else next(iter(self.at_start(address, 1)), None)

    def is_program(self, sighting: Sighting) -> bool:
        return any(change.get("action") == "named" and change["symbol"].startswith("bpf_prog_") and
                   0 <= sighting.address - int(change["address"], 16) < change["size"] and
                   change["time"] <= sighting.until for change in self.changes)

    def judge(self, sighting: Sighting) -> str:
        address, code, since, until = sighting
        addresses = range(address, address + len(code))
        times = {when for each in addresses for when, _ in self.history.get(each, [])}
        if not times and self.at_start(address, len(code)) == code:
            return "unchanged"
        times = {when for when in times if since <= when <= until}
        if any([self.byte(each, time) for each in addresses] == list(code)
               for time in (since, *times)):
            return "recorded"
        if code == INT3 and times:
            return "passing INT3"
        return "BPF program" if self.is_program(sighting) else "wrong"


def compare(recording: Path, sightings: list[Sighting]) -> tuple[Counter[str], list[Sighting]]:
    """How many got each verdict, and those that are wrong."""
    text = Text.of(recording)
    verdicts = [text.judge(sighting) for sighting in sightings]
    return Counter(verdicts), [sighting for sighting, verdict in zip(sightings, verdicts)
                               if verdict == "wrong"]
