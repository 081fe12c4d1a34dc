# SPDX-License-Identifier: GPL-2.0
"""Just enough of perf's file format to withhold, add or repeat records, and to edit a base."""

import shutil
import struct
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from boot.cache import scratch

THROTTLE, SAMPLE, KSYMBOL, TEXT_POKE = 5, 9, 17, 20
FINISHED_ROUND, AUXTRACE_INFO, AUXTRACE, TIME_CONV, FINISHED_INIT = 68, 70, 71, 79, 82
ATTRS_SECTION, DATA_SECTION, FEATURES = 24, 40, 72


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


def without(recording: Path, change: dict[str, Any]) -> Path:
    """The text pokes of that change in the history turn into records that say nothing."""
    content = bytearray((recording / "data").read_bytes())
    start = address = int(change["address"], 16)
    for each in records(bytes(content)):
        if (each.type == TEXT_POKE and each.address == address < start + change["size"] and
                (address > start or each.has_time(change["time"]))):
            struct.pack_into("<I", content, each.offset, THROTTLE)
            address += max(struct.unpack_from("<HH", each.content, 16))
    assert address > start, f"no text poke is {change}"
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


def inserted(content: bytes, at: int, added: bytes) -> bytearray:
    """With more records at that offset. The features after the records move up."""
    start, size = struct.unpack_from("<QQ", content, DATA_SECTION)
    result = bytearray(content)
    struct.pack_into("<Q", result, DATA_SECTION + 8, size + len(added))
    for feature in range(int.from_bytes(content[FEATURES:FEATURES + 32], "little").bit_count()):
        entry = start + size + 16 * feature
        struct.pack_into("<Q", result, entry,
                         struct.unpack_from("<Q", content, entry)[0] + len(added))
    result[at:at] = added
    return result


def record_of(kind: int, body: bytes, misc: int = 0) -> bytes:
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def with_samples(recording: Path, samples: Iterable[tuple[int, int]]) -> Path:
    """The first event gets a sample in the kernel for each time and address."""
    content = (recording / "data").read_bytes()
    attr_size, attrs = struct.unpack_from("<QQ", content, ATTRS_SECTION - 8)
    sample_type, = struct.unpack_from("<Q", content, attrs + 24)
    ids, = struct.unpack_from("<Q", content, attrs + attr_size - 16)
    event_id, = struct.unpack_from("<Q", content, ids)

    def sample(time: int, address: int) -> bytes:
        # By their bits, in the order of the record: id, address, task, time, id, CPU, period.
        fields = {16: event_id, 0: address, 1: 0, 2: time, 6: event_id, 7: 0, 8: 1}
        return record_of(SAMPLE, b"".join(struct.pack("<Q", value) for bit, value in fields.items()
                                          if sample_type >> bit & 1), misc=1)

    # Without the marks of rounds, perf sorts all records together.
    result = bytearray(content)
    for each in records(content):
        if each.type == FINISHED_ROUND:
            struct.pack_into("<I", result, each.offset, FINISHED_INIT)
    end = sum(struct.unpack_from("<QQ", content, DATA_SECTION))
    return with_data(recording, bytes(inserted(bytes(result), end,
                                               b"".join(sample(*each) for each in samples))))


def with_trace(recording: Path, packets: dict[int, bytes],
               withholds: Callable[[Record], bool] = lambda _: False) -> Path:
    """The first event turns into one of Intel PT, with these packets for each CPU."""
    pmu, has_times, has_returns = 99, 1 << 10, 1 << 11
    content = bytearray((recording / "data").read_bytes())
    all_records = list(records(bytes(content)))
    for each in filter(withholds, all_records):
        struct.pack_into("<I", content, each.offset, THROTTLE)

    attrs, = struct.unpack_from("<Q", content, ATTRS_SECTION)
    struct.pack_into("<I", content, attrs, pmu)
    struct.pack_into("<Q", content, attrs + 8, has_times | has_returns)
    # The flag that excludes the kernel.
    content[attrs + 40] &= ~(1 << 5)

    # tools/perf/util/intel-pt.h lists the fields: how cycles convert to time, which bits of the
    # config mean what, and that there is a trace for each CPU.
    clock = next(each for each in all_records if each.type == TIME_CONV)
    added = record_of(AUXTRACE_INFO, struct.pack(
        "<QQ24s6Q", 1, pmu, clock.content[8:32], 1, has_times, has_returns, 0, 0, 1))
    for cpu, data in packets.items():
        data += bytes(-len(data) % 8)
        added += record_of(AUXTRACE, struct.pack("<3QIiII", len(data), 0, 1, cpu, -1, cpu, 0))
        added += data
    return with_data(recording, bytes(inserted(bytes(content), clock.offset + len(clock.content),
                                               added)))
