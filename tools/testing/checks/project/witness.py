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
from typing import NamedTuple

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

    @classmethod
    def of(cls, recording: Path) -> "Text":
        text = cls(read_image(recording, "start"), defaultdict(list))
        for change in program.changes(recording):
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

    def times_to_try(self, sighting: Sighting) -> list[int]:
        """When its window opens, and each time within it at which its bytes change."""
        address, code, since, until = sighting
        return [since, *{when for each in range(address, address + len(code))
                         for when, _ in self.history.get(each, []) if since <= when <= until}]

    def judge(self, sighting: Sighting) -> str:
        addresses = range(sighting.address, sighting.address + len(sighting.code))
        if (not any(each in self.history for each in addresses) and
                self.at_start(sighting.address, len(sighting.code)) == sighting.code):
            return "unchanged"
        times = self.times_to_try(sighting)
        if any([self.byte(each, time) for each in addresses] == list(sighting.code)
               for time in times):
            return "recorded"
        return "passing INT3" if sighting.code == INT3 and len(times) > 1 else "wrong"


def compare(recording: Path, sightings: list[Sighting]) -> tuple[Counter[str], list[Sighting]]:
    """How many got each verdict, and those that are wrong."""
    text = Text.of(recording)
    verdicts = [text.judge(sighting) for sighting in sightings]
    return Counter(verdicts), [sighting for sighting, verdict in zip(sightings, verdicts)
                               if verdict == "wrong"]
