# SPDX-License-Identifier: GPL-2.0
"""Writes files of calls whose contents a test chooses, as Documentation/calls.rst describes."""

import ctypes
import struct
import subprocess
from collections import defaultdict
from pathlib import Path

from boot.cache import scratch
from release.project import PROJECT

BASE, BLOCK, HEADER = 0xffffffff81000000, 4096, 48
CONTEXT, NAME, CALL, RETURN, SWITCH = 0xff01, 0xff03, 0xff04, 0xff05, 0xff06
HARDIRQ = 2


def checksum(data: bytes) -> bytes:
    function = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    function.restype = ctypes.c_uint64
    return struct.pack("<Q", function(data, ctypes.c_size_t(len(data))))


def quoted(text: bytes) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in text) + '"'


class Calls:
    """Each record gets a context cell of its own, and so can have any time."""

    def __init__(self, returns: dict[str, str] | None = None) -> None:
        self.returns = returns or {}
        self.addresses: dict[str, int] = {}
        self.cells: dict[int, list[tuple[bytes, int]]] = defaultdict(list)
        self.stacks: dict[int, list[tuple[str, int, int]]] = defaultdict(list)
        self.names: dict[int, bytes] = defaultdict(lambda: b"task")
        self.time, self.cpu, self.pid = 1000, 0, 1

    def add(self, cell: bytes, records: int, level: int = 0) -> None:
        context = struct.pack("<IIIIQ", CONTEXT << 16 | len(self.stacks[self.pid]),
                              self.pid | level << 24, 0, 0, self.time)
        name = struct.pack("<I16s", NAME << 16, self.names[self.pid])
        self.cells[self.cpu].append((context + name + cell, records))

    def site(self, name: str) -> int:
        return self.addresses.setdefault(name, BASE + 64 * len(self.addresses)) + 5

    def enter(self, name: str, after: int = 0, level: int = 0) -> "Calls":
        self.time += after
        self.add(struct.pack("<IIQQ", CALL << 16, 0, self.site(name), 0), 1, level)
        self.stacks[self.pid].append((name, self.time, level))
        return self

    def leave(self, after: int = 0, value: int = 0) -> "Calls":
        self.time += after
        name, start, level = self.stacks[self.pid][-1]
        self.add(struct.pack("<IIQqQ", RETURN << 16, 0, self.site(name), value, self.time - start),
                 1, level)
        self.stacks[self.pid].pop()
        return self

    def leaf(self, name: str, takes: int = 10, value: int = 0, level: int = 0) -> "Calls":
        return self.enter(name, level=level).leave(takes, value)

    def switch(self, pid: int, after: int = 0, state: str = "S") -> "Calls":
        self.time += after
        self.add(struct.pack("<IIII16s", SWITCH << 16 | ord(state), 0, pid, pid, self.names[pid]),
                 0)
        self.pid = pid
        return self

    def blocks(self, cpu: int) -> list[bytes]:
        """Each has up to 50 records."""
        blocks, first = [], 0
        for number, at in enumerate(range(0, len(self.cells[cpu]), 50), 1):
            cells = b"".join(cell for cell, _ in self.cells[cpu][at:at + 50])
            records = sum(count for _, count in self.cells[cpu][at:at + 50])
            header = struct.pack("<I4sBBBBIQQQQQII", records << 16 | 64 + len(cells), b"ring", 1, 1,
                                 24, 5, cpu, number, first, 0, 0, BASE, 1 << 24, 1 << 24)
            blocks.append((header + cells).ljust(BLOCK, b"\0"))
            first += records
        return blocks

    def save(self, since: int = 0, without: tuple[int, ...] = (), more: str = "") -> Path:
        """@without are the indices of blocks that CPU 0 is to lose. @more is for the snapshot."""
        body, extents = b"", ""
        for cpu in self.cells:
            kept = [block for index, block in enumerate(self.blocks(cpu))
                    if cpu or index not in without]
            extents += f"extents {{ cpu: {cpu} offset: {HEADER + len(body)} blocks: {len(kept)} }}"
            body += b"".join(block + checksum(block) for block in kept)
        text = f"snapshots {{ since: {since} until: {self.time} {extents} {more} }} "
        text += f"has_types: true is_whole: {int(not since)} has_gaps: {int(bool(without))}"
        for name, address in self.addresses.items():
            returns = self.returns.get(name, "LONG" if name.startswith("sys_") else "INT")
            text += (f" symbols {{ address: {address} returns: {returns} "
                     f"name: {quoted(name.encode(errors='surrogateescape'))} }}")
        summary = subprocess.run(["protoc-c", "--encode=StoredSummary", "stored.proto"], check=True,
                                 cwd=PROJECT / "tools/poketrace/calls", input=text.encode(),
                                 capture_output=True).stdout
        path = scratch("calls") / "calls"
        path.write_bytes(struct.pack("<16sQQQ", b"poketrace calls\n", 1, HEADER + len(body),
                                     len(summary)) + checksum(summary) + body + summary)
        return path
