# SPDX-License-Identifier: GPL-2.0
"""The time and the memory that history takes, for one real cycle repeated again and again."""

import os
import struct
import subprocess
import time
from pathlib import Path

from boot.program import program
from boot.streams import say
from release.versions import VERSIONS

from ...harness.selection import RUN, alone, for_each, named, slow
from . import perf_file, recordings
from .program import changes, data

MILLION, SECONDS, MEGABYTES = 10 ** 6, 2, 200
# Four times the records may cost this many times as much.
LINEAR = 5
RUNS = 3


def repeated(recording: Path, wanted: int) -> Path:
    """With at least that many records of code."""
    content = (recording / "data").read_bytes()
    records = list(perf_file.records(content))
    cycle = [each for each in records if each.type in (perf_file.KSYMBOL, perf_file.TEXT_POKE)]
    times = [each["time"] for each in changes(recording)]
    at = next(each.content.rindex(times[0].to_bytes(8, "little")) - len(each.content)
              for each in cycle if each.has_time(times[0]))
    parts = [each.content for each in records]
    for turn in range(1, -(-wanted // len(cycle))):
        shift = turn * (times[-1] - times[0] + 1)
        for record in cycle:
            copy = bytearray(record.content)
            struct.pack_into("<Q", copy, at, struct.unpack_from("<Q", copy, at)[0] + shift)
            parts.append(bytes(copy))
    return perf_file.with_records(recording, content, b"".join(parts))


def measure(recording: Path) -> tuple[float, float]:
    """Seconds, and the most megabytes. GNU time has no memory of ours to pass on to it."""
    started = time.monotonic()
    result = subprocess.run(["/usr/bin/time", "-f", "%M", program(), "history", recording],
                            stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return time.monotonic() - started, int(result.stderr.split()[-1]) * 1024 / 1e6


@slow
@alone
@for_each("kernel", RUN.platforms(*VERSIONS))
@named("{kernel.platform}/base/tool/{test}")
def test_speed(kernel):
    recording = recordings.record(kernel, "record-cycle") / "cycle"
    figures = {}
    for wanted in MILLION // 2, MILLION, 2 * MILLION:
        long = repeated(recording, wanted)
        verdict = data("check", long)
        assert verdict["changes"] >= wanted, f"it has only {verdict['changes']} changes"
        figures[wanted] = min(measure(long) for _ in range(RUNS))
        say(f"history of {verdict['changes']:,} records: {figures[wanted][0]:.2f} s, "
            f"{figures[wanted][1]:.0f} MB")
        os.unlink(long / "data")
    assert figures[MILLION][0] < SECONDS and figures[MILLION][1] < MEGABYTES, "over the limits"
    assert (all(large < LINEAR * small
                for small, large in zip(figures[MILLION // 2], figures[2 * MILLION]))), (
        "it grows faster than the recording")
