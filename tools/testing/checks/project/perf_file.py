# SPDX-License-Identifier: GPL-2.0
"""Just enough of perf's file format to withhold or to repeat records, and to edit a base."""

import shutil
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from boot.cache import scratch

THROTTLE, KSYMBOL, TEXT_POKE, FINISHED_ROUND = 5, 17, 20, 68
DATA_SECTION = 40


@dataclass(frozen=True)
class Record:
    offset: int
    type: int
    content: bytes

    @property
    def address(self) -> int:
        return int.from_bytes(self.content[8:16], "little")

    def has_time(self, time: int) -> bool:
        return time.to_bytes(8, "little") in self.content[-48:]


def records(content: bytes) -> Iterator[Record]:
    at, size = struct.unpack_from("<QQ", content, DATA_SECTION)
    end = at + size
    while at < end:
        kind, _, length = struct.unpack_from("<IHH", content, at)
        yield Record(at, kind, content[at:at + length])
        at += length


def with_data(recording: Path, content: bytes) -> Path:
    """A recording with the same base image."""
    folder = scratch("recording")
    (folder / "kcore_dir").symlink_to(recording / "kcore_dir")
    (folder / "data").write_bytes(content)
    return folder


def without(recording: Path, address: int, time: int) -> Path:
    """That text poke turns into a record that says nothing."""
    content = bytearray((recording / "data").read_bytes())
    record = next(each for each in records(bytes(content))
                  if each.type == TEXT_POKE and each.address == address and each.has_time(time))
    struct.pack_into("<I", content, record.offset, THROTTLE)
    return with_data(recording, bytes(content))


def with_base_bytes(recording: Path, address: int, code: bytes) -> Path:
    """The base image has @code at @address."""
    folder = scratch("recording")
    shutil.copytree(recording, folder, dirs_exist_ok=True)
    kcore = bytearray((folder / "kcore_dir/kcore").read_bytes())
    table, entry_size, count = struct.unpack_from("<32xQ14xHH", kcore)
    for entry in range(table, table + count * entry_size, entry_size):
        offset, start, size = struct.unpack_from("<8xQQ8xQ", kcore, entry)
        if 0 <= address - start < size:
            struct.pack_into(f"{len(code)}s", kcore, offset + address - start, code)
    (folder / "kcore_dir/kcore").write_bytes(kcore)
    return folder


def with_unused_room(recording: Path) -> Path:
    """As an older kernel writes records of code that another recording gets too."""
    content = (recording / "data").read_bytes()
    parts = [bytearray(each.content) for each in records(content)]
    for part in parts:
        if part[0] in (KSYMBOL, TEXT_POKE):
            part += b"\xee" * 24
            struct.pack_into("<H", part, 6, len(part))
    return with_records(recording, content, b"".join(parts))


def with_records(recording: Path, content: bytes, new: bytes) -> Path:
    """The file lacks the features that follow the records."""
    head = bytearray(content[:struct.unpack_from("<Q", content, DATA_SECTION)[0]])
    struct.pack_into("<Q16x32x", head, DATA_SECTION + 8, len(new))
    return with_data(recording, bytes(head) + new)
